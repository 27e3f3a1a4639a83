"""The trainers of the `tokenizers` library."""

import json
from typing import Any

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from toksweep.train.libraries.aliases import WORD_MARKER, Aliases
from toksweep.train.libraries.effort import unigram_effort
from toksweep.train.vocabulary import Budget, Merges, Scores, View

# A pruned symbol is put back at the lowest score plus this step times its place in a hash set.
_PUT_BACK_STEP = 1e-4


def bpe(view: View, budget: Budget) -> Merges:
    trainer = trainers.BpeTrainer(
        vocab_size=len(view.symbols) + budget.pieces,
        max_token_length=budget.longest + 1,  # the bound is exclusive
        show_progress=False,
    )
    return Merges([tuple(pair) for pair in _fit(models.BPE(), trainer, view)["merges"]])


def unigram(view: View, budget: Budget) -> Scores:
    effort = unigram_effort(view, budget)
    trainer = trainers.UnigramTrainer(
        vocab_size=len(view.symbols) + budget.pieces,
        max_piece_length=budget.longest,
        seed_size=effort.seed_pieces,
        n_sub_iterations=effort.em_iterations,
        show_progress=False,
    )
    aliases = Aliases(view)
    renamed = View(list(map(aliases.rename, view.lines)), view.word_marker and WORD_MARKER)
    learned = _fit(models.Unigram(), trainer, renamed)["vocab"]
    scores = {aliases.restore(piece): score for piece, score in learned}
    lowest = min(scores.values())
    put_back = lowest + _PUT_BACK_STEP * len(view.symbols)
    return Scores({p: lowest if len(p) == 1 and s <= put_back else s for p, s in scores.items()})


def _fit(model: Any, trainer: Any, view: View) -> dict[str, Any]:
    tokenizer = Tokenizer(model)
    if view.word_marker:
        tokenizer.pre_tokenizer = pre_tokenizers.Split(view.word_marker, "merged_with_next")
    tokenizer.train_from_iterator(view.chunks.elements(), trainer)
    trained: dict[str, Any] = json.loads(tokenizer.to_str())["model"]
    return trained
