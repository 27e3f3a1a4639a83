"""For each entry of a new tokenizer, the rows of the model from which it starts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from toksweep.adapting.tokenizer_files import roles_in
from toksweep.errors import InputError
from toksweep.measuring.tokens.encoders import TokenizersEncoder
from toksweep.measuring.tokens.spelling import spelling_of
from toksweep.training.extension.base import Base
from toksweep.units.components import BYTE_ENTRIES, BYTE_LETTERS, Component
from toksweep.units.roles import roles

_WORD_START = "a"  # Text is put after this, so that a tokenizer adds no space of its own to it.


@dataclass(frozen=True)
class Origins:
    rows: list[list[int]]  # for each new id, the old rows of which it is the mean
    kept: int  # how many entries the model already had
    new_ids: dict[int, int]  # for each old id, the same entry or the token that has its role now
    roles: dict[str, int]  # the new id of each role that another token has taken over


def origins_of(
    new: TokenizersEncoder, new_roles: Mapping[str, str], old: Base, old_rows: int
) -> Origins:
    """A new special token starts from the old one with its role, as `</s>` does from `[SEP]`."""
    old_ids = {entry: n for entry, n in old.ids.items() if n < old_rows}
    if old.ids.keys() - old_ids.keys() - set(old.added_tokens):
        raise InputError(
            f"{old.name} has {len(old.ids):,} entries in its tokenizer.json, and embeddings for "
            f"only {old_rows:,}. Name the model with the tokenizer that it was trained with."
        )
    rows, kept = _rows_by_text(new, old, old_ids)
    # These tasks let `[CLS]` and `[SEP]` stand in for `<s>` and `</s>`, and the other way round.
    old_roles = roles(old.added_tokens, "masked") | roles_in(old.files)
    old_roles = {"bos": old_roles.get("cls", ""), "eos": old_roles.get("sep", "")} | old_roles
    successors, changed_roles = {}, {}
    for role, token in new_roles.items():
        new_id, old_id = new.tokenizer.token_to_id(token), old_ids.get(old_roles.get(role, ""))
        if new_id is None or token == old_roles.get(role):
            continue
        changed_roles[role] = new_id
        if old_id is not None:
            successors[old_id] = new_id
            if token not in old_ids:
                rows[new_id] = [old_id]
    return Origins(rows, len(kept), successors | kept, changed_roles)


def _rows_by_text(
    new: TokenizersEncoder, old: Base, old_ids: Mapping[str, int]
) -> tuple[list[list[int]], dict[int, int]]:
    """The old ids for each new id, and the new id of each old entry that the new tokenizer has.

    Equal entries need not mean the same text: `é` is one byte in a byte-level tokenizer, and `the`
    begins a word only in WordPiece. So each entry is also read as the old tokenizer would read it.
    """
    added = {token["id"]: token["content"] for token in new.file.get("added_tokens", ())}
    # The library gives some added tokens as they are normalized, and not as they are saved.
    entries = [added.get(n, entry) for n, entry in enumerate(new.entries)]
    texts, as_old = (_texts(entries, file, added) for file in (new.file, old.file))
    normalizes_alike = new.file.get("normalizer") == old.file["normalizer"]
    rows, kept, with_rows = [], {}, set(old_ids.values())
    for new_id, entry in enumerate(entries):
        is_spelled_alike = texts[new_id] == as_old[new_id]
        if is_spelled_alike and entry in old_ids:
            kept[old_ids[entry]] = new_id
            ids = [old_ids[entry]]
        elif new_id in added:  # Added tokens are plain text, and are never normalized as words.
            ids = old.ids_for(old.spelled(entry))
        elif is_spelled_alike and normalizes_alike:
            ids = old.ids_for(entry)
        else:
            ids = _ids_for_text(old, texts[new_id])
        rows.append([n for n in ids if n in with_rows] or [min(with_rows)])
    return rows, kept


def _texts(entries: Sequence[str], file: Component, added: Mapping[int, str]) -> list[bytes]:
    """What each entry spells in the middle of a line, to the tokenizer of this file."""
    texts = spelling_of(entries, file, added).texts
    if prefix := file["model"].get("continuing_subword_prefix"):
        pairs = zip(entries, texts, strict=True)
        texts = [text if entry.startswith(prefix) else b" " + text for entry, text in pairs]
    return [added[n].encode() if n in added else text for n, text in enumerate(texts)]


def _ids_for_text(old: Base, text: bytes) -> list[int]:
    try:
        words = list(_words(old, text.decode()))
    except UnicodeDecodeError:  # The entry holds a part of a character.
        if old.is_byte_level:
            return old.ids_for("".join(BYTE_LETTERS[byte] for byte in text))
        in_bytes = [BYTE_ENTRIES[byte] for byte in text]
        return [old.ids[entry] for entry in in_bytes if entry in old.ids] or old.ids_for("")
    # A tokenizer that drops whitespace may still have an entry for it.
    return [n for word in words or [old.spelled(text.decode())] for n in old.ids_for(word)]


def _words(old: Base, text: str) -> Iterator[str]:
    first, *others = old.words(_WORD_START + text) or [""]
    # An accent may have joined the letter before it, and then only the space can be taken off.
    start = "".join(old.words(_WORD_START))
    if continuation := first.removeprefix(start if first.startswith(start) else start[:-1]):
        yield old.model.continuing_prefix + continuation
    yield from others
