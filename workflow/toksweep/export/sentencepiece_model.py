"""The same vocabulary, with the same ids, as a SentencePiece model."""

import json
from typing import Any

import sentencepiece

from toksweep.training.algorithms import algorithm_of
from toksweep.training.libraries import sentencepiece_schema as schema
from toksweep.training.strategies.notation import PlainWriting, plain_writing
from toksweep.training.tokenizer_file import BYTE_ENTRIES
from toksweep.units import Language
from toksweep.units.markers import SPACE
from toksweep.units.preprocess import collapse_whitespace
from toksweep.units.roles import roles

_WHITESPACE = [chr(point) for point in range(0x3001) if not collapse_whitespace(chr(point))]
_LONGEST_PIECE_BYTES = 7_999


class NotExpressibleError(Exception):
    """SentencePiece cannot segment as this tokenizer does. The message says why."""


def sentencepiece_model(saved: str, language: Language) -> bytes:
    """The bytes of a tokenizer.model for the text of a tokenizer.json."""
    file = json.loads(saved)
    model, by_role = file["model"], roles(language.special_tokens)
    algorithm = algorithm_of(model)
    if not algorithm.sentencepiece_type:
        raise NotExpressibleError(f"SentencePiece has no {model['type']} model")
    writing = _writing(file, language)
    proto = schema.empty_model()
    for entry, score in algorithm.scored_entries(model):
        if entry in language.special_tokens:
            kind = schema.UNKNOWN if entry == by_role["unk"] else schema.CONTROL
        else:
            kind = schema.BYTE if entry in BYTE_ENTRIES else schema.NORMAL
        piece = entry.replace(writing.marker, SPACE) if kind == schema.NORMAL else entry
        _require_storable(piece)
        proto.pieces.add(piece=piece, score=score, type=kind)

    trainer = proto.trainer_spec
    trainer.model_type = schema.MODEL_TYPES[algorithm.sentencepiece_type]
    trainer.vocab_size, trainer.byte_fallback = len(proto.pieces), model["byte_fallback"]
    for role in ("pad", "unk", "bos", "eos"):
        token = by_role.get(role)
        setattr(trainer, f"{role}_id", language.special_tokens.index(token) if token else -1)
        if token:
            setattr(trainer, f"{role}_piece", token)
    spaces = [(character, " ") for character in _WHITESPACE if character != " "]
    _set_rules(proto.normalizer_spec, [*spaces, *writing.escapes], tidy=True)
    _set_rules(proto.denormalizer_spec, [(new, old) for old, new in writing.escapes], tidy=False)
    proto.normalizer_spec.add_dummy_prefix = writing.prefixed
    return bytes(proto.SerializeToString())


def _writing(file: dict[str, Any], language: Language) -> PlainWriting:
    """How the file writes text, if SentencePiece's normalizer can do the same."""
    if language.preprocess:
        raise NotExpressibleError("SentencePiece cannot apply the preprocess steps")
    if any(step["type"] == "ByteLevel" for step in file["decoder"]["decoders"]):
        raise NotExpressibleError("SentencePiece has no byte-level alphabet")
    if not (writing := plain_writing(file)):
        raise NotExpressibleError(
            "this tokenizer divides the text by a pattern, which SentencePiece cannot apply"
        )
    return writing


def _require_storable(piece: str) -> None:
    if "\0" in piece:
        raise NotExpressibleError("an entry holds NUL, which SentencePiece cannot store")
    if (length := len(piece.encode())) > _LONGEST_PIECE_BYTES:
        raise NotExpressibleError(
            f"an entry has {length:,} bytes, and SentencePiece allows {_LONGEST_PIECE_BYTES:,}"
        )


def _set_rules(spec: Any, rules: list[tuple[str, str]], *, tidy: bool) -> None:
    """Compile replacements into a spec. With `tidy`, it also collapses and marks the spaces."""
    sentencepiece.set_min_log_level(2)
    compiled = sentencepiece.SentencePieceNormalizer(norm_map=rules)
    spec.ParseFromString(compiled.serialized_normalizer_spec())
    spec.add_dummy_prefix = spec.remove_extra_whitespaces = spec.escape_whitespaces = tidy
