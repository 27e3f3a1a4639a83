"""Format counts, lists and figures for messages, and read counts that are written that way."""

import re

_EXPONENTS = {"K": "e3", "M": "e6", "B": "e9", "T": "e12"}


def counted(number: int, what: str) -> str:
    """A number with its noun: `counted(2, "row with no text")` gives `2 rows with no text`.

    The plural goes on the first word of `what`.
    """
    noun, space, rest = what.partition(" ")
    plural = "" if number == 1 else "s"
    return f"{number:,} {noun}{plural}{space}{rest}"


def listed(names: list[str], limit: int = 5) -> str:
    """The first `limit` names and a count of the rest, such as `a, b and 3 more`."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def figure(value: float) -> str:
    """Format a value with four significant digits, and a whole or large number in full.

    A value just under 1, such as 0.99997, gets as many digits as it needs to differ from 1.
    """
    if value == int(value):
        return f"{int(value):,}"
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    if f"{value:.4g}" == "1" and value > 1:
        return "1.000"
    return next(text for digits in range(4, 18) if (text := f"{value:.{digits}g}") != "1")


def rough(count: float) -> str:
    """Format a count with two significant digits, as in `22,000`, `2.1M` or `54B`."""
    rounded = float(f"{count:.2g}")
    for size, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if rounded >= size:
            return f"{rounded / size:g}{letter}"
    return f"{rounded:,.0f}"


def read_count(text: str) -> int | None:
    """Read a count such as `7B`, `3e8` or `22,000`. Returns None if `text` is not a number."""
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        return int(text.replace(",", ""))
    exponent = _EXPONENTS.get(text[-1:].upper())
    try:
        return round(float(text[:-1] + exponent if exponent else text))
    except (ValueError, OverflowError):
        return None


def in_bytes(count: float) -> str:
    """Format a number of bytes, as in `640 kB`, `1.2 GB` or `50 GB`."""
    for size, unit in ((1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if count >= 0.9995 * size:
            return f"{count / size:,.{1 if count < 9.95 * size else 0}f} {unit}"
    return counted(round(count), "byte")


def percent(share: float) -> str:
    """Format a share as a percentage: `35%` from 10% up, and `4.5%` below that.

    A share that would be rounded to 0% or 100% gets more digits, as in `0.02%`.
    """
    digits = 0 if share >= 0.0995 or not share else 1
    while 0 < share < 1 and round(100 * share, digits) in (0, 100):
        digits += 1
    return f"{share:.{digits}%}"


def more_or_fewer(value: float, base: float, things: str) -> str:
    """Say how `value` compares with `base`, as in `12% fewer bits` or `2.4 times the tokens`."""
    if abs(value - base) <= 0.0005 * base:
        return f"as many {things}"
    if not base:
        return f"more {things}"
    if value >= 2 * base:
        return f"{value / base:.1f} times the {things}"
    return f"{percent(abs(value / base - 1))} {'more' if value > base else 'fewer'} {things}"
