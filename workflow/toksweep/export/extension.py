"""The files of an extension's export, which take the place of its base's."""

import json
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from toksweep.config.schema import Config
from toksweep.store.choice import NEW_TOKENS, TOKENIZER, TOKENIZER_CONFIG
from toksweep.store.corpus import Prepared
from toksweep.store.files import write_text
from toksweep.training.extension.base import (
    CHAT_TEMPLATE,
    MODEL_CONFIG,
    ROLES,
    Base,
    base_files,
    settings_in,
)
from toksweep.training.extension.family import stored_base

# transformers' class for a model assumes these tokens where the files name none. The general class,
# which the export uses, assumes nothing, so we write them out.
_USUAL_ROLES = {
    "bos_token": ("<s>", "<|endoftext|>"),
    "eos_token": ("</s>", "<|endoftext|>"),
    "unk_token": ("<unk>", "[UNK]", "<|endoftext|>"),
    "pad_token": ("<pad>", "[PAD]"),
    "mask_token": ("<mask>", "[MASK]"),
}
_USUAL_ROLES_BESIDE_A_MASK = {"cls_token": ("[CLS]", "<s>"), "sep_token": ("[SEP]", "</s>")}
# Settings that would make transformers run the base's code, or read files that the export lacks.
_OF_THE_BASE_ALONE = ("auto_map", "tokenizer_file", "fast_tokenizer_files")


def write_extension(saved: str, config: Config, corpus: Prepared, draft: Path) -> None:
    base = stored_base(config, corpus)
    settings = _settings(base, base_files(corpus.base_folder))
    write_text(draft / TOKENIZER, saved)
    write_text(draft / TOKENIZER_CONFIG, json.dumps(settings, ensure_ascii=False, indent=2) + "\n")
    new_tokens = base.new_tokens(Tokenizer.from_str(saved))
    rows = (f'"{new}": {old}' for new, old in new_tokens.items())
    write_text(draft / NEW_TOKENS, "{\n" + ",\n".join(rows) + "\n}\n")


def _settings(base: Base, files: dict[str, Path]) -> dict[str, Any]:
    """The base's settings in one file, for the class that reads tokenizer.json as it stands."""
    special = {token["content"] for token in base.file["added_tokens"] if token["special"]}
    roles = _USUAL_ROLES | (_USUAL_ROLES_BESIDE_A_MASK if special & {"<mask>", "[MASK]"} else {})
    settings: dict[str, Any] = {
        role: token for role, usual in roles.items() for token in usual[::-1] if token in special
    }
    if settings_in(files.get(MODEL_CONFIG)).get("type_vocab_size", 0) > 1:
        settings["model_input_names"] = ["input_ids", "token_type_ids", "attention_mask"]
    settings |= settings_in(files.get(ROLES)) | settings_in(files.get(TOKENIZER_CONFIG))
    if CHAT_TEMPLATE in files:
        settings["chat_template"] = files[CHAT_TEMPLATE].read_text("utf-8-sig")
    kept = {key: value for key, value in settings.items() if key not in _OF_THE_BASE_ALONE}
    return kept | {"tokenizer_class": "PreTrainedTokenizerFast"}
