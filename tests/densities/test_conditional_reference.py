"""np's conditional estimators and distribution functions, against R."""

import numpy as np
from numpy.testing import assert_allclose

from tests.reference.cases import floats, r_cases


def is_fit(case):
    return not case.name.endswith("bw")


@r_cases("npconditional", is_fit)
def test_fits(case):
    fit = case.run(errors="asymptotic") if "conderr" in case.expected else case.run()
    case.check(**{name: np.transpose(getattr(fit, name)) for name in case.expected})
    case.check_printed(fit)


@r_cases("npconditional", lambda case: not is_fit(case) and "fval" not in case.expected)
def test_bandwidths_without_a_search(case):
    bws = case.run()
    if "sfactor" in case.expected:
        case.check(sfactor=np.concatenate([*bws.sfactor.values()]))
    else:
        case.check(**{name: getattr(bws, name) for name in case.expected})
    case.check_printed(bws)


@r_cases("npconditional", lambda case: "fval" in case.expected)
def test_searches(case):
    bws = case.run()
    names = ["bw"] if "bw" in case.expected else ["ybw", "xbw"]
    at_theirs = bws.update(bws=np.concatenate([floats(case.expected[name]) for name in names]))
    assert_allclose(at_theirs.fval, floats(case.expected["fval"]), 1e-7)
    gain = (bws.fval - at_theirs.fval) * (1 if case.name == "npcdensbw" else -1)
    assert gain > -1e-9 * abs(bws.fval)
    case.check(**{name: getattr(bws, name) for name in case.expected})
