"""Statistics and warnings about a sweep's corpus, which the user sees before training starts."""

from dataclasses import dataclass, field

from toksweep.errors import excerpt
from toksweep.units.sensitive import without_sensitive_strings
from toksweep.wording import counted, in_bytes, listed, percent, rough

_MANY_REPEATS = 0.1  # A smaller share of duplicates is not worth a sentence.
_GROUPS_SHOWN = 8


@dataclass(frozen=True)
class Reading:
    """How the corpus's files were read, and what was skipped."""

    taken: list[str] = field(default_factory=list)  # a phrase for each file format that was read
    first_sequence: str = ""  # only its start, if it is long
    passed_over: dict[str, int] = field(default_factory=dict)  # such as {"row with no text": 3}
    files_passed_over: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def describe(self, *, quoting: bool = True) -> list[str]:
        """Sentences that tell the user how the corpus was read. Warnings are not included.

        One sentence quotes the start of the corpus, unless `quoting` is False. The HTML report
        leaves the quote out, because people share reports and the text may hold a secret.
        """
        sentences = [f"Format: {taken}." for taken in self.taken]
        if self.first_sequence and quoting:
            shown = without_sensitive_strings(self.first_sequence)
            sentences.append(f"First sequence: {excerpt(shown, 80)}")
        counts = [counted(number, what) for what, number in self.passed_over.items()]
        if files := self.files_passed_over:
            counts.append(f"{counted(len(files), 'file')} ({listed(files)})")
        if counts:
            sentences.append(f"Skipped {'; '.join(counts)}.")
        return sentences


@dataclass(frozen=True)
class GroupSize:
    lines: dict[str, int]  # by split
    training_units: int


@dataclass(frozen=True)
class SampleSize:
    """How much was drawn from a corpus that has more text than a sweep can use."""

    corpus_bytes: int
    bytes: int
    records: int


@dataclass(frozen=True)
class Summary:
    """summary.json: the size of the corpus and its splits, and how it was read.

    For a very large corpus, the sweep uses only a sample, and most counts describe that sample. The
    exceptions are `lines`, an exact count for the whole corpus, and `units` and `training_units`
    (also those of each group), which are estimates for the whole corpus.
    """

    source: str
    lines: int  # the records that hold a unit, before any cutting
    lines_cut: int
    repeats: int
    units: int
    distinct_units: int
    known_units: int
    unknown_types: int  # the distinct units, in any split, that are not known
    unknown_share: float  # the share of validation units that are not known
    has_spaces: bool
    split_lines: dict[str, int]
    sampled_lines: int | None  # None when training uses every line
    warnings: list[str]
    reading: Reading = field(default_factory=Reading)
    groups: list[str] = field(default_factory=list)  # in the order in which they were read
    group_sizes: dict[str, GroupSize] = field(default_factory=dict)
    training_units: int = 0
    model_units: int = 0
    model_sample_lines: int | None = None  # None when models learn from every training line
    lines_left_out: int = 0  # training lines that corpus.validation or corpus.test also has
    lines_unmeasured: int = 0  # held-out lines that an earlier split has, wholly or in part
    balanced_lines: int = 0  # the lines in balanced.marked, for all values of corpus.balance
    # the number of uncut records in each held-out split
    whole_records: dict[str, int] = field(default_factory=dict)
    gold: str = ""  # a sentence that says what was read from corpus.gold
    sample: SampleSize | None = None
    weights: dict[str, float] = field(default_factory=dict)  # each source's share, if stated
    # For each split, the share of the bytes that each group should have when the split is sampled.
    # A split is absent if its stored lines already have the right shares.
    mixes: dict[str, dict[str, float]] = field(default_factory=dict)

    def describe(self, *, quoting: bool = True) -> list[str]:
        are_lines = not self.lines_cut and "\n" not in self.reading.first_sequence
        read = f"Read {self.source}: {counted(self.lines, 'line' if are_lines else 'record')}"
        if self.sample:
            opening = [
                f"{read}, {in_bytes(self.sample.corpus_bytes)} of text, about "
                f"{rough(self.units)} units.",
                f"Drew a seeded sample of {in_bytes(self.sample.bytes)} from "
                f"{self.sample.records:,} of them.",
            ]
        else:
            opening = [f"{read} with {self.units:,} units ({self.distinct_units:,} distinct)."]
        if self.repeats >= _MANY_REPEATS * (self.sample.records if self.sample else self.lines):
            opening.append(f"Kept {counted(self.repeats, 'duplicate')}.")
        if self.lines_cut:
            opening.append(f"Divided the longest {counted(self.lines_cut, 'record')} into lines.")
        sentences = [
            *opening,
            *self.reading.describe(quoting=quoting),
            self._describe_splits(),
        ]
        if self.lines_left_out:
            sentences.append(
                f"Left {counted(self.lines_left_out, 'line')} out of training, since "
                "corpus.validation or corpus.test has the same text."
            )
        if self.lines_unmeasured:
            sentences.append(
                f"To keep the figures fair, text that also occurs in another split was removed "
                f"from {counted(self.lines_unmeasured, 'line of held-out text')}."
            )
        if self.weights:
            shares = [f"{name} {percent(share)}" for name, share in self.weights.items()]
            mix = listed(shares, _GROUPS_SHOWN)
            sentences.append(f"Mixed by weight, for training and for the figures: {mix}.")
        elif self.groups:
            sentences.append(self._describe_groups())
        if self.gold:
            sentences.append(self.gold)
        if self.sampled_lines is not None:
            # With weights, a small source may be what limits the sample.
            more = " in that mix" if self.weights else "; raise training.sample_mb to use more"
            sentences.append(
                f"The tokenizers learn from a seeded sample of {self.sampled_lines:,} lines{more}."
            )
        return sentences

    def _describe_splits(self) -> str:
        train, validation, test = (
            self.split_lines.get(split, 0) for split in ("train", "validation", "test")
        )
        said = (
            f"Split: {counted(train, 'line')} for training, {validation:,} to pick the winner "
            f"(validation) and {test:,} to check it (test). The last two are the held-out text."
        )
        if self.unknown_share:
            said += (
                f" {percent(self.unknown_share)} of the units in the validation lines are unknown: "
                "rare in the training lines, or missing from them."
            )
        return said

    def _describe_groups(self) -> str:
        largest_first = sorted(self.group_sizes.items(), key=lambda item: -item[1].training_units)
        phrases = [
            f"{group} ({counted(sum(size.lines.values()), 'line')}, "
            f"{size.training_units / self.training_units:.1%})"
            for group, size in largest_first
        ]
        return (
            f"{counted(len(self.groups), 'group')}, each with its share of the training units: "
            f"{listed(phrases, _GROUPS_SHOWN)}."
        )
