"""The distribution of one predictor within each class: the f_kj of naive Bayes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._engine.kernels import LOG_ROOT_2_PI
from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings, InPart
from rlocal._support.messages import SampleError, concerning
from rlocal.bandwidths.selector import Fixed
from rlocal.classification.cases import Cases, Classes
from rlocal.densities.model import DensitySpecification, KernelDensityModel
from rlocal.frames.columns.column import Column
from rlocal.frames.frame import ModelFrame


class Conditional(ABC):
    """The distribution of the predictor `column` in each of the `classes` that have cases."""

    family: str
    findings: Findings = ()
    takes_counts = False  # whether a numeric predictor must be whole

    def __init__(self, column: Column, classes: Classes) -> None:
        self.column = column
        self.classes = classes.labels

    @abstractmethod
    def log_density(self, values: Floats) -> Floats:
        """The log density or probability of finite values, with a row for each class."""

    def density(self, values: Floats) -> Floats:
        """The same, not on the log scale."""
        return np.exp(self.log_density(values))

    @property
    def reach(self) -> float:
        """How far beyond the data a plot must go to show its shape, if that is known."""
        return 0

    @property
    @abstractmethod
    def parameter_names(self) -> Sequence[Any]:
        """What is estimated in each class."""

    @abstractmethod
    def estimates(self) -> Floats:
        """With a row for each parameter and a column for each class. Times are in days."""

    def parameters(self) -> pd.DataFrame:
        """The same as a table, in which a mean of dates is a date, and their spread a duration."""
        rows: Any = self.estimates()
        if self.column.is_time:
            rows = [list(pd.to_timedelta(row, "D").round("us")) for row in rows]
            if self.column.storage == "date" and isinstance(self, Gaussian):
                rows[0] = list(self.column.restored(self.means))
        return pd.DataFrame(rows, list(self.parameter_names), self.classes)


class Gaussian(Conditional):
    """A normal distribution with the class's mean and sd, which must be positive."""

    family = "Gaussian"
    parameter_names: Sequence[str] = ("mean", "sd")

    def __init__(self, column: Column, classes: Classes) -> None:
        super().__init__(column, classes)
        samples = classes.split(column, fewest=2)
        self.means = np.array([sample.total / sample.size for sample in samples])
        self.sds = np.array([sample.sd for sample in samples])

    @override
    def log_density(self, values: Floats) -> Floats:
        return normal_log_density(values, self.means, self.sds)

    @override
    def estimates(self) -> Floats:
        return np.array([self.means, self.sds])


def normal_log_density(values: Floats, means: Floats, sds: Floats) -> Floats:
    """With a row for each mean and sd."""
    z = (values - means[:, None]) / sds[:, None]
    return -0.5 * z**2 - LOG_ROOT_2_PI - np.log(sds)[:, None]


class Multinomial(Conditional):
    """Of L levels, one with c of the class's n cases has (c + laplace) / (n + L * laplace)."""

    def __init__(self, column: Column, classes: Classes, laplace: float) -> None:
        super().__init__(column, classes)
        n_levels = len(column.levels)
        samples = classes.split(column, fewest=0 if laplace else 1)
        counts = [np.bincount(s.values.astype(np.int64), s.counts, n_levels) for s in samples]
        smoothed = np.array(counts) + laplace
        self.probabilities = smoothed / smoothed.sum(axis=1, keepdims=True)
        self.laplace = laplace
        self.family = "Bernoulli" if n_levels == 2 else "Categorical"

    @override
    def log_density(self, values: Floats) -> Floats:
        return np.log(self.density(values))

    @override
    def density(self, values: Floats) -> Floats:
        return self.probabilities[:, values.astype(np.int64)]

    @property
    @override
    def parameter_names(self) -> Sequence[Any]:
        return self.column.levels

    @override
    def estimates(self) -> Floats:
        return self.probabilities.T.copy()


