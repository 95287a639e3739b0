"""The draws have no definition to fall back on: they must be R's."""

from numpy.testing import assert_allclose

from tests.reference.cases import floats


def _first_n_agree(case, result, equal_values):
    """With ncp, R returns more than n values if a parameter has more."""
    n, expected = case.arguments()[0][0], floats(case.expected["value"])
    if expected.size == n:
        equal_values(case, result)
    else:
        assert result.size == n
        assert_allclose(result, expected[: result.size], 1e-8)


DEFINITIONS = {}
AGREEMENTS = dict.fromkeys(("rt", "rf"), _first_n_agree)
