"""The band for the true regression function."""

from dataclasses import replace

import rlocal as rl
from benchmarks.coverage.regression import judged, nprobust_limits
from benchmarks.coverage.regression_designs import TUNED
from benchmarks.targets import Workload

SINE = replace(TUNED[0], n=10_000)


def holds_the_truth(d, limits) -> None:
    holds, width = judged(limits, SINE.truth(SINE.grid(d)))
    assert holds.mean() > 0.8
    assert width < 0.1


WORKLOADS = [
    Workload(
        "bands, one regressor, n = 1e4",
        SINE.sample,
        lambda d: rl.knn("y ~ x", d, k=100).bands(SINE.grid(d)),
        "nprobust",
        lambda d: nprobust_limits(d, SINE.grid(d)),
        50,
        check=holds_the_truth,
    )
]
