"""Save files and read them as a corpus, for the readers' tests."""

from toksweep.config.schema import Config, Corpus
from toksweep.reading.log import ReadingLog
from toksweep.reading.sources import main_records


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def records_and_reading(path, **settings):
    log = ReadingLog()
    records = list(main_records(Config(corpus=Corpus(path=[str(path)], **settings)), log))
    return records, log.reading()


def read_file(folder, name, content, **settings):
    save(folder, {name: content})
    return records_and_reading(folder / name, **settings)


def exactly(folder, name, content, **settings):
    return [record.text for record in read_file(folder, name, content, **settings)[0]]
