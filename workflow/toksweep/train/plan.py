"""Turn the grid into the list of variants that make sense for this corpus."""

from dataclasses import dataclass
from itertools import product

from toksweep.config.baselines import baseline_sources
from toksweep.config.schema import Config
from toksweep.errors import InputError, printable
from toksweep.store.corpus import Prepared
from toksweep.store.summary import Summary
from toksweep.train.algorithms import algorithm_named
from toksweep.train.family import Family
from toksweep.train.strategies import STRATEGIES
from toksweep.train.tokenizer_file import fixed_entries
from toksweep.train.view import View

_HEADROOM = 1.25


@dataclass(frozen=True)
class Plan:
    variants: list[str]
    baselines: list[str]
    notes: list[str]


def make_plan(config: Config, corpus: Prepared) -> Plan:
    grid = config.sweep
    strategies = {s: STRATEGIES[s] for s in grid.strategies}
    notes, families = [], []
    seen_views: dict[str, str] = {}
    twins = {
        s: strategies[s].same_as(config.language, has_spaces=corpus.summary.has_spaces)
        for s in strategies
    }
    for name in sorted(strategies, key=lambda s: twins[s] is not None):
        first = seen_views.setdefault(twins[name] or name, name)
        if first != name:
            notes.append(f"Left out {name}: on this corpus it is the same as {first}.")
            continue
        for algorithm in dict.fromkeys(grid.algorithms):
            if algorithm in strategies[name].algorithms:
                families.append((name, algorithm))
            else:
                notes.append(f"Left out {name} with {algorithm}: there is no such tokenizer.")

    needs = {
        algorithm: _atomic_needs(config, corpus, algorithm) for algorithm in ("bpe", "unigram")
    }
    sizes = (
        auto_sizes(needs["unigram"], needs["bpe"])
        if isinstance(grid.vocab_sizes, str)
        else sorted(set(grid.vocab_sizes))
    )
    for algorithm, needed in needs.items():
        if ("atomic", algorithm) in families and needed > sizes[0]:
            notes.append(
                f"Atomic {algorithm} needs a size of at least {needed} for "
                f"{len(corpus.inventory.known):,} known units, and skips smaller ones. "
                "A higher units.min_count needs less."
            )
    variants = [
        Family(strategy, algorithm, library).variant(size).name
        for (strategy, algorithm), library, size in product(
            families, dict.fromkeys(grid.libraries), sizes
        )
    ]
    return Plan(variants, list(baseline_sources(config)), notes)


def overview(plan: Plan, summary: Summary) -> list[str]:
    """What to tell the user before training."""
    warnings = [f"warning: {warning}" for warning in summary.warnings]
    return [printable(line) for line in (*summary.describe(), *plan.notes, *warnings)]


def auto_sizes(unigram: int, bpe: int) -> list[int]:
    """Given what atomic needs: three powers of two with room to learn, and one that fits BPE."""
    smallest = 1 << int(unigram * _HEADROOM).bit_length()
    sizes = [smallest, 2 * smallest, 4 * smallest]
    return sizes if bpe <= sizes[-1] else [*sizes, 1 << (bpe - 1).bit_length()]


def _atomic_needs(config: Config, corpus: Prepared, algorithm: str) -> int:
    atomic = STRATEGIES["atomic"](config, corpus.inventory, algorithm_named(algorithm))
    return len({*fixed_entries(atomic), *atomic.required(View([]))})


def check_grid(config: Config) -> None:
    grid = config.sweep
    if not any(a in STRATEGIES[s].algorithms for s in grid.strategies for a in grid.algorithms):
        raise InputError("sweep: none of these strategies has these algorithms. Add bpe.")
