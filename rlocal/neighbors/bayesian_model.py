"""The model that ``bayes_knn`` returns: its predictions, printout and plots."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.class_report import ClassErrors, weighting_facts
from rlocal.models.held_out import HeldOut, in_folds
from rlocal.models.model import Specification
from rlocal.models.report import Report
from rlocal.neighbors import plots
from rlocal.neighbors.neighbourhoods import NeighbourSearch
from rlocal.neighbors.posterior import Posterior
from rlocal.neighbors.voting import VotingClassifier
from rlocal.plots.class_plane import ClassPlane
from rlocal.plots.informative import most_informative
from rlocal.regression.banded_plots import plot_fit

if TYPE_CHECKING:
    from rlocal.neighbors.bayesian import BayesKnn

_TITLE = "Bayesian nearest neighbor classification model"
_BOUND_MATTERS = 0.01  # of the posterior, in the top fifth of beta's range
_MOST_ROWS_REFITTED = 2000  # with more, one fold hardly moves the posterior of two numbers
_EVEN = 1e-9  # probabilities this close are a tie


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
        given = cast("BayesKnn", self.specification)
        if len(self.frame) > _MOST_ROWS_REFITTED:
            return in_folds(self, lambda _: self.tuned_specification, "with the posterior held")
        most = given.k_max
        return in_folds(self, lambda rows: replace(given, k_max=most and min(most, len(rows) - 1)))

    @property
    @override
    def tuned_specification(self) -> Specification:
        return replace(cast("BayesKnn", self.specification), posterior=self._posterior)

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
        if kind == "k":
            return plots.plot_posterior(self.posterior_k, ax, style)
        return plots.plot_posterior(self.posterior_beta, ax, style)

    def _facts(self) -> dict[str, Any]:
        cap = self._posterior.of_k.size
        bound = self._posterior.grid.largest
        of_k, of_beta = self._posterior.prior_k, self._posterior.prior_beta
        prior = f"uniform, on k from 1 to {cap} and beta from 0 to {bound:g}"
        if of_k or of_beta:
            prior = (
                f"{of_k or 'uniform'} on k from 1 to {cap}; "
                f"{of_beta or 'uniform'} on beta from 0 to {bound:g}"
            )
        return (
            self.data_facts()
            | {
                "Distance": self._search.space.description,
                "Prior": prior,
                "k": f"mode {self.k}, mean {layout.number(self.k_mean, 3)}",
                "beta": f"mean {layout.number(self.beta_mean, 3)}",
            }
            | ({"Left out": "whole groups"} if self._posterior.is_by_groups else {})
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
            notes.append(about_cap(posterior, len(self.frame)))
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


def about_cap(posterior: Posterior, n: int) -> str:
    """What to say where the posterior of k is cut off."""
    return (
        f"The posterior of k has not died out by its cap, {posterior.of_k.size}, so the results "
        f"depend on that. k_max={n - 1} removes the cap, and takes longer."
    )
