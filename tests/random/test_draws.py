import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlocal as rl
from rlocal.random.multinomial import conditional_chances
from tests.reference.cases import r_cases

CALLS = {
    "rgamma": (2,),
    "rchisq": (3, 1),
    "rt": (3, 1),
    "rf": (3, 4, 1),
    "rbeta": (2, 3),
    "rlnorm": (),
    "rweibull": (2,),
    "rcauchy": (),
    "rlogis": (),
    "rgeom": (0.3,),
    "rnbinom": (2, 0.3),
    "rmultinom": (5, [1, 2]),
    "mvrnorm": ([0, 1], np.eye(2)),
    "rmvnorm": ([0, 1],),
}


@r_cases("draws")
def test_draws_are_rs(case):
    draws = np.ravel(case.run())
    checksum = math.fsum(abs(np.arctan(draws)) * np.arange(1, draws.size + 1))
    case.check(first=draws[:6], last=draws[-6:])
    assert math.isclose(checksum, case.expected["checksum"], rel_tol=1e-13)


@pytest.mark.parametrize(("name", "parameters"), CALLS.items())
def test_a_seed_leaves_the_global_stream_alone_and_no_draws_are_fine(name, parameters):
    draw = getattr(rl, name)
    rl.set_seed(4)
    seeded = draw(9, *parameters, seed=4)
    assert draw(0, *parameters).size == 0
    assert_array_equal(draw(9, *parameters), seeded)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: rl.rgamma(2, -1), "shape=-1"),
        (lambda: rl.rgamma(2, 1, 2, 3), "disagree"),
        (lambda: rl.rchisq(2, np.inf), "df=inf"),
        (lambda: rl.rt(2, [3, 0]), "df=0"),
        (lambda: rl.rf(2, 1, np.nan), "df2=nan"),
        (lambda: rl.rbeta(2, 1, 1, -1), "ncp=-1"),
        (lambda: rl.rweibull(2, 0), "shape=0"),
        (lambda: rl.rcauchy(2, 0, -1), "scale=-1"),
        (lambda: rl.rgeom(2, 0), "prob=0"),
        (lambda: rl.rnbinom(2, 1, 0.5, 3), "exactly one"),
        (lambda: rl.rnbinom(2, 1, 1e-20), "counts above"),
        (lambda: rl.rmultinom(2, 3, [0, 0]), "all zero"),
        (lambda: rl.mvrnorm(2, [0, 0], [[1, 2], [2, 1]]), "eigenvalue -1"),
        (lambda: rl.mvrnorm(2, [0, 0], np.eye(3)), "shape"),
        (lambda: rl.mvrnorm(2, [0, 0], np.eye(2), empirical=True), "too few"),
        (lambda: rl.rmvnorm(2, sigma=[[1, 0.5], [0, 1]]), "not symmetric"),
        (lambda: rl.arima_sim({"ar": [0.5, 0.5]}, 5), "not stationary"),
        (lambda: rl.arima_sim({"ar": 0.5, "order": (2, 0, 0)}, 5), "does not suit"),
        (lambda: rl.arima_sim({"ma": 0.5}, 5, innov=[1, 2]), "innov has 2 values"),
    ],
)
def test_parameters_without_a_distribution_are_refused(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_a_noncentral_t_with_infinite_df_is_normal():
    with pytest.warns(rl.DiffersFromRWarning, match="NaN"):
        assert_array_equal(rl.rt(5, np.inf, 2, seed=1), rl.rnorm(5, 2, seed=1))


def test_multinomial_chances_are_the_exact_ones_to_rounding():
    weights = rl.rexp(40, seed=1)
    exact = [Fraction(w) / sum(map(Fraction, weights[k:])) for k, w in enumerate(weights)]
    assert_allclose(conditional_chances(weights), np.array(exact, float), 1e-14)
    assert conditional_chances(np.array([1e308, 1e308])).tolist() == [0.5, 1]


def test_normal_rows_keep_their_labels_and_can_have_exact_moments(iris):
    table = iris.iloc[:, :4]
    draws = rl.mvrnorm(20, table.mean(), table.cov(), empirical=True, seed=1)
    pd.testing.assert_series_equal(draws.mean(), table.mean())
    pd.testing.assert_frame_equal(draws.cov(), table.cov())
    with pytest.raises(ValueError, match="another order"):
        rl.rmvnorm(2, table.mean()[::-1], table.cov())


@pytest.mark.parametrize("method", ["eigen", "chol"])
def test_a_singular_covariance_gives_dependent_columns(method):
    draws = rl.rmvnorm(4000, sigma=np.outer([1, 2, 3], [1, 2, 3]), method=method, seed=1)
    assert_allclose(draws, np.outer(draws[:, 0], [1, 2, 3]), atol=1e-6)
    assert draws[:, 0].std() == pytest.approx(1, abs=0.05)


def test_innovations_from_a_function_are_drawn_after_the_burn_in():
    model = {"ar": 0.7}
    plain = rl.arima_sim(model, 9, seed=1)
    assert_array_equal(rl.arima_sim(model, 9, innov=lambda: rl.rnorm(9), seed=1), plain)
    errors = rl.rt(27, 5, seed=1)
    given = rl.arima_sim(model, 9, innov=errors[18:], start_innov=errors)
    assert_array_equal(rl.arima_sim(model, 9, rl.rt, df=5, seed=1), given)


def test_an_sd_inside_the_model_is_pointed_out():
    with pytest.warns(UserWarning, match="no effect"):
        rl.arima_sim({"ar": 0.5, "sd": 3}, 5, seed=1)


@pytest.mark.parametrize(
    ("draw", "parameters"),
    [(rl.rpois, [mean]) for mean in (1e-3, 3, 9.99, 10, 30.5, 5e3, 1e9)]
    + [(rl.rbinom, pair) for pair in ([1, 0.5], [59, 0.5], [60, 0.5], [200, 0.7], [1e7, 2e-6])],
)
def test_many_draws_from_one_distribution_are_those_with_a_parameter_each(draw, parameters):
    def drawn(*given):
        rl.set_seed(1)
        return np.append(draw(100_000, *given), rl.runif(1))

    assert np.array_equal(drawn(*parameters), drawn(*([each, each] for each in parameters)))
