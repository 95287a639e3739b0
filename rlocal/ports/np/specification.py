"""``npcmstest``."""

from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict, Unpack

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal._support.messages import UnsupportedError, quietly, shown, warn_differs
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.ports.np import departures
from rlocal.ports.np.bandwidths import RegressionBandwidths
from rlocal.ports.np.regression import npregbw
from rlocal.random.multipliers import draw_multipliers
from rlocal.random.stream import Stream, stream_for
from rlocal.regression.linear import LinearFit
from rlocal.resampling.plots import plot_test
from rlocal.resampling.specification import SpecificationTest

_SCHEMES = {"iid": "iid", "wild": "mammen", "wild-rademacher": "rademacher"}
_LEVELS = (0.9, 0.95, 0.99)
_MOST_REPLICATES, _MOST_PRODUCTS = 10**7, 10**13
_DRAWS_PER_SUM = 2  # each of np's kernel sums moves the stream on by so many


class _Options(TypedDict, total=False):
    bwmethod: str
    ckertype: str
    ckerorder: int
    ukertype: str
    okertype: str
    bwtype: str
    nmulti: int | None
    bwscaling: bool
    tol: float | None
    ftol: float | None
    na_action: str


@dataclass(frozen=True, eq=False, repr=False)
class CmsTest(Result):
    """The result of `npcmstest`.

    Attributes
    ----------
    Jn, In, Omega_hat : float
        The studentised statistic, the plain one, and the variance that relates them.
    P : float
    q_90, q_95, q_99 : float
        The critical values of the `statistic`, which is `Jn` if `pivot`, and otherwise `In`.
    Jn_bootstrap, In_bootstrap : ndarray
        The replicates. An asymptotic test has none.
    bws : RegressionBandwidths
    """

    Jn: float
    In: float
    Omega_hat: float
    P: float
    q_90: float
    q_95: float
    q_99: float
    Jn_bootstrap: Floats
    In_bootstrap: Floats
    bws: RegressionBandwidths
    pivot: bool
    method: str
    null_formula: str

    @property
    def statistic(self) -> float:
        """The one that was tested."""
        return self.Jn if self.pivot else self.In

    @property
    def _name(self) -> str:
        return "Jn" if self.pivot else "In"

    @override
    def tidy(self) -> pd.DataFrame:
        """One row, with the `statistic` and its `p_value`."""
        return pd.DataFrame({"statistic": [self.statistic], "p_value": [self.P]})

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw the replicates, with the statistic among them."""
        if not self.Jn_bootstrap.size:
            raise ValueError("There are no replicates to draw. Use distribution='bootstrap'.")
        replicates = self.Jn_bootstrap if self.pivot else self.In_bootstrap
        return plot_test(self.statistic, replicates, self._name, "Specification test", ax, style)

    @override
    def report(self) -> Report:
        count = self.Jn_bootstrap.size
        is_beyond = count and not self.P
        facts = {
            "Parametric null model": self.null_formula,
            "Number of regressors": str(self.bws.bw.size),
            "Distribution": f"{self.method} bootstrap ({count} replications)"
            if count
            else "normal",
            f"Test statistic {self._name}": layout.number(self.statistic),
            "P value": f"< {1 / count:.2g}" if is_beyond else layout.number(self.P),
        }
        return Report("Consistent Model Specification Test", facts, {})

    @override
    def __repr__(self) -> str:
        report = self.report()
        return "\n".join(["", report.title, *(f"{k}: {v}" for k, v in report.facts.items()), ""])


@public()
def npcmstest(
    formula: str | None = None,
    data: Any = None,
    subset: Any = None,
    xdat: Any = None,
    ydat: Any = None,
    model: Any = None,
    distribution: str = "bootstrap",
    boot_method: str = "iid",
    boot_num: int = 399,
    pivot: bool = True,
    density_weighted: bool = True,
    random_seed: int = 42,
    *,
    bws: Any = None,
    regtype: str = "lc",
    **options: Unpack[_Options],
) -> CmsTest:
    """Test a linear model's form against every other, like ``npcmstest`` in R's np.

    Parameters
    ----------
    formula, data, subset, xdat, ydat
        The regressors and the response, as in `npregbw`. They must have the rows of `model`.
    model : result of `lm`
        The null hypothesis.
    distribution : {"bootstrap", "asymptotic"}
        The normal limit is approached slowly, and rejects too seldom.
    boot_method : {"iid", "wild", "wild-rademacher"}
        Resample the residuals, or multiply them by Mammen's two points or by signs.
    boot_num : int
        The number of replicates, at least 9.
    pivot : bool
        Whether the statistic is studentised.
    density_weighted : bool
        Only True is supported.
    random_seed : int
        The seed. As in np, the global stream is neither used nor changed.
    bws : result of `npregbw`, or sequence of float, optional
        The bandwidths. The default is those of `npregbw` for the response. np has no such argument.
    regtype, **options
        As in `npregbw`, with fixed bandwidths.

    Returns
    -------
    CmsTest
        With fields `Jn`, `In` and `P`.

    Notes
    -----
    `rlocal.resampling.specification` has the equations and their source.

    Examples
    --------
    >>> d = rl.data("mcycle")
    >>> rl.npcmstest("accel ~ times", d, model=rl.lm("accel ~ times + I(times^2)", d)).P
    0.0
    """
    from scipy.special import ndtr, ndtri

    is_drawn = checks.option("distribution", distribution, ("bootstrap", "asymptotic"))[0] == "b"
    boot_method = checks.option("boot_method", boot_method, _SCHEMES)
    count, pivot = (
        checks.whole("boot_num", boot_num, 9, _MOST_REPLICATES),
        checks.flag("pivot", pivot),
    )
    if not checks.flag("density_weighted", density_weighted):
        raise UnsupportedError("density_weighted=False is not supported. Leave it out.")
    seed = checks.whole("random_seed", random_seed, 1 - 2**31, 2**31 - 1)
    residuals, design = _read_model(model)
    subject = f"A test of {residuals.size:,} rows needs {{}} products"
    remedy = "Test a sample of the rows, or give a smaller boot_num"
    check_size(residuals.size**2 * count * is_drawn, subject, remedy, _MOST_PRODUCTS)

    rows = {"formula": formula, "data": data, "subset": subset, "xdat": xdat, "ydat": ydat}
    given: dict[str, Any] = {name: value for name, value in rows.items() if value is not None}
    if isinstance(bws, RegressionBandwidths):
        given |= bws.settings
    given |= {"regtype": regtype, "bws": bws, "bandwidth_compute": bws is None, **options}
    with quietly():
        chosen = npregbw(**given)
    checks.option("bwtype", chosen.bwtype, ["fixed"], ["generalized_nn", "adaptive_nn"])
    if not np.array_equal(chosen.frame.response.values, model.frame.response.values):
        raise ValueError(
            f"model has {residuals.size} rows and the data have {len(chosen.frame)}, and their "
            "responses differ. Fit the model to the same rows, in the same order."
        )

    test = SpecificationTest(chosen.model.estimator.data, chosen.bandwidth)
    plain, omega, studentised = (float(each[0]) for each in test.statistics(residuals[:, None]))
    findings: Findings = chosen.findings
    of_plain: Floats = np.empty(0)
    of_studentised = of_plain
    if is_drawn:
        stream = Stream.from_seed(seed, stream_for(None).rounding)
        stream.uniforms(2 * _DRAWS_PER_SUM)
        errors = partial(_errors, residuals, _SCHEMES[boot_method], stream, 1 + pivot)
        of_plain, _, of_studentised = test.replicates(design, errors, count)
        replicates, statistic = (of_studentised, studentised) if pivot else (of_plain, plain)
        p_value = float(np.mean(replicates > statistic)) if omega else 1.0
        critical = np.quantile(replicates, _LEVELS, method="inverted_cdf")
        findings += (departures.UNFAIR_SIGNS,) * (boot_method == "wild-rademacher")
    else:
        p_value = float(ndtr(-studentised)) if omega else 1.0
        critical = ndtri(_LEVELS) * (1 if pivot or not studentised else plain / studentised)
    warn_differs(findings)
    q_90, q_95, q_99 = critical.tolist()
    return CmsTest(
        Jn=studentised,
        In=plain,
        Omega_hat=omega,
        P=p_value,
        q_90=q_90,
        q_95=q_95,
        q_99=q_99,
        Jn_bootstrap=of_studentised,
        In_bootstrap=of_plain,
        bws=chosen,
        pivot=pivot,
        method=boot_method,
        null_formula=model.frame.formula,
        findings=findings,
    )


def _read_model(model: Any) -> tuple[Floats, Floats]:
    """Its residuals, and the columns of its model matrix that have a coefficient."""
    if not isinstance(model, LinearFit):
        raise TypeError(f"model={shown(model)} is not a linear model. Give the result of lm().")
    is_plain = (model.family.name, model.family.link.name) == ("gaussian", "identity")
    if not is_plain or model.frame.weights is not None:
        raise UnsupportedError(
            "A model with weights, a link or a family is not supported. Give an unweighted lm()."
        )
    y = model.frame.response.values
    residuals = y - model.predict_mean(model.frame)
    if abs(residuals).max() <= 1e-13 * abs(y).max():
        raise ValueError("model fits the response exactly, so there is nothing to test.")
    return residuals, model.design.model_matrix(model.frame)[:, model.kept]


def _errors(residuals: Floats, scheme: str, stream: Stream, n_sums: int) -> Floats:
    """Those of one replicate. The stream is left where np's `n_sums` would leave it."""
    n = residuals.size
    if scheme == "iid":
        errors = residuals[stream.indices(n, n)]
    else:
        errors = residuals * draw_multipliers(scheme, stream, 1, n)[0]
    stream.uniforms(n_sums * _DRAWS_PER_SUM)
    return errors