class MultinomialCounts(Conditional):
    """One of L columns that count a row's words, or the like.

    If it has c of the class's n counts, each has the probability (c + laplace) / (n + L * laplace).
    """

    family = "Multinomial"
    parameter_names = ("probability",)
    takes_counts = True

    def __init__(self, column: Column, classes: Classes, probabilities: Floats) -> None:
        super().__init__(column, classes)
        self.probabilities = probabilities

    @classmethod
    def of_all(cls, columns: Sequence[Column], classes: Classes, laplace: float) -> list[Self]:
        """One for each column."""
        totals = np.array([classes.totals(_not_negative(c, c.values)) for c in columns]) + laplace
        if not (by_class := totals.sum(axis=0)).all():
            label = classes.labels[by_class.argmin()]
            raise SampleError(f"The class {label!r} has no counts. Give laplace above 0.")
        return [cls(c, classes, p) for c, p in zip(columns, totals / by_class, strict=True)]

    @override
    def log_density(self, values: Floats) -> Floats:
        """But for the multinomial coefficient, which is the same in every class."""
        from scipy.special import xlogy

        return xlogy(_not_negative(self.column, values), self.probabilities[:, None])

    @override
    def estimates(self) -> Floats:
        return np.array([self.probabilities])


def _not_negative(column: Column, values: Floats) -> Floats:
    if (values < 0).any():
        raise ValueError(f"{column.name!r} contains {np.nanmin(values):g}. Give counts.")
    return values


class Poisson(Conditional):
    """A Poisson distribution, whose mean for a class of n cases is (their total + laplace) / n."""

    family = "Poisson"
    parameter_names = ("lambda",)
    takes_counts = True

    def __init__(self, column: Column, classes: Classes, laplace: float) -> None:
        super().__init__(column, classes)
        samples = classes.split(column, fewest=1)
        self._check_counts(np.concatenate([sample.values for sample in samples]))
        self.means = np.array([(sample.total + laplace) / sample.size for sample in samples])

    def _check_counts(self, values: Floats) -> None:
        others = values[(values < 0) | (values != np.floor(values))]
        if others.size:
            raise ValueError(
                f"{self.column.name!r} is modelled as counts, but contains {others[0]:g}. "
                "Correct it, or use naive_bayes() with the column as floats or with "
                "usepoisson=False."
            )

    @override
    def log_density(self, values: Floats) -> Floats:
        from scipy.special import gammaln, xlogy

        self._check_counts(values)
        # Counts are mostly small, and each then needs computing only once.
        is_tabulated = values.max(initial=0) < values.size
        counts = np.arange(values.max() + 1) if is_tabulated else values
        means = self.means[:, None]
        logs = xlogy(counts, means) - means - gammaln(counts + 1)
        return logs.take(values.astype(np.intp), axis=1) if is_tabulated else logs

    @override
    def estimates(self) -> Floats:
        return np.array([self.means])


class KernelEstimates(Conditional):
    """A kernel density estimate of each class's values, from a specification for each."""

    family = "KDE"
    parameter_names = ("bw",)
    fits: Sequence[KernelDensityModel]

    def __init__(
        self, column: Column, classes: Classes, specifications: Sequence[DensitySpecification]
    ) -> None:
        super().__init__(column, classes)
        is_fixed = all(isinstance(each.bandwidth, Fixed) for each in specifications)
        samples = classes.split(column, fewest=1 if is_fixed else 2)
        fits = []
        for label, sample, specification in zip(self.classes, samples, specifications, strict=True):
            part = f"For {column.name!r} in class {label!r}"
            with concerning(f"{part}: ", (classes.name, label)):
                fits.append(self.estimate(specification, sample))
            self.findings += tuple(InPart(part, finding) for finding in fits[-1].findings)
        self.fits = fits

    def estimate(self, specification: DensitySpecification, sample: Cases) -> KernelDensityModel:
        """One class's."""
        values, weights = sample.one_by_one(), sample.weights
        frame = ModelFrame((self.column.holding(values),), pd.RangeIndex(values.size))
        return specification.fit(
            frame.with_weights(weights if weights is None else weights / sample.size)
        )

    @override
    def log_density(self, values: Floats) -> Floats:
        return np.array([fit.log_density_at(values[:, None]) for fit in self.fits])

    @property
    @override
    def reach(self) -> float:
        return 3 * self.estimates().max()

    @override
    def estimates(self) -> Floats:
        return np.array([[fit.bw for fit in self.fits]])


class Families(NamedTuple):
    """What estimates each kind of distribution. Subclasses of these can add conventions."""

    gaussian: type[Gaussian] = Gaussian
    multinomial: type[Multinomial] = Multinomial
    poisson: type[Poisson] = Poisson
    kernel: Callable[[Column, Classes, Sequence[DensitySpecification]], KernelEstimates] = (
        KernelEstimates
    )
