"""Build the summary of a prepared corpus, which the user and the later stages read."""

from collections import Counter
from dataclasses import replace

from toksweep.config.schema import Config
from toksweep.corpus.allotment import Allotment
from toksweep.corpus.census import Census
from toksweep.corpus.dealing import Cut, Splits
from toksweep.corpus.groups import Groups, group_warnings
from toksweep.corpus.marking import UnitFinder
from toksweep.corpus.splitting import USUAL_PERCENT
from toksweep.store.corpus import HELD_OUT, SPLITS, Inventory
from toksweep.store.summary import SampleSize, Summary
from toksweep.units.kinds import SPECIAL

_MANY_UNKNOWN = 0.05


def summarise(
    allotment: Allotment,
    cuts_by_origin: dict[str, list[Cut]],
    splits: Splits,
    census: Census,
    inventory: Inventory,
    finder: UnitFinder,
) -> Summary:
    """Collect the corpus's counts and warnings.

    Raises an InputError if a language or source has no validation lines.
    """
    config, corpus = finder.config, finder.config.corpus
    cuts = [cut for its in cuts_by_origin.values() for cut in its]
    groups = Groups(corpus)
    for cut in cuts if corpus.has_groups else ():
        groups.add(cut.record)
    known, held_out = set(inventory.known), census.units["validation"]
    unknown = sum(n for unit, n in held_out.items() if unit not in known and unit[0] != SPECIAL)
    unknown_share = unknown / held_out.total()
    types: set[str] = set().union(*census.units.values())
    group_sizes, reading = groups.sizes(census.extents), allotment.log.reading()
    mixes = {
        split: allotment.mix(split, {group: size.bytes for group, size in sizes.items()}, corpus)
        for split, sizes in census.extents.items()
    }
    summary = Summary(
        source=allotment.short_name,
        lines=len(cuts) - splits.left_out,
        lines_cut=sum(len(cut.lines) > 1 or not cut.record.text for cut in cuts),
        lines_left_out=splits.left_out,
        lines_unmeasured=splits.unmeasured,
        repeats=splits.repeats,
        units=sum(counts.total() for counts in census.units.values()),
        distinct_units=len(types),
        unknown_types=sum(unit[0] != SPECIAL for unit in types - known),
        known_units=len(known),
        unknown_share=unknown_share,
        has_spaces=census.has_spaces,
        split_lines={split: census.lines(split) for split in SPLITS},
        sampled_lines=None,
        warnings=[
            *_unknown_unit_warnings(config, unknown_share),
            *census.warnings(config),
            *reading.warnings,
            *finder.warnings(),
            *group_warnings(group_sizes, corpus),
            *splits.warnings,
        ],
        reading=reading,
        groups=list(group_sizes),
        group_sizes=group_sizes,
        training_units=census.units["train"].total(),
        whole_records={split: len(records) for split, records in splits.records.items()},
        weights=corpus.weights,
        mixes={split: mix for split, mix in mixes.items() if mix},
    )
    return _scaled_up(summary, allotment, census) if allotment.is_sample else summary


def _scaled_up(summary: Summary, allotment: Allotment, census: Census) -> Summary:
    """Scale the sample's counts up to the whole corpus, on which the user's model will train."""
    # The keys are (the split whose files the text came from, its language or source).
    units: Counter[tuple[str, str]] = Counter()
    for split, extents in census.extents.items():
        for group, extent in extents.items():
            origin = allotment.origin(split, group)
            units[origin, group] += round(extent.units / allotment.rates[origin][group])

    def training_units(group: str) -> int:
        held_out = sum(allotment.origin(split, group) == "train" for split in HELD_OUT)
        is_trained = group in census.extents["train"]
        return units["train", group] * (100 - held_out * USUAL_PERCENT) // 100 if is_trained else 0

    tallies = [tally for by_group in allotment.tallies.values() for tally in by_group.values()]
    stored = sum(extent.bytes for its in census.extents.values() for extent in its.values())
    return replace(
        summary,
        lines=sum(tally.records for tally in tallies),
        units=units.total(),
        training_units=sum(map(training_units, allotment.tallies["train"])),
        group_sizes={
            group: replace(size, training_units=training_units(group))
            for group, size in summary.group_sizes.items()
        },
        sample=SampleSize(sum(tally.bytes for tally in tallies), stored, summary.lines),
    )


def _unknown_unit_warnings(config: Config, share: float) -> list[str]:
    if share <= _MANY_UNKNOWN or config.units.kind == "text":
        return []
    return [
        f"{share:.0%} of held-out units are unknown, and will be cut. Add text, or list the units "
        "in units.inventory. For prose or code: --set units.kind=text"
    ]
