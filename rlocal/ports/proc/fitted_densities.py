"""A class's scores fitted by maximum likelihood, for pROC's ``method="fitdistr"``."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import SampleError, shown

_FAMILIES = ("normal", "lognormal", "log-normal", "exponential")
_OTHER_FAMILIES = ("beta", "cauchy", "chi-squared", "f", "gamma", "logistic", "t", "weibull")


def fitted_density(
    x: Floats, grid: Floats, name: str, family: Any, start: Any, fixed: Mapping[str, Any]
) -> Floats:
    """Its heights on the `grid`, for a family's name or for a function ``f(x, **parameters)``."""
    from scipy import stats

    if callable(family):
        return np.asarray(family(grid, **_likeliest(x, family, start, fixed), **fixed))
    family = checks.option(name, "normal" if family is None else family, _FAMILIES, _OTHER_FAMILIES)
    if start is not None:
        raise ValueError(f"{name}={family!r} needs no search. Leave start= out.")
    if family != "normal" and (x.min() < 0 or (x.min() == 0 and family != "exponential")):
        raise ValueError(
            f"{name}={family!r} cannot fit the score {x.min():g}. Choose another family."
        )
    if not np.ptp(x):
        raise SampleError(f"Every score of one class is {x[0]:g}. Leave the curve unsmoothed.")
    if family == "exponential":
        return stats.expon.pdf(grid, scale=x.mean())
    if family == "normal":
        return stats.norm.pdf(grid, x.mean(), x.std())
    return stats.lognorm.pdf(grid, np.log(x).std(), scale=np.exp(np.log(x).mean()))


def _likeliest(x: Floats, function: Any, start: Any, fixed: Mapping[str, Any]) -> dict[str, float]:
    from scipy.optimize import minimize

    if not (isinstance(start, Mapping) and start and all(map(checks.is_number, start.values()))):
        raise ValueError(
            f"start={shown(start)} cannot be used. Give a dict with a first value for each "
            "parameter of the density that is to be fitted."
        )

    def loss(values: Floats) -> float:
        heights = function(x, **dict(zip(start, values, strict=True)), **fixed)
        value = -np.log(heights).mean()
        return value if np.isfinite(value) else np.inf

    first = np.array(list(start.values()), float)
    with np.errstate(all="ignore"):
        options = {"xatol": 1e-9 * (abs(first).max() or 1), "fatol": 1e-12, "maxfev": 10**4}
        found = minimize(loss, first, method="Nelder-Mead", options=options)
    if not (found.success and np.isfinite(found.fun)):
        raise SampleError(f"The likelihood has no maximum near start={shown(start)}. Try another.")
    return dict(zip(start, found.x, strict=True))
