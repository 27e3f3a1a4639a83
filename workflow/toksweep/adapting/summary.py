"""Print what `toksweep adapt` changed in a model."""

from pathlib import Path

from toksweep.adapting.adapter import Adapted
from toksweep.report.changes import print_changes
from toksweep.report.terminal import say, say_wrapped


def print_adapted(adapted: Adapted, folder: Path) -> None:
    before, after = adapted.before, adapted.after
    print_changes(
        {
            "Embedding rows": (adapted.old_rows, adapted.new_rows),
            "Parameters": (before.parameters, after.parameters),
            "Bytes of weights": (before.bytes, after.bytes),
        }
    )
    say("")
    if new := adapted.new_rows - adapted.kept_rows:
        say_wrapped(
            f"Rows kept: {adapted.kept_rows:,}. New rows: {new:,}, each the mean of the old rows "
            "for the same text. Train the model further, so that it learns them."
        )
    else:
        say("Every entry has kept its row.")
    say(f"Wrote the model and its tokenizer to {folder}.")
