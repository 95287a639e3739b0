"""The model matrix of a statsmodels fit, with terms such as splines learnt again in each fold."""

import re
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats, Ints
from rlocal._support.frozen import Portable
from rlocal._support.messages import UnsupportedError, quietly
from rlocal.frames.formula.blueprint import Blueprint
from rlocal.frames.formula.design import Design
from rlocal.frames.formula.frame import FormulaFrame, model_frame
from rlocal.frames.formula.syntax import Formula
from rlocal.resampling.statsmodels_fits import formula_variables, rows_of_table, table_of

_SPLINE = re.compile(r"\b(bs|cr|cc|te)\(")
_MAY_LEARN = re.compile(r"(?<![\w.])(?!(I|C|Q|np\.(log|exp|sqrt))\()[\w.]+\(")  # any other call
_PROBES = 3


@dataclass(frozen=True, eq=False)
class LearntTerms:
    """The fit's terms as rlocal reads them, since patsy's splines stop at their training range."""

    frame: FormulaFrame

    @classmethod
    def of(cls, fit: Any) -> "LearntTerms | None":
        """None if the fit would be the same whichever rows its terms learnt from."""
        terms = str(getattr(fit.model, "formula", None)).partition("~")[2]
        if not _MAY_LEARN.search(terms):
            return None
        x = np.asarray(fit.model.exog, float)
        rng = np.random.default_rng(0)
        try:
            formula = Formula(f"~ {terms}")
            formula.captured = _constants(fit)
            learnt = cls(_frame_of(formula, rows_of_table(fit), "fail"))
            if not learnt.frame.blueprint.learns:
                return None
            # The fit's own terms also learnt from any rows that it then dropped.
            whole = _frame_of(formula, table_of(fit), "omit")
            is_understood = _span_the_same(x, learnt._matrix_by(whole.blueprint))
        except (ValueError, TypeError):
            is_understood = False
        if not is_understood and _SPLINE.search(terms):
            raise UnsupportedError(
                f"The splines in {terms.strip()!r} cannot be built again from each fold's own "
                "rows. Make the other terms columns of the data, and fit it again."
            )
        parts = (rng.permutation(len(x))[: -(len(x) // 4) or None] for _ in range(_PROBES))
        if not is_understood or all(_span_the_same(x, learnt.matrix(rows)) for rows in parts):
            return None
        return learnt

    def matrix(self, training: Ints) -> Floats:
        """The model matrix of all the rows, as learnt from some of them."""
        with quietly():
            return self._matrix_by(self.frame.take(training).blueprint)

    def _matrix_by(self, blueprint: Blueprint) -> Floats:
        rows = blueprint.apply(self.frame.data.table, allow_empty_levels=True)
        return Design(blueprint).model_matrix(rows)


def _constants(fit: Any) -> Portable:
    """Such as the k in ``bs(x, df=k)``, which may have been a loop's, or a function's argument."""
    variables = formula_variables(fit)
    n = len(table_of(fit))
    return Portable(
        (name, each)
        for name, each in variables.items()
        if not (callable(each) or isinstance(each, ModuleType)) and np.shape(each) != (n,)
    )


def _frame_of(formula: str, data: Any, na_action: str) -> FormulaFrame:
    with quietly():
        return model_frame(
            formula, data, na_action=na_action, has_response=False, interactions=False
        )


def _span_the_same(first: Floats, second: Floats) -> bool:
    """Whether each matrix's columns are combinations of the other's."""
    first, second = (x / np.linalg.norm(x, axis=0).clip(min=1e-300) for x in (first, second))
    return all(
        np.linalg.norm(b - a @ np.linalg.lstsq(a, b, rcond=1e-11)[0]) < 1e-8
        for a, b in ((first, second), (second, first))
    )
