"""Audit a tokenizer: find faults in its file, and ways in which it suits a text badly.

docs/compare.md lists the checks. A check that finds nothing reports nothing.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from toksweep.measuring.audit import fit
from toksweep.measuring.audit.losses import Losses
from toksweep.measuring.audit.reach import reach_findings, unreachable
from toksweep.measuring.audit.saved_file import file_findings
from toksweep.measuring.audit.sensitive_entries import sensitive_findings
from toksweep.measuring.audit.special_tokens import special_token_findings
from toksweep.measuring.tokens.encoders import Encoder, Ids
from toksweep.store.choice import Finding
from toksweep.store.variant import Measured


@dataclass(frozen=True)
class Audit:
    findings: list[Finding]  # Faults come first, and then the signs of a poor fit to the text.
    unreachable: int
    numbers: str  # How the tokenizer splits numbers, such as "digit by digit".
    scripts: dict[str, fit.ScriptCost]


class Auditor:
    """Audits a tokenizer while it is measured, so that the text is encoded only once.

    Pass the method `watch` to `held_out.measure`, and then call `audit`.
    """

    def __init__(self, encoder: Encoder, special_tokens: Sequence[str], seed: int) -> None:
        """`special_tokens` come from the config. Only those that occur in the text are checked."""
        self._encoder, self._special_tokens, self._seed = encoder, special_tokens, seed
        self._losses = Losses(encoder)
        self._used: Counter[int] = Counter()
        self._texts: list[str] = []

    def watch(self, texts: Sequence[str], encoded: Sequence[Ids], decoded: Sequence[str]) -> None:
        self._losses.add(texts, encoded, decoded)
        self._used.update(chain.from_iterable(encoded))
        self._texts += texts

    def audit(self, measured: Measured) -> Audit:
        encoder, specimen = self._encoder, fit.Specimen.of(self._texts, self._seed)
        never = unreachable(encoder, set(range(len(encoder.entries))) - self._used.keys())
        in_text = [token for token in self._special_tokens if any(token in t for t in self._texts)]
        numbers, about_numbers = fit.number_cutting(encoder, specimen)
        scripts = fit.script_costs(encoder, specimen)
        findings = [
            *self._losses.findings(self._texts),
            *file_findings(encoder),
            *sensitive_findings(encoder),
            *special_token_findings(encoder, in_text, specimen.common_words),
            *reach_findings(encoder, never),
            *fit.script_findings(encoder, scripts),
            *fit.unit_findings(encoder, measured),
            *about_numbers,
            *fit.unused_findings(encoder, self._used, never),
        ]
        return Audit(findings, len(never), numbers, scripts)
