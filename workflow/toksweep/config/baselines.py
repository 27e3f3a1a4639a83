"""Name the baselines: the existing tokenizers that are measured beside a sweep's variants."""

import re
from pathlib import Path

from toksweep.config.schema import Config

BASELINE = "baseline"


def baseline_sources(config: Config) -> dict[str, str]:
    """Map each baseline's name on the leaderboard to its absolute path or its hub name."""
    sources: dict[str, str] = {}
    for source in dict.fromkeys(filter(None, [config.extend.base, *config.baselines])):
        path = Path(source)
        # Every export is called best/tokenizer.json, so name the baseline after the folder above
        # that.
        while (path.stem == "tokenizer" or path.name == "best") and path.parent.name:
            path = path.parent
        label = path.name
        name = f"{BASELINE}-{re.sub(r'[^A-Za-z0-9_.]+', '-', label)[:80]}"
        while name in sources:
            name += f"-{len(sources) + 1}"
        sources[name] = source
    return sources


def base_name(config: Config) -> str | None:
    """The leaderboard name of the pretrained tokenizer that is being extended, if any."""
    return next(iter(baseline_sources(config))) if config.extend.base else None
