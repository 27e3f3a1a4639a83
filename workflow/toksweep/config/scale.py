"""The scale of the user's model: what they stated, and the usual guess for the rest."""

from dataclasses import dataclass

from toksweep.config.limits import SEARCHED_PIECES
from toksweep.config.schema import Config, Model, Training

POSITIONS_PER_UNIT = 4  # The default training budget: token positions for each unit of the corpus.
TOKENS_PER_PARAMETER = 20  # Hoffmann et al. 2022
WIDTH_PER_LAYER = 64  # As in GPT-2 small.
# Doubling a vocabulary makes prose about 5% shorter. So it saves compute until the embeddings are
# about that share of the model.
_USUAL_EMBEDDING_SHARE = 0.05
_ENTRIES_OF_THE_DEFAULT_SAMPLE = 32_768


@dataclass(frozen=True)
class Scale:
    tokens: int  # The token positions in all of training.
    parameters: int  # Those that are the same for every tokenizer.
    # The share of that training which the n-gram's text is enough for, at the default budget.
    trust: float = 1.0

    @classmethod
    def of(cls, model: Model, training_units: int, fitted_units: int = 0) -> "Scale":
        """`fitted_units` are the training units that the n-gram is fitted on, if not all are."""
        for_parameters = TOKENS_PER_PARAMETER * (model.parameters or 0)
        tokens = model.train_tokens or max(POSITIONS_PER_UNIT * training_units, for_parameters)
        parameters = model.parameters or max(tokens // TOKENS_PER_PARAMETER, 1)
        seen = POSITIONS_PER_UNIT * (fitted_units or training_units)
        return cls(tokens, parameters, seen / tokens if tokens > seen else 1.0)

    @property
    def width(self) -> float:
        """A transformer has 12 * layers * width ** 2 parameters beside its embeddings."""
        return float((self.parameters * WIDTH_PER_LAYER / 12) ** (1 / 3))

    def compute(self, entries: int, tokens: float) -> float:
        """What the model spends on a text, up to a constant factor."""
        return (self.parameters + entries * self.width) * tokens

    @property
    def usual_entries(self) -> int:
        """About the largest vocabulary that saves such a model compute. It decides no pick."""
        return min(round(_USUAL_EMBEDDING_SHARE * self.parameters / self.width), SEARCHED_PIECES)


def sample_mb_for(config: Config) -> float:
    """The trainers' default sample, doubled until it suits the listed sizes or the stated model."""
    listed = config.sweep.vocab_sizes
    if isinstance(listed, str):
        entries = Scale.of(config.model, 0).usual_entries
    else:
        entries = min(max(listed, default=0), SEARCHED_PIECES)
    times = 1
    while times * _ENTRIES_OF_THE_DEFAULT_SAMPLE < entries:
        times *= 2
    return times * Training.sample_mb
