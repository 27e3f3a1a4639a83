"""Guess the kind of unit from a sample of the text, for `units.kind: auto`.

An *item* is a string between spaces, or between delimiters. Items form a *closed set* if the same
ones keep coming back, as chords do and the words of prose do not. `openness.py` then tests that
guess on unseen lines. docs/units.md gives the rules and the figures behind the thresholds.
"""

import random
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, groupby, islice

from toksweep.units.one_offs import is_one_off

# The share of items that occur once falls as a text grows. Thresholds on that share therefore need
# a sample of a fixed size.
_ITEMS = 2000
_EXCERPT = 400  # characters, so that one long record does not fill the sample
_NEARLY_ALL, _MOSTLY = 0.9, 0.6
_DELIMITERS = ",;|\t"

# Of 2,000 items, up to 9% occur once in a closed set, and 29% or more do in prose and code.
_MOST_SEEN_ONCE = 0.17
_MOST_WORDS_SEEN_ONCE = 0.07  # Prose for children repeats its words more than other prose.
_FEW_ITEMS = 300  # Below this, even the units of a closed set seldom repeat.
_SOME_WORDS = 0.15

_MOLECULE = re.compile(r"(?:\[[^\[\]\s]+\]|Br|Cl|[BCNOPSFIbcnops\d%()=#$:/\\.+*>~-])+")
_CARBON = re.compile(r"[Cc\[]")
_BRACKET, _RING_NUMBER = re.compile(r"\[.*?\]"), re.compile(r"%\d\d|\d")
_LABEL = re.compile(r"\w[:=|][\w-]")  # as in `Case=Nom` and `load:7`


@dataclass(frozen=True)
class Recognised:
    kind: str
    reason: str  # ends the sentence "These are the units, since ..."
    delimiter: str | None = None


def distinct_parts(texts: Iterable[str]) -> list[str]:
    """Cut long texts into short pieces, and return the distinct, non-blank pieces in order."""
    return list(dict.fromkeys(filter(str.strip, chain.from_iterable(map(_parts, texts)))))


def excerpts(distinct: Iterable[str]) -> list[str]:
    """Choose some of the texts at random (with a fixed seed), about `_ITEMS` words in total."""
    parts = list(distinct)
    random.Random(0).shuffle(parts)
    counts = (len(part.split()) for part in parts)
    return [part for part, n in zip(parts, accumulate(counts, initial=0)) if n < _ITEMS]  # noqa: B905


def recognise(sample: Sequence[str]) -> Recognised:
    """Guess the kind of unit, such as SMILES atoms, from a small sample of preprocessed lines."""
    lines = [line for line in map(str.strip, sample) if line]
    if not lines:
        return Recognised("delimited", "there is no text to judge by")
    if _share(lines, _is_molecule) >= _NEARLY_ALL:
        return Recognised("smiles", "the sampled lines are molecules")
    words = _items(lines, None)
    if _share(words, _is_word) > _MOSTLY and _share(lines, _ends_a_sentence) > _MOSTLY:
        return Recognised("text", "the sampled lines are sentences")
    is_spaced = len(words) >= 1.5 * min(len(lines), _ITEMS)
    closed = [Recognised("delimited", why)] if is_spaced and (why := _why_closed(words)) else []
    delimiter = _likeliest_delimiter(lines)
    if delimiter and (why := _why_closed(_items(lines, delimiter))):
        closed.insert(0, Recognised("delimited", why, delimiter))
    if closed:
        return max(closed, key=lambda found: _ends_that_recur(lines, found.delimiter))
    if alphabet := _small_alphabet(words):
        return Recognised("characters", f"the sample is written in {alphabet} symbols, not words")
    if not is_spaced and _have_one_shape(words):
        return Recognised("delimited", _one_shape(words))
    reason = f"{_seen_once(words):.0%} of the sampled words occur once, as in prose or code"
    return Recognised("text", reason)


def _parts(text: str) -> Iterator[str]:
    """Cut a long text into parts, at a space where one is near."""
    start = 0
    while len(text) - start > 2 * _EXCERPT:
        end = text.find(" ", start + _EXCERPT, start + 2 * _EXCERPT)
        yield text[start : (end := end if end > 0 else start + 2 * _EXCERPT)]
        start = end
    yield text[start:]


def _items(lines: Sequence[str], delimiter: str | None) -> list[str]:
    items = (item.strip() for line in lines for item in line.split(delimiter))
    return list(islice(filter(None, items), _ITEMS))


def _likeliest_delimiter(lines: Sequence[str]) -> str | None:
    """A delimiter that is in most lines and is more frequent than the space, or None."""
    best = max(" " + _DELIMITERS, key="".join(lines).count)
    if best == "\t" and not any(" " in line for line in lines):
        return None  # With no delimiter, any whitespace separates units, and that includes tabs.
    return best if best != " " and _share(lines, lambda line: best in line) > 0.5 else None


def _ends_that_recur(lines: Sequence[str], delimiter: str | None) -> float:
    """Score a candidate delimiter, from 0 to 1, by splitting the lines at it.

    The score is the share of first and last fields that also occur in the middle of some line. A
    wrong delimiter scores low: splitting `NOUN|Sing VERB|Past NOUN|Plur` at `|` leaves the half
    units `NOUN` and `Plur` at the ends, and those never occur in the middle.
    """
    rows = [items for line in lines if (items := _items([line], delimiter))]
    inner = {item for items in rows for item in items[1:-1]}
    return _share([items[end] for items in rows for end in (0, -1)], inner.__contains__)


