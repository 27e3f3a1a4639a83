"""Decide how much text to sample from each group (a language or source) of the corpus.

The sample is as large as training and measuring can use. For a small corpus, that is all of it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from toksweep.config import limits
from toksweep.config.schema import Config, Corpus
from toksweep.corpus.groups import check_group_count
from toksweep.corpus.splitting import USUAL_PERCENT
from toksweep.corpus.survey import Survey, Tallies, Tally
from toksweep.errors import InputError, excerpt
from toksweep.reading.labels import check_alignment
from toksweep.reading.log import ReadingLog
from toksweep.reading.parts import Listing, Part
from toksweep.store.corpus import HELD_OUT
from toksweep.wording import in_bytes, percent

Shares = dict[str, float]  # by group; they add up to 1

_SPARE = 1.1  # Sample a little extra, since a split may by chance get less than its share.
_MOST_PERCENT = 30  # the largest percentage of the sample that a held-out split may take
_FEWEST_BYTES = 50_000  # the least to sample from a group, so that each split gets some
# If a source is too small for its weight, keeping the mix shrinks the whole training sample. Warn
# if less than the first of these fractions remains, and refuse if less than the second does.
_WARN_BELOW, _REFUSE_BELOW = 0.9, 0.01


@dataclass(frozen=True)
class Allotment:
    """The size of the whole corpus, and what fraction of each language or source to sample."""

    name: str  # the corpus's name in error messages
    short_name: str  # its name in the summary
    tallies: Tallies
    # `rates[split][group]` is the fraction of a group's text to sample from that split's files.
    rates: dict[str, dict[str, float]]
    held_out_percent: int  # the size of each held-out split for which the user gave no files
    # For each part of the corpus, how many pieces the earlier parts offer for sampling.
    first_slots: list[int]
    first_lines: list[int]
    log: ReadingLog
    digests: dict[str, str]

    @property
    def is_sample(self) -> bool:
        return any(rate < 1 for rates in self.rates.values() for rate in rates.values())

    def origin(self, split: str, group: str) -> str:
        """Name the files from which `split` takes its text of one language or source (`group`).

        Returns `split` if the user gave separate files for that split and group. Otherwise returns
        "train", because the text is then taken from the training files.
        """
        return split if group in self.tallies.get(split, ()) else "train"

    def mix(self, split: str, drawn: Mapping[str, int], corpus: Corpus) -> Shares:
        """The share of a split's bytes that each group (language or source) should have.

        `drawn` gives the number of bytes sampled from each group. The result is empty if the sample
        already has the right shares.
        """
        if corpus.weights:
            return corpus.weights
        has_own_files = len(self.tallies) > 1
        if corpus.sources and has_own_files and (split != "train" or self.is_sample):
            # Weight sources by their training files, since held-out files may have any size.
            return _shares({group: tally.bytes for group, tally in self.tallies["train"].items()})
        rates = {group: self.rates[self.origin(split, group)][group] for group in drawn}
        if all(math.isclose(rate, max(rates.values())) for rate in rates.values()):
            return {}
        return _shares({group: drawn[group] / rate for group, rate in rates.items()})


def allot(listing: Listing, surveys: Sequence[Survey], config: Config) -> Allotment:
    """Add up the amounts of text found in the corpus, and choose how much of it to sample."""
    log, corpus = ReadingLog(), config.corpus
    log.add(listing.log)
    tallies: Tallies = {}
    for survey in surveys:
        log.add(survey.log)
        for split, by_group in survey.tallies.items():
            for group, tally in by_group.items():
                tallies.setdefault(split, {}).setdefault(group, Tally()).add(tally)
    check_alignment(log)
    name, short_name = _names(listing.parts, corpus)
    _require_text(listing.parts, tallies, name)
    check_group_count({group for by_group in tallies.values() for group in by_group}, name)
    sizes = {split: {g: tally.bytes for g, tally in its.items()} for split, its in tallies.items()}
    held_out_percent, of_corpus = _wanted_of_corpus(sizes["train"], config, log)
    wanted = {"train": of_corpus} | {
        split: _wanted_of_own_files(sizes[split], config) for split in HELD_OUT if split in sizes
    }
    return Allotment(
        name=name,
        short_name=short_name,
        tallies=tallies,
        rates={
            split: {g: min(max(n, _FEWEST_BYTES) / sizes[split][g], 1.0) for g, n in its.items()}
            for split, its in wanted.items()
        },
        held_out_percent=held_out_percent,
        first_slots=list(accumulate((survey.slots for survey in surveys[:-1]), initial=0)),
        first_lines=list(_first_lines(listing.parts, surveys)),
        log=log,
        digests={file: sha for survey in surveys for file, sha in survey.digests.items()},
    )


def _wanted_of_corpus(
    sizes: Mapping[str, int], config: Config, log: ReadingLog
) -> tuple[int, dict[str, float]]:
    """Decide how much text to sample from the training files, and how much of it to hold out.

    Returns two values: the percentage of the sample that each held-out split gets, and the number
    of bytes to sample from each language or source.

    A held-out split gets a tenth of the whole corpus, up to `training.measure_mb`. That can be more
    than a tenth of the sample.
    """
    corpus, training = config.corpus, config.training
    shares = corpus.weights or _shares(sizes)
    splits = sum(not corpus.has_own(split) for split in HELD_OUT)
    # The source with the least text relative to its weight limits the size of the whole mix.
    scarcest = min(sizes, key=lambda group: sizes[group] / shares[group])
    mix_bytes = sizes[scarcest] / shares[scarcest]
    to_train = _SPARE * 1e6 * max(training.sample_mb, limits.MODEL_SAMPLE_MB)
    to_measure = min(1e6 * training.measure_mb, mix_bytes * USUAL_PERCENT / 100)
    sample_bytes = min(to_train + splits * to_measure, mix_bytes)
    held_out_percent = min(
        max(round(100 * to_measure / sample_bytes), USUAL_PERCENT), _MOST_PERCENT
    )
    held_out, trained = held_out_percent / 100, 1 - splits * held_out_percent / 100
    if corpus.weights:
        unweighted = min(1e6 * training.sample_mb, trained * sum(sizes.values()))
        _check_weight(scarcest, sizes, shares, trained * mix_bytes, unweighted, log)
    balanced = (_shares({g: n**power for g, n in sizes.items()}) for power in corpus.balance)
    mixes = [shares, *balanced]
    return held_out_percent, {
        group: max(
            max(mix[group] for mix in mixes) * to_train / trained,
            _measured_share(group, shares) * to_measure / held_out if splits else 0,
        )
        for group in sizes
    }


def _wanted_of_own_files(sizes: Mapping[str, int], config: Config) -> dict[str, float]:
    """How many bytes of each language or source to sample from the user's held-out files.

    Twice the needed amount is sampled, because text that also occurs in training is dropped later.
    """
    shares = config.corpus.weights or _shares(sizes)
    return {g: 2e6 * config.training.measure_mb * _measured_share(g, shares) for g in sizes}


def _measured_share(group: str, shares: Shares) -> float:
    """The share of the held-out text to give to one language or source (`group`).

    Each of n groups gets at least 1/n, so that small groups are measured precisely too.
    """
    return max(shares[group], 1 / len(shares))


def _check_weight(
    name: str, sizes: Mapping[str, int], shares: Shares, left: float, full: float, log: ReadingLog
) -> None:
    """Warn or raise an InputError if the source `name` has too little text for its weight.

    Keeping to the weights shrinks the training sample from `full` bytes to `left` bytes.
    """
    message = (
        f"corpus.sources: {excerpt(name)} has {in_bytes(sizes[name])} of text, which is too small "
        f"for its weight ({percent(shares[name])} of the mix). To keep that mix, trainers get "
        f"only {in_bytes(left)} in all, instead of {in_bytes(full)}. Add text to this source, or "
        "lower its weight."
    )
    if left < _REFUSE_BELOW * full:
        raise InputError(message)
    if left < _WARN_BELOW * full:
        log.warn(message)


def _shares(amounts: Mapping[str, float]) -> Shares:
    total = sum(amounts.values())
    return {group: amount / total for group, amount in amounts.items()}


def _first_lines(parts: Sequence[Part], surveys: Sequence[Survey]) -> Iterator[int]:
    line = 1
    for part, survey in zip(parts, surveys, strict=True):
        line = line if part[0].start else 1
        yield line
        line += survey.line_feeds


def _require_text(parts: Sequence[Part], tallies: Tallies, name: str) -> None:
    for span in (span for part in parts for span in part):
        groups = tallies.get(span.split, {})
        if (span.source in groups) if span.source else groups:
            continue
        key = f"corpus.sources.{span.source}" if span.source else "corpus"
        if span.split != "train":
            raise InputError(f"{span.file}: no text in it. Fill it, or unset {key}.{span.split}.")
        raise no_text(key if span.source else name)


def no_text(name: str) -> InputError:
    return InputError(f"{name}: no text in it. Give one sequence per line.")


def _names(parts: Sequence[Part], corpus: Corpus) -> tuple[str, str]:
    """The corpus's name for error messages, and its shorter name for the summary."""
    if corpus.generator:
        return (f"the generated corpus ({corpus.generator.kind})",) * 2
    files = {span.path for part in parts for span in part if span.split == "train"}
    if len(files) > 1:
        return ", ".join(corpus.paths()), f"{len(files):,} files"
    (file,) = files
    return str(file), file.name
