"""The bands of a bootstrap, and their plot."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.messages import quietly
from rlocal.frames.columns.column import Column
from rlocal.ports.boot.arguments import checked_levels, warn_too_few
from rlocal.resampling import bands, plots
from rlocal.resampling.bootstrap import Replicates
from rlocal.resampling.of_models import Curves


@dataclass(frozen=True, eq=False, repr=False)
class BandedReplicates(Replicates):
    """Replicates whose components may be the points of a model's curves."""

    curves: Curves | None = field(default=None, kw_only=True)

    def bands(self, level: float = 0.95, kind: str = "pointwise") -> pd.DataFrame:
        """Limits for all the components, such as a model's predictions.

        They show how much the estimate varies. They do not allow for a smoother's bias.

        Parameters
        ----------
        level : float
        kind : {"pointwise", "simultaneous"}
            Each component's percentile interval; or a band that holds that proportion of the
            replicates at all the components at once.

        Returns
        -------
        DataFrame
            With columns `estimate`, `lower` and `upper`. Where a model predicts several values for
            each row, as for classes, the index has the row and the class.
        """
        level = float(checked_levels(checks.number("level", level), "level")[0])
        kind = checks.option("kind", kind, ("pointwise", "simultaneous"))
        curves = self.curves
        if (self.R + 1) * (1 - level) / 2 <= 1:
            warn_too_few(self.R, f"level={level:g}")
        limits = bands.pointwise(self.t, level)
        if kind == "simultaneous" and curves and curves.limits == (0, np.inf):
            # A density's variance grows with its height, and that of its root does not.
            roots = bands.simultaneous(np.sqrt(self.t0), np.sqrt(self.t), level, np.sqrt(limits))
            limits = roots.clip(min=0) ** 2
        elif kind == "simultaneous":
            limits = bands.simultaneous(self.t0, self.t, level, limits)
        lower, upper = limits.T.clip(*curves.limits) if curves else limits.T
        columns = {"estimate": self.t0, "lower": lower, "upper": upper}
        return pd.DataFrame(columns, curves.index if curves else list(self.labels), copy=True)

    def plot_bands(self, ax: Any, level: float, style: dict[str, Any]) -> Any:
        """Draw the pointwise and the simultaneous band."""
        terms = Column("Term", "nominal", np.arange(self.t0.size, dtype=float), levels=self.labels)
        curves = self.curves or Curves(pd.Index(self.labels), pd.Index([""]), terms, "Estimate")
        inner = self.bands(level).to_numpy()
        with quietly():  # it would only repeat a warning
            outer = self.bands(level, "simultaneous").to_numpy()
        table = np.hstack([inner, outer[:, 1:]]).reshape(len(curves.rows), len(curves.columns), -1)
        by_column = {name: table[:, j] for j, name in enumerate(curves.columns)}
        title = f"{100 * level:g}% bootstrap bands"
        return plots.plot_bands(curves.across, by_column, curves.label, title, ax, style)
