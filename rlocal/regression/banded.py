"""The bands and average effects that all smoothers and k-NN models share."""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, proxy

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import listed, quietly, shown, warn
from rlocal.frames.columns.levels import label_index
from rlocal.frames.columns.tables import unknown_column
from rlocal.frames.rows import Rows
from rlocal.models.band_arguments import band_table, clusters_of
from rlocal.models.model import Model
from rlocal.models.protocols import LinearSmoother
from rlocal.regression.average_effects import AverageEffects
from rlocal.regression.band import Band, NoBandError
from rlocal.regression.band_limits import band_of
from rlocal.regression.band_rows import (
    BandSample,
    contrasted,
    grids_along,
    with_values,
)
from rlocal.regression.cells import MOST_CELLS
from rlocal.regression.prediction_intervals import PredictionMargins, cross_validated_residuals
from rlocal.regression.smoothed_curve import SmoothedCurve
from rlocal.regression.true_curve import OutOfReachError, TrueCurve

Kept = TypeVar("Kept")

_KINDS = ("pointwise", "simultaneous", "prediction")
_MOST_HAT_ROWS = 2000
_MOST_SMOOTHED_ROWS = 50_000
_MOST_SUMMARY_WORK = 6e7  # pairs of rows, times the fits at each, which takes about two seconds
# Kept beside the models, so that reading a band changes neither a model nor its pickle.
_COMPUTED: WeakKeyDictionary[Model, dict[str, tuple[Any, Any]]] = WeakKeyDictionary()


