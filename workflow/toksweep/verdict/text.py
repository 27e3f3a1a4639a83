"""What the verdict says about prose and code."""

from collections.abc import Iterator
from dataclasses import replace

from toksweep.config.objectives import LM_BITS, NGRAM_BITS
from toksweep.config.scale import Scale
from toksweep.config.schema import Config, Model
from toksweep.selection.choose import Ranking, choose
from toksweep.selection.leaderboard import for_budget
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.store.summary import Summary
from toksweep.verdict.doubts import about_scale
from toksweep.wording import more_or_fewer, rough

_LARGE_MODEL = Model(parameters=10**9)
_TINY = 100_000  # A guess of fewer parameters than this is no figure to show.


def about_bytelevel(ranking: Ranking, winner: Row) -> str:
    """The winner beside the usual choice, at the size that the same rule picks for that."""
    said = f"It has {winner.vocab_size:,} entries and {winner['bytes_per_token']:.2f} bytes a token"
    usual = [row for row in ranking.qualified if row.strategy == "bytelevel"]
    rival = choose(usual, ranking.select).winner
    if not rival or winner.strategy == "bytelevel":
        return f"{said}."
    bits = LM_BITS if rival.has(LM_BITS) and winner.has(LM_BITS) else NGRAM_BITS
    return (
        f"{said}. Against byte-level BPE ({rival.variant}), it needs "
        f"{more_or_fewer(winner['fertility'], rival['fertility'], 'tokens')} and "
        f"{more_or_fewer(winner[bits], rival[bits], 'bits')}."
    )


def about_size(
    ranking: Ranking, config: Config, layout: Layout, summary: Summary | None
) -> Iterator[str]:
    """Text ties over a wide range of sizes, so a guess at the model decides much."""
    if config.model.parameters or not summary:
        return
    guess = Scale.of(config.model, summary.training_units).parameters
    size = f"a model of about {rough(guess)} parameters" if guess >= _TINY else "a tiny model"
    if large := _for_a_large_model(ranking, replace(config, model=_LARGE_MODEL), layout):
        size += f", and one of 1B would take {large}"
    yield f"That suits {size}. To pick for yours, give toksweep best --set model.parameters=N."


def _for_a_large_model(ranking: Ranking, config: Config, layout: Layout) -> str | None:
    """Its pick, if that is news and the corpus is large enough to tell."""
    rows = ranking.qualified
    if ranking.preferred or any(about_scale(rows, config, layout.corpus.summary)):
        return None
    if not all(layout.variant(row.variant).folder.exists() for row in rows):
        return None
    pick = choose(for_budget(rows, layout, config), ranking.select).winner
    return pick.variant if pick and ranking.won_by(pick.variant).preferred else None
