"""The two names under which `predict` is asked for standard errors."""

from typing import Any

from rlocal._support import checks


def wants_errors(se: Any, se_fit: Any) -> bool:
    """Whether either is true. They mean the same."""
    return checks.flag("se", se) | checks.flag("se_fit", se_fit)
