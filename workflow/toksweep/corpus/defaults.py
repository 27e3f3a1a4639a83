"""Settings whose default depends on the corpus's format."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from toksweep.config.choices import AUTO
from toksweep.config.schema import Config, Corpus
from toksweep.reading.finding import main_files
from toksweep.reading.formats import format_by_name
from toksweep.reading.sequences import holds_nucleotides

_KINDS = {"fasta": "characters", "fastq": "characters", "smi": "smiles"}
_USUAL_KMERS = (3, 4, 5, 6)


def with_corpus_defaults(config: Config) -> Config:
    """Fill `units.kind` and `sweep.kmers` where they are unset. This reads 40 lines at most."""
    units, kmers = config.units, config.sweep.kmers
    if units.kind != AUTO and kmers is not None:
        return config
    form, file = _main_format(config.corpus)
    kind = _KINDS.get(form, "delimited") if units.kind == AUTO else units.kind
    if kmers is None:
        are_letters = kind == "characters" and form in ("fasta", "fastq")
        are_bases = are_letters and file and holds_nucleotides(file, config.corpus, form)
        kmers = list(_USUAL_KMERS) if are_bases else []
    return replace(
        config, units=replace(units, kind=kind), sweep=replace(config.sweep, kmers=kmers)
    )


def _main_format(corpus: Corpus) -> tuple[str, Path | None]:
    """The format that holds the most bytes, and its first file."""
    sizes: Counter[str] = Counter()
    first_files: dict[str, Path] = {}
    for file in main_files(corpus):
        form = corpus.format or format_by_name(file)
        sizes[form] += (size := file.stat().st_size)
        if size:
            first_files.setdefault(form, file)
    form = max(sizes, key=sizes.__getitem__, default="text")
    return form, first_files.get(form)
