"""Which row labels a user's statistic is given.

With the index reset, ``d[i]``, ``d.loc[i]`` and ``d.iloc[i]`` agree, and ``d.index`` can be
compared with ``i``. But labels such as years can be data. A statistic shows which it takes them
for when it is tried under other labels.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats, Ints
from rlocal._support.user_functions import agree
from rlocal.resampling.user_statistic.named_rows import NamedRows
from rlocal.resampling.user_statistic.row_origins import Table, all_occur_in, could_be_positions
from rlocal.resampling.user_statistic.trials import Trials

_REMEDY = (
    "Pass data.reset_index() to make the labels a column, or data.reset_index(drop=True) to drop "
    "them, and make any other values that the statistic uses columns of the data."
)
_UNCLEAR = (
    "The statistic uses a Series or table that has the data's row labels in another order or "
    f"among others, so it is unclear how their rows pair up. {_REMEDY}"
)


def own_labels(data: Any) -> pd.Index | None:
    """The data's row labels, unless they are only positions."""
    is_labelled = isinstance(data, Table) and not data.index.equals(pd.RangeIndex(len(data)))
    return data.index if is_labelled else None


def uses_labels(
    function: Callable[..., Any],
    data: Table,
    arguments: tuple[Any, ...] = (),
    takes_positions: bool = False,
) -> bool:
    """Whether ``function(data, *arguments)`` needs the data's own row labels."""
    trials, labels = Trials(function, data, arguments), data.index
    positions = pd.RangeIndex(len(data))
    own, named_in_own = trials.under(labels), trials.named
    reset, named_in_reset = trials.under(positions), trials.named
    sharing = trials.shared_labels()
    if agree(own, reset) and all_occur_in(positions, labels):
        own = trials.under(labels, is_watched=False)  # here w[i] can also be read by label
    if not (agree(own, reset) or own is reset is None):
        if reset is not None and not agree(reset, trials.under(positions)):
            # It is random in a way that cannot be repeated, so only a failure shows anything.
            if own is not None and trials.under("row " + positions.astype(str)) is None:
                raise ValueError(
                    f"The statistic reads the row labels, which could be positions. {_REMEDY}"
                )
            return False
        if _names_labels(trials, named_in_own, named_in_reset, own, reset, takes_positions):
            return True
        if _are_data(trials, own, reset, sharing):
            return True
    may_be_ids = labels.name is not None and all_occur_in(positions, labels)
    if not (takes_positions and labels.is_unique and (sharing or may_be_ids)):
        return False
    return _finds_rows_elsewhere(trials, may_be_ids)


