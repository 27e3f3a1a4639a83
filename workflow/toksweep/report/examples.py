"""The same lines as each strategy segments them, with the cuts marked."""

import unicodedata
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from itertools import chain, islice

import numpy as np

from toksweep.measuring.metrics.counting import Segmented
from toksweep.measuring.tokens.encoders import Encoder, load_encoder
from toksweep.selection.choose import best_of_each_strategy
from toksweep.store.corpus import Line
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results
from toksweep.units import Language
from toksweep.units.components import WHITESPACE
from toksweep.units.markers import SPACE

_SAMPLED_LINES = 2000
_COMPARED_LINES = 40
_SHORTEST, _TYPICAL, _LONGEST = 25, 70, 120  # The characters of a line that is easy to read.
_MOST_TOKENS = 60
_NOTABLE_TOKENS = 12
_GROUP_CANDIDATES = 20
_SIGNS = str.maketrans(
    {c: f"\\u{ord(c):04x}" for c in WHITESPACE} | {" ": " ", "\n": "⏎", "\t": "⇥", "\r": "␍"}
)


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
    group: str = ""

    @property
    def is_long(self) -> bool:
        return len(self.text) > _LONGEST or len(self.segmentations[0].tokens) > _MOST_TOKENS

    @property
    def direction(self) -> str:
        strong = (c for c in map(unicodedata.bidirectional, self.text) if c in ("L", "R", "AL"))
        return "ltr" if next(strong, "L") == "L" else "rtl"


def representatives(results: Results) -> list[Row]:
    """The winner, the best of each other strategy, and the baselines."""
    best = {row.strategy: row for row in results.rows if row.variant == results.manifest.winner}
    for row in best_of_each_strategy(results.rows, results.config.select):
        best.setdefault(row.strategy, row)
    return [*best.values(), *(r for r in results.rows if r.is_baseline and r.status == "ok")]


def side_by_side(results: Results, texts: Sequence[str]) -> list[Example]:
    return _examples(results, [Line(text, results.config.language.mark(text)) for text in texts])


def held_out_examples(results: Results) -> list[Example]:
    """One line from each group. Without groups: the two with the most cuts, then two typical."""
    if results.layout.corpus.summary.groups:
        return _examples(results, _one_from_each_group(results))
    lines = list({line.marked: line for line in _held_out(results)}.values())
    readable = [line for line in lines if _SHORTEST <= len(line.text) <= _LONGEST]
    if len(readable) < 4:
        readable = readable_lines(lines, results.config.language, 4)
    sample = _examples(results, readable[:: len(readable) // _COMPARED_LINES + 1])
    sample.sort(key=lambda example: -sum(s.cut_units for s in example.segmentations))
    middle = max(2, len(sample) // 2)
    return sample[:2] + sample[middle : middle + 2]


def notable_tokens(results: Results, variant: str) -> dict[str, list[tuple[str, int]]]:
    """The longest and the commonest tokens on held-out lines, with their counts."""
    encoder = load_encoder(results.layout.variant(variant).tokenizer)
    language = results.config.language
    used = Counter(chain.from_iterable(encoder.encode_lines(_held_out(results), language)))
    tokens = [(_label(encoder, i, language), n) for i, n in used.most_common()]
    longest = sorted(tokens, key=lambda token: -len(token[0]))
    return {"Longest": longest[:_NOTABLE_TOKENS], "Commonest": tokens[:_NOTABLE_TOKENS]}


def examples_of(
    lines: Sequence[Line],
    language: Language,
    encoders: Mapping[str, Encoder],
    baselines: Container[str] = (),
) -> list[Example]:
    examples = [Example(_signed(language.unmark(line.marked)), [], line.group) for line in lines]
    for name, encoder in encoders.items():
        for line, example in zip(lines, examples, strict=True):
            # A baseline lacks the preprocess steps, so it is given their result.
            given = Line(language.unmark(line.marked), line.marked) if name in baselines else line
            segmented = Segmented.of(encoder, language, given)
            example.segmentations.append(
                Segmentation(name, _tokens(segmented), int(segmented.cut.sum()))
            )
    return examples


def readable_lines(lines: Sequence[Line], language: Language, count: int) -> list[Line]:
    """The preprocessed lines that are nearest to a typical length, or the starts of long ones.

    Lengths are in bytes, since a tokenizer from elsewhere may spend a token on each.
    """
    found = nsmallest(
        count, dict.fromkeys(lines), key=lambda n: abs(len(n.text.encode()) - _TYPICAL)
    )
    for n, line in enumerate(found):
        if len(line.text.encode()) > _LONGEST:
            text = line.text.lstrip().encode()[:_TYPICAL].decode(errors="ignore").rstrip()
            marked = language.without_steps.mark(text)
            found[n] = line._replace(text=language.unmark(marked), marked=marked)
    return found


def _examples(results: Results, lines: Sequence[Line]) -> list[Example]:
    rows, variant = representatives(results), results.layout.variant
    encoders = {row.variant: load_encoder(variant(row.variant).tokenizer) for row in rows}
    baselines = {row.variant for row in rows if row.is_baseline}
    return examples_of(lines, results.config.language, encoders, baselines)


def _held_out(results: Results) -> list[Line]:
    return list(islice(results.layout.corpus.lines("validation"), _SAMPLED_LINES))


def _one_from_each_group(results: Results) -> list[Line]:
    """Translations of one sentence, where every group has it, and else any readable lines."""
    corpus = results.layout.corpus
    candidates: dict[str, list[Line]] = {group: [] for group in corpus.summary.groups}
    for line in corpus.lines("validation"):
        if len(candidates[line.group]) < _GROUP_CANDIDATES:
            candidates[line.group].append(line)
    first, *others = (sorted(lines, key=_distance_from_typical) for lines in candidates.values())
    shared = set.intersection(*({line.together for line in lines} for lines in candidates.values()))
    lead = min(first, key=lambda line: line.together not in shared)
    return [lead] + [min(rest, key=lambda line: line.together != lead.together) for rest in others]


def _distance_from_typical(line: Line) -> int:
    return abs(len(line.text) - _TYPICAL)


def _label(encoder: Encoder, token_id: int, language: Language) -> str:
    return _visible(encoder.text_of(token_id, first=bool(language.delimiter)))


def _visible(text: bytes) -> str:
    return _signed(text.decode(errors="backslashreplace")).replace(" ", SPACE) or SPACE


def _signed(text: str) -> str:
    """With a sign for each character of whitespace but the space, so that it stays one line."""
    return text.translate(_SIGNS)


def _tokens(segmented: Segmented) -> list[Token]:
    """Slices of the line itself, each with the spaces that its token spells."""
    spans, encoder, text = segmented.tokens, segmented.encoder, segmented.texts[0].encode()
    # A span's position counts one byte before the line, and no spaces.
    byte_at = [0, *(n + 1 for n, byte in enumerate(text) if byte != ord(" "))]
    cuts = segmented.unit_around(spans.end) >= 0
    tokens, start = [], 0
    for n, token_id in enumerate(spans.ids):
        end = max(start, byte_at[int(np.ceil(spans.end[n])) - 1])
        spelled = encoder.text_of(token_id)
        for _ in range(len(spelled) - len(spelled.rstrip(b" "))):
            end += text[end : end + 1] == b" "
        shown = encoder.entries[token_id] if spans.hides_text[n] else _visible(text[start:end])
        tokens.append(Token(shown, bool(cuts[n])))
        start = end
    return tokens
