"""The verdict of a sweep that extends a pretrained tokenizer: how many entries to add, and why."""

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
from toksweep.wording import counted, figure, more_or_fewer, percent, rough

_LEAST_RETENTION = 0.98
_MUCH = 1.5  # Warn if the text needs this many times the tokens when rare entries get no credit.
_SLIGHT = 1.01  # A ratio of tokens below this is not worth a sentence.
_LAYOUT = re.compile(r"\A\s+|\s{2,}|[^\S ]")  # any whitespace but a single space after text
_LINES_TO_TRY = 100


def advice(winner: Row) -> str:
    return f"Add {winner['added']:,} entries to the base tokenizer."


def why_it_won(ranking: Ranking, config: Config, summary: Summary | None) -> str | None:
    """Explain why the winner adds the right number of entries to the pretrained tokenizer.

    Returns None if the user set an objective other than the default.
    """
    if ranking.select.objective != EFFECTIVE_FERTILITY:
        return None
    tokens = further_tokens(config.model, summary.training_units if summary else 0)
    tolerance = f"{figure(100 * ranking.select.tolerance)}%"
    if ranking.winner == ranking.qualified[0]:
        reason = "This extension needs the fewest tokens."
    else:
        reason = f"This is the smallest extension that is within {tolerance} of the fewest tokens."
    training = ""
    if tokens and config.model.train_tokens:
        training = f" You will train the model on {tokens:,} more tokens."
    elif tokens:
        training = f" toksweep assumes that the model will train on {rough(tokens)} more tokens."
    return (
        f"{reason} Only entries that your model can learn count as a saving.{training} An entry "
        f"that occurs fewer than {SIGHTINGS_TO_LEARN} times in that training is called rare."
    )


def next_steps(ranking: Ranking, winner: Row, config: Config) -> Iterator[str]:
    if ranking.select.objective == EFFECTIVE_FERTILITY and not config.model.train_tokens:
        yield (
            "A model that trains for longer can learn more entries. Give the number of tokens of "
            "this text that you will train on, such as --set model.train_tokens=1e9"
        )
    if not winner.has("retention"):
        yield (
            "To check that other text, such as English, keeps the base's ids, run again with "
            "--set extend.keep=FILE"
        )


def findings(
    rows: Sequence[Row], ranking: Ranking, winner: Row, config: Config, layout: Layout
) -> Iterator[str]:
    """Say how many tokens the winner saves over the tokenizer that it extends, and at what cost."""
    # The base tokenizer is the only baseline that has the columns of an extension.
    base = next((row for row in rows if row.is_baseline and row.has("added")), None)
    if base:
        yield _against_base(winner, base)
    yield from _about_lost_text(winner, layout)
    if base and (special := winner["vocab_size"] - base["vocab_size"] - winner["added"]):
        yield f"The winner also has {counted(int(special), 'token')} from special_tokens."
    count = f"{winner['rare_entries']:,}" if winner["rare_entries"] else "None"
    rare = f"{count} of the {winner['added']:,} new entries are rare"
    effective = winner[EFFECTIVE_FERTILITY] - winner["lost_bytes_per_unit"]
    if winner["rare_entries"] and effective < _SLIGHT * winner["fertility"]:
        rare += (
            ", but your model need not learn them. They are intermediate merges, which the "
            "tokenizer passes through on its way to longer entries"
        )
    if larger := [row for row in ranking.qualified if row["added"] > winner["added"]]:
        following = min(larger, key=lambda row: row["added"])
        tokens = more_or_fewer(following["fertility"], winner["fertility"], "tokens")
        rare += (
            f". Adding {following['added']:,} entries instead would give {tokens}, but "
            f"{following['rare_entries']:,} of them would be rare"
        )
    yield f"{rare}."
    if winner.has("retention"):
        yield f"{percent(winner['retention'])} of the lines in extend.keep get the base's ids."
    yield from _about_pre_tokenizer(winner, layout)


