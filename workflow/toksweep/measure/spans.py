"""Where the tokens and the units of a batch of lines lie.

Both are placed in one byte string: the preprocessed lines, each after a line feed, without their
spaces. Tokenizers disagree about which token owns a space, and no metric depends on it.
A boundary inside an escaped character lies at a half.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import numpy as np
from numpy.typing import NDArray

from toksweep.measure.encoders import Encoder, Ids
from toksweep.units.kinds import GAP, JOINT, SPECIAL

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class UnitSpans:
    line: Ints
    start: Ints
    end: Ints


@dataclass(frozen=True)
class TokenSpans:
    ids: Ints
    line: Ints
    start: Floats
    end: Floats
    hides_text: Flags  # an unknown token, unless the text spells that very token


def unit_spans(marked: Sequence[str], delimiter: str) -> UnitSpans:
    filler = "\r" * len(delimiter.replace(" ", "").encode())
    text = ("\n" + "\n".join(marked) + "\n").replace(JOINT, JOINT + filler)
    data = np.frombuffer(text.encode(), dtype=np.uint8)
    in_unit = ~np.isin(data, list(f"\n\r{JOINT}{GAP}".encode()))
    has_width = ~np.isin(data, list(f" {JOINT}{GAP}{SPECIAL}".encode()))
    edges = np.flatnonzero(in_unit[1:] != in_unit[:-1])  # the byte before each start and end
    positions = np.cumsum(has_width.astype(np.int64))[edges]
    return UnitSpans(np.cumsum(data == 10)[edges[::2]] - 1, positions[::2], positions[1::2])


def token_spans(
    encoder: Encoder, lines: Sequence[str], encoded: list[Ids], texts: Sequence[str]
) -> TokenSpans:
    """`lines` were given to the encoder, and `texts` are the same lines preprocessed."""
    spellings = [[encoder.spellings[i] for i in ids] for ids in encoded]
    hiding: list[set[int]] = [set() for _ in lines]
    for n, ids in enumerate(encoded):
        if encoder.unknown_id in ids:
            for position, text in encoder.hidden_text(lines[n], ids).items():
                spellings[n][position] = text
                hiding[n].add(position)
    spelled, ends = _spell(spellings, encoder.rewrites)

    targets = [text.replace(" ", "").encode() for text in texts]
    starts = [np.concatenate([[0.0], line_ends])[:-1] for line_ends in ends]
    encoded = list(encoded)
    for n, target in enumerate(targets):
        if spelled[n] == target:
            continue
        if kept := _around_dropped_text(spelled[n], ends[n], target):
            starts[n], ends[n] = kept
        else:
            encoded[n], starts[n], ends[n], hiding[n] = _from_offsets(encoder, texts[n])

    counts = [len(ids) for ids in encoded]
    line = np.repeat(np.arange(len(lines)), counts)
    origin = np.fromiter(accumulate((len(t) + 1 for t in targets), initial=1), np.int64)[line]
    hides_text = np.zeros(len(line), dtype=bool)
    firsts = accumulate(counts, initial=0)
    hides_text[[first + n for first, ns in zip(firsts, hiding, strict=False) for n in ns]] = True
    return TokenSpans(
        ids=np.fromiter(chain.from_iterable(encoded), np.int64),
        line=line,
        start=np.concatenate(starts) + origin,
        end=np.concatenate(ends) + origin,
        hides_text=hides_text,
    )


def _spell(
    spellings: list[list[bytes]], rewrites: Sequence[tuple[bytes, bytes]]
) -> tuple[list[bytes], list[Floats]]:
    """Each line as its tokens spell it, and where in it each token ends."""
    counts = [len(tokens) for tokens in spellings]
    line = np.repeat(np.arange(len(spellings)), counts)
    widths = np.fromiter(map(len, chain.from_iterable(spellings)), np.int64)
    ends = (np.cumsum(widths) + line + 1).astype(np.float64)
    # A tokenizer that makes up a line feed is lossy anyway; it must not shift the other lines.
    stream = b"".join(b"\n" + b"".join(tokens).replace(b"\n", b"\r") for tokens in spellings)
    for old, new in (*rewrites, (b" ", b"")):
        if old in stream:
            stream, ends = _replace(stream, old, new, ends)
    spelled = stream.split(b"\n")[1:]
    origins = np.fromiter(accumulate((len(s) + 1 for s in spelled), initial=1), np.int64)
    return spelled, np.split(ends - origins[line], np.cumsum(counts)[:-1])


def _replace(stream: bytes, old: bytes, new: bytes, positions: Floats) -> tuple[bytes, Floats]:
    """bytes.replace, carrying positions along."""
    parts = stream.split(old)
    match_ends = np.cumsum(np.fromiter(map(len, parts), np.int64) + len(old))
    passed = np.searchsorted(match_ends[:-1], positions, side="right")
    next_match = match_ends[passed] - len(old)
    within = np.where(positions > next_match, next_match + 0.5 * bool(new), positions)
    return new.join(parts), within + passed * (len(new) - len(old))


def _around_dropped_text(
    spelled: bytes, ends: Floats, target: bytes
) -> tuple[Floats, Floats] | None:
    """The tokens' places if the tokenizer only dropped text, which shifts BPE's own offsets."""
    places, position = [], 0
    for start, end in pairwise([0, *ends.astype(int)]):
        found = target.find(spelled[start:end], position)
        if found < 0:
            return None
        position = found + end - start
        places.append((found, position))
    found_starts, found_ends = np.array(places, dtype=np.float64).reshape(-1, 2).T
    return found_starts, found_ends


def _from_offsets(encoder: Encoder, text: str) -> tuple[Ids, Floats, Floats, set[int]]:
    ids, offsets = encoder.offsets(text)
    widths = (0 if character == " " else len(character.encode()) for character in text)
    position = np.fromiter(accumulate(widths, initial=0), np.float64)
    start, end = position[np.array(offsets, dtype=np.int64).reshape(-1, 2)].T
    # Tokens that share a character cut it.
    shared = np.flatnonzero(start[1:] < end[:-1])
    end[shared] = start[shared + 1] = start[shared + 1] + 0.5
    hiding = {
        n
        for n, (token_id, (a, b)) in enumerate(zip(ids, offsets, strict=True))
        if token_id == encoder.unknown_id and text[a:b].strip() != encoder.entries[token_id]
    }
    return ids, start, np.maximum(start, end), hiding
