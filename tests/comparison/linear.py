"""What defines a linear model's fit, and its bootstrap, where R's is not the answer."""

import numpy as np
from numpy.testing import assert_allclose

import rlocal as rl


def _at_the_maximum(case, fit):
    """The score is zero."""
    x, weights = fit.arrays.solver.x, fit.working_weights
    scores = x.T @ (weights * fit.working_residuals) / np.sqrt(weights @ x**2)
    assert_allclose(scores, 0, atol=1e-3 * np.sqrt(fit.dispersion))


def _literal_replicates(case, found):
    (fit,), options = case.arguments()
    assert options.get("method", "case") == "case"
    for rows, t in zip(rl.boot_array(found, indices=True), found.t, strict=True):
        assert_allclose(t, fit.update(subset=rows).coefficients, 1e-6)


def _has_no_departure(case, found):
    raise AssertionError("these problems have none of R's faults")


DEFINITIONS = {
    "lm": _at_the_maximum,
    "glm": _at_the_maximum,
    "Boot": _literal_replicates,
    "vcovBS": _has_no_departure,
}
AGREEMENTS = {}
