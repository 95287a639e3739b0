"""lm and glm beyond R's recorded cases."""

import copy
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal, assert_series_equal

import rlocal as rl
from rlocal.ports.stats import repeated_lm

CARS = rl.data("mtcars").assign(shape=lambda d: np.where(d["vs"], "straight", "v"))
ROWS = np.random.default_rng(1).integers(32, size=32)


def in_full(*args, **kwargs):
    vars(repeated_lm)["_KNOWN"].clear()
    return rl.lm(*args, **kwargs)


@pytest.mark.parametrize(
    "formula",
    [
        "mpg ~ wt",
        "mpg ~ . - shape",
        "log(mpg) ~ I(wt^2) * shape + offset(np.log(hp))",
        "mpg ~ poly(hp, 2) + factor(cyl):scale(wt) - 1",
        "mpg ~ 1",
    ],
)
def test_a_formula_that_was_met_before_gives_the_same_fit(formula):
    table = CARS.iloc[ROWS].copy()
    expected = in_full(formula, table)
    in_full(formula, CARS)
    fit = rl.lm(formula, table)
    assert "frame" not in vars(fit)
    table.iloc[:, :6] = 0
    assert_series_equal(fit.coefficients, expected.coefficients, check_exact=True)
    assert fit.r_squared == expected.r_squared
    for twin in (pickle.loads(pickle.dumps(fit)), copy.deepcopy(fit), fit.update(), fit):
        assert_series_equal(twin.predict(CARS), expected.predict(CARS))
        assert_series_equal(twin.residuals(), expected.residuals())


@pytest.mark.parametrize(
    "changed",
    [
        CARS.assign(wt=CARS["wt"].mask(CARS["wt"] > 5)),
        CARS.assign(wt=CARS["gear"].astype("category")),
        CARS.assign(wt=CARS["wt"] > 3),
        CARS.assign(wt=1.0),
        CARS[CARS["cyl"] > 4],
        CARS.assign(cyl=CARS["gear"]),
    ],
)
def test_other_kinds_of_rows_are_read_afresh(changed):
    expected = in_full("mpg ~ wt + factor(cyl)", changed)
    in_full("mpg ~ wt + factor(cyl)", CARS)
    assert_frame_equal(rl.lm("mpg ~ wt + factor(cyl)", changed).tidy(), expected.tidy())


def log10(x):
    return x


def test_a_formula_that_was_met_before_still_finds_the_callers_function():
    eval("rl.lm('mpg ~ log10(wt)', CARS)", {"rl": rl, "CARS": CARS})
    assert_allclose(
        rl.lm("mpg ~ log10(wt)", CARS).coefficients, rl.lm("mpg ~ wt", CARS).coefficients
    )


def test_coefficients_have_rs_spelling():
    fit = rl.lm("mpg ~ poly(wt,2) + I(hp ^ 2*-.5) + I(shape=='v')", CARS)
    names = ["poly(wt, 2)1", "poly(wt, 2)2", "I(hp^2 * -0.5)", 'I(shape == "v")TRUE']
    assert fit.coefficients.index[1:].tolist() == names
    assert fit.confint("I(hp^2*-.5)").index.tolist() == [names[2]]


def test_timestamps_are_not_taken_for_the_intercept():
    table = CARS.assign(time=1.7e9 + CARS["hp"] / 8)
    with pytest.warns(rl.DiffersFromRWarning, match="'time' for aliased"):
        fit = rl.lm("mpg ~ time", table)
    assert_allclose(fit.coefficients["time"], 8 * rl.lm("mpg ~ hp", CARS).coefficients["hp"], 1e-6)


def test_an_undetermined_row_gets_no_prediction():
    fit = rl.lm("mpg ~ factor(cyl) * factor(gear)", CARS)
    with pytest.warns(rl.DiffersFromRWarning, match="does not determine 1 row"):
        found = fit.predict({"cyl": [8, 8], "gear": [4, 5]})
    assert_allclose(found, [np.nan, CARS.query("cyl == 8 and gear == 5")["mpg"].mean()])


def test_terms_that_learn_from_a_subset_warn():
    with pytest.warns(rl.DiffersFromRWarning, match=r"poly\(wt, 2\) from all the rows"):
        fit = rl.lm("mpg ~ poly(wt, 2)", CARS, subset="am == 0")
    assert_allclose(
        fit.coefficients, rl.lm("mpg ~ poly(wt, 2)", CARS.query("am == 0")).coefficients
    )


def test_a_start_outside_the_links_range_is_mended():
    table = CARS.assign(y=CARS["mpg"] - 11)
    with pytest.warns(rl.DiffersFromRWarning, match="starting values"):
        fit = rl.glm("y ~ wt", "gaussian(log)", table, epsilon=1e-14)
    expected = rl.glm("y ~ wt", "gaussian(log)", table, start=[4, -0.5], epsilon=1e-14)
    assert_allclose(fit.coefficients, expected.coefficients, 1e-6)


