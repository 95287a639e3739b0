"""R's logic inside formulas: row by row, with a missing value wherever the truth is unknown."""

import ast
import operator
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

_COMPARISONS: dict[type, str] = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}


def call(name: str, *arguments: Any) -> ast.Call:
    """The syntax of a call."""
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


class RowByRow(ast.NodeTransformer):
    """Replace Python's comparisons and logic, which turn NaN into False, by calls to `HELPERS`."""

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        """``and`` and ``or``."""
        self.generic_visit(node)
        return call("_all" if isinstance(node.op, ast.And) else "_any", *node.values)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        """``not``."""
        self.generic_visit(node)
        return call("_not", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """Comparisons, chained or not, and ``in``."""
        self.generic_visit(node)
        if isinstance(node.ops[0], ast.In) and len(node.ops) == 1:
            return call("_isin", node.left, *node.comparators)
        if not all(type(op) in _COMPARISONS for op in node.ops):
            return node
        links = zip(node.ops, [node.left, *node.comparators], node.comparators, strict=False)
        parts = (call("_compare", ast.Constant(_COMPARISONS[type(op)]), a, b) for op, a, b in links)
        return call("_all", *parts)


def _truth(values: Any) -> Any:
    """In pandas' nullable dtype, whose & and | are R's."""
    if not np.ndim(values):
        return pd.NA if pd.isna(values) else bool(values)
    series = pd.Series(values)
    return (
        (series.astype("Float64") != 0) if series.dtype.kind in "fi" else series.astype("boolean")
    )


def _plain(truth: Any) -> Any:
    """NumPy's functions reject the nullable dtype, so it stays only where it is needed."""
    return truth.astype(bool) if np.ndim(truth) and not truth.hasnans else truth


def _compare(name: str, left: Any, right: Any) -> Any:
    truth = getattr(operator, name)(left, right)
    if not np.ndim(truth):
        return truth
    return _truth(truth).mask(np.broadcast_to(pd.isna(left) | pd.isna(right), len(truth)))


def ifelse(test: Any, yes: Any, no: Any) -> Any:
    """R's ``ifelse``, which is missing where `test` is."""
    truth = _truth(test)
    if not np.ndim(truth):
        return yes if truth else no
    return pd.Series(np.where(truth.to_numpy(bool, na_value=False), yes, no)).mask(truth.isna())


HELPERS = {
    "_all": lambda *conditions: _plain(reduce(operator.and_, map(_truth, conditions))),
    "_any": lambda *conditions: _plain(reduce(operator.or_, map(_truth, conditions))),
    "_not": lambda condition: _plain(_truth(condition) ^ True),
    "_isin": lambda x, values: pd.Series(x).isin(np.atleast_1d(values)),
    "_compare": _compare,
}
