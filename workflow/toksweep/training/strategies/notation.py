"""How a strategy writes spaces and unit boundaries as marker characters, and decodes them.

The same list of replacements produces both the training text and the saved tokenizer's normalizer,
so the two always agree. docs/strategies.md shows each notation.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from toksweep.units import UnitSyntax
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
    """A regex that matches the same text in `tokenizers` and, through `in_python`, in Python."""


Rewrite = tuple[str, str]  # (old, new), where old is a Pattern or else literal text

NOTHING = ESCAPE + "9"
TIDY_SPACES = [replace_regex(" {2,}", " "), replace_regex(r"\A | \z", "")]
_BYTES_TO_TEXT: list[Component] = [{"type": "ByteFallback"}, {"type": "Fuse"}]
# Special tokens such as `<s>` or `[CLS]`. No two of these can overlap, so a look-around finds
# exactly the ones that a tokenizer finds.
_PLAINLY_BRACKETED = re.compile(rf"<[^<>\[\]#{LEADING}{GLUE}]+>|\[[^<>\[\]#{LEADING}{GLUE}]+\]")


@dataclass(frozen=True)
class Notation:
    """A way to write text with marker characters, such as `▁` for a space, and to decode it."""

    syntax: UnitSyntax
    writes: Sequence[Rewrite]
    decoder: Sequence[Component]
    markers: str = ""
    marks_units: bool = False  # whether `writes` expect text in which unit boundaries are marked
    rare_markers: str = ""  # markers that get an entry only if there is no byte fallback
    # Normalizer steps that adjust the text beside special tokens. If there are any, the tokenizer
    # matches special tokens after normalizing instead of before.
    around_special_tokens: Sequence[Component] = ()

    @property
    def normalizer(self) -> list[Component]:
        steps = [
            replace_regex(str(old), new) if isinstance(old, Pattern) else replace_text(old, new)
            for old, new in self.writes
        ]
        if self.marks_units:
            revealing = [replace_text(new, old) for old, new in reversed(HIDDEN_IN_TOKENIZERS)]
            steps = [*self.syntax.marking, *steps, *revealing]
        return [*self.syntax.preprocessing, *steps, *self.around_special_tokens]

    def write(self, stretches: Sequence[str]) -> list[str]:
        """Put the marker characters into each string, exactly as the saved normalizer would."""
        lines = list(stretches if self.marks_units else map(self.syntax.unmark, stretches))
        for old, new in self.writes:
            if isinstance(old, Pattern):
                substitute = in_python(old).sub
                lines = [substitute(new, line) for line in lines]
            else:
                lines = [line.replace(old, new) for line in lines]
        return list(map(revealed, lines)) if self.marks_units else lines


def spaces_as(marker: str, syntax: UnitSyntax, alphabet: Collection[str]) -> Notation:
    """A notation that writes each space as `marker`: `C(=O) acid` becomes `C(=O)▁acid`."""
    if syntax.spaced:
        return _marker_before_words(marker, syntax, alphabet)
    writes, unescapes = escapes(marker, syntax, alphabet)
    decoder = decoder_of(syntax, [replace_text(marker, " ")], unescapes)
    return Notation(syntax, [*writes, (" ", marker)], decoder, markers=marker)


def _marker_before_words(marker: str, syntax: UnitSyntax, alphabet: Collection[str]) -> Notation:
    """Rules that start every word with the marker: `A B` becomes `▁A▁B`.

    A word is then the same token wherever it occurs. Usually the marker replaces a space. Where a
    word has no space before it (at the start of the text, or after a tab), the marker is inserted,
    and the decoder removes it.

    If the text starts with a real space, the character LEADING is put first, to tell the decoder to
    keep that space. This case also arises in mid-text, after a special token that a user adds
    later.
    """
    writes, unescapes = escapes(marker + LEADING + GLUE, syntax, alphabet)
    space = literal(marker)
    writes += [
        (" ", marker),
        (Pattern(rf"\A(?={space})"), LEADING),
        (Pattern(rf"(?<!\S)(?=[^\s{LEADING}])"), marker),
    ]
    around, back = _around_special_tokens(marker, syntax)
    decoder = [
        *(respell(t, marker + t) for t in syntax.special_tokens if syntax.collapses),
        *_BYTES_TO_TEXT,
        *back,
        replace_regex(rf"(?<!\S){space}", ""),
        replace_text(LEADING, ""),
        replace_text(marker, " "),
        *unescapes,
    ]
    return Notation(
        syntax, writes, decoder, marker, rare_markers=LEADING + GLUE, around_special_tokens=around
    )


def _special_tokens_are_words(syntax: UnitSyntax) -> bool:
    """Whether `<s> A`, with a space beside the special token, should be the cheaper form.

    Only one of `<s> A` and `<s>A` can be encoded without an extra token. To favour `<s> A`, the
    normalizer must run on the special tokens too. So the answer is False if the user has
    preprocessing steps, because those could change the special tokens.
    """
    is_wanted = not syntax.special_tokens_touch
    bracketed = map(_PLAINLY_BRACKETED.fullmatch, syntax.special_tokens)
    return is_wanted and not syntax.preprocess and all(bracketed)


def _around_special_tokens(
    marker: str, syntax: UnitSyntax
) -> tuple[list[Component], list[Component]]:
    """The normalizer steps and the decoder steps that handle spaces beside special tokens.

    These steps apply to tokenizers that start every word with `marker`, as in `▁A▁B`.
    """
    space, special = literal(marker), "|".join(map(literal, syntax.special_tokens))
    if syntax.collapses:
        return [], []  # The decoder already puts a marker before each special token.
    if not _special_tokens_are_words(syntax):
        # The marker after a special token was inserted and is not a space, so remove it.
        return [], [replace_regex(f"(?<={special}){space}", "")]
    # `<s> A </s>` becomes `<s>▁A</s>`: a special token implies a space before it. Where the text
    # has no space beside a special token, GLUE tells the decoder not to write one.
    # `touching` tests for a bracket first, which makes the search three times as fast.
    other = rf"[^\s{marker}]"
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
    syntax: UnitSyntax, steps: Sequence[Component], unescapes: Sequence[Component]
) -> list[Component]:
    """Decoder steps that join the tokens into one string, then run `steps`, then `unescapes`.

    `steps` turn marker characters such as `▁` back into text. `unescapes` restore any text that was
    escaped because it looked like a marker.
    """
    if not syntax.collapses:
        return [*_BYTES_TO_TEXT, *steps, *unescapes]
    # Collapsing whitespace removes the spaces beside special tokens, so put one back on each side.
    spaced = [respell(token, f" {token} ") for token in syntax.special_tokens]
    return [*spaced, *_BYTES_TO_TEXT, *steps, *TIDY_SPACES, *unescapes]


def escapes(
    markers: str, syntax: UnitSyntax, alphabet: Collection[str]
) -> tuple[list[Rewrite], list[Component]]:
    """Escape text that could be mistaken for a marker, a byte token or a special token.

    Returns the replacements that escape it, and the decoder steps that restore it.
    """
    taken = dict.fromkeys(ESCAPE + SPACE + markers)
    characters = [(character, f"{ESCAPE}{n}") for n, character in enumerate(taken)]
    look_alikes = ["<0x"]  # Byte-fallback tokens look like <0x41>.
    if all(character in alphabet for character in "#version"):
        look_alikes.append("#version")  # `tokenizers` skips a merge that starts with this text.
    if syntax.preprocess:  # A step such as `lowercase` could turn `<S>` into `<s>`.
        look_alikes += [token for token in syntax.special_tokens if len(token) > 1]
    broken = [(text, text[0] + NOTHING + text[1:]) for text in look_alikes]
    back = [(NOTHING, ""), *((new, old) for old, new in reversed(characters))]
    # An escape is two characters. If the text ends after the first, decode it as nothing, because a
    # streaming decoder cannot take back what it has already written.
    unfinished = replace_regex(rf"{ESCAPE}\z", "")
    return [*characters, *broken], [unfinished, *(replace_text(old, new) for old, new in back)]


def respell(token: str, spelling: str) -> Component:
    """A decoder step that replaces one whole token. It must run before the Fuse step."""
    return replace_regex(rf"\A{literal(token)}\z", spelling)


def split_runs(pattern: str, length: int) -> Component:
    """A pre-tokenizer that splits text into groups of up to `length` matches of the pattern."""
    return split_at(f"(?:{pattern}){{1,{length}}}", "Isolated")
