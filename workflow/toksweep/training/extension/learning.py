"""Choose the entries to add to a pretrained vocabulary, by running BPE over its tokens.

The text's tokens are first grouped into *blocks*, the shortest groups that cut no unit. If `A:50`
is encoded as `A`, `:`, `50`, those three tokens are one block. A new entry is one of:

- a character or a byte that the vocabulary lacks;
- a merge inside a block, such as `A:` and then `A:50`;
- a *run* of whole blocks, such as `A:50 B:7`. BPE finds these.
"""

import warnings
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, islice
from numbers import Integral

from toksweep.config import limits
from toksweep.config.schema import Config
from toksweep.corpus.census import declared_units
from toksweep.errors import InputError
from toksweep.training.algorithms.bpe import Merges
from toksweep.training.extension.base import Base
from toksweep.training.extension.blocks import Block, TextInBlocks
from toksweep.training.extension.focus import find_focus
from toksweep.training.extension.merges import parts_first
from toksweep.training.extension.models import Bpe, Entry
from toksweep.training.extension.pre_tokenizer import may_widen, widened, without_splitting
from toksweep.training.extension.recurrence import Recurrence
from toksweep.training.view import FIRST_STAND_IN, Budget, View
from toksweep.units.components import Component

_SHARE_FOR_BLOCKS = 3 / 4  # At most this share of the entries goes to blocks before runs start.
_SHARE_FOR_BYTES = 1 / 10  # The bytes that the base lacks are added if they take no more than this.
_USUAL_COVERAGE = 0.999  # In a notation, the blocks that cover this share of the text come first.
_LONGEST_RUN_IN_PROSE = 24  # in blocks
_LONGEST_WORD = 256  # in blocks. The trainer slows down badly on longer words.
_FIRST_RUN_RANK = 3  # Ranks 0 to 2 are for the merges within a block.


