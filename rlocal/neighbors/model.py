"""A fitted k-NN model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal.formula.blueprint import Rows
from rlocal.losses import Loss
from rlocal.neighbors import plots
from rlocal.neighbors.tuning import Curve, error_curve
from rlocal.neighbors.voters import Voters
from rlocal.results import base, layout
from rlocal.results.effects import plot_effects
from rlocal.results.report import Report


@dataclass(frozen=True, eq=False, repr=False)
class KnnFit(base.Model):
    """The result of `knn` with a formula.

    Attributes
    ----------
    k : int
        The number of neighbours.
    cv : DataFrame
        The leave-one-out `error` and its `se` for each `k` that was considered.
    rows : ndarray of int
        The positions in the data of the training rows that were kept.
    """

    k: int
    loss: Loss
    _voters: Voters
    _searched: Curve | None

    @property
    def cv(self) -> pd.DataFrame:
        """The leave-one-out error and its standard error, for each k that was considered."""
        return pd.DataFrame(self._curve._asdict())

    @cached_property
    def _curve(self) -> Curve:
        return self._searched or error_curve(np.array([self.k]), self._voters, self.loss)

    @property
    def _classifies(self) -> bool:
        return self.frame.responses[0].is_factor

    def predict(self, newdata: Any = None, type: str | None = None) -> pd.Series | pd.DataFrame:
        """Predict each row of `newdata`, or of the training data.

        Parameters
        ----------
        newdata : DataFrame, optional
            A row with a missing predictor gets a missing prediction.
        type : {"class", "prob"}, optional
            For classes: the winner, or each class's share of the votes.

        Returns
        -------
        Series, or DataFrame for probabilities and for several responses
        """
        rows, responses = self._rows_of(newdata), self.frame.responses
        if not self._classifies:
            if type not in (None, "response"):
                raise ValueError(
                    f"type={type!r} is for classes, but {responses[0].name!r} is numeric. "
                    f"Leave type out, or fit factor({responses[0].name})."
                )
            means = zip(responses, self._predictions(rows).T, strict=True)
            table = pd.DataFrame({c.name: c.restored(mean) for c, mean in means}, rows.index)
            return table if len(responses) > 1 else table.iloc[:, 0]
        if type is not None and base.wants_probabilities(type):
            return base.probability_table(responses[0], self._predictions(rows, True), rows.index)
        codes = np.nan_to_num(self._predictions(rows)[:, 0], nan=-1).astype(np.int64)
        return base.class_series(responses[0], codes, rows.index)

    def _predictions(self, rows: Rows, as_shares: bool = False) -> Floats:
        complete, points = self._points(rows)
        found = (self._voters.shares if as_shares else self._voters.predict)(points, self.k)
        predictions = np.full((len(rows), found.shape[1]), np.nan)
        predictions[complete] = found
        return predictions

    def _points(self, rows: Rows) -> tuple[Any, Floats]:
        complete, points = rows.complete(), self._voters.space.coordinates(rows)
        return complete, points if complete.all() else points[complete]

    def neighbors(self, newdata: Any = None) -> pd.DataFrame:
        """The rows that vote on each row of `newdata`, nearest first.

        Returns
        -------
        DataFrame
            `query` and `row` are positions in `newdata` and in the data that was fitted.
            `distance` is measured after scaling. Ties give a query more than k rows.
        """
        complete, points = self._points(self._rows_of(newdata))
        query, row, distance = self._voters.neighbours(points, self.k)
        positions = self.rows if newdata is None else np.flatnonzero(complete)
        columns = {"query": positions[query], "row": self.rows[row], "distance": distance}
        return pd.DataFrame(columns, copy=False)

    def fitted(self) -> pd.Series | pd.DataFrame:
        """The predictions for the training rows, each of which is among its own neighbours."""
        return self.predict()

    def residuals(self) -> pd.Series | pd.DataFrame:
        """The response minus the fitted values."""
        if self._classifies:
            raise TypeError("Classes have no residuals. Compare fitted() with the response.")
        residuals = self._voters.truth - self._predictions(self.frame)
        table = pd.DataFrame(residuals, self.frame.index, [c.name for c in self.frame.responses])
        return table if table.shape[1] > 1 else table.iloc[:, 0]

    def tidy(self) -> pd.DataFrame:
        """The leave-one-out curve, `cv`."""
        return self.cv

    def plot(
        self, ax: Any = None, *, which: str | Sequence[str] | None = None, **style: Any
    ) -> Any:
        """Draw the decision regions, or the fit of the first response against each predictor.

        Parameters
        ----------
        ax : Axes or array of Axes, optional
        which : str or list of str, optional
            The predictors to show, with the others held at typical values; or "cv" for the
            error against k.
        **style
            For the curve, or for the points over decision regions.
        """
        if isinstance(which, str) and which == "cv":
            return plots.plot_error_curve(self._curve, self.k, self.loss, ax, style)
        if self._classifies:
            return plots.plot_classes(
                self.frame, self._predictions, partial(self._predictions, as_shares=True),
                f"{self.k}-nearest neighbours", ax, which, style,
            )  # fmt: skip
        return plot_effects(
            self.frame,
            self.frame.responses[0],
            lambda rows: (self._predictions(rows)[:, 0], None),
            ax,
            which,
            style,
        )

    @property
    def _title(self) -> str:
        task = "classification" if self._classifies else "regression"
        return f"{self.k}-nearest neighbor {task} model"

    def _facts(self) -> dict[str, Any]:
        choice = ""
        if self._searched is not None and self._searched.k.size > 1:
            ks = self._searched.k
            choice = f" (by leave-one-out, among {ks.size} values from {ks[0]} to {ks[-1]})"
        distance = self._voters.space.description
        return self._data_facts() | {"Distance": distance, "k": f"{self.k}{choice}"}

    def __repr__(self) -> str:
        lines = [self._title, *(f"{label}: {value}" for label, value in self._facts().items())]
        if self._classifies:
            response = self.frame.response
            counts = layout.named_vector(response.levels, response.counts)
            lines += ["Training set outcome distribution:", "", counts]
        return "\n".join(lines)

    def _report(self) -> Report:
        curve, n = self._curve, len(self.frame)
        at = int(np.searchsorted(curve.k, self.k))
        error, se = layout.number(curve.error[at], 4), layout.number(curve.se[at], 2)
        facts = self._facts() | {
            "Search": self._voters.index.name,
            self.loss.mean_label: f"{error} (leave-one-out, standard error {se})",
        }
        tables = {}
        if self._classifies and n > 1:
            predicted = np.empty(n, np.int64)
            for rows, predictions in self._voters.left_out(np.array([self.k])):
                predicted[rows] = predictions[:, 0, 0]
            tables["Leave-one-out confusion"] = base.confusion_table(self.frame.response, predicted)
        at_end = curve.k.size > 1 and self.k == curve.k[-1] < n - 1
        note = "The best k is the largest that was tried. Pass a wider range as k=."
        return Report(self._title, facts, tables, (note,) if at_end else ())
