"""Bring a config that an earlier release stored up to the present format."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from toksweep.errors import InputError
from toksweep.units.roles import TASKS, roles, with_tokens_for
from toksweep.units.word_patterns import GPT2
from toksweep.version import FORMAT_VERSION

Data = dict[str, Any]

_FORMAT_3_WORD_PATTERN = (
    r"[^\r\n\p{L}\p{N}]?\p{L}[\p{L}\p{M}\x{200C}\x{200D}]*|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def _from_format_1(data: Data) -> None:
    data["sweep"].setdefault("kmers", [])
    data["select"].setdefault("follow_model", False)
    if data["sweep"].get("vocab_sizes") == "auto":
        data["sweep"]["vocab_sizes"] = "grid"
    if data["units"].get("delimiter") == "\t":  # In format 1, a tab meant any whitespace.
        data["units"]["delimiter"] = None


def _from_format_2(data: Data) -> None:
    data["training"].pop("markers", None)
    data["training"].pop("unknown_units", None)
    # In format 2, every tokenizer collapsed whitespace, and a whitespace delimiter other than a tab
    # meant any whitespace.
    data["preprocess"] = [*(data.get("preprocess") or []), "collapse_whitespace"]
    if (delimiter := data["units"].get("delimiter")) and delimiter.isspace() and delimiter != "\t":
        data["units"]["delimiter"] = None
    data["confirm"].pop("match", None)
    if data["training"].get("measure_mb") is None:
        data["training"].pop("measure_mb", None)
    data["units"]["kind"] = data["units"].get("kind") or "delimited"
    data["sweep"].setdefault("word_pattern", GPT2)


def _from_format_3(data: Data) -> None:
    """Upgrade from format 3. Any section may be missing, since users write this format too."""
    if isinstance(sweep := data.get("sweep") or {}, dict):
        data["sweep"] = {"word_pattern": _FORMAT_3_WORD_PATTERN} | sweep
    # An extension stored the default special tokens, but did not add them to its base.
    is_extension = isinstance(extend := data.get("extend"), dict) and extend.get("base")
    if is_extension and data.get("special_tokens") == ["<pad>", "<unk>", "<s>", "</s>"]:
        data["special_tokens"] = []
    if not is_extension:
        _list_added_tokens(data)


def _list_added_tokens(data: Data) -> None:
    """Add to `special_tokens` the tokens that version 3 of the config format added implicitly.

    These are the unknown token and any that `model.task` needs, such as a mask token.
    """
    tokens, model = data.get("special_tokens"), data.get("model")
    task = model.get("task") if isinstance(model, dict) else None
    is_valid = isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)
    if tokens is None or not is_valid or task not in [*TASKS]:
        return
    present = roles(tokens, None if task == "causal" else task)
    missing = [role for role in ("unk", *TASKS[task].roles) if role not in present]
    data["special_tokens"] = with_tokens_for(missing, tokens)


# Each step takes a config from that format to the next.
_STEPS: dict[int, Callable[[Data], None]] = {
    1: _from_format_1,
    2: _from_format_2,
    3: _from_format_3,
}

_FORMAT_1_SECTIONS = {
    *("name", "seed", "corpus", "units", "preprocess", "special_tokens", "byte_fallback"),
    *("sweep", "training", "baselines", "select", "confirm", "tracking"),
}
_MIGRATED_SECTIONS = ("units", "sweep", "training", "select", "confirm")
_FORMAT_1_CONFIRM = {
    *("enabled", "top", "seeds", "epochs", "train_units", "context_units", "width", "layers")
}


def migrated(stored: Data, version: int) -> Data:
    """A copy of a stored config, upgraded from format `version` to the current format."""
    data = deepcopy(stored)
    for step in range(version, FORMAT_VERSION):
        _STEPS[step](data)
    return data


def migrated_file(data: Data) -> Data:
    """Upgrade the content of a config file, which a user or an earlier release wrote."""
    if "format_version" not in data:
        return migrated(data, _unstated_format(data) or FORMAT_VERSION)
    data = dict(data)
    stated = str(data.pop("format_version"))
    if stated.isdecimal() and int(stated) > FORMAT_VERSION:
        raise InputError(
            f"it has format {stated}, and this toksweep reads up to {FORMAT_VERSION}. "
            "Upgrade toksweep."
        )
    if stated not in map(str, range(3, FORMAT_VERSION + 1)):
        raise InputError("format_version: config files have had one since format 3. Remove it.")
    return migrated(data, int(stated))


def _unstated_format(data: Data) -> int | None:
    """The format of a config that toksweep stored without a version, or None for a user's file.

    Formats 1 and 2 stored no version. They are recognised by having every setting written out.
    """
    if not all(isinstance(data.get(section), dict) for section in _MIGRATED_SECTIONS):
        return None
    shape = (set(data), set(data["confirm"]))
    if shape == (_FORMAT_1_SECTIONS, _FORMAT_1_CONFIRM):
        return 1
    return 2 if shape == (_FORMAT_1_SECTIONS | {"model"}, _FORMAT_1_CONFIRM | {"match"}) else None
