"""One run of a sweep at a time. The system frees the lock however its holders die."""

import fcntl
import time
from typing import TextIO

from toksweep.errors import SweepError
from toksweep.store.layout import Layout

_GRACE_SECONDS = 2  # for the processes of a killed run to notice


def lock(layout: Layout) -> TextIO:
    """Held until the file is closed."""
    layout.state.mkdir(parents=True, exist_ok=True)
    file = (layout.state / "lock").open("w")
    deadline = time.monotonic() + _GRACE_SECONDS
    while True:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                file.close()
                raise SweepError(
                    f"{layout.folder} is in use: this sweep is already running. "
                    "Wait for it, or run under another name: --set name=other"
                ) from None
            time.sleep(0.1)
        else:
            return file