def _names_labels(
    trials: Trials,
    in_own: NamedRows,
    in_reset: NamedRows,
    own: Floats | None,
    reset: Floats | None,
    takes_positions: bool,
) -> bool:
    """Whether a few fixed numbers, as in ``d.loc[30]``, are labels and not positions."""
    labels, n = in_own.labels, len(in_own.labels)
    is_loop_over_rows = len(in_reset.numbers) > max(n // 2, 2)
    if is_loop_over_rows or not (labels.is_unique and labels.dtype.kind in "iuf"):
        return False
    numbers = in_own.numbers & in_reset.numbers
    moved = {j for j in numbers if j in labels and labels.get_loc(j) != j}
    fixed = _fixed(numbers, trials, takes_positions) if moved else numbers
    moved &= fixed
    are_row_numbers = _are_old_row_numbers(labels)
    if not moved or (are_row_numbers and len(fixed) > 1 and fixed == set(range(len(fixed)))):
        return False
    is_plain = in_own.as_labels.isdisjoint(moved)  # d.x[0], which R reads as a position
    if all_occur_in(pd.RangeIndex(n), labels):  # the rows were sorted
        if labels.name is None and is_plain:
            return False
    elif own is None or (are_row_numbers and is_plain and moved == {n - 1}):
        return False
    elif fixed == numbers:
        counts_from_one = labels.equals(pd.RangeIndex(1, n + 1)) and n - 1 not in moved
        are_labels = in_own.as_labels >= moved and (counts_from_one or not are_row_numbers)
        if are_labels or reset is None:
            return True
    raise ValueError(
        f"The statistic picks row {min(moved)}, which is one row's label and another's position. "
        "Write .iloc[...] for the position, or find that row before the statistic, outside it."
    )


def _fixed(numbers: set[int], trials: Trials, takes_positions: bool) -> set[int]:
    """Those that do not come from the resample, or from a search of the rows, as positions do."""
    n = len(trials.data)
    for step in (0, 1):
        arguments = trials.arguments
        if takes_positions:  # only the even rows, and then only the odd
            arguments = tuple((each // 2 * 2 + step) % (n - n % 2 or 1) for each in arguments)
        other = Trials(trials.function, trials.data.take(np.roll(np.arange(n), step)), arguments)
        if other.under(pd.RangeIndex(n)) is not None:
            numbers = numbers & other.named.numbers
    return numbers


def _are_old_row_numbers(labels: pd.Index) -> bool:
    """Whether they look as sorting, filtering or counting from 1 leaves them, unlike ages."""
    if labels.name is not None or labels.dtype.kind == "f":
        return False
    return labels.min() <= 1 or np.unique(np.diff(labels)).size > 1


def _are_data(
    trials: Trials, own: Floats | None, reset: Floats | None, sharing: list[pd.Index]
) -> bool:
    """The labels matter. If they only serve as positions, then all that are none act alike."""
    labels = trials.data.index
    is_ambiguous = could_be_positions(labels)
    if own is not None and is_ambiguous and not all(map(labels.equals, sharing)):
        raise ValueError(_UNCLEAR)
    if _are_stacked(labels) and not trials.groups_by_labels:
        labels = labels + np.arange(len(labels)) / (2 * len(labels))  # their repeats mean nothing
    apart = labels - labels.min() + len(labels) if is_ambiguous else labels
    first = trials.under(apart) if is_ambiguous else own
    if first is None:
        # It looks them up in another table, or in an array of the rows that these were among.
        is_in_array = isinstance(trials.error, IndexError) and np.any(labels >= len(labels))
        are_data = own is not None and bool(sharing or is_in_array)
    else:
        are_data = reset is None or not agree(first, trials.under(_scrambled(apart)))
        if is_ambiguous and not are_data:  # a threshold, such as an age, may lie below all those
            between = trials.under(labels + 0.25)
            are_data = between is not None and not agree(first, between)
    if are_data and not trials.data.index.is_unique:
        raise ValueError(f"The statistic depends on the data's row labels, which repeat. {_REMEDY}")
    return are_data


def _finds_rows_elsewhere(trials: Trials, may_be_ids: bool) -> bool:
    """Whether it looks a resample's labels up in another table, as for the out-of-bag rows.

    What it means is then its value when that table is renumbered along with the data.
    """
    labels, (rows, *further) = trials.data.index, trials.arguments
    positions = pd.RangeIndex(len(labels))
    resample: Ints = np.random.default_rng(0).choice(rows, rows.size)
    trials = Trials(trials.function, trials.data, (resample, *further))
    own, reset = trials.under(labels), trials.under(positions)
    if agree(own, reset) or own is reset is None:
        return False
    meant = trials.under(positions, renumbers_others=True)
    if meant is None or agree(reset, meant):
        if may_be_ids and own is not None and agree(reset, trials.under(positions)):
            raise ValueError(
                f"The statistic reads the row labels {labels.name!r}, which are the row numbers in "
                f"another order, so either could be meant. {_REMEDY}"
            )
        return False
    is_same_order = all(map(labels.equals, trials.shared_labels()))
    if agree(own, meant) and (is_same_order or not could_be_positions(labels)):
        return True
    raise ValueError(_UNCLEAR)


def _are_stacked(labels: pd.Index) -> bool:
    """Whether they are the row numbers of several tables, as ``pd.concat`` leaves them."""
    if labels.is_unique or labels.name is not None or not could_be_positions(labels):
        return False
    steps = np.diff(labels)
    return bool(steps.all() and np.mean(steps > 0) > 0.5)


def _scrambled(labels: pd.Index) -> pd.Index:
    """Other labels of the same kind, in another order and, if they have a scale, further apart."""
    order = np.random.default_rng(0).permutation(len(labels))
    if labels.dtype.kind in "iufmM":
        return (labels + (labels - labels.min()))[order]
    return labels[order]
