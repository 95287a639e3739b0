import pytest

from tests.reference.cases import r_cases


def after_call(text):
    lines = text.replace("\u2018", "'").replace("\u2019", "'").split("\n")
    return lines[lines.index("", 1) + 1 :]


@r_cases("lm", lambda case: case.name in ("lm", "glm"))
def test_fits(case):
    fit = case.run()
    case.check_labels(names=fit.coefficients.index)
    case.check(
        coefficients=fit.coefficients,
        confint=fit.confint(level=0.9).T,
        deviance=fit.deviance,
        sigma=fit.sigma,
        aic=fit.aic,
        loglik=fit.log_likelihood,
        fitted=fit.fitted()[:4],
        residuals=fit.residuals()[:4],
        pearson=fit.residuals("pearson")[:4],
    )
    case.check(vcov=fit.vcov(), atol=1e-13 * fit.vcov().max().max())
    table = fit.anova()
    case.check_labels(anova_rows=table.index, anova_columns=table.columns)
    case.check(anova=table)
    if case.name == "lm":
        case.check(**{"r.squared": fit.r_squared, "adj.r.squared": fit.adj_r_squared})
    else:
        case.check(**{"null.deviance": fit.null_deviance, "iter": fit.iter})
    assert after_call(repr(fit)) == case.expected["print"]
    assert after_call(str(fit.summary())) == case.expected["summary"]


@r_cases("lm", lambda case: case.name == "predict")
def test_predictions(case):
    case.check(value=case.run())


@r_cases("lm", lambda case: case.name == "anova")
def test_nested_models(case):
    table = case.run()
    case.check_labels(columns=table.columns)
    case.check(value=table)


@r_cases("boot", lambda case: case.name == "cv.glm")
def test_cv_glm_takes_our_own_fits(case):
    case.glm_by_statsmodels = False
    case.check(delta=case.run().delta)


@r_cases("sandwich")
@pytest.mark.filterwarnings("ignore:A variance is negative")
def test_bootstrap_covariances(case):
    case.check(value=case.run())


@r_cases("car")
@pytest.mark.filterwarnings("ignore:Some limits are the most extreme")
def test_car_boot(case):
    b = case.run()
    case.check_labels(names=b.names, columns=b.confint(level=[0.68, 0.95], type="perc").columns)
    case.check(t0=b.t0, t=b.t[:5], vcov=b.vcov(), moments=b.moments(True, True))
    case.check(bca=b.confint(level=0.8), norm=b.confint(level=[0.68, 0.9], type="norm"))
    case.check(basic=b.confint(type="basic"), perc=b.confint(type="perc"))
    assert str(b.summary(high_moments=True)).split("\n") == case.expected["summary"]
