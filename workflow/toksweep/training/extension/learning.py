"""Find an extension's entries, by running BPE over the tokens that the base gives.

An *atom* is a shortest run of those tokens that cuts no unit: no character, where the text has no
other units. Some entries make the atoms whole, and the others join whole atoms.
"""

import json
import re
import warnings
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, chain, compress, islice, pairwise
from numbers import Integral
from typing import Any

from tokenizers import Tokenizer

from toksweep.config import limits
from toksweep.config.schema import Config
from toksweep.corpus.census import declared_units
from toksweep.errors import InputError
from toksweep.training.algorithms.bpe import Merges
from toksweep.training.extension.base import Base, loaded_pre_tokenizer
from toksweep.training.extension.focus import find_focus, unit_ends
from toksweep.training.extension.models import Bpe, Entry
from toksweep.training.extension.pre_tokenizer import may_widen, widened, without_splitting
from toksweep.training.extension.recurrence import Recurrence
from toksweep.training.view import FIRST_STAND_IN, Budget, View
from toksweep.units.components import Component

Atom = tuple[str, ...]

_SINGLE_SPACE = re.compile(r" (?<=\S )(?=\S)")  # A search is quickest if the space comes first.
_ITEM = re.compile(" *[^ ]+| +")
_FOR_ATOMS = 3 / 4  # of the entries, at most, before any goes to a run of atoms
_USUAL = 0.999  # of a notation's atoms. These are made whole however many entries it takes.
_LONGEST_IN_PROSE = 24  # atoms
_LONGEST_WORD = 256  # atoms. The trainer slows down badly on longer ones.
_BATCH = 1000  # passages
_FIRST_RUN_RANK = 3  # The merges that make atoms whole have the ranks before it.


