r"""Loess's degrees of freedom.

Notes
-----
For the matrix :math:`L` that gives the fitted values, and :math:`R = (I - L)(I - L)'`, the residual
variance is divided by :math:`\delta_1 = \mathrm{tr}\, R`, and has :math:`\delta_1^2 / \delta_2`
degrees of freedom, where :math:`\delta_2 = \mathrm{tr}\, R^2`. Both are usually approximated from
the trace of :math:`L`. With :math:`k` terms in the polynomial,

.. math:: \delta = n - \mathrm{tr}\, L\, \exp\big(a z^b (1 - z)^c e^{g(z)}\big), \qquad
          z = \frac{\sqrt{k / \mathrm{tr}\, L} - \sqrt{k / n}}{1 - \sqrt{k / n}}.

The form, its constants and the piecewise cubic :math:`g` are those that reproduce the deltas of
Cleveland, Grosse and Shyu's program. The reference cases check each set of them.
"""

import math

import numpy as np

from rlocal._support.arrays import Floats

# The knots of g, with its value and slope at each.
_G = np.array(
    [
        (0, 0, 4.1917791054),
        (0.1204, 0.1646913902, -0.7978),
        (0.2017, 0.0950363902, -0.7286),
        (0.2815, 0.0369583902, -0.4457),
        (0.3705, 0.0151663902, -0.3495),
        (0.4536, 0.0047143902, 0.032813),
        (0.5591, 0.0104973902, 0.1611),
        (0.7132, 0.0482483902, 0.335),
        (0.8751, 0.1090563902, -0.041032),
        (1, 0.061817745, -0.7421848381),
    ]
)
# For a degree and a number of predictors, the a, b and c of each delta.
_CONSTANTS = {
    (1, 1): [(0.277381289, 0.380266, 0.5886043), (0.2658709204, 0.2254512, 0.2914126)],
    (1, 2): [(0.397994666, 0.3346498, 0.6271053), (0.5034595196, 0.251723, 0.389897)],
    (1, 3): [(0.4892315496, 0.3484836, 0.6687687), (0.7097118796, 0.2969113, 0.474013)],
    (1, 4): [(0.5916850499, 0.4076457, 0.7207693), (0.9021604222, 0.3629838, 0.5348889)],
    (2, 1): [(0.1504473465, 0.3091323, 0.4401023), (0.1937502171, 0.2822574, 0.2369957)],
    (2, 2): [(0.2743932716, 0.3580278, 0.5555741), (0.3651190998, 0.2981154, 0.3623232)],
    (2, 3): [(0.3707966223, 0.4171278, 0.6293196), (0.5142168865, 0.3501989, 0.4371032)],
    (2, 4): [(0.4363968183, 0.469907, 0.6674802), (0.6536531586, 0.4291632, 0.493037)],
}
_WIDEST_SPANS = {1: 1.09875, 2: 0.985, 3: 0.70875, 4: 0.27}  # beyond which a trace stops falling


def approximate_trace(span: float, p: int, n_terms: int) -> float:
    """A guess at the trace of L, from the settings alone."""
    return max(n_terms, p + 1) * max(_WIDEST_SPANS[p] / span, 1)


def approximate_deltas(trace: float, n: int, p: int, n_terms: int) -> tuple[float, float]:
    """Without some squares, they lie between those of degrees 1 and 2. A constant counts as 1."""
    from scipy.interpolate import CubicHermiteSpline

    k = max(n_terms, p + 1)
    least = math.sqrt(k / n)
    z = min(max((math.sqrt(k / trace) - least) / (1 - least), 0), 1)
    a, b, c = np.array([_CONSTANTS[1, p], _CONSTANTS[2, p]]).transpose(2, 0, 1)
    exponents = a * z**b * (1 - z) ** c * np.exp(CubicHermiteSpline(*_G.T)(z))
    linear, quadratic = n - trace * np.exp(exponents)
    one, two = linear + (quadratic - linear) * (k - p - 1) / math.comb(p + 1, 2)
    return float(one), float(two)


def exact_deltas(operator: Floats) -> tuple[float, float]:
    """From L itself, which is overwritten."""
    operator[np.diag_indices_from(operator)] -= 1
    products = operator @ operator.T
    return float(products.trace()), float(np.vdot(products, products))
