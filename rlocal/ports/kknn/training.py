"""``train_kknn``, and its result."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._engine.search.index import Neighbours
from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints, blocks, first_least
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal._support.messages import is_quiet, warn_differs
from rlocal.frames.formula.frame import model_frame
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.held_out import copies_of
from rlocal.models.model import Specification
from rlocal.models.predictions import prediction_series
from rlocal.models.report import Report
from rlocal.neighbors.tuning import checked_k
from rlocal.neighbors.weighting import KERNEL_NAMES
from rlocal.plots import canvas
from rlocal.ports.kknn.model import Kknn, KknnClassifier, KknnFit, KknnOutput, KknnRegressor
from rlocal.ports.kknn.rules import KknnRules, check_unsupported
from rlocal.ports.neighbor_ties import leaked_responses

_BLOCK_CELLS, _PART_CELLS = 2**22, 2**18
_LABELS = {
    "MEAN_ABS": "mean absolute error",
    "MEAN_SQU": "mean squared error",
    "MISCLASS": "misclassification",
}
# By the kind of response: the errors that suit it, and the one that chooses k and the kernel.
_MEASURES = {"numeric": ("MEAN_ABS", "MEAN_SQU"), "ordered": (*_LABELS,), "nominal": ("MISCLASS",)}
_DECIDING = {"numeric": "MEAN_SQU", "ordered": "MEAN_ABS", "nominal": "MISCLASS"}
_COPIES = (
    "Many rows repeat another exactly, as in a resample. R predicts each from its copies, and so "
    "chooses far too small a k. rlocal leaves the copies out together."
)
_RESCALED = (
    "R's predict() scales the predictors although the model was trained with scale=FALSE. "
    "rlocal leaves them unscaled."
)


@dataclass(frozen=True, eq=False)
class TrainKknn(Specification):
    """`Kknn` with the k and the kernel that have the least leave-one-out error."""

    kmax: int = 11
    ks: Any = None
    distance: float = 2
    kernel: tuple[str, ...] = ("optimal",)
    scale: bool = True

    @override
    def fit(self, frame: ModelFrame) -> "TrainedKknn":
        n = len(frame)
        copies = copies_of(frame)
        spare = 1 if copies is None else int(np.bincount(copies).max())
        if self.ks is None:
            ks = np.arange(1, checked_k(self.kmax, n, "kmax", spare=spare) + 1)
        else:
            given = np.ravel(self.ks).tolist() or [None]
            ks = np.unique([checked_k(k, n, "ks", spare=spare) for k in given])
        rules = KknnRules.of(frame, self.distance, self.scale).for_queries(n)
        totals = {measure: np.zeros((len(self.kernel), ks.size)) for measure in _LABELS}
        findings = [] if copies is None else [_COPIES]
        for rows, values, noted in _left_out(rules, self.kernel, ks, copies):
            residuals = abs(values - frame.response.values[rows])
            totals["MEAN_ABS"] += residuals.sum(axis=2)
            totals["MEAN_SQU"] += np.einsum("ijk,ijk->ij", residuals, residuals)
            totals["MISCLASS"] += np.count_nonzero(residuals, axis=2)
            findings += noted
        warn_differs(findings)
        errors = {measure: totals[measure] / n for measure in _MEASURES[frame.response.kind]}
        # Equal errors go to the earlier kernel, and then to the smaller k.
        row, column = divmod(first_least(errors[_DECIDING[frame.response.kind]].ravel()), ks.size)
        model = TrainedKknnClassifier if frame.response.is_factor else TrainedKknnRegressor
        k, kernel = int(ks[column]), self.kernel[row]
        distinct = tuple(dict.fromkeys(findings))
        return model(frame, rules, k, kernel, ks, errors, specification=self, findings=distinct)


@dataclass(frozen=True, eq=False, repr=False)
class TrainedKknn(KknnFit):
    """The result of `train_kknn`.

    Attributes
    ----------
    MISCLASS, MEAN_ABS, MEAN_SQU : DataFrame
        Leave-one-out errors, by k and kernel. Those that do not suit the response are missing.
    best_parameters : dict
        The `kernel` and `k` with the least squared error for numbers, the least absolute error
        for ordered levels, and otherwise the fewest misclassifications.
    fitted_values : DataFrame
        The leave-one-out predictions, with a column for each kernel and k.
    """

    specification: TrainKknn = field(kw_only=True)
    _ks: Ints
    _errors: Mapping[str, Floats]

    def _table(self, measure: str) -> pd.DataFrame:
        errors = self._errors[measure].T if measure in self._errors else np.nan
        ks = pd.Index(self._ks, name="k")
        return pd.DataFrame(errors, ks, self.specification.kernel, copy=True)

    MISCLASS = property(lambda self: self._table("MISCLASS"), doc="The misclassification rate.")
    MEAN_ABS = property(lambda self: self._table("MEAN_ABS"), doc="The mean absolute error.")
    MEAN_SQU = property(lambda self: self._table("MEAN_SQU"), doc="The mean squared error.")

    @property
    def best_parameters(self) -> dict[str, Any]:
        """Equal errors go to the earlier kernel, and then to the smaller k."""
        return {"kernel": self.kernel, "k": self.k}

    @property
    @override
    def tuned_specification(self) -> Kknn:
        return Kknn(self.k, self.distance, self.kernel, self.specification.scale)

    def rival_specifications(self) -> list[Kknn]:
        """Those that it chose among."""
        chosen, kernels = self.tuned_specification, self.specification.kernel
        return [replace(chosen, k=k, kernel=each) for each in kernels for k in self._ks.tolist()]

    @property
    def fitted_values(self) -> pd.DataFrame:
        """The leave-one-out predictions, which are computed anew."""
        kernels = self.specification.kernel
        size = len(self.frame) * len(kernels) * self._ks.size
        check_size(size, "fitted_values has {} cells", "Train with fewer values of k")
        left_out = _left_out(self.rules, kernels, self._ks, copies_of(self.frame))
        parts = (values for _, values, _ in left_out)
        values = np.concatenate(list(parts), axis=2).reshape(-1, len(self.frame))
        series = (prediction_series(self.frame.response, v, self.frame.index) for v in values)
        settings = pd.MultiIndex.from_product([kernels, self._ks], names=["kernel", "k"])
        return pd.concat(list(series), axis=1).set_axis(settings, axis=1)

    @override
    def evaluate(self, rows: Rows) -> KknnOutput:
        output = super().evaluate(rows)
        if not (self.specification.scale or is_quiet()):
            in_r = replace(self.tuned_specification, scale=True).fit(self.frame).evaluate(rows)
            has_same_weights = np.allclose(in_r.weights, output.weights, equal_nan=True)
            if not (has_same_weights and np.array_equal(in_r.neighbours, output.neighbours)):
                output.findings.append(_RESCALED)
        return output

    @override
    def tidy(self) -> pd.DataFrame:
        """The errors, with a row for each `kernel` and `k`."""
        tables = {name: self._table(name).unstack() for name in self._errors}
        return pd.DataFrame(tables).rename_axis(["kernel", "k"]).reset_index()

    @override
    def plot(self, ax: Any = None, *, kind: str = "cv", **style: Any) -> Any:
        """Draw the error against k for each kernel, as R does, or the "fit" with its bands."""
        if checks.option("kind", kind, ("cv", "fit")) == "fit":
            return super().plot(ax, **style)
        (ax,) = canvas.panels(ax, 1)
        measure = _DECIDING[self.frame.response.kind]
        handles = []
        for position, (_, errors) in enumerate(self._table(measure).items()):
            look = canvas.styled(
                style, color=canvas.colour(position), marker=canvas.marker(position)
            )
            handles += ax.plot(self._ks, errors.to_numpy(), **look)
        ax.locator_params("x", integer=True)
        canvas.label_axes(ax, "k", _LABELS[measure].capitalize(), "Leave-one-out error")
        canvas.legend(ax, handles, self.specification.kernel, "kernel")
        return ax

    def _facts(self) -> dict[str, Any]:
        facts = {"Type of response variable": self.response}
        for name in self._errors:
            minimal = "minimal" if name == "MEAN_ABS" else "Minimal"  # as kknn prints it
            facts[f"{minimal} {_LABELS[name]}"] = layout.number(self._table(name).min(axis=None))
        return facts | {f"Best {name}": value for name, value in self.best_parameters.items()}

    @override
    def __repr__(self) -> str:
        facts = (f"{label}: {value}" for label, value in self._facts().items())
        return "\n".join(["", "Call:", self.call, "", *facts])

    @override
    def report(self) -> Report:
        measure = _DECIDING[self.frame.response.kind]
        facts = {label.capitalize(): value for label, value in self._facts().items()}
        tables = {f"Leave-one-out {_LABELS[measure]}": self._table(measure)}
        return Report("Weighted nearest neighbours", self.data_facts() | facts, tables)


@dataclass(frozen=True, eq=False, repr=False)
class TrainedKknnClassifier(TrainedKknn, KknnClassifier):
    """A `TrainedKknn` for classes."""


@dataclass(frozen=True, eq=False, repr=False)
class TrainedKknnRegressor(TrainedKknn, KknnRegressor):
    """A `TrainedKknn` for numbers."""


def _left_out(
    rules: KknnRules, kernels: Sequence[str], ks: Ints, copies: Ints | None
) -> Iterator[tuple[Ints, Floats, list[str]]]:
    """Blocks of rows, with their predictions by kernel, k and row, and any departures from R."""
    from rlocal._engine.loops.threads import mapped

    index = rules.index
    truth = rules.response.values
    spare = 1 if copies is None else int(np.bincount(copies).max())
    width = min(int(ks[-1]) + 1, index.n - spare)

    def predict(part: tuple[Ints, Neighbours]) -> tuple[Ints, Floats, list[str]]:
        rows, nearest = part
        points = index.data[rows]
        near = rules.neighbourhoods(points, nearest, ks)
        findings = []
        if copies is None:
            findings += leaked_responses(nearest, truth[rows], truth)
            findings += rules.about_ties(points, near, kernels, rows)
        values = np.empty((len(kernels), ks.size, rows.size))
        for position, kernel in enumerate(kernels):
            for column, decision in enumerate(rules.decisions(near, kernel, is_training=True)):
                values[position, column] = decision.values
                findings += decision.findings
        return rows, values, findings

    for block in blocks(index.n, _BLOCK_CELLS // width):
        rows = np.arange(block.start, block.stop)
        distances, others = index.nearest_others(rows, width + spare - 1)
        if copies is not None:
            kept = np.argsort(copies[others] == copies[rows, None], kind="stable")[:, :width]
            distances = np.take_along_axis(distances, kept, axis=1)
            others = np.take_along_axis(others, kept, axis=1)
        parts = blocks(rows.size, _PART_CELLS // max(width, len(rules.response.levels)))
        yield from mapped(predict, [(rows[p], Neighbours(distances[p], others[p])) for p in parts])


@public()
def train_kknn(
    formula: str,
    data: Any,
    kmax: int = 11,
    ks: Any = None,
    distance: float = 2,
    kernel: str | Sequence[str] = "optimal",
    ykernel: None = None,
    scale: bool = True,
    contrasts: Any = None,
    *,
    subset: Any = None,
    na_action: str = "omit",
) -> TrainedKknn:
    """Choose k and the kernel for `kknn` by leave-one-out, like R's ``kknn::train.kknn``.

    Each training row is predicted from the others, and the setting with the least error wins.
    Exact copies of a row, if they are more than chance would give, are left out together.

    Parameters
    ----------
    formula : str
    data : DataFrame or dict of columns
    kmax : int
        Try k from 1 to this.
    ks : sequence of int, optional
        Try these instead.
    kernel : str or list of str
        The kernels to try.
    distance, ykernel, scale, contrasts, na_action
        As in `kknn`.
    subset : mask, positions or str, optional

    Returns
    -------
    TrainedKknn
        With fields `best_parameters`, `MISCLASS`, `MEAN_ABS`, `MEAN_SQU` and `fitted_values`.

    References
    ----------
    - Hechenbichler, K. and Schliep, K. P. (2004). Weighted k-nearest-neighbor techniques and
      ordinal classification. Discussion Paper 399, SFB 386, Ludwig-Maximilians University Munich.

    Examples
    --------
    >>> fit = rl.train_kknn("Species ~ .", rl.data("iris"), 4, kernel=["rectangular", "optimal"])
    >>> fit.best_parameters
    {'kernel': 'rectangular', 'k': 2}
    """
    frame = model_frame(formula, data, subset=subset, na_action=na_action, interactions=False)
    names = kernel if pd.api.types.is_list_like(kernel) and len(kernel) else [kernel]
    kernels = tuple(dict.fromkeys(checks.option("kernel", name, KERNEL_NAMES) for name in names))
    check_unsupported(ykernel, contrasts)
    specification = TrainKknn(kmax, deepcopy(ks), distance, kernels, scale)
    # The kernel stays as it was given, for the printed call of an update.
    arguments: dict[str, Any] = vars(specification) | {"kernel": deepcopy(kernel)}
    recipe = partial(train_kknn, **frame.arguments, **arguments)
    return replace(specification.fit(frame), recipe=recipe)
