"""Where each file of a sweep lies. docs/results.md describes them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from toksweep.store.corpus import Prepared
from toksweep.store.files import InFolder

ARTIFACTS = "mlartifacts"
# The only names in a sweep's folder that a run may overwrite.
OWN_NAMES = (
    *("corpus", "families", "searches", "baselines", "variants", "best", "logs"),
    *("plan.json", "contenders.json", "finalists.json", "leaderboard.csv"),
    *("groups.csv", "verdict.json", "report.html", "manifest.json", "mlflow.json"),
    *(".state", ".snakemake"),
)


@dataclass(frozen=True)
class VariantFiles:
    """The paths of one variant's files."""

    folder: Path

    metrics = InFolder("metrics.json")
    resources = InFolder("resources.json")
    language_model = InFolder("language_model.json")
    buckets = InFolder("buckets.npy")

    @property
    def tokenizer(self) -> Path:
        """The variant's tokenizer.json, or tokenizer.model for a SentencePiece baseline."""
        model = self.folder / "tokenizer.model"
        return model if model.exists() else self.folder / "tokenizer.json"


@dataclass(frozen=True)
class Layout:
    """The paths of the files in one sweep's folder."""

    folder: Path

    corpus_digests = InFolder("corpus/digests.json")
    plan = InFolder("plan.json")
    contenders = InFolder("contenders.json")
    finalists = InFolder("finalists.json")
    groups = InFolder("groups.csv")
    leaderboard = InFolder("leaderboard.csv")
    verdict = InFolder("verdict.json")
    best = InFolder("best")
    # What best/ held before each change, in folders numbered from 1.
    previous = InFolder("previous")
    report = InFolder("report.html")
    manifest = InFolder("manifest.json")
    logged_runs = InFolder("mlflow.json")
    state = InFolder(".state")  # The workflow's bookkeeping, which no result depends on.
    request = InFolder(".state/request.json")
    # The export job declares this file as its output in place of best/, because Snakemake deletes a
    # job's outputs before it runs the job.
    exported = InFolder(".state/exported")
    lock = InFolder(".state/lock")
    inputs = InFolder(".state/inputs.json")  # the SHA-256 of each file that was read
    parts = InFolder(".state/parts")  # the intermediate files of the jobs that read a large corpus
    allotment = InFolder(".state/parts/allotment.json")

    @cached_property
    def corpus(self) -> Prepared:
        return Prepared(self.folder / "corpus")

    def variant(self, name: str) -> VariantFiles:
        return VariantFiles(self.folder / "variants" / name)

    def survey(self, part: int | str) -> Path:
        return self.parts / f"{part}.survey.json"

    def draw(self, part: int | str) -> Path:
        return self.parts / f"{part}.draw.json"

    def family(self, name: str) -> Path:
        return self.folder / "families" / f"{name}.json"

    def search(self, family: str) -> Path:
        return self.folder / "searches" / f"{family}.json"

    def baseline(self, name: str) -> Path:
        return self.folder / "baselines" / f"{name}.json"

    def job_records(self) -> list[Path]:
        """The JSON files in which jobs list what they wrote to corpus/ and variants/."""
        patterns = ("corpus/digests.json", "families/*.json", "searches/*.json", "baselines/*.json")
        return [file for pattern in patterns for file in self.folder.glob(pattern)]


def holds_results(folder: Path) -> bool:
    """Whether toksweep wrote this folder, either for a sweep or for MLflow's artifacts."""
    return folder.name == ARTIFACTS or Layout(folder).request.exists()
