"""Read a corpus's files as records, each by its format and with its labels."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from toksweep.config.schema import Config, Corpus, Generator
from toksweep.errors import InputError, excerpt
from toksweep.reading.columns import Item, label_columns
from toksweep.reading.decoding import NotTextError
from toksweep.reading.formats import FORMATS, Format, file_format, refuse_documents
from toksweep.reading.generators import generate
from toksweep.reading.labels import Length, check_alignment, file_labels
from toksweep.reading.log import ReadingLog
from toksweep.reading.paths import is_code, main_files


class Record(NamedTuple):
    """One text of the corpus, whole, with its line breaks and indents."""

    text: str
    source: str
    number: int
    group: str = ""
    # Records with the same label share a split. It comes from corpus.keep_together or, without
    # that, joins the texts of one row or conversation.
    together: str = ""
    counted_in: str = "line"  # what `number` counts

    @property
    def place(self) -> str:
        return f"{self.source}, {self.counted_in} {self.number}"


def main_records(config: Config, log: ReadingLog | None = None) -> Iterator[Record]:
    """The records of the corpus, without the user's own validation and test files."""
    log = log or ReadingLog()
    log.is_lowercased = "lowercase" in config.preprocess
    if config.corpus.generator:
        return _generated(config.corpus.generator, config, log)
    return read_files(main_files(config.corpus, log), config.corpus, log)


def read_files(
    files: Sequence[Path], corpus: Corpus, log: ReadingLog | None = None
) -> Iterator[Record]:
    """Records with no text are counted, not yielded. A label that is asked for is never empty."""
    log = log or ReadingLog()
    by_file, by_line = corpus.group == "file", corpus.keep_together == "line"
    main = main_files(corpus) if by_file or by_line else []
    labels = file_labels(files, main) if by_file else {}
    # Line 1 of a validation file is no translation of line 1 of a training file.
    part = f"{files[0].name}:" if main and files and files[0] not in main else ""
    one_file = len(corpus.path) == 1 and Path(corpus.path[0]).is_file()
    lengths = []
    for file in files:
        form = FORMATS[file_format(file, corpus)]
        if not one_file and is_code(file) and form is FORMATS["text"]:
            items = _code_items(file, corpus, log)
        else:
            items = _items(file, form, corpus, log)
        source, lines, filled = str(file), 0, 0
        group = labels.get(file, "")
        for position, item in enumerate(items, 1):
            if not (texts := list(filter(str.strip, item.texts))):
                log.count(f"{form.item} with no text")
                continue
            lines, filled = position, filled + 1
            if corpus.group and not by_file:
                group = _group(item, f"{source}, {form.counted_in} {item.number}", corpus.group)
            together = (
                f"{part}{position}" if by_line else _together(item, texts, group, corpus, log)
            )
            log.first_sequence = log.first_sequence or texts[0]
            for text in texts:
                yield Record(text, source, item.number, group, together, form.counted_in)
        if not filled:
            log.files_passed_over.append(file.name)
        lengths.append(Length(file, lines, filled))
    if by_line:
        check_alignment(lengths, log)


def _items(file: Path, form: Format, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    if corpus.record not in (None, "line") and form is not FORMATS["text"]:
        raise InputError(
            f"{file} is read as {file_format(file, corpus)}, and corpus.record={corpus.record} is "
            "for plain text. Unset it, or read the file as text: --set corpus.format=text"
        )
    if not form.is_binary:
        refuse_documents(file, corpus)
    return form.read(file, corpus, log)


def _code_items(file: Path, corpus: Corpus, log: ReadingLog) -> Iterable[Item]:
    """Large repositories hold a few files that are not valid text, so those are left out."""
    whole = replace(corpus, record=corpus.record or "file")
    try:
        return list(_items(file, FORMATS["text"], whole, log))
    except NotTextError:
        log.files_not_text.append(file.name)
        return []


def _group(item: Item, place: str, column: str) -> str:
    if not (label := _label(item.group)):
        raise InputError(
            f"{place}: the column {excerpt(column)} is empty, so the text has no group "
            "(corpus.group). Fill it in."
        )
    return label


def _together(item: Item, texts: list[str], group: str, corpus: Corpus, log: ReadingLog) -> str:
    """The label that keeps a row's texts in one split, with any related rows.

    A row whose label is empty, such as a molecule with no scaffold, joins only the rows equal to
    it.
    """
    if not corpus.keep_together:
        if len(texts) == 1:
            return ""
        # The group goes into the label, since rows of different groups that share a label are taken
        # for translations.
        texts = [group, *texts]
    elif label := _label(item.together):
        return label
    else:
        log.warn(
            f"some rows have nothing in the column {excerpt(corpus.keep_together)} "
            "(corpus.keep_together), and each was split on its own."
        )
    return hashlib.blake2b("\0".join(texts).encode(), digest_size=8).hexdigest()


def _label(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


def _generated(generator: Generator, config: Config, log: ReadingLog) -> Iterator[Record]:
    corpus = config.corpus
    source = f"the {generator.kind} generator"
    for key, column in label_columns(corpus).items():
        if column:
            raise InputError(f"{source} has no column {excerpt(column)}. Unset corpus.{key}.")
    group = generator.kind if corpus.group else ""
    for number, text in enumerate(generate(generator, config.seed), 1):
        log.first_sequence = log.first_sequence or text
        yield Record(text, source, number, group, str(number) if corpus.keep_together else "")
