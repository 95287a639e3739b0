"""``train``."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, product, repeat
from typing import Any, TypedDict, Unpack, get_overloads, overload

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Ints
from rlocal._support.interface import call_form, has_formula, with_forms
from rlocal._support.limits import check_size
from rlocal._support.messages import (
    SampleError,
    UnsupportedError,
    listed,
    shown,
    warn,
    warn_differs,
)
from rlocal.evaluation.splits import Split
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.tables import as_series, as_table
from rlocal.frames.formula.frame import as_formula_and_data, model_frame
from rlocal.frames.frame import ModelFrame
from rlocal.models.model import Specification
from rlocal.ports.caret.control import TrainControl, trainControl
from rlocal.ports.caret.futility import Race
from rlocal.ports.caret.methods import METHODS, Method, Setting
from rlocal.ports.caret.metrics import defaultSummary, summariser
from rlocal.ports.caret.performance import Performance, chosen, resampled
from rlocal.ports.caret.preprocessing import read_steps
from rlocal.ports.caret.train_fit import Search, TrainFit
from rlocal.ports.caret.workflow import Coding, Workflow
from rlocal.random.stream import Stream, stream_for

_MINIMISED = ("RMSE", "MAE", "logLoss")


@dataclass(frozen=True, eq=False)
class Training(Specification):
    """The arguments of `train`. Fitting makes R's draws, in R's order."""

    has_formula: bool
    method: str = "rf"
    preProcess: Any = None
    metric: str | None = None
    maximize: bool | None = None
    trControl: TrainControl | None = None
    tuneGrid: Any = None
    tuneLength: int | None = None
    seed: int | None = None

    @override
    def fit(self, frame: ModelFrame) -> TrainFit:
        control = trainControl() if self.trControl is None else self.trControl
        self._check(frame, control)
        steps = read_steps("preProcess", self.preProcess)
        coding = Coding.of(frame, self.method, self.has_formula)
        coded = ModelFrame(coding.holding(coding.matrix(frame)), frame.index, frame.responses)
        are_inexact = any(column.kind == "ordered" for column in frame.predictors)
        method = METHODS[self.method](coded, are_inexact)

        stream = stream_for(self.seed)
        of_splits = Stream.from_seed(stream.distinct_indices(2**31 - 1, 1)[0] + 1, stream.rounding)
        settings = self._settings(method, control, stream)
        if control.method == "none":
            _draw_as_in_trial_run(frame.response, control.classProbs, stream)
            search = Search(control, settings, best=0)
        else:
            names, splits = control.splits(frame.response, of_splits)
            if control.has_extra_resample:
                names = ["AllData", *names]
                splits = chain([Split(np.arange(len(frame)), np.arange(len(frame)))], splits)
            *seeds, (last,) = _seeds(control, len(names), len(settings), stream)
            streams: list[Iterator[Stream]] = [
                (Stream.from_seed(seed, stream.rounding) for seed in row) for row in seeds
            ]
            if control.is_adaptive:
                streams = _unseeded_after(control.adaptive.min - 1, streams)
            goal = cache(partial(self._goal, method, control))
            race = (
                Race(_places(method, settings), control.adaptive, goal)
                if control.is_adaptive
                else None
            )
            runs = resampled(method, settings, steps, splits, streams, race, control.classProbs)
            performance = Performance.of(
                runs, control, summariser(control.summaryFunction, self.method), race
            )
            search = self._search(
                method, control, settings, names[: len(performance.sizes)], performance, goal
            )
            stream.state[:] = Stream.from_seed(last, stream.rounding).state

        workflow = Workflow(self.method, settings[search.best], steps, self.has_formula)
        fit = workflow.fit(frame)
        findings = fit.finalModel.findings or ()
        findings += search.performance.findings if search.performance else ()
        warn_differs(findings)
        return TrainFit(
            frame, fit.finalModel, fit.coding, fit.scaling, workflow, search,
            specification=self, findings=findings,
        )  # fmt: skip

    def on_rows(self, rows: Ints) -> "Training":
        """The same for a fold of `cv`, which has only these rows."""
        return replace(self, trControl=self.trControl and self.trControl.on_rows(rows))

    def with_training_sets(self, sets: list[Ints]) -> "Training":
        """With these in the place of any resamples that it would draw at random."""
        control = self.trControl or trainControl()
        if control.index is not None or control.method in ("none", "timeslice"):
            return self
        index = {f"Fold{j}": rows for j, rows in enumerate(sets, 1)}
        given = replace(control, index=index, indexOut=None, seeds=None)
        return replace(self, trControl=replace(given, method="cv", number=len(sets)))

    def _check(self, frame: ModelFrame, control: Any) -> None:
        if not (isinstance(self.method, str) and self.method in METHODS):
            raise UnsupportedError(
                f"method={shown(self.method)} is not supported. Choose from {listed(METHODS)}."
            )
        if not isinstance(control, TrainControl):
            raise TypeError(f"trControl={shown(control)} cannot be used. Give trainControl(...).")
        y = frame.response
        if len(frame) < 2:
            raise SampleError("There is 1 row, so none can be held out. Give more data.")
        if (y.is_factor and not y.counts.all()) or len(y.levels) == 1:
            counts = dict(zip(y.levels[:12], y.counts.tolist(), strict=False))
            raise SampleError(
                f"The classes of {y.name!r} have these rows: {counts}. Give at least two, and drop "
                "any without rows, with .cat.remove_unused_categories()."
            )
        if not y.is_factor and self.method == "knn" and np.unique(y.values).size == 2:
            warn(f"{y.name!r} has two values, but is numeric. To classify, fit factor({y.name}).")

    def _settings(self, method: Method, control: TrainControl, stream: Stream) -> list[Setting]:
        if self.tuneGrid is None:
            default = 1 if control.method == "none" else 3
            length = default if self.tuneLength is None else self.tuneLength
            length = checks.whole("tuneLength", length, 1, 10**5)
            settings = method.grid(length, stream if control.search == "random" else None)
            settings = settings[: length if control.method == "none" else None]
        else:
            settings = _read_grid(self.tuneGrid, method)
        settings = list({tuple(each.values()): each for each in settings}.values())
        if control.method == "none" and len(settings) > 1:
            raise ValueError(
                f"The grid has {len(settings)} settings, but method='none' compares none. Give one."
            )
        return settings

    def _goal(
        self, method: Method, control: TrainControl, metrics: tuple[str, ...]
    ) -> tuple[str, bool]:
        """The metric by which to choose, and whether to maximise it."""
        usual = "Accuracy" if method.frame.response.is_factor else "RMSE"
        metric = self.metric or usual
        if metric not in metrics:
            lacking = f"metric={shown(metric)} is not among {listed(metrics)}."
            if control.summaryFunction is defaultSummary:
                raise ValueError(f"{lacking} Choose one, or give trainControl a summaryFunction.")
            metric = metrics[0]
            if self.metric:
                warn(f"{lacking} As in R, {metric!r} is used.")
        maximize = metric not in _MINIMISED if self.maximize is None else self.maximize
        return metric, checks.flag("maximize", maximize)

    def _search(
        self,
        method: Method,
        control: TrainControl,
        settings: list[Setting],
        names: list[str],
        performance: Performance,
        goal: Callable[[tuple[str, ...]], tuple[str, bool]],
    ) -> Search:
        """Choose among the settings."""
        metric, maximize = goal(tuple(performance.metrics))
        is_tried = np.arange(len(performance.scores))[:, None] < performance.counts
        if n_missing := (np.isnan(performance.scores).any(axis=2) & is_tried).any(axis=1).sum():
            warn(f"A metric is missing in {n_missing} of the resamples. The means leave it out.")
        if (largest := max(each.get("k", 0) for each in settings)) > min(performance.sizes):
            warn(
                f"k={largest} exceeds the rows of a resample, so all {min(performance.sizes)} vote."
            )
        summary = pd.DataFrame(performance.summary(control.method))
        rivals = np.flatnonzero(is_tried[-1])
        order = sorted(rivals, key=lambda row: method.complexity(settings[row]))
        count = len(performance.sizes) - control.has_extra_resample
        best = chosen(summary.loc[order], metric, maximize, control.selectionFunction, count)
        return Search(control, settings, best, names, performance, metric, maximize)


def _read_grid(grid: Any, method: Method) -> list[Setting]:
    """A table's rows, or every combination of a dict's values, as ``expand.grid`` orders them."""
    if isinstance(grid, Mapping):
        names, values = list(grid), [as_series("tuneGrid", v).tolist() for v in grid.values()]
        check_size(math.prod(map(len, values)), "tuneGrid has {} settings", "Try fewer", 10**5)
        rows = [row[::-1] for row in product(*values[::-1])]
    else:
        table = as_table("tuneGrid", grid)
        names, rows = list(table), list(table.itertuples(index=False))
    names = [str(name).removeprefix(".") for name in names]
    if sorted(names) != sorted(method.parameters) or not rows:
        raise ValueError(
            f"tuneGrid has {len(rows)} rows of the columns {listed(names)}. Give values for "
            f"{listed(method.parameters)}."
        )
    return [dict(zip(names, map(method.checked, names, row), strict=True)) for row in rows]


def _seeds(control: TrainControl, count: int, width: int, stream: Stream) -> list[Ints]:
    """For each resample, one for each setting; and then a single one for the final model."""
    if control.seeds is None:
        size = count * width + 1
        check_size(size, "The search needs {} fits", "Try fewer settings or resamples", 10**6)
        return np.split(stream.distinct_indices(10**6, size) + 1, range(width, size, width))
    *rows, last = control.seeds
    if len(rows) != count or any(row.size < width for row in rows):
        raise ValueError(
            f"seeds has {len(rows) + 1} elements. Give {count}, each of at least {width} seeds, "
            "and then one more."
        )
    return [*(row[:width] for row in rows), last[:1]]


def _places(method: Method, settings: list[Setting]) -> Ints:
    """The place of each setting, when they are sorted by their parameters."""
    return pd.DataFrame(settings).sort_values(list(method.parameters)).index.to_numpy().argsort()


def _unseeded_after(count: int, streams: list[Iterator[Stream]]) -> list[Iterator[Stream]]:
    """R's adaptive search sets the seeds of its first resamples only, and then draws on."""
    if count >= len(streams):
        return streams
    last = list(streams[count - 1])
    return [*streams[: count - 1], iter(last), *[repeat(last[-1])] * (len(streams) - count)]


