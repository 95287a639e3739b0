r"""R's ``anova`` tables, which compare nested linear models or GLMs.

Notes
-----
If :math:`q` further coefficients lower the deviance by :math:`D`, and the largest model has the
dispersion :math:`\hat\phi`, then :math:`D / \hat\phi` is compared with :math:`\chi^2_q`, or
:math:`D / (q \hat\phi)` with :math:`F` on :math:`q` and that model's residual degrees of freedom.

References
----------
- McCullagh, P. and Nelder, J. A. (1989). Generalized Linear Models, 2nd edition. Chapman and Hall.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal.frames.formula.spelling import respelt
from rlocal.regression.linear import LinearFit
from rlocal.regression.reweighting import reweighted


def anova(fits: Sequence[LinearFit], test: Any) -> pd.DataFrame:
    """The table of one fit's terms, or of several fits."""
    first = fits[0]
    if test is None:
        test = "F" if first.family.estimates_dispersion else "Chisq"
    elif test is not False:
        test = checks.option("test", test, ("F", "Chisq", "LRT"), ["Rao", "Cp"])
    if len(fits) > 1:
        return _of_fits(fits, test)
    return _of_variance(first) if first.steps is None else _of_deviance(first, test)


def _of_variance(fit: LinearFit) -> pd.DataFrame:
    ranks, means = _term_by_term(fit)
    df = np.append(np.diff(ranks), fit.df_residual)
    squares = np.append(np.diff(means, axis=0) ** 2 @ fit.arrays.weights, fit.deviance)
    f, p = _tests(fit, df[:-1], squares[:-1], "F").values()
    with np.errstate(all="ignore"):
        columns = {"Df": df, "Sum Sq": squares, "Mean Sq": squares / df}
    columns |= {"F value": np.append(f, np.nan), "Pr(>F)": np.append(p, np.nan)}
    return pd.DataFrame(columns, [*_labels(fit), "Residuals"])[np.append(df[:-1] > 0, True)]


def _of_deviance(fit: LinearFit, test: Any) -> pd.DataFrame:
    ranks, means = _term_by_term(fit)
    left, deviances = fit.nobs - ranks, np.array(list(map(fit.deviance_at, means)))
    df, falls = _falls(left), _falls(deviances).clip(min=0)
    columns = {"Df": df, "Deviance": falls, "Resid. Df": left, "Resid. Dev": deviances}
    return pd.DataFrame(columns | _tests(fit, df, falls, test), ["NULL", *_labels(fit)])


def _of_fits(fits: Sequence[LinearFit], test: Any) -> pd.DataFrame:
    first = fits[0]
    for place, fit in enumerate(fits[1:], 2):
        if fit.family != first.family or (fit.steps is None) != (first.steps is None):
            raise ValueError(
                f"Model {place} is not of the first one's kind. Give results of lm(), or of glm() "
                "with one family and link."
            )
        pairs = (fit.arrays.y, first.arrays.y), (fit.arrays.weights, first.arrays.weights)
        if not all(np.array_equal(*pair) for pair in pairs):
            raise ValueError(
                f"Model {place} has other responses or weights than the first, in {fit.nobs:,} "
                f"rows against {first.nobs:,}. Fit all to one response and the same complete rows."
            )
    left = np.array([fit.df_residual for fit in fits])
    deviances = np.array([fit.deviance for fit in fits])
    df, falls = _falls(left), _falls(deviances)
    names = ["Resid. Df", "Resid. Dev", "Df", "Deviance"]
    if first.steps is None:
        names = ["Res.Df", "RSS", "Df", "Sum of Sq"]
    columns = dict(zip(names, (left, deviances, df, falls), strict=True))
    tests = _tests(fits[int(left.argmin())], df, falls, test)
    return pd.DataFrame(columns | tests, range(1, len(fits) + 1))


def _labels(fit: LinearFit) -> list[str]:
    return [":".join(respelt(each.label) for each in term) for term in fit.design.terms]


def _term_by_term(fit: LinearFit) -> tuple[Floats, Floats]:
    """The rank and the means of the model with no terms, and after each further one."""
    arrays, design = fit.arrays, fit.design
    widths = design.has_intercept + design.term_of.searchsorted(range(len(design.terms) + 1))
    ranks = np.append(0, fit.kept.cumsum())[widths]
    means = {fit.rank: fit.means}
    for width, rank in zip(widths, ranks, strict=True):
        if rank in means:
            continue
        if arrays.family is None:
            means[rank] = arrays.means(arrays.solver.with_first_columns(rank))
        else:
            part = replace(arrays, x=arrays.x[:, :width], names=arrays.names[:width])
            estimate = reweighted(part, arrays.weights[None], fit.convergence).coefficients[0]
            means[rank] = part.means(estimate)
    return ranks, np.array([means[rank] for rank in ranks])


def _falls(values: Floats) -> Floats:
    return np.append(np.nan, values[:-1] - values[1:])


def _tests(largest: LinearFit, df: Floats, falls: Floats, test: Any) -> dict[str, Floats]:
    """There is none where the model with more coefficients fits worse, or neither has more."""
    from scipy.special import chdtrc, fdtrc

    if test is False:
        return {}
    with np.errstate(all="ignore"):
        f = np.where((df != 0) & (falls * df >= 0), falls / df / largest.dispersion, np.nan)
    p = chdtrc(abs(df), abs(df) * f)
    if test != "F":
        return {"Pr(>Chi)": p}
    if largest.family.estimates_dispersion:
        p = fdtrc(abs(df), largest.df_residual, f)
    return {"F": f, "Pr(>F)": p}
