"""Each class of statsmodels that is taken refits as it would by hand. The rest are refused."""

import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.discrete import count_model, truncated_model
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel

import rlocal as rl
from rlocal.resampling import statsmodels_fits

pytestmark = pytest.mark.filterwarnings("ignore:::statsmodels")


def simulated(n=300):
    rng = np.random.default_rng(1)
    x, z, t = rng.normal(size=n), rng.normal(size=n), rng.uniform(1, 9, n)
    count = rng.poisson(t * np.exp(x / 2) * rng.gamma(4, 1 / 4, n))
    return pd.DataFrame({
        "x": x, "z": z, "t": t, "count": count,
        "positive": np.maximum(count, 1), "school": np.arange(n) // 10,
        "y": 1000 + x + rng.standard_t(2, n),
        "some": count * (rng.logistic(size=n) > 2 * z - 1),
        "share": rng.beta(np.exp(2 + z + x / 2), np.exp(2 + z)).clip(0.001, 0.999),
        "grade": np.digitize(x + rng.logistic(size=n), [-1, 1]),
    })  # fmt: skip


DATA, QUIET = simulated(), {"disp": 0, "maxiter": 1000}


def inflated(kind, **options):
    return lambda d: kind.from_formula(
        "some ~ x", d, exog_infl=sm.add_constant(d[["z"]]), exposure=d["t"], **options
    ).fit(**QUIET)


def truncated(kind, **options):
    return lambda d: kind.from_formula("positive ~ x", d, **options).fit(**QUIET)


def of_counts(kind, **options):
    return lambda d: kind.from_formula("count ~ x", d, exposure=d["t"], **options).fit(**QUIET)


MODELS = {
    "OLS": lambda d: smf.ols("y ~ x", d).fit(cov_type="HC3"),
    "WLS": lambda d: smf.wls("y ~ x", d, weights=d["t"]).fit(),
    "GLM": lambda d: smf.glm(
        "count ~ x", d, family=sm.families.NegativeBinomial(alpha=0.3), offset=np.log(d["t"] / 9)
    ).fit(),
    "Logit": lambda d: smf.logit("I(1 * (grade > 0)) ~ x", d, offset=d["z"]).fit(disp=0),
    "Probit": lambda d: smf.probit("I(1 * (grade > 0)) ~ x", d).fit(disp=0),
    "Poisson": of_counts(sm.Poisson),
    "RLM": lambda d: smf.rlm("y ~ x", d, M=sm.robust.norms.TukeyBiweight()).fit(
        scale_est=sm.robust.scale.HuberScale()
    ),
    "QuantReg": lambda d: smf.quantreg("y ~ x", d).fit(q=0.8),
    "BetaModel": lambda d: BetaModel.from_formula(
        "share ~ x", d, exog_precision_formula="~ z", link=sm.families.links.Probit()
    ).fit(**QUIET),
    "OrderedModel": lambda d: OrderedModel.from_formula("grade ~ x", d, distr="logit").fit(**QUIET),
    "NegativeBinomial": of_counts(sm.NegativeBinomial, loglike_method="nb1"),
    "NegativeBinomialP": of_counts(sm.NegativeBinomialP, p=1),
    "GeneralizedPoisson": of_counts(sm.GeneralizedPoisson, p=1),
    "TruncatedLFPoisson": truncated(truncated_model.TruncatedLFPoisson),
    "TruncatedLFNegativeBinomialP": truncated(truncated_model.TruncatedLFNegativeBinomialP),
    "ZeroInflatedPoisson": inflated(sm.ZeroInflatedPoisson, inflation="probit"),
    "ZeroInflatedNegativeBinomialP": inflated(count_model.ZeroInflatedNegativeBinomialP, p=1),
    "ZeroInflatedGeneralizedPoisson": inflated(count_model.ZeroInflatedGeneralizedPoisson, p=1),
}


def by_hand(make, b, data=DATA):
    return [make(data.iloc[i].reset_index(drop=True)) for i in rl.boot_array(b, indices=True)]


