"""Check what the schema's types cannot: settings that contradict each other or cannot work."""

import re
from collections import Counter
from importlib.util import find_spec

from toksweep.config import limits
from toksweep.config.objectives import BOUNDARY_METRICS, EXTENSION_METRICS, LM_BITS
from toksweep.config.schema import PATH_KEYS, Config, Corpus, Extend, ReplaceStep
from toksweep.errors import InputError, excerpt
from toksweep.units import word_patterns
from toksweep.units.components import normalizer, replace_regex
from toksweep.units.kinds import HIDING_CODES
from toksweep.units.markers import ESCAPE, RESERVED
from toksweep.units.roles import added_length


def check(config: Config) -> None:
    name = config.name
    if (
        not re.fullmatch(r"[^./\\][^/\\]*", name)
        or not name.replace("\u200d", "").replace("\u200c", "").isprintable()
        or len(name.encode()) > 200
    ):
        raise InputError(f"name: {excerpt(name)} cannot name a folder. Try --set name=my-sweep")
    _check_corpus(config.corpus)
    _check_units(config)
    _check_patterns(config)
    _check_word_pattern(config.sweep.word_pattern)
    _check_special_tokens(config.special_tokens)
    _check_grid(config)
    _check_extend(config)
    check_select(config, confirmed=config.confirm.enabled)
    if config.confirm.width % 8:
        raise InputError("confirm.width: it must be a multiple of 8.")


def check_select(config: Config, *, confirmed: bool) -> None:
    """Check that the winner can be chosen as `select` and `model` ask.

    `confirmed` says whether the sweep trains language models, which some metrics need.
    """
    select, model = config.select, config.model
    if model.context and model.context <= added_length(config.syntax.special_tokens, model.task):
        raise InputError(f"model.context: the task's own tokens fill {model.context}. Raise it.")
    for metric, bounds in select.require.items():
        if bounds and bounds.min is not None and bounds.max is not None and bounds.min > bounds.max:
            raise InputError(f"select.require.{metric}: min is above max. Swap them.")
    needs = {
        LM_BITS: (confirmed, "a trained model. Run with --set confirm.enabled=true"),
        "overflow_rate": (config.model.context, "a context. Add --set model.context=512"),
        "embedding_share": (config.model.parameters, "a size. Add --set model.parameters=1000000"),
        **dict.fromkeys(
            ("parity", "worst_coverage"),
            (
                config.corpus.has_groups,
                "groups. Run with --set corpus.group=file, or name a column",
            ),
        ),
        **dict.fromkeys(
            EXTENSION_METRICS, (config.extend.base, "a base. Run with --set extend.base=NAME")
        ),
        "retention": (config.extend.keep, "text to keep. Run with --set extend.keep=FILE"),
        **dict.fromkeys(
            BOUNDARY_METRICS,
            (config.corpus.gold, "true boundaries. Run with --set corpus.gold=FILE"),
        ),
    }
    for metric in (select.objective, *filter(select.require.get, select.require)):
        is_there, needed = needs.get(metric, (True, ""))
        if not is_there:
            raise InputError(f"select: {metric} needs {needed}")


def check_extras(config: Config) -> None:
    """Check that the optional packages that this config needs are installed."""
    if config.confirm.enabled and find_spec("torch") is None:
        raise InputError(
            "confirm.enabled needs PyTorch. Install the lm extra: "
            "pip install '.[lm]' in a clone of toksweep, or pip install torch"
        )


def _check_corpus(corpus: Corpus) -> None:
    if corpus.path and corpus.generator:
        raise InputError("corpus: it has both a path and a generator. Remove one.")
    _check_reading(corpus, "corpus")
    if corpus.sources:
        _check_sources(corpus)
        _check_weights(corpus)
    if corpus.balance and not corpus.has_groups:
        raise InputError(
            "corpus.balance weights groups, and there are none. "
            "Name them with --set corpus.group=file or a column, or remove corpus.balance."
        )


def _check_reading(corpus: Corpus, key: str) -> None:
    if corpus.separator is not None and (len(corpus.separator) != 1 or corpus.separator in '"\r\n'):
        raise InputError(f'{key}.separator: give one character, such as ";" or "\\t".')
    try:
        b"a".decode(corpus.encoding or "utf-8", "ignore")
    except (LookupError, ValueError):
        raise InputError(
            f"{key}.encoding: {excerpt(corpus.encoding)} is unknown. "
            "Use a Python codec name such as utf-8, cp1252 or shift_jis."
        ) from None


def _check_sources(corpus: Corpus) -> None:
    if corpus.path:
        raise InputError(
            "corpus.sources and corpus.path (or --corpus) are both given. Make those files one of "
            "the sources, or remove corpus.sources."
        )
    ways_out = {
        **{key: f"Give each source its own {key} files instead." for key in PATH_KEYS},
        "group": "Each source is a group already, so remove corpus.group.",
        "generator": "Remove one of them.",
    }
    for key, way_out in ways_out.items():
        if getattr(corpus, key):
            raise InputError(f"corpus.sources and corpus.{key} are both given. {way_out}")
    if len(corpus.sources) > limits.GROUPS:
        raise InputError(f"corpus.sources: over {limits.GROUPS} sources. Merge some of them.")
    for name, source in corpus.by_source.items():
        if not name.strip():
            raise InputError("corpus.sources: a source has an empty name. Give it one.")
        if not source.path:
            raise InputError(f"corpus.sources.{name} has no path. Name a file, a folder or a glob.")
        _check_reading(source, f"corpus.sources.{name}")


