"""Collect, while a corpus is being read, what the run should say about it."""

from collections import Counter

from toksweep.errors import printable
from toksweep.store.summary import Reading
from toksweep.wording import listed

_WAYS_SHOWN = 5
_WARNINGS_SHOWN = 8
_CHARACTERS_SHOWN = 200


class ReadingLog:
    """Use a new log for each pass over the corpus, or its counts add up."""

    def __init__(self) -> None:
        self.first_sequence = ""
        self.is_lowercased = False  # whether a preprocess step will make the case of no account
        self.passed_over: Counter[str] = Counter()
        self.files_passed_over: list[str] = []
        self.files_not_text: list[str] = []
        self._warnings: dict[str, None] = {}
        self._files_by_way: dict[str, list[str]] = {}

    def took(self, file: str, way: str) -> None:
        """`way` completes the sentence "Took FILE as ..."."""
        self._files_by_way.setdefault(way, []).append(file)

    def warn(self, warning: str) -> None:
        self._warnings[warning] = None

    def count(self, what: str, number: int = 1) -> None:
        """Note something passed over. `what` starts with its noun, as in "row with no text"."""
        if number:
            self.passed_over[what] += number

    def reading(self) -> Reading:
        ways = list(self._files_by_way.items())
        taken = [f"{listed(files, 3)} as {way}" for way, files in ways[:_WAYS_SHOWN]]
        if others := [file for _, files in ways[_WAYS_SHOWN:] for file in files]:
            taken.append(f"{listed(others, 3)} in other ways")
        warnings = list(self._warnings)
        if self.files_not_text:
            warnings.insert(
                0,
                f"left out as not valid text: {listed(self.files_not_text)}. To read code that is "
                "in another encoding, save it as UTF-8.",
            )
        if (more := len(warnings) - _WARNINGS_SHOWN) > 1:
            warnings[_WARNINGS_SHOWN:] = [f"{more:,} more warnings about reading are not shown."]
        return Reading(
            taken=list(map(printable, taken)),
            first_sequence=self.first_sequence[:_CHARACTERS_SHOWN],
            passed_over=dict(self.passed_over),
            files_passed_over=list(map(printable, self.files_passed_over)),
            warnings=list(map(printable, warnings)),
        )
