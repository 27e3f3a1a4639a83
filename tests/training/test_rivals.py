"""K-mers and WordPiece."""

import json
import random
from itertools import product

import pytest

import toksweep
from driving import (
    ROOT,
    measured,
    motif_lines,
    prepared,
    round_trip,
    trained,
    trained_json,
    write_corpus,
)
from toksweep.config.load import load_config
from toksweep.errors import InputError
from toksweep.training.family import DoesNotFitError
from toksweep.training.plan import check_grid, make_plan

DNA = ["".join(random.Random(n).choices("ACGT", k=60)) for n in range(20)]
BASES = {"units.kind": "characters"}


def test_kmers_are_fixed_runs_and_the_tail_is_single_units():
    tokenizer = trained("kmer-3", DNA, **BASES)
    assert tokenizer.encode("ACGTTGCA").tokens == ["ACG", "TTG", "C", "A"]
    assert tokenizer.get_vocab_size() == 4 + 256 + len("ACGT▁") + 4**3


def test_every_run_of_the_common_units_has_an_entry_and_rare_ones_only_if_seen():
    tokenizer = trained("kmer-5", [*DNA, "ACNGT"], **BASES)
    runs = {entry for entry in tokenizer.get_vocab() if len(entry) == 5 and entry[0] != "<"}
    assert runs == {*map("".join, product("ACGT", repeat=5)), "ACNGT"}
    # An unseen run is spelled out, and the frame holds after it.
    assert tokenizer.encode("NACGTAAAAA").tokens == [*"NACGT", "AAAAA"]
    assert round_trip(tokenizer, "ACxé🙂GT ACGTA<0x41>") == "ACxé🙂GT ACGTA<0x41>"


@pytest.mark.parametrize(
    ("units", "separator"), [({}, " "), ({"delimiter": ","}, ","), ({"kind": "smiles"}, "")]
)
def test_kmers_count_units_and_cut_none(units, separator):
    rng = random.Random(0)
    lines = [separator.join(rng.choices(["C", "Cl", "[nH]"], k=7)) for _ in range(30)]
    tokenizer = trained("kmer-2", lines[:20], units=units)
    assert {len(tokenizer.encode(line).ids) for line in lines} == {4}
    found = toksweep.measure(tokenizer, [*lines, f"C{separator}Br"], units=units, train=lines)
    assert (found["known_split_rate"], found["roundtrip"]) == (0, 1)


def test_too_many_kmers_are_refused_with_the_reason():
    with pytest.raises(DoesNotFitError, match=r"over 100,000 runs of 9 units\. Use a smaller k"):
        trained("kmer-9", DNA, **BASES)  # 4 ** 9 is 262,144.


def test_the_kmer_example_puts_kmers_and_learned_vocabularies_in_one_table(tmp_path):
    settings = {"sweep.kmers": [3, 12], "sweep.algorithms": ["bpe"], "sweep.vocab_sizes": [330]}
    config, layout = prepared(tmp_path, files=[ROOT / "configs" / "kmers.yaml"], **settings)
    rows = {row.variant: row for row in measured(config, layout)}
    assert (rows["kmer-3"].strategy, rows["kmer-3"].status) == ("kmer", "ok")
    assert rows["kmer-12"].status == "skipped"
    assert rows["atomic-bpe-tokenizers-330"].status == "ok"


@pytest.mark.parametrize("strategy", ["whitespace", "presplit"])
def test_wordpiece_repeats_round_trips_and_fits_its_size(strategy):
    variant, lines = f"{strategy}-wordpiece-tokenizers-300", motif_lines(100)
    saved = trained_json(variant, lines)
    assert json.loads(saved)["model"]["type"] == "WordPiece"
    assert saved == trained_json(variant, lines)
    tokenizer = trained(variant, lines)
    assert tokenizer.get_vocab_size() <= 300
    for line in (lines[0], lines[1].replace(" ", "") * 10, f"<s> {lines[2]} </s>"):
        assert round_trip(tokenizer, line) == line


def test_wordpiece_takes_the_longest_match_and_has_no_bytes():
    # BPE would join `bc` first, and give `▁a`, `bc`.
    lines = ["bc"] * 9 + ["xbc"] * 9 + ["ab"] * 3
    tokenizer = trained("whitespace-wordpiece-tokenizers-100", lines)
    assert tokenizer.encode("abc").tokens == ["▁ab", "c"]
    assert tokenizer.encode("ab a?c").tokens == ["▁ab", "<unk>"]


def test_wordpiece_is_planned_only_where_it_exists(tmp_path):
    grid = {"algorithms": ["wordpiece"], "vocab_sizes": [300]}
    config, layout = prepared(tmp_path, write_corpus(tmp_path / "c.txt"), sweep=grid)
    plan = make_plan(config, layout.corpus)
    assert plan.variants == ["whitespace-wordpiece-tokenizers-300"]
    assert "Left out atomic with wordpiece: there is no such tokenizer." in plan.notes
    with pytest.raises(InputError, match="that library does not train it"):
        check_grid(load_config(settings={"sweep": grid | {"libraries": ["sentencepiece"]}}))
