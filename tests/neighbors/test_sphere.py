"""``loss="haversine"``."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.metrics.pairwise import haversine_distances

import rlocal as rl
from tests.neighbors import definitions as slow


def angles(places, others):
    return haversine_distances(np.radians(places), np.radians(others))


def mean_place(places, weights):
    north, east = np.radians(places).T
    x, y = weights * np.cos(north) @ np.cos(east), weights * np.cos(north) @ np.sin(east)
    return np.degrees([np.arctan2(weights @ np.sin(north), np.hypot(x, y)), np.arctan2(y, x)])


@pytest.fixture
def pacific(rng):
    table = slow.tied_table(rng, 50)
    east = 150 + 120 * table["a"] + rng.normal(0, 5, 50)
    return table.assign(lat=5 * table["b"] + rng.normal(0, 5, 50), lon=(east + 180) % 360 - 180)


def fitted(table, k=None, formula="cbind(lat, lon) ~ a + b", **options):
    return rl.knn(formula, table, k, loss="haversine", **options)


def test_the_prediction_has_the_least_mean_haversine(pacific):
    places = pacific[["lat", "lon"]]
    best = minimize(lambda z: (np.sin(angles(places, [z]) / 2) ** 2).sum(), [9, 170], tol=1e-10).x
    assert angles(fitted(pacific, 50).predict(), [best]).max() < 1e-5


@pytest.mark.parametrize("kernel", ["rectangular", "triangular"])
def test_k_is_chosen_by_the_great_circle_error_of_leaving_out(kernel, pacific):
    places, distances, errors = (
        pacific[["lat", "lon"]].to_numpy(),
        slow.scaled_distances(pacific),
        [],
    )
    for k in (1, 4, 12):
        predicted = [
            mean_place(np.delete(places, i, 0), slow.weights(np.delete(d, i), k, kernel))
            for i, d in enumerate(distances)
        ]
        errors.append(6371 * np.diag(angles(places, predicted)).mean())
    fit = fitted(pacific, [1, 4, 12], kernel=kernel)
    assert_allclose(fit.tidy()["error"], errors)
    assert fit.k == (1, 4, 12)[np.argmin(errors)]
    assert_allclose(
        fitted(pacific, [1, 4, 12], "cbind(lon, lat) ~ a + b", kernel=kernel).cv, fit.cv
    )


@pytest.mark.parametrize(
    ("lat", "lon", "mean"),
    [
        ([0, 0], [178, -176], [0, -179]),
        ([0, 0], [178, 184], [0, 181]),
        ([0, 0], [350, 10], [0, 0]),
        ([80, 84], [20, -160], [88, 20]),
        ([-90, -80], [77, 10], [-85, 10]),
        ([30, -30], [0, 180], [np.nan, np.nan]),
    ],
)
def test_the_date_line_the_poles_and_opposite_places(lat, lon, mean):
    fit = fitted({"lat": lat, "lon": lon, "a": [0, 1], "b": [0, 1]}, 2)
    assert_allclose(fit.predict().iloc[0], mean, atol=1e-9)


def test_the_model_is_judged_in_kilometres_wherever_the_map_is_cut(pacific):
    fit = pickle.loads(pickle.dumps(fitted(pacific, 5)))
    turned = fitted(pacific.assign(lon=pacific["lon"] % 360 - 180), 5)
    assert_allclose(fit.residuals(), turned.residuals(), atol=1e-9)
    assert_allclose(*(rl.tune(f, k=[2, 9], seed=1).results["error"] for f in (fit, turned)))
    assert_allclose(*(rl.cv(f, method="boot632+", R=5, seed=1).error for f in (fit, turned)))
    assert_allclose(*(rl.boot(f, 9, seed=1).t.std(axis=0) for f in (fit, turned)), atol=1e-9)
    result = rl.cv(fit, seed=1)
    expected = 6371 * np.diag(angles(pacific[["lat", "lon"]], result.predictions)).mean()
    assert result.error == pytest.approx(expected)
    assert "great-circle error (km)" in fit.summary().as_text()
    assert np.ptp(fit.plot().get_xlim()) < 120


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("lat ~ a", "needs a latitude and a longitude"),
        ("cbind(I(lat + 90), lon) ~ a", "is the lat"),
    ],
)
def test_what_is_no_place_is_refused(formula, message, pacific):
    with pytest.raises(ValueError, match=message):
        fitted(pacific, 3, formula)
