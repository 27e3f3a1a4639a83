"""Read a pretrained tokenizer, the *base*, and answer questions about how it writes text."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import itemgetter
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Tokenizer, decoders

from toksweep.errors import InputError, excerpt
from toksweep.runtimes.byte_level import UTF8_BYTES
from toksweep.runtimes.tiktoken_reading import starts_with_a_rank
from toksweep.store.base_files import KEPT_OF_A_BASE
from toksweep.store.choice import TOKENIZER, TOKENIZER_CONFIG
from toksweep.training.extension.auto_tokenizer import MODEL_CONFIG, TOKEN_FLAGS, AutoLoading
from toksweep.training.extension.models import MODELS, Bpe, Entry
from toksweep.training.hub import HOW_TO_CONVERT
from toksweep.training.pretrained import fetch, locate
from toksweep.units.components import BYTE_LETTERS, Component, in_byte_letters, steps_of
from toksweep.units.markers import SPACE

_BESIDE = (TOKENIZER_CONFIG, MODEL_CONFIG, *KEPT_OF_A_BASE)
_EXTENDABLE = "byte-level BPE, BPE with byte fallback, Unigram and WordPiece"
_FROM_BYTES = decoders.ByteLevel().decode


class Base:
    """A pretrained tokenizer that is to be extended, loaded as transformers would load it.

    Its settings files may add tokens or a prefix space to what its tokenizer.json says.

    In this class, a *word* is one of the parts that the pre-tokenizer cuts a text into. To *spell*
    a text is to write it as the vocabulary does: ` cat` is `Ġcat` in GPT-2, and `▁cat` in T5.
    """

    def __init__(self, saved: bytes, name: str, files: Mapping[str, Path] | None = None) -> None:
        """Load the tokenizer from `saved`, the content of its tokenizer.json.

        `files` maps the names of its other files, such as tokenizer_config.json, to their paths.
        """
        self.name, self.files = name, files or {}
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
        if kind := _unsupported_model(self.tokenizer, self.file):
            raise InputError(
                f"{name} is {kind}. Only {_EXTENDABLE} can be extended, pruned or adapted."
            )
        if self.file["model"]["type"] == "Unigram":
            # The library rounds a score's last digit, which can decide a tie between spellings.
            self.file["model"]["vocab"] = json.loads(saved)["model"]["vocab"]
        self.loading = AutoLoading(self.files, name, is_byte_level=self.is_byte_level)
        if self.loading.byte_level_class:
            self._set_prefix_space(self.loading.add_prefix_space)
        try:
            named = list(self.loading.added_tokens(self.tokenizer.get_vocab()))
        except (TypeError, ValueError, KeyError, AttributeError):
            raise InputError(
                f"{name}: the added or special tokens in its settings are not as transformers "
                "saves them. Download or save the tokenizer again."
            ) from None
        self._add(named)

    @classmethod
    def fetched(cls, source: object, *, to_export: bool = False) -> "Base":
        """Read a pretrained tokenizer from a path, a hub name or a tokenizer object.

        Set `to_export` if the result will be exported, which needs tokenizer_config.json. It is
        then an error if that file is not cached and the hub is offline.
        """
        if isinstance(source, str | PathLike):
            base = cls.read(base_files(source, to_export=to_export), fspath(source))
        else:
            file_name, content = fetch(source)
            _require_tokenizer_json(file_name, content, "the base")
            base = cls(content, "the base")
        if _is_whispers(base.file):
            raise InputError(
                f"{base.name} is Whisper's tokenizer, whose vocabulary cannot be changed: its "
                "model finds languages and time stamps by their ids, and takes every id after "
                "<|notimestamps|> for a time stamp. Use it as it is."
            )
        return base

    @classmethod
    def read(cls, files: Mapping[str, Path], name: str) -> "Base":
        return cls(files[TOKENIZER].read_bytes(), name, files)

    def with_special_tokens(self, tokens: Sequence[str]) -> "Base":
        """A copy that also has these special tokens. Each new token gets the next free id."""
        if not tokens:
            return self
        base = Base(json.dumps(self.file).encode(), self.name, self.files)
        base._add([AddedToken(token, special=True) for token in tokens])
        return base

    def _add(self, tokens: Sequence[AddedToken]) -> None:
        """Register the tokens as added tokens, skipping existing ones, and update `self.ids`."""
        present = {token["content"] for token in self.file["added_tokens"]}
        for token in tokens:
            if token.content not in present:
                present.add(token.content)
                self.tokenizer.add_tokens([token])
        self.file["added_tokens"] = [
            {"id": number, "content": token.content} | {f: getattr(token, f) for f in TOKEN_FLAGS}
            for number, token in sorted(self.tokenizer.get_added_tokens_decoder().items())
        ]
        # `get_vocab` gives another order on each call. Sorting keeps saved files reproducible.
        self.ids: dict[str, int] = dict(
            sorted(self.tokenizer.get_vocab().items(), key=itemgetter(1))
        )
        self.model = MODELS[self.file["model"]["type"]](self.file["model"], self.ids)

    def _set_prefix_space(self, is_added: bool) -> None:
        for step in self.splitting:
            if step["type"] == "ByteLevel":
                step["add_prefix_space"] = is_added
        self.tokenizer.pre_tokenizer = loaded_pre_tokenizer(self.file["pre_tokenizer"])

    def entries_by_id(self) -> dict[int, str]:
        """Map each id to its entry. Unlike `id_to_token`, this never normalizes an added token."""
        return {n: entry for entry, n in self.ids.items()}

    @property
    def splitting(self) -> list[Component]:
        """The steps of the pre-tokenizer."""
        return steps_of(self.file["pre_tokenizer"])

    @property
    def lacking_bytes(self) -> list[str]:
        """The byte tokens that are missing from a byte-level vocabulary. Other kinds give []."""
        letters = (BYTE_LETTERS[byte] for byte in UTF8_BYTES) if self.is_byte_level else ()
        return [letter for letter in letters if letter not in self.ids]

    @property
    def has_byte_fallback(self) -> bool:
        return bool(self.file["model"].get("byte_fallback"))

    @property
    def decodes_inner_spaces(self) -> bool:
        """Whether an entry with a space in its middle decodes correctly.

        It does not with the `Metaspace` decoder, which drops every space in a text's first token.
        """
        decoder = self.tokenizer.decoder
        return not decoder or decoder.decode([self.spelled("a b")]) == "a b"

    @property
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

    def loses_part_of(self, word: str) -> bool:
        """Whether the model gives its unknown token for a part of the word, or drops that part."""
        model, saved = self.tokenizer.model, self.file["model"]
        unknown = saved.get("unk_id", self.ids.get(saved.get("unk_token")))
        tokens = [token for token in model.tokenize(word) if token.id != unknown]
        return "".join(self.model.bare(token.value) for token in tokens) != word

    def stops_at_spaces(self, characters: str) -> bool:
        """Whether it is safe to split a text at spaces and tokenize each part separately.

        The answer holds for any text that consists of `characters`.
        """
        if self.model.continuing_prefix or self.file["model"].get("ignore_merges"):
            return False
        space, letters = self.spelled(" "), set(self.spelled(characters))
        return not any(space in e.lstrip(space) and letters.issuperset(e) for e in self.ids)

    def model_with(self, entries: Sequence[Entry], **bpe_options: bool) -> Any:
        """A `tokenizers` model with the old vocabulary plus `entries`, and no BPE dropout."""
        model = self.model.with_entries(entries)
        if isinstance(self.model, Bpe):
            model |= {"dropout": None, **bpe_options}
        return Tokenizer.from_str(json.dumps({"model": model})).model

    def saved_with(self, entries: Sequence[Entry], steps: Component) -> str:
        """The text of this tokenizer's tokenizer.json, with `entries` added to the vocabulary.

        `steps` replaces other sections of the file, as in `{"pre_tokenizer": ...}`.
        """
        model = {"model": self.model.with_entries(entries)}
        return json.dumps(self.file | steps | model, ensure_ascii=False)

    def new_tokens(self, extended: Tokenizer) -> dict[int, list[int]]:
        """Map the id of each token that `extended` adds to the old ids that encode its text."""
        added = sorted((n, e) for e, n in extended.get_vocab().items() if e not in self.ids)
        as_text = extended.get_added_tokens_decoder()  # Added tokens are stored as plain text.
        return {n: self.ids_for(self.spelled(e) if n in as_text else e) for n, e in added}

    def ids_for(self, piece: str) -> list[int]:
        """Encode a new token's text with the old vocabulary, adding no space or special token."""
        model = self.tokenizer.model
        if prefix := self.model.continuing_prefix:
            if piece.startswith(prefix):
                return self._continuing_ids(piece.removeprefix(prefix))
        elif self.is_byte_level:
            words = self.words(self.text_of(piece))
            if "".join(words) == piece:  # They differ if the entry holds part of a character.
                return self._or_unknown([t.id for word in words for t in model.tokenize(word)])
        return self._or_unknown([token.id for token in model.tokenize(piece)])

    def _continuing_ids(self, text: str) -> list[int]:
        """WordPiece's ids for text from the middle of a word. The library has no call for this."""
        ids = []
        while text:
            starts = (self.model.continuing_prefix + text[:n] for n in range(len(text), 0, -1))
            if not (piece := next(filter(self.ids.__contains__, starts), None)):
                return self._or_unknown([])
            ids.append(self.ids[piece])
            text = text.removeprefix(self.model.bare(piece))
        return ids

    def _or_unknown(self, ids: list[int]) -> list[int]:
        """Return `ids`, or the unknown token's id in a list if `ids` is empty.

        A tokenizer with no unknown token uses its lowest id instead.
        """
        return ids or [self.ids.get(self.file["model"].get("unk_token"), min(self.ids.values()))]

    @cached_property
    def _space(self) -> str:
        return SPACE if SPACE in "".join(self.words("a b")) else " "


