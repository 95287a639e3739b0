"""Slow, literal versions of the definitions, and a table with many ties to try them on."""

import numpy as np
import pandas as pd
from scipy.stats import norm

TIE = 1e-9


def tied_table(rng, n=70):
    return pd.DataFrame({
        "a": rng.integers(6, size=n) / 10, "b": rng.integers(5, size=n) * 3.0,
        "f": rng.choice(list("uv"), n), "label": rng.choice(list("cab"), n),
        "number": rng.normal(size=n).round(1),
    })  # fmt: skip


def scaled_distances(table, columns=("a", "b")):
    points = (table[list(columns)] / table[list(columns)].std()).to_numpy()
    return np.linalg.norm(points[:, None] - points, axis=2)


def weights(distances, k=None, kernel="rectangular", radius=None, dimension=2):
    """One weight for each row. Rows that tie share the weights of their places."""
    ordered = np.sort(distances)
    inside = distances <= (ordered[k - 1] if k else radius) + TIE
    window = ordered[min(k, ordered.size - 1)] if k else radius
    k = k or max(inside.sum(), 1)
    v = np.clip(distances / window if window > TIE else 0 * distances, 1e-6, 1 - 1e-6)
    i, q = np.arange(1, ordered.size + 1), dimension
    steps = i ** (1 + 2 / q) - (i - 1) ** (1 + 2 / q)
    by_place = {"rank": k + 1 - i, "optimal": (1 + q / 2 - q * steps / (2 * k ** (2 / q))) / k}
    if kernel in by_place:
        places = by_place[kernel] * (i <= k)
        return inside * np.array([places[abs(ordered - d) <= TIE].mean() for d in distances])
    return inside * {
        "rectangular": 1.0, "triangular": 1 - v, "epanechnikov": 1 - v**2,
        "biweight": (1 - v**2) ** 2, "triweight": (1 - v**2) ** 3, "cos": np.cos(np.pi * v / 2),
        "inv": 1 / v, "gaussian": np.exp(-((v * norm.ppf(1 / (2 * k + 2))) ** 2) / 2),
    }[kernel]  # fmt: skip


def best_label(distances, y, w, cost=lambda truth, guess: truth != guess):
    """The least expected cost; then the nearest voter; then the first label."""
    if not w.any():
        return np.nan
    risks = {z: sum(each * cost(t, z) for t, each in zip(y, w, strict=True)) for z in "abc"}
    best = [z for z, risk in risks.items() if risk <= min(risks.values()) + 1e-10 * w.sum()]
    return min(best, key=lambda z: round(distances[(y == z) & (w > 0)].min(initial=np.inf), 9))


def best_quantile(y, w, tau):
    """The middle of all the values with the least pinball loss."""
    if not w.any():
        return np.nan
    y, w = y[w > 0], w[w > 0] / w.sum()
    best = [z for z in y if w[y < z].sum() <= tau + 1e-10 and w[y > z].sum() <= 1 - tau + 1e-10]
    return (min(best) + max(best)) / 2


def predictions(distances, y, decide, leave_out=False, **size):
    """``decide(distances, y, weights)`` for each row of a matrix of distances."""
    found = []
    for i, row in enumerate(distances):
        others = np.arange(y.size) != (i if leave_out else -1)
        found.append(decide(row[others], y[others], weights(row[others], **size)))
    return np.array(found, object if y.dtype.kind != "f" else float)
