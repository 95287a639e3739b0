r"""The families and links of generalised linear models.

Notes
-----
A response with the mean :math:`\mu` and the weight :math:`w` has the variance
:math:`\phi V(\mu) / w`, and the link :math:`g` makes :math:`\eta = g(\mu)` linear in the
predictors. A row's deviance is :math:`2 w \int_\mu^y (y - t) / V(t) \, dt`.

References
----------
- McCullagh, P. and Nelder, J. A. (1989). Generalized Linear Models, 2nd edition. Chapman and Hall.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import EPSILON, Bools, Floats
from rlocal._support.messages import shown

Curve = Callable[[Floats], Floats]


def _special() -> Any:
    from scipy import special

    return special


def _inside(probabilities: Floats) -> Floats:
    return probabilities.clip(EPSILON, 1 - EPSILON)


@dataclass(frozen=True, repr=False)
class Link:
    """A function of the mean, its inverse, and the inverse's slope."""

    name: str
    of: Curve
    inverse: Curve
    slope: Curve

    def __reduce__(self) -> tuple[Any, ...]:
        if LINKS.get(self.name) is self:
            return _link, (self.name,)
        return Link, (self.name, self.of, self.inverse, self.slope)


def _link(name: str) -> Link:
    return LINKS[name]


def _exponential(eta: Floats) -> Floats:
    return np.exp(eta).clip(min=EPSILON)


_LINKS = (
    Link("identity", np.positive, np.positive, np.ones_like),
    Link("log", np.log, _exponential, _exponential),
    Link("inverse", np.reciprocal, np.reciprocal, lambda eta: -1 / eta**2),
    Link("sqrt", np.sqrt, lambda eta: np.where(eta > 0, eta**2, np.nan), lambda eta: 2 * eta),
    Link("1/mu^2", lambda mu: mu**-2, lambda eta: eta**-0.5, lambda eta: -0.5 * eta**-1.5),
    Link(
        "logit",
        lambda mu: np.log(mu / (1 - mu)),
        lambda eta: _inside(1 / (1 + np.exp(-eta))),
        lambda eta: (0.25 / np.cosh(eta / 2) ** 2).clip(min=EPSILON),
    ),
    Link(
        "probit",
        lambda mu: _special().ndtri(mu),
        lambda eta: _inside(_special().ndtr(eta)),
        lambda eta: (np.exp(-(eta**2) / 2) / np.sqrt(2 * np.pi)).clip(min=EPSILON),
    ),
    Link(
        "cauchit",
        lambda mu: np.tan(np.pi * (mu - 0.5)),
        lambda eta: _inside(np.arctan2(1, -eta) / np.pi),
        lambda eta: (1 / (np.pi * (1 + eta**2))).clip(min=EPSILON),
    ),
    Link(
        "cloglog",
        lambda mu: np.log(-np.log1p(-mu)),
        lambda eta: _inside(-np.expm1(-np.exp(eta))),
        lambda eta: _exponential(eta - np.exp(eta)),
    ),
)
LINKS = {link.name: link for link in _LINKS}


@dataclass(frozen=True, repr=False)
class Family:
    """A distribution with a link. This one is the Gaussian, and subclasses are the others."""

    name: str
    link: Link

    title = "Gaussian"
    limits = (-np.inf, np.inf)  # of a mean
    has_unit_dispersion = False
    reaches_limits = True  # whether a response can lie at one

    def __repr__(self) -> str:
        return f"{self.name}({self.link.name})"

    @property
    def is_quasi(self) -> bool:
        """Whether it states only the variance, and so has no likelihood."""
        return self.name.startswith("quasi")

    @property
    def estimates_dispersion(self) -> bool:
        """Whether the variance has a free scale."""
        return self.is_quasi or not self.has_unit_dispersion

    def allows_mean(self, mu: Floats) -> Bools:
        """Which values can be means."""
        return (mu > self.limits[0]) & (mu < self.limits[1])

    def allows_response(self, y: Floats) -> Bools:
        """Which values can be responses."""
        return self.allows_mean(y) | (np.isin(y, self.limits) & self.reaches_limits)

    def start(self, y: Floats, weights: Floats) -> Floats:
        """The means from which a fit starts."""
        return y

    def variance(self, mu: Floats) -> Floats:
        """The variance function."""
        return np.ones_like(mu)

    def deviances(self, y: Floats, mu: Floats) -> Floats:
        """Each row's deviance at a weight of 1."""
        return (y - mu) ** 2

    def log_likelihood(self, y: Floats, mu: Floats, weights: Floats, trials: Floats) -> float:
        """For rows of positive weight, with any dispersion set to the mean deviance."""
        dispersion = weights @ self.deviances(y, mu) / len(y)
        return float(-0.5 * np.sum(np.log(2 * np.pi * dispersion / weights) + 1))


def _times_log(y: Floats, x: Floats) -> Floats:
    """The product y log x, which is 0 where y is."""
    return y * np.log(np.where(y > 0, x, 1))


