"""Replicates that come from the counts are those of refits, and need hardly any."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import rlocal as rl
from rlocal.resampling.refitting import Predictor

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG = np.random.default_rng(4)
D = pd.DataFrame({"x": RNG.normal(size=80), "z": RNG.standard_t(3, 80), "w": RNG.uniform(1, 3, 80)})
D["y"] = 100 + np.sin(2 * D.x) + D.z + RNG.normal(size=80)
D["g"] = ["rare", *RNG.choice(["a", "b"], 79)]
D["c"], D["school"] = RNG.choice(["u", "v", "w"], 80), np.arange(80) // 5
D["i"], D["j"] = RNG.integers(6, size=(2, 80))

FITS = {
    "constant": lambda: rl.npreg("y ~ x", D, bws=0.2),
    "linear": lambda: rl.npreg("y ~ x", D, bws=0.3, regtype="ll"),
    "linear, sparse": lambda: rl.npreg("y ~ x", D, bws=0.1, regtype="ll"),
    "mixed": lambda: rl.npreg("y ~ g + x + z", D, bws=[0.2, 0.7, 2], regtype="ll"),
    "weighted": lambda: rl.npreg("y ~ i", D, bws=0.6, regtype="ll", weights="w"),
    "window": lambda: rl.ksmooth(D.x, D.y, "box", 0.3),
    "density": lambda: rl.density(D.x),
    "bounded": lambda: rl.density(D.w, kernel="biweight", bounds=(1, 3)),
    "weighted density": lambda: rl.density(D.x, 0.3, weights=D.w / D.w.sum()),
    "tilted": lambda: rl.kde(D[["x", "z"]], H=[[0.3, 0.2], [0.2, 0.5]]),
    "mixed density": lambda: rl.npudens("~ g + x", D, bws=[0.2, 0.5]),
    "groups": lambda: rl.density("~ x | c", D),
    "conditional": lambda: rl.npcdens("y ~ x + c", D, bws=[0.5, 0.4, 0.2]),
    "scaled": lambda: rl.knn("y ~ x + z", D, 5),
    "unscaled ties": lambda: rl.knn("y ~ i + j", D, 4, scale=False),
    "scaled ties": lambda: rl.knn("y ~ i + j", D, 4, metric="manhattan"),
    "gower": lambda: rl.knn("y ~ x + i + g", D, 3),
    "vote": lambda: rl.knn("c ~ x + z", D, 7, weights="w"),
}


@pytest.fixture
def refits(monkeypatch):
    calls, refitted = [], Predictor.refitted
    monkeypatch.setattr(Predictor, "refitted", lambda *given: calls.append(1) or refitted(*given))
    return calls


def assert_as_refitted(b):
    refitted = [b.statistic.replicate(b.scheme, each) for each in b.scheme.resamples(b.rewound())]
    np.testing.assert_allclose(b.t, refitted, 1e-8, 1e-12)


@pytest.mark.parametrize("name", FITS)
def test_counts_give_the_refits_predictions(name, refits):
    b = rl.boot(FITS[name](), 20, seed=1)
    assert len(refits) <= 3
    assert_as_refitted(b)


@pytest.mark.parametrize("how", [{"cluster": "school"}, {"block": 6}, {"simple": True}], ids=str)
@pytest.mark.parametrize("name", ["linear", "scaled"])
def test_other_schemes_and_incomplete_rows(name, how, refits):
    b = rl.boot(FITS[name](), 8, {"x": [0, np.nan, 1], "z": [0, 1, 2]}, seed=1, **how)
    assert len(refits) == 1
    assert_as_refitted(b)


@pytest.mark.parametrize("formula", ["I(x > z) ~ x + c", "I(x > z) ~ w + g + offset(x)"])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_predictions_of_linear_models(formula, family, refits):
    b = rl.boot(rl.glm(formula, family, D), 10, D[1:9], seed=1)
    assert len(refits) == 1 + ("g" in formula) * np.sum(rl.boot_array(b)[:, 0] == 0)
    assert_as_refitted(b)


def test_nearly_collinear_local_fits_are_refitted():
    fit = rl.npreg("mpg ~ wt + hp", rl.data("mtcars"), bws=[0.2, 15], regtype="ll")
    assert_as_refitted(rl.boot(fit, 20, seed=1))


def test_resamples_without_nearby_rows_are_refitted(refits):
    fit = rl.npreg("y ~ z", D, bws=0.1, ckertype="epanechnikov")
    assert_as_refitted(rl.boot(fit, 10, seed=1))


def test_neighbours_beyond_the_candidates_are_found_by_a_refit():
    table = pd.DataFrame({"x": np.arange(200.0), "y": np.arange(200.0) ** 2})
    b = rl.boot(rl.knn("y ~ x", table, 3), 20, {"x": [0]}, cluster=np.arange(200) // 50, seed=1)
    assert b.t.max() > 50**2
    assert_as_refitted(b)


@pytest.mark.parametrize("family", ["gaussian", "symmetric"])
def test_new_responses_need_no_refit_unless_the_smoother_is_robust(family, refits):
    b = rl.boot(rl.loess("y ~ x", D, family=family), 10, sim="wild", seed=1)
    assert (len(refits) < 10) == (family == "gaussian")
    refitted = [b.statistic.replicate(b.scheme, each) for each in b.scheme.resamples(b.rewound())]
    np.testing.assert_allclose(np.diff(b.t, axis=0), np.diff(refitted, axis=0), 1e-7, 1e-9)


def test_a_users_model_can_offer_its_own_shortcut(refits):
    @dataclass(frozen=True)
    class Mean(rl.Specification):
        def fit(self, frame):
            return MeanFit(frame, specification=self)

    class MeanFit(rl.Regressor):
        def predict_mean(self, rows):
            return np.full(len(rows), self.frame.response.values.mean())

        def recounted(self, rows):
            y = np.outer(self.frame.response.values, np.ones(len(rows)))
            return lambda counts: (counts @ y / len(y), np.zeros(len(counts), bool))

    b = rl.boot(Mean().fit(rl.model_frame("y ~ x", D)), 20, seed=1)
    assert len(refits) == 1
    assert_as_refitted(b)


def test_points_without_a_group_get_each_groups_density(refits):
    b = rl.boot(FITS["groups"](), 8, [-1, 0, 2], seed=1)
    assert (b.t0.size, len(refits)) == (9, 1)
    assert_as_refitted(b)


def test_several_predictors_are_plotted_with_the_others_held():
    fit = FITS["scaled"]()
    axes = rl.boot(fit, 60, seed=1).plot(target="smoothed")
    x, heights = axes[0].lines[-1].get_data()
    held = fit.frame.typical().to_pandas()["z"].item()
    np.testing.assert_allclose(heights, fit.predict({"x": x, "z": np.full(len(x), held)}))