class HasBands(Model):
    """A model of a mean or of class probabilities, with bands for the true function.

    The truth does not depend on the smoother, so neither does its band: see `true_curve.py`.
    """

    @property
    def fits_mean(self) -> bool:
        """Whether the fit estimates the mean, and not a median or another summary."""
        return True

    @property
    def is_robust(self) -> bool:
        """Whether the fit gives outliers less weight, which the band for the mean does not."""
        return False

    def bands(
        self,
        newdata: Any = None,
        level: float = 0.95,
        kind: str = "pointwise",
        *,
        gradient: str | None = None,
        cluster: Any = None,
        block: Any = None,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Confidence limits for the true regression function, or limits for a new response.

        Parameters
        ----------
        newdata : DataFrame, optional
            By default, the points of the model's own curve if it has one. Otherwise a grid along
            each regressor in turn, with the others at typical values.
        level : float
        kind : {"pointwise", "simultaneous", "prediction"}
            The limits hold the true function at each row; or at all the rows at once; or they hold
            a new response.
        gradient : str, optional
            A regressor, for the slope in it. For a factor, the difference from its first level, or
            from the level below if it is ordered.
        cluster : str or vector, optional
            A column or labels. The rows of a cluster may be dependent.
        block : int or "auto", optional
            For a series in time order: a number of rows that is well beyond its memory.
        seed : int, optional
            For the simultaneous band's simulation, which is the same on each call by default, and
            never draws from the global stream.

        Returns
        -------
        DataFrame
            `estimate` is this fit, and `corrected` the centre of the band, from which smoothing
            bias has been removed. `lower` and `upper` are missing outside the data. A classifier
            has a row for each row and class. ``attrs["label"]`` says what the band covers. With too
            many regressors that is only the smoothed curve, and there is a warning.

        Examples
        --------
        >>> fit = rl.loess("accel ~ times", rl.data("mcycle"))
        >>> fit.bands({"times": [10, 20, 30]}, kind="simultaneous").round()
           estimate  corrected  lower  upper
        0     -22.0       -3.0  -11.0    6.0
        1     -78.0     -111.0 -130.0  -91.0
        2     -12.0       30.0   -4.0   64.0
        """
        kind, level = checks.option("kind", kind, _KINDS), checks.probability("level", level)
        names = [column.name for column in self.frame.predictors]
        if gradient is not None and not isinstance(gradient, str):
            raise ValueError(f"gradient={shown(gradient)} is no name. Give one of {listed(names)}.")
        if gradient is not None and gradient not in names:
            raise unknown_column("The model", gradient, names)
        position = None if gradient is None else names.index(gradient)
        if kind == "prediction" and gradient is not None:
            raise ValueError("A gradient is not observed, so it has no prediction interval.")
        newdata = self.default_newdata if newdata is None else newdata
        rows = self._grid(position) if newdata is None else self.rows_of(newdata)
        clusters = clusters_of(self.training_frame, cluster, block)

        if kind == "prediction":
            estimate, corrected, lower, upper = self._prediction(rows, level, clusters)
            label = f"{100 * level:g}% prediction interval for a new response"
        else:
            band = self._band(rows, level, position, clusters, seed, kind == "simultaneous")
            estimate, corrected = band.estimate, band.corrected
            lower, upper = getattr(band, kind)
            label = getattr(band, f"{kind}_label")
            if band.target != "true":
                warn(
                    "There are too many regressors, for these rows, to bound the true function. "
                    "This band is for the smoothed curve, and does not allow for the fit's bias."
                )
        restored = self.frame.response.restored if gradient is None else np.asarray
        columns = [restored(values.ravel()) for values in (estimate, corrected, lower, upper)]
        return band_table(columns, self._by_class(rows.index), label)

    def effects(
        self, level: float = 0.95, *, cluster: Any = None, block: Any = None
    ) -> pd.DataFrame:
        """Average partial effects: the true function's slopes, averaged over the observed rows.

        Parameters
        ----------
        level, cluster, block
            As in `bands`.

        Returns
        -------
        DataFrame
            A row for each numeric regressor, and for each level against its factor's first, with
            `estimate`, `se`, `lower`, `upper` and `p_value`. A classifier has one for each class.
            Rows at which the data cannot show an effect, as where two levels do not overlap, are
            left out of its average, with a warning.

        Examples
        --------
        >>> rl.npreg("dist ~ speed", rl.data("cars")).effects().round(2)
               estimate    se  lower  upper  p_value
        term
        speed      4.44  0.88   2.67   6.22      0.0
        """
        level = checks.probability("level", level)
        table, caveat = self._effects(level, clusters_of(self.training_frame, cluster, block))
        if caveat:
            warn(caveat)
        return table

    def effects_tables(self) -> dict[str, pd.DataFrame]:
        """The `effects` under a title, for a summary. It has none that are slow or unknown."""
        columns = self.frame.predictors
        n_fits = 1 + sum(len(column.levels) for column in columns)
        n_pairs = min(len(self.frame), MOST_CELLS) ** 2
        if len(columns) > 1 and n_pairs * n_fits * len(columns) > _MOST_SUMMARY_WORK:
            return {}
        try:
            table, caveat = self._effects(0.95, None)
        except NoBandError:
            return {}
        if self.classifies:
            table.index = pd.Index([f"{term}: {label}" for term, label in table.index])
        title = "Average partial effects, with 95% intervals"
        title += ", per day of time" if any(column.is_time for column in columns) else ""
        title += " (effects() has a caveat)" if caveat else ""
        return {title: table} if len(table) else {}

    def band_at(
        self,
        rows: Rows,
        level: float = 0.95,
        *,
        gradient: int | None = None,
        cluster: Any = None,
        block: Any = None,
        seed: int | None = None,
    ) -> Band:
        """Both confidence bands at typed rows, as arrays. `gradient` is a predictor's position."""
        clusters = clusters_of(self.training_frame, cluster, block)
        return self._band(rows, checks.probability("level", level), gradient, clusters, seed, True)

    def predict_gradient(self, rows: Rows, position: int) -> Floats:
        """The fit's own difference quotient in one predictor, or its difference between levels."""
        column = self.frame.predictors[position]
        if column.is_factor:
            high, low = contrasted(rows, position, self.frame)
            return self._estimate(high) - self._estimate(low)
        x, step = rows.predictors[position].values, np.nanstd(column.values) / 20
        above = np.minimum(x + step, np.maximum(x, np.nanmax(column.values)))
        below = np.maximum(x - step, np.minimum(x, np.nanmin(column.values)))
        high, low = with_values(rows, position, above), with_values(rows, position, below)
        run = np.where(above > below, above - below, np.nan)
        return ((self._estimate(high) - self._estimate(low)).T / run).T

    def leave_one_out_residuals(self) -> Floats | None:
        """Each training row's response less its prediction from the others, if that is quick."""
        frame = self.frame
        weights_at = getattr(self, "smoother_weights", None)
        if weights_at is None or self.classifies or len(frame) > _MOST_HAT_ROWS:
            return None
        weights, y = weights_at(frame), frame.response.values
        rest = 1 - np.diagonal(weights)
        return (y - weights @ y) / rest if (rest > 1e-6).all() else None

    def _estimate(self, rows: Rows) -> Floats:
        model: Any = self
        predict = model.predict_probabilities if self.classifies else model.predict_mean
        return self.masked(predict(rows), rows)

    def _grid(self, position: int | None) -> Rows:
        frame = self.frame
        positions = list(range(len(frame.predictors))) if position is None else [position]
        grids = grids_along(frame, positions)
        if len(grids) == 1:
            return grids[0]
        labels = [(grid.index.name, value) for grid in grids for value in grid.index]
        values = np.vstack([grid.matrix() for grid in grids]).T
        columns = [column.holding(x) for column, x in zip(frame.predictors, values, strict=True)]
        return Rows(tuple(columns), pd.MultiIndex.from_tuples(labels, names=["regressor", "value"]))

    def _by_class(self, index: pd.Index) -> pd.Index:
        if not self.classifies:
            return index
        response = self.frame.response
        repeated = index.repeat(len(response.levels))
        classes = label_index(response.levels)[np.tile(range(len(response.levels)), len(index))]
        levels = [repeated.get_level_values(k) for k in range(index.nlevels)]
        return pd.MultiIndex.from_arrays([*levels, classes], names=[*index.names, response.name])

    def _kept(self, name: str, clusters: Ints | None, make: Callable[[BandSample], Kept]) -> Kept:
        """Compute something once for independent rows, and once for the latest clusters."""
        computed = _COMPUTED.setdefault(self, {})
        key = name if clusters is None else f"clustered {name}"
        if key not in computed or not np.array_equal(computed[key][0], clusters):  # type: ignore[arg-type]
            sample = BandSample.of(self.training_frame, self.classifies, clusters)
            with quietly():
                computed[key] = clusters, make(sample)
        return computed[key][1]

    def _true_curve(self, clusters: Ints | None) -> TrueCurve:
        if not self.fits_mean:
            raise NoBandError(
                "Bands and effects are for the mean, which this loss does not estimate. "
                'Fit with squared loss, or use boot(fit).bands(target="smoothed").'
            )
        return self._kept("true curve", clusters, TrueCurve)

    def _held_out_residuals(self, sample: BandSample) -> Floats:
        residuals = self.leave_one_out_residuals() if sample.clusters is None else None
        if residuals is None:
            return cross_validated_residuals(self, sample)
        return residuals[sample.positions, None]

    def _band(
        self,
        rows: Rows,
        level: float,
        gradient: int | None,
        clusters: Ints | None,
        seed: int | None,
        is_simultaneous: bool,
    ) -> Band:
        seed = 0 if seed is None else checks.whole("seed", seed, 1 - 2**31, 2**31 - 1)
        curve: TrueCurve | SmoothedCurve
        try:
            curve = self._true_curve(clusters)
        except OutOfReachError:
            is_possible = isinstance(self, LinearSmoother) and gradient is None
            if not is_possible or len(self.frame) > _MOST_SMOOTHED_ROWS:
                raise
            smoother: Any = proxy(self)  # or what is kept for a model would keep it alive
            curve = self._kept(
                "smoothed curve",
                clusters,
                lambda sample: SmoothedCurve(sample, smoother, self._held_out_residuals(sample)),
            )
        own = self._estimate(rows) if gradient is None else self.predict_gradient(rows, gradient)
        used_seed = seed if is_simultaneous else None
        return band_of(curve, rows, own, level, gradient, used_seed, self.is_robust)

    def _prediction(self, rows: Rows, level: float, clusters: Ints | None) -> list[Floats]:
        def margins_of(sample: BandSample) -> PredictionMargins:
            if sample.outcomes == (0, 1):
                raise NoBandError(
                    f"{self.frame.response.name!r} holds classes, which have no prediction "
                    'interval. Use kind="pointwise" for their probabilities.'
                )
            return PredictionMargins(sample, self._held_out_residuals(sample)[:, 0])

        below, above = self._kept("margins", clusters, margins_of).margins(rows, level)
        fit = self._estimate(rows)
        return [fit, fit, fit + below, fit + above]

    def _effects(self, level: float, clusters: Ints | None) -> tuple[pd.DataFrame, str | None]:
        curve = self._true_curve(clusters)
        effects = self._kept("effects", clusters, lambda _: AverageEffects(curve))
        return pd.DataFrame(
            effects.columns(level), self._by_class(effects.terms), copy=True
        ), effects.caveat
