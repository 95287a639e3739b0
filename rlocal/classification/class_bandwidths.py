"""Selectors for the bandwidths of one class's joint density."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings
from rlocal._support.messages import SampleError
from rlocal.bandwidths.copied_rows import original_rows
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.bandwidths.normal_reference import Silverman
from rlocal.bandwidths.product_selectors import GivenBandwidths
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.selector import Selection, Selector
from rlocal.bandwidths.univariate import EachVariable
from rlocal.bandwidths.variable_kernels import KernelTypes, variable_kernels
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.vectors import as_numbers

_SILVERMAN = EachVariable(Silverman(), "nrd0")


class ClassSample(NamedTuple):
    """One class's predictors, as `columns` and as kernel `data`, and those of all the classes."""

    label: Any
    columns: Sequence[Column]
    data: KernelData
    pooled: Sequence[Column]
    response: Column

    @classmethod
    def of(cls, predictors: Sequence[Column], response: Column, code: int) -> "ClassSample":
        """The rows at which the response has this code."""
        is_member = response.codes == code
        columns = [column.take(is_member) for column in predictors]
        kernels, _ = variable_kernels(columns, KernelTypes(), for_density=True)
        return cls(
            response.levels[code], columns, KernelData(kernels, columns), predictors, response
        )

    def selection(self, bandwidths: Mapping[str, Any], findings: Findings = ()) -> Selection:
        """Bandwidths by name. A factor that has none gets one that adds 1 to each level's count."""
        # Another level then has 1 / (n + 1) of the weight of a row's own.
        add_one = np.log1p(self.data.n)
        in_order = [
            bandwidths[kernel.name] if kernel.name in bandwidths else kernel.bandwidth(add_one)
            for kernel in self.data.kernels
        ]
        checked = GivenBandwidths(as_numbers("bw", in_order), "bw").select(self.data)
        return Selection(checked.bandwidths, findings)

    @property
    def numbers(self) -> dict[str, SampleSummary]:
        """The class's numeric predictors."""
        return {c.name: SampleSummary(c.values) for c in self.columns if not c.is_factor}

    def matrix_selection(self, H: Floats, of_factors: Mapping[str, float]) -> Selection:
        """The `numbers`' matrix, widened with each factor's squared bandwidth on its diagonal."""
        sds = dict(zip(self.numbers, np.sqrt(H.diagonal()), strict=True))
        matrix = np.diag(self.selection({**of_factors, **sds}).bandwidths ** 2)
        numeric = self.data.order[: len(H)]
        matrix[np.ix_(numeric, numeric)] = H
        return Selection(matrix)


@dataclass(frozen=True)
class WithinClass:
    """A one-variable selector for each numeric predictor, applied to the class's values."""

    selector: EachVariable = _SILVERMAN

    def select(self, data: ClassSample) -> Selection:
        """A predictor that is constant within the class takes its spread from all the rows."""
        samples = {
            own.name: SampleSummary((pooled if own.is_constant else own).values)
            for own, pooled in zip(data.columns, data.pooled, strict=True)
            if not own.is_factor
        }
        selection = self.selector.select(samples)
        by_name = dict(zip(samples, selection.bandwidths, strict=True))
        return data.selection(by_name, selection.findings)


@dataclass(frozen=True)
class Jointly:
    """A product kernel's selector, such as cross-validation, applied to the class's rows."""

    selector: Selector[KernelData]

    def select(self, data: ClassSample) -> Selection:
        """Its bandwidths, without its findings."""
        return Selection(self.selector.select(data.data).bandwidths)


@dataclass(frozen=True, eq=False)
class WithMatrix:
    """A bandwidth matrix for the numeric predictors, chosen from the class's rows."""

    selector: Selector[Mapping[str, SampleSummary]]

    def select(self, data: ClassSample) -> Selection:
        """The matrix, with the selector's findings."""
        if not data.numbers:
            return data.selection({})
        H, findings, _ = self.selector.select(data.numbers)
        if len(H) != len(data.numbers):
            raise SampleError("A predictor is constant. Leave it out, and out of the matrix too.")
        return data.matrix_selection(H, {})._replace(findings=findings)


@dataclass(frozen=True, eq=False)
class HeldMatrices:
    """Each class's matrix, labelled by predictor, and any bandwidths `of_factors` by class."""

    matrices: Mapping[Any, pd.DataFrame]
    of_factors: Mapping[Any, Mapping[str, float]] = field(default_factory=dict)

    def select(self, data: ClassSample) -> Selection:
        """The part for the predictors that vary, whatever the class's rows."""
        names = list(data.numbers)
        H = self.matrices[data.label].loc[names, names].to_numpy(float)
        return data.matrix_selection(H, self.of_factors.get(data.label, {}))


@dataclass(frozen=True)
class WithoutCopies:
    """For cross-validation. Copies of a row show more clearly in whole rows than in one class's."""

    selector: Selector[ClassSample]

    def select(self, data: ClassSample) -> Selection:
        """The selector's bandwidths for the first of each set of copies."""
        rows = original_rows([column.values for column in (*data.pooled, data.response)])
        if rows is not None:
            response = data.response.take(rows)
            code = response.levels.index(data.label)
            if response.counts[code] > 1:
                data = ClassSample.of([each.take(rows) for each in data.pooled], response, code)
        return self.selector.select(data)


@dataclass(frozen=True, eq=False)
class HeldBandwidths:
    """An earlier fit's, by class and then by name, as a predictor may be constant in a resample."""

    bandwidths: Mapping[Any, Mapping[str, float]]

    def select(self, data: ClassSample) -> Selection:
        """The same, whatever the class's rows."""
        return data.selection(self.bandwidths[data.label])
