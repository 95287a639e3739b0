"""Reading ``prior_k=`` and ``prior_beta=``. Each gives logs, up to a constant."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.kernel_function import KernelFunction
from rlocal._support.messages import shown
from rlocal.frames.columns.vectors import as_weights

_LANDMARKS = np.array([0, 1e-9, 0.01, 0.5, 0.99, 1 - 1e-9, 1])


@dataclass(frozen=True, eq=False, repr=False)
class Prior:
    """Its `source` is a function, one of SciPy's distributions, or a Series of weights by k."""

    source: Any
    name: str

    def __repr__(self) -> str:
        return self.name

    def log(self, values: Floats | Ints) -> Floats:
        """The log of the density or probability."""
        source = self.source
        with np.errstate(divide="ignore"):
            if isinstance(source, pd.Series):
                return np.log(source.reindex(values, fill_value=0).to_numpy())
            if isinstance(source, KernelFunction):
                return np.log(source(values * 1.0))
            return source.logpmf(values) if hasattr(source, "logpmf") else source.logpdf(values)

    @property
    def landmarks(self) -> Floats:
        """Any known quantiles, so that a narrow prior cannot be overlooked."""
        return self.source.ppf(_LANDMARKS) if hasattr(self.source, "ppf") else np.empty(0)


def prior_of_k(given: Any) -> Prior | None:
    """None is the uniform prior."""
    if not pd.api.types.is_list_like(given):
        return _prior("prior_k", given, "weights for k = 1, 2 and so on, a function of k")
    values = list(given.values() if isinstance(given, Mapping) else given)
    ks: Any = range(1, len(values) + 1)
    is_numbered = isinstance(given, pd.Series) and given.index.equals(pd.RangeIndex(len(values)))
    if isinstance(given, Mapping | pd.Series) and not is_numbered:
        ks = [checks.whole("prior_k's k", k) for k in given.keys()]  # noqa: SIM118
    weights = pd.Series(as_weights("prior_k", values, len(values)), ks)
    return Prior(weights.groupby(level=0).sum(), "given weights")


def prior_of_beta(given: Any) -> Prior | None:
    """None is the uniform prior."""
    prior = _prior("prior_beta", given, "a density as a function of beta")
    if prior and hasattr(prior.source, "logpmf"):
        raise ValueError(f"prior_beta={prior} is discrete. Give a continuous distribution.")
    return prior


def _prior(argument: str, given: Any, advice: str) -> Prior | None:
    if given is None or isinstance(given, Prior):
        return given
    if hasattr(given, "dist") and hasattr(given, "ppf"):
        settings = [*map(shown, given.args), *(f"{k}={shown(v)}" for k, v in given.kwds.items())]
        name = f"{given.dist.name}({', '.join(settings)})"
        if np.shape(median := given.median()) or np.isnan(median):
            raise ValueError(f"{argument}={name} is not one distribution. Check its parameters.")
        return Prior(deepcopy(given), name)
    if not callable(given) or hasattr(given, "ppf"):
        raise TypeError(
            f"{argument}={shown(given)} cannot be used. Give {advice}, or a SciPy distribution "
            "with its parameters."
        )
    function = KernelFunction(given, argument)
    return Prior(function, f"the function {function}")
