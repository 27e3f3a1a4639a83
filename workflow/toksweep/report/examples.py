"""The same lines as each strategy segments them, with the cuts marked."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from toksweep.measure.encoders import Encoder, load_encoder
from toksweep.measure.tally import Segmented
from toksweep.selection.choose import best_of_each_strategy
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results
from toksweep.units import Language
from toksweep.units.markers import SPACE

_SAMPLED_LINES = 2000
_COMPARED_LINES = 40


@dataclass(frozen=True)
class Token:
    text: str
    cuts: bool  # whether it ends inside a unit


@dataclass(frozen=True)
class Segmentation:
    variant: str
    tokens: list[Token]
    cut_units: int


@dataclass(frozen=True)
class Example:
    text: str
    segmentations: list[Segmentation]

    @property
    def direction(self) -> str:
        strong = (c for c in map(unicodedata.bidirectional, self.text) if c in ("L", "R", "AL"))
        return "ltr" if next(strong, "L") == "L" else "rtl"


def representatives(results: Results) -> list[Row]:
    baselines = [row for row in results.rows if row.is_baseline and row.status == "ok"]
    return best_of_each_strategy(results.rows, results.config.select) + baselines


def side_by_side(results: Results, lines: Sequence[str]) -> list[Example]:
    language = results.config.language
    texts = [language.unmark(language.mark(line)) for line in lines]
    examples = [Example(text, []) for text in texts]
    for row in representatives(results):
        encoder = load_encoder(results.layout.variant(row.variant).tokenizer)
        for line, example in zip(lines, examples, strict=True):
            given = example.text if row.is_baseline else line
            segmented = Segmented(encoder, language, [given], [language.mark(line)])
            tokens = _tokens(segmented)
            example.segmentations.append(
                Segmentation(row.variant, tokens, int(segmented.cut.sum()))
            )
    return examples


def held_out_examples(results: Results) -> list[Example]:
    """Of a sample of readable lines, the two with the most cuts, then two that are typical."""
    lines = list(dict.fromkeys(_held_out(results)))
    readable = [line for line in lines if 25 <= len(line) <= 120]
    if len(readable) < 4:
        readable = sorted(lines, key=lambda line: abs(len(line) - 70))[:4]
    sample = side_by_side(results, readable[:: len(readable) // _COMPARED_LINES + 1])
    sample.sort(key=lambda example: -sum(s.cut_units for s in example.segmentations))
    middle = max(2, len(sample) // 2)
    return sample[:2] + sample[middle : middle + 2]


def notable_tokens(
    results: Results, variant: str, count: int = 12
) -> dict[str, list[tuple[str, int]]]:
    """The longest and the commonest tokens on held-out lines, with their counts."""
    encoder = load_encoder(results.layout.variant(variant).tokenizer)
    used = Counter(chain.from_iterable(encoder.encode(list(_held_out(results)))))
    tokens = [(_label(encoder, i, results.config.language), n) for i, n in used.most_common()]
    longest = sorted(tokens, key=lambda token: -len(token[0]))
    return {"Longest": longest[:count], "Commonest": tokens[:count]}


def _held_out(results: Results) -> Iterable[str]:
    return (raw for raw, _ in islice(results.layout.corpus.lines("validation"), _SAMPLED_LINES))


def _label(encoder: Encoder, token_id: int, language: Language) -> str:
    return _visible(encoder.text_of(token_id, first=bool(language.delimiter)))


def _visible(text: bytes) -> str:
    return text.decode(errors="backslashreplace").replace(" ", SPACE) or SPACE


def _tokens(segmented: Segmented) -> list[Token]:
    """Slices of the line itself, each with the spaces that its token spells."""
    spans, encoder, text = segmented.tokens, segmented.encoder, segmented.texts[0].encode()
    # A span's position counts the line feed before the line, and no spaces.
    byte_at = [0, *(n + 1 for n, byte in enumerate(text) if byte != ord(" "))]
    cuts = segmented.unit_around(spans.end) >= 0
    tokens, start = [], 0
    for n, token_id in enumerate(spans.ids):
        end = max(start, byte_at[int(np.ceil(spans.end[n])) - 1])
        spelled = encoder.text_of(token_id)
        if text[end : end + 1] == b" " and (spelled.endswith(b" ") or not spelled):
            end += 1
        shown = encoder.entries[token_id] if spans.hides_text[n] else _visible(text[start:end])
        tokens.append(Token(shown, bool(cuts[n])))
        start = end
    return tokens
