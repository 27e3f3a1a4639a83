"""The names under which baselines stand among the variants."""

import re
from pathlib import Path

from toksweep.config.schema import Config

BASELINE = "baseline"


def baseline_sources(config: Config) -> dict[str, str]:
    """Each baseline's variant name, and its absolute path or hub name."""
    sources: dict[str, str] = {}
    for source in dict.fromkeys(filter(None, [config.extend.base, *config.baselines])):
        path = Path(source)
        # Every export has the same names, so only the folder around it tells them apart.
        while (path.stem == "tokenizer" or path.name == "best") and path.parent.name:
            path = path.parent
        label = path.name
        name = f"{BASELINE}-{re.sub(r'[^A-Za-z0-9_.]+', '-', label)[:80]}"
        while name in sources:
            name += f"-{len(sources) + 1}"
        sources[name] = source
    return sources


def base_name(config: Config) -> str | None:
    """The base of extensions stands beside them as the first baseline."""
    return next(iter(baseline_sources(config))) if config.extend.base else None
