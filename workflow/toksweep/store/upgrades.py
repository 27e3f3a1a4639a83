"""Open what earlier releases stored, as if this release had stored it.

The upgrade happens in memory, so a stored folder is never rewritten and may be read-only. A field
that an earlier format lacks takes its default, and needs no step here. Stored configs are upgraded
in `config/migrations.py`.
"""

import json
import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from toksweep.config.limits import MODEL_SAMPLE_MB
from toksweep.config.objectives import LM_BITS, NGRAM_BITS, OBJECTIVES
from toksweep.errors import InputError
from toksweep.store.choice import (
    CHOICE,
    CONFIG,
    SENTENCEPIECE,
    TOKENIZER,
    TOKENIZER_CONFIG,
    Choice,
    Refit,
)
from toksweep.store.corpus import Line, Prepared, stored_lines
from toksweep.store.files import InFolder, file_digest, read_record
from toksweep.store.layout import Layout, VariantFiles
from toksweep.store.leaderboard import Row
from toksweep.store.verdict import Verdict

_FORMAT_1_SETTINGS = {
    *("tokenizer_class", "clean_up_tokenization_spaces", "model_input_names"),
    *(f"{role}_token" for role in ("pad", "unk", "bos", "eos", "cls", "sep", "mask")),
}


def layout_of(folder: Path, format_version: int) -> Layout:
    """The Layout that finds and reads the files of a sweep with this format version."""
    return {1: _Format1Layout, 2: _Format2Layout}.get(format_version, Layout)(folder)


def never_measured(format_version: int, stored_figures: set[str]) -> set[str]:
    """The objectives that a sweep lacks because an earlier release of toksweep made it."""
    if format_version > 1:
        return set()
    return OBJECTIVES.keys() - stored_figures - {"vocab_size", LM_BITS}


def stored_verdict(layout: Layout, winner: str | None, objective: str, release: str) -> Verdict:
    """Read the verdict (the winner, and why it won) of a sweep made by an earlier release.

    The rule for picking a winner has changed since, so a note is added that names the release.
    """
    verdict = Verdict(winner, objective, "This is the outcome that the sweep's manifest records.")
    with suppress(InputError):  # A sweep can be shared as its leaderboard and manifest alone.
        # Formats 1 and 2 kept the verdict only in best/, where another choice may have replaced it.
        if (stored := read_record(layout.verdict, Verdict)).variant == winner:
            verdict = stored
    note = (
        f"toksweep {release} gave this verdict. To pick by this release's rule, give toksweep best "
        "your model's size, such as --parameters 1B."
    )
    return replace(verdict, findings=list(dict.fromkeys([*verdict.findings, note])))


def model_bits(row: Row) -> str:
    """Name the leaderboard column that best predicts the loss of a model with this tokenizer.

    That column holds the bits per unit of an n-gram model. Sweeps stored in format version 1 have
    no such column, so for them this names the bits per unit of a unigram model.
    """
    return NGRAM_BITS if row.has(NGRAM_BITS) else "bits_per_unit"


def with_file_digests(record: Choice | Refit, folder: Path) -> Choice | Refit:
    """Return `record`, an export's choice.json, with a digest for each exported file.

    Format version 1 stored no digests, so they are computed here. Each file's content is inspected
    first, to leave out files that the user wrote.
    """
    if record.files is not None:
        return record
    files = map(folder.joinpath, (TOKENIZER, TOKENIZER_CONFIG, SENTENCEPIECE, CONFIG))
    ours = [file for file in files if file.is_file() and _is_format_1_export(file, record)]
    return replace(record, files={file.name: file_digest(file) for file in ours})


def _is_format_1_export(file: Path, record: Choice | Refit) -> bool:
    if not record.variant:
        return False
    if file.name == TOKENIZER:
        return isinstance(record, Refit) or record.tokenizer_sha256 == file_digest(file)
    if file.name == TOKENIZER_CONFIG:
        with suppress(ValueError, TypeError):
            return set(json.loads(file.read_bytes())) <= _FORMAT_1_SETTINGS
        return False
    if file.name == CONFIG:
        text = file.read_bytes()
        return isinstance(record, Choice) and text.startswith(b"name: ") and b"\nsweep:\n" in text
    check = record.checks.get("sentencepiece")
    return check is not None and check.loads


@dataclass(frozen=True)
class _Format2VariantFiles(VariantFiles):
    buckets = InFolder("groups.npy")


@dataclass(frozen=True)
class _Format2Layout(Layout):
    verdict = InFolder(f"best/{CHOICE}")

    def variant(self, name: str) -> VariantFiles:
        return _Format2VariantFiles(super().variant(name).folder)


@dataclass(frozen=True)
class _Format1Corpus(Prepared):
    """Reads a corpus/ folder that was stored in format version 1.

    That version stored only the lines of each split. The uncut records and the sample for training
    language models did not exist yet, so those lines are used in their place.
    """

    def lines(self, split: str) -> Iterator[Line]:
        files = [self.raw_file(split), self.marked_file(split)]
        return stored_lines(files, self.summary.split_lines[split])

    def grouped_records(self, split: str = "validation") -> Iterator[tuple[str, str]]:
        return ((line.text, line.group) for line in self.lines(split))

    def model_lines(self) -> Iterator[Line]:
        share = MODEL_SAMPLE_MB * 1e6 / self.raw_file("train").stat().st_size
        draw = random.Random(0).random
        return (line for line in self.lines("train") if draw() < share)


@dataclass(frozen=True)
class _Format1Layout(_Format2Layout):
    @cached_property
    def corpus(self) -> Prepared:
        return _Format1Corpus(self.folder / "corpus")
