"""The methods that every result offers."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from typing_extensions import override

import rlocal
from rlocal._support.findings import Findings
from rlocal._support.frozen import Frozen
from rlocal._support.interface import Recorded
from rlocal._support.messages import warn
from rlocal._support.progress import shows_waiting
from rlocal.models.report import Report

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

_MAY_TAKE_LONG = {"predict", "fitted", "bands", "effects", "report", "summary", "tidy", "plot"}


@dataclass(frozen=True, eq=False, repr=False)
class Result(Recorded, Frozen, ABC):
    """An immutable result.

    Attributes
    ----------
    findings : tuple
        What was found in the data that made it leave the usual route.
    """

    findings: Findings = field(default=(), kw_only=True)

    @override
    def __init_subclass__(cls) -> None:
        """Make the methods that can take long show that they are at work."""
        super().__init_subclass__()
        for name in _MAY_TAKE_LONG & vars(cls).keys():
            if isinstance(method := vars(cls)[name], FunctionType):
                setattr(cls, name, shows_waiting(method))

    @property
    def departures(self) -> tuple[str, ...]:
        """How and why it differs from R's, if it does."""
        return tuple(map(str, self.findings))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "written_by": rlocal.__version__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (version := state.pop("written_by", "of an earlier version")) != rlocal.__version__:
            warn(
                f"This pickle was written by rlocal {version}, and this is version "
                f"{rlocal.__version__}, so it may fail or give wrong numbers. Fit it again, or "
                "load it with the version that wrote it."
            )
        super().__setstate__(state)

    @abstractmethod
    def __repr__(self) -> str:
        """What it prints. For one of R's functions, that is what R prints."""

    @abstractmethod
    def report(self) -> Report:
        """The content of its summary."""

    @abstractmethod
    def tidy(self) -> pd.DataFrame:
        """The main numbers as a DataFrame, like broom's ``tidy``."""

    @abstractmethod
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw the result, and return the Axes, or an array of them for panels."""

    def summary(self) -> "Summary":
        """A statsmodels Summary, like R's ``summary``, with `as_text`, `as_html` and `as_latex`."""
        from rlocal.models.summary import ReportSummary

        return ReportSummary(self._full_report())

    def _full_report(self) -> Report:
        report = self.report()
        repeated = (f"Differs from R: {departure}" for departure in self.departures)
        return replace(report, notes=(*report.notes, *repeated))

    def _repr_html_(self) -> str:
        return self._full_report().html()


@dataclass(frozen=True, eq=False, repr=False)
class Updatable(Result):
    """A result that can be made again with other arguments.

    Attributes
    ----------
    recipe : partial or None
        The public call that made it, with private copies of its arguments.
    """

    recipe: Any = field(default=None, kw_only=True)

    def update(self, formula: str | None = None, **changes: Any) -> Self:
        """Fit again with some arguments changed, like R's ``update``.

        In a new formula, a dot stands for what that side was: ``". ~ . + z"`` adds a term.
        """
        outdated = self.outdated_by(changes)
        kept = {name: v for name, v in self.recipe.keywords.items() if name not in outdated}
        if formula is not None:
            changes["formula"] = kept["formula"].updated(formula) if "formula" in kept else formula
        return self.recipe.func(*self.recipe.args, **(kept | changes))

    def outdated_by(self, changes: Mapping[str, Any]) -> Collection[str]:
        """The stored arguments that would contradict `changes`."""
        return ()