@pytest.mark.parametrize("name", [*statsmodels_fits._LINEAR, *statsmodels_fits._BY_STATSMODELS])
def test_every_class_that_is_taken_refits_with_its_options(name):
    fit, new = MODELS[name](DATA), DATA[:3].assign(t=[1, 10, 100])
    b = rl.boot(fit, 3, seed=1)
    refits = by_hand(MODELS[name], b)
    assert b.names == list(fit.params.index)
    expected = [each.params for each in (fit, *refits)]
    assert_allclose(np.vstack([b.t0, b.t]), expected, 0, 1e-3 * fit.bse.min())

    if name == "OrderedModel" or name.startswith("ZeroInflated"):
        with pytest.raises(ValueError, match="newdata= is not supported"):
            rl.boot(fit, 3, new)
        return
    given = {"GLM": {"offset": np.log(new["t"] / 9)}, "Logit": {"offset": new["z"]}}.get(name, {})
    if getattr(fit.model, "exposure", None) is not None:
        given = {"offset": np.log(new["t"].to_numpy()), "exposure": 1}
    expected = [each.predict(new, **given) for each in refits]
    assert_allclose(rl.boot(fit, 3, new, seed=1).t, expected, 1e-4)


def test_inflation_without_covariates_predicts():
    fit = sm.ZeroInflatedPoisson.from_formula("some ~ x", DATA).fit(**QUIET)
    assert_allclose(rl.boot(fit, 2, DATA[:3]).t0, fit.predict(DATA[:3]), 1e-4)


def test_an_offset_that_new_data_do_not_settle_is_refused():
    new = pd.DataFrame({"x": [0.0]})
    for offset, rows in ((np.log(DATA["t"]), new), (DATA["t"] * DATA["z"] / 9, DATA[:2])):
        with pytest.raises(ValueError, match="offset, but its values for newdata are unclear"):
            rl.boot(smf.poisson("count ~ x", DATA, offset=offset).fit(disp=0), 3, rows)
    same = smf.poisson("count ~ x", DATA, exposure=np.full(300, 10)).fit(disp=0)
    assert_allclose(rl.boot(same, 3, new).t0, same.predict(new, exposure=10))


