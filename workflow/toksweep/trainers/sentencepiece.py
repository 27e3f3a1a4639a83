"""The trainers of the `sentencepiece` library."""

import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any

import sentencepiece

from toksweep.trainers.effort import unigram_effort
from toksweep.trainers.vocabulary import Budget, Merges, Scores, View

_WORD_MARKER = "▁"


def bpe(view: View, budget: Budget) -> Merges:
    """SentencePiece joins any two neighbours that spell a piece, so each split is a merge."""
    rank = {piece: n for n, piece in enumerate(_pieces(view, budget, "bpe"))}
    splits = ((piece[:i], piece[i:]) for piece in rank for i in range(1, len(piece)))
    return Merges([(left, right) for left, right in splits if left in rank and right in rank])


def unigram(view: View, budget: Budget) -> Scores:
    return Scores(_pieces(view, budget, "unigram"))


def fit(view: View, budget: Budget, algorithm: str) -> tuple[Any, dict[int, str]]:
    """The trained processor, and the translation table from the view to what it reads."""
    aliases = _aliases(view)
    effort = unigram_effort(view, budget)
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{c.translate(aliases)}\t{n}" for c, n in view.chunks.items()),
        input_format="tsv",
        model_writer=model,
        model_type=algorithm,
        vocab_size=len(view.symbols) + budget.pieces + 1,  # it insists on an unknown token
        hard_vocab_limit=False,
        bos_id=-1,
        eos_id=-1,
        max_sentencepiece_length=budget.longest,
        seed_sentencepiece_size=effort.seed_pieces,
        num_sub_iterations=effort.em_iterations,
        # The defaults of all these would rewrite, drop or cut the text.
        normalization_rule_name="identity",
        character_coverage=1.0,
        max_sentence_length=1 << 30,
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        split_by_whitespace=view.word_marker is not None,
        split_by_number=False,
        split_by_unicode_script=False,
        num_threads=1,  # scores depend on the number of threads
        minloglevel=2,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()), aliases


def _pieces(view: View, budget: Budget, algorithm: str) -> dict[str, float]:
    processor, aliases = fit(view, budget, algorithm)
    originals = {ord(alias): chr(symbol) for symbol, alias in aliases.items()}
    return {
        processor.id_to_piece(i).translate(originals): processor.get_score(i)
        for i in range(1, len(processor))
    }


def _aliases(view: View) -> dict[int, str]:
    """Rename every symbol, frequent ones first, to characters with different first bytes.

    Unigram learns almost nothing, silently, from symbols that share their first UTF-8 byte.
    Renaming also hides the characters that SentencePiece reserves: NUL, ▁ and ▅.
    """
    counts = Counter("".join(view.chunks))
    ranked = sorted(counts, key=lambda symbol: (-counts[symbol], symbol))
    aliases = dict(zip(map(ord, ranked), _spread_characters(), strict=False))
    if view.word_marker:
        aliases[ord(view.word_marker)] = _WORD_MARKER
    return aliases


def _spread_characters() -> Iterator[str]:
    # One byte each where possible: shorter text trains faster. "<" could spell <unk>.
    yield from (chr(point) for point in range(0x21, 0x7F) if chr(point) != "<")
    by_first_byte = [
        *(range(start, start + 0x40) for start in range(0x100, 0x800, 0x40)),
        *(range(start, start + 0x1000) for start in range(0x3000, 0xD000, 0x1000)),
        *(range(start, start + 0x20000) for start in (0x10000, 0x40000, 0x80000, 0xC0000)),
    ]
    yield from map(chr, filter(None, chain.from_iterable(zip_longest(*by_first_byte))))
