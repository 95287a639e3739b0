"""Which area pROC means: whole or partial, as a proportion or in percent, and how it prints."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypedDict

import numpy as np
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import shown
from rlocal.evaluation.roc_areas import corrected_area, partial_area
from rlocal.frames.columns.vectors import as_numbers
from rlocal.models import layout

if TYPE_CHECKING:
    from rlocal.ports.proc.curve_fit import RocFit


class AreaOptions(TypedDict, total=False):
    """The arguments that ask for a partial area."""

    partial_auc: Any
    partial_auc_focus: str
    partial_auc_correct: bool
    allow_invalid_partial_auc_correct: bool


class AreaKind(NamedTuple):
    """The `top` of the scale is 1, or 100 for percent. Any `bounds` are on it, in rising order."""

    top: int = 1
    bounds: tuple[float, float] | None = None
    focus: str = "specificity"
    is_corrected: bool = False
    may_be_invalid: bool = False

    @classmethod
    def read(
        cls,
        top: int,
        partial_auc: Any = False,
        partial_auc_focus: str = "specificity",
        partial_auc_correct: bool = False,
        allow_invalid_partial_auc_correct: bool = False,
    ) -> "AreaKind":
        """From the `AreaOptions`."""
        if partial_auc is False or partial_auc is None:
            return cls(top)
        bounds = np.sort(as_numbers("partial_auc", partial_auc)).tolist()
        if not (len(bounds) == 2 and 0 <= bounds[0] < bounds[1] <= top):
            raise ValueError(
                f"partial_auc={shown(partial_auc)} cannot be used. Give two different limits "
                f"from 0 to {top}."
            )
        return cls(
            top,
            tuple(bounds),
            checks.option("partial_auc_focus", partial_auc_focus, ("specificity", "sensitivity")),
            checks.flag("partial_auc_correct", partial_auc_correct),
            checks.flag("allow_invalid_partial_auc_correct", allow_invalid_partial_auc_correct),
        )

    def under(self, specificities: Floats, sensitivities: Floats) -> float:
        """The area, as a proportion. A corrected one is NaN below the diagonal, unless allowed."""
        low, high = np.divide(self.bounds or (0, self.top), self.top)
        if self.focus == "specificity":
            area = partial_area(specificities, sensitivities, low, high)
        else:
            area = partial_area(sensitivities[::-1], specificities[::-1], low, high)
        if not self.is_corrected:
            return area
        area = corrected_area(area, low, high)
        return area if area > 0.5 - 1e-12 or self.may_be_invalid else np.nan

    def text(self, value: float) -> str:
        """A number on its scale."""
        return layout.number(value, 4) + ("%" if self.top > 1 else "")

    @property
    def range(self) -> str:
        """The bounds, as R writes them."""
        return "-".join(map(self.text, reversed(self.bounds or ())))

    @property
    def label(self) -> str:
        """The area's name."""
        if self.bounds is None:
            return "Area under the curve"
        kind = "Corrected partial" if self.is_corrected else "Partial"
        return f"{kind} area under the curve ({self.focus} {self.range})"


class Auc(float):
    """An area under an ROC curve: a float that prints as R's does, and knows its `roc`."""

    roc: "RocFit"

    @override
    def __repr__(self) -> str:
        return f"{self.roc.area_kind.label}: {self.roc.area_kind.text(self)}"


class AucInterval(tuple[float, float, float]):
    """The result of `ci_auc`: the lower limit, the area and the upper limit."""

    conf_level: float
    method: str
    _kind: AreaKind

    @classmethod
    def of(cls, values: Iterable[float], conf_level: float, method: str, kind: AreaKind) -> Self:
        """From proportions."""
        interval = cls(tuple(float(value * kind.top) for value in values))
        interval.conf_level, interval.method, interval._kind = conf_level, method, kind
        return interval

    @override
    def __repr__(self) -> str:
        lower, _, upper = map(self._kind.text, self)
        return f"{100 * self.conf_level:g}% CI: {lower}-{upper} ({self.method})"
