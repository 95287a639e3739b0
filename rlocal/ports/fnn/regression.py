"""``knn_reg``, as R's FNN package has it."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple, Self, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._engine.search.index import Neighbours
from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints, blocks
from rlocal._support.interface import public
from rlocal._support.messages import warn_differs
from rlocal.frames.columns.column import Column, as_column
from rlocal.frames.columns.tables import as_table, has_names, paired
from rlocal.frames.columns.vectors import complete_numbers
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.model import Regressor, Specification
from rlocal.models.predictions import prediction_series
from rlocal.models.report import Report
from rlocal.neighbors.k_nearest import check_smoother_size
from rlocal.neighbors.neighbourhoods import padded
from rlocal.neighbors.tuning import checked_k
from rlocal.plots import canvas
from rlocal.ports.fnn.search import index_for
from rlocal.ports.neighbor_matrices import (
    MatrixFrame,
    column_names,
    query_matrix,
    row_labels,
    training_matrix,
)
from rlocal.ports.neighbor_ties import arbitrary_choices, leaked_responses
from rlocal.regression.banded_plots import PlotsBands, first_predictors

_BLOCK_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class FnnRegression(Specification):
    """The mean response of exactly k rows, by unscaled Euclidean distance."""

    k: int = 3
    algorithm: str = "auto"

    @override
    def fit(self, frame: ModelFrame) -> "FnnFit":
        checked_k(self.k, len(frame))
        return FnnFit(frame, specification=self)

    def means(self, x: Floats, y: Floats, queries: Floats | None) -> tuple[Floats, list[str]]:
        """The predictions, and any departures from R. Without `queries`, by leave-one-out."""
        k = self.k
        n_queries = len(x if queries is None else queries)
        n_rows = len(x) - 1 if queries is None else len(x)
        index = index_for(x, self.algorithm, n_queries)

        def search(at: Ints, width: int, first: int) -> Neighbours:
            if queries is None:
                return index.nearest_others(first + at, width, raw=True)
            return index.nearest(queries[first + at], width, raw=True)

        means = np.empty(n_queries)
        leaks, choices = [], []
        for block in blocks(n_queries, _BLOCK_CELLS // k):
            among = partial(search, first=block.start)
            size = block.stop - block.start
            nearest = among(np.arange(size), min(k + 1, n_rows))
            means[block] = y[nearest.rows[:, :k]].mean(axis=1)
            if queries is None:
                leaks += leaked_responses(nearest, y[block], y)
            if not "brute".startswith(self.algorithm):  # which takes the earlier row in FNN too
                ranks = np.array([k])
                choices += arbitrary_choices(nearest, among, n_rows, ranks, y, np.zeros(size))
        return means, leaks + choices


@dataclass(frozen=True, eq=False, repr=False)
class FnnFit(PlotsBands, Regressor):
    """What `FnnRegression` makes. Each call builds the index that suits its number of rows."""

    specification: FnnRegression = field(kw_only=True)

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        complete = rows.complete()
        means, findings = self.specification.means(
            self.frame.matrix(), self.frame.response.values, rows.matrix()[complete]
        )
        warn_differs(findings)
        return padded(means, complete)

    def smoother_weights(self, rows: Rows) -> Floats:
        """1 / k for each of the k nearest training rows."""
        check_smoother_size(len(rows), len(self.frame))
        k = self.specification.k
        complete = rows.complete()
        index = index_for(self.frame.matrix(), self.specification.algorithm, len(rows))
        nearest = index.nearest(rows.matrix()[complete], k, raw=True)
        weights = np.zeros((len(nearest.rows), len(self.frame)))
        np.put_along_axis(weights, nearest.rows, 1 / k, axis=1)
        return padded(weights, complete)


class _Matrix(NamedTuple):
    """A private copy of some rows, with their labels."""

    values: Floats
    given_labels: pd.Index | None
    names: list[str]
    dates: dict[int, Column]  # by position

    @classmethod
    def of(cls, values: Floats, given: Any, names: list[str]) -> "_Matrix":
        private = values.copy(order="K") if isinstance(given, np.ndarray) else values
        dates = {}
        if isinstance(given, pd.DataFrame) and list(map(str, given.columns)) == names:
            others = (j for j, dtype in enumerate(given.dtypes) if dtype.kind not in "fiub")
            columns = {j: as_column(names[j], given.iloc[:, j]) for j in others}
            dates = {j: column for j, column in columns.items() if column.is_time}
        return cls(private, row_labels(given, len(values)), names, dates)

    @property
    def labels(self) -> pd.Index:
        return pd.RangeIndex(len(self.values)) if self.given_labels is None else self.given_labels

    def table(self) -> pd.DataFrame:
        table = as_table("train", self.values).set_axis(self.labels)
        for j, column in self.dates.items():
            table.isetitem(j, column.to_pandas())
        return table.set_axis(self.names, axis=1) if self.names else table


def _frame_of(result: "KnnRegression") -> ModelFrame:
    train = result._train
    names = train.names or train.table().columns
    pairs = zip(names, train.values.T, strict=True)
    predictors = tuple(
        train.dates.get(j) or Column(name, "numeric", x) for j, (name, x) in enumerate(pairs)
    )
    return MatrixFrame(predictors, train.labels, (result._response,))


@dataclass(frozen=True, eq=False, repr=False)
class KnnRegression(FnnFit):
    """The result of `knn_reg`.

    Attributes
    ----------
    pred : ndarray
        The predictions, of which there are `n`.
    residuals, PRESS, R2Pred
        Without test rows: the leave-one-out errors, the sum of their squares, and the proportion of
        the variance that is predicted. Otherwise None.
    """

    # Made on first use, as a column for each of many predictors would slow a small call down.
    frame: ModelFrame = field(init=False, default=cast(Any, cached_property(_frame_of)))
    _train: _Matrix
    _response: Column
    _test: _Matrix | None
    k: int
    n: int
    pred: Floats
    residuals: Floats | None = None  # type: ignore[assignment]
    PRESS: float | None = None
    R2Pred: float | None = None

    @property
    @override
    def default_newdata(self) -> pd.DataFrame | None:
        return self._test.table() if self._test and self.n else None

    @override
    def predict(self, newdata: Any = None) -> pd.Series:
        """The mean of each new row's k nearest training rows. Without `newdata`, it is `pred`."""
        if newdata is not None:
            return super().predict(newdata)
        labels = (self._test or self._train).labels
        return prediction_series(self._response, self.pred, labels)

    @override
    def update(self, formula: str | None = None, **changes: Any) -> Self:
        """Call `knn_reg` again with some arguments changed."""
        if formula is not None:
            changes["formula"] = formula  # which knn_reg() refuses
        arguments: dict[str, Any] = {
            "train": self._train.table(),
            "test": self._test.table() if self._test else None,
            "y": pd.Series(
                self._response.to_pandas(), self._train.labels, name=self._response.name
            ),
            "k": self.k,
            "algorithm": self.specification.algorithm,
        }
        return cast(Self, knn_reg(**(arguments | changes)))

    @override
    def tidy(self) -> pd.DataFrame:
        """Each `pred` and, without test rows, its `residual`."""
        residuals = {} if self.residuals is None else {"residual": self.residuals}
        return pd.DataFrame({"pred": self._response.restored(self.pred)} | residuals)

    @override
    def plot(self, ax: Any = None, *, kind: str = "fit", which: Any = None, **style: Any) -> Any:
        """Draw the "fit" against each predictor, or the leave-one-out "residuals" against it.

        The fit has 95% bands for the true function, and the options of a plot of `npreg`.
        """
        if checks.option("kind", kind, ("fit", "residuals")) == "fit":
            return super().plot(ax, which=first_predictors(self.frame, ax, which), **style)
        if self.residuals is None:
            raise ValueError("kind='residuals' needs leave-one-out residuals. Leave test out.")
        return canvas.plot_residuals(ax, self.frame.response, self.pred, self.residuals, style)

    @override
    def __repr__(self) -> str:
        if self.PRESS is None or self.R2Pred is None:
            return f"Prediction:\n{layout.vector(self.pred)}"
        return f"PRESS =  {layout.number(self.PRESS)} \nR2-Predict =  {layout.number(self.R2Pred)} "

    @override
    def report(self) -> Report:
        facts: dict[str, Any] = {"k": self.k, "Predictions": self.n}
        if self.PRESS is not None:
            facts |= {"PRESS": self.PRESS, "Predicted R-squared": self.R2Pred}
        return Report("Nearest neighbour regression", facts, {"Values": self.tidy().describe()[1:]})


