"""Write a tokenizer's files for each library that can run it, and check that they work."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import sentencepiece
from tokenizers import Tokenizer

from toksweep.config.schema import Config
from toksweep.export.extension import write_extension
from toksweep.export.sentencepiece_model import NotExpressibleError, sentencepiece_model
from toksweep.export.task import for_task, template_tokens, transformers_settings
from toksweep.runtimes import TIKTOKEN, write_for_runtimes
from toksweep.runtimes.tiktoken_file import ids_in_tiktoken
from toksweep.store.choice import (
    SENTENCEPIECE,
    TIKTOKEN_RANKS,
    TIKTOKEN_SETTINGS,
    TOKENIZER,
    TOKENIZER_CONFIG,
    UNIT_IDS,
    Check,
    Contents,
)
from toksweep.store.corpus import Line, Prepared
from toksweep.store.files import file_digest, write_bytes, write_text
from toksweep.training.algorithms import algorithm_of
from toksweep.units import UnitSyntax
from toksweep.units.components import ONLY_IN_ONIGURUMA, steps_of
from toksweep.units.kinds import SPECIAL

CHECKED_CHARACTERS = 200_000
# A private-use character that is put on both sides of a unit. No token merges it with its
# neighbours.
_STRANGER = "\U0010fffd"


def write_contents(saved: str, config: Config, corpus: Prepared, draft: Path) -> Contents:
    """Write all files for the tokenizer.json text `saved` into the temporary folder `draft`.

    Returns the results of checking the files, and the digest of every file in the folder.
    """
    for_model = Contents(context=config.model.context, chat_template=config.model.chat_template)
    if config.extend.base:
        write_extension(saved, config, corpus, draft)
        checks = _checked_runtime_files(draft, config, corpus)
        return replace(for_model, checks=checks, files=_digests(draft))
    write_text(draft / TOKENIZER, for_task(saved, config))
    write_text(draft / TOKENIZER_CONFIG, transformers_settings(saved, config))
    unit_ids = _unit_ids(Tokenizer.from_str(saved), corpus.inventory.known, config.syntax)
    write_text(draft / UNIT_IDS, json.dumps(unit_ids, ensure_ascii=False, indent=0) + "\n")
    unwritten = {}
    try:
        write_bytes(draft / SENTENCEPIECE, sentencepiece_model(saved, config.syntax))
    except NotExpressibleError as error:
        unwritten["sentencepiece"] = Check(loads=False, reason=f"no {SENTENCEPIECE}: {error}")
    checks = check_export(draft, config, corpus.lines("test")) | unwritten
    checks |= _checked_runtime_files(draft, config, corpus)
    return replace(
        for_model,
        task=config.model.task,
        checks=checks,
        exceptions=_exceptions(json.loads(saved), has_model=not unwritten),
        files=_digests(draft),
    )


def _digests(draft: Path) -> dict[str, str]:
    files = filter(Path.is_file, sorted(draft.rglob("*")))
    return {file.relative_to(draft).as_posix(): file_digest(file) for file in files}


def check_export(folder: Path, config: Config, test_lines: Iterable[Line]) -> dict[str, Check]:
    """Check the exported files on test lines, and return the result for each library.

    With `tokenizers`, encoding and then decoding must give back the text. SentencePiece must give
    the same ids as `tokenizers`.
    """
    syntax = config.syntax
    lines = list(_sample(test_lines, syntax))
    texts = [line.text for line in lines]
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    before, after = template_tokens(config)
    ids = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
    ids = [its[len(before) : len(its) - len(after)] for its in ids]
    decoded = tokenizer.decode_batch(ids, skip_special_tokens=False)
    checks = {"tokenizers": _compared(decoded, [syntax.unmark(line.marked) for line in lines])}
    if (model := folder / SENTENCEPIECE).exists():
        processor = sentencepiece.SentencePieceProcessor(model_proto=model.read_bytes())
        # Skip lines with special tokens, because SentencePiece never finds them in text.
        plain = [n for n, line in enumerate(lines) if SPECIAL not in line.marked]
        checks["sentencepiece"] = _compared(
            [processor.encode(texts[n]) for n in plain], [ids[n] for n in plain]
        )
    return checks


def _checked_runtime_files(draft: Path, config: Config, corpus: Prepared) -> dict[str, Check]:
    """Write the files for tiktoken and llama.cpp, and check tiktoken's if it is installed.

    If tiktoken gives different ids on any test line, its files are removed again.
    """
    write_for_runtimes(draft)
    if not (draft / TIKTOKEN_RANKS).exists() or not find_spec("tiktoken"):
        return {}
    texts = [line.text for line in _sample(corpus.lines("test"), config.syntax)]
    tokenizer = Tokenizer.from_file(str(draft / TOKENIZER))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    expected = [each.ids for each in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
    check = _compared(ids_in_tiktoken(draft, texts), expected)
    if not check.mismatches:
        return {TIKTOKEN: check}
    (draft / TIKTOKEN_RANKS).unlink()
    (draft / TIKTOKEN_SETTINGS).unlink()
    reason = f"no {TIKTOKEN_RANKS}: {check.mismatches} of {check.lines} test lines get other ids"
    return {TIKTOKEN: Check(loads=False, reason=reason)}


def _sample(lines: Iterable[Line], syntax: UnitSyntax) -> Iterator[Line]:
    """The first lines of the split, stopping once they total CHECKED_CHARACTERS characters."""
    characters = 0
    for line in lines:
        # The exported tokenizer preprocesses even text that is already preprocessed, so the
        # expected text must be preprocessed a second time too.
        yield Line(line.text, syntax.mark(line.text)) if line.preprocessed else line
        characters += len(line.text)
        if characters >= CHECKED_CHARACTERS:
            return


def _compared(found: Sequence[object], expected: Sequence[object]) -> Check:
    mismatches = sum(a != b for a, b in zip(found, expected, strict=True))
    return Check(loads=True, lines=len(expected), mismatches=mismatches)


def _unit_ids(tokenizer: Tokenizer, units: Sequence[str], syntax: UnitSyntax) -> dict[str, int]:
    """Map each unit that is encoded as one token in the middle of a line to that token's id.

    Each unit is really encoded, because looking it up in the vocabulary could give the wrong id.
    For example, the unit `A:1` may be encoded as the entry `▁A:1`, although the vocabulary also has
    an entry `A:1`.
    """
    between = syntax.delimiter or (" " if syntax.spaced else "")
    start, found = len(_STRANGER + between), {}
    for unit in units:
        encoding = tokenizer.encode(between.join([_STRANGER, unit, _STRANGER]))
        ids = [
            number
            for number, (first, last) in zip(encoding.ids, encoding.offsets, strict=True)
            if first < start + len(unit) and last > start
        ]
        if len(ids) == 1 and unit in tokenizer.decode(ids):
            found[unit] = ids[0]
    return found


def _exceptions(file: dict[str, Any], *, has_model: bool) -> list[str]:
    """Notes for the user on where other programs or versions treat this tokenizer differently."""
    steps = [*steps_of(file["normalizer"]), *steps_of(file["pre_tokenizer"])]
    patterns = [step.get("pattern", {}).get("Regex", "") for step in steps]
    exceptions = [
        "Another version of Hugging Face's tokenizers library may give other ids for characters "
        "that are new in Unicode. If your text has any, use the same version everywhere.",
        *algorithm_of(file["model"]).exceptions(file["model"]),
    ]
    if any(pattern.startswith(ONLY_IN_ONIGURUMA) for pattern in patterns):
        exceptions.append(
            "tokenizers 1.0 refuses this file, because it would read your pattern differently. "
            "Use tokenizers<1."
        )
    decoders = [step["type"] for step in steps_of(file["decoder"])]
    if "ByteLevel" in decoders and len(decoders) > 1:
        exceptions.append(
            "tokenizers 1.0 gives the same ids, but in decoding puts no space beside a special "
            "token, and garbles one that is not ASCII."
        )
    if has_model and any(token["normalized"] for token in file["added_tokens"]):
        exceptions.append(
            f"{SENTENCEPIECE} keeps whitespace too, but gives other ids for a text that starts "
            "with it, and for a word after whitespace other than a space if the corpus lacks that "
            "whitespace or the word's first character."
        )
    if has_model and file["model"]["type"] == "Unigram":
        exceptions.append(
            f"llama.cpp reads {SENTENCEPIECE} as BPE, and so gives other ids. For llama.cpp, "
            "sweep with --set sweep.strategies=bytelevel."
        )
    return exceptions
