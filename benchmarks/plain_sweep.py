"""The sweep that a careful user writes without toksweep, one variant after another.

usage: plain_sweep.py TRAIN HELD_OUT OUT_DIR SIZE[,SIZE...]

It uses the stock trainers with their own threads and default effort, scores from offsets, and
logs three metrics to MLflow. Units are separated by spaces.
"""

import io
import math
import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, product
from pathlib import Path

import sentencepiece
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

Encoded = tuple[list[int], list[int]]  # a line's ids, and where each token ends
Encode = Callable[[list[str]], list[Encoded]]
_END = -1


@dataclass(frozen=True)
class Strategy:
    name: str
    rewrite: Callable[[str], str]
    longest_piece: int
    unit_pattern: str


def strategies(train: list[str], held_out: list[str]) -> list[Strategy]:
    units = sorted({unit for line in train + held_out for unit in line.split()})
    symbol = {unit: chr(0x4E00 + (n % 9) * 0x1000 + n // 9) for n, unit in enumerate(units)}
    width = sum(map(len, train)) / sum(len(line.split()) for line in train)
    return [
        Strategy("whitespace", lambda line: line, 16 + max(map(len, units)), r"\S+"),
        Strategy("delimiter", lambda line: ";" + line.replace(" ", ";"), round(8 * width), "[^;]+"),
        Strategy("atomic", lambda line: "".join(symbol[unit] for unit in line.split()), 8, "."),
    ]


def fit_tokenizers(algorithm: str, strategy: Strategy, lines: list[str], size: int) -> Encode:
    shared = {"vocab_size": size, "special_tokens": ["<unk>"], "show_progress": False}
    longest = strategy.longest_piece
    if algorithm == "bpe":
        tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
        trainer = trainers.BpeTrainer(max_token_length=longest, **shared)
    else:
        tokenizer = Tokenizer(models.Unigram())
        trainer = trainers.UnigramTrainer(max_piece_length=longest, unk_token="<unk>", **shared)
    if strategy.name == "whitespace":
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.train_from_iterator(lines, trainer)
    return lambda texts: [
        (encoding.ids, [end for _, end in encoding.offsets])
        for encoding in tokenizer.encode_batch(texts)
    ]


def fit_sentencepiece(algorithm: str, strategy: Strategy, lines: list[str], size: int) -> Encode:
    model, has_prefix = io.BytesIO(), strategy.name == "whitespace"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=size,
        model_type=algorithm,
        character_coverage=1.0,
        split_by_unicode_script=False,
        split_by_number=False,
        add_dummy_prefix=has_prefix,
        normalization_rule_name="identity",
        max_sentence_length=1 << 20,
        max_sentencepiece_length=strategy.longest_piece,
        minloglevel=2,
        num_threads=os.cpu_count(),
        hard_vocab_limit=False,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())

    def ends(ids: list[int]) -> list[int]:
        return [n - has_prefix for n in accumulate(len(processor.id_to_piece(i)) for i in ids)]

    return lambda texts: [(ids, ends(ids)) for ids in processor.encode(texts)]


def score(
    encode: Encode, strategy: Strategy, lines: list[str], texts: list[str], size: int
) -> dict[str, float]:
    counts = Counter(token for ids, _ in encode(lines) for token in ids)
    counts[_END] = len(lines)
    total, units, tokens, cut, bits = counts.total(), 0, 0, 0, 0.0
    for text, (ids, ends) in zip(texts, encode(texts), strict=True):
        boundaries = set(ends)
        tokens += len(ids)
        bits -= sum(math.log2((counts[i] + 0.5) / (total + size / 2)) for i in [*ids, _END])
        for unit in re.finditer(strategy.unit_pattern, text):
            units += 1
            cut += any(place in boundaries for place in range(unit.start() + 1, unit.end()))
    return {"fertility": tokens / units, "split_rate": cut / units, "bits_per_unit": bits / units}


def main(train_file: str, held_out_file: str, out_folder: str, sizes: str) -> None:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    import mlflow

    train, held_out = (Path(f).read_text("utf-8").splitlines() for f in (train_file, held_out_file))
    out = Path(out_folder).absolute()
    out.mkdir(parents=True, exist_ok=True)
    os.chdir(out)
    mlflow.set_tracking_uri(f"sqlite:///{out}/mlflow.db")
    mlflow.set_experiment("plain")
    libraries = {"tokenizers": fit_tokenizers, "sentencepiece": fit_sentencepiece}
    for strategy, algorithm, library, size in product(
        strategies(train, held_out), ("bpe", "unigram"), libraries, map(int, sizes.split(","))
    ):
        lines, texts = (list(map(strategy.rewrite, split)) for split in (train, held_out))
        encode = libraries[library](algorithm, strategy, lines, size)
        metrics = score(encode, strategy, lines, texts, size)
        with mlflow.start_run():
            mlflow.log_params(
                {
                    "strategy": strategy.name,
                    "algorithm": algorithm,
                    "library": library,
                    "size": size,
                }
            )
            mlflow.log_metrics(metrics)


if __name__ == "__main__":
    main(*sys.argv[1:])
