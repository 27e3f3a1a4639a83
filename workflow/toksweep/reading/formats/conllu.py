"""CoNLL-U treebanks, read by conllu. A record is a sentence, or one of its fields, such as upos."""

import re
from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from toksweep.config.schema import Corpus
from toksweep.errors import InputError
from toksweep.reading.columns import Item, column_index, label_columns
from toksweep.reading.decoding import as_file, decoded_lines
from toksweep.reading.log import ReadingLog

_FIELDS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_FROM_COMMENTS = ["text", "sent_id", "document"]
_DECLARATION = re.compile(r"#\s*global\.columns\s*=(.*)")  # CoNLL-U Plus names its own fields.


def read(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    import conllu
    from conllu.exceptions import ParseException

    first_line = next(filter(str.strip, decoded_lines(path, corpus.encoding)), "")
    fields = _declared(first_line) or _FIELDS
    chosen = [_named(path, fields, column, "column") for column in corpus.columns or ["text"]]
    labels = [_named(path, fields, c, key) if c else "" for key, c in label_columns(corpus).items()]
    log.took(path.name, f"CoNLL-U, the {' and '.join(chosen)} of each sentence")
    lines = (f"{line}\n".encode() for line in _lines_with_ids(path, corpus, fields))
    sentences = conllu.parse_incr(
        TextIOWrapper(as_file(lines), "utf-8"),
        fields=fields if "id" in fields else ["id", *fields],
        field_parsers={name: lambda cells, n: cells[n] for name in fields if name != "id"},
    )
    number, document = 0, ""
    try:
        for sentence in sentences:
            if any(key.startswith("newdoc") for key in sentence.metadata):
                document = sentence.metadata.get("newdoc id") or f"{path.name}:{number + 1}"
            if None in (ids := [word["id"] for word in sentence]):
                raise ParseException("a word has no number")
            if ids.count(1) > 1:
                raise ParseException("a blank line is missing before the next sentence")
            texts = [_column(sentence, name, document) for name in chosen]
            cells = [name and _column(sentence, name, document) for name in labels]
            yield Item(number := number + 1, texts, *cells)
    except (ParseException, KeyError) as error:
        cause = f"a word has no field {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{path}, sentence {number + 1}: not valid CoNLL-U ({cause.rstrip('.')}). "
            "Repair it, or set corpus.format."
        ) from None


def _declared(line: str) -> list[str]:
    declaration = _DECLARATION.match(line)
    return declaration[1].lower().split() if declaration else []


def _named(path: Path, fields: list[str], column: str, key: str) -> str:
    """The name of the CoNLL-U field that `column` selects, by name or by number.

    The fields `text`, `sent_id` and `document` come from comment lines, so they have no number.
    """
    names = fields if column.isdecimal() else list(dict.fromkeys(fields + _FROM_COMMENTS))
    return names[column_index(str(path), names, column, key)]


def _lines_with_ids(path: Path, corpus: Corpus, fields: list[str]) -> Iterator[str]:
    """Yield the file's lines. If it has no ID column, put a number before each word's line.

    Without the number, the line for the token `#` would be read as a comment.
    """
    for number, line in enumerate(decoded_lines(path, corpus.encoding), 1):
        is_comment = line.startswith("#") and not 0 < line.count("\t") == len(fields) - 1
        if is_comment and (declared := _declared(line)):
            if declared != fields:
                raise InputError(
                    f"{path}, line {number}: global.columns changes the fields, which only the "
                    "first line may do. Save each part as a file of its own."
                )
        elif is_comment or "id" in fields or not line.strip():
            yield line
        else:
            yield f"{number}\t{line}"


def _column(sentence: Any, name: str, document: str) -> str:
    if name == "document":
        return document
    if name == "sent_id":
        return sentence.metadata.get(name) or ""
    if name == "text":
        return sentence.metadata.get(name) or _spelled_out(sentence)
    return " ".join(_field(word, name) for word in sentence if isinstance(word["id"], int))


def _field(word: Any, name: str) -> str:
    if (value := word.get(name)) is None:
        raise KeyError(name)
    return str(value)


def _spelled_out(sentence: Any) -> str:
    """Rebuild a sentence's text from its words.

    An ID such as 2-3 gives the written form of words 2 and 3, and replaces them. An ID such as 2.1
    is a word that is only implied, and is skipped.
    """
    text, written_up_to = "", 0
    for word in sentence:
        first, kind, last = (word["id"], "-", 0) if isinstance(word["id"], int) else word["id"]
        if kind == "-" and first > written_up_to:
            is_joined = "SpaceAfter=No" in (word.get("misc") or "").split("|")
            text += _field(word, "form") + ("" if is_joined else " ")
            written_up_to = last
    return text.rstrip(" ")
