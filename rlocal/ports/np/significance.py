"""``npsigtest``."""

from typing import Any, Unpack

import numpy as np

from rlocal._support import checks
from rlocal._support.findings import Finding, wording
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal._support.messages import counted, did_you_mean, listed, quietly, shown, warn_differs
from rlocal._support.progress import progress
from rlocal.ports.np.arguments import BandwidthOptions
from rlocal.ports.np.bandwidths import RegressionBandwidths
from rlocal.ports.np.departures import UNFAIR_SIGNS
from rlocal.ports.np.regression import npreg
from rlocal.ports.np.regression_fit import RegressionFit
from rlocal.ports.np.significance_result import SigTest
from rlocal.ports.np.weights import refuse_with
from rlocal.random.stream import Stream, stream_for
from rlocal.regression.kernel_model import KernelRegressionModel
from rlocal.resampling.constant_variance import VaryingVariance, varying_variance
from rlocal.resampling.significance import SignificanceTest, has_chosen_bandwidths

_SCHEMES = {"iid": "iid", "wild": "mammen", "wild-rademacher": "rademacher", "pairwise": "pairwise"}
_MOST_REPLICATES, _MOST_PRODUCTS = 10**7, 10**13
# np divides a factor's gradient by a standard error of 0, which it first raises to 2**-52.
_FACTOR_SCALE = 2.0**104

_IGNORED_DATA = (
    "np ignores data= when the bandwidths came from a formula, and tests their own data. rlocal "
    "tests the data that were given."
)
_SWAMPED = (
    "np gives a factor's gradient a standard error of 0, so its joint test ignores the numeric "
    "regressors. rlocal divides each gradient by its own standard error."
)


@wording
def _varying_variance(finding: VaryingVariance) -> str:
    return (
        f"The spread of the residuals changes with {finding.name!r}, and np's bootstrap can take "
        "that for an effect on the mean. rlocal uses a wild bootstrap that allows for it, and for "
        "the choice of the bandwidth."
    )


@public()
def npsigtest(
    bws: Any = None,
    data: Any = None,
    ydat: Any = None,
    boot_num: int = 399,
    boot_method: str = "iid",
    boot_type: str = "I",
    pivot: bool = True,
    joint: bool = False,
    index: Any = None,
    random_seed: int = 42,
    *,
    xdat: Any = None,
    regtype: str | None = None,
    **options: Unpack[BandwidthOptions],
) -> SigTest:
    """Test the regressors of a kernel regression for an effect, like ``npsigtest`` in R's np.

    Parameters
    ----------
    bws : result of `npregbw` or `npreg`, formula, or sequence of float
        A formula needs `data`, and numbers need `xdat` and `ydat`.
    data : DataFrame, optional
        The rows to test, if not those that `bws` were chosen for.
    xdat, ydat : optional
        The regressors and the response, in place of a formula's data.
    boot_num : int
        The number of replicates, at least 9.
    boot_method : {"iid", "wild", "wild-rademacher", "pairwise"}
        Resample the residuals, multiply them by Mammen's two points or by signs, or resample the
        rows. If the residuals' spread changes with a regressor, a wild bootstrap that keeps its
        size is used instead, with a warning. Only "wild" at given bandwidths is always kept.
    boot_type : {"I"}
        The bandwidths are the same in every replicate.
    pivot : bool
        Whether each gradient is divided by its standard error.
    joint : bool
        Whether the regressors are tested together, or each alone.
    index : int, str, or a list of them, optional
        The regressors to test, by name or by position from 0. The default is all.
    random_seed : int
        The seed. As in np, the global stream is neither used nor changed.
    regtype, **options
        As in `npregbw`. The defaults are those of `bws`, if it is a result.

    Returns
    -------
    SigTest
        With fields `In`, `P` and `In_bootstrap`.

    Notes
    -----
    `rlocal.resampling.significance` has the equations and their sources. The time grows with the
    square of the number of distinct rows.

    Examples
    --------
    >>> bws = rl.npregbw("mpg ~ wt + drat", rl.data("mtcars"), regtype="ll")
    >>> rl.npsigtest(bws).P.round(2)
    array([0.01, 0.05])
    """
    count = checks.whole("boot_num", boot_num, 9, _MOST_REPLICATES)
    scheme = _SCHEMES[checks.option("boot_method", boot_method, _SCHEMES)]
    checks.option("boot_type", boot_type, ["I"], refused=["II"])
    pivot, joint = checks.flag("pivot", pivot), checks.flag("joint", joint)
    seed = checks.whole("random_seed", random_seed, 1 - 2**31, 2**31 - 1)
    stream = Stream.from_seed(seed, stream_for(None).rounding)
    settings = {**options} if regtype is None else {"regtype": regtype, **options}
    bandwidths, findings = _read_bandwidths(bws, data, xdat, ydat, settings)
    model = bandwidths.model
    refuse_with(model.sampling_weights, "npsigtest()", "Use the fit's effects(), which do.")
    tested = _read_index(index, bandwidths.xnames)
    sets = [tested] if joint else [[j] for j in tested]
    _check_testable(model, tested, count * len(tested))

    # Mammen's multipliers keep their size nearly enough, unless the bandwidths were chosen.
    is_kept = scheme == "mammen" and not has_chosen_bandwidths(model)
    if not is_kept and (varying := varying_variance(model)):
        scheme = "robust"
        findings.append(varying)
    elif scheme == "rademacher":
        findings.append(UNFAIR_SIGNS)
    with progress(count * len(sets), "Bootstrap", "replicate") as bar:
        bar.unit_scale = True
        tests = [
            SignificanceTest(model, each, pivot, bar.update).run(scheme, count, stream)
            for each in sets
        ]

    are_factors = [[model.frame.predictors[j].is_factor for j in each] for each in sets]
    is_unscaled = pivot & np.all(are_factors, axis=1)
    if pivot and any(are_factors[0]) and not all(are_factors[0]):
        findings.append(_SWAMPED)
    if n_isolated := max(test.n_isolated for test in tests):
        findings.append(
            f"No other row is near {counted(n_isolated, 'row')}, where np divides the gradient by "
            "a standard error that is all but 0. rlocal leaves those gradients out."
        )
    if n_extrapolated := max(test.n_extrapolated for test in tests):
        findings.append(
            "With a tested regressor held at its typical value, the fit at "
            f"{counted(n_extrapolated, 'row')} has hardly any data nearby, and np's can be 0, "
            "biased or rounding noise. rlocal resamples around the exact fit."
        )
    warn_differs(findings)
    return SigTest(
        statistics=np.array([test.statistic for test in tests]),
        P=np.array([test.p_value for test in tests]),
        replicates=np.column_stack([test.replicates for test in tests]),
        bws=bandwidths,
        index=tuple(tested),
        scheme=scheme,
        pivot=pivot,
        joint=joint,
        scales=np.where(is_unscaled, _FACTOR_SCALE, 1),
        findings=tuple(findings),
    )


