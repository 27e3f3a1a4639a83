"""Read a corpus's files, and yield each record with its text, its place and its group."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from toksweep.config.schema import FILE_KEYS, Config, Corpus, Generator
from toksweep.errors import InputError, excerpt
from toksweep.reading.columns import Item, label_columns
from toksweep.reading.decoding import NotTextError
from toksweep.reading.formats import FORMATS, Format, file_format, refuse_documents
from toksweep.reading.generators import generate
from toksweep.reading.labels import check_alignment, file_labels
from toksweep.reading.log import Length, ReadingLog
from toksweep.reading.paths import find_files, is_code, main_files
from toksweep.reading.spans import Span
from toksweep.store.corpus import HELD_OUT, SPLITS

_GENERATED_UNIT_BYTES = 5


class Record(NamedTuple):
    """One text of the corpus, whole, with its line breaks and indents."""

    text: str
    source: str
    number: int
    group: str = ""
    # Records with the same `together` go to the same split. The value comes from
    # corpus.keep_together. Without that setting, the texts of one row or conversation share one.
    together: str = ""
    counted_in: str = "line"  # what `number` counts

    @property
    def place(self) -> str:
        return f"{self.source}, {self.counted_in} {self.number}"


def corpus_spans(corpus: Corpus, log: ReadingLog) -> list[Span]:
    """Every file of every source, with the user's own validation and test files last."""
    spans = []
    if generator := corpus.generator:
        spans.append(Span("", generator.lines * generator.units_per_line * _GENERATED_UNIT_BYTES))
    for name, source in corpus.by_source.items():
        main = main_files(source, log)
        if source.path and not main:
            raise all_held_out(", ".join(source.path))
        spans += _spans(main, main, "train", name, source)
        for split in HELD_OUT:
            spans += _spans(find_files(getattr(source, split)), main, split, name, source)
    return sorted(spans, key=lambda span: SPLITS.index(span.split))


def all_held_out(corpus_name: str) -> InputError:
    return InputError(
        f"{corpus_name}: all of this corpus is also corpus.validation or corpus.test, so none of "
        "it is left to train on. Unset that, and a tenth is held out for you."
    )


def main_records(
    config: Config, log: ReadingLog | None = None, split: str = "train"
) -> Iterator[Record]:
    """Yield the records of the corpus's main files, those in corpus.path.

    If `split` is `validation` or `test`, read the files that the user gave for that split instead.
    """
    log = log or ReadingLog()
    for span in corpus_spans(config.corpus, log if split == "train" else ReadingLog()):
        if span.split == split:
            yield from read_span(span, config, log)
    check_alignment(log)


def read_files(files: Sequence[Path], corpus: Corpus) -> Iterator[Record]:
    """Read these files with the top-level `corpus` settings, such as corpus.encoding.

    Settings under corpus.sources are not applied.
    """
    main = main_files(corpus) if corpus.group == "file" else []
    for span in _spans(files, main, "train", "", corpus):
        yield from _file_records(span, corpus, ReadingLog())


def read_span(span: Span, config: Config, log: ReadingLog) -> Iterator[Record]:
    """The records of one file or slice. Records with no text are left out, and counted."""
    log.is_lowercased = "lowercase" in config.preprocess
    if config.corpus.generator and not span.file:
        return _generated(config.corpus.generator, config, log)
    read = _records_of_source if span.source else _file_records
    return read(span, config.corpus.by_source[span.source], log)


def is_one_record(file: Path, corpus: Corpus) -> bool:
    """Whether to read the whole file as a single record.

    This is true of source code, unless the user gave that one file as the entire corpus.
    """
    if not is_code(file) or file_format(file, corpus) != "text":
        return False
    return len(corpus.path) != 1 or not Path(corpus.path[0]).is_file()


def _spans(
    files: Sequence[Path], main: Sequence[Path], split: str, source: str, corpus: Corpus
) -> list[Span]:
    labels = file_labels(files, main) if corpus.group == "file" else {}
    return [Span(str(f), f.stat().st_size, split, source, labels.get(f, source)) for f in files]


