"""Draw seeded samples of the training split, for tokenizer trainers and for language models."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from toksweep.config import limits
from toksweep.config.schema import Config
from toksweep.store.corpus import MODEL_SAMPLE, Line, Prepared, write_lines
from toksweep.store.files import write_text
from toksweep.store.summary import Summary
from toksweep.units import units_of


@dataclass(frozen=True)
class Extent:
    """The amount of text in one language or source, in lines, units and bytes."""

    lines: int = 0
    units: int = 0
    bytes: int = 0

    @classmethod
    def of(cls, lines: Sequence[Line], units: int) -> "Extent":
        return cls(len(lines), units, sum(len(line.text.encode()) + 1 for line in lines))

    def __add__(self, other: "Extent") -> "Extent":
        return Extent(self.lines + other.lines, self.units + other.units, self.bytes + other.bytes)


def extents(lines: Sequence[Line]) -> dict[str, Extent]:
    """Count the lines, units and bytes of each language or source in these lines."""
    found: dict[str, Extent] = {}
    for line in lines:
        extent = Extent.of([line], len(units_of(line.marked)))
        found[line.group] = found.get(line.group, Extent()) + extent
    return found


@dataclass(frozen=True)
class Sampler:
    """Samples lines separately from each language or source, so that none is left out by chance."""

    lines: Sequence[Line]
    sizes: Mapping[str, Extent]
    # Each group's target share of the bytes; empty to keep the shares as they are.
    mix: Mapping[str, float]
    seed: int

    def sample(self, megabytes: float) -> list[Line] | None:
        """Sample up to about `megabytes` of lines. Returns None if all lines can be used as is."""
        if not self.mix and sum(size.bytes for size in self.sizes.values()) <= megabytes * 1e6:
            return None
        return list(self._drawn(self._weights_of_mix(), megabytes))

    def balanced(self, balance: float, megabytes: float) -> list[Line]:
        """A sample that gives small groups (languages or sources) more weight by repeating them.

        A group with n units gets a share proportional to `n ** balance`. The largest group is
        included once. If the total exceeds `megabytes`, every group shrinks by the same factor.
        """
        of_mix = self._weights_of_mix()
        units = {group: of_mix[group] * size.units for group, size in self.sizes.items()}
        largest = max(units, key=units.__getitem__)
        weights = {
            group: of_mix[group] / of_mix[largest] * (n / units[largest]) ** (balance - 1)
            for group, n in units.items()
        }
        return list(self._drawn(weights, megabytes))

    def _weights_of_mix(self) -> dict[str, float]:
        """What fraction of each language or source to keep, to get the shares in `self.mix`.

        The fractions are as large as possible, so the largest is 1.
        """
        weights = {
            group: self.mix.get(group, 0) / size.bytes if self.mix else 1
            for group, size in self.sizes.items()
        }
        most = max(weights.values())
        return {group: weight / most for group, weight in weights.items()}

    def _drawn(self, weights: Mapping[str, float], megabytes: float) -> Iterator[Line]:
        """Yield each line as many times, on average, as the weight of its language or source.

        If the result would exceed `megabytes`, all weights are first scaled down to fit.
        """
        weighted_bytes = sum(weights[group] * size.bytes for group, size in self.sizes.items())
        scale = min(1, megabytes * 1e6 / weighted_bytes)
        copies, one_more = {}, {}
        for group, size in self.sizes.items():
            wanted = max(1, round(size.lines * weights[group] * scale))
            copies[group], rest = divmod(wanted, size.lines)
            chooser = random.Random(f"{self.seed} {group}")
            one_more[group] = set(chooser.sample(range(size.lines), rest))
        seen: Counter[str] = Counter()
        for line in self.lines:
            group = line.group
            yield from [line] * (copies[group] + (seen[group] in one_more[group]))
            seen[group] += 1


def write_samples(
    sampler: Sampler, config: Config, prepared: Prepared, summary: Summary
) -> Summary:
    """Write the samples of the training split, and return the summary with their sizes."""
    for_trainers = sampler.sample(config.training.sample_mb)
    for_models = sampler.sample(limits.MODEL_SAMPLE_MB)
    balanced = [
        f"{float(balance)} {line.marked}\n"
        for balance in sorted(set(config.corpus.balance))
        for line in sampler.balanced(balance, config.training.sample_mb)
    ]
    write_text(prepared.sample_file, "".join(f"{line.marked}\n" for line in for_trainers or ()))
    write_text(prepared.balanced_file, "".join(balanced))
    write_lines(prepared.split_files(MODEL_SAMPLE), for_models or ())
    if for_models:
        model_units = sum(len(units_of(line.marked)) for line in for_models)
    else:
        model_units = sum(size.units for size in sampler.sizes.values())
    return replace(
        summary,
        sampled_lines=len(for_trainers) if for_trainers else None,
        balanced_lines=len(balanced),
        model_sample_lines=len(for_models) if for_models else None,
        model_units=model_units,
    )
