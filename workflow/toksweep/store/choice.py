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

# The audit's checks of a tokenizer file's settings. No short text can show these faults, so the
# example of such a finding is a line of Python.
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
    """One problem that the audit found in a tokenizer, with an example that shows it."""

    check: str
    message: str
    example: str  # A text to encode, except for the FILE_CHECKS.

    @property
    def to_paste(self) -> str:
        """The example as Python source, with invisible characters escaped."""
        return self.example if self.check in FILE_CHECKS else repr(self.example)


@dataclass(frozen=True)
class Check:
    """The result of testing an exported tokenizer in one library, such as SentencePiece.

    `loads` is whether the library can load the tokenizer. If so, `lines` counts the lines that were
    tested, and `mismatches` those that gave a wrong result. If not, `reason` says why.
    """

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
    """best/choice.json: the verdict, the settings behind it, and the winner's test results."""

    select: dict[str, Any]
    # The SHA-256 of the winner's file in variants/. The exported file differs from that file if
    # `model.task` adds tokens around each text.
    tokenizer_sha256: str | None = None
    test: dict[str, float] = field(default_factory=dict)
    audit: list[Finding] | None = None


@dataclass(frozen=True, kw_only=True)
class Refit(Contents):
    """The choice.json of an export's full/ subfolder.

    That subfolder holds the winner trained again on all the text, held-out lines included.
    """

    variant: str
    refit_of: str  # The `tokenizer_sha256` of the winner.
    held_out_figures: bool = False
    why: str


def read_choice(folder: Path) -> Choice:
    return read_record(folder / CHOICE, Choice)


def record_in(folder: Path) -> Choice | Refit | None:
    """Read the choice.json in a folder. Return None if it is missing or damaged."""
    if (folder / CHOICE).is_file():
        with suppress(InputError):
            return read_record(folder / CHOICE, Choice)
        with suppress(InputError):
            return read_record(folder / CHOICE, Refit)
    return None


def write_choice(folder: Path, record: Choice | Refit) -> None:
    """Write choice.json, the file that describes an exported tokenizer.

    Unused fields are left out of the test results: `reason` for a library that loaded the
    tokenizer, and `lines` and `mismatches` for a library that did not.
    """
    data = plain(record)
    for check in data["checks"].values():
        for unused in ("reason",) if check["loads"] else ("lines", "mismatches"):
            del check[unused]
    write_record(folder / CHOICE, data)


def exported_names(folder: Path) -> list[str]:
    """The relative paths of all files that an export in this folder may have.

    choice.json comes last.
    """
    return [*_names_from_base(folder), *EXPORTED]


def _names_from_base(folder: Path) -> list[str]:
    """The files in the folder that were copied from a pretrained base tokenizer.

    A user's own file could have the same name, such as vocab.json. So a file counts only if
    choice.json lists it.
    """
    record = record_in(folder)
    return list(filter(is_kept_of_a_base, record.files if record and record.files else ()))


def export_digest(folder: Path) -> str:
    """One digest of an export's tokenizer files and their config files, such as chat templates."""
    names = [*LOADED, *_names_from_base(folder)]
    return digest({name: file_digest(folder / name) for name in names if (folder / name).exists()})


def is_whole(folder: Path, kind: type[Contents] = Contents) -> bool:
    """Whether the folder's choice.json can be read, and all the files it lists are unchanged."""
    try:
        listed = read_record(folder / CHOICE, kind).files or {}
        return all(file_digest(folder / name) == recorded for name, recorded in listed.items())
    except (InputError, FileNotFoundError):
        return False


def is_intact(folder: Path) -> bool:
    """Whether an export is complete and unchanged, including its full/ folder if it has one."""
    full = folder / REFIT
    return is_whole(folder, Choice) and (not (full / CHOICE).exists() or is_whole(full))
