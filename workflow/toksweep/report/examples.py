"""Example lines as each tokenizer splits them, with a mark wherever a token cuts a unit."""

import unicodedata
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from toksweep.measuring.metrics.counting import Segmented
from toksweep.measuring.tokens.encoders import Encoder, load_encoder
from toksweep.report.passages import (
    LONGEST,
    SHORTEST,
    TYPICAL,
    Passage,
    fit_to_show,
    most_readable,
    quotable,
    spread,
    whole,
)
from toksweep.selection.choose import best_of_each_strategy
from toksweep.store.corpus import Line
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results
from toksweep.units import UnitSyntax
from toksweep.units.components import WHITESPACE
from toksweep.units.markers import SPACE

_SAMPLED_LINES = 2000
_CANDIDATES = 200
_COMPARED_LINES = 40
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
    """One tokenizer's tokens for an example line."""

    variant: str
    tokens: list[Token]
    cut_units: int


@dataclass(frozen=True)
class Example:
    """A line or an excerpt of a line, with each tokenizer's tokens for it."""

    text: str
    segmentations: list[Segmentation]
    group: str = ""
    starts_line: bool = True
    ends_line: bool = True

    @property
    def is_long(self) -> bool:
        return len(self.text) > LONGEST or len(self.segmentations[0].tokens) > _MOST_TOKENS

    @property
    def direction(self) -> str:
        strong = (c for c in map(unicodedata.bidirectional, self.text) if c in ("L", "R", "AL"))
        return "ltr" if next(strong, "L") == "L" else "rtl"


def representatives(results: Results) -> list[Row]:
    """The variants to show examples for: the winner, each other strategy's best, and baselines."""
    best = {row.strategy: row for row in results.rows if row.variant == results.manifest.winner}
    for row in best_of_each_strategy(results.rows, results.config.select):
        best.setdefault(row.strategy, row)
    return [*best.values(), *(r for r in results.rows if r.is_baseline and r.status == "ok")]


def side_by_side(results: Results, texts: Sequence[str]) -> list[Example]:
    syntax = results.config.syntax
    return _examples(results, [whole(Line(text, syntax.mark(text)), syntax) for text in texts])


