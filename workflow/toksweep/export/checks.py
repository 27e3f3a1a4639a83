"""Load an exported folder with each library, as a user would, and compare on test lines."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sentencepiece
from tokenizers import Tokenizer

from toksweep.train.isolation import CrashError, isolated
from toksweep.units import Language
from toksweep.units.kinds import SPECIAL

Outcome = dict[str, Any]


def check_export(
    folder: Path, language: Language, lines: Sequence[tuple[str, str]]
) -> dict[str, Outcome]:
    """For each library: whether it loads the folder, and on how many lines it differs."""
    raw = [line for line, _ in lines]
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    ids = [encoding.ids for encoding in tokenizer.encode_batch_fast(raw)]
    decoded = tokenizer.decode_batch(ids, skip_special_tokens=False)
    outcomes = {"tokenizers": _compared(decoded, [language.unmark(marked) for _, marked in lines])}
    try:
        outcomes["transformers"] = _compared(
            isolated(lambda: _by_transformers(folder, raw)), list(zip(ids, decoded, strict=True))
        )
    except CrashError as error:
        outcomes["transformers"] = {"loads": False, "reason": str(error)}
    if (model := folder / "tokenizer.model").exists():
        processor = sentencepiece.SentencePieceProcessor(model_proto=model.read_bytes())
        # SentencePiece never reads a special token from text.
        plain = [n for n, (_, marked) in enumerate(lines) if SPECIAL not in marked]
        theirs = [processor.encode(raw[n]) for n in plain]
        outcomes["sentencepiece"] = _compared(theirs, [ids[n] for n in plain])
    return outcomes


def _compared(found: Sequence[object], expected: Sequence[object]) -> Outcome:
    mismatches = sum(a != b for a, b in zip(found, expected, strict=True))
    return {"loads": True, "lines": len(expected), "mismatches": mismatches}


def auto_tokenizer() -> Any:
    """Call it only in a process of its own, which can then no longer import PyTorch."""
    os.environ["TRANSFORMERS_VERBOSITY"] = "error"
    # It would import PyTorch if it found it, which takes seconds and is of no use here.
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    from transformers import AutoTokenizer

    return AutoTokenizer


def _by_transformers(folder: Path, lines: list[str]) -> list[tuple[list[int], str]]:
    tokenizer = auto_tokenizer().from_pretrained(folder)
    ids = tokenizer(lines)["input_ids"]
    return list(zip(ids, tokenizer.batch_decode(ids), strict=True))
