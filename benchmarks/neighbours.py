"""The workloads of neighbour search."""

from functools import partial

import faiss
import hnswlib
import numpy as np
import pandas as pd
from numpy.random import Generator
from pykdtree.kdtree import KDTree
from sklearn.neighbors import KNeighborsRegressor, NearestNeighbors, RadiusNeighborsRegressor

import rlocal as rl
from benchmarks.targets import Workload, classes

Matrices = tuple[np.ndarray, np.ndarray]
Frames = tuple[pd.DataFrame, pd.DataFrame]


def points(n: int, dimension: int, n_queries: int, rng: Generator) -> Matrices:
    return rng.normal(size=(n, dimension)), rng.normal(size=(n_queries, dimension))


def point_frames(rng: Generator) -> Frames:
    data, queries = (
        pd.DataFrame(part, columns=list("abc")) for part in points(10**6, 3, 200_000, rng)
    )
    return data.assign(y=rng.normal(size=len(data))), queries


def search(data: Matrices) -> np.ndarray:
    return rl.get_knnx(*data, k=10).nn_dist


def search_by_formula(data: Frames) -> pd.Series:
    fit = rl.knn("y ~ .", data[0], k=10, scale=False)
    return fit.predict(data[1])


def pykdtree_search(data: Matrices) -> np.ndarray:
    return KDTree(data[0]).query(data[1], k=10)[0]


def pykdtree_regression(data: Frames) -> np.ndarray:
    training, queries = (np.ascontiguousarray(frame[list("abc")]) for frame in data)
    return data[0]["y"].to_numpy()[KDTree(training).query(queries, k=10)[1]].mean(axis=1)


def faiss_search(data: Matrices) -> np.ndarray:
    index = faiss.IndexFlatL2(data[0].shape[1])
    index.add(data[0].astype(np.float32))
    return np.sqrt(index.search(data[1].astype(np.float32), 10)[0])


def sklearn_search(data: Matrices) -> np.ndarray:
    return NearestNeighbors(n_neighbors=10).fit(data[0]).kneighbors(data[1])[0]


def class_knn(d: pd.DataFrame) -> np.ndarray:
    return rl.knn(d.iloc[:20000, :5], d.iloc[20000:, :5], d["y"][:20000], 5, seed=1) == "b"


def choose_k(d: pd.DataFrame) -> pd.Series:
    return rl.knn("y ~ .", d, range(1, 51)).cv["error"][::2]  # an even k has its own rule for ties


def mixed_columns(n: int, rng: Generator) -> pd.DataFrame:
    table = pd.DataFrame(rng.normal(size=(n, 6))).add_prefix("x")
    for size in (2, 3, 5, 12):
        table[f"f{size}"] = pd.Categorical.from_codes(
            rng.integers(size, size=n), list("abcdefghijkl")[:size]
        )
    table.iloc[0, :6], table.iloc[1, :6] = -9, 9  # gower_topn's ranges take in the queries too
    return table.assign(y=rng.normal(size=n))


def gower(d: pd.DataFrame) -> pd.Series:
    return rl.knn("y ~ .", d[:20000], 10).neighbors(d[20000:])["distance"]


def curved_sheet(rng: Generator) -> Frames:
    """Ten hidden coordinates, bent into 64."""
    hidden = rng.normal(size=(400_000, 10))
    table = pd.DataFrame(np.tanh(hidden @ rng.normal(size=(10, 64)) / 4)).add_prefix("x")
    return table[:200_000].assign(y=hidden[:200_000, 0]), table[200_000:]


def by_index(index: str, data: Frames) -> np.ndarray:
    fit = rl.knn("y ~ .", data[0], 10, scale=False, index=index)
    return fit.neighbors(data[1])["row"].to_numpy().reshape(-1, 10)


def as_matrices(data: Frames) -> Matrices:
    return tuple(np.ascontiguousarray(d[data[1].columns], np.float32) for d in data)


def hnswlib_search(data: Frames) -> np.ndarray:
    training, queries = as_matrices(data)
    index = hnswlib.Index("l2", training.shape[1])
    index.init_index(len(training), M=HNSW_LINKS, ef_construction=HNSW_BUILD)
    index.add_items(training)
    index.set_ef(HNSW_QUERY)
    return index.knn_query(queries, 10)[0]


def pynndescent_search(data: Frames) -> np.ndarray:
    from pynndescent import NNDescent  # importing it compiles for many seconds

    training, queries = as_matrices(data)
    index = NNDescent(training, n_neighbors=15, parallel_batch_queries=True, random_state=1)
    return index.query(queries, 10, epsilon=0.32)[0]


