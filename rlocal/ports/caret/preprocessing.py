"""``preProcess``: centring, scaling and ranges that are learnt from the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Bools, Floats
from rlocal._support.interface import public
from rlocal._support.messages import listed, warn
from rlocal.frames.columns.column import as_column
from rlocal.frames.columns.tables import NamedColumns, as_table, has_names
from rlocal.frames.columns.vectors import as_numbers, check_finite
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.plots import canvas
from rlocal.ports.moments import mean_as_in_r, variance_as_in_r

STEP_NAMES = {"center": "centered", "scale": "scaled", "range": "re-scaling to [0, 1]"}
_OTHER_STEPS = (
    *("BoxCox", "YeoJohnson", "expoTrans", "knnImpute", "bagImpute", "medianImpute", "pca", "ica"),
    *("spatialSign", "corr", "zv", "nzv", "conditionalX"),
)


def read_steps(name: str, given: Any) -> tuple[str, ...]:
    """Read ``preProcess=`` or ``method=``."""
    names = [] if given is None else given if isinstance(given, list | tuple) else [given]
    steps = tuple(dict.fromkeys(checks.option(name, v, STEP_NAMES, _OTHER_STEPS) for v in names))
    if "range" in steps and len(steps) > 1:
        raise ValueError(f"{name}={given!r} mixes 'range' with centring or scaling. Give either.")
    return steps


class Scaling(NamedTuple):
    """Each column becomes (x - shift) / divisor. One that `is_constant` is not divided."""

    shift: Floats
    divisor: Floats
    is_constant: Bools

    @classmethod
    def of(cls, x: Floats, steps: Sequence[str], is_numeric: Bools) -> "Scaling":
        """Learn from the values that are present. Columns of other kinds are left as they are."""
        shift: Floats = np.zeros(x.shape[1])
        spread: Floats = np.ones(x.shape[1])
        if "range" in steps:
            shift = np.fmin.reduce(x)
            spread = np.fmax.reduce(x) - shift
            shift = np.where(spread > 0, shift, 0)
        elif steps:
            means, sds = _means_and_sds(x)
            shift = means if "center" in steps else shift
            spread = sds if "scale" in steps else spread
        divisor = np.where(is_numeric & (spread > 0), spread, 1)
        return cls(np.where(is_numeric, shift, 0), divisor, is_numeric & ~(spread > 0))

    def __call__(self, x: Floats) -> Floats:
        """Transform some rows."""
        return (x - self.shift) / self.divisor


def _means_and_sds(x: Floats) -> tuple[Floats, Floats]:
    """Exactly as R's are: which tied neighbours it keeps hangs on the last bit."""
    means, variances = np.empty((2, x.shape[1]))
    for j, column in enumerate(x.T):
        values = column[~np.isnan(column)]
        means[j] = mean_as_in_r(values)
        variances[j] = variance_as_in_r(values, means[j])
    return means, np.sqrt(variances)


@dataclass(frozen=True, eq=False, repr=False)
class PreProcess(Result):
    """The result of `preProcess`. Its `tidy` has each numeric column's `shift` and `divisor`."""

    method: tuple[str, ...]
    columns: tuple[str, ...]
    scaling: Scaling
    _n_complete: int
    _n_ignored: int

    def predict(self, newdata: Any) -> Any:
        """A copy of `newdata` with the numeric columns transformed, and all others as they are."""
        table = as_table("newdata", newdata).copy()
        named = NamedColumns("newdata", table)
        values = self.scaling(np.array([as_numbers(name, named[name]) for name in self.columns]).T)
        for name, column in zip(self.columns, values.T, strict=True):
            table.isetitem(named.positions[name][0], column)
        return table if has_names(newdata) else table.to_numpy()

    @override
    def tidy(self) -> pd.DataFrame:
        shift, divisor, _ = self.scaling
        return pd.DataFrame({"column": self.columns, "shift": shift, "divisor": divisor})

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw what each column is divided by, which shows how unlike their units are."""
        divisors = self.scaling.divisor
        ax = canvas.scatter(ax, divisors, np.arange(divisors.size), "Divisor", "Column", style)
        canvas.plain_log_scale(ax)
        canvas.level_ticks(ax.yaxis, self.columns)
        return ax

    @override
    def report(self) -> Report:
        facts = {"Steps": ", ".join(self.method), "Columns left as they are": self._n_ignored}
        return Report("Pre-processing", facts, {"Columns": self.tidy().set_index("column")[:100]})

    @override
    def __repr__(self) -> str:
        n_used = len(self.columns) - self.scaling.is_constant.sum() * ("range" in self.method)
        counts = {STEP_NAMES[step]: n_used for step in self.method} | {"ignored": self._n_ignored}
        heading = (
            f"Created from {self._n_complete} samples and {n_used + self._n_ignored} variables"
        )
        steps = "".join(f"  - {name} ({count})\n" for name, count in sorted(counts.items()))
        return f"{heading}\n\nPre-processing:\n{steps}"


@public(refuses=("thresh", "pcaComp", "na_remove", "k", "outcome", "cutoff", "rangeBounds"))
def preProcess(x: Any, method: str | Sequence[str] = ("center", "scale")) -> PreProcess:
    """Learn how to put columns on one scale, like ``preProcess`` in R's caret.

    Parameters
    ----------
    x : DataFrame or array
        The training rows. Missing values are skipped, and factors are left as they are.
    method : str or list of str
        "center" subtracts the mean, and "scale" divides by the sd. "range" maps the extremes to 0
        and 1. A constant column is not divided.

    Returns
    -------
    PreProcess
        Its ``predict(newdata)`` transforms any rows in the same way.

    Examples
    --------
    >>> rl.preProcess({"a": [1, 2, 3]}).predict({"a": [2, 5]})
         a
    0  0.0
    1  3.0
    """
    steps, table = read_steps("method", method), as_table("x", x)
    columns = [as_column(str(name), values) for name, values in table.items()]
    numeric = [each for each in columns if each.storage in ("real", "integer")]
    if not (steps and numeric and len(table)):
        raise ValueError(
            f"There is nothing to learn from {len(table)} rows of {len(numeric)} numeric columns, "
            f"with method={method!r}. Give some of each."
        )
    for column in numeric:
        check_finite(repr(column.name), column.values)
    values = np.array([column.values for column in numeric]).T
    scaling = Scaling.of(values, steps, np.ones(len(numeric), bool))
    names = tuple(column.name for column in numeric)
    if scaling.is_constant.any():
        warn(f"{listed(np.array(names)[scaling.is_constant])} cannot be scaled, as it is constant.")
    n_complete = int((~np.isnan([column.values for column in columns]).any(axis=0)).sum())
    return PreProcess(steps, names, scaling, n_complete, len(columns) - len(numeric))
