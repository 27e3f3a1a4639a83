"""Figures as they are said in a sentence."""


def percent(share: float) -> str:
    """Whole from 10% up, and with enough digits never to read as none or as all."""
    digits = 0 if share >= 0.0995 or not share else 1
    while 0 < share < 1 and round(100 * share, digits) in (0, 100):
        digits += 1
    return f"{share:.{digits}%}"


def more_or_fewer(value: float, base: float, things: str) -> str:
    """Such as `12% fewer bits` or `2.4 times the tokens`."""
    if abs(value - base) <= 0.0005 * base:
        return f"as many {things}"
    if not base:
        return f"more {things}"
    if value >= 2 * base:
        return f"{value / base:.1f} times the {things}"
    return f"{percent(abs(value / base - 1))} {'more' if value > base else 'fewer'} {things}"
