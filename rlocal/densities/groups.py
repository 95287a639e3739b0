"""One kernel density estimate for each group."""

from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Bools, Floats, Ints, members_of
from rlocal._support.findings import Findings, InPart
from rlocal._support.limits import check_size
from rlocal._support.messages import concerning, counted, listed, warn
from rlocal.bandwidths.univariate import held_cautions
from rlocal.densities.band_limits import BandInputs
from rlocal.densities.bands import HasDensityBands, stacked
from rlocal.densities.formula_frame import DensityFrame
from rlocal.densities.model import (
    QUARTILES,
    DensitySpecification,
    KernelDensityModel,
    ZeroWeightsLeftOut,
)
from rlocal.frames.columns.column import Column, as_factor, conform
from rlocal.frames.columns.levels import match_labels
from rlocal.frames.formula.interactions import interact
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.model import Specification
from rlocal.random.stream import drawing_from, stream_for

_MOST_GROUPS, _MOST_FINDINGS = 1000, 5


@dataclass(frozen=True, eq=False)
class DensityByGroup(Specification):
    """The density of the other variables within each group of a frame's last `n_factors`.

    Attributes
    ----------
    each : DensitySpecification
        For every group, unless it has one of its `own`, by label.
    """

    each: DensitySpecification
    n_factors: int = 1
    own: Mapping[Any, DensitySpecification] = field(default_factory=dict)

    @override
    def fit(self, frame: ModelFrame) -> "GroupedDensityModel":
        grouping = _combined(frame, self.n_factors)
        members = members_of(grouping.codes)
        if len(members) < len(grouping.levels):
            grouping = grouping.without_unused_levels()
        remedy = "Merge them, or cut a numeric variable into intervals"
        check_size(len(grouping.levels), f"{grouping.name!r} has {{}} groups", remedy, _MOST_GROUPS)
        ungrouped: ModelFrame
        if isinstance(frame, DensityFrame):
            ungrouped = frame.without_groups()
        else:
            ungrouped = replace(frame, predictors=frame.predictors[: -self.n_factors])
        models, cautioned = {}, {}
        for label, rows in zip(grouping.levels, members, strict=True):
            with in_group(grouping, label), held_cautions() as cautions:
                models[label] = self.own.get(label, self.each).fit(ungrouped.keeping(rows))
            if cautions:
                cautioned[label] = cautions[0]
        if cautioned:
            (first, caution), *others = cautioned.items()
            likewise = f", and likewise in {counted(len(others), 'more group')}" * bool(others)
            warn(f"{caution} That is in the group {first!r}{likewise}.")
        return GroupedDensityModel(
            frame, grouping, models, specification=self, findings=findings_by_group(models)
        )


