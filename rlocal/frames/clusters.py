"""Clusters: groups of rows, such as schools or patients, that are independent of one another."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats, Ints, ranges, read_only
from rlocal._support.frozen import Frozen
from rlocal._support.messages import counted, shown
from rlocal.frames.columns.column import as_factor
from rlocal.frames.columns.tables import NamedColumns, as_series, has_names, paired
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.frame import ModelFrame

_COPIED_WHOLE = 16  # the mean size from which that is quicker than listing each position


@dataclass(frozen=True, eq=False, repr=False)
class Clusters(Frozen):
    """The cluster of each row in use.

    Attributes
    ----------
    codes : ndarray of int
        For each row, the position of its cluster in `labels`.
    labels : tuple
        Those that occur: sorted, or in the order of a factor's levels.
    name : str or None
        That of the column which they came from.
    """

    codes: Ints
    labels: tuple[Any, ...]
    name: str | None = None

    @classmethod
    def of(
        cls, cluster: Any, data: Any, n: int, argument: str = "cluster", rows: Ints | None = None
    ) -> "Clusters":
        """From the name of a column of `data`, or a label for each of its `n` rows.

        If only some `rows` are in use, then labels for those alone will do.
        """
        if not isinstance(cluster, str):
            labels = as_series(argument, cluster)
            if rows is not None and rows.size < n and _is_of(labels, cluster, data.index[rows]):
                return cls._from_labels(argument, labels)
            labels = paired(argument, cluster, data, n)
        elif has_names(data):
            labels = NamedColumns("data", data)[cluster]
        else:
            raise ValueError(
                f"{argument}={cluster!r} names a column, but there is no table. Give a label for "
                "each row."
            )
        return cls._from_labels(argument, labels if rows is None else labels.iloc[rows])

    @classmethod
    def of_frame(cls, cluster: Any, frame: ModelFrame, argument: str = "cluster") -> "Clusters":
        """From a column's name, or a label for each row of a model's data, or of its frame."""
        if isinstance(cluster, str):
            _check_not_lost(argument, cluster, frame)
        elif len(frame) != (frame.n_given or len(frame)):
            labels = as_series(argument, cluster)
            if _is_of(labels, cluster, frame.index):
                return cls._from_labels(argument, labels)
        labels = frame.per_row(argument, cluster)
        is_whole = np.array_equal(frame.rows, np.arange(len(labels)))
        return cls._from_labels(argument, labels if is_whole else labels.iloc[frame.rows])

    @classmethod
    def _from_labels(cls, argument: str, labels: pd.Series) -> "Clusters":
        name = labels.name if isinstance(labels.name, str) else None
        subject = argument if name is None else f"{argument}={name!r}"
        factor = as_factor(argument, labels)
        if factor.counts.sum() < len(labels):
            missing = np.flatnonzero(factor.codes < 0)
            raise ValueError(
                f"{subject} has {counted(missing.size, 'missing label')}, the first in row "
                f"{shown(labels.index[missing[0]])}. Drop those rows, or say where they belong."
            )
        factor = factor.without_unused_levels()
        if len(factor.levels) < 2:
            raise ValueError(
                f"{subject} puts all {counted(len(labels), 'row')} in one cluster, so nothing "
                "shows how clusters vary. Give labels with at least two values."
            )
        return cls(factor.codes, factor.levels, name)

    def __str__(self) -> str:
        return counted(self.count, "cluster") + (f" of {self.name}" if self.name else "")

    @property
    def count(self) -> int:
        """The number of clusters."""
        return len(self.labels)

    @property
    def effective_count(self) -> float:
        """How many equal clusters would estimate a mean as well, if each had one value."""
        return float(self.codes.size**2 / np.square(self.sizes).sum())

    @cached_property
    def sizes(self) -> Ints:
        """How many rows each cluster has."""
        return read_only(np.bincount(self.codes, minlength=self.count))

    @cached_property
    def order(self) -> Ints:
        """The positions of the rows, cluster by cluster."""
        # NumPy sorts small integers in linear time.
        small = self.codes.astype(np.min_scalar_type(self.count))
        return read_only(np.argsort(small, kind="stable"))

    @cached_property
    def starts(self) -> Ints:
        """Where each cluster begins in `order`."""
        return read_only(np.cumsum(self.sizes) - self.sizes)

    def rows_of(self, drawn: Ints) -> Ints:
        """The rows of some clusters, which may repeat, end to end."""
        if drawn.size and self.codes.size >= _COPIED_WHOLE * self.count:
            members = self._members
            return np.concatenate([members[cluster] for cluster in drawn.tolist()])
        return self.order[ranges(self.starts[drawn], self.sizes[drawn])]

    @cached_property
    def _members(self) -> list[Ints]:
        return np.split(self.order, self.starts[1:])

    def sums(self, values: Floats) -> Floats:
        """The total in each cluster of `values`, whose first axis is the rows."""
        if values.ndim == 1:
            return np.bincount(self.codes, values, self.count).astype(float, copy=False)
        return np.add.reduceat(values[self.order], self.starts)


def _is_of(labels: pd.Series, given: Any, kept: pd.Index) -> bool:
    """Whether the labels are for the `kept` rows alone."""
    return given.index.equals(kept) if isinstance(given, pd.Series) else len(labels) == len(kept)


def _check_not_lost(argument: str, column: str, frame: ModelFrame) -> None:
    if isinstance(frame, FormulaFrame):
        try:
            frame.stored.check_kept([column])
        except ValueError:
            raise ValueError(
                f"{argument}={column!r} names a column that the model lost when it was pickled, "
                f"as it does not use it. Give the labels, as in {argument}=data[{column!r}]."
            ) from None
