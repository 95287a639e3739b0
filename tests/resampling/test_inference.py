"""confint, p_value and permutation tests."""

import pickle
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlocal as rl

CARS = rl.data("mtcars")
B = rl.boot("mpg ~ wt + drat", CARS, 1999, seed=1)
TYPES = {"perc": "percent", "basic": "basic", "norm": "normal", "bca": "bca"}
X = np.array([0.1, 0.2, 0.3, 0.7, 0.3, 0.6, 0.9, 0.4, 1.1, 0.8])


def gap(x, i):
    return x[i][:4].mean() - x[i][4:].mean()


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("type", TYPES)
def test_confint_has_each_components_interval(type):
    expected = [getattr(B.ci(0.9, type, name), TYPES[type]) for name in B.names]
    assert_array_equal(B.confint(0.9, type), expected)
    assert list(B.confint().index) == B.names
    assert_array_equal(B.tidy(True, 0.9, type)[["lower", "upper"]], expected)


@pytest.mark.parametrize("type", TYPES)
def test_a_p_value_inverts_the_interval(type):
    limits = B.confint(0.8, type)
    for end, side in (("lower", "greater"), ("upper", "less")):
        assert_allclose(B.p_value(null=limits[end], type=type), 0.2, atol=0.004)
        assert_allclose(B.p_value(side, limits[end][::-1], type), 0.1, atol=0.002)
    if type != "norm":
        assert B.p_value(type=type)["wt"] == 2 / 2000


def test_components_without_an_interval_do_not_stop_the_others():
    with pytest.warns(UserWarning):  # noqa: PT030
        b = rl.boot(X, lambda x, i: [x[i].mean(), np.nan, 2, len(set(i))], 199, seed=1)
    with pytest.warns(UserWarning, match="missing for 't4'"):
        limits = b.confint(0.8, "bca")
    assert limits.notna().all(axis=1).tolist() == [True, False, True, False]
    assert limits.loc["t3"].tolist() == [2, 2]


def test_the_jackknife_serves_all_components():
    calls = []
    b = rl.boot(np.arange(60.0), lambda x, i: calls.append(1) or np.sin(x[i].mean() / [40, 50]), 39)
    calls.clear()
    b.confint(0.5, "bca")
    assert 60 <= len(calls) < 70


def test_permutation_p_values_count_ties_that_rounding_splits():
    tenths = (10 * X).round().astype(int)
    gaps = np.array([10 * sum(some) - 4 * tenths.sum() for some in combinations(tenths, 4)])
    test = rl.boot(X, gap, 4999, "permutation", seed=1)
    drawn = 10 * tenths[rl.boot_array(test, True)[:, :4]].sum(axis=1) - 4 * tenths.sum()
    sides = {"less": np.negative, "greater": np.positive, "two.sided": np.abs}
    for side, size in sides.items():
        p_value = test.p_value(side).item()
        assert p_value == (1 + np.sum(size(drawn) >= size(gaps[0]))) / 5000
        assert p_value == pytest.approx(np.mean(size(gaps) >= size(gaps[0])), abs=0.015)


def test_a_two_sided_test_finds_the_centre_of_a_ratio():
    x = np.arange(1.0, 21)
    test = rl.boot(x, lambda x, i: x[i][:10].mean() / x[i][10:].mean(), 999, "permutation", seed=1)
    assert test.p_value().item() < 0.05
    assert test.p_value(null=0).item() > 0.95


def test_a_permutation_is_a_test_and_no_estimate():
    test = pickle.loads(pickle.dumps(rl.boot(X, gap, 99, "permutation", seed=1)))
    assert isinstance(test.update(R=9), rl.PermutationTest)
    for text in (repr(test), str(test.summary()), test._repr_html_()):
        assert "two-sided" in text
        assert "bias" not in text
    assert list(test.tidy()) == ["term", "statistic", "p_value"]
    assert not hasattr(test, "bias")
    assert f"p = {test.p_value('less').item():.3g}" in test.plot(alternative="less").get_title()
    for interval in (test.ci, test.confint, test.bands, lambda: test.tidy(conf_int=True)):
        with pytest.raises(ValueError, match="no interval"):
            interval()


@pytest.mark.parametrize(
    "arguments", [("mpg ~ wt", CARS), (rl.lm("mpg ~ wt", CARS),), (CARS, "cor", 9)]
)
def test_whole_rows_are_not_permuted(arguments):
    with pytest.raises(ValueError, match="whole rows"):
        rl.boot(*arguments, sim="permutation")


def test_the_coefficient_plot_draws_confint():
    ax = B.plot(kind="coefficients", level=0.9, type="bca")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["wt", "drat"]
    assert_array_equal([bar.get_xdata() for bar in ax.lines[:2]], B.confint(0.9, "bca")[1:])
    assert_array_equal(ax.lines[-1].get_xdata(), B.t0[1:])
    assert len(B.plot(kind="coefficients", index=[0, "wt", 2], color="red").get_yticks()) == 3


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("level=95", lambda: B.confint(95)),
        ("one component and its variance", lambda: B.confint(type="stud")),
        ("influence values", lambda: B.update(sim="wild", R=9).confint(type="bca")),
        ("3 components", lambda: B.p_value(null=[0, 1])),
        ("alternative='both'", lambda: B.p_value("both")),
    ],
)
def test_bad_input_is_refused(message, call):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_a_named_null_is_for_that_component_alone(kind):
    assert_array_equal(B.p_value(null=kind({"wt": -4})), B.p_value(null=[0, -4, 0]))
    with pytest.raises(ValueError, match="null names 'hp'"):
        B.p_value(null=kind({"hp": 1}))


def test_rounding_error_is_no_evidence():
    with pytest.warns(rl.DiffersFromRWarning, match="shuffle some columns"):
        test = rl.boot(
            CARS,
            lambda d, i: rl.lm("mpg ~ wt + hp + disp", d.iloc[i]).coefficients,
            99,
            "permutation",
            seed=1,
        )
    assert_array_equal(test.p_value(), 1)


def test_bca_of_many_rows_takes_the_jackknife_on_both_sides_of_r_equal_to_n(monkeypatch):
    monkeypatch.setattr("rlocal.resampling.frequency_regression._MOST_TO_SOLVE", 100)
    b = rl.boot(np.random.default_rng(1).gamma(2, size=300), "sd", 301, seed=1)
    with pytest.warns(rl.DiffersFromRWarning, match="from the jackknife"):
        limits = b.ci(0.8, "bca").bca
    assert limits == b.ci(0.8, "bca", L=rl.empinf(b, type="jack")).bca


def test_bca_takes_ties_and_infinite_replicates_together():
    x = np.array([0, 0, 0, 0, 1.1, 2.3, 3.7, 0.6])
    b = rl.boot(x, lambda x, i: 1 / x[i].mean() if x[i].any() else np.inf, 1999, seed=1)
    with pytest.warns(rl.DiffersFromRWarning, match="infinite"):
        lower, upper = rl.boot_ci(b, 0.8, "bca").bca
    assert lower < b.t0[0] < upper < np.inf