def test_separation_is_reported():
    with pytest.warns(UserWarning, match="predicted perfectly"):
        fit = rl.glm("I(gear > 3) ~ am", "binomial", CARS)
    with pytest.warns(UserWarning, match="'am' does not fall far enough"):
        assert np.isnan(fit.confint().loc["am", "97.5 %"])


def test_a_family_of_statsmodels_gives_its_fit():
    family = sm.families.NegativeBinomial(alpha=0.3)
    fit = rl.glm("carb ~ wt", family, CARS, epsilon=1e-15)
    theirs = smf.glm("carb ~ wt", CARS, family=family).fit(tol=1e-14)
    assert_allclose([*fit.coefficients, fit.aic], [*theirs.params, theirs.aic], 1e-7)


def test_an_interval_stays_among_the_possible_means():
    fit = rl.glm("hp ~ wt", "Gamma", CARS)
    found = fit.predict({"wt": [3, 6.2]}, "response", interval="confidence", level=0.999)
    assert (
        (found["lwr"] > 0) & (found["lwr"] < found["fit"]) & (found["fit"] < found["upr"])
    ).all()
    assert np.isinf(found["upr"]).tolist() == [False, True]


@pytest.mark.parametrize("response", ["am", "shape", "I(am == 1)"])
def test_a_binomial_fit_is_cross_validated_as_a_classifier(response):
    table = CARS.iloc[np.tile(range(32), 2)].assign(qsec=lambda d: np.sin(np.arange(64)) + d["wt"])
    fit = rl.glm(f"{response} ~ qsec", "binomial", table)
    found = rl.cv(fit, 4, seed=1)
    expected = np.empty(64)
    for fold in range(4):
        held = found.folds == fold
        expected[held] = fit.update(data=table[~held]).predict(table[held], "response")
    assert_allclose(found.probabilities.iloc[:, 1], expected)
    assert found.error == np.mean((expected > 0.5) != fit.arrays.y)
    assert_allclose(fit.predict(), np.log(fit.fitted() / (1 - fit.fitted())))


def test_leave_one_out_of_a_weighted_fit_with_an_offset_has_the_closed_form():
    fit = rl.lm("mpg ~ wt + offset(drat)", CARS, weights="qsec")
    expected = np.mean((fit.residuals() / (1 - fit.leverages)) ** 2)
    assert rl.cv(fit, method="loo").error == pytest.approx(expected)
    assert rl.cv_glm(CARS, fit).delta[0] == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["diagnostics", "fit"])
def test_plots_are_labelled(kind):
    fit = rl.glm("carb ~ poly(hp, 2) + factor(cyl)", "poisson", CARS)
    axes = fit.plot(kind=kind)
    assert len(axes) == (4 if kind == "diagnostics" else 2)
    assert all(ax.get_xlabel() and ax.get_ylabel() and ax.lines for ax in axes)
    assert fit.plot(plt.subplots()[1]).get_xlabel() == "Linear predictor"


def test_the_summary_keeps_the_users_text_and_abridges_itself():
    levels = [f"<b>${level}" for level in range(210)]
    summary = rl.lm("y ~ g", pd.DataFrame({"g": levels * 2, "y": np.sin(range(420))})).summary()
    assert "<b>" not in summary.as_html()
    assert str(summary).count("There are 10 more") == 1


def test_a_fit_with_only_an_offset_has_a_summary():
    fit = rl.glm("carb ~ 0 + offset(log(cyl))", "poisson", CARS)
    assert_allclose(fit.fitted(), CARS["cyl"])
    assert "No Coefficients" in str(fit.summary())


def test_the_callers_weights_can_change_afterwards():
    weights = CARS["qsec"].to_numpy(copy=True)
    fit = rl.lm("mpg ~ wt", CARS, weights=weights)
    before = fit.vcov()
    weights[:9] = 1
    assert_array_equal(fit.vcov(), before)
    assert_array_equal(fit.update().vcov(), before)


