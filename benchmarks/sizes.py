"""Does the size picked for byte-level BPE suit models of real size?

    python benchmarks/sizes.py english.txt

benchmarks/english.py makes the text. One sweep runs with no model stated, and `toksweep best` then
picks for each of the six models that Tao et al. (2024) trained on English at ten sizes. A range
spans the sizes whose unigram-normalised loss, at equal FLOPs, is within 0.07 of the best; it comes
from exp_data.csv of github.com/sail-sg/scaling-with-vocab.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import print_table, sweep_command, timed

# Parameters beside the embeddings, training tokens, and the range of good sizes in 1,024s.
MODELS = (
    (33e6, 1.0e9, 4, 10),
    (85e6, 2.7e9, 6, 32),
    (151e6, 5.0e9, 6, 32),
    (316e6, 11e9, 16, 24),
    (632e6, 27e9, 16, 64),
    (1130e6, 54e9, 10, 48),
)


def picks(sweep: Path) -> list[list[object]]:
    rows: list[list[object]] = []
    for parameters, tokens, low, high in MODELS:
        model = [f"model.parameters={parameters:.0f}", f"model.train_tokens={tokens:.0f}"]
        command = [sys.executable, "-m", "toksweep", "best", str(sweep), "--json"]
        said = subprocess.check_output([*command, *(w for s in model for w in ("--set", s))])
        verdict = json.loads(said)
        size = int(verdict["variant"].rsplit("-", 1)[1])
        rows.append(
            [
                *(f"{parameters / 1e6:,.0f}M", f"{tokens / 1e9:g}B", f"{low}k to {high}k"),
                f"{size:,}",
                "yes" if low <= size / 1024 <= high else "no",
                "yes" if any("too small to say" in w for w in verdict["warnings"]) else "no",
            ]
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path, help="10 MB or more of English prose")
    settings = {"name": "sweep", "corpus.path": str(parser.parse_args().english)}
    with tempfile.TemporaryDirectory() as out:
        only = {"sweep.strategies": "bytelevel", "tracking.enabled": False}
        timed(sweep_command(Path(out), settings | only))
        headings = ["Parameters", "Tokens", "Good sizes", "Pick", "In range", "Asks for more text"]
        print_table(headings, picks(Path(out, "sweep")))


if __name__ == "__main__":
    main()
