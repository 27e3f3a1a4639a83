"""Layer the defaults, config files and command-line settings into one checked Config."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from toksweep.config.chat_template import with_defaults_of_chat
from toksweep.config.checks import check
from toksweep.config.choices import (
    AUTO,
    COMPRESSION_SUFFIXES,
    FASTEST,
    FORMAT_OF_SUFFIX,
    TEXT_STRATEGIES,
)
from toksweep.config.convert import convert, plain
from toksweep.config.migrations import migrated_file
from toksweep.config.objectives import EFFECTIVE_FERTILITY, NGRAM_BITS_PER_BYTE
from toksweep.config.paths import anchored, refuse_text, sweep_name
from toksweep.config.scale import sample_mb_for
from toksweep.config.schema import Config, Generator, storable
from toksweep.config.uri import redacted
from toksweep.config.yaml_text import parse_yaml
from toksweep.errors import InputError, excerpt
from toksweep.version import FORMAT_VERSION

Settings = Mapping[str, Any]  # dotted key to value

# `--set` takes these keys' values as they are typed, since YAML would misread the usual ones: `|`,
# `#`, `[a-z]+`, `*.txt`.
_LITERAL_KEYS = (
    *("name", "units.delimiter", "units.pattern", "corpus.separator"),
    *("corpus.sheet", "corpus.group", "corpus.keep_together", "extend.base", "extend.keep"),
    *("sweep.word_pattern", "model.chat_template"),
)
# The defaults that differ when `units.kind` is `text`. They also replace a null.
_TEXT_DEFAULTS = {
    "sweep.strategies": TEXT_STRATEGIES,
    "sweep.libraries": [FASTEST],
    "sweep.max_token_units": 24,
    "select.objective": NGRAM_BITS_PER_BYTE,
}
_CUTS = "select.require.known_split_rate"
# These are taken as typed too, unless they start with `[`.
_ONE_OR_A_LIST = ("corpus.path", "corpus.column")
_CORPUS_SUFFIXES = {*FORMAT_OF_SUFFIX, *COMPRESSION_SUFFIXES} - {".json"}  # A config may be JSON.


def load_config(
    files: Sequence[Path] = (), corpus: Sequence[str] = (), settings: Settings | None = None
) -> Config:
    """Build and check a Config from config files, `--corpus` paths and `--set` settings.

    A later file overrides an earlier one, and the command line overrides all files.
    """
    data: dict[str, Any] = {}
    for file in files:
        data = _merged(data, {"name": file.stem, **_read(file)})
    settings = dict(settings or {})
    if corpus:
        settings["corpus.path"] = list(corpus)
    config = with_settings(convert(Config, data), settings)
    if not files and "name" not in settings and config.corpus.path:
        config = replace(config, name=sweep_name(config.corpus.path[0]))
    elif not files and "name" not in settings and config.corpus.sources:
        config = replace(config, name="sources")
    if not (config.corpus.path or config.corpus.sources or config.corpus.generator):
        config = replace(config, corpus=replace(config.corpus, generator=Generator()))
    given = given_keys(files, settings)
    config = _with_defaults_of_kind(config, given)
    if config.extend.base:
        config = _with_defaults_of_extension(config, given)
    config = with_defaults_of_chat(config, lists_tokens="special_tokens" in given)
    if "training.sample_mb" not in given:
        config = replace(config, training=replace(config.training, sample_mb=sample_mb_for(config)))
    if config.select.follow_model is None:
        follows = "select.objective" not in given
        config = replace(config, select=replace(config.select, follow_model=follows))
    check(config)
    return config


def given_keys(files: Sequence[Path], settings: Settings) -> set[str]:
    """The dotted keys that the user set, including any that were set to their default value."""
    values = dict(pair for layer in (*map(_read, files), settings) for pair in dotted(layer))
    return {key for key, value in values.items() if value is not None}


def _with_defaults_of_kind(config: Config, given: set[str]) -> Config:
    units = config.units
    if units.kind == AUTO and (units.pattern is not None or units.delimiter is not None):
        implied = "delimited" if units.pattern is None else "pattern"
        return replace(config, units=replace(units, kind=implied))
    if units.kind != "text":
        return config
    if not any(key.startswith(_CUTS) for key in given):
        require = {m: b for m, b in config.select.require.items() if m != "known_split_rate"}
        config = replace(config, select=replace(config.select, require=require))
    return with_settings(config, {k: v for k, v in _TEXT_DEFAULTS.items() if k not in given})


def _with_defaults_of_extension(config: Config, given: set[str]) -> Config:
    """Adjust the defaults for a sweep that adds tokens to a pretrained tokenizer.

    Such a sweep does not search for a vocabulary size, and has only the special tokens and
    constraints that the user set. If the pretrained tokenizer cuts units or drops text, so does
    every variant, and the default constraints would rule them all out.
    """
    require = {
        metric: bounds
        for metric, bounds in config.select.require.items()
        if any(key.startswith(f"select.require.{metric}") for key in given)
    }
    objective = config.select.objective if "select.objective" in given else EFFECTIVE_FERTILITY
    # The default tolerance is wider here, because each added entry costs a pretrained model a new
    # embedding that it must learn.
    tolerance = config.select.tolerance if "select.tolerance" in given else 0.01
    return replace(
        config,
        special_tokens=config.special_tokens if "special_tokens" in given else [],
        select=replace(config.select, objective=objective, tolerance=tolerance, require=require),
        sweep=replace(config.sweep, vocab_sizes="grid", quick=False),
    )


def dotted(data: Settings, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Flatten nested settings: `{"a": {"b": 1}}` gives `("a.b", 1)`."""
    for key, value in data.items():
        if isinstance(value, dict) and value:
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def with_settings(config: Config, settings: Settings) -> Config:
    """A copy of the config with these settings. Relative paths start from the current folder."""
    data = plain(config)
    for key, value in settings.items():
        *parents, last = key.split(".")
        layer = {last: _with_lists(value)}
        for parent in reversed(parents):
            layer = {parent: layer}
        section, layer = data, anchored(layer, Path.cwd())
        for parent in parents:
            if not isinstance(section.get(parent), dict):
                section[parent] = {}
            section, layer = section[parent], layer[parent]
        section[last] = layer[last]
        names_files = key == "corpus.path" or (key.startswith("corpus.sources") and value)
        if names_files and isinstance(data["corpus"], dict):
            data["corpus"]["generator"] = None
    updated: Config = convert(Config, data)
    return updated


