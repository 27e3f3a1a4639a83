import gc
import os
from contextlib import nullcontext
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from driving import SMALL, sweep, write_corpus
from toksweep.processes import Worker

os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", TOKENIZERS_PARALLELISM="false")
os.environ.pop("MLFLOW_TRACKING_URI", None)
# With COLUMNS set, toksweep wraps its sentences. readline sets it behind the back of os.environ.
os.environ.pop("COLUMNS", None)
os.unsetenv("COLUMNS")
# The test workers fill the cores, so idle threads of NumPy and PyTorch would only get in the way.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
# Searching the objects of PyTorch and MLflow for garbage is slow, and slower still in each fork.
gc.set_threshold(200_000)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs only with TOKSWEEP_FULL_TESTS=1, as in CI")


def pytest_collection_finish():
    gc.freeze()


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("TOKSWEEP_FULL_TESTS"):
        pytest.skip("slow: set TOKSWEEP_FULL_TESTS=1")


@pytest.fixture(scope="session", autouse=True)
def families_train_in_this_process():
    """Forking a process that holds PyTorch and MLflow takes longer than training a small family.

    A family with a limit still gets its child, and so does every family of a real job.
    """

    def worker(fill, **limits):
        here = nullcontext(SimpleNamespace(call=fill))
        return Worker(fill, **limits) if any(limits.values()) else here

    with mock.patch("toksweep.measuring.family.Worker", worker):
        yield


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "corpus.txt")


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Twelve variants, run through Snakemake into MLflow. Tests that change it must copy it."""
    folder = tmp_path_factory.mktemp("finished")
    write_corpus(folder / "corpus.txt")
    return sweep(folder, "--cores", "2", **SMALL)
