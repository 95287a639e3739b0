"""The data and the options that ks's functions share."""

from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.limits import check_size
from rlocal._support.messages import counted, listed, shown
from rlocal.bandwidths.given_matrix import checked_matrix
from rlocal.frames.columns.tables import as_table, has_names, is_table
from rlocal.frames.columns.vectors import complete_numbers, named_series
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.ports.ks.grids import NODES, GridOptions
from rlocal.ports.ks.selection import Binning
from rlocal.ports.stats.density_options import axis_points, complete_column

_MOST_NODES = 2 * 10**7


def table_of(argument: str, x: Any) -> pd.DataFrame:
    """A private copy of a vector, matrix or table."""
    is_matrix = is_table(x) or np.ndim(x) == 2
    return as_table(argument, x).copy() if is_matrix else named_series(argument, x).to_frame()


def frame_of(table: pd.DataFrame) -> ModelFrame:
    """The columns of `x`, which must be complete numbers."""
    if table.empty:
        raise ValueError("x is empty. Give some data.")
    label = "x" if table.shape[1] == 1 else "x's column {!r}"
    columns = [complete_column(label.format(name), values) for name, values in table.items()]
    return ModelFrame(tuple(columns), table.index)


def lattice_shape(argument: str, sizes: Any, d: int) -> tuple[int, ...] | None:
    """A number of nodes for each of d axes, if any is given."""
    if sizes is None:
        return None
    given = [checks.whole(argument, size, 2) for size in np.ravel(sizes).tolist()]
    if len(given) not in (1, d):
        raise ValueError(f"{argument}={shown(sizes)} cannot be used. Give one size, or {d}.")
    shape = tuple(given * (d // len(given)))
    subject = f"{argument}={shown(sizes)} makes {{}} nodes"
    check_size(np.prod(shape, dtype=float), subject, "Give fewer", _MOST_NODES)
    return shape


def read_binning(binned: Any, bgridsize: Any, d: int) -> Binning:
    """The two arguments that control binning."""
    is_wanted = None if binned is None else checks.flag("binned", binned)
    return Binning(is_wanted, lattice_shape("bgridsize", bgridsize, d))


def _ends(argument: str, values: Any, d: int) -> Floats | None:
    if values is None:
        return None
    ends = complete_numbers(argument, axis_points(argument, values))
    if ends.size != d:
        raise ValueError(f"{argument}={shown(values)} cannot be used. Give {counted(d, 'number')}.")
    return ends


def read_grid(
    frame: ModelFrame, binning: Binning, gridsize: Any, xmin: Any, xmax: Any, supp: Any
) -> GridOptions | None:
    """The arguments that lay out a grid. None if ks has no grid in so many variables."""
    d = len(frame.predictors)
    given, bins = lattice_shape("gridsize", gridsize, d), binning.shape_for(len(frame), d)
    if bins is None and d not in NODES:
        return None
    shape = (given or (NODES[d],) * d) if bins is None else (binning.shape or given or bins)
    ends = _ends("xmin", xmin, d), _ends("xmax", xmax, d)
    is_default = all(each is None for each in (given, *ends))
    support = checks.positive("supp", supp)
    return GridOptions(shape, bool(bins), support, *ends, is_default, bool(binning.shape))


def by_position(argument: str, points: Any, frame: ModelFrame) -> Any:
    """Points as a table. As in ks, a vector in several variables is one point."""
    names = [column.name for column in frame.predictors]
    if points is None or isinstance(points, Rows) or (is_table(points) and has_names(points)):
        return points
    if np.ndim(points) < 2 and len(names) == 1:
        return points
    matrix = np.atleast_2d(points)
    if matrix.shape[1] != len(names):
        raise ValueError(
            f"{argument} has {counted(matrix.shape[1], 'column')}. Give one for each of "
            f"{listed(names)}."
        )
    return pd.DataFrame(matrix, columns=names).infer_objects()


def stacked_matrices(argument: str, value: Any, count: int, names: list[str]) -> list[Floats]:
    """Covariance matrices: one below another as in ks, or in a list."""
    d = len(names)
    try:
        stack = np.array(value, float)
    except (TypeError, ValueError):
        stack = np.empty(0)
    if stack.shape not in ((count * d, d), (count, d, d)):
        raise ValueError(
            f"{argument}={shown(value)} cannot be used. Give {count} matrices, each {d} by {d}, "
            "in a list or one below another."
        )
    matrices = enumerate(stack.reshape(count, d, d))
    return [checked_matrix(f"{argument}[{k}]", matrix, names) for k, matrix in matrices]
