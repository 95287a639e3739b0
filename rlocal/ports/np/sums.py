"""``npksum``."""

from dataclasses import dataclass
from typing import Any, TypedDict, Unpack, get_overloads, overload

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings
from rlocal._support.interface import call_form, has_formula, with_forms
from rlocal._support.limits import check_size
from rlocal._support.messages import UnsupportedError, counted, shown, warn_differs
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.bandwidths.variable_kernels import KernelTypes, NumericKernel, variable_kernels
from rlocal.densities.kernel_sum import OPERATORS, KernelSum
from rlocal.frames.columns.tables import as_table, paired
from rlocal.frames.columns.vectors import as_numbers, numeric
from rlocal.frames.formula.frame import FormulaFrame, model_frame
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.plots import canvas
from rlocal.ports.np import arguments, printing
from rlocal.ports.np.bandwidths import Bandwidths

_REFUSED = ("permutation_operator", "compute_score", "compute_ocg", "bwscaling")
_MOST_WEIGHTS = 2**28
_WRONG_CONVOLUTION = (
    "np's convolution of the uniform kernel with itself is flat. rlocal's is the triangle."
)


class _Options(TypedDict, total=False):
    leave_one_out: bool
    kernel_pow: int
    bandwidth_divide: bool
    operator: Any
    return_kernel_weights: bool
    ckertype: Any
    ckerorder: int
    ukertype: str
    okertype: str
    bwtype: str


