"""Slow and literal definitions of the bootstrap's replicates, influence values and intervals."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm, rankdata

import rlocal as rl
from rlocal.random.stream import drawing_from, stream_for


def _inner(case):
    """The call of boot() that a problem is, or is about."""
    call = case.record["call"]
    return call if call["name"] == "boot" else call["arguments"][0]["result_of"]


def _of_counts(case, counts):
    (x, statistic, _), options = case.arguments(_inner(case))
    strata = np.unique(options.get("strata", np.zeros(x.size)), return_inverse=True)[1]
    if options["stype"] == "w":
        return np.ravel(statistic(x, counts / np.bincount(strata, counts)[strata]))
    return np.ravel(
        statistic(x, counts if options["stype"] == "f" else np.repeat(np.arange(x.size), counts))
    )


def mahalanobis(case, found):
    (x, center, cov, inverted), _ = case.arguments()
    deviations, matrix = (x.to_numpy(float) - center).T, cov.to_numpy(float)
    scaled = matrix @ deviations if inverted else np.linalg.solve(matrix, deviations)
    assert_allclose(found, (deviations * scaled).sum(axis=0), 1e-8)


def boot(case, found):
    expected = [_of_counts(case, counts) for counts in rl.boot_array(found)]
    assert_allclose(found.t, expected, 1e-8, 1e-12 * np.nanmax(abs(found.t)))


def boot_by_cluster(case, found):
    (first, second), options = case.arguments()
    cluster = options["cluster"]
    labels = pd.Categorical(second[cluster] if isinstance(cluster, str) else cluster)
    groups = [np.flatnonzero(labels == label) for label in found.clusters.labels]
    for drawn, t in zip(rl.boot_array(found, indices=True), found.t, strict=True):
        i = np.concatenate([groups[each] for each in drawn])
        line = None if callable(second) else np.polyfit(second["x"][i], second["y"][i], 1)[::-1]
        assert_allclose(t, second(first, i) if line is None else line, 1e-8)


def boot_array(case, found):
    (b, are_indices), _ = case.arguments()
    counts = [np.bincount(row, minlength=row.size) for row in found] if are_indices else found
    assert_allclose(b.t, [_of_counts(case, row) for row in counts], 1e-8, 1e-12 * abs(b.t).max())


def influence(case, b, kind=None):
    (x, _, count), options = case.arguments(_inner(case))
    strata = np.unique(options.get("strata", np.zeros(x.size)), return_inverse=True)[1]
    sizes, rows = np.bincount(strata)[strata], np.eye(x.size, dtype=int)
    if kind is None and options["stype"] == "w":
        nudged = [
            1 + 1e-6 * (size * row - (strata == own))
            for size, row, own in zip(sizes, rows, strata, strict=True)
        ]
        return np.array([_of_counts(case, each)[0] - b.t0[0] for each in nudged]) / 1e-6
    usable = np.isfinite(b.t[:, 0])
    if kind is None and not options.get("simple") and min(count, usable.sum()) >= x.size:
        shares = rl.boot_array(b)[usable] / sizes
        slopes = np.linalg.lstsq(shares - shares.mean(axis=0), b.t[usable, 0], rcond=1e-10)[0]
        return slopes - (np.bincount(strata, slopes) / np.bincount(strata))[strata]
    step = 1 if kind == "pos" else -1
    return (
        step
        * (sizes + step)
        * np.array([_of_counts(case, 1 + step * row)[0] - b.t0[0] for row in rows])
    )


def empinf(case, found):
    (b,), options = case.arguments()
    expected = influence(case, b, options.get("type"))
    assert_allclose(found, expected, 0, 1e-4 * abs(expected).max())


def _quantile(t, share):
    ordered, rank = np.sort(t), (t.size + 1) * share
    k = int(np.clip(rank + 1e-9, 1, t.size))
    if rank - k < 1e-9 or k == t.size or np.isinf(ordered[k - 1]):
        return ordered[k - 1]
    z, below, above = norm.ppf([share, k / (t.size + 1), (k + 1) / (t.size + 1)])
    return ordered[k - 1] + (z - below) / (above - below) * (ordered[k] - ordered[k - 1])


def _bca(t, tails, share_below, values):
    acceleration = np.nan_to_num((values**3).sum() / (6 * (values**2).sum() ** 1.5))
    bias = norm.ppf(share_below)
    shifted = bias + norm.ppf(tails)
    return [
        _quantile(t, p) for p in norm.cdf(bias + shifted / (1 - acceleration * shifted).clip(1e-9))
    ]


def boot_ci(case, found):
    (b,), _ = case.arguments()
    t0, t = b.t0[0], b.t[:, 0]
    finite = t[np.isfinite(t)]
    close = {"rtol": 1e-5, "atol": 1e-5 * np.ptp(finite) + 1e-12 * abs(t0)}
    for kind, level, *limits in found.tidy().to_numpy():
        tails = np.array([1 - level, 1 + level]) / 2
        percent = [_quantile(t, p) for p in tails]
        if kind == "bca" and np.ptp(t):
            is_tied, values = abs(t - t0) <= 1e-14 * abs(t0), influence(case, b)
            below = np.mean((t < t0) & ~is_tied)
            expected = _bca(t, tails, below + is_tied.mean() / 2, values)
            in_r = _bca(t, tails, np.mean(t < t0 - 3.3e-16 * abs(t0)), values) if below else np.nan
            if np.allclose(in_r, expected, 0, finite.std(ddof=1) / 4):
                expected = in_r
        elif kind == "student":
            z = np.nan_to_num((t - t0) / np.sqrt(b.t[:, 1]), posinf=np.inf, neginf=-np.inf)
            expected = [t0 - np.sqrt(b.t0[1]) * _quantile(z, p) for p in tails[::-1]]
        elif kind == "normal":
            expected = (
                2 * t0
                - finite.mean()
                + norm.ppf(tails) * (t.std(ddof=1) if finite.size == t.size else np.inf)
            )
        else:
            expected = 2 * t0 - np.flip(percent) if kind == "basic" else percent
        assert_allclose(np.array(limits, float), expected, **close, err_msg=kind)


def check_only_ties_differ(case, found):
    """R's BCa limits are those of another count of the ties, and the summary says they may be."""
    state = stream_for(None).copy()
    boot_ci(case, found)
    assert "only by rounding error" in " ".join(found.summary().as_text().split())
    with drawing_from(state):
        (b,), _ = case.arguments()
    t0, t, values = b.t0[0], b.t[:, 0], influence(case, b)
    is_tied, tails = abs(t - t0) <= 1e-14 * abs(t0), np.add(1, np.outer(found.conf, [-1, 1])) / 2
    counts = np.sum((t < t0) & ~is_tied) + np.arange(is_tied.sum() + 1)
    possible = [_bca(t, tails.ravel(), count / t.size, values) for count in counts]
    assert np.isclose(possible, case.expected["bca"], 1e-5).all(axis=1).any()


