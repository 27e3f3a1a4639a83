"""Delete outputs that Snakemake would wrongly consider up to date, so that their jobs run again.

Snakemake looks at a job's inputs and params. It cannot see that an output was edited, that the
output records a failure that is worth retrying, or that a run was deleted from MLflow.
"""

from pathlib import Path

from toksweep.errors import InputError
from toksweep.pipeline.request import Request
from toksweep.store.choice import CHOICE, is_intact
from toksweep.store.files import read_record
from toksweep.store.jobs import Written, changed
from toksweep.store.layout import Layout
from toksweep.tracking.receipt import is_logged


def discard_unsound_outputs(request: Request) -> None:
    layout = request.layout
    results, choice = _changed_results(layout), layout.best / CHOICE
    # Do not delete best/choice.json: only the export step may change best/.
    unsound = [file for file in results if file != choice]
    unsound += (record for record in layout.job_records() if not _is_sound(record, layout))
    if not (layout.request.exists() and (layout.folder / ".snakemake").exists()):
        # Snakemake's record of each output's params is gone, so rerun from the first rule.
        unsound += [layout.corpus_digests, *layout.parts.glob("*")]
    if choice in results or not is_intact(layout.best):
        unsound.append(layout.exported)
    if not _is_still_logged(request):
        unsound.append(layout.logged_runs)
    for file in unsound:
        file.unlink(missing_ok=True)


def _is_sound(record: Path, layout: Layout) -> bool:
    try:
        written = read_record(record, Written)
    except InputError:
        return False
    return not written.has_failure and not changed(layout.folder, written.files)


def _changed_results(layout: Layout) -> list[Path]:
    try:
        recorded = read_record(layout.manifest, Written).files
    except InputError:
        return [layout.manifest]
    return [layout.folder / name for name in changed(layout.folder, recorded)]


def _is_still_logged(request: Request) -> bool:
    try:
        return is_logged(request.tracking_uri, read_record(request.layout.logged_runs)["runs"])
    except InputError:
        return False
