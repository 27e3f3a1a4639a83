"""`toksweep compare` against a script that only loads and encodes, and its memory on 1 GB."""

import argparse
import sys
import tempfile
from pathlib import Path

from huggingface_hub import hf_hub_download

from measuring import Cost, median_round, print_table, start, timed

GPT_2, BERT = "openai-community/gpt2", "google-bert/bert-base-uncased"
TRIOS = [(GPT_2, BERT, "google-t5/t5-small"), (GPT_2, BERT, "FacebookAI/xlm-roberta-base")]
ONLY_ENCODES = """
import sys
from tokenizers import Tokenizer
lines = open(sys.argv[1], encoding="utf-8").read().splitlines()
for file in sys.argv[2:]:
    encodings = Tokenizer.from_file(file).encode_batch(lines, add_special_tokens=False)
    print(sum(len(encoding.offsets) for encoding in encodings))
"""


def compare_command(names: tuple[str, ...], corpus: Path) -> list[object]:
    return [sys.executable, "-m", "toksweep", "compare", *files_of(names), "--corpus", corpus]


def files_of(names: tuple[str, ...]) -> list[str]:
    return [hf_hub_download(name, "tokenizer.json") for name in names]


def speed(names: tuple[str, ...], corpus: Path, rounds: int) -> list[object]:
    def race(_: int) -> tuple[Cost, Cost]:
        plain = timed([sys.executable, "-c", ONLY_ENCODES, corpus, *files_of(names)])
        return timed(compare_command(names, corpus)), plain

    median = median_round(race, rounds)
    ours, plain = median.first, median.second
    return [
        ", ".join(name.partition("/")[2] for name in names),
        *(f"{cost.seconds:.1f} ({cost.cpu_seconds:.1f})" for cost in (ours, plain)),
        median.ratio,
        f"{ours.cpu_seconds / plain.cpu_seconds:.2f}",
    ]


def repeated(text: bytes, megabytes: int, file: Path) -> Path:
    """Whole lines of the text, over and over, up to this size."""
    left = megabytes * 10**6
    with file.open("wb") as written:
        while part := text[: text.rfind(b"\n", 0, left) + 1]:
            left -= written.write(part)
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path, help="the file that english.py writes")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--megabytes", type=int, nargs="*", default=[20, 1000])
    arguments = parser.parse_args()
    start()
    text = arguments.english.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        file = repeated(text, 2, Path(folder, "english.txt"))
        print_table(
            ["Tokenizers", "compare, s (CPU)", "Only encoding, s (CPU)", "Ratio", "CPU ratio"],
            (speed(names, file, arguments.rounds) for names in TRIOS if arguments.rounds),
        )
        costs = (
            (size, timed(compare_command((GPT_2,), repeated(text, size, file)), cap_mb=2000))
            for size in arguments.megabytes
        )
        print_table(
            ["MB of text", "CPU seconds", "Peak MB"],
            ([size, f"{cost.cpu_seconds:.0f}", f"{cost.peak_mb:.0f}"] for size, cost in costs),
        )


if __name__ == "__main__":
    main()
