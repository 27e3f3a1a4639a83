"""The verdict: which tokenizer to use, and why. choice.json and `best --json` hold it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Difference:
    """How a variant compares with the variant `other` on one metric.

    `lead` is positive if the variant is better than `other`. `low` and `high` are the ends of the
    lead's 95% interval.
    """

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
    finding: str  # The sentence in `Verdict.next_steps` that describes this variant.
    options: list[str]  # The command-line options that make `toksweep best` pick this variant.


@dataclass(frozen=True)
class Verdict:
    """The winning variant, if there is one, and the sentences that explain the choice."""

    variant: str | None
    objective: str
    why: str
    findings: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    nearest: str | None = None  # With no winner, the variant that misses the constraints by least.
    runner_up: Difference | None = None
    unconstrained: Difference | None = None
    best_by_size: dict[str, str] = field(default_factory=dict)
    # The variants that scored better than the winner, each with the reason why it cannot win.
    ruled_out: dict[str, str] = field(default_factory=dict)
    unknown_unit_types: int | None = None
    # The variant with the shortest sequences, among those that predict almost as well as the
    # winner.
    shortest: Suggestion | None = None  # None also when it is the winner itself.
    # The best variant that runs in tiktoken and llama.cpp, if the winner does not.
    servable: Suggestion | None = None
    advice: str = ""  # The headline, such as "Use byte-level BPE with 16,384 entries."
    next_steps: list[str] = field(default_factory=list)  # What the user may want to do next.
