"""Recognise strings that look like an email address, an IP address or a key."""

import re

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}")
_BYTE = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_IP_ADDRESS = re.compile(rf"(?<![\d.]){_BYTE}(?:\.{_BYTE}){{3}}(?!\.?\d)")
_KNOWN_KEY = re.compile(
    r"(?<![A-Za-z0-9])(?:[prs]k[_-](?:live|test|proj|ant)[_-]|gh[opsu]_|xox[abp]-|AKIA|AIza|eyJ)"
    r"[\w-]{10,}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
)
_LONG_RUN = re.compile(r"[A-Za-z0-9]{16,}")
_CHANGE = re.compile(r"\d(?=\D)|\D(?=\d)")
# A random key switches between letters and digits many times, and has more distinct characters than
# a SMILES molecule.
_FEWEST_CHANGES, _FEWEST_SYMBOLS = 4, 10
_SYMBOLS_OF_DNA = len("acgtn")


def sensitive_strings(text: str) -> list[str]:
    """The parts of the text that look like an email address, an IP address or a key."""
    found = [
        match for pattern in (_EMAIL, _IP_ADDRESS, _KNOWN_KEY) for match in pattern.findall(text)
    ]
    return found + [
        run
        for run in _LONG_RUN.findall(text)
        if len(_CHANGE.findall(run)) >= _FEWEST_CHANGES and len(set(run)) >= _FEWEST_SYMBOLS
    ]


def without_sensitive_strings(text: str) -> str:
    """The text with `…` in place of each address or key, and of anything that could be a key."""
    runs = [run for run in _LONG_RUN.findall(text) if len(set(run)) > _SYMBOLS_OF_DNA]
    # A run of capitals alone is a protein.
    possible_keys = [run for run in runs if not (run.isalpha() and run.isupper())]
    for found in [*sensitive_strings(text), *possible_keys]:
        text = text.replace(found, "…")
    return text
