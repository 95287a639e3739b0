"""The arguments of `density` that say how to smooth, checked once."""

from collections.abc import Collection
from dataclasses import dataclass
from inspect import signature
from typing import Any

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import shown
from rlocal.bandwidth.rules import Choice
from rlocal.bandwidth.selectors import SELECTORS, select
from rlocal.kernels import KERNELS, Kernel
from rlocal.smoothing.density_curve import MOST_POINTS, Layout


@dataclass(frozen=True)
class Smoother:
    """A kernel, a bandwidth or a selector's name, and where to put the curve's points."""

    kernel: Kernel
    bw: float | str
    adjust: float
    layout: Layout

    @property
    def description(self) -> str:
        """Where the bandwidth comes from."""
        source = self.bw if isinstance(self.bw, str) else "given"
        return source if self.adjust == 1 else f"{source}, times {self.adjust:g}"

    def bandwidth(self, values: Floats) -> Choice:
        """The bandwidth for some finite values."""
        choice = select(SELECTORS[self.bw], values) if isinstance(self.bw, str) else Choice(self.bw)
        if choice.bw == 0:
            raise ValueError(
                f"bw={self.bw!r} gives 0, because the interquartile range (IQR) is 0. "
                "Use bw='nrd0', or give a positive number."
            )
        return choice._replace(bw=choice.bw * self.adjust)


def smoother(
    bw: Any = "nrd0",
    adjust: Any = 1,
    kernel: Any = "gaussian",
    window: Any = None,
    width: Any = None,
    n: Any = None,
    from_: Any = None,
    to: Any = None,
    cut: Any = 3,
    ext: Any = 4,
    old_coords: Any = False,
    method: Any = None,
) -> Smoother:
    """Check the smoothing arguments of `density`."""
    if window is not None and kernel not in ("gaussian", window):
        raise ValueError(f"window={shown(window)} contradicts kernel={kernel!r}. Give only one.")
    chosen = KERNELS[checks.option("kernel", kernel if window is None else window, KERNELS)]
    layout = Layout(
        None if n is None else checks.whole("n", n, 1, MOST_POINTS),
        None if from_ is None else checks.number("from_", from_),
        None if to is None else checks.number("to", to),
        checks.number("cut", cut),
        checks.number("ext", ext, minimum=0),
        checks.flag("old_coords", old_coords),
    )
    bandwidth = _bandwidth(bw, width, method, chosen)
    return Smoother(chosen, bandwidth, checks.positive("adjust", adjust), layout)


def other_spellings(arguments: Collection[str]) -> set[str]:
    """The arguments that set the same things as some of `arguments` do."""
    groups = ({"bw", "width", "method"}, {"kernel", "window"})
    return {name for group in groups if not group.isdisjoint(arguments) for name in group}


SMOOTHING_ARGUMENTS = tuple(signature(smoother).parameters)


def _bandwidth(bw: Any, width: Any, method: Any, kernel: Kernel) -> float | str:
    spellings = {"bw": None if isinstance(bw, str) and bw == "nrd0" else bw}
    spellings |= {"width": width, "method": method}
    given = {name: value for name, value in spellings.items() if value is not None}
    if len({shown(value) for value in given.values()}) > 1:
        both = " and ".join(f"{name}={shown(value)}" for name, value in given.items())
        raise ValueError(f"{both} each set the bandwidth. Give only one.")
    name, value = next(iter(given.items()), ("bw", "nrd0"))
    if isinstance(value, str) or name == "method":
        return checks.option(name, value, SELECTORS)
    full_width = 4 if kernel.is_gaussian else 2 * kernel.support
    return checks.positive(name, value) / (full_width if name == "width" else 1)
