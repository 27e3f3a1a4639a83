"""Which variants get a language model, and what is concluded from the models."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats

from toksweep.config.schema import Config, Confirm, Model, Select
from toksweep.confirm.finalists import pick_finalists
from toksweep.store.files import write_record
from toksweep.store.language_models import LanguageModels, Run, curves, lm_figures
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.verdict.model_opinion import model_opinion, saving

CONFIG = Config(select=Select(objective="bits_per_unit"))


def row(name, size, bits, strategy="atomic", **figures):
    usual = {"bits_per_unit": bits, "fertility": 1.0, "known_split_rate": 0.0, "roundtrip": 1.0}
    usual["training_split_rate"] = figures.get("known_split_rate", 0.0)
    return Row(name, strategy, "bpe", "tokenizers", size, size, figures=usual | figures)


def models(line_bits_by_seed, **fields):
    """Models that were scored on lines of one unit each."""
    runs = [Run(float(np.mean(bits)), 1, {}, list(map(float, bits))) for bits in line_bits_by_seed]
    units = [1] * len(runs[0].line_bits)
    return LanguageModels(1, 1.0, "cpu", 500, runs, units, **{"positions": 2000} | fields)


def seeds(mean, spread, **fields):
    return models([[mean - spread], [mean], [mean + spread]], **fields)


def opinion_of(folder, finalists, config=CONFIG, budget=0):
    layout, rows = Layout(folder), []
    for cheap, trained in finalists:
        write_record(file := layout.variant(cheap.variant).language_model, trained)
        rows.append(replace(cheap, figures=cheap.figures | lm_figures(file)))
    return model_opinion(rows, config, layout, budget)


def test_finalists_spread_along_the_trade_off():
    rows = [
        row("pick", 1000, 3.0, fertility=0.50),
        row("its twin", 1001, 3.01, fertility=0.51),
        row("another twin", 1002, 3.02, fertility=0.48),
        row("second", 2000, 3.1, fertility=0.40),
        row("third", 500, 3.2, fertility=0.70),
        row("shortest", 8000, 3.5, fertility=0.25),
        row("no merges", 300, 3.9, fertility=1.0),
        row("ruled out", 9000, 3.0, fertility=0.1, known_split_rate=0.5),
        row("other strategy", 600, 4, "whitespace"),
    ]
    finalists = pick_finalists(rows, replace(CONFIG, confirm=Confirm(top=2)))
    assert finalists == ["pick", "other strategy", "second", "shortest", "no merges"]
    assert pick_finalists(rows[:3], CONFIG) == ["pick", "its twin", "another twin"]


@pytest.mark.parametrize(
    ("rival_bits", "spread", "verb", "preferred"),
    [
        (3.3, 0.01, "agrees", None),
        (3.0, 0.001, "agrees", None),
        (2.99, 0.0, "agrees", None),
        (2.7, 0.01, "disagrees", "rival"),
        (2.9, 0.2, "cannot tell", None),
    ],
)
def test_the_models_opinion(tmp_path, rival_bits, spread, verb, preferred):
    pick, rival = row("pick", 10, 3), row("rival", 10, 4)
    opinion = opinion_of(tmp_path, [(pick, seeds(3, spread)), (rival, seeds(rival_bits, spread))])
    assert opinion.sentence.startswith(f"The language model {verb}")
    assert opinion.preferred == preferred


def test_a_finalist_that_breaks_a_constraint_is_named_but_never_preferred(tmp_path):
    pick = (row("pick", 10, 3), seeds(3, 0.01))
    cutter = (row("cutter", 10, 4, known_split_rate=0.1), seeds(2.4, 0.01))
    opinion = opinion_of(tmp_path, [pick, cutter])
    assert "cutter needs 20.0% ± " in opinion.sentence
    assert "the constraints rule it out" in opinion.sentence
    assert opinion.preferred is None
    rival = (row("rival", 10, 5), seeds(2.7, 0.01))
    assert opinion_of(tmp_path, [pick, cutter, rival]).preferred == "rival"


def test_a_check_says_when_it_fell_short_of_the_budget_and_speaks_for_no_other(tmp_path):
    finalists = [
        (row(name, 10, cheap), seeds(bits, 0.01, train_tokens=9000))
        for name, cheap, bits in [("pick", 3, 3), ("rival", 4, 2)]
    ]
    same = opinion_of(tmp_path, finalists, replace(CONFIG, model=Model(9000)))
    assert "2,000 of your 9,000 tokens" in same.sentence
    assert same.preferred == "rival"
    assert opinion_of(tmp_path, finalists, replace(CONFIG, model=Model(50))).preferred is None


def test_a_check_far_below_the_users_scale_only_advises(tmp_path):
    finalists = [(row("pick", 10, 3), seeds(3, 0.01)), (row("rival", 10, 4), seeds(2, 0.01))]
    assert opinion_of(tmp_path, finalists, budget=10 * 2000).preferred == "rival"
    opinion = opinion_of(tmp_path, finalists, budget=11 * 2000)
    assert opinion.preferred is None
    assert "rival needs 33.3% ± " in opinion.sentence


def test_the_interval_is_the_paired_one_over_lines_and_welchs_over_seeds():
    rng = np.random.default_rng(0)
    ours = rng.uniform(1, 9, 40)
    theirs = ours + rng.normal(-0.2, 0.1, 40)
    for pick, rival, test in [
        (models([ours, ours]), models([theirs, theirs]), stats.ttest_rel),
        (models(ours[:, None]), models(theirs[:, None]), partial(stats.ttest_ind, equal_var=False)),
    ]:
        found = saving(pick, rival)
        ends = (found.share - found.margin, found.share + found.margin)
        assert ends == pytest.approx(test(ours, theirs).confidence_interval() / ours.mean())


def test_a_record_of_format_1_still_opens(tmp_path):
    layout, rows = Layout(tmp_path), []
    for name, cheap, bits in [("pick", 3, (3.0, 3.02)), ("rival", 4, (2.0, 2.02))]:
        runs = [{"bits_per_unit": b, "best_epoch": 1, "curves": {"training": [5]}} for b in bits]
        record = {"parameters": 9, "seconds": 1.5, "device": "cpu", "training_units": 7}
        file = layout.variant(name).language_model
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps({"format_version": 1, **record, "runs": runs}))
        rows.append(row(name, 10, cheap, **lm_figures(file)))
    assert rows[0]["lm_bits_per_unit"] == pytest.approx(3.01)
    assert curves(file)["lm/training_bits_per_unit/seed_1"] == [5]
    assert "rival needs 33.2% ± " in model_opinion(rows, CONFIG, layout).sentence
