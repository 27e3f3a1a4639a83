import pytest

from toksweep.config.schema import Config, Model, Units
from toksweep.measuring.metrics.order import TextSize, order_for


@pytest.mark.parametrize(
    ("kind", "tokens", "fitted_units", "order"),
    [
        *(("delimited", 2999, 1000, 2), ("delimited", 3000, 1000, 3), ("smiles", 9000, 1000, 4)),
        *(("text", 500, 1000, 2), ("text", 4000, 1000, 2.6), ("text", 10**9, 1000, 2.6)),
        ("delimited", 400_000, 400_000, 3),
    ],
)
def test_the_order_follows_the_budget(kind, tokens, fitted_units, order):
    config = Config(units=Units(kind), model=Model(tokens))
    assert order_for(config, TextSize(10**7, fitted_units, known_units=10), 0.5, 1000) == order


@pytest.mark.parametrize(("tokens", "order"), [(2000, 2), (49_999, 3), (50_000, 4)])
def test_order_4_takes_a_hundred_tokens_for_each_known_unit(tokens, order):
    config = Config(units=Units("delimited"), model=Model(tokens))
    assert order_for(config, TextSize(1000, 1000, known_units=500), 1, 1) == order


@pytest.mark.parametrize(
    ("tokens", "tokens_per_entry", "order"),
    [
        # At half a token a unit, 4,000 positions are 8 passes, and 8 * 0.6 = 4.8.
        *((4000, 2, 2), (4000, 4.8, 2), (4000, 4 * 4.8, 2.5), (4000, 16 * 4.8, 2.6)),
        (4000, None, 2.6),
        (2000, 4.8, 2.2),  # 4 passes would allow 2.25.
        (16 * 4000, 4 * 4.8, 2.5),  # A larger budget is spent on more text, not on more passes.
    ],
)
def test_on_text_the_order_follows_the_tokens_for_each_entry(tokens, tokens_per_entry, order):
    config = Config(units=Units("text"), model=Model(tokens))
    assert order_for(config, TextSize(10**6, 1000, known_units=80), 0.5, tokens_per_entry) == order
