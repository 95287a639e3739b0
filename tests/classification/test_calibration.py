import numpy as np
import pytest
from numpy.testing import assert_allclose

import rlocal as rl
from benchmarks.coverage.discriminant import DESIGNS, Design, simulate
from rlocal.classification.calibration import _LeaveOneOutLoss


@pytest.mark.parametrize(
    "name", ["8 predictors", "16 predictors", "8 predictors, classes 9 to 1", "6 factors"]
)
def test_it_is_right_as_often_as_it_claims(name):
    found, rule = (simulate(DESIGNS[name], bw, 10) for bw in ("calibrated", "nrd0"))
    assert abs(found["claimed"] - found["right"]) < 7
    assert abs(found["claimed"] - found["right"]) < rule["claimed"] - rule["right"]
    assert found["right"] >= rule["right"]


def test_the_loss_is_that_of_the_models_own_leave_one_out():
    table = Design(2, factors=2, shares=(0.5, 0.3, 0.2)).draw(90, np.random.default_rng(0))
    table["f1"] = table["f1"].cat.as_ordered()
    fit = rl.kda("y ~ f0 + x0 + f1 + x1", table, "nrd0")
    own = fit.update(adjust=1.5).leave_one_out(np.arange(90))[np.arange(90), table["y"].cat.codes]
    loss = _LeaveOneOutLoss([*fit.densities.values()])
    assert loss(0, 1.5, np.inf) == pytest.approx(-np.log(own + 0.02).sum())


def test_copies_do_not_shrink_the_bandwidths():
    rng = np.random.default_rng(0)
    table = Design(4).draw(300, rng)
    resample = table.iloc[rng.integers(300, size=300)]
    assert (rl.kda("y ~ .", resample).bw > 0.6 * rl.kda("y ~ .", table).bw).all(axis=None)


def test_thinning_ignores_the_order_of_rows():
    table = Design(3, shares=(0.99, 0.01)).draw(5000, np.random.default_rng(0))
    assert_allclose(rl.kda("y ~ .", table).bw, rl.kda("y ~ .", table[::-1]).bw)
