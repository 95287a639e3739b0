import numpy as np

import rlocal as rl
from tests.reference.cases import r_cases

CALL_LINES = ("boot(", "boot.ci(", "boot_ci(", " = ")


@r_cases("boot", lambda case: case.name == "boot")
def test_replicates(case):
    if "after_sample" in case.record:
        rl.set_seed(1, case.record["after_sample"])
        rl.sample(100, 100, True)
    b = case.run()
    case.check(t0=b.t0, first=b.t[:5], checksum=np.arange(1, b.R + 1) @ b.t, bias=b.bias, se=b.se)
    case.check_printed(b, unless=CALL_LINES)


@r_cases("boot", lambda case: case.name == "boot.ci")
def test_intervals(case):
    found = case.run()
    assert list(found.tidy()["type"].unique()) == list(case.expected)
    case.check(**{kind: np.transpose(getattr(found, kind)) for kind in case.expected})
    case.check_printed(found, unless=(*CALL_LINES, "Based on", "0.5))", '"))'))
