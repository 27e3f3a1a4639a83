"""A corpus with more text than a sweep can use. The samples are scaled down to tens of kB."""

import hashlib
import json
import random
import re
from collections import Counter, defaultdict

import pyarrow
import pyarrow.parquet
import pytest

from driving import ONE, measured, motif_lines, prepared, swept, write_corpus
from toksweep.config import limits
from toksweep.corpus.marking import UnitFinder
from toksweep.reading import parts
from toksweep.store.corpus import SPLITS

SMALL_SAMPLES = {"training.sample_mb": 0.04, "training.measure_mb": 0.02}
TEXT = {**SMALL_SAMPLES, "units.kind": "text"}
UNITS = {**SMALL_SAMPLES, "units.kind": "delimited"}
SAMPLE_BYTES = 84_000  # for training, with a tenth to spare, and for two held-out splits


@pytest.fixture(autouse=True)
def small_model_sample(monkeypatch):
    monkeypatch.setattr(limits, "MODEL_SAMPLE_MB", 0.04)


def documents(count, lines_each, seed=0):
    """Every line of document n starts with `dn`."""
    rng = random.Random(seed)
    return [
        "".join(f"d{n} {rng.randbytes(9).hex(' ', 3)}\n" for _ in range(lines_each))
        for n in range(count)
    ]


def json_lines(file, records):
    return write_corpus(file, [json.dumps(record) for record in records])


def sampled(folder, file, settings):
    return prepared(folder, file, **settings)[1].corpus


def splits_by(corpus, pattern):
    found = defaultdict(set)
    for split in SPLITS:
        for line in corpus.lines(split):
            for name in re.findall(pattern, line.text):
                found[name].add(split)
    return found


def size(lines):
    return sum(len(line.text.encode()) + 1 for line in lines)


def test_only_the_sample_is_marked_and_stored(tmp_path, monkeypatch):
    marked, mark = [], UnitFinder.mark
    monkeypatch.setattr(UnitFinder, "mark", lambda *a: marked.append(a[1].text) or mark(*a))
    texts = documents(200, 400)
    corpus = sampled(tmp_path, json_lines(tmp_path / "c.jsonl", texts), TEXT)
    assert sum(map(len, marked)) == pytest.approx(SAMPLE_BYTES, rel=0.2)
    sizes = [size(corpus.lines(split)) for split in SPLITS]
    assert sizes == pytest.approx([44_000, 20_000, 20_000], rel=0.25)
    summary, characters = corpus.summary, sum(len("".join(text.split())) for text in texts)
    assert (summary.lines, summary.sample.corpus_bytes) == (200, sum(map(len, texts)) + 200)
    # The model's scale is that of the corpus, and not of the sample.
    assert summary.training_units == pytest.approx(0.8 * characters, rel=0.2)
    assert "Drew a seeded sample of" in summary.describe()[1]


def test_the_sample_is_whole_lines_of_many_documents_each_in_one_split(tmp_path):
    texts = documents(200, 400)
    corpus = sampled(tmp_path, json_lines(tmp_path / "c.jsonl", texts + texts[:100]), TEXT)
    splits = splits_by(corpus, r"(?m)^d\d+")
    assert len(splits) > 80  # As whole documents, it would be 8.
    assert {len(its) for its in splits.values()} == {1}
    for line in corpus.lines("train"):
        assert f"\n{line.text}" in f"\n{texts[int(line.text.split()[0][1:])]}"
    assert set(corpus.whole_records()) <= set(texts)


def test_a_sorted_corpus_is_sampled_fairly(tmp_path):
    shares = {"a": 0.6, "b": 0.3, "c": 0.1}
    lines = [f"{k} {n:05} x y z" for k, share in shares.items() for n in range(int(share * 5e4))]
    corpus = sampled(tmp_path, write_corpus(tmp_path / "c.txt", lines), UNITS)
    for split in SPLITS:
        counts = Counter(line.text[0] for line in corpus.lines(split))
        assert {k: n / counts.total() for k, n in counts.items()} == pytest.approx(shares, abs=0.04)


def test_the_sample_follows_from_the_seed_and_the_text_alone(tmp_path, monkeypatch):
    texts = documents(30, 400) + documents(3000, 3, seed=1)
    json_lines(tmp_path / "corpus.txt", texts)
    settings = {**ONE, **TEXT, "sweep.strategies": ["bytelevel"], "corpus.format": "jsonl"}

    def stored(folder):
        files = [file for file in (folder / "corpus").iterdir() if file.suffix != ".json"]
        return {file.name: file.read_bytes() for file in files}

    (tmp_path / "shards").mkdir()
    for n, shard in enumerate([texts[:7], texts[7:2000], texts[2000:]]):
        table = pyarrow.table({"text": shard})
        pyarrow.parquet.write_table(table, tmp_path / "shards" / f"{n}.parquet", 100)
    in_one_process = stored(sampled(tmp_path, tmp_path / "shards", TEXT).folder.parent)
    other_seed = stored(sampled(tmp_path, tmp_path / "shards", TEXT | {"seed": 1}).folder.parent)
    monkeypatch.setattr(parts, "SMALL_CORPUS_BYTES", 50_000)
    in_parts = swept(tmp_path, **settings).folder
    assert len(list(in_parts.glob(".state/parts/*.survey.json"))) > 5
    assert stored(in_parts) == in_one_process != other_seed
    sha = hashlib.sha256((tmp_path / "corpus.txt").read_bytes()).hexdigest()
    assert list(json.loads((in_parts / "manifest.json").read_text())["inputs"].values()) == [sha]