@public()
def knn_reg(
    train: Any, test: Any = None, y: Any = None, k: int = 3, algorithm: str = "auto"
) -> KnnRegression:
    """Average the responses of exactly k nearest rows, like R's ``FNN::knn.reg``.

    The prediction at x is ``Σ y_i / k`` over the k rows i nearest to x.
    Among equidistant rows, where FNN's choice depends on its algorithm, the earlier row is taken.

    Parameters
    ----------
    train, test : DataFrame or array
        Numbers, without missing values. They are not scaled. Without `test`, each training row is
        predicted from the others.
    y : sequence of float
        The response of each row of `train`.
    k : int
    algorithm : {"auto", "kd_tree", "cover_tree", "brute"}
        All give the same answer.

    Returns
    -------
    KnnRegression
        With fields `pred` and, without `test`, `residuals`, `PRESS` and `R2Pred`. It predicts new
        rows, and `boot` evaluates it at the test rows, if there are any.

    References
    ----------
    - Stone, C. J. (1977). Consistent nonparametric regression. *Annals of Statistics*, 5, 595-620.

    Examples
    --------
    >>> mtcars = rl.data("mtcars")
    >>> rl.knn_reg(mtcars[["wt", "qsec"]], y=mtcars["mpg"])
    PRESS =  375.1167
    R2-Predict =  0.666873
    """
    table = as_table("train", train) if has_names(train) else train
    x = training_matrix("train", table)
    names = column_names(table)
    if y is None:
        raise TypeError("knn_reg() needs the responses. Pass y=, with one for each row of train.")
    n, width = x.shape
    given = paired("y", y, train, n)
    # Plain floats are much quicker to check as an array.
    values = complete_numbers("y", given.to_numpy() if given.dtype == float else given).copy()
    response = Column("y" if given.name is None else str(given.name), "numeric", values)
    if given.dtype.kind not in "fiub" and (typed := as_column(response.name, given)).is_time:
        response = typed
    queries, findings = (None, []) if test is None else query_matrix("test", test, names, width)
    specification = FnnRegression(checked_k(k, n, spare=test is None), algorithm)
    predictions, about_ties = specification.means(x, values, queries)
    findings = [*findings, *about_ties]
    warn_differs(findings)
    residuals = press = r_squared = None
    if test is None:
        residuals = values - predictions
        press = float(residuals @ residuals)
        total = float(n * values.var())
        r_squared = 1 - press / total if total else np.nan
    return KnnRegression(
        _train=_Matrix.of(x, table, names),
        _response=response,
        _test=None if queries is None else _Matrix.of(queries, test, names),
        k=specification.k,
        n=predictions.size,
        pred=predictions,
        residuals=residuals,
        PRESS=press,
        R2Pred=r_squared,
        specification=specification,
        findings=tuple(dict.fromkeys(findings)),
    )
