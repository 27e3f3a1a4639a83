"""Write a tokenizer's files for tiktoken and llama.cpp, if those programs give the same ids.

The check reads only tokenizer.json, so neither program has to be installed.
"""

from contextlib import suppress
from pathlib import Path

from toksweep.runtimes import gguf_file, tiktoken_file
from toksweep.runtimes.byte_level import ByteLevelBpe, OtherIdsError
from toksweep.store.choice import TOKENIZER

TIKTOKEN, LLAMA_CPP = "tiktoken", "llama.cpp"
_WRITERS = {TIKTOKEN: tiktoken_file, LLAMA_CPP: gguf_file}
RUNTIMES = tuple(_WRITERS)


def obstacles(saved: str) -> dict[str, str]:
    """Map each runtime that cannot reproduce this tokenizer's ids to the reason.

    `saved` is the text of a tokenizer.json.
    """
    try:
        bpe = ByteLevelBpe.of(saved)
    except OtherIdsError as error:
        return dict.fromkeys(RUNTIMES, str(error))
    found = {}
    for runtime, writer in _WRITERS.items():
        try:
            writer.require_same_ids(bpe)
        except OtherIdsError as error:
            found[runtime] = str(error)
    return found


def write_for_runtimes(folder: Path) -> None:
    """Write the files for each runtime that gives the same ids as the folder's tokenizer.json."""
    try:
        bpe = ByteLevelBpe.of((folder / TOKENIZER).read_text("utf-8-sig"))
    except OtherIdsError:
        return
    for writer in _WRITERS.values():
        with suppress(OtherIdsError):
            writer.require_same_ids(bpe)
            writer.write(bpe, folder)
