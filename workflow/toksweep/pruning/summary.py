"""Print what pruning saved in entries and parameters, and what it costs in tokens."""

import shlex
from pathlib import Path
from typing import Any

from toksweep.pruning.from_files import Cost, Pruning
from toksweep.report.changes import print_changes
from toksweep.report.terminal import say, say_wrapped
from toksweep.store.choice import TOKENIZER
from toksweep.store.layout import Layout
from toksweep.training.extension.auto_tokenizer import MODEL_CONFIG, settings_in
from toksweep.training.extension.base import Base
from toksweep.wording import counted

# The config.json keys that may hold the embedding width, in order of preference. ALBERT has both
# `embedding_size` and `hidden_size`, and the first is the right one.
_WIDTHS = ("embedding_size", "word_embed_proj_dim", "hidden_size", "n_embd", "d_model", "dim")
_USUAL_WIDTH = 768


def print_pruning(pruning: Pruning, folder: Path) -> None:
    base, cost = pruning.base, pruning.cost
    model = settings_in(_model_config(base))
    model |= model.get("text_config") or {}
    per_entry, about_embeddings = _parameters_per_entry(model)
    # An embedding table may have unused rows.
    rows = max(len(base.ids), model.get("vocab_size") or 0)
    figures = {
        "Entries": (len(base.ids), pruning.entries),
        "Embedding parameters": (rows * per_entry, pruning.entries * per_entry),
    }
    if cost.lines:
        figures["Held-out tokens"] = (cost.before, cost.after)
    for line in (*pruning.reading.describe(), ""):
        say(line)
    print_changes(figures)
    say("")
    remarks = (_about_corpus(pruning), _about_held_out_text(cost), about_embeddings)
    say_wrapped(" ".join(filter(None, remarks)))
    if pruning.keeps_ids:
        say(f"Wrote the tokenizer to {folder}. No id has changed, so the model needs no adapting.")
        return
    say(f"Wrote the tokenizer to {folder}. Its ids are new, so adapt the model to it:")
    model_name = base.name if MODEL_CONFIG in base.files else "MODEL"
    words = [model_name, str(folder), "--write", f"{folder.name}-model"]
    say(f"  toksweep adapt {shlex.join(words)}", "cyan")


def _model_config(base: Base) -> Path | None:
    """Find the config.json of the model that the tokenizer `base` belongs to.

    The file is beside the tokenizer or, if a sweep extended the tokenizer, in that sweep's folder.
    """
    of_sweep = Layout(base.files[TOKENIZER].parent.parent).corpus.base_folder / MODEL_CONFIG
    return base.files.get(MODEL_CONFIG) or (of_sweep if of_sweep.is_file() else None)


def _parameters_per_entry(model: dict[str, Any]) -> tuple[int, str]:
    if not (width := next((model[key] for key in _WIDTHS if isinstance(model.get(key), int)), 0)):
        return _USUAL_WIDTH, (
            f"No {MODEL_CONFIG} beside the base gives the model's width, so the parameters are "
            f"for a width of {_USUAL_WIDTH}."
        )
    if model.get("tie_word_embeddings", True):
        return width, ""
    return 2 * width, "The parameters include those of the output layer."


def _about_corpus(pruning: Pruning) -> str:
    if pruning.keeps_corpus_tokens:
        return "The corpus keeps exactly its tokens."
    return "At this size, the corpus's rarest tokens are split into shorter ones."


def _about_held_out_text(cost: Cost) -> str:
    if not cost.lines:
        return "It has too few lines to hold some out. To measure the cost, set corpus.test."
    lines = counted(cost.lines, "line")
    if cost.is_users_own:
        return f"The held-out tokens are for {lines} of your own held-out files."
    return f"The held-out tokens are for {lines}, from a trial that left them out of the corpus."
