"""Write one tokenizer for all three libraries, and find out how it loads in them."""

import json
from pathlib import Path
from typing import Any

from toksweep.config.schema import Config
from toksweep.export.checks import check_export
from toksweep.export.sentencepiece_model import NotExpressibleError, sentencepiece_model
from toksweep.export.task import for_task, transformers_settings
from toksweep.store.choice import SENTENCEPIECE, TOKENIZER, TOKENIZER_CONFIG, Check, Contents
from toksweep.store.corpus import Prepared
from toksweep.store.files import file_digest, write_bytes, write_text
from toksweep.training.algorithms import algorithm_of
from toksweep.units.components import ONLY_IN_ONIGURUMA


def write_contents(saved: str, config: Config, corpus: Prepared, draft: Path) -> Contents:
    """Fill a draft folder. The record that is returned lists every file that is then in it."""
    write_text(draft / TOKENIZER, for_task(saved, config))
    write_text(draft / TOKENIZER_CONFIG, transformers_settings(config))
    unwritten = {}
    try:
        write_bytes(draft / SENTENCEPIECE, sentencepiece_model(saved, config.language))
    except NotExpressibleError as error:
        unwritten["sentencepiece"] = Check(loads=False, reason=f"no {SENTENCEPIECE}: {error}")
    return Contents(
        task=config.model.task,
        context=config.model.context,
        checks=check_export(draft, config, corpus.lines("test")) | unwritten,
        exceptions=_exceptions(json.loads(saved)),
        files={file.name: file_digest(file) for file in sorted(draft.iterdir())},
    )


def _exceptions(file: dict[str, Any]) -> list[str]:
    """Where other versions of the libraries are known to differ on this file."""
    patterns = [
        step.get("pattern", {}).get("Regex", "") for step in file["normalizer"]["normalizers"]
    ]
    exceptions = [
        "Versions of tokenizers have different Unicode tables, so rare or recent characters may "
        "be normalized or grouped differently.",
        *algorithm_of(file["model"]).exceptions(file["model"]),
    ]
    if any(pattern.startswith(ONLY_IN_ONIGURUMA) for pattern in patterns):
        exceptions.append(
            "tokenizers 1.0 refuses this file, because it would read your pattern differently. "
            "Use tokenizers<1."
        )
    if any(step["type"] == "ByteLevel" for step in file["decoder"]["decoders"]):
        exceptions.append(
            "tokenizers 1.0 gives the same ids, but decodes special tokens with no space beside "
            "them."
        )
    return exceptions
