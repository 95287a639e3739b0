r"""Empirical influence values.

Notes
-----
Write the statistic as a function :math:`t(p)` of the cases' weights, which in the data are
:math:`\hat p_i = 1 / n`. The influence value of case :math:`i` is the **derivative**

.. math:: l_i = \lim_{\epsilon \to 0}
          \frac{t((1 - \epsilon) \hat p + \epsilon e_i) - t(\hat p)}{\epsilon},

where :math:`e_i` puts all the weight on that case. Two estimates need no weights:

- The **jackknife** leaves the case out, so :math:`l_i = (n - 1)(t_0 - t_{-i})`. The positive
  jackknife takes it twice, so :math:`l_i = (n + 1)(t_{+i} - t_0)`.
- The **regression** of the replicates on the cases' frequencies :math:`f^*_{ri}` fits the linear
  approximation :math:`t^*_r \approx t_0 + \sum_i f^*_{ri} l_i / n`, with :math:`\sum_i l_i = 0`.

With strata, :math:`n` is the size of the case's stratum, and weight moves only within it.

References
----------
- Efron, B. (1982). The Jackknife, the Bootstrap and Other Resampling Plans. SIAM.
- Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and Their Application. Cambridge
  University Press.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.limits import check_size
from rlocal.random.stream import Stream, drawing_from
from rlocal.resampling.bootstrap import Replicates
from rlocal.resampling.frequency_regression import centred_slopes, is_costly
from rlocal.resampling.index_matrices import all_frequencies
from rlocal.resampling.schemes import ROW, Scheme
from rlocal.resampling.statistic import Statistic
from rlocal.resampling.strata import Strata

STEP = 0.001  # the derivative's epsilon, times the number of cases


def by_derivative(statistic: Statistic, strata: Strata, t0: Floats, step: float = STEP) -> Floats:
    """With a row for each case, and a column for each component of the statistic."""
    epsilon = step / strata.n
    equal = 1 / strata.sizes

    def perturbed() -> Iterator[Floats]:
        for case, stratum in enumerate(strata.labels):
            weights = equal.copy()
            weights[strata.members[stratum]] *= 1 - epsilon
            weights[case] += epsilon
            yield weights

    return (statistic.of_weights(perturbed()) - t0) / epsilon


def by_jackknife(statistic: Statistic, scheme: Scheme, t0: Floats, times: int = 0) -> Floats:
    """The same, with each of the scheme's cases in turn taken 0 or 2 `times`."""
    strata = scheme.strata
    with np.errstate(invalid="ignore"):  # boot has warned of an infinite estimate
        if (clusters := scheme.dependence.clusters) is None:
            changes = statistic.jackknife(times) - t0
        else:
            changes = statistic.cluster_jackknife(clusters, times) - t0
    return (times - 1) * (strata.sizes[:, None] + times - 1) * changes


def by_regression(replicates: Replicates, t: Floats, component: int | None) -> Floats | None:
    """For the values `t`, which may be those of a `component`. None if they are too few."""
    scheme = replicates.scheme
    strata = scheme.strata
    if strata.n > replicates.R:
        return None
    exact = replicates.statistic.exact_slopes() if scheme.unit == ROW else None
    if exact is not None and component is not None:
        return strata.sizes * (exact[:, component] - strata.means(exact[:, component]))
    remedy = "Give L=empinf(b, type='jack') to boot_ci(), or choose another type="
    check_size(replicates.R * strata.n, "A regression for influence values needs {} counts", remedy)
    counts = all_frequencies(scheme.index_matrices(replicates.rewound()), replicates.R, strata.n)
    slopes = centred_slopes(counts, t, strata)
    return None if slopes is None else slopes * strata.sizes


@dataclass(frozen=True, eq=False)
class Influence:
    """A bootstrap's influence values. What its components share is computed once."""

    replicates: Replicates

    @property
    def has_derivative(self) -> bool:
        """Whether the statistic takes a weight for each case."""
        return self.replicates.statistic.takes_weights and self.replicates.scheme.unit == ROW

    @property
    def spares_regression(self) -> bool:
        """Whether a regression is possible, but would cost far more than the jackknife."""
        source, n = self.replicates, self.replicates.scheme.strata.n
        if n > source.R or self.has_derivative or not is_costly(source.R, n):
            return False
        return source.scheme.unit != ROW or source.statistic.exact_slopes() is None

    def values(self, t: Floats, component: int | None) -> Floats | None:
        """By the first method that applies: the derivative, regression or the jackknife."""
        scheme = self.replicates.scheme
        if not scheme.unit.is_case:
            return None
        can_regress = scheme.draws_ahead and not scheme.is_permutation
        if can_regress and (
            component is None or not (self.has_derivative or self.spares_regression)
        ):
            values = by_regression(self.replicates, t, component)
            if values is not None:
                return values
        return None if component is None else self._by_perturbing[:, component]

    @cached_property
    def _by_perturbing(self) -> Floats:
        source = self.replicates
        with repeatably(source):
            if self.has_derivative:
                return by_derivative(source.statistic, source.scheme.strata, source.t0)
            return by_jackknife(source.statistic, source.scheme, source.t0)


def repeatably(replicates: Replicates) -> AbstractContextManager[None]:
    """Give a statistic that draws random numbers the same ones each time, from its own stream."""
    return drawing_from((replicates.stream or Stream.from_seed(1, False)).copy())
