"""Turn a typed value of JSON or Parquet into text."""

import json

from toksweep.config.decoding import SET_ENCODING, is_unicode
from toksweep.errors import InputError, excerpt


def as_text(value: object, place: str, encoding: str | None = None, key: str = "column") -> str:
    """A list is a sequence of units, which a space joins."""
    if value is None or isinstance(value, str):
        text = value or ""
    else:
        parts = value if isinstance(value, list) else [value]
        if any(isinstance(part, list | dict | tuple) for part in parts):
            raise InputError(f"{place}: {excerpt(value)} is not text. Choose another corpus.{key}.")
        text = " ".join(_spelled(part, place, encoding) for part in parts if part is not None)
    if not is_unicode(text):
        raise InputError(f"{place}: half of a surrogate pair is not text. Repair or remove it.")
    return text


def holds_sentences(value: object) -> bool:
    """Whether half of a list's items have several words, and so are unlikely to be units."""
    if not isinstance(value, list):
        return False
    spaced = sum(isinstance(part, str) and " " in part.strip() for part in value)
    return spaced >= len(value) / 2 > 0


def joined_warning(place: str) -> str:
    return (
        f"{place} holds a list of texts, which spaces joined into one sequence. "
        "If each is a sequence, put each in a record of its own."
    )


def _spelled(value: object, place: str, encoding: str | None) -> str:
    if not isinstance(value, bytes):
        return json.dumps(value) if isinstance(value, bool) else str(value)
    try:
        return value.decode(encoding or "utf-8")
    except UnicodeError:
        raise InputError(
            f"{place}: not valid {encoding or 'utf-8'}. Choose another corpus.column, or if this "
            f"one is text: {SET_ENCODING}"
        ) from None