class Binomial(Family):
    """The proportion of successes in some trials."""

    title, limits, has_unit_dispersion = "Binomial", (0, 1), True

    @override
    def start(self, y: Floats, weights: Floats) -> Floats:
        return (weights * y + 0.5) / (weights + 1)

    @override
    def variance(self, mu: Floats) -> Floats:
        return mu * (1 - mu)

    @override
    def deviances(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (_times_log(y, y / mu) + _times_log(1 - y, (1 - y) / (1 - mu)))

    @override
    def log_likelihood(self, y: Floats, mu: Floats, weights: Floats, trials: Floats) -> float:
        n, k = trials.round(), (trials * y).round()
        choices = -np.log1p(n) - _special().betaln(k + 1, n - k + 1)
        return float(weights / trials @ (choices + _times_log(k, mu) + _times_log(n - k, 1 - mu)))


class Poisson(Family):
    """Counts."""

    title, limits, has_unit_dispersion = "Poisson", (0, np.inf), True

    @override
    def start(self, y: Floats, weights: Floats) -> Floats:
        return y + 0.1

    @override
    def variance(self, mu: Floats) -> Floats:
        return mu

    @override
    def deviances(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (_times_log(y, y / mu) - (y - mu))

    @override
    def log_likelihood(self, y: Floats, mu: Floats, weights: Floats, trials: Floats) -> float:
        logs = _times_log(y, mu) - mu - _special().gammaln(y + 1)
        return float(weights @ logs) if np.allclose(y, y.round(), 1e-7, 1e-7) else -np.inf


class Gamma(Family):
    """Positive values with a constant coefficient of variation."""

    title, limits, reaches_limits = "Gamma", (0, np.inf), False

    @override
    def variance(self, mu: Floats) -> Floats:
        return mu**2

    @override
    def deviances(self, y: Floats, mu: Floats) -> Floats:
        return 2 * ((y - mu) / mu - np.log(y / mu))

    @override
    def log_likelihood(self, y: Floats, mu: Floats, weights: Floats, trials: Floats) -> float:
        shape = weights.sum() / (weights @ self.deviances(y, mu))
        scaled = shape * y / mu
        return float(
            weights @ (shape * np.log(scaled) - scaled - np.log(y) - _special().gammaln(shape))
        )


class InverseGaussian(Family):
    """Positive values whose variance is as the cube of their mean."""

    title, limits, reaches_limits = "InverseGaussian", (0, np.inf), False

    @override
    def variance(self, mu: Floats) -> Floats:
        return mu**3

    @override
    def deviances(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2 / (y * mu**2)

    @override
    def log_likelihood(self, y: Floats, mu: Floats, weights: Floats, trials: Floats) -> float:
        dispersion = weights @ self.deviances(y, mu) / weights.sum()
        return float(-0.5 * weights @ (np.log(2 * np.pi * dispersion * y**3) + 1))


@dataclass(frozen=True, repr=False)
class OfStatsmodels(Poisson):
    """One that only statsmodels has: the negative binomial or the Tweedie."""

    original: Any

    title = "given"

    @property
    @override
    def estimates_dispersion(self) -> bool:
        return self.name != "NegativeBinomial"

    @override
    def variance(self, mu: Floats) -> Floats:
        return self.original.variance(mu)

    @override
    def deviances(self, y: Floats, mu: Floats) -> Floats:
        return self.original.resid_dev(y, mu) ** 2

    @override
    def log_likelihood(self, y: Floats, mu: Floats, weights: Floats, trials: Floats) -> float:
        return np.nan if self.estimates_dispersion else weights @ self.original.loglike_obs(y, mu)


_FAMILIES = (
    Family("gaussian", LINKS["identity"]),
    Binomial("binomial", LINKS["logit"]),
    Poisson("poisson", LINKS["log"]),
    Gamma("Gamma", LINKS["inverse"]),
    InverseGaussian("inverse.gaussian", LINKS["1/mu^2"]),
    Binomial("quasibinomial", LINKS["logit"]),
    Poisson("quasipoisson", LINKS["log"]),
)
FAMILIES = {family.name: family for family in _FAMILIES}
GAUSSIAN = FAMILIES["gaussian"]
_WITH_LINK = re.compile(r"""\s*([\w.]+)\s*\(\s*(?:link\s*=\s*)?["']?(.*?)["']?\s*\)\s*""")
_STATSMODELS_LINKS = {"inversepower": "inverse", "inversesquared": "1/mu^2", "cauchy": "cauchit"}


def read_family(family: Any, link: str | None = None) -> Family:
    """Read a name, text such as "binomial(probit)", or one of statsmodels' families."""
    if isinstance(family, str):
        if called := _WITH_LINK.fullmatch(family):
            family, link = called[1], link or called[2] or None
        name = {"gamma": "Gamma", "inverse_gaussian": "inverse.gaussian"}.get(family, family)
        family = FAMILIES[checks.option("family", name, FAMILIES, ["quasi"])]
    elif not isinstance(family, Family):
        family = _from_statsmodels(family)
    return (
        family if link is None else replace(family, link=LINKS[checks.option("link", link, LINKS)])
    )


def _from_statsmodels(given: Any) -> Family:
    from statsmodels.genmod import families

    given = given() if isinstance(given, type) else given
    if not isinstance(given, families.Family):
        raise TypeError(
            f"family={shown(given)} cannot be used. Give a name such as 'binomial', or one of "
            "statsmodels' families."
        )
    theirs, kind = given.link, type(given).__name__
    name = type(theirs).__name__.lower()
    link = LINKS.get(_STATSMODELS_LINKS.get(name, name))
    link = link or Link(name, theirs, theirs.inverse, theirs.inverse_deriv)
    own = next((family for family in _FAMILIES if family.title == kind), None)
    return replace(own, link=link) if own else OfStatsmodels(kind, link, given)
