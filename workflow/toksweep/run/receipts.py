"""A job's last act is a receipt that lists what it wrote. Without one, the job is due."""

import glob
import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from toksweep.run.request import Request
from toksweep.store.files import file_digest, write_text


def withdraw(request: Request, step: str, name: str = "") -> None:
    """Remove a job's receipt, whatever its key."""
    for receipt in (request.layout.folder / request.receipt(step, name)).parent.glob("*"):
        receipt.unlink()


def issue(request: Request, step: str, name: str, files: Iterable[Path], *, retry: bool) -> None:
    folder = request.layout.folder
    digests = {str(file.relative_to(folder)): file_digest(file) for file in files if file.is_file()}
    write_text(folder / request.receipt(step, name), json.dumps({"retry": retry, "files": digests}))


def audit(request: Request) -> None:
    """Withdraw the receipts of jobs that failed, or whose files were since changed or removed."""
    folder = request.layout.folder
    for receipt in list((request.layout.state / "receipts").rglob("*")):
        if (
            receipt.is_file()
            and receipt.name in request.keys.values()
            and not _holds(receipt, folder)
        ):
            receipt.unlink()


def remove_outdated_variants(request: Request, wanted: Iterable[str]) -> None:
    """A variant that merely left the grid stays, in case it comes back."""
    keep = set(wanted)
    for folder in request.layout.folder.glob("variants/*"):
        ours = any((request.layout.state / "receipts").glob(f"*/{glob.escape(folder.name)}"))
        if ours and folder.name not in keep and not request.is_done("variant", folder.name):
            shutil.rmtree(folder)


def _holds(receipt: Path, folder: Path) -> bool:
    try:
        record = json.loads(receipt.read_text(encoding="utf-8"))
        intact = all(file_digest(folder / name) == found for name, found in record["files"].items())
        return intact and not record["retry"]
    except (OSError, ValueError, KeyError):
        return False
