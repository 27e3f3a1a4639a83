"""Snakemake with our logger plugin: `python -m toksweep.pipeline.logger PIPE ARGUMENTS...`.

The plugin sends what happens to each job down the pipe, as lines of JSON that `engine` reads.
"""

# ruff: noqa: E402
import gc

gc.set_threshold(1_000_000)  # Collecting garbage would take a third of the time of imports.

import json
import os
import sys
import threading
from logging import LogRecord
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from toksweep.pipeline.request import Request
from toksweep.pipeline.tracker import tracker_started


class LogHandler(LogHandlerBase):
    # With a filter of our own, which passes everything, --quiet hides no event from us.
    has_filter = has_formatter = True
    writes_to_stream = writes_to_file = needs_rulegraph = False

    def emit(self, record: LogRecord) -> None:
        if not self.common_settings.dryrun and (event := _event(vars(record))):
            print(json.dumps(event), file=pipe, flush=True)


def _event(said: dict[str, Any]) -> dict[str, Any] | None:
    match said.get("event"):
        case LogEvent.JOB_INFO:
            name = next(iter(said["wildcards"].values()), "")
            return {
                "kind": "started",
                "job": said["jobid"],
                "rule": said["rule_name"],
                "name": name,
            }
        case LogEvent.JOB_FINISHED:
            return {"kind": "finished", "job": said["job_id"]}
        case LogEvent.JOB_ERROR:
            return {"kind": "failed", "rule": said["rule_name"], "logs": [*map(str, said["log"])]}
        case LogEvent.PROGRESS:
            return {"kind": "progress", "done": said["done"], "total": said["total"]}
        case LogEvent.ERROR:
            return {"kind": "error", "name": said.get("exception", "")}
    return None


if __name__ == "__main__":
    pipe = os.fdopen(int(sys.argv.pop(1)), "w")
    plugin = sys.modules[__name__]
    LoggerPluginRegistry().register_plugin("snakemake_logger_plugin_toksweep", plugin)
    with tracker_started(Request.load()):
        from snakemake.cli import main

        try:
            main(sys.argv[1:])
        finally:
            # The scheduler's rate limit leaves timers, and Python would wait a second for them.
            for thread in threading.enumerate():
                if isinstance(thread, threading.Timer):
                    thread.cancel()
