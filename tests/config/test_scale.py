"""What is assumed about the user's model."""

import pytest

from toksweep.config.load import load_config
from toksweep.config.scale import Scale
from toksweep.config.schema import Model


@pytest.mark.parametrize(
    ("model", "tokens", "parameters"),
    [
        (Model(), 4000, 200),
        (Model(train_tokens=10**9), 10**9, 5 * 10**7),
        (Model(parameters=10**6), 2 * 10**7, 10**6),
        (Model(parameters=10), 4000, 10),
        (Model(train_tokens=77, parameters=10**6), 77, 10**6),
    ],
)
def test_what_is_not_stated_follows_from_what_is(model, tokens, parameters):
    scale = Scale.of(model, training_units=1000)
    assert (scale.tokens, scale.parameters) == (tokens, parameters)


@pytest.mark.parametrize(
    ("model", "fitted_units", "trust"),
    [
        (Model(), 1000, 1),
        (Model(train_tokens=100), 1000, 1),
        (Model(train_tokens=4_000_000), 1000, 0.001),
        (Model(), 100, 0.1),
    ],
)
def test_the_ngram_is_trusted_by_the_share_of_the_training_that_it_saw(model, fitted_units, trust):
    assert Scale.of(model, 1000, fitted_units).trust == trust


@pytest.mark.parametrize(
    ("settings", "megabytes"),
    [
        ({}, 10),
        ({"sweep.vocab_sizes": [1024, 32_768]}, 10),
        ({"sweep.vocab_sizes": [1024, 50_000]}, 20),
        ({"model.parameters": 7e9}, 40),  # 5% of them, at a width of 3,340, are 105,000 entries.
        ({"model.train_tokens": 1e15}, 80),
        ({"model.parameters": 7e9, "training.sample_mb": 10}, 10),
    ],
)
def test_the_trainers_sample_grows_for_large_sizes_unless_it_is_set(settings, megabytes):
    assert load_config(settings=settings).training.sample_mb == megabytes