def _records_of_source(span: Span, corpus: Corpus, log: ReadingLog) -> Iterator[Record]:
    with advice_for(span.source):
        yield from _file_records(span, corpus, log)


@contextmanager
def advice_for(source: str) -> Iterator[None]:
    """Rewrite `corpus.KEY` as `corpus.sources.SOURCE.KEY` in any InputError from the block."""
    try:
        yield
    except InputError as error:
        if re.fullmatch(r"[\w-]+", source):  # --set cannot name any other source.
            setting = rf"(?<![\w/])corpus\.(?=(?:{'|'.join(FILE_KEYS)})\b)"
            error.args = (re.sub(setting, f"corpus.sources.{source}.", str(error)),)
        raise


def _file_records(span: Span, corpus: Corpus, log: ReadingLog) -> Iterator[Record]:
    file, group = span.path, span.group
    form = FORMATS[file_format(file, corpus)]
    if is_one_record(file, corpus):
        items = _code_items(span, corpus, log)
    else:
        items = _items(span, form, corpus, log)
    group_column, by_line = label_columns(corpus)["group"], corpus.keep_together == "line"
    # Line 1 of a validation file is no translation of line 1 of a training file.
    prefix = "" if span.split == "train" else f"{span.split}:"
    lines = filled = 0
    for position, item in enumerate(items, 1):
        if not (texts := list(filter(str.strip, item.texts))):
            log.count(f"{form.item} with no text")
            continue
        if not filled:
            log.saw(texts[0])
        lines, filled = position, filled + 1
        if group_column:
            group = _group(item, f"{file}, {form.counted_in} {item.number}", group_column)
        if by_line:
            together = f"{prefix}{position}"
        elif len(texts) > 1 or corpus.keep_together:
            together = _together(item, texts, group, corpus, log)
        else:
            together = ""
        for text in texts:
            yield Record(text, span.file, item.number, group, together, form.counted_in)
    if not filled and not span.is_slice:
        log.files_passed_over.append(file.name)
    if by_line:
        log.lengths.append(Length(span.file, span.split, lines, filled))


def _items(span: Span, form: Format, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    file = span.path
    if corpus.record not in (None, "line") and form is not FORMATS["text"]:
        raise InputError(
            f"{file} is read as {file_format(file, corpus)}, and corpus.record={corpus.record} is "
            "for plain text. Unset it, or read the file as text: --set corpus.format=text"
        )
    if not form.is_binary:
        refuse_documents(file, corpus)
    return form.read(file, corpus, log, span) if span.is_slice else form.read(file, corpus, log)


def _code_items(span: Span, corpus: Corpus, log: ReadingLog) -> Iterable[Item]:
    """Read a file of code, or skip it if it is not valid text, which is common in repositories."""
    whole = replace(corpus, record=corpus.record or "file")
    try:
        return list(_items(span, FORMATS["text"], whole, log))
    except NotTextError:
        log.files_not_text.append(span.path.name)
        return []


def _group(item: Item, place: str, column: str) -> str:
    if not (label := _label(item.group)):
        raise InputError(
            f"{place}: the column {excerpt(column)} is empty, so the text has no group "
            "(corpus.group). Fill it in."
        )
    return label


def _together(item: Item, texts: list[str], group: str, corpus: Corpus, log: ReadingLog) -> str:
    """A key for this row. Texts with the same key go to the same split (train, validation, test).

    The key is the row's cell in the column that corpus.keep_together names. If there is no such
    cell, or it is empty, the key is a hash of the row's texts.
    """
    if not corpus.keep_together:
        # Hash the group too. Otherwise equal rows in two groups would get the same value, and be
        # treated as translations of each other.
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
        log.saw(text)
        yield Record(text, source, number, group, str(number) if corpus.keep_together else "")
