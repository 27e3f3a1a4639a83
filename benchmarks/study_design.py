"""What the study trains, and on which text.

The rule for the n-gram order is settled on the deciding corpora, and only then are the figures of
the checking corpora read. The main figure is the regret of the default pick at four positions a
unit. It is scored on test lines, with the checkpoint that did best on validation within the budget.
"""

import random
from dataclasses import dataclass, replace
from pathlib import Path

from toksweep.config.schema import Generator
from toksweep.reading.generators import generate

BUDGETS = (1, 2, 4, 8)  # These are token positions for each unit of the training split.
SHORT, USUAL, LONG = 1, 4, 8

# Each family's sizes, as entries above the size at which it learns nothing.
FAMILIES = {
    "atomic-bpe-tokenizers": (0, 48, 384, 3072),
    "atomic-unigram-sentencepiece": (0, 16, 128, 1024),
    "whitespace-bpe-tokenizers": (1024,),
    "delimiter-bpe-tokenizers": (384,),
    "presplit-unigram-sentencepiece": (384,),
    "bytelevel-bpe-tokenizers": (384,),
}


@dataclass(frozen=True)
class Corpus:
    file: str | None  # Without a file, it is the generated motif language.
    records: int  # A seeded sample of this many is taken.
    kind: str = "delimited"
    families: tuple[str, ...] = tuple(FAMILIES)
    budgets: tuple[int, ...] = BUDGETS

    def settings(self, folder: Path, work: Path) -> dict[str, object]:
        """Write the sample to `work`, and a third as many other records to test on."""
        records = _records(folder / self.file) if self.file else list(generate(Generator(), 0))
        rng, distinct = random.Random(0), sorted(set(records))
        for_test = set(rng.sample(distinct, len(distinct) // 4))
        rng.shuffle(records)
        parts = {
            "corpus.path": [r for r in records if r not in for_test][: self.records],
            "corpus.test": [r for r in records if r in for_test][: self.records // 3],
        }
        for key, lines in parts.items():
            (work / f"{key}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return {"units.kind": self.kind, **{key: str(work / f"{key}.txt") for key in parts}}


DECIDING = {
    "motifs": Corpus(None, 1050),
    "chess": Corpus("chess_openings.txt", 2250),
    "drugs": Corpus("drugs_nhs.txt", 4500, "alphanumeric"),
    "phonemes": Corpus("phonemes_cmudict.txt", 5200),
    "chords": Corpus("chords_pop909.txt", 245),
}
CHECKING = {
    "smiles": Corpus("smiles_hiv.csv", 780, "smiles"),
    "sinhala": Corpus("sinhala_flores.txt", 640, "graphemes"),
    "tags": Corpus("tags_finnish.txt", 2200),
    "proteins": Corpus("proteins.faa", 105, "characters"),
    "news": Corpus("parallel_ntrex.tsv", 330, "graphemes"),
}
# These have ten times the text, and so only one family and no long budget.
MORE_TEXT = {
    f"{name}-x10": replace(
        corpus, records=10 * corpus.records, families=("atomic-bpe-tokenizers",), budgets=(1, 2, 4)
    )
    for name, corpus in [("phonemes", DECIDING["phonemes"]), ("smiles", CHECKING["smiles"])]
}
CORPORA = DECIDING | CHECKING | MORE_TEXT
GROUPS = {"deciding": DECIDING, "checking": CHECKING}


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
