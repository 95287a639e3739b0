"""Large Gaussian sums are within 1e-6 of the direct sum, relative to each value."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

import rlocal as rl
from rlocal._engine.kernel_sums import boxes, gridded
from rlocal._engine.kernel_sums.exact import log_total_weight
from rlocal._engine.kernel_sums.unique_points import ProductKernel, Request, unique_points
from rlocal._engine.loops import threads
from rlocal.bandwidths import joint_search
from rlocal.densities.kernel_density import KernelDensity

N = 12_000
SHAPES = {
    "normal": lambda rng, d: rng.normal(size=(N, d)),
    "Cauchy": lambda rng, d: rng.standard_cauchy((N, d)),
    "tight clusters": lambda rng, d: (
        3 * rng.normal(size=(9, d))[rng.integers(9, size=N)]
        + rng.normal(size=(N, d)) * rng.choice([0.001, 0.5], (N, 1), p=[0.9, 0.1])
    ),
    "rounded, far from 0": lambda rng, d: 1e9 + rng.lognormal(size=(N, d)).round(2),
    "on a line": lambda rng, d: rng.normal(size=(N, 1)) * np.arange(1, d + 1),
}


@pytest.fixture
def grids(monkeypatch):
    """The number of queries in each grid that is used."""
    sizes, original = [], gridded.gridded_moments

    def counted(points, kernel, request):
        sizes.append(len(request.queries))
        return original(points, kernel, request)

    monkeypatch.setattr(gridded, "gridded_moments", counted)
    return sizes


def by_definition(points, precisions, query, own):
    distances = abs(points.columns.T - query)
    for j, kind in enumerate(points.kinds):
        power = {"numeric": 2, "ordered": 1, "nominal": 0}[kind]
        distances[:, j] = distances[:, j] ** power * (distances[:, j] > 0)
    return logsumexp(-distances @ precisions, b=points.counts - (np.arange(len(points)) == own))


def check(points, precisions, request, rng):
    logs = log_total_weight(points, ProductKernel(precisions), request)
    order = np.argsort(logs)
    at = np.concatenate([order[:30], rng.choice(order[:600], 30), rng.choice(order, 30)])
    expected = [by_definition(points, precisions, request.queries[j], request.own[j]) for j in at]
    assert_allclose(logs[at], expected, 1e-13, 1e-6)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("d", [2, 3])
@pytest.mark.slow
def test_left_out_sums_and_those_far_beyond_the_data(shape, d, rng, grids):
    points = unique_points(shape(rng, d), ["numeric"] * d)[0]
    own = Request.of_totals(points, points.columns.T.copy())._replace(own=np.arange(len(points)))
    scattered = own.queries + rng.standard_t(2, own.queries.shape)
    for request in (own, Request.of_totals(points, scattered)):
        check(points, 0.5 / np.linspace(0.3, 0.5, d) ** 2, request, rng)
    assert grids


@pytest.mark.parametrize("h", [1e-4, 0.02, 1e5])
def test_any_bandwidth_and_very_unequal_weights(h, rng):
    points = unique_points(rng.normal(size=(N, 2)), ["numeric"] * 2, rng.lognormal(0, 9, N))[0]
    check(points, 0.5 / np.array([h, 0.1]) ** 2, Request.of_totals(points, points.columns.T), rng)


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize("of_factors", [(0.7, 0.2), (700, 30)])
def test_with_factors(d, of_factors, rng, grids):
    levels = np.column_stack([rng.choice(3, N, p=[0.9, 0.099, 0.001]), rng.integers(3, size=N)])
    rows = np.column_stack([rng.standard_t(4, (N, d)), levels])
    points = unique_points(rows, ["numeric"] * d + ["nominal", "ordered"])[0]
    request = Request.of_totals(points, points.columns.T)._replace(own=np.arange(N))
    check(points, np.array([5.0] * d + [*of_factors]), request, rng)
    assert grids


def test_the_sums_do_not_depend_on_the_number_of_threads(rng, monkeypatch):
    points = unique_points(rng.normal(size=(N, 3)), ["numeric"] * 3)[0]
    sums = []
    for workers in (1, 3):
        monkeypatch.setattr(threads, "workers", lambda count=workers: count)
        request = Request.of_totals(points, points.columns.T)
        sums.append(log_total_weight(points, ProductKernel(np.full(3, 4.0)), request))
    assert_array_equal(*sums)


@pytest.mark.parametrize("regtype", ["lc", "ll"])
@pytest.mark.parametrize("bws", [[0.3, 0.4, 0.2], [0.3, 1e6, 0.0]])
@pytest.mark.slow
def test_a_regression_agrees_with_its_direct_sums(regtype, bws, rng, grids, monkeypatch):
    data = pd.DataFrame(rng.standard_t(6, (N, 3)), columns=["a", "b", "noise"])
    data = data.assign(y=np.sin(2 * data.a) + data.b + data.noise, f=rng.choice(["u", "v"], N))

    def fitted():
        return rl.npreg("y ~ a + b + f", data, bws=bws, regtype=regtype).predict(data)

    found = fitted()
    assert grids
    monkeypatch.setattr(boxes, "FEWEST_PAIRS", np.inf)
    assert_allclose(found, fitted(), 1e-6, 1e-6 * data.y.std())


@pytest.mark.parametrize(
    "search", [lambda d: rl.npregbw("y ~ a + f", d), lambda d: rl.npudensbw("~ a + y", d)]
)
def test_a_search_from_a_subsample_ends_where_the_full_search_does(search, rng, monkeypatch):
    data = pd.DataFrame({"a": rng.uniform(-2, 2, 2500), "f": rng.choice(["u", "v"], 2500)})
    data["y"] = np.sin(2 * data.a) + (data.f == "u") / 5 + rng.normal(0, 0.5, 2500)
    full = search(data)
    monkeypatch.setattr(joint_search, "FEWEST_PAIRS", 1)
    monkeypatch.setattr(joint_search, "_SUBSAMPLE", 300)
    monkeypatch.setattr(boxes, "FEWEST_PAIRS", 1)
    assert_allclose(search(data).bw, full.bw, 0.01)


@pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")
@pytest.mark.parametrize("kind", ["sparse regressor", "rare outcome", "outlier"])
def test_a_search_copes_with_what_its_subsample_misses(kind, rng, monkeypatch):
    data = pd.DataFrame({"a": np.sort(rng.normal(size=900)), "b": 0.0, "y": 0.0})
    missed = np.setdiff1d(data.index, np.random.default_rng(0).choice(900, 200, replace=False))
    data.loc[missed[300:306], "y"] = rng.uniform(1, 5, 6)
    if kind == "sparse regressor":
        data = data.assign(b=data.y, y=data.y + np.sin(2 * data.a) + rng.normal(0, 0.5, 900))
    else:
        data = data.assign(b=rng.normal(size=900), y=np.sign(data.y))
    if kind == "outlier":
        data.loc[missed[0], "b"] = 1e100

    def criterion():
        if kind == "outlier":
            return -rl.npudensbw("~ a + b", data).fval
        return rl.npregbw("y ~ a + b", data).fval

    full = criterion()
    monkeypatch.setattr(joint_search, "FEWEST_PAIRS", 1)
    monkeypatch.setattr(joint_search, "_SUBSAMPLE", 200)
    assert 0 < criterion() < 1.001 * full


@pytest.mark.parametrize("regtype", ["lc", "ll"])
@pytest.mark.parametrize("outliers", [[99999999], [1e100, -1e14], np.logspace(3, 12, 40)])
def test_outlying_responses_count_however_small_their_weight(regtype, outliers, rng, grids):
    x, y = rng.uniform(0, 25, (8000, 2)), rng.normal(5, 1, 8000)
    y[: len(outliers)] = outliers
    data = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y})
    fit = rl.npreg("y ~ a + b", data, bws=[1, 1], regtype=regtype, gradients=True)
    means, slopes = np.asarray(fit.mean), np.asarray(fit.grad)[:, 0]
    assert grids
    for row in range(0, 8000, 80):
        weights = np.exp(-((x - x[row]) ** 2).sum(axis=1) / 2)
        design = np.column_stack([np.ones(8000), x - x[row]])[:, : 1 if regtype == "lc" else 3]
        inverse, terms = np.linalg.inv(design.T * weights @ design), design.T * weights * y
        mean = inverse[0] @ terms.sum(axis=1)
        assert abs(means[row] - mean) < 1e-6 * np.abs(inverse[0]) @ abs(terms).sum(axis=1)
        if regtype == "lc":
            terms = weights * (x[:, 0] - x[row, 0]) * (y - mean) / weights.sum()
            assert abs(slopes[row] - terms.sum()) < 1e-6 * abs(terms).sum()


def test_an_outlying_response_is_left_out_of_its_own_sum(rng):
    points = unique_points(rng.uniform(0, 12, (8000, 2)), ["numeric"] * 2)[0]
    y = np.where(np.arange(8000) == 4000, 1e30, rng.normal(5, 1, 8000))
    request = Request(y[None], np.array([(0, 0), (0, 1)]), points.columns.T.copy(), np.arange(8000))
    _, origins, sums = boxes.boxed_moments(points, ProductKernel(np.full(2, 0.5)), request, 44)
    for row in (0, 3999, 4000):
        weights = np.exp(-((request.queries - request.queries[row]) ** 2).sum(axis=1) / 2)
        expected = np.average(np.delete(y, row), weights=np.delete(weights, row))
        assert origins[row, 0] + sums[row, 1] / sums[row, 0] == pytest.approx(expected, 1e-6)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_density_of_many_rows_which_are_left_unsorted(is_weighted, rng, grids):
    x = rng.standard_t(2, (50_000, 2))
    weights = rng.choice([0, 1, 9.0], len(x)) if is_weighted else np.ones(len(x))
    weights /= weights.sum()
    new = np.vstack([x[:15_000], 100 * rng.standard_cauchy((60, 2))])
    fit = KernelDensity.of_numbers(list(x.T), [0.2, 0.2], weights=weights if is_weighted else None)
    expected = [logsumexp(-((x - at) ** 2).sum(axis=1) / 0.08, b=weights) for at in new[-120:]]
    assert_allclose(fit.log_density(new)[-120:] + np.log(0.08 * np.pi), expected, 1e-13, 1e-6)
    assert grids


@pytest.mark.parametrize("d", [2, 3])
def test_second_passes_keep_every_point_within_reach(d, rng, monkeypatch):
    monkeypatch.setattr(boxes, "_MANY_POINTS", 0)
    points = unique_points(rng.standard_t(3, (N, d)), ["numeric"] * d)[0]
    request = Request.of_totals(points, points.columns.T)._replace(own=np.arange(N))
    check(points, np.full(d, 8.0), request, rng)
