"""Count the text of each language or source, one slice of the corpus at a time, before sampling."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from toksweep.config.schema import Config
from toksweep.corpus.groups import Groups
from toksweep.reading.log import ReadingLog
from toksweep.reading.parts import Part, Row, line_feeds_in

# A sample is drawn in *slots*. A short record is one slot, and a record of over LONG_CHARACTERS has
# one for every SLOT_CHARACTERS. Pieces of many records make a better sample than a few whole
# records do.
SLOT_CHARACTERS = 250
LONG_CHARACTERS = 2000


@dataclass
class Tally:
    records: int = 0
    bytes: int = 0

    def add(self, other: "Tally") -> None:
        self.records += other.records
        self.bytes += other.bytes


Tallies = dict[str, dict[str, Tally]]  # by split (as the user's files give it), then by group


@dataclass(frozen=True)
class Survey:
    """The amount of text in one slice of the corpus, and any warnings from reading that slice."""

    tallies: Tallies
    slots: int
    log: ReadingLog
    line_feeds: int  # counted only if the part is a slice of a text file
    digests: dict[str, str] = field(default_factory=dict)  # SHA-256 of the files that start in it


def slots_in(text: str) -> int:
    return len(text) // SLOT_CHARACTERS if len(text) > LONG_CHARACTERS else 1


def survey(part: Part, rows: Iterable[Row], log: ReadingLog, config: Config) -> Survey:
    """Count the records and bytes in `rows`, and the pieces that could be sampled from them.

    `log` collects warnings while `rows` is being read, and is returned with the counts.
    """
    tallies: Tallies = {}
    groups, slots = Groups(config.corpus), 0
    for split, record in rows:
        try:
            tally = tallies[split][record.group]
        except KeyError:
            groups.add(record)
            tally = tallies.setdefault(split, {})[record.group] = Tally()
        text = record.text
        tally.records += 1
        tally.bytes += 1 + (len(text) if text.isascii() else len(text.encode()))
        slots += slots_in(text)
    return Survey(tallies, slots, log, line_feeds_in(part, config.corpus))
