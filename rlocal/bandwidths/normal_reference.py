r"""Rules of thumb: the bandwidth that would be best if the density had a known shape.

Notes
-----
For normal data with sd :math:`\sigma` and a Gaussian kernel, the asymptotic mean integrated squared
error is least at :math:`h = (4/3)^{1/5} \sigma n^{-1/5}`, about :math:`1.06 \sigma n^{-1/5}`. The
rules estimate :math:`\sigma` by :math:`\min(sd, IQR / 1.34)`, which outliers do not inflate.
Silverman's factor is 0.9, so as to smooth skewed and bimodal data less.

References
----------
Silverman, B. W. (1986). Density Estimation. Chapman and Hall.

Scott, D. W. (1992). Multivariate Density Estimation: Theory, Practice, and Visualization. Wiley.
"""

from dataclasses import dataclass

from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.selector import Choice
from rlocal.bandwidths.univariate import UnivariateSelector


@dataclass(frozen=True)
class Silverman(UnivariateSelector):
    """Silverman's rule of thumb."""

    def choose(self, sample: SampleSummary) -> Choice:
        """It is always positive: a spread of 0 gives way to the sd, the value itself, or 1."""
        spread = min(sample.sd, sample.iqr / 1.34) or sample.sd or abs(float(sample.x[0])) or 1.0
        return Choice(0.9 * spread * sample.size**-0.2)


@dataclass(frozen=True)
class Scott(UnivariateSelector):
    """Scott's normal reference rule."""

    def choose(self, sample: SampleSummary) -> Choice:
        """It is 0 if the interquartile range is."""
        return Choice(1.06 * min(sample.sd, sample.iqr / 1.34) * sample.size**-0.2)
