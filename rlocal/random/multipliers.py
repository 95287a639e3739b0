r"""The multipliers of the wild bootstrap, which have mean 0 and variance 1.

Notes
-----
Rademacher's are -1 and 1. Mammen's are :math:`(1 - \sqrt 5) / 2`, with probability
:math:`(5 + \sqrt 5) / 10`, and :math:`(1 + \sqrt 5) / 2`; their third moment is 1, so they keep
the errors' skewness. Webb's are :math:`\pm\sqrt{1/2}, \pm 1, \pm\sqrt{3/2}`, which give many more
distinct resamples than two values do when the clusters are few.

References
----------
- Mammen, E. (1993). Bootstrap and wild bootstrap for high dimensional linear models. Annals of
  Statistics, 21, 255-285.
- Webb, M. D. (2023). Reworking wild bootstrap-based inference for clustered errors. Canadian
  Journal of Economics, 56, 839-858.
"""

from collections.abc import Callable

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.random.stream import Stream

_ROOT_5 = np.sqrt(5)
_SIGNS = np.array([-1.0, 1.0])
_SIX_POINTS = np.array([-np.sqrt(1.5), -1, -np.sqrt(0.5), np.sqrt(0.5), 1, np.sqrt(1.5)])


def rademacher(stream: Stream, size: int) -> Floats:
    """Random signs."""
    return _SIGNS[stream.indices(2, size)]


def mammen(stream: Stream, size: int) -> Floats:
    """Mammen's two points."""
    is_low = stream.uniforms(size) <= (5 + _ROOT_5) / 10
    return np.where(is_low, (1 - _ROOT_5) / 2, (1 + _ROOT_5) / 2)


def webb(stream: Stream, size: int) -> Floats:
    """Webb's six points."""
    return _SIX_POINTS[stream.indices(6, size)]


MULTIPLIERS: dict[str, Callable[[Stream, int], Floats]] = {
    "rademacher": rademacher,
    "mammen": mammen,
    "webb": webb,
    "normal": Stream.normals,
}


def draw_multipliers(kind: str, stream: Stream, count: int, n_units: int) -> Floats:
    """A row for each of `count` resamples. Drawing them in several parts gives the same rows."""
    return MULTIPLIERS[kind](stream, count * n_units).reshape(count, n_units)
