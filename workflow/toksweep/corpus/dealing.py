"""Deal records into the three splits, so that nothing that is measured has been trained on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from toksweep.config.schema import Config
from toksweep.corpus.allotment import Allotment
from toksweep.corpus.overlap import SeenText
from toksweep.corpus.splitting import (
    FEWEST_TO_STRETCH,
    HASHES,
    Dealt,
    Splitter,
    frequent,
    line_hash,
)
from toksweep.reading.sources import Record
from toksweep.store.corpus import HELD_OUT, SPLITS, Line
from toksweep.wording import counted

_FEW_LABELS = 10
_ALL_PASSAGES_RECUR = (
    "the held-out records are made only of passages that training has too, so the figures hold "
    "only for text that is as repetitive as this. Add more varied text."
)


class Cut(NamedTuple):
    """A record, and the lines that it was cut into."""

    record: Record  # Its text is empty if the sample has only excerpts of it.
    hashed: int  # Repeats of the record have the same hash.
    lines: list[Line]


class _Bundle(NamedTuple):
    """Records that share a split, and the hash that decides which."""

    hashed: int
    cuts: list[Cut]

    @property
    def line_count(self) -> int:
        return sum(len(cut.lines) for cut in self.cuts)


class TooLittleTextError(Exception):
    """There are fewer distinct records, or sets of related ones, than splits."""


@dataclass
class Splits:
    """The lines of each split, and the counts that the summary reports."""

    lines: dict[str, list[Line]] = field(default_factory=lambda: {split: [] for split in SPLITS})
    # Held-out records are also kept whole, since a model will get them at that length.
    records: dict[str, list[Record]] = field(default_factory=lambda: {s: [] for s in HELD_OUT})
    left_out: int = 0  # records of the corpus that the user's own held-out files have too
    unmeasured: int = 0  # held-out lines of which an earlier split has all or a passage
    repeats: int = 0
    warnings: list[str] = field(default_factory=list)


def deal(
    config: Config, main: Sequence[Cut], own: dict[str, list[Cut]], allotment: Allotment
) -> Splits:
    """Split the `main` records. `own` has those of the user's held-out files, by split."""
    kept = _without(main, [cut for cuts in own.values() for cut in cuts])
    splits = Splits(left_out=len(main) - len(kept))
    if not kept:
        return splits
    corpus = config.corpus
    bundles = list(_bundles(kept, config, is_sample=allotment.is_sample))
    held_out = [split for split in HELD_OUT if not corpus.has_own(split)]
    splitter = _mended(Splitter.by_hash(held_out, allotment.held_out_percent), bundles, config)
    placed: dict[str, list[Cut]] = {split: list(own.get(split, ())) for split in SPLITS}
    for bundle in bundles:
        for split, cut in _by_split(bundle, splitter):
            # A source with held-out files of its own gives no further text to that split.
            is_wanted = allotment.origin(split, cut.record.group) == "train"
            placed[split if is_wanted else "train"].append(cut)
    splits.lines["train"] = [line for cut in placed["train"] for line in cut.lines]
    seen = [SeenText(splits.lines["train"], config.language)]
    _hold_out(splits, "validation", placed["validation"], seen)
    if "test" in held_out:  # The user may well name one file as both validation and test.
        seen.append(SeenText(splits.lines["validation"], config.language))
    _hold_out(splits, "test", placed["test"], seen)
    splits.repeats = _repeats([*kept, *(cut for cuts in own.values() for cut in cuts)])
    if corpus.keep_together and "validation" in held_out:
        splits.warnings += _few_labels_warnings(bundles, splitter)
    return splits


def _without(main: Sequence[Cut], held_out: Sequence[Cut]) -> Sequence[Cut]:
    """The records that the user has not held out. A frequent one stays, to be trained on."""
    if not held_out:
        return main
    given = {cut.hashed for cut in held_out} - frequent(Counter(cut.hashed for cut in main))
    return [cut for cut in main if cut.hashed not in given]


