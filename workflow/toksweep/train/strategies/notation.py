"""How a strategy writes text with markers, and how the saved file reads it back.

One list of replacements serves both the training view and the file's normalizer.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from toksweep.units import Language
from toksweep.units.components import Component, literal, replace_regex, replace_text
from toksweep.units.kinds import GAP, JOINT
from toksweep.units.markers import ESCAPE, INNER_SPACE, SPACE
from toksweep.units.preprocess import COLLAPSE_WHITESPACE

_NOTHING = ESCAPE + "9"

Replacement = tuple[str, str]

LINE_START = r"\A(?!\z)"
TIDY_SPACES = [replace_regex(" {2,}", " "), replace_regex(r"\A | \z", "")]
_BYTES_TO_TEXT: list[Component] = [{"type": "ByteFallback"}, {"type": "Fuse"}]


@dataclass(frozen=True)
class Notation:
    language: Language
    marks_units: bool  # whether `writes` work on marked text, or on plain
    writes: Sequence[Replacement]
    prefix: str
    markers: str
    decoder: Sequence[Component]

    @property
    def normalizer(self) -> list[Component]:
        return [
            *self.language.preprocessing,
            *(self.language.marking if self.marks_units else ()),
            *(replace_text(old, new) for old, new in self.writes),
            *([{"type": "Prepend", "prepend": self.prefix}] if self.prefix else ()),
        ]

    def write(self, stretches: Sequence[str]) -> list[str]:
        """What the normalizer makes of each marked stretch."""
        text = "\n".join(stretches)
        if not self.marks_units:
            text = self.language.unmark(text)
        for old, new in self.writes:
            text = text.replace(old, new)
        return [self.prefix + line for line in text.split("\n")] if stretches else []


def spaces_as(
    marker: str, language: Language, alphabet: Collection[str], marks: Sequence[Replacement] = ()
) -> Notation:
    """One marker, for the space and the start of a line: `A:1 B:2` is `▁A:1▁B:2`.

    With `marks`, units are found first, and these replacements say what becomes of their marks.
    """
    escapes, unescapes = _escapes(marker, language, alphabet)
    decoder = [
        *respell_special_tokens(language, lambda token: marker + token),
        *_BYTES_TO_TEXT,
        _strip_first(marker),
        replace_text(marker, " "),
        *unescapes,
    ]
    writes = [*marks, *escapes, (" ", marker)]
    return Notation(language, bool(marks), writes, marker, marker, decoder)


def units_as(marker: str, language: Language, alphabet: Collection[str]) -> Notation:
    """A marker before every unit, and another for the space: `10mg tab` is `‸10‸mg▁‸tab`.

    The unit marker stands for the delimiter, if there is one, except first or after a space.
    A space within a unit is a third character, so that no unit can capture the space beside it.
    """
    inner = INNER_SPACE if language.units_may_hold_spaces else ""
    escapes, unescapes = _escapes(marker + inner, language, alphabet)
    decoder = [
        *respell_special_tokens(language, lambda token: SPACE + token + SPACE),
        *_BYTES_TO_TEXT,
        _strip_first(marker),
        replace_text(SPACE + marker, SPACE),
        *(replace_text(space, " ") for space in SPACE + inner),
        replace_text(marker, language.delimiter),
        *TIDY_SPACES,
        *unescapes,
    ]
    writes = [*escapes, *((" ", space) for space in inner), (GAP, SPACE + marker), (JOINT, marker)]
    return Notation(language, True, writes, marker, marker + SPACE + inner, decoder)


def _escapes(
    markers: str, language: Language, alphabet: Collection[str]
) -> tuple[list[Replacement], list[Component]]:
    """Replacements that keep text from being read as something else, and the steps back."""
    taken = dict.fromkeys(ESCAPE + SPACE + markers)
    characters = [(character, f"{ESCAPE}{n}") for n, character in enumerate(taken)]
    look_alikes = ["<0x"]  # the start of a byte's entry
    if all(character in alphabet for character in "#version"):
        look_alikes.append("#version")  # the loader skips a merge that starts so
    if language.preprocess:  # which could make `<s>` of `<S>`
        look_alikes += [token for token in language.special_tokens if len(token) > 1]
    broken = [(text, text[0] + _NOTHING + text[1:]) for text in look_alikes]
    back = [(_NOTHING, ""), *((new, old) for old, new in reversed(characters))]
    return [*characters, *broken], [replace_text(old, new) for old, new in back]


def respell_special_tokens(language: Language, spell: Callable[[str], str]) -> list[Component]:
    """Decoder steps that put back the spaces which the normalizer strips beside special tokens."""
    return [replace_regex(rf"\A{literal(t)}\z", spell(t)) for t in language.special_tokens]


def _strip_first(marker: str) -> Component:
    return {"type": "Strip", "content": marker, "start": 1, "stop": 0}


@dataclass(frozen=True)
class PlainWriting:
    """A notation that SentencePiece has too."""

    marker: str  # what a space becomes
    prefixed: bool  # whether each line starts with the marker
    escapes: list[tuple[str, str]]


def plain_writing(file: Component) -> PlainWriting | None:
    """Read it from a tokenizer.json that has no preprocess steps. None if the file does more."""
    steps = file["normalizer"]["normalizers"]
    splits_runs = "Regex" in (file["pre_tokenizer"] or {}).get("pattern", {})
    if steps[: len(COLLAPSE_WHITESPACE)] != COLLAPSE_WHITESPACE or splits_runs:
        return None
    steps = steps[len(COLLAPSE_WHITESPACE) :]
    writes = [s for s in steps if s["type"] == "Replace" and s["pattern"] != {"Regex": LINE_START}]
    pairs = [(step["pattern"].get("String"), step["content"]) for step in writes]
    escaping = [(old, new) for old, new in pairs if ESCAPE in new]
    others = [(old, new) for old, new in pairs if ESCAPE not in new]
    if [old for old, _ in others] != [" "]:
        return None
    return PlainWriting(others[0][1], len(writes) < len(steps), escaping)
