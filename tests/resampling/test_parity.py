import warnings

import numpy as np
import pytest

import rlocal as rl
from tests.reference.cases import r_cases

CALL_LINES = ("boot(", "boot.ci(", "boot_ci(", " = ", "2)")


@r_cases("boot", lambda case: "first" in case.expected and "form" not in case.record)
def test_replicates(case):
    if "after_sample" in case.record:
        rl.set_seed(1, case.record["after_sample"])
        rl.sample(100, 100, True)
    b = case.run()
    case.check(t0=b.t0, first=b.t[:5], checksum=np.arange(1, b.R + 1) @ b.t, se=b.se)
    case.check(bias=b.mean - b.t0 if b.scheme.is_permutation else b.bias)
    case.check_printed(b, unless=CALL_LINES)


@r_cases("boot", lambda case: case.name == "boot.ci")
def test_intervals(case):
    found = case.run()
    assert list(found.tidy()["type"].unique()) == list(case.expected)
    case.check(**{kind: np.transpose(getattr(found, kind)) for kind in case.expected})
    case.check_printed(found, unless=(*CALL_LINES, "Based on", "0.5))", '"))'))


@r_cases("boot", lambda case: "form" in case.record)
@pytest.mark.filterwarnings("ignore:Some limits are the most extreme")
def test_short_forms_give_the_replicates_of_rs_function(case):
    form, data = case.record["form"], case.value(case.record["call"]["arguments"][0])
    count = case.value(case.record["call"]["arguments"][2])
    rl.set_seed(1)
    b = rl.boot(data=data, R=count, **form)
    assert rl.runif(1)[0] == case.record["next_uniform"]
    case.check(t0=b.t0, first=b.t[:5], checksum=np.arange(1, b.R + 1) @ b.t, se=b.se)
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", rl.DiffersFromRWarning)
        limits = b.ci(0.8, "bca", b.t0.size - 1).bca
    if not raised:
        case.check(bca=limits)
    else:  # ties have moved R's limits too far
        assert form["statistic"] in ("median", "quantile")
        assert abs(np.subtract(limits, case.expected["bca"])).max() > b.se[-1] / 4


@r_cases("boot", lambda case: "t" in case.expected)
def test_a_series_without_its_own_statistic(case):
    b = case.run()
    case.check(t=b.t)
    case.check_printed(b, unless=CALL_LINES)


@r_cases("boot", lambda case: case.name in ("boot.array", "empinf"))
def test_arrays_and_influence(case):
    rl.set_seed(case.record.get("after_seed", 0))
    found = case.run()
    case.check(atol=1e-9 * abs(found).max(), value=found)


@r_cases("boot", lambda case: case.name == "envelope")
def test_envelopes(case):
    found = case.run()
    case.check(**{name: getattr(found, name.replace(".", "_")) for name in case.expected})


@r_cases("boot", lambda case: case.name == "cv.glm")
def test_cv_glm(case):
    found = case.run()
    case.check(K=found.K, delta=found.delta)
