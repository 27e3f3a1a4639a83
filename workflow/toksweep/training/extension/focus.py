"""Decide which parts of the text an extension learns from.

New entries should hold only the user's kind of text, so that other text keeps its ids. An extension
for Hindi, for example, learns nothing from the English words and numbers in its corpus.

There are four kinds of text: a list of words, a *notation* (a closed set of units, such as SMILES),
prose in another script, and prose in Latin letters.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count, groupby, islice, pairwise
from operator import add

from toksweep.training.extension.base import Base
from toksweep.training.extension.word_list import listed_words
from toksweep.units import UnitSyntax, units_of
from toksweep.units.components import literal
from toksweep.units.one_offs import is_one_off

# Latin letters, general punctuation, symbols and emoji: what English text may hold.
_SHARED = re.compile(
    "[\0-\u036f\u1e00-\u1eff\u2000-\u2bff\ufe00-\ufe0f\ufeff\ufffd\U0001f000-\U0001faff]"
)
# A unit's *shape* is a pattern in which any digits are allowed, such as `A:\d+` for `A:50`. This
# regex matches the first element of a shape, provided that the unit can be longer than it.
_OPENING = re.compile(r"\\d\+|(?:\\.|[^\\])(?=.)")
_JOINERS = "\u200c\u200d"
_SAMPLE_CHARACTERS = 500_000
# Text counts as non-Latin if Latin letters make up less than this share of its letters' bytes.
_MOST_LATIN = 1 / 3
# A script writes its vowels as marks if at least this share of its letters' bytes are marks.
_FEWEST_MARKS = 0.005
# The units are a notation if this many shapes cover this share of them.
_MOST_SHAPES, _LEAST_COVERED = 1000, 0.95
_PROSE_KINDS = ("text", "characters", "graphemes")
# With any other kind of unit, a line is a sequence of units, not a word.
_KINDS_OF_WORD_LISTS = ("text", "graphemes", "delimited")


@dataclass(frozen=True)
class Focus:
    """Which parts of the text new tokens are learned from, and which strings must stay whole."""

    passages: re.Pattern[str]  # matches each part of a word that is learned from
    unbroken: str | None = None  # a pattern for text that the pre-tokenizer should not split
    units: UnitSyntax | None = field(default=None, repr=False)  # None if the units are characters
    is_notation: bool = False  # whether the units are a closed set, to be kept whole
    words: frozenset[str] = frozenset()  # the normalized words, if the text is a list of them


def find_focus(
    base: Base, lines: Sequence[str], syntax: UnitSyntax, *, spans_spaces: bool
) -> Focus:
    """Work out what kind of text `lines` is, and so which parts of it to learn from.

    `spans_spaces` says whether a new entry may have a space in its middle.
    """
    words = listed_words(lines) if syntax.kind in _KINDS_OF_WORD_LISTS else []
    if any(map(str.isalpha, "".join(words))):
        return _on_words(base, words, _on_prose(base, lines, syntax))
    if syntax.kind not in _PROSE_KINDS and (run := _run_of_units(base, lines, syntax)):
        passage = "(?s).+" if spans_spaces else " ?[^ ]+"
        return Focus(re.compile(passage), run, syntax, is_notation=True)
    return _on_prose(base, lines, syntax)


def _on_words(base: Base, words: Sequence[str], as_prose: Focus) -> Focus:
    """Choose what to learn from a word list: each whole word, even if `base` would split it."""
    normalized = [base.text_of(base.spelled(base.normalized(word))).strip() for word in words]
    unbroken = as_prose.unbroken
    if not unbroken and base.is_byte_level:
        cut = islice((word for word in normalized if len(base.words(word)) > 1), _MOST_SHAPES)
        if any_word := "|".join(map(literal, sorted(cut, key=len, reverse=True))):
            unbroken = rf"(?<![\p{{L}}\p{{N}}])(?:{any_word})(?![\p{{L}}\p{{N}}])"
    return Focus(re.compile("(?s).+"), unbroken, as_prose.units, words=frozenset(normalized))


def _on_prose(base: Base, lines: Sequence[str], syntax: UnitSyntax) -> Focus:
    units = syntax if syntax.kind == "graphemes" else None
    counts = Counter(base.normalized("\n".join(_sample(lines))))
    letters = {c: n * len(c.encode()) for c, n in counts.items() if _is_letter(c)}
    own = {c: n for c, n in letters.items() if not _SHARED.match(c)}
    if sum(own.values()) > (1 - _MOST_LATIN) * sum(letters.values()):
        return _on_script(base, own, set(base.normalized("".join(set().union(*lines)))), units)
    # If the base reads numbers digit by digit, its authors chose that, so learn no numbers.
    joins_digits = any(re.search("[0-9]{2}", e) for e in base.ids if not e.startswith("<"))
    return Focus(re.compile("(?s).+" if joins_digits else "[^0-9]+"), None, units)


def unit_ends(text: str, syntax: UnitSyntax) -> Iterable[int]:
    """The offset at which each unit of the text ends."""
    units = units_of(syntax.mark(text))
    if (gap := _only_gap(text, units)) is None:
        return (end for _, end in _spans(text, units))
    return map(add, accumulate(map(len, units)), count(len(text) - len(gap.join(units)), len(gap)))


def _only_gap(text: str, units: Sequence[str]) -> str | None:
    """The separator between all the units of `text` if it is "" or " ", and otherwise None.

    With such a separator, the units' offsets follow from their lengths, and no search is needed.
    """
    return next((gap for gap in ("", " ") if text.lstrip(" ") == gap.join(units)), None)


def _spans(text: str, units: Iterable[str]) -> Iterator[tuple[int, int]]:
    end = 0
    for unit in units:
        if (start := text.find(unit, end)) >= 0:
            end = start + len(unit)
            yield start, end


def _on_script(
    base: Base, letters: dict[str, int], present: set[str], units: UnitSyntax | None
) -> Focus:
    """Choose what to learn from prose in a non-Latin script: only its non-Latin characters.

    `letters` maps each non-Latin letter to the number of bytes that it takes up in a sample of the
    text. `present` is the set of all characters in the text.
    """
    own = {c for c in present if not _SHARED.match(c)}
    # Take whole alphabets: the normalizer may compose characters, and later text may have others.
    letter = _ranges(filter(_is_letter, _alphabets_of(own)))
    signs = _ranges(c for c in own if not _is_letter(c))
    passage = f" ?[{letter}][{letter}{_JOINERS}]*" + (f"| ?[{signs}]+" if signs else "")
    marks = {c: n for c, n in letters.items() if unicodedata.category(c)[0] == "M"}
    unbroken = None
    if sum(marks.values()) >= _FEWEST_MARKS * sum(letters.values()):
        common = (c for c, n in marks.items() if 100 * n >= max(marks.values()))
        script = _ranges(filter(_is_letter, _alphabets_of(common)))
        commonest_mark = max(marks, key=marks.__getitem__)
        if len(base.words(f"a{commonest_mark}a")) > 1:  # Newer patterns keep marks in their word.
            unbroken = f"[{script}][{script}{_JOINERS}]*"
    return Focus(re.compile(passage), unbroken, units)


def _run_of_units(base: Base, lines: Sequence[str], syntax: UnitSyntax) -> str | None:
    """A regex that matches a sequence of this text's units, such as `A:50 B:7 C:12`.

    If the units could be mistaken for ordinary text, the regex requires several in a row. Returns
    None if there are too many different units to list in a regex.
    """
    shapes: Counter[str] = Counter()
    gaps: Counter[str] = Counter()
    for line in map(base.normalized if base.is_byte_level else str, _sample(lines)):
        units = units_of(syntax.mark(line))
        if units and (gap := _only_gap(line, units)) is not None:
            shapes.update(units)
            gaps[gap] += len(units) - 1
            continue
        spans = list(_spans(line, units))
        shapes.update(line[start:end] for start, end in spans)
        gaps.update(line[end:start] for (_, end), (start, _) in pairwise(spans))
    # The regex is saved in the tokenizer, so leave out long units that occur once: they may be
    # secrets.
    of_one_offs = _with_any_digits(Counter(u for u, n in shapes.items() if is_one_off(u, n)))
    shapes = _with_any_digits(shapes)
    ranked = shapes.most_common(_MOST_SHAPES)
    common = {shape: n for shape, n in ranked if n > 1 or shape not in of_one_offs}
    if not common or sum(common.values()) < _LEAST_COVERED * shapes.total():
        return None
    unit = "|".join(sorted(common, key=lambda shape: (-len(shape), shape)))
    gap = literal(max(+gaps, key=gaps.__getitem__, default=" "))
    # A run goes on to the next space, and takes in one more item that begins as a unit does. An
    # unknown unit can then use the entries that are steps towards known units.
    openings = sorted({found[0] for shape in common if (found := _OPENING.match(shape))})
    tail = rf"(?:{gap or ' '}(?:{'|'.join(openings)})\S*)?" if openings else ""
    if gap:
        unit = rf"(?>(?:{unit})(?![\p{{L}}\p{{N}}]))"
        # A single `A:50` is plainly notation. `AH` or `12` could be prose, so ask for three.
        is_plain = all(re.match(r"[^\W\d]", s) and r"\d" in s for s in common)
        return rf"{unit}(?:{gap}{unit}){{{0 if is_plain else 2},}}\S*{tail}"
    # The look-ahead asks for a letter, so that a long number does not match.
    return rf"(?=\S{{0,7}}\p{{L}})(?>{unit}){{8}}\S*{tail}"


def _with_any_digits(units: Counter[str]) -> Counter[str]:
    """Add up the counts of units that differ only in their numbers, keyed by a regex for them.

    For example, `A:50` and `A:7` both count towards `A:\\d+`.
    """
    shapes: Counter[str] = Counter()
    for unit, n in units.items():
        shapes[re.sub("[0-9]+", r"\\d+", literal(unit))] += n
    return shapes


def _sample(lines: Sequence[str]) -> Sequence[str]:
    return lines[:: sum(map(len, lines)) // _SAMPLE_CHARACTERS + 1]


def _is_letter(character: str) -> bool:
    return unicodedata.category(character)[0] in "LM"


def _alphabets_of(characters: Iterable[str]) -> Iterator[str]:
    """Expand the characters to their whole alphabets, roughly, leaving out any that English uses.

    Unicode is taken in blocks of 128 code points, so one Hindi letter gives all of Devanagari.
    """
    rows = {ord(c) // 128 for c in characters}
    near = (chr(point) for row in rows for point in range(128 * row, 128 * row + 128))
    return (c for c in near if not _SHARED.match(c))


def _ranges(characters: Iterable[str]) -> str:
    """Write non-ASCII characters as ranges for a regex's `[...]`: `αβγδω` gives `α-δω`."""
    runs = groupby(enumerate(sorted(characters)), key=lambda at: ord(at[1]) - at[0])
    texts = ("".join(c for _, c in run) for _, run in runs)
    return "".join(text if len(text) < 3 else f"{text[0]}-{text[-1]}" for text in texts)