def envelope(case, found):
    """The overall envelope is the narrowest that few enough of the curves touch or leave."""
    _, options = case.arguments()
    curves, k = options["mat"].to_numpy(), found.k_ov[0]
    ranks, count = rankdata(curves, axis=0), len(curves)
    rates = [
        ((ranks <= j) | (ranks >= count + 1 - j)).any(axis=1).sum() / (count + 1)
        for j in (k, k + 1)
    ]
    allowed = 1 - np.ravel(options["level"])[-1]
    assert (rates[0] <= allowed or k == 1) and allowed < rates[1]  # noqa: PT018
    assert_array_equal(found.overall, np.sort(curves, axis=0)[[-k, k - 1]])


def cv_glm(case, found):
    (data, fit), _ = case.arguments()
    squares = 0.0
    for fold in np.unique(found.folds):
        held = found.folds == fold
        refit = fit.model.from_formula(fit.model.formula, data[~held], family=fit.family).fit()
        squares += ((data["y"][held] - refit.predict(data[held])) ** 2).sum()
    assert_allclose(found.delta[0], squares / len(data), 1e-5)


DEFINITIONS = {
    each.__name__: each for each in (boot, boot_array, empinf, boot_ci, envelope, cv_glm)
} | {"mahalanobis": mahalanobis, "boot(cluster=)": boot_by_cluster}
AGREEMENTS = {}
