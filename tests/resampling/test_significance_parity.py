"""`npsigtest`, `sm_density_compare` and `jack_after_boot` beside R."""

import numpy as np

from tests.reference.cases import r_cases


@r_cases("significance", lambda case: case.name == "npsigtest")
def test_npsigtest(case):
    test = case.run()
    case.check(In=test.In, P=test.P, In_bootstrap=test.In_bootstrap)
    case.check_printed(test)


@r_cases("significance", lambda case: case.name == "sm.density.compare")
def test_sm_density_compare(case):
    result = case.run()
    for name in ("estimate", "eval.points", "h", "p", "lower", "upper"):
        value = getattr(result, name.replace(".", "_"))
        if name in case.expected:
            case.check(atol=1e-15, **{name: value})
        else:
            assert value is None


@r_cases("significance", lambda case: case.name == "jack.after.boot")
def test_jack_after_boot(case):
    result = case.run()
    order = np.argsort(result.influence)
    case.check(influence=result.influence[order], quantiles=result.quantiles[order])
    case.check(overall=result.overall)