def unsupported_kind(tokenizer: Tokenizer, file: Component) -> str | None:
    """None if the tokenizer can be extended, or else its kind, such as "a WordLevel tokenizer".

    `file` is the tokenizer's parsed tokenizer.json.
    """
    return "Whisper's tokenizer" if _is_whispers(file) else _unsupported_model(tokenizer, file)


def _is_whispers(file: Component) -> bool:
    return any(token["content"] == "<|notimestamps|>" for token in file.get("added_tokens") or [])


def _unsupported_model(tokenizer: Tokenizer, file: Component) -> str | None:
    kind, model = type(tokenizer.model).__name__, file["model"]  # Old files do not name the type.
    if kind != "BPE":
        return None if kind in MODELS else f"a {kind} tokenizer"
    if affix := model.get("end_of_word_suffix") or model.get("continuing_subword_prefix"):
        return f"a BPE that marks its entries with {affix}"
    if not _is_byte_level(file) and not model.get("byte_fallback"):
        return "a BPE with neither bytes nor byte fallback"
    return None


def loaded_pre_tokenizer(saved: Component | None) -> Any:
    """Build a pre-tokenizer object from the `pre_tokenizer` section of a tokenizer.json.

    `tokenizers` can only load a whole tokenizer, so the section is wrapped in an empty one.
    """
    shell = {"pre_tokenizer": saved, "model": {"type": "BPE", "vocab": {}, "merges": []}}
    return Tokenizer.from_str(json.dumps(shell)).pre_tokenizer


