"""What the selectors for one variable share, and their use for each of several variables."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

from rlocal._support.findings import Finding, InPart
from rlocal._support.messages import SampleError, concerning, counted, warn
from rlocal.bandwidths.sample_summary import NORMAL_IQR, SampleSummary
from rlocal.bandwidths.selector import Choice, Selection

_HELD: ContextVar[list[str] | None] = ContextVar("held cautions", default=None)


@contextmanager
def held_cautions() -> Iterator[list[str]]:
    """Collect the selectors' warnings, so that a call with many groups can raise one."""
    cautions: list[str] = []
    token = _HELD.set(cautions)
    try:
        yield cautions
    finally:
        _HELD.reset(token)


class UnivariateSelector(ABC):
    """A `Selector` for the density of one variable's finite values."""

    @abstractmethod
    def choose(self, sample: SampleSummary) -> Choice:
        """The bandwidth for two or more values. It raises no warning."""

    def select(self, data: SampleSummary) -> Selection:
        """The same, after checking that there are enough values, and with any warning raised."""
        if data.x.size < 2:
            raise SampleError(
                f"There is {counted(data.x.size, 'value')} to select a bandwidth from, and at "
                "least 2 are needed. Give more data, or a number as the bandwidth."
            )
        choice = self.choose(data)
        if choice.caution:
            held = _HELD.get()
            (warn if held is None else held.append)(choice.caution)
        return Selection(np.array([choice.bw]), choice.findings)


@dataclass(frozen=True)
class EachVariable:
    """A `Selector` for a product kernel, which asks `selector`, called `name`, about each variable.

    One variable's bandwidth falls as n**(-1/5). For d variables it is widened to n**(-1/(d + 4)).
    """

    selector: UnivariateSelector
    name: str

    def select(self, data: Mapping[str, SampleSummary]) -> Selection:
        """A positive bandwidth for each of the named variables."""
        d = len(data)
        bandwidths = []
        findings: list[Finding | str] = []
        for variable, sample in data.items():
            part = f"For {variable!r}"
            with concerning(f"{part}: " if d > 1 else ""):
                selection = self.selector.select(sample)
                if selection.bandwidths[0] == 0:
                    raise SampleError(
                        f"bw={self.name!r} gives 0, because the interquartile range (IQR) is 0. "
                        "Use bw='nrd0', or give a positive number."
                    )
            bandwidths.append(selection.bandwidths[0] * sample.size ** (1 / 5 - 1 / (d + 4)))
            findings += [InPart(part, each) if d > 1 else each for each in selection.findings]
        return Selection(np.array(bandwidths), tuple(findings))


def checked_spread(method: str, sample: SampleSummary) -> float:
    """The smaller of the sd and its estimate from the quartiles."""
    spread = min(sample.sd, sample.iqr / NORMAL_IQR)
    if spread == 0:
        raise SampleError(
            f"The {method} bandwidth cannot be found, because the interquartile range (IQR) is 0: "
            "at least half of the values are equal. Use bw='nrd0', or give a number."
        )
    return spread
