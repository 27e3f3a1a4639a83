"""The files that pass between jobs: which jobs come next, and what each one wrote."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from toksweep.store.files import file_digest


@dataclass(frozen=True)
class Plan:
    """plan.json: the variants and baselines that the sweep will train or measure."""

    variants: list[str]
    baselines: list[str]
    notes: list[str]
    # The variants of the grid that screening left out, each with the reason.
    dropped: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Contenders:
    """contenders.json: the families for which more vocabulary sizes will be tried.

    A family is a set of variants that differ only in vocabulary size. It is listed here if it might
    win at a size that has not been tried yet.
    """

    families: list[str]


@dataclass(frozen=True)
class Finalists:
    """finalists.json: the variants on which small language models will be trained."""

    variants: list[str]


@dataclass(frozen=True)
class Written:
    """The files that one job wrote, so that a later change to them is noticed."""

    files: dict[str, str]  # each path within the sweep's folder, and its SHA-256
    has_failure: bool = False  # whether a variant failed; the next run then repeats the job


@dataclass(frozen=True)
class Learned:
    """The pieces that a tokenizer trainer has learned.

    They are stored so that a later job can build other vocabulary sizes without training again.
    """

    smallest: int  # the vocabulary size before any piece is learned
    pieces: str  # the learned pieces, in a format that only the trainer reads


@dataclass(frozen=True)
class Variants(Written):
    """The names of the variants that one job trained or measured, and the files that it wrote."""

    variants: list[str] = field(default_factory=list)
    learned: Learned | None = None


def digests(folder: Path, files: Iterable[Path]) -> dict[str, str]:
    """The SHA-256 of each of the files that exists, by its path relative to `folder`."""
    present = sorted(filter(Path.is_file, files))
    return {str(file.relative_to(folder)): file_digest(file) for file in present}


def changed(folder: Path, recorded: Mapping[str, str]) -> list[str]:
    """The files that were edited or removed since their digests were recorded."""
    found = digests(folder, map(folder.joinpath, recorded))
    return [name for name in recorded if found.get(name) != recorded[name]]
