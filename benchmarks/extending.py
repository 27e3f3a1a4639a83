"""What `toksweep.extend` gains on held-out text, and its time against training a BPE afresh."""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

import toksweep
from measuring import SHARED, print_table
from toksweep.config.schema import Generator
from toksweep.measuring.audit.reach import unreachable
from toksweep.measuring.tokens.encoders import TokenizersEncoder
from toksweep.reading.generators import generate

GPT2 = "openai-community/gpt2"
BASES = {
    "GPT-2": GPT2,
    "SmolLM2": "HuggingFaceTB/SmolLM2-135M",
    "XLM-R (Unigram)": "FacebookAI/xlm-roberta-base",
    "mBERT (WordPiece)": "google-bert/bert-base-multilingual-cased",
}


def lines_of(file: Path) -> list[str]:
    return file.read_text("utf-8").splitlines()


def news(corpora: Path, language: str) -> list[str]:
    rows = (line.split("\t") for line in lines_of(corpora / "parallel_ntrex.tsv"))
    return [text for _, code, text in rows if code == language]


def molecules(corpora: Path) -> list[str]:
    return [row.split(",")[0] for row in lines_of(corpora / "smiles_hiv.csv")[1:]]


def ids_of(tokenizer: Tokenizer, lines: Sequence[str]) -> list[list[int]]:
    return [each.ids for each in tokenizer.encode_batch_fast(lines, add_special_tokens=False)]


def gains(corpora: Path) -> Iterator[list[object]]:
    """2,000 entries, learned from nine tenths of the distinct lines and tried on the last."""
    english = news(corpora, "eng")
    texts = {
        "Sinhala": lines_of(corpora / "sinhala_flores.txt"),
        "Hindi": news(corpora, "hin"),
        "Finnish": news(corpora, "fin"),
        "SMILES": molecules(corpora)[::4],
    }
    for label, name in BASES.items():
        base = Tokenizer.from_pretrained(name)
        old_english, old_entries = ids_of(base, english), base.get_vocab()
        for text, repeated in texts.items():
            lines = list(dict.fromkeys(repeated))
            cut = len(lines) * 9 // 10
            extended = toksweep.extend(base, lines[:cut], add=2000)
            assert old_entries.items() <= extended.get_vocab().items()
            encoder = TokenizersEncoder(extended.to_str())
            added = range(len(old_entries), extended.get_vocab_size())
            old, new = ([*chain(*ids_of(each, lines[cut:]))] for each in (base, extended))
            unknown = (
                f"{sum(n == encoder.unknown_id for n in ids) / len(ids):.0%}" for ids in (old, new)
            )
            kept = sum(a == b for a, b in zip(old_english, ids_of(extended, english), strict=True))
            yield [
                *(label, text, f"{len(old):,}", f"{len(new):,}", f"{len(new) / len(old) - 1:+.0%}"),
                " to ".join(unknown),
                len(unreachable(encoder, added)),
                f"{kept / len(english):.1%}",
            ]


def train_afresh(lines: Sequence[str]) -> None:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.train_from_iterator(lines, trainers.BpeTrainer(vocab_size=8000, show_progress=False))


def seconds(job: Callable[[], object]) -> tuple[float, float]:
    """On the clock, and on the CPU."""
    cpu, clock = time.process_time(), time.perf_counter()
    job()
    return time.perf_counter() - clock, time.process_time() - cpu


def first_10_mb(text: str) -> list[str]:
    return text.encode()[:10_000_000].decode(errors="ignore").splitlines()


def times(corpora: Path, english: Path) -> Iterator[list[object]]:
    """English is the easy case for GPT-2. Respelled, it is as foreign as Hindi is."""
    base, prose = Tokenizer.from_pretrained(GPT2), english.read_text("utf-8")
    in_devanagari = str.maketrans("aeioubcdfghjklmnpqrstvwxyz", "ाेिोुबचदफगहजकलमनपखरसतवभशयझ")
    languages = [row.split("\t")[2] for row in lines_of(corpora / "parallel_ntrex.tsv")]
    texts = {
        "English in Devanagari letters": first_10_mb(prose.lower().translate(in_devanagari)),
        "English": first_10_mb(prose),
        "Nine languages": [*languages, *lines_of(corpora / "sinhala_flores.txt")],
        "Instructions": first_10_mb("\n".join(generate(Generator(lines=61_000), seed=0))),
        "SMILES": molecules(corpora),
    }
    for label, lines in texts.items():
        afresh = seconds(partial(train_afresh, lines))
        ours = seconds(partial(toksweep.extend, base, lines, add=8000))
        megabytes = sum(len(line.encode()) + 1 for line in lines) / 1e6
        costs = (f"{clock:.1f} ({cpu:.1f})" for clock, cpu in (afresh, ours))
        ratios = (f"{a / b:.2f}" for a, b in zip(ours, afresh, strict=True))
        yield [label, f"{megabytes:.0f}", *costs, *ratios]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=SHARED / "corpora")
    parser.add_argument("--time", type=Path, metavar="FILE", help="what english.py wrote")
    arguments = parser.parse_args()
    if arguments.time:
        headings = ["Text", "MB", "BPE afresh, s (CPU)", "Extending, s (CPU)", "Ratio", "CPU ratio"]
        print_table(headings, times(arguments.corpora, arguments.time))
    else:
        headings = ["Base", "Text", "Base's tokens", "Extended", "Change", "Unknown tokens"]
        print_table([*headings, "Unreachable", "English lines kept"], gains(arguments.corpora))


if __name__ == "__main__":
    main()
