"""``kknn``, and its result."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Array, Floats, Ints, read_only
from rlocal._support.interface import public
from rlocal._support.messages import warn_differs
from rlocal.frames.columns.column import as_codes
from rlocal.frames.columns.tables import NamedColumns
from rlocal.frames.formula.frame import model_frame
from rlocal.frames.formula.stored_data import StoredData
from rlocal.models.report import Report
from rlocal.neighbors.weighting import KERNEL_NAMES
from rlocal.plots import canvas
from rlocal.ports.kknn.model import Kknn, KknnClassifier, KknnFit, KknnOutput, KknnRegressor
from rlocal.ports.kknn.rules import check_unsupported
from rlocal.regression.banded_plots import first_predictors

_SUMMARISED = 20  # rows


@dataclass(frozen=True, eq=False, repr=False)
class KknnPredictions(KknnFit):
    """The result of `kknn`. A test row with a missing predictor stays, as missing.

    Attributes
    ----------
    fitted_values : Series
        The predictions, which `fitted` gives too.
    prob : DataFrame or None
        Each class's proportion of the weight. As in R, it is cumulative for an ordered response.
    C, D, W, CL : ndarray
        For each test row, its neighbours' positions in the training data (-1 if it has none), their
        distances, their weights and their responses.
    response : {"continuous", "nominal", "ordinal"}
    distance : float
    """

    _output: KknnOutput
    _test: StoredData

    @property
    def fitted_values(self) -> pd.Series:
        """The predictions."""
        return self.predict()

    @property
    def prob(self) -> pd.DataFrame | None:
        """Each class's proportion of the weight."""
        return self.predict(type="prob") if self.classifies else None

    @property
    def C(self) -> Ints:
        """The neighbours' positions in the training data."""
        return read_only(np.append(self.rows, -1)[self._output.neighbours])

    @property
    def D(self) -> Floats:
        """The neighbours' distances."""
        return read_only(self._output.distances)

    @property
    def W(self) -> Floats:
        """The neighbours' weights."""
        return read_only(self._output.weights)

    @property
    def CL(self) -> Array:
        """The neighbours' responses."""
        response = self.frame.response
        values = np.append(response.values, np.nan)[self._output.neighbours]
        if response.storage == "date":
            return np.array(response.restored(values.ravel()), object).reshape(values.shape)
        if not response.is_factor:
            return read_only(values)
        return np.array([*response.levels, None], object)[as_codes(values)]

    @property
    @override
    def default_newdata(self) -> Any:
        return self._test if self._output.values.size else None

    @override
    def predict(self, newdata: Any = None, type: str = "raw") -> Any:
        """Predict each row of `newdata`, or else the test rows.

        As in kknn, "raw" is like `fitted_values` and "prob" like `prob`, and the type may be the
        only argument.
        """
        if isinstance(newdata, str):
            newdata, type = None, newdata
        if newdata is not None:
            return super().predict(newdata, type)
        return self.labelled(self._output, self._test.columns.index, type)

    @override
    def tidy(self) -> pd.DataFrame:
        """Each test row's `fit`, and its probabilities."""
        probabilities = [] if self.prob is None else [self.prob.add_prefix("prob.")]
        return pd.concat([self.fitted_values.rename("fit"), *probabilities], axis=1)

    @override
    def plot(self, ax: Any = None, *, kind: str = "fit", which: Any = None, **style: Any) -> Any:
        """Draw the "fit" against each predictor, or the neighbours' "weights" by distance.

        The fit has 95% bands for the true function, and the options of a plot of `npreg`.
        """
        if checks.option("kind", kind, ("fit", "weights")) == "fit":
            return super().plot(ax, which=first_predictors(self.frame, ax, which), **style)
        return canvas.scatter(ax, self.D.ravel(), self.W.ravel(), "Distance", "Weight", style)

    @override
    def __repr__(self) -> str:
        return f'\nCall:\n{self.call}\n\nResponse: "{self.response}"'

    @override
    def report(self) -> Report:
        n, k = self.D.shape
        facts = {"Call": self.call, "Response": self.response, "Test rows": n, "k": k}
        title = "Predictions" if n <= _SUMMARISED else f"The first {_SUMMARISED} predictions"
        return Report("Weighted nearest neighbours", facts, {title: self.tidy().head(_SUMMARISED)})


