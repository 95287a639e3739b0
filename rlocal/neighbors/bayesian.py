"""``bayes_knn`` and its specification. The posterior itself is in `posterior.py`."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Ints
from rlocal._support.interface import public
from rlocal._support.messages import SampleError, shown, warn
from rlocal.distances.choice import as_metric, fit_space
from rlocal.distances.space import Metric
from rlocal.frames.formula.frame import model_frame
from rlocal.frames.frame import ModelFrame
from rlocal.losses.choice import as_classes, class_loss
from rlocal.models.case_weights import (
    class_prior,
    one_row_per_case,
    prior_ratios,
    refuse_sampling_weights,
    with_case_weights,
)
from rlocal.models.model import Specification
from rlocal.neighbors.bayesian_model import BayesKnnFit, about_cap
from rlocal.neighbors.neighbourhoods import IndexOptions, NeighbourSearch
from rlocal.neighbors.posterior import Evidence, Posterior
from rlocal.neighbors.priors import Prior, prior_of_beta, prior_of_k
from rlocal.neighbors.tuning import checked_k, copies_in

_LARGEST_BETA = 1000


@dataclass(frozen=True, eq=False)
class BayesKnn(Specification):
    """Bayesian k-NN with the settings of `bayes_knn`, and perhaps an earlier fit's `posterior`.

    With `training_sets`, the posterior is from how each set predicts the rows that it lacks.
    """

    metric: Metric | str = "auto"
    scale: bool = True
    k_max: int | None = None
    beta_max: float = 50
    posterior: Posterior | None = None
    prior: Any = None
    loss: Any = None
    prior_k: Prior | None = None
    prior_beta: Prior | None = None
    training_sets: list[Ints] | None = None

    def on_rows(self, rows: Ints) -> "BayesKnn":
        """The same for a frame of only these rows, which any training sets do not describe."""
        return replace(self, training_sets=None)

    def with_training_sets(self, sets: list[Ints]) -> "BayesKnn":
        """Leaving out single rows would favour a small k, if a row's own group predicts it."""
        return replace(self, training_sets=sets)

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
            evidence, codes = self._evidence(frame, search, response.codes), response.codes
            beta_max = float(self.beta_max)
            posterior = Posterior(evidence, codes, k_max, beta_max, self.prior_k, self.prior_beta)
        if posterior.is_cut_off and self.k_max is None:
            warn(about_cap(posterior, n))
        classes = posterior.classes_of_points(search, response.codes)
        frame = replace(frame, responses=(response,))
        given = replace(self, training_sets=None)  # they are positions in this frame alone
        return BayesKnnFit(frame, posterior, search, classes, ratios, specification=given)

    def _evidence(self, frame: ModelFrame, search: NeighbourSearch, codes: Ints) -> list[Evidence]:
        if self.training_sets is None:
            return [Evidence(search.apart_from_copies(copies_in(frame, search)), codes)]
        evidence = []
        for rows in self.training_sets:
            others = np.delete(np.arange(search.n), rows)
            among = NeighbourSearch(search.options, search.coordinates(rows), codes[rows])
            evidence.append(Evidence(among, codes[rows], search.coordinates(others), codes[others]))
        return evidence


@public()
def bayes_knn(
    formula: str,
    data: Any = None,
    *,
    scale: bool = True,
    metric: str | Metric | Callable[[Any, Any], float] = "auto",
    k_max: int | None = None,
    beta_max: float = 50,
    prior_k: Any = None,
    prior_beta: Any = None,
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
        The prior on k runs from 1 to this. By default that is n - 1, except that from 1,000
        rows on the sum stops where the posterior has died out.
    beta_max : float
        The prior on beta runs from 0 to this, at most 1,000. Without a bound, the posterior
        would be improper wherever some k classifies every row correctly. The printout says when
        the bound matters.
    prior_k : sequence, dict, function or SciPy distribution, optional
        Weights for k = 1, 2 and so on, or by k, or as a function of k. A k without one is ruled
        out. They need not sum to 1. The default is uniform.
    prior_beta : function or SciPy distribution, optional
        The density of beta, up to a constant, which is cut off at `beta_max`. The default is flat.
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
    >>> sceptic = fit.update(prior_k=lambda k: 1 / k, prior_beta=lambda beta: np.exp(-beta))
    >>> round(fit.beta_mean, 1), round(sceptic.beta_mean, 1)
    (7.0, 5.7)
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
        "prior_k": prior_of_k(prior_k),
        "prior_beta": prior_of_beta(prior_beta),
        "prior": deepcopy(prior),
        "loss": class_loss(loss, as_classes(frame.response)),
    }
    model = BayesKnn(**settings).fit(with_case_weights(frame, weights))
    recipe = partial(bayes_knn, **frame.arguments, **settings, weights=frame.kept_weights(weights))
    return replace(model, recipe=recipe)
