"""What the study trains, and on which text.

The rule is settled on the closed sets, the deciding prose and code, and the little text. Only then
are the figures of the corpora that are kept aside read.
"""

import json
import random
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from toksweep.config.schema import Generator
from toksweep.reading.generators import generate

BUDGETS = (1, 2, 3, 4, 8)  # These are token positions for each unit of the training split.
USUAL = 4

Families = Mapping[str, tuple[int, ...]]

# For closed sets, a size counts the entries above the size at which its family learns nothing.
CLOSED_FAMILIES = {
    "atomic-bpe-tokenizers": (0, 48, 384, 3072),
    "atomic-unigram-sentencepiece": (0, 16, 128, 1024),
    "whitespace-bpe-tokenizers": (1024,),
    "delimiter-bpe-tokenizers": (384,),
    "presplit-unigram-sentencepiece": (384,),
    "bytelevel-bpe-tokenizers": (384,),
}
_TEXT_DEFAULTS = (
    *("bytelevel-bpe-tokenizers", "superword-bpe-tokenizers"),
    *("whitespace-bpe-tokenizers", "whitespace-unigram-sentencepiece"),
    *("delimiter-bpe-tokenizers", "delimiter-unigram-sentencepiece"),
)
_BYTE_LEVEL = {"bytelevel-bpe-tokenizers": (512, 1024, 2048, 4096)}
TEXT_FAMILIES = dict.fromkeys(_TEXT_DEFAULTS, (1024, 2048, 4096)) | _BYTE_LEVEL
_SMALL_FAMILIES = dict.fromkeys(_TEXT_DEFAULTS, (512, 1024, 2048)) | _BYTE_LEVEL
_LEADING_FAMILIES = {
    "bytelevel-bpe-tokenizers": (1024, 2048, 4096),
    "superword-bpe-tokenizers": (2048,),
    "whitespace-bpe-tokenizers": (2048,),
    "whitespace-unigram-sentencepiece": (2048,),
}
_LARGER_FAMILIES = {
    family: tuple(2 * size for size in sizes) for family, sizes in _LEADING_FAMILIES.items()
}


