"""How each of ``train``'s settings does over the resamples, and which one is chosen."""

import math
import statistics
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from rlocal._support.arrays import Array, Bools, Floats, Ints
from rlocal._support.findings import Finding, Findings, InPart
from rlocal._support.messages import SampleError, quietly
from rlocal._support.progress import progress
from rlocal.evaluation.splits import Split
from rlocal.ports.caret.control import TrainControl
from rlocal.ports.caret.futility import Race
from rlocal.ports.caret.methods import Fold, Method, Outcome, Setting
from rlocal.ports.caret.metrics import HeldOut, Metrics
from rlocal.ports.caret.preprocessing import Scaling
from rlocal.random.stream import Stream

_TOLERANCE = 1.5  # percent
_FLOORED = (
    "Far from a class's data or where it is constant, R would use a fixed number in place of that "
    "class's density, which changes some resamples' results. rlocal uses the true density."
)


class Resampled(NamedTuple):
    """The positions of a resample's held-out rows, and the outcome there of each setting tried."""

    n_training: int
    held_out: Ints
    outcomes: dict[int, Outcome]


def resampled(
    method: Method,
    settings: Sequence[Setting],
    steps: Sequence[str],
    splits: Iterable[Split],
    streams: Sequence[Iterator[Stream]],
    race: Race | None,
    has_probabilities: bool,
) -> Iterator[Resampled]:
    """Pre-process and fit within each split, from its training rows alone."""
    x, y = np.ascontiguousarray(method.frame.matrix()), method.frame.response
    is_numeric = np.array([not column.is_factor for column in method.frame.predictors])
    with progress(len(streams), "Resamples", "resample") as bar:
        for (training, held_out), of_settings in zip(splits, streams, strict=True):
            if race and race.is_over:
                return
            if not training.size:
                raise SampleError("A resample has no training rows. Give more rows or more folds.")
            known, queries = x.take(training, axis=0), x.take(held_out, axis=0)
            if steps:
                scaling = Scaling.of(known, steps, is_numeric)
                known, queries = scaling(known), scaling(queries)
            fold = Fold(known, y.take(training), queries, y.take(held_out))
            tried = race.running.tolist() if race else range(len(settings))
            # For probabilities R predicts again. Only a race has later draws that this moves.
            times = 2 if race and has_probabilities else 1
            calls = [settings[j] for j in tried for _ in range(times)]
            of_calls = (each for each in islice(of_settings, len(tried)) for _ in range(times))
            with quietly():
                found = list(method.held_out(fold, calls, of_calls))
            outcomes = dict(zip(tried, found[::times], strict=True))
            yield Resampled(training.size, held_out, outcomes)
            bar.update()


