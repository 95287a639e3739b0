from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rlocal as rl
from rlocal.bandwidths.matrices import MATRIX_SELECTORS
from rlocal.bandwidths.matrix_cv import NoMinimumError
from rlocal.bandwidths.matrix_pilots import normal_derivatives
from rlocal.bandwidths.matrix_selector import normal_scale, relative_sds
from rlocal.bandwidths.pair_means import Pairs, SpectralPairs
from rlocal.bandwidths.sphering import standardised
from tests.comparison.matrices import exact_density, is_local_minimum, literal_lscv

FAITHFUL = rl.data("faithful").to_numpy(float)
SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "clustered": lambda rng, size: rng.normal(size=size) + 30 * rng.integers(2, size=size),
    "heavy-tailed": lambda rng, size: rng.standard_cauchy(size),
    "rounded": lambda rng, size: rng.normal(size=size).round(),
}


def select(name, x):
    return MATRIX_SELECTORS[name].select(x).bandwidths


def test_a_functional_is_the_derivative_of_the_mean_over_pairs():
    z, g, step = standardised(FAITHFUL[:40], True).z, 0.6, 0.01

    def shifted(a, b):
        return exact_density(z, g**2 * np.eye(2), z + step * np.array([a, b])).mean()

    third, first = {2: 0.5, 1: -1, -1: 1, -2: -0.5}, {1: 0.5, -1: -0.5}
    differenced = sum(u * v * shifted(a, b) for a, u in third.items() for b, v in first.items())
    assert Pairs(z).functionals(4, g)[3, 1] == pytest.approx(differenced / step**4, rel=2e-3)


def test_cross_validation_minimises_the_literal_criteria():
    z = standardised(FAITHFUL[:100], True).z
    assert is_local_minimum(partial(literal_lscv, z), select("Hlscv", z))
    V = 2 * MATRIX_SELECTORS["Hscv"].pilot_bandwidth(Pairs(z)) ** 2 * np.eye(2)

    def scv(H):
        means = [exact_density(z, k * H + V, z).mean() for k in (0, 1, 2)]
        return np.linalg.det(4 * np.pi * H) ** -0.5 / len(z) + np.dot(means, [1, -2, 1])

    assert is_local_minimum(scv, select("Hscv", z))


@pytest.mark.parametrize("name", ["Hpi", "Hpi_diag", "Hscv"])
def test_neither_the_order_nor_the_signs_of_columns_matter(name):
    turn = np.array([[0, -1], [1, 0]])
    assert_allclose(select(name, FAITHFUL @ turn.T), turn @ select(name, FAITHFUL) @ turn.T, 1e-5)


@pytest.mark.parametrize("name", ["Hpi", "Hscv"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [(1200, 2), (300, 3)])
@pytest.mark.slow
def test_the_characteristic_function_gives_the_matrix_of_the_direct_sums(name, shape, size):
    z = standardised(SHAPES[shape](np.random.default_rng(1), size), True).z
    direct, spectral = (MATRIX_SELECTORS[name].minimum(kind(z)) for kind in (Pairs, SpectralPairs))
    assert_allclose(relative_sds(spectral, direct), 1, 0.005)


@pytest.mark.parametrize(("name", "d"), [("Hpi", 2), ("Hscv", 2), ("Hscv", 3)])
def test_many_normal_rows_get_nearly_the_best_matrix(name, d):
    x = np.random.default_rng(1).normal(size=(50_000, d)) @ np.triu(np.ones((d, d)))
    assert_allclose(relative_sds(select(name, x), normal_scale(x)), 1, 0.08)


def test_the_plug_in_for_three_variables_is_as_narrow_as_its_pilots_make_it():
    """Each row's pair with itself inflates the functionals, by a known amount for normal rows."""
    n, d = 50_000, 3

    def expected(order, g):
        own, others = (normal_derivatives(v * np.eye(d), order) for v in (g**2, g**2 + 2))
        return {r: (own[r] + (n - 1) * others[r]) / n for r in own}

    x = np.random.default_rng(1).normal(size=(n, d)) @ np.triu(np.ones((d, d)))
    z = standardised(x, True).z
    pairs = SimpleNamespace(z=z, masses=None, sizes=z.shape, functionals=expected)
    limit = MATRIX_SELECTORS["Hpi"].minimum(pairs)
    narrowing = relative_sds(limit, normal_scale(z))
    assert_allclose(narrowing, 0.84, 0.01)
    assert_allclose(relative_sds(select("Hpi", x), normal_scale(x)), narrowing, 0.03)


def test_least_squares_refuses_heavy_ties():
    with pytest.raises(NoMinimumError, match="tied values"):
        select("Hlscv", SHAPES["rounded"](np.random.default_rng(1), (80, 2)))
