r"""The plug-in bandwidth matrix.

Notes
-----
It minimises the asymptotic mean integrated squared error,

.. math:: n^{-1} |4 \pi H|^{-1/2} + \frac14 \sum_{i, j, k, l} H_{ij} H_{kl} \psi_{ijkl},
    \qquad \psi_{ijkl} = \int f \, \partial_i \partial_j \partial_k \partial_l f,

with kernel estimates of the :math:`\psi`. Their pilot is in `rlocal.bandwidths.matrix_pilots`.

References
----------
- Wand, M. P. and Jones, M. C. (1994). Multivariate plug-in bandwidth selection. Computational
  Statistics 9, 97-116.
- Duong, T. and Hazelton, M. L. (2003). Plug-in bandwidth matrices for bivariate kernel density
  estimation. Journal of Nonparametric Statistics 15, 17-30.
"""

from dataclasses import dataclass

from typing_extensions import override

from rlocal._support.arrays import Floats
from rlocal.bandwidths.matrix_pilots import as_tensor, samse_pilot, samse_sixth, scalar_pilot
from rlocal.bandwidths.matrix_selector import Criterion, MatrixSelector, integrated_variance
from rlocal.bandwidths.pair_means import Pairs


@dataclass(frozen=True)
class PilotedSelector(MatrixSelector):
    """`pilot` is "samse", the default in two variables, or "dscalar", which always has 2 stages."""

    stages: int = 2
    pilot: str | None = None

    def uses_samse(self, d: int) -> bool:
        """Whether the pilot for d variables is Duong and Hazelton's."""
        return self.pilot == "samse" if self.pilot else d == 2


@dataclass(frozen=True)
class PlugInMatrix(PilotedSelector):
    """The plug-in selector, with one or two `stages` of estimated functionals."""

    @override
    def criterion(self, pairs: Pairs) -> Criterion:
        n, d = pairs.sizes
        if self.uses_samse(d):
            g = samse_pilot(samse_sixth(pairs, self.stages), n, d, 4)
        else:
            g = scalar_pilot(pairs)
        psi = as_tensor(pairs.functionals(4, g)).reshape(d * d, d * d)

        def amise(H: Floats) -> tuple[float, Floats]:
            variance, slope = integrated_variance(H, n)
            weighted = psi @ H.ravel()
            return variance + float(weighted @ H.ravel()) / 4, slope + weighted.reshape(d, d) / 2

        return amise
