"""``bayes_knn``, its specification and its model. The posterior itself is in `posterior.py`."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.interface import public
from rlocal._support.messages import SampleError, shown, warn
from rlocal.distances.choice import as_metric, fit_space
from rlocal.distances.space import Metric
from rlocal.frames.formula.frame import model_frame
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.losses.choice import as_classes, class_loss
from rlocal.models import layout
from rlocal.models.case_weights import (
    class_prior,
    one_row_per_case,
    prior_ratios,
    refuse_sampling_weights,
    with_case_weights,
)
from rlocal.models.class_report import ClassErrors, weighting_facts
from rlocal.models.held_out import HeldOut, in_folds
from rlocal.models.model import Specification
from rlocal.models.report import Report
from rlocal.neighbors import plots
from rlocal.neighbors.neighbourhoods import IndexOptions, NeighbourSearch
from rlocal.neighbors.posterior import Posterior
from rlocal.neighbors.tuning import checked_k, copies_in
from rlocal.neighbors.voting import VotingClassifier
from rlocal.plots import canvas
from rlocal.plots.class_plane import ClassPlane
from rlocal.plots.informative import most_informative
from rlocal.regression.banded_plots import plot_fit

_TITLE = "Bayesian nearest neighbor classification model"
_LARGEST_BETA = 1000
_BOUND_MATTERS = 0.01  # of the posterior, in the top fifth of beta's range
_MOST_ROWS_REFITTED = 2000  # with more, one fold hardly moves the posterior of two numbers
_EVEN = 1e-9  # probabilities this close are a tie


@dataclass(frozen=True, eq=False)
class BayesKnn(Specification):
    """Bayesian k-NN with the settings of `bayes_knn`, and perhaps an earlier fit's `posterior`."""

    metric: Metric | str = "auto"
    scale: bool = True
    k_max: int | None = None
    beta_max: float = 50
    posterior: Posterior | None = None
    prior: Any = None
    loss: Any = None

    @override
    def fit(self, frame: ModelFrame) -> "BayesKnnFit":
        refuse_sampling_weights(frame, "bayes_knn()")
        frame = one_row_per_case(frame)
        space = fit_space(self.metric, frame, checks.flag("scale", self.scale))
        response = as_classes(frame.response)
        ratios = prior_ratios(class_prior(self.prior, response, response.counts), response.counts)
        n = len(frame)
        n_classes = np.count_nonzero(response.counts)
        if self.posterior is None and not 1 < n_classes < n:
            raise SampleError(
                f"{response.name!r} has {n_classes} distinct values in {n} rows. "
                "bayes_knn() needs at least two classes, and more rows than classes."
            )
        is_open = self.k_max is None or self.posterior is not None
        k_max = None if is_open else checked_k(self.k_max, n, "k_max", spare=1)
        search = NeighbourSearch(IndexOptions(space), space.coordinates(frame), response.values)
        posterior = self.posterior
        if posterior is None:
            left_out = search.apart_from_copies(copies_in(frame, search))
            posterior = Posterior(left_out, response.codes, k_max, float(self.beta_max))
        if posterior.is_cut_off and self.k_max is None:
            warn(_cut_off(posterior, n))
        classes = posterior.classes_of_points(search, response.codes)
        frame = replace(frame, responses=(response,))
        return BayesKnnFit(frame, posterior, search, classes, ratios, specification=self)