@dataclass(frozen=True, eq=False, repr=False)
class GroupedDensityModel(HasDensityBands):
    """A mapping from each group's label to its estimate."""

    specification: DensityByGroup = field(kw_only=True)
    grouping: Column
    _models: Mapping[Any, KernelDensityModel]

    def __getitem__(self, label: Any) -> Any:
        (position,) = match_labels([label], list(self._models))
        if position < 0:
            raise KeyError(f"There is no group {label!r}. The groups are {listed(self._models)}.")
        return list(self._models.values())[position]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    @property
    def groups(self) -> dict[Any, Any]:
        """Each group's estimate."""
        return dict(self._models)

    def keys(self) -> KeysView[Any]:
        """The groups' labels, as for a dict."""
        return self._models.keys()

    def items(self) -> ItemsView[Any, Any]:
        """The labels and estimates, as for a dict."""
        return self._models.items()

    @property
    def _first(self) -> KernelDensityModel:
        return next(iter(self._models.values()))

    @property
    def _labels(self) -> pd.Index:
        return pd.Index(self._models, name=self.grouping.name)

    @property
    def kernel(self) -> str:
        """The kernel's name."""
        return self._first.kernel

    @property
    def names(self) -> list[str]:
        """The names of the variables, without the groups."""
        return self._first.names

    @property
    def n(self) -> pd.Series:
        """The size of each group."""
        return pd.Series([model.n for model in self._models.values()], self._labels, name="n")

    @property
    def bw(self) -> pd.Series | pd.DataFrame:
        """Each group's bandwidth."""
        bandwidths = [model.bw for model in self._models.values()]
        if len(self.names) > 1:
            return pd.DataFrame(bandwidths, self._labels, self.names)
        return pd.Series(bandwidths, self._labels, name="bw")

    @property
    def H(self) -> dict[Any, Floats]:
        """Each group's bandwidth matrix."""
        return {label: model.H for label, model in self.items()}

    @property
    @override
    def tuned_specification(self) -> DensityByGroup:
        area = self.specification.each.area  # a group's total weight may vary between resamples
        own = {label: replace(fit.tuned_specification, area=area) for label, fit in self.items()}
        return replace(self.specification, own=own)

    def _has_groups(self, rows: Rows) -> bool:
        return len(rows.predictors) == len(self.frame.predictors)

    @override
    def knows_levels_of(self, rows: Rows) -> Bools:
        if not self._has_groups(rows):
            return np.ones(len(rows), bool)
        grouping = _grouping(rows, self.specification.n_factors)
        is_known = match_labels(grouping.levels, self.grouping.levels) >= 0
        return np.append(is_known, True)[grouping.codes]

    def _by_group(self, method: Callable[[KernelDensityModel, Rows], Floats], rows: Rows) -> Floats:
        """Each row in its own group or, if the rows have no groups, a column for each group."""
        if not self._has_groups(rows):
            # A resample may lack one of the groups that it was tuned for.
            models = map(self._models.get, self.specification.own or self._models)
            missing = np.full(len(rows), np.nan)
            return np.column_stack([missing if m is None else method(m, rows) for m in models])
        values = np.full(len(rows), np.nan)
        for model, (members, own) in zip(self._models.values(), self._split(rows), strict=True):
            if members.size:
                values[members] = method(model, own)
        return values

    def _split(self, rows: Rows) -> Iterator[tuple[Ints, Rows]]:
        """For each group, the positions of its rows, and those rows without their labels."""
        n_factors = self.specification.n_factors
        codes = conform(_grouping(rows, n_factors).to_pandas(), self.grouping).codes
        ungrouped = Rows(rows.predictors[:-n_factors], rows.index)
        order = np.argsort(codes, kind="stable")
        for start, stop in pairwise(codes[order].searchsorted(np.arange(len(self) + 1))):
            members = order[start:stop]
            yield members, ungrouped.select(members)

    @override
    def band_rows(self, newdata: Any) -> Rows:
        """Points without a group are repeated for each, whose label comes first in the index."""
        given = None if newdata is None else self.rows_of(newdata)
        if given is not None and self._has_groups(given):
            return given
        parts = [model.band_rows(given) for model in self._models.values()]
        rows = stacked(parts)
        first_rows = [members[0] for members in members_of(self.grouping.codes)]
        like = np.repeat(first_rows, list(map(len, parts)))
        factors = self.frame.select(like).predictors[-self.specification.n_factors :]
        labels = pd.Index(self.grouping.take(like).to_pandas(), name=self.grouping.name)
        levels = map(rows.index.get_level_values, range(rows.index.nlevels))
        return Rows(rows.predictors + factors, pd.MultiIndex.from_arrays([labels, *levels]))

    @override
    def band_inputs(self, rows: Rows, clusters: Ints | None) -> list[BandInputs]:
        inputs = []
        groups = zip(self.items(), members_of(self.grouping.codes), self._split(rows), strict=True)
        for (label, model), members, (positions, own) in groups:
            with in_group(self.grouping, label):
                (each,) = model.band_inputs(own, None if clusters is None else clusters[members])
            inputs.append(replace(each, positions=positions))
        return inputs

    def _labelled(self, values: Floats, rows: Rows, name: str) -> pd.Series | pd.DataFrame:
        if values.ndim == 1:
            return pd.Series(values, rows.index, name=name)
        return pd.DataFrame(values, rows.index, list(self.specification.own or self._models))

    @override
    def log_density(self, rows: Rows) -> Floats:
        return self._by_group(KernelDensityModel.log_density, rows)

    @override
    def predict(self, newdata: Any = None) -> pd.Series | pd.DataFrame:
        """The density of each row's own group or, if `newdata` has no groups, a column for each."""
        rows = self.rows_of(newdata)
        return self._labelled(np.exp(self.log_density(rows)), rows, "density")

    def cdf(self, newdata: Any = None) -> pd.Series | pd.DataFrame:
        """Like `predict`, for the distribution function."""
        rows = self.rows_of(newdata)
        probabilities = self._by_group(KernelDensityModel.probability_below, rows)
        return self._labelled(probabilities, rows, "cdf")

    def quantile(self, probs: Any = QUARTILES) -> pd.DataFrame:
        """The quantiles, with a column for each group."""
        probs = np.atleast_1d(probs)
        return pd.DataFrame({label: model.quantile(probs) for label, model in self.items()})

    def hdr(self, prob: Any = 0.95) -> pd.Series | pd.DataFrame:
        """Each group's height above which `prob` lies. For several, a column for each group."""
        heights = {label: model.hdr(prob) for label, model in self.items()}
        if np.ndim(prob):
            return pd.DataFrame(heights)
        return pd.Series(heights.values(), self._labels, name="height")

    def hdr_intervals(self, prob: Any = 0.95) -> pd.DataFrame:
        """The intervals of each group's highest-density regions, after a column of labels."""
        return self.stacked([model.hdr_intervals(prob) for model in self._models.values()])

    def sample(self, size: int, *, seed: int | None = None) -> pd.DataFrame:
        """Draw `size` rows from each group's estimate, after a column of labels."""
        with drawing_from(stream_for(seed)):
            draws = [model.sample(size) for model in self._models.values()]
        return self.stacked([pd.DataFrame(each, columns=self.names) for each in draws])

    def stacked(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        """A table for each group, one below another and after a column of labels."""
        table = pd.concat(tables, keys=range(len(self)))
        labels = self.grouping.labelled(table.index.get_level_values(0).to_numpy())
        name = self.grouping.name
        table.insert(0, f"{name}_group" if name in table else name, labels)
        return table.reset_index(drop=True)


def in_group(grouping: Column, label: Any) -> AbstractContextManager[None]:
    """Begin any error about the data with the group that it is about."""
    return concerning(f"In the group {label!r} of {grouping.name!r}: ", (grouping.name, label))


def findings_by_group(models: Mapping[Any, KernelDensityModel]) -> Findings:
    """Those of the first few groups that have any, each with its label. Weights come once."""
    found = [(label, each) for label, model in models.items() for each in model.findings]
    of_weights = [each for _, each in found if isinstance(each, ZeroWeightsLeftOut)]
    found = [(label, each) for label, each in found if not isinstance(each, ZeroWeightsLeftOut)]
    listed_ones = [
        InPart(f"In the group {label!r}", each) for label, each in found[:_MOST_FINDINGS]
    ]
    others = len({label for label, _ in found[_MOST_FINDINGS:]})
    rest = [f"The like holds in {counted(others, 'more group')}: see each one's summary."]
    return (*of_weights[:1], *listed_ones, *rest[:others])


def _grouping(rows: Rows, n_factors: int) -> Column:
    """The last predictors as one factor, with only the levels that occur."""
    return _combined(rows, n_factors).without_unused_levels()


def _combined(rows: Rows, n_factors: int) -> Column:
    factors = [
        [column if column.is_factor else as_factor(column.name, column.to_pandas())]
        for column in rows.predictors[-n_factors:]
    ]
    (combined,) = interact(factors)
    return combined
