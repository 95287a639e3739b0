import numpy as np

from tests.reference.cases import floats, r_cases


@r_cases("kernsmooth", lambda case: "size" in case.expected)
def test_curve(case):
    fit, at = case.run(), case.expected["at"]
    case.check(size=fit.x.size)
    # Where the true value is zero, both sides hold only rounding noise.
    case.check(x=fit.x[at], atol=1e-15 * np.abs(fit.x).max())
    case.check(y=fit.y[at], atol=1e-12 * np.nanmax(np.abs(floats(case.expected["y"]))))


@r_cases("kernsmooth", lambda case: "value" in case.expected)
def test_bandwidth(case):
    case.check(value=case.run())


@r_cases("kernsmooth", lambda case: case.name == "kde2d")
def test_surface(case):
    fit = case.run()
    case.check(x=fit.x, y=fit.y, z=fit.z)


@r_cases("kernsmooth", lambda case: case.name == "loess")
def test_loess(case):
    fit = case.run()
    case.check(fitted=fit.fitted(), enp=fit.enp, s=fit.s)
    case.check_printed(fit, unless=["loess(", "family"])


@r_cases("kernsmooth", lambda case: case.name == "predict")
def test_loess_predictions_and_their_errors(case):
    case.check(**case.run())
