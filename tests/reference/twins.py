"""Python versions of the functions that the R scripts pass as arguments."""

import numpy as np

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


def alpha(d, i):
    (x, xy), (_, y) = np.cov(d.to_numpy()[i].T)
    return (y - xy) / (x + y - 2 * xy)


def line(d, i):
    return np.polyfit(d["wt"].to_numpy()[i], d["mpg"].to_numpy()[i], 1)[::-1]


def reciprocal(t):
    return 1 / t
