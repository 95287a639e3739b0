import pytest

import rlocal as rl
from tests.reference.cases import r_cases


@r_cases("bandwidths")
def test_selector(case):
    case.check(value=case.run())


@r_cases("bandwidths", lambda case: case.record["warnings"])
def test_a_minimum_at_the_end_of_the_range_warns_as_in_r(case):
    args, kwargs = case.arguments()
    with pytest.warns(UserWarning, match="one end of the range"):
        getattr(rl, case.name.replace(".", "_"))(*args, **kwargs)
