"""Detect special tokens that a tokenizer will not treat as the user intends.

A tokenizer finds special tokens in the raw text first, wherever they occur. So it may find one in
the middle of a unit, and it misses one that a preprocessing step produces.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from toksweep.config.schema import Config, ReplaceStep
from toksweep.errors import InputError, excerpt
from toksweep.reading.sources import Record
from toksweep.units import units_of
from toksweep.units.one_offs import LONGEST_SHORT
from toksweep.wording import counted

# A bracketed token is expected to touch its neighbours, as in `<s>A:1 B:2</s>`.
_BRACKETED = re.compile(r"<.+>|\[.+\]|\{.+\}")


class SpecialTokenCheck:
    """Checks records for special tokens that lie inside a unit, or that preprocessing creates."""

    def __init__(self, config: Config) -> None:
        self._syntax = syntax = config.syntax
        self._bare = [token for token in syntax.special_tokens if not _BRACKETED.fullmatch(token)]
        self._without_tokens = replace(syntax, preprocess=(), special_tokens=())
        named = [step for step in config.preprocess if not isinstance(step, ReplaceStep)]
        self._has_replace_step = named != config.preprocess
        self._without_replace_steps = replace(config, preprocess=list(named)).syntax
        self._cuts = 0
        self._first_cut = ""

    def check(self, record: Record, marked: str) -> None:
        if self._has_replace_step:
            self._refuse_written_tokens(record, self._syntax.unmark(marked))
        if self._bare and any(token in record.text for token in self._bare):
            for token, unit, is_word in self._cutting_tokens(record.text):
                # Do not quote a long unit: it may be a secret, and the warning goes into the
                # report.
                shown = excerpt(unit) if len(unit) <= LONGEST_SHORT else "a unit"
                cut = f"{record.place}: the special token {excerpt(token)} cuts {shown}"
                if is_word:
                    raise InputError(
                        f"{cut}, since a tokenizer finds special tokens inside units too. "
                        f"Rename it in special_tokens and in the text, such as to <{token}>."
                    )
                self._cuts += 1
                self._first_cut = self._first_cut or cut

    def warnings(self) -> list[str]:
        if not self._cuts:
            return []
        return [
            f"{self._first_cut}. Special tokens touch other text {counted(self._cuts, 'time')}, "
            "and each side is measured as a unit of its own. If that is not meant, rename them."
        ]

    def _refuse_written_tokens(self, record: Record, preprocessed: str) -> None:
        for token in self._syntax.special_tokens:
            if token not in preprocessed:
                continue
            # Blame only replace steps. It is fine if `lowercase` turns the text `<S>` into `<s>`.
            with_all, with_named = (
                sum(stretch.count(token) for stretch in syntax.after_steps(record.text)[::2])
                for syntax in (self._syntax, self._without_replace_steps)
            )
            if with_all > with_named:
                raise InputError(
                    f"{record.place}: a replace step writes the special token {excerpt(token)}, "
                    "which cannot get its id: a tokenizer finds special tokens before it "
                    "preprocesses. Take it out of special_tokens to make it ordinary text, or "
                    "write it into the corpus yourself."
                )

    def _cutting_tokens(self, text: str) -> Iterator[tuple[str, str, bool]]:
        """Yield (special token, unit that it cuts, whether the cut is at a letter or digit)."""
        parts = self._syntax.after_steps(text)
        for n in range(1, len(parts), 2):
            if (token := parts[n]) not in self._bare:
                continue
            before, after = parts[n - 1], parts[n + 1]
            units = self._units(before + token + after)
            # Positions count only the characters of units, and not the spaces among them.
            start = sum(map(_width, self._units(before)))
            edges = ((start, token[0]), (start + len(token), token[-1]))
            for unit, end in zip(units, accumulate(map(_width, units)), strict=True):
                if cut_at := [letter for edge, letter in edges if end - _width(unit) < edge < end]:
                    yield token, unit, any(letter.isalnum() for letter in cut_at)

    def _units(self, text: str) -> list[str]:
        return units_of(self._without_tokens.mark(text))


def _width(unit: str) -> int:
    return len(unit) - unit.count(" ")
