"""Compare `superword` with byte-level BPE of the same size, at several switch points.

    python benchmarks/superword.py english.txt [--size 32768] [--switch 0.9 0.8 0.7]

benchmarks/english.py makes the text. A switch point is the share of the entries that are learned
inside words. Tokens and n-gram bits are those of the validation split, as a sweep measures them.
"""

import argparse
import tempfile
from pathlib import Path

from toksweep.config.load import load_config
from toksweep.corpus.prepare import prepare
from toksweep.measuring.variant import Measurer
from toksweep.store.files import write_text
from toksweep.store.layout import Layout
from toksweep.store.variant import Measured
from toksweep.training.family import Trainer
from toksweep.training.names import Family
from toksweep.training.strategies.superword import Superword


def compare(corpus: str, size: int, switches: list[float], layout: Layout) -> None:
    config = load_config([], [corpus], {"units.kind": "text", "sweep.vocab_sizes": [size]})
    prepare(config, layout.corpus)
    lines, measurer = layout.corpus.training_lines(), Measurer(config, layout)

    def measured(strategy: str) -> Measured:
        variant = Family(strategy, "bpe", "tokenizers").variant(size)
        built = Trainer(variant.family, config, layout.corpus.inventory, lines).build(size)
        write_text(layout.variant(variant.name).tokenizer, built.json)
        return measurer.measure(variant.name)

    def show(label: str, found: Measured) -> None:
        tokens = found.figures["fertility"] / base.figures["fertility"] - 1
        bits = [found.ngram_bits[order] / base.ngram_bits[order] - 1 for order in (2, 3)]
        print(
            f"| {label} | {found.vocab_size:,} | {found.figures['bytes_per_token']:.2f} "
            f"| {tokens:+.1%} | {bits[0]:+.1%} | {bits[1]:+.1%} |",
            flush=True,
        )

    print("| Switch point | Entries | Bytes a token | Tokens | Bigram bits | Trigram bits |")
    print("|---|---|---|---|---|---|")
    show("none (`bytelevel`)", base := measured("bytelevel"))
    for switch in switches:
        Superword.inside_words = switch
        show(f"{switch:.0%}", measured("superword"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--size", type=int, default=32_768)
    parser.add_argument("--switch", type=float, nargs="+", default=[0.95, 0.9, 0.8, 0.6, 0.4])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(arguments.corpus, arguments.size, arguments.switch, Layout(Path(folder)))


if __name__ == "__main__":
    main()
