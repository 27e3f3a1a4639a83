"""Find the unreachable entries of a vocabulary: those that no text encodes to.

An entry is reachable if any text gives its id. So each entry's own text is encoded in many
contexts, and the entries whose ids never appear are reported.
"""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, product

import numpy as np
from tokenizers import models

from toksweep.errors import excerpt
from toksweep.measuring.audit.probing import probe, shown_tokens
from toksweep.measuring.audit.special_tokens import named_like_special
from toksweep.measuring.tokens.encoders import Encoder, TokenizersEncoder
from toksweep.measuring.tokens.spelling import bare
from toksweep.store.choice import Finding
from toksweep.units.components import BYTE_ENTRY

_UTF_8_PART = re.compile(
    rb"[\x80-\xbf]{0,3}(?P<whole>.*?)(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})?",
    re.DOTALL,
)
# How many entries are joined into one text. The library encodes a few long texts faster than many
# short ones.
_JOINED = 200
_JOINED_AT_ONCE = 100
# How many entries to try as the context of other entries, and how many failed tries to allow in
# all.
_LIKE_TRIES, _LIKE_TRIES_IN_VAIN = 20, 1000
_NEWEST_TRIES = 4
_LAST_TRIES, _LAST_TRIES_EACH = 10_000, 200  # The random contexts: in all, and for one entry.


def learned_ids(encoder: Encoder) -> list[int]:
    """The ids of all entries except special tokens and single bytes.

    A vocabulary needs those two kinds whether or not any text uses them.
    """
    aside = {encoder.unknown_id, *encoder.spelling.fallback_ids}
    special = {*encoder.special_tokens, *encoder.control_tokens, *named_like_special(encoder)}
    texts = encoder.spelling.texts
    is_byte_level = any(
        len(text) == 1 and text >= b"\x80" and token_id not in aside
        for token_id, text in enumerate(texts)
    )
    return [
        token_id
        for token_id, entry in enumerate(encoder.saved_entries)
        if entry
        and token_id not in aside
        and entry not in special
        and not (is_byte_level and len(texts[token_id]) == 1)
        and not (entry[0] == "<" and BYTE_ENTRY.fullmatch(entry))
    ]


def unreachable(encoder: Encoder, ids: Iterable[int] | None = None) -> list[int]:
    """The ids of the learned entries that no text encodes to. `ids` limits which are checked."""
    wanted = learned_ids(encoder)
    if ids is not None:
        wanted = sorted(set(ids).intersection(wanted))
    texts, never = {}, []
    spelled = encoder.spelling.texts
    for token_id in wanted:
        try:
            texts[token_id] = spelled[token_id].decode()
        except UnicodeDecodeError:
            # The entry holds part of a character, and too many characters could complete it to try
            # them all. So only check whether the entry is possible at all.
            if not _fits_in_text(spelled[token_id]) or not _model_keeps(encoder, token_id):
                never.append(token_id)

    letters = _rare_letters(encoder)
    # Two quick passes reach most entries: first with each entry inside a word, and then with each
    # at the start of a word.
    for start in (" " + letters[0], " "):
        # Sorting the words halves the time that a large vocabulary takes to encode them.
        words = sorted(text if text[:1] == " " else start + text for text in texts.values())
        joined = ["".join(words[n : n + _JOINED]) for n in range(0, len(words), _JOINED)]
        for n in range(0, len(joined), _JOINED_AT_ONCE):
            _strike_off(texts, encoder, joined[n : n + _JOINED_AT_ONCE])

    hopeless = [token_id for token_id in texts if not _model_keeps(encoder, token_id)]
    for token_id in hopeless:
        del texts[token_id]
    for before, after in _contexts(encoder, letters, texts):
        if not texts:
            break
        _strike_off(texts, encoder, [_in_context(before, t, after) for t in texts.values()])
    return sorted([*never, *hopeless, *texts])


def reach_findings(encoder: Encoder, ids: Sequence[int]) -> Iterator[Finding]:
    if not ids:
        return
    texts = [encoder.spelling.texts[token_id].decode(errors="ignore") for token_id in ids]
    # An entry of several visible characters makes the clearest example.
    shown = min(
        range(len(ids)), key=lambda n: (not texts[n].isprintable(), len(texts[n].strip()) < 2)
    )
    example = texts[shown].strip(" ") or texts[shown] or encoder.entries[ids[shown]]
    count = "1 entry" if len(ids) == 1 else f"{len(ids):,} entries"
    yield Finding(
        "unreachable",
        f"No text encodes to {count}, so a model never learns {'them' if ids[1:] else 'it'}. "
        f"The text of {excerpt(encoder.entries[ids[shown]])} (id {ids[shown]}) gives "
        f"{shown_tokens(encoder, example)}.",
        example,
    )


def _strike_off(texts: dict[int, str], encoder: Encoder, probes: Sequence[str]) -> None:
    """Encode the `probes`, and remove from `texts` every id that appears."""
    for token_id in set(chain.from_iterable(probe(encoder, probes))):
        texts.pop(token_id, None)


