"""Set-up for the tests, and for the examples in docstrings and docs."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import rlocal as rl

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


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
