"""The entry point of every job: `python -m toksweep.run.job STEP [NAME]`.

It hands the step to a fork server if there is one, and otherwise runs it. Dozens start in a sweep,
so it imports next to nothing.
"""

import gc
import os
import socket
import sys

SERVERS_VARIABLE = "TOKSWEEP_FORK_SERVERS"
ANY_STEP = "any"


def _fork_server(step: str) -> socket.socket | None:
    if folder := os.environ.get(SERVERS_VARIABLE):
        for name in (step, ANY_STEP):
            connection = socket.socket(socket.AF_UNIX)
            try:
                connection.connect(f"{folder}/{name}")
            except OSError:
                connection.close()
            else:
                return connection
    return None


def main(step: str, name: str = "") -> int:
    if server := _fork_server(step):
        socket.send_fds(server, [f"{step} {name}".encode()], [1, 2])
        status = server.recv(1)
        return status[0] if status else 1

    gc.set_threshold(200_000)  # collecting during imports takes a quarter of their time
    from toksweep.run.steps import run_step
    from toksweep.train.isolation import follow_parent

    follow_parent()
    return run_step(step, name)


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))  # unloading MLflow or PyTorch takes longer than most jobs
