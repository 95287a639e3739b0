"""R's rules for the mass of each value in ``density``: weighted, missing or infinite."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats, effective_size
from rlocal._support.findings import Findings
from rlocal._support.messages import counted, warn
from rlocal.densities.model import DensitySpecification, KernelDensityModel
from rlocal.frames.columns.vectors import as_numbers, as_weights, check_finite, is_in_range
from rlocal.frames.frame import ModelFrame

_NEARLY_EQUAL = 1.5e-8  # the tolerance of R's all.equal
DROP_THEM = "Pass na_rm=True to drop them."
_INFINITE_WEIGHTS = (
    "With weights, R takes the share of the infinite values off twice. rlocal gives the curve the "
    "weight of the finite values."
)


def finite_rows(
    given: ModelFrame, weights: Any, na_rm: Any, subdensity: Any, is_as_r: bool
) -> tuple[ModelFrame, Findings]:
    """The rows that add mass, with their weights. As in R, infinite values count but add none."""
    (variable,) = given.predictors
    values = variable.values
    is_clean = values.size > 0 and is_in_range(values.min(), values.max())
    frame = given
    if not is_clean and (is_missing := np.isnan(values)).any():
        n_missing = int(is_missing.sum())
        if not checks.flag("na_rm", na_rm):
            raise ValueError(
                f"{variable.name!r} has {counted(n_missing, 'missing value')}. {DROP_THEM}"
            )
        frame = replace(given.keeping(np.flatnonzero(~is_missing)), n_omitted=n_missing)
    if weights is not None:
        every = as_numbers("weights", weights)
        kept = as_weights("weights", every[frame.rows], len(frame))
        area = weighted_area(every, kept, subdensity, is_as_r)
        frame = frame.with_weights(kept if area is None else kept / (kept.sum() / area))
    if is_clean:
        return frame, ()
    is_finite = np.isfinite(frame.predictors[0].values)
    if not is_finite.any():
        raise ValueError(f"{variable.name!r} is empty: it has no finite values. Give some data.")
    check_finite(repr(variable.name), frame.predictors[0].values[is_finite])
    if is_finite.all():
        return frame, ()
    findings: Findings = ()
    if frame.weights is None:
        frame = frame.with_weights(np.full(len(frame), 1 / len(frame)))
    elif frame.weights[~is_finite].any():
        findings = (_INFINITE_WEIGHTS,)
    return frame.keeping(np.flatnonzero(is_finite)), findings


def weighted_area(given: Floats, kept: Floats, subdensity: Any, is_as_r: bool) -> float | None:
    """What the weights that are `kept` are scaled to sum to, or None if they stay as they are.

    As in R, if all the `given` weights summed to 1 then these do too. The forms that R does not
    have are true densities unless a subdensity is asked for.
    """
    is_subdensity = checks.flag("subdensity", subdensity)
    if not (is_as_r or is_subdensity):
        return 1.0
    total = float(np.nansum(given))
    if abs(total - 1) < _NEARLY_EQUAL:
        return float(kept.sum()) if abs(kept.sum() - total) < 1e-12 else 1.0
    if not is_subdensity and abs(kept.sum() - 1) >= _NEARLY_EQUAL:
        warn(
            f"weights sum to {kept.sum():g}, and so will the area under the curve, as in R. "
            "Divide them by their sum for a true density, or pass subdensity=True."
        )
    return None


def _are_unequal(weights: Floats | None) -> bool:
    return weights is not None and bool(np.ptp(weights[weights > 0]))


def warn_if_ignored(models: Iterable[KernelDensityModel], warnWbw: Any) -> None:
    """Say once, as R does, that a selector takes no notice of unequal weights."""
    for model in models:
        name = model.specification.selector_name
        if name == "given" or model.specification.weighted_bw:
            return
        if _are_unequal(model.frame.weights) and checks.flag("warnWbw", warnWbw):
            warn(
                f"bw={name!r} ignores the weights, as in R. Pass weighted_bw=True if they are "
                "survey weights, give a number as the bandwidth, or pass warnWbw=False."
            )
            return


def weight_facts(fit: Any, specification: DensitySpecification) -> dict[str, str]:
    """A summary's line on the weights of a `fit`, if it has any that differ."""
    if not _are_unequal(weights := fit.frame.weights):
        return {}
    given = fit.recipe.keywords.get("weights") if fit.recipe else None
    name = given if isinstance(given, str) else getattr(given, "name", None)
    text = f"unequal, as precise as {counted(round(effective_size(weights)), 'row')}"
    if specification.selector_name != "given":
        text += f"; the bandwidth {'heeds' if specification.weighted_bw else 'ignores'} them"
    return {"Weights": f"{name}, {text}" if name else text}
