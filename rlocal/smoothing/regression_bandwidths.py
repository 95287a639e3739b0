"""The bandwidths of a kernel regression, as a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal.bandwidth.regression_cv import Criterion
from rlocal.bandwidth.regressors import RegressionData
from rlocal.results import canvas, layout
from rlocal.results.base import Model
from rlocal.results.effects import chosen_predictors
from rlocal.results.report import Report
from rlocal.smoothing import np_layout

_SMOOTHED_OUT = 5  # ranges: the weights across the data then differ by under 2%


@dataclass(frozen=True, eq=False, repr=False)
class RegressionBandwidths(Model):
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

    bw: Floats
    regtype: str
    bwmethod: str
    _data: RegressionData
    _start: int | None  # the start that found `bw`, or None if it was given

    @cached_property
    def _criterion(self) -> Criterion:
        return Criterion(self._data, self.regtype == "ll", self.bwmethod)

    @cached_property
    def fval(self) -> float:
        """The criterion at these bandwidths."""
        return self._value_at(self.bw)

    def _value_at(self, bws: Floats) -> float:
        return self._criterion(self._data.rates(bws)) if self._data.n > 1 else np.nan

    @property
    def xnames(self) -> list[str]:
        """The regressors' names."""
        return [regressor.name for regressor in self._data.regressors]

    def update(self, formula: str | None = None, **changes: Any) -> Self:
        """Choose again with some arguments changed, or with `bws` take those as they are."""
        if changes.get("bandwidth_compute"):
            changes = {"bws": None} | changes
        elif "bws" in changes:
            changes = {"bandwidth_compute": changes["bws"] is None} | changes
        return super().update(formula, **changes)

    def tidy(self) -> pd.DataFrame:
        """Each `term` with its `bandwidth`, and np's `scale_factor` or `lambda_max`."""
        regressors = self._data.regressors
        units = np.array([regressor.unit for regressor in regressors])
        is_numeric = np.array([regressor.kind == "numeric" for regressor in regressors])
        return pd.DataFrame({
            "term": self.xnames,
            "bandwidth": self.bw,
            "scale_factor": self.bw / np.where(is_numeric & (units > 0), units, np.nan),
            "lambda_max": np.where(is_numeric, np.nan, units),
        })  # fmt: skip

    def plot(
        self, ax: Any = None, *, which: str | Sequence[str] | None = None, **style: Any
    ) -> Any:
        """Draw the criterion against each bandwidth, with the others held.

        Parameters
        ----------
        ax : Axes or array of Axes, optional
        which : str or list of str, optional
            The regressors to show.
        **style
            For the curves.
        """
        chosen = chosen_predictors(self.frame, which)
        axes, look = canvas.panels(ax, len(chosen)), canvas.styled(style, color=canvas.colour(0))
        for panel, position in zip(axes, chosen, strict=True):
            regressor, bw = self._data.regressors[position], self.bw[position]
            grid = np.linspace(0, regressor.unit, 25)
            if regressor.kind == "numeric":
                bw = min(bw, _SMOOTHED_OUT * np.ptp(self.frame.predictors[position].values) or bw)
                typical = regressor.unit or bw
                grid = np.geomspace(min(bw, typical) / 3, max(bw, typical) * 4, 40)
                canvas.plain_log_scale(panel)
            is_varied = np.arange(self.bw.size) == position
            values = np.array([self._value_at(np.where(is_varied, h, self.bw)) for h in grid])
            panel.plot(grid, values, **look)
            panel.axvline(bw, color=canvas.GREY, linestyle="--")
            canvas.label_axes(panel, f"Bandwidth of {regressor.name}", self.bwmethod)
        return canvas.returned(axes)

    def _settings(self) -> dict[str, str]:
        is_given = self._start is None
        settings = {
            "Regression Type": np_layout.ESTIMATORS[self.regtype],
            "Bandwidth Selection Method": "Manual"
            if is_given
            else np_layout.METHODS[self.bwmethod],
            "Formula": self.frame.formula,
            "Bandwidth Type": "Fixed",
        }
        if not is_given:
            achieved = f"{layout.number(self.fval)} (achieved on multistart {self._start})"
            settings["Objective Function Value"] = achieved
        return settings

    def __repr__(self) -> str:
        regressors = self._data.regressors
        return "\n\n".join([
            f"\nRegression Data ({self._data.n} observations, {len(regressors)} variable(s)):",
            np_layout.bandwidth_row(regressors, self.bw),
            np_layout.labelled_lines(self._settings()),
            np_layout.kernel_blocks(regressors),
        ]) + "\n"  # fmt: skip

    def _report(self) -> Report:
        table, notes = self.tidy().set_index("term").rename_axis("Exp. Var. Name"), []
        table = table.map(lambda value: "" if np.isnan(value) else layout.number(value))
        table.columns = ["Bandwidth", "Scale Factor", "Lambda Max"]
        table = table.loc[:, (table != "").any()]
        table["Kernel"] = [np_layout.kernel_name(r) for r in self._data.regressors]
        for column, r, bw in zip(
            self.frame.predictors, self._data.regressors, self.bw, strict=True
        ):
            if bw >= (
                0.999 * r.unit if column.is_factor else _SMOOTHED_OUT * np.ptp(column.values)
            ):
                is_line = self.regtype == "ll" and not column.is_factor
                effect = "is linear in it" if is_line else "does not depend on it"
                notes.append(f"{column.name} is smoothed out: the fit {effect}.")
        facts = self._data_facts() | self._settings()
        return Report("Kernel regression bandwidths", facts, {"Bandwidths": table}, tuple(notes))