class Extender:
    """Builds extensions of any size from one reading of the text."""

    def __init__(
        self, base: Base, lines: Sequence[str], config: Config, *, unlimited: bool = False
    ) -> None:
        """`unlimited` drops all splitting, to show what it costs. Other text's ids then change."""
        self._base, self._lines, self._declared = base, lines, declared_units(config)
        spans_spaces = unlimited or base.decodes_inner_spaces
        self.focus = focus = find_focus(base, lines, config.language, spans_spaces=spans_spaces)
        self._longest = config.sweep.max_token_units if focus.is_notation else _LONGEST_IN_PROSE
        wider = widened(base, focus.unbroken) if focus.unbroken else None
        self.is_widened = bool(wider) and may_widen(base, config.extend.widen)
        # The pre-tokenizer cuts text that should stay whole, and it may not or cannot be widened.
        self.is_held_back = bool(focus.unbroken) and base.is_byte_level and not self.is_widened
        self._could_widen = bool(wider) and not self.is_widened
        self._steps: Component = {"pre_tokenizer": base.file["pre_tokenizer"]}
        if unlimited:
            self._steps = {"pre_tokenizer": without_splitting(base)}
        elif wider and self.is_widened:
            self._steps = wider
        self._entries: dict[str, Entry] = {}
        self._runs: list[str] = []
        self._has_every_run = False

    def entries(self, add: int) -> list[Entry]:
        """So many new entries, or all that the text offers."""
        asked = add
        while len(self._runs) < add and not self._has_every_run:
            asked += asked // 8 + 16  # Some merges spell an old entry, or can never be made.
            self._learn(asked)
            if 2 * len(self._runs) < asked:  # The text has few pieces left that recur.
                asked *= 2
        first = islice(self._with_parts(self._pressing_atoms), int(_FOR_ATOMS * add))
        wanted = chain(self._usual_units, (e.piece for e in first), self._runs, self._entries)
        entries = list(islice(self._with_parts(wanted), add))
        if not entries:
            way_out = "set extend.widen=true" if self._could_widen else "give other text"
            raise InputError(
                f"nothing left to learn: {self._base.name} already gives one token for each part "
                f"that its pre-tokenizer cuts this text into. Keep it as it is, or {way_out}."
            )
        return entries

    def saved_with(self, entries: Sequence[Entry]) -> str:
        """The text of a tokenizer.json."""
        return self._base.saved_with(entries, self._steps)

    def _with_parts(self, pieces: Iterable[str]) -> Iterator[Entry]:
        """Each entry once, after its parts, so that the list can be cut anywhere."""
        done: set[str] = set()

        def visit(piece: str) -> Iterator[Entry]:
            if piece in self._entries and piece not in done:
                done.add(piece)
                for part in self._entries[piece].parts:
                    yield from visit(part)
                yield self._entries[piece]

        return chain.from_iterable(map(visit, pieces))

    def _learn(self, merges: int) -> None:
        view, spelling = self._view
        pairs = Merges.learn("tokenizers", view, Budget(merges, self._longest)).pairs
        self._has_every_run = len({left + right for left, right in pairs}) < merges
        runs = []
        for rank, (left, right) in enumerate(pairs, _FIRST_RUN_RANK):
            spelling[left + right] = self._base.model.joined(spelling[left], spelling[right])
            runs.append(Entry(spelling[left + right], (spelling[left], spelling[right]), rank))
        letters = map(Entry, self._lacking_letters)
        runs = self._without_one_offs(runs)
        self._entries = self._reachable([*letters, *self._atom_entries(), *runs])
        self._runs = [run.piece for run in runs if self._entries.get(run.piece) is run]

    def _without_one_offs(self, runs: Sequence[Entry]) -> list[Entry]:
        texts = [self._text_of(run.piece) for run in runs]
        once = self._recurrence.occurring_once(set(texts))
        return [run for run, text in zip(runs, texts, strict=True) if text not in once]

    def _text_of(self, piece: str) -> str:
        return self._base.text_of(self._base.model.bare(piece)).strip()

    @cached_property
    def _recurrence(self) -> Recurrence:
        units, normalized = self.focus.units, self._base.normalized
        return Recurrence(self._passages, self._lines, units, self._declared, normalized)

    def _reachable(self, entries: Sequence[Entry]) -> dict[str, Entry]:
        new: dict[str, Entry] = {}
        for entry in entries:
            if entry.piece not in self._base.ids:
                new.setdefault(entry.piece, entry)
        if not isinstance(self._base.model, Bpe):  # The others prefer an entry to its parts.
            return new
        model = self._model_with(list(new.values()), ignore_merges=False)
        return {piece: e for piece, e in new.items() if len(model.tokenize(piece)) == 1}

    def _atom_entries(self) -> Iterator[Entry]:
        """Each atom grows from its left end, so that no entry is merely a part of other text."""
        inner = {token for atom in self._atoms for token in atom[1:]}
        for atom, _ in self._atoms.most_common():
            if atom in self._one_off_atoms:
                continue
            pieces = list(accumulate(atom, self._base.model.joined))
            for n in range(1, len(atom)):
                # An atom that is begun must be finished before another can begin inside it.
                rank = 0 if n > 1 else 2 if atom[0] in inner else 1
                yield Entry(pieces[n], (pieces[n - 1], atom[n]), rank)

    @cached_property
    def _one_off_atoms(self) -> set[Atom]:
        texts = {atom: self._text_of(self._whole(atom)) for atom in self._atoms}
        once = self._recurrence.occurring_once({text for text in texts.values() if len(text) > 1})
        return {atom for atom, text in texts.items() if text in once}

    @cached_property
    def _pressing_atoms(self) -> list[str]:
        """The commonest first. A character seen once can wait, if the base has bytes for it."""
        base = self._base
        is_lossless = base.is_byte_level or base.has_byte_fallback
        least = 2 if is_lossless and not self.focus.is_notation else 1
        return [self._whole(atom) for atom, n in self._atoms.most_common() if n >= least]

    @cached_property
    def _usual_units(self) -> list[str]:
        if not self.focus.is_notation:
            return []
        ranked, most = self._atoms.most_common(), _USUAL * self._atoms.total()
        count = bisect_left(list(accumulate(n for _, n in ranked)), most) + 1
        return [self._whole(atom) for atom, _ in ranked[:count]]

    def _whole(self, atom: Atom) -> str:
        return atom[0] + "".join(map(self._base.model.bare, atom[1:]))

    @cached_property
    def _view(self) -> tuple[View, dict[str, str]]:
        """The words with a stand-in character for each atom, and what each of those spells."""
        stand_ins = {atom: chr(n) for n, atom in enumerate(sorted(self._atoms), FIRST_STAND_IN)}
        lines: list[str] = []
        for atoms, count in self._in_atoms:
            word = "".join(map(stand_ins.__getitem__, atoms))
            for start in range(0, len(word) - 1, _LONGEST_WORD):
                lines += [word[start : start + _LONGEST_WORD]] * count
        return View(lines), {symbol: self._whole(atom) for atom, symbol in stand_ins.items()}

    @cached_property
    def _atoms(self) -> Counter[Atom]:
        counts: Counter[Atom] = Counter()
        for atoms, count in self._in_atoms:
            if count == 1:  # Most long passages are, and this way is several times quicker.
                counts.update(atoms)
            else:
                for atom in atoms:
                    counts[atom] += count
        # An unknown character outside the passages needs an entry too, though it joins no other.
        return counts | Counter({(letter,): n for letter, n in self._unknown_letters.items()})

    @cached_property
    def _in_atoms(self) -> list[tuple[list[Atom], int]]:
        passages, units = self._passages, self.focus.units
        # Runs of units seldom repeat, but the units do. So each of those is tokenized only once.
        spaced = passages if units and units.spaced else ()
        items = dict.fromkeys(chain.from_iterable(map(_ITEM.findall, spaced)))
        if not items or not self._base.stops_at_spaces("".join(items)):
            return list(zip(self._atoms_of(passages), passages.values(), strict=True))
        atoms_of = dict(zip(items, self._atoms_of(items), strict=True)).__getitem__
        return [
            (list(chain.from_iterable(map(atoms_of, _ITEM.findall(text)))), count)
            for text, count in passages.items()
        ]

    def _atoms_of(self, texts: Collection[str]) -> Iterator[list[Atom]]:
        model = self._base.model
        shared: dict[Atom, Atom] = {}  # A few thousand atoms make up millions of places.
        for text, (word, tokens) in zip(texts, self._tokenized(texts), strict=True):
            bare = map(model.bare, tokens) if model.continuing_prefix else tokens
            ends = list(accumulate(map(len, bare)))
            if ends[-1:] != [len(word)]:  # WordPiece gives up on a long word.
                ends = []
            stops = compress(range(1, len(ends) + 1), map(self._unit_ends(text).__contains__, ends))
            atoms = [tokens[start:stop] for start, stop in pairwise([0, *stops])]
            yield list(map(shared.setdefault, atoms, atoms))

    def _tokenized(self, texts: Iterable[str]) -> Iterator[tuple[str, Atom]]:
        """Each text as a word, with its tokens. Only a batch call uses every core."""
        base, letters = self._base, [*map(Entry, self._lacking_letters)]
        is_as_needed = not letters and not base.file["model"].get("dropout")
        tokenizer = Tokenizer(base.tokenizer.model if is_as_needed else self._model_with(letters))
        piece_of = cache(tokenizer.id_to_token)
        words = map(base.spelled, texts)
        while batch := list(islice(words, _BATCH)):
            for word, encoding in zip(batch, tokenizer.encode_batch_fast(batch), strict=True):
                yield word, tuple(map(piece_of, encoding.ids))

    def _unit_ends(self, text: str) -> set[int] | range:
        """Where the word for this text may be cut."""
        in_bytes = self._base.is_byte_level and not text.isascii()
        places = [0, *accumulate(map(len, map(str.encode, text)))] if in_bytes else None
        if not self.focus.units:
            return set(places) if places else range(len(text) + 1)
        ends = {*unit_ends(text, self.focus.units), len(text)}
        return {places[end] for end in ends} if places else ends

    @cached_property
    def _lacking_letters(self) -> list[str]:
        base, passages = self._base, self._passages
        opening = base.spelled("".join({passage[0] for passage in passages}))
        inner = base.spelled("".join(set().union(*(passage[1:] for passage in passages))))
        letters = {*opening, *(base.model.continuing_prefix + letter for letter in inner)}
        return sorted((letters | self._unknown_letters.keys()) - base.ids.keys())

    @cached_property
    def _unknown_letters(self) -> Counter[str]:
        """The characters that the base loses, as entries, with how often the text has each."""
        base, counts = self._base, Counter[str]()
        if base.has_byte_fallback:
            return counts
        prefix, characters = base.model.continuing_prefix, set("".join(self._words))
        lacking = {c for c in characters if c not in base.ids or prefix + c not in base.ids}
        for word, count in self._words.items() if lacking else ():
            if not lacking.isdisjoint(word) and base.loses_part_of(word):
                for letter in (word[0], *(prefix + character for character in word[1:])):
                    counts[letter] += count if letter not in base.ids else 0
        return +counts

    @cached_property
    def _passages(self) -> Counter[str]:
        """The text of each word, or of the parts of it that are to be learned from."""
        base, is_list = self._base, bool(self.focus.words)
        # A line break that falls back to its one byte gains nothing, and other text has it too.
        bytes_only = (c for c in map(chr, range(128)) if base.spelled(c) not in base.ids)
        barriers = re.escape("".join(bytes_only)) if base.has_byte_fallback and not is_list else ""
        between_barriers = re.compile(f"[^{barriers}]+" if barriers else "(?s).+").findall
        passages: Counter[str] = Counter()
        for word, count in self._words.items():
            for part in between_barriers(base.text_of(word)):
                for passage in self.focus.passages.findall(part):
                    passages[passage] += count
        # A listed word may come to stand after a space, or after none, as it does in brackets.
        for passage, count in list(passages.items()) if is_list else ():
            if (word := passage.strip()) in self.focus.words and not base.model.continuing_prefix:
                passages[word] = passages[f" {word}"] = count
        return passages

    @cached_property
    def _words(self) -> Counter[str]:
        """What the extension's pre-tokenizer cuts the text into."""
        splitter, words = loaded_pre_tokenizer(self._steps["pre_tokenizer"]), Counter[str]()
        for chunk, count in self._chunks().items():
            text = self._base.normalized(chunk)
            for word, _ in splitter.pre_tokenize_str(text) if splitter else [(text, None)]:
                words[word] += count
        return words

    def _chunks(self) -> Counter[str]:
        """The text between added tokens. Prose is cut at spaces, so that a word is read once."""
        base = self._base
        stretches: Iterable[str] = self._lines
        if base.added_tokens:
            longest_first = sorted(base.added_tokens, key=len, reverse=True)
            between = re.compile("|".join(map(re.escape, longest_first))).split
            stretches = chain.from_iterable(map(between, stretches))
        if self.focus.is_notation:
            return Counter(filter(None, stretches))
        openings: Counter[str] = Counter()
        others: Counter[str] = Counter()
        for opening, *rest in map(_SINGLE_SPACE.split, filter(None, stretches)):
            openings[opening] += 1
            others.update(rest)
        writes_space = "".join(base.words("a b")) == "".join(base.words("a") + base.words("b"))
        space = "" if writes_space else " "
        return openings + Counter({space + chunk: n for chunk, n in others.items()})

    def _model_with(self, entries: Sequence[Entry], **options: bool) -> Any:
        model = self._base.model.with_entries(entries)
        if isinstance(self._base.model, Bpe):
            model |= {"dropout": None, **options}
        return Tokenizer.from_str(json.dumps({"model": model})).model


def extend_tokenizer(config: Config, source: object, lines: Sequence[str], add: int) -> str:
    """The text of a tokenizer.json, learned from text in memory with no sweep around it."""
    if isinstance(add, bool) or not isinstance(add, Integral) or not 0 < add <= limits.VOCAB_SIZE:
        raise InputError(f"add: expected a count from 1 to {limits.VOCAB_SIZE:,}, got {add!r}.")
    if not any(map(str.strip, lines)):
        raise InputError("extend got no text. Pass at least one line that is not blank.")
    extender = Extender(Base.fetched(source), lines, config)
    entries = extender.entries(add)
    if len(entries) < add:
        warning = f"Added {len(entries):,} entries of {add:,}, since the text offers no more."
        warnings.warn(warning, stacklevel=3)  # That is the caller of toksweep.extend.
    return extender.saved_with(entries)
