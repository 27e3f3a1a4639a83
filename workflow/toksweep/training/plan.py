"""Decide which tokenizers a sweep trains, from the configured grid and the corpus."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product, starmap

from toksweep.config.baselines import baseline_sources
from toksweep.config.choices import FASTEST, TEXT_STRATEGIES
from toksweep.config.schema import Config
from toksweep.corpus.census import check_known_units
from toksweep.errors import InputError, printable
from toksweep.store.corpus import Prepared
from toksweep.store.jobs import Plan
from toksweep.store.summary import Summary
from toksweep.training.algorithms import algorithm_named
from toksweep.training.extension.family import extension_sizes, require_something_to_learn
from toksweep.training.names import EXTEND, KMER, Family, Variant
from toksweep.training.sizes import grid_sizes, smallest_size
from toksweep.training.strategies import STRATEGIES


def make_plan(config: Config, corpus: Prepared) -> Plan:
    """List the variants to train and the baselines to measure, with notes for the user."""
    if config.extend.base:
        require_something_to_learn(config, corpus)
        sizes = extension_sizes(config, corpus)
        variants = [Family(EXTEND).variant(add).name for add in sizes]
        note = (
            f"Trying extensions of {', '.join(map(str, sizes))} new entries. "
            "To try other sizes, use --set extend.add=[...]"
        )
        return Plan(variants, list(baseline_sources(config)), [note])
    check_known_units(config, corpus.inventory)
    strategies, notes = _distinct_strategies(config, corpus.summary)
    wanted = _families(strategies, config)
    # Report an impossible combination only if the user chose the strategies.
    if config.sweep.strategies != TEXT_STRATEGIES:
        notes += dict.fromkeys(f"Left out {why}." for why in map(why_impossible, wanted) if why)
    families = [family for family in wanted if not why_impossible(family)]

    sizes = _sizes(config, corpus) if families else []
    notes += _atomic_notes(families, min(sizes, default=0), config, corpus)
    balances = dict.fromkeys(config.corpus.balance) or [None]
    variants = [
        replace(family, balance=balance).variant(size).name
        for family, balance, size in product(families, balances, sizes)
    ]
    variants += [Family(KMER).variant(k).name for k in sorted(set(config.sweep.kmers or ()))]
    return Plan(variants, list(baseline_sources(config)), notes)


def families_of(plan: Plan) -> list[Family]:
    return list(dict.fromkeys(Variant.named(name).family for name in plan.variants))


def sizes_of(family: Family, plan: Plan) -> list[int]:
    """The family's planned sizes, largest first, because smaller ones reuse its training."""
    planned = map(Variant.named, plan.variants)
    return sorted((variant.size for variant in planned if variant.family == family), reverse=True)


def jobs_that_may_train(variant: str, plan: Plan, config: Config) -> list[str]:
    """The output files of the jobs that may train this variant.

    Only when these jobs have run is it known whether the variant exists.
    """
    family = variant.rpartition("-")[0]
    if variant in plan.variants:
        return [f"families/{family}.json"]
    is_planned = any(family == planned.name for planned in families_of(plan))
    is_searched = is_planned and config.sweep.vocab_sizes == "auto"
    return [f"families/{family}.json", f"searches/{family}.json"] if is_searched else []


def why_impossible(family: Family) -> str | None:
    """The reason why this strategy, algorithm and library do not go together, or None."""
    strategy, algorithm, library = family.strategy, family.algorithm, family.library
    if algorithm not in STRATEGIES[strategy].algorithms:
        return f"{strategy} with {algorithm}: there is no such tokenizer"
    if library not in algorithm_named(algorithm).libraries:
        return f"{algorithm} with {library}: that library does not train it"
    return None


def check_grid(config: Config) -> None:
    """Raise an InputError if no combination in the configured grid can be trained."""
    reasons = [why_impossible(family) for family in _families(config.sweep.strategies, config)]
    if reasons and all(reasons) and not config.sweep.kmers:
        raise InputError(
            f"sweep: none of these strategies has these algorithms ({reasons[0]}). Add bpe."
        )


def overview(plan: Plan, summary: Summary, notice: str) -> list[str]:
    """The lines printed before training: the corpus summary, the plan's notes and warnings."""
    warnings = [f"warning: {warning}" for warning in summary.warnings]
    lines = (notice, *summary.describe(), *plan.notes, *warnings)
    return [printable(line) for line in lines if line]


def _distinct_strategies(config: Config, summary: Summary) -> tuple[list[str], list[str]]:
    """Drop each strategy that would give the same tokenizers as another on this corpus.

    Returns the remaining strategies, and a note for the user about each dropped strategy.
    """
    twins = {
        name: STRATEGIES[name].same_as(config.syntax, has_spaces=summary.has_spaces)
        for name in config.sweep.strategies
    }
    by_view: dict[str, str] = {}
    notes = []
    for name in sorted(twins, key=lambda name: twins[name] is not None):
        first = by_view.setdefault(twins[name] or name, name)
        if first != name:
            notes.append(
                f"Left out the {name} strategy, which on this corpus is the same as {first}."
            )
    return list(by_view.values()), notes


def _sizes(config: Config, corpus: Prepared) -> list[int]:
    listed = config.sweep.vocab_sizes
    return grid_sizes(config, corpus.inventory) if isinstance(listed, str) else sorted(set(listed))


def _families(strategies: list[str], config: Config) -> list[Family]:
    axes = (strategies, config.sweep.algorithms, config.sweep.libraries)
    return list(dict.fromkeys(starmap(family_of, product(*axes))))


def family_of(strategy: str, algorithm: str, library: str) -> Family:
    """The family with these settings. The library `fastest` is resolved to a real library."""
    libraries = algorithm_named(algorithm).libraries if library == FASTEST else [library]
    return min((Family(strategy, algorithm, name) for name in libraries), key=training_cost)


def _atomic_notes(
    families: list[Family], size: int, config: Config, corpus: Prepared
) -> Iterator[str]:
    for algorithm in dict.fromkeys(f.algorithm for f in families if f.strategy == "atomic"):
        needed = smallest_size("atomic", algorithm, config, corpus.inventory)
        if needed > size:
            yield (
                f"Atomic {algorithm} needs at least {needed} entries to hold the "
                f"{len(corpus.inventory.known):,} known units, so its smaller sizes are skipped. "
                "To make fewer units known, raise units.min_count."
            )


def training_cost(family: Family) -> float:
    """A rough estimate of the seconds to train all of a family's sizes, per million symbols."""
    if family.algorithm == "unigram":
        return 18 if family.library == "tokenizers" else 9
    if family.strategy == "superword":  # Superword encodes the whole text again for each size.
        return 3
    return 1 if family.library == "tokenizers" else 1.5
