"""Train a pretrained model further on Hindi, with and without an extended tokenizer.

Each of the three runs gets the same token positions, optimizer and seed.
"""

import argparse
import math
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM

import toksweep
from extending import news
from measuring import SHARED, print_table
from toksweep.training.extension.base import Base

WINDOW = 256  # positions in a step
WARM_UP = 4  # steps


def encoded(tokenizer: Tokenizer, lines: Sequence[str], opening: int) -> list[list[int]]:
    return [[opening, *tokenizer.encode(line, add_special_tokens=False).ids] for line in lines]


def resized(name: str, new_tokens: dict[int, list[int]], *, random: bool) -> Any:
    """Random rows have the old rows' mean and spread, so that they begin with sane logits."""
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    old = model.get_input_embeddings().weight.detach().clone()
    model.resize_token_embeddings(max([len(old) - 1, *new_tokens]) + 1, mean_resizing=False)
    assert model.config.tie_word_embeddings, "The output layer would need its own new rows."
    table, centre, spread = model.get_input_embeddings().weight.data, old.mean(0), old.std(0)
    for new, ids in new_tokens.items():
        table[new] = torch.normal(centre, spread) if random else old[ids].mean(0)
    return model


def nats(model: Any, ids: Sequence[int]) -> torch.Tensor:
    """Of each token but the first."""
    tokens = torch.tensor(ids)
    logits = model(tokens[None, :-1]).logits[0]
    return torch.nn.functional.cross_entropy(logits, tokens[1:], reduction="none")


def bits(model: Any, lines: Sequence[Sequence[int]]) -> float:
    model.eval()
    with torch.no_grad():
        return sum(float(nats(model, ids).sum()) for ids in lines) / math.log(2)


def train(model: Any, stream: Sequence[int], steps: int, rate: float) -> None:
    model.train()
    optimizer = torch.optim.AdamW(model.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / WARM_UP, 1 - step / steps)
    )
    for step in range(steps):
        start = step * WINDOW % (len(stream) - WINDOW)
        nats(model, stream[start : start + WINDOW + 1]).mean().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()


def runs(arguments: argparse.Namespace) -> Iterator[list[object]]:
    lines = news(arguments.corpora, "hin")
    training, held_out = lines[:-200], lines[-200 :: 200 // arguments.held_out]
    size = sum(len(line.encode()) for line in held_out)
    base = Base.fetched(arguments.model)
    extended = toksweep.extend(arguments.model, training, add=arguments.add)
    for label, tokenizer, random in (
        ("Base", base.tokenizer, False),
        ("Extension, mean embeddings", extended, False),
        ("Extension, random embeddings", extended, True),
    ):
        model = resized(arguments.model, base.new_tokens(tokenizer), random=random)
        opening = model.config.eos_token_id
        scored = encoded(tokenizer, held_out, opening)
        before = bits(model, scored) / size
        stream = list(chain.from_iterable(encoded(tokenizer, training, opening)))
        train(model, stream, arguments.positions // WINDOW, arguments.rate)
        figures = (size / sum(len(ids) - 1 for ids in scored), before, bits(model, scored) / size)
        yield [label, *(f"{figure:.2f}" for figure in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=SHARED / "corpora")
    parser.add_argument("--model", default="distilbert/distilgpt2")
    parser.add_argument("--add", type=int, default=500)
    parser.add_argument("--positions", type=int, default=8192)
    parser.add_argument("--rate", type=float, default=5e-4)
    parser.add_argument("--held-out", type=int, default=25, help="how many lines are scored")
    headings = ["Tokenizer", "Bytes a token", "Bits a byte, before", "Bits a byte, after"]
    print_table(headings, runs(parser.parse_args()))


if __name__ == "__main__":
    main()