def _draw_as_in_trial_run(y: Column, has_probabilities: bool, stream: Stream) -> None:
    """R tries its summary function on random rows. After resampling, a new seed hides that."""
    n, size = y.values.size, min(10, y.values.size)
    for _ in range(2):
        stream.distinct_indices(size if y.is_factor else n, size)
    stream.uniforms(size * len(y.levels) * has_probabilities)
    stream.distinct_indices(n, size)


class TrainOptions(TypedDict, total=False):
    """The arguments of `train` that are given by name."""

    metric: str | None
    maximize: bool | None
    trControl: TrainControl | None
    tuneGrid: Any
    tuneLength: int | None
    seed: int | None


def _private(options: TrainOptions) -> TrainOptions:
    return options | {"tuneGrid": deepcopy(options.get("tuneGrid"))}


@overload
def train(
    form: str,
    data: Any = None,
    method: str = "rf",
    preProcess: str | Sequence[str] | None = None,
    *,
    subset: Any = None,
    na_action: str = "fail",
    **options: Unpack[TrainOptions],
) -> TrainFit:
    frame = model_frame(form, data, subset=subset, na_action=na_action, interactions=False)
    return Training(True, method, copy(preProcess), **_private(options)).fit(frame)


@overload
def train(
    x: Any,
    y: Any,
    method: str = "rf",
    preProcess: str | Sequence[str] | None = None,
    **options: Unpack[TrainOptions],
) -> TrainFit:
    formula, data = as_formula_and_data("x", x, "y", y)
    na_action = "pass" if method == "naive_bayes" else "fail"
    frame = model_frame(
        formula, data, na_action=na_action, interactions=False, can_skip_missing=True
    )
    return Training(False, method, copy(preProcess), **_private(options)).fit(frame)


