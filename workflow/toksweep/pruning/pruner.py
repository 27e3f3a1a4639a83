"""Prune one tokenizer: count a corpus's tokens, choose the entries that stay, and save them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Integral

from toksweep.errors import InputError
from toksweep.pruning.chat_text import chat_texts, templates_of
from toksweep.pruning.choosing import entries_to_keep
from toksweep.pruning.counting import TokenCounter
from toksweep.pruning.models import MODELS
from toksweep.pruning.renumbering import named_entries, saved_with_only
from toksweep.training.extension.auto_tokenizer import MODEL_CONFIG, settings_in
from toksweep.training.extension.base import Base
from toksweep.training.extension.merges import parts_first


class Pruner:
    def __init__(self, source: object, size: int | None, *, to_export: bool = False) -> None:
        """Load the tokenizer, and reject a `size` that is too small before any text is read."""
        if isinstance(size, bool) or not isinstance(size, Integral | None):
            raise InputError(f"size: expected a whole number of entries, got {size!r}.")
        self.base = base = Base.fetched(source, to_export=to_export)
        self._size, self.counter = size, TokenCounter(base)
        self._model = MODELS[base.file["model"]["type"]](base)
        in_chats = self.counter.in_texts(chat_texts(templates_of(base, source)))
        required = [*self._model.required(), *named_entries(base), *_of_model(base), *in_chats]
        self._required = set(parts_first(required, self._model.built_from))
        if size is not None and size < len(self._required):
            raise InputError(
                f"a size of {size:,} is too small for {base.name}, which must keep its special and "
                "added tokens, and the bytes or characters that spell any text. Ask for at least "
                f"{len(self._required):,} entries."
            )
        self.warnings: list[str] = []
        if size is not None and size >= len(base.ids):
            self.warnings.append(
                f"nothing is removed, since {base.name} has only {len(base.ids):,} entries. "
                "Give a smaller size, or none."
            )

    def count(self, lines: Iterable[str]) -> Counter[str]:
        if not (counts := self.counter.in_lines(lines)):
            raise InputError("the corpus has no text. Give the kind of text that the model reads.")
        return counts

    def saved_for(self, counts: Mapping[str, int]) -> str:
        """The text of the pruned tokenizer.json, given how often the corpus uses each entry."""
        kept = entries_to_keep(self._model, self._required, counts, self._size)
        return saved_with_only(self.base, self._model, kept)


def _of_model(base: Base) -> list[str]:
    """The entries whose ids appear in the model's config.json, special tokens or not."""
    ids = []
    for key, value in settings_in(base.files.get(MODEL_CONFIG)).items():
        if key.endswith("_token_id"):
            ids += value if isinstance(value, list) else [value]
    return [entry for entry, n in base.ids.items() if n in ids]
