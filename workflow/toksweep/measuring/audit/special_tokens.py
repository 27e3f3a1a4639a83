"""Find special tokens that are split in a text, or that cause an extra whitespace token."""

import re
from collections.abc import Iterable, Iterator, Sequence

from toksweep.errors import excerpt
from toksweep.measuring.audit.probing import probe, shown_tokens
from toksweep.measuring.audit.saved_file import template_tokens
from toksweep.measuring.tokens.encoders import Encoder, Ids
from toksweep.store.choice import Finding
from toksweep.wording import listed

_ROLES = "pad|unk|bos|eos|cls|sep|mask"
_SPECIAL_NAME = re.compile(rf"<\|\w+\|>|</?s>|<(?:{_ROLES})>|\[(?:{_ROLES})\]", re.IGNORECASE)


def named_like_special(encoder: Encoder) -> list[str]:
    """The entries that are meant as special tokens, whether or not the file marks them so."""
    entries = encoder.saved_entries
    named = [e for e in entries if e.endswith((">", "]")) and _SPECIAL_NAME.fullmatch(e)]
    return [*named, *(token for token, _ in template_tokens(encoder))]


def special_token_findings(
    encoder: Encoder, in_text: Iterable[str], words: Sequence[str]
) -> Iterator[Finding]:
    """Report special tokens that get split, or gain an extra whitespace token, between two words.

    `in_text` are the special tokens that occur in the corpus, and `words` are some of its words.
    """
    # No text is meant to give the unknown token, or SentencePiece's control tokens.
    unread = {*encoder.control_tokens}
    if encoder.unknown_id is not None:
        unread.add(encoder.saved_entries[encoder.unknown_id])
    meant = [token for token in named_like_special(encoder) if token not in unread]
    word = _plain_word(encoder, words)
    blanks = _blanks(encoder, probe(encoder, [f"{word} {word}"])[0])
    split: dict[str, str] = {}
    strays: dict[str, str] = {}
    for token in dict.fromkeys([*in_text, *encoder.special_tokens, *meant]):
        texts = [f"{word} {token} {word}", f"{word}{token}{word}"]
        encoded = probe(encoder, texts)
        for text, ids in zip(texts, encoded, strict=True):
            if all(encoder.saved_entries[token_id].strip("▁ ") != token for token_id in ids):
                split.setdefault(token, text)
        # An extra whitespace token is no fault if the text decodes exactly, because that token then
        # stands for a real space.
        is_exact = all(map(encoder.restores, texts, encoder.decode(encoded)))
        if token not in split and not is_exact and _blanks(encoder, encoded[0]) > blanks:
            strays[token] = texts[0]

    for check, found, one, several in (
        ("special_split", split, "is not kept whole in a text", "are not kept whole in a text"),
        ("special_stray", strays, "leaves a stray id beside it", "leave a stray id beside them"),
    ):
        if found:
            example, names = next(iter(found.values())), listed([*map(excerpt, found)], 3)
            fault = f"tokens {names} {several}" if len(found) > 1 else f"token {names} {one}"
            message = f"The special {fault}: the example gives {shown_tokens(encoder, example)}."
            yield Finding(check, message, example)


def _plain_word(encoder: Encoder, words: Sequence[str]) -> str:
    """A word that decodes back unchanged, and takes as few tokens as possible."""
    candidates = ["a", *(word for word in words if len(word) <= 12)]
    encoded = probe(encoder, candidates)
    tried = zip(candidates, encoded, encoder.decode(encoded), strict=True)
    return min(tried, key=lambda t: (t[2].strip() != t[0], not t[0].isalnum(), len(t[1])))[0]


def _blanks(encoder: Encoder, ids: Ids) -> int:
    """How many of the ids stand for nothing but whitespace."""
    return sum(not encoder.spelling.texts[token_id].strip() for token_id in ids)