def _is_byte_level(file: Component) -> bool:
    return any(step["type"] == "ByteLevel" for step in steps_of(file.get("pre_tokenizer")))


def base_files(source: str | PathLike[str], *, to_export: bool = True) -> dict[str, Path]:
    """Find or download a pretrained tokenizer's files, and map each file's name to its path."""
    file = locate(source, _BESIDE, needed=[TOKENIZER_CONFIG] if to_export else [])
    with file.open("rb") as opened:
        _require_tokenizer_json(file.name, opened.read(1000), fspath(source))
    patterns = _BESIDE if file.name == TOKENIZER else ()
    beside = (path for pattern in patterns for path in sorted(file.parent.glob(pattern)))
    return {TOKENIZER: file} | {
        path.relative_to(file.parent).as_posix(): path for path in beside if path.is_file()
    }


def _require_tokenizer_json(file_name: str, start: bytes, name: str) -> None:
    if starts_with_a_rank(start):
        kind = "a tiktoken file"
    elif b'"default_vocab_size"' in start[:1000]:
        kind = "Mistral's tekken.json"
    elif file_name.endswith(".model"):
        kind = "a SentencePiece model"
    else:
        return
    raise InputError(f"{name} is {kind}, and a base needs a tokenizer.json. {HOW_TO_CONVERT}")
