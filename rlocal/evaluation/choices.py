"""The record that `tune` leaves on a fit, so that `cv` can make its choice again in each fold."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from rlocal._support.arrays import Ints
from rlocal._support.frozen import Portable
from rlocal._support.messages import quietly
from rlocal._support.progress import progress
from rlocal.evaluation.judging import Entrant, as_cases, common_rows
from rlocal.evaluation.learners import Refit
from rlocal.evaluation.nested import BestSetting
from rlocal.evaluation.plan import SplitPlan
from rlocal.evaluation.retuning import traced_selector
from rlocal.evaluation.scoring import Scorer
from rlocal.evaluation.tuning_result import settings_of
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.frame import ModelFrame
from rlocal.models.model import Model

_BANDWIDTHS = {"bw", "bws", "bandwidth"}
# Arguments that set the same thing, so that giving one ends the search over another.
_ALTERNATIVES = (_BANDWIDTHS, {"k", "radius"}, {"df", "spar", "lambda_"}, {"h", "H"})


@dataclass(frozen=True, eq=False)
class GridChoice:
    """A search over a `grid`, on the splits that a `plan` made of the rows of a `frame`.

    Attributes
    ----------
    made : tuple or None
        The search and the model's rows that it has, until the model is updated.
    has_new_data : bool
        Whether the model has since been given another table or subset.
    """

    grid: Portable
    options: Portable
    plan: SplitPlan
    frame: ModelFrame
    made: tuple[BestSetting, Ints] | None = None
    has_new_data: bool = False

    @classmethod
    def of(
        cls,
        fit: Model,
        grid: Mapping[str, list[Any]],
        loss: Any,
        plan: SplitPlan,
        frame: ModelFrame,
    ) -> "GridChoice":
        """That of tuning `fit`, with what is left of any earlier one."""
        earlier = fit.choice_after(None, grid)
        whole = Portable({**(earlier.grid if earlier and earlier.binds(fit) else {}), **grid})
        if "formula" in grid and isinstance(own := fit.training_frame, FormulaFrame):
            whole["formula"] = [own.arguments["formula"].updated(each) for each in grid["formula"]]
        return cls(whole, Portable({"loss": loss}), plan, frame)

    def after(self, changed: Collection[str]) -> "GridChoice | None":
        """What is left of it when some arguments are given anew."""
        given = {*changed}
        given = given.union(*(names for names in _ALTERNATIVES if names & given))
        grid = Portable({name: values for name, values in self.grid.items() if name not in given})
        has_new_data = self.has_new_data or bool(given & {"data", "subset"})
        return replace(self, grid=grid, made=None, has_new_data=has_new_data) if grid else None

    def binds(self, fit: Model) -> bool:
        """Whether the search saw rows of `fit`. If not, its choice is as good as given."""
        if not self.has_new_data:
            return True
        old, new = (frame.to_pandas() for frame in (self.frame, fit.training_frame))
        shared = old.columns.intersection(new.columns)
        if shared.empty:
            return True
        hashes = (hash_pandas_object(table[shared], index=False) for table in (new, old))
        return bool(np.isin(*hashes).any())

    def search_for(self, fit: Model) -> tuple[BestSetting, Ints] | None:
        """The search as a learner of some rows of `fit`, and those rows."""
        if self.made or not self.binds(fit):
            return self.made
        old, new = ([c.name for c in frame.responses] for frame in (self.frame, fit.frame))
        loss = self.options["loss"] if old == new else None
        entrants = [each for _, each in at_each_setting(fit, self.grid, loss)]
        own, *rows = common_rows([fit.training_frame, *(each.frame for each in entrants)])
        entrants = [each.take(kept) for each, kept in zip(entrants, rows, strict=True)]
        first = entrants[0]
        search = BestSetting(
            tuple(each.learner for each in entrants), first.scorer, self._plan_for(first.frame)
        )
        return search, own

    def _plan_for(self, frame: ModelFrame) -> SplitPlan:
        """The same splits if they have all its rows, and otherwise ten folds."""
        if not self.has_new_data and np.unique(self.frame.rows).size == len(self.frame):
            places = pd.Index(self.frame.rows).get_indexer(frame.rows)
            if places.min() >= 0:
                return self.plan.take(places)
        return SplitPlan(len(frame)).with_copies_together(frame)


def at_each_setting(
    fit: Model, grid: Mapping[str, list[Any]], loss: Any
) -> Iterator[tuple[Model, Entrant]]:
    """The model with each combination of the values, and how to fit that again."""
    selector = None if _BANDWIDTHS & grid.keys() else traced_selector(as_cases(fit))
    settings, first = settings_of(grid), None
    with progress(len(settings), "Settings", "setting") as bar:
        for setting in settings:
            with quietly():
                model = as_cases(fit.update(**setting))
                entrant = _entrant(model, loss, selector)
            yield model, _sharing_rows(entrant, first) if first else entrant
            first = first or entrant
            bar.update()


def _entrant(model: Model, loss: Any, selector: Any) -> Entrant:
    scorer = Scorer.of(model, loss)
    refit = Refit.of(model, scorer.judges_probabilities, scorer.loss)
    return Entrant(refit, scorer, refit.frame).selecting(selector)


def _sharing_rows(entrant: Entrant, first: Entrant) -> Entrant:
    """With the first's frame in place of an equal one, to save memory and to share searches."""
    own, frame = entrant.frame, first.frame
    columns = [(*each.predictors, *each.responses) for each in (own, frame)]
    is_same = (
        own.formula == frame.formula
        and len(columns[0]) == len(columns[1])
        and np.array_equal(own.rows, frame.rows)
        and (own.weights is frame.weights or np.array_equal(own.weights, frame.weights))  # type: ignore[arg-type]
        and all(
            a.kind == b.kind and np.array_equal(a.values, b.values, equal_nan=True)
            for a, b in zip(*columns, strict=True)
        )
    )
    if not is_same:
        return entrant
    theirs = cast(Refit, first.learner)
    refit = replace(
        cast(Refit, entrant.learner), frame=frame, rows=theirs.rows, inputs=theirs.inputs
    )
    scorer = first.scorer if entrant.scorer.loss is first.scorer.loss else entrant.scorer
    return Entrant(refit, scorer, frame, entrant.notes)
