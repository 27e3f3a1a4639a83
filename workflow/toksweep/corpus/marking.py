"""Mark the units of a corpus's lines, refusing what is past the limits."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from toksweep.config import limits
from toksweep.config.schema import Config, ReplaceStep
from toksweep.corpus.sources import Line
from toksweep.errors import InputError, excerpt
from toksweep.units import units_of
from toksweep.units.components import normalizer, replace_regex

BACKTRACKS = "backtracks without end. Remove nested repeats such as (a+)+, or bound them"
# The regex engine cannot be interrupted. This signal ends the process, whose parent explains.
OVERTIME = signal.SIGVTALRM


class Marker:
    def __init__(self, config: Config, *, isolated: bool) -> None:
        """`isolated` says that this process may be killed to stop a pattern."""
        self.language = config.language
        self.culprit = pattern_keys(config)
        self._isolated = isolated
        self._seconds_left = float(limits.PATTERN_SECONDS)
        pattern = config.units.pattern
        self._erase_matches = normalizer([replace_regex(pattern, "")]) if pattern else None

    def mark(self, line: Line) -> str:
        if self.culprit:
            with self._guarded(line):
                marked = self.language.mark(line.text)
                self._look_for_match(marked)
        else:
            marked = self.language.mark(line.text)
        if len(marked) > limits.UNIT_CHARACTERS:
            longest = max(units_of(marked), key=len, default="")
            if len(longest) > limits.UNIT_CHARACTERS:
                raise InputError(
                    f"{line.place}: a unit of {len(longest):,} characters, and the limit is "
                    f"{limits.UNIT_CHARACTERS:,}. If the text has no delimiter, choose another "
                    "kind, such as --set units.kind=graphemes"
                )
        return marked

    def require_a_match(self) -> None:
        if self._erase_matches:
            raise InputError(
                f"units.pattern: {excerpt(self.language.pattern)} matches nothing in the corpus "
                "after preprocessing. It should match one unit, such as '[A-Z]:\\d+'."
            )

    def _look_for_match(self, marked: str) -> None:
        text = self.language.unmark(marked)
        if self._erase_matches and self._erase_matches(text).replace(" ", "") != text.replace(
            " ", ""
        ):
            self._erase_matches = None

    @contextmanager
    def _guarded(self, line: Line) -> Iterator[None]:
        self._seconds_left += limits.PATTERN_SECONDS * len(line.text) / 100_000
        if self._isolated:
            allowed = limits.PATTERN_SECONDS * (1 + len(line.text) / 100_000)
            signal.setitimer(signal.ITIMER_VIRTUAL, allowed)
        started = time.process_time()
        try:
            yield
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported
                raise
            cause = BACKTRACKS if "retry" in str(error) else "fails. Make it match some text"
            raise InputError(f"{line.place}: {self.culprit} {cause}.") from None
        finally:
            if self._isolated:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        self._seconds_left -= time.process_time() - started
        if self._seconds_left < 0:
            raise InputError(f"{line.place}: {self.culprit} {BACKTRACKS}.")


def pattern_keys(config: Config) -> str:
    """The settings that hold a user's own patterns; empty if there are none."""
    keys = ["units.pattern"] if config.units.pattern else []
    if any(isinstance(step, ReplaceStep) for step in config.preprocess):
        keys.append("a pattern in preprocess")
    return " or ".join(keys)