def _in_context(before: str, text: str, after: str) -> str:
    """Put a vocabulary entry's text between `before` and `after`.

    If `before` is empty, a space at the start of `text` is removed, because many tokenizers add a
    space to the start of their input.
    """
    return (before + text if before else text.removeprefix(" ")) + after


def _contexts(
    encoder: Encoder, letters: Sequence[str], left: Mapping[int, str]
) -> Iterator[tuple[str, str]]:
    """Yield `(before, after)` pairs of texts, between which to try encoding a vocabulary entry.

    The first pairs are letters, digits and punctuation. Later pairs are made from other entries.
    `left` holds the entries that no text has encoded to yet, and the caller removes entries from it
    between pairs.
    """
    first, second = letters[0], letters[-1]
    yield from product(("", " ", first, second), ("", first))
    yield from [("1", ""), ("", "1"), ("1", "1"), ("\n", ""), ("", "\n"), (first, " " + first)]
    yield from [("[", "]"), ("[", f"{first}]"), ("", "]"), ("§", ""), ("", "§"), ("A", "A")]
    yield from product(("", first), ("000", "987", "٣"))
    # Some pre-tokenizers keep an entry whole only next to similar text. An extension's pattern for
    # a notation is an example. So use similar entries as the context.
    newest = (text.decode(errors="ignore") for text in encoder.spelling.texts[-_LIKE_TRIES:])
    for like in sorted(newest, key=len)[-_NEWEST_TRIES:]:
        yield from [(f" {like.strip()}" * 3, ""), (like.strip() * 8, "")]
    in_vain = 0
    for like in sorted(left.values(), key=len)[-_LIKE_TRIES:]:
        count = len(left)
        yield from [(like * 8, ""), ("", f" {like.strip()}" * 3), (f"{like} ", f" {like.strip()}")]
        in_vain += count if len(left) == count else 0
        if in_vain > _LIKE_TRIES_IN_VAIN:
            break
    usual = Counter(filter(str.isalpha, "".join(left.values()))).most_common(_LIKE_TRIES)
    yield from ((letter * 8, "") for letter, _ in usual)
    rng = random.Random(0)
    for _ in range(min(_LAST_TRIES_EACH, _LAST_TRIES // max(len(left), 1))):
        before, after = (
            t.decode(errors="ignore") for t in rng.choices(encoder.spelling.texts, k=2)
        )
        yield before, rng.choice(("", after, after[:1]))


def _rare_letters(encoder: Encoder) -> list[str]:
    """Two letters that few entries contain, and that therefore seldom merge with nearby text."""
    everything = b"".join(encoder.spelling.texts).decode(errors="ignore")
    counts = np.bincount(np.frombuffer(everything.encode("utf-32-le"), np.uint32))
    # Keep only letters that can both start and continue a word. With any other letter, WordPiece
    # turns the whole word into an unknown token.
    letters = [chr(code) for code in np.argsort(counts, kind="stable") if counts[code]]
    letters = [letter for letter in letters if letter.islower()][:500]
    encoded = probe(encoder, [letter * 2 for letter in letters])
    usable = [
        letter
        for letter, ids in zip(letters, encoded, strict=True)
        if ids and encoder.unknown_id not in ids and letter.encode() in encoder.text_of(ids[-1])
    ]
    return usable[:2] or ["x"]


def _model_keeps(encoder: Encoder, token_id: int) -> bool:
    """Return False if a quick test proves that no text encodes to this vocabulary entry.

    For example, if BPE splits an entry's own text into two tokens, it does so in every context.
    """
    if not isinstance(encoder, TokenizersEncoder):
        return True
    model, settings = encoder.tokenizer.model, encoder.file["model"]
    marks_words = settings.get("continuing_subword_prefix") or settings.get("end_of_word_suffix")
    if any(token["id"] == token_id for token in encoder.file.get("added_tokens", ())):
        return True
    if marks_words and (encoder.file.get("pre_tokenizer") or {}).get("type") == "BertPreTokenizer":
        # This pre-tokenizer splits by single characters, whatever the context. A `##` piece is
        # written twice, to test that it can stand inside a word.
        entry = encoder.entries[token_id]
        inner = entry.removeprefix(settings.get("continuing_subword_prefix") or "")
        text = bare(entry, settings)
        return len(encoder.words(text if inner == entry else text + text)) == 1
    if marks_words or not isinstance(model, models.BPE | models.Unigram):
        return True
    try:
        return [token.id for token in model.tokenize(encoder.entries[token_id])] == [token_id]
    except Exception:  # It has a character that the model lacks, and there is no unknown token.
        return False


def _fits_in_text(spelled: bytes) -> bool:
    """Whether these bytes can occur inside valid UTF-8 text."""
    found = _UTF_8_PART.fullmatch(spelled)
    return bool(found and found["whole"].decode(errors="ignore").encode() == found["whole"])
