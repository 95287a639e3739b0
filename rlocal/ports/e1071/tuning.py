"""``tune_knn`` and ``tune_control``."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal._support.messages import SampleError, shown, warn_differs
from rlocal._support.progress import progress
from rlocal.evaluation.confusion import accuracy, cross_counts
from rlocal.evaluation.splits import Split
from rlocal.frames.columns.column import as_factor
from rlocal.frames.columns.tables import as_series, paired
from rlocal.frames.columns.vectors import as_matrix, check_complete
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.ports.caret.performance import mean_and_sd
from rlocal.ports.class_.rules import ClassRules
from rlocal.ports.tuning_plot import plot_grid
from rlocal.random.stream import Stream, stream_for

_UNSUPPORTED = ("random", "nrepeat", "repeat_aggregate", "sampling_aggregate", "error_fun")
_MOST_KEPT = 10**7  # numbers, for the folds' searches to serve every setting


@dataclass(frozen=True)
class TuneControl:
    """The result of `tune_control`, with its arguments as fields."""

    sampling: str
    cross: int
    fix: float
    nboot: int
    boot_size: float

    def title(self, n: int) -> str:
        """R's name for the scheme."""
        if self.sampling == "cross":
            return "leave-one-out" if self.cross == n else f"{self.cross}-fold cross validation"
        return "fixed training/validation set" if self.sampling == "fix" else "bootstrapping"

    def splits(self, n: int, stream: Stream) -> Iterator[Split]:
        """R shuffles the rows first, even for a bootstrap."""
        order = stream.distinct_indices(n, n)
        samples: Iterator[Ints]
        if self.sampling == "cross":
            count = checks.whole("cross", self.cross, 2, n)
            folds = np.maximum(-(-np.arange(n) * count // (n - 1)), 1)
            samples = (order[folds != fold] for fold in np.unique(folds))
        elif self.sampling == "fix":
            samples = iter([order[: int(n * self.fix)]])
        else:
            size = int(n * self.boot_size)
            check_size(size * self.nboot, "The resamples hold {} rows", "Lower nboot", 10**8)
            samples = iter([stream.indices(n, size) for _ in range(self.nboot)])
        return (
            Split(rows, np.flatnonzero(np.bincount(rows, minlength=n) == 0)) for rows in samples
        )


@public(refuses=(*_UNSUPPORTED, "sampling_dispersion", "best_model", "performances"))
def tune_control(
    *,
    sampling: str = "cross",
    cross: int = 10,
    fix: float = 2 / 3,
    nboot: int = 10,
    boot_size: float = 0.9,
) -> TuneControl:
    """Say how `tune_knn` resamples, like ``tune.control`` in R's e1071.

    Parameters
    ----------
    sampling : {"cross", "fix", "bootstrap"}
    cross : int
        The number of folds, which are not stratified.
    fix : float
        The proportion of the rows in a single training set.
    nboot, boot_size : int and float
        The number of bootstrap samples, and their size as a proportion of the rows.

    Examples
    --------
    >>> rl.tune_control(cross=5).cross
    5
    """
    return TuneControl(
        checks.option("sampling", sampling, ("cross", "fix", "bootstrap")),
        checks.whole("cross", cross, 2),
        checks.positive("fix", fix),
        checks.whole("nboot", nboot),
        checks.positive("boot_size", boot_size),
    )


@dataclass(frozen=True, eq=False, repr=False)
class KnnTuning(Result):
    """The result of `tune_knn`.

    Attributes
    ----------
    performances : DataFrame
        Each setting, with the mean `error` over the resamples, and its sd as `dispersion`.
    best_parameters : DataFrame
        The first setting with the least error, which is `best_performance`.
    """

    sampling: str
    _names: tuple[str, ...]
    _settings: Ints
    _errors: Floats  # with their dispersions

    @property
    def performances(self) -> pd.DataFrame:
        """The error of each setting."""
        names, columns = (*self._names, "error", "dispersion"), (*self._settings.T, *self._errors.T)
        return pd.DataFrame(dict(zip(names, columns, strict=True)))

    @property
    def best_parameters(self) -> pd.DataFrame:
        """The best setting."""
        return self.performances.loc[[np.nanargmin(self._errors[:, 0])], list(self._names)]

    @property
    def best_performance(self) -> float:
        """Its error."""
        return float(np.nanmin(self._errors[:, 0]))

    @override
    def tidy(self) -> pd.DataFrame:
        """The `performances`."""
        return self.performances

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw the error against k, with a ring around the best."""
        grid, best = self.performances[list(self._names)], self.best_parameters.index[0]
        return plot_grid(ax, grid, self._errors[:, 0], best, f"Error, by {self.sampling}", style)

    @override
    def report(self) -> Report:
        best = {f"Best {name}": values.iloc[0] for name, values in self.best_parameters.items()}
        facts = {"Sampling method": self.sampling, **best, "Error": self.best_performance}
        return Report("Parameter tuning of knn", facts, {"Results": self.performances[:200]})

    @override
    def __repr__(self) -> str:
        name = "\N{LEFT SINGLE QUOTATION MARK}knn.wrapper\N{RIGHT SINGLE QUOTATION MARK}"
        error = layout.number(self.best_performance)
        if len(self._settings) == 1:
            return f"\nError estimation of {name} using {self.sampling}: {error}\n"
        best = layout.matrix([""], self._names, ([str(v)] for v in self.best_parameters.iloc[0]))
        return (
            f"\nParameter tuning of {name}:\n\n- sampling method: {self.sampling} \n\n"
            f"- best parameters:\n{best}\n\n- best performance: {error} \n"
        )


@public()
def tune_knn(
    x: Any,
    y: Any,
    k: Any = None,
    l: Any = None,  # noqa: E741
    *,
    tunecontrol: TuneControl | None = None,
    seed: int | None = None,
) -> KnnTuning:
    """Choose k for ``knn(train, test, cl)`` by resampling, like ``tune.knn`` in R's e1071.

    Parameters
    ----------
    x, y : DataFrame or array, and sequence
        Numeric predictors, which are not scaled, and the classes.
    k, l : int or sequence of int, optional
        The numbers of neighbours to try, and the least winning votes. As in R, the error is that
        of the rows that reach such a vote.
    tunecontrol : TuneControl, optional
        From `tune_control`. The default is 10 folds.
    seed : int, optional

    Returns
    -------
    KnnTuning
        With fields `best_parameters`, `best_performance` and `performances`.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> rl.tune_knn(iris.iloc[:, :4], iris["Species"], k=[1, 2, 3], seed=1).best_parameters
       k
    2  3
    """
    control = tune_control() if tunecontrol is None else tunecontrol
    if not isinstance(control, TuneControl):
        raise TypeError(f"tunecontrol={shown(control)} cannot be used. Give tune_control(...).")
    points = as_matrix("x", x)
    n = len(points)
    classes = as_factor("y", paired("y", y, x, n))
    check_complete("y", classes.values)
    sizes = [checks.whole("k", v, 1, n) for v in as_series("k", 1 if k is None else k)]
    minima = [checks.whole("l", v, 0) for v in as_series("l", 0 if l is None else l)]
    settings = [(size, minimum) for minimum, size in product(minima, sizes)]
    if not (settings and points.size):
        raise ValueError(
            f"There are {len(settings)} settings for {points.shape} values. Give some."
        )

    stream = stream_for(seed)
    start = stream.copy()
    control.splits(n, stream)  # which each setting draws again, so that they need not be held
    codes, n_classes = classes.codes, len(classes.levels)
    errors, findings = [], []

    def searches() -> Iterator[tuple[ClassRules, Floats, Ints, Ints]]:
        for training, held_out in control.splits(n, start.copy()):
            checks.whole("k", max(sizes), 1, training.size)
            rules, queries = ClassRules(points[training], held_out.size), points[held_out]
            if held_out.size:
                rules.search_ahead(queries, max(sizes))
            yield rules, queries, codes[training], codes[held_out]

    count = {"cross": control.cross, "bootstrap": control.nboot}.get(control.sampling, 1)
    kept = list(searches()) if count * n * (points.shape[1] + max(sizes)) <= _MOST_KEPT else None
    with progress(len(settings), "Settings", "setting") as bar:
        for size, minimum in settings:
            rates = []
            for rules, queries, known, truth in kept or searches():
                votes = rules.vote(queries, known, n_classes, size, stream, minimum)
                rates.append(1 - accuracy(cross_counts(truth, votes.winners, n_classes)))
                findings += votes.findings
            # As in R, a setting has no error if it leaves some fold without a classified row.
            is_known = not np.isnan(rates).any()
            errors.append(mean_and_sd(np.array(rates)) if is_known else (np.nan, np.nan))
            bar.update()
    if np.isnan(errors)[:, 0].all():
        raise SampleError("In some fold no row was classified. Hold more out, or lower l.")
    warn_differs(findings)
    names = ("k",) if l is None else ("k", "l")
    return KnnTuning(
        control.title(n), names, np.array(settings)[:, : len(names)], np.array(errors),
        findings=tuple(dict.fromkeys(findings)),
    )  # fmt: skip
