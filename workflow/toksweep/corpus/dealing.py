"""Assign records to training, validation and test, keeping training text out of the last two."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from toksweep.config.schema import Config
from toksweep.corpus.allotment import Allotment
from toksweep.corpus.overlap import SeenText
from toksweep.corpus.splitting import (
    FEWEST_TO_DIVIDE,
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

    record: Record  # Its text is empty if only excerpts of it were sampled.
    hashed: int  # Repeats of the record have the same hash.
    lines: list[Line]


class _Bundle(NamedTuple):
    """Records that must go to the same split, and the hash that decides which split."""

    hashed: int
    cuts: list[Cut]

    @property
    def line_count(self) -> int:
        return sum(len(cut.lines) for cut in self.cuts)


class TooLittleTextError(Exception):
    """Raised if the corpus has too few unrelated records to put one in each split."""


@dataclass
class Splits:
    """The lines of each split, and the counts that the summary reports."""

    lines: dict[str, list[Line]] = field(default_factory=lambda: {split: [] for split in SPLITS})
    # Held-out records are also kept uncut, to measure the sequence lengths a model would see.
    records: dict[str, list[Record]] = field(default_factory=lambda: {s: [] for s in HELD_OUT})
    left_out: int = 0  # records dropped because the user's held-out files also have them
    unmeasured: int = 0  # held-out lines dropped or trimmed because an earlier split has their text
    repeats: int = 0
    warnings: list[str] = field(default_factory=list)


def deal(
    config: Config, main: Sequence[Cut], own: dict[str, list[Cut]], allotment: Allotment
) -> Splits:
    """Divide the corpus's records (`main`) into the splits.

    `own` holds the records of the validation and test files that the user supplied, by split.
    """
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
            # If a source has its own files for this split, its other text goes to training.
            is_wanted = allotment.origin(split, cut.record.group) == "train"
            placed[split if is_wanted else "train"].append(cut)
    splits.lines["train"] = [line for cut in placed["train"] for line in cut.lines]
    seen = [SeenText(splits.lines["train"], config.syntax)]
    _hold_out(splits, "validation", placed["validation"], seen)
    if "test" in held_out:
        # Remove validation text from the test split only if toksweep chose that split. The user may
        # give the same file for both.
        seen.append(SeenText(splits.lines["validation"], config.syntax))
    _hold_out(splits, "test", placed["test"], seen)
    splits.repeats = _repeats([*kept, *(cut for cuts in own.values() for cut in cuts)])
    if corpus.keep_together and "validation" in held_out:
        splits.warnings += _few_labels_warnings(bundles, splitter)
    return splits


def _without(main: Sequence[Cut], held_out: Sequence[Cut]) -> Sequence[Cut]:
    """Drop from `main` the records that `held_out` also has, unless `main` repeats them often."""
    if not held_out:
        return main
    given = {cut.hashed for cut in held_out} - frequent(Counter(cut.hashed for cut in main))
    return [cut for cut in main if cut.hashed not in given]


def _bundles(cuts: Iterable[Cut], config: Config, *, is_sample: bool) -> Iterator[_Bundle]:
    """Group the records that must go to the same split, such as the messages of one chat.

    Related records must be next to each other in `cuts`.
    """
    seed = config.seed
    hash_of_position: dict[str, int] = {}
    for (label, _), run in groupby(cuts, lambda cut: (cut.record.together, cut.record.source)):
        members = list(run)
        setting = config.corpus.of_group(members[0].record.group).keep_together
        if not label:
            yield from (_Bundle(cut.hashed, [cut]) for cut in members)
        elif setting not in (None, "line") or (is_sample and not setting):
            # Hash the label, not the text: a sample may hold only some of the related records.
            yield _Bundle(line_hash(label, seed), members)
        else:
            hashed = members[0].hashed
            if len(members) > 1:
                hashed = line_hash(" ".join(f"{cut.hashed:x}" for cut in members), seed)
            if setting == "line":
                # Line n of every file gets the hash of line n of the first file. Translations then
                # share a split, and so do repeats of a line.
                hashed = hash_of_position.setdefault(label, hashed)
            yield _Bundle(hashed, members)


def _mended(splitter: Splitter, bundles: Sequence[_Bundle], config: Config) -> Splitter:
    """Try the splitter on the corpus, and return an adjusted one if the splits are unbalanced."""
    dealt = Dealt()
    for bundle in bundles:
        group, lines = bundle.cuts[0].record.group, bundle.line_count
        setting = config.corpus.of_group(group).keep_together
        dealt.hashes.add(bundle.hashed)
        dealt.lines[splitter.split_of(bundle.hashed)][group] += lines
        if setting in (None, "line"):
            # With a label column, a repeated hash means a repeated label, not repeated text.
            dealt.copies[group][bundle.hashed] += 1
        if not setting and lines >= FEWEST_TO_DIVIDE:
            dealt.bundles[group][bundle.hashed] += lines
    if not (improved := splitter.improved(dealt)):
        raise TooLittleTextError
    return improved


def _by_split(bundle: _Bundle, splitter: Splitter) -> Iterator[tuple[str, Cut]]:
    """Yield (split name, record) for each of the related records in `bundle`.

    If a record's lines go to several splits, it is yielded once per split, with that split's lines.
    """
    if bundle.hashed not in splitter.divided:
        split = splitter.split_of(bundle.hashed)
        yield from ((split, cut) for cut in bundle.cuts)
        return
    of_lines = iter(splitter.splits_of_lines(bundle.line_count))
    for cut in bundle.cuts:
        for split, lines in groupby(cut.lines, lambda _: next(of_lines)):
            yield split, cut._replace(lines=list(lines))


def _hold_out(splits: Splits, split: str, cuts: Sequence[Cut], seen: Sequence[SeenText]) -> None:
    """Fill the validation or test split with the records `cuts`, minus any text in `seen`."""
    given = remaining = [(n, line) for n, cut in enumerate(cuts) for line in cut.lines]
    unmeasured = 0
    for earlier in seen:
        unseen = list(earlier.unseen_parts(line for _, line in remaining))
        pairs = list(zip(remaining, unseen, strict=True))
        unmeasured += sum(parts != [line] for (_, line), parts in pairs)
        remaining = [(n, part) for (n, _), parts in pairs for part in parts]
    if given and not remaining:
        # Removing shared passages left nothing. Such text is typical of this corpus, so keep it,
        # drop only exact repeats of whole records, and warn.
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
    """If the line is a piece of a longer record, label it with that record's hash.

    Confidence intervals are bootstrapped by label, so a record's pieces are resampled together.
    """
    if line.together or line.text == cut.record.text:
        return line
    return line._replace(together=f"{line.group}:{cut.hashed:x}")


def _repeats(cuts: Sequence[Cut]) -> int:
    """Count the duplicate lines.

    A line that was cut from a long record is a duplicate only if the whole record is one.
    """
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