class Extender:
    """Learns new tokens for a pretrained tokenizer. The text is prepared once for all sizes."""

    def __init__(
        self, base: Base, lines: Sequence[str], config: Config, *, unlimited: bool = False
    ) -> None:
        """Prepare to learn new tokens for the pretrained tokenizer `base` from `lines`.

        `unlimited` turns off the pre-tokenizer's splitting, to measure how many tokens that
        splitting costs. The result is only for comparison, since it changes the ids of other text.
        """
        self._base, self._declared = base, declared_units(config)
        spans_spaces = unlimited or base.decodes_inner_spaces
        self.focus = focus = find_focus(base, lines, config.syntax, spans_spaces=spans_spaces)
        self._longest = config.sweep.max_token_units if focus.is_notation else _LONGEST_RUN_IN_PROSE
        wider = widened(base, focus.unbroken) if focus.unbroken else None
        self.is_widened = bool(wider) and may_widen(base, config.extend.widen)
        # The pre-tokenizer cuts text that should stay whole, and it may not or cannot be widened.
        self.is_held_back = bool(focus.unbroken) and base.is_byte_level and not self.is_widened
        self._could_widen = bool(wider) and not self.is_widened
        self._steps: Component = {"pre_tokenizer": base.file["pre_tokenizer"]}
        if unlimited:
            self._steps = {"pre_tokenizer": without_splitting(base)}
        elif wider and self.is_widened:
            self._steps = wider
        self._text = TextInBlocks(base, lines, focus, self._steps["pre_tokenizer"])
        self._entries: dict[str, Entry] = {}  # every candidate so far, by its piece
        self._runs: list[str] = []  # the pieces of the runs among them, the best first
        self._has_every_run = False

    def entries(self, add: int) -> list[Entry]:
        """The best new vocabulary entries: `add` of them, or fewer if the text yields no more."""
        asked = add
        while len(self._runs) < add and not self._has_every_run:
            # Ask for extra merges, because some spell an old entry or can never be reached.
            asked += asked // 8 + 16
            self._learn(asked)
            if 2 * len(self._runs) < asked:  # The text has few pieces left that recur.
                asked *= 2
        blocks = islice(self._with_parts(self._urgent_blocks), int(_SHARE_FOR_BLOCKS * add))
        wanted = chain(self._usual_units, (e.piece for e in blocks), self._runs, self._entries)
        # With every byte, an extension drops no text, and can run in tiktoken and llama.cpp.
        lacking = self._base.lacking_bytes
        new_bytes = lacking if len(lacking) <= _SHARE_FOR_BYTES * add else []
        learned = (entry for entry in self._with_parts(wanted) if entry.piece not in new_bytes)
        entries = list(islice(learned, add - len(new_bytes)))
        if not entries:
            way_out = "set extend.widen=true" if self._could_widen else "give other text"
            raise InputError(
                f"nothing left to learn: {self._base.name} already gives one token for each part "
                f"that its pre-tokenizer cuts this text into. Keep it as it is, or {way_out}."
            )
        return [*map(Entry, new_bytes), *entries]

    def saved_with(self, entries: Sequence[Entry]) -> str:
        """The text of the tokenizer.json that has these entries."""
        return self._base.saved_with(entries, self._steps)

    def _with_parts(self, pieces: Iterable[str]) -> Iterator[Entry]:
        """Yield the new entry for each piece, preceded by the new entries that it is merged from.

        For example, `ab` comes before `abc`. The list can then be cut short at any point without
        leaving an entry whose parts are missing.
        """
        new = self._entries
        ordered = parts_first(pieces, lambda piece: new[piece].parts if piece in new else ())
        return (new[piece] for piece in ordered if piece in new)

    def _learn(self, merges: int) -> None:
        """Run BPE for this many merges, and rebuild the list of candidate vocabulary entries."""
        view, spelling = self._view
        pairs = Merges.learn("tokenizers", view, Budget(merges, self._longest)).pairs
        self._has_every_run = len({left + right for left, right in pairs}) < merges
        runs = []
        for rank, (left, right) in enumerate(pairs, _FIRST_RUN_RANK):
            spelling[left + right] = self._base.model.joined(spelling[left], spelling[right])
            runs.append(Entry(spelling[left + right], (spelling[left], spelling[right]), rank))
        letters = map(Entry, self._text.lacking_letters)
        runs = self._without_one_offs(runs)
        self._entries = self._reachable([*letters, *self._entries_within_blocks(), *runs])
        self._runs = [run.piece for run in runs if self._entries.get(run.piece) is run]

    @cached_property
    def _view(self) -> tuple[View, dict[str, str]]:
        """The text for the BPE trainer, and a map from its characters back to the real pieces.

        Each group of tokens that must stay together is written as one placeholder character.
        """
        numbered = enumerate(sorted(self._text.blocks), FIRST_STAND_IN)
        stand_ins = {block: chr(n) for n, block in numbered}
        lines: list[str] = []
        for blocks, count in self._text.passages_in_blocks:
            word = "".join(map(stand_ins.__getitem__, blocks))
            for start in range(0, len(word) - 1, _LONGEST_WORD):
                lines += [word[start : start + _LONGEST_WORD]] * count
        return View(lines), {symbol: self._piece(block) for block, symbol in stand_ins.items()}

    def _entries_within_blocks(self) -> Iterator[Entry]:
        """The merges that join the tokens of each unit (in prose, each character) into one token.

        Tokens are joined from left to right: `A`, `:`, `50` gives `A:` and then `A:50`. An entry
        for the tail alone, `:50`, could match unrelated text and change that text's ids.
        """
        inner_tokens = {token for block in self._text.blocks for token in block[1:]}
        for block, _ in self._text.blocks.most_common():
            if block in self._one_off_blocks:
                continue
            pieces = list(accumulate(block, self._base.model.joined))
            for n in range(1, len(block)):
                # Finish a block that is begun (rank 0) before beginning another (rank 1). Last
                # come the blocks whose first token also lies inside a block (rank 2).
                rank = 0 if n > 1 else 2 if block[0] in inner_tokens else 1
                yield Entry(pieces[n], (pieces[n - 1], block[n]), rank)

    def _reachable(self, entries: Sequence[Entry]) -> dict[str, Entry]:
        """Keep the entries that are new and that encoding can produce, keyed by their text."""
        new: dict[str, Entry] = {}
        for entry in entries:
            if entry.piece not in self._base.ids:
                new.setdefault(entry.piece, entry)
        if not isinstance(self._base.model, Bpe):  # The other models prefer an entry to its parts.
            return new
        model = self._base.model_with(list(new.values()), ignore_merges=False)
        return {piece: e for piece, e in new.items() if len(model.tokenize(piece)) == 1}

    @cached_property
    def _urgent_blocks(self) -> list[str]:
        """The pieces of the blocks that get entries before the runs do, the commonest first.

        A character that occurs once can wait, if the base can spell it in bytes.
        """
        is_lossless = self._base.is_byte_level or self._base.has_byte_fallback
        least = 2 if is_lossless and not self.focus.is_notation else 1
        return [self._piece(block) for block, n in self._text.blocks.most_common() if n >= least]

    @cached_property
    def _usual_units(self) -> list[str]:
        """The commonest units of a notation such as SMILES, or [] for other kinds of text.

        These units get tokens before anything else is learned, even if that leaves no room.
        """
        if not self.focus.is_notation:
            return []
        ranked = self._text.blocks.most_common()
        covered = list(accumulate(n for _, n in ranked))
        count = bisect_left(covered, _USUAL_COVERAGE * self._text.blocks.total()) + 1
        return [self._piece(block) for block, _ in ranked[:count]]

    def _without_one_offs(self, runs: Sequence[Entry]) -> list[Entry]:
        texts = [self._text_of(run.piece) for run in runs]
        once = self._recurrence.occurring_once(set(texts))
        return [run for run, text in zip(runs, texts, strict=True) if text not in once]

    @cached_property
    def _one_off_blocks(self) -> set[Block]:
        texts = {block: self._text_of(self._piece(block)) for block in self._text.blocks}
        once = self._recurrence.occurring_once({text for text in texts.values() if len(text) > 1})
        return {block for block, text in texts.items() if text in once}

    @cached_property
    def _recurrence(self) -> Recurrence:
        text, normalized = self._text, self._base.normalized
        return Recurrence(text.passages, text.lines, self.focus.units, self._declared, normalized)

    def _piece(self, block: Block) -> str:
        """Join the tokens into one vocabulary entry: `play`, `##ing` gives `playing`."""
        return block[0] + "".join(map(self._base.model.bare, block[1:]))

    def _text_of(self, piece: str) -> str:
        return self._base.text_of(self._base.model.bare(piece)).strip()


def extend_tokenizer(config: Config, source: object, lines: Sequence[str], add: int) -> str:
    """Add up to `add` tokens learned from `lines` to a tokenizer, and return its JSON text."""
    if isinstance(add, bool) or not isinstance(add, Integral) or not 0 < add <= limits.VOCAB_SIZE:
        raise InputError(f"add: expected a count from 1 to {limits.VOCAB_SIZE:,}, got {add!r}.")
    if not any(map(str.strip, lines)):
        raise InputError("extend got no text. Pass at least one line that is not blank.")
    extender = Extender(Base.fetched(source), lines, config)
    entries = extender.entries(add)
    if len(entries) < add:
        warning = f"Added {len(entries):,} entries of {add:,}, since the text offers no more."
        warnings.warn(warning, stacklevel=3)  # That is the caller of toksweep.extend.
    return extender.saved_with(entries)
