"""Replaying one problem through rlocal, and judging it against R or against the definition."""

import warnings
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

import rlocal as rl
from tests.comparison import resampling
from tests.reference.cases import floats

AGREES, DIFFERS, LAST_BIT, R_FAILS, BOTH_REFUSE = VERDICTS = (
    "Agree with R",
    "Warn, and agree with the definition",
    "Ties round otherwise; agree with the definition",
    "R fails; agree with the definition",
    "Both refuse",
)
_FAMILIES = [
    import_module(f"tests.comparison.{script.stem}")
    for script in sorted(Path(__file__).parent.glob("*.R"))
    if script.with_suffix(".py").exists()
]
# What a result must satisfy where it is not R's, and what stands in for equality with R.
DEFINITIONS = {name: check for each in _FAMILIES for name, check in each.DEFINITIONS.items()}
AGREEMENTS = {name: check for each in _FAMILIES for name, check in each.AGREEMENTS.items()}


def verdict(name, case):
    """One of `VERDICTS`. Anything else is a fault, and raises."""
    rl.set_seed(case.record["seed"], case.record["sample_kind"])
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        warnings.filterwarnings("error", category=RuntimeWarning, module="rlocal")
        try:
            result = case.evaluate(case.record["call"])
        except ValueError:
            # A GLM that diverges has no answer, though R gives one with a warning.
            if not (_has_r_failed(case) or "glm.fit" in str(case.record["warnings"])):
                raise
            return BOTH_REFUSE
    differs = any(issubclass(each.category, rl.DiffersFromRWarning) for each in raised)
    next_uniform = rl.runif(1)[0]
    with warnings.catch_warnings(action="ignore"):
        if differs or _has_r_failed(case):
            rl.set_seed(case.record["seed"], case.record["sample_kind"])
            DEFINITIONS[name](case, result)
            return DIFFERS if differs else R_FAILS
        try:
            AGREEMENTS.get(name, _equal_values)(case, result, _equal_values)
        except AssertionError:
            if name != "boot_ci":
                raise
            rl.set_seed(case.record["seed"], case.record["sample_kind"])
            resampling.check_only_ties_differ(case, result)
            return LAST_BIT
    if not (case.record.get("rewinds") or name.startswith("np")):
        assert next_uniform == case.record["next_uniform"], "the stream ends elsewhere"
    return AGREES


def _has_r_failed(case):
    numbers = [floats(v) for v in dict(case.expected).values() if not isinstance(v, dict)]
    return not case.expected or any(np.isnan(values).all() for values in numbers)


def _equal_values(case, result, _=None, rtol=1e-8):
    """To `rtol` of each value, or to a hundredth of that of the largest."""
    for field, expected in case.expected.items():
        found = result if field == "value" else getattr(result, field.replace(".", "_"))
        if isinstance(expected, dict):
            labels = ["NA" if pd.isna(label) else str(label) for label in np.ravel(found)]
            assert labels == ["NA" if v is None else v for v in expected["labels"]], field
            continue
        found, expected = np.ravel(found).astype(float), floats(expected)
        largest = abs(expected[np.isfinite(expected)]).max(initial=0)
        np.testing.assert_allclose(found, expected, rtol, rtol * largest / 100, err_msg=field)
