"""Work out a request's keys.

Snakemake does not notice changed code, or changed content with an older time stamp. So each job's
output is named by a digest of all that it depends on, and is simply missing when that changes.
"""

import platform
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from toksweep.config.baselines import baseline_sources
from toksweep.config.convert import plain
from toksweep.config.schema import Config
from toksweep.config.uri import redacted
from toksweep.corpus.sources import file_format, find_files, main_files
from toksweep.errors import InputError
from toksweep.measure.baselines import baseline_file
from toksweep.run.request import Request
from toksweep.store.files import digest, file_digest
from toksweep.store.layout import Layout
from toksweep.version import __version__

_LIBRARIES = ("tokenizers", "sentencepiece", "numpy", "transformers", "mlflow", "snakemake")


def make_request(config: Config, layout: Layout, tracking_uri: str) -> Request:
    inputs: dict[str, str] = {}

    def content(file: Path) -> str:
        inputs[str(file)] = file_digest(file)
        return inputs[str(file)]

    corpus, settings, versions = config.corpus, plain(config), _versions(config)
    groups = {
        "path": main_files(corpus),
        "validation": find_files(corpus.validation),
        "test": find_files(corpus.test),
    }
    for key, files in groups.items():
        settings["corpus"][key] = [(content(file), file_format(file, corpus)) for file in files]
    if isinstance(inventory := config.units.inventory, str):
        if not Path(inventory).is_file():
            raise InputError(
                f"units.inventory: {inventory}: no such file. Give a file, or a [list]."
            )
        settings["units"]["inventory"] = content(Path(inventory))
    baselines = {
        name: content(baseline_file(Path(source))) if Path(source).is_absolute() else source
        for name, source in baseline_sources(config).items()
    }

    is_bytecode = corpus.generator and corpus.generator.kind == "bytecode"
    code = [_source_digest(), versions["tokenizers"], is_bytecode and versions["python"]]
    reading = [settings[key] for key in ("seed", "corpus", "units", "preprocess", "special_tokens")]
    keys = {"prepare": digest(code, reading, config.training.sample_mb)}
    training = [config.byte_fallback, config.sweep.max_token_units, config.training.effort]
    keys["variant"] = digest(keys["prepare"], training, versions["sentencepiece"])
    keys["baseline"] = digest(keys["variant"], baselines)
    keys["plan"] = digest(keys["baseline"], settings["sweep"])
    model = {key: value for key, value in settings["confirm"].items() if key != "top"}
    keys["language_model"] = digest(keys["variant"], model, versions.get("torch"))
    keys["finalists"] = keys["leaderboard"] = digest(
        keys["plan"], keys["language_model"], settings["select"], config.confirm.top
    )
    written = plain(config) | {"tracking": config.tracking.enabled}
    keys["export"] = keys["report"] = digest(keys["leaderboard"], written, versions)
    keys["track"] = digest(keys["report"], redacted(tracking_uri))
    return Request(layout, config, keys, inputs, versions)


def _versions(config: Config) -> dict[str, str]:
    versions = {"toksweep": __version__, "python": platform.python_version()}
    for library in (*_LIBRARIES, *["torch"] * config.confirm.enabled):
        try:
            versions[library] = version(library)
        except PackageNotFoundError:
            versions[library] = "unknown"
    return versions


def _source_digest() -> str:
    package = Path(__file__).parents[1]
    files = sorted(
        file for suffix in ("py", "html", "css", "js") for file in package.rglob(f"*.{suffix}")
    )
    return digest([file_digest(file) for file in files])
