"""Write the new tokenizer's files into the folder of an adapted model."""

import json
import shutil
from collections.abc import Iterator, Mapping
from os import PathLike, fspath
from pathlib import Path

from toksweep.adapting.settings import TOKEN_ROLES, Settings, write_settings
from toksweep.errors import InputError
from toksweep.export.extension import write_like_base
from toksweep.measuring.tokens.encoders import TokenizersEncoder, parse_encoder
from toksweep.store.base_files import ROLES
from toksweep.store.choice import TOKENIZER, TOKENIZER_CONFIG
from toksweep.store.files import write_text
from toksweep.training.extension.auto_tokenizer import (
    GENERAL_CLASS,
    MODEL_CONFIG,
    AutoLoading,
    settings_in,
)
from toksweep.training.extension.base import Base, base_files, unsupported_kind
from toksweep.training.extension.pre_tokenizer import patterns_in
from toksweep.training.hub import HOW_TO_CONVERT
from toksweep.training.pretrained import fetch
from toksweep.units.roles import roles


class NewTokenizer:
    """The tokenizer that a model is being adapted to, which can be any tokenizer.json."""

    def __init__(self, source: object, scratch: Path) -> None:
        self._name = fspath(source) if isinstance(source, str | PathLike) else "the tokenizer"
        if hasattr(source, "save_pretrained"):
            source.save_pretrained(scratch)
            source = scratch
        self._files = base_files(source) if isinstance(source, str | PathLike) else {}
        file_name, content = fetch(self._files.get(TOKENIZER, source))
        try:
            encoder = parse_encoder(file_name, content)
        except InputError as error:
            raise InputError(f"{self._name}: {error}") from None
        if not isinstance(encoder, TokenizersEncoder):
            raise InputError(f"a model needs a tokenizer.json. {HOW_TO_CONVERT}")
        self.encoder, self._saved = encoder, content.decode("utf-8-sig")

    def write(self, old: Base, draft: Path) -> None:
        """Write the new tokenizer's files to the folder `draft`, with a tokenizer_config.json.

        If the new tokenizer has no tokenizer_config.json, one is made. Its settings are copied from
        `old` (the model's original tokenizer) if the two tokenizers are alike, and are generic
        otherwise.
        """
        if TOKENIZER_CONFIG in self._files:
            self._write_with_own_settings(draft)
        elif self._is_made_from(old):
            write_like_base(old, self._saved, draft)
        else:
            write_text(draft / TOKENIZER, self._saved)
            write_settings(draft / TOKENIZER_CONFIG, self._guessed_settings(old))

    def _write_with_own_settings(self, draft: Path) -> None:
        if not unsupported_kind(self.encoder.tokenizer, self.encoder.file):
            # tokenizer_config.json may add tokens, which need embedding rows too.
            own = Base.read(self._files, self._name)
            self.encoder = TokenizersEncoder(json.dumps(own.file))
            write_like_base(own, self._saved, draft)
            return
        for name in self._files.keys() - {MODEL_CONFIG}:
            (draft / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(self._files[name], draft / name)
        # Name the class, or transformers would choose it from the model's type.
        loading = AutoLoading(self._files, self._name, is_byte_level=False)
        write_settings(
            draft / TOKENIZER_CONFIG, loading.settings | {"tokenizer_class": loading.class_name}
        )

    def _has(self, token: str) -> bool:
        return self.encoder.tokenizer.token_to_id(token) is not None

    def _is_made_from(self, old: Base) -> bool:
        """Whether this tokenizer is so like `old` that the same transformers class can load it."""
        new = self.encoder.file
        is_widened = patterns_in(new) != patterns_in(old.file)
        return (
            all(map(self._has, old.added_tokens))
            and type(self.encoder.tokenizer.model) is type(old.tokenizer.model)
            and new.get("decoder") == old.file["decoder"]
            # Another word pattern is fine, since the export then uses the generic class.
            and (new.get("normalizer") == old.file["normalizer"] or is_widened)
        )

    def _guessed_settings(self, old: Base) -> Settings:
        """Settings for the generic class of transformers, which runs tokenizer.json unchanged."""
        has_segments = settings_in(old.files.get(MODEL_CONFIG)).get("type_vocab_size", 0) > 1
        segments = ["token_type_ids"] if has_segments else []
        special = self.encoder.special_tokens
        remaining = {role: token for role, token in roles_in(old.files).items() if self._has(token)}
        kept = ("model_max_length", "padding_side", "truncation_side")
        return {
            "tokenizer_class": GENERAL_CLASS,
            "clean_up_tokenization_spaces": False,
            "model_input_names": ["input_ids", *segments, "attention_mask"],
            **{f"{role}_token": token for role, token in (roles(special) | remaining).items()},
            **{key: value for key, value in old.loading.settings.items() if key in kept},
        }


def roles_in(files: Mapping[str, Path]) -> dict[str, str]:
    """The special token for each role, such as "eos", according to a tokenizer's config files."""
    settings: Settings = {}
    for file in filter(None, map(files.get, (ROLES, TOKENIZER_CONFIG))):
        settings |= settings_in(file) if file.exists() else {}
    named = {role: settings.get(f"{role}_token") for role in TOKEN_ROLES}
    return {
        role: token["content"] if isinstance(token, dict) else str(token)
        for role, token in named.items()
        if token
    }


def doubts_about(new: NewTokenizer, old: Base, draft: Path) -> Iterator[str]:
    """Yield warnings about how the new tokenizer will behave with the adapted model."""
    around = old.tokenizer.encode("").tokens if not old.file["padding"] else []
    if around and not new.encoder.tokenizer.encode("").ids:
        yield (
            f"the model was trained with {' and '.join(around)} around each text, and the "
            "tokenizer adds no such token. Set model.task when you train the tokenizer."
        )
    files = {name: draft / name for name in (TOKENIZER_CONFIG, MODEL_CONFIG)}
    loading = AutoLoading(files, draft.name, is_byte_level=True)
    built = loading.steps_built_by_class({})
    if built and loading.class_name != loading.settings["tokenizer_class"].removesuffix("Fast"):
        yield (
            f"beside a {loading.model_type} model, AutoTokenizer always splits words as "
            f"{loading.class_name} does, and may give other ids. Load the tokenizer with "
            "PreTrainedTokenizerFast.from_pretrained."
        )
