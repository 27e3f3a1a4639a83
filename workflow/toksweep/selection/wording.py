"""Figures as they are said in a sentence."""

from toksweep.selection.choose import figure


def percent(share: float) -> str:
    """Whole from 10% up, and with enough digits never to read as none or as all."""
    digits = 0 if 0.0995 <= share < 0.995 or share >= 1 else 1
    rounded = f"{100 * share:,.{digits}f}"
    return f"{figure(100 * share) if rounded in ('0.0', '100.0') else rounded}%"


def more_or_fewer(value: float, base: float, things: str) -> str:
    """Such as `12% fewer bits` or `2.4 times the tokens`."""
    if abs(value - base) <= 0.0005 * base:
        return f"as many {things}"
    if not base:
        return f"more {things}"
    if value >= 2 * base:
        return f"{value / base:.1f} times the {things}"
    return f"{percent(abs(value / base - 1))} {'more' if value > base else 'fewer'} {things}"
