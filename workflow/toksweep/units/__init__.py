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
    preprocess: Sequence[Component] = ()  # the user's steps, except a final collapse_whitespace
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
        """The normalizer steps that insert a separator character at each boundary between units."""
        return marking_steps(self.kind, self.delimiter, self.pattern)

    @cached_property
    def without_steps(self) -> "UnitSyntax":
        """A copy of this unit syntax with no `preprocess` steps, for text that has had them."""
        return replace(self, preprocess=())

    def as_written_in(self, marked: Sequence[str]) -> "UnitSyntax":
        """A copy of this unit syntax, with `special_tokens_touch` set to suit the given lines.

        That field is true if the lines have `<s>A`, with no space, more often than `<s> A`.
        """
        text = "\n".join(line for line in marked if SPECIAL in line)
        return replace(self, special_tokens_touch=_sides(text, SEAM) > _sides(text, GAP))

    def mark(self, raw: str) -> str:
        """Preprocess a raw line, and insert invisible characters that show where its units lie."""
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
        """Remove the unit boundaries that `mark` inserted, and return the preprocessed line."""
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
    """Count how often the string `between` joins a special token to the unit before or after it."""
    unit = f"[^{WHITESPACE}]"
    before, after = f"{unit}{between}{SPECIAL}", f"{_SPECIAL_TOKEN}{between}{unit}"
    return len(re.findall(before, marked)) + len(re.findall(after, marked))


def split_special_tokens(raw: str, special_tokens: Collection[str]) -> list[str]:
    """Split a line into text and special tokens, alternately: `<s>A` gives ["", "<s>", "A"]."""
    for token in special_tokens:
        if token in raw:
            longest_first = sorted(special_tokens, key=len, reverse=True)
            return re.split(f"({'|'.join(map(re.escape, longest_first))})", raw)
    return [raw]


def units_of(marked: str) -> list[str]:
    """Split a line from `UnitSyntax.mark` into its units.

    A special token counts as a unit, and is returned with the character `SPECIAL` in front.
    """
    return list(filter(None, _with_gaps(marked).replace(JOINT, GAP).split(GAP)))


def has_whitespace(marked: str) -> bool:
    """Whether a line has any whitespace. Spaces in a delimiter such as `, ` do not count."""
    return " " in marked or GAP in _with_gaps(marked.replace(SEAM, ""))


def single_spaced(marked: str) -> str:
    """Strip a line, and collapse each run of whitespace between its units to one space (`GAP`)."""
    marked = _with_gaps(marked).strip(GAP)
    return GAP.join(filter(None, marked.split(GAP))) if GAP + GAP in marked else marked


def _with_gaps(marked: str) -> str:
    """Replace all whitespace between a line's units with `GAP`, the character for a space there."""
    if "\r" in marked:  # Code is full of line feeds and tabs, and the regex below is slow.
        marked = marked.replace(LINE_FEED, 2 * GAP).replace(TAB, 2 * GAP)
    is_plain = marked.isascii() and "\r" not in marked
    return marked if is_plain else OTHER_WHITESPACE.sub(GAP, marked)


def unit_counts(marked: Iterable[str]) -> Counter[str]:
    """Count how often each unit occurs in lines that come from `UnitSyntax.mark`."""
    counts: Counter[str] = Counter()
    # One long string splits faster than many short ones. Batches keep the memory bounded.
    lines = iter(marked)
    while some := list(islice(lines, 1000)):
        counts.update(units_of(GAP.join(some)))
    return counts


def stretches_of(lines: Sequence[str], *, with_spaces: bool = True) -> list[str]:
    """Split lines at their special tokens, and return the text in between (the *stretches*).

    Trainers learn only from this text. If `with_spaces` is false, the space on each side of a
    special token is removed as well.
    """
    edge = f"(?:{SEAM})?" if with_spaces else f"(?:{SEAM}|{GAP})?"
    split = re.compile(edge + _SPECIAL_TOKEN + edge).split
    parts = (split(line) if SPECIAL in line else (line,) for line in lines)
    return list(filter(None, chain.from_iterable(parts)))
