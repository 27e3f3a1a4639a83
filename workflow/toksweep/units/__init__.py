"""Find the units of raw text.

A *unit* is a string that a token may span but should not cut, such as `A:50` or `[nH]`. The rest
of toksweep learns where units lie from a *marked* line: the preprocessed line, with invisible
marks between its units. `kinds.py` defines the marks. For example, with alphanumeric units,
`<s> 10mg tab` is marked as SPECIAL `<s>` GAP `10` JOINT `mg` GAP `tab`.

A marked line can always be turned back into the preprocessed line. It holds no line feed, so it
can be stored as one line of a file.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

from toksweep.units.components import WHITESPACE, Component, normalizer
from toksweep.units.kinds import (
    GAP,
    JOINT,
    LINE_FEED,
    SEAM,
    SPECIAL,
    TAB,
    marking_function,
    marking_steps,
    revealed,
)
from toksweep.units.preprocess import collapsing

# Matches the whitespace in a marked line that is neither a mark nor a space within a unit.
OTHER_WHITESPACE = re.compile(f"[{re.sub(f'[ {JOINT}{GAP}{SPECIAL}]', '', WHITESPACE)}]")
_SPECIAL_TOKEN = f"{SPECIAL}[^{WHITESPACE}]+"


@dataclass(frozen=True)
class UnitSyntax:
    """The settings that turn raw text into units. Every variant of a sweep shares them."""

    kind: str = "delimited"
    delimiter: str = ""  # empty if whitespace separates the units, or the kind has no delimiter
    pattern: str | None = None
    preprocess: Sequence[Component] = ()  # the user's steps, but for a final collapse_whitespace
    special_tokens: Sequence[str] = ()
    # Whether the user's last step is collapse_whitespace. That step is stored apart for two
    # reasons. Unlike the others it is safe to run twice, and it must leave one space on each side
    # of a special token.
    collapses: bool = False
    special_tokens_touch: bool = False  # whether `<s>A` is more usual than `<s> A`

    @property
    def spaced(self) -> bool:
        """Whether the units are just the words between spaces."""
        return self.kind == "delimited" and not self.delimiter

    @property
    def units_may_hold_spaces(self) -> bool:
        return self.kind == "pattern" or bool(self.delimiter)

    @property
    def preprocessing(self) -> list[Component]:
        """All of the user's preprocessing steps, including a final collapse_whitespace."""
        return [*self.preprocess, *(collapsing(self.delimiter) if self.collapses else ())]

    @property
    def marking(self) -> list[Component]:
        """The normalizer steps that mark the units of preprocessed text."""
        return marking_steps(self.kind, self.delimiter, self.pattern)

    @cached_property
    def without_steps(self) -> "UnitSyntax":
        """The same settings, for text that has been preprocessed already."""
        return replace(self, preprocess=())

    def as_written_in(self, marked: Sequence[str]) -> "UnitSyntax":
        """A copy that records whether these lines mostly write `<s>A` or `<s> A`."""
        text = "\n".join(line for line in marked if SPECIAL in line)
        return replace(self, special_tokens_touch=_sides(text, SEAM) > _sides(text, GAP))

    def mark(self, raw: str) -> str:
        """Preprocess a raw line, and mark its units."""
        # A tokenizer finds the special tokens first, and then normalizes the text between them
        # piece by piece. Doing the same here gives the same result.
        parts = split_special_tokens(raw, self.special_tokens)
        if len(parts) == 1:
            return self._mark_stretch(raw)
        marked = (SPECIAL + p if i % 2 else self._mark_stretch(p) for i, p in enumerate(parts))
        if self.collapses:
            return GAP.join(filter(None, marked))
        return SEAM.join(filter(None, marked)).replace(SEAM + GAP, GAP).replace(GAP + SEAM, GAP)

    def unmark(self, marked: str) -> str:
        """Remove the marks, which gives the preprocessed line."""
        # A JOINT is a tab. So the text's own tabs are restored only after the joints are replaced.
        fields = marked.replace(GAP, " ").replace(SPECIAL, "")
        if "\r" not in fields:
            return fields.replace(JOINT, self.delimiter)
        if not self.delimiter:
            return revealed(fields.replace(JOINT, ""))
        return self.delimiter.join(map(revealed, fields.split(JOINT)))

    def after_steps(self, raw: str) -> list[str]:
        """Split a raw line at its special tokens, and preprocess the text between them.

        The result alternates between text and special tokens, like that of `split_special_tokens`.
        """
        parts = split_special_tokens(raw, self.special_tokens)
        parts[::2] = map(self._apply_steps, parts[::2])
        return parts

    def _mark_stretch(self, raw: str) -> str:
        return self._mark_text(self._apply_steps(raw))

    @cached_property
    def _apply_steps(self) -> Callable[[str], str]:
        return normalizer(self.preprocessing) if self.preprocessing else str

    @cached_property
    def _mark_text(self) -> Callable[[str], str]:
        return marking_function(self.kind, self.delimiter, self.pattern)


