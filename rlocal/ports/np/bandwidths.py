"""The results of ``npregbw`` and ``npudensbw``."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Floats, Ints, effective_size, read_only
from rlocal._support.messages import counted
from rlocal.bandwidths.criteria import Criterion
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.bandwidths.lengths import with_unit_column
from rlocal.bandwidths.product_selectors import GivenBandwidths, ScaleFactors
from rlocal.bandwidths.weighted_likelihood import density_criterion
from rlocal.densities.mixed_model import MixedDensityModel
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Updatable
from rlocal.plots import canvas
from rlocal.plots.effects import chosen_predictors
from rlocal.ports.np import printing
from rlocal.regression.kernel_cv import CopiedRows
from rlocal.regression.kernel_model import KernelRegressionModel
from rlocal.regression.weighted_cv import regression_criterion

_SMOOTHED_OUT = 5  # ranges: the weights across the data then differ by under 2%


@dataclass(frozen=True, eq=False, repr=False)
class Bandwidths(Updatable):
    """The bandwidths of a `model`, and the criterion that they are judged by."""

    model: KernelRegressionModel | MixedDensityModel
    bwmethod: str

    _FOR_DENSITY: ClassVar[bool] = False

    @cached_property
    @abstractmethod
    def criterion(self) -> Criterion:
        """What `bwmethod` minimises."""

    @property
    def bandwidth(self) -> Floats:
        """The bandwidths, in formula order."""
        return read_only(self.model.estimator.bandwidths)

    @property
    def bwscaling(self) -> bool:
        """Whether they were given as scale factors."""
        return isinstance(self.model.specification.bandwidth, ScaleFactors)

    @property
    def bw(self) -> Floats:
        """The same, or after ``bwscaling=True`` the scale factors."""
        given = self.model.specification.bandwidth
        return read_only(given.bandwidths) if isinstance(given, ScaleFactors) else self.bandwidth

    def texts(self) -> list[str]:
        """The bandwidths as they are printed. One in time has its unit."""
        pairs = zip(self.bandwidth, self.frame.predictors, strict=True)
        if self.bwtype != "fixed":
            return [layout.number(k) for k in self.bandwidth]
        return [layout.length(h, column, 7) for h, column in pairs]

    @cached_property
    def fval(self) -> float:
        """The criterion at these bandwidths."""
        return self._value_at(self.bandwidth)

    def _value_at(self, bws: Floats, is_rough: bool = False) -> float:
        if self._data.n < 2:
            return np.nan
        criterion = self.criterion.thinned() if is_rough else self.criterion
        return criterion.objective(criterion(self._data.precisions(bws)))

    @property
    def frame(self) -> FormulaFrame:
        """The rows that they are for."""
        return cast(FormulaFrame, self.model.frame)

    @property
    def rows(self) -> Ints:
        """The positions of those rows in the data."""
        return self.model.rows

    @property
    def _data(self) -> KernelData:
        return self.model.estimator.data

    @property
    def xnames(self) -> list[str]:
        """The variables' names."""
        return [column.name for column in self.frame.predictors]

    @property
    def bwtype(self) -> str:
        """Whether the bandwidths are "fixed", or numbers of neighbours."""
        return self._data.bwtype

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that say what these bandwidths are for."""
        kernels = self.model.specification.kernels._asdict()
        return {"bwmethod": self.bwmethod, "bwscaling": self.bwscaling, **kernels}

    @override
    def update(self, formula: str | None = None, **changes: Any) -> Self:
        """Choose again with some arguments changed, or with `bws` take those as they are."""
        if changes.get("bandwidth_compute"):
            changes = {"bws": None, "bwscaling": False} | changes
        elif "bws" in changes:
            changes = {"bandwidth_compute": changes["bws"] is None} | changes
        return super().update(formula, **changes)

    @override
    def outdated_by(self, changes: Mapping[str, Any]) -> Collection[str]:
        return ("ckertype",) if changes.get("kernel") is not None else ()

    @override
    def tidy(self) -> pd.DataFrame:
        """Each `term` with its `bandwidth`, and np's `scale_factor` or `lambda_max`."""
        units = np.array([variable.unit for variable in self._data.kernels])
        is_numeric = np.array([variable.kind == "numeric" for variable in self._data.kernels])
        is_scaled = is_numeric & (units > 0) & (self.bwtype == "fixed")
        table = pd.DataFrame({
            "term": self.xnames,
            "bandwidth": self.bandwidth.copy(),
            "scale_factor": self.bandwidth / np.where(is_scaled, units, np.nan),
            "lambda_max": np.where(is_numeric, np.nan, units),
        })  # fmt: skip
        return with_unit_column(table, self.frame.predictors) if self.bwtype == "fixed" else table

    @override
    def plot(
        self, ax: Any = None, *, which: str | Sequence[str] | None = None, **style: Any
    ) -> Any:
        """Draw the criterion against each bandwidth, with the others held.

        Parameters
        ----------
        ax : Axes or array of Axes, optional
        which : str or list of str, optional
            The variables to show.
        **style
            For the curves.
        """
        chosen = chosen_predictors(self.frame, which)
        axes = canvas.panels(ax, len(chosen), of=self.bw.size)
        look = canvas.styled(style, color=canvas.colour(0))
        method = "cv.ml" if self.bwmethod == "normal-reference" else self.bwmethod
        for panel, position in zip(axes, chosen, strict=True):
            bw, grid = self._around(position)
            grid = np.union1d(grid, bw) if grid.min() < bw < grid.max() else grid
            is_varied = np.arange(self.bw.size) == position
            if not self.frame.predictors[position].is_factor:
                canvas.plain_log_scale(panel)
            values = [
                self._value_at(np.where(is_varied, h, self.bandwidth), is_rough=True) for h in grid
            ]
            panel.plot(grid, values, **look)
            panel.axvline(bw, color=canvas.GREY, linestyle="--")
            is_time = self.frame.predictors[position].is_time and self.bwtype == "fixed"
            label = f"Bandwidth of {self.xnames[position]}{' (days)' * is_time}"
            canvas.label_axes(panel, label, method)
        return canvas.returned(axes)

    def _around(self, position: int) -> tuple[float, Floats]:
        """One bandwidth as it is drawn, and others to compare it with."""
        column, unit = self.frame.predictors[position], self._data.kernels[position].unit
        bw = float(self.bandwidth[position])
        if column.is_factor:
            return bw, np.linspace(0, 0.9 * unit if self._FOR_DENSITY else unit, 25)
        if self.bwtype != "fixed":
            return bw, np.unique(np.geomspace(1, np.unique(column.values).size - 1, 40).round())
        bw = min(bw, self._flat(position) or bw)
        typical = unit or bw
        return bw, np.geomspace(min(bw, typical) / 3, max(bw, typical) * 4, 40)

    def _flat(self, position: int) -> float:
        """The bandwidth from which a numeric variable is smoothed out."""
        span = float(np.ptp(self.frame.predictors[position].values))
        return _SMOOTHED_OUT * span / self._data.numeric[0].stretch

    def about_weights(self) -> dict[str, str]:
        """A line of a printout, if there are weights."""
        if (shares := self._data.weights) is not None:
            return {"Weights": f"sampling weights, as precise as {effective_size(shares):.0f} rows"}
        if self.recipe is None or "weights" not in self.recipe.keywords:
            return {}
        return {"Weights": f"counts, on {counted(np.unique(self.rows).size, 'row')}"}

    def _facts(self) -> dict[str, str]:
        is_given = isinstance(self.model.specification.bandwidth, GivenBandwidths)
        facts = {
            "Bandwidth Selection Method": "Manual" if is_given else printing.METHODS[self.bwmethod],
            "Formula": self.frame.formula,
            "Bandwidth Type": printing.TYPES[self.bwtype],
            **self.about_weights(),
        }
        if start := self.model.selection.start:
            achieved = f"{layout.number(self.fval)} (achieved on multistart {start})"
            facts["Objective Function Value"] = achieved
        return facts

    def printed(self, heading: str, facts: dict[str, str]) -> str:
        """The layout of np's printouts: a heading, the bandwidths, some facts and the kernels."""
        label, texts = "Bandwidth(s):", self.texts()
        if self.bwscaling:
            label, texts = "Scale Factor(s):", [layout.number(factor) for factor in self.bw]
        row = layout.matrix([label], self.xnames, ([text] for text in texts))
        lines = "\n".join(f"{label}: {value}" for label, value in facts.items())
        kinds = [column.kind for column in self.frame.predictors]
        kernels = printing.kernel_blocks(kinds, self.model.specification.kernels, self._FOR_DENSITY)
        return f"\n{heading}\n{row}\n\n{lines}\n\n{kernels}\n"

    @override
    def __repr__(self) -> str:
        data = "Data" if self._FOR_DENSITY else "Regression Data"
        heading = f"{data} ({self._data.n} observations, {self.bw.size} variable(s)):\n"
        return self.printed(heading, self._facts())

    @override
    def report(self) -> Report:
        stub = "Var. Name" if self._FOR_DENSITY else "Exp. Var. Name"
        table = self.tidy().set_index("term").rename_axis(stub).select_dtypes("number")
        table = table.map(lambda value: "" if np.isnan(value) else layout.number(value))
        table.columns = ["Bandwidth", "Scale Factor", "Lambda Max"]
        table["Bandwidth"] = self.texts()
        table = table.loc[:, (table != "").any()]
        kernels = self.model.specification.kernels
        table["Kernel"] = [
            printing.kernel_name(column.kind, kernels, self._FOR_DENSITY)
            for column in self.frame.predictors
        ]
        title = f"Kernel {'density' if self._FOR_DENSITY else 'regression'} bandwidths"
        facts = self.model.data_facts() | self._facts()
        return Report(title, facts, {"Bandwidths": table})


