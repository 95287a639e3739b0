"""The groups within which rows are resampled."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats, Ints, members_of
from rlocal._support.messages import shown
from rlocal.frames.clusters import Clusters
from rlocal.frames.columns.column import as_factor
from rlocal.frames.columns.tables import NamedColumns, paired
from rlocal.frames.columns.vectors import check_complete
from rlocal.frames.frame import ModelFrame


@dataclass(frozen=True, eq=False)
class Strata:
    """The rows of each group, in the order of the groups' levels."""

    members: tuple[Ints, ...]
    n: int

    @classmethod
    def single(cls, n: int) -> "Strata":
        """One group of all the rows."""
        return cls((np.arange(n),), n)

    @classmethod
    def of(cls, strata: Any, data: Any, n: int, rows: Ints | None = None) -> "Strata":
        """From a column's name, or a label for each of the `n` rows, of which `rows` are in use."""
        if strata is None:
            return cls.single(n if rows is None else rows.size)
        if isinstance(strata, str):
            strata = NamedColumns("data", data)[strata].array
        factor = as_factor("strata", paired("strata", strata, data, n))
        factor = factor if rows is None else factor.take(rows)
        check_complete("strata", factor.values)
        return cls(tuple(members_of(factor.codes)), factor.values.size)

    @classmethod
    def of_frame(cls, strata: Any, frame: ModelFrame) -> "Strata":
        """The same for a model's data."""
        labels = None if strata is None else frame.per_row("strata", strata).array
        return cls.of(labels, None, frame.n_given or len(frame), frame.rows)

    def of_clusters(self, clusters: Clusters) -> "Strata":
        """The same groups with whole clusters as their members."""
        labels = self.labels[clusters.order[clusters.starts]]
        is_astray = self.labels != labels[clusters.codes]
        if is_astray.any():
            raise ValueError(
                f"The cluster {shown(clusters.labels[clusters.codes[is_astray.argmax()]])} has "
                "rows in several strata, but clusters are drawn whole within strata. Give each a "
                "label of its own, or leave out strata=."
            )
        groups = members_of(labels)
        if len(groups) == clusters.count:
            raise ValueError(
                "Each stratum is one cluster, so every resample would be the data. Leave out "
                "strata=."
            )
        return Strata(tuple(groups), clusters.count)

    @property
    def are_several(self) -> bool:
        """Whether there is more than one group."""
        return len(self.members) > 1

    @cached_property
    def labels(self) -> Ints:
        """The number of each row's group."""
        labels = np.empty(self.n, np.int64)
        for number, group in enumerate(self.members):
            labels[group] = number
        return labels

    @cached_property
    def sizes(self) -> Ints:
        """The size of each row's group."""
        return np.bincount(self.labels)[self.labels]

    def argument(self, given: Any) -> Any:
        """What to keep of ``strata=``, to run again."""
        return given if given is None or isinstance(given, str) else self.labels

    def means(self, values: Floats) -> Floats:
        """The mean of each row's group."""
        return np.bincount(self.labels, values)[self.labels] / self.sizes
