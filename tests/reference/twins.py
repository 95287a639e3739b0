"""Python versions of the functions that the R scripts pass as arguments."""

import numpy as np
import pandas as pd

import rlocal as rl

log, exp = np.log, np.exp


def mean_of(d, i):
    return np.asarray(d)[i].mean()


def median_of(d, i):
    return np.median(np.asarray(d)[i])


def trimmed(d, i, cut):
    return np.minimum(d[i], cut).mean()


def mean_and_variance(d, i):
    x = np.asarray(d)[i]
    return x.mean(), x.var(ddof=1) / len(i)


def ratio(d, i):
    return d["x"].to_numpy()[i].sum() / d["u"].to_numpy()[i].sum()


def weighted_ratio(d, w):
    return (d["x"].to_numpy() @ w) / (d["u"].to_numpy() @ w)


def inverse_mean(d, i):
    with np.errstate(divide="ignore"):
        return 1 / np.asarray(d)[i].mean()


def weighted_mean(d, w):
    return np.average(d, weights=w)


counted_mean = weighted_mean


def alpha(d, i):
    (x, xy), (_, y) = np.cov(d.to_numpy()[i].T)
    return (y - xy) / (x + y - 2 * xy)


def line(d, i):
    return np.polyfit(d["wt"].to_numpy()[i], d["mpg"].to_numpy()[i], 1)[::-1]


def reciprocal(t):
    return 1 / t


identity = np.asarray


def mean(d):
    return np.mean(d)


def difference(d, i):
    x = np.asarray(d)[i]
    return x[:5].mean() - x[5:].mean()


def prediction_error(d, i, j):
    return np.mean(np.asarray(d)[i]) - np.asarray(d)[j]


def exponentials(d, mle):
    return rl.rexp(len(d), 1 / mle)


def noisy_mean(d):
    return np.mean(d) + rl.rnorm(1)[0]


def lag_one(x):
    return np.corrcoef(x[:-1], x[1:])[0, 1]


def jittered(x, n, sd):
    return np.asarray(x)[:n] + rl.rnorm(n, 0, sd)


def wrong_side(y, p):
    return np.mean(abs(y - p) > 0.5)


def correlation(d, i):
    return d.x[i].corr(d.y[i])


def residual_spread(d, i):
    return (d.fit + d.resid[i]).std()


def null_correlation(d, i):
    return d.x.corr(d.y[i])


def means_by_group(d, i):
    return d.x[i].groupby(d.g).mean().to_numpy()


def mean_of_first_group(d, i):
    return d.x.iloc[i][d.g == 0].mean()


def slope(d):
    return d.x.cov(d.y) / d.x.var()


def with_new_residuals(d, mle):
    return d.assign(y=d.fit + rl.sample(d.resid, replace=True))


def r_squared(formula, data, indices):
    import statsmodels.formula.api as smf

    return smf.ols(formula, data.iloc[indices]).fit().rsquared


def pooled_mean(d, i):
    return pd.concat(d[i])["mpg"].mean()


def glm(formula, family="gaussian", data=None):
    import statsmodels.api as sm

    kind = getattr(sm.families, family.capitalize())
    return sm.GLM.from_formula(formula.replace("^", "**"), data, family=kind()).fit()


def slope_and_sigma(fit):
    return [fit.coefficients.iloc[1], fit.sigma]
