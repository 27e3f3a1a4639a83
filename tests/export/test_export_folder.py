"""What an export may replace in a folder, and that it replaces it whole or not at all."""

import errno
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from tokenizers import Tokenizer

from driving import TINY, measured, motif_lines, prepared, write_corpus
from toksweep.config.load import load_config
from toksweep.config.schema import Model
from toksweep.corpus.prepare import prepare
from toksweep.errors import InputError
from toksweep.export.folder import export_choice, export_refit
from toksweep.store.choice import export_digest, is_intact, read_choice
from toksweep.store.files import write_record
from toksweep.store.layout import Layout
from toksweep.store.manifest import Manifest, tokenizer_digests
from toksweep.store.verdict import Verdict
from toksweep.training.plan import make_plan

WINNER, OTHER = "atomic-bpe-tokenizers-600", "whitespace-bpe-tokenizers-600"
FILES = ["tokenizer.json", "tokenizer_config.json", "tokenizer.model", "unit_ids.json"]
FILES += ["config.yaml", "choice.json"]
REFIT_FILES = [f"full/{name}" for name in FILES if name != "config.yaml"]

pytestmark = pytest.mark.xdist_group("export_folder")


@pytest.fixture(scope="module")
def trained_sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    config, layout = prepared(folder, write_corpus(folder / "corpus.txt"), **TINY)
    digests = tokenizer_digests(layout, measured(config, layout))
    write_record(layout.manifest, Manifest({}, 0, {}, {}, {}, {}, digests, WINNER))
    return config, layout


