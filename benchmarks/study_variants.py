"""The study's tokenizers: trained and measured by toksweep's own stages, and then encoded."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from toksweep.measuring.batch import Ints
from toksweep.measuring.bootstrap import Bootstrap, interval
from toksweep.measuring.encoders import load_encoder
from toksweep.measuring.ngram import ORDERS, NgramModel

from study_design import CORPORA, FAMILIES
from toksweep.config.load import load_config
from toksweep.config.schema import Config
from toksweep.corpus.defaults import with_corpus_defaults
from toksweep.corpus.prepare import prepare
from toksweep.measuring.metrics import Ratio, ngram_sum
from toksweep.measuring.variant import Measurer
from toksweep.store.corpus import SPLITS
from toksweep.store.files import write_text
from toksweep.store.layout import Layout
from toksweep.training.family import Family, Trainer
from toksweep.units import units_of

_KEPT = (
    "bits_per_unit",
    "fertility",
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
    config = with_corpus_defaults(
        load_config(settings=CORPORA[corpus].settings(folder, work / corpus))
    )
    layout = Layout(work / corpus / "sweep")
    prepare(config, layout.corpus)
    return Sweep(config, layout)


def candidates(sweep: Sweep, family_name: str) -> list[Candidate]:
    """The distinct variants of a family, from the size with no merges upwards."""
    family, corpus = Family.named(family_name), sweep.layout.corpus
    trainer = Trainer(family, sweep.config, corpus.inventory, corpus.training_lines())
    measurer = Measurer(sweep.config, sweep.layout)
    # A vocabulary that runs out of pieces is the same file at several sizes.
    names = {}
    for pieces in reversed(FAMILIES[family_name]):
        size = trainer.smallest + pieces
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
        encoded = encoder.encode_lines(lines, sweep.config.language)
        splits[split] = Encoded(
            np.fromiter(chain.from_iterable(encoded), np.int64),
            np.fromiter(map(len, encoded), np.int64),
            sum(len(units_of(line.marked)) for line in lines),
        )
    training, test = splits["train"], splits["test"]
    model = NgramModel(training.ids, training.lengths, measured.vocab_size)
    bigram_bits = model.line_bits(test.ids, test.lengths)[ORDERS.index(2)].sum()
    figures = {metric: measured.figures[metric] for metric in _KEPT}
    buckets = np.load(sweep.layout.variant(name).groups)
    bootstrap = Bootstrap(len(buckets), sweep.config.seed)
    for order, bits in measured.ngram_bits.items():
        _, high = interval(bootstrap.resampled(buckets, Ratio(ngram_sum(order), "units")))
        figures |= {f"order_{order}": bits, f"order_{order}_high": high}
    figures["test_bigram"] = bigram_bits / test.units + measured.lost_bits_per_unit
    return Candidate(name, measured.vocab_size, figures, measured.lost_bits_per_unit, splits)
