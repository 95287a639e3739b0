"""Plots of a k-NN model: its fit, its error, its metric and any posterior."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlocal._engine.search.choice import build_index
from rlocal._engine.search.distances import Norm
from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal.distances.space import Space
from rlocal.frames.rows import Rows
from rlocal.losses.sphere import Haversine
from rlocal.models.model import Classifier
from rlocal.neighbors.leave_one_out import error_curve, left_out_predictions
from rlocal.neighbors.neighbourhoods import NeighbourhoodSize
from rlocal.neighbors.summaries import radius_text
from rlocal.plots import canvas
from rlocal.plots.class_plane import ClassPlane, plot_decisions
from rlocal.plots.informative import most_informative
from rlocal.plots.planes import RESOLUTION, Plane, plot_surface
from rlocal.regression.banded_plots import plot_fit

if TYPE_CHECKING:
    from rlocal.neighbors.model import KnnFit

_CELL_DETAIL = 4  # the edges of cells need a finer grid than regions do
_KS_SHOWN = 30
_PLACES_SHOWN = 0.2  # of the points that a plot may have, as each has a line too


def plot_knn(model: "KnnFit", kind: str, ax: Any, which: Any, style: dict[str, Any]) -> Any:
    """Any kind of `KnnFit.plot`."""
    kind = checks.option(
        "kind", kind, ("fit", "probabilities", "surface", "cv", "voronoi", "metric")
    )
    frame = model.frame
    space = model.rule.search.space

    def fit(rows: Rows) -> Floats:
        return model.predict_values(rows)[:, 0]

    if kind == "cv":
        return _plot_error_curve(model, ax, style)
    if kind == "fit" and which is None and isinstance(model.rule.loss, Haversine):
        return _plot_map(model, model.rule.loss, ax, style)
    if kind == "fit" and not model.classifies:
        return plot_fit(model, ax, which, style)
    if kind == "probabilities":
        if not model.classifies:
            raise ValueError("kind='probabilities' is for classes. Use kind='fit'.")
        return plot_fit(model, ax, most_informative(frame, ax, which), style)
    plane_of = ClassPlane if kind == "fit" else Plane
    plane = plane_of(model.training_frame, which, resolution(space), frame.rows)
    if kind == "voronoi":
        return _plot_voronoi(plane, space, ax, style)
    if kind == "metric":
        return _plot_level_sets(plane, space, ax, style)
    title = (
        f"{model.k}-nearest neighbours" if model.k else f"Neighbours within {radius_text(model)}"
    )
    if isinstance(model, Classifier):
        return plot_classifier(model, plane, title, ax, style)
    return plot_surface(plane, fit, title, ax, style)


def plot_classifier(model: Any, plane: Plane, title: str, ax: Any, style: Any) -> Any:
    """Decision regions over two predictors, or along one the probabilities with their bands."""
    if len(plane.columns) == 1:
        return plot_fit(model, ax, plane.columns[0].name, style)
    if style.get("bands"):
        raise ValueError("Decision regions have no bands. Use kind='probabilities'.")
    style = {name: value for name, value in style.items() if name != "bands"}
    return plot_decisions(plane, model.predict_codes, model.predict_probabilities, title, ax, style)


def resolution(space: Space) -> int:
    """Grid points along an axis: few where each distance is slow to compute."""
    return RESOLUTION if isinstance(space.distance, Norm) else RESOLUTION // 4


def plot_posterior(probabilities: pd.Series, ax: Any, style: dict[str, Any]) -> Any:
    """The probabilities of the likely k, or the density of beta from those of equal cells."""
    (ax,), name = canvas.panels(ax, 1), probabilities.index.name
    look = canvas.styled(style, color=canvas.colour(0), drawstyle="steps-mid")
    if name == "k":
        likely = probabilities.index[probabilities > 1e-4 * probabilities.max()]
        heights = probabilities.loc[likely[0] - 2 : likely[-1] + 2]
        ax.locator_params("x", integer=True)
    else:
        heights = probabilities / np.diff(probabilities.index[:2])
    ax.plot(heights.index, heights.to_numpy(), **look)
    ax.fill_between(
        heights.index, heights, step="mid", color=look["color"], alpha=0.25, linewidth=0
    )
    ax.set_ylim(bottom=0)
    canvas.label_axes(ax, name, "Probability" if name == "k" else "Density", f"Posterior of {name}")
    return ax


def _plot_error_curve(model: "KnnFit", ax: Any, style: dict[str, Any]) -> Any:
    """Leave-one-out error against k, within one standard error."""
    if model.k is None or model.parent:
        raise ValueError(
            "kind='cv' draws the error against k, which a model has only with all its rows "
            "and without a radius."
        )
    curve = model.error_curve
    if curve.k.size == 1:  # a k that was given is shown among others
        copies = 1 if model.copies is None else np.bincount(model.copies).max()
        most = min(max(_KS_SHOWN, 2 * model.k), len(model.frame) - copies - 1)
        ks = np.union1d(np.linspace(1, max(most, 1), _KS_SHOWN).round().astype(int), model.k)
        curve = error_curve(model.left_out_rule, NeighbourhoodSize(ks))
    (ax,) = canvas.panels(ax, 1)
    look = canvas.styled(style, color=canvas.colour(0), marker=".")
    (line,) = ax.plot(curve.k, curve.error, **look)
    band = curve.error - curve.se, curve.error + curve.se
    ax.fill_between(curve.k, *band, color=line.get_color(), alpha=0.2, linewidth=0)
    ax.axvline(model.k, color=canvas.GREY, linestyle="--")
    ax.locator_params("x", integer=True)
    canvas.label_axes(
        ax, "k", model.rule.loss.mean_label, f"Leave-one-out error ± 1 s.e. (k = {model.k})"
    )
    return ax


def _plot_map(model: "KnnFit", loss: Haversine, ax: Any, style: dict[str, Any]) -> Any:
    """Each place, joined to its prediction from the other rows."""
    from matplotlib.collections import LineCollection

    (ax,) = canvas.panels(ax, 1)
    shown = canvas.thinned(len(model.frame), _PLACES_SHOWN)
    observed = model.rule.y[shown]
    # The map is cut at the widest gap between longitudes, which need not be the date line.
    east = np.sort(observed[:, loss.east] % 360)
    gaps = np.diff(east, append=east[0] + 360)
    centre = (east[gaps.argmax()] + gaps.max() / 2 - loss.west + 180) % 360 + loss.west
    observed = loss.beside(observed, np.full(2, centre))
    predicted = loss.beside(left_out_predictions(model.left_out_rule, model.size)[shown], observed)
    xy = [loss.east, loss.north]
    errors = np.stack([observed[:, xy], predicted[:, xy]], axis=1)
    ax.add_collection(LineCollection(list(errors), colors=canvas.GREY, linewidths=0.4, alpha=0.5))
    dots = {"linestyle": "none", "markersize": 3.5}
    look = canvas.styled(style, color=canvas.colour(1), marker="x", **dots)
    handles = ax.plot(*observed[:, xy].T, color=canvas.colour(0), marker="o", **dots)
    handles += ax.plot(*predicted[:, xy].T, **look)
    across, up = (model.frame.responses[j].name for j in xy)
    canvas.label_axes(ax, across, up, "Places and their leave-one-out predictions")
    ax.xaxis.set_major_formatter(lambda x, _: f"{(x - loss.west) % 360 + loss.west:.8g}")
    canvas.legend(ax, handles, ["Observed", "Predicted"])
    return ax


def _plot_voronoi(plane: Plane, space: Space, ax: Any, style: dict[str, Any]) -> Any:
    """The part of the plane that is nearest to each training row, by the model's own metric."""
    from matplotlib.collections import LineCollection

    plane = plane.of_two_numbers("voronoi", _CELL_DETAIL if isinstance(space.distance, Norm) else 2)
    (ax,) = canvas.panels(ax, 1)
    usable, points = space.locate(plane.projected())
    index = build_index(points, space.distance)
    owners = index.nearest(space.coordinates(plane.grid_rows()), 1).rows.reshape(plane.shape)
    response = plane.frame.responses[0]
    if response.is_factor:
        plane.tint(ax, response.codes[plane.kept][usable][owners])
    x, y = plane.edge_numbers()
    walls = np.concatenate([_walls(owners, x, y), _walls(owners.T, y, x)[:, :, ::-1]])
    lines = LineCollection(list(walls), colors=canvas.GREY, linewidths=0.5, rasterized=True)
    ax.add_collection(lines)
    return plane.finish(ax, "Voronoi cells", style)


def _walls(owners: Any, x: Floats, y: Floats) -> Floats:
    """The upright edges between grid cells with different owners."""
    row, column = np.nonzero(owners[:, 1:] != owners[:, :-1])
    return np.array([[x[column + 1], y[row]], [x[column + 1], y[row + 1]]]).transpose(2, 0, 1)


def _plot_level_sets(plane: Plane, space: Space, ax: Any, style: dict[str, Any]) -> Any:
    """Contours of the distance from a typical row."""
    plane = plane.of_two_numbers("metric")
    (ax,) = canvas.panels(ax, 1)
    centre = plane.frame.typical()
    distances = space.distance.between(*(space.coordinates(r) for r in (centre, plane.grid_rows())))
    contours = ax.contour(
        *plane.axes_values(), distances.reshape(plane.shape), 7, colors="black", linewidths=0.8
    )
    ax.clabel(contours, fontsize="x-small")
    ax.plot(*(centre.predictors[j].to_pandas() for j in plane.chosen), "k+", markersize=10)
    return plane.finish(ax, f"Distance from +: {space.description}", style)
