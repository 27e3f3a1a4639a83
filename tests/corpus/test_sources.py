"""corpus.sources: each source has its own files and reading settings, and may have a weight."""

import json
import random
import shutil
from collections import Counter

import pyarrow
import pyarrow.parquet
import pytest
import yaml

from driving import ONE, command, flags, measured, prepared, write_corpus
from toksweep.config import limits
from toksweep.confirm.passages import make_passages
from toksweep.errors import InputError
from toksweep.store.corpus import SPLITS
from toksweep.units import units_of

SETTINGS = {**ONE, "units.kind": "delimited"}
MIX = {"e": 0.5, "c": 0.3, "g": 0.2}


def lines(letter, count, units=6):
    """Each line has 24 bytes with its line feed, in 6 units or in 4."""
    rng, width = random.Random(f"{letter}{count}"), 24 // units - 2
    return [
        " ".join(f"{letter}{rng.randrange(40):0{width}}" for _ in range(units))
        for _ in range(count)
    ]


def three_sources(folder, counts=(2000, 3000, 4000), weights=(5, 3, 2)):
    """The sizes are the opposite of the weights. Only the lines of `code` have 4 units."""
    (folder / "web").mkdir()
    english = [json.dumps({"id": 1, "text": line}) for line in lines("e", counts[0])]
    for n in range(2):
        write_corpus(folder / "web" / f"{n}.jsonl", english[n::2])
    code = lines("c", counts[1], units=4)
    pyarrow.parquet.write_table(
        pyarrow.table({"path": code, "content": code}), folder / "c.parquet"
    )
    write_corpus(folder / "de.txt", lines("g", counts[2]))
    sources = {
        "english": {"path": str(folder / "web"), "column": "text"},
        "code": {"path": str(folder / "*.parquet"), "column": "content"},
        "german": {"path": str(folder / "de.txt")},
    }
    return {
        name: its | {"weight": w} for (name, its), w in zip(sources.items(), weights, strict=True)
    }


def with_sources(folder, sources, **settings):
    return prepared(folder, **{**SETTINGS, "corpus.sources": sources, **settings})


def shares(marked_lines):
    counts = Counter(line[0] for line in marked_lines)
    return {letter: n / counts.total() for letter, n in counts.items()}


@pytest.mark.parametrize("megabytes", [10, 0.02], ids=["whole", "sampled"])
def test_weights_hold_for_trainers_the_ngram_and_the_pooled_figures(
    tmp_path, monkeypatch, megabytes
):
    monkeypatch.setattr(limits, "MODEL_SAMPLE_MB", megabytes)
    sizes = {"training.sample_mb": megabytes, "training.measure_mb": megabytes / 4}
    config, layout = with_sources(tmp_path, three_sources(tmp_path), **sizes)
    corpus = layout.corpus
    assert corpus.summary.groups == ["english", "code", "german"]
    assert bool(corpus.summary.sample) == (megabytes < 1)
    assert shares(corpus.training_lines()) == pytest.approx(MIX, abs=0.005)
    assert shares(line.marked for line in corpus.model_lines()) == pytest.approx(MIX, abs=0.005)
    scored = make_passages(config, corpus).scored
    assert shares(passage.text for passage in scored) == pytest.approx(MIX, abs=0.01)
    (row,) = measured(config, layout)
    pooled = json.loads(layout.variant(row.variant).metrics.read_text())
    assert pooled["units"] / pooled["lines"] == pytest.approx(0.7 * 6 + 0.3 * 4, abs=0.02)


def test_without_weights_sources_keep_their_sizes(tmp_path):
    _, layout = with_sources(tmp_path, three_sources(tmp_path, weights=[None] * 3))
    assert sum(layout.corpus.summary.split_lines.values()) == 9000
    expected = {"e": 2 / 9, "c": 3 / 9, "g": 4 / 9}
    assert shares(layout.corpus.training_lines()) == pytest.approx(expected, abs=0.01)
    assert layout.corpus.summary.warnings == []