def _read_bandwidths(
    bws: Any, data: Any, xdat: Any, ydat: Any, options: dict[str, Any]
) -> tuple[RegressionBandwidths, list[Finding | str]]:
    """The bandwidths with the data to test, and any departures that are new."""
    bws = bws.bws if isinstance(bws, RegressionFit) else bws
    is_result = isinstance(bws, RegressionBandwidths)
    if is_result and data is None and xdat is None and ydat is None and not options:
        return bws, []
    with quietly():
        if xdat is not None or ydat is not None:
            fit = npreg(bws=bws, txdat=data if xdat is None else xdat, tydat=ydat, **options)
        elif is_result or isinstance(bws, str):
            fit = npreg(bws=bws, data=data, **options)
        else:
            raise TypeError(
                f"bws={shown(bws)} is not a kernel regression. Give the result of npregbw() or "
                "npreg(), a formula and data, or bandwidths with xdat= and ydat=."
            )
    findings = list(fit.bws.findings)
    if not is_result:
        return fit.bws, findings
    old, new = ([c.values for c in (*f.predictors, f.response)] for f in (bws.frame, fit.frame))
    if not np.array_equal(old, new):
        return fit.bws, findings + ([_IGNORED_DATA] if ydat is None else [])
    if fit.bws.settings == bws.settings:  # the same model, which knows how it was chosen
        return bws, []
    return fit.bws, findings


def _read_index(index: Any, names: list[str]) -> list[int]:
    if index is None:
        return list(range(len(names)))
    positions = []
    for each in [index] if np.ndim(index) == 0 else list(index):
        if isinstance(each, str) and each not in names:
            raise ValueError(
                f"index={each!r} is not a regressor of the model.{did_you_mean(each, names)} "
                f"Choose from {listed(names)}."
            )
        position = names.index(each) if isinstance(each, str) else checks.whole("index", each, 0)
        if position >= len(names):
            raise ValueError(
                f"index={position}, but positions count from 0, so the last is {len(names) - 1}. "
                "Subtract 1 from R's index."
            )
        positions.append(position)
    if not positions or len(set(positions)) < len(positions):
        raise ValueError(f"index={shown(index)} cannot be used. Give some regressors, each once.")
    return positions


def _check_testable(model: KernelRegressionModel, tested: list[int], n_replicates: int) -> None:
    response, data = model.frame.response, model.estimator.data
    if response.is_constant:
        raise ValueError(
            f"The response {response.name!r} is constant, so there is nothing to test."
        )
    has_slopes = any(not model.frame.predictors[j].is_factor for j in tested)
    if has_slopes and not model.estimator.degree and data.numeric[0].kernel.name == "rectangular":
        raise ValueError(
            "With ckertype='uniform' a local constant fit is flat between its steps, so it has no "
            "gradient to test. Choose another kernel, or regtype='ll'."
        )
    subject = f"A test of {len(data.unique):,} distinct rows needs {{}} products"
    remedy = "Test a sample of the rows, round the regressors, or give a smaller boot_num"
    check_size(len(data.unique) ** 2 * n_replicates, subject, remedy, _MOST_PRODUCTS)