def _is_molecule(line: str) -> bool:
    """Whether the line is a SMILES molecule, perhaps followed by its name.

    If a name follows, the molecule must contain `(`. Otherwise the line `C C O` would be read as
    the molecule `C` with the name `C O`.
    """
    first, *name = line.split(maxsplit=1)
    if not (_CARBON.search(first) and _MOLECULE.fullmatch(first)) or (name and "(" not in first):
        return False
    # A ring that opens must close, which tells `C1CC1` from the note `C4` and from `C:20`.
    return all(n % 2 == 0 for n in Counter(_RING_NUMBER.findall(_BRACKET.sub("", first))).values())


def _why_closed(items: Sequence[str]) -> str | None:
    """Explain why the items seem to come from a fixed set, as chords do. Otherwise return None."""
    if not items:
        return None
    once, words, are_few = _seen_once(items), _share(items, _is_word), len(items) < _FEW_ITEMS
    # Neighbouring lines of names or prose share words. So in a small sample, repeated words are
    # weak evidence of a closed set.
    is_wordy = words > _MOSTLY or (are_few and _share(items, _holds_a_word) >= _SOME_WORDS)
    most = _MOST_WORDS_SEEN_ONCE if is_wordy else _MOST_SEEN_ONCE
    allowance = 1 if is_wordy and are_few else (_ITEMS / len(items)) ** 0.25
    if once <= most * allowance:
        return f"they repeat as a closed set does ({once:.0%} of those sampled occur once)"
    if _have_one_shape(items) or _are_kmers(items):
        return _one_shape(items)
    if are_few and not is_wordy and words < 0.25 and _share(items, _is_short) >= _NEARLY_ALL:
        return "they are short, and few of them are words"
    return None


def _one_shape(items: Sequence[str]) -> str:
    """The message that tells the user that the items look alike: "they have one shape, such as…".

    The example is the commonest item. It is left out if it is long and occurs only once, since it
    could be a secret and the message goes into reports.
    """
    commonest, count = Counter(items).most_common(1)[0]
    example = "" if is_one_off(commonest, count) else f", such as {commonest!r}"
    return f"they have one shape{example}"


def _have_one_shape(items: Sequence[str]) -> bool:
    """Whether the items are built alike, as the instructions `A:50`, `LOAD:7` or `PUSH 12` are."""
    if _share(items, _is_short) < _NEARLY_ALL:
        # In a script without spaces, an item may be a whole sentence with a number in it.
        return False
    shapes = Counter(re.sub(r"[^\W\d]+", "a", re.sub(r"-?\d[\w.]*", "0", item)) for item in items)
    usual = sum(n for shape, n in shapes.most_common(3) if " " not in shape)
    names = [item for item in items if not re.search(r"\d", item)]
    are_opcodes = not names or _seen_once(names) <= _MOST_SEEN_ONCE
    most_names = _MOSTLY if are_opcodes else 1 - _MOSTLY
    return usual >= _NEARLY_ALL * len(items) and len(names) <= most_names * len(items)


def _are_kmers(items: Sequence[str]) -> bool:
    k = len(items[0])
    return k <= 8 and _share(items, lambda item: item.isupper() and len(item) == k) >= _NEARLY_ALL


def _small_alphabet(items: Sequence[str]) -> int | None:
    """If the items look like DNA or protein sequences, count their distinct letters. Else None."""
    text = "".join(items)
    is_long = len(text) >= 20 * len(items)
    if not text.isascii() or len(alphabet := set(text)) > 40:
        return None
    are_few = len(alphabet) <= min(6, len(text) / 4)
    is_one_case = (text.isupper() and text.isalpha()) or text.isdigit()
    stand_alone = is_one_case and (len(text) >= 8 * len(items) or are_few)
    return len(alphabet) if is_long or stand_alone or are_few else None


def _is_word(item: str) -> bool:
    """Whether the item is three or more letters, not all capitals, perhaps within punctuation."""
    letters = [unicodedata.category(character)[0] in "LM" for character in item]
    return sum(letters) >= 3 and all(letters[1:-1]) and not item.isupper()


def _holds_a_word(item: str) -> bool:
    """Whether the item has four lower-case letters in a row, as `Aspirin_Tab` does."""
    letters = (unicodedata.category(character) in ("Ll", "Lo", "Mn", "Mc") for character in item)
    runs = (len(list(run)) for are_letters, run in groupby(letters) if are_letters)
    return max(runs, default=0) >= 4 and not _LABEL.search(item)


def _ends_a_sentence(line: str) -> bool:
    return line.endswith(tuple(".!?。！？।؟"))


def _is_short(item: str) -> bool:
    if item.isascii() or _LABEL.search(item):
        return len(item) <= 80
    return len(item) <= 8 and not _ends_a_sentence(item)


def _seen_once(items: Sequence[str]) -> float:
    return sum(count == 1 for count in Counter(items).values()) / len(items)


def _share(texts: Sequence[str], test: Callable[[str], bool]) -> float:
    return sum(map(test, texts)) / len(texts)
