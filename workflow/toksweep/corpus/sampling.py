"""Draw the seeded samples of the training split that trainers and models learn from."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from toksweep.config import limits
from toksweep.config.schema import Config
from toksweep.store.corpus import MODEL_SAMPLE, Line, Prepared, stored_lines
from toksweep.store.files import replacing, writing
from toksweep.store.summary import Summary
from toksweep.units import unit_counts, units_of


@dataclass(frozen=True)
class Extent:
    """How much text a group has."""

    lines: int = 0
    units: int = 0
    bytes: int = 0

    @classmethod
    def of(cls, lines: Sequence[Line], units: int) -> "Extent":
        return cls(len(lines), units, sum(len(line.text.encode()) + 1 for line in lines))

    def __add__(self, other: "Extent") -> "Extent":
        return Extent(self.lines + other.lines, self.units + other.units, self.bytes + other.bytes)


def extents(lines: Iterable[Line]) -> dict[str, Extent]:
    found: dict[str, Extent] = {}
    for line in lines:
        extent = Extent.of([line], len(units_of(line.marked)))
        found[line.group] = found.get(line.group, Extent()) + extent
    return found


def draw(
    lines: Iterable[Line], sizes: Mapping[str, Extent], balance: float | None, config: Config
) -> Iterator[str]:
    """Marked lines in which each group has units in proportion to its own units ** balance.

    The largest group is taken once and the others are repeated, so that no text is given up.
    If that comes to more than training.sample_mb, every group shrinks by the same factor.
    """
    largest = max(size.units for size in sizes.values())
    exponent = 0 if balance is None else balance - 1
    weights = {group: (size.units / largest) ** exponent for group, size in sizes.items()}
    weighted_bytes = sum(weights[group] * size.bytes for group, size in sizes.items())
    scale = min(1, config.training.sample_mb * 1e6 / weighted_bytes)
    copies, one_more = {}, {}
    for group, size in sizes.items():
        wanted = max(1, round(size.lines * weights[group] * scale))
        copies[group], rest = divmod(wanted, size.lines)
        one_more[group] = _chosen(size.lines, rest, f"{config.seed} {group}")
    seen: Counter[str] = Counter()
    for line in lines:
        group = line.group
        yield from [line.marked] * (copies[group] + (seen[group] in one_more[group]))
        seen[group] += 1


def write_samples(
    config: Config, prepared: Prepared, summary: Summary, sizes: Mapping[str, Extent]
) -> Summary:
    """Write the samples of a stored training split, and return the summary with their sizes."""
    total = sum(sizes.values(), Extent())
    model_lines = _write_model_sample(prepared, total, config.seed)
    model_sample = stored_lines(prepared.split_files(MODEL_SAMPLE), model_lines or 0)
    model_units = unit_counts(line.marked for line in model_sample).total()
    balanced = (
        f"{float(balance)} {marked}"
        for balance in sorted(set(config.corpus.balance))
        for marked in draw(
            stored_lines(prepared.split_files("train"), total.lines), sizes, balance, config
        )
    )
    return replace(
        summary,
        sampled_lines=_write_trainer_sample(config, prepared, sizes),
        balanced_lines=_write_lines(prepared.balanced_file, balanced),
        model_sample_lines=model_lines,
        model_units=model_units if model_lines else total.units,
    )


def _write_trainer_sample(
    config: Config, prepared: Prepared, sizes: Mapping[str, Extent]
) -> int | None:
    total = sum(sizes.values(), Extent())
    if config.corpus.group and total.bytes > config.training.sample_mb * 1e6:
        # Drawing group by group leaves none of them out by chance.
        lines = stored_lines(prepared.split_files("train"), total.lines)
        return _write_lines(prepared.sample_file, draw(lines, sizes, None, config))
    chosen = _sample_of(total, config.training.sample_mb, config.seed)
    _copy_lines(prepared.marked_file("train"), prepared.sample_file, chosen)
    return len(chosen) or None


def _write_model_sample(prepared: Prepared, total: Extent, seed: int) -> int | None:
    chosen = _sample_of(total, limits.MODEL_SAMPLE_MB, seed)
    files = zip(prepared.split_files("train"), prepared.split_files(MODEL_SAMPLE), strict=True)
    for source, target in files:
        _copy_lines(source, target, chosen)
    return len(chosen) or None


def _sample_of(total: Extent, megabytes: float, seed: int) -> set[int]:
    """The numbers of lines that come to about this size, or none if all the lines fit in it."""
    if total.bytes <= megabytes * 1e6:
        return set()
    return _chosen(total.lines, max(1, round(total.lines * megabytes * 1e6 / total.bytes)), seed)


def _chosen(lines: int, wanted: int, seed: int | str) -> set[int]:
    return set(random.Random(seed).sample(range(lines), wanted))


def _copy_lines(source: Path, target: Path, chosen: set[int]) -> None:
    with source.open("rb") as lines, replacing(target) as draft, draft.open("wb") as file:
        if chosen:
            file.writelines(line for n, line in enumerate(lines) if n in chosen)


def _write_lines(path: Path, lines: Iterable[str]) -> int:
    count = 0
    with writing(path) as file:
        for line in lines:
            file.write(line + "\n")
            count += 1
    return count
