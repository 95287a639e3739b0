import pytest

import rlocal as rl
from tests.reference.cases import r_cases


@r_cases("npreg", lambda case: "mean" in case.expected)
def test_fit_at_given_bandwidths(case):
    fit, at = case.run(errors="asymptotic"), case.expected["at"]
    case.check(mean=fit.mean[at])
    if "merr" in case.expected:
        case.check(merr=fit.merr[at])
    if "grad" in case.expected:
        case.check(grad=fit.grad[at], atol=1e-9 * abs(fit.grad).max())
    if "gerr" in case.expected:
        numeric = fit.bws.tidy().query("lambda_max.isna()")["term"]
        case.check(gerr=fit.tidy()["gerr." + numeric].iloc[at])
    if "R2" in case.expected:
        case.check(R2=fit.R2, MSE=fit.MSE)
    case.check_printed(fit)


@r_cases("npreg", lambda case: "fval" in case.expected)
def test_objective_at_nps_bandwidths(case):
    given = case.run(bws=case.expected["bw"], bandwidth_compute=False)
    assert given.fval == pytest.approx(case.expected["fval"], rel=1e-8)


@r_cases("npreg", lambda case: "fval" in case.expected and len(case.expected["bw"]) == 1)
def test_search_with_one_regressor(case):
    if case.record.get("stuck"):
        args, kwargs = case.arguments()
        with pytest.warns(rl.DiffersFromRWarning, match="local optimum"):
            found = rl.npregbw(*args, **kwargs)
    else:
        found = case.run()
    assert found.fval <= case.expected["fval"] + 1e-12 * abs(case.expected["fval"])
    if "why" in case.record:
        case.check(bw=found.bw)


@r_cases("npreg", lambda case: "fval" in case.expected and len(case.expected["bw"]) > 1)
def test_search_with_several_reaches_nps_objective(case):
    found = case.run(nmulti=None)
    assert found.fval <= case.expected["fval"] + 1e-9 * abs(case.expected["fval"])


@r_cases("npreg", lambda case: "published" in case.record)
def test_published_values(case):
    result = case.run()
    case.check(bw=result.bw)
    case.check_printed(result, unless=["Bandwidth(s)"])
    if "R2" in case.expected:
        assert f"{result.R2:.7f}" == f"{case.expected['R2']:.7f}"


@r_cases("npreg", lambda case: "isolated" in case.record)
def test_an_undetermined_slope_does_not_attract_the_search(case):
    case.check(bw=case.run().bw)
