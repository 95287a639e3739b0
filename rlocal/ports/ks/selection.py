"""ks's bandwidth matrices, each kept while it is near the correct one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from typing_extensions import override

import rlocal.ports.stats.bandwidths  # noqa: F401 (the wording of what selectors find)
from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings
from rlocal.bandwidths.matrix_cv import (
    LeastSquaresCrossValidation,
    NoMinimumError,
    SmoothedCrossValidation,
    lscv,
)
from rlocal.bandwidths.matrix_plug_in import PilotedSelector, PlugInMatrix
from rlocal.bandwidths.matrix_selector import minimised, normal_scale, relative_sds
from rlocal.bandwidths.pair_means import Functionals, Pairs, pairs_of
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.selector import Selection
from rlocal.bandwidths.sphering import Standardised, covariance, matrix_power, standardised
from rlocal.bandwidths.univariate import EachVariable
from rlocal.ports.kernsmooth.plug_in import DEFAULT_DPIK
from rlocal.ports.ks.binning import BINS, SUPPORT, BinnedPairs, is_binned_by_default
from rlocal.ports.ks.searches import OfRoot, simplex_search, variable_metric

TOLERATED = 0.145  # of a kernel's sd. The correct matrix is itself known to about 0.005.
_MOST_UNBINNED_ROWS = 1000  # beyond which sums by the characteristic function serve as unbinned


class Chosen(NamedTuple):
    """A matrix, the criterion's value there, and any departure from ks."""

    H: Floats
    value: float
    findings: Findings = ()


class Binning(NamedTuple):
    """The user's `binned` and `bgridsize`."""

    is_wanted: bool | None = None
    shape: tuple[int, ...] | None = None

    def shape_for(self, n: int, d: int) -> tuple[int, ...] | None:
        """The number of nodes along each axis, or None if ks does not bin."""
        is_binned = is_binned_by_default(n, d) if self.is_wanted is None else self.is_wanted
        return self.shape or (BINS[d],) * d if is_binned and d in BINS else None


def unbinned(z: Floats) -> Pairs:
    """The pairs for ks's ``binned=FALSE``."""
    return Pairs(z) if len(z) <= _MOST_UNBINNED_ROWS else pairs_of(z)


@dataclass(frozen=True, eq=False)
class _Misread(Pairs):
    """ks's plug-in in two variables reads three functionals of order 6 from the wrong places."""

    pairs: Pairs

    @override
    def functionals(self, order: int, g: float) -> Functionals:
        psi = self.pairs.functionals(order, g)
        if order == 6:
            return psi | {(4, 2): psi[5, 1], (2, 4): psi[5, 1], (0, 6): psi[4, 2]}
        return psi


@dataclass(frozen=True)
class KsSmoothedCrossValidation(SmoothedCrossValidation):
    """Its first guess is ks's one-stage plug-in, which Hscv bins however few the rows are."""

    @override
    def first_guess(self, pairs: Pairs) -> Floats:
        standard = standardised(pairs.z, spheres=True)
        binning = Binning(not self.is_diagonal or isinstance(pairs, BinnedPairs))
        return standard.restored(_as_ks(PlugInMatrix(stages=1), standard.z, binning).H)


def _binned(selector: PilotedSelector, z: Floats, shape: tuple[int, ...]) -> BinnedPairs:
    """On ks's lattices, whose margins mostly come from the sd of the oversmoothed kernel."""
    n, d = z.shape
    oversmoothed = (d + 8) ** (d / 2 + 3) / (2 ** (d + 4) * (d + 2) * n * math.gamma(d / 2 + 4))
    sd = oversmoothed ** (1 / (d + 4))
    # Hscv takes the root of that kernel's covariance for the covariance itself.
    root = sd * matrix_power(covariance(z), 0.5)
    margin = SUPPORT * (sd if selector.is_diagonal else np.sqrt(root.diagonal()))
    margins: dict[int, Floats | float] = {0: margin} if is_binned_by_default(n, d) else {}
    if selector.uses_samse(d):
        return BinnedPairs(z, shape, margins)
    if not selector.is_diagonal:
        margins[4] = SUPPORT * sd
    return BinnedPairs(z, shape, margins, {6: (BINS[d],) * d})


def _as_ks(selector: PilotedSelector, z: Floats, binning: Binning) -> Chosen:
    n, d = z.shape
    is_plug_in = isinstance(selector, PlugInMatrix)
    shape = binning.shape_for(n, d)
    pairs = unbinned(z) if shape is None else _binned(selector, z, shape)
    if _is_misread(selector, d):
        pairs = _Misread(z, pairs)
    criterion = selector.criterion(pairs)
    objective = OfRoot(criterion, normal_scale(z), selector.is_diagonal)
    with np.errstate(all="ignore"):
        if selector.is_diagonal and not is_plug_in:
            H = simplex_search(objective)
        elif selector.is_diagonal and selector.uses_samse(d):  # ks has a closed form
            H = minimised(criterion, normal_scale(z), is_diagonal=True)
        else:
            # R takes differences. Unbinned cross-validation on many rows is too slow for that.
            is_slow = not is_plug_in and shape is None and n > 200
            H = variable_metric(objective, objective.gradient if is_slow else objective.differences)
        return Chosen(H, criterion(H)[0])


