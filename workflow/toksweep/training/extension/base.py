"""The pretrained tokenizer that is to be extended, and the way in which it writes text."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import itemgetter
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, decoders

from toksweep.errors import InputError, excerpt
from toksweep.store.choice import TOKENIZER, TOKENIZER_CONFIG
from toksweep.training.extension.models import MODELS, Entry
from toksweep.training.pretrained import HOW_TO_CONVERT, fetch, locate
from toksweep.units.components import Component, in_byte_letters
from toksweep.units.markers import SPACE

MODEL_CONFIG, ROLES, CHAT_TEMPLATE = "config.json", "special_tokens_map.json", "chat_template.jinja"
_SETTINGS = (TOKENIZER_CONFIG, MODEL_CONFIG, ROLES)
_BESIDE = (*_SETTINGS, CHAT_TEMPLATE)
_EXTENDABLE = "byte-level BPE, BPE with byte fallback, Unigram and WordPiece"
_FROM_BYTES = decoders.ByteLevel().decode


class Base:
    """A *word* is what the pre-tokenizer hands to the model, spelled as entries are: `Ġcat`."""

    def __init__(self, saved: bytes, name: str, model_type: str | None = None) -> None:
        self.name, self.model_type = name, model_type
        try:
            self.tokenizer = Tokenizer.from_str(saved.decode("utf-8-sig"))
        except Exception as error:  # The library raises nothing more specific.
            raise InputError(
                f"{name} is not a tokenizer.json that loads ({excerpt(str(error), 120)}). "
                "Download or save it again."
            ) from None
        # Saving fills in what old files leave out, such as the model's type.
        self.file: Component = json.loads(self.tokenizer.to_str())
        self.is_byte_level = _is_byte_level(self.file)
        if kind := unsupported_kind(self.tokenizer, self.file):
            raise InputError(f"{name} is {kind}, and only {_EXTENDABLE} can be extended.")
        # The library's order changes from call to call, and the saved file must not.
        self.ids: dict[str, int] = dict(
            sorted(self.tokenizer.get_vocab().items(), key=itemgetter(1))
        )
        self.model = MODELS[self.file["model"]["type"]](self.file["model"], self.ids)

    @classmethod
    def fetched(cls, source: object) -> "Base":
        """From a path, a hub name or a tokenizer object."""
        if not isinstance(source, str | PathLike):
            file_name, content = fetch(source)
            _require_json(file_name, "the base")
            return cls(content, "the base")
        return cls.read(base_files(source, to_export=False), fspath(source))

    @classmethod
    def read(cls, files: Mapping[str, Path], name: str) -> "Base":
        """From what `base_files` gives. A damaged file among them is an error."""
        settings = {file: settings_in(files.get(file)) for file in _SETTINGS}
        return cls(files[TOKENIZER].read_bytes(), name, settings[MODEL_CONFIG].get("model_type"))

    @property
    def splitting(self) -> list[Component]:
        """The steps of its pre-tokenizer."""
        return _splitting(self.file)

    @property
    def has_byte_fallback(self) -> bool:
        return bool(self.file["model"].get("byte_fallback"))

    @property
    def decodes_inner_spaces(self) -> bool:
        """The `Metaspace` decoder drops every space of the first token that it gets."""
        decoder = self.tokenizer.decoder
        return not decoder or decoder.decode([self.spelled("a b")]) == "a b"

    @cached_property
    def added_tokens(self) -> list[str]:
        return [token["content"] for token in self.file["added_tokens"]]

    def normalized(self, text: str) -> str:
        normalizer = self.tokenizer.normalizer
        return normalizer.normalize_str(text) if normalizer else text

    def words(self, text: str) -> list[str]:
        text, splitter = self.normalized(text), self.tokenizer.pre_tokenizer
        return [word for word, _ in splitter.pre_tokenize_str(text)] if splitter else [text]

    def spelled(self, text: str) -> str:
        return in_byte_letters(text) if self.is_byte_level else text.replace(" ", self._space)

    def text_of(self, word: str) -> str:
        return _FROM_BYTES([word]) if self.is_byte_level else word.replace(self._space, " ")

    def stops_at_spaces(self, characters: str) -> bool:
        """Whether a word of these characters gets the same tokens if it is cut at each space."""
        if self.model.continuing_prefix or self.file["model"].get("ignore_merges"):
            return False
        space, letters = self.spelled(" "), set(self.spelled(characters))
        return not any(space in e.lstrip(space) and letters.issuperset(e) for e in self.ids)

    def saved_with(self, entries: Sequence[Entry], pre_tokenizer: Component | None) -> str:
        file = self.file | {"pre_tokenizer": pre_tokenizer}
        return json.dumps(file | {"model": self.model.with_entries(entries)}, ensure_ascii=False)

    def new_tokens(self, extended: Tokenizer) -> dict[int, list[int]]:
        """Each id that an extension adds, with the base's ids for the same text."""
        added = range(max(self.ids.values()) + 1, max(extended.get_vocab().values()) + 1)
        return {n: self._ids_for(extended.id_to_token(n)) for n in added}

    def _ids_for(self, piece: str) -> list[int]:
        """The base's own ids for the text of a new entry, with no space or template put around."""
        model = self.tokenizer.model
        if prefix := self.model.continuing_prefix:
            if piece.startswith(prefix):
                return self._continuing_ids(piece.removeprefix(prefix))
        elif self.is_byte_level:
            words = self.words(self.text_of(piece))
            if "".join(words) == piece:  # It is not, if the entry holds part of a character.
                return self._or_unknown([t.id for word in words for t in model.tokenize(word)])
        return self._or_unknown([token.id for token in model.tokenize(piece)])

    def _continuing_ids(self, text: str) -> list[int]:
        """WordPiece's longest matches, for text that does not begin a word."""
        ids = []
        while text:
            starts = (self.model.continuing_prefix + text[:n] for n in range(len(text), 0, -1))
            if not (piece := next(filter(self.ids.__contains__, starts), None)):
                return self._or_unknown([])
            ids.append(self.ids[piece])
            text = text.removeprefix(self.model.bare(piece))
        return ids

    def _or_unknown(self, ids: list[int]) -> list[int]:
        """A BPE with no unknown token drops a character that it lacks. Its first id stands in."""
        return ids or [self.ids.get(self.file["model"].get("unk_token"), min(self.ids.values()))]

    @cached_property
    def _space(self) -> str:
        return SPACE if SPACE in "".join(self.words("a b")) else " "


