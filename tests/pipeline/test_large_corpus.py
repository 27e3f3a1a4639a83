"""The jobs that read a corpus in parts. A few kilobytes are made to count as large."""

import os

import pytest

from driving import ONE, motif_lines, scheduled, swept, write_corpus
from toksweep.errors import InputError
from toksweep.pipeline import steps
from toksweep.pipeline.bytes_read import BytesRead
from toksweep.pipeline.start import make_request, started
from toksweep.reading import parts


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "SMALL_CORPUS_BYTES", 15_000)


def stored(folder):
    return {file.name: file.read_bytes() for file in (folder / "corpus").iterdir()}


def test_jobs_give_what_one_process_gives_and_go_on_where_they_stopped(
    tmp_path, corpus, monkeypatch
):
    folder = scheduled(tmp_path, "--", ".state/parts/1.survey.json", **ONE).folder
    finished = (folder / ".state/parts/1.survey.json").stat().st_mtime_ns
    scheduled(tmp_path, "--cores", "2", "--", "corpus/digests.json", **ONE)
    assert (folder / ".state/parts/1.survey.json").stat().st_mtime_ns == finished
    assert len(list(folder.glob("logs/draw/*"))) == 3
    assert not list(folder.glob(".state/parts/*.draw.json"))
    monkeypatch.undo()
    assert stored(swept(tmp_path, **ONE, name="whole").folder) == stored(folder)


def test_the_bytes_read_are_counted_while_they_hold(tmp_path, corpus):
    request = make_request([], [str(corpus)], ONE, tmp_path)
    read, size = BytesRead(request), corpus.stat().st_size
    assert read.describe(read.now()) == f"Reading the corpus: 0 bytes of {size / 1000:.0f} kB"
    with started(request):
        steps.survey(request, "0")
        assert read.now() == size // 3
        steps.survey(request, "1")
        steps.survey(request, "2")
    assert read.describe(read.now()).startswith("Drawing a sample: 0 bytes of")
    write_corpus(corpus, motif_lines(seed=1))
    assert BytesRead(make_request([], [str(corpus)], ONE, tmp_path)).now() == 0


def test_an_edit_that_keeps_the_size_and_the_time_is_noticed(tmp_path, corpus):
    request, before = make_request([], [str(corpus)], ONE, tmp_path), corpus.stat()
    corpus.write_bytes(corpus.read_bytes().replace(b"A", b"E"))
    os.utime(corpus, ns=(before.st_atime_ns, before.st_mtime_ns))
    with started(request), pytest.raises(InputError, match="changed while the sweep was running"):
        steps.survey(request, "0")
