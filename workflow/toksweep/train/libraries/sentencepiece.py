"""The trainers of the `sentencepiece` library."""

import io
from typing import Any

import sentencepiece

from toksweep.train.libraries.aliases import Aliases
from toksweep.train.libraries.effort import Effort, unigram_effort
from toksweep.train.vocabulary import Budget, Merges, Scores, View


def bpe(view: View, budget: Budget) -> Merges:
    """SentencePiece joins any two neighbours that spell a piece, so each split is a merge."""
    rank = {piece: n for n, piece in enumerate(_pieces(view, budget, "bpe"))}
    splits = ((piece[:i], piece[i:]) for piece in rank for i in range(1, len(piece)))
    return Merges([(left, right) for left, right in splits if left in rank and right in rank])


def unigram(view: View, budget: Budget) -> Scores:
    return Scores(_pieces(view, budget, "unigram"))


def fit(view: View, budget: Budget, algorithm: str) -> tuple[Any, Aliases]:
    """The trained processor, and the names under which it knows the symbols."""
    aliases = Aliases(view)
    effort = unigram_effort(view, budget) if algorithm == "unigram" else Effort()
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{aliases.rename(c)}\t{n}" for c, n in view.chunks.items()),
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
    return {
        aliases.restore(processor.id_to_piece(i)): processor.get_score(i)
        for i in range(1, len(processor))
    }
