"""``naiveBayes``."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast, get_overloads, overload

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import call_form, describe, has_formula, with_forms
from rlocal._support.messages import counted, listed, warn_differs
from rlocal.classification.conditionals import Families
from rlocal.classification.naive_bayes_classifier import NaiveBayes
from rlocal.frames.columns.column import as_factor
from rlocal.frames.columns.levels import match_labels
from rlocal.frames.columns.tables import NamedColumns, is_table
from rlocal.frames.formula.frame import FormulaFrame, as_formula_and_data, model_frame
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.case_weights import with_case_weights
from rlocal.ports.naivebayes.result import NaiveBayesFit, shown_parameters
from rlocal.ports.naivebayes.thresholds import (
    DEFAULT_FLOOR,
    Floor,
    FlooredMultinomial,
    GaussianWithEps,
)
from rlocal.ports.printed_tables import as_in_r, two_way

_PRINTED_TABLES = 100


class _Gaussian(GaussianWithEps):
    """e1071 also puts `threshold` for an sd of at most `eps`."""

    @override
    def _sds(self, floor: Floor, as_in_r: bool = False) -> Floats:
        if floor.eps:
            return np.where(self.sds > floor.eps, self.sds, floor.threshold)
        return super()._sds(floor, as_in_r)


class _Multinomial(FlooredMultinomial):
    """e1071 puts `threshold` for a probability of at most `eps`, whatever `laplace` is."""

    @override
    def log_density(self, values: Floats, floor: Floor = DEFAULT_FLOOR) -> Floats:
        kept = np.where(self.probabilities <= floor.eps, floor.threshold, self.probabilities)
        return np.log(kept)[:, values.astype(np.int64)]


@dataclass(frozen=True, eq=False, repr=False)
class E1071NaiveBayesFit(NaiveBayesFit):
    """The result of `naiveBayes`.

    Attributes
    ----------
    apriori : Series
        The number of cases in each class.
    tables : dict
        For each predictor, a DataFrame with a row for each class: its levels' probabilities, or its
        mean and sd.
    """

    _heading: str = "Y"

    @property
    def apriori(self) -> pd.Series:
        """The number of cases in each class."""
        return pd.Series(self.class_sizes.astype(np.int64), self.levels, name=self._heading)

    @property
    @override
    def tables(self) -> dict[str, Any]:
        return {
            name: table.T.rename_axis(index=self._heading, columns=name)
            for name, table in super().tables.items()
        }

    @override
    def rows_of(self, newdata: Any) -> Rows:
        """As in R, a label that the training rows lack is skipped, like a missing value."""
        if is_table(newdata):
            given = NamedColumns("newdata", newdata)
            for column in self.frame.predictors:
                if column.is_factor and column.name in given.positions:
                    new = as_factor(column.name, given[column.name])
                    positions = np.append(match_labels(new.levels, column.levels), -1)
                    if positions[:-1].min(initial=0) < 0:
                        newdata = (
                            newdata if isinstance(newdata, pd.DataFrame) else given.table
                        ).copy()
                        labels = column.labelled(positions[new.codes])
                        newdata.isetitem(given.positions[column.name][0], labels)
        return super().rows_of(newdata)

    @override
    def __repr__(self) -> str:
        prior = layout.named_vector(list(map(as_in_r, self.levels)), self.prior_probabilities)
        tables = []
        for each, table in zip(
            self.conditionals[:_PRINTED_TABLES], self.tables.values(), strict=False
        ):
            is_numeric = not each.column.is_factor
            if each.column.is_time:
                table = shown_parameters(each).T.rename_axis(self._heading)
            if is_numeric:
                table.columns = pd.Index(["[,1]", "[,2]"], name=each.column.name)
            tables.append(f"{two_way(table, by_column=is_numeric)}\n")
        if (rest := len(self.conditionals) - _PRINTED_TABLES) > 0:
            tables.append(f"# ... and {counted(rest, 'more table')}")
        return (
            f"\nNaive Bayes Classifier for Discrete Predictors\n\nCall:\n{self.call}\n\n"
            f"A-priori probabilities:\n{self._heading}\n{prior}\n\nConditional probabilities:\n"
        ) + "\n".join(tables)


class _NaiveBayesOfE1071(NaiveBayes):
    model_class = E1071NaiveBayesFit


@overload
def naiveBayes(
    formula: str,
    data: Any = None,
    laplace: float = 0,
    *,
    subset: Any = None,
    na_action: str = "pass",
    weights: Any = None,
) -> E1071NaiveBayesFit:
    if isinstance(data, pd.Series) and isinstance(data.index, pd.MultiIndex):
        data, weights = data.index.to_frame(index=False).astype("category"), data.to_numpy()
    frame = model_frame(
        formula, data, subset=subset, na_action=na_action, interactions=False,
        can_skip_missing=True, weights=weights,
    )  # fmt: skip
    frame = with_case_weights(frame, weights)
    laplace = checks.number("laplace", laplace, 0)
    families = Families(_Gaussian, _Multinomial)
    fit = cast(E1071NaiveBayesFit, _NaiveBayesOfE1071(None, laplace, families=families).fit(frame))
    findings = tuple(_departures(frame, fit))
    warn_differs(findings)
    recipe = partial(
        naiveBayes, **frame.arguments, laplace=laplace, weights=frame.kept_weights(weights)
    )
    return replace(fit, findings=findings, recipe=recipe)


@overload
def naiveBayes(x: Any, y: Any, laplace: float = 0) -> E1071NaiveBayesFit:
    of_formula: Any = get_overloads(naiveBayes)[0]
    fit = of_formula(*as_formula_and_data("x", x, "y", y), laplace)
    return replace(fit, _heading=describe(y, "y"))


@with_forms
def naiveBayes(*args: Any, **kwargs: Any) -> Any:
    """Fit a naive Bayes classifier, like ``naiveBayes`` in R's e1071.

    Call it as ``naiveBayes(formula, data)`` or ``naiveBayes(x, y)``. It is `naive_bayes` with
    Gaussian and categorical predictors, and with e1071's fields and printout.

    Parameters
    ----------
    formula, subset, na_action, x, y, laplace, weights
        As in `naive_bayes`.
    data : DataFrame, or a table of counts
        A table is a Series with a MultiIndex, as `table` gives for three or more variables.

    Returns
    -------
    E1071NaiveBayesFit
        With fields `apriori` and `tables`. ``predict(new, type="raw")`` gives probabilities.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> rl.naiveBayes("Species ~ .", iris).predict(iris.iloc[[70]], type="raw").round(3)
        setosa  versicolor  virginica
    70     0.0       0.161      0.839
    """
    of_formula, of_arrays = get_overloads(naiveBayes)
    return call_form(
        "naiveBayes", of_formula if has_formula(args, kwargs) else of_arrays, args, kwargs
    )


def _departures(frame: FormulaFrame, fit: E1071NaiveBayesFit) -> list[str]:
    departures = []
    if terms := [c.name for c in frame.predictors if c.name not in frame.blueprint.needed]:
        departures.append(
            f"R's predict ignores {listed(terms)}, as new data have no column of that "
            "name. rlocal computes it."
        )
    if fit.laplace and (texts := [c.name for c in frame.predictors if c.storage == "text"]):
        departures.append(
            f"For the text in {listed(texts)}, R adds laplace to each count but not to the total, "
            "so that the probabilities add up to more than 1. rlocal treats it as a factor."
        )
    if not fit.class_sizes.all():
        departures.append(
            "A class has no rows, which makes every posterior NA in R. rlocal gives it "
            "probability 0."
        )
    return departures
