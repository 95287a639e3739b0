"""R's model matrix: factors as columns of numbers, and interactions as their products."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import islice, product
from typing import Any

import numpy as np

from rlocal._support.arrays import Array, Floats
from rlocal._support.limits import check_size
from rlocal._support.messages import SampleError, UnsupportedError
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_text
from rlocal.frames.columns.vectors import as_numbers, as_weights, numeric
from rlocal.frames.formula.blueprint import Blueprint
from rlocal.frames.formula.frame import FormulaFrame, complete_rows, model_frame
from rlocal.frames.formula.spelling import respelt
from rlocal.frames.formula.transforms import Poly
from rlocal.frames.formula.variables import Variable
from rlocal.frames.rows import Rows

Contrasts = Callable[[int], Floats]  # a row of values for each of so many levels

_MOST_COLUMNS = 10_000
_CONTRASTS = {"Treatment", "Sum", "Helmert", "Diff", "Poly", "ContrastMatrix"}  # of patsy
_MERGE = "Merge the levels of the largest factors"


def _treatment(n_levels: int) -> Floats:
    return np.eye(n_levels)[:, 1:]


def _polynomial(n_levels: int) -> Floats:
    places, basis = np.arange(n_levels, dtype=float), Poly()
    if n_levels == 1:
        return np.empty((1, 0))
    basis.memorize_chunk(places, n_levels - 1)
    return basis.transform(places).reshape(n_levels, -1)


class Design:
    """The columns other than the intercept, for a frame that was made without `interactions`.

    Attributes
    ----------
    names : list of str
        As R gives them.
    term_of : ndarray of int
        The position in `terms` of each column's term.
    """

    def __init__(
        self,
        blueprint: Blueprint,
        nominal: Contrasts = _treatment,
        ordered: Contrasts = _polynomial,
    ) -> None:
        self.terms, trained = blueprint.parsed.terms, blueprint.trained
        places = {variable: place for place, variable in enumerate(trained)}
        self._places = [[places[variable] for variable in term] for term in self.terms]
        self._widths = [len(columns) for columns in trained.values()]
        self.has_intercept = blueprint.parsed.has_intercept
        self.n_offsets = len(blueprint.parsed.offsets)
        # By term and variable: the values for each level, or None for numbers.
        self.codings: list[list[Floats | None]] = []
        self.names: list[str] = []
        widths: list[int] = []
        is_spanned = self.has_intercept
        for position, term in enumerate(self.terms):
            sizes = (len(trained[v][0].levels) or len(trained[v]) for v in term)
            label = ":".join(variable.label for variable in term)
            check_size(math.prod(sizes), f"{label!r} needs {{}} columns", _MERGE, _MOST_COLUMNS)
            codings: list[Floats | None] = []
            names = []
            for variable in term:
                column, margin = trained[variable][0], {*term} - {variable}
                if not column.is_factor:
                    codings.append(None)
                    names.append([_name(variable, each) for each in trained[variable]])
                    continue
                # A factor loses a column only if the model has its term without it.
                has_margin = not margin or any(margin <= {*t} for t in self.terms[:position])
                contrasts = (
                    (ordered if column.kind == "ordered" else nominal)
                    if has_margin and is_spanned
                    else np.eye
                )
                codings.append(coding := contrasts(len(column.levels)))
                names.append(_names(variable, column, coding.shape[1], contrasts is _polynomial))
                is_spanned = True
            self.codings.append(codings)
            self.names += [":".join(parts[::-1]) for parts in product(*names[::-1])]
            widths.append(len(self.names) - sum(widths))
        if self.terms and not self.names:
            raise SampleError(
                "Every predictor is a factor with a single level. Give one that varies."
            )
        self.term_of = np.repeat(np.arange(len(widths)), widths)

    def matrix(self, rows: Rows) -> Floats:
        """One row for each of `rows`, which must be complete."""
        return self._matrix(rows, with_intercept=False)

    def model_matrix(self, rows: Rows) -> Floats:
        """The same after the intercept's column, if there is one."""
        return self._matrix(rows, self.has_intercept)

    @property
    def coefficient_names(self) -> list[str]:
        """The names of the columns of `model_matrix`."""
        return ["(Intercept)", *self.names] if self.has_intercept else self.names

    def offset(self, rows: Rows) -> Floats:
        """The sum of the ``offset()`` terms."""
        columns = rows.predictors[len(rows.predictors) - self.n_offsets :]
        return sum((numeric(column).values for column in columns), np.zeros(len(rows)))

    def _matrix(self, rows: Rows, with_intercept: bool) -> Floats:
        check_size(
            len(rows) * len(self.names),
            f"A model matrix of {len(rows):,} rows has {{}} cells",
            _MERGE,
        )
        given = (column.codes if column.is_factor else column.values for column in rows.predictors)
        values = [list(islice(given, width)) for width in self._widths]
        return self.of_values(values, len(rows), with_intercept)

    def of_values(self, values: list[list[Array]], n: int, with_intercept: bool) -> Floats:
        """The same from each variable's columns of `n` numbers, or of codes."""
        matrix = np.empty((with_intercept + len(self.names), n))
        matrix[: (filled := int(with_intercept))] = 1
        for places, codings in zip(self._places, self.codings, strict=True):
            block: Any = None
            for place, coding in zip(places, codings, strict=True):
                coded = values[place] if coding is None else coding.T[:, values[place][0]]
                block = coded if block is None else [a * b for b in coded for a in block]
            for column in block:
                matrix[filled] = column
                filled += 1
        return matrix.T

    def columns(self, rows: Rows) -> Rows:
        """The same, as numeric predictors."""
        pairs = zip(self.names, self.matrix(rows).T, strict=True)
        return Rows(tuple(Column(name, "numeric", values) for name, values in pairs), rows.index)


