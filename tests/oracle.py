"""A slow, plain second implementation of the units and the metrics. It shares no product code."""

import json
import math
from collections import Counter
from functools import cache
from itertools import pairwise

import regex

UNIT_PATTERNS = {
    "delimited": r"[^ ]+",
    "characters": r"[^ ]",
    "smiles": r"\[[^\[\] ]{0,30}\]|Br|Cl|%\d\d|[^ ]",
    "alphanumeric": r"\d+|[\p{L}\p{M}]+|[^ ]",
    "graphemes": r"(?! )\X",
}


def spelled(entry, marker):
    """The bytes of a line that an entry stands for, in text that needs no escapes."""
    if byte := regex.fullmatch(r"<0x(..)>", entry):
        return bytes.fromhex(byte[1])
    return entry.replace("‸", "").replace(marker, " ").encode()


@cache
def space_marker(tokenizer):
    steps = json.loads(tokenizer.to_str())["decoder"]["decoders"]
    return next(step["pattern"]["String"] for step in steps if step.get("content") == " ")


def token_ranges(tokenizer, line):
    """The set of byte positions that each token holds."""
    marker = space_marker(tokenizer)
    texts = [spelled(tokenizer.id_to_token(i), marker) for i in tokenizer.encode(line).ids]
    assert b"".join(texts) in (line.encode(), f" {line}".encode())
    position, ranges = len(line.encode()) - sum(map(len, texts)), []
    for text in texts:
        ranges.append(set(range(position, position + len(text))))
        position += len(text)
    return ranges, marker


def unit_ranges(line, kind):
    for match in regex.finditer(UNIT_PATTERNS[kind], line):
        start = len(line[: match.start()].encode())
        yield match[0], set(range(start, start + len(match[0].encode())))


def kneser_ney(streams, order, symbols):
    """P(symbol | history) under Chen and Goodman's interpolated, modified Kneser-Ney."""
    seen = {
        n: Counter(tuple(s[i - n : i]) for s in streams for i in range(max(n, 2), len(s) + 1))
        for n in range(1, order + 1)
    }
    levels = []
    for n in range(1, order + 1):
        preceded = Counter(gram[1:] for gram in seen.get(n + 1, ()))
        counts = {gram: preceded[gram] or count for gram, count in seen[n].items()}
        having, discount = Counter(counts.values()), {0: 0}
        for c in (1, 2, 3):
            try:
                d = (
                    c
                    - (c + 1) * having[1] / (having[1] + 2 * having[2]) * having[c + 1] / having[c]
                )
            except ZeroDivisionError:
                d = 0
            discount[c] = d if 1e-9 < d < c - 1e-9 else c / 2
        total, freed = Counter(), Counter()
        for gram, count in counts.items():
            total[gram[:-1]] += count
            freed[gram[:-1]] += discount[min(count, 3)]
        levels.append((counts, discount, total, freed))

    def probability(history, symbol):
        p = 1 / symbols
        for length, (counts, discount, total, freed) in enumerate(levels[: len(history) + 1]):
            context = tuple(history[len(history) - length :])
            if total[context]:
                count = counts.get((*context, symbol), 0)
                p = (count - discount[min(count, 3)] + freed[context] * p) / total[context]
        return p

    return probability


def span_rate(tokenizer, lines, kind):
    spans = []
    for line in lines:
        units = [positions for _, positions in unit_ranges(line, kind)]
        tokens, _ = token_ranges(tokenizer, line)
        spans += [sum(bool(token & unit) for unit in units) > 1 for token in tokens]
    return sum(spans) / len(spans)


def metrics(tokenizer, train, held_out, kind, order):
    size = tokenizer.get_vocab_size()
    known = {unit for line in train for unit, _ in unit_ranges(line, kind)}
    streams = [["end", *tokenizer.encode(line).ids, "end"] for line in train]
    pairs = Counter(pair for stream in streams for pair in pairwise(stream))
    counts = Counter(symbol for stream in streams for symbol in stream[1:])
    followers, preceders = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)

    def bigram(before, after):
        backoff = (preceders[after] + 0.5) / (len(pairs) + (size + 1) / 2)
        if not counts[before]:
            return backoff
        return (max(pairs[before, after] - 0.75, 0) + 0.75 * followers[before] * backoff) / counts[
            before
        ]

    ngram = kneser_ney(streams, order, size + 1)
    n, used = Counter(), Counter()
    for line in held_out:
        ids = tokenizer.encode(line).ids
        tokens, marker = token_ranges(tokenizer, line)
        units = list(unit_ranges(line, kind))
        used.update(ids)
        for unit, positions in units:
            touching = [i for i, token in zip(ids, tokens, strict=True) if token & positions]
            n["units"] += 1
            n["cut"] += len(touching) > 1
            n["known"] += unit in known
            n["known_cut"] += unit in known and len(touching) > 1
            n["covered"] += not any(tokenizer.id_to_token(i).startswith("<0x") for i in touching)
        for token in tokens:
            touched = [positions for _, positions in units if positions & token]
            n["straddling"] += len(touched) > 1 and any(positions - token for positions in touched)
        for before, after in pairwise(["end", *ids, "end"]):
            n["bits"] -= math.log2((counts[after] + 0.5) / (counts.total() + (size + 1) / 2))
            n["bigram_bits"] -= math.log2(bigram(before, after))
        for i, symbol in enumerate([*ids, "end"]):
            n["ngram_bits"] -= math.log2(ngram(["end", *ids[:i]], symbol))
        n["restored"] += tokenizer.decode(ids) == line

    entries = [entry for entry in tokenizer.get_vocab() if not entry.startswith("<0x")]
    spellings = {spelled(entry, marker).decode().strip() for entry in entries}
    renyi = math.log2(sum((count / used.total()) ** 2.5 for count in used.values())) / -1.5
    return {
        "fertility": used.total() / n["units"],
        "tokens_per_word": used.total() / sum(len(line.split()) for line in held_out),
        "bytes_per_token": sum(len(line.encode()) for line in held_out) / used.total(),
        "coverage": n["covered"] / n["units"],
        "inventory_coverage": len(known & spellings) / len(known),
        "split_rate": n["cut"] / n["units"],
        "known_split_rate": n["known_cut"] / n["known"],
        "straddle_rate": n["straddling"] / used.total(),
        "roundtrip": n["restored"] / len(held_out),
        "vocab_utilisation": len(used) / size,
        "renyi_efficiency": renyi / math.log2(size),
        "bits_per_unit": n["bits"] / n["units"],
        "bigram_bits_per_unit": n["bigram_bits"] / n["units"],
        "ngram_bits_per_unit": n["ngram_bits"] / n["units"],
        "ngram_bits_per_byte": n["ngram_bits"] / sum(len(line.encode()) for line in held_out),
    }
