"""The model frame of a formula."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Bools, Ints
from rlocal._support.messages import SampleError, UnsupportedError, counted, warn
from rlocal.frames.columns.column import Column, conform
from rlocal.frames.columns.suspects import (
    check_classes,
    check_not_identifier,
    check_not_misread,
)
from rlocal.frames.columns.tables import NamedColumns, as_table, paired
from rlocal.frames.columns.vectors import check_finite
from rlocal.frames.formula.blueprint import Blueprint, term_columns
from rlocal.frames.formula.evaluation import Evaluator
from rlocal.frames.formula.reading import is_column_of, read_formula
from rlocal.frames.formula.stored_data import StoredData
from rlocal.frames.formula.syntax import ParsedFormula
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FormulaFrame(ModelFrame):
    """The model frame of a formula.

    Attributes
    ----------
    stored : StoredData
        All the rows of the data, with any of the caller's vectors that serve as columns.
    blueprint : Blueprint
        What turns new data into the same columns.
    arguments : mapping
        Private copies of the user's arguments that make this frame again.
    options : mapping
        The other arguments of `model_frame`, which say how the model reads a formula.
    """

    stored: StoredData
    blueprint: Blueprint
    arguments: Mapping[str, Any]
    options: Mapping[str, bool]

    @property
    @override
    def formula(self) -> str:
        return str(self.arguments["formula"])

    @property
    @override
    def learns(self) -> bool:
        return self.blueprint.learns

    @property
    def data(self) -> NamedColumns:
        """The `stored` columns."""
        return self.stored.columns

    @override
    def take(self, positions: Ints) -> Self:
        frame, old = super().take(positions), self.blueprint
        evaluators = dict(old.evaluators)
        trained = {v: [c.take(positions) for c in columns] for v, columns in old.trained.items()}
        learning = [variable for variable in trained if evaluators[variable].learns]
        if learning:
            table = NamedColumns("data", self.data.table.iloc[frame.rows])
        for variable in learning:
            evaluators[variable] = Evaluator(variable, self.arguments["formula"].captured, table)
            columns = evaluators[variable].trained_columns()
            trained[variable] = [_with_levels(each, old.trained[variable]) for each in columns]
        frame = replace(
            frame,
            blueprint=replace(old, evaluators=evaluators, trained=trained),
            arguments={**self.arguments, "subset": frame.rows},
        )
        if not learning:
            return frame
        frame = replace(frame, predictors=tuple(term_columns(old.terms, trained)))
        for column in frame.predictors:
            check_finite(repr(column.name), column.values)
        na_action = self.arguments["na_action"]
        required = frame.responses if na_action == "pass" else frame.predictors
        keep = complete_rows(required, len(frame), na_action)
        return frame if keep.all() else frame.keeping(np.flatnonzero(keep))

    def omitting_all_but(self, positions: Ints) -> Self:
        """Without rows that have turned out to be incomplete."""
        old = self.blueprint
        trained = {v: [c.take(positions) for c in columns] for v, columns in old.trained.items()}
        n_omitted = self.n_omitted + len(self) - positions.size
        blueprint = replace(old, trained=trained)
        return replace(self.keeping(positions), blueprint=blueprint, n_omitted=n_omitted)

    @override
    def inputs(self, newdata: Any = None) -> pd.DataFrame:
        needed = self.blueprint.needed
        if newdata is None:
            return self.data.part(needed, self.rows).table
        return NamedColumns("newdata", self.blueprint.with_names(newdata)).part(needed).table.copy()

    @override
    def typed(self, newdata: Any, allow_empty_levels: bool = False) -> Rows:
        return self.blueprint.apply(newdata, allow_empty_levels)

    def updated(self, **changes: Any) -> "FormulaFrame":
        """The frame with another `formula`, `data`, `subset` or `na_action`."""
        return model_frame(**{**self.arguments, **self.options, **changes})

    @override
    def per_row(self, name: str, given: Any) -> pd.Series:
        if not isinstance(given, str):
            return paired(name, given, self.data.source, len(self.data))
        column = self.data[given]
        self.stored.arguments.add(given)
        return column

    def kept_weights(self, given: Any) -> Any:
        """A private copy for `update`, which cannot be paired with other rows unnoticed."""
        if given is None or isinstance(given, str):
            return given
        weights = self.per_row("weights", given).copy()
        if not isinstance(given, pd.Series):
            return weights.array
        if is_column_of(given, self.data, name := str(given.name)):
            self.stored.arguments.add(name)
            return name
        # A pickle must not hold the names of rows that the fit left out.
        is_harmless = self.stored.subset is None or given.index.dtype.kind == "i"
        return weights.set_axis(given.index) if is_harmless else weights.array

    def without_groups(self) -> "FormulaFrame":
        """The frame of the formula before its bar."""
        old, groups = self.blueprint, self.blueprint.parsed.groups
        trained = {variable: c for variable, c in old.trained.items() if variable not in groups}
        blueprint = replace(old, terms=old.terms[: -len(groups)], trained=trained)
        return replace(self, predictors=self.predictors[: -len(groups)], blueprint=blueprint)


def model_frame(
    formula: str,
    data: Any,
    *,
    subset: Any = None,
    na_action: str = "omit",
    has_response: bool = True,
    interactions: bool = True,
    can_skip_missing: bool = False,
    has_groups: bool = False,
    is_linear: bool = False,
    weights: Any = None,
) -> FormulaFrame:
    """Evaluate a formula on a private copy of the data, like R's ``model.frame``.

    Parameters
    ----------
    formula, data, subset, na_action
        As in `knn`.
    has_response : bool
        False for a density's formula, such as ``"~ x"``.
    interactions : bool
        If False, a term such as ``a:b`` only brings in its variables.
    can_skip_missing : bool
        Whether the model can skip missing predictors, and so accepts ``na_action="pass"``.
    has_groups : bool
        Whether to accept ``~ x | g``. The groups are then the last predictors.
    is_linear : bool
        Whether to accept ``y ~ 1`` and ``offset()``. Offsets are then the last predictors.
    weights : sequence of float, or a column's name, optional
        If they are a column of the data, then "." leaves it out.

    Returns
    -------
    ModelFrame
        What a `Specification` is fitted to.

    Examples
    --------
    >>> frame = rl.model_frame("mpg ~ log(wt) + factor(cyl)", rl.data("mtcars"))
    >>> [(column.name, column.kind) for column in frame.predictors]
    [('log(wt)', 'numeric'), ('factor(cyl)', 'nominal')]
    >>> list(frame.tidy())
    ['mpg', 'log(wt)', 'factor(cyl)']
    """
    na_action = _na_action(na_action, can_skip_missing)
    stored, formula, parsed = read_formula(formula, data, subset, has_groups, weights)
    _check_sides(formula, parsed, has_response, is_linear)
    whole, rows = stored.columns, stored.rows
    training = whole if subset is None else NamedColumns("data", whole.table.iloc[rows])

    variables = list(dict.fromkeys(variable for term in parsed.terms for variable in term))
    variables += parsed.offsets
    terms = parsed.terms if interactions else tuple((variable,) for variable in variables)
    evaluators = {
        v: Evaluator(v, formula.captured, training) for v in (*parsed.responses, *variables)
    }
    values = {v: evaluator.trained_columns() for v, evaluator in evaluators.items()}
    for variable, evaluator in evaluators.items():
        _check_plausible(evaluator, values[variable][0], parsed)
    required = parsed.responses if na_action == "pass" else values
    keep = complete_rows([column for v in required for column in values[v]], rows.size, na_action)
    if not keep.all():
        values = {v: [column.take(keep) for column in columns] for v, columns in values.items()}
    for column in (column for columns in values.values() for column in columns):
        check_finite(repr(column.name), column.values)

    for column in (column for variable in parsed.responses for column in values[variable]):
        check_classes(column)
    trained = {variable: values[variable] for variable in variables}
    return FormulaFrame(
        predictors=tuple(term_columns(terms, values)),
        index=training.index if keep.all() else training.index[keep],
        responses=tuple(column for v in parsed.responses for column in values[v]),
        positions=rows if keep.all() else rows[keep],
        n_given=len(whole),
        n_omitted=int(np.count_nonzero(~keep)),
        stored=stored,
        blueprint=Blueprint.of(terms, evaluators, trained, list(whole.positions), parsed),
        arguments={
            "formula": formula,
            "data": stored,
            "subset": None if subset is None else stored,
            "na_action": na_action,
        },
        options={
            "has_response": has_response,
            "interactions": interactions,
            "can_skip_missing": can_skip_missing,
            "has_groups": has_groups,
            "is_linear": is_linear,
        },
    )


def _with_levels(column: Column, earlier: list[Column]) -> Column:
    """With the levels that it had in all the rows, on which bandwidths rest."""
    same = next((each for each in earlier if each.name == column.name), column)
    return column if column.levels == same.levels else conform(column.to_pandas(), same)


def as_formula_and_data(x_name: str, x: Any, y_name: str, y: Any) -> tuple[str, pd.DataFrame]:
    """Predictors and a response, paired by position, as the arguments of a formula form."""
    table = as_table(x_name, x)
    response = paired(y_name, y, x, len(table))
    name = response.name if isinstance(response.name, str) and response.name.isidentifier() else "y"
    while name in ("self", *map(str, table.columns.tolist())):
        name += "_"
    return f"{name} ~ .", table.assign(**{name: response.array})


def _na_action(value: Any, can_skip_missing: bool) -> str:
    name = value.removeprefix("na.").removeprefix("na_") if isinstance(value, str) else value
    if can_skip_missing:
        return checks.option("na_action", name, ("omit", "fail", "pass"), ("exclude",))
    return checks.option("na_action", name, ("omit", "fail"), ("pass", "exclude"))


def _check_sides(formula: str, parsed: ParsedFormula, has_response: bool, is_linear: bool) -> None:
    if has_response and not parsed.responses:
        raise ValueError(f"{str(formula)!r} has no response. Put one on the left, as in 'y ~ x'.")
    if parsed.responses and not has_response:
        raise ValueError(f"{str(formula)!r} has a response. Leave the left empty, as in '~ x'.")
    if parsed.offsets and not is_linear:
        raise UnsupportedError(
            "offset() is not supported. Take it off the response, as in "
            "'I(y - z) ~ x', or use lm() or glm()."
        )
    if not (parsed.terms or (is_linear and (parsed.has_intercept or parsed.offsets))):
        raise ValueError(f"{str(formula)!r} has no predictors. Name at least one on the right.")


def _check_plausible(evaluator: Evaluator, column: Column, parsed: ParsedFormula) -> None:
    variable = evaluator.variable
    if variable.is_column:
        as_labels = f"write factor({column.name})"
        check_not_misread(column, as_labels, may_be_dates=variable in parsed.groups)
        if variable not in parsed.named and variable not in parsed.responses:
            check_not_identifier(column)
    elif np.isnan(column.values).any() and (count := evaluator.count_undefined()):
        warn(
            f"{variable.label!r} is undefined (NaN) in {counted(count, 'row')} where the data are "
            "present, and those count as missing, as in R. Change the term, or leave them out "
            "with subset=."
        )


def complete_rows(columns: Sequence[Column], n: int, na_action: str) -> Bools:
    """Which of `n` rows have all their values."""
    keep = np.ones(n, bool)
    for column in columns:
        missing = np.isnan(column.values)
        if na_action == "fail" and missing.any():
            raise ValueError(
                f"{column.name!r} has {counted(missing.sum(), 'missing value')}, and "
                "na_action='fail'. Fill them in, or pass na_action='omit' to drop those rows."
            )
        keep &= ~missing
    if not keep.any():
        worst = max(columns, key=lambda column: np.isnan(column.values).sum())
        raise SampleError(
            f"No complete rows are left: {worst.name!r} is missing in "
            f"{np.isnan(worst.values).sum()} of {n}. Leave it out, or fill it in."
        )
    return keep
