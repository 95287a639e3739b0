"""``loess``, through scikit-misc."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints, blocks
from rlocal._support.interface import check_keywords, public
from rlocal._support.messages import UnsupportedError, counted, listed, warn
from rlocal.columns.tables import NamedColumns, paired
from rlocal.columns.vectors import as_numbers, as_weights, numeric
from rlocal.formula.blueprint import Rows
from rlocal.formula.frame import ModelFrame, model_frame
from rlocal.results import canvas, layout, planes
from rlocal.results.base import Model
from rlocal.results.effects import chosen_predictors, plot_effects
from rlocal.results.report import Report
from rlocal.smoothing.scatterplots.points import plain_scale

_MOST_PREDICTORS = 4
_MOST_ERROR_CELLS = 2**26  # standard errors need an operator with a cell for each pair of rows
_ONLY_WARNINGS = ("near singularities", "reciprocal condition number")
_CONTROLS = ("surface", "statistics", "trace_hat", "cell", "iterations")


@dataclass(frozen=True, eq=False, repr=False)
class LoessFit(Model):
    """The result of `loess`.

    Attributes
    ----------
    n : int
    enp, s : float
        The equivalent number of parameters, and the residual standard error.
    df : float
        The degrees of freedom for intervals from the standard errors.
    """

    _weights: Floats
    _options: Mapping[str, Any]
    _reaches_beyond: bool = field(default=False, kw_only=True)

    @cached_property
    def _solution(self) -> tuple[Any, bool]:
        return self._solved(self.frame.response.values, self._weights, self._options)

    _fit = property(lambda self: self._solution[0])
    _is_singular = property(lambda self: self._solution[1])

    def _solved(self, y: Floats, weights: Floats, options: Mapping[str, Any]) -> tuple[Any, bool]:
        """scikit-misc's fit, and whether some local fit needed a pseudoinverse."""
        from skmisc.loess import loess

        fit = loess(self._matrix(self.frame), y.copy(), weights.copy(), **options)
        try:
            fit.fit()
        except ValueError as error:
            # It raises what are only warnings in R, once the fit is complete.
            if not any(words in str(error) for words in _ONLY_WARNINGS):
                raise self._failure(error) from None
            return fit, True
        return fit, False

    def _failure(self, error: ValueError) -> ValueError:
        cause = " ".join(str(error).removeprefix("b").strip("'\"").replace("\\n", " ").split())
        return ValueError(
            f"loess cannot fit these data with span={self._options['span']:g} and "
            f"degree={self._options['degree']} ({cause}). Give a larger span, or a lower degree."
        )

    def _predicted(self, fit: Any, x: Floats, with_errors: bool = False) -> Any:
        try:
            return fit.predict(x, stderror=with_errors)
        except ValueError as error:
            raise self._failure(error) from None

    def _linear_fit(self, y: Floats) -> Any:
        """A fit of `y` that predicts with this model's final weights."""
        weights, is_robust = self._weights, self._options["family"] == "symmetric"
        if self._options["surface"] == "direct":  # scikit-misc then predicts with their squares
            weights = np.sqrt(self._fit.outputs.robust if is_robust else weights)
        options = {**self._options, "family": "gaussian", "statistics": "approximate"}
        return self._solved(y, weights, options)[0]

    def _errors_by_definition(self, x: Floats) -> Floats:
        """From each row's share in the fit. scikit-misc's are wrong unless all weights are 1."""
        variances = np.zeros(len(x))
        for row in np.flatnonzero(self._weights):
            found = self._predicted(self._linear_fit(1.0 * (np.arange(self.n) == row)), x)
            variances += np.square(found.values) / self._weights[row]
        return self.s * np.sqrt(variances)

    def _matrix(self, rows: Rows) -> Floats:
        """The predictors as scikit-misc needs them: its Fortran reads rows as columns."""
        origins, units = np.array(
            [plain_scale(column.values) for column in self.frame.predictors]
        ).T
        x = (rows.matrix() - origins) / (units if self._options["normalize"] else units.max())
        return x.T.ravel().reshape(x.shape)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_solution"}

    n = property(lambda self: len(self.frame), doc="The number of observations.")
    enp = property(
        lambda self: float(self._fit.outputs.enp), doc="The equivalent number of parameters."
    )
    s = property(
        lambda self: float(self._fit.outputs.residual_scale), doc="The residual standard error."
    )
    df = property(
        lambda self: float(self._fit.outputs.one_delta**2 / self._fit.outputs.two_delta),
        doc="The degrees of freedom for a t interval.",
    )

    def _at(self, rows: Rows, with_errors: bool) -> tuple[Floats, Floats | None]:
        x, training, (fit, errors) = (
            rows.matrix(),
            self.frame.matrix(),
            np.full((2, len(rows)), np.nan),
        )
        usable = rows.complete()
        if self._options["surface"] == "interpolate":
            usable &= ((training.min(axis=0) <= x) & (x <= training.max(axis=0))).all(axis=1)
        positions = np.flatnonzero(usable)
        is_weighted, is_direct = (self._weights != 1).any(), self._options["surface"] == "direct"
        is_reweighted = is_direct and self._options["family"] == "symmetric"
        are_given = with_errors and not (is_weighted or is_reweighted or self._is_singular)
        y = self.frame.response.values
        solved = self._linear_fit(y) if is_weighted and is_direct else self._fit
        for part in blocks(positions.size, _MOST_ERROR_CELLS // (8 * self.n if are_given else 1)):
            at = positions[part]
            found = self._predicted(solved, points := self._matrix(rows.take(at)), are_given)
            fit[at] = found.values
            if with_errors:
                errors[at] = found.stderr if are_given else self._errors_by_definition(points)
        if self._reaches_beyond and (beyond := np.flatnonzero(rows.complete() & ~usable)).size:
            direct = replace(self, _options={**self._options, "surface": "direct"})
            fit[beyond] = direct._at(rows.take(beyond), False)[0]
        return fit, errors if with_errors else None

    def _refitted(self, positions: Ints, holds_tuning: bool) -> Self:
        # A resample often lacks the extreme rows, where the fit varies most.
        return replace(super()._refitted(positions, holds_tuning), _reaches_beyond=True)

    def predict(self, newdata: Any = None, se: bool = False) -> pd.Series | pd.DataFrame:
        """Predict each row of `newdata`, or of the training data.

        Parameters
        ----------
        newdata : DataFrame, optional
            As in R, a row outside the range of the data is missing, unless ``surface="direct"``.
        se : bool
            Whether to return a DataFrame with columns `fit` and `se_fit`.
        """
        if checks.flag("se", se) and self.n**2 > _MOST_ERROR_CELLS:
            raise ValueError(
                f"se=True needs memory for every pair of the {self.n:,} rows, and the limit is "
                f"{int(_MOST_ERROR_CELLS**0.5):,} rows. Use npreg(), or fit a subset."
            )
        rows, response = self._rows_of(newdata), self.frame.response
        fit, errors = self._at(rows, bool(se))
        if se:
            return pd.DataFrame({"fit": response.restored(fit), "se_fit": errors}, rows.index)
        return pd.Series(response.restored(fit), rows.index, name=response.name)

    def fitted(self) -> pd.Series:
        """The fit at the training rows."""
        values, response = np.array(self._fit.outputs.fitted_values), self.frame.response
        return pd.Series(response.restored(values), self.frame.index, name=response.name)

    def residuals(self) -> pd.Series:
        """The response minus the fit."""
        response = self.frame.response
        return pd.Series(
            response.values - self._fit.outputs.fitted_values, self.frame.index, name=response.name
        )

    def tidy(self) -> pd.DataFrame:
        """The predictors, and each row's `fitted` value and `residual`."""
        found = pd.DataFrame(
            {"fitted": self.fitted().array, "residual": self.residuals().array}, self.frame.index
        )
        return pd.concat([self.frame.to_pandas(), found], axis=1)

    def plot(
        self,
        ax: Any = None,
        *,
        kind: str = "fit",
        which: str | Sequence[str] | None = None,
        **style: Any,
    ) -> Any:
        """Draw the "fit" against each predictor, the "surface" over two, or the "residuals"."""
        kind = checks.option("kind", kind, ("fit", "surface", "residuals"))
        if kind == "residuals":
            return canvas.plot_residuals(
                ax, self.fitted().to_numpy(), self.residuals().to_numpy(), style
            )
        if kind == "surface":
            plane = planes.Plane(self.frame, which, planes.RESOLUTION // 2)
            return planes.plot_surface(
                plane, lambda rows: self._at(rows, False)[0], "Loess", ax, style
            )
        predict = partial(self._at, with_errors=self.n <= 2000)
        return plot_effects(self.frame, self.frame.response, predict, ax, which, style)

    def _facts(self) -> dict[str, Any]:
        spread = "Standard Error" if self._options["family"] == "gaussian" else "Scale Estimate"
        return {
            "Number of Observations": self.n,
            "Equivalent Number of Parameters": layout.number(round(self.enp, 2)),
            f"Residual {spread}": layout.number(self.s, 4),
        }

    def __repr__(self) -> str:
        return "\n".join(
            ["Call:", self.call, "", *(f"{k}: {v} " for k, v in self._facts().items())]
        )

    def _report(self) -> Report:
        shown = {name: self._options[name] for name in ("span", "degree", "family", "surface")}
        facts = self._data_facts() | dict(list(self._facts().items())[1:])
        return Report("Local regression", facts | {name.title(): v for name, v in shown.items()})


@public(refuses=("iterTrace",))
def loess(
    formula: str,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    model: bool = False,
    span: float = 0.75,
    enp_target: None = None,
    degree: int = 2,
    parametric: Any = False,
    drop_square: Any = False,
    normalize: bool = True,
    family: str = "gaussian",
    method: str = "loess",
    control: Mapping[str, Any] | None = None,
    **controls: Any,
) -> LoessFit:
    """Cleveland's local regression, like R's ``loess``. It needs ``pip install rlocal[loess]``.

    Parameters
    ----------
    formula, data, subset, na_action
        As in `knn`, with one to four numeric predictors.
    weights : sequence of float, or a column's name, optional
    model : bool
        Accepted for R's sake: the fit always keeps its data.
    span : float
        The share of the rows in each local fit, up to 1.
    degree : {0, 1, 2}
    parametric, drop_square : list of str, or one bool for each predictor
        The predictors to fit globally, and those whose square to leave out.
    normalize : bool
        Whether to put several predictors on a common scale.
    family : {"gaussian", "symmetric"}
        "symmetric" gives outliers less weight.
    enp_target, method
        Only R's defaults.
    control, **controls
        The arguments of R's ``loess.control``, in a dict or by name: `surface`, `statistics`,
        `trace_hat`, `cell` and `iterations`.

    Returns
    -------
    LoessFit
        With ``predict(newdata, se=True)``, and fields `enp` and `s`.

    Examples
    --------
    >>> fit = rl.loess("accel ~ times", rl.data("mcycle"), span=0.3)
    >>> fit.predict({"times": [20]}, se=True).round(1)
         fit  se_fit
    0 -111.2     6.9
    """
    checks.refuse(enp_target=enp_target)
    checks.option("method", method, ["loess"], ["model.frame"])
    checks.flag("model", model)
    controls = {name.replace(".", "_"): v for name, v in {**(control or {}), **controls}.items()}
    check_keywords("loess", controls, _CONTROLS)
    frame = model_frame(formula, data, subset=subset, na_action=na_action, interactions=False)
    for column in (frame.response, *frame.predictors):
        numeric(column)
    options = _options(frame, span, degree, normalize, family, controls)
    options |= {
        "parametric": _flags("parametric", parametric, frame),
        "drop_square": _flags("drop_square", drop_square, frame),
    }
    column = NamedColumns("data", frame.table)[weights] if isinstance(weights, str) else weights
    every = (
        np.ones(len(frame.table))
        if column is None
        else as_numbers("weights", paired("weights", column, frame.table, len(frame.table)))
    )
    if options["family"] == "symmetric" and (every[frame.rows] != 1).any():
        raise UnsupportedError("weights= is not supported with family='symmetric'. Leave one out.")
    given = {
        "weights": weights,
        "span": span,
        "degree": degree,
        "parametric": parametric,
        "drop_square": drop_square,
    }
    recipe = partial(
        loess, **frame.arguments, **deepcopy(given), normalize=normalize, family=family, **controls
    )
    fit = LoessFit(
        frame, as_weights("weights", every[frame.rows], len(frame)), options, _recipe=recipe
    )
    if fit._is_singular:
        warn(
            f"Some neighbourhoods have too few distinct points for degree={degree}, so as in R a "
            "pseudoinverse is used there. A larger span or a lower degree avoids that."
        )
    return fit


def _options(
    frame: ModelFrame,
    span: Any,
    degree: Any,
    normalize: Any,
    family: Any,
    controls: Mapping[str, Any],
) -> dict[str, Any]:
    span, degree, p = (
        checks.positive("span", span),
        checks.whole("degree", degree, 0, 2),
        len(frame.predictors),
    )
    if span > 1:
        raise UnsupportedError(f"span={span:g} is not supported. Give at most 1.")
    if p > _MOST_PREDICTORS:
        raise ValueError(
            f"{frame.formula!r} has {p} predictors, and loess takes 1 to 4. Use npreg()."
        )
    if constant := [column.name for column in frame.predictors if column.is_constant]:
        raise ValueError(f"{listed(constant)} is constant, so loess cannot fit it. Leave it out.")
    needed = (1, p + 1, (p + 1) * (p + 2) // 2)[degree] + 2
    if span * len(frame) < needed:
        raise ValueError(
            f"span={span:g} leaves {counted(int(span * len(frame)), 'row')} for each local "
            f"fit, and degree={degree} needs {needed}. Give a larger span, a lower degree or more "
            "data."
        )
    choices = {
        "surface": ("interpolate", "direct"), "statistics": ("approximate", "exact"),
        "trace_hat": ("exact", "approximate"),
    }  # fmt: skip
    return {
        name: checks.option(name, controls.get(name, known[0]), known)
        for name, known in choices.items()
    } | {
        "span": span,
        "degree": degree,
        "normalize": checks.flag("normalize", normalize),
        "family": checks.option("family", family, ("gaussian", "symmetric")),
        "cell": checks.positive("cell", controls.get("cell", 0.2)),
        "iterations": checks.whole("iterations", controls.get("iterations", 4))
        - 1,  # R counts the first fit
    }


def _flags(name: str, given: Any, frame: ModelFrame) -> list[bool]:
    values, p = np.ravel(given).tolist(), len(frame.predictors)
    if values and isinstance(values[0], str):
        return [j in chosen_predictors(frame, values) for j in range(p)]
    if len(values) not in (1, p):
        raise UnsupportedError(
            f"{name} has {len(values)} values. Name the predictors, or give {p} of True or False."
        )
    return [checks.flag(name, value) for value in (values * p)[:p]]
