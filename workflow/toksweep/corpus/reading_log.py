"""Collect, while a corpus is being read, what the run should say about it."""

from collections import Counter

from toksweep.store.reading import Reading, listed

_WAYS_SHOWN = 5
_CHARACTERS_SHOWN = 200


class ReadingLog:
    """Use a new log for each pass over the corpus, or its counts add up."""

    def __init__(self) -> None:
        self.first_sequence = ""
        self.passed_over: Counter[str] = Counter()
        self.files_passed_over: list[str] = []
        self.warnings: list[str] = []
        self._files_by_way: dict[str, list[str]] = {}

    def took(self, file: str, way: str) -> None:
        """`way` completes the sentence "Took FILE as ..."."""
        self._files_by_way.setdefault(way, []).append(file)

    def reading(self) -> Reading:
        ways = list(self._files_by_way.items())
        taken = [f"{listed(files, 3)} as {way}" for way, files in ways[:_WAYS_SHOWN]]
        if others := [file for _, files in ways[_WAYS_SHOWN:] for file in files]:
            taken.append(f"{listed(others, 3)} in other ways")
        return Reading(
            taken=taken,
            first_sequence=self.first_sequence[:_CHARACTERS_SHOWN],
            passed_over=dict(self.passed_over),
            files_passed_over=list(dict.fromkeys(self.files_passed_over)),
            warnings=list(dict.fromkeys(self.warnings)),
        )