def test_a_source_that_is_too_small_for_its_weight_is_named(tmp_path):
    sources = three_sources(tmp_path, counts=(2000, 3000, 100))
    _, layout = with_sources(tmp_path, sources)
    # 2,400 bytes are a fifth of 12 kB, and training gets 80% of that.
    assert layout.corpus.summary.warnings == [
        "corpus.sources: 'german' has 2.4 kB of text, which is too small for its weight (20% of "
        "the mix). To keep that mix, trainers get only 9.6 kB in all, instead of 98 kB. Add text "
        "to this source, or lower its weight."
    ]
    write_corpus(tmp_path / "de.txt", lines("g", 5))
    with pytest.raises(InputError, match="'german' has 120 bytes of text, which is too small"):
        with_sources(tmp_path, sources)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"corpus.sources.code.weight": 0}, "sources.code.weight is 0, and must be above 0"),
        ({"corpus.sources.code.weight": -1}, "sources.code.weight is -1, and must be above 0"),
        ({"corpus.sources.code.weight": "lots"}, "sources.code.weight: expected a number"),
        ({"corpus.sources.code.weight": None}, "sources.code has no weight"),
        ({"corpus.sources.code.path": None}, "sources.code has no path"),
        ({"corpus.sources.code.colum": "x"}, "sources.code.colum'. Did you mean column"),
        ({"corpus.sources.code.column": None}, "Choose one: --set corpus.sources.code.column="),
        ({"corpus.sources.code.path": "empty.txt"}, "sources.code: no text in it"),
        ({"corpus.path": "de.txt"}, "corpus.sources and corpus.path .* are both given"),
        ({"corpus.validation": "de.txt"}, "Give each source its own validation files"),
        ({"corpus.group": "file"}, "Each source is a group already"),
        ({"corpus.balance": 0.5}, "corpus.balance and the weights"),
    ],
)
def test_sources_that_cannot_work_get_a_message(tmp_path, monkeypatch, change, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.txt").touch()
    with pytest.raises(InputError, match=message):
        with_sources(tmp_path, three_sources(tmp_path, counts=(50, 50, 50)), **change)


def test_a_sources_own_splits_are_used_and_the_others_are_split(tmp_path):
    (tmp_path / "ds").mkdir()
    for name, letter in {"train": "e", "test": "t"}.items():
        write_corpus(tmp_path / "ds" / f"{name}.txt", lines(letter, 500))
    write_corpus(tmp_path / "de.txt", lines("g", 500))
    sources = {"v1.5": str(tmp_path / "ds"), "german": str(tmp_path / "de.txt")}
    corpus = with_sources(tmp_path, sources)[1].corpus
    found = {split: {line.text[0] for line in corpus.lines(split)} for split in SPLITS}
    assert found == {"train": {"e", "g"}, "validation": {"e", "g"}, "test": {"t", "g"}}
    assert sum(corpus.summary.split_lines.values()) == 1500
    assert corpus.summary.mixes["test"] == {"v1.5": 0.5, "german": 0.5}


def test_a_key_beside_the_sources_holds_for_those_that_lack_it(tmp_path):
    rows = [f"{e},{g}" for e, g in zip(lines("e", 200), lines("g", 200), strict=True)]
    file = str(write_corpus(tmp_path / "pairs.csv", ["en,de", *rows]))
    sources = {"english": file, "german": {"path": file, "column": "de"}}
    beside = {"corpus.column": "en", "corpus.keep_together": "line"}
    corpus = with_sources(tmp_path, sources, **beside)[1].corpus
    for split in SPLITS:
        held = {units_of(line.marked)[0][0]: line.group for line in corpus.lines(split)}
        assert held == {"e": "english", "g": "german"}
        assert set(Counter(line.together for line in corpus.lines(split)).values()) == {2}


def test_a_sweep_of_sources_can_be_moved_reproduced_and_compared(tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    sources = three_sources(project, counts=(500, 300, 400))
    for source, path in zip(sources.values(), ("web", "*.parquet", "de.txt"), strict=True):
        source["path"] = path
    grid = {"strategies": "atomic", "algorithms": "bpe", "libraries": "tokenizers"}
    config = {"corpus": {"sources": sources}, "sweep": grid | {"vocab_sizes": [600]}}
    (project / "mix.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    said = command("run", "mix.yaml", "--set", "tracking.enabled=false", cwd=project).stdout
    assert "english 50%, code 30%, german 20%" in said
    moved = shutil.move(project, tmp_path / "moved")
    assert "Reproduced" in command("reproduce", "results/mix", cwd=moved).stdout
    assert "german" in (moved / "results" / "mix" / "groups.csv").read_text()
    for source in sources.values():
        source["path"] = str(moved / source["path"])
    best = moved / "results" / "mix" / "best"
    words = ["compare", best, "--json", *flags({"corpus.sources": sources})]
    (compared,) = json.loads(command(*words, cwd=moved).stdout)
    assert compared["bytes_per_token"] * compared["fertility"] == pytest.approx(23 / 5.4, rel=0.01)
