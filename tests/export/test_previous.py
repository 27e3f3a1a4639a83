"""No winner is lost: what best/ held moves to previous/<n>/ before anything in it changes."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from driving import ONE, command, motif_lines, require, swept, write_corpus
from toksweep.pipeline import steps

pytestmark = pytest.mark.xdist_group("previous")

SWEEP = Path("results", "corpus")
SMALLER = ONE | {"sweep.vocab_sizes": [560]}
TEMPLATE = {"chat_template": "{{ messages }}"}
CONFIRM = {"confirm.enabled": True, "confirm.seeds": 2, "confirm.epochs": 1, "confirm.width": 8}
CONFIRM |= {"confirm.train_units": 200, "confirm.layers": 1}


def held_in(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


class Project:
    """A sweep whose best/ has a refit and files of the user's."""

    def __init__(self, folder):
        self.folder = folder
        self.best, self.previous = folder / SWEEP / "best", folder / SWEEP / "previous"
        write_corpus(folder / "corpus.txt")
        swept(folder, **ONE)
        command("best", SWEEP, "--refit", cwd=folder)
        (self.best / "checkpoint").mkdir()
        (self.best / "checkpoint" / "model.safetensors").write_text("weights")
        (self.best / ".notes").write_text("notes")
        self.before = held_in(self.best)

    def assert_kept(self, run):
        assert [folder.name for folder in self.previous.iterdir()] == ["1"]
        assert held_in(self.previous / "1") == self.before
        assert run.stderr.count(f"kept in {self.previous / '1'}\n") == 1


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("previous"))
    return project, shutil.copytree(project.folder, tmp_path_factory.mktemp("copy") / "project")


@pytest.fixture
def project(original):
    """It is restored in place, since best/config.yaml names the corpus by its whole path."""
    project, copy = original
    shutil.rmtree(project.folder)
    shutil.copytree(copy, project.folder)
    project.before = held_in(project.best)
    return project


def test_what_changes_nothing_adds_nothing(project):
    runs = [
        swept(project.folder, **ONE),
        command("best", SWEEP, "--write", SWEEP / "best", "--refit", cwd=project.folder),
    ]
    assert not project.previous.exists()
    assert held_in(project.best) == project.before
    assert not any("previous" in run.stdout + run.stderr for run in runs)


@pytest.mark.parametrize("settings", [SMALLER, ONE | {"model.task": "causal"}])
def test_other_settings(project, settings):
    project.assert_kept(swept(project.folder, **settings))
    assert held_in(project.best)["tokenizer.json"] != project.before["tokenizer.json"]
    assert not (project.best / "full").exists()


def test_other_text_and_each_change_gets_the_next_number(project):
    write_corpus(project.folder / "corpus.txt", motif_lines(seed=1))
    project.assert_kept(swept(project.folder, **ONE))
    second = held_in(project.best)
    (project.previous / "1").rename(project.previous / "9")
    (project.previous / "my favourite").mkdir()
    assert str(project.previous / "10") in swept(project.folder, **SMALLER).stderr
    assert held_in(project.previous / "10") == second
    assert held_in(project.previous / "9") == project.before


def test_no_winner_and_then_a_winner_again(project):
    impossible = ONE | {"select.require.fertility": {"max": 0.01}}
    project.assert_kept(swept(project.folder, status=1, **impossible))
    assert held_in(project.best).keys() == {"choice.json"}
    swept(project.folder, **ONE)
    assert [folder.name for folder in project.previous.iterdir()] == ["1"]


@pytest.mark.parametrize("folder", [".", "full"])
def test_an_edit(project, folder):
    file = project.best / folder / "tokenizer_config.json"
    file.write_text(json.dumps(json.loads(written := file.read_text()) | TEMPLATE))
    project.before = held_in(project.best)
    project.assert_kept(swept(project.folder, **ONE))
    assert file.read_text() == written


def test_best_write_even_from_inside_best(project):
    arguments = ["best", "..", "--set", "model.context=64", "--write", ".", "--refit"]
    project.assert_kept(command(*arguments, cwd=project.best))
    for folder in (project.best, project.best / "full"):
        assert json.loads((folder / "tokenizer_config.json").read_text())["model_max_length"] == 64


@pytest.mark.parametrize("target", ["corpus/best/full", "corpus/previous/1", "other/best"])
def test_no_other_export_goes_where_winners_are_kept(project, target):
    results = project.folder / "results"
    shutil.copytree(results / "corpus", results / "other")
    before = held_in(results)
    refused = command("best", SWEEP, "--write", results / target, cwd=project.folder, status=2)
    assert "where a sweep keeps its winners" in refused.stderr
    assert held_in(results) == before


def test_confirm(project):
    require(find_spec("torch"), "PyTorch")
    project.assert_kept(swept(project.folder, **ONE | CONFIRM))


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("move", ["previous/1", "corpus/best"])
def test_an_interruption_around_either_move_leaves_one_whole_best(
    project, monkeypatch, move, after
):
    rename, pending = Path.rename, [move]

    def interrupted(source, target):
        if not (pending and target.match(move)):
            return rename(source, target)
        pending.clear()
        if after:
            rename(source, target)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    stopped = swept(project.folder, status=1, **SMALLER)
    if (move, after) == ("corpus/best", True):
        project.assert_kept(stopped)
        assert "previous" not in swept(project.folder, **SMALLER).stderr
    else:
        assert held_in(project.best) == project.before
        project.assert_kept(swept(project.folder, **SMALLER))


def test_a_kill_between_the_two_moves(project):
    project.previous.mkdir()
    shutil.copytree(project.best, project.folder / SWEEP / ".state" / "best")
    project.best.rename(project.previous / "1")
    swept(project.folder, **SMALLER)
    assert held_in(project.previous) == {f"1/{name}": b for name, b in project.before.items()}
    assert ".notes" not in held_in(project.best)


def test_a_run_that_fails_after_the_export_still_says_so(project, monkeypatch):
    def no_room(request):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(steps, "report", no_room)
    project.assert_kept(swept(project.folder, status=1, **SMALLER))


def test_a_best_that_is_a_link_is_not_written_through(project):
    elsewhere = project.best.rename(project.folder / "model")
    project.best.symlink_to(elsewhere)
    swept(project.folder, **SMALLER)
    assert held_in(elsewhere) == project.before
    assert (project.previous / "1").samefile(elsewhere)