@pytest.mark.parametrize("lines_each", [1, 200])
def test_a_unit_that_the_sample_misses_is_still_known(tmp_path, lines_each):
    lines = motif_lines(12_000)
    for n in range(100):
        for k in range(4):
            lines[n * 100 + k * 20] += f" rare{n}" if k or n % 2 else ""
    records = [" ".join(lines[n : n + lines_each]) for n in range(0, len(lines), lines_each)]
    file = write_corpus(tmp_path / "c.txt", records)
    corpus = sampled(tmp_path, file, UNITS | {"units.min_count": 4})
    drawn = splits_by(corpus, r"rare\d+")
    missed = {f"rare{n}" for n in range(100)} - drawn.keys()
    assert len(missed) > 40
    # The odd ones occur four times, and the even ones three times.
    frequent = {unit for unit in missed if int(unit[4:]) % 2}
    assert missed & set(corpus.inventory.known) == frequent


def test_copies_of_a_conversation_share_a_split(tmp_path):
    chats = [[{"role": "user", "content": f"c{n} m{k}"} for k in range(20)] for n in range(1000)]
    file = json_lines(tmp_path / "c.jsonl", [{"messages": chat} for chat in 2 * chats])
    splits = splits_by(sampled(tmp_path, file, TEXT), r"c\d+")
    assert len(splits) > 900
    assert {len(its) for its in splits.values()} == {1}


def test_translations_are_drawn_together_and_share_a_split(tmp_path):
    (tmp_path / "texts").mkdir()
    for name in ("en", "de"):
        write_corpus(tmp_path / "texts" / f"{name}.txt", [f"{name} {n:05}" for n in range(20_000)])
    settings = TEXT | {"corpus.group": "file", "corpus.keep_together": "line"}
    corpus = sampled(tmp_path, tmp_path / "texts", settings)
    for split in SPLITS:
        assert set(Counter(line.text[3:] for line in corpus.lines(split)).values()) == {2}
    assert corpus.summary.sample.records < 12_000


def test_a_frequent_line_is_trained_on_and_a_shared_header_is_not_measured(tmp_path):
    header = " ".join(f"licence{n}" for n in range(25)) + "\n"
    texts = [header + text for text in documents(1000, 12)] + ["GET /health 200"] * 300
    corpus = sampled(tmp_path, json_lines(tmp_path / "c.jsonl", texts), TEXT)
    assert corpus.summary.sample
    assert splits_by(corpus, "health|licence") == {"health": {"train"}, "licence": {"train"}}


def test_a_small_group_is_measured_on_enough_text_but_keeps_its_share(tmp_path):
    (tmp_path / "texts").mkdir()
    for name, count in {"big": 12_000, "small": 600}.items():
        write_corpus(tmp_path / "texts" / f"{name}.txt", motif_lines(count, seed=count))
    settings = {**ONE, **UNITS, "corpus.group": "file", "sweep.vocab_sizes": [1000]}
    config, layout = prepared(tmp_path, tmp_path / "texts", **settings)
    trained = Counter(line.group for line in layout.corpus.model_lines())
    assert trained["small"] / trained.total() == pytest.approx(600 / 12_600, rel=0.3)
    (row,) = measured(config, layout)
    stored = json.loads(layout.variant(row.variant).metrics.read_text())
    big, small = (stored["groups"][name]["lines"] for name in ("big", "small"))
    assert small > 100
    assert big / stored["lines"] == pytest.approx(12_000 / 12_600, rel=0.02)


def test_a_replace_step_sees_the_whole_document(tmp_path):
    texts = [f"{text}BEGIN\n{'secret ' * 500}END\n" for text in documents(100, 200)]
    step = {"replace": {"pattern": r"BEGIN[^E]*END", "with": ""}}
    file = json_lines(tmp_path / "c.jsonl", texts)
    assert not splits_by(sampled(tmp_path, file, TEXT | {"preprocess": [step]}), "secret")


def test_text_without_spaces_is_not_cut_inside_a_grapheme_or_a_special_token(tmp_path):
    rng = random.Random(0)
    texts = ["".join(rng.choices(["e\u0301\u0323", "文", "</s>"], k=3000)) for _ in range(40)]
    corpus = sampled(tmp_path, json_lines(tmp_path / "c.jsonl", texts), TEXT)
    assert set(corpus.inventory.known) == {"e\u0301\u0323", "文"}


def test_documents_too_long_for_any_to_be_kept_whole_are_still_measured(tmp_path):
    file = json_lines(tmp_path / "c.jsonl", documents(4, 21_000))
    settings = {**ONE, **TEXT, "sweep.strategies": ["bytelevel"]}
    config, layout = prepared(tmp_path, file, **settings)
    assert not list(layout.corpus.whole_records())
    (row,) = measured(config, layout)
    assert row["bytes_per_token"] > 1
    assert not row.has("length_p50")  # The lengths of pieces would mislead.