ERRORS = {
    "weights contains -1": lambda: rl.lm("mpg ~ wt", CARS, weights=CARS["am"] - 1),
    "weights has 3 values": lambda: rl.lm("mpg ~ wt", CARS, weights=[1, 2, 3]),
    "'shape' has the single level 'v'": lambda: rl.lm("mpg ~ shape", CARS, "vs == 0"),
    "'shape' holds labels": lambda: rl.lm("shape ~ wt", CARS),
    "several responses": lambda: rl.lm("cbind(mpg, hp) ~ wt", CARS),
    r"offset\(log\(t\)\)": lambda: rl.glm("carb ~ wt", "poisson", CARS, offset=CARS["hp"]),
    "part of an interaction": lambda: rl.lm("mpg ~ wt * offset(hp)", CARS),
    "relevel": lambda: rl.lm("mpg ~ C(cyl, Sum)", CARS),
    "'I.2 . wt.' follows from": lambda: rl.lm("mpg ~ wt + I(2*wt)", CARS, singular_ok=False),
    "family second": lambda: rl.glm("am ~ wt", CARS),
    "'mpg' contains 21, which the Binomial": lambda: rl.glm("mpg ~ wt", "binomial", CARS),
    "'2 - carb' contains -6": lambda: rl.glm("cbind(carb, 2 - carb) ~ wt", "binomial", CARS),
    "link='logistic'": lambda: rl.glm("am ~ wt", "binomial", CARS, link="logistic"),
    r"start=\[1.0\] needs": lambda: rl.glm("am ~ wt", "binomial", CARS, start=[1]),
    "parm='w' names no": lambda: rl.lm("mpg ~ wt", CARS).confint("w"),
    "level=95": lambda: rl.lm("mpg ~ wt", CARS).confint(level=95),
}


@pytest.mark.parametrize("message", ERRORS)
def test_bad_input_is_named(message):
    with pytest.raises((ValueError, TypeError), match=message):
        ERRORS[message]()


def test_a_repeated_fit_ignores_the_variables_of_whoever_reads_it():
    cars = rl.data("mtcars")
    first, second = (rl.lm("mpg ~ log(wt) + sqrt(hp)", cars) for _ in range(2))

    def predicted(fit):
        def log(x):
            return x * 0

        return fit.predict(cars)

    np.testing.assert_allclose(predicted(second), first.predict(cars))


def test_a_repeated_fit_pickles_no_rows_of_an_earlier_one():
    cars = rl.data("mtcars")
    rl.lm("mpg ~ drat + qsec", cars.assign(drat=cars["drat"].where(cars["wt"] < 5, 1234.5)))
    assert np.float64(1234.5).tobytes() not in pickle.dumps(rl.lm("mpg ~ drat + qsec", cars))


def test_a_vector_named_like_a_function_does_not_hide_it():
    cars = rl.data("mtcars")
    expected = rl.lm("mpg ~ I(log(wt))", cars).estimate
    log = np.ones(len(cars))
    np.testing.assert_allclose(rl.lm("mpg ~ log(wt)", cars, weights=log).estimate, expected)


@pytest.mark.parametrize("dtype", ["float32", "int64", "Int64", "category", "bool", "object"])
@pytest.mark.parametrize("columns", [["x"], ["x", "y"]])
def test_a_formula_that_met_floats_reads_other_types_afresh(dtype, columns):
    floats = pd.DataFrame({"x": np.arange(12.0) % 3, "y": np.arange(12.0) % 5})
    table = floats.astype(dict.fromkeys(columns, dtype))
    outcomes = []
    for na_action in ("fail", "omit"):  # the first takes the full route
        rl.lm("y ~ x", floats)
        try:
            outcomes.append(
                rl.lm("y ~ x", table, na_action=na_action).coefficients.round(9).to_dict()
            )
        except (ValueError, TypeError) as error:
            outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]


def test_anova_needs_fits_of_one_kind_to_the_same_rows():
    penguins = rl.data("penguins")
    fit = rl.lm("body_mass_g ~ species", penguins)
    with pytest.raises(ValueError, match="333 rows against 342"):
        fit.anova(fit.update(". ~ . + sex"))
    with pytest.raises(ValueError, match="not of the first one's kind"):
        fit.anova(rl.glm("body_mass_g ~ 1", "Gamma", penguins))
    with pytest.raises(TypeError, match="others="):
        fit.anova("F")


@pytest.mark.parametrize("fitter", [rl.lm, rl.glm])
def test_the_model_frame_can_be_had_without_a_fit(fitter):
    given = {"formula": "body_mass_g ~ sex", "data": rl.data("penguins")}
    assert fitter(**given, method="model.frame").tidy().equals(fitter(**given).frame.tidy())


@pytest.mark.parametrize("fitter", [rl.lm, rl.glm])
def test_a_date_is_predicted_as_a_date(fitter):
    days = pd.date_range("2020-01-01", periods=9)
    fit = fitter("day ~ x", data=pd.DataFrame({"day": days, "x": [0, 1, 2, 3, 4, 5, 6, 7, 8.5]}))
    table = fit.predict(interval="confidence", se=True)
    assert fit.fitted().equals(fit.predict())
    assert table["fit"].equals(fit.predict())
    assert fit.fitted().dt.round("D").tolist() == days.tolist()
    assert (table["lwr"] < table["fit"]).all()
    assert table["se_fit"].between(0.01, 0.2).all()