def _with_lists(value: Any) -> Any:
    """Turn the sets and arrays that a Python caller may pass into lists.

    A set is sorted, because its order differs from run to run.
    """
    if isinstance(value, Mapping):
        return {key: _with_lists(item) for key, item in value.items()}
    if isinstance(value, Set):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else value


def parse_settings(assignments: Sequence[str]) -> dict[str, Any]:
    """Parse `--set` arguments, each of the form `dotted.key=value` with the value in YAML."""
    settings = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        key = key.strip()
        if not key or not equals:
            raise InputError(f"--set {excerpt(redacted(assignment))}: write it as KEY=VALUE.")
        quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
        like = re.sub(r"^corpus\.sources\.[^.]+\.", "corpus.", key)
        literal = like in _LITERAL_KEYS or (like in _ONE_OR_A_LIST and not text.startswith("["))
        as_is = literal and not quoted and text != "null"
        settings[key] = text if as_is else parse_yaml(text, f"--set {key}")
    return settings


def _read(file: Path) -> dict[str, Any]:
    refuse_text(file)
    if not file.is_file():
        raise InputError(f"{file}: no such config file. Check the path.")
    if file.suffix.lower() in _CORPUS_SUFFIXES:
        raise InputError(f"{file} looks like a corpus, not a config. Use: --corpus {file}")
    is_utf16 = file.read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = file.read_text("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}, line {line}: not valid utf-8. Save it as UTF-8.") from None
    data = parse_yaml(text, str(file)) or {}
    try:
        if isinstance(data, dict):
            data = anchored(migrated_file(data), file.absolute().parent)
        convert(Config, data)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    return dict(data)


def _merged(base: dict[str, Any], layer: dict[str, Any]) -> dict[str, Any]:
    both = {k for k, v in layer.items() if isinstance(v, dict) and isinstance(base.get(k), dict)}
    return base | layer | {key: _merged(base[key], layer[key]) for key in both}


def config_text(config: Config) -> str:
    """The config as YAML, with its format version and without credentials."""
    data = storable(config) | {"format_version": FORMAT_VERSION}
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True)
