"""How well a tokenizer suits a text: its numbers, scripts and units, and the unused entries."""

import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from toksweep.errors import excerpt
from toksweep.measuring.audit.probing import probe, shown_tokens
from toksweep.measuring.audit.reach import learned_ids
from toksweep.measuring.tokens.encoders import Encoder
from toksweep.store.choice import Finding
from toksweep.store.variant import Measured
from toksweep.units.one_offs import LONGEST_SHORT
from toksweep.wording import listed, percent

IRREGULAR = "irregularly"
_SAMPLED_LINES, _SAMPLED_CHARACTERS = 2000, 500
_WORDS_OF_A_SCRIPT, _WORD_CHARACTERS = 500, 30
_START_OF_A_LONG_WORD = 6
_SMALLEST_SCRIPT = 0.01  # As a share of the sampled words.
_NUMBER = re.compile(r"\W*([1-9]\d{1,11})\W*", re.ASCII)
_USUAL_NUMBERS = [*range(10, 1000), *range(1000, 3000, 7), *range(10_000, 10**7, 49_999)]
# Unused entries are reported only if they exceed both this share and this number. Every tokenizer
# has some entries that only rare words need.
_MOST_UNUSED, _FEW_UNUSED = 0.5, 100
# The share of tokens that occur once estimates the chance that the next token is new (Good-Turing).
# Above this share, the text is too short to call an entry unused.
_MOST_NEW_TOKENS = 0.02
_MOST_CUT = 0.1
_MOST_UNKNOWN = 0.1


