"""Plots of replicates and of intervals."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import Column
from rlocal.plots import canvas

_MOST_BARS = 60


def _finite(t: Floats, name: str) -> Floats:
    finite = np.sort(t[np.isfinite(t)])
    if finite.size < 2:
        raise ValueError(f"{name!r} has fewer than two finite replicates, so none can be drawn.")
    return finite


def _quantity(name: str, time: Column | None) -> Any:
    """What an axis shows: a number, or days that stand for a `time`."""
    return canvas.named(time, name) if time else name


def plot_ecdf(
    t0: float, t: Floats, name: str, ax: Any, style: dict[str, Any], time: Column | None
) -> Any:
    """The proportion of the replicates up to each value. Infinite ones keep it from 0 or from 1."""
    finite = _finite(t, name)
    (ax,) = canvas.panels(ax, 1)
    proportions = (np.sum(t == -np.inf) + np.arange(finite.size + 1)) / np.sum(~np.isnan(t))
    look = canvas.styled(style, color=canvas.colour(0), linewidth=2)
    ax.step(np.append(finite[0], finite), proportions, where="post", **look)
    if np.isfinite(t0):
        ax.axvline(t0, color="black", linestyle="--")
    ax.set_ylim(-0.03, 1.03)
    title = "Distribution of the replicates"
    canvas.label_axes(ax, _quantity(f"{name}*", time), "Proportion of the replicates", title)
    return ax


def _histogram(
    ax: Any,
    t0: float,
    t: Floats,
    name: str,
    title: str,
    style: dict[str, Any],
    time: Column | None = None,
) -> None:
    finite = _finite(t, name)
    bars = {"bins": min(max(finite.size // 25, 10), 40), "density": True, "color": canvas.colour(0)}
    if np.ptp(finite) <= 1e-13 * abs(finite[0]):  # too narrow to cut into bins
        bars["range"] = finite[0] + np.array([-0.5, 0.5]) * (abs(finite[0]) or 1)
    is_narrow = abs(t0 - finite.mean()) > 2 * np.ptp(finite)  # edges would then hide the bars
    ax.hist(
        finite, **canvas.styled(style, edgecolor="white", linewidth=0 if is_narrow else 0.5, **bars)
    )
    if np.isfinite(t0):
        ax.axvline(t0, color="black", linestyle="--")
    left_out = f" ({t.size - finite.size} not finite)" if finite.size < t.size else ""
    density = canvas.per_unit("Density", time) if time else "Density"
    canvas.label_axes(ax, _quantity(f"{name}*", time), density, f"{title}{left_out}")


def plot_test(t0: float, t: Floats, name: str, title: str, ax: Any, style: dict[str, Any]) -> Any:
    """The replicates under a null hypothesis, and where the data's statistic falls among them."""
    (ax,) = canvas.panels(ax, 1)
    _histogram(ax, t0, t, name, title, style)
    if np.isfinite(t0):
        canvas.legend(ax, [ax.patches[-1], ax.lines[-1]], ["under the null", "observed"])
    return ax


def plot_replicates(
    t0: float, t: Floats, name: str, ax: Any, style: dict[str, Any], time: Column | None = None
) -> Any:
    """A histogram and a normal quantile plot of the finite replicates."""
    finite = _finite(t, name)
    axes = canvas.panels(ax, 2 if ax is None else min(np.size(ax), 2))
    _histogram(axes[0], t0, t, name, "Histogram of the replicates", style, time)
    for right in axes[1:]:
        ranks = np.unique(np.linspace(0, finite.size - 1, 5000).round().astype(int))
        z = np.array([NormalDist().inv_cdf((rank + 1) / (finite.size + 1)) for rank in ranks])
        right.plot(z, finite[ranks], ".", color=style.get("color", canvas.colour(0)), markersize=4)
        right.plot(z, finite.mean() + finite.std(ddof=1) * z, color="black", linestyle="--")
        canvas.label_axes(right, "Quantiles of Standard Normal", _quantity(f"{name}*", time))
    return canvas.returned(axes)


def _bars(ax: Any, table: pd.DataFrame, reference: float, style: dict[str, Any]) -> Any:
    """One for each row of `lower` and `upper`, and their colour. An infinite one has an arrow."""
    ends = table[["lower", "upper"]].to_numpy()
    finite = np.append(ends, reference)
    finite = finite[np.isfinite(finite)]
    margin = 0.15 * np.ptp(finite) or 1.0
    look = canvas.styled(style, color=canvas.colour(0), linewidth=2.5, marker="|", markersize=10)
    for row, pair in enumerate(ends):
        drawn = np.clip(pair, finite.min() - margin, finite.max() + margin)
        ax.plot(drawn, [row, row], markevery=np.isfinite(pair).tolist(), **look)
        for end, limit in zip(drawn[np.isinf(pair)], pair[np.isinf(pair)], strict=True):
            ax.plot(end, row, marker=">" if limit > 0 else "<", color=look["color"])
    ax.axvline(reference, color=canvas.GREY, linestyle="--")
    labels = [canvas.literal(label, 44) for label in table.index]
    ax.set_yticks(range(len(table)), labels, fontsize="small" if len(table) > 12 else "medium")
    canvas.heighten(ax, 1 + 0.16 * len(table))
    ax.set_ylim(len(table) - 0.5, -0.5)
    return look["color"]


def plot_intervals(
    table: pd.DataFrame, t0: float, name: str, ax: Any, style: dict[str, Any], time: Column | None
) -> Any:
    """Several intervals for one estimate."""
    (ax,) = canvas.panels(ax, 1)
    _bars(ax, table, t0, style)
    canvas.label_axes(
        ax, _quantity(name, time), "Interval", "Bootstrap intervals, and the estimate"
    )
    return ax


def plot_coefficients(
    table: pd.DataFrame, title: str, ax: Any, style: dict[str, Any], time: Column | None = None
) -> Any:
    """Each row's `estimate` on its interval from `lower` to `upper`, beside any line at zero."""
    (ax,) = canvas.panels(ax, 1)
    if len(table) > _MOST_BARS:
        title += f"\n(the first {_MOST_BARS} of {len(table):,}; index= picks others)"
        table = table[:_MOST_BARS]
    colour = _bars(
        ax,
        table,
        np.nan if time and time.storage == "date" else 0,
        canvas.styled(style, linewidth=2, marker=""),
    )
    ax.plot(table["estimate"], np.arange(len(table)), "o", color=colour)
    canvas.label_axes(ax, _quantity("Estimate", time), "Term", title)
    return ax


def plot_envelopes(median: Floats, limits: Floats, ax: Any, style: dict[str, Any]) -> Any:
    """`limits` has the columns: two pointwise limits, and two simultaneous ones."""
    (ax,) = canvas.panels(ax, 1)
    look = canvas.styled(style, color=canvas.colour(0), linewidth=2)
    x = np.arange(median.size)
    bands = [
        ax.fill_between(x, *pair, color=look["color"], alpha=alpha, linewidth=0)
        for pair, alpha in ((limits.T[:2], 0.3), (limits.T[2:], 0.14))
    ]
    curve = ax.plot(x, median, **look)
    canvas.label_axes(ax, "Position", "Replicates", "Envelopes")
    canvas.legend(ax, [*curve, *bands], ["median", "pointwise", "simultaneous"])
    return ax
