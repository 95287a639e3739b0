r"""The bootstrap test that a regressor has no effect on the mean, in a kernel regression.

Notes
-----
If :math:`E(y \mid x, z)` does not depend on z, its gradient in z is 0 everywhere. The statistic is

.. math:: T = \frac{1}{n} \sum_i \left(\frac{\hat\beta_z(X_i)}{\mathrm{se}_i}\right)^2,

where a factor's gradient is the difference between the fits at two levels. The fit under the null
hypothesis, :math:`m_0`, is the model with z held at a typical value, and :math:`e = y - m_0`. Each
replicate computes T, at the same bandwidths, from :math:`y^* = m_0 + e^*`. The p-value is the
proportion of the replicates above T.

Racine centres the e and scales them to the spread of the model's own residuals. The :math:`e^*` are
drawn from those, or in a wild bootstrap are those times random multipliers.

Where the errors' variance changes, both reject too often. Cross-validation adds to that, as it
narrows z's bandwidth in just those samples whose noise looks like an effect. The *robust* scheme
gives each row its own e with a random sign, and gives each replicate that benefit too: T is
standardised at several bandwidths for z, and the replicate is the largest.

References
----------
- Racine, J. S. (1997). Consistent significance testing for nonparametric regression. Journal of
  Business and Economic Statistics, 15, 369-379.
- Racine, J. S., Hart, J. and Li, Q. (2006). Testing the significance of categorical predictor
  variables in nonparametric regression models. Econometric Reviews, 25, 523-544.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats, blocks
from rlocal.bandwidths.product_selectors import GivenBandwidths
from rlocal.frames.rows import Rows
from rlocal.random.multipliers import draw_multipliers
from rlocal.random.stream import Stream
from rlocal.regression.kernel_model import FarFromData, IllConditionedSlopes, KernelRegressionModel
from rlocal.regression.kernel_regression import KernelRegression
from rlocal.resampling.gradient_statistic import GradientStatistic

_MOST_RESPONSE_CELLS = 2**23
# Wide and narrow bandwidths: multiples of a number's rule of thumb, of a number of neighbours, and
# of a factor's largest.
_OF_RULE, _OF_NEIGHBOURS, _OF_LARGEST = (4, 0.5), (2, 0.5), (0.9, 0.1)
_NEARLY_LARGEST = 1 - 1e-5


class Significance(NamedTuple):
    """T and its replicates, and how many isolated rows they leave out.

    `n_extrapolated` counts the rows at which the null fit has hardly any data to go on.
    """

    statistic: float
    replicates: Floats
    n_isolated: int
    n_extrapolated: int = 0

    @property
    def p_value(self) -> float:
        """A gradient that is 0 everywhere is no evidence of an effect."""
        return float(np.mean(self.replicates > self.statistic)) if self.statistic else 1.0


def has_chosen_bandwidths(model: KernelRegressionModel) -> bool:
    """Whether its bandwidths were chosen from the data."""
    return not isinstance(model.specification.bandwidth, GivenBandwidths)


class SignificanceTest:
    """The test that the `tested` regressors of a model, by position, have no effect.

    `advance` is told of the replicates as they are done.
    """

    def __init__(
        self,
        model: KernelRegressionModel,
        tested: Sequence[int],
        pivot: bool,
        advance: Callable[[float], object],
    ) -> None:
        self.model, self.tested, self.pivot, self.advance = model, tested, pivot, advance
        self.frame, self.y = model.frame, model.frame.response.values
        # A factor that is smoothed out has no gradient. In the limit, the test is still defined.
        bandwidths = model.estimator.bandwidths.copy()
        for j in tested:
            variable = model.estimator.data.kernels[j]
            if variable.kind != "numeric" and bandwidths[j] >= variable.unit * (1 - 1e-9):
                bandwidths[j] = variable.unit * _NEARLY_LARGEST
        self.estimator = replace(model.estimator, bandwidths=bandwidths)

    def run(self, scheme: str, count: int, stream: Stream) -> Significance:
        """By the scheme "iid", "pairwise" or "robust", or by a kind of wild multipliers."""
        if scheme == "pairwise":
            return self._pairwise(count, stream)
        estimators = [self.estimator, *(self._other_bandwidths() if scheme == "robust" else ())]
        statistics = [GradientStatistic(e, self.frame, self.tested, self.pivot) for e in estimators]
        null, _, findings = self.model.estimates(self._null_rows())
        errors = self.y - null
        if scheme != "robust":
            spread = np.std(self.y - self.model.predict_mean(self.frame))
            errors = (errors - errors.mean()) * (spread / (errors.std() or 1))

        n, parts = self.y.size, []
        for block in blocks(count, _MOST_RESPONSE_CELLS // n):
            size = block.stop - block.start
            if scheme == "iid":
                drawn = errors[stream.indices(n, size * n)].reshape(size, n)
            else:
                kind = "rademacher" if scheme == "robust" else scheme
                drawn = errors * draw_multipliers(kind, stream, size, n)
            responses = np.column_stack([self.y, (null + drawn).T])
            share = size / (size + 1) / len(statistics)
            values = np.array([of(responses, self._advancing(share)) for of in statistics])
            parts.append(values[:, 1:])
        replicates = _most_favourable(np.hstack(parts))
        n_isolated = int(statistics[0].is_isolated.sum())
        counts = [f.count for f in findings if isinstance(f, FarFromData | IllConditionedSlopes)]
        return Significance(float(values[0, 0]), replicates, n_isolated, sum(counts))

    def _advancing(self, share: float) -> Callable[[float], object]:
        return lambda done: self.advance(share * done)

    def _null_rows(self) -> Rows:
        """The data, with the tested regressors held at typical values."""
        columns = list(self.frame.predictors)
        for j in self.tested:
            typical = Rows((columns[j],), self.frame.index).typical().predictors[0].values
            columns[j] = columns[j].holding(typical.repeat(self.y.size))
        return Rows(tuple(columns), self.frame.index)

    def _other_bandwidths(self) -> list[KernelRegression]:
        """Given bandwidths get one rival, as they too may have been chosen from the data."""
        data, others = self.estimator.data, []
        for step in range(2 if has_chosen_bandwidths(self.model) else 1):
            bandwidths = self.estimator.bandwidths.copy()
            for j in self.tested:
                variable = data.kernels[j]
                if data.counts_neighbours(variable):
                    bandwidths[j] = max(round(bandwidths[j] * _OF_NEIGHBOURS[step]), 2)
                elif variable.unit:
                    multiples = _OF_RULE if variable.kind == "numeric" else _OF_LARGEST
                    bandwidths[j] = variable.unit * multiples[step]
            others.append(replace(self.estimator, bandwidths=bandwidths))
        return others

    def _pairwise(self, count: int, stream: Stream) -> Significance:
        """The response and the other regressors are resampled together, and the tested stay."""
        bandwidth = GivenBandwidths(self.estimator.bandwidths)
        specification, n = replace(self.model.specification, bandwidth=bandwidth), self.y.size
        values, n_isolated = np.empty(count + 1), 0
        for r in range(count + 1):
            frame = self.frame.keeping(stream.indices(n, n)) if r else self.frame
            pairs = enumerate(zip(self.frame.predictors, frame.predictors, strict=True))
            columns = tuple(own if j in self.tested else drawn for j, (own, drawn) in pairs)
            frame = replace(frame, predictors=columns)
            estimator = specification.fit(frame).estimator
            statistic = GradientStatistic(estimator, frame, self.tested, self.pivot)
            (values[r],) = statistic(frame.response.values[:, None], self._advancing(r > 0))
            n_isolated = max(n_isolated, int(statistic.is_isolated.sum()))
        return Significance(float(values[0]), values[1:], n_isolated)


def _most_favourable(replicates: Floats) -> Floats:
    """From a row for each bandwidth, the largest standardised value, on the scale of the first."""
    if len(replicates) == 1:
        return replicates[0]
    means = replicates.mean(axis=1, keepdims=True)
    excess = replicates / np.where(means, means, 1) - 1  # relative, so that no square overflows
    sds = excess.std(axis=1, keepdims=True)
    return means[0] * (1 + sds[0] * (excess / np.where(sds, sds, np.inf)).max(axis=0))
