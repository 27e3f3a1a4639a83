"""The entry point of the Snakemake child process, with a logger plugin that reports job events.

Events are written to a pipe as lines of JSON. The first argument is the pipe's file descriptor.
"""

import json
import os
import sys
from logging import LogRecord
from typing import Any

import snakemake.cli
from snakemake.exceptions import print_exception
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from toksweep.processes import exit_with_parent


class LogHandler(LogHandlerBase):
    # Claim to have a filter, so that Snakemake adds none and --quiet hides no events.
    has_filter = has_formatter = True
    writes_to_stream = writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        self._pipe = os.fdopen(int(sys.argv[1]), "w")

    def emit(self, record: LogRecord) -> None:
        if not self.common_settings.dryrun and (event := _event(vars(record))):
            print(json.dumps(event), file=self._pipe, flush=True)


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


def main() -> None:
    # The parent never writes to this process's standard input, so the read returns only when the
    # parent has exited.
    exit_with_parent(lambda: os.read(sys.stdin.fileno(), 1))
    plugin = sys.modules[__name__]
    LoggerPluginRegistry().register_plugin("snakemake_logger_plugin_toksweep", plugin)
    try:
        parser, options = snakemake.cli.parse_args(sys.argv[2:])
        if options.executor in (None, "local"):
            # The limit on jobs per second protects a cluster's scheduler. Locally, its timer only
            # keeps Snakemake alive for a second after the last job.
            options.max_jobs_per_timespan = None
        has_succeeded = snakemake.cli.args_to_api(options, parser)
    except Exception as error:
        print_exception(error)
        has_succeeded = False
    sys.exit(0 if has_succeeded else 1)
