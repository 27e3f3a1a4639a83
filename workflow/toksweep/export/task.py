"""Add the special-token template and the transformers settings that the model's task needs.

With `model.task: masked`, the text `A B` is encoded as `<s> A B </s>`, and the pair `A`, `B` as
`<s> A </s> B </s>`. The vocabulary does not change, since it already has the task's tokens.
"""

import json
from collections.abc import Sequence
from typing import Any

from tokenizers import Tokenizer

from toksweep.config.chat_template import end_of_turn, template_text
from toksweep.config.schema import Config
from toksweep.units.markers import SPACE
from toksweep.units.roles import TASKS, around_text, roles


def for_task(saved: str, config: Config) -> str:
    """Add the task's post-processor to a tokenizer.json text. With no task, return it as is."""
    if config.model.task is None:
        return saved
    tokenizer = Tokenizer.from_str(saved)
    before, after = template_tokens(config)
    token_of = roles(config.syntax.special_tokens, config.model.task)
    separator = token_of.get("sep") or token_of["eos"]
    between = [*_missing_space(tokenizer), separator]
    template = {
        "type": "TemplateProcessing",
        "single": _segment(before, "A", after),
        "pair": _segment(before, "A", between) + _segment([], "B", after),
        "special_tokens": {
            token: {"id": token, "ids": [tokenizer.token_to_id(token)], "tokens": [token]}
            for token in (*before, *between, *after)
        },
    }
    file = json.loads(saved) | {"post_processor": template}
    return json.dumps(file, ensure_ascii=False, indent=1) + "\n"


def template_tokens(config: Config) -> tuple[list[str], list[str]]:
    """The special tokens that encoding adds before a single sequence, and those added after it."""
    before, after = around_text(config.syntax.special_tokens, config.model.task)
    return before, [] if TASKS[config.model.task].is_left_open else after


def transformers_settings(saved: str, config: Config) -> str:
    """The text of the tokenizer_config.json for this tokenizer.json."""
    model = config.model
    special_tokens = [token["content"] for token in json.loads(saved)["added_tokens"]]
    token_of = roles(special_tokens, model.task)
    # Generation stops at eos_token, so use the token that ends a chat turn.
    if end := end_of_turn(config):
        token_of["eos"] = end
    # Only masked (BERT-style) models take token_type_ids, which tell a pair's two texts apart.
    segments = ["token_type_ids"] if model.task == "masked" else []
    settings: dict[str, object] = {
        # Use the generic class. A model-specific one, such as Llama's, would drop the normalizer.
        "tokenizer_class": "PreTrainedTokenizerFast",
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", *segments, "attention_mask"],
        **{f"{role}_token": token for role, token in token_of.items()},
    }
    # List the remaining special tokens, or a data collator would mask them like ordinary text.
    if without_role := [token for token in special_tokens if token not in token_of.values()]:
        # Both versions of transformers read this older key. Version 4 fails on the newer one.
        settings["additional_special_tokens"] = without_role
    if model.context:
        settings["model_max_length"] = model.context
    if template := template_text(config):
        settings["chat_template"] = template
    return json.dumps(settings, indent=1) + "\n"


def _segment(before: Sequence[str], text: str, after: Sequence[str]) -> list[dict[str, Any]]:
    """The template items for sequence "A" or "B", with the special tokens around it.

    They are built as JSON, because the string syntax of templates misreads tokens with `$` or `:`.
    """
    parts = [
        *(("SpecialToken", token) for token in before),
        ("Sequence", text),
        *(("SpecialToken", token) for token in after),
    ]
    return [{kind: {"id": name, "type_id": "AB".index(text)}} for kind, name in parts]


def _missing_space(tokenizer: Tokenizer) -> list[str]:
    """The space token to put between the two texts of a pair, or [] if none is needed.

    Decoding skips special tokens by default, so with only a separator token, `CCO` and `CCN` would
    decode as `CCOCCN`. No space is needed if the tokenizer already starts or ends each text with
    one.
    """
    entries = (tokenizer.decode([n]).strip() for n in reversed(range(tokenizer.get_vocab_size())))
    encodings = (tokenizer.encode(entry).ids for entry in entries)
    ids: list[int] = next((ids for ids in encodings if tokenizer.decode(ids)), [])
    text = tokenizer.decode(ids)
    if tokenizer.decode(ids + ids) == f"{text} {text}":
        return []
    vocabulary = tokenizer.get_vocab()
    characters = sorted(entry for entry in vocabulary if len(entry) == 1)
    for space in sorted(characters, key=lambda entry: entry != SPACE):
        if tokenizer.decode([*ids, vocabulary[space], *ids]) == f"{text} {text}":
            return [space]
    return []
