"""The role of a special token, told by its name."""

from collections.abc import Sequence

_NAMES = {
    "pad": ("pad", "padding"),
    "unk": ("unk", "unknown"),
    "bos": ("s", "bos", "sos", "startoftext"),
    "eos": ("/s", "eos", "endoftext"),
    "cls": ("cls",),
    "sep": ("sep",),
    "mask": ("mask",),
}


def roles(special_tokens: Sequence[str]) -> dict[str, str]:
    """Role to token: `[PAD]` and `<|pad|>` are both padding. The first of a role has it."""
    return {
        role: token
        for role, names in _NAMES.items()
        for token in reversed(special_tokens)
        if token.strip("<>[]|_").lower() in names
    }


def with_required(special_tokens: Sequence[str], task: str | None) -> list[str]:
    """Unigram cannot be saved without an unknown token. Added last, it moves no other id."""
    return [*special_tokens, *([] if "unk" in roles(special_tokens) else ["<unk>"])]
