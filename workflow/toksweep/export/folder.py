"""Write the winner's folder."""

import json
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from toksweep.config.convert import plain
from toksweep.config.load import config_text
from toksweep.config.schema import Config, Confirm, Tracking
from toksweep.export.checks import check_export
from toksweep.export.sentencepiece_model import NotExpressibleError, sentencepiece_model
from toksweep.measure.encoders import TokenizersEncoder
from toksweep.measure.variant import measure_split
from toksweep.selection.choose import without_model
from toksweep.selection.verdict import Verdict
from toksweep.store.choice import CHOICE, EXPORTED, REFIT
from toksweep.store.files import file_digest, read_record, write_bytes, write_record, write_text
from toksweep.store.layout import Layout
from toksweep.train.family import Variant
from toksweep.units import Language
from toksweep.units.components import ONLY_IN_ONIGURUMA
from toksweep.units.roles import roles

_CHECKED_LINES = 20_000


def export_choice(verdict: Verdict, config: Config, layout: Layout, folder: Path) -> None:
    """Touches only the files that an export writes. choice.json comes last."""
    clear_export(folder)
    record = plain(verdict) | {"select": plain(config.select)}
    if verdict.variant:
        file = layout.variant(verdict.variant).tokenizer
        saved = file.read_text(encoding="utf-8")
        record["tokenizer_sha256"] = file_digest(file)
        record["test"] = measure_split(TokenizersEncoder(saved), config, layout, "test").metrics
        record |= export_tokenizer(saved, config.language, layout, folder)
        write_text(
            folder / "config.yaml", config_text(_only(Variant.named(verdict.variant), config))
        )
    refit = folder / REFIT / CHOICE
    if refit.exists() and read_record(refit)["refit_of"] != record.get("tokenizer_sha256"):
        clear_export(refit.parent)
    write_record(folder / CHOICE, record)


def export_tokenizer(
    saved: str, language: Language, layout: Layout, folder: Path
) -> dict[str, Any]:
    """Write it for all three libraries, and return what to record about how it loads."""
    write_text(folder / "tokenizer.json", saved)
    settings = {
        # A model's own class, such as Llama's, would drop the saved normalizer.
        "tokenizer_class": "PreTrainedTokenizerFast",
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", "attention_mask"],
        **{f"{role}_token": token for role, token in roles(language.special_tokens).items()},
    }
    write_text(folder / "tokenizer_config.json", json.dumps(settings, indent=1) + "\n")
    unwritten = {}
    try:
        write_bytes(folder / "tokenizer.model", sentencepiece_model(saved, language))
    except NotExpressibleError as error:
        unwritten["sentencepiece"] = {"loads": False, "reason": f"no tokenizer.model: {error}"}
    lines = list(islice(layout.corpus.lines("test"), _CHECKED_LINES))
    return {
        "checks": check_export(folder, language, lines) | unwritten,
        "exceptions": _exceptions(json.loads(saved)),
    }


def clear_export(folder: Path) -> None:
    for name in reversed(EXPORTED):
        (folder / name).unlink(missing_ok=True)


def _only(variant: Variant, config: Config) -> Config:
    grid = replace(
        config.sweep,
        strategies=[variant.strategy],
        algorithms=[variant.algorithm],
        libraries=[variant.library],
        vocab_sizes=[variant.size],
    )
    return replace(
        config,
        name=f"{config.name}-best",
        sweep=grid,
        baselines=[],
        select=without_model(config.select),
        confirm=Confirm(),
        tracking=Tracking(enabled=config.tracking.enabled),
    )


def _exceptions(file: dict[str, Any]) -> list[str]:
    """Where other versions of the libraries are known to differ on this file."""
    patterns = [
        step.get("pattern", {}).get("Regex", "") for step in file["normalizer"]["normalizers"]
    ]
    unigram = file["model"]["type"] == "Unigram"
    exceptions = {
        "Versions of tokenizers have different Unicode tables, so rare or recent characters may "
        "be normalized or grouped differently.": True,
        "tokenizers 0.13.3 gives the unknown token for a character that the vocabulary lacks, "
        "where later versions give its bytes.": unigram and file["model"]["byte_fallback"],
        "Where two segmentations have the same score, another library may take the other.": unigram,
        "tokenizers 1.0 refuses this file, because it would read your pattern differently. "
        "Use tokenizers<1.": any(pattern.startswith(ONLY_IN_ONIGURUMA) for pattern in patterns),
        "tokenizers 1.0 gives the same ids, but decodes special tokens with no space beside "
        "them.": (file["pre_tokenizer"] or {}).get("type") == "ByteLevel",
    }
    return [sentence for sentence, applies in exceptions.items() if applies]