@dataclass(frozen=True, eq=False, repr=False)
class KknnClassPredictions(KknnPredictions, KknnClassifier):
    """`KknnPredictions` of classes."""


@dataclass(frozen=True, eq=False, repr=False)
class KknnNumericPredictions(KknnPredictions, KknnRegressor):
    """`KknnPredictions` of numbers."""

    @override
    def residuals(self) -> NoReturn:
        """Refused, as `fitted` is of the test rows, whose response the model does not hold."""
        raise TypeError(
            "The fitted values of kknn() are for its test rows, so it has no residuals. Subtract "
            "fitted() from their response."
        )


@public()
def kknn(
    formula: str,
    train: Any,
    test: Any,
    na_action: str = "omit",
    k: int = 7,
    distance: float = 2,
    kernel: str = "optimal",
    ykernel: None = None,
    scale: bool = True,
    contrasts: Any = None,
) -> KknnPredictions:
    """Predict test rows by a weighted vote or mean of exactly k rows, like R's ``kknn::kknn``.

    The mean is ``Σ w_i y_i / Σ w_i`` over the k nearest rows, whose weights come from `kernel`.

    A nominal factor becomes an indicator for each level, and an ordered one a column for each
    step. Each term of the formula counts equally. Among equidistant rows, where kknn's choice is
    arbitrary, the earlier row comes first.

    Parameters
    ----------
    formula : str
        A numeric response is averaged, an ordered one gets its weighted median, and any other its
        heaviest class.
    train, test : DataFrame or dict of columns
    na_action : {"omit", "fail"}
        What to do with incomplete training rows.
    k : int
    distance : float
        The order of the Minkowski distance.
    kernel : str
        "rectangular", "triangular", "epanechnikov", "biweight", "triweight", "cos", "inv" and
        "gaussian" weigh a row by its distance, relative to that of the (k + 1)-th row. "rank"
        and "optimal" weigh it by its rank.
    ykernel, contrasts
        Only R's defaults.
    scale : bool
        Whether to divide each term by its training sd.

    Returns
    -------
    KknnPredictions
        With fields `fitted_values`, `prob`, `C`, `D`, `W` and `CL`. It predicts new rows, and
        `boot` evaluates it at the test rows.

    References
    ----------
    - Hechenbichler, K. and Schliep, K. P. (2004). Weighted k-nearest-neighbor techniques and
      ordinal classification. Discussion Paper 399, SFB 386, Ludwig-Maximilians University Munich.
    - Samworth, R. J. (2012). Optimal weighted nearest neighbour classifiers. *Annals of
      Statistics*, 40, 2733-2763.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> rl.kknn("Species ~ .", iris[::2], iris.iloc[[1, 133]]).prob.round(3)
         setosa  versicolor  virginica
    1       1.0        0.00       0.00
    133     0.0        0.72       0.28
    """
    specification = Kknn(k, distance, checks.option("kernel", kernel, KERNEL_NAMES), scale)
    frame = model_frame(formula, train, na_action=na_action, interactions=False)
    table = NamedColumns.copy_of("newdata", frame.blueprint.with_names(test))
    test = StoredData(table, np.arange(len(table)), used=frame.blueprint.needed)
    rows = frame.typed(test)
    check_unsupported(ykernel, contrasts)
    model = specification.fit(frame)
    output = model.evaluate(rows)
    warn_differs(output.findings)
    tables = {"formula": frame.arguments["formula"], "train": frame.stored, "test": test}
    recipe = partial(kknn, **tables, na_action=na_action, **vars(specification))
    result = KknnClassPredictions if model.classifies else KknnNumericPredictions
    return result(
        frame,
        model.rules,
        model.k,
        model.kernel,
        _output=output,
        _test=test,
        specification=specification,
        findings=tuple(output.findings),
        recipe=recipe,
    )
