"""Votes and averages over neighbourhoods in which every row tied with the k-th takes part.

A neighbour here is a site, which stands for `counts[site]` identical rows. Under leave-one-out,
`own[q]` is the site of query q, and counts for one row less. Otherwise it is -1.
"""

from rlocal._loops.compiler import loop, step
from rlocal._support.arrays import Floats, Ints

TIE = 1e-12  # relative; covers the rounding in a sum of squares and in the scaling


@loop
def measure(
    distances: Floats, sites: Ints, counts: Ints, own: Ints, slack: Floats, ks: Ints, sizes: Ints
) -> None:
    """How many sites each query's neighbourhood holds, for each of the rising `ks`."""
    width = sites.shape[1]
    for q in range(len(sites)):
        needed, rows, size = 0, 0, 0
        for column in range(ks.size):
            while rows < ks[column] and needed < width:
                rows += counts[sites[q, needed]] - (sites[q, needed] == own[q])
                needed += 1
            edge = distances[q, needed - 1] * (1 + TIE) + slack[q]
            while size < width and distances[q, size] <= edge:
                size += 1
            sizes[q, column] = size


@step
def _beats(
    rival: int, leader: int, votes: Floats, nearest: Floats, label_ranks: Ints, slack: float
) -> bool:
    """More votes win, then the nearer voter, then the label that sorts first."""
    if votes[rival] != votes[leader]:
        return votes[rival] > votes[leader]
    if abs(nearest[rival] - nearest[leader]) > nearest[leader] * TIE + slack:
        return nearest[rival] < nearest[leader]
    return label_ranks[rival] < label_ranks[leader]


@loop
def vote(
    distances: Floats,
    sites: Ints,
    counts: Ints,
    own: Ints,
    slack: Floats,
    sizes: Ints,
    classes: Floats,
    label_ranks: Ints,
    nearest: Floats,
    winners: Floats,
    tallies: Floats,
) -> None:
    """The winning class at each size. `tallies` start at zero and end as the last size's votes."""
    for q in range(len(sites)):
        votes, leader, seen = tallies[q], -1, 0
        for column in range(sizes.shape[1]):
            for j in range(seen, sizes[q, column]):
                site = sites[q, j]
                voters, label = counts[site] - (site == own[q]), int(classes[site])
                if voters:
                    if not votes[label]:
                        nearest[label] = distances[q, j]
                    votes[label] += voters
                    if leader < 0 or _beats(label, leader, votes, nearest, label_ranks, slack[q]):
                        leader = label
            seen, winners[q, column] = sizes[q, column], leader


@loop
def average(
    sites: Ints, counts: Ints, own: Ints, sizes: Ints, values: Floats, means: Floats, totals: Floats
) -> None:
    """The mean of each column of `values` at each size, and the number of rows behind it."""
    for q in range(len(sites)):
        for response in range(values.shape[1]):
            total, summed, seen = 0, 0.0, 0
            for column in range(sizes.shape[1]):
                for site in sites[q, seen : sizes[q, column]]:
                    rows = counts[site] - (site == own[q])
                    total += rows
                    summed += rows * values[site, response]
                seen, totals[q, column] = sizes[q, column], total
                means[q, column, response] = summed / total
