"""The public Python API. Imports wait until they are needed, so that the command starts fast."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toksweep.errors import InputError, explained_os_errors

if TYPE_CHECKING:
    import pandas

AnyPath = str | PathLike[str]


def run(
    config: AnyPath | None = None,
    *,
    corpus: AnyPath | Sequence[AnyPath] = (),
    out: AnyPath = "results",
    settings: Mapping[str, Any] | None = None,
    cores: int | None = None,
) -> Path:
    """Run a sweep, as `toksweep run` does but silently, and return its folder.

    `settings` maps dotted keys to values, like `--set`: `{"sweep.vocab_sizes": [512, 1024]}`.
    """
    from toksweep.config.load import load_config
    from toksweep.run.launch import launch
    from toksweep.run.start import started

    paths = [corpus] if isinstance(corpus, str | PathLike) else corpus
    with explained_os_errors():
        loaded = load_config([Path(config)] if config else [], [fspath(p) for p in paths], settings)
        with started(loaded, Path(out)) as request:
            if error := launch(request, cores=cores).error:
                raise error
    return request.layout.folder


def load_leaderboard(sweep: AnyPath) -> pandas.DataFrame:
    """A finished sweep's leaderboard, best first, with one row for each variant."""
    import pandas

    from toksweep.store.manifest import Results

    file = Results.open(Path(sweep)).layout.leaderboard
    sizes = dict.fromkeys(("requested_size", "vocab_size"), "Int64")
    texts = dict.fromkeys(("algorithm", "library", "reason"), str)
    return pandas.read_csv(file, dtype=sizes, converters=texts)


def measure(
    tokenizer: Any,
    lines: Iterable[str],
    *,
    units: str | Mapping[str, Any] = "delimited",
    train: Iterable[str] | None = None,
    preprocess: Sequence[Any] = (),
) -> dict[str, float]:
    """Every metric of any tokenizer on `lines`.

    `tokenizer` is a path to a tokenizer.json or .model file, a hub name, or a tokenizer object of
    `tokenizers`, `transformers` or `sentencepiece`. `units` is a kind, or the config's `units`
    section. `train` gives the known units and the token counts for bits; without it `lines`
    serve, and the bits are no longer held-out. `preprocess` is what the tokenizer is meant to do
    to the text, as in the config.
    """
    from toksweep.config.load import load_config
    from toksweep.measure.standalone import measure_lines

    if isinstance(lines, str | PathLike) or isinstance(train, str | PathLike):
        raise InputError(
            "measure takes lines, not one string or a path. Pass a list or an open file."
        )
    section = {"kind": units} if isinstance(units, str) else dict(units)
    with explained_os_errors():
        config = load_config(settings={"units": section, "preprocess": list(preprocess)})
        return measure_lines(tokenizer, config, lines, train)
