"""Snakemake's own command line, without the waits at its start and its end."""

import gc
import threading

if __name__ == "__main__":
    gc.set_threshold(200_000)  # collecting during imports takes a quarter of their time
    from snakemake.cli import main

    try:
        main()
    finally:
        # Its scheduler leaves timers that hold the exit for a second.
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()
        gc.freeze()  # a last collection would only cost time
