"""A predictor's values split by class, where a row may have a count or a sampling weight."""

from typing import Any, NamedTuple

import numpy as np

from rlocal._support.arrays import Array, Floats, members_of
from rlocal._support.limits import check_size
from rlocal._support.messages import SampleError, counted
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.vectors import as_weights
from rlocal.models.case_weights import are_counts


class Cases(NamedTuple):
    """A class's values of one predictor, and how many cases each stands for if not just one.

    Sampling weights are `counts` that are floats, and average 1 over all the rows.
    """

    values: Floats
    counts: Array | None = None

    @property
    def weights(self) -> Floats | None:
        """Any sampling weights."""
        return self.counts if self.counts is not None and self.counts.dtype.kind == "f" else None

    @property
    def size(self) -> float:
        """The number of cases, or their weight."""
        return self.values.size if self.counts is None else self.counts.sum().item()

    @property
    def n_observed(self) -> int:
        """The number of cases that were seen."""
        return int(self.size) if self.weights is None else self.values.size

    @property
    def total(self) -> float:
        """The sum over the cases."""
        return float(self.values.sum() if self.counts is None else self.values @ self.counts)

    @property
    def sd(self) -> float:
        """Their standard deviation, which is exactly 0 for a constant."""
        if self.counts is None:
            return SampleSummary(self.values).sd
        kind: Any = {"fweights" if self.weights is None else "aweights": self.counts}
        return float(np.cov(self.values - self.values[0], **kind)) ** 0.5

    def one_by_one(self) -> Floats:
        """A value for each case that was seen."""
        if self.counts is None or self.weights is not None:
            return self.values
        check_size(
            self.n_observed, "weights count {} cases in a class", "Use usekernel=False", 10**8
        )
        return np.repeat(self.values, self.counts)


class Classes:
    """The `sizes` of the response's levels, and the `labels` of those that have cases."""

    def __init__(self, response: Column, counts: Array | None) -> None:
        if not response.is_factor:
            raise ValueError(
                f"The response {response.name!r} is numeric, but classes are needed. "
                f"Write factor({response.name}) in the formula, or convert it to a category."
            )
        if counts is not None:
            is_whole = are_counts(as_weights("weights", counts, counts.size))
            counts = counts.astype(np.int64) if is_whole else counts / counts[counts > 0].mean()
        self.name = response.name
        self.sizes = np.bincount(response.codes, counts, len(response.levels)).astype(float)
        self.labels = [response.levels[code] for code in np.flatnonzero(self.sizes)]
        self._counts, self._codes = counts, response.codes
        self._rows = members_of(response.codes)
        if counts is not None:
            self._rows = [rows[counts[rows] > 0] for rows in self._rows if counts[rows].any()]

    def totals(self, values: Floats) -> Floats:
        """Each class's sum of the values that are not missing."""
        terms = np.nan_to_num(values) if np.isnan(values.min()) else values
        terms = terms if self._counts is None else terms * self._counts
        return np.bincount(self._codes, terms, self.sizes.size).astype(float)[self.sizes > 0]

    def split(self, column: Column, fewest: int) -> list[Cases]:
        """Each class's values that are not missing. It needs the `fewest` cases at least."""
        samples = []
        for label, rows in zip(self.labels, self._rows, strict=True):
            values = column.values[rows]
            if np.isnan(values.min()):
                rows = rows[~np.isnan(values)]
                values = column.values[rows]
            sample = Cases(values, None if self._counts is None else self._counts[rows])
            if sample.n_observed < fewest:
                error = SampleError(
                    f"The class {label!r} has {counted(sample.n_observed, 'row')} with a value of "
                    f"{column.name!r}, and needs {fewest} for its distribution. Drop that class, "
                    "merge it with another, or leave the column out."
                )
                error.level = self.name, label
                raise error
            samples.append(sample)
        return samples
