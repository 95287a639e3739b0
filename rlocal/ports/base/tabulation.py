"""R's ``table``."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Ints
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal.frames.columns.column import Column, as_factor
from rlocal.frames.columns.levels import match_labels
from rlocal.frames.columns.tables import as_series, as_table, has_names

_MOST_CELLS = 10**8
_WORTH_THREADS = 10**5


@public()
def table(
    *variables: Any,
    exclude: Any = np.nan,
    useNA: str | None = None,
    dnn: Sequence[str] | None = None,
    deparse_level: int = 1,
    **named: Any,
) -> pd.Series | pd.DataFrame:
    """Count the combinations of some variables, like R's ``table``.

    Values are paired by position, whatever their index. Unused levels keep their zeros.

    Parameters
    ----------
    *variables, **named : sequences of equal length, or one DataFrame
        The variables to count.
    exclude : label, sequence of labels or None
        Levels to leave out of every variable. None is R's ``NULL``, which leaves out nothing.
    useNA : {"no", "ifany", "always"}, optional
        Whether missing values get a row or column. By default "no" if `exclude` has a missing
        value, and otherwise "ifany".
    dnn : sequence of str, optional
        A name for each variable.
    deparse_level : {0, 1, 2}
        Without `dnn`, a variable is named by its keyword, or else as its Series is. With 0, only
        keywords and a DataFrame's columns give names.

    Returns
    -------
    DataFrame for two variables, otherwise Series

    Examples
    --------
    >>> rl.table(predicted=["a", "b", "b"], truth=["a", "a", "b"])
    truth      a  b
    predicted
    a          1  0
    b          1  1
    """
    excluded = as_factor("exclude", [] if exclude is None else exclude)
    excludes_missing = (excluded.codes < 0).any()
    if useNA is None:
        useNA = "no" if excludes_missing else "ifany"
    use_missing = checks.option("useNA", useNA, ("no", "ifany", "always"))
    keeps_names = checks.whole("deparse_level", deparse_level, 0, 2) > 0
    if len(variables) == 1 and has_names(variables[0]):
        keeps_names |= not isinstance(variables[0], pd.Series)
        variables = tuple(values for _, values in as_table("x", variables[0]).items())
    vectors = [as_series("Each variable", values) for values in (*variables, *named.values())]
    names = [
        *(vector.name if keeps_names else None for vector in vectors[: len(variables)]),
        *named,
    ]
    lengths = [len(vector) for vector in vectors]
    if len(set(lengths)) != 1:
        raise ValueError(f"The variables have lengths {lengths}. Give some, all of one length.")
    if dnn is not None:
        names = [dnn] if isinstance(dnn, str) else list(dnn)
    if len(names) != len(vectors):
        raise ValueError(f"dnn={dnn!r} must have one name for each of {len(vectors)} variables.")

    codes = []
    margins = []
    for name, factor in zip(names, _as_factors(names, vectors), strict=True):
        code, levels = _counted_levels(factor, excluded, use_missing)
        codes.append(code)
        margins.append(pd.Index(levels, name=name, tupleize_cols=False))
    shape = tuple(map(len, margins))
    remedy = "Group continuous variables first, with pandas.cut"
    check_size(math.prod(shape), f"A table of shape {shape} has {{}} cells", remedy, _MOST_CELLS)
    cells = codes[0]
    for code, size in zip(codes[1:], shape[1:], strict=True):
        cells = cells * size + code
    if any(code.min(initial=0) < 0 for code in codes):
        cells = cells[np.min(codes, axis=0) >= 0]
    counts = np.bincount(cells, minlength=math.prod(shape))
    if len(margins) == 2:
        return pd.DataFrame(counts.reshape(shape), *margins)
    index = margins[0] if len(margins) == 1 else pd.MultiIndex.from_product(margins)
    return pd.Series(counts, index, name="count")


def _counted_levels(factor: Column, excluded: Column, use_missing: str) -> tuple[Ints, list[Any]]:
    """The levels that get a margin, and each row's position among them, or -1."""
    codes, levels = factor.codes, list(factor.levels)
    is_kept = match_labels(factor.levels, excluded.levels) < 0
    shows_missing = use_missing == "always" or (use_missing == "ifany" and (codes < 0).any())
    if is_kept.all() and not shows_missing:
        return codes, levels
    positions = np.where(is_kept, is_kept.cumsum() - 1, -1)
    levels = list(compress(levels, is_kept))
    if shows_missing:
        return np.append(positions, len(levels))[codes], [*levels, np.nan]
    return np.append(positions, -1)[codes], levels


def _as_factors(names: list[Any], vectors: list[pd.Series]) -> list[Column]:
    pairs = [(str(name), vector) for name, vector in zip(names, vectors, strict=True)]
    if len(vectors[0]) < _WORTH_THREADS:
        return [as_factor(*pair) for pair in pairs]
    from rlocal._engine.loops.threads import mapped

    return mapped(lambda pair: as_factor(*pair), pairs)
