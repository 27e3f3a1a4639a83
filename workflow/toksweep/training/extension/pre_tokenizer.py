"""Let a byte-level base keep some text in one word, and split all other text as it did.

No token can span two words. GPT-2's pattern ends a word at every Indic vowel sign, and at every
change between letters, digits and signs. No stock step shields text from a later one, so the new
pattern becomes the first alternative of the base's own.

The other kinds keep their pre-tokenizer. SentencePiece's splits only at spaces, which its decoder
drops from within a first token, and WordPiece gives up on a word of over 100 characters.
"""

from toksweep.training.extension.base import Base
from toksweep.units.components import Component, in_turn, split_at

# The pattern that is built into `ByteLevel`.
_GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
# Qwen's pattern, unlike its relatives', takes digits one by one.
_IN_QWENS_PATTERN = r"+|\p{N}| ?[^"
# Beside such a config.json, AutoTokenizer builds the family's own pre-tokenizer and not the file's.
_FIXED_BY_TRANSFORMERS = ("qwen2", "qwen3_5", "qwen4")


def may_widen(base: Base, setting: bool | None) -> bool:
    """Unless the user says, only if `AutoTokenizer` would go by the file."""
    if setting is not None:
        return setting
    if base.model_type:
        return not base.model_type.startswith(_FIXED_BY_TRANSFORMERS)
    patterns = (step.get("pattern", {}).get("Regex", "") for step in base.splitting)
    return not any(_IN_QWENS_PATTERN in pattern for pattern in patterns)


def widened(base: Base, unbroken: str) -> Component | None:
    """The new pre-tokenizer, or None if the base's steps cannot be written as one pattern."""
    match base.splitting:
        case [{"type": "ByteLevel", "use_regex": True} as last]:
            pattern = _GPT2
        case [
            {"type": "Digits", "individual_digits": each},
            {"type": "ByteLevel", "use_regex": True, "add_prefix_space": False} as last,
        ]:
            # `Digits` goes first, so that a number takes no space, and ends the text before it.
            pattern = _GPT2.replace(r" ?\p{N}+", r"\p{N}" if each else r"\p{N}+")
            pattern = pattern.replace(r"(?!\S)", r"(?![^\s\p{N}])")
        case [
            {"pattern": {"Regex": pattern}, "behavior": "Isolated"},
            {"type": "ByteLevel", "use_regex": False, "add_prefix_space": False} as last,
        ]:
            pass
        case _:
            return None
    steps = [
        split_at(f" ?{unbroken}|{pattern}", "Isolated"),
        last | {"use_regex": False, "add_prefix_space": False},
    ]
    if last["add_prefix_space"]:  # After the split, it would put a space before every word.
        prefix = {"replacement": " ", "prepend_scheme": "always", "split": False}
        steps.insert(0, {"type": "Metaspace", **prefix})
    return in_turn(*steps)


def without_splitting(base: Base) -> Component | None:
    """Only the steps that spell the text as the entries are spelled."""
    if base.model.continuing_prefix:
        longest = base.file["model"]["max_input_chars_per_word"]
        word = rf"\S.{{0,{longest - 1}}}(?= |$)|\S{{1,{longest}}}"
        return split_at(word, "Removed") | {"invert": True}  # So all but the words is removed.
    switches = {"ByteLevel": "use_regex", "Metaspace": "split"}
    steps = [s | {switches[s["type"]]: False} for s in base.splitting if s["type"] in switches]
    return in_turn(*steps) if steps else None
