"""What an estimator found in the data, as a value that the ports put into words."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar, get_type_hints

import rlocal

Wording = TypeVar("Wording", bound=Callable[[Any], str])

_WORDINGS: dict[type, Callable[[Any], str]] = {}


@dataclass(frozen=True)
class Finding:
    """A fact about the data that made an estimator leave its usual route, such as heavy ties.

    Estimators return these and know nothing of R. Its text is the `wording` in `rlocal.ports`.
    """

    def __str__(self) -> str:
        if type(self) not in _WORDINGS:  # the port that words it has not been used yet
            for name in rlocal.__all__:
                getattr(rlocal, name)
        return _WORDINGS[type(self)](self)


# A port that finds something itself says it at once, as text.
Findings: TypeAlias = tuple[Finding | str, ...]


@dataclass(frozen=True)
class InPart(Finding):
    """A finding about one group, class or variable. `part` begins its sentence."""

    part: str
    finding: Finding | str

    def __str__(self) -> str:
        return f"{self.part}: {self.finding}"


def wording(function: Wording) -> Wording:
    """Register the text for the kind of finding that `function` is annotated to take."""
    _WORDINGS[next(iter(get_type_hints(function).values()))] = function
    return function
