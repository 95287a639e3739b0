"""Kernel sums over every site that carries weight, threaded over the queries."""

from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.kernel_sums.sites import Moments, Request, Sites

_GAP_CODES = {"numeric": 0, "nominal": 1, "ordered": 2}
NEGLIGIBLE = 50.0  # a weight of exp(-50) cannot move a sum of a million others


def _weighting(sites: Sites, rates: Floats, cutoff: float) -> Any:
    from rlocal._loops.kernel_moments import Weighting

    kinds = np.array([_GAP_CODES[kind] for kind in sites.kinds])
    return Weighting(sites.columns, sites.counts, kinds, rates, cutoff)


def direct_moments(
    sites: Sites, rates: Floats, request: Request, cutoff: float = NEGLIGIBLE
) -> Moments:
    """The requested sums, skipping only weights under exp(-cutoff) of the largest."""
    from rlocal._loops import kernel_moments, threads

    by, found = _weighting(sites, rates, cutoff), Moments.empty(request)
    features, pairs, queries, own = request

    def add_up(block: slice) -> None:
        work = np.empty((3 + len(features), len(sites)))
        work[2] = 1
        kernel_moments.moments(
            *(by, features, pairs, queries[block], own[block]),
            work=work,
            log_scales=found.log_scales[block],
            origins=found.origins[block],
            sums=found.sums[block],
        )

    threads.for_blocks(add_up, len(queries), _cost(sites, rates, cutoff))
    return found


def gap_moments(
    sites: Sites,
    rates: Floats,
    request: Request,
    cutoff: float,
    forms: tuple[Floats, Floats, Floats],
) -> Floats:
    """For each variable, the sum over queries and sites of weight * gap * two linear forms.

    A weight's derivative in a rate is minus its gap times itself, so derivatives of local fits
    have this shape. `forms` are the features' origins and the two forms: each an intercept, then
    a slope for each feature.
    """
    from rlocal._loops import kernel_moments, threads

    by, sums = _weighting(sites, rates, cutoff), np.empty(request.queries.shape)
    origins, first, second = forms

    def add_up(block: slice) -> None:
        kernel_moments.gap_moments(
            *(by, request.features, origins[block], first[block], second[block]),
            *(request.queries[block], request.own[block]),
            work=np.empty((3, len(sites))),
            sums=sums[block],
        )

    threads.for_blocks(add_up, len(sums), _cost(sites, rates, cutoff))
    return sums.sum(axis=0)


def sites_within(sites: Sites, reach: float) -> float:
    """How many sites typically lie within `reach` above one, along the first variable."""
    first = sites.columns[0]
    probes = np.arange(0, first.size, max(first.size // 32, 1))
    return float(np.mean(np.searchsorted(first, first[probes] + reach) - probes))


def _cost(sites: Sites, rates: Floats, cutoff: float) -> float:
    is_windowed = sites.n_numeric and rates[0] > 0
    window = 2 * sites_within(sites, cutoff**0.5 / rates[0] ** 0.5) if is_windowed else len(sites)
    return 200 + window * (1 + len(rates))
