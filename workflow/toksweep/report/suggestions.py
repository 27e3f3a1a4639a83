"""The `toksweep best` commands that the verdict suggests, to export another variant."""

import shlex
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from pathlib import Path

from toksweep.config.schema import Select
from toksweep.selection.choose import breaches
from toksweep.store.leaderboard import Row
from toksweep.store.verdict import Verdict

# A limit on known_split_rate also applies to training_split_rate.
_SPLIT_RATES = ("known_split_rate", "training_split_rate")


def export_commands(verdict: Verdict, sweep: Path, settings: Sequence[str] = ()) -> dict[str, str]:
    """Map each sentence of the verdict that suggests another variant to the command to export it.

    `settings` are the `--set` values that gave this verdict, which the commands must repeat.
    """
    commands = {}
    if shortest := verdict.shortest:
        commands[shortest.finding] = _best_command(sweep, settings, ["--shortest"], "shortest")
    if servable := verdict.servable:
        commands[servable.finding] = _best_command(sweep, settings, servable.options, "servable")
    return commands


def relaxing_command(
    nearest: Row, select: Select, sweep: Path, settings: Sequence[str] = ()
) -> str:
    """The `toksweep best` command that loosens the constraints just enough to admit `nearest`."""
    options = [word for setting in _relaxed(nearest, select) for word in ("--set", setting)]
    return _best_command(sweep, settings, options, "nearest")


def _relaxed(row: Row, select: Select) -> list[str]:
    settings = []
    for breach in breaches(row, select):
        metric, value = breach.metric, breach.value
        if value is None:
            settings.append(f"select.require.{metric}=null")
            continue
        side, rounding = ("max", ROUND_CEILING) if value > breach.bound else ("min", ROUND_FLOOR)
        bounds = {metric: value} if select.require.get(metric) else {}
        if side == "max" and metric in _SPLIT_RATES and select.require.get(_SPLIT_RATES[0]):
            bounds[_SPLIT_RATES[0]] = max(row.figures.get(rate, 0) for rate in _SPLIT_RATES)
        for name, figure in bounds.items():
            bound = Context(prec=3, rounding=rounding).create_decimal(str(figure))
            settings.append(f"select.require.{name}.{side}={bound:f}")
    return list(dict.fromkeys(settings))


def _best_command(sweep: Path, settings: Sequence[str], options: Sequence[str], folder: str) -> str:
    def argument(path: Path) -> str:
        return f"./{path}" if str(path).startswith("-") else str(path)

    own_keys = {option.partition("=")[0] for option in options}
    kept = [setting for setting in settings if setting.partition("=")[0] not in own_keys]
    return shlex.join(
        [
            *("toksweep", "best", argument(sweep)),
            *(word for setting in kept for word in ("--set", setting)),
            *options,
            *("--write", argument(sweep / folder)),
        ]
    )
