"""``npconmode``."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Unpack, get_overloads, overload

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Floats, read_only
from rlocal._support.interface import with_forms
from rlocal._support.messages import warn_differs
from rlocal.densities.conditional_models import Mode, ModeModel
from rlocal.frames.columns.levels import label_index
from rlocal.frames.rows import Rows
from rlocal.models.report import Report
from rlocal.ports.np import arguments
from rlocal.ports.np import conditional_steps as steps
from rlocal.ports.np.conditional_bandwidths import ConditionalBandwidths
from rlocal.ports.np.conditional_densities import DensityOptions, npcdensbw
from rlocal.ports.np.conditional_fits import GivenRegressors, about_far_rows
from rlocal.ports.np.forms import call_fit, show_defaults


class ModeFit(ModeModel, GivenRegressors):
    """The result of `npconmode`, which is a classifier.

    Attributes
    ----------
    conmode : Series
        The likeliest level, at the training or evaluation rows.
    condens : ndarray
        Its conditional probability.
    confusion_matrix : DataFrame
        The counts of each `Actual` and `Predicted` level, if those rows have the response.
    CCR_overall, CCR_byoutcome, fit_mcfadden
        The proportion that is right, over all and at each actual level, and the first less the
        squared proportion of each kind of error.
    bws : ConditionalBandwidths
    """

    _TITLE, _FIELDS = "Conditional Mode data", ("conmode", "condens")

    @cached_property
    def conmode(self) -> pd.Series:
        """The likeliest level."""
        return ModeModel.predict(self, self.rows_of(self.evaluated))

    @cached_property
    def condens(self) -> Floats:
        """The probability of `conmode`."""
        return read_only(self._values_at(self.rows_of(self.evaluated)))

    @override
    def _values_at(self, rows: Rows) -> Floats:
        return self.densities(rows).max(axis=1)

    @override
    def predict(self, newdata: Any = None, type: str = "class") -> pd.Series | pd.DataFrame:  # type: ignore[override]
        """Each row's likeliest level, or with ``type="prob"`` the probability of each."""
        rows = self.rows_of(newdata)
        warn_differs(about_far_rows(self, rows))
        return super().predict(rows, type)

    @override
    def fitted(self) -> pd.Series:
        """`condens` with its row labels, as in np."""
        return pd.Series(self.condens, self.conmode.index, name="probability", copy=True)

    @override
    def tidy(self) -> pd.DataFrame:
        """The regressors, followed by `conmode` and `condens`."""
        return (
            self.rows_of(self.evaluated)
            .to_pandas()
            .assign(conmode=self.conmode.array, condens=self.condens)
        )

    @cached_property
    def _counts(self) -> Floats:
        response, joint = self.frame.response, self.bws.model
        actual = response.codes
        if self.evaluated is not None:
            actual = joint.rows_of(self.recipe.keywords["newdata"]).predictors[0].codes
        predicted, k = self.predict_codes(self.rows_of(self.evaluated)), len(response.levels)
        cells = (actual * k + predicted)[(actual >= 0) & (predicted >= 0)]
        return np.bincount(cells, minlength=k * k).reshape(k, k) * 1.0

    @property
    def confusion_matrix(self) -> pd.DataFrame:
        """With a row and a column for every level."""
        levels = label_index(self.frame.response.levels)
        axes = levels.rename("Actual"), levels.rename("Predicted")
        return pd.DataFrame(self._counts.astype(int), *axes)

    @property
    def CCR_overall(self) -> float:
        """The proportion of the rows whose level is `conmode`."""
        return float(self._counts.trace() / self._counts.sum())

    @property
    def CCR_byoutcome(self) -> pd.Series:
        """The same at each actual level."""
        return self._counts.diagonal() / self.confusion_matrix.sum(axis=1)

    @property
    def fit_mcfadden(self) -> float:
        """The McFadden-Puig-Kerschner measure."""
        shares = self._counts / self._counts.sum()
        return self.CCR_overall - float((shares**2).sum() - (shares**2).trace())

    @override
    def report(self) -> Report:
        return replace(self.bws.report(), title="Conditional mode")


