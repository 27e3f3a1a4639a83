"""Convert a tokenizer.json to a SentencePiece model with the same vocabulary and ids."""

import json
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

from toksweep.training.algorithms import algorithm_of
from toksweep.units import UnitSyntax
from toksweep.units.components import BYTE_ENTRIES, WHITESPACE, Component
from toksweep.units.markers import ESCAPE, SPACE
from toksweep.units.roles import roles

_Piece = ModelProto.SentencePiece
_OTHER_WHITESPACE = WHITESPACE.replace(" ", "")
_BLANKS = WHITESPACE + SPACE
_LONGEST_PIECE_BYTES = 7_999


class NotExpressibleError(Exception):
    """Raised if no SentencePiece model can match this tokenizer. The message says why."""


@dataclass(frozen=True)
class _Writing:
    """The replacements that a tokenizer's normalizer makes, such as `▁` for a space.

    `escapes` holds (old, new) pairs for special characters, such as `▁`, in the input text itself.
    """

    marker: str  # what a space becomes
    prefixed: bool  # whether the marker starts every word, and so each line
    escapes: list[tuple[str, str]]


def sentencepiece_model(saved: str, syntax: UnitSyntax) -> bytes:
    """Convert the text of a tokenizer.json to the bytes of a SentencePiece tokenizer.model."""
    file = json.loads(saved)
    model, by_role = file["model"], roles(syntax.special_tokens)
    algorithm = algorithm_of(model)
    if not algorithm.sentencepiece_type:
        raise NotExpressibleError(f"SentencePiece has no {model['type']} model")
    writing = _writing(file, syntax)
    proto, scores = ModelProto(), dict(algorithm.scored_entries(model))
    if file["pre_tokenizer"] and any(map(_is_in_a_run, scores)):
        raise NotExpressibleError("SentencePiece cannot keep runs of whitespace apart from words")
    for entry, score in scores.items():
        if entry in syntax.special_tokens:
            kind = _Piece.UNKNOWN if entry == by_role["unk"] else _Piece.CONTROL
        else:
            kind = _Piece.BYTE if entry in BYTE_ENTRIES else _Piece.NORMAL
        piece = entry.replace(writing.marker, SPACE) if kind == _Piece.NORMAL else entry
        _require_storable(piece)
        proto.pieces.add(piece=piece, score=score, type=kind)

    trainer = proto.trainer_spec
    trainer.model_type = TrainerSpec.ModelType.Value(algorithm.sentencepiece_type)
    trainer.vocab_size, trainer.byte_fallback = len(proto.pieces), model["byte_fallback"]
    for role in ("pad", "unk", "bos", "eos"):
        token = by_role.get(role)
        setattr(trainer, f"{role}_id", syntax.special_tokens.index(token) if token else -1)
        if token:
            setattr(trainer, f"{role}_piece", token)
    rules, rules_back = list(writing.escapes), [(new, old) for old, new in writing.escapes]
    if syntax.collapses:
        rules += [(character, " ") for character in _OTHER_WHITESPACE]
    elif writing.prefixed:
        # A word after a tab or newline needs the marker too. SentencePiece's rules cannot look
        # ahead, so add a rule for each character that can start the word.
        letters = [entry for entry in scores if len(entry) == 1 and entry not in WHITESPACE]
        starts = {" ": " "} | {letter: letter for letter in letters} | dict(writing.escapes)
        for blank in (c for c in _OTHER_WHITESPACE if c in scores or c in "\t\n"):
            rules += [(blank + old, f"{blank} {new}") for old, new in starts.items()]
            rules_back.append((blank + " ", blank))
    _set_rules(proto.normalizer_spec, rules)
    _set_rules(proto.denormalizer_spec, rules_back)
    proto.normalizer_spec.escape_whitespaces = True
    proto.normalizer_spec.remove_extra_whitespaces = syntax.collapses
    proto.normalizer_spec.add_dummy_prefix = writing.prefixed
    return bytes(proto.SerializeToString())


def _writing(file: dict[str, Any], syntax: UnitSyntax) -> _Writing:
    """Read the replacements that a tokenizer.json's normalizer makes, such as `▁` for a space.

    Raises NotExpressibleError if SentencePiece's normalizer cannot do the same.
    """
    if syntax.preprocess:
        raise NotExpressibleError("SentencePiece cannot apply the preprocess steps")
    if any(step["type"] == "ByteLevel" for step in file["decoder"]["decoders"]):
        raise NotExpressibleError("SentencePiece has no byte-level alphabet")
    steps = file["normalizer"]["normalizers"]
    pairs = [(s["pattern"]["String"], s["content"]) for s in steps if "String" in _pattern(s)]
    others = [(old, new) for old, new in pairs if ESCAPE not in new]
    counts_units = _pattern(file["pre_tokenizer"] or {}).get("Regex", "").endswith("}")
    spares_tabs = syntax.collapses and syntax.delimiter == "\t"
    if [old for old, _ in others] != [" "] or counts_units or spares_tabs:
        raise NotExpressibleError(
            "this tokenizer divides the text by a pattern, which SentencePiece cannot apply"
        )
    marker = others[0][1]
    # The marker starts every word if a step inserts it, besides the step that replaces spaces.
    prefixed = any(
        s.get("prepend") == marker or (s.get("content") == marker and "Regex" in _pattern(s))
        for s in steps
    )
    return _Writing(marker, prefixed, [(old, new) for old, new in pairs if ESCAPE in new])


def _pattern(step: Component) -> dict[str, str]:
    return dict(step.get("pattern", {}))


def _is_in_a_run(entry: str) -> bool:
    """Whether the entry has two whitespace characters in a row."""
    return any(a in _BLANKS and b in _BLANKS for a, b in pairwise(entry))


def _require_storable(piece: str) -> None:
    if "\0" in piece:
        raise NotExpressibleError("an entry holds NUL, which SentencePiece cannot store")
    if (length := len(piece.encode())) > _LONGEST_PIECE_BYTES:
        raise NotExpressibleError(
            f"an entry has {length:,} bytes, and SentencePiece allows {_LONGEST_PIECE_BYTES:,}"
        )


def _set_rules(spec: Any, rules: list[tuple[str, str]]) -> None:
    """Make a normalizer spec apply these replacements, with its whitespace handling turned off."""
    sentencepiece.set_min_log_level(2)
    compiled = sentencepiece.SentencePieceNormalizer(norm_map=rules)
    spec.ParseFromString(compiled.serialized_normalizer_spec())
    spec.add_dummy_prefix = spec.remove_extra_whitespaces = spec.escape_whitespaces = False