def _bundles(cuts: Iterable[Cut], config: Config, *, is_sample: bool) -> Iterator[_Bundle]:
    """Gather the records that must share a split, which a reader yields one after another."""
    seed = config.seed
    hash_of_position: dict[str, int] = {}
    for (label, _), run in groupby(cuts, lambda cut: (cut.record.together, cut.record.source)):
        members = list(run)
        setting = config.corpus.of_group(members[0].record.group).keep_together
        if not label:
            yield from (_Bundle(cut.hashed, [cut]) for cut in members)
        elif setting not in (None, "line") or (is_sample and not setting):
            # A sample may have only some of a conversation's messages, but its label covers all.
            yield _Bundle(line_hash(label, seed), members)
        else:
            hashed = members[0].hashed
            if len(members) > 1:
                hashed = line_hash(" ".join(f"{cut.hashed:x}" for cut in members), seed)
            if setting == "line":
                # The first file's text decides for all files, so that its repeats share a split.
                hashed = hash_of_position.setdefault(label, hashed)
            yield _Bundle(hashed, members)


def _mended(splitter: Splitter, bundles: Sequence[_Bundle], config: Config) -> Splitter:
    """See where the hashes alone would put the bundles, and mend what chance did badly."""
    dealt = Dealt()
    for bundle in bundles:
        group, lines = bundle.cuts[0].record.group, bundle.line_count
        setting = config.corpus.of_group(group).keep_together
        dealt.hashes.add(bundle.hashed)
        dealt.lines[splitter.split_of(bundle.hashed)][group] += lines
        if setting in (None, "line"):  # A column's labels recur without the text doing so.
            dealt.copies[group][bundle.hashed] += 1
        if not setting and lines >= FEWEST_TO_STRETCH:
            dealt.bundles[group][bundle.hashed] += lines
    if not (improved := splitter.improved(dealt)):
        raise TooLittleTextError
    return improved


def _by_split(bundle: _Bundle, splitter: Splitter) -> Iterator[tuple[str, Cut]]:
    """Each record with its split. A record that is stretched comes once for each of its splits."""
    if bundle.hashed not in splitter.stretched:
        split = splitter.split_of(bundle.hashed)
        yield from ((split, cut) for cut in bundle.cuts)
        return
    of_lines = iter(splitter.stretches(bundle.line_count))
    for cut in bundle.cuts:
        for split, lines in groupby(cut.lines, lambda _: next(of_lines)):
            yield split, cut._replace(lines=list(lines))


def _hold_out(splits: Splits, split: str, cuts: Sequence[Cut], seen: Sequence[SeenText]) -> None:
    """Fill a held-out split with the text of these records that no earlier split has."""
    given = remaining = [(n, line) for n, cut in enumerate(cuts) for line in cut.lines]
    unmeasured = 0
    for earlier in seen:
        unseen = list(earlier.unseen_parts(line for _, line in remaining))
        pairs = list(zip(remaining, unseen, strict=True))
        unmeasured += sum(parts != [line] for (_, line), parts in pairs)
        remaining = [(n, part) for (n, _), parts in pairs for part in parts]
    if given and not remaining:
        # All of the text is made of the same passages, so those are what a model will meet.
        remaining = [
            (n, line)
            for n, line in given
            if len(cuts[n].lines) > 1 or not any(earlier.has(line) for earlier in seen)
        ]
        unmeasured, splits.warnings = len(given) - len(remaining), [_ALL_PASSAGES_RECUR]
    splits.unmeasured += unmeasured
    splits.lines[split] = [_labelled(line, cuts[n]) for n, line in remaining]
    records = (cuts[n].record for n in dict.fromkeys(n for n, _ in remaining))
    splits.records[split] = [record for record in records if record.text]


def _labelled(line: Line, cut: Cut) -> Line:
    """The pieces of a record share a label, so that the bootstrap draws them as one."""
    if line.together or line.text == cut.record.text:
        return line
    return line._replace(together=f"{line.group}:{cut.hashed:x}")


def _repeats(cuts: Sequence[Cut]) -> int:
    """The lines that repeat an earlier one. A piece is a repeat if its record is."""
    hashes = [(cut.hashed + n) % HASHES for cut in cuts for n in range(len(cut.lines))]
    return len(hashes) - len(set(hashes))


def _few_labels_warnings(bundles: Sequence[_Bundle], splitter: Splitter) -> list[str]:
    hashes = {bundle.hashed for bundle in bundles}
    labels = sum(splitter.split_of(hashed) == "validation" for hashed in hashes)
    if labels >= _FEW_LABELS:
        return []
    return [
        f"validation holds only {counted(labels, 'set')} of related rows, too few for "
        "reliable intervals. Add text, or give corpus.keep_together finer labels."
    ]
