"""scikit-misc's part in loess: the interpolated surface, the robustness weights and the scale.

Its direct surface is not used for new points, as it squares the weights and stops where a fit is
singular.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats, blocks
from rlocal._support.messages import SampleError

MOST_ERROR_CELLS = 2**26  # standard errors need an operator with a cell for each pair of rows
_ONLY_WARNINGS = ("near singularities", "reciprocal condition number")


@dataclass(frozen=True, eq=False)
class LoessSolver:
    """The training rows, and the options in scikit-misc's terms."""

    x: Floats
    y: Floats
    weights: Floats
    options: Mapping[str, Any]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_solution"}

    @cached_property
    def _solution(self) -> tuple[Any, bool]:
        from skmisc.loess import loess

        fit = loess(self._for_fortran(self.x), self.y.copy(), self.weights.copy(), **self.options)
        try:
            fit.fit()
        except ValueError as error:
            # It raises its warnings too, once the fit is complete.
            if not any(words in str(error) for words in _ONLY_WARNINGS):
                raise self._failure(error) from None
            return fit, True
        return fit, False

    @property
    def outputs(self) -> Any:
        """scikit-misc's results."""
        return self._solution[0].outputs

    @property
    def final_weights(self) -> Floats:
        """The rows' weights in the last fit."""
        return self.outputs.robust if self.options["family"] == "symmetric" else self.weights

    def is_singular(self) -> bool:
        """Fit, if that is yet to be done, and say whether it needed a pseudoinverse."""
        return self._solution[1]

    def _failure(self, error: ValueError) -> ValueError:
        cause = " ".join(str(error).removeprefix("b").strip("'\"").replace("\\n", " ").split())
        return SampleError(
            f"loess cannot fit these data with span={self.options['span']:g} and "
            f"degree={self.options['degree']} ({cause}). Give a larger span, or a lower degree."
        )

    def rescaled(self, x: Floats) -> Floats:
        """Near the unit cube, as scikit-misc's tolerances are absolute.

        Units are powers of two, and an origin is 0 unless it is far. So ordinary data round just
        as they would without this, which matters where rounding decides ties.
        """
        first, extents = self.x[0], np.ptp(self.x, axis=0)
        units = 2.0 ** np.frexp(extents if self.options["normalize"] else extents.max())[1]
        return (x - first * (abs(first) > 1e3 * extents)) / units

    def _for_fortran(self, x: Floats) -> Floats:
        return self.rescaled(x).T.ravel().reshape(x.shape)  # it reads rows as columns

    def interpolated(self, points: Floats, with_errors: bool) -> Floats:
        """A row of fits at points within the data's range, and a row of any standard errors."""
        # scikit-misc's errors are wrong unless all the weights are 1.
        are_given = with_errors and (self.weights == 1).all() and not self.is_singular()
        estimates = np.full((2, len(points)), np.nan)
        for part in blocks(len(points), MOST_ERROR_CELLS // (8 * self.y.size if are_given else 1)):
            try:
                answer = self._solution[0].predict(self._for_fortran(points[part]), are_given)
            except ValueError as error:
                raise self._failure(error) from None
            estimates[:, part] = answer.values, answer.stderr if are_given else estimates[1, part]
        if with_errors and not are_given:
            variances = np.zeros(len(points))
            for row, weights in self._unit_fits(points, self.weights):
                variances += weights**2 / self.weights[row]
            estimates[1] = self.outputs.residual_scale * np.sqrt(variances)
        return estimates

    def interpolated_weights(self, points: Floats) -> Floats:
        """The weight of each row's response in the fit at each point within the data's range."""
        weights = np.zeros((len(points), self.y.size))
        for row, column in self._unit_fits(points, np.array(self.final_weights)):
            weights[:, row] = column
        return weights

    def _unit_fits(self, points: Floats, weights: Floats) -> Iterator[tuple[int, Floats]]:
        """Each row that has weight, with the fit to a response that is 1 there and 0 elsewhere."""
        options = {**self.options, "family": "gaussian", "statistics": "approximate"}
        options["trace_hat"] = "approximate"  # it is not used, and the exact one is slow
        for row in np.flatnonzero(weights).tolist():
            alone = LoessSolver(self.x, 1.0 * (np.arange(self.y.size) == row), weights, options)
            yield row, alone.interpolated(points, False)[0]
