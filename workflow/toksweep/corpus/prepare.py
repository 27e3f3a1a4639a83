"""Read a corpus into its three splits, its samples, its inventory and a summary."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from toksweep.config.schema import Config
from toksweep.corpus.census import Census
from toksweep.corpus.cutting import Cutting
from toksweep.corpus.dealing import Cut, Splits, TooLittleTextError, deal
from toksweep.corpus.gold import read_gold
from toksweep.corpus.groups import Groups, group_warnings
from toksweep.corpus.marking import UnitFinder
from toksweep.corpus.sampling import write_samples
from toksweep.corpus.splitting import line_hash
from toksweep.errors import InputError
from toksweep.reading.log import ReadingLog
from toksweep.reading.paths import find_files, main_files
from toksweep.reading.sources import Record, main_records, read_files
from toksweep.store.corpus import (
    HELD_OUT,
    SPLITS,
    Gold,
    Inventory,
    Prepared,
    line_batches,
    stored_form,
    stored_record,
)
from toksweep.store.files import write_record, write_text
from toksweep.store.summary import Summary
from toksweep.units.kinds import SPECIAL

_MANY_UNKNOWN = 0.05


def prepare(config: Config, prepared: Prepared, *, isolated: bool = False) -> None:
    """Write the corpus folder. On bad input, the files of an earlier run stay as they were.

    `isolated` says that this process may be killed to stop a pattern that does not finish.
    """
    if config.corpus.path and not main_files(config.corpus):
        raise _all_held_out(", ".join(config.corpus.path))
    log, census, groups = ReadingLog(), Census(_source(config)), Groups(config.corpus)
    gold = read_gold(config.corpus.gold, config.language) if config.corpus.gold else Gold()
    finder = UnitFinder(config, isolated=isolated)
    own_files = {s: files for s in HELD_OUT if (files := find_files(getattr(config.corpus, s)))}

    def cuts_of(marked: Iterable[tuple[Record, str]], cutting: Cutting) -> Iterator[Cut]:
        for record, text in marked:
            if lines := cutting.lines(record, text, finder):
                if record.group:
                    groups.add(record)
                yield Cut(record, line_hash(text, config.seed), lines)
            else:
                log.count("record with no unit")

    marked = [(record, finder.mark(record)) for record in main_records(config, log)]
    cutting = Cutting()
    if len(own_files) < len(HELD_OUT):
        cutting = Cutting.suited_to(text for _, text in marked if text)
    if not (main := list(cuts_of(marked, cutting))):
        raise InputError(f"{census.source}: no text in it. Give one sequence per line.")
    finder.require_a_match()
    own = {}
    for split, files in own_files.items():
        records = read_files(files, config.corpus, log)
        own[split] = list(cuts_of(((r, finder.mark(r)) for r in records), Cutting()))
        if not own[split]:
            raise InputError(f"{files[0]}: no text in it. Fill it, or unset corpus.{split}.")
    try:
        splits = deal(config, main, own)
    except TooLittleTextError:
        raise _too_little(config, len(SPLITS) - len(own)) from None
    if not splits.lines["train"]:
        raise _all_held_out(census.source)
    if not all(splits.lines.values()):
        raise InputError(
            f"{census.source}: the held-out rows only repeat text that training has, so there is "
            "nothing to measure on. Add other text"
            + (", or unset corpus.keep_together." if config.corpus.keep_together else ".")
        )
    for split, lines in splits.lines.items():
        for batch in line_batches(lines):
            census.add(split, batch)
    inventory = census.inventory(config)
    cuts = [*main, *(cut for its in own.values() for cut in its)]
    summary = _summary(config, cuts, splits, groups, census, inventory, log, finder.warnings())
    _write_splits(splits, prepared)
    write_record(prepared.inventory_file, inventory)
    write_record(prepared.gold_file, gold)
    summary = replace(summary, gold=gold.describe() if gold.words else "")
    summary = write_samples(config, prepared, summary, census.extents["train"])
    write_record(prepared.summary_file, summary)


def _write_splits(splits: Splits, prepared: Prepared) -> None:
    for split, lines in splits.lines.items():
        for file, text in zip(prepared.split_files(split), stored_form(lines), strict=True):
            write_text(file, text)
    for split, records in splits.records.items():
        stored = (stored_record(record.text, record.group) for record in records)
        write_text(prepared.records_file(split), "".join(stored))


def _summary(
    config: Config,
    cuts: list[Cut],
    splits: Splits,
    groups: Groups,
    census: Census,
    inventory: Inventory,
    log: ReadingLog,
    warnings: list[str],
) -> Summary:
    known, held_out = set(inventory.known), census.units["validation"]
    unknown = sum(n for unit, n in held_out.items() if unit not in known and unit[0] != SPECIAL)
    unknown_share = unknown / held_out.total()
    units = sum(counts.total() for counts in census.units.values())
    types: set[str] = set().union(*census.units.values())
    split_lines = {split: census.lines(split) for split in SPLITS}
    group_sizes, reading = groups.sizes(census.extents), log.reading()
    return Summary(
        source=_source(config, short=True),
        lines=len(cuts) - splits.left_out,
        lines_cut=sum(len(cut.lines) > 1 for cut in cuts),
        lines_left_out=splits.left_out,
        lines_unmeasured=splits.unmeasured,
        repeats=splits.repeats,
        units=units,
        distinct_units=len(types),
        unknown_types=sum(unit[0] != SPECIAL for unit in types - known),
        known_units=len(known),
        unknown_share=unknown_share,
        has_spaces=census.has_spaces,
        split_lines=split_lines,
        sampled_lines=None,
        warnings=[
            *_unknown_unit_warnings(config, unknown_share),
            *census.warnings(config),
            *reading.warnings,
            *warnings,
            *group_warnings(group_sizes),
            *splits.warnings,
        ],
        reading=reading,
        groups=list(group_sizes),
        group_sizes=group_sizes,
        training_units=census.units["train"].total(),
        whole_records={split: len(records) for split, records in splits.records.items()},
    )


def _unknown_unit_warnings(config: Config, share: float) -> list[str]:
    if share <= _MANY_UNKNOWN or config.units.kind == "text":
        return []
    return [
        f"{share:.0%} of held-out units are unknown, and will be cut. Add text, or list the units "
        "in units.inventory. For prose or code: --set units.kind=text"
    ]


def _all_held_out(source: str) -> InputError:
    return InputError(
        f"{source}: all of this corpus is also corpus.validation or corpus.test, so none of it "
        "is left to train on. Unset that, and a tenth is held out for you."
    )


def _too_little(config: Config, splits: int) -> InputError:
    by_column = config.corpus.keep_together not in (None, "line")
    what = "labels for corpus.keep_together" if by_column else "lines"
    return InputError(
        f"{_source(config)}: too little text for training, validation and test. "
        f"Give at least {splits} distinct {what}."
    )


def _source(config: Config, *, short: bool = False) -> str:
    if config.corpus.generator:
        return f"the {config.corpus.generator.kind} generator"
    files = main_files(config.corpus)
    if len(files) != 1:
        return f"{len(files)} files" if short else ", ".join(config.corpus.path)
    return files[0].name if short else str(files[0])
