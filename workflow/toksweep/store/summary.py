"""What a sweep read, and what the user should know about it before training."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Summary:
    source: str
    lines: int  # as read, blank ones aside
    lines_cut: int
    repeats: int
    units: int
    distinct_units: int
    known_units: int
    unknown_types: int  # in any split
    unknown_share: float  # of validation units
    has_spaces: bool
    split_lines: dict[str, int]
    sampled_lines: int | None  # None when training uses every line
    warnings: list[str]
    groups: list[str] = field(default_factory=list)
    training_units: int = 0  # Format 1 recorded neither of these two.
    model_units: int = 0

    def describe(self) -> list[str]:
        sizes = ", ".join(f"{n:,} {split}" for split, n in self.split_lines.items())
        sentences = [
            f"Read {self.source}: {self.lines:,} line{'s' * (self.lines != 1)} "
            f"({self.repeats:,} repeats, {self.lines_cut:,} cut), {self.units:,} units, "
            f"{self.distinct_units:,} distinct.",
            f"Lines: {sizes}. {self.unknown_share:.2%} of held-out units are unknown.",
        ]
        if self.sampled_lines is not None:
            sentences.append(
                f"Training on a seeded sample of {self.sampled_lines:,} lines; "
                "raise training.sample_mb to use more."
            )
        return sentences
