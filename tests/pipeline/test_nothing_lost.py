"""A run never overwrites what is the user's, and repairs what is its own."""

import json
import shutil

import pytest

from driving import (
    ONE,
    command,
    flags,
    motif_lines,
    results_of,
    scheduled,
    stamps,
    write_corpus,
)
from toksweep.errors import InputError
from toksweep.pipeline import steps
from toksweep.pipeline.start import make_request, started

pytestmark = pytest.mark.xdist_group("nothing lost")


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("done")
    write_corpus(folder / "corpus.txt")
    scheduled(folder, **ONE)
    command("best", "results/corpus", "--refit", cwd=folder)
    return folder


@pytest.fixture
def project(done, tmp_path):
    return shutil.copytree(done, tmp_path / "project")


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--corpus de/corpus.txt", "holds the sweep of"),
        ("--corpus de/corpus.txt --corpus corpus.txt", "holds the sweep of"),
        ("de/corpus.yaml", "holds the sweep of"),
        ("--corpus results/corpus/corpus/train.txt --set name=corpus", "would overwrite it"),
        ("--corpus link/corpus.txt", "would overwrite it"),
        ("results/corpus/best/config.yaml --set name=corpus", "would overwrite it"),
        ("--corpus corpus.txt --set baselines=[results/corpus/best]", "would overwrite it"),
        ("--corpus corpus.txt --set name=theirs", "not a sweep's"),
    ],
)
def test_a_run_that_would_lose_something_is_refused(project, arguments, message):
    for folder in ("de", "link", "results/theirs"):
        (project / folder).mkdir()
    write_corpus(project / "de" / "corpus.txt", motif_lines(seed=1))
    (project / "de" / "corpus.yaml").write_text("corpus: corpus.txt")
    (project / "link" / "corpus.txt").symlink_to(project / "results/corpus/corpus/train.txt")
    (project / "results/theirs/manifest.json").write_text('{"format_version": 1, "app": "other"}')
    before = contents(project)
    assert message in command("run", *arguments.split(), cwd=project, status=2).stderr
    assert contents(project) == before


def test_a_name_that_the_user_chose_lets_another_corpus_take_the_folder(project):
    other = write_corpus(project / "other.txt", motif_lines(seed=1))
    request = make_request([], [str(other)], {"name": "corpus"}, project / "results")
    assert request.layout.folder == project / "results" / "corpus"


def test_a_renamed_corpus_gets_its_new_name_and_trains_nothing(project):
    folder = project / "results" / "corpus"
    before = stamps(folder)
    (project / "corpus.txt").rename(project / "renamed.txt")
    words = ["run", "--corpus", "renamed.txt", *flags(ONE | {"name": "corpus"})]
    command(*words, cwd=project, snakemake=True)
    assert "renamed.txt" in (folder / "report.html").read_text()
    assert stamps(folder) == before


def truncate(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


@pytest.mark.parametrize(
    "files",
    [
        ["leaderboard.csv", "verdict.json", "best/tokenizer.json", "best/full/choice.json"],
        ["variants/atomic-bpe-tokenizers-600/buckets.npy", "corpus/summary.json"],
        ["manifest.json", "corpus/test.marked"],
    ],
    ids=lambda files: files[0],
)
def test_a_damaged_result_gives_no_traceback_and_run_repairs_it(done, project, files):
    folder = project / "results" / "corpus"
    for file in files:
        truncate(folder / file)
    assert "Run the sweep again" in command("best", folder, cwd=project, status=2).stderr
    scheduled(project, **ONE)
    assert results_of(folder) == results_of(done / "results" / "corpus")
    assert json.loads((folder / "best" / "full" / "choice.json").read_text())["variant"]


def test_a_corpus_that_changes_after_the_start_is_not_recorded_under_its_old_digest(corpus):
    request = make_request([], [str(corpus)], ONE, corpus.parent / "results")
    with started(request):
        write_corpus(corpus, motif_lines(seed=1))
        with pytest.raises(InputError, match="changed while the sweep was running"):
            steps.prepare(request)
    assert not request.layout.corpus_digests.exists()


def test_an_edited_corpus_removes_old_variants_but_not_the_users_copy_of_one(project):
    variants = project / "results" / "corpus" / "variants"
    shutil.copytree(variants / "atomic-bpe-tokenizers-600", variants / "my copy")
    corpus = write_corpus(project / "corpus.txt", motif_lines(seed=1))
    request = make_request([], [str(corpus)], ONE, project / "results")
    with started(request):
        steps.prepare(request)
    assert [folder.name for folder in variants.iterdir()] == ["my copy"]


def test_writing_elsewhere_changes_nothing_in_the_sweep(project):
    folder = project / "results" / "corpus"
    shutil.rmtree(folder / ".state")
    before = contents(folder)
    command("best", folder, "--write", "elsewhere", "--refit", cwd=project)
    assert (project / "elsewhere" / "full" / "tokenizer.json").exists()
    assert contents(folder) == before