def doubts(rows: Sequence[Row], winner: Row) -> Iterator[str]:
    """Yield the warnings that apply only when a sweep extends a pretrained tokenizer."""
    if winner.figures.get("retention", 1) < _LEAST_RETENTION:
        yield (
            f"{percent(1 - winner['retention'])} of the lines of extend.keep get other ids than "
            "with the base, and the model has yet to learn those ids. Include such text in its "
            "training, or ask for a smaller extension with "
            f"--set select.require.retention.min={_LEAST_RETENTION}"
        )
    if winner[EFFECTIVE_FERTILITY] - winner["lost_bytes_per_unit"] > _MUCH * winner["fertility"]:
        yield (
            "much of the saving in tokens comes from entries that your model would see too seldom "
            "to learn. Check that model.train_tokens is the amount that you will train on."
        )
    sizes = [row.requested_size or 0 for row in rows if not row.is_baseline]
    if len(sizes) > 1 and winner["added"] == max(sizes):
        yield (
            "the largest extension won, and a larger one may do better. To try it, run again with "
            f"--set extend.add=[{max(sizes)},{2 * max(sizes)}]"
        )


def _against_base(winner: Row, base: Row) -> str:
    tokens = more_or_fewer(winner["fertility"], base["fertility"], "tokens")
    said = f"Compared with the base, the winner needs {tokens} for held-out text."
    if base["lost_bytes_per_unit"] > winner["lost_bytes_per_unit"]:
        said += (
            f" But the base loses text: it can spell {percent(base['coverage'])} of held-out "
            f"units, and the winner {percent(winner['coverage'])}. The ranking counts each lost "
            "byte as one token."
        )
    return said


def _about_lost_text(winner: Row, layout: Layout) -> Iterator[str]:
    """Say if the winner loses text, a fault that it inherits from its base tokenizer."""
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
    """Whether line breaks, indents or repeated spaces are lost in encoding and decoding."""
    file = layout.variant(winner.variant).tokenizer
    if not (file.exists() and layout.corpus.raw_file("validation").exists()):
        return False  # A shared sweep may lack these files.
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
        if winner.has("unwidened_fertility"):  # Sweeps of earlier releases lack this column.
            tokens = more_or_fewer(winner["unwidened_fertility"], fertility, "tokens")
            cost = f" Without that change, held-out text takes {tokens}."
        yield (
            "The base's word pattern (its regular expression for finding words) cuts this text "
            f"into small pieces, so toksweep changed the pattern to keep words whole.{cost}"
        )
        yield (
            "To keep the base's word pattern, which programs such as llama.cpp need, run again "
            "with --set extend.widen=false"
        )
    if winner.has("unlimited_fertility"):
        unlimited = winner["unlimited_fertility"]
        cut = f"The winner cuts {percent(winner['split_rate'])} of held-out units."
        if fertility < _SLIGHT * unlimited:
            yield f"{cut} The pre-tokenizer's splits add less than 1% to the number of tokens."
        else:
            cost = more_or_fewer(fertility, unlimited, "tokens")
            yield (
                f"{cut} No token can cross a place where the base's pre-tokenizer splits the text, "
                f"so the pre-tokenizer costs {cost}: {figure(fertility)} for each unit, against "
                f"{figure(unlimited)} with no splits. The splits stay, because without them other "
                "text would get new ids too."
            )


def _is_widened(winner: Row, layout: Layout) -> bool:
    """Whether the winner's pre-tokenizer has other regexes than the tokenizer that it extends."""
    files = (layout.variant(winner.variant).tokenizer, layout.corpus.base_folder / TOKENIZER)
    if not all(file.exists() for file in files):  # A shared sweep may lack these files.
        return winner.has("unwidened_fertility")
    ours, theirs = (patterns_in(json.loads(file.read_text("utf-8-sig"))) for file in files)
    return ours != theirs