class Performance(NamedTuple):
    """The `scores` by resample, setting and metric; "LOOCV" pools its predictions into one.

    Equal resamples have the same `digest`. In an adaptive search, a setting scores NaN after the
    number of resamples in which it was `tried`.
    """

    metrics: list[str]
    scores: Floats
    sizes: list[int]
    kept: list[Resampled]
    findings: Findings
    digest: int
    tried: Ints | None = None

    @classmethod
    def of(
        cls,
        runs: Iterable[Resampled],
        control: TrainControl,
        summarise: Callable[[HeldOut], Metrics],
        race: Race | None = None,
    ) -> "Performance":
        """Score each resample as it comes, and keep its predictions only if they are wanted."""
        findings: dict[object, Finding | str] = {}
        scores, sizes, kept, digest = [], [], [], 0

        def score(outcome: Outcome) -> Metrics:
            rows, _, in_r = outcome
            metrics = summarise(rows if control.classProbs else rows._replace(probabilities=None))
            if in_r is not None and _FLOORED not in findings and _may_differ(rows, in_r, control):
                theirs = list(score(Outcome(in_r)).values())
                if not np.allclose(list(metrics.values()), theirs, 1e-9, 0, equal_nan=True):
                    findings[_FLOORED] = _FLOORED
            return metrics

        for run in runs:
            sizes.append(run.n_training)
            digest = zlib.crc32(np.sort(run.held_out).astype(np.int64).tobytes(), digest)
            for finding in (each for outcome in run.outcomes.values() for each in outcome.findings):
                # One resample speaks for all that find the same kind of thing.
                cause = finding.finding if isinstance(finding, InPart) else finding
                findings.setdefault(cause if isinstance(cause, str) else type(cause), finding)
            if control.method != "LOOCV":
                size = race.counts.size if race else len(run.outcomes)
                scores.append(
                    [score(run.outcomes[j]) if j in run.outcomes else {} for j in range(size)]
                )
                if race:
                    race.judge(scores[-1])
            if control.method == "LOOCV" or control.savePredictions != "none":
                kept.append(run)
        if control.method == "LOOCV":
            of_settings = zip(*(run.outcomes.values() for run in kept), strict=True)
            scores.append([score(_pooled_outcome(each)) for each in of_settings])
        names = list(scores[0][0])
        values = [[[each.get(name, np.nan) for name in names] for each in row] for row in scores]
        found = (*findings.values(), *(race.findings if race else ()))
        return cls(
            names, np.array(values), sizes, kept, found, digest, race.counts if race else None
        )

    @property
    def counts(self) -> Ints:
        """In how many of the first resamples each setting was tried."""
        return np.full(self.scores.shape[1], len(self.scores)) if self.tried is None else self.tried

    def summary(self, scheme: str) -> dict[str, Array]:
        """The columns of ``results`` that follow the parameters."""
        apparent, scores = self.scores[0], self.scores[scheme == "boot632" :]
        means, sds = np.apply_along_axis(mean_and_sd, 0, scores)
        parts = {"": means} if scheme == "LOOCV" else {"": means, "SD": sds}
        if scheme == "boot632":
            weight = 1 - math.exp(-1)
            parts |= {"": weight * means + (1 - weight) * apparent, "Apparent": apparent}
        columns = {
            name + ending: column
            for ending, part in parts.items()
            for name, column in zip(self.metrics, part.T, strict=True)
        }
        return columns if self.tried is None else columns | {".B": self.tried}


def _may_differ(rows: HeldOut, in_r: HeldOut, control: TrainControl) -> bool:
    part = "probabilities" if control.classProbs else "predicted"
    return not np.array_equal(getattr(rows, part), getattr(in_r, part), equal_nan=True)


def pooled(parts: Sequence[HeldOut]) -> HeldOut:
    """The rows of several resamples, end to end."""
    observed, predicted, probabilities = zip(*parts, strict=True)
    return HeldOut(
        observed[0].holding(np.concatenate([column.values for column in observed])),
        np.concatenate(predicted),
        None if probabilities[0] is None else np.concatenate(probabilities),
    )


def _pooled_outcome(outcomes: Sequence[Outcome]) -> Outcome:
    in_r = pooled([each.in_r or each.rows for each in outcomes])
    return Outcome(pooled([each.rows for each in outcomes]), in_r=in_r)


def mean_and_sd(values: Floats) -> tuple[float, float]:
    """Of those that are not NaN. The mean is exact, so that equal settings tie as they do in R."""
    known = values[~np.isnan(values)]
    if not known.size:
        return np.nan, np.nan
    with np.errstate(invalid="ignore"):
        return statistics.mean(known.tolist()), known.std(ddof=1) if known.size > 1 else np.nan


def chosen(results: pd.DataFrame, metric: str, maximize: bool, rule: str, count: int) -> int:
    """The label of the first row that the `rule` accepts. The simplest settings come first."""
    losses = results[metric].to_numpy() * (-1 if maximize else 1)
    if np.isnan(losses).all():
        raise SampleError(
            f"{metric} is missing for every setting, as when no resample can be fitted or scored. "
            "Give more rows of each class, fewer folds or another metric."
        )
    best = np.nanargmin(losses)
    is_accepted: Bools = losses == losses[best]
    if rule == "oneSE":
        is_accepted |= losses <= losses[best] + results[f"{metric}SD"].iloc[best] / count**0.5
    elif rule == "tolerance" and losses[best]:
        is_accepted |= (losses - losses[best]) / abs(losses[best]) * 100 < _TOLERANCE
    return results.index[is_accepted.argmax()]
