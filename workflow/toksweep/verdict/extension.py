"""The verdict on extensions: how many entries to add, and what they cost."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from tokenizers import Tokenizer

from toksweep.config.objectives import EFFECTIVE_FERTILITY
from toksweep.config.schema import Config
from toksweep.measuring.metrics.for_model import further_tokens
from toksweep.measuring.metrics.order import SIGHTINGS_TO_LEARN
from toksweep.selection.choose import Ranking
from toksweep.store.choice import TOKENIZER
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.store.summary import Summary
from toksweep.training.extension.pre_tokenizer import patterns_in
from toksweep.wording import counted, figure, more_or_fewer, percent

_LEAST_RETENTION = 0.98
_MUCH = 1.5  # times the tokens, once the rare entries are taken out
_SLIGHT = 1.01  # A ratio of tokens below this is not worth a sentence.
_LAYOUT = re.compile(r"\A\s+|\s{2,}|[^\S ]")  # any whitespace but a single space after text
_LINES_TO_TRY = 100


def how_many(ranking: Ranking, winner: Row, config: Config, summary: Summary | None) -> str | None:
    """The answer and its rule; None if the user has chosen by something else."""
    if ranking.select.objective != EFFECTIVE_FERTILITY:
        return None
    tokens = further_tokens(config.model, summary.training_units if summary else 0)
    budget = f"{tokens:,} tokens" if tokens else "the default budget"
    if not config.model.train_tokens:
        budget += " (a guess: set model.train_tokens)"
    return (
        f"Add {winner['added']:,} entries. The rule: an entry that training on {budget} would see "
        f"under {SIGHTINGS_TO_LEARN} times is not learned, so it counts as the base's tokens that "
        f"it replaces; then the smallest extension within {figure(100 * ranking.select.tolerance)}"
        f"% of the fewest tokens wins ({EFFECTIVE_FERTILITY}: "
        f"{figure(winner[EFFECTIVE_FERTILITY])})."
    )


def findings(
    rows: Sequence[Row], ranking: Ranking, winner: Row, config: Config, layout: Layout
) -> Iterator[str]:
    # Of the baselines, only the base is measured as an extension is.
    base = next((row for row in rows if row.is_baseline and row.has("added")), None)
    if base:
        yield _against_base(winner, base)
    yield from _about_lost_text(winner, layout)
    if base and (special := winner["vocab_size"] - base["vocab_size"] - winner["added"]):
        yield f"The winner also has {counted(int(special), 'token')} from special_tokens."
    count = f"{winner['rare_entries']:,}" if winner["rare_entries"] else "None"
    rare = f"{count} of its {winner['added']:,} entries would be seen too seldom"
    if larger := [row for row in ranking.qualified if row["added"] > winner["added"]]:
        following = min(larger, key=lambda row: row["added"])
        tokens = more_or_fewer(following["fertility"], winner["fertility"], "tokens")
        rare += (
            f". Adding {following['added']:,} would give {tokens}, with "
            f"{following['rare_entries']:,} such entries"
        )
    yield f"{rare}."
    if winner.has("retention"):
        yield f"{percent(winner['retention'])} of the lines of extend.keep keep the base's ids."
    else:
        yield "To see whether other text keeps its ids: --set extend.keep=FILE"
    yield from _about_pre_tokenizer(winner, layout)


def doubts(rows: Sequence[Row], winner: Row) -> Iterator[str]:
    if winner.figures.get("retention", 1) < _LEAST_RETENTION:
        yield (
            f"{percent(1 - winner['retention'])} of the lines of extend.keep get other ids, which "
            "the model has yet to learn. Train on such text too, or ask for a smaller extension: "
            f"--set select.require.retention.min={_LEAST_RETENTION}"
        )
    if winner[EFFECTIVE_FERTILITY] - winner["lost_bytes_per_unit"] > _MUCH * winner["fertility"]:
        yield (
            "much of the saving comes from entries that training would see too seldom to learn. "
            "Check model.train_tokens."
        )
    sizes = [row.requested_size or 0 for row in rows if not row.is_baseline]
    if len(sizes) > 1 and winner["added"] == max(sizes):
        yield (
            "the largest extension won, and a larger one may do better. To try it: "
            f"--set extend.add=[{max(sizes)},{2 * max(sizes)}]"
        )


def _against_base(winner: Row, base: Row) -> str:
    tokens = more_or_fewer(winner["fertility"], base["fertility"], "tokens")
    said = f"Against the base, held-out text takes {tokens}."
    if base["lost_bytes_per_unit"] > winner["lost_bytes_per_unit"]:
        said += (
            f" But the base loses text, which the rule counts as a token for each byte: its "
            f"coverage is {percent(base['coverage'])}, against {percent(winner['coverage'])}."
        )
    return said


def _about_lost_text(winner: Row, layout: Layout) -> Iterator[str]:
    """An extension keeps its base's normalizer and splitting, and so loses what those lose."""
    if not winner.is_lossy:
        return
    share = f"{percent(1 - winner['roundtrip'])} of held-out lines do not decode to the same text"
    if _loses_layout(winner, layout):
        yield (
            "The winner loses whitespace, as its base does: line breaks, indents and repeated "
            f"spaces do not come back, and {share}. New entries cannot change that. If the layout "
            "matters, as it does in code, choose a byte-level base."
        )
    else:
        yield f"The winner is lossy, as its base is: {share}."


def _loses_layout(winner: Row, layout: Layout) -> bool:
    file = layout.variant(winner.variant).tokenizer
    if not (file.exists() and layout.corpus.raw_file("validation").exists()):
        return False  # A sweep can be shared without them.
    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_truncation()
    texts = (line.text for line in layout.corpus.lines("validation"))
    return any(
        _LAYOUT.findall(text) != _LAYOUT.findall(tokenizer.decode(tokenizer.encode(text).ids))
        for text in islice(filter(_LAYOUT.search, texts), _LINES_TO_TRY)
    )


def _about_pre_tokenizer(winner: Row, layout: Layout) -> Iterator[str]:
    fertility = winner["fertility"]
    if _is_widened(winner, layout):
        cost = ""
        if winner.has("unwidened_fertility"):  # Earlier releases did not measure it.
            tokens = more_or_fewer(winner["unwidened_fertility"], fertility, "tokens")
            cost = f" With the base's pattern, held-out text takes {tokens}."
        yield (
            "The pre-tokenizer has one more pattern, which keeps this kind of text in one piece. "
            "A runtime that has the base's pattern built in, such as llama.cpp, would give other "
            f"ids.{cost} To keep the base's pattern: --set extend.widen=false"
        )
    if winner.has("unlimited_fertility"):
        unlimited = winner["unlimited_fertility"]
        cut = f"The winner cuts {percent(winner['split_rate'])} of held-out units."
        if fertility < _SLIGHT * unlimited:
            yield f"{cut} Splitting by the pre-tokenizer costs under 1% in tokens."
        else:
            cost = more_or_fewer(fertility, unlimited, "tokens")
            yield (
                f"{cut} Splitting by the pre-tokenizer costs {cost}: the winner needs "
                f"{figure(fertility)} tokens for each unit. With no splitting at all it would need "
                f"{figure(unlimited)}, but other text would then get other ids too."
            )


def _is_widened(winner: Row, layout: Layout) -> bool:
    files = (layout.variant(winner.variant).tokenizer, layout.corpus.base_folder / TOKENIZER)
    if not all(file.exists() for file in files):  # A sweep can be shared without them.
        return winner.has("unwidened_fertility")
    ours, theirs = (patterns_in(json.loads(file.read_text("utf-8-sig"))) for file in files)
    return ours != theirs
