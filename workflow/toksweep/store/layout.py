"""Where each file of a sweep lies. docs/files.md describes them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from toksweep.store.corpus import Prepared

ARTIFACTS = "mlartifacts"
# All that a run may overwrite in a sweep's folder.
OWN_NAMES = (
    *("corpus", "families", "searches", "baselines", "variants", "best", "logs"),
    *("dropped.json", "plan.json", "contenders.json", "finalists.json", "leaderboard.csv"),
    *("groups.csv", "verdict.json", "report.html", "manifest.json", "mlflow.json"),
    *(".state", ".snakemake"),
)


@dataclass(frozen=True)
class VariantFiles:
    folder: Path

    @property
    def tokenizer(self) -> Path:
        """A baseline from SentencePiece keeps its own format."""
        model = self.folder / "tokenizer.model"
        return model if model.exists() else self.folder / "tokenizer.json"

    @property
    def metrics(self) -> Path:
        return self.folder / "metrics.json"

    @property
    def resources(self) -> Path:
        return self.folder / "resources.json"

    @property
    def buckets(self) -> Path:
        earlier = self.folder / "groups.npy"  # its name in formats 1 and 2
        return earlier if earlier.exists() else self.folder / "buckets.npy"

    @property
    def language_model(self) -> Path:
        return self.folder / "language_model.json"


@dataclass(frozen=True)
class Layout:
    folder: Path

    @cached_property
    def corpus(self) -> Prepared:
        return Prepared(self.folder / "corpus")

    def variant(self, name: str) -> VariantFiles:
        return VariantFiles(self.folder / "variants" / name)

    def family(self, name: str) -> Path:
        return self.folder / "families" / f"{name}.json"

    def search(self, family: str) -> Path:
        return self.folder / "searches" / f"{family}.json"

    def baseline(self, name: str) -> Path:
        return self.folder / "baselines" / f"{name}.json"

    def job_records(self) -> list[Path]:
        """The records that list the files of corpus/ and variants/."""
        patterns = ("corpus/digests.json", "families/*.json", "searches/*.json", "baselines/*.json")
        return [file for pattern in patterns for file in self.folder.glob(pattern)]

    @property
    def corpus_digests(self) -> Path:
        return self.corpus.folder / "digests.json"

    @property
    def groups(self) -> Path:
        return self.folder / "groups.csv"

    @property
    def leaderboard(self) -> Path:
        return self.folder / "leaderboard.csv"

    @property
    def verdict(self) -> Path:
        return self.folder / "verdict.json"

    @property
    def best(self) -> Path:
        return self.folder / "best"

    @property
    def previous(self) -> Path:
        """What best/ held before each change, in folders numbered from 1."""
        return self.folder / "previous"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def manifest(self) -> Path:
        return self.folder / "manifest.json"

    @property
    def dropped(self) -> Path:
        return self.folder / "dropped.json"

    @property
    def plan(self) -> Path:
        return self.folder / "plan.json"

    @property
    def state(self) -> Path:
        """The workflow's bookkeeping, which no result depends on."""
        return self.folder / ".state"

    @property
    def request(self) -> Path:
        return self.state / "request.json"

    @property
    def exported(self) -> Path:
        """Stands for best/ in the workflow, since Snakemake deletes a job's outputs first."""
        return self.state / "exported"

    @property
    def lock(self) -> Path:
        return self.state / "lock"

    @property
    def contenders(self) -> Path:
        return self.folder / "contenders.json"

    @property
    def finalists(self) -> Path:
        return self.folder / "finalists.json"

    @property
    def logged_runs(self) -> Path:
        return self.folder / "mlflow.json"


def holds_results(folder: Path) -> bool:
    return folder.name == ARTIFACTS or Layout(folder).request.exists()
