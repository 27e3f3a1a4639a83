"""Render report.html, a single file that opens without a network connection."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from toksweep.config.objectives import (
    COMPUTE,
    EFFECTIVE_FERTILITY,
    LM_BITS,
    MODEL_OBJECTIVES,
    PREDICTED_LOSS,
)
from toksweep.errors import printable
from toksweep.report import charts, examples
from toksweep.report.columns import GROUP_PARITY, MEANINGS, about_variants, label
from toksweep.report.groups import by_group
from toksweep.report.suggestions import export_commands
from toksweep.selection.choose import choose, ranked, without_model
from toksweep.selection.prediction import scale_of
from toksweep.store.choice import read_choice
from toksweep.store.files import read_record
from toksweep.store.jobs import Plan
from toksweep.store.manifest import Results
from toksweep.store.variant import read_result
from toksweep.verdict.reason import described_model
from toksweep.verdict.terms import Terms
from toksweep.wording import figure, percent, rough

# The report's leaderboard shows each of these columns if some row has a value in it.
_COLUMNS = (
    *("added", "rare_entries", "unreachable", "retention"),
    *(PREDICTED_LOSS, COMPUTE, "split_rate", "known_split_rate", "coverage", "roundtrip"),
    *("parity", "worst_coverage", "overflow_rate", "embedding_share", "boundary_f1"),
)
# The page shows these figures as percentages.
_SHARES = (
    *("split_rate", "known_split_rate", "coverage", "roundtrip", "worst_coverage"),
    *("retention", "overflow_rate", "embedding_share"),
)
_LEAST_CHARTED_SHARE = 0.001  # A chart of cuts that are rarer than this would show only noise.


def render(results: Results) -> str:
    layout, rows, select = results.layout, results.rows, results.config.select
    choice = read_choice(layout.best)
    ranking = choose(rows, select).won_by(choice.variant)
    measured = [row for row in ranked(rows, without_model(select).objective) if row.status == "ok"]
    terms = Terms.of(results.config, measured[0]) if measured else Terms(select.objective)
    shortest = choice.shortest
    columns = dict.fromkeys((select.objective, terms.bits, terms.length, *_COLUMNS))
    charted = (terms.bits, terms.length, "split_rate")
    if results.config.extend.base:  # Bits predict only how a model trained from scratch does.
        charted = (EFFECTIVE_FERTILITY, terms.length, "rare_entries")
        columns = dict.fromkeys((select.objective, terms.length, *_COLUMNS))
    shown = {row.variant: layout.variant(row.variant) for row in examples.representatives(results)}
    winner, model_charts = ranking.winner, []
    if winner and winner.has(PREDICTED_LOSS) and select.objective in MODEL_OBJECTIVES:
        model_charts = charts.for_model(measured, ranking, winner)
    is_text = results.config.units.kind == "text"
    scale = scale_of(results.config, layout.corpus.summary)
    return template("report.html").render(
        name=results.config.name,
        versions=results.manifest.versions,
        choice=choice,
        ranking=ranking,
        commands=export_commands(choice, Path()),
        summary=layout.corpus.summary,
        notes=read_record(layout.plan, Plan).notes,
        rows=rows,
        by_name={row.variant: row for row in rows},
        terms=terms,
        shares=_SHARES,
        winners_loss=next(
            (r[PREDICTED_LOSS] for r in (winner, *measured) if r and r.has(PREDICTED_LOSS)), 0
        )
        or 1,
        columns=[c for c in columns if any(c in row.figures for row in rows)],
        about_variants=about_variants(row.strategy for row in rows),
        is_text=is_text,
        modelled=[row for row in ranked(rows, LM_BITS) if row.has(LM_BITS)],
        looks=charts.LOOKS,
        trade_off=terms.bits in charted
        and measured
        and charts.trade_off(measured, terms, ranking, shortest.variant if shortest else None),
        model_charts=model_charts,
        scale=scale,
        model=described_model(results.config, scale),
        size_charts=[
            charts.against_size(measured, metric, ranking)
            for metric in charted
            if any(row.figures.get(metric, 0) >= _LEAST_CHARTED_SHARE for row in measured)
        ],
        by_group=by_group(results, choice.variant),
        examples=examples.held_out_examples(results) if measured else [],
        most_cut={
            variant: found.most_cut
            for variant, files in shown.items()
            if (found := read_result(files.metrics).measured)
            and found.most_cut
            # In ordinary text, a rare character that is cut into bytes is no fault.
            and not (is_text and found.figures["split_rate"] < _LEAST_CHARTED_SHARE)
        },
        tokens=examples.notable_tokens(results, choice.variant) if choice.variant else {},
    )


@cache
def template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("toksweep.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(figure=figure, percent=percent, rough=rough, printable=printable)
    environment.filters.update(label=label)
    environment.globals.update(meanings=MEANINGS, group_parity=GROUP_PARITY)
    return environment.get_template(name)
