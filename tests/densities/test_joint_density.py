import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_series_equal
from scipy.integrate import trapezoid

import rlocal as rl
from rlocal._engine.kernels import KERNELS

BOTH = "~ eruptions + waiting"


@pytest.mark.parametrize("kernel", sorted(set(KERNELS) - {"triweight"}))
def test_several_variables_get_the_product_kernel(kernel, iris, rng):
    x, weights = iris.iloc[:, :3], rng.dirichlet(np.ones(150))
    fit = rl.density(x, [0.31, 0.22, 0.43], kernel=kernel, weights=weights)
    gaps = x.to_numpy()[:9, None] + 0.013 - x.to_numpy()
    factors = [KERNELS[kernel].density(gaps[..., j], bw) for j, bw in enumerate(fit.bw)]
    assert_allclose(fit.predict(x[:9] + 0.013), np.prod(factors, axis=0) @ weights, rtol=1e-10)
    pair = fit.update("~ Sepal.Length + Sepal.Width", bw=fit.bw[:2])
    assert_allclose(
        fit.z[50, 60], pair.predict({"Sepal.Length": fit.x[50], "Sepal.Width": fit.y[60]})
    )


def test_a_selector_is_widened_for_the_dimension(faithful):
    expected = [rl.bw_SJ(faithful[name]) * 272 ** (1 / 5 - 1 / 6) for name in faithful]
    assert_allclose(rl.density(BOTH, faithful, "SJ").bw, expected)
    assert rl.density(BOTH, faithful, {"waiting": 4, "eruptions": 0.2}).bw.tolist() == [0.2, 4]


def test_bounds_cdf_and_draws_in_two_variables(rng):
    table = pd.DataFrame({"a": rng.exponential(size=300), "b": rng.uniform(size=300)})
    fit = rl.density("~ a + b", table, bounds={"a": (0, None), "b": (0, 1)}, n=300)
    assert trapezoid(trapezoid(fit.z, fit.y), fit.x) == pytest.approx(1, abs=1e-3)
    draws, corner = fit.sample(20_000, seed=1), {"a": [0.7, np.inf, -1], "b": [0.4, 5, 0.5]}
    assert draws.min(axis=None) >= 0
    assert_allclose(
        fit.cdf(corner), [((draws["a"] < 0.7) & (draws["b"] < 0.4)).mean(), 1, 0], atol=0.01
    )
    assert fit.predict({"a": [-0.1, np.nan], "b": 0.5}).tolist() == pytest.approx(
        [0, np.nan], nan_ok=True
    )


def test_each_group_gets_the_estimate_of_its_own_rows(penguins):
    fit = rl.density("~ log(body_mass_g) | species", penguins, "SJ")
    alone = rl.density("~ log(body_mass_g)", penguins, "SJ", subset="species == 'Gentoo'")
    assert list(fit) == ["Adelie", "Chinstrap", "Gentoo"]
    assert_allclose(fit["Gentoo"].y, alone.y)
    assert (fit.bw["Gentoo"], fit.n["Gentoo"]) == (alone.bw, 123)
    assert_allclose(fit["Gentoo"].update(adjust=2).y, alone.update(adjust=2).y)
    rows = penguins.iloc[[200, 3, 0]]
    by_own, by_each = fit.predict(rows), fit.predict(rows[["body_mass_g"]])
    assert by_own.tolist() == pytest.approx(
        [by_each["Gentoo"][200], np.nan, by_each["Adelie"][0]], nan_ok=True
    )
    assert_series_equal(fit.fitted(), fit.predict(penguins).dropna())
    assert len(fit.plot().get_legend().get_texts()) == 3


def test_groups_can_be_crossed_numeric_or_of_several_variables(iris):
    assert len(rl.density("~ mpg | am + vs", rl.data("mtcars"))) == 4
    assert list(rl.density("~ Sepal.Width | Species", iris[50:])) == ["versicolor", "virginica"]
    assert rl.density("~ . | Species", iris).bw.shape == (3, 4)
    with pytest.raises(ValueError, match=r"group 'virginica' of 'Species'.*1 value"):
        rl.density("~ Sepal.Width | Species", iris[:101])


