"""Predict how `AutoTokenizer` of transformers 5 loads a pretrained tokenizer's files.

`AutoTokenizer` picks a Python class from the settings files. The general class,
`PreTrainedTokenizerFast`, uses tokenizer.json unchanged. A model-specific class, such as
`GPT2Tokenizer`, takes only the vocabulary from that file and builds the other steps itself.

transformers is optional, and results must not depend on whether it is installed. So its rules are
restated here and in auto_tokenizer.json, and the tests compare them with the real library.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from tokenizers import AddedToken

from toksweep.errors import InputError
from toksweep.store.base_files import ADDED_TOKENS, ROLES
from toksweep.store.choice import TOKENIZER_CONFIG
from toksweep.units.components import Component, in_turn, split_at
from toksweep.units.word_patterns import NAMED

MODEL_CONFIG = "config.json"
GENERAL_CLASS = "PreTrainedTokenizerFast"
LISTS_OF_SPECIAL_TOKENS = ("extra_special_tokens", "additional_special_tokens")
TOKEN_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")  # of an added token

# transformers adds missing tokens in this order, and then those of any other role.
_ROLES = tuple(f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))
_NFC = {"type": "NFC"}
_END = "<|endoftext|>"


@dataclass(frozen=True)
class ByteLevelClass:
    """The settings and steps that are hard-coded in a transformers class such as `GPT2Tokenizer`.

    A tokenizer that is exported as a plain `PreTrainedTokenizerFast` needs them in its own files.
    """

    settings: Mapping[str, Any]
    normalizer: Component | None = None
    splitting: Component | None = None  # the step before `ByteLevel`
    post_processor: Component | None = field(default_factory=dict)  # empty if it keeps the file's


def _roles(**tokens: str) -> dict[str, str]:
    return {f"{role}_token": token for role, token in tokens.items()}


def _qwen(pattern: str) -> ByteLevelClass:
    return ByteLevelClass(_roles(eos=_END, unk=_END, pad=_END), _NFC, split_at(pattern, "Isolated"))


_GPT2 = ByteLevelClass(_roles(bos=_END, eos=_END, unk=_END))
_ROBERTA = ByteLevelClass(
    _roles(bos="<s>", eos="</s>", unk="<unk>", sep="</s>", pad="<pad>", cls="<s>", mask="<mask>"),
    post_processor={"type": "RobertaProcessing"},
)
BYTE_LEVEL_CLASSES = {
    **dict.fromkeys(("GPT2Tokenizer", "CodeGenTokenizer"), _GPT2),
    **dict.fromkeys(("RobertaTokenizer", "BartTokenizer", "LongformerTokenizer"), _ROBERTA),
    "GPTNeoXTokenizer": ByteLevelClass(
        {**_GPT2.settings, "pad_token": "<|padding|>"}, _NFC, post_processor=None
    ),
    "Qwen2Tokenizer": _qwen(NAMED["llama3"].replace("{1,3}", "")),  # It takes digits singly.
    "Qwen3_5Tokenizer": _qwen(NAMED["qwen35"]),
    "CohereTokenizer": ByteLevelClass(
        _roles(bos="<BOS_TOKEN>", eos="<|END_OF_TURN_TOKEN|>", unk="<UNK>", sep="<SEP>")
        | _roles(pad="<PAD>", cls="<CLS>", mask="<MASK_TOKEN>")
        | {"padding_side": "left"},
        _NFC,
        {"type": "Digits", "individual_digits": True},
    ),
}


class AutoLoading:
    """How `AutoTokenizer` loads a pretrained tokenizer, judging by its settings files."""

    def __init__(self, files: Mapping[str, Path], name: str, *, is_byte_level: bool) -> None:
        self._name, self._is_byte_level = name, is_byte_level
        self.settings = settings_in(files.get(TOKENIZER_CONFIG))
        self._model = settings_in(files.get(MODEL_CONFIG))
        self._roles_file = settings_in(files.get(ROLES))
        self._added_file = settings_in(files.get(ADDED_TOKENS))

    @property
    def model_type(self) -> str | None:
        return self._model.get("model_type")

    @cached_property
    def class_name(self) -> str:
        declared = self.settings.get("tokenizer_class") or self._model.get("tokenizer_class")
        registered = _table()["class_of_model_type"].get(self.model_type)
        if registered == GENERAL_CLASS or self._is_class_fixed or not declared:
            name = registered or GENERAL_CLASS
        else:
            name = str(declared).removesuffix("Fast")
        patterns = _table()["models_with_general_class"]
        is_general = (
            name in ("PreTrainedTokenizer", "TokenizersBackend")
            or (name == "LlamaTokenizer" and self._is_byte_level)
            or any(fnmatchcase(self._name.lower(), pattern) for pattern in patterns)
            # A class in the base's own code would not know the new entries.
            or ("auto_map" in self.settings and name not in _known_classes())
            or name == "BloomTokenizer"
        )
        return GENERAL_CLASS if is_general else name

    @property
    def byte_level_class(self) -> ByteLevelClass | None:
        return BYTE_LEVEL_CLASSES.get(self.class_name) if self._is_byte_level else None

    @property
    def can_take_another_pre_tokenizer(self) -> bool:
        """Whether transformers would use an edited pre-tokenizer for this tokenizer's model."""
        if self.settings.get("fix_mistral_regex"):  # This option replaces the file's pattern.
            return False
        if self.class_name == GENERAL_CLASS:
            return True
        return bool(self.byte_level_class) and not self._is_class_fixed

    @property
    def add_prefix_space(self) -> bool:
        return bool(self.settings.get("add_prefix_space"))

    def added_tokens(self, vocabulary: Mapping[str, int]) -> Iterator[AddedToken]:
        """The added and special tokens in the settings files, in transformers' loading order."""
        listed = self.settings.get("added_tokens_decoder")
        # The two older files are read only if the settings do not list the added tokens.
        named = self.settings if listed is not None else self.settings | self._roles_file
        assumed = self.byte_level_class.settings if self.byte_level_class else {}
        named = {key: token for key, token in assumed.items() if token in vocabulary} | named
        special = list(_special_tokens(named))
        if listed is None:
            contents = {token.content for token in special}
            for content in sorted(self._added_file, key=self._added_file.__getitem__):
                yield AddedToken(content, special=content in contents)
        else:
            yield from (_added_token(listed[number]) for number in sorted(listed, key=int))
        yield from special

    def steps_built_by_class(self, vocabulary: Mapping[str, int]) -> Component:
        """The sections of tokenizer.json that transformers replaces on loading, as it builds them.

        For example, the class `Qwen2Tokenizer` always builds its own normalizer and pre-tokenizer.
        """
        if not (own := self.byte_level_class):
            return {}
        options = {
            "add_prefix_space": self.add_prefix_space,
            "trim_offsets": self.settings.get("trim_offsets", True),
        }
        has_pattern = bool(own.splitting and own.splitting["type"] == "Split")
        to_bytes = {"type": "ByteLevel", **options, "use_regex": not has_pattern}
        steps: Component = {
            "normalizer": own.normalizer,
            "pre_tokenizer": in_turn(own.splitting, to_bytes) if own.splitting else to_bytes,
        }
        if own.post_processor is None:
            steps["post_processor"] = None
        elif own.post_processor:
            named = {**own.settings, **self.settings}
            ends = {end: _added_token(named[f"{end}_token"]).content for end in ("sep", "cls")}
            if all(token in vocabulary for token in ends.values()):
                with_ids = {end: [token, vocabulary[token]] for end, token in ends.items()}
                steps["post_processor"] = own.post_processor | with_ids | options
        return steps

    @property
    def _is_class_fixed(self) -> bool:
        """Whether transformers ignores the `tokenizer_class` setting for this type of model."""
        return self.model_type in _table()["model_types_with_fixed_class"]


