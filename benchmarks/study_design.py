"""What the study trains, and on which text. This was fixed before any figure was seen.

The rule for the n-gram order is settled on the deciding corpora. The checking corpora are then run
once. The main figure is the regret of the default pick at four positions a unit. It is scored on
the test split, with the checkpoint that did best on the validation split within the budget.
"""

import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

BUDGETS = (1, 2, 4, 8, 16)  # These are token positions for each unit of the training split.
SHORT, USUAL, LONG = 1, 4, 16
CONTEXT = 128
PIECES = (0, 16, 48, 128, 384, 1024, 3072, 8192)  # Each size is this far above the smallest.


@dataclass(frozen=True)
class Scale:
    """The model, and the variants that it is trained on."""

    width: int
    layers: int
    batch_rows: int
    seeds: int
    families: tuple[str, ...]
    models_at_once: int


SMALL = Scale(
    width=64,
    layers=2,
    batch_rows=4,
    seeds=2,
    families=(
        *("atomic-bpe-tokenizers", "atomic-bpe-sentencepiece"),
        *("atomic-unigram-tokenizers", "atomic-unigram-sentencepiece"),
        *("whitespace-bpe-tokenizers", "whitespace-unigram-sentencepiece"),
        *("delimiter-bpe-tokenizers", "delimiter-unigram-sentencepiece"),
        *("presplit-bpe-tokenizers", "presplit-unigram-sentencepiece"),
        "bytelevel-bpe-tokenizers",
    ),
    models_at_once=36,
)
LARGE = Scale(
    width=192,
    layers=4,
    batch_rows=32,
    seeds=1,
    families=("atomic-bpe-tokenizers", "atomic-unigram-sentencepiece"),
    models_at_once=6,
)


@dataclass(frozen=True)
class Corpus:
    file: str | None  # Without a file, it is the generated motif language.
    kind: str = "delimited"
    records: int | None = None  # A seeded sample of this many is taken, or else all.
    scale: Scale = SMALL

    def settings(self, folder: Path, work: Path) -> Mapping[str, object]:
        """The sweep's settings for this corpus, whose records are written to `work`."""
        if self.file is None:
            return {"corpus.generator.lines": self.records}
        records = _records(folder / self.file)
        if self.records:
            records = random.Random(0).sample(records, self.records)
        path = work / "records.txt"
        path.write_text("\n".join(records) + "\n", encoding="utf-8")
        return {"corpus.path": str(path), "units.kind": self.kind}


DECIDING = {
    "motifs": Corpus(None, records=3000),
    "chess": Corpus("chess_openings.txt"),
    "drugs": Corpus("drugs_nhs.txt", "alphanumeric", 12_000),
    "phonemes": Corpus("phonemes_cmudict.txt", records=13_000),
    "chords": Corpus("chords_pop909.txt"),
}
CHECKING = {
    "smiles": Corpus("smiles_hiv.csv", "smiles", 3000),
    "sinhala": Corpus("sinhala_flores.txt", "graphemes", 2400),
    "tags": Corpus("tags_finnish.txt"),
    "proteins": Corpus("proteins.faa", "characters", 200),
    "news": Corpus("parallel_ntrex.tsv", "graphemes", 1400),
}
DECIDING_LARGE = {
    "motifs-large": Corpus(None, records=32_000, scale=LARGE),
    "phonemes-large": replace(DECIDING["phonemes"], records=None, scale=LARGE),
}
CHECKING_LARGE = {
    "smiles-large": replace(CHECKING["smiles"], records=None, scale=LARGE),
    "proteins-large": replace(CHECKING["proteins"], records=None, scale=LARGE),
}
GROUPS = {
    "deciding": DECIDING,
    "checking": CHECKING,
    "deciding, large": DECIDING_LARGE,
    "checking, large": CHECKING_LARGE,
}
CORPORA = {name: corpus for group in GROUPS.values() for name, corpus in group.items()}


def _records(path: Path) -> list[str]:
    text = path.read_text(encoding="utf-8")
    match path.suffix:
        case ".faa":
            return ["".join(entry.split("\n")[1:]) for entry in text.split("\n>")]
        case ".csv":
            return [row.split(",")[0] for row in text.split("\n")[1:] if row]
        case ".tsv":
            return [row.split("\t")[2] for row in text.split("\n")[1:] if row]
    return [line for line in text.split("\n") if line]
