"""Choose the defaults that depend on the corpus: its held-out files, kind of unit and k-mers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from toksweep.config.choices import AUTO
from toksweep.config.convert import plain
from toksweep.config.load import Settings, given_keys, load_config, with_settings
from toksweep.config.schema import Config, Corpus, ReplaceStep
from toksweep.corpus.marking import UnitFinder
from toksweep.errors import InputError
from toksweep.reading.formats import format_by_name
from toksweep.reading.formats.fasta import holds_nucleotides
from toksweep.reading.own_splits import own_splits
from toksweep.reading.paths import is_source_code, main_files
from toksweep.reading.sources import Record, advice_for, read_files
from toksweep.units.openness import why_open
from toksweep.units.recognition import Recognised, distinct_parts, excerpts, recognise
from toksweep.wording import listed

_BY_FORMAT = {
    "fasta": Recognised("characters", "the corpus is FASTA"),
    "fastq": Recognised("characters", "the corpus is FASTQ"),
    "smi": Recognised("smiles", "the corpus is a .smi file"),
}
_NAMES = {"smiles": "SMILES atoms", "characters": "single characters"}
_USUAL_KMERS = (3, 4, 5, 6)
_MOST_CHARACTERS, _MOST_FILES = 500_000, 20  # how much is read to find the kind of unit
# A large but fixed set of units looks open-ended until much text has been read.
_MOST_CHARACTERS_IF_OPEN = 5_000_000


class Settled(NamedTuple):
    config: Config
    notice: str = ""  # what was chosen automatically and why, to tell the user


def settled(
    files: Sequence[Path] = (),
    corpus: Sequence[str] = (),
    settings: Settings | None = None,
    texts: Sequence[str] | None = None,
) -> Settled:
    """Load the config like `load_config`, and fill in the defaults that depend on the corpus.

    `texts` is the corpus, if it is in memory instead of in files.
    """
    config, notices = load_config(files, corpus, settings), []
    given = given_keys(files, settings or {})
    mains = {} if texts is not None else _main_files(config)
    if own := {key: paths for key, paths in _own_splits(mains).items() if key not in given}:
        config = _with_own_splits(config, own)
        mains, notices = _main_files(config), [_splits_notice(own)]
    sources = [
        _Source(name, replace(config, corpus=corpus), mains.get(name, []))
        for name, corpus in config.corpus.by_source.items()
    ]
    if config.units.kind == AUTO:
        found = _agreed([source.recognised(texts) for source in sources])
        chosen = {"units.kind": found.kind, "units.delimiter": found.delimiter}
        # Load again, so that settings the user left out get the defaults for this kind of unit.
        reloaded = load_config(files, corpus, {**(settings or {}), **chosen})
        config = replace(reloaded, corpus=config.corpus)
        notices.append(_notice(found))
    if config.sweep.kmers is None:
        are_bases = config.units.kind == "characters" and all(its.has_bases for its in sources)
        kmers = list(_USUAL_KMERS) if are_bases else []
        config = replace(config, sweep=replace(config.sweep, kmers=kmers))
    return Settled(config, " ".join(notices))


class _Source(NamedTuple):
    """One entry of `corpus.sources`, or the whole corpus if it lists no sources."""

    name: str
    config: Config
    files: list[Path]

    def recognised(self, texts: Sequence[str] | None) -> Recognised:
        form, _ = _main_format(self.config.corpus, self.files)
        with advice_for(self.name):
            return _BY_FORMAT.get(form) or _recognised(self.config, self.files, texts)

    @property
    def has_bases(self) -> bool:
        form, first_file = _main_format(self.config.corpus, self.files)
        if not first_file or form not in ("fasta", "fastq"):
            return False
        return holds_nucleotides(first_file, self.config.corpus, form)


def _main_files(config: Config) -> dict[str, list[Path]]:
    return {name: main_files(source) for name, source in config.corpus.by_source.items()}


def _own_splits(mains: dict[str, list[Path]]) -> dict[str, list[str]]:
    return {
        key.replace("corpus.", f"corpus.sources.{name}.") if name else key: paths
        for name, files in mains.items()
        for key, paths in own_splits(files).items()
    }


def _with_own_splits(config: Config, own: dict[str, list[str]]) -> Config:
    if not config.corpus.sources:
        return with_settings(config, own)
    # A source's name may hold a dot, so its keys cannot be set one by one.
    sources = plain(config.corpus)["sources"]
    for key, paths in own.items():
        name, split = key.removeprefix("corpus.sources.").rsplit(".", 1)
        sources[name][split] = paths
    return with_settings(config, {"corpus.sources": sources})


def _agreed(found: list[Recognised]) -> Recognised:
    """The kind of unit that was found in every source, or the kind `text` if the sources differ."""
    if len({(each.kind, each.delimiter) for each in found}) == 1:
        return found[0]
    return Recognised("text", "the sources do not share another kind of unit")


def _splits_notice(own: dict[str, list[str]]) -> str:
    names = listed([Path(path).name for paths in own.values() for path in paths])
    unset = " ".join(f"--set '{key}=[]'" for key in own)
    return f"The held-out text is the dataset's own {names} (to split the data afresh: {unset})."


def _recognised(config: Config, main: list[Path], texts: Sequence[str] | None) -> Recognised:
    if texts is None and config.corpus.generator:
        return Recognised("delimited", "it is made of generated instructions")
    if texts is None and not config.units.inventory and is_source_code(config.corpus, main):
        return Recognised("text", "it is source code")
    sample = _sample(config, main, texts, _MOST_CHARACTERS)
    found = recognise(_as_a_tokenizer_sees(excerpts(sample), config))
    if config.units.inventory:
        listed_units = Recognised("delimited", "units.inventory lists them")
        return listed_units if found.kind == "text" else found
    if found.kind == "delimited" and why_open(
        _as_a_tokenizer_sees(sample, config), found.delimiter
    ):
        sample = _sample(config, main, texts, _MOST_CHARACTERS_IF_OPEN)
        if reason := why_open(_as_a_tokenizer_sees(sample, config), found.delimiter):
            return Recognised("text", reason)
    return found


def _sample(
    config: Config, files: list[Path], texts: Sequence[str] | None, characters: int
) -> list[str]:
    """Read about `characters` characters of the corpus, and return the distinct lines.

    The corpus is `texts` if that is given, and otherwise `files`.
    """
    if texts is None:
        return distinct_parts(_starts_of_files(config, files, characters))
    spread = texts[:: sum(map(len, texts)) // characters + 1]
    return distinct_parts(_start_of(spread, characters))


def _starts_of_files(config: Config, files: list[Path], characters: int) -> Iterator[str]:
    files = files[:: (len(files) - 1) // _MOST_FILES + 1] if files else []
    corpus = config.corpus
    if corpus.group == "file":
        # Skip group labels, since labelling one file by name lists all the other files again.
        corpus = replace(corpus, group=None)
    for file in files:
        records = read_files([file], corpus)
        yield from _start_of((record.text for record in records), characters // len(files))


def _start_of(texts: Iterable[str], characters: int) -> Iterator[str]:
    for text in texts:
        yield text[:characters]
        if (characters := characters - len(text)) <= 0:
            return


def _as_a_tokenizer_sees(sample: list[str], config: Config) -> list[str]:
    """The sample after preprocessing, with special tokens replaced by spaces."""
    for token in config.syntax.special_tokens:
        sample = [text.replace(token, " ") for text in sample]
    # Skip regexes that repeat a group. They can backtrack for ever, and this is the main process,
    # which cannot be killed to stop them.
    steps = [
        step
        for step in config.preprocess
        if not (isinstance(step, ReplaceStep) and re.search(r"\)[+*{]", step.replace.pattern))
    ]
    if steps:
        config = replace(config, preprocess=steps)
        # Ignore a failing step here. It fails again when the corpus is read, with a line number.
        with suppress(InputError):
            finder = UnitFinder(config)
            return [config.syntax.unmark(finder.mark(Record(text, "", 0))) for text in sample]
    return sample


def _notice(found: Recognised) -> str:
    if found.kind == "text":
        return (
            f"This corpus is treated as ordinary text, because {found.reason}. A token may be "
            "part of a word, and each character counts as one unit. If words must stay whole, use "
            "--set units.kind=delimited"
        )
    between = f"the items between {repr(found.delimiter) if found.delimiter else 'spaces'}"
    return (
        f"The units of this corpus are {_NAMES.get(found.kind, between)}, because {found.reason}. "
        "A token may join units, but should never cut one. To treat the corpus as ordinary text, "
        "use --set units.kind=text"
    )


def _main_format(corpus: Corpus, files: list[Path]) -> tuple[str, Path | None]:
    """The file format that most of the corpus's bytes are in, and the first file in that format."""
    sizes: Counter[str] = Counter()
    first_files: dict[str, Path] = {}
    for file in files:
        form = corpus.format or format_by_name(file)
        sizes[form] += (size := file.stat().st_size)
        if size:
            first_files.setdefault(form, file)
    form = max(sizes, key=sizes.__getitem__, default="text")
    return form, first_files.get(form)
