"""The verdict, as choice.json and `toksweep best --json` hold it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Difference:
    """By how much a variant is better than `other`; negative if it is worse."""

    other: str
    lead: float
    low: float | None = None
    high: float | None = None

    @property
    def is_real(self) -> bool | None:
        """Whether the 95% interval leaves out zero; None if the metric has no interval."""
        return None if self.low is None or self.high is None else self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Suggestion:
    """Another variant that the user may prefer to the winner."""

    variant: str
    finding: str  # The one of the verdict's findings that is about it.
    options: list[str]  # With these, `toksweep best` picks it.


@dataclass(frozen=True)
class Verdict:
    variant: str | None
    objective: str
    why: str
    findings: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    nearest: str | None = None  # With no winner, the variant that misses the constraints by least.
    runner_up: Difference | None = None
    unconstrained: Difference | None = None
    best_by_size: dict[str, str] = field(default_factory=dict)
    ruled_out: dict[str, str] = field(default_factory=dict)  # Those that scored better, and why.
    unknown_unit_types: int | None = None
    # The variant with the shortest sequences among those that cost the model little.
    shortest: Suggestion | None = None  # None also when it is the winner itself.
    # The best variant that runs in tiktoken and llama.cpp, if the winner does not.
    servable: Suggestion | None = None
    advice: str = ""  # The headline, such as "Use byte-level BPE with 16,384 entries."
