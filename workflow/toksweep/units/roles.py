"""Tell a special token's role, such as padding, from its name, and list each task's roles."""

from collections.abc import Sequence
from dataclasses import dataclass

# The names by which each role is recognised. A missing token is added under the first name.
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
_ENDS_OF_A_TURN = ("im_end", "eot_id", "end_of_turn")


@dataclass(frozen=True)
class Task:
    """The special tokens that a training task needs, named by role, such as "bos" or "pad"."""

    before: Sequence[str] = ()
    after: Sequence[str] = ()
    others: Sequence[str] = ()
    # If true, the tokenizer does not add the `after` tokens, because it also encodes prompts. The
    # user's training code adds them.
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
    """Find each special token's role from its name: `[PAD]` gives {"pad": "[PAD]"}.

    If several tokens fit one role, the first of them gets the role.
    """
    found = {
        role: token for role, names in _NAMES.items() if (token := _named(special_tokens, names))
    }
    for role in TASKS[task].roles:
        if _STAND_INS.get(role) in found:
            found.setdefault(role, found[_STAND_INS[role]])
    # Like GPT-2 and Qwen, a causal model can do with one token, which ends a text and pads it.
    if task == "causal" and (end := found.get("eos") or _named(special_tokens, _ENDS_OF_A_TURN)):
        found = {"pad": end, "eos": end} | found
    return found


def _named(special_tokens: Sequence[str], names: Sequence[str]) -> str | None:
    return next((token for token in special_tokens if token.strip("<>[]|_").lower() in names), None)


def with_task_tokens(special_tokens: Sequence[str], task: str | None) -> list[str]:
    """The user's special tokens, followed by any that the task cannot do without."""
    present = roles(special_tokens, task)
    needed = [role for role in TASKS[task].roles if (task, role) != ("causal", "bos")]
    return with_tokens_for([role for role in needed if role not in present], special_tokens)


def with_required(special_tokens: Sequence[str], task: str | None) -> list[str]:
    """The user's special tokens, followed by any that the task needs and an unknown token.

    Only a byte-level tokenizer can do without an unknown token.
    """
    tokens = with_task_tokens(special_tokens, task)
    return tokens if "unk" in roles(tokens) else with_tokens_for(["unk"], tokens)


def with_tokens_for(missing_roles: Sequence[str], special_tokens: Sequence[str]) -> list[str]:
    """The special tokens, followed by a new token for each of the missing roles."""
    in_brackets = bool(special_tokens) and all(token[:1] == "[" for token in special_tokens)
    return [*special_tokens, *(_new_token(role, in_brackets=in_brackets) for role in missing_roles)]


def _new_token(role: str, *, in_brackets: bool) -> str:
    """Name a new special token for `role`: `[MASK]` if `in_brackets`, and otherwise `<mask>`.

    The unknown token is always `<unk>`, because sweeps that users have saved use that name.
    """
    if in_brackets and role != "unk":
        return f"[{role.upper()}]"
    return f"<{_NAMES[_STAND_INS.get(role, role)][0]}>"


def around_text(special_tokens: Sequence[str], task: str | None) -> tuple[list[str], list[str]]:
    """The special tokens that stand before one sequence in training, and those after it."""
    token_of = roles(special_tokens, task)
    before = [token_of[role] for role in TASKS[task].before if role in token_of]
    return before, [token_of[role] for role in TASKS[task].after]


def added_length(special_tokens: Sequence[str], task: str | None) -> int:
    """The number of special tokens that a task adds to one sequence in training."""
    return sum(map(len, around_text(special_tokens, task)))
