"""The command that exports the shortest sequences."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from toksweep.store.verdict import Shortest


def export_command(shortest: Shortest, sweep: Path, settings: Sequence[str] = ()) -> str:
    """`settings` are the `--set` words behind this verdict, which the command must repeat."""

    def argument(path: Path) -> str:
        return f"./{path}" if str(path).startswith("-") else str(path)

    own_keys = {option.partition("=")[0] for option in shortest.options}
    kept = [setting for setting in settings if setting.partition("=")[0] not in own_keys]
    return shlex.join(
        [
            *("toksweep", "best", argument(sweep)),
            *(word for setting in kept for word in ("--set", setting)),
            *shortest.options,
            *("--write", argument(sweep / "shortest")),
        ]
    )
