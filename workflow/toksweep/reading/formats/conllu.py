"""CoNLL-U treebanks, read by conllu. A record is a sentence, or one of its fields, such as upos."""

from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from toksweep.config.schema import Corpus
from toksweep.errors import InputError
from toksweep.reading.columns import Item, column_index, label_indexes
from toksweep.reading.decoding import as_file, decoded_lines
from toksweep.reading.log import ReadingLog

# A treebank's own fields come first, so that a number means what it means there.
_FIELDS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_COLUMNS = [*_FIELDS, "text", "sent_id", "document"]


def read(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    import conllu
    from conllu.exceptions import ParseException

    chosen = [_COLUMNS[column_index(str(path), _COLUMNS, c)] for c in corpus.columns or ["text"]]
    labels = ["" if n is None else _COLUMNS[n] for n in label_indexes(str(path), _COLUMNS, corpus)]
    log.took(path.name, f"CoNLL-U, the {' and '.join(chosen)} of each sentence")
    lines = (f"{line}\n".encode() for line in decoded_lines(path, corpus.encoding))
    as_written = dict.fromkeys(_FIELDS[1:], lambda cells, n: cells[n])
    sentences = conllu.parse_incr(TextIOWrapper(as_file(lines), "utf-8"), field_parsers=as_written)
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
        cause = f"it has no field {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{path}, sentence {number + 1}: not valid CoNLL-U ({cause.rstrip('.')}). "
            "Repair it, or set corpus.format."
        ) from None


def _column(sentence: Any, name: str, document: str) -> str:
    if name == "document":
        return document
    if name == "sent_id":
        return sentence.metadata.get(name) or ""
    if name == "text":
        return sentence.metadata.get(name) or _spelled_out(sentence)
    return " ".join(str(word[name]) for word in sentence if isinstance(word["id"], int))


def _spelled_out(sentence: Any) -> str:
    """A range such as 2-3 is how its words are written, and a number such as 2.1 is unwritten."""
    text, written_up_to = "", 0
    for word in sentence:
        first, kind, last = (word["id"], "-", 0) if isinstance(word["id"], int) else word["id"]
        if kind == "-" and first > written_up_to:
            text += word["form"] + " " * ("SpaceAfter=No" not in word.get("misc", ""))
            written_up_to = last
    return text.rstrip(" ")
