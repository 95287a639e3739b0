"""Venkatraman's test as ``roc_test`` makes it, and where R's is wrong."""

from collections.abc import Sequence

import numpy as np

from rlocal._support import checks
from rlocal._support.findings import Findings
from rlocal._support.progress import progress
from rlocal.evaluation.roc_permutations import (
    PairedRanks,
    UnpairedRanks,
    distinct_ranks,
    order_within_ties,
)
from rlocal.ports.proc.curve_fit import RocFit
from rlocal.random.stream import Stream

_MOST_ORDER = 3  # standard errors
_DIRECTIONS = (
    "R's Venkatraman test ignores the curves' directions, so it compares one with the mirror image "
    "of the other. rlocal compares the curves as they are."
)
_SORTED_TIES = (
    "R breaks tied scores by the order of the rows, which here follows the classes, so it tests "
    "other curves than these. rlocal breaks them at random."
)
_UNEQUAL_SAMPLES = (
    "The samples differ in their numbers of cases or controls. R's Venkatraman test then exchanges "
    "ranks that are on different scales, so its p-value is off, and its statistic can "
    "depend on which curve comes first. rlocal exchanges quantiles, which are on one scale."
)


def venkatraman(
    curves: Sequence[RocFit], are_paired: bool, count: int, ties_method: str, stream: Stream
) -> tuple[float, float, Findings]:
    """The statistic, and the share of `count` permutations that give at least as much."""
    if not all(curve.is_plain for curve in curves):
        raise ValueError(
            "method='venkatraman' is not for a partial area or a smoothed curve. Use 'bootstrap'."
        )
    count = checks.whole("boot_n", count, 1, 10**7)
    others = ("average", "last", "max", "min")
    is_random = checks.option("ties_method", ties_method, ("first", "random"), others) == "random"
    sign = 1 if curves[0].direction == "<" else -1  # R ranks the scores as they were given
    are_cases = [curve.outcomes[curve.is_used] == 1 for curve in curves]
    scores = [sign * curve.scores[curve.is_used] for curve in curves]
    is_sorted = not is_random and any(
        abs(z) > _MOST_ORDER for z in map(order_within_ties, are_cases, scores)
    )
    ranks = [distinct_ranks(each, stream if is_random or is_sorted else None) for each in scores]
    test = PairedRanks(are_cases[0], ranks) if are_paired else UnpairedRanks(are_cases, ranks)
    values = np.empty(count)
    with progress(count, "Permutations", "permutation") as bar:
        for j in range(count):
            values[j] = test.permuted(stream)
            if is_random:  # R draws for ties once more, though none is left
                stream.uniforms(sum(map(len, ranks)))
            bar.update()
    causes = {
        _DIRECTIONS: curves[0].direction != curves[1].direction,
        _SORTED_TIES: is_sorted,
        _UNEQUAL_SAMPLES: len({(curve.n_cases, curve.n_controls) for curve in curves}) > 1,
    }
    p = float(np.mean(values >= test.statistic - 1e-12))
    return test.statistic, p, tuple(filter(causes.get, causes))
