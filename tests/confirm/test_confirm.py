import math
import os
import random
import statistics
from collections import Counter
from importlib.util import find_spec

import pytest
from mlflow import MlflowClient

from driving import TINY, TRACKED, flags, measured, prepared, require, swept, toksweep, write_corpus
from toksweep.config.schema import Config, Confirm, Model
from toksweep.confirm.passages import Passage, Passages, make_passages, training_positions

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


def confirmed(folder, size, lines=2000, **settings):
    from toksweep.confirm.stage import confirm_variant

    corpus = write_corpus(folder / "train.txt", list(markov_lines(lines, seed=0)))
    held_out = write_corpus(folder / "held.txt", list(markov_lines(lines // 4, seed=1)))
    settings = {
        "corpus.validation": str(held_out),
        "sweep.strategies": "atomic",
        "sweep.vocab_sizes": size,
        "confirm.seeds": 2,
        "confirm.width": 32,
    } | settings
    config, layout = prepared(folder, corpus, **TINY | settings)
    return [confirm_variant(row.variant, config, layout) for row in measured(config, layout)]


def model_bits(folder, size, epochs=4):
    small = {"confirm.context_units": 32, "confirm.layers": 1, "confirm.epochs": epochs}
    (models,) = confirmed(folder, size, **small)
    return statistics.mean(run.bits_per_unit for run in models.runs)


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
    assert model_bits(tmp_path, 281, epochs=1) < ENTROPY - NOISE


def test_passages_keep_all_text_and_stopping_lines_are_neither_trained_on_nor_scored(
    tmp_path, corpus
):
    config, layout = prepared(tmp_path, corpus)
    passages = make_passages(config, layout.corpus)
    training, stopping, scored = (
        [passage.text for passage in part]
        for part in (passages.training, passages.stopping, passages.scored)
    )
    assert sorted(training + stopping) == sorted(
        layout.corpus.raw_file("train").read_text().splitlines()
    )
    assert sorted(scored) == sorted(layout.corpus.raw_file("validation").read_text().splitlines())
    assert stopping
    assert not set(stopping) & {*training, *scored}


def test_finalists_train_for_the_same_positions_and_are_scored_on_the_same_lines(
    tmp_path, needs_torch, monkeypatch
):
    from toksweep.confirm.model import Transformer

    forward, trained_on = Transformer.forward, Counter()

    def counted(model, inputs, wanted):
        logits = forward(model, inputs, wanted)
        trained_on[model.embedding.num_embeddings] += len(logits) * logits.requires_grad
        return logits

    monkeypatch.setattr(Transformer, "forward", counted)
    small, large = confirmed(tmp_path, [281, 320], lines=100, **{"model.train_tokens": 3001})
    assert list(trained_on.values()) == [2 * 3001, 2 * 3001]
    assert small.positions == large.positions == 3001
    assert small.line_units == large.line_units
    assert sum(small.line_units) == 25 * LENGTH
    for run in (*small.runs, *large.runs):
        assert sum(run.line_bits) == pytest.approx(run.bits_per_unit * 25 * LENGTH, rel=1e-4)


@pytest.mark.parametrize("context", [2, 5, 8, 500])
def test_scoring_windows_predict_each_symbol_once_with_half_a_window_of_context(
    needs_torch, context
):
    import torch

    from toksweep.confirm.batches import Span, scoring_windows

    lines = [Span(torch.tensor([0, *range(1, n), 0]), n) for n in (1, 30, 4, 6)]
    windows = scoring_windows(lines, context)
    predicted = [symbol for w in windows for symbol in w.symbols[w.given :].tolist()]
    assert predicted == [symbol for line in lines for symbol in line.symbols[1:].tolist()]
    assert all(len(window.symbols) <= context + 1 for window in windows)
    assert all(window.given > context / 2 for window in windows[1:])
    assert sum(window.units for window in windows) == pytest.approx(41)


@pytest.mark.parametrize(
    ("train_tokens", "units", "corpus_units", "positions"),
    [
        pytest.param(None, 900, 1000, 3600, id="four epochs of the text"),
        pytest.param(5000, 900, 1000, 5000, id="the user's budget"),
        pytest.param(10**12, 900, 1000, 16_000, id="a budget too large for a check"),
        pytest.param(600_000, 1000, 100_000, 6000, id="a hundredth of the text"),
        pytest.param(700, 1000, 100_000, 700, id="a budget that the sample covers"),
    ],
)
def test_the_positions_of_a_check(train_tokens, units, corpus_units, positions):
    config = Config(model=Model(train_tokens), confirm=Confirm(train_units=1000))
    passages = Passages([Passage("text", units)], [], [])
    assert training_positions(config, passages, corpus_units) == positions


def test_a_tiny_confirm_stage(tmp_path, corpus, needs_torch):
    confirm = {"enabled": True, "seeds": 2, "epochs": 2, "width": 16, "layers": 1}
    run = swept(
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
