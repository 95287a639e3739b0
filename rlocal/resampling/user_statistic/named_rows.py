"""The rows that a user's statistic names by a fixed number, as in ``d.loc[30]``."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from rlocal.resampling.user_statistic.row_origins import Table

_BY_LABEL = type(pd.Series([0]).loc), type(pd.Series([0]).at)
_KEYS = {
    "__getitem__": ("key",),
    "__setitem__": ("key",),
    "get_loc": ("key",),
    "xs": ("key",),
    "isin": ("values",),
    "drop": ("labels", "index"),
    "new_method": ("other",),  # pandas' wrapper of ==
}


@dataclass(eq=False)
class NamedRows:
    """Python's own integers that one call has looked up among the `labels`.

    Positions that come from a resample, or from NumPy, are NumPy's integers.

    Attributes
    ----------
    as_labels : set
        Those that were plainly written as labels: not ``d.x[30]``, which R reads as a position.
    """

    labels: pd.Index
    numbers: set[int] = field(default_factory=set)
    as_labels: set[int] = field(default_factory=set)

    def note(self, method: str, arguments: Mapping[str, Any]) -> None:
        """Note a call of one of pandas' methods."""
        if method not in _KEYS:
            return
        owner = arguments.get("self")
        if not self._looks_up_rows(method, owner, arguments):
            return
        for key in map(arguments.get, _KEYS[method]):
            rows = key[0] if isinstance(key, tuple) and key else key
            if isinstance(rows, slice) and isinstance(owner, _BY_LABEL):
                rows = [rows.start, rows.stop]
            found = {j for j in (rows if isinstance(rows, list) else [rows]) if type(j) is int}
            self.numbers |= found
            if not (isinstance(owner, pd.Series) and method.endswith("item__")):
                self.as_labels |= found

    def _looks_up_rows(self, method: str, owner: Any, arguments: Mapping[str, Any]) -> bool:
        if isinstance(owner, pd.Index):
            is_equality = getattr(arguments.get("method"), "__name__", "") in ("__eq__", "__ne__")
            return (is_equality or method in ("get_loc", "isin")) and owner.equals(self.labels)
        if isinstance(owner, _BY_LABEL):
            return bool(owner.obj.index.equals(self.labels))
        if not isinstance(owner, Table) or method in ("isin", "new_method"):
            return False
        is_of_rows = (
            owner.ndim == 1 if method.endswith("item__") else arguments.get("axis") in (0, "index")
        )
        return is_of_rows and owner.index.equals(self.labels)
