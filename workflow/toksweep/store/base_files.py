"""The files that an export takes over from a pretrained base, under transformers' names."""

from pathlib import Path, PurePosixPath

from toksweep.store.choice import EXPORTED, record_in

ROLES = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
VOCABULARY, MERGES, VOCABULARY_LIST = "vocab.json", "merges.txt", "vocab.txt"
KEPT_OF_A_BASE = (
    *(ROLES, ADDED_TOKENS, VOCABULARY, MERGES, VOCABULARY_LIST),
    *("chat_template.jinja", "chat_template.json", "additional_chat_templates/*.jinja"),
)


def exported_names(folder: Path) -> list[str]:
    """The paths within a folder that belong to its export, with choice.json last.

    A base's files have common names, so one of those counts only if choice.json lists it.
    """
    record = record_in(folder)
    listed = record.files if record and record.files else {}
    return [*(name for name in listed if name not in EXPORTED and _is_of_a_base(name)), *EXPORTED]


def _is_of_a_base(name: str) -> bool:
    return any(PurePosixPath("/", name).match(f"/{pattern}") for pattern in KEPT_OF_A_BASE)