@dataclass(frozen=True, eq=False, repr=False)
class BayesKnnFit(VotingClassifier):
    """The result of `bayes_knn`.

    Attributes
    ----------
    posterior_k : Series
        The probability of each k, from 1 to the cap.
    posterior_beta : Series
        The probabilities of 512 equal cells of beta, by their midpoints. They sum to 1.
    k : int
        The most probable k.
    k_mean, beta_mean : float
        The posterior means.
    error : float
        An estimate of its misclassification rate, or mean cost, on new rows.
    """

    _posterior: Posterior
    _search: NeighbourSearch
    _classes: Ints
    _prior_ratios: Floats

    skips_missing = True  # as in `KnnFit`

    @property
    def posterior_k(self) -> pd.Series:
        """The probability of each k."""
        of_k = self._posterior.of_k
        return pd.Series(of_k.copy(), pd.RangeIndex(1, of_k.size + 1, name="k"), name="probability")

    @property
    def posterior_beta(self) -> pd.Series:
        """The probability of each of 512 equal cells of beta."""
        beta, probabilities = self._of_beta
        return pd.Series(probabilities.copy(), pd.Index(beta, name="beta"), name="probability")

    @cached_property
    def _of_beta(self) -> tuple[Floats, Floats]:
        return self._posterior.of_beta()

    @property
    def k(self) -> int:
        """The smallest of the most probable k."""
        of_k = self._posterior.of_k
        return int(np.argmax(of_k >= of_k.max() * (1 - _EVEN))) + 1

    @property
    def k_mean(self) -> float:
        """The posterior mean of k."""
        return float(self._posterior.of_k @ np.arange(1, self._posterior.of_k.size + 1))

    @property
    def beta_mean(self) -> float:
        """The posterior mean of beta."""
        return float(self._posterior.beta_mean)

    @property
    def error(self) -> float:
        """The mean loss of its `held_out` predictions, which is computed when it is first read."""
        return ClassErrors(self).mean.error

    @override
    def predict_held_out(self) -> HeldOut:
        if len(self.frame) > _MOST_ROWS_REFITTED:
            return in_folds(self, lambda _: self.tuned_specification, "with the posterior held")
        given = cast(BayesKnn, self.specification)
        most = given.k_max
        return in_folds(self, lambda rows: replace(given, k_max=most and min(most, len(rows) - 1)))

    @property
    @override
    def tuned_specification(self) -> Specification:
        return replace(cast(BayesKnn, self.specification), posterior=self._posterior)

    @override
    def predict_probabilities(self, rows: Rows) -> Floats:
        predictive = partial(self._posterior.predictive, self._search, self._classes)
        of_present = self._search.for_each_row(rows, predictive)
        probabilities = np.zeros((len(rows), len(self.frame.response.levels)))
        probabilities[:, self._posterior.classes] = of_present
        probabilities[np.isnan(of_present[:, 0])] = np.nan
        if self.given_prior is None:
            return probabilities
        probabilities *= self._prior_ratios
        totals = probabilities.sum(axis=1, keepdims=True)
        return probabilities / np.where(totals, totals, np.nan)

    @override
    def tidy(self) -> pd.DataFrame:
        """Each `k` and its posterior `probability`."""
        return self.posterior_k.reset_index()

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        kind: str = "fit",
        which: str | Sequence[str] | None = None,
        **style: Any,
    ) -> Any:
        """Draw the decision regions, or a posterior.

        Parameters
        ----------
        ax : Axes, optional
        kind : {"fit", "k", "beta", "probabilities"}
            The last is each class's against each predictor, with bands.
        which : str or list of str, optional
            The predictors to show, as in a plot of `knn`.
        **style
            For the line, or for the points over regions.
        """
        kind = checks.option("kind", kind, ("fit", "k", "beta", "probabilities"))
        if kind == "probabilities":
            return plot_fit(self, ax, most_informative(self.frame, ax, which), style)
        if kind == "fit":
            plane = ClassPlane(self.frame, which, plots.resolution(self._search.space))
            title = "Bayesian nearest neighbours"
            return plots.plot_classifier(self, plane, title, ax, style)
        (ax,) = canvas.panels(ax, 1)
        look = canvas.styled(style, color=canvas.colour(0), drawstyle="steps-mid")
        if kind == "k":
            heights = self.posterior_k
            likely = heights.index[heights > 1e-4 * heights.max()]
            heights = heights.loc[likely[0] - 2 : likely[-1] + 2]
            ax.locator_params("x", integer=True)
        else:
            heights = self.posterior_beta / np.diff(self._of_beta[0][:2])
        ax.plot(heights.index, heights.to_numpy(), **look)
        ax.fill_between(
            heights.index, heights, step="mid", color=look["color"], alpha=0.25, linewidth=0
        )
        ax.set_ylim(bottom=0)
        label = "Probability" if kind == "k" else "Density"
        canvas.label_axes(ax, kind, label, f"Posterior of {kind}")
        return ax

    def _facts(self) -> dict[str, Any]:
        cap = self._posterior.of_k.size
        bound = self._posterior.grid.largest
        return (
            self.data_facts()
            | {
                "Distance": self._search.space.description,
                "Prior": f"uniform, on k from 1 to {cap} and beta from 0 to {bound:g}",
                "k": f"mode {self.k}, mean {layout.number(self.k_mean, 3)}",
                "beta": f"mean {layout.number(self.beta_mean, 3)}",
            }
            | weighting_facts(self)
        )

    def _notes(self) -> tuple[str, ...]:
        posterior = self._posterior
        notes = []
        if posterior.near_bound > _BOUND_MATTERS:
            notes.append(
                f"The bound on beta matters: {posterior.near_bound:.0%} of the posterior is within "
                f"a fifth of beta_max={posterior.grid.largest:g}, as when some k separates the "
                "classes. A higher bound would move the probabilities nearer to 0 and 1."
            )
        if posterior.is_cut_off:
            notes.append(_cut_off(posterior, len(self.frame)))
        return tuple(notes)

    @override
    def __repr__(self) -> str:
        facts = (f"{label}: {value}" for label, value in self._facts().items())
        return "\n".join([_TITLE, *facts, *map(layout.wrapped, self._notes())])

    @override
    def report(self) -> Report:
        rows = {}
        for marginal in (self.posterior_k, self.posterior_beta):
            values = marginal.index.to_numpy(float)
            mean = marginal @ values
            quantiles = values[np.searchsorted(marginal.cumsum(), [0.025, 0.5, 0.975])]
            figures = mean, np.sqrt(marginal @ (values - mean) ** 2), *quantiles
            rows[marginal.index.name] = [float(f"{figure:.3g}") for figure in figures]
        table = pd.DataFrame(rows, ["mean", "sd", "2.5%", "50%", "97.5%"]).T
        return Report(_TITLE, self._facts(), {"Posterior": table}, self._notes())


