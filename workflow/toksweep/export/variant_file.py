"""Read the tokenizer that a sweep saved for a variant, and refuse one that is damaged."""

from pathlib import Path

from tokenizers import Tokenizer

from toksweep.export.ownership import is_sweeps_best
from toksweep.store.files import damaged, file_digest, read_record
from toksweep.store.layout import Layout
from toksweep.store.manifest import Manifest


def read_variant(name: str, layout: Layout, destination: Path) -> str:
    """The file must load, and have the digest that the finished sweep recorded."""
    file = layout.variant(name).tokenizer
    try:
        saved = file.read_text(encoding="utf-8")
        Tokenizer.from_str(saved)
    except PermissionError:
        raise
    except Exception as error:  # tokenizers raises nothing narrower.
        raise damaged(file) from error
    # While a run writes its own best/, the manifest may still be that of the run before.
    if not is_sweeps_best(destination, layout) and layout.manifest.exists():
        recorded = read_record(layout.manifest, Manifest).tokenizers
        if recorded.get(name) != file_digest(file):
            raise damaged(file)
    return saved
