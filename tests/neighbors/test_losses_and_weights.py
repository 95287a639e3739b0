import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy.special import xlogy

import rlocal as rl
from rlocal.neighbors.weighting import KERNEL_NAMES
from tests.neighbors import definitions as slow
from tests.reference.cases import load

COSTS = pd.DataFrame([[0, 1, 4], [2, 0, 1], [1, 3, 0]], list("cab"), list("cab"))
# The argument, the response, the best prediction, and the loss.
LOSSES = {
    "squared": (None, "number", lambda d, y, w: w @ y / w.sum() if w.any() else np.nan,
                lambda y, z: (y - z) ** 2),
    "absolute": ("absolute", "number", lambda d, y, w: slow.best_quantile(y, w, 0.5),
                 lambda y, z: abs(y - z)),
    "pinball": (rl.pinball(0.8), "number", lambda d, y, w: slow.best_quantile(y, w, 0.8),
                lambda y, z: 0.8 * (y - z) if y > z else 0.2 * (z - y)),
    "zero_one": (None, "label", slow.best_label, lambda y, z: y != z),
    "costs": (COSTS, "label", lambda *vote: slow.best_label(*vote, lambda y, z: COST_OF[y, z]),
              lambda y, z: COST_OF[y, z]),
}  # fmt: skip
COST_OF = COSTS.stack().to_dict()


def check_against_the_definition(table, name, kernel, sizes):
    loss, response, decide, score = LOSSES[name]
    y, distances = table[response].to_numpy(), slow.scaled_distances(table)
    options = {"loss": loss, "kernel": kernel}
    asked = sizes if "radius" in sizes else {"k": sizes["k"]}
    fit = rl.knn(f"{response} ~ a + b", table, **asked, **options)
    for value, error, se in fit.cv.to_numpy():
        size = {"radius": value} if "radius" in sizes else {"k": int(value)}
        held_out = slow.predictions(distances, y, decide, True, kernel=kernel, **size)
        losses = np.array([score(a, b) for a, b in zip(y, held_out, strict=True) if pd.notna(b)])
        assert (error, se) == pytest.approx((losses.mean(), losses.std(ddof=1) / losses.size**0.5))
        expected = slow.predictions(distances, y, decide, kernel=kernel, **size)
        assert fit.update(**size).predict().tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize("kernel", KERNEL_NAMES)
@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.slow
def test_every_loss_and_kernel_follows_the_definition_on_tied_data(name, kernel, rng):
    check_against_the_definition(slow.tied_table(rng, 50), name, kernel, {"k": [1, 4, 11, 49]})


@pytest.mark.parametrize("kernel", ["rectangular", "triangular", "gaussian", "optimal"])
@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("radius", [0.3, 1.1])
def test_a_radius_follows_the_definition(name, kernel, radius, rng):
    check_against_the_definition(slow.tied_table(rng, 50), name, kernel, {"radius": radius})


@pytest.mark.parametrize("kernel", KERNEL_NAMES)
def test_without_ties_the_weights_are_those_of_kknn(kernel):
    train, test = load("synth.tr"), load("synth.te")[:50]
    found = rl.knn("yc ~ xs + ys", train, 7, kernel=kernel).predict(test)
    assert_series_equal(found, rl.kknn("yc ~ xs + ys", train, test, kernel=kernel).fitted_values)


def test_an_empty_neighbourhood_predicts_a_missing_value():
    table = pd.DataFrame({"x": [0, 0.1, 0.3, 9], "y": list("aabb")})
    fit = rl.knn("y ~ x", table, radius=0.3 - 0.1, scale=False)
    assert fit.predict({"x": [0.1, 5]}).isna().tolist() == [False, True]
    assert_allclose(fit.predict({"x": [0.1, 5]}, type="prob"), [[2 / 3, 1 / 3], [np.nan] * 2])
    assert fit.neighbors({"x": [5, 9]}).to_numpy().tolist() == [[1, 3, 0]]
    assert "1 of 4 rows, which the error leaves out" in fit.summary().as_text()
    assert (fit.k, fit.update(k=2).radius) == (None, None)


