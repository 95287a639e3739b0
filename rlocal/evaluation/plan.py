"""Reading the arguments that say how rows are split, and splitting a fold's rows likewise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from rlocal._engine.copies import copy_labels
from rlocal._support import checks
from rlocal._support.arrays import Ints, members_of
from rlocal._support.messages import SampleError, counted, shown, warn
from rlocal.evaluation import splits
from rlocal.frames.clusters import Clusters
from rlocal.frames.columns.column import as_column
from rlocal.frames.frame import ModelFrame
from rlocal.frames.time_order import dates_in
from rlocal.resampling.running import replicate_count
from rlocal.resampling.strata import Strata

_METHODS = ("kfold", "loo", "holdout", "boot", "boot632+", "rolling")
_TRAIN_SIZES = {"holdout": 0.75, "rolling": 0.5}
# The methods with which each argument can be used.
_SUITS = {
    "folds": ("kfold",),
    "strata": ("kfold", "holdout", "boot", "boot632+"),
    "repeats": ("kfold", "holdout"),
    "train_size": tuple(_TRAIN_SIZES),
}


@dataclass(frozen=True, eq=False)
class SplitPlan:
    """How to split `n` rows.

    Attributes
    ----------
    count : int
        The number of folds, origins or resamples.
    groups, strata : ndarray of int or None
        Each row's, numbered from 0 without gaps.
    has_copies : bool
        Whether the groups are only the copies of each row, and not the user's.
    periods : tuple
        For a rolling origin, the label of each group, or else any dates of the rows.
    """

    n: int
    method: str = "kfold"
    count: int = 10
    repeats: int = 1
    train_size: float = 0.0
    folds: tuple[Ints, ...] | None = None
    groups: Ints | None = None
    strata: Ints | None = None
    has_copies: bool = False
    periods: Sequence[Any] = ()

    @classmethod
    def read(
        cls,
        frame: ModelFrame,
        *,
        K: Any,
        method: Any,
        R: Any,
        folds: Any,
        groups: Any,
        strata: Any,
        repeats: Any,
        train_size: Any,
    ) -> "SplitPlan":
        """From the arguments of `cv`."""
        method = checks.option("method", method, _METHODS, ("boot632",))
        repeats = checks.whole("repeats", repeats, 1, 10**4)
        given = {"folds": folds, "strata": strata, "train_size": train_size}
        _check_compatible(method, given | {"repeats": repeats if repeats > 1 else None})
        if len(frame) < 2:
            raise ValueError("The model has 1 row, so none can be held out. Give it more data.")
        plan = cls(len(frame), method, repeats=repeats)
        if groups is not None:
            clusters = Clusters.of_frame(groups, frame, "groups")
            codes, periods = _in_order(clusters) if method == "rolling" else (clusters.codes, ())
            plan = replace(plan, groups=codes, periods=periods)
        elif method == "rolling":
            plan = replace(plan, periods=_dates_of_rows(frame))
        if strata is not None:
            plan = replace(plan, strata=Strata.of_frame(strata, frame).labels)
        if folds is not None:
            return replace(plan, folds=_read_folds(folds, frame, plan.groups))
        if method in _TRAIN_SIZES:
            plan = replace(plan, train_size=_read_train_size(train_size, method, plan.n_units))
        if method.startswith("boot"):
            return replace(plan, count=replicate_count(R))
        if method == "kfold":
            # The default of ten folds gives way to fewer groups.
            is_capped = groups is not None and checks.is_number(K) and cls.count == K
            count = min(K, plan.n_units) if is_capped else K
            return replace(plan, count=checks.whole("K", count, 2, plan.n_units))
        return replace(plan, count=checks.whole("K", K))

    @property
    def n_units(self) -> int:
        """The number of groups, or else of rows."""
        return self.n if self.groups is None else int(self.groups.max()) + 1

    @property
    def has_groups(self) -> bool:
        """Whether the user gave groups."""
        return self.groups is not None and not self.has_copies

    def with_copies_together(self, frame: ModelFrame) -> "SplitPlan":
        """Copies of a row go to one side, unless the user's folds or the order decide that."""
        if self.folds is not None or self.method == "rolling":
            return self
        copies = copy_labels([column.values for column in (*frame.predictors, *frame.responses)])
        if copies is None:
            return self
        if self.groups is None:
            return replace(self, groups=copies, has_copies=True)
        joined = _joined(self.groups, copies)
        return replace(self, groups=joined) if joined.any() else self

    def take(self, rows: Ints) -> "SplitPlan":
        """For the training rows of a split. Too few given folds give way to random ones."""
        folds = None
        if self.folds is not None:
            within = (np.flatnonzero(np.isin(rows, fold)) for fold in self.folds)
            folds = tuple(fold for fold in within if 0 < fold.size < rows.size) or None
        groups, strata = (
            None if labels is None else np.unique(labels[rows], return_inverse=True)[1]
            for labels in (self.groups, self.strata)
        )
        return replace(self, n=rows.size, folds=folds, groups=groups, strata=strata, periods=())

    @property
    def n_training(self) -> int:
        """How many units train in a holdout, or before the first origin."""
        return min(max(round(self.train_size * self.n_units), 1), self.n_units - 1)

    def scheme(self) -> splits.SplitScheme:
        """The splits."""
        rows = Strata.single(self.n)
        if self.folds is not None:
            return splits.GivenFolds(rows, len(self.folds), self.folds)
        scheme = self._of_units()
        if self.repeats > 1:
            scheme = splits.Repeated(scheme.strata, scheme.count * self.repeats, scheme)
        if self.groups is None:
            return scheme
        groups = Clusters(self.groups, tuple(range(self.n_units)))
        return splits.Grouped(rows, scheme.count, scheme, groups)

    def _of_units(self) -> splits.SplitScheme:
        n = self.n_units
        if n < 2:
            raise SampleError("One row or group is left, which cannot be split. Give more data.")
        units = Strata.single(n)
        if self.strata is not None:
            units = Strata(tuple(members_of(self._strata_of_units(self.strata))), n)
        n_training = self.n_training
        if self.method.startswith("boot"):
            return splits.OutOfBag(units, self.count)
        if self.method == "holdout":
            return splits.Holdout(units, 1, n_training)
        if self.method == "rolling":
            return splits.RollingOrigin(units, min(self.count, n - n_training), n_training)
        if self.method == "loo" or self.count >= n:
            return splits.LeaveOneOut(units, n)
        return splits.Folds(units, self.count)

    def _strata_of_units(self, strata: Ints) -> Ints:
        """A group is in the stratum that has most of its rows."""
        if self.groups is None:
            return strata
        cells = pd.DataFrame({"group": self.groups, "stratum": strata}).value_counts(sort=False)
        commonest = cells.sort_values(kind="stable").reset_index().groupby("group").last()
        return commonest["stratum"].to_numpy()


