"""The role of a special token, told by its name, and the roles that a training task needs."""

from collections.abc import Sequence
from dataclasses import dataclass

# The first name of each role is the one under which a missing token is added.
_NAMES = {
    "pad": ("pad", "padding"),
    "unk": ("unk", "unknown"),
    "bos": ("s", "bos", "sos", "startoftext", "begin_of_text"),
    "eos": ("/s", "eos", "endoftext", "end_of_text"),
    "cls": ("cls",),
    "sep": ("sep",),
    "mask": ("mask",),
}
# As in RoBERTa, `<s>` and `</s>` can do the work of BERT's `[CLS]` and `[SEP]`.
_STAND_INS = {"cls": "bos", "sep": "eos"}


@dataclass(frozen=True)
class Task:
    """The roles of the tokens that a task puts before and after a sequence, and of its others."""

    before: Sequence[str] = ()
    after: Sequence[str] = ()
    others: Sequence[str] = ()
    # The tokenizer also encodes prompts, so only training text gets `after`, from the trainer.
    is_left_open: bool = False

    @property
    def roles(self) -> list[str]:
        return [*self.before, *self.after, *self.others]


TASKS: dict[str | None, Task] = {
    None: Task(),
    "causal": Task(before=["bos"], after=["eos"], others=["pad"], is_left_open=True),
    "masked": Task(before=["cls"], after=["sep"], others=["pad", "mask"]),
    # The model, not the tokenizer, puts `bos` at the start of the decoder's input.
    "seq2seq": Task(after=["eos"], others=["pad", "bos"]),
}


def roles(special_tokens: Sequence[str], task: str | None = None) -> dict[str, str]:
    """Each role's token: `[PAD]` and `<|pad|>` are both padding. If two fit, the first has it."""
    found = {
        role: token
        for role, names in _NAMES.items()
        for token in reversed(special_tokens)
        if token.strip("<>[]|_").lower() in names
    }
    for role in TASKS[task].roles:
        if _STAND_INS.get(role) in found:
            found.setdefault(role, found[_STAND_INS[role]])
    return found


def with_required(special_tokens: Sequence[str], task: str | None) -> list[str]:
    """The user's special tokens, followed by those that are missing.

    The unknown token is always required, because Unigram cannot be saved without one.
    """
    present = roles(special_tokens, task)
    missing = [role for role in ("unk", *TASKS[task].roles) if role not in present]
    in_brackets = bool(special_tokens) and all(token[:1] == "[" for token in special_tokens)
    return [*special_tokens, *(_new_token(role, in_brackets=in_brackets) for role in missing)]


def _new_token(role: str, *, in_brackets: bool) -> str:
    """The name of a missing token: `[MASK]` beside tokens like BERT's, and otherwise `<mask>`.

    The unknown token is `<unk>` in either style, since stored sweeps have it under that name.
    """
    if in_brackets and role != "unk":
        return f"[{role.upper()}]"
    return f"<{_NAMES[_STAND_INS.get(role, role)][0]}>"


def added_length(task: str | None) -> int:
    """The number of special tokens that a task adds to one sequence in training."""
    return len(TASKS[task].before) + len(TASKS[task].after)
