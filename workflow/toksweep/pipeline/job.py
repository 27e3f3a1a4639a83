"""A job with a process of its own: `python -m toksweep.pipeline.job RULE [NAME]`.

Messages for the user go to standard output, and standard error is the job's log.
"""

import gc
import os
import sys

if __name__ == "__main__":
    gc.set_threshold(200_000)  # Collecting garbage would take a quarter of the time of imports.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"  # Looking for them reads every package.

    from toksweep.pipeline.request import Request
    from toksweep.pipeline.steps import do_step
    from toksweep.processes import follow_parent, use_threads

    follow_parent()
    use_threads(int(os.environ.get("OMP_NUM_THREADS", "1")))  # Snakemake sets it to the threads.
    status = do_step(sys.argv[1], Request.load(), *sys.argv[2:])
    os._exit(status)  # Unloading the libraries takes longer than many a job.
