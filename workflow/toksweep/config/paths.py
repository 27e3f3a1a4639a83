"""Make the paths in a config absolute, and derive a sweep's name from its corpus path."""

import glob
import re
import shlex
from copy import deepcopy
from pathlib import Path
from typing import Any

from toksweep.config.chat_template import names_a_file
from toksweep.config.choices import COMPRESSION_SUFFIXES
from toksweep.config.uri import anchored_uri
from toksweep.errors import InputError, excerpt

_LONGEST_NAME = 255  # of a file, on common file systems
_URL = re.compile(r"([a-zA-Z][\w+]+):/")  # A Path keeps only one of the two slashes.
_HUB_DATASET = re.compile(r"(?:hf:/+|https?:/+(?:huggingface|hf)\.co/)datasets/([\w.-]+/([\w.-]+))")
_DOWNLOADERS = {"s3": "aws s3 cp", "gs": "gcloud storage cp", "hf": "hf download"}


def refuse_text(path: str | Path) -> None:
    """Raise an error if the user passed the text itself where a path was expected."""
    if "\n" in str(path) or any(len(part) > _LONGEST_NAME for part in Path(path).parts):
        raise InputError(
            f"{excerpt(str(path))} is not a path. To pass text from Python: toksweep.run(lines=...)"
        )


def _refuse_url(path: str) -> None:
    """Raise an error that explains how to download the corpus, if the path is a URL.

    The message does not repeat the URL, which may hold a password or a signature.
    """
    if dataset := _HUB_DATASET.match(path):
        name, folder = map(shlex.quote, dataset.groups())
        raise InputError(
            f"{name} is on the Hugging Face Hub, and toksweep reads only local files. Download it "
            f"with `hf download {name} --repo-type dataset --local-dir {folder}` (--include "
            f"chooses some of its files), and then give the folder {folder}."
        )
    if url := _URL.match(path):
        scheme = url[1].lower()
        download = f"Download it first, for example with `{_DOWNLOADERS.get(scheme, 'curl -LO')}`."
        advice = "Leave out file://." if scheme == "file" else f"{download} Then give its path."
        raise InputError(f"{scheme}://… is a URL, and toksweep reads only local paths. {advice}")


def anchored(layer: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A copy of some nested settings, with each relative path resolved against `folder`."""

    def absolute(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [absolute(item) for item in value]
        if not isinstance(value, str | Path):
            return value
        if not str(value).strip():
            raise InputError("a path is empty. Name a file.")
        refuse_text(value)
        _refuse_url(str(value))
        path = Path(value).expanduser()
        is_glob = glob.has_magic(str(path)) and not (folder / path).exists()
        return str((Path(glob.escape(str(folder))) if is_glob else folder) / path)

    def baseline(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [baseline(item) for item in value]
        text = str(value)
        is_file = text.endswith((".json", ".model", ".tiktoken")) or text.startswith((".", "~"))
        return absolute(value) if is_file or (folder / text).exists() else value

    def with_absolute_paths(section: dict[str, Any]) -> dict[str, Any]:
        paths = ("path", "validation", "test", "gold")
        return section | {key: absolute(section[key]) for key in paths if key in section}

    def source(value: Any) -> Any:
        section = {"path": value} if isinstance(value, str | Path | list) else value
        return with_absolute_paths(section) if isinstance(section, dict) else section

    layer = deepcopy(layer)
    if isinstance(layer.get("corpus"), str | list):
        layer["corpus"] = {"path": layer["corpus"]}
    if isinstance(corpus := layer.get("corpus"), dict):
        corpus |= with_absolute_paths(corpus)
        if isinstance(sources := corpus.get("sources"), dict):
            corpus["sources"] = {str(name): source(given) for name, given in sources.items()}
    if isinstance(units := layer.get("units"), dict) and isinstance(
        units.get("inventory"), str | Path
    ):
        units["inventory"] = absolute(units["inventory"])
    if isinstance(tracking := layer.get("tracking"), dict) and isinstance(tracking.get("uri"), str):
        tracking["uri"] = anchored_uri(tracking["uri"], folder)
    if isinstance(extend := layer.get("extend"), dict):
        anchors = {"base": baseline, "keep": absolute}
        extend |= {key: anchor(extend[key]) for key, anchor in anchors.items() if key in extend}
    model = layer.get("model")
    template = model.get("chat_template") if isinstance(model, dict) else None
    if isinstance(template, str | Path) and names_a_file(str(template)):
        layer["model"]["chat_template"] = absolute(template)
    if layer.get("baselines"):
        layer["baselines"] = baseline(layer["baselines"])
    return layer


def sweep_name(path: str) -> str:
    """A sweep's default name, taken from its corpus: `data/wiki.txt` and `wiki/*` give `wiki`."""
    place = Path(path)
    while glob.has_magic(place.name) and not place.exists():
        place = place.parent
    unpacked = Path(place.stem) if place.suffix.lower() in COMPRESSION_SUFFIXES else place
    name = place.resolve().name if place.is_dir() else unpacked.stem
    return name.lstrip(".") or "corpus"
