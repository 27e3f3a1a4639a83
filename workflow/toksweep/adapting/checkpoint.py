"""The files of a pretrained model, from its folder or from the hub."""

import json
from collections.abc import Iterator, Sequence
from os import PathLike, fspath
from pathlib import Path, PurePosixPath

from toksweep.adapting.settings import Settings
from toksweep.errors import InputError
from toksweep.store.choice import TOKENIZER
from toksweep.training.extension.auto_tokenizer import MODEL_CONFIG, settings_in
from toksweep.training.extension.base import Base
from toksweep.training.hub import download
from toksweep.training.pretrained import is_path

GENERATION_CONFIG = "generation_config.json"
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_MODULES = "modules.json"  # the layers that sentence-transformers puts after the model
_NAME_A_MODEL = "Name a folder that save_pretrained wrote, or a model on the hub."
# Files that are copied unchanged, because they hold no token ids. Unknown files are not copied,
# since they may depend on the old ids, as an ONNX copy of the model does.
_UNCHANGED = (
    *("preprocessor_config.json", "video_preprocessor_config.json", "processor_config.json"),
    *(_MODULES, "sentence_bert_config.json", "config_sentence_transformers.json", "LICENSE"),
)


class Checkpoint:
    """Finds and reads the files of a pretrained model, downloading them from the hub if needed."""

    def __init__(self, source: str | PathLike[str], name: str) -> None:
        self._source, self.name = source, name
        self._folder = Path(source).expanduser() if is_path(source) else None
        if self._folder and not self._folder.is_dir():
            raise InputError(f"{name} is not a folder. {_NAME_A_MODEL}")
        self.config = self.settings(MODEL_CONFIG)
        if not self.config:
            raise InputError(
                f"{name} has no {MODEL_CONFIG}, so it is not a whole model. {_NAME_A_MODEL} "
                "Merge a LoRA adapter into its model first."
            )
        if self.config.get("quantization_config"):
            raise InputError(
                f"{name} cannot be adapted: its weights are quantized. Adapt the model that it "
                "was made from, and then quantize the result."
            )

    @classmethod
    def of(cls, source: object) -> "Checkpoint":
        if not isinstance(source, str | PathLike):
            raise InputError(
                f"model: expected a path or a name on the hub, got a {type(source).__name__}. "
                "Save a loaded model and its tokenizer with save_pretrained, and pass that folder."
            )
        return cls(source, fspath(source))

    def tokenizer(self) -> Base:
        if not self._files([TOKENIZER]):
            raise InputError(
                f"{self.name} has no {TOKENIZER}, which would tell what each of its rows stands "
                "for. Save the model's tokenizer into that folder with save_pretrained."
            )
        return Base.fetched(self._source, to_export=True)

    def settings(self, name: str) -> Settings:
        return settings_in(self._files([name]).get(name))

    def weights(self) -> list[Path]:
        for name in _WEIGHTS:
            if found := self._files([name]):
                return [found[name]]
            if index := self.settings(f"{name}.index.json"):
                shards = sorted(set(index.get("weight_map", {}).values()))
                found = self._files(shards)
                if not shards or len(found) < len(shards):
                    raise InputError(
                        f"{self.name} lacks files that {name}.index.json lists. Download it again."
                    )
                return list(found.values())
        raise InputError(f"{self.name} has no weights ({' or '.join(_WEIGHTS)}). {_NAME_A_MODEL}")

    def unchanged_files(self) -> dict[str, Path]:
        files = self._files(_UNCHANGED)
        return files | self._files(list(_module_files(files.get(_MODULES))))

    def _files(self, names: Sequence[str]) -> dict[str, Path]:
        """The path of each named file that exists. Names outside the model's folder are ignored."""
        names = [name for name in names if _is_inside(PurePosixPath(name))]
        folder = self._folder or download(fspath(self._source), names).parent
        return {name: folder / name for name in names if (folder / name).is_file()}


def _is_inside(path: PurePosixPath) -> bool:
    return not path.is_absolute() and ".." not in path.parts


def _module_files(listing: Path | None) -> Iterator[str]:
    try:
        folders = [module["path"] for module in json.loads(listing.read_bytes())] if listing else []
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{listing} is not a list of modules. Download it again.") from None
    for folder in filter(None, folders):
        yield from (f"{folder}/{name}" for name in (MODEL_CONFIG, *_WEIGHTS))
