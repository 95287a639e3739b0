"""What every bandwidth selector is."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings

Data = TypeVar("Data", contravariant=True)


class Selection(NamedTuple):
    """A bandwidth for each variable, and whatever the selector found in the data."""

    bandwidths: Floats
    findings: Findings = ()
    start: int = 0  # the start of a search that led to them, counted from 1


class GivenStart(NamedTuple):
    """The bandwidths from which a search sets out, and how many starts it has in all."""

    bandwidths: tuple[float, ...]
    n_starts: int | None = None


Starts = GivenStart | int | None  # None leaves their number to the search


class Selector(Protocol[Data]):
    """A frozen way to choose bandwidths. A specification holds one, and asks it in each fit."""

    def select(self, data: Data) -> Selection:
        """The bandwidths for these data."""


class Choice(NamedTuple):
    """One variable's bandwidth before it is a `Selection`, with any warning not yet raised."""

    bw: float
    findings: Findings = ()
    caution: str = ""


@dataclass(frozen=True, eq=False)
class Fixed:
    """Bandwidths that were given, or that an earlier fit chose."""

    bandwidths: Floats

    def select(self, data: Any) -> Selection:
        """The same, whatever the data."""
        return Selection(np.asarray(self.bandwidths, float))
