"""``trainControl``, and the splits that it stands for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Ints
from rlocal._support.frozen import PortablePartial
from rlocal._support.interface import public
from rlocal._support.messages import SampleError, shown, warn
from rlocal.evaluation.splits import LeaveOneOut, Split
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.vectors import as_numbers
from rlocal.ports.caret import splitting
from rlocal.ports.caret.futility import Adaptive
from rlocal.ports.caret.metrics import defaultSummary, mnLogLoss, twoClassSummary
from rlocal.ports.caret.splitting import Resamples
from rlocal.random.stream import Stream
from rlocal.resampling.strata import Strata

_TITLES = {
    "boot": "Bootstrapped ({0.number} reps)",
    "boot632": "Bootstrapped ({0.number} reps)",
    "cv": "Cross-Validated ({0.number} fold)",
    "repeatedcv": "Cross-Validated ({0.number} fold, repeated {0.repeats} times)",
    "LOOCV": "Leave-One-Out Cross-Validation",
    "LGOCV": "Repeated Train/Test Splits Estimated ({0.number} reps, {percent:g}%)",
    "timeslice": "Rolling Forecasting Origin Resampling ({0.horizon} held-out with {window})",
    "none": "None",
    "adaptive_cv": "Adaptively Cross-Validated ({0.number} fold, repeated {0.repeats} times)",
    "adaptive_boot": "Adaptively Bootstrapped ({0.number} reps)",
    "adaptive_LGOCV": (
        "Adaptive Repeated Train/Test Splits Estimated ({0.number} reps, {percent:g}%)"
    ),
}
_OTHER_METHODS = ("optimism_boot", "boot_all", "oob")
_UNSUPPORTED = ("preProcOptions", "sampling", "indexFinal", "timingSamps", "predictionBounds")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TrainControl:
    """The result of `trainControl`, with its arguments as fields."""

    method: str
    number: int
    repeats: int
    p: float
    search: str
    initialWindow: int | None
    horizon: int
    fixedWindow: bool
    skip: int
    returnResamp: str
    savePredictions: str
    classProbs: bool
    summaryFunction: Callable[..., Any]
    selectionFunction: str
    index: Resamples | None
    indexOut: Resamples | None
    seeds: tuple[Ints, ...] | None
    adaptive: Adaptive

    @override
    def __repr__(self) -> str:
        window = "a fixed window" if self.fixedWindow else "no fixed window"
        return _TITLES[self.method].format(self, percent=round(100 * self.p, 1), window=window)

    @property
    def has_extra_resample(self) -> bool:
        """Whether the first resample trains and tests on all the rows, for the apparent error."""
        return self.method == "boot632"

    @property
    def is_adaptive(self) -> bool:
        """Whether settings drop out along the way."""
        return self.method.startswith("adaptive")

    def splits(self, y: Column, stream: Stream) -> tuple[list[str], Iterator[Split]]:
        """The name of each resample, and its rows. All draws are made at once."""
        n = y.values.size
        if self.method == "LOOCV" and self.index is None:
            scheme = LeaveOneOut(Strata.single(n), n)
            return splitting.numbered("Fold", range(1, n + 1)), map(
                scheme.split, scheme.resamples(stream)
            )
        training, held_out = self.index, self.indexOut
        if training is None and self.method == "timeslice":
            window: Any = self.initialWindow
            training, held_out = splitting.createTimeSlices(
                y.values, window, self.horizon, self.fixedWindow, self.skip
            ).values()
        elif training is None:
            training = self._drawn(y, stream)
        if (
            last := max(rows.max() for rows in [*training.values(), *(held_out or {}).values()])
        ) >= n:
            raise ValueError(
                f"index or indexOut has the position {last}, but {n:,} rows are in use. Positions "
                "count from 0, among the rows that are left after subset= and na_action=."
            )
        others = (np.flatnonzero(np.bincount(rows, minlength=n) == 0) for rows in training.values())
        return list(training), map(
            Split, training.values(), held_out.values() if held_out else others
        )

    def on_rows(self, rows: Ints) -> "TrainControl":
        """With any `index` and `indexOut` as positions among these distinct rows."""
        if self.index is None:
            return self
        kept = pd.Index(rows)
        index, index_out = {}, {}
        given = list((self.indexOut or {}).values())
        for j, (name, training) in enumerate(self.index.items()):
            out = given[j] if given else np.setdiff1d(rows, training)
            sides = [found[found >= 0] for found in map(kept.get_indexer, (training, out))]
            if all(side.size for side in sides):
                index[name], index_out[name] = sides
        if not index:
            raise SampleError(
                "No resample of index= has both training and held-out rows in this fold. Give "
                "more resamples, or leave index out."
            )
        seeds = self.seeds if len(index) == len(self.index) else None
        return replace(self, index=index, indexOut=index_out, seeds=seeds)

    def _drawn(self, y: Column, stream: Stream) -> Resamples:
        if self.method.endswith("LGOCV"):
            return splitting.partitions(y, self.number, self.p, min(5, y.values.size), stream)
        if "boot" in self.method:
            return splitting.bootstrap_samples(y.values.size, self.number, stream)
        folds = splitting.repeated_folds(y, self.number, self.repeats, stream)
        if self.method == "cv":
            return {name.removesuffix(".Rep1"): rows for name, rows in folds.items()}
        return folds


@public(refuses=(*_UNSUPPORTED, "trim"))
def trainControl(
    method: str = "boot",
    number: int | None = None,
    repeats: int | None = None,
    p: float = 0.75,
    search: str = "grid",
    initialWindow: int | None = None,
    horizon: int = 1,
    fixedWindow: bool = True,
    skip: int = 0,
    verboseIter: bool = False,
    returnData: bool = True,
    returnResamp: str = "final",
    savePredictions: bool | str = False,
    classProbs: bool = False,
    summaryFunction: Callable[..., Any] = defaultSummary,
    selectionFunction: str = "best",
    *,
    index: Any = None,
    indexOut: Any = None,
    seeds: Any = None,
    adaptive: Any = None,
    allowParallel: bool = True,
) -> TrainControl:
    """Say how `train` resamples and chooses, like ``trainControl`` in R's caret.

    Parameters
    ----------
    method : {"boot", "boot632", "cv", "repeatedcv", "LOOCV", "LGOCV", "timeslice", "none"}
        Or "adaptive_cv", "adaptive_boot" or "adaptive_LGOCV", which drop settings along the way.
    number, repeats : int, optional
        The folds (10) or other resamples (25), and how often "repeatedcv" is repeated (1).
    p : float
        The proportion of the rows that "LGOCV" trains on.
    search : {"grid", "random"}
    initialWindow, horizon, fixedWindow, skip
        For "timeslice", as in `createTimeSlices`.
    verboseIter, returnData, allowParallel : bool
        These have no effect. Long runs show their progress anyway.
    returnResamp, savePredictions : {"final", "all", "none"}
        Whether the result's `resample` and `pred` are for the best setting, for all or for none.
    classProbs : bool
        Whether to compute held-out probabilities, as `twoClassSummary` needs.
    summaryFunction : function
        ``f(data, lev, model)`` gives named metrics, from a table with `pred` and `obs`.
    selectionFunction : {"best", "oneSE", "tolerance"}
        The best setting, or the simplest within one standard error of it, or within 1.5%.
    index, indexOut : dict or list of arrays, optional
        The positions, from 0, of each resample's training rows, and of those to hold out if they
        are not all the others.
    seeds : list of arrays, optional
        For each resample, a seed for each setting; and last, one for the final model.
    adaptive : dict, optional
        After `min` (5) resamples, a setting drops out once a one-sided test at the level `alpha`
        (0.05) finds it worse than the best. With `complete` (True), the last one that is left
        finishes the resamples. `method` is "gls".

    Returns
    -------
    TrainControl

    Examples
    --------
    >>> rl.trainControl("repeatedcv", number=10, repeats=3)
    Cross-Validated (10 fold, repeated 3 times)
    """
    method = checks.option("method", method, _TITLES, _OTHER_METHODS)
    has_folds = method in ("cv", "repeatedcv", "adaptive_cv")
    number = (10 if has_folds else 25) if number is None else number
    if repeats is not None and method not in ("repeatedcv", "adaptive_cv"):
        warn(f"repeats={shown(repeats)} has no effect, as in R, unless method='repeatedcv'.")
        repeats = None
    if not callable(summaryFunction):
        raise TypeError(f"summaryFunction={shown(summaryFunction)} is not a function. Give one.")
    if summaryFunction not in (defaultSummary, mnLogLoss, twoClassSummary):
        summaryFunction = PortablePartial(summaryFunction)
    if isinstance(savePredictions, bool):
        savePredictions = "all" if savePredictions else "none"
    selection = checks.option(
        "selectionFunction", selectionFunction, ("best", "oneSE", "tolerance")
    )
    if selection == "oneSE" and method == "LOOCV":
        raise ValueError("'LOOCV' gives no standard error for 'oneSE'. Use method='cv'.")
    training, held_out = _positions("index", index), _positions("indexOut", indexOut)
    if held_out is not None and len(held_out) != len(training or ()):
        raise ValueError(f"indexOut has {len(held_out)} resamples. Give index with as many.")
    amounts = ("final", "all", "none")
    return TrainControl(
        method=method,
        number=checks.whole("number", number, 2 if has_folds else 1),
        repeats=1 if repeats is None else checks.whole("repeats", repeats),
        p=splitting.training_fraction(p),
        search=checks.option("search", search, ("grid", "random")),
        initialWindow=initialWindow,
        horizon=horizon,
        fixedWindow=fixedWindow,
        skip=skip,
        returnResamp=checks.option("returnResamp", returnResamp, amounts),
        savePredictions=checks.option("savePredictions", savePredictions, amounts),
        classProbs=checks.flag("classProbs", classProbs),
        summaryFunction=summaryFunction,
        selectionFunction=selection,
        adaptive=Adaptive.read(adaptive),
        index=training,
        indexOut=held_out,
        seeds=None if seeds is None else tuple((_positions("seeds", seeds) or {}).values()),
    )


def _positions(name: str, given: Any) -> Resamples | None:
    """Private copies of some vectors of whole numbers, by name."""
    if given is None:
        return None
    if not (isinstance(given, Mapping | list | tuple) and given):
        raise TypeError(f"{name}={shown(given)} cannot be used. Give a dict or a list of arrays.")
    if not isinstance(given, Mapping):
        given = dict(
            zip(splitting.numbered("Resample", range(1, len(given) + 1)), given, strict=True)
        )
    vectors = {}
    for label, vector in given.items():
        values = as_numbers(name, vector)
        is_whole = (values >= 0) & (values < 2**31) & (values == values.round())
        if not (values.size and is_whole.all()) or np.asarray(vector).dtype == bool:
            raise ValueError(
                f"{name}[{label!r}] is {shown(vector)}. Give some whole numbers, none negative."
            )
        vectors[str(label)] = values.astype(np.int64)
    return vectors
