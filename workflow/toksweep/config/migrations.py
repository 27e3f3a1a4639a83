"""Give a config that an earlier release wrote the settings that keep its results the same."""

from copy import deepcopy
from typing import Any

# Format 1 wrote out every setting, in manifest.json and in config.yaml. The second has no format
# version and is often copied elsewhere, so both are told by their keys.
_FORMAT_1_SECTIONS = {
    *("name", "seed", "corpus", "units", "preprocess", "special_tokens", "byte_fallback"),
    *("sweep", "training", "baselines", "select", "confirm", "tracking"),
}
_FORMAT_1_CONFIRM = {
    *("enabled", "top", "seeds", "epochs", "train_units", "context_units", "width", "layers")
}
_FORMAT_1_BEHAVIOUR: dict[str, dict[str, Any]] = {
    "sweep": {"kmers": []},
    "training": {"markers": "before", "unknown_units": "characters", "measure_mb": None},
    "select": {"follow_model": False},
    "confirm": {"match": "text"},
}


def is_format_1(data: dict[str, Any]) -> bool:
    return (
        data.keys() == _FORMAT_1_SECTIONS
        and all(isinstance(data[section], dict) for section in ("units", *_FORMAT_1_BEHAVIOUR))
        and data["confirm"].keys() == _FORMAT_1_CONFIRM
    )


def migrated(data: dict[str, Any]) -> dict[str, Any]:
    if not is_format_1(data):
        return data
    data = deepcopy(data)
    for section, settings in _FORMAT_1_BEHAVIOUR.items():
        data[section] = settings | data[section]
    if data["sweep"].get("vocab_sizes") == "auto":
        data["sweep"]["vocab_sizes"] = "grid"
    if data["units"].get("delimiter") == "\t":  # It meant any whitespace.
        data["units"]["delimiter"] = None
    return data