@dataclass(frozen=True, eq=False, repr=False)
class RegressionBandwidths(Bandwidths):
    """The result of `npregbw`.

    Attributes
    ----------
    bw : ndarray
        One bandwidth for each regressor, in formula order.
    fval : float
        The criterion at `bw`.
    regtype, bwmethod : str
        The estimator and the criterion.
    """

    model: KernelRegressionModel
    regtype: str

    @cached_property
    @override
    def criterion(self) -> Criterion:
        estimator, selection = self.model.estimator, self.model.selection
        joins = not selection.start or any(isinstance(f, CopiedRows) for f in selection.findings)
        return regression_criterion(estimator.data, estimator.degree, self.bwmethod, joins)

    @property
    @override
    def settings(self) -> dict[str, Any]:
        return {"regtype": self.regtype} | super().settings

    @override
    def _facts(self) -> dict[str, str]:
        return {"Regression Type": printing.ESTIMATORS[self.regtype]} | super()._facts()

    @override
    def report(self) -> Report:
        notes = []
        for j, column in enumerate(self.frame.predictors):
            kernel, bw = self._data.kernels[j], self.bandwidth[j]
            if column.is_factor:  # Wang and van Ryzin's kernel, with its polynomial, is never flat
                is_flat = bw >= 0.999 * kernel.unit and not kernel.polynomial
            else:
                is_flat = bw >= self._flat(j) and self.bwtype == "fixed"
            if is_flat:
                is_line = self.regtype == "ll" and not column.is_factor
                effect = "is linear in it" if is_line else "does not depend on it"
                notes.append(f"{column.name} is smoothed out: the fit {effect}.")
        return replace(super().report(), notes=tuple(notes))


@dataclass(frozen=True, eq=False, repr=False)
class DensityBandwidths(Bandwidths):
    """The result of `npudensbw`.

    Attributes
    ----------
    bw : ndarray
        One bandwidth for each variable, in formula order.
    fval : float
        As in np, higher is better: the leave-one-out log likelihood, or minus the least-squares
        criterion.
    """

    model: MixedDensityModel

    _FOR_DENSITY = True

    @cached_property
    @override
    def criterion(self) -> Criterion:
        return density_criterion(self._data, "cv.ls" if self.bwmethod == "cv.ls" else "cv.ml")
