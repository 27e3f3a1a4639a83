"""Write tokenizer.gguf: a model file for llama.cpp that holds a vocabulary and no weights."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from toksweep.runtimes.byte_level import ByteLevelBpe, OtherIdsError
from toksweep.store.base_files import CHAT_TEMPLATE, ROLES
from toksweep.store.choice import GGUF, TOKENIZER_CONFIG
from toksweep.store.files import replacing
from toksweep.units.roles import roles
from toksweep.units.word_patterns import GPT2, NAMED, gpt2_after_digits

# A GGUF file cannot hold a pattern. It names one of those that are built into llama.cpp.
_BUILT_IN = {
    NAMED["qwen35"]: "qwen35",
    NAMED["llama3"]: "llama-bpe",
    GPT2: "gpt-2",
    gpt2_after_digits(individual_digits=True): "smollm",
}
# With this pattern, llama.cpp looks up a whole word before it merges.
_IGNORES_MERGES = "llama-bpe"
_ROLES = ("bos", "eos", "unk", "sep", "pad", "mask")


def require_same_ids(bpe: ByteLevelBpe) -> None:
    """Raise OtherIdsError unless llama.cpp gives the same ids as this tokenizer."""
    if bpe.pattern not in _BUILT_IN:
        raise OtherIdsError("its word pattern is not built into llama.cpp")
    if bpe.ignore_merges != (_BUILT_IN[bpe.pattern] == _IGNORES_MERGES) and bpe.unreachable:
        raise OtherIdsError("it has entries that its merges do not make")
    if not bpe.merges:
        raise OtherIdsError("it has no merges")
    ids = sorted(bpe.tokenizer.get_vocab().values())
    if ids != list(range(len(ids))):
        raise OtherIdsError("its ids have gaps")
    if any(len(added) > 1 for added in _ids_around_text(bpe)):
        raise OtherIdsError("it adds several tokens at one end of a text")


def write(bpe: ByteLevelBpe, folder: Path) -> None:
    import gguf  # The import takes 0.1 s, and only byte-level tokenizers need it.

    settings = _settings(bpe, folder)
    entries = [bpe.tokenizer.id_to_token(n) for n in range(len(bpe.tokenizer.get_vocab()))]
    types = {
        token["content"]: gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"]
        for token in bpe.added_tokens
    }
    before, after = _ids_around_text(bpe)
    id_of = dict(_role_ids(bpe, settings))
    id_of |= {role: added[0] for role, added in (("bos", before), ("eos", after)) if added}
    if "eos" in id_of:  # Otherwise llama.cpp takes the token with id 11 for its start token.
        id_of.setdefault("bos", id_of["eos"])

    with replacing(folder / GGUF) as draft:
        writer = gguf.GGUFWriter(draft, "llama")  # Any architecture will do without weights.
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(_BUILT_IN[bpe.pattern])
        writer.add_token_list(entries)
        writer.add_token_types([types.get(entry, gguf.TokenType.NORMAL) for entry in entries])
        writer.add_token_merges([" ".join(merge) for merge in bpe.merges])
        for role, token_id in id_of.items():
            getattr(writer, f"add_{role}_token_id")(token_id)
        writer.add_add_bos_token(bool(before))
        writer.add_add_eos_token(bool(after))
        if template := settings.get("chat_template"):
            writer.add_chat_template(template)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


def _settings(bpe: ByteLevelBpe, folder: Path) -> dict[str, Any]:
    """The special tokens and the chat template, gathered from the files in the folder.

    A pretrained tokenizer may spread them over several files. If no file names the end token, it is
    guessed from the names of the special tokens.
    """
    special = [token["content"] for token in bpe.added_tokens if token["special"]]
    settings: dict[str, Any] = {"eos_token": roles(special).get("eos")}
    for file in filter(Path.exists, (folder / ROLES, folder / TOKENIZER_CONFIG)):
        settings |= json.loads(file.read_bytes())
    if (folder / CHAT_TEMPLATE).exists():
        settings["chat_template"] = (folder / CHAT_TEMPLATE).read_text("utf-8-sig")
    return settings


def _ids_around_text(bpe: ByteLevelBpe) -> tuple[list[int], list[int]]:
    """The ids that the tokenizer puts before a text, and those that it puts after."""
    encoding = bpe.tokenizer.encode("a")
    place = encoding.sequence_ids.index(0)
    return encoding.ids[:place], encoding.ids[place + 1 :]


def _role_ids(bpe: ByteLevelBpe, settings: dict[str, Any]) -> Iterator[tuple[str, int]]:
    for role in _ROLES:
        named = settings.get(f"{role}_token")
        token = named.get("content") if isinstance(named, dict) else named
        if token and (token_id := bpe.tokenizer.token_to_id(token)) is not None:
            yield role, token_id
