"""Print results in the terminal. Text from the user is never treated as markup or control codes."""

import os
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.text import Text

from toksweep.config.schema import Config
from toksweep.config.uri import STORE_NAME, redacted, sqlite_file
from toksweep.errors import printable
from toksweep.measuring.audit.sensitive_entries import SENSITIVE
from toksweep.report.columns import label
from toksweep.report.examples import Example
from toksweep.report.suggestions import export_commands, relaxing_command
from toksweep.report.tables import Titled, group_table, ranking_table
from toksweep.selection.choose import choose
from toksweep.store.choice import Choice, read_choice
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results
from toksweep.store.verdict import Verdict
from toksweep.wording import counted, figure, percent

_LISTED = 10
_WIDEST_PROSE = 100  # columns


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Let `cli.main` handle a closed pipe. Rich would exit with 1, which means no winner."""
        raise BrokenPipeError


def print_winner(results: Results) -> None:
    """Print a sweep's tables and verdict. This needs neither the report nor MLflow to be done."""
    choice = read_choice(results.layout.best)
    _print_tables(results, choice)
    _print_unbuilt(results.rows)
    findings = [*choice.findings, *_about_the_test_split(choice, results.config)]
    _print_verdict(results, replace(choice, findings=findings))
    said_before_training = results.layout.corpus.summary.warnings
    _print_warnings(
        [
            *(each for each in choice.warnings if each not in said_before_training),
            *_failed_checks(choice),
            *(found.message for found in choice.audit or () if found.check == SENSITIVE),
        ]
    )


def print_places(results: Results, tracking_uri: str) -> None:
    """Print where to find the winning tokenizer, the report, the leaderboard and MLflow's runs."""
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
    for name, place in places.items():
        say(f"{name + ':':<13}{place}")


def print_best(results: Results, verdict: Verdict, settings: Sequence[str] = ()) -> None:
    """Print the output of `toksweep best`.

    `results` has the config and rows that gave the verdict. `settings` are the user's `--set`
    values, which suggested commands must repeat.
    """
    _print_tables(results, verdict)
    if verdict.ruled_out:
        say("")
        say("Ranked above the winner, but not chosen:", "bold")
    for variant, reason in verdict.ruled_out.items():
        say_wrapped(f"{variant}: {reason}.", bullet="- ")
    _print_verdict(results, verdict, settings)
    _print_warnings(verdict.warnings)


def print_example(example: Example) -> None:
    before, after = "" if example.starts_line else "… ", "" if example.ends_line else " …"
    say(before + example.text + after, "bold")
    for segmentation in example.segmentations:
        line = Text("  ")
        for token in segmentation.tokens:
            line.append(printable(token.text))
            line.append(*(("✂", "bold red") if token.cuts else ("│", "dim")))
        tokens = counted(len(segmentation.tokens), "token")
        counts = f"{tokens}, {counted(segmentation.cut_units, 'unit')} cut"
        say(f"{segmentation.variant}: {counts}", "cyan")
        _Console().print(line[:-1], soft_wrap=True)
    say_wrapped(
        "│ separates tokens, and ✂ separates tokens inside a unit, which cuts the unit. "
        "▁ is a space, ⇥ a tab and ⏎ a line feed.",
        "dim",
    )


def print_dropped(rows: Sequence[Row]) -> None:
    if dropped := sum(row.status == "dropped" for row in rows):
        say_wrapped(
            f"The sweep dropped {dropped} of the variants as unlikely to win, so they cannot be "
            "shown. leaderboard.csv says why.",
            "dim",
        )


def print_differences(differences: Sequence[str], causes: Sequence[str], way_out: str) -> None:
    say("Not reproduced.", "bold red")
    for difference in differences[:_LISTED]:
        say(f"  {difference}")
    if len(differences) > _LISTED:
        say(f"  and {len(differences) - _LISTED} more")
    say(f"Likely cause: {'; '.join(causes)}.")
    if way_out:
        say(way_out)


def print_table(titled: Titled) -> None:
    if titled.title:
        say_wrapped(titled.title)
    # The table is never cut to the terminal's width, which could cut a name or a figure.
    _Console(width=1000).print(titled.table)
    say("")
    width = max(map(len, titled.legend))
    for heading, meaning in titled.legend.items():
        say_wrapped(meaning, "dim", bullet=f"  {heading:{width}}  ")


