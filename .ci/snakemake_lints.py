"""Fail on what `snakemake --lint json` found, but for its call for conda or containers."""

import json
import sys
from pathlib import Path

found = json.loads(Path(sys.argv[1]).read_text())
lints = [
    f"{place['for']}: {lint['title']}"
    for places in found.values()
    for place in places
    for lint in place["lints"]
    if "conda environment or container" not in lint["title"]
]
sys.exit("\n".join(lints) or None)
