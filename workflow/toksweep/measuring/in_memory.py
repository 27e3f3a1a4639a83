"""Measure one tokenizer on text in memory, with no sweep around it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from toksweep.config.schema import Config
from toksweep.corpus.census import declared_units
from toksweep.errors import InputError
from toksweep.measuring.held_out import HeldOut, measure
from toksweep.measuring.metrics.for_model import ngram_figures
from toksweep.measuring.metrics.order import TextSize, order_of
from toksweep.measuring.sampling import Sample
from toksweep.measuring.tokens.batch import for_a_baseline
from toksweep.measuring.tokens.encoders import (
    parse_encoder,
)
from toksweep.measuring.training_text import TrainingText
from toksweep.store.corpus import Inventory, Line
from toksweep.training.pretrained import fetch
from toksweep.units import unit_counts


def measure_lines(
    tokenizer: Any, config: Config, lines: Iterable[str], train: Iterable[str] | None
) -> dict[str, float]:
    encoder = parse_encoder(*fetch(tokenizer))
    usable = [token for token in encoder.special_tokens if len(token.split()) == 1]
    language = replace(config.language, special_tokens=usable)

    def marked(texts: Iterable[str]) -> list[Line]:
        found = [Line(text, marks) for text in texts if (marks := language.mark(text)).strip()]
        if not found:
            raise InputError("measure got no text. Pass at least one line that is not blank.")
        # Preprocessing must run once. If any is named, the tokenizer is taken to do it itself.
        return found if config.preprocess else list(for_a_baseline(found, language))

    held_out = marked(lines)
    training = held_out if train is None else marked(train)
    counts = unit_counts(line.marked for line in training)
    known = set(Inventory.of(counts, declared_units(config), config.units.min_count).known)
    fitted = None
    if train is not None:
        fitted = TrainingText(training, language, known).fit(encoder, ours=False)
    measured, _ = measure(encoder, fitted, HeldOut(Sample(held_out), language, known))
    text = TextSize(counts.total(), counts.total(), len(known))
    return {**measured.figures, **ngram_figures(measured, order_of(measured, config, text))}
