"""Slow and literal definitions of the smoothing spline and the super smoother."""

import numpy as np
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline
from scipy.linalg import qr, solve_triangular

from tests.reference.cases import floats


def smooth_spline(case, fit):
    """Dense least squares with the fit's knots and lambda, which must meet any `df`."""
    (x, y), options = case.arguments()
    weights = options.get("w", np.ones(x.size))
    roots, knots = np.sqrt(weights / weights.mean()), fit.search.spline.problem.knots
    splines = BSpline(np.r_[0, 0, 0, knots, 1, 1, 1], np.eye(knots.size + 2), 3)
    basis = splines((fit.x - fit.x[0]) / np.ptp(fit.x))
    design = basis[fit.x.searchsorted(x, "right") - 1] * roots[:, None]
    left, right = splines(knots[:-1], 2), splines(knots[1:], 2)
    scales = np.sqrt(fit.lambda_ * np.diff(knots))[:, None]
    stacked = np.vstack([design, scales * (left + right) / 2, scales * (right - left) * 0.083**0.5])
    order = np.argsort(-abs(stacked).max(axis=1))  # heavy rows first, for accuracy
    q, r, pivots = qr(stacked[order], mode="economic", pivoting=True)
    q = q[order.argsort()][: x.size]
    exact = basis[:, pivots] @ solve_triangular(r, q.T @ (roots * y))
    assert_allclose(fit.y, exact, 0, 1e-4 * np.ptp(y))
    assert_allclose(fit.df, (q**2).sum(), 1e-4)
    if "df" in options:
        assert abs(fit.df - options["df"]) < 0.5


def supsmu(case, fit):
    """Friedman's steps, with each window's line fitted afresh."""
    (x, y), options = case.arguments()
    order, n = np.lexsort((y, x)), x.size
    x, y, w = x[order], y[order], options.get("wt", np.ones(n))[order]
    low, high = n // 4 - 1, 3 * (n // 4) - 1
    while x[low] == x[high]:
        low, high = max(low - 1, 0), min(high + 1, n - 1)

    def line(v, span):
        size, fits, errors = min(2 * max(int(span * n / 2 + 0.5), 2) + 1, n), [], [0]
        for i in range(n):
            first = i - size // 2 if "periodic" in options else np.clip(i - size // 2, 0, n - size)
            turns, at = np.divmod(first + np.arange(size), n)
            u = x[at] + turns - x[i]
            mean = np.average(u, weights=w[at])
            squares = w[at] @ (u - mean) ** 2
            tilt = mean / squares if squares > ((x[high] - x[low]) / 1000) ** 2 else 0
            fits.append(w[at] * (1 / w[at].sum() - tilt * (u - mean)) @ v[at])
            rest = 1 - w[i] * (1 / w[at].sum() + tilt * mean)
            errors.append(abs(v[i] - fits[-1]) / rest if rest > 1e-10 else errors[-1])
        ties = x == x[:, None]
        return ties @ (w * fits) / (ties @ w), np.array(errors[1:])

    spans = np.float32([0.05, 0.2, 0.5]).astype(float)
    fits, errors = np.transpose([line(y, span) for span in spans], (1, 0, 2))
    errors = np.array([line(each, spans[1])[0] for each in errors])
    best, least = spans[errors.argmin(axis=0)], errors.min(axis=0)
    if "bass" in options:
        pull = np.maximum(least / errors[2], 1e-7) ** (10 - options["bass"])
        best += (0.5 - best) * pull * (least > 0)
    best = line(best, spans[1])[0]
    blend = np.array([np.interp(best[i], spans, fits[:, i]) for i in range(n)])
    assert_allclose(fit.predict(x), line(blend, spans[0])[0], 0, 1e-7 * np.ptp(y))


def _is_rs(case, fit, are_equal):
    """R's normal equations and updating formulas lose digits, which `wobble` measures."""
    (_, y), options = case.arguments()
    # A search that ends where its criterion is flat magnifies R's nudge of the last leverage.
    is_searched = case.name == "smooth.spline" and not {"spar", "lambda_"} & options.keys()
    assert_allclose(fit.x, floats(case.expected["x"]), 1e-12)
    allowed = ((5e-6 if is_searched else 1e-7) + 30 * case.record["wobble"]) * np.ptp(y)
    assert_allclose(fit.y, floats(case.expected["y"]), 0, min(allowed, 0.02 * np.ptp(y)))


DEFINITIONS = {"smooth_spline": smooth_spline, "supsmu": supsmu}
AGREEMENTS = dict.fromkeys(DEFINITIONS, _is_rs)
