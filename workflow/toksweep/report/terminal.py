"""Results in the terminal. Users' text is never read as markup or control codes."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from toksweep.config.schema import Select
from toksweep.config.uri import redacted, sqlite_file
from toksweep.errors import printable
from toksweep.report.examples import Example
from toksweep.selection.choose import choose, figure
from toksweep.selection.leaderboard import ranked
from toksweep.selection.verdict import judge
from toksweep.store.files import read_record
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results
from toksweep.store.verdict import Verdict

_TOP = 8
_LISTED = 10
_HEADINGS = {
    "vocab_size": "size",
    "bits_per_unit": "bits",
    "fertility": "fertility",
    "known_split_rate": "known cut",
}


def print_results(results: Results, tracking_uri: str) -> None:
    layout, rows = results.layout, results.rows
    verdict = judge(rows, results.config, layout)
    _print_table(rows, results.config.select)
    _print_unbuilt(rows)
    _print_verdict(verdict)
    places = {"Report": _short(layout.report), "Leaderboard": _short(layout.leaderboard)}
    if verdict.variant:
        choice = read_record(layout.best / "choice.json")
        metrics = [m for m in dict.fromkeys((verdict.objective, *_HEADINGS)) if m in choice["test"]]
        _say(
            "  On the test split: "
            + ", ".join(f"{m} {figure(choice['test'][m])}" for m in metrics)
            + "."
        )
        for library, check in choice["checks"].items():
            if not check["loads"]:
                _say(f"  For {library}, {check['reason']}.")
            elif check["mismatches"]:
                _say(
                    f"  In {library}, {check['mismatches']} of {check['lines']} test lines differ."
                )
        places = {"Tokenizer": _short(layout.best), **places}
    if store := sqlite_file(tracking_uri):
        is_usual = store.name == "mlflow.db"
        places["MLflow"] = (
            f"toksweep ui {shlex.quote(_short(store.parent))}" if is_usual else _short(store)
        )
    elif tracking_uri:
        places["MLflow"] = redacted(tracking_uri)
    for warning in verdict.warnings:
        _say(f"warning: {warning}", "yellow")
    _say("")
    for label, place in places.items():
        _say(f"{label + ':':<13}{place}")


def print_choice(rows: Sequence[Row], select: Select, verdict: Verdict) -> None:
    _print_table(rows, select)
    _print_verdict(verdict)
    for warning in verdict.warnings:
        _say(f"warning: {warning}", "yellow")
    by_name = {row.variant: row for row in rows}
    if verdict.ruled_out:
        _say("")
        _say(f"Better by {verdict.objective}, but ruled out:", "bold")
    for variant, reason in verdict.ruled_out.items():
        _say(f"  {variant} ({figure(by_name[variant][verdict.objective])}): {reason}")


def print_example(example: Example) -> None:
    _say(example.text, "bold")
    for segmentation in example.segmentations:
        line = Text("  ")
        for token in segmentation.tokens:
            line.append(printable(token.text))
            line.append(*(("✂", "bold red") if token.cuts else ("│", "dim")))
        _say("")
        counts = f"{len(segmentation.tokens)} tokens, {segmentation.cut_units} cut"
        _say(
            f"{segmentation.variant}: {counts}",
            "cyan",
        )
        Console().print(line[:-1], soft_wrap=True)
    _say("")
    _say("│ ends a token, ✂ ends one within a unit, ▁ is a space.", "dim")


def print_differences(differences: Sequence[str], causes: Sequence[str]) -> None:
    _say("Not reproduced.", "bold red")
    for difference in differences[:_LISTED]:
        _say(f"  {difference}")
    if len(differences) > _LISTED:
        _say(f"  and {len(differences) - _LISTED} more")
    _say(f"Likely cause: {'; '.join(causes)}.")


def _print_table(rows: Sequence[Row], select: Select) -> None:
    """The top rows, and below them the winner, the other strategies' best and the baselines."""
    choice = choose(rows, select)
    scored = [row for row in ranked(rows, select.objective) if row.has(select.objective)]
    leaders = {row.strategy: row for row in reversed(scored)}.values()
    headings = _HEADINGS | {select.objective: _HEADINGS.get(select.objective, select.objective)}
    table = Table(box=None, pad_edge=False, header_style="bold", collapse_padding=True)
    table.add_column("#", justify="right")
    table.add_column("variant")
    for heading in headings.values():
        table.add_column(heading, justify="right", min_width=6)
    table.add_column("")
    for place, row in enumerate(scored, 1):
        if place <= _TOP or row == choice.winner or row in leaders or row.is_baseline:
            note = "winner" if row == choice.winner else "lossy" if row.is_lossy else ""
            note = note or ("" if row in choice.qualified or row.is_baseline else "ruled out")
            cells = [str(place), row.variant, *(_cell(row[column]) for column in headings), note]
            table.add_row(*map(Text, cells), style="bold green" if row == choice.winner else None)
    if scored:
        _say("")
        _say(f"Top of {len(scored)} by {select.objective}, on validation:")
        # Wide enough never to cut a name or a figure; a narrow terminal wraps instead.
        Console(width=200).print(table)


def _cell(value: float) -> str:
    return figure(value) if value == int(value) or value < 0.001 else f"{value:.3f}"


def _print_unbuilt(rows: Sequence[Row]) -> None:
    unbuilt = sorted((row for row in rows if row.status != "ok"), key=lambda row: row.status)
    if unbuilt:
        _say("")
    for row in unbuilt[:_TOP]:
        _say(
            f"{row.variant} {row.status}: {row.reason}", "red" if row.status == "failed" else "dim"
        )
    if len(unbuilt) > _TOP:
        _say(f"and {len(unbuilt) - _TOP} more; see the leaderboard", "dim")


def _print_verdict(verdict: Verdict) -> None:
    _say("")
    _say(f"Winner: {verdict.variant}" if verdict.variant else "No winner.", "bold")
    for sentence in (verdict.why, *verdict.findings):
        _say(f"  {sentence}")
    if len(verdict.best_by_size) > 1:
        _say(f"  Best at each size: {', '.join(verdict.best_by_size.values())}.")


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _say(text: str, style: str = "") -> None:
    Console().print(Text(printable(text), style=style), soft_wrap=True)
