"""Prepare in-memory text for the Python API, and reword messages for that API's callers."""

import logging
import re
import shlex
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import yaml

from toksweep.config import limits
from toksweep.config.load import Settings
from toksweep.config.schema import Config
from toksweep.corpus.census import Census
from toksweep.corpus.cutting import Cutting
from toksweep.corpus.defaults import settled
from toksweep.corpus.marking import UnitFinder
from toksweep.errors import InputError
from toksweep.reading.sources import Record
from toksweep.store.corpus import Inventory, line_batches

_SOURCE = "the given text"
# Matches `--set KEY=VALUE` in a message. The value may hold quotes, and ends before any punctuation
# that belongs to the sentence.
_SET_OPTION = r"""--set (?:'[^']*'|"[^"]*"|[^\s'"])+?(?=[.,)]*(?:\s|$))"""
_SET_OPTIONS = re.compile(rf"{_SET_OPTION}(?: {_SET_OPTION})*")


def config_for(records: Sequence[str], settings: Settings) -> Config:
    """Build the config for these records, and log the kind of unit if it had to be guessed."""
    config, notice = settled(settings=settings, texts=records)
    if notice:
        # Log at warning level, because Python hides lower levels by default.
        logging.getLogger("toksweep").warning(in_keywords(notice))
    return config


def marked_lines(config: Config, records: Iterable[str]) -> tuple[list[str], Inventory]:
    """Prepare in-memory records for training, as a sweep would, but hold none of them out.

    Returns the lines with their unit boundaries marked, and the inventory of their units. Warnings
    are issued as Python warnings.
    """
    finder, cutting, census = UnitFinder(config), Cutting(), Census(_SOURCE)
    lines = chain.from_iterable(
        cutting.lines(record, finder.mark(record), finder) for record in _checked(records)
    )
    marked: list[str] = []
    for batch in line_batches(lines):
        census.add("train", batch)
        marked += (line.marked for line in batch)
    if not marked:
        raise InputError(f"{_SOURCE} holds no unit. Give at least one line that is not blank.")
    finder.require_a_match()
    for warning in [*finder.warnings(), *census.warnings(config)]:
        # Stacklevel=4 points at the caller of toksweep.train.
        warnings.warn(in_keywords(warning), stacklevel=4)
    return marked, census.inventory(config)


def in_keywords(message: str) -> str:
    """Rewrite the `--set` options and config keys in a message as Python keyword arguments."""
    message = re.sub(r"--set units\.kind=(\w+)", r'units="\1"', message)
    message = re.sub(r"--set preprocess=(\w+)", r'preprocess=["\1"]', message)
    message = re.sub(
        r"(?:(?<=set )|--set )extend\.widen=(\w+)", lambda m: f"widen={m[1].title()}", message
    )
    message = re.sub(r"--set (?:corpus\.(gold)|extend\.(add|base))=", r"\1\2=", message)
    message = re.sub(r"^(?:corpus\.(gold)|extend\.(widen)|model\.(task)):", r"\1\2\3:", message)
    message = re.sub(r"--set '(special_tokens=.*)'", r"\1", message)
    message = re.sub(r"\bsweep\.(algorithm|vocab_size)s\b", r"\1", message)
    return re.sub(r"\bsweep\.(strateg|librar)ies\b", r"\1y", message)


def in_settings(message: str) -> str:
    """Rewrite the `--set KEY=VALUE` options in a message as `settings=` for `toksweep.run`."""

    def reworded(options: re.Match[str]) -> str:
        try:
            pairs = (word.split("=", 1) for word in shlex.split(options[0])[1::2])
            return f"settings={ {key: yaml.safe_load(value) for key, value in pairs} }"
        except (ValueError, yaml.YAMLError):
            # This is quoted text of the user's that only looks like an option.
            return options[0]

    return _SET_OPTIONS.sub(reworded, message)


def _checked(texts: Iterable[str]) -> Iterator[Record]:
    for number, text in enumerate(texts, 1):
        record = Record(text, _SOURCE, number)
        if len(text) > limits.LINE_CHARACTERS:
            raise InputError(
                f"{record.place}: over {limits.LINE_CHARACTERS:,} characters. "
                "Give it as several lines."
            )
        yield record