def _is_misread(selector: PilotedSelector, d: int) -> bool:
    is_two_stage = isinstance(selector, PlugInMatrix) and selector.stages == 2
    return is_two_stage and d == 2 and selector.uses_samse(d)


def _error(H: Floats, correct: Floats) -> float:
    """The greatest relative difference between two kernels' sds, in any direction."""
    return abs(relative_sds(H, correct) - 1).max() if np.isfinite(H).all() else math.inf


def _departure(name: str, error: float, causes: Sequence[str]) -> str:
    amount = f"{error:.0%}" if error < 10 else "more than 1000%"
    return (
        f"The kernel from R's {name} would be off by {amount} in one direction, as "
        f"{' and '.join(causes) or 'its search stops early'}. rlocal gives the correct matrix."
    )


def piloted_matrix(
    name: str, selector: PilotedSelector, standard: Standardised, binning: Binning
) -> Chosen:
    """The plug-in or smoothed cross-validation matrix, which ks calls `name`."""
    n, d = standard.z.shape
    if isinstance(selector, PlugInMatrix) and selector.uses_samse(d):
        binning = binning._replace(shape=None)  # ks ignores it
    is_binned = binning.shape_for(n, d) is not None
    found = _as_ks(selector, standard.z, binning)
    if is_binned and binning.shape:
        return found._replace(H=standard.restored(found.H))
    kind = PlugInMatrix if isinstance(selector, PlugInMatrix) else SmoothedCrossValidation
    criterion = kind(**vars(selector)).criterion(pairs_of(standard.z))
    correct = minimised(criterion, normal_scale(standard.z), selector.is_diagonal)
    if (error := _error(found.H, correct)) <= TOLERATED:
        return found._replace(H=standard.restored(found.H))
    causes = {
        "its pilot depends on the order of the columns": _is_misread(selector, d),
        "it bins the data coarsely": is_binned,
    }
    finding = _departure(name, error, [*filter(causes.get, causes)])
    return Chosen(standard.restored(correct), criterion(correct)[0], (finding,))


def least_squares_matrix(x: Floats, standard: Standardised, binning: Binning) -> Chosen:
    """The least-squares matrix. ks searches in the units of the data."""
    n, d = x.shape
    shape = binning.shape_for(n, d)
    selector, pairs = LeastSquaresCrossValidation(), pairs_of(standard.z)
    whitening = np.linalg.inv(standard.root)
    found = None
    if shape is not None or type(unbinned(x)) is Pairs:
        with np.errstate(all="ignore"):  # extreme units overflow its determinants
            found = _ks_least_squares(x, shape)
        if shape and binning.shape:
            return found
    findings: Findings = ()
    try:
        # Of several local minima, the one that counts is the one where ks stopped.
        start = None if found is None else whitening @ found.H @ whitening.T
        try:
            correct = standard.restored(selector.minimum(pairs, start))
        except NoMinimumError:
            correct = standard.restored(selector.minimum(pairs))
        if found is not None:
            if (error := _error(found.H, correct)) <= TOLERATED:
                return found
            findings = (_departure("Hlscv", error, ["it bins the data coarsely"] if shape else []),)
    except NoMinimumError:
        correct = standard.restored(SmoothedCrossValidation().minimum(pairs))
        findings = (
            "Tied values leave the criterion of Hlscv with no minimum, and R's kernel shrinks onto "
            "them. rlocal gives the matrix of smoothed cross-validation.",
        )
    root = np.linalg.cholesky(correct)
    in_kernel_units = selector.criterion(pairs_of((x - x[0]) @ np.linalg.inv(root).T))
    return Chosen(correct, in_kernel_units(np.eye(d))[0] / root.diagonal().prod(), findings)


def _ks_least_squares(x: Floats, shape: tuple[int, ...] | None) -> Chosen:
    start = normal_scale(x)
    margins = SUPPORT * np.sqrt(start.diagonal())
    pairs = Pairs(x) if shape is None else BinnedPairs(x, shape, {0: margins})
    criterion = lscv(pairs.table(0, math.inf), len(x))
    at_start, size = criterion(start), np.linalg.det(start)

    def truncated(H: Floats) -> tuple[float, Floats]:
        if not 1e-10 <= np.linalg.det(H) / size <= 1e10:
            return at_start
        result = criterion(H)
        return result if abs(result[0]) <= 1e10 * abs(at_start[0]) else at_start

    H = simplex_search(OfRoot(truncated, start))
    return Chosen(H, truncated(H)[0])


@dataclass(frozen=True)
class KsPlugIn:
    """The default of `kde` and `kda`: the square of `hpi` in one variable, and otherwise `Hpi`."""

    def select(self, data: Mapping[str, SampleSummary]) -> Selection:
        """The kernel's covariance."""
        x = np.array([sample.x for sample in data.values()]).T
        standard = standardised(x, True, list(data))
        if len(data) == 1:
            h, findings, _ = EachVariable(DEFAULT_DPIK, "hpi").select(data)
            return Selection(np.diag(h**2), findings)
        H, _, findings = piloted_matrix("Hpi", PlugInMatrix(), standard, Binning())
        return Selection(H, findings)
