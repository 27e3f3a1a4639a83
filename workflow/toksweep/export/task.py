"""Make a trained tokenizer ready for the model's task.

With `model.task: masked`, the text `A B` is encoded as `<s> A B </s>`, and the pair `A`, `B`
as `<s> A </s> B </s>`. The vocabulary stays as it is: it has the task's tokens already.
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
    """The text of a tokenizer.json with the task's template, or unchanged if there is no task."""
    if config.model.task is None:
        return saved
    tokenizer = Tokenizer.from_str(saved)
    before, after = template_tokens(config)
    token_of = roles(config.language.special_tokens, config.model.task)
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
    """The special tokens that encoding puts before one sequence, and those that it puts after."""
    before, after = around_text(config.language.special_tokens, config.model.task)
    return before, [] if TASKS[config.model.task].is_left_open else after


def transformers_settings(saved: str, config: Config) -> str:
    """The text of the tokenizer_config.json for this tokenizer.json."""
    model = config.model
    special_tokens = [token["content"] for token in json.loads(saved)["added_tokens"]]
    token_of = roles(special_tokens, model.task)
    if end := end_of_turn(config):  # Generation stops at eos_token, so it must end an answer.
        token_of["eos"] = end
    # Of the three kinds of model, only BERT's takes an input that tells the halves of a pair apart.
    segments = ["token_type_ids"] if model.task == "masked" else []
    settings: dict[str, object] = {
        # A model's own class, such as Llama's, would drop the saved normalizer.
        "tokenizer_class": "PreTrainedTokenizerFast",
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", *segments, "attention_mask"],
        **{f"{role}_token": token for role, token in token_of.items()},
    }
    # A collator would mask a special token that is not listed, as if it were text.
    if without_role := [token for token in special_tokens if token not in token_of.values()]:
        # transformers 5 also reads this name, while version 4 fails on a list under the new one.
        settings["additional_special_tokens"] = without_role
    if model.context:
        settings["model_max_length"] = model.context
    if template := template_text(config):
        settings["chat_template"] = template
    return json.dumps(settings, indent=1) + "\n"


def _segment(before: Sequence[str], text: str, after: Sequence[str]) -> list[dict[str, Any]]:
    """A part of a template. We write its JSON, as the short syntax misreads `$` and `:`."""
    parts = [
        *(("SpecialToken", token) for token in before),
        ("Sequence", text),
        *(("SpecialToken", token) for token in after),
    ]
    return [{kind: {"id": name, "type_id": "AB".index(text)}} for kind, name in parts]


def _missing_space(tokenizer: Tokenizer) -> list[str]:
    """The entry for a space, if the two texts of a pair would run together without one.

    Decoding skips special tokens by default, so a separator alone would leave `CCO` and `CCN`
    as `CCOCCN`. Where every text starts or ends with a space's marker, nothing is missing.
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