def test_cross_validation_does_not_put_a_spike_on_each_rounded_value(faithful):
    with pytest.warns(rl.DiffersFromRWarning, match="spike on each tied value of 'waiting'"):
        assert rl.npudensbw("~ waiting", faithful, bwmethod="cv.ls").bw == pytest.approx(
            [2.64], rel=0.01
        )
    scores = pd.DataFrame({"score": np.arange(300) % 5, "z": rl.rnorm(300)})
    for formula in ("~ score", "~ score + z"):
        with pytest.warns(rl.DiffersFromRWarning, match="spike"):
            assert rl.npudensbw(formula, scores).bw[0] >= 1 - 1e-9


def test_a_heap_of_zeros_does_not_collapse_the_bandwidth(rng):
    x = np.append(np.zeros(200), rng.normal(size=300))
    with pytest.warns(rl.DiffersFromRWarning, match="spike"):
        assert rl.npudensbw(dat=x, bwmethod="cv.ls").bw[0] > 0.02


def test_one_stray_value_does_not_set_the_bandwidth():
    z = rl.rnorm(400, seed=1)
    assert rl.npudensbw(dat=np.append(z, 9999)).bw == pytest.approx(
        rl.npudensbw(dat=z).bw, rel=0.05
    )


def test_least_squares_integrates_the_uniform_kernel_rightly(rng):
    x, grid = rng.normal(size=40), np.linspace(-5, 5, 400_001)
    with pytest.warns(rl.DiffersFromRWarning, match="wrong integral"):
        fit = rl.npudens(tdat=x, bws=0.5, ckertype="uniform", bwmethod="cv.ls")
    left_out = (fit.dens * 40 - 1) / 39
    assert fit.bws.fval == pytest.approx(
        2 * left_out.mean() - trapezoid(fit.predict(grid) ** 2, grid), rel=1e-4
    )


@pytest.mark.parametrize("method", ["cv.ml", "cv.ls"])
@pytest.mark.parametrize("okertype", ["liracine", "wangvanryzin"])
def test_the_gradient_is_the_criterions(method, okertype, penguins):
    given = rl.npudensbw(
        "~ sex + bill_depth_mm + ordered(year)",
        penguins,
        method,
        okertype=okertype,
        bws=[0.1, 0.7, 0.3],
        bandwidth_compute=False,
    )
    criterion, precisions = given.criterion, given.criterion.data.precisions(given.bw)
    slopes = [
        (criterion(precisions + step) - criterion(precisions - step)) / 2e-5
        for step in 1e-5 * np.eye(3)
    ]
    value, gradient = criterion.with_gradient(precisions)
    assert value == pytest.approx(criterion(precisions), rel=1e-12)
    assert_allclose(gradient, slopes, rtol=1e-6)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_search_ignores_units_offsets_and_row_order(unit, faithful):
    moved = (faithful.sample(frac=1, random_state=0) + 1000) * unit
    assert_allclose(rl.npudensbw(BOTH, moved).bw / unit, rl.npudensbw(BOTH, faithful).bw, rtol=1e-4)


def test_every_form_of_npudens_agrees(faithful):
    bws, new = rl.npudensbw(BOTH, faithful), faithful[:3]
    for fit in (
        rl.npudens(bws, newdata=new),
        rl.npudens(BOTH, faithful, edat=new),
        rl.npudens(bws=bws.bw, tdat=faithful, edat=new),
        rl.npudens(rl.npudensbw(faithful.to_numpy()), edat=new.to_numpy()),
    ):
        assert_allclose(fit.dens, rl.density(BOTH, faithful, bws.bw).predict(new))


def test_heaps_at_round_numbers_do_not_displace_the_smooth_optimum():
    rng = np.random.default_rng(0)
    cents = np.exp(rng.normal(6.3, 0.45, 1000)).round()
    x = np.log(np.where(rng.uniform(size=1000) < 0.8, (cents / 20).round() * 20, cents))
    found = rl.npudensbw(dat=x)
    assert found.bw[0] > 0.1
    assert found.update(bws=0.009).fval > found.fval + 0.01 * x.size
