"""How a strategy writes text with markers, and how the saved file reads it back.

One list of replacements serves both the training view and the file's normalizer.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from toksweep.config.schema import Config
from toksweep.training.view import BARRIER
from toksweep.units import Language
from toksweep.units.components import Component, literal, replace_regex, replace_text
from toksweep.units.kinds import GAP
from toksweep.units.markers import DELIMITER, ESCAPE, SPACE
from toksweep.units.preprocess import COLLAPSE_WHITESPACE

# A pattern must mean the same to Python, on lines joined by line feeds, and to `tokenizers`.
Replacement = tuple[str | re.Pattern[str], str]

LINE_START = r"\A(?!\z)"
TIDY_SPACES = [replace_regex(" {2,}", " "), replace_regex(r"\A | \z", "")]
_BYTES_TO_TEXT: list[Component] = [{"type": "ByteFallback"}, {"type": "Fuse"}]
_NOTHING = ESCAPE + "9"
_SPLIT_AT_SPACES = [(" ", GAP), (GAP, BARRIER + " ")]  # This is how presplit finds words.


@dataclass(frozen=True)
class Notation:
    config: Config
    writes: Sequence[Replacement]
    decoder: Sequence[Component]
    markers: str = ""
    prefix: str = ""  # what each line starts with
    marks_units: bool = False  # whether `writes` work on marked text, or on plain

    @property
    def normalizer(self) -> list[Component]:
        language = self.config.language
        writes = [
            replace_text(old, new) if isinstance(old, str) else replace_regex(old.pattern, new)
            for old, new in self.writes
        ]
        marking = language.marking if self.marks_units else []
        return [*language.preprocessing, *marking, *writes, *self._prefixing]

    @property
    def _prefixing(self) -> list[Component]:
        if not self.prefix:
            return []
        # Prepend gives the marker the offsets of the first character. This gives it no width.
        return [replace_regex(LINE_START, self.prefix)]

    def write(self, stretches: Sequence[str]) -> list[str]:
        """What the normalizer makes of each marked stretch."""
        text = "\n".join(stretches)
        if not self.marks_units:
            text = self.config.language.unmark(text)
        for old, new in self.writes:
            text = text.replace(old, new) if isinstance(old, str) else old.sub(new, text)
        return [self.prefix + line for line in text.split("\n")] if stretches else []


def spaces_as(marker: str, config: Config, alphabet: Collection[str]) -> Notation:
    """One marker, for the space and the start of a line: `A:1 B:2` is `▁A:1▁B:2`."""
    language = config.language
    # A tab in a view would be a barrier, so a tab that delimits units needs a marker too.
    tab = DELIMITER if language.delimiter == "\t" else ""
    writes, unescapes = escapes(marker + tab, language, alphabet)
    decoder = [
        *respell_special_tokens(language, lambda token: marker + token),
        *_BYTES_TO_TEXT,
        strip_first(marker),
        replace_text(marker, " "),
        *(replace_text(written, "\t") for written in tab),
        *unescapes,
    ]
    writes += [(" ", marker), *(("\t", written) for written in tab)]
    return Notation(config, writes, decoder, markers=marker + tab, prefix=marker)


def spaced_decoder(
    language: Language, steps: Sequence[Component], unescapes: Sequence[Component]
) -> list[Component]:
    """A decoder that sets special tokens between spaces, and runs these steps on the whole line."""
    return [
        *respell_special_tokens(language, lambda token: SPACE + token + SPACE),
        *_BYTES_TO_TEXT,
        *steps,
        *TIDY_SPACES,
        *unescapes,
    ]


def escapes(
    markers: str, language: Language, alphabet: Collection[str]
) -> tuple[list[Replacement], list[Component]]:
    """Replacements that keep text from being read as something else, and the steps back."""
    taken = dict.fromkeys(ESCAPE + SPACE + markers)
    characters = [(character, f"{ESCAPE}{n}") for n, character in enumerate(taken)]
    look_alikes = ["<0x"]  # The entry of a byte starts like this.
    if all(character in alphabet for character in "#version"):
        look_alikes.append("#version")  # The loader skips a merge that starts like this.
    if language.preprocess:  # A step such as `lowercase` could turn `<S>` into `<s>`.
        look_alikes += [token for token in language.special_tokens if len(token) > 1]
    broken = [(text, text[0] + _NOTHING + text[1:]) for text in look_alikes]
    back = [(_NOTHING, ""), *((new, old) for old, new in reversed(characters))]
    return [*characters, *broken], [replace_text(old, new) for old, new in back]


def respell_special_tokens(language: Language, spell: Callable[[str], str]) -> list[Component]:
    """Decoder steps that put back the spaces which the normalizer strips beside special tokens."""
    return [replace_regex(rf"\A{literal(t)}\z", spell(t)) for t in language.special_tokens]


def strip_first(marker: str) -> Component:
    return {"type": "Strip", "content": marker, "start": 1, "stop": 0}


def split_runs(pattern: str, length: int) -> Component:
    """A pre-tokenizer that takes so many matches of the pattern at a time."""
    runs = {"Regex": f"(?:{pattern}){{1,{length}}}"}
    return {"type": "Split", "pattern": runs, "behavior": "Isolated", "invert": False}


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
    if [old for old, _ in others] != [" "] and others[:-1] != _SPLIT_AT_SPACES:
        return None
    return PlainWriting(others[-1][1], len(writes) < len(steps), escaping)
