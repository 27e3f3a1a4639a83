"""The same vocabulary, with the same ids, as a SentencePiece model."""

import json
from typing import Any

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

from toksweep.train.algorithms import algorithm_of
from toksweep.train.tokenizer_file import BYTE_ENTRIES
from toksweep.units import Language
from toksweep.units.markers import ESCAPE, SPACE
from toksweep.units.preprocess import COLLAPSE_WHITESPACE, collapse_whitespace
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
    marker, escapes = _notation(file, language)
    proto = ModelProto()
    types = ModelProto.SentencePiece
    for entry, score in algorithm.scored_entries(model):
        if entry in language.special_tokens:
            kind = types.UNKNOWN if entry == by_role["unk"] else types.CONTROL
        else:
            kind = types.BYTE if entry in BYTE_ENTRIES else types.NORMAL
        piece = entry.replace(marker, SPACE) if kind == types.NORMAL else entry
        _require_storable(piece)
        proto.pieces.add(piece=piece, score=score, type=kind)

    trainer = proto.trainer_spec
    trainer.model_type = TrainerSpec.ModelType.Value(algorithm.sentencepiece_type)
    trainer.vocab_size, trainer.byte_fallback = len(proto.pieces), model["byte_fallback"]
    for role in ("pad", "unk", "bos", "eos"):
        token = by_role.get(role)
        setattr(trainer, f"{role}_id", language.special_tokens.index(token) if token else -1)
        if token:
            setattr(trainer, f"{role}_piece", token)
    spaces = [(character, " ") for character in _WHITESPACE if character != " "]
    _set_rules(proto.normalizer_spec, [*spaces, *escapes], tidy=True)
    _set_rules(proto.denormalizer_spec, [(new, old) for old, new in escapes], tidy=False)
    return bytes(proto.SerializeToString())


def _notation(file: dict[str, Any], language: Language) -> tuple[str, list[tuple[str, str]]]:
    """The marker and the escapes, if the normalizer does no more than SentencePiece's can."""
    if language.preprocess:
        raise NotExpressibleError("SentencePiece cannot apply the preprocess steps")
    steps = file["normalizer"]["normalizers"][len(COLLAPSE_WHITESPACE) :]
    if not steps:
        raise NotExpressibleError("SentencePiece has no byte-level alphabet")
    marker = steps[-1]["prepend"]
    pairs = [(step["pattern"].get("String"), step["content"]) for step in steps[:-1]]
    escapes = [(old, new) for old, new in pairs if ESCAPE in new]
    if not language.spaced and pairs != [*escapes, (" ", marker)]:
        raise NotExpressibleError(
            "these units are found by a pattern, which SentencePiece cannot apply"
        )
    return marker, escapes


def _require_storable(piece: str) -> None:
    if "\0" in piece:
        raise NotExpressibleError("an entry holds NUL, which SentencePiece cannot store")
    if (length := len(piece.encode())) > _LONGEST_PIECE_BYTES:
        raise NotExpressibleError(
            f"an entry has {length:,} bytes, and SentencePiece allows {_LONGEST_PIECE_BYTES:,}"
        )


def _set_rules(spec: Any, rules: list[tuple[str, str]], *, tidy: bool) -> None:
    sentencepiece.set_min_log_level(2)
    compiled = sentencepiece.SentencePieceNormalizer(norm_map=rules)
    spec.ParseFromString(compiled.serialized_normalizer_spec())
    spec.add_dummy_prefix = spec.remove_extra_whitespaces = spec.escape_whitespaces = tidy
