"""The verdict's sentences about using the winner: its runtimes and its special tokens."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

from toksweep.config.chat_template import has_assistant_mask
from toksweep.config.schema import Config
from toksweep.runtimes import RUNTIMES, obstacles
from toksweep.selection.choose import Ranking, choose
from toksweep.store.choice import TOKENIZER
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.store.verdict import Suggestion, Verdict
from toksweep.units.word_patterns import NAMED, pattern_of
from toksweep.wording import more_or_fewer


def with_serving(
    verdict: Verdict, ranking: Ranking, winner: Row, config: Config, layout: Layout
) -> Verdict:
    """Add to the verdict which runtimes, such as tiktoken, can run the winner.

    If a runtime cannot, the verdict also says how to get a tokenizer that it can run.
    """
    # A sweep can be shared without its tokenizers, and then there is nothing to run.
    if not (saved := _saved(winner, layout)):
        return verdict
    blocked = obstacles(saved)
    steps: list[str] = []
    servable = None
    if blocked and (other := _best_that_runs_everywhere(ranking, layout)):
        tokens = more_or_fewer(other["fertility"], winner["fertility"], "tokens")
        step = (
            f"If you need {' or '.join(blocked)}, take {other.variant}. Compared with the winner, "
            f"it needs {tokens}."
        )
        steps, servable = [step], Suggestion(other.variant, step, ["--variant", other.variant])
    elif blocked:
        ways = _how_to_get_one(ranking, config, layout)
        steps = [f"If you need {' or '.join(blocked)}, {way}" for way in ways]
    return replace(
        verdict,
        findings=[
            *verdict.findings,
            *_about_special_tokens(saved, config),
            _where_it_runs(blocked),
        ],
        next_steps=[*verdict.next_steps, *steps],
        warnings=[*verdict.warnings, *_about_the_mask(config)],
        servable=servable,
    )


def _saved(row: Row, layout: Layout) -> str | None:
    file = layout.variant(row.variant).tokenizer
    return file.read_text("utf-8") if file.exists() else None


def _where_it_runs(blocked: Mapping[str, str]) -> str:
    *others, last = ["transformers", *(name for name in RUNTIMES if name not in blocked)]
    said = (
        f"The winner runs in {', '.join(others)} and {last}"
        if others
        else f"The winner runs in {last}"
    )
    if not blocked:
        return f"{said}."
    reasons = " and ".join(dict.fromkeys(blocked.values()))
    return f"{said}, but not in {' or '.join(blocked)}, because {reasons}."


def _best_that_runs_everywhere(ranking: Ranking, layout: Layout) -> Row | None:
    """Return the best variant that meets the constraints and runs in tiktoken and llama.cpp.

    Only the best byte-level BPE variant is tested, because all byte-level BPE variants of a sweep
    have the same pre-tokenizer. Returns None if that variant does not run in both.
    """
    best = choose(list(filter(_is_byte_level_bpe, ranking.qualified)), ranking.select).winner
    saved = best and _saved(best, layout)
    return best if saved and not obstacles(saved) else None


def _is_byte_level_bpe(row: Row) -> bool:
    return (row.strategy, row.algorithm) == ("bytelevel", "bpe")


def _how_to_get_one(ranking: Ranking, config: Config, layout: Layout) -> Iterator[str]:
    """Advise how to get a tokenizer that runs in both tiktoken and llama.cpp.

    The advice completes a sentence that starts like "If you need tiktoken, ...".
    """
    if config.extend.base:
        base = layout.corpus.base_folder / TOKENIZER
        if base.exists() and not obstacles(base.read_text("utf-8-sig")):
            yield "run again with --set extend.widen=false"
        return
    settings = []
    if not any(map(_is_byte_level_bpe, ranking.candidates)):
        settings.append("sweep.strategies=bytelevel")
        settings += [] if "bpe" in config.sweep.algorithms else ["sweep.algorithms=bpe"]
    if pattern_of(config.sweep.word_pattern) not in NAMED.values():
        settings.append("sweep.word_pattern=qwen35")
    if config.preprocess:
        settings.append("'preprocess=[]'")
    if settings:
        if config.select.require.get("known_split_rate"):
            settings.append("select.require.known_split_rate=null")
        cost = "accept that tokens may cut units, and " if config.units.kind != "text" else ""
        yield f"{cost}run again with --set {' --set '.join(settings)}"
    elif not any(map(_is_byte_level_bpe, ranking.qualified)):
        name = next(filter(_is_byte_level_bpe, ranking.candidates)).variant
        yield (
            f"take {name}, although it breaks the constraints in select.require. To export it, "
            f"run toksweep best with --variant {name} --write DIR"
        )


def _about_special_tokens(saved: str, config: Config) -> Iterator[str]:
    """Name the special tokens that the winner has in addition to those in the user's config.

    If the winner has a chat template, all of its special tokens are named.
    """
    if config.extend.base:
        return
    tokens = [token["content"] for token in json.loads(saved)["added_tokens"]]
    if config.model.chat_template:
        yield f"The winner has the chat template, and the special tokens {' '.join(tokens)}."
    elif added := [token for token in tokens if token not in config.special_tokens]:
        yield f"The winner has special tokens that it needs besides yours: {' '.join(added)}"


def _about_the_mask(config: Config) -> Iterator[str]:
    if config.model.chat_template and not has_assistant_mask(config):
        yield (
            "the chat template does not mark the assistant's replies, so the mask for training "
            "only on those replies is empty. Put {% generation %} and {% endgeneration %} around "
            "each reply in the template."
        )
