"""Mark the unit boundaries in each record, and detect settings that do not suit the text."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from toksweep.config import limits
from toksweep.config.schema import Config, ReplaceStep
from toksweep.corpus.special_tokens import SpecialTokenCheck
from toksweep.errors import InputError, excerpt, is_panic
from toksweep.reading.sources import Record
from toksweep.units import units_of
from toksweep.units.components import normalizer, replace_regex

BACKTRACKS = "backtracks without end. Remove nested repeats such as (a+)+, or bound them"
# A running regex cannot be interrupted, so this timer signal ends the whole process. The parent
# process recognises the signal, and tells the user that their pattern is too slow.
OVERTIME = signal.SIGVTALRM


class UnitFinder:
    """Preprocesses records, marks their unit boundaries, and checks them.

    It accumulates counts for its warnings, so use a new one for each pass over the corpus.
    """

    def __init__(self, config: Config, *, isolated: bool = False) -> None:
        """Set `isolated` only in a child process: a regex that hangs will then kill the process."""
        self.config, self.syntax = config, config.syntax
        self._pattern_keys = pattern_keys(config)
        self._isolated = isolated
        self._seconds_left = float(limits.PATTERN_SECONDS)
        pattern = config.units.pattern
        # Set to None once units.pattern has matched something.
        self._erase_matches = normalizer([replace_regex(pattern, "")]) if pattern else None
        self._special_tokens = SpecialTokenCheck(config)

    def mark(self, record: Record) -> str:
        """The record's preprocessed text, with invisible marks at its unit boundaries."""
        if self._pattern_keys:
            with self._within_time(record):
                marked = self._mark(record)
                self._look_for_match(marked)
        else:
            marked = self._mark(record)
        if len(marked) > limits.UNIT_CHARACTERS:
            longest = max(map(len, units_of(marked)), default=0)
            if longest > limits.UNIT_CHARACTERS:
                raise InputError(
                    f"{record.place}: a unit of {longest:,} characters, and the limit is "
                    f"{limits.UNIT_CHARACTERS:,}. If the text has no delimiter, choose another "
                    "kind, such as --set units.kind=graphemes"
                )
        return marked

    def preprocessed(self, record: Record) -> str:
        """The record's text after preprocessing, without the slower step of finding units."""
        with self._within_time(record):
            parts = self.syntax.after_steps(record.text)
        return (" " if self.syntax.collapses else "").join(filter(None, parts))

    def mark_piece(self, piece: Record) -> str:
        """Mark the units in a piece of a record that has already been preprocessed and checked."""
        with self._within_time(piece):
            marked = self.syntax.without_steps.mark(piece.text)
            self._look_for_match(marked)
        return marked

    def require_a_match(self) -> None:
        """Raise an InputError if `units.pattern` has matched nothing in any record so far."""
        if self._erase_matches:
            raise InputError(
                f"units.pattern: {excerpt(self.syntax.pattern)} matches nothing in the corpus "
                "after preprocessing. It should match one unit, such as '[A-Z]:\\d+'."
            )

    def warnings(self) -> list[str]:
        return self._special_tokens.warnings()

    def _mark(self, record: Record) -> str:
        marked = self.syntax.mark(record.text)
        self._special_tokens.check(record, marked)
        return marked

    def _look_for_match(self, marked: str) -> None:
        if self._erase_matches:
            text = self.syntax.unmark(marked)
            if "".join(self._erase_matches(text).split()) != "".join(text.split()):
                self._erase_matches = None

    @contextmanager
    def _within_time(self, record: Record) -> Iterator[None]:
        """Raise an InputError if the user's regexes are too slow, on this record or in total."""
        if not self._pattern_keys:
            yield
            return
        self._seconds_left += limits.PATTERN_SECONDS * len(record.text) / 100_000
        if self._isolated:
            allowed = limits.PATTERN_SECONDS * (1 + len(record.text) / 100_000)
            signal.setitimer(signal.ITIMER_VIRTUAL, allowed)
        started = time.process_time()
        try:
            yield
        except BaseException as error:
            if not is_panic(error):
                raise
            cause = BACKTRACKS if "retry" in str(error) else "fails. Make it match some text"
            raise InputError(f"{record.place}: {self._pattern_keys} {cause}.") from None
        finally:
            if self._isolated:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        self._seconds_left -= time.process_time() - started
        if self._seconds_left < 0:
            raise InputError(f"{record.place}: {self._pattern_keys} {BACKTRACKS}.")


def pattern_keys(config: Config) -> str:
    """Name the settings that hold the user's regexes, for use in an error message.

    Returns "" if the user gave no regex.
    """
    keys = ["units.pattern"] if config.units.pattern else []
    if any(isinstance(step, ReplaceStep) for step in config.preprocess):
        keys.append("a pattern in preprocess")
    return " or ".join(keys)