def _check_weights(corpus: Corpus) -> None:
    for name, source in corpus.sources.items():
        if source.weight is not None and source.weight <= 0:
            raise InputError(
                f"corpus.sources.{name}.weight is {source.weight:g}, and must be above 0. "
                "To leave this source out, remove it."
            )
    if not corpus.weights:
        return
    if unweighted := [name for name in corpus.sources if name not in corpus.weights]:
        raise InputError(
            f"corpus.sources.{unweighted[0]} has no weight, although other sources have. Give "
            "every source a weight, or none to mix them by their sizes."
        )
    if corpus.balance:
        raise InputError(
            "corpus.balance and the weights of corpus.sources both set each source's share of the "
            "text. Remove one of them."
        )


def _check_extend(config: Config) -> None:
    extend = config.extend
    if not extend.base:
        if extend.keep or extend.add != Extend.add:
            raise InputError("extend: name the tokenizer to extend, with --set extend.base=NAME")
        return
    if not 0 < len(extend.add) <= limits.VARIANTS:
        raise InputError(f"extend.add: list from 1 to {limits.VARIANTS:,} sizes, or say auto.")
    unusable = {
        "preprocess": (config.preprocess, "keeps its base's normalizer"),
        "confirm.enabled": (config.confirm.enabled, "is not for a model trained from scratch"),
        "corpus.balance": (config.corpus.balance, "learns from the text as it is"),
    }
    for key, (is_set, reason) in unusable.items():
        if is_set:
            raise InputError(f"{key}: an extension {reason}. Remove it, or extend.base.")


def _check_grid(config: Config) -> None:
    grid = config.sweep
    variants = 1
    for axis in ("strategies", "algorithms", "libraries", "vocab_sizes"):
        values = getattr(grid, axis)
        if not values and not (axis == "strategies" and grid.kmers):
            raise InputError(f"sweep.{axis} is empty. List at least one.")
        variants *= 4 if isinstance(values, str) else len(set(values))
    if variants > limits.VARIANTS:
        raise InputError(
            f"sweep: {variants:,} variants, and the limit is {limits.VARIANTS:,}. List fewer sizes."
        )


def _check_units(config: Config) -> None:
    units = config.units
    for setting, kind in (("delimiter", "delimited"), ("pattern", "pattern")):
        if getattr(units, setting) is not None and config.syntax.kind != kind:
            raise InputError(
                f"units.{setting} has no effect on kind {config.syntax.kind}. "
                f"Remove it, or use --set units.kind={kind}"
            )
    if units.kind == "pattern" and not units.pattern:
        raise InputError("units.kind is pattern, but units.pattern is empty. Give the pattern.")
    if units.delimiter == "":
        raise InputError("units.delimiter is empty. For single characters use kind characters.")
    if reserved := set(config.syntax.delimiter) & set(ESCAPE + HIDING_CODES):
        raise InputError(
            f"units.delimiter: {excerpt(units.delimiter)} cannot work, since toksweep reserves "
            f"U+{ord(min(reserved)):04X}. Turn it into another delimiter with a replace step."
        )


def _check_patterns(config: Config) -> None:
    replaced = [step.replace for step in config.preprocess if isinstance(step, ReplaceStep)]
    patterns = [("preprocess.replace.pattern", replace.pattern) for replace in replaced]
    if config.units.pattern:
        patterns.append(("units.pattern", config.units.pattern))
    patterns.append(("sweep.word_pattern", word_patterns.pattern_of(config.sweep.word_pattern)))
    for key, pattern in patterns:
        if not 0 < len(pattern) <= limits.PATTERN_CHARACTERS:
            raise InputError(f"{key}: it must have 1 to {limits.PATTERN_CHARACTERS:,} characters.")
        try:
            normalizer([replace_regex(pattern, ""), replace_regex(f"(?:{pattern})", "")])
        except Exception as error:  # tokenizers raises nothing narrower
            cause = re.sub(r" at line \d+ column \d+", "", str(error))
            raise InputError(
                f"{key}: {excerpt(pattern)} is not a valid pattern ({cause}). "
                "The syntax is Oniguruma's, as in Ruby."
            ) from None


def _check_word_pattern(setting: str) -> None:
    if character := word_patterns.unmatched_character(word_patterns.pattern_of(setting)):
        raise InputError(
            f"sweep.word_pattern: {excerpt(setting)} does not always match {character!r}, and "
            "tiktoken drops the text that a pattern leaves out. "
            f"Use {' or '.join(word_patterns.NAMED)}, or a regular expression that matches all "
            r"text, such as one that ends in |[\s\S]"
        )


def _check_special_tokens(tokens: list[str]) -> None:
    for token, count in Counter(tokens).items():
        if count > 1:
            raise InputError(f"special_tokens: {excerpt(token)} is listed twice. Keep one.")
        if not token or re.search(rf"[\s{RESERVED}]|<0x", token):
            raise InputError(
                f"special_tokens: {excerpt(token)} is empty, or holds whitespace, <0x or one of "
                f"{RESERVED}. Rename it."
            )
