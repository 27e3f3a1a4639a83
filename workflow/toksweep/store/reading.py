"""What a run took from the corpus's files, and what it passed over."""

from dataclasses import dataclass, field

from toksweep.errors import excerpt


@dataclass(frozen=True)
class Reading:
    """Sweeps of format 1 did not record this, so every field may be empty."""

    taken: list[str] = field(default_factory=list)  # one phrase for each way of reading
    first_sequence: str = ""  # only its start, if it is long
    passed_over: dict[str, int] = field(default_factory=dict)  # such as {"row with no text": 3}
    files_passed_over: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def describe(self) -> list[str]:
        """Sentences for the terminal and the report. The caller shows the warnings."""
        sentences = [f"Took {taken}." for taken in self.taken]
        if self.first_sequence:
            sentences.append(f"First sequence: {excerpt(self.first_sequence, 80)}")
        counts = [counted(number, what) for what, number in self.passed_over.items()]
        if files := self.files_passed_over:
            counts.append(f"{counted(len(files), 'file')} ({listed(files)})")
        if counts:
            sentences.append(f"Passed over {'; '.join(counts)}.")
        return sentences


def counted(number: int, what: str) -> str:
    """The first word of `what` is its noun: 2 and "row with no text" give "2 rows with no text"."""
    noun, space, rest = what.partition(" ")
    return f"{number:,} {noun}{'s' * (number != 1)}{space}{rest}"


def listed(names: list[str], limit: int = 5) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
