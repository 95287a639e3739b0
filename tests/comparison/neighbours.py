"""Slow and literal definitions of the neighbour searches, and of what is built on them."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

import rlocal as rl
from tests.neighbors import definitions
from tests.reference.cases import floats


def _distances(train, test, metric="euclidean"):
    """Without test rows, each row is left out."""
    distances = cdist(train if test is None else test, train, metric)
    if test is None:
        np.fill_diagonal(distances, np.inf)
    return distances


def nearest(case, found, _=None):
    """Rows at one distance are interchangeable, so each must only be at R's distance."""
    (train, *rest), _ = case.arguments()
    distances = _distances(train, rest[0] if case.name == "get.knnx" else None)
    assert_allclose(np.take_along_axis(distances, found.nn_index, axis=1), found.nn_dist, 1e-8)
    assert_allclose(np.sort(distances)[:, : found.nn_dist.shape[1]], found.nn_dist, 1e-8)
    assert (np.diff(np.sort(found.nn_index)) > 0).all()
    assert_allclose(found.nn_dist.ravel(), floats(case.expected["nn_dist"]), 1e-8)


def knn_reg(case, found):
    (train,), options = case.arguments()
    rows = _distances(train, options.get("test"), "sqeuclidean").argsort(kind="stable")[
        :, : int(options["k"])
    ]
    assert_allclose(found.pred, options["y"][rows].mean(axis=1), 1e-8, 1e-12 * np.ptp(options["y"]))


def _kknn_points(train, test, options):
    """Each term counts equally: an indicator for each level, or one for each step of an order."""
    parts = []
    for name in train.columns.drop("y"):
        both = pd.concat([train[name], test[name]])
        columns = both.to_numpy()[:, None]
        if isinstance(both.dtype, pd.CategoricalDtype):
            codes, levels = both.cat.codes.to_numpy()[:, None], np.arange(len(both.cat.categories))
            columns = codes > levels[:-1] if both.cat.ordered else codes == levels
        spread = columns[: len(train)].var(axis=0, ddof=1).mean() ** 0.5
        divisor = spread if options.get("scale", True) else 1
        parts.append(
            columns / divisor / columns.shape[1] ** (1 / options["distance"])
            if spread
            else 0 * columns
        )
    return np.split(np.hstack(parts), [len(train)])


def _kknn_weights(distances, k, kernel, dimension):
    """Of the k nearest rows, in their order."""
    if kernel == "optimal":
        return definitions.weights(np.arange(k + 1.0), k, kernel, dimension=dimension)[:k]
    if kernel == "rank":
        return (
            k + 1 - rankdata(np.cumsum(np.diff(distances[:k], prepend=0) > 1e-12 * distances[:k]))
        )
    scaled = distances[: k + 1] / (distances[k] or 1)
    return definitions.weights(scaled, k, kernel)[:k]


def kknn(case, found):
    """Any k nearest rows will do. They must get the kernel's weights, and decide by them."""
    (_, train, test), options = case.arguments()
    kept, k = train.dropna(), int(options["k"])
    points, queries = _kknn_points(kept, test, options)
    distances = cdist(queries, points, "minkowski", p=options["distance"])
    rows = kept.index.get_indexer(found.C.ravel()).reshape(found.C.shape)
    ordered = np.sort(distances)
    assert_allclose(
        np.take_along_axis(distances, rows, axis=1), ordered[:, :k], 1e-8, 1e-12 * ordered.max()
    )
    weights = np.array(
        [_kknn_weights(each, k, options["kernel"], train.shape[1] - 1) for each in ordered]
    )
    weights /= weights.sum(axis=1, keepdims=True)
    if found.prob is None:
        return assert_allclose(
            found.fitted_values, (weights * found.CL).sum(axis=1), 1e-6, 1e-6 * np.ptp(kept["y"])
        )
    shares = np.transpose([(weights * (label == found.CL)).sum(axis=1) for label in found.prob])
    assert_allclose(found.prob, shares.cumsum(axis=1) if kept["y"].cat.ordered else shares, 0, 1e-6)


def train_kknn(case, found):
    """Against the definition, at the rows whose neighbours are not a matter of choice."""
    (_, data), options = case.arguments()
    k, y = int(options["kmax"]), data["y"]
    points, _ = _kknn_points(data, data[:0], options)
    distances = cdist(points, points, "minkowski", p=options["distance"]) + np.diag(
        np.full(len(data), np.inf)
    )
    for own, predicted in zip(distances, found.fitted_values.iloc[:, -1], strict=True):
        rows = own.argsort(kind="stable")[: k + 1]
        are_apart = np.diff(points[rows], axis=0).any(axis=1)
        if (are_apart & (np.diff(own[rows]) < 1e-5 * own[rows[-1]])).any():
            continue
        weights = _kknn_weights(own[rows], k, options["kernel"], data.shape[1] - 1)
        shares = (
            pd.Series(weights / weights.sum())
            .groupby(y.iloc[rows[:k]].reset_index(drop=True), observed=False)
            .sum()
        )
        if found.response == "continuous":
            assert_allclose(predicted, shares @ shares.index, 1e-6, 1e-6 * np.ptp(y))
        elif found.response == "nominal":
            assert shares[predicted] >= shares.max() - 1e-6
        else:
            assert (
                shares.cumsum()[predicted]
                >= 0.5 - 1e-6
                > shares.cumsum()[predicted] - shares[predicted] - 2e-6
            )


def caret(case, found):
    """Every row within class's tolerance of the k-th votes."""
    (fit, new), options = case.arguments()
    table = fit.tidy()
    queries = fit.update(data=new.assign(y=table["y"].iloc[0]), k=1).tidy().iloc[:, 1:]
    squares = cdist(queries, table.iloc[:, 1:], "sqeuclidean")
    votes = squares <= np.sort(squares)[:, [fit.k - 1]] * (1 + 1e-4)
    means = votes @ pd.get_dummies(table[["y"]]).to_numpy(float) / votes.sum(axis=1, keepdims=True)
    if options.get("type") == "class":
        assert_allclose(means[np.arange(len(new)), found.cat.codes], means.max(axis=1))
    else:
        assert_allclose(np.ravel(found), means.ravel(), 1e-8, 1e-12 * abs(means).max())


def multiedit(case, found):
    (x, classes), options = case.arguments()
    kept, quiet, k, n_parts = np.arange(len(x)), 0, int(options["k"]), int(options["V"])
    while quiet < options["I"] and kept.size >= 5 * n_parts:
        parts, wrong = rl.sample(n_parts, kept.size, True), []
        for part in range(n_parts):
            judges, judged = kept[parts == part], kept[parts == (part + 1) % n_parts]
            if judges.size:
                known = classes[judges].remove_unused_categories()
                votes = rl.knn(x.iloc[judges], x.iloc[judged], known, min(k, judges.size))
                wrong += list(judged[votes != np.array(classes[judged])])
        kept, quiet = np.setdiff1d(kept, wrong), 0 if wrong else quiet + 1
    assert found.tolist() == kept.tolist()


DEFINITIONS = {
    "multiedit": multiedit,
    "knn3": caret,
    "knnreg": caret,
    "get_knn": nearest,
    "knn_reg": knn_reg,
    "kknn": kknn,
    "train_kknn": train_kknn,
}
AGREEMENTS = {"get_knn": nearest, "get_knnx": nearest}
