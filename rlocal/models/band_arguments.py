"""What the `bands` of regressions and of densities share: their arguments and their table."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Ints
from rlocal.frames.clusters import Clusters
from rlocal.frames.frame import ModelFrame
from rlocal.frames.time_order import check_time_order, other_columns


def clusters_of(frame: ModelFrame, cluster: Any, block: Any) -> Ints | None:
    """Read ``cluster=`` and ``block=``. A block is a cluster of consecutive rows."""
    if block is None:
        return None if cluster is None else Clusters.of_frame(cluster, frame).codes
    if cluster is not None:
        raise ValueError("cluster= and block= cannot be used together. Give one.")
    is_auto = block is True or (isinstance(block, str) and block == "auto")
    length = math.isqrt(len(frame)) if is_auto else checks.whole("block", block)
    order = np.argsort(frame.rows)
    others = other_columns(frame)
    others = None if others is None else others.iloc[order]
    check_time_order(frame.inputs().iloc[order], others=others)
    return np.argsort(order) // length


def band_table(columns: Any, index: pd.Index, label: str) -> pd.DataFrame:
    """From the fit, the centre and the two limits. The `label` says what they cover."""
    names = "estimate", "corrected", "lower", "upper"
    table = pd.DataFrame(dict(zip(names, columns, strict=True)), index)
    table.attrs["label"] = label
    return table
