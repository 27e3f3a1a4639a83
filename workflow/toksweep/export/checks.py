"""Load an exported folder with each library, as a user would, and compare them on test lines."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import sentencepiece
from tokenizers import Tokenizer

from toksweep.config.schema import Config
from toksweep.export.task import template_tokens
from toksweep.store.choice import SENTENCEPIECE, TOKENIZER, Check
from toksweep.store.corpus import Line
from toksweep.units import Language
from toksweep.units.kinds import SPECIAL

CHECKED_CHARACTERS = 200_000


def check_export(folder: Path, config: Config, test_lines: Iterable[Line]) -> dict[str, Check]:
    """`tokenizers` must give back the text, and SentencePiece must agree with it."""
    language = config.language
    lines = list(_sample(test_lines, language))
    texts = [line.text for line in lines]
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    before, after = template_tokens(config)
    ids = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
    ids = [its[len(before) : len(its) - len(after)] for its in ids]
    decoded = tokenizer.decode_batch(ids, skip_special_tokens=False)
    checks = {"tokenizers": _compared(decoded, [language.unmark(line.marked) for line in lines])}
    if (model := folder / SENTENCEPIECE).exists():
        processor = sentencepiece.SentencePieceProcessor(model_proto=model.read_bytes())
        # SentencePiece has no template, and never reads a special token from text.
        plain = [n for n, line in enumerate(lines) if SPECIAL not in line.marked]
        checks["sentencepiece"] = _compared(
            [processor.encode(texts[n]) for n in plain], [ids[n] for n in plain]
        )
    return checks


def _sample(lines: Iterable[Line], language: Language) -> Iterator[Line]:
    """The first lines, up to the one that brings them to CHECKED_CHARACTERS."""
    characters = 0
    for line in lines:
        # The export runs the preprocess steps on any text, even on one that has been through them.
        yield Line(line.text, language.mark(line.text)) if line.preprocessed else line
        characters += len(line.text)
        if characters >= CHECKED_CHARACTERS:
            return


def _compared(found: Sequence[object], expected: Sequence[object]) -> Check:
    mismatches = sum(a != b for a, b in zip(found, expected, strict=True))
    return Check(loads=True, lines=len(expected), mismatches=mismatches)
