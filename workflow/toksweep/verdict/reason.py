"""Why the winner won, or why there is none."""

from collections.abc import Sequence

from toksweep.config.objectives import COMPUTE, MODEL_OBJECTIVES, NGRAM_BITS
from toksweep.config.scale import Scale
from toksweep.config.schema import Config
from toksweep.selection.choose import Ranking, score
from toksweep.store.leaderboard import Row
from toksweep.wording import figure, rough

_COMPUTE_MEANS = "the model's parameters times the tokens in a text"
TINY_MODEL = 10**7  # parameters
_SMALLEST_SHOWN = 10**5  # A guess of fewer parameters than this is too rough to show.


def why_it_won(ranking: Ranking, winner: Row, config: Config, scale: Scale) -> str:
    objective = ranking.select.objective
    if ranking.preferred:
        return (
            f"A small language model did clearly better with it than with the pick by "
            f"{objective}, so the verdict follows that model."
        )
    if objective not in MODEL_OBJECTIVES:
        claim = _claim(ranking, winner, objective, "best")
        return f"It {claim}. Its {objective} is {figure(winner[objective])}."
    claim = _claim(ranking, winner, "predicted loss", "lowest")
    bits = (
        f"The prediction comes from bits, the cost of predicting held-out text with an n-gram "
        f"model of the tokens ({figure(winner[objective])} for each "
        f"{'unit' if objective == NGRAM_BITS else 'byte'})"
    )
    if scale.trust < 1:
        bits += f", and from compute, which is {_COMPUTE_MEANS}"
    elif "compute" in claim:
        bits += f". Compute is {_COMPUTE_MEANS}"
    return f"For {_model(config, scale)}, it {claim}. {bits}."


def _claim(ranking: Ranking, winner: Row, measure: str, best: str) -> str:
    """How the winner stands among the variants, as the predicate of a sentence."""
    objective, qualified = ranking.select.objective, len(ranking.qualified)
    if len(ranking.candidates) == 1:
        return "is the only variant that was measured"
    if qualified == 1:
        return "is the only variant that meets the constraints"
    among = f"the {qualified} variants"
    if qualified < len(ranking.candidates):
        among += " that meet the constraints"
    if ranking.is_passed_over(ranking.qualified[0]):
        among += ", apart from some that also give one token for each unit"
    if score(winner, objective) == score(ranking.tied[0], objective):
        return f"has the {best} {measure} of {among}"
    cheaper = "costs less compute" if winner.has(COMPUTE) else "is smaller"
    return (
        f"comes within {figure(100 * ranking.select.tolerance)}% of the {best} {measure} of "
        f"{among}, and {cheaper} than the leader"
    )


def why_none_won(ranking: Ranking, rows: Sequence[Row]) -> str:
    if nearest := ranking.nearest:
        return (
            f"No variant meets the constraints. The nearest is {nearest.variant}: "
            f"{ranking.objection(nearest)}. Relax select.require, or widen the sweep."
        )
    own = [row for row in rows if not row.is_baseline]
    if not own or any(row.status == "ok" for row in own):
        return f"No variant has a {ranking.select.objective}. Run the sweep again to measure it."
    nearest = max(own, key=lambda row: row.requested_size or 0)
    return f"No variant could be built. {nearest.variant} {nearest.status}: {nearest.reason}"


def _model(config: Config, scale: Scale) -> str:
    """The model that the pick is for, with what was guessed about it marked as `about`."""
    model = config.model
    if not model.parameters and not model.train_tokens:
        return f"{_guessed_model(scale)} that trains on just this corpus"
    size = f" of {rough(model.parameters)} parameters" if model.parameters else ""
    about = "" if model.train_tokens else "about "
    return f"a model{size} that trains on {about}{rough(scale.tokens)} tokens"


def _guessed_model(scale: Scale) -> str:
    if scale.parameters < _SMALLEST_SHOWN:
        return "a tiny model"
    tiny = "tiny " if scale.parameters < TINY_MODEL else ""
    return f"a {tiny}model of about {rough(scale.parameters)} parameters"
