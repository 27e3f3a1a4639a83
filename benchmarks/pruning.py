"""Prune real tokenizers, adapt their models, and check that the models still work.

Each part prints one table of docs/prune.md. All but `sizes` and `time` need the lm and transformers
extras, and download models of up to 1.1 GB.
"""

import argparse
import json
import statistics
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tokenizers import Tokenizer

import toksweep
from extending import first_10_mb, ids_of, lines_of, news, seconds
from measuring import SHARED, print_table

XLM_R, SMOLLM2 = "FacebookAI/xlm-roberta-base", "HuggingFaceTB/SmolLM2-135M"
INSTRUCT = f"{SMOLLM2}-Instruct"
MODELS = {
    "XLM-R": (XLM_R, "AutoModelForMaskedLM", "fin"),
    "Multilingual BERT": (
        "google-bert/bert-base-multilingual-cased",
        "AutoModelForMaskedLM",
        "fin",
    ),
    "SmolLM2": (SMOLLM2, "AutoModelForCausalLM", "eng"),
}
QUESTIONS = ("What is the capital of France?", "Name three kinds of fruit.")
COMPARED_LINES = 20


def tokens(tokenizer: Tokenizer, lines: Sequence[str]) -> int:
    return sum(map(len, ids_of(tokenizer, lines)))


