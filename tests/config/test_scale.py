"""What is assumed about the user's model."""

import pytest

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
    assert Scale.of(model, training_units=1000) == Scale(tokens, parameters)