def linear_frame(
    formula: str, data: Any, *, subset: Any = None, na_action: str = "omit", weights: Any = None
) -> FormulaFrame:
    """The frame of a linear model or a GLM. A row whose weight is missing is incomplete."""
    frame = model_frame(
        formula, data, subset=subset, na_action=na_action, interactions=False, is_linear=True
    )
    for variable in frame.blueprint.trained:
        if "C" in variable.names and _CONTRASTS.intersection(variable.names):
            raise UnsupportedError(
                f"The contrast in {variable.label!r} is not supported. For another baseline, write "
                "relevel(g, 'b')."
            )
    if weights is not None:
        values = as_numbers("weights", frame.per_row("weights", weights))[frame.rows]
        column = Column("weights", "numeric", values)
        kept = np.flatnonzero(complete_rows([column], len(frame), frame.arguments["na_action"]))
        if kept.size < len(frame):
            frame = frame.omitting_all_but(kept)
        frame = frame.with_weights(as_weights("weights", values[kept], kept.size))
    return without_unused_levels(frame)


def without_unused_levels(frame: FormulaFrame) -> FormulaFrame:
    """As ``lm`` takes a frame that was made without `interactions`."""

    def reduced(column: Column) -> Column:
        has_levels = column.is_factor and column.storage != "logical"
        return column.without_unused_levels() if has_levels else column

    if all(reduced(column) is column for column in frame.predictors):
        return frame
    trained = {v: list(map(reduced, columns)) for v, columns in frame.blueprint.trained.items()}
    predictors = tuple(column for columns in trained.values() for column in columns)
    return replace(
        frame, predictors=predictors, blueprint=replace(frame.blueprint, trained=trained)
    )


def _name(variable: Variable, column: Column) -> str:
    if variable.is_column:
        return column.name
    return respelt(variable.label) + column.name.removeprefix(variable.label)


def _names(variable: Variable, column: Column, count: int, is_polynomial: bool) -> list[str]:
    if is_polynomial:
        endings = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, count + 1))][:count]
    else:
        labels = map(label_text, column.levels[len(column.levels) - count :])
        endings = [label.upper() if column.storage == "logical" else label for label in labels]
    return [_name(variable, column) + ending for ending in endings]
