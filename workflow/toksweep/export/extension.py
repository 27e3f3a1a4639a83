"""Save an extended or pruned tokenizer as a drop-in replacement for the original (its base).

Every file and setting of the base is kept unless it has to change. That includes the tokenizer
class that transformers loads, so that the class's defaults still apply in every version.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from toksweep.config.chat_template import template_text
from toksweep.config.schema import Config
from toksweep.store.base_files import (
    ADDED_TOKENS,
    CHAT_TEMPLATE,
    MERGES,
    ROLES,
    VOCABULARY,
    VOCABULARY_LIST,
)
from toksweep.store.choice import NEW_TOKENS, TOKENIZER, TOKENIZER_CONFIG
from toksweep.store.corpus import Prepared
from toksweep.store.files import write_bytes, write_text
from toksweep.training.extension.auto_tokenizer import (
    GENERAL_CLASS,
    LISTS_OF_SPECIAL_TOKENS,
    MODEL_CONFIG,
    settings_in,
)
from toksweep.training.extension.base import Base
from toksweep.training.extension.family import stored_base
from toksweep.training.extension.pre_tokenizer import patterns_in
from toksweep.units.components import Component

# Settings that are not copied: they would make transformers run the base's custom code, or read
# files that the export does not have.
_OF_THE_BASE_ALONE = ("auto_map", "tokenizer_file", "fast_tokenizer_files")


def write_extension(saved: str, config: Config, corpus: Prepared, draft: Path) -> None:
    """Write the files of a pretrained tokenizer that was extended with new tokens.

    new_tokens.json maps each new token's id to the ids that the original tokenizer gives its text.
    """
    base = stored_base(config, corpus)
    write_like_base(base, saved, draft)
    if template := template_text(config):
        # Write the chat template to both places where the base may have kept its own.
        settings = settings_in(draft / TOKENIZER_CONFIG) | {"chat_template": template}
        write_text(draft / TOKENIZER_CONFIG, _as_json(settings))
        write_text(draft / CHAT_TEMPLATE, template)
    new_tokens = base.new_tokens(Tokenizer.from_str(saved))
    rows = (f'"{new}": {old}' for new, old in new_tokens.items())
    write_text(draft / NEW_TOKENS, "{\n" + ",\n".join(rows) + "\n}\n")


def write_like_base(base: Base, saved: str, folder: Path) -> None:
    """Save a changed copy of the pretrained tokenizer `base` in `folder`.

    `saved` is the text of the new tokenizer.json, which may have other entries and ids. The other
    files of `base` are copied, and updated to match.
    """
    file, tokenizer = json.loads(saved), Tokenizer.from_str(saved)
    # An added token that is listed only in tokenizer_config.json gets the next free id, as it would
    # when transformers loads the folder.
    tokenizer.add_tokens([t for t in base.added_tokens if tokenizer.token_to_id(t) is None])
    ids = dict(sorted(tokenizer.get_vocab().items(), key=lambda entry: entry[1]))
    of_base = set(base.added_tokens)
    new = [token for token in file["added_tokens"] if token["content"] not in of_base]

    write_text(folder / TOKENIZER, saved)
    write_text(folder / TOKENIZER_CONFIG, _as_json(_settings(base, file, ids, new)))
    for name, source in base.files.items():
        if name in (TOKENIZER, TOKENIZER_CONFIG, MODEL_CONFIG):
            # Skip config.json too: it belongs to the model, and a copy could overwrite the config
            # of a resized model.
            continue
        if (text := _rewritten(name, source, file, ids, new)) is None:
            write_bytes(folder / name, source.read_bytes())
        else:
            write_text(folder / name, text)


def _settings(
    base: Base, file: Component, ids: Mapping[str, int], new: Sequence[Component]
) -> dict[str, Any]:
    """The settings for the tokenizer_config.json of a changed copy of the tokenizer `base`.

    `new` lists the added tokens that `base` lacks.
    """
    settings = _with_class(base, is_widened=patterns_in(file) != patterns_in(base.file))
    if (listed := settings.get("added_tokens_decoder")) is not None:
        tokens = [*listed.values(), *({k: v for k, v in t.items() if k != "id"} for t in new)]
        tokens.sort(key=lambda token: ids[token["content"]])
        settings["added_tokens_decoder"] = {ids[token["content"]]: token for token in tokens}
    old_entries = base.entries_by_id()
    for key, value in settings.items():
        if key.endswith("_token_id") and isinstance(value, int) and value in old_entries:
            settings[key] = ids.get(old_entries[value], value)
    if "vocab_size" in settings:
        settings["vocab_size"] = len(file["model"]["vocab"])
    return _with_special_tokens(settings, new)


def _with_class(base: Base, *, is_widened: bool) -> dict[str, Any]:
    """The tokenizer_config.json of the pretrained tokenizer `base`, with `tokenizer_class` set.

    `base` may name its class only in the model's config.json, which is not exported. Pass
    `is_widened=True` if the exported tokenizer splits words with a different regex than `base`.
    """
    loading = base.loading
    settings = {k: v for k, v in loading.settings.items() if k not in _OF_THE_BASE_ALONE}
    declared = str(settings.get("tokenizer_class"))
    # A model-specific class has the original regex built in, so it would undo the change.
    name = GENERAL_CLASS if is_widened else loading.class_name
    if name == GENERAL_CLASS and declared != GENERAL_CLASS:
        assumed = loading.byte_level_class.settings if loading.byte_level_class else {}
        # List the inputs, or the generic class of transformers 4 also returns token_type_ids.
        settings = {"model_input_names": ["input_ids", "attention_mask"], **assumed, **settings}
    if name in ("LlamaTokenizer", "T5Tokenizer") and settings.get("add_prefix_space"):
        # True is the default of these classes. If it is set explicitly, transformers 4 tries to
        # load the SentencePiece model.
        del settings["add_prefix_space"]
    return settings | {"tokenizer_class": declared if declared == f"{name}Fast" else name}


def _with_special_tokens(settings: dict[str, Any], new: Sequence[Component]) -> dict[str, Any]:
    """Add new special tokens to the settings, so that data collators do not mask them as text."""
    if not (special := [token["content"] for token in new if token["special"]]):
        return settings
    # transformers 4 fails on a list under the newer key, so use it only if the base does.
    current, older = LISTS_OF_SPECIAL_TOKENS
    key = current if settings.get(current) and isinstance(settings[current], list) else older
    return settings | {key: [*(settings.get(key) or []), *special]}


def _rewritten(
    name: str, source: Path, file: Component, ids: Mapping[str, int], new: Sequence[Component]
) -> str | None:
    """The updated text of a pretrained tokenizer's file, or None if it needs no change."""
    model = file["model"]
    if name == ADDED_TOKENS:
        listed = {*settings_in(source), *(token["content"] for token in new)}
        return _as_json({token: n for token, n in ids.items() if token in listed})
    if name == ROLES and new:
        roles = settings_in(source)
        has_list = any(isinstance(roles.get(key), list) for key in LISTS_OF_SPECIAL_TOKENS)
        return _as_json(_with_special_tokens(roles, new)) if has_list else None
    if name == VOCABULARY:
        return json.dumps(ids, ensure_ascii=False)
    if name == VOCABULARY_LIST:
        entry_of = {n: entry for entry, n in ids.items()}
        return "".join(f"{entry_of.get(n, '')}\n" for n in range(max(entry_of) + 1))
    if name == MERGES:
        merges = (m if isinstance(m, str) else " ".join(m) for m in model.get("merges", []))
        return "\n".join(["#version: 0.2", *merges, ""])
    return None


def _as_json(data: Mapping[str, Any]) -> str:
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"