def _sides(marked: str, between: str) -> int:
    """Count the places where only `between` separates a special token from a unit."""
    unit = f"[^{WHITESPACE}]"
    before, after = f"{unit}{between}{SPECIAL}", f"{_SPECIAL_TOKEN}{between}{unit}"
    return len(re.findall(before, marked)) + len(re.findall(after, marked))


def split_special_tokens(raw: str, special_tokens: Collection[str]) -> list[str]:
    """Split at special tokens. Even places hold text, perhaps empty, and odd places the tokens."""
    for token in special_tokens:
        if token in raw:
            longest_first = sorted(special_tokens, key=len, reverse=True)
            return re.split(f"({'|'.join(map(re.escape, longest_first))})", raw)
    return [raw]


def units_of(marked: str) -> list[str]:
    """The units of a marked line. Special tokens are among them, and keep their mark."""
    return list(filter(None, _with_gaps(marked).replace(JOINT, GAP).split(GAP)))


def has_whitespace(marked: str) -> bool:
    """Whether the text has any whitespace, apart from what is in its delimiters."""
    return " " in marked or GAP in _with_gaps(marked.replace(SEAM, ""))


def single_spaced(marked: str) -> str:
    """The line with one GAP for each run of whitespace, and none at its ends."""
    marked = _with_gaps(marked).strip(GAP)
    return GAP.join(filter(None, marked.split(GAP))) if GAP + GAP in marked else marked


def _with_gaps(marked: str) -> str:
    """The marked line with GAP marks in place of any other whitespace between its units."""
    if "\r" in marked:  # Code is full of line feeds and tabs, and the regex below is slow.
        marked = marked.replace(LINE_FEED, 2 * GAP).replace(TAB, 2 * GAP)
    is_plain = marked.isascii() and "\r" not in marked
    return marked if is_plain else OTHER_WHITESPACE.sub(GAP, marked)


def unit_counts(marked: Iterable[str]) -> Counter[str]:
    """How often each unit occurs in the marked lines."""
    counts: Counter[str] = Counter()
    # One long string splits faster than many short ones. Batches keep the memory bounded.
    lines = iter(marked)
    while some := list(islice(lines, 1000)):
        counts.update(units_of(GAP.join(some)))
    return counts


def stretches_of(lines: Sequence[str], *, with_spaces: bool = True) -> list[str]:
    """The *stretches* of marked lines: the parts between their special tokens.

    Trainers learn only from these. If `with_spaces` is false, the space on each side of a special
    token is removed as well.
    """
    edge = f"(?:{SEAM})?" if with_spaces else f"(?:{SEAM}|{GAP})?"
    split = re.compile(edge + _SPECIAL_TOKEN + edge).split
    parts = (split(line) if SPECIAL in line else (line,) for line in lines)
    return list(filter(None, chain.from_iterable(parts)))
