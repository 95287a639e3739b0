import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl


@pytest.fixture
def original(rng):
    x = rng.uniform(size=200)
    return pd.DataFrame({"x": x, "y": np.sin(6 * x) + rng.normal(0, 0.3, x.size)})


def resampled(table, seed=1):
    return table.iloc[rl.sample(len(table), replace=True, seed=seed)]


@pytest.mark.parametrize("regtype", ["lc", "ll"])
@pytest.mark.parametrize("method", ["cv.ls", "cv.aic"])
@pytest.mark.parametrize("digits", [1, 9])
def test_the_criterion_takes_copies_together(original, regtype, method, digits):
    d = resampled(original.round({"x": digits}))
    given = rl.npregbw("y ~ x", d, regtype, method, bws=[0.08], bandwidth_compute=False)
    x, y, n = d["x"].to_numpy(), d["y"].to_numpy(), len(d)
    are_copies = y[:, None] == y
    kernel = np.exp(-0.5 * ((x[:, None] - x) / 0.08) ** 2) * ~(are_copies & (method == "cv.ls"))
    designs = (np.vander(x - at, 1 + (regtype == "ll"), increasing=True) for at in x)
    pairs = zip(designs, kernel, strict=True)
    hat = np.array([np.linalg.solve(X.T * w @ X, X.T * w)[0] for X, w in pairs])
    expected = np.mean((y - hat @ y) ** 2)
    if method == "cv.aic":
        trace = hat[are_copies].sum()
        expected = np.log(expected) + (n + trace) / (n - trace - 2)
    assert given.fval == pytest.approx(expected, rel=1e-10)

    criterion, at = given.criterion, given.criterion.data.precisions(given.bw)
    slope = (criterion(at + 1e-3) - criterion(at - 1e-3)) / 2e-3
    assert_allclose(criterion.with_gradient(at)[1], slope, rtol=1e-5)


@pytest.mark.parametrize(
    "options", [{}, {"bwmethod": "cv.aic"}, {"bwtype": "adaptive_nn"}], ids=str
)
def test_resamples_keep_about_the_same_bandwidth(original, options):
    with pytest.warns(rl.DiffersFromRWarning, match="copies out together"):
        found = [rl.npregbw("y ~ x", resampled(original, s), **options).bw for s in range(7)]
    assert 0.55 < np.median(found) / rl.npregbw("y ~ x", original, **options).bw[0] < 1.7


def test_train_kknn_predicts_each_row_without_its_copies(original):
    d = resampled(original)
    with pytest.warns(rl.DiffersFromRWarning, match="copies out together"):
        fit = rl.train_kknn("y ~ x", d, 20, kernel="rectangular")
    x, y = d["x"].to_numpy(), d["y"].to_numpy()
    nearest = np.argsort(np.where(y[:, None] == y, np.inf, abs(x[:, None] - x)))[:, :5]
    assert_allclose(fit.fitted_values["rectangular", 5], y[nearest].mean(axis=1))
    assert fit.k > 5


def test_dpill_chooses_from_the_distinct_rows(original):
    d = resampled(original)
    with pytest.warns(rl.DiffersFromRWarning, match="distinct rows"):
        found = rl.dpill(d["x"], d["y"])
    distinct = d.drop_duplicates()
    assert found == rl.dpill(distinct["x"], distinct["y"])


def test_a_few_harmless_copies_give_the_usual_bandwidth(original):
    d = pd.concat([original, original[:24]])
    found = rl.npregbw("y ~ x", d, "ll")
    apart = rl.npregbw("y ~ x", d.assign(y=d["y"] + 1e-9 * np.arange(len(d))), "ll")
    assert_allclose([*found.bw, found.fval], [*apart.bw, apart.fval], 1e-4)
    assert found.update(bws=found.bw).fval > found.fval  # which leaves the copies out together
