"""The study's tokenizers: trained and measured by toksweep's own stages, and then encoded."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from study_design import CORPORA
from toksweep.config.objectives import NGRAM_BITS
from toksweep.config.schema import Config
from toksweep.corpus.defaults import settled
from toksweep.corpus.prepare import prepare
from toksweep.measuring.metrics.bootstrap import Bootstrap, intervals
from toksweep.measuring.metrics.ngram import ORDERS, NgramModel
from toksweep.measuring.tokens.batch import Ints
from toksweep.measuring.tokens.encoders import load_encoder
from toksweep.measuring.variant import Measurer
from toksweep.store.corpus import SPLITS
from toksweep.store.files import write_text
from toksweep.store.layout import Layout
from toksweep.training.family import Trainer
from toksweep.training.names import Family
from toksweep.units import units_of

_KEPT = (
    "bits_per_unit",
    "fertility",
    "bytes_per_token",
    "roundtrip",
    "known_split_rate",
    "training_split_rate",
    "training_span_rate",
)


@dataclass(frozen=True)
class Sweep:
    config: Config
    layout: Layout


@dataclass(frozen=True)
class Encoded:
    """One split, as one variant encodes it."""

    ids: Ints
    lengths: Ints
    units: int


@dataclass(frozen=True)
class Candidate:
    variant: str
    vocab_size: int
    figures: dict[str, float]
    lost_bits_per_unit: float
    splits: dict[str, Encoded]


def prepared_sweep(corpus: str, folder: Path, work: Path) -> Sweep:
    (work / corpus).mkdir(parents=True, exist_ok=True)
    config = settled(settings=CORPORA[corpus].settings(folder, work / corpus)).config
    layout = Layout(work / corpus / "sweep")
    prepare(config, layout.corpus)
    return Sweep(config, layout)


def candidates(sweep: Sweep, family_name: str, sizes: Sequence[int]) -> list[Candidate]:
    """The distinct variants of a family that fit these sizes."""
    family, corpus = Family.named(family_name), sweep.layout.corpus
    trainer = Trainer(family, sweep.config, corpus.inventory, corpus.training_lines())
    measurer = Measurer(sweep.config, sweep.layout)
    # A vocabulary that runs out of pieces is the same file at several sizes.
    names = {}
    if sweep.config.units.kind != "text":
        sizes = [trainer.smallest + pieces for pieces in sizes]
    for size in reversed(sizes):
        if size >= trainer.smallest:
            names[trainer.build(size).json] = family.variant(size).name
    for saved, name in names.items():
        write_text(sweep.layout.variant(name).tokenizer, saved)
    return [_candidate(sweep, name, measurer) for name in names.values()]


def _candidate(sweep: Sweep, name: str, measurer: Measurer) -> Candidate:
    measured = measurer.measure(name)
    encoder = load_encoder(sweep.layout.variant(name).tokenizer)
    splits = {}
    for split in SPLITS:
        lines = list(sweep.layout.corpus.lines(split))
        encoded = encoder.encode_lines(lines, sweep.config.syntax)
        splits[split] = Encoded(
            np.fromiter(chain.from_iterable(encoded), np.int64),
            np.fromiter(map(len, encoded), np.int64),
            sum(len(units_of(line.marked)) for line in lines),
        )
    training, test = splits["train"], splits["test"]
    model = NgramModel(training.ids, training.lengths, measured.vocab_size)
    bigram_bits = model.line_bits(test.ids, test.lengths)[ORDERS.index(2)].sum()
    figures = {metric: measured.figures[metric] for metric in _KEPT}
    figures["known_units"] = sweep.layout.corpus.summary.known_units
    figures["tokens_per_entry"] = measured.tokens_per_entry or 0
    buckets = np.load(sweep.layout.variant(name).buckets)
    bootstrap = Bootstrap(len(buckets), sweep.config.seed)
    for order, bits in measured.ngram_bits.items():
        [(_, high)] = intervals(bootstrap.resampled(buckets, order)[NGRAM_BITS])
        figures |= {f"order_{order}": bits, f"order_{order}_high": high}
    figures["test_bigram"] = bigram_bits / test.units + measured.lost_bits_per_unit
    return Candidate(name, measured.vocab_size, figures, measured.lost_bits_per_unit, splits)
