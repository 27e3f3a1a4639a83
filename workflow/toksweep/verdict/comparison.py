"""Which of the compared tokenizers suits a text, and whether a sweep would do better."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from toksweep.config.objectives import NGRAM_BITS
from toksweep.measuring.comparison import NEW_ENTRIES, Compared, Comparison
from toksweep.measuring.encoders import TokenizersEncoder
from toksweep.store.finding import FILE_CHECKS
from toksweep.verdict.wording import more_or_fewer, percent

_MOST_LOST = 0.01  # A tokenizer that loses more of the text owes its few tokens to that.
_WORTH_SAVING = 0.1
_MOST_CUT = 0.01


@dataclass(frozen=True)
class NextStep:
    reason: str
    base: str | None = None  # The tokenizer to extend, or None to train a new one.


@dataclass(frozen=True)
class Advice:
    best: Compared
    sentences: list[str]
    next_step: NextStep | None


def advise(comparison: Comparison) -> Advice:
    """The best needs the fewest tokens, of those that spell the text. Some must have loaded."""
    ranked = sorted(
        comparison.compared, key=lambda t: (t.figures["tokens"], -t.figures["roundtrip"])
    )
    spelling = [each for each in ranked if each.lost <= _MOST_LOST]
    best = spelling[0] if spelling else min(ranked, key=lambda each: each.lost)
    sentences = [_about_tokens(best, ranked, spelling), *_about_roundtrip(best, spelling)]
    if spelling and (first := ranked[0]) is not best:
        lost = percent(first.lost)
        sentences.append(f"{first.label} needs fewer, but loses {lost} of the text as unknown.")
    sentences += [*_about_groups(best, spelling), *_about_other_leaders(comparison, best)]
    if faults := [found.check for found in best.audit.findings if found.check in FILE_CHECKS]:
        sentences.append(f"Mend the file of {best.label} before use: {', '.join(faults)}.")
    return Advice(best, sentences, _next_step(comparison, best))


def summary_of(compared: Compared) -> str:
    """What an audit says of every tokenizer, sound or not."""
    used = percent(compared.figures["vocab_utilisation"])
    return f"It cuts numbers {compared.audit.numbers}, and this text uses {used} of its entries."


def _about_tokens(best: Compared, ranked: Sequence[Compared], spelling: Sequence[Compared]) -> str:
    tokens = best.figures["tokens"]
    if not spelling:
        others = ", and the others lose more" * (len(ranked) > 1)
        return f"{best.label} loses {percent(best.lost)} of this text as unknown{others}."
    if not ranked[1:]:
        size = best.figures["bytes_per_token"]
        return f"{best.label} needs {tokens:,} tokens, of {size:.3g} bytes on average."
    if not spelling[1:]:
        return f"{best.label} suits this text best: it alone loses under 1% of it as unknown."
    fewer = more_or_fewer(tokens, spelling[1].figures["tokens"], "tokens")
    if fewer.startswith("as many"):
        return f"{best.label} needs the fewest tokens, level with {spelling[1].label}."
    return f"{best.label} suits this text best: it needs {fewer} than {spelling[1].label}."


def _about_roundtrip(best: Compared, spelling: Sequence[Compared]) -> Iterator[str]:
    if (share := best.figures["roundtrip"]) == 1:
        yield "It gives every line back exactly."
    elif spelling:
        said = f"It changes {percent(1 - share)} of the lines"
        if exact := next((each for each in spelling if each.figures["roundtrip"] == 1), None):
            cost = more_or_fewer(exact.figures["tokens"], best.figures["tokens"], "tokens")
            yield f"{said}; if text must come back exactly, take {exact.label}, with {cost}."
        else:
            yield f"{said}{', and no other gives all of them back' * (len(spelling) > 1)}."


def _about_groups(best: Compared, spelling: Sequence[Compared]) -> Iterator[str]:
    if len(best.groups) < 2 or (parity := best.figures["parity"]) < 1.005:
        return
    cheapest, *_, worst = sorted(best.groups, key=lambda group: best.groups[group]["parity"])
    said = f"With {best.label}, {worst} needs {parity:.2f} times the tokens of {cheapest}"
    even = min(spelling or [best], key=lambda each: each.figures["parity"])
    if even is not best:
        said += f"; {even.label} is more even, at {even.figures['parity']:.2f}"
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
            yield f"A model trained from scratch should need {fewer} with {lowest.label}."


def _next_step(comparison: Comparison, best: Compared) -> NextStep | None:
    """A language gains from more entries, and a closed set of units from a tokenizer of its own."""
    if comparison.config.language.kind in ("text", "graphemes"):
        reason = _reason_to_extend(best, comparison.saving(best))
        if reason and isinstance(best.encoder, TokenizersEncoder):
            return NextStep(f"{reason}. To extend it, keeping its ids", best.name)
    else:
        reason = _reason_to_train(best)
    return NextStep(f"{reason}. To train a tokenizer for this text") if reason else None


def _reason_to_extend(best: Compared, saving: float) -> str:
    if best.lost > _MOST_LOST:
        return f"{best.label} lacks characters of this text"
    if saving >= _WORTH_SAVING:
        saved = f"about {percent(saving)} of its tokens"
        return f"{NEW_ENTRIES:,} more entries would save {best.label} {saved}"
    poor = [script for script, cost in best.audit.scripts.items() if cost.is_poor]
    return f"{best.label} serves the {poor[0]} script poorly" if poor else ""


def _reason_to_train(best: Compared) -> str:
    if (cut := best.figures["known_split_rate"]) > _MOST_CUT:
        return f"{best.label} cuts {percent(cut)} of the units"
    if best.lost > _MOST_LOST:
        return f"{best.label} lacks some of the units"
    is_foreign = any(finding.check == "unused" for finding in best.audit.findings)
    return f"Most entries of {best.label} are of no use here" if is_foreign else ""
