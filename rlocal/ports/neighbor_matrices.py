"""The training and query matrices of the functions that take no formula."""

from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Floats, read_only
from rlocal._support.limits import check_size
from rlocal._support.messages import counted
from rlocal.frames.columns.column import Column, as_factor
from rlocal.frames.columns.tables import NamedColumns, as_row, as_table, has_names, paired
from rlocal.frames.columns.vectors import as_matrix, as_numbers, check_complete
from rlocal.frames.formula.design import Design
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows

_MOST_ADDED_CELLS = 10**8


def training_matrix(name: str, data: Any) -> Floats:
    """A complete numeric matrix with at least one row and column."""
    matrix = as_matrix(name, data)
    if not matrix.size:
        raise ValueError(f"{name} is empty: its shape is {matrix.shape}. Give rows of numbers.")
    return matrix


def rows_and_classes(name: str, data: Any, class_name: str, labels: Any) -> tuple[Floats, Column]:
    """A training matrix, and the class of each of its rows."""
    matrix = training_matrix(name, data)
    classes = as_factor(class_name, paired(class_name, labels, data, len(matrix)))
    check_complete(class_name, classes.values)
    return read_only(np.ascontiguousarray(matrix)), classes


def coded_matrix(design: Design, rows: Rows) -> Floats:
    """R's model matrix, unless the levels of factors make it too large to search."""
    check_size(
        len(rows) * (len(design.names) - len(rows.predictors)),
        "A column for each level of the factors makes {} more cells",
        "Merge levels, or use knn() with a formula, which needs no such columns",
        _MOST_ADDED_CELLS,
    )
    return design.matrix(rows)


def column_names(training: Any) -> list[str]:
    """Those of a table, or none for an array."""
    return list(map(str, as_table("train", training).columns)) if has_names(training) else []


def query_matrix(name: str, query: Any, names: list[str], width: int) -> tuple[Floats, list[str]]:
    """The queries with their columns in the order of any `names`, and any departure from R."""
    query, findings = _in_order(name, query, names)
    return _of_width(name, as_matrix(name, query), width), findings


def row_labels(given: Any, n: int) -> pd.Index | None:
    """Those of a pandas object with `n` rows."""
    has_labels = isinstance(given, pd.DataFrame | pd.Series) and len(given) == n
    return given.index if has_labels else None


class MatrixFrame(ModelFrame):
    """The frame of a numeric matrix. It reads new rows as queries, but lets values be missing."""

    @override
    def typed(self, newdata: Any, allow_empty_levels: bool = False) -> Rows:
        names = [column.name for column in self.predictors]
        newdata = as_row(newdata, names)
        table = as_table("newdata", _in_order("newdata", newdata, names)[0])
        matrix = np.empty(table.shape)
        for position, (label, values) in enumerate(table.items()):
            matrix[:, position] = as_numbers(str(label), values)
        matrix = _of_width("newdata", matrix, len(names))
        columns = tuple(map(Column.holding, self.predictors, matrix.T))
        labels = row_labels(newdata, len(matrix))
        return Rows(columns, pd.RangeIndex(len(matrix)) if labels is None else labels)


def _in_order(name: str, query: Any, wanted: list[str]) -> tuple[Any, list[str]]:
    """Named columns in the order `wanted`, unless they have none of those names."""
    query = as_row(query, wanted) if wanted else query
    if wanted and has_names(query):
        columns = NamedColumns(name, query)
        given = [str(column) for column in columns.table.columns]
        if given != wanted and not set(given).isdisjoint(wanted):
            finding = (
                f"The columns of {name} were matched to the training columns by name. "
                "R takes them by position, and they do not line up."
            )
            return {column: columns[column].array for column in wanted}, [finding]
    return query, []


def _of_width(name: str, matrix: Floats, width: int) -> Floats:
    if matrix.shape == (width, 1) and width > 1:  # as in R, a vector is a single query
        matrix = matrix.T
    if matrix.shape[1] != width:
        raise ValueError(
            f"{name} has {counted(matrix.shape[1], 'column')}, but the training data has {width}. "
            "Give both the same columns."
        )
    return matrix
