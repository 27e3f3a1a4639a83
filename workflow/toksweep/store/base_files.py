"""The files that an export copies from a pretrained tokenizer, named as in transformers."""

from pathlib import PurePosixPath

ROLES = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
CHAT_TEMPLATE = "chat_template.jinja"
VOCABULARY, MERGES, VOCABULARY_LIST = "vocab.json", "merges.txt", "vocab.txt"
KEPT_OF_A_BASE = (
    *(ROLES, ADDED_TOKENS, VOCABULARY, MERGES, VOCABULARY_LIST),
    *(CHAT_TEMPLATE, "chat_template.json", "additional_chat_templates/*.jinja"),
)


def is_kept_of_a_base(name: str) -> bool:
    """Whether an export copies this file from the pretrained tokenizer that it was made from.

    `name` is relative to the pretrained tokenizer's folder.
    """
    return any(PurePosixPath("/", name).match(f"/{pattern}") for pattern in KEPT_OF_A_BASE)
