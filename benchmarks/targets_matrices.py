"""Bandwidth matrices, and densities that use them."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

import rlocal as rl
from benchmarks.targets import Workload
from rlocal.bandwidths.matrix_selector import normal_scale, relative_sds


def normal_rows(n: int, d: int, rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(n, d))).add_prefix("x")


def fitted(d: pd.DataFrame) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=rl.DiffersFromRWarning):
        fit = rl.kde(d)
    assert fit.cont.size == 99
    return fit.H.ravel()


def cross_validated(d: pd.DataFrame) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=rl.DiffersFromRWarning):
        return rl.Hscv(d).ravel()


def is_near_the_best(d: pd.DataFrame, answer: np.ndarray) -> None:
    """A loose check, as ks's bins can put its own sds off by half."""
    sds = relative_sds(np.reshape(answer, (d.shape[1], -1)), normal_scale(d.to_numpy()))
    np.testing.assert_allclose(np.log(sds), 0, atol=1)


WORKLOADS = [
    *(
        Workload(
            f"Hpi and kde: n = 1e4, {d} variables",
            partial(normal_rows, 10**4, d),
            fitted,
            "R ks",
            "c(ks::kde(as.matrix(d))$H)",
            30,
            check=is_near_the_best,
        )
        for d in (2, 3)
    ),
    Workload(
        "Hscv: n = 1e3",
        partial(normal_rows, 1000, 2),
        cross_validated,
        "R ks",
        "c(ks::Hscv(as.matrix(d)))",
        30,
        check=is_near_the_best,
    ),
]
