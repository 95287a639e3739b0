"""Schemes that are written outside the package run through its bootstrap and cross-validation."""

from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlocal as rl
from rlocal.evaluation.learners import Refit
from rlocal.evaluation.prediction_error import held_out_errors
from rlocal.evaluation.scoring import Scorer
from rlocal.evaluation.splits import Folds, Split, SplitScheme
from rlocal.frames.clusters import Clusters
from rlocal.frames.formula.frame import model_frame
from rlocal.models.model import Regressor, Specification
from rlocal.ports.boot.built_in import built_in
from rlocal.random.stream import stream_for
from rlocal.resampling.bootstrap import bootstrap
from rlocal.resampling.case_resampling import Ordinary, case_scheme
from rlocal.resampling.refitting import Predictor
from rlocal.resampling.regressions import of_formula
from rlocal.resampling.running import Runner
from rlocal.resampling.schemes import ResponseScheme, WeightScheme
from rlocal.resampling.statistic import OfFrame
from rlocal.resampling.strata import Strata
from rlocal.resampling.user_statistic.user_function import UserFunction

CARS = rl.data("mtcars")[["mpg", "wt"]].reset_index(drop=True)
X, Y = CARS["wt"].to_numpy(), CARS["mpg"].to_numpy()
FRAME = model_frame("mpg ~ wt", CARS)
ROWS = Strata.single(32)
MEMBERS = np.split(np.arange(32), [2, 7, 10, 16, 18, 22, 25, 29])
CLUSTER_OF_ROW = np.repeat(np.arange(9), [len(rows) for rows in MEMBERS])


@dataclass(frozen=True, eq=False)
class Residuals(ResponseScheme):
    fitted: np.ndarray
    residuals: np.ndarray
    title = "Residual bootstrap"

    def resamples(self, stream):
        draws = Ordinary(self.strata, self.count).resamples(stream)
        return (self.fitted + self.residuals[rows] for rows in draws)


class Fractional(WeightScheme):
    title = "Fractional bootstrap"

    def resamples(self, stream):
        return iter(-np.log(stream.uniforms(32 * self.count)).reshape(-1, 32))


class GroupedFolds(Folds):
    def labels(self, stream):
        return Folds(Strata.single(9), self.count).labels(stream)[CLUSTER_OF_ROW]


class TwiceTwoFolds(SplitScheme):
    title = "Repeated folds"

    def resamples(self, stream):
        return chain(*(Folds(self.strata, 2).resamples(stream) for _ in range(2)))


class RollingOrigin(SplitScheme):
    title = "Rolling origin"

    def resamples(self, stream):
        return iter(np.arange(32 - self.count, 32)[:, None])

    def split(self, resample):
        return Split(np.arange(resample[0]), resample)


@dataclass(frozen=True)
class StraightLine(Specification):
    def fit(self, frame):
        roots = None if frame.weights is None else np.sqrt(frame.weights)
        slope, intercept = np.polyfit(frame.matrix()[:, 0], frame.response.values, 1, w=roots)
        return LineFit(frame, np.array([intercept, slope]), specification=self)


@dataclass(frozen=True, eq=False, repr=False)
class LineFit(Regressor):
    coefficients: np.ndarray

    def predict_mean(self, rows):
        return self.coefficients[0] + self.coefficients[1] * rows.matrix()[:, 0]


FIT = StraightLine().fit(FRAME)
COEFFICIENTS = OfFrame(lambda frame: StraightLine().fit(frame).coefficients, FRAME, 2)


def line(d):
    return np.polyfit(d["wt"], d["mpg"], 1)[::-1]


@pytest.mark.parametrize(
    ("statistic", "of_table"),
    [
        (COEFFICIENTS, line),
        (of_formula(FRAME, None), line),
        (UserFunction(lambda d, i: line(d.iloc[i]), CARS, "i", ROWS), line),
        (built_in("mean", CARS, {}), pd.DataFrame.mean),
        (built_in("sd", CARS, {}), pd.DataFrame.std),
        (built_in("cor", CARS, {}), lambda d: d["mpg"].corr(d["wt"])),
        (built_in("median", CARS, {}), pd.DataFrame.median),
    ],
)
@pytest.mark.parametrize("count", [8, 199])
@pytest.mark.filterwarnings("ignore")
def test_clusters_are_resampled_as_a_list_of_groups_is(statistic, of_table, count):
    groups = [CARS.iloc[rows] for rows in MEMBERS]
    expected = rl.boot(groups, lambda d, i: of_table(pd.concat(d[i])), count, seed=1)
    scheme = case_scheme(Strata.single(9), count, clusters=Clusters.of(CLUSTER_OF_ROW, None, 32))
    replicates = bootstrap(statistic, scheme, stream_for(1))
    assert_allclose(replicates.t0, expected.t0)
    assert_allclose(replicates.t, expected.t)
    for method in (None, "jack", "pos"):
        influence = rl.empinf(replicates, type=method)
        assert influence.shape == (9,)
        assert_allclose(influence, rl.empinf(expected, type=method), atol=1e-9)
    assert_allclose(rl.boot_ci(replicates, 0.8, "bca").bca, expected.ci(0.8, "bca").bca)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_scheme_of_responses_refits_a_model(n_jobs):
    fitted = FIT.predict_mean(FRAME)
    predictor = Predictor.of(FIT, {"wt": [2, 4]})
    statistic = OfFrame(partial(predictor.refitted, FIT.tuned_specification), FRAME, 2)
    replicates = bootstrap(
        statistic, Residuals(ROWS, 99, fitted, Y - fitted), stream_for(1), n_jobs
    )
    expected = rl.boot(
        Y - fitted, lambda e, i: np.polyval(np.polyfit(X, fitted + e[i], 1), [2, 4]), 99, seed=1
    )
    assert_allclose(replicates.t0, expected.t0)
    assert_allclose(replicates.t, expected.t)
    assert rl.boot_ci(replicates, 0.8).bca is None


def test_a_scheme_of_weights_refits_a_model():
    weights = Fractional(ROWS, 5).resamples(stream_for(1))
    expected = [np.polyfit(X, Y, 1, w=np.sqrt(each))[::-1] for each in weights]
    for statistic in (COEFFICIENTS, of_formula(FRAME, None)):
        assert_allclose(bootstrap(statistic, Fractional(ROWS, 5), stream_for(1)).t, expected)


def test_a_statistic_of_rows_refuses_a_scheme_that_has_none():
    with pytest.raises(TypeError, match="gives no rows"):
        bootstrap(built_in("mean", Y, {}), Fractional(ROWS, 5), stream_for(1))


@pytest.mark.parametrize(
    "scheme", [GroupedFolds(ROWS, 3), TwiceTwoFolds(ROWS, 4), RollingOrigin(ROWS, 6)]
)
def test_other_splits_are_cross_validated(scheme):
    learner = Refit.of(FIT, with_probabilities=False)
    (estimate,) = held_out_errors(learner, Scorer.of(FIT, None), scheme, stream_for(1), Runner())
    losses = []
    for training, held_out in map(scheme.split, scheme.resamples(stream_for(1))):
        predicted = np.polyval(np.polyfit(X[training], Y[training], 1), X[held_out])
        losses += list((Y[held_out] - predicted) ** 2)
    assert estimate.error == pytest.approx(np.mean(losses))
    if isinstance(scheme, Folds):
        assert_array_equal(estimate.folds, scheme.labels(stream_for(1)))
    else:
        assert estimate.folds is None
