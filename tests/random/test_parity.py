import math

import numpy as np

from tests.reference.cases import floats, r_cases


@r_cases("random")
def test_draws_are_rs(case):
    draws = case.run()
    assert draws[:10].tolist() == floats(case.expected["first"]).tolist()
    assert draws[-10:].tolist() == floats(case.expected["last"]).tolist()
    checksum = math.fsum(draws * np.arange(1.0, draws.size + 1))
    assert math.isclose(checksum, case.expected["checksum"], rel_tol=1e-14)
