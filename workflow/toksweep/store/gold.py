"""Words with their true boundaries. A sweep keeps those of `corpus.gold` in corpus/gold.json."""

from dataclasses import dataclass, field

from toksweep.store.reading import counted


@dataclass(frozen=True)
class Gold:
    words: list[list[str]] = field(default_factory=list)  # Each as its parts, after preprocessing.
    left_out: int = 0  # The rows whose parts do not spell their word.

    def describe(self) -> str:
        rows = counted(self.left_out, "row whose parts do not spell the word")
        left_out = f" Left out {rows}." if self.left_out else ""
        return f"True boundaries: {counted(len(self.words), 'word')}.{left_out}"