@dataclass(frozen=True)
class Corpus:
    # A file, with its language if it has several; or motifs; or a glob, with the lines to a record.
    source: str
    records: int  # A seeded sample of this many is taken.
    kind: str = "delimited"
    families: Families = field(default_factory=lambda: CLOSED_FAMILIES)
    budgets: tuple[int, ...] = (1, 2, 4, 8)

    def settings(self, folder: Path, work: Path) -> dict[str, object]:
        """Write the sample to `work`, and a third as many other records to test on."""
        records = _records(self.source, folder)
        rng, distinct = random.Random(0), sorted(set(records))
        for_test = set(rng.sample(distinct, len(distinct) // 4))
        rng.shuffle(records)
        parts = {
            "corpus.path": [r for r in records if r not in for_test][: self.records],
            "corpus.test": [r for r in records if r in for_test][: self.records // 3],
        }
        for key, texts in parts.items():
            (work / f"{key}.jsonl").write_text("".join(json.dumps(t) + "\n" for t in texts))
        return {"units.kind": self.kind, **{key: str(work / f"{key}.jsonl") for key in parts}}


def _text(source: str, records: int) -> Corpus:
    return Corpus(source, records, "text", TEXT_FAMILIES, (1, 2, 3, 4))


def _little_text(source: str, records: int) -> Corpus:
    return Corpus(source, records, "text", _SMALL_FAMILIES, (1, 2, 4))


CLOSED = {
    "motifs": Corpus("motifs", 1050),
    "chess": Corpus("chess_openings.txt", 2250),
    "drugs": Corpus("drugs_nhs.txt", 4500, "alphanumeric"),
    "phonemes": Corpus("phonemes_cmudict.txt", 5200),
    "chords": Corpus("chords_pop909.txt", 245),
    "smiles": Corpus("smiles_hiv.csv", 780, "smiles"),
    "tags": Corpus("tags_finnish.txt", 2200),
    "proteins": Corpus("proteins.faa", 105, "characters"),
}
# These check the lower order for closed sets with many units, and had no part in setting it.
CLOSED_ASIDE = {
    "chinese": Corpus("parallel_ntrex.tsv zho-CN", 800, "characters"),
    "german-words": Corpus("parallel_ntrex.tsv deu", 1490),
}
# Each has enough records for 100 lines of validation, below which the verdict warns.
DECIDING = {
    "english": _text("english.txt", 1150),
    "sinhala": _text("sinhala_flores.txt", 3000),
    "russian": _text("parallel_ntrex.tsv rus", 1300),
    "hindi": _text("parallel_ntrex.tsv hin", 1490),
    "arabic": _text("parallel_ntrex.tsv arb", 1490),
    "finnish": _text("parallel_ntrex.tsv fin", 1300),
    "python": _text("*.py 5", 1300),
    "c": _text("*.h 5", 1300),
    "c++": _text("*.cc 5", 1300),
    "cython": _text("*.pyx 5", 1300),
}
ASIDE = {"swahili": _text("parallel_ntrex.tsv swa", 1300), "perl": _text("*.pm 5", 1300)}
LITTLE_TEXT = {
    "english-small": _little_text("english.txt", 340),
    "sinhala-small": _little_text("sinhala_flores.txt", 1150),
    "russian-small": _little_text("parallel_ntrex.tsv rus", 500),
    "hindi-small": _little_text("parallel_ntrex.tsv hin", 850),
    "arabic-small": _little_text("parallel_ntrex.tsv arb", 600),
    "finnish-small": _little_text("parallel_ntrex.tsv fin", 520),
    "python-small": _little_text("*.py 10", 260),
    "c-small": _little_text("*.h 10", 250),
    "c++-small": _little_text("*.cc 10", 220),
    "cython-small": _little_text("*.pyx 10", 260),
}
# These have ten times the little text, and so fewer variants and no long budget.
_ATOMIC_BPE = {"atomic-bpe-tokenizers": CLOSED_FAMILIES["atomic-bpe-tokenizers"]}
MORE_TEXT = {
    "phonemes-x10": Corpus("phonemes_cmudict.txt", 52_000, "delimited", _ATOMIC_BPE, (1, 2, 4)),
    "smiles-x10": Corpus("smiles_hiv.csv", 7800, "smiles", _ATOMIC_BPE, (1, 2, 4)),
    "english-x10": Corpus("english.txt", 3400, "text", _LEADING_FAMILIES, (1, 2)),
    "perl-x10": Corpus("*.pm 5", 5500, "text", _LARGER_FAMILIES, (1, 2, 3, 4)),
}
CORPORA = CLOSED | CLOSED_ASIDE | DECIDING | ASIDE | LITTLE_TEXT | MORE_TEXT


def _records(source: str, folder: Path) -> list[str]:
    if source == "motifs":
        return list(generate(Generator(), 0))
    name, _, detail = source.partition(" ")
    if name.startswith("*"):
        return _code(name, int(detail))
    text = (folder / name).read_text(encoding="utf-8")
    lines = [line for line in text.split("\n") if line]
    match Path(name).suffix:
        case ".faa":
            return ["".join(entry.split("\n")[1:]) for entry in text.split("\n>")]
        case ".csv":
            return [row.split(",")[0] for row in lines[1:]]
        case ".tsv":
            return [row.split("\t")[2] for row in lines if row.split("\t")[1] == detail]
    return lines


def _code(pattern: str, length: int) -> list[str]:
    """Stretches of Python's library or C headers, of PyArrow's sources, or of Perl's library."""
    stdlib, include = (Path(sysconfig.get_path(name)) for name in ("stdlib", "include"))
    arrow = Path(sysconfig.get_path("platlib"), "pyarrow")
    search = {
        "*.py": stdlib.glob,
        "*.h": include.rglob,
        "*.cc": (arrow / "src").rglob,
        "*.pyx": arrow.glob,
        "*.pm": Path("/usr/share/perl").rglob,
    }
    files = search[pattern](pattern)
    texts = (file.read_text("utf-8").splitlines(keepends=True) for file in sorted(files))
    return [
        "".join(lines[start : start + length])
        for lines in texts
        for start in range(0, len(lines), length)
    ]