def held_out_examples(results: Results) -> list[Example]:
    """Choose the report's example lines from the validation split.

    With groups, there is one line from each group. Otherwise there are the two lines with the most
    cuts, and two typical lines.
    """
    if results.layout.corpus.summary.groups:
        return _examples(results, _one_from_each_group(results))
    passages = _quotable(results, spread(_held_out(results), _CANDIDATES))
    readable = [p for p in fit_to_show(passages, 4) if SHORTEST <= p.end - p.start <= LONGEST]
    if len(readable) < 4:
        readable = most_readable(passages, 4)
    sample = _examples(results, readable[:: len(readable) // _COMPARED_LINES + 1])
    sample.sort(key=lambda example: -sum(s.cut_units for s in example.segmentations))
    middle = max(2, len(sample) // 2)
    return sample[:2] + sample[middle : middle + 2]


def notable_tokens(results: Results, variant: str) -> dict[str, list[tuple[str, int]]]:
    """The longest and the commonest tokens on held-out lines, with their counts."""
    encoder = load_encoder(results.layout.variant(variant).tokenizer)
    syntax = results.config.syntax
    used = Counter(chain.from_iterable(encoder.encode_lines(_held_out(results), syntax)))
    tokens = [(_label(encoder, i, syntax), n) for i, n in used.most_common()]
    longest = sorted(tokens, key=lambda token: -len(token[0]))
    return {"Longest": longest[:_NOTABLE_TOKENS], "Commonest": tokens[:_NOTABLE_TOKENS]}


def examples_of(
    passages: Sequence[Passage],
    syntax: UnitSyntax,
    encoders: Mapping[str, Encoder],
    baselines: Container[str] = (),
) -> list[Example]:
    """Split each passage with every tokenizer.

    Each tokenizer encodes the passage's whole line, because an excerpt alone can get other tokens.
    """
    examples = []
    for passage in passages:
        # A baseline's file has none of our preprocess steps, so it gets the preprocessed text.
        line, preprocessed = passage.line, Line(passage.text, passage.line.marked)
        by_name = {
            name: Segmented.of(encoder, syntax, preprocessed if name in baselines else line)
            for name, encoder in encoders.items()
        }
        examples.append(_example(passage, by_name))
    return examples


def _example(passage: Passage, by_name: Mapping[str, Segmented]) -> Example:
    text = passage.text.encode()
    # The positions of tokens and units skip spaces and start at 1. This maps them back to bytes.
    byte_at = [0, *(n + 1 for n, byte in enumerate(text) if byte != ord(" "))]
    start, end = 0, len(text)
    if not passage.is_whole:
        first, last = _edges(passage, list(by_name.values()), byte_at)
        start, end = byte_at[first] - 1, byte_at[last - 1]
    segmentations = [
        _segmentation(name, segmented, byte_at, start, end) for name, segmented in by_name.items()
    ]
    before, shown, after = text[:start], text[start:end].decode(), text[end:]
    group = passage.line.group
    return Example(_signed(shown), segmentations, group, not before.strip(), not after.strip())


def _edges(
    passage: Passage, all_segmented: Sequence[Segmented], byte_at: Sequence[int]
) -> tuple[int, int]:
    """Return where to start and end an excerpt of the passage, so that no unit is cut.

    Both positions are counted in bytes, skipping spaces. If possible, the excerpt covers at least
    half of the passage and ends with a whole word. Among such ends, the best is the one at which
    the most tokenizers also end a token.
    """
    text, units = passage.text.encode(), all_segmented[0].batch.units
    first, last = (
        1 + len(passage.text[:n].replace(" ", "").encode()) for n in (passage.start, passage.end)
    )
    inside = (units.start >= first) & (units.end <= last)
    if not inside.any():  # One unit is longer than the passage.
        return first, last
    token_ends = [set(segmented.tokens.end.tolist()) for segmented in all_segmented]

    def merit(end: int) -> tuple[bool, bool, int, int]:
        ends_word = not text[byte_at[end - 1] :][:1].strip()
        return 2 * end >= first + last, ends_word, sum(end in ends for ends in token_ends), end

    return int(units.start[inside][0]), max(units.end[inside].tolist(), key=merit)


def _examples(results: Results, passages: Sequence[Passage]) -> list[Example]:
    rows, variant = representatives(results), results.layout.variant
    encoders = {row.variant: load_encoder(variant(row.variant).tokenizer) for row in rows}
    baselines = {row.variant for row in rows if row.is_baseline}
    return examples_of(passages, results.config.syntax, encoders, baselines)


def _quotable(results: Results, lines: Sequence[Line]) -> list[Passage]:
    """Return the part of each line that is safe to quote, because it has no long, unique string.

    Strings are counted in a sample of the corpus only. That errs on the safe side, since more
    strings then look unique.
    """
    counted_in = chain(results.layout.corpus.model_lines(), _held_out(results), lines)
    return quotable(lines, counted_in, results.config.syntax)


def _held_out(results: Results) -> list[Line]:
    return list(islice(results.layout.corpus.lines("validation"), _SAMPLED_LINES))


def _one_from_each_group(results: Results) -> list[Passage]:
    """Choose one readable validation line from each group, such as each language.

    If the groups are translations of each other, the same sentence is chosen from all of them.
    """
    corpus = results.layout.corpus
    candidates: dict[str, list[Line]] = {group: [] for group in corpus.summary.groups}
    for line in corpus.lines("validation"):
        if len(candidates[line.group]) < _GROUP_CANDIDATES:
            candidates[line.group].append(line)
    by_group: dict[str, list[Passage]] = {group: [] for group in candidates}
    for passage in _quotable(results, list(chain.from_iterable(candidates.values()))):
        by_group[passage.line.group].append(passage)
    ranked = [sorted(fit_to_show(its, 1), key=_distance_from_typical) for its in by_group.values()]
    first, *others = ranked
    shared = set.intersection(*({passage.line.together for passage in its} for its in ranked))
    lead = min(first, key=lambda passage: passage.line.together not in shared)
    together = lead.line.together
    return [lead, *(min(its, key=lambda p: p.line.together != together) for its in others)]


def _distance_from_typical(passage: Passage) -> int:
    return abs(passage.end - passage.start - TYPICAL)


def _label(encoder: Encoder, token_id: int, syntax: UnitSyntax) -> str:
    return _visible(encoder.text_of(token_id, first=bool(syntax.delimiter)))


def _visible(text: bytes) -> str:
    return _signed(text.decode(errors="backslashreplace")).replace(" ", SPACE) or SPACE


def _signed(text: str) -> str:
    """Replace whitespace other than spaces by visible signs, such as ⏎ for a line feed."""
    return text.translate(_SIGNS)


def _segmentation(
    name: str, segmented: Segmented, byte_at: Sequence[int], first: int, last: int
) -> Segmentation:
    """Return one tokenizer's tokens from byte `first` to byte `last` of a line.

    Each token is shown as the slice of the line that it covers, including spaces.
    """
    spans, encoder, text = segmented.tokens, segmented.encoder, segmented.texts[0].encode()
    cuts = segmented.unit_around(spans.end) >= 0
    tokens, end = [], 0
    for n, token_id in enumerate(spans.ids):
        start, end = end, max(end, byte_at[int(np.ceil(spans.end[n])) - 1])
        spelled = encoder.text_of(token_id)
        for _ in range(len(spelled) - len(spelled.rstrip(b" "))):
            end += text[end : end + 1] == b" "
        if first and end <= first:
            continue
        if start >= last and last < len(text):
            break
        # An ellipsis stands for the part of a token that lies outside the excerpt.
        before, after = (
            "…" if part.strip(b" ") else "" for part in (text[start:first], text[last:end])
        )
        shown = before + _visible(text[max(start, first) : min(end, last)]) + after
        if spans.hides_text[n]:
            shown = encoder.entries[token_id]
        tokens.append(Token(shown, bool(cuts[n]) and not after))
    unit_ends = np.array(byte_at)[segmented.batch.units.end - 1]
    is_shown = (first < unit_ends) & (unit_ends <= last)
    return Segmentation(name, tokens, int(segmented.cut[is_shown].sum()))