class Exporter:
    """A copy of the sweep, and a user's folder beside it."""

    def __init__(self, config, layout, place):
        self.config, self.folder = config, place / "model"
        self.layout = Layout(shutil.copytree(layout.folder, place / "sweep"))

    def write(self, variant=WINNER, **changes):
        verdict = Verdict(variant, "bits_per_unit", "The test chose it.")
        export_choice(verdict, replace(self.config, **changes), self.layout, self.folder)

    def refit(self):
        export_refit(WINNER, self.config, self.layout, self.folder)

    def put(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def refuses(self, command, message):
        before = held_in(self.folder)
        with pytest.raises(InputError, match=message):
            command()
        assert held_in(self.folder) == before


@pytest.fixture
def exporter(trained_sweep, tmp_path):
    return Exporter(*trained_sweep, tmp_path)


@pytest.fixture(scope="module")
def export_with_refit(trained_sweep, tmp_path_factory):
    exporter = Exporter(*trained_sweep, tmp_path_factory.mktemp("export"))
    exporter.write()
    exporter.refit()
    return exporter.folder


@pytest.fixture
def exported(exporter, export_with_refit):
    """An exporter whose folder already holds the winner and its refit."""
    shutil.copytree(export_with_refit, exporter.folder)
    return exporter


def held_in(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def truncate(file):
    os.truncate(file, file.stat().st_size // 2)


def test_an_export_replaces_its_own_files_and_leaves_the_others(exporter):
    others = {"model.safetensors": b"weights", "config.json": b"{}", "full/notes.txt": b"notes"}
    for name, content in others.items():
        exporter.put(name, content.decode())
    exporter.write()
    exporter.refit()
    exporter.write()
    assert held_in(exporter.folder).keys() == {*others, *FILES, *REFIT_FILES}

    exporter.write(OTHER)
    held = held_in(exporter.folder)
    assert held.keys() == {*others, *FILES}
    assert held["tokenizer.json"] == exporter.layout.variant(OTHER).tokenizer.read_bytes()
    assert read_choice(exporter.folder).variant == OTHER

    exporter.write(None)
    assert held_in(exporter.folder).items() > others.items()
    assert held_in(exporter.folder).keys() == {*others, "choice.json"}


@pytest.mark.parametrize("name", [*FILES, *REFIT_FILES, "full", "tokenizer.json/inside"])
def test_a_users_own_file_is_refused(exporter, name):
    exporter.put(name, '{"format_version": 1, "variant": "mine"}')
    exporter.refuses(exporter.write, "Move it")
    if name.startswith("full"):
        exporter.refuses(exporter.refit, "Move it")


@pytest.mark.parametrize("name", [*FILES, *REFIT_FILES])
def test_a_file_that_was_changed_after_the_export_is_refused(exported, name):
    exported.put(name, '{"mine": true}')
    exported.refuses(exported.write, "has changed since")


def test_a_link_to_nothing_is_refused(exporter):
    exporter.folder.mkdir()
    (exporter.folder / "tokenizer.json").symlink_to("on/a/disk/that/is/not/mounted")
    exporter.refuses(exporter.write, "tokenizer.json was not written by toksweep")


@pytest.mark.parametrize(
    ("setting", "source"),
    [
        ("baselines", "tokenizer.json"),
        ("baselines", "full/tokenizer.model"),
        ("units.inventory", "config.yaml"),
        ("corpus.path", "."),
        ("corpus.path", "*.yaml"),
    ],
)
def test_an_input_is_refused_even_if_toksweep_wrote_it(exported, tmp_path, setting, source):
    (tmp_path / "link").symlink_to(exported.folder)
    exported.config = load_config(settings={**TINY, setting: str(tmp_path / "link" / source)})
    exported.refuses(lambda: exported.write(OTHER), "is an input of this sweep")


def as_format_1(folder):
    """Format 1 listed no files, and recorded the check of a tokenizer.model that it wrote."""
    (folder / "unit_ids.json").unlink()
    record = json.loads((folder / "choice.json").read_text())
    record = {key: record[key] for key in record.keys() - {"files", "task", "context"}}
    record |= {"format_version": 1, "checks": {"sentencepiece": {"loads": True}}}
    (folder / "choice.json").write_text(json.dumps(record))


@pytest.mark.parametrize("edited", [None, "tokenizer.json", "tokenizer_config.json", "config.yaml"])
def test_an_export_of_format_1_is_recognised(exported, edited):
    as_format_1(exported.folder)
    as_format_1(exported.folder / "full")
    if edited:
        exported.put(edited, '{"model_max_length": 128}')
        exported.refuses(exported.write, edited)
    else:
        exported.write(OTHER)
        assert held_in(exported.folder).keys() == set(FILES)


@pytest.mark.parametrize(
    "damage", [truncate, Path.unlink, lambda file: file.write_bytes(file.read_bytes() + b" ")]
)
def test_a_damaged_variant_keeps_the_old_export(exported, damage):
    damage(exported.layout.variant(WINNER).tokenizer)
    for command in (exported.write, exported.refit):
        exported.refuses(command, f"{WINNER}/tokenizer.json is missing or damaged")


def test_an_error_at_any_move_keeps_the_old_export(exported, monkeypatch):
    before, rename = held_in(exported.folder), Path.rename
    moves = len(FILES) + len(REFIT_FILES) + len(FILES)
    for failing in range(moves):
        count = iter(range(2 * moves))

        def rename_or_fail(source, target, failing=failing, count=count):
            if next(count) == failing:
                raise OSError(errno.EIO, "Input/output error")
            return rename(source, target)

        monkeypatch.setattr(Path, "rename", rename_or_fail)
        with pytest.raises(OSError, match="Input/output"):
            exported.write(OTHER)
        assert held_in(exported.folder) == before


@pytest.mark.parametrize("name", ["choice.json", "tokenizer.json", *REFIT_FILES[::4]])
def test_the_sweeps_own_best_is_repaired(exporter, name):
    exporter.folder = exporter.layout.best
    exporter.write()
    exporter.refit()
    whole = held_in(exporter.folder)
    assert is_intact(exporter.folder)
    truncate(exporter.folder / name)
    assert not is_intact(exporter.folder)
    damaged = held_in(exporter.folder)
    exporter.write()
    assert held_in(exporter.folder) == whole
    assert held_in(exporter.layout.previous / "1") == damaged


def test_a_users_file_in_best_full_is_kept_when_a_refit_takes_its_place(exporter):
    exporter.folder = exporter.layout.best
    exporter.write()
    exporter.put("full/tokenizer.json", "mine")
    exporter.write()
    assert held_in(exporter.folder)["full/tokenizer.json"] == b"mine"
    exporter.refit()
    assert held_in(exporter.layout.previous)["1/full/tokenizer.json"] == b"mine"
    assert held_in(exporter.folder).keys() == {*FILES, *REFIT_FILES}


def test_an_export_elsewhere_writes_nothing_in_the_sweep(exporter):
    def stamps():
        paths = [exporter.layout.folder, *exporter.layout.folder.rglob("*")]
        return {path: path.stat().st_mtime_ns for path in paths}

    before = stamps()
    exporter.write()
    exporter.refit()
    assert stamps() == before


def test_another_context_is_another_export_and_outdates_the_refit(exported):
    before = export_digest(exported.folder)
    exported.write(name="renamed")
    assert export_digest(exported.folder) == before
    exported.write(model=Model(context=64))
    assert export_digest(exported.folder) != before
    assert not held_in(exported.folder / "full")


def winners_folder(tmp_path, part, lines=None, **settings):
    """Export and refit the last variant whose name has this part."""
    corpus = write_corpus(tmp_path / "corpus.txt", lines)
    config, layout = prepared(tmp_path, corpus, **TINY | settings)
    name = [row.variant for row in measured(config, layout) if part in row.variant][-1]
    export_choice(Verdict(name, "bits_per_unit", ""), config, layout, layout.best)
    export_refit(name, config, layout, layout.best)
    return name, layout.best


@pytest.mark.parametrize(
    ("part", "settings"),
    [
        ("atomic", {"model.task": "masked", "sweep.vocab_sizes": [560, 600]}),
        ("atomic", {"sweep.algorithms": ["unigram"], "sweep.vocab_sizes": [560, 520]}),
        ("wordpiece", {"sweep.algorithms": ["bpe", "wordpiece"]}),
        ("kmer", {"sweep.kmers": [2], "units.kind": "characters"}),
        ("balance", {"corpus.group": "file", "corpus.balance": [0.5]}),
    ],
)
def test_the_exported_config_trains_just_the_winner_to_the_same_bytes(tmp_path, part, settings):
    name, best = winners_folder(tmp_path, part, **settings)
    config, again = load_config([best / "config.yaml"]), Layout(tmp_path / "again")
    prepare(config, again.corpus)
    assert make_plan(config, again.corpus).variants == [name]
    measured(config, again)
    export_choice(Verdict(name, "bits_per_unit", ""), config, again, again.best)
    assert export_digest(again.best) == export_digest(best)


def test_a_refit_knows_the_held_out_units_and_has_the_template(tmp_path):
    lines = [f"{line} Z:{n}" for n, line in enumerate(motif_lines(60))]
    _, best = winners_folder(tmp_path, "atomic", lines, **{"model.task": "seq2seq"})
    longest = {}
    for folder in (best, best / "full"):
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        assert tokenizer.encode("Z:1").tokens[-1] == "</s>"
        longest[folder.name] = max(len(tokenizer.encode(f"Z:{n}")) for n in range(60))
    assert longest["full"] == 2 < longest["best"]


def test_a_refit_keeps_the_winners_balance(tmp_path):
    """There is room for one piece. The large group's pair is the commoner only if unbalanced."""
    large = [f"a b {n % 10} {n // 10 % 10} {n // 100}" for n in range(200)]
    small = [f"x y x y {n % 10} {n // 10}" for n in range(30)]
    files = [write_corpus(tmp_path / name, lines) for name, lines in [("l", large), ("s", small)]]
    settings = {"corpus.path": list(map(str, files)), "corpus.group": "file"}
    # 4 special tokens, 256 bytes, the marker, and 14 characters with and without it make 289.
    settings |= {"corpus.balance": [0], "sweep.strategies": ["atomic"], "sweep.vocab_sizes": [290]}
    config, layout = prepared(tmp_path, **TINY | settings)
    for balance, piece in [("", "▁a▁b"), ("-balance0", "▁x▁y")]:
        name = f"atomic-bpe-tokenizers{balance}-290"
        measured(
            replace(config, corpus=replace(config.corpus, balance=[0] * bool(balance))), layout
        )
        export_refit(name, config, layout, layout.best)
        tokenizer = Tokenizer.from_file(str(layout.best / "full" / "tokenizer.json"))
        assert tokenizer.id_to_token(289) == piece
