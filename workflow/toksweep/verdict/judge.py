"""Pick the winner from a leaderboard, and assemble the verdict from its sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from toksweep.config.objectives import LM_BITS, MODEL_OBJECTIVES, NGRAM_BITS
from toksweep.config.scale import Scale
from toksweep.config.schema import Config, Select
from toksweep.errors import InputError, excerpt
from toksweep.selection.choose import Ranking, choose, ranked, score
from toksweep.selection.differences import Comparer
from toksweep.selection.prediction import scale_of
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row, read_groups
from toksweep.store.summary import Summary
from toksweep.store.verdict import Verdict
from toksweep.training.names import KMER
from toksweep.verdict import doubts, extension, fairness, findings, text
from toksweep.verdict.advice import advice
from toksweep.verdict.model_opinion import model_opinion
from toksweep.verdict.reason import why_it_won, why_none_won
from toksweep.verdict.serving import with_serving
from toksweep.verdict.terms import Terms
from toksweep.wording import listed


def judge(rows: Sequence[Row], config: Config, layout: Layout) -> Verdict:
    """Pick the winner among the rows by `config.select`, and explain the choice."""
    select, objective = config.select, config.select.objective
    # A sweep can be shared as its leaderboard and manifest alone.
    summary = layout.corpus.summary if layout.corpus.summary_file.exists() else None
    scale = scale_of(config, summary) if summary else Scale.of(config.model, 0)
    ranking, opinion = choose(rows, select), model_opinion(rows, config, layout, scale.tokens)
    if opinion and opinion.preferred and _follows_model(select):
        ranking = ranking.won_by(opinion.preferred)
    if not (winner := ranking.winner):
        return Verdict(
            None,
            objective,
            why_none_won(ranking, rows),
            warnings=summary.warnings if summary else [],
            nearest=ranking.nearest.variant if ranking.nearest else None,
        )

    comparer = Comparer(layout, winner, objective, config.seed)
    runner_up = next((comparer.against(row) for row in ranking.qualified if row != winner), None)
    best = ranking.candidates[0]
    is_costly = score(best, objective) < score(ranking.qualified[0], objective)
    is_text, shortest = config.units.kind == "text", None
    # On prose and code, shorter sequences need more entries. The pick has already weighed that
    # trade, so no shorter variant is suggested.
    if _is_for_model(select, winner) and not is_text:
        shortest = findings.shortest_within_cost(ranking, winner)
    scored = [row for row in ranked(rows, objective) if row.has(objective)]
    better = [row for row in scored if score(row, objective) < score(winner, objective)]
    verdict = Verdict(
        variant=winner.variant,
        objective=objective,
        advice=advice(winner),
        why=why_it_won(ranking, winner, config, scale),
        findings=[
            *_findings(rows, ranking, comparer, config),
            *_about_groups(ranking, winner, config, layout, summary),
            *([opinion.sentence] if opinion else []),
        ],
        next_steps=[
            *([shortest.finding] if shortest else []),
            *(
                text.about_larger_models(rows, winner, config, summary)
                if is_text
                else findings.about_unknown_units(summary)
            ),
        ],
        warnings=[
            *doubts.about_corpus(summary),
            *doubts.about_scale(winner, config, summary),
            *doubts.about_lines(comparer, None if ranking.preferred else runner_up, select),
            *doubts.about_sizes(rows, winner, config),
        ],
        runner_up=runner_up,
        unconstrained=comparer.against(best) if is_costly else None,
        best_by_size=_best_by_size(ranking),
        ruled_out={row.variant: ranking.objection(row) for row in better},
        unknown_unit_types=summary.unknown_types if summary else None,
        shortest=shortest,
    )
    if not config.extend.base:
        return with_serving(verdict, ranking, winner, config, layout)
    verdict = replace(
        verdict,
        advice=extension.advice(winner),
        why=extension.why_it_won(ranking, config, summary) or verdict.why,
        findings=[
            *extension.findings(rows, ranking, winner, config, layout),
            *_about_groups(ranking, winner, config, layout, summary),
            *findings.about_context(winner, config.model.context),
        ],
        next_steps=list(extension.next_steps(ranking, winner, config)),
        warnings=[
            *(summary.warnings if summary else ()),
            *doubts.about_lines(comparer, runner_up, select),
            *extension.doubts(rows, winner),
        ],
        shortest=None,
    )
    return with_serving(verdict, ranking, winner, config, layout)


def named_variant(name: str, rows: Sequence[Row], config: Config, layout: Layout) -> Verdict:
    """The verdict for `toksweep best --variant NAME`, which ignores the constraints."""
    usable = {row.variant: row for row in rows if row.status == "ok" and not row.is_baseline}
    if not (row := usable.get(name)):
        raise InputError(
            f"--variant: this sweep trained no {excerpt(name)}. "
            f"Name one of those in {layout.leaderboard}: {listed(list(usable))}"
        )
    verdict = Verdict(name, config.select.objective, "You named this variant with --variant.")
    return with_serving(verdict, choose(rows, config.select), row, config, layout)


def _follows_model(select: Select) -> bool:
    """Whether the results of the trained language models may change which variant wins.

    This is false if their loss is already the objective, because then they chose the winner.
    """
    return bool(select.follow_model) and select.objective != LM_BITS


def _is_for_model(select: Select, winner: Row) -> bool:
    """Whether the sweep ranks variants by the loss of a language model (n-gram or neural)."""
    return select.objective in (*MODEL_OBJECTIVES, LM_BITS) and winner.has(NGRAM_BITS)


def _findings(
    rows: Sequence[Row],
    ranking: Ranking,
    comparer: Comparer,
    config: Config,
) -> Iterator[str]:
    """The verdict's facts about the winner. Any baseline that beats the winner comes first."""
    winner, select = comparer.winner, config.select
    terms, is_text = Terms.of(config, winner), config.units.kind == "text"
    bits = terms.bits
    by_bits = replace(comparer, objective=bits)
    baselines = [row for row in ranked(rows, bits) if row.is_baseline and row.has(bits)]
    better = [row for row in baselines if score(row, bits) < score(winner, bits)]
    # Baselines get no trained language model, so they can only be compared by the n-gram's bits.
    caveat = ""
    if ranking.preferred:
        caveat = " These bits are the n-gram's, since no language model is trained on a baseline."
    about_baselines = [findings.about_baseline(r, by_bits, terms.unit) + caveat for r in baselines]
    yield from about_baselines[: len(better)]
    yield from findings.about_size(winner)
    if is_text:
        yield from text.about_range(ranking, winner)
        yield from text.about_bytelevel(ranking, winner)
        if config.model.parameters:
            yield from text.about_cheapest(ranking, winner)
    if not _is_for_model(select, winner) and not ranking.preferred:
        for_model = choose(rows, replace(select, objective=NGRAM_BITS)).winner
        yield from findings.about_objective(for_model, winner)
    yield from about_baselines[len(better) :]
    if not is_text:
        yield from findings.about_spanning(ranking, winner)
    yield from findings.about_constraints(ranking, winner)
    yield from findings.about_context(winner, config.model.context)


def _about_groups(
    ranking: Ranking, winner: Row, config: Config, layout: Layout, summary: Summary | None
) -> Iterator[str]:
    groups = read_groups(layout.groups)
    parallel = config.corpus.keep_together is not None
    yield from fairness.about_worst_group(groups, winner, parallel=parallel)
    if summary:
        yield from fairness.about_balance(groups, ranking, winner, summary)


def _best_by_size(ranking: Ranking) -> dict[str, str]:
    """Map each requested vocabulary size to its best variant that meets the constraints.

    K-mer variants are left out, because their size is k and not a number of entries.
    """
    sized = [row for row in ranking.qualified if row.strategy != KMER]
    best = {row.requested_size: row.variant for row in reversed(sized)}
    return {str(size): best[size] for size in sorted(filter(None, best))}
