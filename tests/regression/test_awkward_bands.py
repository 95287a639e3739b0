"""Bands for responses and designs on which Student's limits, taken plainly, do not cover."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl
from tests.regression.test_band_plots import legend_text
from tests.regression.test_bands import GRID, fitted, holds, sample, sine


def coverage(draw, truth, n_samples=25):
    bands = (
        fitted(draw(np.random.default_rng(seed))).bands(GRID, kind="simultaneous")
        for seed in range(n_samples)
    )
    return np.mean([holds(band, truth(GRID)).all() for band in bands])


def rate(d):
    return np.exp(5 * d["x"] - 4)


NOISES = {
    "counts": lambda rng, mean: rng.poisson(mean),
    "zero or an amount": lambda rng, m: rng.binomial(1, m / 3) * rng.exponential(3, m.size),
    "lognormal": lambda rng, mean: mean * rng.lognormal(-0.5, 1, mean.size),
}


def drawn(rng, noise="counts"):
    d = sample(rng, 200)
    return d.assign(y=NOISES[noise](rng, rate(d)))


@pytest.mark.parametrize("noise", NOISES)
def test_counts_and_amounts_are_covered(noise):
    assert coverage(lambda rng: drawn(rng, noise), rate) > 0.85


def test_a_run_of_zeros_leaves_room_above_and_none_below(rng):
    d = drawn(rng)
    d.loc[d["x"] < 0.5, "y"] = 0
    fit = fitted(d)
    band, slope = fit.bands(GRID), fit.bands(GRID, gradient="x")
    assert band["lower"].min() == 0
    assert band["upper"].min() > 0.03
    assert holds(slope, 5 * rate(GRID))[:3].all()
    mirrored = fitted(d.assign(y=1e-90 * (7 - d["y"]))).bands(GRID) * 1e90
    assert_allclose(7 - mirrored[["upper", "lower"]], band[["lower", "upper"]], atol=1e-6)


def test_a_smoothed_band_leaves_room_above_zeros_too(rng):
    d = pd.DataFrame(rng.normal(size=(200, 8))).add_prefix("x")
    d["y"] = rng.poisson(0.02, 200) + 2 * (d.index == 0)
    with pytest.warns(UserWarning, match="smoothed curve"):
        band = fitted(d, "y ~ .").bands(d)
    assert band["upper"].min() > 0.02


def test_a_small_level_has_its_own_variance():
    sprays = rl.data("InsectSprays", "datasets")
    counts = sprays.groupby("spray", observed=True)["count"]
    fit = rl.npreg("count ~ spray", sprays, bws=[0])
    errors = fit.predict({"spray": list("ABCDEF")}, se=True)["se_fit"]
    assert_allclose(errors, counts.sem(), 0.05)
    expected = np.hypot(counts.sem()[1:], counts.sem()["A"])
    assert_allclose(fit.effects()["se"], expected, 0.05)


def test_any_two_values_are_a_probability_in_other_units(rng):
    d = sample(rng).assign(y=lambda d: rng.binomial(1, d["x"] ** 4))
    band = fitted(d.assign(y=1 + 3 * d["y"])).bands(GRID)
    assert_allclose(band, 1 + 3 * fitted(d).bands(GRID), 1e-6)
    assert band.attrs["label"].endswith("true curve")


def test_copies_of_a_row_count_once(rng):
    assert coverage(lambda rng: sample(rng).iloc[rng.integers(150, size=150)], sine) > 0.85
    twice = pd.concat([sample(rng).assign(row=range(150))] * 2)
    assert_allclose(fitted(twice).effects(), fitted(twice).effects(cluster="row"))


def test_a_few_rows_with_little_noise_have_a_band():
    def draw(rng):
        x = np.linspace(0, 1, 15)
        return pd.DataFrame({"x": x, "y": np.sin(2 * np.pi * x) + 0.02 * rng.normal(size=15)})

    assert coverage(draw, sine) > 0.85
    women = rl.data("women", "datasets")
    assert holds(rl.lowess(women["height"], women["weight"]).effects(), 3.5).all()


def test_a_legend_says_each_condition_once():
    axes = fitted(rl.data("ToothGrowth", "datasets"), "len ~ dose + supp").plot()
    assert "true curve, but not between a tied regressor's values supp" in legend_text(axes)


def test_outcomes_are_drawn_as_they_are_and_wide_limits_do_not_dwarf_the_data(rng):
    d = sample(rng).assign(y=lambda d: rng.binomial(1, d["x"]))
    for ax in rl.loess("y ~ x + u", d).plot():
        assert set(ax.collections[0].get_offsets()[:, 1]) == {0, 1}
    assert fitted(d, "y ~ x + z").plot()[0].get_title("left") == "Other predictors held"
    mammals = rl.data("mammals", "MASS").query("body < 600")
    assert fitted(mammals, "brain ~ body").plot().get_ylim()[1] < 1.6 * mammals["brain"].max()


def test_labels_state_their_conditions(rng):
    def subject(fit, *arguments, **options):
        return fit.bands(*arguments, **options).attrs["label"].partition("the true ")[2]

    d = sample(rng)
    doses = fitted(d.assign(x=np.arange(150) % 3))
    assert subject(doses) == "curve, but not between a tied regressor's values"
    assert subject(doses, {"x": [0, 2]}) == "curve"
    series = fitted(d.assign(x=pd.date_range("2020-01-01", periods=150)))
    assert subject(series) == "curve, if the rows are independent"
    assert subject(series, block=10) == "curve"
    assert subject(rl.lowess(d["x"], d["y"])) == "mean"
    assert subject(rl.lowess(d["x"], d["y"], iter=0)) == "curve"
    assert subject(rl.loess("y ~ x", d, family="symmetric")) == "mean"