def _in_order(periods: Clusters) -> tuple[Ints, Sequence[Any]]:
    """Their codes and labels, with times in the order of time and not of their text."""
    if not all(isinstance(label, date | timedelta) for label in periods.labels):
        return periods.codes, periods.labels
    order = as_column("groups", list(periods.labels)).values.argsort()
    return order.argsort()[periods.codes], [periods.labels[j] for j in order]


def _dates_of_rows(frame: ModelFrame) -> Any:
    """The index, or else a predictor, if it has rising dates. Without one, others get a warning."""
    dates = list(dates_in(frame.to_pandas()))
    for name, values in dates:
        if pd.Index(as_column(name, values).values).dropna().is_monotonic_increasing:
            return values.array
    if dates:
        warn(
            f"method='rolling' predicts each row from those above it, but they are not in the "
            f"order of {dates[0][0]}. If that is the time, sort by it, or pass it as groups=."
        )
    return ()


def _check_compatible(method: str, arguments: Mapping[str, Any]) -> None:
    given = [name for name, value in arguments.items() if value is not None]
    for name in given:
        if method not in _SUITS[name]:
            raise ValueError(
                f"{name}= cannot be used with method={method!r}. Leave it out, or use "
                f"method={_SUITS[name][0]!r}."
            )
    if "folds" in given and len(given) > 1:
        raise ValueError(f"folds= fixes the splits, so {given[1]}= cannot act. Give only one.")


def _read_train_size(size: Any, method: str, n: int) -> float:
    if size is None:
        return _TRAIN_SIZES[method]
    if checks.is_number(size) and 0 < size < 1:
        return float(size)
    if checks.is_number(size) and 1 <= size < n and size % 1 == 0:
        return size / n
    raise ValueError(
        f"train_size={shown(size)} cannot be used. Give a proportion between 0 and 1, or a whole "
        f"number from 1 to {n - 1}."
    )


def _read_folds(folds: Any, frame: ModelFrame, groups: Ints | None) -> tuple[Ints, ...]:
    """From a label for each row, or from lists of positions in the user's data."""
    if checks.is_number(folds):
        raise TypeError(f"folds={folds} is a number. Pass it as K=, or give a label for each row.")
    folds = list(folds.values()) if isinstance(folds, Mapping) else folds
    if not (isinstance(folds, list | tuple) and any(map(pd.api.types.is_list_like, folds))):
        held_out = members_of(Clusters.of_frame(folds, frame, "folds").codes)
    else:
        n_given = frame.n_given or len(frame)
        held_out = [np.flatnonzero(np.isin(frame.rows, _positions(f, n_given))) for f in folds]
    held_out = [fold for fold in held_out if fold.size]
    if not held_out or any(fold.size == len(frame) for fold in held_out):
        raise ValueError(
            "folds= holds out none of the model's rows, or all of them at once. Give the "
            "positions of the rows to hold out in each fold."
        )
    if groups is not None:
        sizes = np.bincount(groups)
        if any(sizes[np.unique(groups[fold])].sum() > fold.size for fold in held_out):
            raise ValueError(
                "folds= puts rows of one of the groups= on both sides of a split. Leave folds out."
            )
    return tuple(held_out)


def _positions(fold: Any, n: int) -> Ints:
    positions = np.asarray(fold)
    is_whole = positions.dtype.kind in "iu" or not positions.size
    if not (is_whole and positions.ndim == 1 and ((positions >= 0) & (positions < n)).all()):
        raise ValueError(
            f"folds= has the entry {shown(fold)}. Give each fold as a list of the positions to "
            f"hold out, from 0 to {n - 1}, as the data has {counted(n, 'row')}."
        )
    return positions


def _joined(groups: Ints, copies: Ints) -> Ints:
    """Groups that share copies become one, as those of a cluster bootstrap must."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    group_of_first = groups[np.unique(copies, return_index=True)[1]][copies]
    links = coo_array((np.ones(groups.size), (groups, group_of_first)), (groups.max() + 1,) * 2)
    return connected_components(links.tocsr(), directed=False)[1].astype(np.int64)[groups]
