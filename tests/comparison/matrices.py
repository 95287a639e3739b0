"""Slow and literal definitions of the selectors of a bandwidth matrix, and of what uses them."""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

import rlocal as rl
from rlocal.bandwidths.matrices import MATRIX_SELECTORS
from rlocal.bandwidths.matrix_cv import SmoothedCrossValidation
from rlocal.bandwidths.matrix_plug_in import PlugInMatrix
from rlocal.bandwidths.matrix_selector import relative_sds
from rlocal.bandwidths.pair_means import Pairs
from rlocal.bandwidths.sphering import standardised
from tests.reference.cases import floats

_SHARES = np.arange(99, 0, -1) / 100


def exact_density(x, H, points, weights=None):
    differences = np.asarray(points, float)[:, None] - np.asarray(x, float)
    kernels = multivariate_normal(cov=H).pdf(differences).reshape(differences.shape[:2])
    return np.average(kernels, axis=1, weights=weights)


def literal_lscv(x, H):
    n, own = len(x), exact_density(x[:1], H, x[:1])[0]
    left_out = (n * exact_density(x, H, x) - own) / (n - 1)
    return exact_density(x, 2 * H, x).mean() - 2 * left_out.mean()


def is_local_minimum(criterion, H):
    root, moves = np.linalg.cholesky(H), np.random.default_rng(1).normal(size=(10, *H.shape))
    nearby = [root @ (np.eye(len(H)) + (move + move.T) / 200) @ root.T for move in moves]
    return criterion(H) < min(map(criterion, nearby))


def _piloted(kind, is_diagonal, case, found):
    """The unbinned selector, which tests/bandwidth/test_matrices.py holds to its definition."""
    (x,), options = case.arguments()
    standard = standardised(x.to_numpy(float), not (is_diagonal or "pre" in options))
    H = kind(is_diagonal, pilot=options.get("pilot")).minimum(Pairs(standard.z))
    assert_allclose(relative_sds(found, standard.restored(H)), 1, 0.01)


def Hlscv(case, found):
    x = case.arguments()[0][0].to_numpy(float)
    if not is_local_minimum(partial(literal_lscv, x), found):
        assert_allclose(found, MATRIX_SELECTORS["Hscv"].select(x).bandwidths)


def hpi(case, found):
    (x,), options = case.arguments()
    assert found == rl.dpik(x, level=options.get("nstage", 2))


def kde(case, found):
    x, table = found.x.reshape(len(found.x), -1), found.tidy().to_numpy()
    at_data = exact_density(x, found.H, x, found.w)
    on_grid = exact_density(x, found.H, table[:, :-1], found.w)
    limit = 0.05 * max(at_data.max(), on_grid.max())
    assert_allclose(table[:, -1], on_grid, 0, limit)
    assert_allclose(found.cont, np.quantile(at_data, _SHARES), 0, limit)
    if case.expected:
        assert _is_r_off(case, found, x), "R's answer is sound, and should have been kept"


def _is_r_off(case, found, x):
    """By over 5% in the kernel's sd, or 2% of the peak on the grid or in a contour's height."""
    H = floats(case.expected["H"]).reshape(found.H.shape)
    if abs(relative_sds(H, found.H) - 1).max() > 0.05:
        return True
    at_data, estimate = exact_density(x, H, x, found.w), floats(case.expected["estimate"])
    if estimate.size == found.estimate.size:
        nodes = found.tidy().to_numpy()[:, :-1]
    else:  # rlocal has added nodes between R's, which are even
        nodes = np.linspace(found.eval_points[0], found.eval_points[-1], estimate.size)[:, None]
    errors = [abs(estimate - exact_density(x, H, nodes, found.w)).max()]
    if "cont" in case.expected:
        errors.append(abs(floats(case.expected["cont"]) - np.quantile(at_data, _SHARES)).max())
    return max(errors) > 0.02 * at_data.max()


def contourLevels(case, found):
    (fit,), options = case.arguments()
    at_data = exact_density(fit.x, fit.H, fit.x)
    assert_allclose(found, np.quantile(at_data, options["prob"]), 0, 0.05 * at_data.max())


def kda(case, found):
    (x, groups), _ = case.arguments()
    densities = [exact_density(x[groups == label], H, x) for label, H in found.H.items()]
    best = (np.transpose(densities) * found.prior_prob).argmax(axis=1)
    assert list(found.x_group_estimate) == list(groups.categories[best])


def _agrees_in_sds(case, found, equal):
    """R stops within about this of the minimum, and rounding decides where a long search ends."""
    expected = floats(case.expected["value"]).reshape(found.shape)
    assert_allclose(relative_sds(found, expected), 1, 5e-4)


def _agrees_as_far_as_r_searches(case, found, equal):
    """R's optimize stops within 2**-13 of the minimum."""
    assert_allclose(found, floats(case.expected["value"]), 0, 2**-13)


_PILOTED = {
    "Hpi": (PlugInMatrix, False),
    "Hpi_diag": (PlugInMatrix, True),
    "Hscv": (SmoothedCrossValidation, False),
    "Hscv_diag": (SmoothedCrossValidation, True),
}
DEFINITIONS = {name: partial(_piloted, *kind) for name, kind in _PILOTED.items()}
DEFINITIONS |= {each.__name__: each for each in (Hlscv, hpi, kde, contourLevels, kda)}
AGREEMENTS = dict.fromkeys(("Hpi", "Hpi_diag", "Hscv"), _agrees_in_sds)
AGREEMENTS["hscv"] = _agrees_as_far_as_r_searches
