"""A sweep as it was asked for: its config, and a key for everything each stage depends on."""

from dataclasses import dataclass
from pathlib import Path

from toksweep.config.convert import convert
from toksweep.config.schema import Config
from toksweep.store.files import read_record
from toksweep.store.layout import Layout


@dataclass(frozen=True)
class Request:
    layout: Layout
    config: Config
    keys: dict[str, str]
    inputs: dict[str, str]
    versions: dict[str, str]

    @classmethod
    def load(cls, folder: Path) -> "Request":
        layout = Layout(folder)
        record = read_record(layout.request)
        return cls(layout, convert(Config, record.pop("config")), **record)

    @property
    def last_steps(self) -> list[str]:
        return ["leaderboard", "export", "report", *["track"] * self.config.tracking.enabled]

    def receipt(self, step: str, name: str = "") -> str:
        """The file, relative to the sweep, whose presence says that a job's results are current."""
        return str(Path(".state", "receipts", step, name, self.keys[step]))

    def is_done(self, step: str, name: str = "") -> bool:
        return (self.layout.folder / self.receipt(step, name)).exists()
