"""Run a trainer of the `sentencepiece` library."""

import io
from collections.abc import Mapping
from tempfile import NamedTemporaryFile
from typing import Any

from toksweep.training.libraries.aliases import aliases_for
from toksweep.training.view import Budget, View


def fit(view: View, budget: Budget, **options: Any) -> Any:
    """Train a SentencePiece model. Its pieces use the substitute characters of `aliases_for`."""
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{chunk}\t{n}" for chunk, n in aliases_for(view).view.chunks.items()),
        input_format="tsv",
        model_writer=model,
        vocab_size=len(view.symbols) + budget.pieces + 1,  # One more, for the <unk> token.
        hard_vocab_limit=False,
        bos_id=-1,
        eos_id=-1,
        max_sentencepiece_length=budget.longest,
        # With their defaults, the next options would rewrite, drop or split the text.
        normalization_rule_name="identity",
        character_coverage=1.0,
        max_sentence_length=1 << 30,
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        split_by_whitespace=view.word_marker is not None,
        split_by_number=False,
        split_by_unicode_script=False,
        num_threads=1,  # Scores depend on the number of threads.
        minloglevel=2,
        **options,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def scores(
    view: View, budget: Budget, seeds: Mapping[str, int] | None = None, **options: Any
) -> dict[str, float]:
    """Train with SentencePiece, and return each piece with its score, in the order of their ids.

    `seeds` optionally gives the pieces to start from, each with its count.
    """
    aliases = aliases_for(view)
    with NamedTemporaryFile("w", encoding="utf-8") as file:
        if seeds:
            file.writelines(f"{aliases.rename(piece)}\t{n}\n" for piece, n in seeds.items())
            file.flush()
            options["seed_sentencepieces_file"] = file.name
        processor = fit(view, budget, **options)
    return {
        aliases.restore(processor.id_to_piece(i)): processor.get_score(i)
        for i in range(1, len(processor))
    }
