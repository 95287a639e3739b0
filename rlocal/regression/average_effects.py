r"""Average partial effects of the true regression function.

Notes
-----
For a number, the effect is the companion fit's derivative, averaged over the rows:

.. math:: \frac{1}{n} \sum_i \frac{\partial \hat m}{\partial x_j}(X_i).

For a level of a factor, it is the mean of the fit at that level less the fit at the first. Either
is a weighted sum of the responses, with the same noise as the bands. Its target is that average of
the true function, over the observed rows. Averaging shrinks the noise but not the bias, so the
weights are then changed as little as will make them exact for two more functions of each regressor.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rlocal._support.arrays import Bools, Floats
from rlocal._support.messages import listed
from rlocal._support.progress import progress
from rlocal.frames.columns.levels import label_text
from rlocal.regression.band import Sums
from rlocal.regression.band_rows import with_values
from rlocal.regression.true_curve import TrueCurve

_POWERS = np.array([1, 2])


class AverageEffects:
    """One for each numeric regressor and each level but a factor's first, in their order.

    Attributes
    ----------
    terms : Index
        Their names.
    proportions : ndarray
        The proportion of the rows at which the data show each, and over which it is averaged.
    """

    def __init__(self, curve: TrueCurve) -> None:
        cells, columns = curve.cells, curve.sample.rows.predictors
        self._derived = [columns[regressor.position].name for regressor in curve.derived]
        self._n_used, self._n_rows = len(curve.sample.rows), curve.n_rows
        positions, names = _terms(curve)
        totals, used = np.zeros((2, len(names), len(cells)))
        squares = np.zeros((len(names), curve.means.shape[1]))
        with progress(len(cells), "Effects", "cell") as bar:
            for block in curve.blocks(len(cells)):
                for k, (weights, is_known) in enumerate(_partial_effects(curve, block)):
                    mass = cells.weights[block] * is_known
                    totals[k] += mass @ weights
                    squares[k] += mass @ (weights @ curve.means) ** 2
                    used[k, block] = mass
                bar.update(block.stop - block.start)
        totals += _calibration(curve, totals, used)
        masses = used.sum(axis=1)
        order = np.argsort(positions, kind="stable")
        self.terms = pd.Index(names, name="term")[order]
        self.proportions = masses[order] / cells.weights.sum()
        masses = np.where(masses > 0, masses, np.nan)[order, None]
        averages = totals[order] / masses
        sums = curve.sums(averages, is_difference=True)
        # If the curve has only some of the rows, their average differs by chance from that of all.
        unseen = 1 - self._n_used / self._n_rows
        spread = (squares[order] / masses - (averages @ curve.means) ** 2).clip(min=0)
        se = np.hypot(sums.se, curve.unit * np.sqrt(unseen * spread / cells.sizes.sum()))
        scales = np.append(curve.coding.scales, np.ones(len(names)))[order, None]
        sums = sums._replace(centre=sums.centre / scales, se=se / scales)
        self._sums = Sums(*(part.ravel() for part in np.broadcast_arrays(*sums)))

    def columns(self, level: float) -> dict[str, Floats]:
        """Those of their table, with a row for each term and then each class."""
        from scipy.special import stdtr

        centre, se, df, *_ = self._sums
        lower, upper = self._sums.student_limits((1 - level) / 2)
        with np.errstate(divide="ignore", invalid="ignore"):
            p_value = 2 * stdtr(df, -np.where(centre == 0, 0, abs(centre) / se))
        return {"estimate": centre, "se": se, "lower": lower, "upper": upper, "p_value": p_value}

    @property
    def caveat(self) -> str | None:
        """What to tell the user, if some are not what their names suggest."""
        pairs = zip(self.terms, self.proportions, strict=True)
        partial = [f"{term} ({share:.0%})" for term, share in pairs if share < 0.99]
        notes = []
        if self._n_used < self._n_rows:
            notes.append(
                f"The effects are from {self._n_used:,} of the {self._n_rows:,} rows, drawn at "
                "random, and their intervals allow for that. Fit fewer regressors to use all."
            )
        if partial:
            notes.append(
                "Some effects are averages over only the rows where the data show them: "
                f"{listed(partial)}. Levels can be compared only where they overlap."
            )
        if self._derived:
            notes.append(
                f"The other regressors determine {listed(self._derived)}, so their effects include "
                "what works through that."
            )
        return " ".join(notes) or None


def _calibration(curve: TrueCurve, weights: Floats, used: Floats) -> Floats:
    """The least change that gives the right sums, over the `used` rows, for powers of tanh(x/2).

    The weights stay exact for the quadratic's terms, whose sums are not to change.
    """
    cells, numbers = curve.cells, curve.coding.numbers(curve.sample.rows)
    monomials = np.column_stack([numbers[:, list(t)].prod(axis=1) for t in cells.monomials(2)])
    basis = np.hstack([cells.mean(monomials), cells.points[:, numbers.shape[1] :]])
    errors = np.zeros((len(weights), basis.shape[1]))
    for j, values in enumerate(cells.distinct_values):
        if values.size < 10 or basis.shape[1] + _POWERS.size > len(numbers) / 4:
            continue
        t = np.tanh(numbers[:, [j]] / 2)
        functions = cells.mean(t**_POWERS)
        slopes = cells.mean(_POWERS * t ** (_POWERS - 1) * (1 - t**2) / 2)
        error = -weights @ functions
        error[j] += used[j] @ slopes
        basis, errors = np.hstack([basis, functions]), np.hstack([errors, error])
    roots = np.sqrt(cells.sizes)
    basis = basis * roots[:, None]
    lengths = np.linalg.norm(basis, axis=0).clip(min=1e-300)
    change = np.linalg.lstsq((basis / lengths).T, (errors / lengths).T, rcond=1e-8)[0]
    return change.T * roots


def _terms(curve: TrueCurve) -> tuple[list[int], list[str]]:
    """The position of each effect's regressor, and its name, with the numbers first."""
    coding, columns = curve.coding, curve.sample.rows.predictors
    positions, names = list(coding.numeric), [columns[j].name for j in coding.numeric]
    for j, codes in zip(coding.factors, coding.levels, strict=True):
        first, *others = (label_text(columns[j].levels[code]) for code in codes)
        positions += [j] * len(others)
        names += [f"{columns[j].name}: {label} - {first}" for label in others]
    return positions, names


def _partial_effects(curve: TrueCurve, block: slice) -> Iterator[tuple[Floats, Bools]]:
    """In that order, each one's weights at some cells, per sd, and where the data show it."""
    coding, cells = curve.coding, curve.cells
    if coding.numeric:
        slopes, is_known = curve.companion.derivative_weights(cells.points[block])
        for k in range(len(coding.numeric)):
            yield slopes[:, k], is_known[:, k]
    rows = coding.training.select(cells.first[block])
    for j, codes in zip(coding.factors, coding.levels, strict=True):
        fits = (curve.weights(with_values(rows, j, code), None) for code in codes)
        first, has_first = next(fits)
        for fit, has_fit in fits:
            yield fit - first, has_first & has_fit
