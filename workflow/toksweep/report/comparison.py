"""What `toksweep compare` shows, in the terminal and on its page."""

import math
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import yaml
from rich.console import Console

from toksweep.measuring.comparison import Compared, Comparison
from toksweep.report import charts
from toksweep.report.examples import Example, examples_of
from toksweep.report.groups import ByGroup
from toksweep.report.passages import most_readable, quotable, spread
from toksweep.report.tables import comparison_table
from toksweep.report.terminal import print_example, print_table, say, say_wrapped
from toksweep.store.leaderboard import GroupRow, Row
from toksweep.verdict.comparison import Advice, is_worth_pruning, summary_of

_EXAMPLES = 8
_CANDIDATES = 200  # lines, shared among the groups
_COLUMNS = (
    *("vocab_size", "tokens", "fertility", "bytes_per_token", "roundtrip", "coverage"),
    *("split_rate", "length_p95", "overflow_rate", "parity"),
    *("boundary_precision", "boundary_recall", "boundary_f1"),
)
# Each metric that has a bar chart, its title, and which way is better.
_BARS = {
    "tokens": ("Tokens", "lower"),
    "roundtrip": ("Share of lines that decode back exactly", "higher"),
    "split_rate": ("Share of units cut", "lower"),
    "boundary_f1": ("Match with the true boundaries (F1)", "higher"),
}


@dataclass(frozen=True)
class Commands:
    """The commands that a comparison suggests to the user."""

    next_step: str  # empty if the advice has none
    to_prune: Mapping[str, str]  # by the tokenizer's label

    @classmethod
    def of(
        cls, comparison: Comparison, advice: Advice, corpus: Sequence[str], settings: Sequence[str]
    ) -> "Commands":
        """Build the commands. They repeat the user's own --corpus and --set values."""
        reading = [each for each in settings if re.match(r"corpus\.(?!balance|gold)", each)]
        to_prune = {
            each.label: _command(["prune", each.name], corpus, reading) + " --write pruned"
            for each in filter(is_worth_pruning, comparison.compared)
        }
        if advice.next_step and (base := advice.next_step.base):
            value = yaml.safe_dump(base, allow_unicode=True, width=math.inf).removesuffix("...\n")
            settings = [*settings, f"extend.base={value.strip()}"]
        return cls(_command(["run"], corpus, settings) if advice.next_step else "", to_prune)


def _command(words: Sequence[str], corpus: Sequence[str], settings: Sequence[str]) -> str:
    paths = (f"./{path}" if path.startswith("-") else path for path in corpus)
    options = [*(("--corpus", path) for path in paths), *(("--set", each) for each in settings)]
    return shlex.join(["toksweep", *words, *(word for option in options for word in option)])


def print_comparison(comparison: Comparison, advice: Advice, commands: Commands) -> None:
    console = Console()
    table = comparison_table(_rows(comparison.compared), advice.best.label, console.width)
    say("")
    print_table(table)
    say("")
    say_wrapped(" ".join(advice.sentences), style="bold")
    say("")
    print_example(_examples(comparison, advice, 1)[0])
    for each in comparison.compared:
        say("")
        say(f"Audit of {each.label}{'' if each.audit.findings else ': nothing found'}", "bold")
        say_wrapped(summary_of(each))
        for finding in each.audit.findings:
            say_wrapped(finding.message, bullet="- ")
            say(f"    {finding.to_paste}", "cyan")
        if to_prune := commands.to_prune.get(each.label):
            say_wrapped("To remove the unused entries, and so make its model smaller:")
            say(f"  {to_prune}", "cyan")
    if advice.next_step:
        say("")
        say_wrapped(f"{advice.next_step.reason}:")
        say(f"  {commands.next_step}", "cyan")


def render_comparison(
    comparison: Comparison, advice: Advice, commands: Commands, notes: Sequence[str]
) -> str:
    from toksweep.report.page import template

    compared, rows = comparison.compared, _rows(comparison.compared)
    best = rows[compared.index(advice.best)]
    return template("comparison.html").render(
        advice=advice,
        commands=commands,
        notes=notes,
        summary_of=summary_of,
        compared=compared,
        failed=comparison.failed,
        rows=rows,
        by_name={row.variant: row for row in rows},
        columns=[column for column in _COLUMNS if best.has(column)],
        bars={metric: titles for metric, titles in _BARS.items() if best.has(metric)},
        looks=charts.looks_for([row.strategy for row in rows]),
        size_chart=charts.of_tokenizers(rows, best),
        scripts=list(advice.best.audit.scripts),
        by_group=_by_group(compared, advice.best),
        examples=_examples(comparison, advice, _EXAMPLES),
    )


def _rows(compared: Sequence[Compared]) -> list[Row]:
    """Turn the compared tokenizers into leaderboard rows, for the code that draws charts.

    Charts style points by strategy, so each tokenizer's label also serves as its strategy.
    """
    return [
        Row(each.label, each.label, vocab_size=each.measured.vocab_size, figures=each.figures)
        for each in compared
    ]


def _worst_first(best: Compared) -> list[str]:
    return sorted(best.groups, key=lambda group: -best.groups[group]["parity"])


def _by_group(compared: Sequence[Compared], best: Compared) -> ByGroup | None:
    ordered = sorted(compared, key=lambda each: each is not best)
    cells = {
        group: [GroupRow(each.label, group, each.groups[group]) for each in ordered]
        for group in _worst_first(best)
    }
    return ByGroup(_rows(ordered), cells) if cells else None


def _examples(comparison: Comparison, advice: Advice, count: int) -> list[Example]:
    """Choose one example line from each of the groups (such as languages) that need most tokens.

    A corpus without groups gets a few typical lines instead.
    """
    taken, syntax = comparison.held_out.lines, comparison.held_out.syntax
    lines = [*taken.pooled, *taken.extra]
    groups = _worst_first(advice.best)[:count]
    by_group = [[line for line in lines if line.group == group] for group in groups] or [lines]
    candidates = [line for its in by_group for line in spread(its, _CANDIDATES // len(by_group))]
    passages = quotable(candidates, lines, syntax)
    chosen = [
        most_readable([passage for passage in passages if passage.line.group == group], 1)[0]
        for group in groups
    ]
    encoders = {each.label: each.encoder for each in comparison.compared}
    return examples_of(chosen or most_readable(passages, min(count, 3)), syntax, encoders)
