"""``knn`` as R's class package has it."""

from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import blocks
from rlocal._support.messages import warn_differs
from rlocal.columns.column import as_factor
from rlocal.columns.labels import Labels
from rlocal.columns.tables import paired
from rlocal.columns.vectors import check_complete
from rlocal.neighbors.matrices import query_matrix, training_matrix
from rlocal.neighbors.tuning import checked_k
from rlocal.random.stream import stream_for
from rlocal.search.choice import build_index

_ROOM_IN_R = 999
_BLOCK_CELLS = 2**22
_LONGEST_REPLAY = 10**9  # coordinates compared between two chances for Ctrl-C


def classify(
    train: Any,
    test: Any,
    cl: Any,
    k: int = 1,
    l: int = 0,  # noqa: E741
    prob: bool = False,
    use_all: bool = True,
    *,
    seed: int | None = None,
) -> Labels:
    """The form ``knn(train, test, cl, ...)``."""
    from rlocal._loops import class_votes
    from rlocal._loops.nearest import RUN, Points

    data = training_matrix("train", train)
    queries, departures = query_matrix("test", test, train, data.shape[1])
    n = len(data)
    classes = as_factor("cl", paired("cl", cl, train, n))
    check_complete("cl", classes.values)
    k, minimum = checked_k(k, n), checks.whole("l", l, minimum=0)
    prob, use_all = checks.flag("prob", prob), checks.flag("use_all", use_all)

    index, state = build_index(data, n_queries=len(queries)), stream_for(seed).state
    in_row_order = Points.of(data, np.empty(0))
    winners, shares, room = np.empty(len(queries), np.int64), np.empty(len(queries)), 0
    for block in blocks(len(queries), _BLOCK_CELLS // k):
        distances, rows = index.nearest(queries[block], min(k + 1, n), squared=True)
        has_ties = distances[:, -1] <= distances[:, k - 1] * (1 + class_votes.TOLERANCE)
        tied_share = max(has_ties.mean(), 1e-6)
        for part in blocks(len(rows), int(_LONGEST_REPLAY / (data.size * tied_share))):
            needed = class_votes.classify(
                *(in_row_order, queries[block][part], rows[part, :k], has_ties[part]),
                *(classes.codes, minimum, use_all),
                state=state,
                run=np.empty(RUN),
                distances=np.empty(n + 1),
                rows=np.empty(n + 1, np.int64),
                votes=np.empty(len(classes.levels), np.int64),
                winners=winners[block][part],
                shares=shares[block][part],
            )
            room = max(room, needed)
    if room >= _ROOM_IN_R:
        departures.append(
            "R stops here with 'too many ties in knn', as it has room for only 999 candidates, "
            "which k of 500 or more always fills. rlocal lets all the neighbours vote."
        )
    warn_differs(departures)
    return Labels.of(classes.labelled(winners), shares if prob else None)
