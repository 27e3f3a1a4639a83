"""The verdict's first sentence: why the winner won, or why there is none."""

from collections.abc import Sequence

from toksweep.config.objectives import COMPUTE, NGRAM_BITS
from toksweep.config.scale import Scale
from toksweep.config.schema import Config
from toksweep.selection.choose import MODEL_OBJECTIVES, Ranking
from toksweep.store.leaderboard import Row
from toksweep.wording import figure, rough


def why_it_won(ranking: Ranking, winner: Row, config: Config, scale: Scale) -> str:
    objective, qualified = ranking.select.objective, len(ranking.qualified)
    score, best = figure(winner[objective]), ranking.tied[0]
    if ranking.preferred:
        return (
            f"A small model that was trained on it did clearly better than with the pick by "
            f"{objective}, so the verdict follows that model."
        )
    if objective in MODEL_OBJECTIVES:
        purpose = f"For {_model(config, scale)}, it"
        measure = "bits per unit" if objective == NGRAM_BITS else "bits a byte"
        verb, top = "should need", f"the fewest {measure}"
    else:
        purpose, measure, verb, top = "It", objective, "has", f"the best {objective}"
    if qualified == 1:
        return f"{purpose} is the only variant that meets the constraints ({measure}: {score})."
    among = f"the {qualified} variants"
    among += " that meet the constraints" * (qualified < len(ranking.candidates))
    first = ranking.qualified[0]
    if ranking.bytes_hold and first not in ranking.tied:
        return (
            f"{purpose} is the pick among the sizes of byte-level BPE, which ties for {top} "
            f"({score} against {figure(first[objective])}) and suits little text or training."
        )
    if winner.loss(objective) == best.loss(objective):
        is_first = winner.loss(objective) == first.loss(objective)
        aside = "" if is_first else ", apart from some that only repeat atomic with no merges"
        return f"{purpose} {verb} {top} ({score}) of {among}{aside}."
    variants = "sizes of byte-level BPE" if ranking.bytes_hold else "variants"
    cheapest = "costs the least compute" if winner.has(COMPUTE) else "is the smallest"
    return (
        f"{purpose} {cheapest} of the {len(ranking.tied)} {variants} within "
        f"{figure(100 * ranking.select.tolerance)}% of {top} "
        f"({score} against {figure(best[objective])})."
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
    size = f" of {rough(scale.parameters)} parameters" * bool(config.model.parameters)
    if not scale.tokens:
        return "a model trained on the default budget"
    default = " (the default model.train_tokens)" * (not config.model.train_tokens)
    return f"a model{size} trained on {scale.tokens:,} tokens{default}"
