"""The results of ``npcdensbw``, ``npcdistbw`` and ``npudistbw``."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Floats
from rlocal.bandwidths.conditional_cv import ConditionalLikelihood
from rlocal.bandwidths.criteria import Criterion
from rlocal.bandwidths.distribution_cv import DistributionCriterion
from rlocal.bandwidths.product_selectors import ScaleFactors
from rlocal.densities.conditional_models import ConditionalModel, DistributionModel
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.ports.np import printing
from rlocal.ports.np.bandwidths import Bandwidths


@dataclass(frozen=True, eq=False, repr=False)
class _AllVariables(Bandwidths):
    """Bandwidths for the responses and then any regressors."""

    model: ConditionalModel  # type: ignore[assignment]
    n_grid: int | None = 100

    _FOR_DENSITY = True

    @cached_property
    @override
    def criterion(self) -> Criterion:
        data = self.model.estimator.data
        if isinstance(self.model, DistributionModel):
            return DistributionCriterion(data, self.n_grid)
        return ConditionalLikelihood(data)

    @property
    @override
    def settings(self) -> dict[str, Any]:
        of_the_call = ("formula", "data", "subset", "na_action", "bws", "bandwidth_compute")
        return {k: value for k, value in self.recipe.keywords.items() if k not in of_the_call}


class DistributionBandwidths(_AllVariables):
    """The result of `npudistbw`.

    Attributes
    ----------
    bw : ndarray
        One bandwidth for each variable, in formula order.
    fval : float
        The least-squares criterion.
    """

    @override
    def report(self) -> Report:
        return replace(super().report(), title="Kernel distribution bandwidths")


class ConditionalBandwidths(_AllVariables):
    """The result of `npcdensbw` or `npcdistbw`.

    Attributes
    ----------
    xbw, ybw : ndarray
        The bandwidths of the regressors and of the responses, in formula order.
    bw : ndarray
        All of them as ``bws=`` takes them, with the responses first.
    fval : float
        The leave-one-out log likelihood of a density, or the squared error of a distribution.
    """

    @property
    def _k(self) -> int:
        return self.model.estimator.data.n_responses

    @cached_property
    def _all(self) -> _AllVariables:
        return _AllVariables(self.model, self.bwmethod, self.n_grid)

    @property
    def xbw(self) -> Floats:
        """The regressors' bandwidths."""
        return self.bw[self._k :]

    @property
    def ybw(self) -> Floats:
        """The responses' bandwidths."""
        return self.bw[: self._k]

    @property
    @override
    def xnames(self) -> list[str]:
        """The regressors' names."""
        return self._all.xnames[self._k :]

    @property
    def ynames(self) -> list[str]:
        """The responses' names."""
        return self._all.xnames[: self._k]

    @property
    def sfactor(self) -> dict[str, Floats]:
        """The bandwidths of "x" and "y", free of the spread and of the number of rows."""
        factors = self.bw / ScaleFactors.units(self.model.estimator.data)
        return {"x": factors[self._k :], "y": factors[: self._k]}

    @override
    def tidy(self) -> pd.DataFrame:
        """Each `term` with its `bandwidth`, and np's `scale_factor` or `lambda_max`."""
        return self._all.tidy()

    @override
    def plot(
        self, ax: Any = None, *, which: str | Sequence[str] | None = None, **style: Any
    ) -> Any:
        """Draw the criterion against each bandwidth, or those named by `which`."""
        method = "cv.ls" if isinstance(self.model, DistributionModel) else "cv.ml"
        return replace(self._all, bwmethod=method).plot(ax, which=which, **style)

    @override
    def printed(self, heading: str, facts: dict[str, str], of_bandwidths: bool = False) -> str:
        k, specification = self._k, self.model.specification
        sides = f"({k} dependent variable(s), and {self.xbw.size} explanatory variable(s))"
        texts = [[text] for text in self.texts()]
        rows = "\n".join(
            layout.matrix([f"{side}. Var. Bandwidth(s):"], names, own)
            for side, names, own in (
                ("Dep", self.ynames, texts[:k]),
                ("Exp", self.xnames, texts[k:]),
            )
        )
        lines = "\n".join(f"{label}: {value}" for label, value in facts.items())
        kinds = [column.kind for column in self.frame.predictors]
        kernels = printing.two_sided_blocks(
            (kinds[k:], specification.kernels),
            (kinds[:k], specification.response_kernels),
            of_bandwidths,
        )
        return f"\n{heading}\n{sides}\n\n{rows}\n\n{lines}\n\n{kernels}\n"

    @property
    def _subject(self) -> str:
        is_density = not isinstance(self.model, DistributionModel)
        return f"Conditional {'density' if is_density else 'distribution'}"

    @override
    def __repr__(self) -> str:
        size = f"{len(self.frame)} observations, {self.bw.size} variable(s)"
        facts, first = dict(self._all.report().facts), "Bandwidth Selection Method"
        del facts["Observations"]
        facts = {first: facts[first]} | facts
        return self.printed(f"{self._subject} data ({size})", facts, of_bandwidths=True)

    @override
    def report(self) -> Report:
        report, specification = self._all.report(), self.model.specification
        table = report.tables["Bandwidths"]
        is_response = (np.arange(self.bw.size) < self._k).tolist()
        table["Kernel"] = [
            printing.kernel_name(
                column.kind, specification.response_kernels if own else specification.kernels, own
            )
            for column, own in zip(self.frame.predictors, is_response, strict=True)
        ]
        table.insert(0, "Role", np.where(is_response, "Dependent", "Explanatory"))
        return Report(f"{self._subject} bandwidths", report.facts, {"Bandwidths": table})
