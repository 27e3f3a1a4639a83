"""The verdict's sentences that apply only to prose and code."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from toksweep.config.objectives import (
    COMPUTE,
    LM_BITS,
    MODEL_OBJECTIVES,
    NGRAM_BITS,
    PREDICTED_LOSS,
)
from toksweep.config.schema import Config, Model
from toksweep.selection.choose import Ranking, choose
from toksweep.selection.ladder import untrained_sizes
from toksweep.selection.prediction import scale_of, with_predictions
from toksweep.store.leaderboard import Row
from toksweep.store.summary import Summary
from toksweep.verdict.advice import described, method
from toksweep.wording import figure, more_or_fewer, percent, rough

_REAL_MODELS = (10**8, 10**9, 7 * 10**9)  # parameters
_NOTABLE_SAVING = 0.05


def about_bytelevel(ranking: Ranking, winner: Row) -> Iterator[str]:
    """Compare the winner with the best byte-level variant, since byte-level BPE is the norm."""
    usual = [row for row in ranking.qualified if row.strategy == "bytelevel"]
    rival = choose(usual, ranking.select).winner
    if rival and winner.strategy != "bytelevel":
        bits = LM_BITS if rival.has(LM_BITS) and winner.has(LM_BITS) else NGRAM_BITS
        yield (
            f"Compared with the usual choice, {described(rival)}, the winner needs "
            f"{more_or_fewer(winner['fertility'], rival['fertility'], 'tokens')} and "
            f"{more_or_fewer(winner[bits], rival[bits], 'bits')}."
        )


def about_range(ranking: Ranking, winner: Row) -> Iterator[str]:
    """Say which other vocabulary sizes are about as good as the winner's."""
    select = ranking.select
    if select.objective not in MODEL_OBJECTIVES or winner not in ranking.tied:
        return
    sizes = ranking.good_sizes
    if len(sizes) > 1:
        yield f"Sizes from {min(sizes):,} to {max(sizes):,} entries are about as good."
    elif len({row.vocab_size for row in ranking.qualified if row.family == winner.family}) > 1:
        yield (
            "The size matters: every other size that was tried raises the predicted loss by more "
            f"than {figure(100 * select.tolerance)}%."
        )


def about_cheapest(ranking: Ranking, winner: Row) -> Iterator[str]:
    """Explain why a variant that would cost the model much less compute did not win."""
    if ranking.select.objective not in MODEL_OBJECTIVES or not winner.has(COMPUTE):
        return
    cheapest = min(ranking.qualified, key=lambda row: row[COMPUTE])
    saving = 1 - cheapest[COMPUTE] / winner[COMPUTE]
    if saving <= _NOTABLE_SAVING:
        return
    saves = (
        f"The cheapest variant, {described(cheapest)}, would save {percent(saving)} of the "
        "winner's compute"
    )
    bits = more_or_fewer(cheapest[NGRAM_BITS], winner[NGRAM_BITS], "bits")
    if cheapest[NGRAM_BITS] > winner[NGRAM_BITS]:
        yield f"{saves}, but it needs {bits}."
    elif ranking.select.objective != LM_BITS and not ranking.preferred:
        yield (
            f"{saves}, and it needs {bits}. But the n-gram model underrates large vocabularies, so "
            "each kind of tokenizer is judged at the size where its bits and compute are best. "
            f"Judged that way, {method(winner)} is ahead."
        )


def about_larger_models(
    rows: Sequence[Row], winner: Row, config: Config, summary: Summary | None
) -> Iterator[str]:
    """If the user gave no model size, say which vocabulary sizes suit models of common sizes.

    Without a model size, the winner is chosen for a tiny model, which few users mean to train.
    """
    if config.model.parameters or not summary or not winner.has(PREDICTED_LOSS):
        return
    if config.select.objective not in MODEL_OBJECTIVES:
        return
    guess = scale_of(config, summary)
    picks = [
        (_pick_for(parameters, rows, winner, config, summary), rough(parameters))
        for parameters in _REAL_MODELS
        if parameters > guess.parameters and not config.model.train_tokens
    ]
    sentences = [
        f"For {_either([size for _, size in models])} parameters, use {pick}."
        for pick, models in groupby(picks, key=lambda pair: pair[0])
        if pick
    ]
    yield " ".join(
        [
            "The best vocabulary depends on your model's size, which you did not give.",
            *sentences,
            "To pick for your model, run the sweep again with its size, such as --parameters 1B.",
        ]
    )


def _either(words: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _pick_for(
    parameters: int, rows: Sequence[Row], winner: Row, config: Config, summary: Summary
) -> str:
    """Say which vocabulary suits a model with this many parameters: `at least 65,536 entries`.

    The answer is computed from the stored measurements, which on prose and code do not depend on
    the size of the model.
    """
    config = replace(config, model=Model(parameters=parameters))
    rows = with_predictions(rows, config, scale_of(config, summary))
    pick = choose(rows, config.select).winner
    if not pick or not pick.requested_size:
        return ""
    missing = untrained_sizes(rows, pick, config, summary.model_units)
    size = f"{pick.vocab_size:,} entries"
    if max(missing, default=0) > pick.requested_size:
        size = f"at least {size}"
    elif missing:
        size = f"about {size}"
    return size if pick.family == winner.family else f"{method(pick)} with {size}"
