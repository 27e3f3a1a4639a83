"""Write tokenizer.tiktoken and tiktoken.json.

tiktoken has no list of merges. At each step it joins the two adjacent tokens that together spell
the entry with the lowest id. It calls that id the entry's *rank*.
"""

import base64
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from toksweep.runtimes.byte_level import ByteLevelBpe, Merge, OtherIdsError
from toksweep.runtimes.tiktoken_reading import read_ranks
from toksweep.store.choice import TIKTOKEN_RANKS, TIKTOKEN_SETTINGS
from toksweep.store.files import write_text
from toksweep.units.components import BYTE_OF_LETTER
from toksweep.units.word_patterns import (
    matches_empty_text,
    means_the_same_in_rust,
    unmatched_character,
)


def require_same_ids(bpe: ByteLevelBpe) -> None:
    """Raise OtherIdsError unless tiktoken gives the same ids as this tokenizer.

    tiktoken has no list of merges. It joins any two adjacent tokens that spell a vocabulary entry,
    lowest id first. That gives the same result as BPE if earlier merges produce lower ids, because
    BPE always builds a given entry from the same pair of tokens.
    """
    if not means_the_same_in_rust(bpe.pattern):
        raise OtherIdsError("its word pattern has syntax that tiktoken may read differently")
    if unmatched_character(bpe.pattern):
        raise OtherIdsError("tiktoken would drop the text that its word pattern does not match")
    if matches_empty_text(bpe.pattern):
        raise OtherIdsError("its word pattern matches empty text, on which tiktoken fails")
    in_order = list(_in_order_of_ids(bpe))
    if in_order != bpe.merges and bpe.unreachable_by(in_order).keys() != bpe.unreachable.keys():
        raise OtherIdsError("its ids are not in the order of its merges")
    if bpe.ignore_merges and 2 in bpe.unreachable.values():
        raise OtherIdsError("tiktoken would join tokens for which it has no merge")


def _in_order_of_ids(bpe: ByteLevelBpe) -> Iterator[Merge]:
    highest = 0
    for left, right in bpe.merges:
        if bpe.ids[left + right] >= highest:
            highest = bpe.ids[left + right]
            yield left, right


def write(bpe: ByteLevelBpe, folder: Path) -> None:
    # Leave out the entries that the merges never make, because tiktoken would produce them.
    left_out = {} if bpe.ignore_merges else bpe.unreachable
    lines = (
        f"{base64.b64encode(bytes(BYTE_OF_LETTER[letter] for letter in entry)).decode()} {rank}\n"
        for entry, rank in sorted(bpe.ids.items(), key=lambda item: item[1])
        if entry not in left_out
    )
    write_text(folder / TIKTOKEN_RANKS, "".join(lines))
    added = [token["content"] for token in bpe.added_tokens]
    settings = {
        "name": "toksweep",
        "pat_str": bpe.pattern,
        "special_tokens": {token: bpe.tokenizer.token_to_id(token) for token in added},
    }
    write_text(folder / TIKTOKEN_SETTINGS, json.dumps(settings, indent=1) + "\n")


def ids_in_tiktoken(folder: Path, texts: Sequence[str]) -> list[list[int] | None]:
    """Encode the texts in tiktoken with the folder's files. If it fails, every result is None."""
    import tiktoken

    settings = json.loads((folder / TIKTOKEN_SETTINGS).read_bytes())
    ranks = read_ranks(folder / TIKTOKEN_RANKS)
    try:
        encoding = tiktoken.Encoding(**settings, mergeable_ranks=ranks)
        return [encoding.encode(text, allowed_special="all") for text in texts]
    except ValueError:  # It cannot compile the pattern, or gives up on a text.
        return [None] * len(texts)
