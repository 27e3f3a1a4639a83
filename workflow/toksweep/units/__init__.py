"""Find the units of raw text.

A *marked* line is a preprocessed line in which invisible marks, defined in `kinds`, set off the
units. For alphanumeric units, `<s> 10mg tab` is SPECIAL `<s>` GAP `10` JOINT `mg` GAP `tab`.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from toksweep.units.components import Component, normalizer
from toksweep.units.kinds import GAP, JOINT, SPECIAL, marking_steps, quick_marking
from toksweep.units.preprocess import COLLAPSE_ALL_BUT_TABS, COLLAPSE_WHITESPACE

_SPECIAL_TOKEN = re.compile(f"{GAP}?{SPECIAL}[^{GAP}]*{GAP}?")


@dataclass(frozen=True)
class Language:
    """How raw text becomes units: the same for every variant of a sweep."""

    kind: str = "delimited"
    delimiter: str = ""  # empty for whitespace, and for the kinds that have none
    pattern: str | None = None
    preprocess: Sequence[Component] = ()
    special_tokens: Sequence[str] = ()

    @property
    def spaced(self) -> bool:
        """Whether the units are just the words between spaces."""
        return self.kind == "delimited" and not self.delimiter

    @property
    def units_may_hold_spaces(self) -> bool:
        return self.kind == "pattern" or bool(self.delimiter)

    @property
    def preprocessing(self) -> list[Component]:
        """The user's steps, and then the treatment of whitespace that every text gets."""
        collapse = COLLAPSE_ALL_BUT_TABS if self.delimiter == "\t" else COLLAPSE_WHITESPACE
        return [*self.preprocess, *collapse]

    @property
    def marking(self) -> list[Component]:
        return marking_steps(self.kind, self.delimiter, self.pattern)

    @cached_property
    def without_steps(self) -> "Language":
        """The language of text that has been through the user's steps already."""
        return replace(self, preprocess=())

    def mark(self, raw: str) -> str:
        # Like a tokenizer, take out the special tokens first and treat each stretch on its own.
        parts = split_special_tokens(raw, self.special_tokens)
        if len(parts) == 1:
            return self._mark_stretch(raw)
        marked = (SPECIAL + p if i % 2 else self._mark_stretch(p) for i, p in enumerate(parts))
        return GAP.join(filter(None, marked))

    def unmark(self, marked: str) -> str:
        """The preprocessed line."""
        return marked.replace(GAP, " ").replace(JOINT, self.delimiter).replace(SPECIAL, "")

    def after_steps(self, raw: str) -> list[str]:
        """Text and special tokens in turn, after the user's steps and with whitespace intact."""
        parts = split_special_tokens(raw, self.special_tokens)
        if self.preprocess:
            parts[::2] = map(self._apply_steps, parts[::2])
        return parts

    @cached_property
    def _apply_steps(self) -> Callable[[str], str]:
        return normalizer(self.preprocess)

    @cached_property
    def _mark_stretch(self) -> Callable[[str], str]:
        quick = None if self.preprocess else quick_marking(self.kind, self.delimiter)
        return quick or normalizer([*self.preprocessing, *self.marking])


def split_special_tokens(raw: str, special_tokens: Sequence[str]) -> list[str]:
    """Text and special tokens in turn, starting and ending with text."""
    for token in special_tokens:
        if token in raw:
            longest_first = sorted(special_tokens, key=len, reverse=True)
            return re.split(f"({'|'.join(map(re.escape, longest_first))})", raw)
    return [raw]


def units_of(marked: str) -> list[str]:
    """The units of a marked line. Special tokens are among them, and keep their mark."""
    return list(filter(None, marked.replace(JOINT, GAP).split(GAP)))


def count_units(lines: Sequence[str]) -> int:
    """Joined lines split faster than single ones, and a thousand at a time bound the memory."""
    return sum(len(units_of(GAP.join(lines[n : n + 1000]))) for n in range(0, len(lines), 1000))


def stretches_of(lines: Sequence[str]) -> list[str]:
    """The parts of marked lines between special tokens: all that a trainer may learn from."""
    parts = (_SPECIAL_TOKEN.split(line) if SPECIAL in line else (line,) for line in lines)
    return list(filter(None, chain.from_iterable(parts)))
