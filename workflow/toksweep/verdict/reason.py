"""The verdict's reason: why the winner won, or why no variant did."""

from collections.abc import Sequence

from toksweep.config.objectives import COMPUTE, MODEL_OBJECTIVES
from toksweep.config.scale import Scale
from toksweep.config.schema import Config
from toksweep.selection.choose import Ranking, score
from toksweep.store.leaderboard import Row
from toksweep.wording import figure, rough

_TINY_MODEL = 10**7  # parameters
_SMALLEST_SHOWN = 10**5  # A guess of fewer parameters than this is too rough to show.


def why_it_won(ranking: Ranking, winner: Row, config: Config, scale: Scale) -> str:
    objective = ranking.select.objective
    if ranking.preferred:
        return (
            "A small language model was trained on each finalist. It did clearly better with this "
            f"variant than with the variant that has the best {objective}."
        )
    if objective not in MODEL_OBJECTIVES:
        claim = _claim(ranking, winner, objective, "best")
        return f"{claim} Its {objective} is {figure(winner[objective])}."
    claim = _claim(ranking, winner, "predicted loss", "lowest")
    return f"{claim} The prediction is for {described_model(config, scale)}."


def _claim(ranking: Ranking, winner: Row, measure: str, best: str) -> str:
    """Say how the winner stands among the variants, as in "It has the lowest predicted loss"."""
    objective, qualified = ranking.select.objective, len(ranking.qualified)
    if len(ranking.candidates) == 1:
        return "It is the only variant that was measured."
    if qualified == 1:
        return "It is the only variant that meets the constraints in select.require."
    among = f"the {qualified} variants"
    if qualified < len(ranking.candidates):
        among += " that meet the constraints"
    if score(winner, objective) == score(ranking.tied[0], objective):
        said = f"It has the {best} {measure} of {among}."
    else:
        cheaper = "costs less compute" if winner.has(COMPUTE) else "is smaller"
        said = (
            f"Its {measure} is within {figure(100 * ranking.select.tolerance)}% of the {best} "
            f"among {among}, which counts as a tie. It wins the tie because it {cheaper}."
        )
    if ranking.is_passed_over(ranking.qualified[0]):
        said += (
            " Variants of other strategies that also give each unit one token are not counted, "
            "since only the atomic strategy can never cut a known unit."
        )
    return said


def why_none_won(ranking: Ranking, rows: Sequence[Row]) -> str:
    if nearest := ranking.nearest:
        return (
            f"No variant meets the constraints. The nearest is {nearest.variant}: "
            f"{ranking.objection(nearest)}. Relax select.require, or sweep more sizes or "
            "strategies."
        )
    own = [row for row in rows if not row.is_baseline]
    if not own or any(row.status == "ok" for row in own):
        return f"No variant has a {ranking.select.objective}. Run the sweep again to measure it."
    nearest = max(own, key=lambda row: row.requested_size or 0)
    return f"No variant could be built. {nearest.variant} {nearest.status}: {nearest.reason}"


def described_model(config: Config, scale: Scale) -> str:
    """Describe the user's model, as in `a model of 1B parameters that trains on 20B tokens`."""
    model = config.model
    if not model.parameters and not model.train_tokens:
        return f"{_guessed_model(scale)} that trains only on this corpus"
    size = f" of {rough(model.parameters)} parameters" if model.parameters else ""
    about = "" if model.train_tokens else "about "
    return f"a model{size} that trains on {about}{rough(scale.tokens)} tokens"


def _guessed_model(scale: Scale) -> str:
    if scale.parameters < _SMALLEST_SHOWN:
        return "a tiny model"
    tiny = "tiny " if scale.parameters < _TINY_MODEL else ""
    return f"a {tiny}model of about {rough(scale.parameters)} parameters"
