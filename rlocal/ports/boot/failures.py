"""Warning of the signs, in its replicates, that a bootstrap has failed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings
from rlocal._support.messages import listed, warn, warn_differs
from rlocal.ports.boot.permutation_test import PermutationTest
from rlocal.ports.boot.results import Bootstrap
from rlocal.resampling.bootstrap import Replicates
from rlocal.resampling.case_resampling import Ordinary
from rlocal.resampling.intervals import FIT_ROUNDINGS, rounding_error
from rlocal.resampling.of_models import Curves

_FEWEST_TO_SEE_CONSTANCY = 20
_FEWEST_TO_SEE_AN_EDGE = 50
_CONSTANT = (
    "Every replicate equals the estimate, which R passes over in silence. Usually the data are "
    "constant, or the statistic ignores its second argument: it should compute on data[i] or "
    "data.iloc[i]."
)
_SMALL_STRATA = (
    "The strata have so few clusters that R's resamples would make the standard errors over 10% "
    "too small. Each of rlocal's leaves out one cluster of each stratum, and draws from the rest."
)
_UNSHUFFLED = " A permutation must shuffle some columns and not others, as in d.x.corr(d.y[i])."


def reported(
    replicates: Replicates,
    recipe: Any,
    curves: Curves | None = None,
    notes: Findings = (),
    findings: Findings = (),
) -> Bootstrap:
    """The replicates as a result, after warning of what is amiss with them."""
    is_missing = np.isnan(replicates.t[:, ~np.isnan(replicates.t0)]).any(axis=1)
    if is_missing.any():
        findings += (
            f"{is_missing.sum()} of the {replicates.R} replicates have a missing value, as when a "
            "resample lacks a level or cannot be fitted. Bias and standard error skip those, as R "
            "does without saying so.",
        )
    if isinstance(replicates.scheme, Ordinary) and replicates.scheme.omits_one:
        findings += (_SMALL_STRATA,)
    cautions = replicates.cautions
    if not curves:  # a model's predictions may well be constant, missing or extreme at some rows
        pairs = zip(replicates.t0, replicates.t.T, strict=True)
        errors = np.array([rounding_error(t0, t) for t0, t in pairs])
        can_tell = replicates.R >= _FEWEST_TO_SEE_CONSTANCY and np.isfinite(replicates.t).all()
        slack = FIT_ROUNDINGS if replicates.scheme.is_permutation else 1
        if can_tell and (abs(replicates.t - replicates.t0) <= slack * errors).all():
            findings += (_CONSTANT + (_UNSHUFFLED if replicates.scheme.is_permutation else ""),)
        cautions += tuple(_cautions(replicates, errors))
    warn_differs(findings)
    for caution in cautions:
        warn(caution)
    labels = curves.names if curves else replicates.labels
    worded = replace(replicates, labels=labels, cautions=cautions, notes=notes + replicates.notes)
    kind = PermutationTest if replicates.scheme.is_permutation else Bootstrap
    return kind(**vars(worded), curves=curves, findings=findings, recipe=recipe)


def _cautions(replicates: Replicates, errors: Floats) -> Iterator[str]:
    """About estimates that are missing or extreme. `errors` are the components' rounding errors."""
    t0, t = replicates.t0, replicates.t
    scheme = replicates.scheme
    names = np.array(replicates.labels, object)
    is_lacking = np.isinf(t0) | (np.isnan(t0) & np.isnan(t).all(axis=0))
    if is_lacking.any():
        yield (
            f"The estimate of {listed(names[is_lacking])} is missing or infinite, so it has no "
            "bias or interval. Look for missing values, and for constant or collinear columns."
        )
    is_fixed = np.zeros(t0.size, bool)
    if replicates.clusters and len(t) >= _FEWEST_TO_SEE_CONSTANCY:
        is_fixed = replicates.se <= FIT_ROUNDINGS * errors
    if is_fixed.any() and not is_fixed.all():
        yield (
            f"The estimate of {listed(names[is_fixed], 3)} is the same in every resample, as a "
            "cluster's own effect can be. Clusters say nothing of its error, so ignore its "
            "standard error and interval."
        )
    if len(t) >= _FEWEST_TO_SEE_AN_EDGE and scheme.unit.is_case and not scheme.is_permutation:
        is_at_edge = (t > t0 + errors).any(axis=0) != (t < t0 - errors).any(axis=0)
        is_at_edge &= ~is_fixed
        if is_at_edge.any():
            yield (
                f"The estimate of {listed(names[is_at_edge])} is at the edge of its replicates, as "
                "a sample's maximum is. The bootstrap fails for such a statistic: its bias, "
                "standard error and intervals cannot be trusted. Use a parametric model for it."
            )