@dataclass(frozen=True, eq=False, repr=False)
class KernelSums(Result):
    """The result of `npksum`.

    Attributes
    ----------
    ksum : ndarray
        A sum for each evaluation row. Several columns of `tydat` give a column each. Several of
        `weights` give the shape (weights, tydat, rows), without the middle for a single `tydat`.
    kw : ndarray or None
        The kernel weights, with a row for each training row and a column for each evaluation row.
    bw : ndarray
    """

    ksum: Floats
    kw: Floats | None
    bw: Floats
    ntrain: int
    kernels: KernelTypes
    _rows: Rows
    _by_row: Floats

    @property
    def eval(self) -> pd.DataFrame:
        """The evaluation rows."""
        return self._rows.to_pandas()

    @override
    def tidy(self) -> pd.DataFrame:
        """The variables, followed by `ksum`, or by `ksum1`, `ksum2` and so on."""
        k = self._by_row.shape[1]
        names = ["ksum"] if k == 1 else [f"ksum{j + 1}" for j in range(k)]
        return pd.concat([self.eval, pd.DataFrame(self._by_row, self._rows.index, names)], axis=1)

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw the sums against each variable, as points."""
        columns, rows = self._rows.predictors, canvas.thinned(len(self._rows))
        axes = canvas.panels(ax, len(canvas.abridged(range(len(columns)))), of=len(columns))
        sums, count = self._by_row[rows, : canvas.MOST_COLOURS], self._by_row.shape[1]
        for panel, column in zip(axes, columns, strict=False):
            x, lines = column.restored(column.values[rows]), []
            for j, heights in enumerate(sums.T):
                look = canvas.styled(style, color=canvas.colour(j), marker=".", linestyle="none")
                lines += panel.plot(x, heights, **look)
            if column.is_factor:
                canvas.level_ticks(panel.xaxis, column.levels)
            canvas.label_axes(panel, column, "Kernel sum")
        if count > 1:
            names = [f"ksum{j + 1}" for j in range(len(lines))]
            note = f"first {len(lines)} of {count:,}" * (len(lines) < count)
            canvas.legend(canvas.top_right(axes), lines, names, note=note)
        return canvas.returned(axes)

    @override
    def __repr__(self) -> str:
        columns = self._rows.predictors
        heading = printing.data_line("Kernel Sum", self.ntrain, len(self._rows), len(columns))
        names, texts = [column.name for column in columns], ([layout.number(h)] for h in self.bw)
        kernels = printing.kernel_blocks([column.kind for column in columns], self.kernels, False)
        return (
            f"\n{heading}\n{layout.matrix(['Bandwidth(s):'], names, texts)}\n\n"
            f"Bandwidth Type: {printing.TYPES[self.kernels.bwtype]}\n\n{kernels}\n"
        )

    @override
    def report(self) -> Report:
        columns = self._rows.predictors
        names = [printing.kernel_name(column.kind, self.kernels, False) for column in columns]
        table = pd.DataFrame({"Bandwidth": self.bw, "Kernel": names}, [c.name for c in columns])
        facts = {
            "Training rows": self.ntrain,
            "Evaluation rows": len(self._rows),
            "Bandwidth Type": printing.TYPES[self.kernels.bwtype],
        }
        return Report("Kernel sums", facts, {"Bandwidths": table})


def _read_kernels(bws: Any, options: _Options) -> KernelTypes:
    """Those that are named, or else those of `bws` if it is a result."""
    earlier = bws.model.specification.kernels if isinstance(bws, Bandwidths) else KernelTypes()
    given = (options.get(name, default) for name, default in earlier._asdict().items())
    return arguments.read_regression_kernels(None, *given)


def _read_operators(operator: Any, data: KernelData) -> tuple[str, ...]:
    given = [operator] * len(data.kernels) if np.ndim(operator) == 0 else list(operator)
    if len(given) != len(data.kernels):
        size = counted(len(data.kernels), "variable")
        raise ValueError(
            f"operator={shown(operator)} cannot be used for {size}. Give one name, or one for each."
        )
    names = tuple(checks.option("operator", each, OPERATORS) for each in given)
    for name, variable in zip(names, data.kernels, strict=True):
        if not isinstance(variable, NumericKernel):
            if name != "normal":
                raise UnsupportedError(
                    f"operator={name!r} is not supported for the factor {variable.name!r}. Give a "
                    "list, with 'normal' for each factor."
                )
        elif name == "convolution" and not (data.bwtype == "fixed" and variable.has_convolution):
            raise UnsupportedError(
                "operator='convolution' is supported only with bwtype='fixed', and ckertype="
                "'gaussian', 'epanechnikov' or 'uniform'. Choose among those."
            )
    return names


def _columns(name: str, values: Any, table: pd.DataFrame) -> Floats:
    """A vector or a matrix, with a row for each of the `table`. The default is a column of 1."""
    if values is None:
        return np.ones((len(table), 1))
    given = [values] if np.ndim(values) < 2 else [v for _, v in as_table(name, values).items()]
    if not isinstance(values, pd.DataFrame | pd.Series):  # their labels say nothing of the order
        given = [np.atleast_1d(each) for each in given]
    return np.column_stack([as_numbers(name, paired(name, v, table, len(table))) for v in given])


def _summed(
    frame: FormulaFrame, bws: Any, y: Floats, weights: Floats, newdata: Any, options: _Options
) -> KernelSums:
    if bws is None:
        raise TypeError("npksum() needs bws=. Give a bandwidth for each variable.")
    leaves_out, divides, lists_weights = (
        checks.flag(name, options.get(name, False))
        for name in ("leave_one_out", "bandwidth_divide", "return_kernel_weights")
    )
    if leaves_out and newdata is not None:
        raise ValueError(
            "leave_one_out=True is for the training rows. Leave out exdat= or newdata=."
        )
    kernels = _read_kernels(bws, options)
    variables, findings = variable_kernels(frame.predictors, kernels)
    data = KernelData(variables, frame.predictors, kernels.bwtype)
    bandwidths = arguments.read_bws(bws, frame).select(data).bandwidths
    operators = _read_operators(options.get("operator", "normal"), data)
    power = checks.whole("kernel_pow", options.get("kernel_pow", 1), 1)
    estimator = KernelSum(data, bandwidths, operators, power, divides)

    rows = frame if newdata is None else frame.typed(newdata, True)
    complete = np.flatnonzero(rows.complete())
    points = data.points(rows.select(complete).predictors)
    values = (weights[:, :, None] * y[:, None]).reshape(len(y), -1)
    sums = np.full((len(rows), values.shape[1]), np.nan)
    sums[complete] = estimator.left_out(values) if leaves_out else estimator.at(points, values)
    listed = None
    if lists_weights:
        subject = "return_kernel_weights=True needs {} weights"
        check_size(data.n * len(rows), subject, "Evaluate fewer rows at a time", _MOST_WEIGHTS)
        listed = np.full((data.n, len(rows)), np.nan)
        listed[:, complete] = estimator.weights(points).T

    ksum = sums if weights.shape[1] == 1 else sums.T.reshape(weights.shape[1], -1, len(rows))
    is_flat = kernels.ckertype == "uniform" and "convolution" in operators
    found: Findings = (*findings, *data.about_edges(bandwidths, rows))
    found += (_WRONG_CONVOLUTION,) * is_flat
    warn_differs(found)
    return KernelSums(
        ksum[:, 0] if y.shape[1] == 1 else ksum,
        listed,
        bandwidths,
        data.n,
        kernels,
        Rows(rows.predictors, rows.index),
        sums,
        findings=found,
    )


@overload
def npksum(
    formula: str,
    data: Any = None,
    newdata: Any = None,
    *,
    bws: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    **options: Unpack[_Options],
) -> KernelSums:
    has_response = not formula.lstrip().startswith("~")
    frame = model_frame(
        formula,
        data,
        subset=subset,
        na_action=na_action,
        has_response=has_response,
        interactions=False,
    )
    ones = np.ones((len(frame), 1))
    y = np.column_stack([numeric(c).values for c in frame.responses]) if has_response else ones
    return _summed(frame, bws, y, ones, newdata, options)


@overload
def npksum(
    txdat: Any,
    tydat: Any = None,
    exdat: Any = None,
    weights: Any = None,
    *,
    bws: Any = None,
    **options: Unpack[_Options],
) -> KernelSums:
    txdat, exdat = ([each] if np.isscalar(each) else each for each in (txdat, exdat))
    table = as_table("txdat", txdat)
    y, by = _columns("tydat", tydat, table), _columns("weights", weights, table)
    is_known = ~np.isnan(np.hstack([y, by])).any(axis=1)
    subset = None if is_known.all() else is_known
    frame = model_frame("~ .", table, subset=subset, has_response=False, interactions=False)
    return _summed(frame, bws, y[frame.rows], by[frame.rows], exdat, options)


@with_forms
def npksum(*args: Any, **kwargs: Any) -> Any:
    r"""Sum values under a product kernel, like ``npksum`` in R's np.

    Call it as ``npksum(formula, data, bws=)`` or as ``npksum(txdat, tydat, bws=)``.

    Parameters
    ----------
    formula, data, subset, na_action
        As in `npregbw`. The response, if there is one, is what is summed.
    txdat : DataFrame or array
        The variables, which may be numeric, nominal or ordered.
    tydat : array, optional
        The values to sum, in one or more columns. The default is 1.
    exdat, newdata : DataFrame or array, optional
        The rows at which to sum. The default is the training rows.
    weights : array, optional
        Columns that each multiply every column of `tydat`.
    bws : sequence of float, or a result of `npregbw` or the like
        The bandwidths. A result brings its kernels.
    leave_one_out : bool
        Whether each training row's sum omits its own term.
    kernel_pow : int
        The power of the product kernel. The default is 1.
    bandwidth_divide : bool
        Whether each numeric variable's kernel is divided by its bandwidth.
    operator : {"normal", "convolution", "derivative", "integral"}, or one for each variable
        What is done to a numeric variable's kernel. A factor's is "normal".
    return_kernel_weights : bool
        Whether `kw` holds the product kernel, without the power or any factor of a bandwidth.
    ckertype, ckerorder, ukertype, okertype, bwtype
        As in `npregbw`.

    Returns
    -------
    KernelSums
        With fields `ksum`, `kw` and `eval`.

    Notes
    -----
    For one numeric variable and the defaults, the sum at x is

    .. math:: \sum_i y_i K((x - X_i) / h).

    `rlocal.densities.kernel_sum` has the general form and its source.

    Examples
    --------
    Nadaraya and Watson's estimate is the ratio of two sums:

    >>> d = rl.data("mcycle")
    >>> above = rl.npksum(d["times"], d["accel"], exdat=[20], bws=1).ksum
    >>> (above / rl.npksum(d["times"], exdat=[20], bws=1).ksum).round(1)
    array([-106.7])
    """
    if args and isinstance(args[0], Bandwidths):
        args, kwargs = args[1:], {"bws": args[0], **kwargs}
    form = get_overloads(npksum)[0 if has_formula(args, kwargs) else 1]
    return call_form("npksum", form, args, kwargs, _REFUSED)
