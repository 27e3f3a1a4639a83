"""Work out where each token starts and ends in a batch of lines, from the token's text.

Positions are byte offsets in the batch's lines, joined and without their spaces. They are floats,
because a token may end inside the escape sequence for one character. Such a boundary gets a
position like 7.5, so that it counts as a cut.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import numpy as np

from toksweep.measuring.tokens.batch import Batch, Encoded, Flags, Floats, Ints
from toksweep.measuring.tokens.encoders import Encoder, Ids
from toksweep.measuring.tokens.spelling import EDGE, Spelling


@dataclass(frozen=True)
class TokenSpans:
    """Where each token of a batch lies: its id, the index of its line, and its start and end.

    The start and end are byte offsets in the batch's lines, joined and without their spaces.
    """

    ids: Ints
    line: Ints
    start: Floats
    end: Floats
    # True for an unknown token, unless the text literally holds `<unk>` or the like.
    hides_text: Flags


def token_spans(encoder: Encoder, batch: Batch, encoded: Encoded) -> TokenSpans:
    """Find the position of every token.

    For most lines, the tokens' texts simply join up to give the line. Other lines take a slower
    path.
    """
    spans, misspelled = _end_to_end(encoder.spelling, batch, encoded)
    if not misspelled:
        return spans
    by_line = np.split(encoded.ids, np.cumsum(encoded.lengths)[:-1])
    others = _line_by_line(encoder, batch, {n: by_line[n].tolist() for n in misspelled})
    kept = ~np.isin(spans.line, misspelled)
    order = np.argsort(np.concatenate([spans.line[kept], others.line]), kind="stable")
    columns = zip(vars(spans).values(), vars(others).values(), strict=True)
    return TokenSpans(*(np.concatenate([ours[kept], theirs])[order] for ours, theirs in columns))


def _end_to_end(spelling: Spelling, batch: Batch, encoded: Encoded) -> tuple[TokenSpans, list[int]]:
    """Find the tokens' positions, assuming that their texts join up to give each line exactly.

    Also returns the indexes of the lines for which that assumption is false.
    """
    ids, lengths = encoded.ids, encoded.lengths
    entries = list(spelling.without_spaces)
    firsts, ends = np.cumsum(lengths) - lengths, np.cumsum(lengths)
    entry = ids.copy()
    # A marker such as `▁` can decode differently at the start or end of a line. So the first and
    # last tokens get their own texts, which are appended to `entries`.
    for first, last in ((True, False), (False, True), (True, True)):
        at = (firsts if first else ends - 1)[lengths == 1 if first and last else lengths > 1]
        distinct, place = np.unique(ids[at], return_inverse=True)
        entry[at] = len(entries) + place
        texts = spelling.texts_of(distinct.tolist(), first=first, last=last)
        entries += [text.replace(b" ", b"") for text in texts]

    spelled = b"".join(np.array(entries, dtype=object)[entry].tolist())
    places = np.concatenate([[0], np.cumsum(np.fromiter(map(len, entries), np.int64)[entry])])
    misspelled = _misspelled(spelled, places[firsts], places[ends], batch)
    line = np.repeat(np.arange(len(lengths)), lengths)
    shift = (batch.origins[:-1] - places[firsts]).astype(np.float64)[line]
    hides_text = np.zeros(len(ids), dtype=bool)
    return TokenSpans(ids, line, places[:-1] + shift, places[1:] + shift, hides_text), misspelled


def _misspelled(spelled: bytes, starts: Ints, ends: Ints, batch: Batch) -> list[int]:
    is_as_long = np.array_equal(ends - starts + 1, np.diff(batch.origins))
    if is_as_long and spelled == b"".join(batch.targets):
        return []
    bounds = zip(starts.tolist(), ends.tolist(), batch.targets, strict=True)
    return [
        n
        for n, (start, end, target) in enumerate(bounds)
        # Many tokenizers lowercase the text. For ASCII letters, that changes no position.
        if spelled[start:end] != target and spelled[start:end] != target.lower()
    ]


def _line_by_line(encoder: Encoder, batch: Batch, lines: dict[int, Ids]) -> TokenSpans:
    """Find the tokens' positions in lines that differ from their tokens' texts joined together.

    That happens when a line has unknown tokens or dropped text, or when a character is written as
    an escape sequence that two tokens share.
    """
    hidden = [
        encoder.hidden_text(batch.lines[n].text, ids) if encoder.unknown_id in ids else {}
        for n, ids in lines.items()
    ]
    spelling = encoder.spelling
    written = [spelling.spaced.get(i, form) for i, form in enumerate(spelling.written)]
    spellings = [
        [texts.get(position, written[token_id]) for position, token_id in enumerate(ids)]
        for ids, texts in zip(lines.values(), hidden, strict=True)
    ]
    all_spelled, all_ends = _spell(spellings, spelling.rewrites)

    placed = []
    for n, spelled, ends, texts in zip(lines, all_spelled, all_ends, hidden, strict=True):
        ids, hiding, target = lines[n], set(texts), batch.targets[n]
        if spelled == target:
            starts, stops = np.concatenate([[0.0], ends])[:-1], ends
        elif kept := _around_dropped_text(spelled, ends, target):
            starts, stops = kept
        else:
            without_steps = encoder.without_steps(batch.syntax.preprocess)
            ids, starts, stops, hiding = _from_offsets(without_steps, batch.texts[n])
        hides_text = np.zeros(len(ids), dtype=bool)
        hides_text[list(hiding)] = True
        line, origin = np.full(len(ids), n), batch.origins[n]
        placed.append((np.array(ids, np.int64), line, starts + origin, stops + origin, hides_text))
    return TokenSpans(*map(np.concatenate, zip(*placed, strict=True)))


def _spell(
    spellings: list[list[bytes]], rewrites: Sequence[tuple[bytes, bytes]]
) -> tuple[list[bytes], list[Floats]]:
    """Decode each line, without its spaces, and find the byte offset where each token ends.

    `spellings` holds each line's tokens as bytes, with markers such as `▁` still in them.
    """
    counts = [len(tokens) for tokens in spellings]
    line = np.repeat(np.arange(len(spellings)), counts)
    widths = np.fromiter(map(len, chain.from_iterable(spellings)), np.int64)
    ends = (np.cumsum(widths) + line + 1).astype(np.float64)
    # EDGE separates the lines, so replace that byte if a token has it. Valid text never does, so
    # such a line is already wrong, but it must not shift the other lines.
    stream = b"".join(EDGE + b"".join(tokens).replace(EDGE, b"\xfe") for tokens in spellings)
    stream += EDGE
    for old, new in (*rewrites, (b" ", b"")):
        if old in stream:
            stream, ends = _replace(stream, old, new, ends)
    spelled = stream.split(EDGE)[1:-1]
    origins = np.fromiter(accumulate((len(s) + 1 for s in spelled), initial=1), np.int64)
    return spelled, np.split(ends - origins[line], np.cumsum(counts)[:-1])


def _replace(stream: bytes, old: bytes, new: bytes, positions: Floats) -> tuple[bytes, Floats]:
    """Do what bytes.replace does, and move the positions along with the text."""
    parts = stream.split(old)
    match_ends = np.cumsum(np.fromiter(map(len, parts), np.int64) + len(old))
    passed = np.searchsorted(match_ends[:-1], positions, side="right")
    next_match = match_ends[passed] - len(old)
    # A token boundary inside `old` moves to half a byte into `new`, where it counts as a cut. It is
    # no cut if `new` is empty, or if `old` ends the line.
    inside = 0.5 if new and not old.endswith(EDGE) else 0.0
    within = np.where(positions > next_match, next_match + inside, positions)
    return new.join(parts), within + passed * (len(new) - len(old))


def _around_dropped_text(
    spelled: bytes, ends: Floats, target: bytes
) -> tuple[Floats, Floats] | None:
    """Find the tokens' starts and ends in `target`, a line from which some text was dropped.

    Returns None if the tokenizer changed the line in any other way. The offsets from `tokenizers`
    cannot be used here, because its BPE reports wrong ones after a dropped character.
    """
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
    """Find the positions of a line's tokens from the offsets that the tokenizer's library gives.

    This is the last resort, for a line that the tokens' texts do not match. Returns the ids, the
    starts, the ends, and the indexes of the unknown tokens that replaced some text.
    """
    ids, offsets = encoder.offsets(text)
    widths = (0 if character == " " else len(character.encode()) for character in text)
    position = np.fromiter(accumulate(widths, initial=0), np.float64)
    start, end = position[np.array(offsets, dtype=np.int64).reshape(-1, 2)].T
    # If two tokens overlap, they split one character. Put their boundary inside that character.
    shared = np.flatnonzero(start[1:] < end[:-1])
    end[shared] = start[shared + 1] = start[shared + 1] + 0.5
    hiding = {
        n
        for n, (token_id, (a, b)) in enumerate(zip(ids, offsets, strict=True))
        if token_id == encoder.unknown_id and text[a:b].strip() != encoder.entries[token_id]
    }
    return ids, start, np.maximum(start, end), hiding
