"""Test whether a text keeps using the same units, by holding out each tenth of it in turn.

Numbers, addresses and time stamps look like units, but new ones keep appearing. A vocabulary with
an entry for each of them would only memorise the training text.
"""

from collections import Counter
from collections.abc import Sequence

from toksweep.units.one_offs import is_one_off

_PARTS = 10
# A set of up to this many distinct units counts as closed, since any vocabulary can hold them all.
_SMALL_SET = 5000
_MOST_NEW_TEXT = 0.03  # of the characters
# A unit is *new* if it occurs in only one tenth of the text. At most this share of the distinct
# units may be new. For chess moves and Finnish tags, which are fixed sets, the share is 0.4.
_MOST_NEW_UNITS = 0.8
_MOST_IN_ONE_OFFS = 0.9  # of the characters


def why_open(lines: Sequence[str], delimiter: str | None) -> str | None:
    """Explain why the lines seem to have no fixed set of units. Return None if they have one."""
    occurrences: Counter[str] = Counter()
    parts_with: Counter[str] = Counter()
    for n in range(_PARTS):
        # Each part is a run of consecutive lines, since neighbouring lines of a log often share a
        # time or an id.
        part = lines[n * len(lines) // _PARTS : (n + 1) * len(lines) // _PARTS]
        counts = Counter(unit.strip() for line in part for unit in line.split(delimiter))
        occurrences.update(counts)
        parts_with.update(counts.keys())
    characters = sum(len(unit) * count for unit, count in occurrences.items())

    # A unit that only one part has is new when that part is held out.
    new = [unit for unit, parts in parts_with.items() if parts == 1]
    one_offs = [unit for unit in new if is_one_off(unit, occurrences[unit])]
    if sum(map(len, one_offs)) > _MOST_IN_ONE_OFFS * characters:
        return "nearly all words are long and occur only once"

    # A small sample of a closed set has many new units too. Chao's estimator gives the size of
    # the whole set, from the units that are in exactly one part and those in exactly two. A count
    # of zero may be luck, so three are added to the second (the "rule of three").
    in_two_parts = sum(parts == 2 for parts in parts_with.values())
    if len(occurrences) + len(new) * (len(new) - 1) / (2 * (in_two_parts + 3)) <= _SMALL_SET:
        return None
    new_share = sum(len(unit) * occurrences[unit] for unit in new) / characters
    if new_share > _MOST_NEW_TEXT:
        return f"new words keep coming ({new_share:.0%} of held-out text is in unseen words)"
    # Long units that occur once, such as API keys, never enter a vocabulary, so ignore them here.
    if len(new) - len(one_offs) > _MOST_NEW_UNITS * len(occurrences):
        return "new words keep coming (most of the distinct words do not recur)"
    return None
