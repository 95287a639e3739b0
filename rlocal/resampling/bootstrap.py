r"""The bootstrap.

Notes
-----
A scheme draws :math:`R` resamples from the data, as the data were drawn from their population. The
statistic is :math:`t_0` on the data and :math:`t^*_r` on resample :math:`r`. The distribution of
:math:`t^* - t_0` estimates that of the estimate's error, so

.. math:: \text{bias} = \bar t^* - t_0, \qquad
          \text{se}^2 = \frac{1}{R - 1} \sum_r (t^*_r - \bar t^*)^2.

References
----------
- Efron, B. (1979). Bootstrap methods: another look at the jackknife. Annals of Statistics, 7, 1-26.
- Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and Their Application. Cambridge
  University Press.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings
from rlocal._support.frozen import Frozen
from rlocal.frames.clusters import Clusters
from rlocal.random.stream import Stream
from rlocal.resampling.running import run_job
from rlocal.resampling.schemes import Scheme
from rlocal.resampling.statistic import Statistic


@dataclass(frozen=True, eq=False, repr=False)
class Replicates(Frozen):
    """A statistic on the data, `t0`, and on each resample, in the rows of `t`.

    Attributes
    ----------
    labels : tuple of str
        The names of the statistic's components.
    stream : Stream or None
        As it was before the draws. None if they cannot be made again.
    cautions, notes, run_notes : tuple
        What the user must be warned of, and what the summary says of the statistic and the workers.
    """

    t0: Floats
    t: Floats
    labels: tuple[str, ...]
    statistic: Statistic
    scheme: Scheme
    stream: Stream | None
    cautions: tuple[str, ...]
    notes: Findings
    run_notes: tuple[str, ...]

    @property
    def R(self) -> int:
        """The number of replicates."""
        return len(self.t)

    @property
    def clusters(self) -> Clusters | None:
        """Those that were kept whole, if any."""
        return self.scheme.dependence.clusters

    @property
    def block(self) -> float | None:
        """The length of the blocks of rows, if any."""
        return self.scheme.dependence.block

    @property
    def mean(self) -> Floats:
        """The mean of the replicates."""
        with np.errstate(invalid="ignore"):
            return np.array([t.mean() if t.size else np.nan for t in self._present()])

    @property
    def bias(self) -> Floats:
        """The mean of the replicates, less the estimate."""
        with np.errstate(invalid="ignore"):
            return self.mean - self.t0

    @property
    def se(self) -> Floats:
        """The standard deviation of the replicates."""
        return np.array([_standard_deviation(t) for t in self._present()])

    def _present(self) -> list[Floats]:
        return [column[~np.isnan(column)] for column in self.t.T]

    def rewound(self) -> Stream:
        """The stream from which the scheme draws the same resamples again."""
        if self.stream is None:
            raise ValueError(
                "The resamples cannot be drawn again, as the statistic's own draws came between "
                "them. Run boot() without simple=True."
            )
        return self.stream.copy()


def bootstrap(statistic: Statistic, scheme: Scheme, stream: Stream, n_jobs: int = 1) -> Replicates:
    """Compute a statistic on the data, and on each resample that a scheme draws from a stream."""
    start = stream.copy()
    outcome, runner = run_job(partial(statistic.run, scheme, stream), stream, n_jobs)
    return Replicates(
        t0=outcome.t0,
        t=outcome.t,
        labels=tuple(outcome.names or (f"t{j + 1}" for j in range(outcome.t0.size))),
        statistic=statistic,
        scheme=scheme,
        stream=start if scheme.draws_ahead or not outcome.is_random else None,
        cautions=outcome.cautions,
        notes=outcome.notes,
        run_notes=runner.notes,
    )


def _standard_deviation(t: Floats) -> float:
    if np.isinf(t).any():
        return np.inf
    return float(t.std(ddof=1)) if t.size > 1 else np.nan
