r"""Part of the area under an ROC curve, and smooth curves.

Notes
-----
The **partial area** :math:`A` between the specificities :math:`l` and :math:`u` is at most
:math:`u - l`, and for a useless score it is :math:`A_0 = (u - l)(1 - (u + l) / 2)`. McClish's
correction, :math:`(1 + (A - A_0) / (u - l - A_0)) / 2`, puts those at 1 and 1/2.

A **binormal** curve is the line :math:`\Phi^{-1}(\text{sp}) = a + b \, \Phi^{-1}(\text{se})`,
fitted to the curve's points by least squares. Its area is :math:`\Phi(a / \sqrt{1 + b^2})`.

References
----------
- McClish, D. K. (1989). Analyzing a portion of the ROC curve. Medical Decision Making, 9, 190-195.
"""

from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.messages import SampleError


def partial_area(x: Floats, y: Floats, low: float = 0, high: float = 1) -> float:
    """The area between two values of `x`, which never falls, under the lines that join points."""
    kept = x.clip(low, high)
    (steps,) = np.nonzero(np.diff(kept))
    slopes = np.diff(y)[steps] / np.diff(x)[steps]
    middles = (kept[steps] + kept[steps + 1]) / 2
    return float(np.diff(kept)[steps] @ (y[steps] + slopes * (middles - x[steps])))


def corrected_area(area: float, low: float, high: float) -> float:
    """McClish's."""
    useless = (high - low) * (1 - (high + low) / 2)
    return (1 + (area - useless) / (high - low - useless)) / 2


class Binormal(NamedTuple):
    """The curve of scores that some rising function would make normal in both classes."""

    a: float
    b: float

    @classmethod
    def of(cls, specificities: Floats, sensitivities: Floats) -> "Binormal":
        """From the points that are not on an edge of the square."""
        from scipy.special import ndtri

        quantiles = ndtri([sensitivities, specificities])
        x, y = quantiles[:, np.isfinite(quantiles).all(axis=0)]
        if x.size < 2 or not np.ptp(x):
            raise SampleError(
                "The ROC curve has too few points off its edges to be smoothed. Use it as it is."
            )
        b = (x - x.mean()) @ y / np.square(x - x.mean()).sum()
        return cls(y.mean() - b * x.mean(), b if np.ptp(y) else 0.0)

    def specificities(self, sensitivities: Floats) -> Floats:
        """Those on the curve."""
        from scipy.special import ndtr, ndtri

        return ndtr(
            self.a + self.b * np.nan_to_num(ndtri(sensitivities), posinf=1e99, neginf=-1e99)
        )

    def area(self) -> float:
        """The area under it."""
        from scipy.special import ndtr

        return float(ndtr(self.a / np.hypot(1, self.b)))
