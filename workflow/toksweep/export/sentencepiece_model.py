"""The same vocabulary, with the same ids, as a SentencePiece model."""

import json
from typing import Any

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

from toksweep.train.strategies.tokenizer_file import BYTE_ENTRIES
from toksweep.units import Language
from toksweep.units.markers import ESCAPE, SPACE
from toksweep.units.preprocess import COLLAPSE_WHITESPACE, collapse_whitespace
from toksweep.units.roles import roles

_WHITESPACE = [chr(point) for point in range(0x3001) if not collapse_whitespace(chr(point))]


class NotExpressibleError(Exception):
    """SentencePiece cannot segment as this tokenizer does. The message says why."""


def sentencepiece_model(saved: str, language: Language) -> bytes:
    file = json.loads(saved)
    marker, escapes = _notation(file, language)
    model, by_role = file["model"], roles(language.special_tokens)
    proto = ModelProto()
    types = ModelProto.SentencePiece
    for entry, score in _scored_entries(model):
        if entry in language.special_tokens:
            kind = types.UNKNOWN if entry == by_role["unk"] else types.CONTROL
        else:
            kind = types.BYTE if entry in BYTE_ENTRIES else types.NORMAL
        if "\0" in entry:
            raise NotExpressibleError("an entry holds NUL, which SentencePiece cannot store")
        piece = entry.replace(marker, SPACE) if kind == types.NORMAL else entry
        proto.pieces.add(piece=piece, score=score, type=kind)

    trainer = proto.trainer_spec
    trainer.model_type = TrainerSpec.BPE if model["type"] == "BPE" else TrainerSpec.UNIGRAM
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


def _scored_entries(model: dict[str, Any]) -> list[tuple[str, float]]:
    if model["type"] == "Unigram":
        return [(entry, score) for entry, score in model["vocab"]]
    # SentencePiece merges the best-scoring piece first.
    pieces = dict.fromkeys(merge.replace(" ", "") for merge in model["merges"])
    rank = {piece: n for n, piece in enumerate(pieces, 1)}
    return [(entry, -float(rank.get(entry, 0))) for entry in model["vocab"]]


def _set_rules(spec: Any, rules: list[tuple[str, str]], *, tidy: bool) -> None:
    sentencepiece.set_min_log_level(2)
    compiled = sentencepiece.SentencePieceNormalizer(norm_map=rules)
    spec.ParseFromString(compiled.serialized_normalizer_spec())
    spec.add_dummy_prefix = spec.remove_extra_whitespaces = spec.escape_whitespaces = tidy
