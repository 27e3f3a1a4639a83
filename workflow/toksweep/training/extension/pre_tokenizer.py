"""Edit a byte-level pre-tokenizer so that it stops splitting certain text. This is *widening*.

A token cannot cross a split that the pre-tokenizer makes. GPT-2's regex splits `A:50` into `A`, `:`
and `50`, so `A:50` could never become one token. Widening takes a regex for the text to keep whole,
and makes it the first alternative in every splitting step. Other text is split as before.

Only byte-level tokenizers are widened. A SentencePiece tokenizer splits only at spaces, and its
decoder would lose a space inside a token. WordPiece cannot encode a word of over 100 characters.
"""

from toksweep.training.extension.base import Base
from toksweep.units.components import Component, in_turn, literal, split_at, steps_of
from toksweep.units.word_patterns import GPT2, gpt2_after_digits

# Qwen's pattern, unlike its relatives', takes digits one by one.
_IN_QWENS_PATTERN = r"+|\p{N}| ?[^"
_PUNCTUATION = r"[\p{P}!-/:-@\[-`{-~]"  # what the `Punctuation` step splits at


def may_widen(base: Base, setting: bool | None) -> bool:
    """Whether the pre-tokenizer may be edited to split less. `setting` is `extend.widen`.

    If `setting` is None, an edit is allowed only if `AutoTokenizer` would not ignore it.
    """
    if setting is not None:
        return setting
    # With no config.json, Qwen's pattern may be that of a model whose class is fixed.
    may_be_qwen = not base.loading.model_type and any(
        _IN_QWENS_PATTERN in pattern for pattern in patterns_in(base.file)
    )
    return base.loading.can_take_another_pre_tokenizer and not may_be_qwen


def patterns_in(file: Component) -> list[str]:
    """The regular expressions in a tokenizer.json's pre-tokenizer."""
    steps = steps_of(file["pre_tokenizer"])
    return [step["pattern"]["Regex"] for step in steps if "Regex" in step.get("pattern", {})]


def widened(base: Base, unbroken: str) -> Component | None:
    """Edit the pre-tokenizer so that it does not split text that matches the regex `unbroken`.

    Returns the changed sections of tokenizer.json, or None if the pre-tokenizer cannot be edited.

    A transformers class such as `GPT2Tokenizer` would ignore the edit, so the result must load
    without that class. It therefore includes the steps that the class would have built.
    """
    if not base.is_byte_level:
        return None
    built = base.loading.steps_built_by_class(base.ids)
    *splits, to_bytes = steps_of((base.file | built)["pre_tokenizer"])
    if to_bytes["type"] != "ByteLevel":  # A step after it would split the bytes of a character.
        return None
    if to_bytes["use_regex"]:
        splits = _with_built_in_pattern(splits, to_bytes["add_prefix_space"])
        to_bytes = to_bytes | {"use_regex": False, "add_prefix_space": False}
    wider = [_widened_step(step, f" ?{unbroken}") for step in splits]
    return built | {"pre_tokenizer": in_turn(*wider, to_bytes)} if wider and all(wider) else None


def _with_built_in_pattern(splits: list[Component], add_prefix_space: bool) -> list[Component]:
    """Append to `splits` explicit steps for what `ByteLevel` does internally before encoding.

    `ByteLevel` may add a prefix space, and then splits by GPT-2's regex. That built-in regex cannot
    be edited, but the regex of a separate `Split` step can.
    """
    match splits:
        case [{"type": "Digits", "individual_digits": each}] if not add_prefix_space:
            return [split_at(gpt2_after_digits(individual_digits=each), "Isolated")]
    # `ByteLevel` would add its prefix space to every word, so a step before the split adds it.
    prefix = {"type": "Metaspace", "replacement": " ", "prepend_scheme": "always", "split": False}
    return [*splits, *([prefix] if add_prefix_space else []), split_at(GPT2, "Isolated")]


def _widened_step(step: Component, unbroken: str) -> Component | None:
    match step:
        case {"type": "Metaspace", "split": False}:
            return step
        case {"type": "Digits", "individual_digits": each}:
            step = split_at(r"\p{N}", "Isolated" if each else "Contiguous")
        case {"type": "Punctuation", "behavior": behavior}:
            step = split_at(_PUNCTUATION, behavior)
    if step["type"] != "Split":
        return None
    pattern = step["pattern"].get("Regex") or literal(step["pattern"]["String"])
    match step["behavior"], step["invert"]:
        case ("Isolated", _) | ("Removed", True):  # Each match becomes a word.
            return step | {"pattern": {"Regex": f"{unbroken}|{pattern}"}}
        case ("Contiguous", False):
            return split_at(f"{unbroken}|(?:{pattern})+", "Isolated")
    return None


def without_splitting(base: Base) -> Component | None:
    """The pre-tokenizer of `base`, with as much of its splitting turned off as possible.

    It still rewrites characters as before, such as a space to `Ġ` or `▁`.
    """
    if base.model.continuing_prefix:
        longest = base.file["model"]["max_input_chars_per_word"]
        word = rf"\S.{{0,{longest - 1}}}(?= |$)|\S{{1,{longest}}}"
        return split_at(word, "Removed") | {"invert": True}  # Only the matches are kept.
    switches = {"ByteLevel": "use_regex", "Metaspace": "split"}
    steps = [s | {switches[s["type"]]: False} for s in base.splitting if s["type"] in switches]
    return in_turn(*steps) if steps else None
