"""Decide which of a model's embedding rows initialise each entry of a new tokenizer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from toksweep.adapting.tokenizer_files import roles_in
from toksweep.errors import InputError
from toksweep.measuring.tokens.encoders import TokenizersEncoder
from toksweep.measuring.tokens.spelling import spelling_of
from toksweep.training.extension.base import Base
from toksweep.units.components import BYTE_ENTRIES, BYTE_LETTERS, Component
from toksweep.units.roles import roles

# Put before text that is encoded, so that the tokenizer does not add a leading space to it.
_WORD_START = "a"


@dataclass(frozen=True)
class Origins:
    """How the entries of a new tokenizer correspond to the embedding rows of the old model."""

    rows: list[list[int]]  # for each new id, the old rows to average
    kept: int  # how many entries the model already had
    new_ids: dict[int, int]  # for each old id, the new id of the same entry or of its role's token
    roles: dict[str, int]  # the new id for each role, such as "eos", whose token has changed


def origins_of(
    new: TokenizersEncoder, new_roles: Mapping[str, str], old: Base, old_rows: int
) -> Origins:
    """Match each entry of the new tokenizer to the old embedding rows that will initialise it.

    A new special token takes the row of the old token with the same role. For example, `</s>` takes
    the row of `[SEP]`.
    """
    old_ids = {entry: n for entry, n in old.ids.items() if n < old_rows}
    if old.ids.keys() - old_ids.keys() - set(old.added_tokens):
        raise InputError(
            f"{old.name} has {len(old.ids):,} entries in its tokenizer.json, and embeddings for "
            f"only {old_rows:,}. Name the model with the tokenizer that it was trained with."
        )
    rows, kept = _rows_by_text(new, old, old_ids)
    # Treat `[CLS]` and `[SEP]` as equivalent to `<s>` and `</s>`, in both directions.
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
    """Match new entries to old ids by the text that they represent.

    Returns the old ids for each new id, and a map from old id to new id for the entries that both
    tokenizers have. Equal strings are not enough: the entry `é` is a single byte in a byte-level
    tokenizer, and `the` implies the start of a word only in WordPiece.
    """
    added = {token["id"]: token["content"] for token in new.file.get("added_tokens", ())}
    entries = new.saved_entries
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
    """The bytes that each entry represents in the middle of a line, for the tokenizer `file`."""
    texts = spelling_of(entries, file, added).texts
    if prefix := file["model"].get("continuing_subword_prefix"):
        pairs = zip(entries, texts, strict=True)
        texts = [text if entry.startswith(prefix) else b" " + text for entry, text in pairs]
    return [added[n].encode() if n in added else text for n, text in enumerate(texts)]


def _ids_for_text(old: Base, text: bytes) -> list[int]:
    try:
        words = list(_words(old, text.decode()))
    except UnicodeDecodeError:  # The entry holds only some of a character's bytes.
        if old.is_byte_level:
            return old.ids_for("".join(BYTE_LETTERS[byte] for byte in text))
        in_bytes = [BYTE_ENTRIES[byte] for byte in text]
        return [old.ids[entry] for entry in in_bytes if entry in old.ids] or old.ids_for("")
    # If pre-tokenizing drops the text, as it may whitespace, look the text up directly.
    return [n for word in words or [old.spelled(text.decode())] for n in old.ids_for(word)]


def _words(old: Base, text: str) -> Iterator[str]:
    first, *others = old.words(_WORD_START + text) or [""]
    # Remove the leading "a". If an accent has merged with it, remove only what comes before it.
    start = "".join(old.words(_WORD_START))
    if continuation := first.removeprefix(start if first.startswith(start) else start[:-1]):
        yield old.model.continuing_prefix + continuation
    yield from others
