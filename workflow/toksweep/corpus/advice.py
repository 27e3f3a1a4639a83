"""Warn when the units look wrong for the corpus."""

import re
from collections.abc import Sequence

from toksweep.units import Language

_MANY_UNKNOWN = 0.05
_SMILES = re.compile(r"(?:\[[^\]]+\]|Br|Cl|[BCNOPSFIbcnops\d%()=#$:/\\.+*-])+")


def unit_warnings(
    language: Language, sample: Sequence[str], units_per_line: float, unknown_share: float
) -> list[str]:
    """Say so if the units look wrong for this sample of preprocessed lines."""
    if molecules := whole_molecules_warning(language, sample):
        return molecules
    if units_per_line < 1.5 and unknown_share > _MANY_UNKNOWN:
        cause = "most lines are a single unit"
    elif unknown_share > _MANY_UNKNOWN:
        cause = "the units look like an open vocabulary"
    else:
        return []
    return [
        f"{cause}: {unknown_share:.0%} of held-out units are unknown, and will be cut. "
        + _advice(language, " ".join(sample), len(sample))
    ]


def whole_molecules_warning(language: Language, sample: Sequence[str]) -> list[str]:
    molecules = sum(bool(_SMILES.fullmatch(line.split(" ")[0])) and "(" in line for line in sample)
    if language.kind != "delimited" or molecules <= 0.5 * len(sample):
        return []
    return [
        "these lines look like SMILES, and each whole molecule is being taken as one unit. "
        "For atoms as units: --set units.kind=smiles"
    ]


def _advice(language: Language, text: str, lines: int) -> str:
    if language.kind != "delimited":
        return "Add text, declare units.inventory, or choose smaller units."
    if not language.delimiter and text.count(" ") < 2 * lines:
        for delimiter in ",;|":
            if text.count(delimiter) > lines:
                return f"If {delimiter} separates them: --set 'units.delimiter={delimiter}'"
    mixes = len(re.findall(r"\d[^\W\d]|[^\W\d]\d", text)) > 0.1 * text.count(" ")
    kind = "alphanumeric" if mixes else "graphemes"
    return f"List the units in units.inventory, or try smaller ones: --set units.kind={kind}"
