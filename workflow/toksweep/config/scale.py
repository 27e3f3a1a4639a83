"""The size and training budget of the user's model, with defaults for what they did not state."""

from dataclasses import dataclass

from toksweep.config.limits import SEARCHED_PIECES
from toksweep.config.schema import Config, Model, Training

POSITIONS_PER_UNIT = 4  # The default training budget: token positions for each unit of the corpus.
TOKENS_PER_PARAMETER = 20  # Hoffmann et al. 2022
WIDTH_PER_LAYER = 64  # As in GPT-2 small.
# Doubling a vocabulary makes prose about 5% shorter. So a larger vocabulary saves compute until the
# embeddings are about 5% of the model.
_USUAL_EMBEDDING_SHARE = 0.05
_ENTRIES_OF_THE_DEFAULT_SAMPLE = 32_768


@dataclass(frozen=True)
class Scale:
    """How large the user's model is, and how long it trains."""

    tokens: int  # The token positions in all of training.
    parameters: int  # The parameters apart from the embeddings.
    # How far the n-gram's bits can be trusted, from 0 to 1. This is the share of `tokens` that the
    # n-gram's text would supply, at POSITIONS_PER_UNIT for each of its units.
    trust: float = 1.0

    @classmethod
    def of(cls, model: Model, training_units: int, fitted_units: int = 0) -> "Scale":
        """The model's size and training budget. The defaults follow from the corpus's size.

        `training_units` is the size of the training split. `fitted_units` is how many of those
        units are used to fit the n-gram model that scores tokenizers, or 0 if all are.
        """
        for_parameters = TOKENS_PER_PARAMETER * (model.parameters or 0)
        tokens = model.train_tokens or max(POSITIONS_PER_UNIT * training_units, for_parameters)
        parameters = model.parameters or max(tokens // TOKENS_PER_PARAMETER, 1)
        seen = POSITIONS_PER_UNIT * (fitted_units or training_units)
        return cls(tokens, parameters, seen / tokens if tokens > seen else 1.0)

    @property
    def width(self) -> float:
        """The model's hidden size, estimated from `parameters = 12 * layers * width ** 2`.

        The estimate assumes that `width = WIDTH_PER_LAYER * layers`.
        """
        return float((self.parameters * WIDTH_PER_LAYER / 12) ** (1 / 3))

    def compute(self, entries: int, tokens: float) -> float:
        """The relative cost of running the model on `tokens` tokens, with `entries` embeddings."""
        return (self.parameters + entries * self.width) * tokens

    @property
    def usual_entries(self) -> int:
        """A rough estimate of the vocabulary size at which this model needs the least compute.

        A larger vocabulary shortens the text, but makes each token cost more. This estimate is not
        used to choose the best tokenizer.
        """
        return min(round(_USUAL_EMBEDDING_SHARE * self.parameters / self.width), SEARCHED_PIECES)


def sample_mb_for(config: Config) -> float:
    """The default size in MB of the training sample. A larger vocabulary gets a larger sample.

    The sample is doubled once for a vocabulary of over 32,768 entries, twice for one of over
    65,536, and so on. The vocabulary size is the largest in `sweep.vocab_sizes`. If no sizes are
    listed, it is estimated from the size of the user's model.
    """
    listed = config.sweep.vocab_sizes
    if isinstance(listed, str):
        entries = Scale.of(config.model, 0).usual_entries
    else:
        entries = min(max(listed, default=0), SEARCHED_PIECES)
    times = 1
    while times * _ENTRIES_OF_THE_DEFAULT_SAMPLE < entries:
        times *= 2
    return times * Training.sample_mb
