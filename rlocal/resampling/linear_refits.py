"""Statistics of a linear model's refits, all missing for a resample that loses a column."""

from collections.abc import Callable
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Array, Floats, Ints
from rlocal._support.frozen import PortablePartial
from rlocal._support.messages import SampleError, quietly
from rlocal.frames.frame import ModelFrame
from rlocal.regression.linear import LinearFit
from rlocal.resampling.linear_models import LinearModel
from rlocal.resampling.schemes import ResponseScheme, Scheme
from rlocal.resampling.statistic import Statistic


class AllCoefficients(LinearModel):
    """The coefficients."""

    @override
    def of_counts(self, counts: Array) -> Floats:
        t = super().of_counts(counts)
        t[np.isnan(t[:, self.kept]).any(axis=1)] = np.nan
        return t


class OfRefits(Statistic):
    """A function of the refitted model, whose terms keep what they learnt from all the rows."""

    def __init__(self, fit: LinearFit, function: Callable[[Any], Floats], names: list[str]) -> None:
        self.fit, self.function = fit, PortablePartial(function)
        self.n, self.names = len(fit.frame), names

    def _of(self, frame: ModelFrame, rows: Ints) -> Floats:
        with quietly():
            try:
                refit = self.fit.refitted(frame, rows)
            except SampleError:
                return np.full(len(self.names), np.nan)
        if refit.rank < self.fit.rank:
            return np.full(len(self.names), np.nan)
        if (values := self.function(refit)).size != len(self.names):
            raise ValueError(
                f"f gave {len(self.names)} values for the fit, and {values.size} for a refit. "
                "Return the same number each time."
            )
        return values

    @override
    def of_rows(self, rows: Ints) -> Floats:
        return self._of(self.fit.frame.keeping(rows), rows)

    @override
    def replicate(self, scheme: Scheme, resample: Any) -> Floats:
        if isinstance(scheme, ResponseScheme):
            return self._of(self.fit.frame.with_response(resample), np.arange(self.n))
        return super().replicate(scheme, resample)
