"""Results in the terminal. Users' text is never read as markup or control codes."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from toksweep.config.uri import STORE_NAME, redacted, sqlite_file
from toksweep.errors import printable
from toksweep.measuring.audit.sensitive_entries import SENSITIVE
from toksweep.report.examples import Example
from toksweep.report.suggestions import export_commands, relaxing_command
from toksweep.report.tables import group_table, ranking_table
from toksweep.selection.choose import choose
from toksweep.store.choice import Choice, read_choice
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results
from toksweep.store.verdict import Verdict
from toksweep.wording import figure

_LISTED = 10


def print_winner(results: Results) -> None:
    """The first part of a run's results, which needs neither the report nor MLflow."""
    choice = read_choice(results.layout.best)
    _print_tables(results, choice)
    _print_unbuilt(results.rows)
    _print_verdict(results, choice)
    if choice.variant:
        _print_export(choice, results.config.units.kind)
    said_before_training = results.layout.corpus.summary.warnings
    _print_warnings([each for each in choice.warnings if each not in said_before_training])
    _print_warnings([found.message for found in choice.audit or () if found.check == SENSITIVE])


def print_places(results: Results, tracking_uri: str) -> None:
    layout = results.layout
    places = {"Tokenizer": _short(layout.best)} if results.manifest.winner else {}
    places |= {"Report": _short(layout.report), "Leaderboard": _short(layout.leaderboard)}
    if store := sqlite_file(tracking_uri):
        is_usual = store.name == STORE_NAME
        places["MLflow"] = (
            f"toksweep ui {shlex.quote(_short(store.parent))}" if is_usual else _short(store)
        )
    elif tracking_uri:
        places["MLflow"] = redacted(tracking_uri)
    say("")
    for label, place in places.items():
        say(f"{label + ':':<13}{place}")


def print_best(results: Results, verdict: Verdict, settings: Sequence[str] = ()) -> None:
    """`results` has the config and rows behind this verdict, and `settings` the `--set` words."""
    _print_tables(results, verdict)
    _print_verdict(results, verdict, settings)
    _print_warnings(verdict.warnings)
    if verdict.ruled_out:
        say("")
        say("Ranked above the winner, but ruled out:", "bold")
    for variant, reason in verdict.ruled_out.items():
        say(f"  {variant}: {reason}")


def print_example(example: Example) -> None:
    before, after = "" if example.starts_line else "… ", "" if example.ends_line else " …"
    say(before + example.text + after, "bold")
    for segmentation in example.segmentations:
        line = Text("  ")
        for token in segmentation.tokens:
            line.append(printable(token.text))
            line.append(*(("✂", "bold red") if token.cuts else ("│", "dim")))
        counts = f"{len(segmentation.tokens)} tokens, {segmentation.cut_units} cut"
        say(f"{segmentation.variant}: {counts}", "cyan")
        Console().print(line[:-1], soft_wrap=True)
    say("│ ends a token, ✂ ends one within a unit, ▁ is a space, ⇥ a tab, ⏎ a line feed.", "dim")


def print_dropped(rows: Sequence[Row]) -> None:
    if dropped := sum(row.status == "dropped" for row in rows):
        say(f"The sweep dropped {dropped} of the variants. The leaderboard says why.", "dim")


def print_differences(differences: Sequence[str], causes: Sequence[str], way_out: str) -> None:
    say("Not reproduced.", "bold red")
    for difference in differences[:_LISTED]:
        say(f"  {difference}")
    if len(differences) > _LISTED:
        say(f"  and {len(differences) - _LISTED} more")
    say(f"Likely cause: {'; '.join(causes)}.")
    if way_out:
        say(way_out)


def _print_tables(results: Results, verdict: Verdict) -> None:
    ranking = choose(results.rows, results.config.select).won_by(verdict.variant)
    top = ranking_table(results.rows, ranking, results.config)
    for titled in (top, group_table(results, verdict.variant)):
        if titled:
            say("")
            say(titled.title)
            # The table is never cut to the terminal's width, which could cut a name or a figure.
            Console(width=1000).print(titled.table)
            if titled.legend:
                say_wrapped(f"{titled.legend}.", "dim")


def _print_unbuilt(rows: Sequence[Row]) -> None:
    unbuilt = sorted(
        (row for row in rows if row.status not in ("ok", "dropped")), key=lambda row: row.status
    )
    if any(row.status != "ok" for row in rows):
        say("")
    for row in unbuilt[:_LISTED]:
        say(f"{row.variant} {row.status}: {row.reason}", "red" if row.status == "failed" else "dim")
    if len(unbuilt) > _LISTED:
        say(f"and {len(unbuilt) - _LISTED} more; see the leaderboard", "dim")
    print_dropped(rows)


def _print_verdict(results: Results, verdict: Verdict, settings: Sequence[str] = ()) -> None:
    sweep = Path(_short(results.layout.folder))
    say("")
    named = f"Winner: {verdict.variant}" if verdict.variant else "No winner."
    say(verdict.advice or named, "bold")
    commands = export_commands(verdict, sweep, settings)
    for sentence in (verdict.why, *verdict.findings):
        say(f"  {sentence}")
        if sentence in commands:
            say(f"    {commands[sentence]}", "cyan")
    if nearest := next((row for row in results.rows if row.variant == verdict.nearest), None):
        say("  To relax the rule and export what then wins:")
        say(f"    {relaxing_command(nearest, results.config.select, sweep, settings)}", "cyan")
    if verdict.advice:
        say("")
        say(named)


def _print_export(choice: Choice, kind: str) -> None:
    others = ["bytes_per_token"] if kind == "text" else ["fertility", "known_split_rate"]
    metrics = dict.fromkeys((choice.objective, *others))
    figures = [f"{name} {figure(choice.test[name])}" for name in metrics if name in choice.test]
    say(f"  On the test split: {', '.join(figures)}.")
    for library, check in choice.checks.items():
        if not check.loads:
            say(f"  For {library}, {check.reason}.")
        elif check.mismatches:
            say(f"  In {library}, {check.mismatches} of {check.lines} test lines differ.")


def _print_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}", "yellow")


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def say(text: str, style: str = "") -> None:
    Console().print(Text(printable(text), style=style), soft_wrap=True)


def say_wrapped(text: str, style: str = "", bullet: str = "") -> None:
    """Prose, broken between words at the terminal's width."""
    console, indent = Console(), " " * len(bullet)
    lines = Text(printable(text)).wrap(console, max(min(console.width, 100) - len(bullet), 20))
    for number, line in enumerate(lines):
        say((indent if number else bullet) + line.plain.rstrip(), style)