def nine_tenths(lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """The last tenth of the news is from other articles than the rest."""
    distinct = list(dict.fromkeys(lines))
    cut = len(distinct) * 9 // 10
    return distinct[:cut], distinct[cut:]


def loaded(name: str | Path, auto_class: str) -> tuple[Any, Any]:
    import transformers

    model = getattr(transformers, auto_class).from_pretrained(name, dtype="float32")
    return model.requires_grad_(False), transformers.AutoTokenizer.from_pretrained(name)


def models(corpora: Path) -> Iterator[list[object]]:
    from huggingface_hub import hf_hub_download

    for label, (name, auto_class, language) in MODELS.items():
        lines, held_out = nine_tenths(news(corpora, language))
        base, pruned = Tokenizer.from_pretrained(name), toksweep.prune(name, lines)
        with TemporaryDirectory() as scratch:
            folder = toksweep.adapt(name, pruned, Path(scratch, "model"))
            old, old_tokenizer = loaded(name, auto_class)
            new, tokenizer = loaded(folder, auto_class)
            files = Path(hf_hub_download(name, "model.safetensors")), folder / "model.safetensors"
            megabytes = [file.stat().st_size / 1e6 for file in files]
            entries = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
            staying = old_tokenizer.convert_tokens_to_ids(entries)
            pairs = zip(old_tokenizer(lines).input_ids, tokenizer(lines).input_ids, strict=True)
            same = sum(before == [staying[n] for n in after] for before, after in pairs)
            difference = max(
                (
                    old(**old_tokenizer(line, return_tensors="pt")).logits[..., staying]
                    - new(**tokenizer(line, return_tensors="pt")).logits
                )
                .abs()
                .max()
                for line in lines[:COMPARED_LINES]
            )
        yield [
            f"{label} ({language})",
            f"{len(old_tokenizer):,} to {len(tokenizer):,}",
            f"{old.num_parameters() / 1e6:.0f}M to {new.num_parameters() / 1e6:.0f}M",
            " to ".join(f"{size:,.0f}" for size in megabytes),
            f"{same:,} of {len(lines):,}",
            f"{difference:.0e}",
            f"{tokens(pruned, held_out) / tokens(base, held_out) - 1:+.1%}",
        ]


def without_last_merges(base: Tokenizer, size: int) -> Tokenizer:
    """SmolLM2 has its special tokens first, and numbers its other entries by their merges."""
    file = json.loads(base.to_str())
    vocab = {entry: n for entry, n in file["model"]["vocab"].items() if n < size}
    merges = [pair for pair in file["model"]["merges"] if "".join(pair) in vocab]
    file["model"] |= {"vocab": vocab, "merges": merges}
    return Tokenizer.from_str(json.dumps(file))


def sizes(corpora: Path) -> Iterator[list[object]]:
    base = Tokenizer.from_pretrained(SMOLLM2)
    for language in ("eng", "fin"):
        lines, held_out = nine_tenths(news(corpora, language))
        for size in (2000, 8000, 16_000, 32_000):
            ways = toksweep.prune(base, lines, size), without_last_merges(base, size)
            assert all(way.get_vocab_size() == size for way in ways)
            changes = (tokens(way, held_out) / tokens(base, held_out) - 1 for way in ways)
            yield [language, f"{size:,}", *(f"{change:+.1%}" for change in changes)]


def answer(model: Any, tokenizer: Any, question: str) -> str:
    chat = [{"role": "user", "content": question}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    ids = model.generate(**prompt, max_new_tokens=30, do_sample=False)
    return repr(tokenizer.decode(ids[0, prompt["input_ids"].shape[1] :]))


def chat(corpora: Path) -> Iterator[list[object]]:
    """SmolLM2-Instruct gains 8,000 entries for Sinhala, and keeps the size of its vocabulary."""
    sinhala, held_out = nine_tenths(lines_of(corpora / "sinhala_flores.txt"))
    english, held_out_english = nine_tenths(news(corpora, "eng"))
    base = Tokenizer.from_pretrained(INSTRUCT)
    size, both = base.get_vocab_size(), [*sinhala, *english]
    ways = {
        "The base": base,
        "Extended, then pruned": toksweep.prune(
            toksweep.extend(INSTRUCT, sinhala, 8000), both, size
        ),
        "Pruned, then extended": toksweep.extend(
            toksweep.prune(INSTRUCT, both, size - 8000), sinhala, 8000
        ),
    }
    for label, way in ways.items():
        with TemporaryDirectory() as scratch:
            folder = toksweep.adapt(INSTRUCT, way, Path(scratch, "model"))
            model, tokenizer = loaded(folder, "AutoModelForCausalLM")
            assert tokenizer(held_out).input_ids == ids_of(way, held_out)
            answers = [answer(model, tokenizer, question) for question in QUESTIONS]
        counts = [len(tokenizer), model.num_parameters()]
        counts += tokens(way, held_out), tokens(way, held_out_english)
        yield [label, *(f"{count:,}" for count in counts), *answers]


def times(text: Path, rounds: int) -> Iterator[list[object]]:
    """Pruning includes loading the base from its file, and encoding does not."""
    from huggingface_hub import hf_hub_download

    file, lines = hf_hub_download(XLM_R, "tokenizer.json"), first_10_mb(text.read_text("utf-8"))
    base = Tokenizer.from_file(file)
    encode = partial(base.encode_batch_fast, lines, add_special_tokens=False)
    for size in (None, 16_000):
        prune = partial(toksweep.prune, file, lines, size)
        pairs = [(seconds(encode), seconds(prune)) for _ in range(rounds)]
        costs = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
        ratios = (statistics.median(b[kind] / a[kind] for a, b in pairs) for kind in (0, 1))
        yield [size or "none", *(f"{figure:.2f}" for figure in (*costs, *ratios))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("models", "sizes", "chat", "time"))
    parser.add_argument("--corpora", type=Path, default=SHARED / "corpora")
    parser.add_argument("--text", type=Path, default="english.txt", help="what english.py wrote")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    match arguments.part:
        case "models":
            headings = ["Model", "Entries", "Parameters", "MB", "Lines with the same tokens"]
            headings += ["Largest change in a logit", "Held-out tokens"]
            print_table(headings, models(arguments.corpora))
        case "sizes":
            print_table(["Text", "Size", "Pruned", "Last merges cut"], sizes(arguments.corpora))
        case "chat":
            headings = ["Tokenizer", "Entries", "Parameters", "Sinhala tokens", "English tokens"]
            print_table([*headings, *QUESTIONS], chat(arguments.corpora))
        case "time":
            headings = ["Size", "Encoding, s", "Pruning, s", "Ratio", "CPU ratio"]
            print_table(headings, times(arguments.text, arguments.rounds))


if __name__ == "__main__":
    main()
