"""The public Python API. Functions import what they need, so that the command starts quickly."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toksweep.errors import InputError, SweepError, excerpt, explained_os_errors, printable

if TYPE_CHECKING:
    import pandas
    import tokenizers

    from toksweep.measuring.comparison import Comparison

AnyPath = str | PathLike[str]


def train(
    text_or_lines: str | Iterable[str],
    vocab_size: int = 1000,
    *,
    units: str | Mapping[str, Any] = "auto",
    strategy: str | None = None,
    algorithm: str = "bpe",
    library: str = "tokenizers",
    preprocess: Sequence[Any] = (),
    special_tokens: Sequence[str] = ("<pad>", "<unk>", "<s>", "</s>"),
    task: str | None = None,
) -> tokenizers.Tokenizer:
    """Train one tokenizer on all of the text, with no sweep and no files.

    >>> train("A:1 B:2 C:3 A:1 B:2 D:4", 300).encode("A:1 B:2").tokens
    ['▁A:1▁B:2']

    The keywords have the same meaning as in a config file, where `task` is `model.task`. `units` is
    a value of `units.kind`, or a dict of the whole `units` section. The default `strategy` is
    `bytelevel` for prose and code, and otherwise `atomic`.
    """
    from tokenizers import Tokenizer

    from toksweep.corpus.in_memory import config_for
    from toksweep.export.task import for_task
    from toksweep.reading.in_memory import given_records
    from toksweep.training.in_memory import train_tokenizer

    strategies = None if strategy is None else [strategy]
    grid = {"strategies": strategies, "algorithms": [algorithm], "libraries": [library]}
    settings = _syntax_settings(units, preprocess) | {"special_tokens": special_tokens}
    settings |= {"sweep": grid | {"vocab_sizes": [vocab_size]}, "model.task": task}
    with _errors_in_keywords():
        records = given_records(text_or_lines)
        config = config_for(records, settings)
        saved = train_tokenizer(config, records, int(vocab_size))
    return Tokenizer.from_str(for_task(saved, config))


def extend(
    base: Any,
    text_or_lines: str | Iterable[str],
    add: int = 1000,
    *,
    units: str | Mapping[str, Any] = "auto",
    widen: bool | None = None,
) -> tokenizers.Tokenizer:
    """Continue a pretrained tokenizer's training on the text. Every old id keeps its meaning.

    `base` is a path, a hub name or a tokenizer object, and is not changed. The result has `add` new
    entries. If the text is too small for that many, it has fewer, and a warning says so. `units` is
    as for `train`. `widen` says whether to change the regex that splits text into words, so that it
    keeps the words of your text whole.
    """
    from tokenizers import Tokenizer

    from toksweep.corpus.in_memory import config_for
    from toksweep.reading.in_memory import given_records
    from toksweep.training.extension.learning import extend_tokenizer

    with _errors_in_keywords():
        records = given_records(text_or_lines)
        config = config_for(records, _syntax_settings(units, ()) | {"extend.widen": widen})
        saved = extend_tokenizer(config, base, records, add)
    return Tokenizer.from_str(saved)


def prune(
    base: Any, text_or_lines: str | Iterable[str], size: int | None = None
) -> tokenizers.Tokenizer:
    """Remove the entries of a pretrained tokenizer that the text does not need.

    `base` is a path, a hub name or a tokenizer object, and is left as it is. The pruned tokenizer
    splits the given text into the same tokens as before, and can still encode any other text. If
    `size` is given, only that many of the most useful entries are kept. Token ids change, so pass
    the result to `adapt` to get a matching model.
    """
    from tokenizers import Tokenizer

    from toksweep.pruning.pruner import Pruner
    from toksweep.reading.in_memory import given_records

    with explained_os_errors():
        records = given_records(text_or_lines)
        pruner = Pruner(base, size)
    saved = pruner.saved_for(pruner.count(records))
    for warning in pruner.warnings:
        warnings.warn(printable(warning), stacklevel=2)
    return Tokenizer.from_str(saved)


def adapt(model: AnyPath, tokenizer: Any, out: AnyPath) -> Path:
    """Write a copy of a pretrained model that works with another tokenizer, and return its folder.

    `model` is a folder or a hub name. `tokenizer` is a path, a hub name or a tokenizer object, such
    as one from `prune`, `extend` or `train`. `out` must be a new or an empty folder.

    An entry that the model already has keeps its embedding. A new entry starts at the mean of the
    embeddings of the old tokens that spell its text.
    """
    from toksweep.adapting import require_extras

    require_extras()
    from toksweep.adapting.adapter import adapt_model

    folder = _folder(out, "out").expanduser()
    with explained_os_errors():
        adapted = adapt_model(model, tokenizer, folder)
    for warning in adapted.warnings:
        warnings.warn(printable(warning), stacklevel=2)
    return folder


def run(
    config: AnyPath | None = None,
    *,
    corpus: AnyPath | Iterable[AnyPath] | None = None,
    lines: str | Iterable[str] | None = None,
    out: AnyPath = "results",
    settings: Mapping[str, Any] | None = None,
    cores: int | str | None = None,
    progress: bool = False,
) -> Path:
    """Run a sweep, as `toksweep run` does, and return its folder.

    `corpus` names files. `lines` is the text itself, of which the sweep keeps a copy. `settings`
    maps dotted keys to values, like `--set`: `{"sweep.vocab_sizes": [512, 1024]}`. Warnings
    arrive through the `warnings` module, and nothing is printed without `progress`.
    """
    from toksweep.corpus.in_memory import in_settings
    from toksweep.pipeline.engine import Options
    from toksweep.pipeline.launch import launch
    from toksweep.pipeline.progress import SweepProgress
    from toksweep.pipeline.start import make_request, request_for_lines
    from toksweep.reading.in_memory import given_records
    from toksweep.store.choice import read_choice

    files, paths = list(map(Path, _paths(config, "config"))), _paths(corpus, "corpus")
    if paths and lines is not None:
        raise InputError("run got both corpus and lines. Pass one of them.")
    if cores not in (None, "all") and (not str(cores).isdecimal() or int(str(cores)) < 1):
        raise InputError(f"cores: {cores!r} cannot be used. Give at least 1, or None for all.")
    if not isinstance(settings, Mapping | None):
        raise InputError('settings: give a dict, such as {"sweep.vocab_sizes": [512, 1024]}.')
    folder = _folder(out, "out")
    options = Options(int(str(cores)) if str(cores).isdecimal() else None)
    with _errors_reworded(in_settings), ExitStack() as stack:
        if lines is None:
            request = make_request(files, paths, settings or {}, folder)
        else:
            copied = request_for_lines(files, given_records(lines), settings or {}, folder)
            request = stack.enter_context(copied)
        followers = (
            [stack.enter_context(SweepProgress(request, options)).follow] if progress else []
        )
        ending = launch(request, options, *followers)
        if ending.error:
            raise ending.error
    choice = read_choice(request.layout.best)
    doubts = choice.warnings if choice.variant else [f"No winner. {choice.why}", *choice.warnings]
    for warning in dict.fromkeys([*map(printable, doubts), *ending.warnings]):
        warnings.warn(warning, stacklevel=2)
    return request.layout.folder


def _folder(given: object, keyword: str) -> Path:
    if not isinstance(given, str | PathLike):
        raise InputError(f"{keyword}: {excerpt(given)} is not a path. Name a folder.")
    return Path(given)


def _paths(given: object, keyword: str) -> list[str]:
    if given is None:
        return []
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    paths = []
    for item in items:
        if not isinstance(item, str | PathLike):
            raise InputError(
                f"{keyword}: {excerpt(given)} is not a path. To pass the text itself: lines=..."
            )
        paths.append(fspath(item))
    return paths


def load_leaderboard(sweep: AnyPath) -> pandas.DataFrame:
    """Load a finished sweep's leaderboard as a DataFrame, with one row for each variant.

    The best variant comes first. The DataFrame's `attrs` hold the name of the `winner` and the
    verdict's `warnings`.
    """
    import pandas

    from toksweep.store.manifest import Results
    from toksweep.verdict.judge import judge

    results = Results.open(_folder(sweep, "sweep"))
    sizes = dict.fromkeys(("requested_size", "vocab_size"), "Int64")
    texts = dict.fromkeys(("algorithm", "library", "reason"), str)
    board = pandas.read_csv(results.layout.leaderboard, dtype=sizes, converters=texts)
    verdict = results.earlier_verdict or judge(results.rows, results.config, results.layout)
    board.attrs.update(winner=verdict.variant, warnings=verdict.warnings)
    return board


def measure(
    tokenizer: Any,
    lines: Iterable[str],
    *,
    units: str | Mapping[str, Any] = "auto",
    train: Iterable[str] | None = None,
    preprocess: Sequence[Any] = (),
) -> dict[str, float]:
    """Measure one tokenizer on `lines`, and return the figures that `compare` would give it.

    `tokenizer` is a path to a tokenizer.json or .model file, a hub name, or a tokenizer object of
    `tokenizers`, `transformers` or `sentencepiece`. `units` is a value of `units.kind`, or a dict
    of the config's `units` section. `preprocess` lists steps, as in the config, that are applied to
    the text before the tokenizer gets it.

    `train` is training text. It decides which units count as known, and it trains the n-gram models
    whose loss is reported in bits. Without `train`, those models are trained on `lines` and scored
    on the same lines, so the loss is too low.
    """
    comparison = _compared("measure", [tokenizer], lines, train, units, preprocess)
    return dict(comparison.compared[0].figures)


def compare(
    tokenizers: Iterable[Any] | Mapping[str, Any],
    lines: Iterable[str],
    *,
    units: str | Mapping[str, Any] = "auto",
    train: Iterable[str] | None = None,
    preprocess: Sequence[Any] = (),
    gold: AnyPath | Mapping[str, Any] | Iterable[Any] | None = None,
) -> pandas.DataFrame:
    """Measure and audit tokenizers on `lines`: one row for each, in the order given.

    Each tokenizer and option is as for `measure`. To name the tokenizers, pass them in a dict.
    `gold` gives the true boundaries within words, as a file like that of `corpus.gold` or as a dict
    such as `{"undoing": ["un", "do", "ing"]}`.

    The columns are the keys of `toksweep compare --json`, and `attrs` hold the `verdict`. A
    tokenizer that cannot be loaded gives a warning, and a row with its `error` and no figures.
    """
    import pandas

    from toksweep.verdict.comparison import advise

    comparison = _compared("compare", tokenizers, lines, train, units, preprocess, gold)
    for failed in comparison.failed:
        warnings.warn(printable(str(failed)), stacklevel=2)
    table = pandas.DataFrame(comparison.as_data())
    verdict = " ".join(advise(comparison).sentences)
    table.attrs.update(verdict=verdict, units=comparison.config.units.kind)
    return table


def _compared(
    function: str,
    tokenizers: Iterable[Any] | Mapping[str, Any],
    lines: Iterable[str],
    train: Iterable[str] | None,
    units: str | Mapping[str, Any],
    preprocess: Sequence[Any],
    gold: Any = None,
) -> Comparison:
    """Measure the tokenizers for `measure` or `compare`. Raises unless at least one works."""
    from toksweep.corpus.gold import read_gold
    from toksweep.corpus.in_memory import config_for
    from toksweep.measuring.comparison import Comparison, named, numbered
    from toksweep.reading.in_memory import given_records

    if not (given := named(tokenizers)):
        raise InputError("compare got no tokenizer. Pass a list of paths, hub names or objects.")
    if isinstance(lines, str | PathLike) or isinstance(train, str | PathLike):
        raise InputError(
            f"{function} takes lines, not one string or a path. Pass a list or an open file."
        )
    with _errors_in_keywords():
        texts, training = given_records(lines), None if train is None else given_records(train)
        config = config_for(training or texts, _syntax_settings(units, preprocess))
        comparison = Comparison(
            config,
            numbered(texts, "lines"),
            None if training is None else numbered(training, "train"),
            None if gold is None else read_gold(gold, config.syntax),
        )
        comparison.measure(given)
        if not comparison.compared:
            raise InputError(" ".join(map(str, comparison.failed)))
    return comparison


def _errors_in_keywords() -> AbstractContextManager[None]:
    from toksweep.corpus.in_memory import in_keywords

    return _errors_reworded(in_keywords)


@contextmanager
def _errors_reworded(reword: Callable[[str], str]) -> Iterator[None]:
    """Reword any toksweep error so that its advice suits a Python call, not the command line."""
    try:
        with explained_os_errors():
            yield
    except SweepError as error:
        error.args = (reword(str(error)),)
        raise


def _syntax_settings(units: str | Mapping[str, Any], preprocess: Sequence[Any]) -> dict[str, Any]:
    section = dict(units) if isinstance(units, Mapping) else {"kind": units}
    return {"units": section, "preprocess": preprocess}