def unsupported_kind(tokenizer: Tokenizer, file: Component) -> str | None:
    """What to call a tokenizer that cannot be extended. `file` is what it was loaded from."""
    kind, model = type(tokenizer.model).__name__, file["model"]  # Old files do not name the type.
    if kind != "BPE":
        return None if kind in MODELS else f"a {kind} tokenizer"
    if affix := model.get("end_of_word_suffix") or model.get("continuing_subword_prefix"):
        return f"a BPE that marks its entries with {affix}"
    if not _is_byte_level(file) and not model.get("byte_fallback"):
        return "a BPE with neither bytes nor byte fallback"
    return None


def _splitting(file: Component) -> list[Component]:
    step = file.get("pre_tokenizer")
    return step.get("pretokenizers", [step]) if step else []


def _is_byte_level(file: Component) -> bool:
    return any(step["type"] == "ByteLevel" for step in _splitting(file))


def base_files(source: str | PathLike[str], *, to_export: bool = True) -> dict[str, Path]:
    """A base's tokenizer.json, and those files beside it that say how transformers loads it."""
    file = locate(source, _BESIDE, needed=[TOKENIZER_CONFIG] * to_export)
    _require_json(file.name, fspath(source))
    beside = {name: file.with_name(name) for name in _BESIDE if file.name == TOKENIZER}
    return {TOKENIZER: file} | {name: path for name, path in beside.items() if path.is_file()}


def settings_in(file: Path | None) -> dict[str, Any]:
    """What a JSON file of transformers holds; nothing if there is no such file."""
    try:
        return {**json.loads(file.read_bytes())} if file else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{file} is not a JSON object ({error}). Download it again.") from None


def _require_json(file_name: str, name: str) -> None:
    if file_name.endswith(".model"):
        raise InputError(
            f"{name} is a SentencePiece model, and extending needs a tokenizer.json. "
            + HOW_TO_CONVERT
        )
