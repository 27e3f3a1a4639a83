"""Serve MLflow's UI for a results folder, on this machine only (127.0.0.1)."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from toksweep.config.uri import STORE_NAME, sqlite_uri
from toksweep.errors import InputError, SweepError, printable
from toksweep.tracking.database import moved_from, uri_of

HOST = "127.0.0.1"


def run_ui(folder: Path, port: int) -> int:
    """Serve the folder's store until the user stops it. Returns the exit status."""
    store = _find_store(folder)
    _require_free(port)
    print(f"Starting MLflow at http://{HOST}:{port} (Ctrl-C stops it)", flush=True)
    return _serve(store, port)


def _find_store(folder: Path) -> Path:
    """The MLflow database of `folder`, which is a results folder or one sweep's folder in it."""
    is_sweep = (folder / "manifest.json").exists()
    for candidate in (folder, folder.resolve().parent) if is_sweep else (folder,):
        if (candidate / STORE_NAME).is_file():
            return (candidate / STORE_NAME).resolve()
    raise InputError(
        f"{folder} has no {STORE_NAME}. Let a sweep finish, or name the folder given as --out."
    )


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"port {port} cannot be used ({error}). Choose another with --port."
        ) from None


def _serve(store: Path, port: int) -> int:
    # By default MLflow starts four workers and a job queue, which take six times the memory.
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        if signal.getsignal(number) != signal.SIG_IGN:  # `nohup` ignores SIGHUP; keep that.
            signal.signal(number, signal.default_int_handler)
    with uri_of(store) as uri:
        command = [sys.executable, "-P", "-m", "mlflow", "ui", "--backend-store-uri", uri]
        command += ["--host", HOST, "--port", str(port), "--workers", "1"]
        command += ["--registry-store-uri", uri]
        # Do not log each request, or the printed links would scroll out of sight.
        command += ["--uvicorn-opts", "--log-level warning"]
        # Run the server in its own session. If it got the terminal's Ctrl-C as well as the SIGTERM
        # below, it would print a traceback.
        server = subprocess.Popen(
            command, env=environment, cwd=store.parent, start_new_session=True
        )
        try:
            links = _links(store, port)
            while server.poll() is None:
                if _is_listening(port):
                    print(*map(printable, links), sep="\n", flush=True)
                    break
                time.sleep(0.2)
            return server.wait()
        except KeyboardInterrupt:
            return 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)
            server.wait()


def _links(store: Path, port: int) -> list[str]:
    """The lines to print, with a link to each sweep's page in the UI."""
    from toksweep.tracking.connection import TrackingError, connected
    from toksweep.tracking.saved_view import sweep_pages

    try:
        with connected(sqlite_uri(store)) as client:
            pages = list(sweep_pages(client))
    except SweepError as error:
        cause = error.cause if isinstance(error, TrackingError) else str(error).rstrip(".")
        return [f"warning: there are no links to the sweeps in {store}: {cause}."]
    lines = []
    for experiment, page in pages:
        lines.append(f"{experiment.name}: http://{HOST}:{port}{page}")
        if former := moved_from(experiment.artifact_location or "", store):
            lines.append(
                f"  The store has moved, and MLflow looks for these runs' files in {former}. "
                "Running a sweep again logs it with its files here."
            )
    return lines


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