@pytest.mark.parametrize(
    ("function", "named"),
    [
        (lambda y, z: (y - z) ** 2, "squared"),
        (lambda y, z: np.mean((y - z) ** 2), "squared"),
        (lambda y, z: abs(y - z), "absolute"),
        (lambda y, z: max(0.3 * (y - z), 0.7 * (z - y)), rl.pinball(0.3)),
    ],
)
@pytest.mark.parametrize("kernel", ["rectangular", "triangular"])
def test_a_function_is_minimised_as_the_named_loss_is(function, named, kernel, rng):
    table = slow.tied_table(rng, 30)
    ours, theirs = (
        rl.knn("number ~ a + b", table, [2, 6], loss=loss, kernel=kernel)
        for loss in (function, named)
    )
    assert_allclose(ours.cv, theirs.cv, atol=1e-6)
    assert_allclose(
        pickle.loads(pickle.dumps(ours)).update().predict(), theirs.predict(), atol=1e-6
    )


def test_a_function_finds_the_best_of_several_minima():
    table = {"x": np.zeros(7), "y": [0, 0.2, 5, 9.8, 10, 10.5, 30]}
    fit = rl.knn("y ~ x", table, 7, loss=lambda y, z: np.minimum((y - z) ** 2, 1))
    assert fit.predict({"x": [0]})[0] == pytest.approx(np.mean([9.8, 10, 10.5]))


def test_costs_go_by_label_as_a_table_or_a_function(rng):
    table = slow.tied_table(rng)
    expected = rl.knn("label ~ a + b", table, loss=COSTS)
    for loss in (COSTS.loc[list("abc"), list("bca")], lambda y, z: COST_OF[y, z]):
        assert_frame_equal(rl.knn("label ~ a + b", table, loss=loss).cv, expected.cv)


def test_the_cheapest_class_need_not_have_a_voter():
    table = {
        "x": [0, 0, 9],
        "y": pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], True),
    }
    assert rl.knn("y ~ x", table, 2, loss="squared").predict({"x": [0]})[0] == "mid"


def test_a_loss_for_classes_makes_classes_of_numbers():
    fit = rl.knn("cyl ~ wt + hp", rl.data("mtcars"), 5, loss="zero_one")
    assert list(fit.predict(type="prob")) == [4, 6, 8]


def test_several_responses_each_get_their_own_median(iris):
    both = rl.knn("cbind(Petal.Length, Petal.Width) ~ Sepal.Length", iris, 6, loss="absolute")
    alone = [both.update(f"{name} ~ Sepal.Length") for name in ("Petal.Length", "Petal.Width")]
    assert_frame_equal(both.predict(), pd.concat([fit.predict() for fit in alone], axis=1))
    assert both.cv["error"][0] == pytest.approx(sum(fit.cv["error"][0] for fit in alone))


def test_medians_of_heavy_ties_are_not_listed_for_each_row(rng):
    table = pd.DataFrame({"x": rng.integers(3, size=100_000), "y": rng.normal(size=100_000)})
    fit = rl.knn("y ~ x", table, [1, 5], loss="absolute")
    assert_allclose(fit.predict(), table.groupby("x")["y"].transform("median"))


def test_the_summary_counts_ties():
    table = {"x": [0, 1, 2, 10, 11.5], "y": list("aabbb")}
    text = " ".join(rl.knn("y ~ x", table, 1).summary().as_text().split())
    assert "Tied votes: 1 of 5" in text
    assert "Tied distances: 1 of 5" in text


@pytest.mark.parametrize(
    ("deviance", "y"),
    [
        (lambda y, z: z - xlogy(y, z), [0, 1, 2, 1, 3]),
        (lambda y, z: -y * np.log(z) - (1 - y) * np.log(1 - z), [0, 1, 1, 0, 1]),
        (lambda y, z: (y - z) ** 2 + 0 * float(y).is_integer(), [0.1, 0.2, 0.6, 0.7, 0.9]),
    ],
)
def test_a_function_may_be_infinite_at_a_trial_value(deviance, y):
    fit = rl.knn("y ~ x", {"x": range(5), "y": y}, 5, loss=deviance)
    assert_allclose(fit.predict(), np.mean(y), rtol=1e-6)
