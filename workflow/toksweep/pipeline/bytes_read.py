"""Track how many bytes of the corpus have been read, for the progress bar.

Jobs may run on other machines, so each writes its count to a small file that the command polls.
"""

import math
import time
from contextlib import suppress
from pathlib import Path

from toksweep.pipeline.dependencies import code_digest, settings_digest
from toksweep.pipeline.request import Request
from toksweep.reading.parts import Progress, size_of
from toksweep.store.files import write_text
from toksweep.wording import in_bytes

_SECONDS_BETWEEN_WRITES = 0.5


def reporter(request: Request, rule: str, part: int = 0) -> Progress:
    """Return a callback that records how many bytes a job of this rule has read so far."""
    file, key = _count_file(request, rule, part), _key(request, rule)
    size, last_write = size_of(request.listing.parts[part]), -math.inf

    def report(done: int) -> None:
        nonlocal last_write
        if done in (size, 2 * size) or time.monotonic() - last_write > _SECONDS_BETWEEN_WRITES:
            write_text(file, f"{key}{done}")
            last_write = time.monotonic()

    return report


class BytesRead:
    """Adds up the bytes read by all jobs, including jobs that finished in an interrupted run."""

    def __init__(self, request: Request) -> None:
        listing = request.listing
        rules = ("survey", "draw") if listing.is_large else ("prepare",)
        self._files = {
            _key(request, rule): [_count_file(request, rule, n) for n in range(len(listing.parts))]
            for rule in rules
        }
        self._size = listing.size
        self.total = 2 * self._size  # The corpus is read twice.

    def now(self) -> int:
        done = 0
        for key, files in self._files.items():
            for file in files:
                with suppress(OSError, ValueError):  # No count exists for the current settings.
                    done += int(file.read_text().removeprefix(key))
        return done

    def describe(self, done: int) -> str:
        if done >= self.total:
            return "Preparing the splits"
        stage = "Reading the corpus" if done < self._size else "Drawing a sample"
        return f"{stage}: {in_bytes(done % self._size)} of {in_bytes(self._size)}"


def _count_file(request: Request, rule: str, part: int) -> Path:
    return request.layout.parts / f"{part}.{rule}.bytes"


def _key(request: Request, rule: str) -> str:
    """A label for a job's saved count of bytes, made from the job's settings and code.

    A saved count with an outdated label is ignored, because Snakemake will run that job again.
    """
    return f"{rule} {settings_digest(request, rule)} {code_digest(request, rule)} "
