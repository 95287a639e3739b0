"""The coefficients under each scheme, and the cases in which R's Boot and vcovBS go wrong."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal

import rlocal as rl

RNG = np.random.default_rng(1)
FIRM = np.repeat(range(12), 5)
PANEL = pd.DataFrame({"firm": FIRM, "year": np.tile(range(5), 12), "w": RNG.uniform(1, 3, 60)})
PANEL["x"] = RNG.normal(size=12)[FIRM] + RNG.normal(size=60) / 3
PANEL["y"] = PANEL["x"] + RNG.normal(size=12)[FIRM] + RNG.normal(size=60) / 3
PANEL["count"] = RNG.poisson(3 * PANEL["w"])
PANEL["rare"] = 1.0 * (FIRM == 3)
GROUPS = [rows for _, rows in PANEL.groupby("firm")]
FIT = rl.lm("y ~ x", PANEL)
FITS = {
    "weights and an offset": lambda d: rl.lm("y ~ x + offset(year)", d, weights="w"),
    "a mean": lambda d: rl.lm("y ~ 1", d),
    "counts": lambda d: rl.glm("count ~ x + offset(log(w))", "poisson", d),
}


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("cluster", [None, "firm"])
def test_replicates_and_jackknife_are_those_of_literal_refits(name, cluster):
    fit = FITS[name]
    found = rl.boot(fit(PANEL), 9, cluster=cluster, seed=1)
    if cluster:
        expected = rl.boot(GROUPS, lambda d, i: fit(pd.concat(d[i])).coefficients, 9, seed=1)
    else:
        expected = rl.boot(PANEL, lambda d, i: fit(d.iloc[i]).coefficients, 9, seed=1)
    assert found.names == expected.names
    assert_allclose(found.t, expected.t)
    assert_allclose(rl.empinf(found, type="jack"), rl.empinf(expected, type="jack"), atol=1e-9)


def test_a_formula_takes_a_lone_intercept_and_an_offset():
    found = rl.boot("y ~ 1 + offset(x)", PANEL, 30, seed=1)
    assert_allclose(found.t, rl.boot(PANEL["y"] - PANEL["x"], "mean", 30, seed=1).t)


def test_a_statsmodels_fit_is_resampled_by_its_own_clusters():
    fit = smf.ols("y ~ x", PANEL).fit(cov_type="cluster", cov_kwds={"groups": PANEL["firm"]})
    assert_allclose(rl.boot(fit, 30, seed=1).t, rl.boot(FIT, 30, cluster="firm", seed=1).t)


def test_many_levels_give_the_literal_refits():
    levels = np.tile(range(120), 25)
    table = pd.DataFrame({"g": levels, "x": np.sin(range(3000)), "y": np.cos(np.arange(3000) ** 2)})
    b = rl.boot("y ~ x + factor(g)", table, 3, seed=1)
    rows = table.iloc[rl.boot_array(b, indices=True)[2]]
    within = rows[["x", "y"]] - rows.groupby("g").transform("mean")
    assert_allclose(b.t[2, 1], within["x"] @ within["y"] / (within["x"] @ within["x"]))


def test_a_lost_column_moves_no_other_coefficient():
    with pytest.warns(rl.DiffersFromRWarning, match="wrong names"):
        found = rl.vcovBS(rl.lm("y ~ rare + x", PANEL), "firm", 40, seed=1)
    draws = rl.sample(12, 12 * 40, True, seed=1).reshape(40, 12)
    t = [rl.lm("y ~ rare + x", pd.concat(GROUPS[g] for g in each)).coefficients for each in draws]
    assert_allclose(found, pd.DataFrame(t).cov())


def test_a_lost_baseline_is_not_taken_for_a_contrast():
    table = PANEL.assign(kind=np.where(FIRM == 0, "a", np.where(FIRM % 2, "b", "c")))
    with pytest.warns(rl.DiffersFromRWarning, match="wrong names"):
        found = rl.vcovBS(rl.glm("count ~ kind", "poisson", table), "firm", 40, seed=1)
    assert found.iloc[0, 0] == pytest.approx(0, abs=1e-12)  # it is always that of the first firm


def test_residuals_stay_in_their_clusters_however_the_rows_are_sorted():
    by_year = rl.lm("y ~ x", PANEL.sort_values("year", kind="stable"))
    with pytest.warns(rl.DiffersFromRWarning, match="not all together"):
        found = rl.vcovBS(by_year, "firm", 50, "residual", seed=1)
    assert_allclose(found, rl.vcovBS(FIT, "firm", 50, "residual", seed=1))


def test_every_spelling_of_the_clusters_gives_the_same():
    expected = rl.vcovBS(FIT, "~ firm + year", 20, seed=1)
    both = PANEL[["firm", "year"]]
    for cluster in (["firm", "year"], both, both.to_numpy(), dict(both), [FIRM, PANEL["year"]]):
        assert_array_equal(rl.vcovBS(FIT, cluster, 20, seed=1), expected)


def test_multipliers_can_come_from_a_function():
    expected = rl.vcovBS(FIT, "firm", 20, "norm", seed=1)
    assert_allclose(rl.vcovBS(FIT, "firm", 20, rl.rnorm, seed=1), expected)


@pytest.mark.parametrize("f", [None, lambda fit: fit.coefficients])
def test_car_boot_keeps_to_the_rows_of_the_fit(f):
    expected = rl.Boot(rl.lm("y ~ x", PANEL[10:30]), R=20, seed=1)
    with pytest.warns(rl.DiffersFromRWarning, match="ignore the fit's subset"):
        found = rl.Boot(rl.lm("y ~ x", PANEL, range(10, 30)), f, R=20, seed=1)
    assert_allclose(found.t, expected.t)
    gaps = PANEL.assign(x=PANEL["x"][10:30])
    with pytest.warns(rl.DiffersFromRWarning, match="dropped rows"):
        assert_allclose(rl.Boot(rl.lm("y ~ x", gaps), f, R=20, seed=1).t, expected.t)


@pytest.mark.parametrize("f", [None, lambda fit: fit.coefficients])
def test_a_replicate_that_loses_a_column_is_all_missing(f):
    table = PANEL.assign(rare=1.0 * (PANEL.index < 2))
    with pytest.warns(rl.DiffersFromRWarning, match="have a missing value"):
        b = rl.Boot(rl.lm("y ~ rare + x", table), f, R=40, seed=1)
    is_lost = ~rl.boot_array(b)[:, :2].any(axis=1)
    assert_array_equal(np.isnan(b.t), np.tile(is_lost, (3, 1)).T)
    assert_allclose(b.vcov(), np.cov(b.t[~is_lost].T))


def test_bca_survives_fewer_replicates_than_rows():
    b = rl.Boot(FIT, R=49, seed=1)
    with pytest.warns(rl.DiffersFromRWarning, match="fewer replicates than rows"):
        found = b.confint("x", 0.5)
    assert_allclose(found.iloc[0], b.ci(0.5, "bca", "x", L=rl.empinf(b, type="jack", index=1)).bca)


def test_one_failing_component_leaves_the_others_their_bca():
    def both(fit):
        return {"slope": fit.coefficients["x"], "distinct": fit.frame.index.nunique()}

    with pytest.warns(UserWarning, match="edge of its replicates"):
        b = rl.Boot(FIT, both, R=99, seed=1)
    with pytest.warns(UserWarning, match="'distinct' has no BCa|wherever they exist") as raised:
        found = b.confint(level=0.5)
    assert [each.category for each in raised].count(rl.DiffersFromRWarning) == 1
    assert_allclose(found, [b.ci(0.5, "bca", 0).bca, b.ci(0.5, "perc", 1).percent])


def test_the_result_of_car_boot_draws_tidies_and_pickles():
    b = rl.Boot(FIT, lambda fit: fit.coefficients, R=199, method="residual", seed=1)
    assert_array_equal(b.tidy(True, 0.8)[["lower", "upper"]], b.confint(level=0.8))
    assert_allclose(b.hist(level=0.8)[1].lines[-1].get_xdata(), b.confint("x", 0.8).iloc[0])
    assert b.plot(kind="coefficients").get_xlabel()
    assert_array_equal(pickle.loads(pickle.dumps(b)).update().t, b.t)


ERRORS = {
    "in one cluster": lambda: rl.vcovBS(FIT, np.ones(60)),
    "1 missing label": lambda: rl.vcovBS(FIT, [None, *FIRM[1:]]),
    "cluster has 59 values": lambda: rl.vcovBS(FIT, FIRM[1:]),
    "no column 'frim'": lambda: rl.vcovBS(FIT, "~ frim"),
    "Name columns": lambda: rl.vcovBS(FIT, "~ firm:year"),
    "from 5 to 55 rows": lambda: rl.vcovBS(FIT, "rare", type="residual"),
    "type='wild' is for lm": lambda: rl.vcovBS(FITS["counts"](PANEL), type="wild"),
    "asked for 12 multipliers": lambda: rl.vcovBS(FIT, "firm", type=lambda n: [1, -1]),
    "x=<DataFrame> is not a result of lm": lambda: rl.vcovBS(PANEL),
    "method='residual' is for lm": lambda: rl.Boot(FITS["counts"](PANEL), method="residual"),
    "f=99 is not a function": lambda: rl.Boot(FIT, 99),
    "labels has 1 name": lambda: rl.Boot(FIT, labels=["a"]),
}


@pytest.mark.parametrize("message", ERRORS)
def test_bad_input_is_named(message):
    with pytest.raises((ValueError, TypeError), match=message):
        ERRORS[message]()
