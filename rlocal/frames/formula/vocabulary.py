"""The names that every formula knows."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import as_column
from rlocal.frames.formula import logic, transforms


def _as_numeric(x: Any) -> Floats:
    """As in R, a factor gives its codes from 1, and text is read as numbers."""
    column = as_column("x", x)
    if column.storage == "text":
        return pd.to_numeric(pd.Series(x), errors="coerce").to_numpy(float)
    return column.values + (column.storage == "category")


def _log(x: Any, base: float | None = None) -> Any:
    return np.log(logic.number(x)) / (1 if base is None else np.log(base))


def _summary(name: str, *values: Any, na_rm: bool = True) -> Any:
    if len(values) > 1 and name not in ("min", "max", "sum"):
        raise ValueError("a summary in a formula takes a single column")
    pooled = (
        pd.concat([pd.Series(each) for each in values]) if len(values) > 1 else pd.Series(*values)
    )
    return getattr(pooled, name)(skipna=na_rm)


def _round(x: Any, digits: int = 0) -> Any:
    """As in R, the nearer of the two candidates as they are stored, or else the even one."""
    power = 10.0**digits
    steps = np.floor(x * power)
    lower, upper = steps / power, np.ceil(x * power) / power
    goes_up = (upper - x < x - lower) | ((upper - x == x - lower) & (steps % 2 == 1))
    return np.where(goes_up, upper, lower)[()]


def _cbind(*columns: Any) -> Floats:
    return np.column_stack([as_column("x", column).values for column in columns])


_SAME_IN_NUMPY = (
    *("abs", "sqrt", "exp", "expm1", "log2", "log10", "log1p"),
    *("sin", "cos", "tan", "tanh", "floor", "trunc", "sign"),
)

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _SAME_IN_NUMPY},
    **{name: partial(_summary, name) for name in ("mean", "median", "var", "min", "max", "sum")},
    "sd": partial(_summary, "std"),
    "I": lambda x: x,
    "offset": lambda x: x,
    "c": lambda *parts: [v for part in parts for v in (part if np.ndim(part) else [part])],
    "log": _log,
    "ceiling": np.ceil,
    "round": _round,
    "quantile": lambda x, probs: pd.Series(x).quantile(probs),
    "as.Date": pd.to_datetime,
    "pmin": lambda *values, na_rm=False: reduce(np.fmin if na_rm else np.minimum, values),
    "pmax": lambda *values, na_rm=False: reduce(np.fmax if na_rm else np.maximum, values),
    "ifelse": logic.ifelse,
    "is.na": pd.isna,
    "as.numeric": _as_numeric,
    "as.integer": lambda x: np.trunc(_as_numeric(x)),
    "cbind": _cbind,
}

TRANSFORMS: dict[str, type[transforms.Transform]] = {
    "scale": transforms.Scale,
    "poly": transforms.Poly,
    "bs": transforms.Spline,
    "ns": transforms.NaturalSpline,
    "factor": transforms.Factor,
    "as.factor": transforms.AsFactor,
    "ordered": transforms.Ordered,
    "as.ordered": transforms.Ordered,
    "relevel": transforms.Relevel,
    "C": transforms.Categorical,
}

CONSTANTS: dict[str, Any] = {
    "TRUE": True,
    "FALSE": False,
    "T": True,
    "F": False,
    "NA": np.nan,
    "Inf": np.inf,
    "pi": np.pi,
    "np": np,
    "pd": pd,
}
