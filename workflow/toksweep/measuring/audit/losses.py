"""Find the lines that change when they are encoded and decoded, and tell why."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from toksweep.errors import excerpt
from toksweep.measuring.audit.probing import probe
from toksweep.measuring.tokens.encoders import Encoder, Ids, TokenizersEncoder
from toksweep.store.choice import Finding
from toksweep.units.one_offs import quotable_ranges, with_long_words_masked
from toksweep.wording import percent

_CAUSES = {
    "unknown_tokens": "Characters that the vocabulary lacks become unknown tokens or vanish",
    "normalization": "Normalization changes the text",
    "decoding": "The decoder does not give back the text that was encoded",
    "whitespace": "Whitespace does not come back as it was",
}
_SPACES = re.compile(r"\s+")
# In characters: the longest part of a line to try as an example, and the length above which an
# example is shortened further.
_SHORT, _SHORT_ENOUGH = 30, 12
_MOST_TRIED = 5000


class Losses:
    """Counts the lines that do not decode back to their text, for each cause.

    `add` takes the ids that measuring has already computed, so no line is encoded again.
    """

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._lines = 0
        self._counts: Counter[str] = Counter()
        self._shortest: dict[str, str] = {}
        self._unknown = ""  # How the unknown token decodes.
        if encoder.unknown_id is not None:
            self._unknown = encoder.decode([[encoder.unknown_id]])[0].strip()
        self._tried: set[str] = set()
        self._dropped: dict[int, None] = {}  # A table for str.translate.

    def add(self, texts: Sequence[str], encoded: Sequence[Ids], decoded: Sequence[str]) -> None:
        self._lines += len(texts)
        for text, causes in zip(texts, self._causes(texts, encoded, decoded), strict=True):
            for cause in causes:
                self._counts[cause] += 1
                self._shortest[cause] = min(self._shortest.get(cause, text), text, key=len)

    def findings(self, texts: Sequence[str]) -> Iterator[Finding]:
        """A finding, with a short example, for each cause of lines not decoding back unchanged.

        An example could reveal a secret, such as a key. So if it contains a long string that occurs
        only once in `texts` (all the measured lines), its long words are masked.
        """
        for cause in filter(self._counts.get, _CAUSES):
            example, count = self._shortened(self._shortest[cause], cause), self._counts[cause]
            if quotable_ranges([example], texts) != [(0, len(example))]:
                example = with_long_words_masked(example)
            (back,) = self._encoder.decode(probe(self._encoder, [example]))
            if cause == "normalization" and not self._is_normalized(example):
                cause = "decoding"
            yield Finding(
                cause,
                f"{_CAUSES[cause]} in {count:,} of {self._lines:,} lines "
                f"({percent(count / self._lines)}): the example comes back as {excerpt(back)}.",
                example,
            )

    def _causes(
        self, texts: Sequence[str], encoded: Sequence[Ids], decoded: Sequence[str]
    ) -> Iterator[list[str]]:
        restored = list(map(self._encoder.restores, texts, decoded))
        if self._encoder.unknown_id is None:
            self._find_dropped([text for text, ok in zip(texts, restored, strict=True) if not ok])
        for text, ids, back, ok in zip(texts, encoded, decoded, restored, strict=True):
            yield [] if ok else self._causes_of(text, ids, back)

    def _causes_of(self, text: str, ids: Ids, back: str) -> list[str]:
        """The causes, such as "normalization", that explain why `text` was decoded as `back`."""
        if self._encoder.adds_prefix_space and text[:1] != " ":
            back = back.removeprefix(" ")
        letters = _without_spaces(text)
        if letters == _without_spaces(back):
            return ["whitespace"]
        if self._unknown and self._encoder.unknown_id in ids:
            # Only the parts between the unknown tokens can be compared.
            known = [part.strip() for part in back.split(self._unknown)]
            intact = [part for part in known if _without_spaces(part) in letters]
            found = {
                "unknown_tokens": len(known) - 1 > text.count(self._unknown),
                "normalization": len(intact) < len(known),
                "whitespace": any(part not in text for part in intact)
                or not {*_SPACES.findall(text)} <= {" ", *_SPACES.findall(back)},
            }
        else:
            kept = text.translate(self._dropped) if self._dropped else text
            spaces = _SPACES.findall(back)
            found = {
                "unknown_tokens": kept != text,
                "normalization": _without_spaces(kept) != _without_spaces(back),
                "whitespace": all(spaces != _SPACES.findall(each) for each in {kept, text}),
            }
        return [cause for cause, applies in found.items() if applies] or ["normalization"]

    def _find_dropped(self, texts: Sequence[str]) -> None:
        """Record which characters of the texts the tokenizer silently drops.

        A BPE model with no unknown token drops every character that its vocabulary lacks.
        """
        new = sorted(set(_without_spaces("".join(texts))) - self._tried)
        self._tried.update(new)
        for character, back in zip(
            new, self._encoder.decode(probe(self._encoder, new)), strict=True
        ):
            is_lost = not back.strip() or (back.strip() == "\ufffd" != character)
            if is_lost and not self._is_normalized(character):
                self._dropped[ord(character)] = None

    def _is_normalized(self, text: str) -> bool:
        """Whether the normalizer changes or removes any character other than whitespace."""
        if not isinstance(self._encoder, TokenizersEncoder):
            return True
        normalizer = self._encoder.tokenizer.normalizer
        normalized = iter(normalizer.normalize_str(text) if normalizer else text)
        return not all(character in normalized for character in _without_spaces(text))

    def _shortened(self, line: str, cause: str) -> str:
        """A short part of the line that fails to decode back, ideally because of `cause` alone."""
        words = re.findall(r"\S+", line)
        pairs = re.findall(r"(?<!\S)(?=(\S+\s+\S+))", line)
        edges = re.findall(r"\A\s+\S*|(?<!\S)\S*\s+\Z", line)
        found = self._showing(cause, [*words, *pairs, *edges]) or line
        if len(found) > _SHORT_ENOUGH:  # In a script without spaces, a word may be a sentence.
            found = self._showing(cause, [found[n : n + 3] for n in range(len(found))]) or found
        return found

    def _showing(self, cause: str, parts: Sequence[str]) -> str | None:
        """A short text from `parts` that fails to decode back because of `cause`, or None."""
        short = [part for part in dict.fromkeys(parts) if len(part) <= _SHORT]
        for start in range(0, len(short), _MOST_TRIED):
            some = short[start : start + _MOST_TRIED]
            encoded = probe(self._encoder, some)
            causes = self._causes(some, encoded, self._encoder.decode(encoded))
            if found := [t for t in zip(some, causes, strict=True) if cause in t[1]]:
                return min(found, key=lambda tried: len(tried[1]))[0]
        return None


def _without_spaces(text: str) -> str:
    return "".join(text.split())