def check_recall(data: Frames, rows: np.ndarray) -> None:
    truth = rl.get_knnx(data[0].drop(columns="y"), data[1][:2000]).nn_index
    recall = (rows[:2000, :, None] == truth[:, None]).sum() / truth.size
    assert recall >= 0.95, recall


def small_frames(rng: Generator) -> Frames:
    data, queries = (pd.DataFrame(part).add_prefix("x") for part in points(10**5, 4, 20_000, rng))
    return data.assign(y=rng.normal(size=len(data))), queries / 2


def regress(data: Frames, **options: object) -> pd.Series:
    return rl.knn("y ~ .", data[0], scale=False, **options).predict(data[1])


def sklearn_regress(model: object, data: Frames) -> np.ndarray:
    return model.fit(data[0].drop(columns="y"), data[0]["y"]).predict(data[1])


def beside_sklearn(name: str, ours: dict, theirs: object) -> Workload:
    return Workload(
        f"knn, {name}: 1e5 x 4, 2e4 queries", small_frames, partial(regress, **ours),
        "scikit-learn", partial(sklearn_regress, theirs), 2,
    )  # fmt: skip


# The quickest settings found that reach a recall of 0.95 on `curved_sheet`.
HNSW_LINKS, HNSW_BUILD, HNSW_QUERY = 8, 20, 40
PROJECTION = "projection: 2e5 x 64, as many queries, recall 0.95"

# fmt: off
WORKLOADS = [
    Workload("neighbours: 1e6 x 3, 2e5 queries", partial(points, 10**6, 3, 200_000), search,
             "pykdtree", pykdtree_search, 3),
    Workload("neighbours: the same by formula, fit and predict", point_frames, search_by_formula,
             "pykdtree", pykdtree_regression, 2),
    Workload("neighbours: 1e5 x 8, 2e4 queries", partial(points, 10**5, 8, 20_000), search,
             "pykdtree", pykdtree_search, 2),
    Workload("neighbours: 5e4 x 32, 5e3 queries", partial(points, 50_000, 32, 5000), search,
             "faiss", faiss_search, 2, rtol=1e-5),
    Workload("neighbours: 2e4 x 256, 2e3 queries", partial(points, 20_000, 256, 2000), search,
             "scikit-learn", sklearn_search, 4),
    Workload("neighbours: 2e4 x 256, 2e3 queries", partial(points, 20_000, 256, 2000), search,
             "faiss", faiss_search, 1, rtol=1e-5),
    Workload("knn(train, test, cl): 2e4 x 5, 5e3 queries", partial(classes, 25_000, 5), class_knn,
             "R class", "knn(d[1:20000, 1:5], d[-(1:20000), 1:5], d$y[1:20000], 5) == 'b'", 2),
    Workload("choose k in 1..50: 2e4 x 5", partial(classes, 20_000, 5), choose_k, "R train.kknn",
             "train.kknn(y ~ ., d, 50, kernel = 'rectangular')$MISCLASS[c(TRUE, FALSE)]", 100),
    Workload("choose k in 1..50: the same by train_kknn", partial(classes, 20_000, 5),
             lambda d: rl.train_kknn("y ~ .", d, 50).MISCLASS,
             "R train.kknn", "train.kknn(y ~ ., d, 50)$MISCLASS", 100),
    Workload("Gower: 2e4 x 10 mixed, 2e3 queries", partial(mixed_columns, 22_000), gower,
             "R gower_topn",
             "c(gower::gower_topn(d[-(1:20000), 1:10], d[1:20000, 1:10], n = 10)[[2]])", 30),
    *(Workload(PROJECTION, curved_sheet, partial(by_index, "projection"), *peer, check=check_recall)
      for peer in [("exact search", partial(by_index, "auto"), 3), ("hnswlib", hnswlib_search, 2),
                   ("pynndescent", pynndescent_search, 2)]),
    beside_sklearn("Chebyshev", {"k": 10, "metric": "chebyshev"},
                   KNeighborsRegressor(10, metric="chebyshev", n_jobs=-1)),
    beside_sklearn("Minkowski 1.5", {"k": 10, "metric": rl.minkowski(1.5)},
                   KNeighborsRegressor(10, p=1.5, n_jobs=-1)),
    beside_sklearn("radius", {"radius": 0.5}, RadiusNeighborsRegressor(0.5, n_jobs=-1)),
    Workload("daisy: 4e3 x 11 mixed", partial(mixed_columns, 4000), lambda d: rl.daisy(d)[0][1:],
             "R cluster", "cluster::daisy(d)[1:3999]", 2),
]
# fmt: on