@dataclass(frozen=True)
class Specimen:
    """Words drawn from a text, to try on any tokenizer."""

    common_words: list[str]
    by_script: dict[str, list[str]]
    short_words: set[str]  # Only these are quoted whole, since a long word may be a secret.
    numbers: list[str]
    # True if digits occur only as in `A:50` or `C1CC1`, and never as numbers.
    has_digits_only_in_units: bool

    @classmethod
    def of(cls, texts: Sequence[str], seed: int) -> "Specimen":
        rng = random.Random(seed)
        lines = rng.sample(texts, min(len(texts), _SAMPLED_LINES))
        words = []
        short_words: set[str] = set()
        for line in lines:
            start = rng.randrange(max(1, len(line) - _SAMPLED_CHARACTERS))
            words += (found := line[start : start + _SAMPLED_CHARACTERS].split())
            whole = found[1:-1] if len(line) > _SAMPLED_CHARACTERS else found
            short_words.update(word for word in whole if len(word) <= LONGEST_SHORT)
        rng.shuffle(words)
        by_script = defaultdict(list)
        for word in words:
            by_script[_script_of(word[len(word) // 2])].append(word[:_WORD_CHARACTERS])
        numbers = sorted({match[1] for word in words if (match := _NUMBER.fullmatch(word))})
        return cls(
            [word for word, _ in Counter(words).most_common(100)],
            {
                script: its[:_WORDS_OF_A_SCRIPT]
                for script, its in sorted(by_script.items(), key=lambda item: -len(item[1]))
                if script and len(its) >= _SMALLEST_SCRIPT * len(words)
            },
            short_words,
            numbers,
            has_digits_only_in_units=not numbers and bool(re.search("[0-9]", " ".join(words))),
        )


@dataclass(frozen=True)
class ScriptCost:
    """How well a tokenizer encodes the words of one script, such as Cyrillic."""

    tokens_per_character: float  # The space before each word counts as a character.
    unknown_words: float  # The share of the words that get an unknown token.
    worst_word: str

    @property
    def is_unknown(self) -> bool:
        return self.unknown_words > _MOST_UNKNOWN

    @property
    def is_poor(self) -> bool:
        """Whether many words are unknown, or cost more than one token for each character."""
        return self.tokens_per_character > 1 or self.is_unknown


def script_costs(encoder: Encoder, specimen: Specimen) -> dict[str, ScriptCost]:
    """How well the tokenizer encodes the sampled words of each script, worst script first."""
    costs = {}
    for script, words in specimen.by_script.items():
        (tokens,) = probe(encoder, [" ".join(words)])
        encoded = dict(zip(words, probe(encoder, words), strict=True))
        unknown = {word for word, ids in encoded.items() if encoder.unknown_id in ids or not ids}
        worst = max(
            [word for word in words if word in specimen.short_words] or words,
            key=lambda w: (w in unknown, 3 < len(w) < 12, len(encoded[w]) / len(w)),
        )
        costs[script] = ScriptCost(
            round(len(tokens) / sum(len(word) + 1 for word in words), 4),
            round(sum(word in unknown for word in words) / len(words), 4),
            worst if worst in specimen.short_words else worst[:_START_OF_A_LONG_WORD],
        )
    order = sorted(costs, key=lambda s: (not costs[s].is_poor, -costs[s].tokens_per_character))
    return {script: costs[script] for script in order}


def script_findings(encoder: Encoder, costs: Mapping[str, ScriptCost]) -> Iterator[Finding]:
    if poor := {script: cost for script, cost in costs.items() if cost.is_poor}:
        details = [
            f"{script} ({percent(cost.unknown_words)} of its words are unknown in part)"
            if cost.is_unknown
            else f"{script} ({cost.tokens_per_character:.2f} tokens a character)"
            for script, cost in poor.items()
        ]
        example = next(iter(poor.values())).worst_word
        yield Finding(
            "scripts",
            f"The scripts served worst: {listed(details, 3)}. The example gives "
            f"{shown_tokens(encoder, example)}.",
            example,
        )


def number_cutting(encoder: Encoder, specimen: Specimen) -> tuple[str, list[Finding]]:
    """Describe how the tokenizer splits numbers, such as "digit by digit".

    Also return a finding if two numbers of the same length are split at different places.
    """
    numbers = list(dict.fromkeys([*specimen.numbers, *map(str, _USUAL_NUMBERS)]))
    # For each length of number: each pattern of token lengths that occurs, with one example.
    ways: dict[int, dict[tuple[int, ...], str]] = defaultdict(dict)
    for number, ids in zip(numbers, probe(encoder, numbers), strict=True):
        digits = [text for i in ids if (text := encoder.spelling.texts[i].strip())]
        if b"".join(digits) == number.encode():
            ways[len(number)].setdefault(tuple(map(len, digits)), number)
    if not ways:
        return "into unknown tokens", []
    uneven = next((list(its.values()) for its in ways.values() if len(its) > 1), None)
    if not uneven:
        return _regular_cutting([sizes for its in ways.values() for sizes in its]), []
    one, other = uneven[:2]
    finding = Finding(
        "numbers",
        "Numbers of one length are cut at different places, which makes arithmetic harder to "
        f"learn: {one} gives {shown_tokens(encoder, one)}, and {other} gives "
        f"{shown_tokens(encoder, other)}.",
        f"{one} {other}",
    )
    return IRREGULAR, [] if specimen.has_digits_only_in_units else [finding]


def unused_findings(
    encoder: Encoder, used: Mapping[int, int], unreachable: Iterable[int]
) -> Iterator[Finding]:
    """Report if the text leaves most of the vocabulary unused.

    Nothing is reported for a text with fewer tokens than the vocabulary has entries, or for a text
    so short that more of it would probably use more entries.
    """
    tokens, size = sum(used.values()), len(encoder.entries)
    if tokens < size or sum(count == 1 for count in used.values()) > _MOST_NEW_TOKENS * tokens:
        return
    learned = learned_ids(encoder)
    unused = [token_id for token_id in learned if token_id not in used]
    if len(unused) > max(_MOST_UNUSED * len(learned), _FEW_UNUSED):
        skipped = set(unreachable)
        texts = (
            encoder.spelling.texts[i].decode(errors="ignore") for i in unused if i not in skipped
        )
        example = next((text for text in texts if text.strip()[3:] and text.isprintable()), None)
        yield Finding(
            "unused",
            f"This text never uses {percent(1 - len(used) / size)} of the vocabulary "
            f"({size - len(used):,} of {size:,} entries), such as the example.",
            example or encoder.entries[unused[0]],
        )


def unit_findings(encoder: Encoder, measured: Measured) -> Iterator[Finding]:
    """Report if the tokenizer cuts a large share of the known units."""
    if (rate := measured.figures["known_split_rate"]) > _MOST_CUT:
        units = [excerpt(unit, 20) for unit, _ in measured.most_cut[:4]]
        example = measured.most_cut[0][0]
        yield Finding(
            "units",
            f"Tokens cut {percent(rate)} of the known units, most often {', '.join(units)}. The "
            f"example gives {shown_tokens(encoder, example)}.",
            example,
        )


def _regular_cutting(ways: Sequence[tuple[int, ...]]) -> str:
    size = max(map(max, ways))
    if size == 1:
        return "digit by digit"
    if all(len(sizes) == 1 for sizes in ways):
        return "not at all"
    for side, order in (("left", 1), ("right", -1)):
        if all(end % size == 0 for sizes in ways for end in accumulate(sizes[::order][:-1])):
            return f"in groups of {size} from the {side}"
    return "by their length"


@cache
def _script_of(character: str) -> str:
    """A letter's script, taken from the start of its Unicode name. Other characters give ""."""
    script = re.split("[ -]", unicodedata.name(character, ""))[0]
    if unicodedata.category(character)[0] not in "LM" or script in ("COMBINING", "MODIFIER"):
        return ""
    return "Han" if script == "CJK" else script.title()
