"""A user's function as a kernel, against its definition."""

import math
import pickle

import numpy as np
import pytest
from scipy.integrate import quad

from rlocal._engine.kernel_sums.exact import kernel_moments
from rlocal._engine.kernel_sums.unique_points import ProductKernel, Request, unique_points
from rlocal._engine.kernels import KERNELS
from rlocal._engine.user_kernel import user_kernel

SHAPES = {
    "tricube": (lambda u: np.maximum(1 - u**3, 0) ** 3, [0, 1]),
    "laplace": (lambda u: np.exp(-u), [0, 10, 200]),
    "logistic": (lambda u: np.exp(u) / (1 + np.exp(u)) ** 2, [0, 10, 200]),
    "cut normal": (lambda u: np.exp(-u * u / 2) * (u < 2.5), [0, 2.5]),
    "semicircle": (lambda u: np.sqrt(np.maximum(1 - u * u, 0)), [0, 1]),
    "two steps": (lambda u: 1.0 * (u < 0.3) + (u < 700), [0, 0.3, 700]),
    "t on 5 df": (lambda u: (1 + u * u / 5) ** -3, [0, 10, np.inf]),
    "t on 3 df": (lambda u: (1 + u * u / 3) ** -2, [0, 10, np.inf]),
}


@pytest.mark.parametrize("name", SHAPES)
def test_constants_are_the_integrals(name):
    f, edges = SHAPES[name]

    def integral(g):
        return 2 * sum(quad(g, *edges[i : i + 2], epsabs=1e-13)[0] for i in range(len(edges) - 1))

    area = integral(f)
    sd = math.sqrt(integral(lambda u: u * u * f(u)) / area)
    kernel, found = pickle.loads(pickle.dumps(user_kernel(f)))
    assert found == pytest.approx(sd, 1e-8)
    assert kernel.roughness == pytest.approx(integral(lambda u: f(u) ** 2) / area**2 * sd, 1e-8)
    z = np.arange(0.001, 30, 0.013)
    np.testing.assert_allclose(kernel.density(-z, 1), f(z * sd) * sd / area, 1e-6)
    assert kernel.area_below(np.array([-np.inf, 0, np.inf])) == pytest.approx([0, 0.5, 1])


@pytest.mark.parametrize("named", KERNELS.values(), ids=KERNELS)
def test_a_named_shape_is_that_kernel_at_any_scale(named):
    kernel, sd = user_kernel(lambda u: 7 * named.density(u, 3 * named.shape_sd))
    assert kernel is named
    assert sd == 3 * named.shape_sd


def test_a_function_of_one_number_works():
    assert user_kernel(lambda u: 1 - u if u < 1 else 0).kernel is KERNELS["triangular"]
    assert user_kernel(lambda u: 1 / math.cosh(u)).sd == pytest.approx(math.pi / 2)


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda u: 1 - u * u, "must be 0 or more"),
        (lambda u: 1 / (1 + u * u), "standard deviation"),
        (lambda u: 1 / (1 + u**3), "standard deviation"),
        (lambda u: 1.0, "standard deviation"),
        (lambda u: 1 / u, "at a distance of 0"),
        (lambda u: u == 0, "some width"),
        (lambda u: np.exp(-u) / np.exp(-u).sum(), "depends on the others"),
        (lambda u, h: u, "failed on distances"),
        (lambda u: (u < 1) * (2 + np.sin(1e7 * u)), "too rough"),
    ],
)
def test_what_is_no_kernel_is_refused(f, message):
    with pytest.raises((ValueError, TypeError), match=f"^kernel .*{message}"):
        user_kernel(f)


@pytest.mark.parametrize("name", ["tricube", "laplace", "semicircle", "t on 5 df"])
@pytest.mark.parametrize("has_factor", [False, True])
def test_sums_are_those_of_the_definition(name, has_factor):
    f = SHAPES[name][0]
    rng = np.random.default_rng(1)
    rows = np.c_[rng.normal(size=900), rng.integers(3, size=900)][:, : 1 + has_factor]
    points, _ = unique_points(rows, ["numeric", "nominal"][: 1 + has_factor])
    kernel, sd = user_kernel(f)
    precisions = np.array([kernel.precision(0.8 * sd), 0.5])[: 1 + has_factor]
    product = ProductKernel(precisions, (kernel.polynomial, ())[: 1 + has_factor])
    x, pairs = points.columns[0], np.array([[0, 0], [0, 1], [1, 1]])
    moments = kernel_moments(
        points, product, Request(x[None], pairs, points.columns.T, np.r_[:900])
    )
    weights = f(abs(x - x[:, None]) / 0.8) / f(0.0) * (1 - np.eye(900))
    if has_factor:
        weights *= np.exp(-0.5 * (points.columns[1] != points.columns[1][:, None]))
    expected = [(weights * (x - moments.origins) ** power).sum(axis=1) for power in range(3)]
    np.testing.assert_allclose(moments.sums.T * np.exp(moments.log_scales), expected, 1e-7, 1e-7)
