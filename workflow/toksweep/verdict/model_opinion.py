"""Check the choice of winner against small language models.

The optional `confirm` step trains these models with each of the best few tokenizers.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from toksweep.config.objectives import LM_BITS, MODEL_OBJECTIVES
from toksweep.config.schema import Config
from toksweep.selection.choose import choose, without_model
from toksweep.store.files import read_record
from toksweep.store.language_models import LanguageModels
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.wording import figure

# Briefly trained models favour smaller vocabularies than the user's model would. If they trained on
# less than this share of the user's tokens, they cannot overrule the pick.
_SMALLEST_CHECK = 0.1
_SEED_NOISE = 0.01  # A smaller share of the bits is usually just the luck of the seeds.


@dataclass(frozen=True)
class Opinion:
    """The verdict's sentence about the trained language models, and their preferred variant."""

    sentence: str
    preferred: str | None = None  # A qualifying finalist that is clearly better than the pick.


@dataclass(frozen=True)
class Saving:
    """How many fewer bits one variant needs than another: `share` ± `margin`, at 95% confidence."""

    share: float
    margin: float

    def __str__(self) -> str:
        change = "fewer" if self.share >= 0 else "more"
        return f"{abs(self.share):.1%} ± {self.margin:.1%} {change} bits"


def model_opinion(
    rows: Sequence[Row], config: Config, layout: Layout, budget: int = 0
) -> Opinion | None:
    """Say whether the small language models that the sweep trained confirm the best variant.

    The best variant is first chosen without those models. If no model was trained with that
    variant, the result is None. `budget` is the number of tokens that the user's own model will
    train on.
    """
    cheap = choose(rows, without_model(config.select))
    pick = cheap.winner
    if not pick or not pick.has(LM_BITS):
        return None
    finalists = sorted((row for row in rows if row.has(LM_BITS)), key=lambda row: row[LM_BITS])
    models = {
        row.variant: read_record(layout.variant(row.variant).language_model, LanguageModels)
        for row in finalists
    }
    own = models.pop(pick.variant)
    if own.positions and own.train_tokens != config.model.train_tokens:
        return Opinion(
            "The language model cannot tell which variant is best, because it was trained for "
            "another value of model.train_tokens. Run the sweep again with the new value."
        )
    objective = cheap.select.objective
    measure = "predicted loss" if objective in MODEL_OBJECTIVES else objective
    about = f"the pick by {measure} ({pick.variant})"
    if not models:
        return Opinion(f"The language model cannot tell anything: {about} is the only finalist.")

    tolerance, scale = max(config.select.tolerance, _SEED_NOISE), _scale(own, config)
    savings = {name: saving(own, rival) for name, rival in models.items()}
    if better := [name for name, s in savings.items() if s.share > max(s.margin, tolerance)]:
        by_model = replace(config.select, objective=LM_BITS)
        preferred = choose([row for row in finalists if row.variant in better], by_model).winner
        rival = preferred.variant if preferred else better[0]
        but = "" if preferred else ", though the constraints rule it out"
        if preferred and own.positions and own.positions < _SMALLEST_CHECK * budget:
            preferred, but = None, ", but this check was too small to overrule the pick"
        return Opinion(
            f"The language model disagrees with {about}: "
            f"{rival} needs {savings[rival]}{but}.{scale}",
            rival if preferred else None,
        )
    if unsure := [name for name, s in savings.items() if s.share + s.margin > tolerance]:
        return Opinion(
            f"The language model cannot tell {about} from {unsure[0]}, which needs "
            f"{savings[unsure[0]]}. For a narrower margin, raise confirm.seeds or add text.{scale}"
        )
    return Opinion(
        f"The language model agrees with {about}: "
        f"no other finalist saves more than {figure(100 * tolerance)}% of its bits.{scale}"
    )


def saving(pick: LanguageModels, rival: LanguageModels) -> Saving:
    """Return how many fewer bits the `rival` variant's models need than those of `pick`.

    The result is a share, such as 0.02 for 2% fewer, with Welch's 95% confidence interval. The
    interval allows for two sources of noise: the models' random seeds, and the choice of held-out
    lines.
    """
    from scipy.special import stdtrit

    bits = [np.array([run.bits_per_unit for run in side.runs]) for side in (pick, rival)]
    gap = bits[0].mean() - bits[1].mean()
    # Each source of noise is an array of samples, and adds the variance of its mean.
    sources = list(bits)
    if len(pick.line_units) > 1 and pick.line_units == rival.line_units:
        units = np.array(pick.line_units)
        ours, theirs = (np.mean([r.line_bits for r in side.runs], 0) for side in (pick, rival))
        sources.append((ours - theirs - gap * units) / units.mean())
    variances = np.array([draws.var(ddof=1) / len(draws) for draws in sources])
    margin = 0.0
    if total := variances.sum():
        freedom = total**2 / (variances**2 / [len(draws) - 1 for draws in sources]).sum()
        margin = stdtrit(freedom, 0.975) * np.sqrt(total)
    return Saving(float(gap / bits[0].mean()), float(margin / bits[0].mean()))


def _scale(models: LanguageModels, config: Config) -> str:
    """A caveat for the verdict, if the sweep's language models trained on little text."""
    if not models.positions:
        return ""
    wanted, settings = config.model.train_tokens, config.confirm
    is_sample = models.training_units >= settings.train_units
    if not is_sample and models.positions >= (wanted or 0):
        return ""
    of_budget = f" of your {wanted:,}" if wanted and wanted > models.positions else ""
    return (
        f" Each model trained for {models.positions:,}{of_budget} tokens, on "
        f"{models.training_units:,} units of text. For a check nearer to the scale of your own "
        "training, raise confirm.train_units."
    )
