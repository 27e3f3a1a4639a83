"""Renumber the token ids in a model's config.json and generation_config.json."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toksweep.errors import InputError
from toksweep.store.files import write_text

Settings = dict[str, Any]

TOKEN_ROLES = ("pad", "unk", "bos", "eos", "cls", "sep", "mask")
_TOKEN_KEY = re.compile(rf"(\w+)_token_(?:ids?|index)|({'|'.join(TOKEN_ROLES)})_index")


def write_settings(path: Path, settings: Settings) -> None:
    # Drop `auto_map`: the custom code that it names is not copied, and transformers has the class.
    kept = {key: value for key, value in settings.items() if key != "auto_map"}
    write_text(path, json.dumps(kept, ensure_ascii=False, indent=2) + "\n")


@dataclass
class Renumbering:
    """Rewrites the token ids and vocabulary sizes in a model's config for a new tokenizer."""

    name: str  # of the model
    old_rows: int
    new_rows: int
    new_ids: Mapping[int, int]  # old id to new id, for tokens that still exist
    # The new id for each role, such as "eos", whose token has changed.
    changed_roles: Mapping[str, int]
    unset: set[str] = field(default_factory=set)  # config keys set to None, as their token is gone

    def applied_to(self, saved: Settings, defaults: Settings | None = None) -> Settings:
        """The config `saved` with new ids and sizes.

        A config file omits values that equal the `defaults`, so any default that must change is
        added.
        """
        defaults, changed = defaults or {}, {}
        for key, value in (defaults | saved).items():
            if isinstance(value, dict):
                part, part_defaults = saved.get(key) or {}, defaults.get(key) or {}
                # A sub-config with another vocab_size, such as an audio codec's, has its own ids.
                size = (part_defaults | part).get("vocab_size", self.old_rows)
                if size == self.old_rows and (new := self.applied_to(part, part_defaults)) != part:
                    changed[key] = new
            elif value is not None and (new := self._renumbered(key, value)) != value:
                changed[key] = new
        return saved | changed

    def _renumbered(self, key: str, value: Any) -> Any:
        if "vocab_size" in key and key != "type_vocab_size" and isinstance(value, int):
            return self._size(key, value)
        if (match := _TOKEN_KEY.fullmatch(key)) and isinstance(value, int | list):
            return self._token(key, match[1] or match[2], value)
        match key:
            # Drop banned or favoured tokens that the new tokenizer does not have.
            case "suppress_tokens" | "begin_suppress_tokens":
                return self._remaining(value)
            case "bad_words_ids":
                return [self._remaining(ids) for ids in value if self._has_all(ids)] or None
            case "sequence_bias":
                biases = [[self._remaining(ids), by] for ids, by in value if self._has_all(ids)]
                return biases or None
        return value

    def _size(self, key: str, size: int) -> int:
        if size == self.old_rows:
            return self.new_rows
        if self.old_rows / 2 < size < self.old_rows:
            raise InputError(
                f"{self.name} cannot be adapted: it has a second table for a part of its "
                f"vocabulary ({key} in config.json). Choose another model."
            )
        return size

    def _token(self, key: str, role: str, value: int | list[int]) -> int | list[int] | None:
        if isinstance(value, list):
            if role not in TOKEN_ROLES:
                return [self._needed(key, old) for old in value]
            taken_over = [self.changed_roles[role]] if role in self.changed_roles else []
            if ids := list(dict.fromkeys([*taken_over, *self._remaining(value)])):
                return ids
        elif role in self.changed_roles:
            return self.changed_roles[role]
        elif role not in TOKEN_ROLES or value < 0 or value in self.new_ids:
            return self._needed(key, value)
        self.unset.add(key)
        return None

    def _needed(self, key: str, old: int) -> int:
        if old < 0:  # A negative id means that the model has no such token.
            return old
        if old not in self.new_ids:
            raise InputError(
                f"{self.name} needs its token {old:,} ({key} in its config), and the tokenizer "
                "has no such entry. Add it to the tokenizer as a special token."
            )
        return self.new_ids[old]

    def _has_all(self, ids: list[int]) -> bool:
        return all(old in self.new_ids for old in ids)

    def _remaining(self, ids: list[int]) -> list[int]:
        return [self.new_ids[old] for old in ids if old in self.new_ids]
