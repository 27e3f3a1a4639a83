"""Train a small language model for each seed, with one of the sweep's best tokenizers."""

import random
import time
from collections import Counter
from collections.abc import Sequence

import torch

from toksweep.config.schema import Config
from toksweep.confirm.batches import Span, joined, packed_epochs, scoring_windows
from toksweep.confirm.model import Transformer
from toksweep.confirm.passages import Passage, make_passages, total_units, training_positions
from toksweep.confirm.training import symbol_bits, train
from toksweep.measuring.tokens.encoders import Encoder, load_encoder
from toksweep.store.language_models import LanguageModels, Run
from toksweep.store.layout import Layout
from toksweep.store.variant import read_result


def confirm_variant(name: str, config: Config, layout: Layout) -> LanguageModels:
    started, settings, files = time.perf_counter(), config.confirm, layout.variant(name)
    torch.set_num_threads(1)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    # Passages are preprocessed already, and the steps must not run twice.
    encoder = load_encoder(files.tokenizer).without_steps(config.syntax.preprocess)
    passages = make_passages(config, layout.corpus)
    training, stopping, lines = (
        _spans(encoder, part) for part in (passages.training, passages.stopping, passages.scored)
    )
    context = settings.context_units
    positions = training_positions(config, passages, layout.corpus.summary.training_units)
    stopping, scored = scoring_windows(stopping, context), scoring_windows(lines, context)
    # Charge for the text that the tokenizer loses, as the n-gram's bits do.
    measured = read_result(files.metrics).measured
    lost_bits = measured.lost_bits_per_unit if measured else 0.0

    runs = []
    for seed in range(config.seed, config.seed + settings.seeds):
        torch.manual_seed(seed)
        rng = random.Random(seed)
        model = Transformer(len(encoder.entries) + 1, settings.width, settings.layers)
        model.start_from_frequencies(joined(training).symbols[1:])
        epochs = packed_epochs(training, positions, context, settings.epochs, rng)
        curves = train(model.to(device), epochs, stopping)
        by_line = symbol_bits(model, scored).split([len(line.symbols) - 1 for line in lines])
        runs.append(_run(passages.scored, by_line, lost_bits, curves))
    return LanguageModels(
        parameters=sum(weights.numel() for weights in model.parameters()),
        seconds=round(time.perf_counter() - started, 1),
        device=device,
        training_units=total_units(passages.training),
        runs=runs,
        line_units=[line.units * n for line, n in Counter(passages.scored).items()],
        positions=positions,
        train_tokens=config.model.train_tokens,
    )


def _spans(encoder: Encoder, passages: Sequence[Passage]) -> list[Span]:
    """Encode each passage, and put a separator token before and after it.

    The separator's id is the first one that the vocabulary does not use.
    """
    edge, encoded = len(encoder.entries), encoder.encode([passage.text for passage in passages])
    return [
        Span(torch.tensor([edge, *ids, edge]), passage.units)
        for passage, ids in zip(passages, encoded, strict=True)
    ]


def _run(
    scored: Sequence[Passage],
    symbol_bits_by_line: Sequence[torch.Tensor],
    lost_bits_per_unit: float,
    curves: dict[str, list[float]],
) -> Run:
    """Collect one trained model's bits on the held-out lines, and its learning curves.

    The copies of a repeated line are summed and stored as one line, because they are not
    independent evidence.
    """
    line_bits = dict.fromkeys(scored, 0.0)
    for line, bits in zip(scored, symbol_bits_by_line, strict=True):
        line_bits[line] += bits.sum().item() + lost_bits_per_unit * line.units
    return Run(
        bits_per_unit=sum(line_bits.values()) / total_units(scored),
        best_epoch=curves["stopping"].index(min(curves["stopping"])) + 1,
        curves=curves,
        line_bits=[round(bits, 3) for bits in line_bits.values()],
    )
