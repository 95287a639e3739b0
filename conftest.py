"""Set-up for the tests, and for the examples in docstrings and docs."""

import gc
import os

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import rlocal as rl

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    """The option that `run.py parity` passes."""
    parser.addoption("--write-parity", action="store_true", help="rewrite docs/parity.md")


def pytest_configure():
    """The workers already fill the cores, so each gets one BLAS thread."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


def pytest_collection_finish():
    """Spare the garbage collector the thousands of collected tests."""
    gc.freeze()


def pytest_sessionfinish(session, exitstatus):
    """Only a run in which every case passed is written up."""
    if session.config.getoption("--write-parity") and not exitstatus:
        from tests.reference.tally import write_page

        write_page(session.config.rootpath / "docs" / "parity.md")


@pytest.fixture(autouse=True)
def _fresh_state(doctest_namespace):
    import matplotlib.pyplot as plt

    doctest_namespace.update(np=np, pd=pd, rl=rl)
    rl.set_seed(0)
    yield
    plt.close("all")


@pytest.fixture
def iris():
    """Fisher's irises."""
    return rl.data("iris")


@pytest.fixture
def penguins():
    """The Palmer penguins, which have factors and missing values."""
    return rl.data("penguins")


@pytest.fixture
def faithful():
    """Eruptions of Old Faithful."""
    return rl.data("faithful")


@pytest.fixture
def rng():
    """A seeded generator that is independent of rlocal's."""
    return np.random.default_rng(0)
