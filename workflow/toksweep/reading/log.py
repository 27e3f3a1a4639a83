"""Record how each file was read and what was left out, so that the run can tell the user."""

from dataclasses import dataclass, field

from toksweep.errors import printable
from toksweep.store.summary import Reading
from toksweep.wording import listed

_WAYS_SHOWN = 5
_WARNINGS_SHOWN = 8
_CHARACTERS_SHOWN = 200


@dataclass(frozen=True)
class Length:
    """The length of one file, for checking that parallel files line up (`keep_together: line`)."""

    file: str
    split: str
    lines: int  # up to the last line with text. Blank lines count, as missing translations.
    texts: int


@dataclass
class ReadingLog:
    """What happened in one pass over the corpus. Use a new log for each pass."""

    first_sequence: str = ""
    is_lowercased: bool = False  # whether `preprocess` lowercases, so mixed case needs no warning
    passed_over: dict[str, int] = field(default_factory=dict)
    files_passed_over: list[str] = field(default_factory=list)
    files_not_text: list[str] = field(default_factory=list)
    warnings: dict[str, None] = field(default_factory=dict)  # A dict keeps their order.
    files_by_way: dict[str, list[str]] = field(default_factory=dict)
    lengths: list[Length] = field(default_factory=list)

    def add(self, later: "ReadingLog") -> None:
        """Take in the log of the next part of the corpus."""
        self.first_sequence = self.first_sequence or later.first_sequence
        for what, number in later.passed_over.items():
            self.count(what, number)
        self.files_passed_over += later.files_passed_over
        self.files_not_text += later.files_not_text
        self.warnings |= later.warnings
        self.lengths += later.lengths
        for way, files in later.files_by_way.items():
            self.files_by_way.setdefault(way, []).extend(files)

    def saw(self, text: str) -> None:
        """Keep the start of the first text that is read, to show to the user as an example."""
        self.first_sequence = self.first_sequence or text[:_CHARACTERS_SHOWN]

    def took(self, file: str, way: str) -> None:
        """Record how a file was read. `way` completes the sentence "Took FILE as ..."."""
        self.files_by_way.setdefault(way, []).append(file)

    def warn(self, warning: str) -> None:
        self.warnings[warning] = None

    def count(self, what: str, number: int = 1) -> None:
        """Count input that was skipped. `what` describes it, noun first: "row with no text"."""
        if number:
            self.passed_over[what] = self.passed_over.get(what, 0) + number

    def reading(self) -> Reading:
        """A summary of the log for the user, with long lists shortened."""
        ways = list(self.files_by_way.items())
        taken = [f"{listed(files, 3)} as {way}" for way, files in ways[:_WAYS_SHOWN]]
        if others := [file for _, files in ways[_WAYS_SHOWN:] for file in files]:
            taken.append(f"{listed(others, 3)} in other ways")
        warnings = list(self.warnings)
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
            first_sequence=self.first_sequence,
            passed_over=dict(self.passed_over),
            files_passed_over=list(map(printable, self.files_passed_over)),
            warnings=list(map(printable, warnings)),
        )