@with_forms
def train(*args: Any, **kwargs: Any) -> Any:
    """Tune and fit k-NN or naive Bayes by resampling, like ``train`` in R's caret.

    Call it as ``train(form, data, method=...)`` or ``train(x, y, method=...)``. After the same
    seed, the resamples, the results and the choice are R's.

    Parameters
    ----------
    form, data, subset
        A formula and its data, as in `knn`. As in R, factors become 0/1 columns, which naive Bayes
        then takes for numbers.
    na_action : {"fail", "omit"}
    x, y : DataFrame or array, and sequence
        The predictors and the response. In this form naive Bayes keeps factors and skips gaps.
    method : {"knn", "naive_bayes"}
        `knn3` or `knnreg`, tuned over `k`; or `naive_bayes`, over `laplace`, `usekernel` and
        `adjust`. R's default, "rf", is not supported.
    preProcess : str or list of str, optional
        As in `preProcess`. It is learnt from the training rows of each resample.
    metric : str, optional
        By which to choose. The default is "Accuracy" or "RMSE", or else the summary's first.
    maximize : bool, optional
        The default is True, except for "RMSE", "MAE" and "logLoss".
    trControl : TrainControl, optional
        From `trainControl`. The default is 25 bootstrap samples.
    tuneGrid : DataFrame or dict, optional
        A row for each setting, or values whose combinations are all tried.
    tuneLength : int, optional
        Without a grid, how many of k = 5, 7, 9, ... to try. The default is 3.
    seed : int, optional

    Returns
    -------
    TrainFit
        With fields `results`, `bestTune`, `finalModel`, `resample` and `pred`.

    Notes
    -----
    The best of many resampled results flatters its setting. Judge it on other rows, or by `cv`,
    which repeats the whole search within each fold.

    Examples
    --------
    >>> fit = rl.train("Species ~ .", rl.data("iris"), method="knn", seed=1)
    >>> fit.results[["k", "Accuracy"]]
       k  Accuracy
    0  5  0.955727
    1  7  0.956101
    2  9  0.954135
    """
    of_formula, of_matrix = get_overloads(train)
    form = of_formula if has_formula(args, kwargs) or "form" in kwargs else of_matrix
    return call_form("train", form, args, kwargs, refuses=("weights", "contrasts"))
