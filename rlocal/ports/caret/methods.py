"""The methods that ``train`` can tune: their grids, their fits and their held-out predictions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings
from rlocal._support.messages import SampleError
from rlocal.frames.columns.column import Column
from rlocal.frames.frame import ModelFrame
from rlocal.ports.caret.functions import knn3, knnreg
from rlocal.ports.caret.metrics import HeldOut
from rlocal.ports.caret.models import knn3_votes
from rlocal.ports.class_.rules import ClassRules
from rlocal.ports.naivebayes.fitting import naive_bayes
from rlocal.ports.naivebayes.thresholds import DEFAULT_FLOOR
from rlocal.random.stream import Stream

Setting = dict[str, Any]

_LACKS_CLASS = (
    "The training rows of a resample lack a class, so R's fit fails and it averages the other "
    "resamples, which flatters the model. rlocal scores that one too."
)


class Fold(NamedTuple):
    """The training rows and the held-out rows of a split, coded and pre-processed."""

    x: Floats
    y: Column
    queries: Floats
    observed: Column


class Outcome(NamedTuple):
    """What one setting predicts for a fold, and what R would if that may differ."""

    rows: HeldOut
    findings: Findings = ()
    in_r: HeldOut | None = None


class Method(ABC):
    """A method, with the coded predictors and the response of all the rows in its `frame`."""

    title: str
    parameters: tuple[str, ...]

    def __init__(self, frame: ModelFrame, are_inexact: bool = False) -> None:
        self.frame = frame
        self.are_inexact = are_inexact

    @abstractmethod
    def grid(self, length: int, stream: Stream | None) -> list[Setting]:
        """The default settings, or with a `stream` those of a random search."""

    @abstractmethod
    def checked(self, name: str, value: Any) -> Any:
        """A parameter's value from the user's grid."""

    @staticmethod
    @abstractmethod
    def complexity(setting: Mapping[str, Any]) -> Any:
        """A key that sorts the simplest setting first."""

    @abstractmethod
    def fit(self, setting: Setting) -> Any:
        """The model of all the rows."""

    @abstractmethod
    def held_out(
        self, fold: Fold, settings: Sequence[Setting], streams: Iterator[Stream]
    ) -> Iterator[Outcome]:
        """The outcome of each setting in turn, each with its own stream."""

    def _data(self) -> tuple[pd.DataFrame, pd.Series]:
        x, y = self.frame.to_pandas(), self.frame.response
        return x, pd.Series(y.to_pandas(), x.index, name=y.name)


class NearestNeighbours(Method):
    """`knn3` or `knnreg`. As in R, a k beyond the number of training rows is lowered to it."""

    title = "k-Nearest Neighbors"
    parameters = ("k",)

    @override
    def grid(self, length: int, stream: Stream | None) -> list[Setting]:
        sizes = np.arange(5, 2 * length + 4, 2)
        if stream is not None:
            step = len(self.frame.response.levels) or 1
            sizes = np.arange(1, max(len(self.frame) // 3, 1) + 1, step)
            sizes = sizes[stream.indices(sizes.size, length)]
        return [{"k": k} for k in sizes.tolist()]

    @override
    def checked(self, name: str, value: Any) -> int:
        return checks.whole(name, value)

    @staticmethod
    @override
    def complexity(setting: Mapping[str, Any]) -> Any:
        return -setting["k"]

    @override
    def fit(self, setting: Setting) -> Any:
        function = knn3 if self.frame.response.is_factor else knnreg
        return function(*self._data(), min(setting["k"], len(self.frame)))

    @override
    def held_out(
        self, fold: Fold, settings: Sequence[Setting], streams: Iterator[Stream]
    ) -> Iterator[Outcome]:
        x, y, queries, observed = fold
        sizes = [min(setting["k"], len(x)) for setting in settings]
        rules = ClassRules(x, len(queries), self.are_inexact)
        rules.search_ahead(queries, max(sizes))
        lacks_class = y.is_factor and not y.counts[: y.codes.max()].all()
        for k, stream in zip(sizes, streams, strict=True):
            if y.is_factor:
                votes = knn3_votes(rules, queries, y, k, stream, use_all=True)
                rows, findings = (
                    HeldOut(observed, votes.winners, votes.probabilities()),
                    votes.findings,
                )
            else:
                means, findings = rules.average(queries, y.values, k, stream, use_all=True)
                rows = HeldOut(observed, means)
            yield Outcome(rows, (*findings, _LACKS_CLASS) if lacks_class else tuple(findings))


class Bayes(Method):
    """`naive_bayes`."""

    title = "Naive Bayes"
    parameters = ("laplace", "usekernel", "adjust")

    def __init__(self, frame: ModelFrame, are_inexact: bool = False) -> None:
        super().__init__(frame, are_inexact)
        self._specifications: dict[int, Any] = {}

    @override
    def grid(self, length: int, stream: Stream | None) -> list[Setting]:
        return [{"usekernel": each, "laplace": 0.0, "adjust": 1.0} for each in (True, False)]

    @override
    def checked(self, name: str, value: Any) -> Any:
        if name == "usekernel":
            return checks.flag(name, value)
        return checks.number(name, value, 0)

    @staticmethod
    @override
    def complexity(setting: Mapping[str, Any]) -> Any:
        return tuple(setting.values())

    @override
    def fit(self, setting: Setting) -> Any:
        x, y = self._data()
        adjust = setting["adjust"] if setting["usekernel"] else None
        return naive_bayes(x, y, None, setting["laplace"], setting["usekernel"], adjust=adjust)

    @override
    def held_out(
        self, fold: Fold, settings: Sequence[Setting], streams: Iterator[Stream]
    ) -> Iterator[Outcome]:
        columns = tuple(map(Column.holding, self.frame.predictors, np.ascontiguousarray(fold.x.T)))
        frame = ModelFrame(columns, pd.RangeIndex(len(fold.x)), (fold.y,))
        queries = list(np.ascontiguousarray(fold.queries.T))
        for position, setting in enumerate(settings):
            if position not in self._specifications:
                self._specifications[position] = self.fit(setting).specification
            try:
                fit = self._specifications[position].fit(frame)
            except SampleError:
                unknown = np.full((len(fold.queries), len(fold.y.levels)), np.nan)
                yield Outcome(_likeliest(fold.observed, unknown))
                continue
            in_r = [
                partial(each.log_density_in_r, floor=DEFAULT_FLOOR) for each in fit.conditionals
            ]
            ours = _likeliest(fold.observed, fit.compared_with_r(queries)[0])
            theirs = _likeliest(fold.observed, fit.probabilities_from(in_r, queries))
            findings = fit.findings if fold.y.counts.all() else (*fit.findings, _LACKS_CLASS)
            yield Outcome(ours, findings, theirs)


def _likeliest(observed: Column, probabilities: Floats) -> HeldOut:
    codes = np.where(np.isnan(probabilities[:, 0]), -1, probabilities.argmax(axis=1))
    return HeldOut(observed, codes, probabilities)


METHODS: dict[str, type[Method]] = {"knn": NearestNeighbours, "naive_bayes": Bayes}
