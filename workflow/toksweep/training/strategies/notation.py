"""How a strategy writes text with markers, and how the saved file reads it back.

One list of replacements serves both the training view and the file's normalizer.
docs/strategies.md shows each notation.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from toksweep.units import Language
from toksweep.units.components import (
    Component,
    in_python,
    literal,
    replace_regex,
    replace_text,
    split_at,
)
from toksweep.units.kinds import HIDDEN_IN_TOKENIZERS, revealed
from toksweep.units.markers import ESCAPE, GLUE, LEADING, SPACE


class Pattern(str):
    """A regular expression that means the same `in_python` and in `tokenizers`."""


Rewrite = tuple[str, str]  # What it replaces is a Pattern, or else literal text.

NOTHING = ESCAPE + "9"
TIDY_SPACES = [replace_regex(" {2,}", " "), replace_regex(r"\A | \z", "")]
_BYTES_TO_TEXT: list[Component] = [{"type": "ByteFallback"}, {"type": "Fuse"}]
# Special tokens such as `<s>` or `[CLS]`. No two of these can overlap, so a look-around finds
# exactly the ones that a tokenizer finds.
_PLAINLY_BRACKETED = re.compile(rf"<[^<>\[\]#{LEADING}{GLUE}]+>|\[[^<>\[\]#{LEADING}{GLUE}]+\]")


@dataclass(frozen=True)
class Notation:
    language: Language
    writes: Sequence[Rewrite]
    decoder: Sequence[Component]
    markers: str = ""
    marks_units: bool = False  # whether `writes` work on marked text, or on plain
    rare_markers: str = ""  # Byte fallback spells these, if there is any.
    # If there are such steps, special tokens are found after the normalizer has run, not before.
    around_special_tokens: Sequence[Component] = ()

    @property
    def normalizer(self) -> list[Component]:
        steps = [
            replace_regex(str(old), new) if isinstance(old, Pattern) else replace_text(old, new)
            for old, new in self.writes
        ]
        if self.marks_units:
            revealing = [replace_text(new, old) for old, new in reversed(HIDDEN_IN_TOKENIZERS)]
            steps = [*self.language.marking, *steps, *revealing]
        return [*self.language.preprocessing, *steps, *self.around_special_tokens]

    def write(self, stretches: Sequence[str]) -> list[str]:
        """What the normalizer makes of each marked stretch."""
        lines = list(stretches if self.marks_units else map(self.language.unmark, stretches))
        for old, new in self.writes:
            if isinstance(old, Pattern):
                substitute = in_python(old).sub
                lines = [substitute(new, line) for line in lines]
            else:
                lines = [line.replace(old, new) for line in lines]
        return list(map(revealed, lines)) if self.marks_units else lines


def spaces_as(marker: str, language: Language, alphabet: Collection[str]) -> Notation:
    """One marker, for the space: `C(=O) acid` is `C(=O)▁acid`."""
    if language.spaced:
        return _marker_before_words(marker, language, alphabet)
    writes, unescapes = escapes(marker, language, alphabet)
    decoder = decoder_of(language, [replace_text(marker, " ")], unescapes)
    return Notation(language, [*writes, (" ", marker)], decoder, markers=marker)


def _marker_before_words(marker: str, language: Language, alphabet: Collection[str]) -> Notation:
    """Every word starts with the marker, so that it is the same token wherever it stands.

    `A B` is `▁A▁B`. The marker is a space, except at the start and after other whitespace, where
    one is put in. A real space at the start follows LEADING: a tokenizer cannot tell the start of
    a text from the end of a special token that the user added later, and the space must survive.
    """
    writes, unescapes = escapes(marker + LEADING + GLUE, language, alphabet)
    space = literal(marker)
    writes += [
        (" ", marker),
        (Pattern(rf"\A(?={space})"), LEADING),
        (Pattern(rf"(?<!\S)(?=[^\s{LEADING}])"), marker),
    ]
    around, back = _around_special_tokens(marker, language)
    decoder = [
        *(respell(t, marker + t) for t in language.special_tokens if language.collapses),
        *_BYTES_TO_TEXT,
        *back,
        replace_regex(rf"(?<!\S){space}", ""),
        replace_text(LEADING, ""),
        replace_text(marker, " "),
        *unescapes,
    ]
    return Notation(
        language, writes, decoder, marker, rare_markers=LEADING + GLUE, around_special_tokens=around
    )


def _special_tokens_are_words(language: Language) -> bool:
    """Whether `<s> A` is to be the form with no further id, rather than `<s>A`.

    That takes a normalizer that sees the special tokens in the text. The user's steps would see
    them too, and might rewrite them.
    """
    is_wanted = not language.special_tokens_touch
    bracketed = map(_PLAINLY_BRACKETED.fullmatch, language.special_tokens)
    return is_wanted and not language.preprocess and all(bracketed)


def _around_special_tokens(
    marker: str, language: Language
) -> tuple[list[Component], list[Component]]:
    """The steps of the normalizer and of the decoder, where a marker starts every word."""
    space, special = literal(marker), "|".join(map(literal, language.special_tokens))
    if language.collapses:
        return [], []  # The decoder's first steps have put the marker before each.
    if not _special_tokens_are_words(language):
        # The text after a special token starts afresh, with a marker that is no space.
        return [], [replace_regex(f"(?<={special}){space}", "")]
    # `<s> A </s>` is `<s>▁A</s>`: the token stands for the space before it. GLUE takes one back.
    other = rf"[^\s{marker}]"  # Looking for a bracket first makes the search three times as fast.
    touching = rf"(?=[<\[])(?={special})(?<={other})|(?<=[>\]])(?<={special})(?={other})"
    around = [replace_regex(touching, GLUE + marker), replace_regex(f"{space}(?={special})", "")]
    glued = f"{GLUE}{space}(?={special})|(?<={special}){GLUE}{space}"
    back = [
        replace_regex(f"(?={special})", marker),
        replace_regex(glued, ""),
        replace_text(GLUE, ""),
    ]
    return around, back


def decoder_of(
    language: Language, steps: Sequence[Component], unescapes: Sequence[Component]
) -> list[Component]:
    """A decoder that runs these steps on the whole line."""
    if not language.collapses:
        return [*_BYTES_TO_TEXT, *steps, *unescapes]
    # Collapsing strips the spaces beside special tokens, and one goes back on each side.
    spaced = [respell(token, f" {token} ") for token in language.special_tokens]
    return [*spaced, *_BYTES_TO_TEXT, *steps, *TIDY_SPACES, *unescapes]


def escapes(
    markers: str, language: Language, alphabet: Collection[str]
) -> tuple[list[Rewrite], list[Component]]:
    """Replacements that keep text from being read as something else, and the steps back."""
    taken = dict.fromkeys(ESCAPE + SPACE + markers)
    characters = [(character, f"{ESCAPE}{n}") for n, character in enumerate(taken)]
    look_alikes = ["<0x"]  # The entry of a byte starts like this.
    if all(character in alphabet for character in "#version"):
        look_alikes.append("#version")  # The loader skips a merge that starts like this.
    if language.preprocess:  # A step such as `lowercase` could turn `<S>` into `<s>`.
        look_alikes += [token for token in language.special_tokens if len(token) > 1]
    broken = [(text, text[0] + NOTHING + text[1:]) for text in look_alikes]
    back = [(NOTHING, ""), *((new, old) for old, new in reversed(characters))]
    # An escape whose second half is still to come decodes to nothing, because text that is decoded
    # as a stream cannot be taken back.
    unfinished = replace_regex(rf"{ESCAPE}\z", "")
    return [*characters, *broken], [unfinished, *(replace_text(old, new) for old, new in back)]


def respell(token: str, spelling: str) -> Component:
    """A decoder step for one whole token. It must come before the tokens are fused."""
    return replace_regex(rf"\A{literal(token)}\z", spelling)


def split_runs(pattern: str, length: int) -> Component:
    """A pre-tokenizer that takes so many matches of the pattern at a time."""
    return split_at(f"(?:{pattern}){{1,{length}}}", "Isolated")
