"""The files of an export, such as best/, and the choice.json that describes them."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toksweep.config.convert import plain
from toksweep.errors import InputError
from toksweep.store.base_files import is_kept_of_a_base
from toksweep.store.files import digest, file_digest, read_record, write_record
from toksweep.store.verdict import Verdict

# The audit's checks that no short text can show, so that their example is a line of Python.
FILE_CHECKS = ("truncation", "padding", "dropout", "missing_ids", "doubled_ids", "template_ids")
TOKENIZER = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
SENTENCEPIECE = "tokenizer.model"
TIKTOKEN_RANKS = "tokenizer.tiktoken"
TIKTOKEN_SETTINGS = "tiktoken.json"
GGUF = "tokenizer.gguf"
UNIT_IDS = "unit_ids.json"
NEW_TOKENS = "new_tokens.json"
CONFIG = "config.yaml"
CHOICE = "choice.json"
LOADED = (TOKENIZER, TOKENIZER_CONFIG, SENTENCEPIECE)
EXPORTED = (*LOADED, TIKTOKEN_RANKS, TIKTOKEN_SETTINGS, GGUF, UNIT_IDS, NEW_TOKENS, CONFIG, CHOICE)
REFIT = "full"


@dataclass(frozen=True)
class Finding:
    """What an audit found in a tokenizer. `compare` prints these, and `Choice` has the winner's."""

    check: str
    message: str
    example: str  # A text to encode, except for the FILE_CHECKS.

    @property
    def to_paste(self) -> str:
        """The example as Python, in which no character is invisible."""
        return self.example if self.check in FILE_CHECKS else repr(self.example)


@dataclass(frozen=True)
class Check:
    """How one library did on the export: the lines that differ, or why it cannot load it."""

    loads: bool
    lines: int = 0
    mismatches: int = 0
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class Contents:
    """What a choice.json says about the files beside it."""

    # The model's settings that shaped the files.
    task: str | None = None
    context: int | None = None
    chat_template: str | None = None
    checks: dict[str, Check] = field(default_factory=dict)  # By library.
    exceptions: list[str] = field(default_factory=list)
    files: dict[str, str] | None = None  # Each file's SHA-256.


@dataclass(frozen=True, kw_only=True)
class Choice(Contents, Verdict):
    """The verdict, the rule that gave it, and the winner's figures and audit on the test split."""

    select: dict[str, Any]
    # Of the file in variants/, before a task's template is added.
    tokenizer_sha256: str | None = None
    test: dict[str, float] = field(default_factory=dict)
    audit: list[Finding] | None = None


@dataclass(frozen=True, kw_only=True)
class Refit(Contents):
    """The choice.json in full/, where the winner is trained again on all splits."""

    variant: str
    refit_of: str  # The `tokenizer_sha256` of the winner.
    held_out_figures: bool = False
    why: str


def read_choice(folder: Path) -> Choice:
    return read_record(folder / CHOICE, Choice)


def record_in(folder: Path) -> Choice | Refit | None:
    """The record of an export or of its refit, if the folder has one that can be read."""
    if (folder / CHOICE).is_file():
        with suppress(InputError):
            return read_record(folder / CHOICE, Choice)
        with suppress(InputError):
            return read_record(folder / CHOICE, Refit)
    return None


def write_choice(folder: Path, record: Choice | Refit) -> None:
    """A check is stored with either its counts or its reason, never both."""
    data = plain(record)
    for check in data["checks"].values():
        for unused in ("reason",) if check["loads"] else ("lines", "mismatches"):
            del check[unused]
    write_record(folder / CHOICE, data)


def exported_names(folder: Path) -> list[str]:
    """The paths within a folder that can belong to its export, with choice.json last."""
    return [*_names_from_base(folder), *EXPORTED]


def _names_from_base(folder: Path) -> list[str]:
    """A base's files have common names, so such a file counts only if choice.json lists it."""
    record = record_in(folder)
    return list(filter(is_kept_of_a_base, record.files if record and record.files else ()))


def export_digest(folder: Path) -> str:
    """A digest of the files that users load, which changes with the template or the context."""
    names = [*LOADED, *_names_from_base(folder)]
    return digest({name: file_digest(folder / name) for name in names if (folder / name).exists()})


def is_whole(folder: Path, kind: type[Contents] = Contents) -> bool:
    """Whether a folder's record can be read, and every file that it lists is as it was written."""
    try:
        listed = read_record(folder / CHOICE, kind).files or {}
        return all(file_digest(folder / name) == recorded for name, recorded in listed.items())
    except (InputError, FileNotFoundError):
        return False


def is_intact(folder: Path) -> bool:
    """Whether an export is whole, and its refit too if it has one."""
    full = folder / REFIT
    return is_whole(folder, Choice) and (not (full / CHOICE).exists() or is_whole(full))