def _cut_off(posterior: Posterior, n: int) -> str:
    return (
        f"The posterior of k has not died out by its cap, {posterior.of_k.size}, so the results "
        f"depend on that. k_max={n - 1} removes the cap, and takes longer."
    )


@public()
def bayes_knn(
    formula: str,
    data: Any = None,
    *,
    scale: bool = True,
    metric: str | Metric | Callable[[Any, Any], float] = "auto",
    k_max: int | None = None,
    beta_max: float = 50,
    prior: Any = None,
    loss: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
) -> BayesKnnFit:
    """Classify by nearest neighbours, averaging over k. None of R's standard packages has this.

    In the model of Holmes and Adams (2002), a class's probability is proportional to
    exp(beta * its proportion of the k nearest other rows). The posterior of k and beta under
    their pseudo-likelihood is summed and integrated, so nothing is random. As in `knn`, every row
    tied with the k-th votes.

    Parameters
    ----------
    formula : str
        The response is taken as classes.
    data : DataFrame or dict of columns
    scale, metric, subset, na_action
        As in `knn`.
    k_max : int, optional
        The prior on k is uniform from 1 to this. By default that is n - 1, except that from 1,000
        rows on the sum stops where the posterior has died out.
    beta_max : float
        The prior on beta is uniform from 0 to this, at most 1,000. Without a bound, the posterior
        would be improper wherever some k classifies every row correctly. The printout says when
        the bound matters.
    prior, loss
        The classes' probabilities and the costs of errors, as in `knn`. They change predictions,
        but not the posterior, which describes the training rows.
    weights : sequence of int, or a column's name, optional
        How many cases each row stands for.

    Returns
    -------
    BayesKnnFit
        With fields `posterior_k`, `posterior_beta`, `k`, `k_mean`, `beta_mean` and `error`.

    References
    ----------
    - Holmes, C. C. and Adams, N. M. (2002). A probabilistic nearest neighbour method for
      statistical pattern recognition. *Journal of the Royal Statistical Society, Series B*, 64,
      295-306.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> fit = rl.bayes_knn("Species ~ .", iris)
    >>> fit.predict(iris.iloc[[0, 70]], type="prob").round(2)
        setosa  versicolor  virginica
    0     1.00        0.00        0.0
    70    0.01        0.79        0.2
    """
    metric = as_metric(metric)
    if checks.positive("beta_max", beta_max) > _LARGEST_BETA:
        raise ValueError(f"beta_max={shown(beta_max)} is too large. Give at most {_LARGEST_BETA}.")
    frame = model_frame(
        formula, data, subset=subset, na_action=na_action, can_skip_missing=True, weights=weights
    )
    settings: dict[str, Any] = {
        "metric": metric,
        "scale": scale,
        "k_max": k_max,
        "beta_max": beta_max,
        "prior": deepcopy(prior),
        "loss": class_loss(loss, as_classes(frame.response)),
    }
    model = BayesKnn(**settings).fit(with_case_weights(frame, weights))
    recipe = partial(bayes_knn, **frame.arguments, **settings, weights=frame.kept_weights(weights))
    return replace(model, recipe=recipe)
