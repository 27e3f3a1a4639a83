import math
import os
import random
import statistics
from importlib.util import find_spec

import pytest
from mlflow import MlflowClient

from driving import TINY, TRACKED, flags, measured, prepared, require, sweep, toksweep, write_corpus
from toksweep.confirm.passages import make_passages

SYMBOLS, LENGTH, STAY = 8, 24, 0.8
# The first symbol is uniform. Each other is one step on, or with the remaining chance three.
STEP_ENTROPY = -STAY * math.log2(STAY) - (1 - STAY) * math.log2(1 - STAY)
ENTROPY = (math.log2(SYMBOLS) + (LENGTH - 1) * STEP_ENTROPY) / LENGTH
NOISE = 0.03  # four standard errors of the mean over 12,000 held-out units


def markov_lines(count, seed):
    rng = random.Random(seed)
    for _ in range(count):
        states = [rng.randrange(SYMBOLS)]
        while len(states) < LENGTH:
            states.append((states[-1] + (1 if rng.random() < STAY else 3)) % SYMBOLS)
        yield " ".join(f"S:{state}" for state in states)


@pytest.fixture
def needs_torch():
    require(find_spec("torch"), "PyTorch: pip install '.[lm]'")


def model_bits(folder, size):
    from toksweep.confirm.stage import confirm_variant

    corpus = write_corpus(folder / "train.txt", list(markov_lines(2000, seed=0)))
    held_out = write_corpus(folder / "held.txt", list(markov_lines(500, seed=1)))
    settings = {
        "corpus.validation": str(held_out),
        "sweep.strategies": "atomic",
        "sweep.vocab_sizes": size,
    }
    config, layout = prepared(folder, corpus, **TINY | settings, confirm={"seeds": 2, "width": 32})
    (row,) = measured(config, layout)
    return statistics.mean(
        r.bits_per_unit for r in confirm_variant(row.variant, config, layout).runs
    )


@pytest.mark.parametrize("size", [281, 290], ids=["one unit a token", "tokens span units"])
def test_the_model_comes_close_to_a_known_entropy_and_does_not_beat_it(tmp_path, needs_torch, size):
    # The model must also learn where a line ends, which is harder when tokens differ in length.
    assert ENTROPY - NOISE < model_bits(tmp_path, size) < ENTROPY + 0.15


def test_a_model_that_sees_the_next_token_would_fail_that_test(tmp_path, needs_torch, monkeypatch):
    from torch.nn import functional

    attend = functional.scaled_dot_product_attention
    monkeypatch.setattr(
        functional, "scaled_dot_product_attention", lambda *parts, is_causal: attend(*parts)
    )
    assert model_bits(tmp_path, 281) < ENTROPY - NOISE


def test_passages_keep_all_text_and_stopping_lines_are_neither_trained_on_nor_scored(
    tmp_path, corpus
):
    config, layout = prepared(tmp_path, corpus, confirm={"context_units": 5})
    passages = make_passages(config, layout.corpus)

    def lines(part):
        return "".join(p.text + ("\n" if p.ends_line else " ") for p in part).splitlines()

    training, stopping, scored = map(lines, (passages.training, passages.stopping, passages.scored))
    assert sorted(training + stopping) == sorted(
        layout.corpus.raw_file("train").read_text().splitlines()
    )
    assert sorted(scored) == sorted(layout.corpus.raw_file("validation").read_text().splitlines())
    assert stopping
    assert not set(stopping) & {*training, *scored}
    assert max(len(passage.text.split()) for passage in passages.training) == 5


def test_a_tiny_confirm_stage(tmp_path, corpus, needs_torch):
    confirm = {"enabled": True, "seeds": 2, "epochs": 2, "width": 16, "layers": 1}
    run = sweep(
        tmp_path,
        **TRACKED,
        confirm=confirm,
        **{"select.objective": "lm_bits_per_unit", "select.require": {}, "select.tolerance": 0},
    )
    rows = run.rows
    assert run.choice["variant"] == min(
        rows, key=lambda name: float(rows[name]["lm_bits_per_unit"])
    )
    for column in ("lm_bits_per_unit_sd", "lm_parameters", "lm_seconds"):
        assert all(float(row[column]) > 0 for row in rows.values())
    assert "The language model " in run.stdout
    assert "spread over seeds" in (run.folder / "report.html").read_text()
    client = MlflowClient(f"sqlite:///{run.folder.parent / 'mlflow.db'}")
    experiment = client.get_experiment_by_name("corpus").experiment_id
    (logged,) = client.search_runs([experiment], "tags.winner = 'true'")
    curve = client.get_metric_history(logged.info.run_id, "lm/training_bits_per_unit/seed_1")
    assert [point.step for point in curve] == [1, 2]
    assert curve[1].value < curve[0].value


def test_without_the_extra_a_sweep_never_imports_torch(tmp_path, corpus):
    (tmp_path / "site" / "torch").mkdir(parents=True)
    (tmp_path / "site" / "torch" / "__init__.py").write_text(
        f"open({str(tmp_path / 'imported')!r}, 'w')"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    toksweep("run", "--corpus", corpus, *flags(TRACKED), cwd=tmp_path, env=environment)
    assert not (tmp_path / "imported").exists()

    (tmp_path / "site" / "sitecustomize.py").write_text("import sys; sys.modules['torch'] = None")
    refused = toksweep(
        "run", "--set", "confirm.enabled=true", cwd=tmp_path, env=environment, status=2
    )
    assert "pip install '.[lm]'" in refused.stderr
