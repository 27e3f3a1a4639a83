"""Read a corpus into its three splits, its samples, its inventory and a summary."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from toksweep.config.schema import Config
from toksweep.corpus.census import Census
from toksweep.corpus.cutting import Cutting
from toksweep.corpus.dealing import Dealer
from toksweep.corpus.gold import read_gold
from toksweep.corpus.groups import group_warnings
from toksweep.corpus.marking import UnitFinder
from toksweep.corpus.sampling import write_samples
from toksweep.corpus.splitting import Splitter, line_hash
from toksweep.errors import InputError
from toksweep.reading.log import ReadingLog
from toksweep.reading.paths import find_files, main_files
from toksweep.reading.sources import main_records, read_files
from toksweep.store.corpus import HELD_OUT, SPLITS, Gold, Inventory, Prepared
from toksweep.store.files import write_record
from toksweep.store.summary import Summary
from toksweep.units.kinds import SPECIAL

_MANY_UNKNOWN = 0.05


class _DealAgainError(Exception):
    """A split got too much, too little or another's text. Raising this discards the files."""

    def __init__(self, splitter: Splitter) -> None:
        self.splitter = splitter


def prepare(config: Config, prepared: Prepared, *, isolated: bool = False) -> None:
    """Write the corpus folder. On bad input, the files of an earlier run stay as they were.

    `isolated` says that this process may be killed to stop a pattern that does not finish.
    """
    held_out = [split for split in HELD_OUT if not getattr(config.corpus, split)]
    if config.corpus.path and not main_files(config.corpus):
        raise _all_held_out(", ".join(config.corpus.path))
    finder = UnitFinder(config, isolated=isolated)
    marked = filter(None, map(finder.mark, main_records(config, ReadingLog())))
    cutting = Cutting.suited_to(marked) if held_out else Cutting()
    given = {
        line_hash(finder.mark(record), config.seed)
        for split in HELD_OUT
        if (files := find_files(getattr(config.corpus, split)))
        for record in read_files(files, config.corpus)
    }
    write = partial(_write, config, prepared, cutting, given, isolated=isolated)
    splitter = first = Splitter.by_tenths(held_out)
    while True:  # at most three times: to even out the splits, and to part their text
        try:
            return write(splitter, is_first_try=splitter is first)
        except _DealAgainError as error:
            splitter = error.splitter


def _write(
    config: Config,
    prepared: Prepared,
    cutting: Cutting,
    given: set[int],
    splitter: Splitter,
    *,
    isolated: bool,
    is_first_try: bool,
) -> None:
    """`given` holds the hashes of the records in the user's own held-out files."""
    log, census = ReadingLog(), Census(_source(config))
    gold = read_gold(config.corpus.gold, config.language) if config.corpus.gold else Gold()
    finder = UnitFinder(config, isolated=isolated)
    with ExitStack() as stack:
        dealer = Dealer(config, finder, census, prepared, stack)
        dealer.deal(main_records(config, log), cutting, splitter, leave_out=given)
        if dealer.records_left_out and not dealer.records:
            raise _all_held_out(census.source)
        if not dealer.records:
            raise InputError(f"{census.source}: no text in it. Give one sequence per line.")
        finder.require_a_match()
        if is_first_try and (better := splitter.improved(dealer.dealt)) != splitter:
            raise _DealAgainError(better) if better else _too_little(config, len(splitter.splits))
        if not splitter.keepers and (keepers := dealer.keepers()):
            raise _DealAgainError(replace(splitter, keepers=keepers))
        if splitter.keepers and not all(map(census.lines, splitter.splits)):
            raise InputError(
                f"{census.source}: the held-out rows only repeat text that training has, so "
                "there is nothing to measure on. Add other text, or unset corpus.keep_together."
            )
        for split in HELD_OUT:
            if files := find_files(getattr(config.corpus, split)):
                dealer.deal(read_files(files, config.corpus, log), Cutting(), Splitter([split]))
                if not census.lines(split):
                    raise InputError(
                        f"{files[0]}: no text in it. Fill it, or unset corpus.{split}."
                    )
        if dealer.records_without_units:
            log.passed_over["record with no unit"] = dealer.records_without_units
        inventory = census.inventory(config)
        summary = _summary(config, dealer, census, inventory, log, finder.warnings())
    write_record(prepared.inventory_file, inventory)
    write_record(prepared.gold_file, gold)
    summary = replace(summary, gold=gold.describe() if gold.words else "")
    summary = write_samples(config, prepared, summary, census.extents["train"])
    write_record(prepared.summary_file, summary)


def _summary(
    config: Config,
    dealer: Dealer,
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
    group_sizes, reading = dealer.groups.sizes(census.extents), log.reading()
    return Summary(
        source=_source(config, short=True),
        lines=dealer.records,
        lines_cut=dealer.records_cut,
        lines_left_out=dealer.records_left_out,
        lines_unmeasured=dealer.lines_unmeasured,
        repeats=dealer.repeats(),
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
            *dealer.warnings(),
        ],
        reading=reading,
        groups=list(group_sizes),
        group_sizes=group_sizes,
        training_units=census.units["train"].total(),
        whole_records=dealer.whole_records,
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
