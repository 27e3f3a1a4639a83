"""Turn a corpus into its three splits, its samples, its list of known units and a summary.

The corpus is read twice, one part at a time. `survey_part` finds how much text there is, `allot`
decides how much of it is needed, and `draw_part` draws that sample. Only the sample reaches
`write_corpus`. The workflow runs these as jobs, and `prepare` runs them one after another.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from toksweep.config.schema import Config
from toksweep.corpus.allotment import Allotment, allot, no_text
from toksweep.corpus.census import Census
from toksweep.corpus.cutting import Cutting
from toksweep.corpus.dealing import Cut, Splits, TooLittleTextError, deal
from toksweep.corpus.drawing import Draw, Drawn, draw, hash_in_sample
from toksweep.corpus.gold import read_gold
from toksweep.corpus.marking import UnitFinder
from toksweep.corpus.sampling import Sampler, write_samples
from toksweep.corpus.splitting import line_hash
from toksweep.corpus.summarising import summarise
from toksweep.corpus.survey import Survey, survey
from toksweep.errors import InputError
from toksweep.reading.log import ReadingLog
from toksweep.reading.parts import SMALL_CORPUS_BYTES, Listing, Part, Progress, Row, read_part
from toksweep.reading.sources import all_held_out
from toksweep.store.corpus import (
    HELD_OUT,
    SPLITS,
    Gold,
    Line,
    Prepared,
    line_batches,
    stored_record,
    write_lines,
)
from toksweep.store.files import file_digest, write_record, write_text

_RECORD_BYTES = 200  # the memory that a record takes in addition to its text


def prepare(
    config: Config,
    prepared: Prepared,
    listing: Listing | None = None,
    progress: Progress | None = None,
    *,
    isolated: bool = False,
) -> None:
    """Sample the corpus, split it and write the result, all in this process.

    The corpus is read twice, and `progress` is called with the total bytes read so far. Set
    `isolated` only in a child process: a regex that hangs will then kill the process.
    """
    listing = listing or Listing.of(config.corpus)
    log, first_pass = ReadingLog(), _Remembered()
    part = [span.whole_file() for part in listing.parts for span in part if not span.start]
    rows = first_pass.remember(read_part(part, config, log, progress))
    allotment = allot(Listing([part], listing.log), [survey(part, rows, log, config)], config)
    second = (lambda done: progress(listing.size + done)) if progress else None
    if first_pass.rows is None:
        drawn = draw_part(part, 0, allotment, config, second, isolated=isolated)
    else:
        drawn = draw(first_pass.rows, 0, allotment, UnitFinder(config, isolated=isolated))
        first_pass.rows = None
    if second:
        second(listing.size)
    write_corpus([drawn], allotment, config, prepared, isolated=isolated)


def survey_part(part: Part, config: Config, progress: Progress | None = None) -> Survey:
    """Count the text in one slice of the corpus, and checksum each file that starts there."""
    log = ReadingLog()
    found = survey(part, read_part(part, config, log, progress), log, config)
    first_slices = (span for span in part if span.file and not span.start)
    return replace(found, digests={span.file: file_digest(span.path) for span in first_slices})


def draw_part(
    part: Part,
    number: int,
    allotment: Allotment,
    config: Config,
    progress: Progress | None = None,
    *,
    isolated: bool = False,
) -> Draw:
    """Read one slice of the corpus (`part`, whose index is `number`), and sample its text."""
    part = [replace(part[0], first_line=allotment.first_lines[number]), *part[1:]]
    rows = read_part(part, config, ReadingLog(), progress)
    return draw(rows, number, allotment, UnitFinder(config, isolated=isolated))


def write_corpus(
    draws: Iterable[Draw],
    allotment: Allotment,
    config: Config,
    prepared: Prepared,
    *,
    isolated: bool = False,
) -> None:
    """Divide the sampled text into training, validation and test, and write the corpus folder.

    The input is checked before anything is written, so an error leaves existing files unchanged.
    """
    gold = read_gold(config.corpus.gold, config.syntax) if config.corpus.gold else Gold()
    census, finder = Census(allotment.name), UnitFinder(config, isolated=isolated)
    drawn: list[Drawn] = []
    for each in draws:
        drawn += each.drawn
        census.add_undrawn(each.other_units)
    cuts = {
        split: _cuts([each for each in drawn if each.split == split], split, allotment, finder)
        for split in allotment.tallies
    }
    splits = _dealt(cuts, allotment, config)
    for split, lines in splits.lines.items():
        for batch in line_batches(lines):
            census.add(split, batch)
    inventory = census.inventory(config)
    summary = summarise(allotment, cuts, splits, census, inventory, finder)

    for split, lines in splits.lines.items():
        write_lines(prepared.split_files(split), lines)
    for split, records in splits.records.items():
        stored = (stored_record(record.text, record.group) for record in records)
        write_text(prepared.records_file(split), "".join(stored))
    write_record(prepared.inventory_file, inventory)
    write_record(prepared.gold_file, gold)
    summary = replace(summary, gold=gold.describe() if gold.words else "")
    mix = summary.mixes.get("train", {})
    sampler = Sampler(splits.lines["train"], census.extents["train"], mix, config.seed)
    write_record(prepared.summary_file, write_samples(sampler, config, prepared, summary))


class _Remembered:
    """Keeps the rows of a small corpus, which then need not be read a second time."""

    def __init__(self) -> None:
        self.rows: list[Row] | None = []

    def remember(self, rows: Iterator[Row]) -> Iterator[Row]:
        size = 0
        for row in rows:
            yield row
            assert self.rows is not None
            self.rows.append(row)
            if (size := size + len(row[1].text) + _RECORD_BYTES) > 4 * SMALL_CORPUS_BYTES:
                self.rows = None
                break
        yield from rows


def _cuts(drawn: list[Drawn], split: str, allotment: Allotment, finder: UnitFinder) -> list[Cut]:
    """Find the units of the sampled records, and cut the long records into lines.

    `split` says whether the records come from the user's training, validation or test files.
    """
    config = finder.config
    marks = ["" if each.excerpts else finder.mark(each.record) for each in drawn]
    is_to_be_split = split == "train" and not all(map(config.corpus.has_own, HELD_OUT))
    cutting = Cutting()
    if is_to_be_split and not any(each.excerpts for each in drawn):
        cutting = Cutting.suited_to(filter(None, marks))
    cuts = []
    for (_, record, excerpts), marked in zip(drawn, marks, strict=True):
        if excerpts:
            mark = finder.mark_piece if excerpts.are_preprocessed else finder.mark
            labels = excerpts.are_preprocessed, record.group, record.together
            pieces = (Line(t, mark(record._replace(text=t)), *labels) for t in excerpts.pieces)
            hashed, lines = excerpts.hashed, [line for line in pieces if line.marked.strip()]
        else:
            lines = cutting.lines(record, marked, finder)
            if allotment.is_sample:
                hashed = hash_in_sample(record, marked, config)
            else:
                hashed = line_hash(marked, config.seed)
        if lines:
            cuts.append(Cut(record, hashed, lines))
        else:
            allotment.log.count("record with no unit")
    if split != "train" and not cuts:
        file = drawn[0].record.source if drawn else f"corpus.{split}"
        raise InputError(f"{file}: no text in it. Fill it, or unset corpus.{split}.")
    if not cuts:
        raise no_text(allotment.name)
    if split == "train":
        finder.require_a_match()
    return cuts


def _dealt(cuts: dict[str, list[Cut]], allotment: Allotment, config: Config) -> Splits:
    name, corpus = allotment.name, config.corpus
    own = {split: its for split, its in cuts.items() if split != "train"}
    try:
        splits = deal(config, cuts["train"], own, allotment)
    except TooLittleTextError:
        by_column = corpus.keep_together not in (None, "line")
        raise InputError(
            f"{name}: too little text for training, validation and test. Give at least "
            f"{len(SPLITS) - sum(map(corpus.has_own, HELD_OUT))} distinct "
            f"{'labels for corpus.keep_together' if by_column else 'lines'}."
        ) from None
    if not splits.lines["train"]:
        raise all_held_out(name)
    if not all(splits.lines.values()):
        raise InputError(
            f"{name}: the held-out rows only repeat text that training has, so there is "
            "nothing to measure on. Add other text"
            + (", or unset corpus.keep_together." if corpus.keep_together else ".")
        )
    return splits
