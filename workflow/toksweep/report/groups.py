"""The figures for each group (such as a language) that the report and the terminal show."""

from dataclasses import dataclass

from toksweep.store.leaderboard import GroupRow, Row, read_groups
from toksweep.store.manifest import Results
from toksweep.verdict.fairness import other_balances, worst_first

_LONGEST_BAR = 2  # A baseline's bar is cut off at this many times the longest variant's bar.


@dataclass(frozen=True)
class ByGroup:
    # The winner, the variants that differ from it only in corpus.balance, then the baselines.
    compared: list[Row]
    groups: dict[str, list[GroupRow]]  # Worst served first, each in the order of `compared`.

    @property
    def full_bar(self) -> float:
        """The value, in tokens per unit, that is drawn as a bar of full width."""
        baselines = {row.variant for row in self.compared if row.is_baseline}
        cells = [cell for cells in self.groups.values() for cell in cells]
        own = max(cell.figures["fertility"] for cell in cells if cell.variant not in baselines)
        return min(_LONGEST_BAR * own, max(cell.figures["fertility"] for cell in cells))


def by_group(results: Results, variant: str | None) -> ByGroup | None:
    """Collect each group's figures for a variant. Returns None without groups or a variant."""
    stored = read_groups(results.layout.groups)
    winner = next((row for row in results.rows if row.variant == variant), None)
    if not stored or not winner:
        return None
    compared = [winner, *(row for row in other_balances(results.rows, winner) if row != winner)]
    compared += [row for row in results.rows if row.is_baseline and row.status == "ok"]
    cells = {(cell.variant, cell.group): cell for cell in stored}
    order = [cell.group for cell in worst_first(stored, winner.variant)]
    return ByGroup(compared, {g: [cells[row.variant, g] for row in compared] for g in order})
