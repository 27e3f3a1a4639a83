"""Serve a results folder's store with MLflow's own UI, on loopback."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from toksweep.errors import InputError
from toksweep.tracking.store import follow_move, uri_of

HOST = "127.0.0.1"


def run_ui(folder: Path, port: int) -> int:
    """Serve the folder's store until the user stops it. Returns the exit status."""
    store = find_store(folder)
    require_free(port)
    print(f"Starting MLflow at http://{HOST}:{port} (Ctrl-C stops it)", flush=True)
    return serve(store, port)


def find_store(folder: Path) -> Path:
    """`folder` is a results folder, or a sweep within one."""
    for candidate in (
        (folder, folder.absolute().parent) if (folder / "manifest.json").exists() else (folder,)
    ):
        if (candidate / "mlflow.db").is_file():
            return (candidate / "mlflow.db").resolve()
    raise InputError(
        f"{folder} has no mlflow.db. Run a sweep first, or name the folder given as --out."
    )


def require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"port {port} cannot be used ({error}). Choose another with --port."
        ) from None


def serve(store: Path, port: int) -> int:
    follow_move(store)
    # The defaults start four workers and a job queue: three times the wait, six times the memory.
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with uri_of(store) as uri:
        command = [sys.executable, "-P", "-m", "mlflow", "ui", "--backend-store-uri", uri]
        command += ["--host", HOST, "--port", str(port), "--workers", "1"]
        server = subprocess.Popen(command, env=environment, cwd=store.parent)
        try:
            return server.wait()
        except KeyboardInterrupt:
            return 0
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in psutil.Process(server.pid).children(recursive=True):
                    process.terminate()
            server.terminate()
            server.wait()
