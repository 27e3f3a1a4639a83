"""report.html: one file that needs no network."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from toksweep.config.objectives import LM_BITS
from toksweep.errors import printable
from toksweep.report import charts
from toksweep.report.examples import held_out_examples, notable_tokens, representatives
from toksweep.selection.choose import choose, figure, without_model
from toksweep.store.files import read_record
from toksweep.store.manifest import Results

_CHARTS = {
    "fertility": "Tokens per unit",
    "split_rate": "Share of units cut",
    "bits_per_unit": "Bits per unit",
}
_COLUMNS = ("bits_per_unit", "fertility", "split_rate", "known_split_rate", "coverage", "roundtrip")


def render(results: Results) -> str:
    layout, rows, select = results.layout, results.rows, results.config.select
    winner = results.manifest.winner
    measured = [row for row in rows if row.status == "ok"]
    objective = without_model(select).objective
    environment = Environment(
        loader=PackageLoader("toksweep.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(figure=figure, printable=printable)
    return environment.get_template("report.html").render(
        name=results.config.name,
        versions=results.manifest.versions,
        verdict=read_record(layout.best / "choice.json"),
        summary=layout.corpus.summary,
        notes=read_record(layout.plan)["notes"],
        choice=choose(rows, select),
        rows=rows,
        by_name={row.variant: row for row in rows},
        columns=[c for c in dict.fromkeys((select.objective, *_COLUMNS)) if c != "vocab_size"],
        modelled=sorted((row for row in rows if row.has(LM_BITS)), key=lambda row: row[LM_BITS]),
        frame=charts,
        chart_objective=objective,
        charts=[
            charts.chart(title, metric, rows, objective, winner)
            for metric, title in _CHARTS.items()
            if measured
        ],
        examples=held_out_examples(results) if measured else [],
        most_cut={
            row.variant: read_record(layout.variant(row.variant).metrics)["most_cut"]
            for row in representatives(results)
        },
        tokens=notable_tokens(results, winner) if winner else {},
    )
