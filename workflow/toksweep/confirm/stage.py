"""Train one finalist's language models, one for each seed."""

import json
import time
from collections.abc import Sequence

import torch

from toksweep.config.schema import Config
from toksweep.confirm.model import Transformer
from toksweep.confirm.passages import Passage, make_passages
from toksweep.confirm.training import Sample, train_and_score
from toksweep.measure.encoders import Encoder, TokenizersEncoder
from toksweep.store.files import read_record
from toksweep.store.layout import Layout
from toksweep.store.models import LanguageModels, Run

# Beyond the vocabulary: the edge of a line, and the start of a passage within one.
_EXTRA_SYMBOLS = 2


def confirm_variant(name: str, config: Config, layout: Layout) -> LanguageModels:
    started, settings, files = time.perf_counter(), config.confirm, layout.variant(name)
    torch.set_num_threads(1)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    # Passages are preprocessed already, and the steps must not run twice.
    saved = json.loads(files.tokenizer.read_text(encoding="utf-8"))
    del saved["normalizer"]["normalizers"][: len(config.language.preprocess)]
    encoder = TokenizersEncoder(json.dumps(saved))
    passages = make_passages(config, layout.corpus)
    data = [samples(encoder, p) for p in (passages.training, passages.stopping, passages.scored)]
    # As in the cheap bits, text hidden in the unknown token is paid for.
    lost_bits = read_record(files.metrics)["lost_bits_per_unit"]

    runs = []
    for seed in range(config.seed, config.seed + settings.seeds):
        torch.manual_seed(seed)
        model = Transformer(len(encoder.entries) + _EXTRA_SYMBOLS, settings.width, settings.layers)
        trained = train_and_score(model.to(device), *data, epochs=settings.epochs, seed=seed)
        runs.append(Run(trained.bits_per_unit + lost_bits, trained.best_epoch, trained.curves))
    return LanguageModels(
        parameters=sum(weights.numel() for weights in model.parameters()),
        seconds=round(time.perf_counter() - started, 1),
        device=device,
        training_units=sum(passage.units for passage in passages.training),
        runs=runs,
    )


def samples(encoder: Encoder, passages: Sequence[Passage]) -> list[Sample]:
    line_edge, midline = len(encoder.entries), len(encoder.entries) + 1
    encoded = encoder.encode([passage.text for passage in passages])
    return [
        Sample(
            torch.tensor(
                [line_edge if p.starts_line else midline, *ids, *[line_edge] * p.ends_line]
            ),
            p.units,
        )
        for p, ids in zip(passages, encoded, strict=True)
    ]