def settings_in(file: Path | None) -> dict[str, Any]:
    """The content of one of transformers' JSON files, or {} if `file` is None."""
    try:
        return {**json.loads(file.read_bytes())} if file else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{file} is not a JSON object ({error}). Download it again.") from None


def _special_tokens(settings: Mapping[str, Any]) -> Iterator[AddedToken]:
    other_roles = [key for key in settings if key.endswith("_token") and key not in _ROLES]
    tokens = [settings.get(role) for role in (*_ROLES, *other_roles)]
    for listed in filter(None, map(settings.get, LISTS_OF_SPECIAL_TOKENS)):
        tokens += listed.values() if isinstance(listed, dict) else listed
    for token in tokens:
        if token and isinstance(token, str | dict):  # `add_bos_token` is a switch.
            yield _added_token(token, special=True)


def _added_token(saved: str | Mapping[str, Any], **flags: bool) -> AddedToken:
    if isinstance(saved, str):
        return AddedToken(saved, **flags)
    return AddedToken(saved["content"], **{f: saved[f] for f in TOKEN_FLAGS if f in saved} | flags)


def _known_classes() -> set[str]:
    return {*_table()["class_of_model_type"].values(), *BYTE_LEVEL_CLASSES}


@cache
def _table() -> dict[str, Any]:
    return settings_in(Path(__file__).with_suffix(".json"))
