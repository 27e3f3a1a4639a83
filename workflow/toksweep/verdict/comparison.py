"""The verdict of `toksweep compare`: which tokenizer suits the text best, and what to try next."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from toksweep.config.objectives import NGRAM_BITS
from toksweep.config.schema import Config
from toksweep.errors import InputError
from toksweep.measuring.comparison import NEW_ENTRIES, Compared, Comparison
from toksweep.measuring.tokens.encoders import TokenizersEncoder
from toksweep.runtimes.tiktoken_reading import is_ranks_file
from toksweep.store.choice import FILE_CHECKS
from toksweep.training.extension.base import unsupported_kind
from toksweep.training.pretrained import baseline_file
from toksweep.wording import more_or_fewer, percent

# A tokenizer that loses more than this share of the text may need few tokens only for that reason.
_MOST_LOST = 0.01
# A tokenizer that keeps prose exactly is preferred if it needs at most this many times the tokens.
_PRICE_OF_EXACT_TEXT = 1.1
_WORTH_SAVING = 0.1
_MOST_CUT = 0.01


@dataclass(frozen=True)
class NextStep:
    """A sweep that should give a better tokenizer than any of those compared."""

    reason: str
    base: str | None = None  # The tokenizer to extend, or None to train a new one.


@dataclass(frozen=True)
class Advice:
    """The best of the compared tokenizers, and the sentences that explain the choice."""

    best: Compared
    sentences: list[str]
    next_step: NextStep | None


def advise(comparison: Comparison) -> Advice:
    """Pick the tokenizer that needs the fewest tokens without losing text, and explain the pick.

    At least one of the compared tokenizers must have loaded.
    """
    ranked = sorted(comparison.compared, key=lambda each: each.figures["tokens"])
    spelling = [each for each in ranked if each.lost <= _MOST_LOST]
    exact = [each for each in spelling if each.figures["roundtrip"] == 1]
    # Prose stays readable after a change such as lowercasing. In a notation such as SMILES, any
    # change can alter the meaning, so keeping the text exactly is worth any number of tokens.
    allowed = _PRICE_OF_EXACT_TEXT if _is_language(comparison) else math.inf
    is_affordable = exact and exact[0].figures["tokens"] <= allowed * spelling[0].figures["tokens"]
    contenders = exact if is_affordable else spelling
    best = contenders[0] if contenders else min(ranked, key=lambda each: each.lost)
    sentences = [_about_tokens(best, ranked, contenders), *_about_roundtrip(best, spelling)]
    if contenders and (first := ranked[0]).figures["tokens"] < best.figures["tokens"]:
        fewer = more_or_fewer(first.figures["tokens"], best.figures["tokens"], "tokens")
        harm = f"loses {percent(first.lost)} of the text"
        if first.lost <= _MOST_LOST:
            harm = f"changes {percent(1 - first.figures['roundtrip'])} of the lines"
        sentences.append(f"{first.label} needs {fewer}, but {harm}.")
    sentences += [*_about_groups(best, spelling), *_about_other_leaders(comparison, best)]
    if faults := [found.check for found in best.audit.findings if found.check in FILE_CHECKS]:
        sentences.append(
            f"Before you use {best.label}, fix these faults in its file: {', '.join(faults)}."
        )
    return Advice(best, sentences, _next_step(comparison, best))


def summary_of(compared: Compared) -> str:
    """Say how a tokenizer splits numbers, and what share of its entries the text uses."""
    used = percent(compared.figures["vocab_utilisation"])
    return f"It cuts numbers {compared.audit.numbers}, and this text uses {used} of its entries."


def is_worth_pruning(compared: Compared) -> bool:
    return _has_unused_entries(compared) and _can_be_a_base(compared)


def _is_language(comparison: Comparison) -> bool:
    return comparison.config.syntax.kind in ("text", "graphemes")


def _about_tokens(
    best: Compared, ranked: Sequence[Compared], contenders: Sequence[Compared]
) -> str:
    tokens = best.figures["tokens"]
    if not contenders:
        others = ", and the others lose more" if ranked[1:] else ""
        return f"{best.label} loses {percent(best.lost)} of this text{others}."
    if not ranked[1:]:
        size = best.figures["bytes_per_token"]
        return f"{best.label} needs {tokens:,} tokens, of {size:.3g} bytes on average."
    rivals = ranked if best is ranked[0] else contenders
    if not (second := next((each for each in rivals if each is not best), None)):
        return f"{best.label} suits this text best."
    fewer = more_or_fewer(tokens, second.figures["tokens"], "tokens")
    if fewer.startswith("as many"):
        return f"{best.label} suits this text best, though {second.label} needs as many tokens."
    return f"{best.label} suits this text best: it needs {fewer} than {second.label}."


def _about_roundtrip(best: Compared, spelling: Sequence[Compared]) -> Iterator[str]:
    if (share := best.figures["roundtrip"]) == 1:
        yield "Every line decodes back to exactly the same text."
    elif spelling:
        said = f"It changes {percent(1 - share)} of the lines"
        if exact := next((each for each in spelling if each.figures["roundtrip"] == 1), None):
            cost = more_or_fewer(exact.figures["tokens"], best.figures["tokens"], "tokens")
            yield f"{said}. If text must come back exactly, take {exact.label}, with {cost}."
        else:
            others = ", and no other tokenizer gives every line back" if spelling[1:] else ""
            yield f"{said}{others}."


def _about_groups(best: Compared, spelling: Sequence[Compared]) -> Iterator[str]:
    if len(best.groups) < 2 or (parity := best.figures["parity"]) < 1.005:
        return
    cheapest, *_, worst = sorted(best.groups, key=lambda group: best.groups[group]["parity"])
    said = f"With {best.label}, {worst} needs {parity:.2f} times the tokens of {cheapest}"
    even = min(spelling or [best], key=lambda each: each.figures["parity"])
    if even is not best:
        said += f". With {even.label}, the largest such ratio is only {even.figures['parity']:.2f}"
    yield f"{said}."


def _about_other_leaders(comparison: Comparison, best: Compared) -> Iterator[str]:
    compared = comparison.compared
    if comparison.gold and compared[1:]:
        closest = max(compared, key=lambda each: each.figures["boundary_f1"])
        f1 = closest.figures["boundary_f1"]
        yield f"{closest.label} comes closest to the true boundaries, with an F1 of {f1:.3f}."
    if comparison.is_held_out:
        lowest = min(compared, key=lambda each: each.figures[NGRAM_BITS])
        if lowest is not best:
            fewer = more_or_fewer(lowest.figures[NGRAM_BITS], best.figures[NGRAM_BITS], "bits")
            yield (
                f"A model trained from scratch should do better with {lowest.label}: an n-gram "
                f"model needs {fewer} to predict held-out text with it than with {best.label}."
            )


def _next_step(comparison: Comparison, best: Compared) -> NextStep | None:
    """Suggest a sweep if it could clearly improve on the best of the compared tokenizers.

    For natural language, the suggestion is to extend that tokenizer if possible. For text made of
    units such as `A:50`, the suggestion is to train a new tokenizer.
    """
    if _is_language(comparison):
        reason = _reason_to_extend(best, comparison.saving(best))
        if reason and _can_be_extended(best, comparison.config):
            return NextStep(f"{reason}. To add entries to it and keep its ids", best.name)
    else:
        reason = _reason_to_train(best)
    return NextStep(f"{reason}. To train a tokenizer for this text") if reason else None


def _can_be_extended(best: Compared, config: Config) -> bool:
    """Whether `toksweep run` would accept this tokenizer as `extend.base` with this config."""
    return _can_be_a_base(best) and not config.preprocess and not config.corpus.balance


def _can_be_a_base(compared: Compared) -> bool:
    if not isinstance(encoder := compared.encoder, TokenizersEncoder):
        return False
    with suppress(InputError, OSError):  # The name need not be a path.
        if is_ranks_file(baseline_file(Path(compared.name))):
            return False  # It was converted for measuring, but a base needs a tokenizer.json.
    return not unsupported_kind(encoder.tokenizer, encoder.file)


def _has_unused_entries(compared: Compared) -> bool:
    return any(finding.check == "unused" for finding in compared.audit.findings)


def _reason_to_extend(best: Compared, saving: float) -> str:
    if best.lost > _MOST_LOST:
        return f"{best.label} lacks characters of this text"
    if saving >= _WORTH_SAVING:
        words = f"just the {NEW_ENTRIES:,} words that cost the most tokens"
        return f"{best.label} would need {percent(saving)} fewer tokens with entries for {words}"
    poor = [script for script, cost in best.audit.scripts.items() if cost.is_poor]
    return f"{best.label} handles the {poor[0]} script poorly" if poor else ""


def _reason_to_train(best: Compared) -> str:
    if (cut := best.figures["known_split_rate"]) > _MOST_CUT:
        return f"{best.label} cuts {percent(cut)} of the units"
    if best.lost > _MOST_LOST:
        return f"{best.label} lacks some of the units"
    return f"Most entries of {best.label} are of no use here" if _has_unused_entries(best) else ""
