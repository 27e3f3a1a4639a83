"""Read a tiktoken file as the tokenizer.json that gives the same ids."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, pre_tokenizers

from toksweep.errors import InputError, excerpt
from toksweep.runtimes.byte_level import UTF8_BYTES
from toksweep.store.choice import TIKTOKEN_SETTINGS
from toksweep.units import word_patterns
from toksweep.units.components import BYTE_LETTERS

SUFFIX = ".tiktoken"
_FIRST_LINE = re.compile(rb"(\xef\xbb\xbf)?[A-Za-z0-9+/]+=* \d+\r?\n")

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
# OpenAI publishes these rank files without their patterns, which are in tiktoken's source code.
_OPENAI_PATTERNS = {
    "r50k_base": word_patterns.GPT2,
    "p50k_base": word_patterns.GPT2,
    "cl100k_base": word_patterns.NAMED["llama3"].replace(r"|\s*[\r\n]+", r"|\s+$|\s*[\r\n]+"),
    "o200k_base": (
        rf"[^\r\n\p{{L}}\p{{N}}]?{_UPPER}*{_LOWER}+{_CONTRACTION}?"
        rf"|[^\r\n\p{{L}}\p{{N}}]?{_UPPER}+{_LOWER}*{_CONTRACTION}?"
        r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    ),
}


@dataclass(frozen=True)
class _Settings:
    pat_str: str
    special_tokens: dict[str, int] = field(default_factory=dict)


def is_ranks_file(file: Path) -> bool:
    """Whether a file is a tiktoken file of ranks, judged by its extension or its first line.

    The extension is not enough, since Llama 3 calls its file of ranks tokenizer.model.
    """
    with file.open("rb") as opened:
        return file.suffix == SUFFIX or starts_with_a_rank(opened.read(1000))


def starts_with_a_rank(content: bytes) -> bool:
    return bool(_FIRST_LINE.match(content))


def as_tokenizer_json(ranks_file: Path) -> str:
    """Convert a tiktoken file of ranks to the text of a tokenizer.json with the same ids.

    The word pattern and the special tokens come from the tiktoken.json beside the file.
    """
    ranks = read_ranks(ranks_file)
    if missing := [byte for byte in UTF8_BYTES if bytes([byte]) not in ranks]:
        raise InputError(
            f"{ranks_file} has no rank for the byte 0x{missing[0]:02X}, which tiktoken needs. "
            "Copy the whole file again."
        )
    settings = _settings_of(ranks_file)
    in_order = sorted(ranks, key=ranks.__getitem__)
    ids = {token.decode("latin-1").translate(BYTE_LETTERS): ranks[token] for token in in_order}
    # tiktoken joins any two neighbours that spell an entry, so each split of an entry is a merge.
    splits = ((entry[:n], entry[n:]) for entry in ids for n in range(1, len(entry)))
    merges = [(left, right) for left, right in splits if left in ids and right in ids]
    tokenizer = Tokenizer(models.BPE(ids | settings.special_tokens, merges, ignore_merges=True))
    tokenizer.add_special_tokens([AddedToken(t, normalized=False) for t in settings.special_tokens])
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([_split(settings, ranks_file), to_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    return str(tokenizer.to_str())


def read_ranks(file: Path) -> dict[bytes, int]:
    """Read a tiktoken file, and map each token's bytes to its rank.

    tiktoken's own reader caches files by name, so it would return old ranks after a new export.
    """
    ranks = {}
    for number, line in enumerate(file.read_text("utf-8-sig", "replace").splitlines(), 1):
        if not line.strip():
            continue
        try:
            token, rank = line.split()
            ranks[base64.b64decode(token, validate=True)] = int(rank)
        except ValueError:
            raise InputError(
                f"{file}, line {number}: {excerpt(line)} is not a token in base64 and its rank. "
                "Give a file of ranks as tiktoken reads it."
            ) from None
    return ranks


def _settings_of(ranks_file: Path) -> _Settings:
    if ranks_file.stem in _OPENAI_PATTERNS:
        return _Settings(_OPENAI_PATTERNS[ranks_file.stem])
    file = ranks_file.with_name(TIKTOKEN_SETTINGS)
    way_out = 'Write {"pat_str": PATTERN, "special_tokens": {TOKEN: ID}}'
    if not file.is_file():
        raise InputError(
            f"{ranks_file} is a tiktoken file, which does not hold its word pattern. "
            f"{way_out} to {file}"
        )
    try:
        return TypeAdapter(_Settings).validate_json(file.read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        first = error.errors()[0]
        place = ": ".join(map(str, [file, *first["loc"]]))
        raise InputError(f"{place}: {first['msg']}. {way_out}") from None


def _split(settings: _Settings, ranks_file: Path) -> pre_tokenizers.Split:
    pattern = word_patterns.from_rust(settings.pat_str)
    with suppress(Exception):  # tokenizers raises nothing narrower for a pattern that is not valid.
        if word_patterns.means_the_same_in_rust(pattern):
            if word_patterns.unmatched_character(pattern):  # tiktoken drops such text.
                return pre_tokenizers.Split(Regex(pattern), "removed", invert=True)
            return pre_tokenizers.Split(Regex(pattern), "isolated")
    raise InputError(
        f"{ranks_file.with_name(TIKTOKEN_SETTINGS)}: pat_str is not valid, or has syntax that "
        r"`tokenizers` reads differently from tiktoken, such as \w or \b. Write it with classes "
        r"such as \p{L}."
    )