def _evaluate(bws: ConditionalBandwidths, newdata: Any, is_new: bool) -> ModeFit:
    density = bws.model
    frame = density.regression_frame
    if len(frame.responses) != 1 or not frame.response.is_factor:
        raise ValueError(
            f"npconmode() needs one factor as its response, but the formula is {frame.formula!r}. "
            "Write factor(y), or use npqreg() for a number."
        )
    specification = Mode(**vars(density.specification))
    model = ModeModel(frame, density.estimator, density.selection, specification=specification)
    fit = steps.evaluate(npconmode, ModeFit, bws, model, newdata, is_new)
    with suppress(ValueError):  # the rows keep their response too, if they have one
        kept = arguments.private_copy(newdata, bws.frame)
        density.rows_of(kept)
        return replace(fit, recipe=partial(fit.recipe, newdata=kept))
    return fit


def _rows(bws: ConditionalBandwidths, exdat: Any, eydat: Any, newdata: Any) -> Any:
    if eydat is None:
        return arguments.one_of("exdat", exdat, newdata)
    return steps.both_sides(bws.model, exdat, eydat, newdata)


@overload
def npconmode(
    formula: str,
    data: Any = None,
    bws: Any = None,
    *,
    exdat: Any = None,
    eydat: Any = None,
    newdata: Any = None,
    **options: Unpack[DensityOptions],
) -> ModeFit:
    chosen = steps.choose_for_fit(get_overloads(npcdensbw)[0], formula, data, bws, options)
    return _evaluate(chosen, _rows(chosen, exdat, eydat, newdata), is_new=True)


@overload
def npconmode(
    bws: ConditionalBandwidths,
    data: Any = None,
    *,
    exdat: Any = None,
    eydat: Any = None,
    newdata: Any = None,
) -> ModeFit:
    steps.check_chosen_by(npcdensbw, bws)
    rows = _rows(bws, exdat, eydat, newdata)
    if data is not None:
        return npconmode(bws.frame.arguments["formula"], data, bws, newdata=rows)
    return _evaluate(bws, rows, is_new=False)


@overload
def npconmode(
    bws: Any = None,
    txdat: Any = None,
    tydat: Any = None,
    *,
    exdat: Any = None,
    eydat: Any = None,
    newdata: Any = None,
    **options: Unpack[DensityOptions],
) -> ModeFit:
    formula, data = steps.formula_of_arrays("txdat", txdat, "tydat", tydat)
    return npconmode(formula, data, bws, exdat=exdat, eydat=eydat, newdata=newdata, **options)


@with_forms
def npconmode(*args: Any, **kwargs: Any) -> Any:
    r"""Classify by the conditional probabilities of a factor, like ``npconmode`` in R's np.

    Call it as ``npconmode(formula, data, ...)``, as ``npconmode(bws, newdata=)`` with a result of
    `npcdensbw`, or as ``npconmode(bws=, txdat=, tydat=)``.

    Parameters
    ----------
    formula, data
        As in `npcdensbw`, whose other arguments are accepted too. The response is one factor.
    bws, exdat, eydat, newdata
        As in `npcdens`. Only `confusion_matrix` and the measures of accuracy need the response.

    Returns
    -------
    ModeFit
        With fields `conmode`, `condens`, `confusion_matrix` and `CCR_overall`. Those of the
        training rows flatter it: `summary` and `cv` give a held-out error.

    Notes
    -----
    The prediction is :math:`\arg\max_y \hat f(y \mid x)`, with the estimate of `npcdens`.

    Examples
    --------
    >>> fit = rl.npconmode("factor(am) ~ wt", rl.data("mtcars"), [0.05, 0.3])
    >>> fit.confusion_matrix.to_numpy().tolist()
    [[18, 1], [2, 11]]
    """
    forms, arrays = get_overloads(npconmode), ("txdat", "tydat")
    return call_fit("npconmode", forms, arrays, ConditionalBandwidths, args, kwargs, steps.ACCEPTED)


show_defaults(npconmode, npcdensbw)
