"""Refuse units, patterns and special tokens that cannot work."""

import re
from collections import Counter

from toksweep.config import limits
from toksweep.config.schema import Config, ReplaceStep
from toksweep.errors import InputError, excerpt
from toksweep.units.components import normalizer, replace_regex
from toksweep.units.kinds import HIDING_CODES
from toksweep.units.markers import ESCAPE, RESERVED


def check_language(config: Config) -> None:
    _check_units(config)
    _check_patterns(config)
    _check_special_tokens(config.special_tokens)


def _check_units(config: Config) -> None:
    units = config.units
    for setting, kind in (("delimiter", "delimited"), ("pattern", "pattern")):
        if getattr(units, setting) is not None and config.language.kind != kind:
            raise InputError(
                f"units.{setting} has no effect on kind {config.language.kind}. "
                f"Remove it, or use --set units.kind={kind}"
            )
    if units.kind == "pattern" and not units.pattern:
        raise InputError("units.kind is pattern, but units.pattern is empty. Give the pattern.")
    if units.delimiter == "":
        raise InputError("units.delimiter is empty. For single characters use kind characters.")
    if reserved := set(config.language.delimiter) & set(ESCAPE + HIDING_CODES):
        raise InputError(
            f"units.delimiter: {excerpt(units.delimiter)} cannot work, since toksweep reserves "
            f"U+{ord(min(reserved)):04X}. Turn it into another delimiter with a replace step."
        )


def _check_patterns(config: Config) -> None:
    replaced = [step.replace for step in config.preprocess if isinstance(step, ReplaceStep)]
    patterns = [("preprocess.replace.pattern", replace.pattern) for replace in replaced]
    if config.units.pattern:
        patterns.append(("units.pattern", config.units.pattern))
    for key, pattern in patterns:
        if not 0 < len(pattern) <= limits.PATTERN_CHARACTERS:
            raise InputError(f"{key}: it must have 1 to {limits.PATTERN_CHARACTERS:,} characters.")
        try:
            normalizer([replace_regex(pattern, ""), replace_regex(f"(?:{pattern})", "")])
        except Exception as error:  # tokenizers raises nothing narrower
            cause = re.sub(r" at line \d+ column \d+", "", str(error))
            raise InputError(
                f"{key}: {excerpt(pattern)} is not a valid pattern ({cause}). "
                "The syntax is Oniguruma's, as in Ruby."
            ) from None


def _check_special_tokens(tokens: list[str]) -> None:
    for token, count in Counter(tokens).items():
        if count > 1:
            raise InputError(f"special_tokens: {excerpt(token)} is listed twice. Keep one.")
        if not token or re.search(rf"[\s{RESERVED}]|<0x", token):
            raise InputError(
                f"special_tokens: {excerpt(token)} is empty, or holds whitespace, <0x or one of "
                f"{RESERVED}. Rename it."
            )