def _print_tables(results: Results, verdict: Verdict) -> None:
    ranking = choose(results.rows, results.config.select).won_by(verdict.variant)
    top = ranking_table(results.rows, ranking, results.config)
    for titled in (top, group_table(results, verdict.variant)):
        if titled:
            say("")
            print_table(titled)


def _print_unbuilt(rows: Sequence[Row]) -> None:
    unbuilt = sorted(
        (row for row in rows if row.status not in ("ok", "dropped")), key=lambda row: row.status
    )
    if unbuilt:
        say("")
    for row in unbuilt[:_LISTED]:
        style = "red" if row.status == "failed" else "dim"
        say_wrapped(f"{row.variant} {row.status}: {row.reason}", style, hanging="  ")
    if len(unbuilt) > _LISTED:
        say(f"and {len(unbuilt) - _LISTED} more; see leaderboard.csv", "dim")


def _print_verdict(results: Results, verdict: Verdict, settings: Sequence[str] = ()) -> None:
    sweep = Path(_short(results.layout.folder))
    say("")
    if verdict.advice:
        say_wrapped(verdict.advice, "bold")
    named = f"Winner: {verdict.variant}" if verdict.variant else "No winner."
    say(named, "" if verdict.advice else "bold")
    say("")
    say_wrapped(f"Why: {verdict.why}")
    commands = export_commands(verdict, sweep, settings)
    steps = list(verdict.next_steps)
    if nearest := next((row for row in results.rows if row.variant == verdict.nearest), None):
        steps.append("To relax the constraints just enough, and export the variant that then wins:")
        commands[steps[-1]] = relaxing_command(nearest, results.config.select, sweep, settings)
    for heading, sentences in ("Good to know", verdict.findings), ("What you can do next", steps):
        if sentences:
            say("")
            say(heading, "bold")
        for sentence in sentences:
            say_wrapped(sentence, bullet="- ")
            if sentence in commands:
                say(f"    {commands[sentence]}", "cyan")


def _about_the_test_split(choice: Choice, config: Config) -> Iterator[str]:
    if not choice.test:
        return
    length = "bytes_per_token" if config.units.kind == "text" else "fertility"
    metrics = [name for name in dict.fromkeys((choice.objective, length)) if name in choice.test]
    said = ", ".join(f"{figure(choice.test[name])} {label(name)}" for name in metrics)
    if config.units.kind != "text" and "known_split_rate" in choice.test:
        said += f", {percent(choice.test['known_split_rate'])} of known units cut"
    yield f"On the test split, which played no part in the choice: {said}."


def _failed_checks(choice: Choice) -> Iterator[str]:
    """Yield a warning for each library in which the exported files failed their check.

    Many tokenizers have no SentencePiece form. That is no fault, so only the report mentions it.
    """
    for library, check in choice.checks.items():
        if not check.loads and library != "sentencepiece":
            yield f"the export does not work in {library}: {check.reason}."
        elif check.mismatches:
            yield (
                f"in {library}, the export gives an unexpected result for {check.mismatches:,} of "
                f"{check.lines:,} test lines."
            )


def _print_warnings(warnings: Sequence[str]) -> None:
    if warnings:
        say("")
    for warning in warnings:
        say_wrapped(f"warning: {warning}", "yellow", hanging="  ")


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def say(text: str, style: str = "") -> None:
    _Console().print(Text(printable(text), style=style), soft_wrap=True)


def say_wrapped(text: str, style: str = "", bullet: str = "", hanging: str = "") -> None:
    """Print prose, broken between words at the terminal's width.

    The first line starts with `bullet`, and later lines are indented to match, plus `hanging`. In a
    pipe or a log the text stays on one line for grep, unless the variable COLUMNS gives a width.
    """
    console = _Console()
    if not console.is_terminal and "COLUMNS" not in os.environ:
        say(bullet + text, style)
        return
    # textwrap does not break at a null character, so `--set KEY=VALUE` stays on one line.
    lines = textwrap.wrap(
        printable(text).replace("--set ", "--set\0"),
        max(min(console.width, _WIDEST_PROSE), len(bullet) + 20),
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet) + hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )
    for line in lines:
        say(line.replace("\0", " "), style)