OLS = smf.ols("y ~ x", DATA)
TWO_WAYS = {"groups": np.column_stack([DATA["school"], np.arange(300) % 10])}
REFUSED = {
    "cov_type='cluster'": lambda: OLS.fit(cov_type="cluster", cov_kwds=TWO_WAYS),
    "cov_type='HAC'": lambda: OLS.fit().get_robustcov_results("HAC", maxlags=2),
    "'cluster'.*dependent": lambda: smf.poisson("count ~ x", DATA).fit(
        disp=0, cov_type="cluster", cov_kwds=TWO_WAYS
    ),
    "a penalty": lambda: OLS.fit_regularized(alpha=1e-4, L1_wt=0),
    "penalty or": lambda: OLS.fit_regularized(alpha=1e-4, refit=True),
    "with a penalty": lambda: smf.poisson("count ~ x", DATA).fit_regularized(alpha=0.01, disp=0),
    "constraints": lambda: smf.glm("y ~ x", DATA).fit_constrained("x = 1"),
    "SARIMAX": lambda: sm.tsa.SARIMAX(DATA["z"], DATA[["x"]], order=(1, 0, 0)).fit(disp=0),
    "ARIMA": lambda: sm.tsa.ARIMA(DATA["z"], order=(1, 0, 0)).fit(),
    "AutoReg": lambda: sm.tsa.AutoReg(DATA["z"], 1, exog=DATA[["x"]]).fit(),
    "GLSAR": lambda: smf.glsar("y ~ x", DATA, rho=1).fit(),
    "GEE": lambda: smf.gee("y ~ x", "school", DATA).fit(),
    "other fitting options": lambda: smf.rlm("y ~ x", DATA[:40]).fit(maxiter=2, update_scale=False),
    "did not converge": lambda: smf.poisson("count ~ x", DATA).fit(disp=0, maxiter=1),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_the_rest_are_refused(cause):
    with warnings.catch_warnings(action="ignore"):
        fit = REFUSED[cause]()
    with pytest.raises(ValueError, match=cause):
        rl.boot(fit, 3)
    with pytest.raises((ValueError, TypeError), match=f"{cause}|not a statsmodels fit of a linear"):
        rl.cv_glm(DATA, fit, K=2)


def test_cv_glm_refuses_a_fit_that_declares_clusters():
    with pytest.raises(ValueError, match=r"'cluster'.*dependent"):
        rl.cv_glm(DATA, OLS.fit(cov_type="cluster", cov_kwds={"groups": DATA["school"]}))


def test_the_remedy_for_clusters_gives_their_standard_error(rng):
    data = DATA.assign(y=rng.normal(size=30).repeat(10) + rng.normal(size=300) / 2)
    fit = smf.ols("y ~ 1", data).fit(cov_type="cluster", cov_kwds={"groups": data["school"]})
    b = rl.boot(data.groupby("school"), lambda d, i: pd.concat(d[i])["y"].mean(), 400, seed=1)
    assert b.se == pytest.approx(fit.bse.item(), rel=0.1)


def test_a_gamma_fit_that_steps_to_negative_means_still_finds_the_maximum():
    rng = np.random.default_rng(1)
    x = rng.normal(size=30)
    y = rng.gamma(1, np.exp(x))

    b = rl.boot("y ~ x", {"x": x, "y": y}, 60, "Gamma", seed=1)
    rows = rl.boot_array(b, indices=True)
    inverse_means = b.t[:, :1] + b.t[:, 1:] * x[rows]
    assert inverse_means.min() > 0
    residuals = y[rows] - 1 / inverse_means
    assert_allclose([residuals.mean(axis=1), (x[rows] * residuals).mean(axis=1)], 0, atol=1e-6)


def test_a_gamma_fit_that_must_have_negative_means_is_refused():
    data = {"x": [-1, 1, 2, 3], "y": [1, 2, 3, 5]}
    with pytest.raises(ValueError, match=r"means that the Gamma family cannot have.*another link"):
        rl.boot("y ~ 0 + x", data, 9, "Gamma")


def test_refits_in_threads_leave_the_warning_filters_alone():
    fit, before = MODELS["QuantReg"](DATA), list(warnings.filters)
    with joblib.parallel_config(backend="threading", n_jobs=4):
        in_threads = rl.boot(fit, 60, seed=1)
    assert warnings.filters == before
    assert_array_equal(in_threads.t, rl.boot(fit, 60, seed=1).t)


@pytest.mark.parametrize("term", ["cr(x, df=5) - 1", "I(x > x.median())", "center(x) * z"])
def test_cv_glm_learns_terms_from_each_folds_own_rows(term):
    found = rl.cv_glm(DATA, smf.ols(f"y ~ {term}", DATA).fit(), K=3, seed=1)
    squares = 0
    for held in (found.folds == fold for fold in range(3)):
        learnt = term.replace("x.median()", repr(float(DATA["x"][~held].median())))
        refit = smf.ols(f"y ~ {learnt}", DATA[~held]).fit()
        squares += ((DATA["y"][held] - refit.predict(DATA[held])) ** 2).sum()
    assert found.delta[0] == pytest.approx(squares / 300)


def test_a_formula_fit_to_a_dict():
    cars = rl.data("mtcars")
    columns = {"mpg": cars["mpg"].to_numpy(), "wt": cars["wt"].tolist(), "unused": [1, 2]}
    fits = [smf.ols("mpg ~ cr(wt, df=3) - 1", data).fit() for data in (columns, cars)]
    assert_allclose(*(rl.boot(fit, 5, {"wt": [3.0]}, seed=1).t for fit in fits))
    assert_allclose(rl.cv_glm(columns, fits[0]).delta, rl.cv_glm(cars, fits[1]).delta)


def test_a_spline_whose_size_is_a_variable_or_whose_rows_were_dropped():
    air = rl.data("airquality")
    complete = air.dropna(subset="Ozone")

    def fit_with(k):
        return smf.ols("Ozone ~ bs(Temp, df=k)", air).fit()

    k = 9  # noqa: F841 - not the fit's
    expected = rl.cv_glm(complete, smf.ols("Ozone ~ bs(Temp, df=5)", complete).fit(), K=4, seed=1)
    assert_allclose(rl.cv_glm(air, fit_with(5), K=4, seed=1).delta[0], expected.delta[0])
