# %% [markdown]
# # The theory of nearest neighbours, by simulation
#
# Four classical results, each of which can be seen in a few seconds of computing.

# %%
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import rlocal as rl

rng = np.random.default_rng(1)


def cube(n, d):
    return pd.DataFrame(rng.uniform(size=(n, d))).add_prefix("x")


# %% [markdown]
# ## Consistency, and its rate
#
# If k grows while k/n shrinks, the k-NN estimate converges to the regression function (Stone 1977).
# For a function with bounded slopes in d dimensions, k in proportion to $n^{2/(d+2)}$ makes the
# squared error fall at least as fast as $n^{-2/(d+2)}$. With k fixed, the noise never averages out.


# %%
def squared_error(n, d, k):
    train, test = cube(n, d), cube(2000, d)
    train["y"] = np.sin(4 * train["x0"]) + rng.normal(0, 0.5, n)
    return np.mean((rl.knn("y ~ .", train, k).predict(test) - np.sin(4 * test["x0"])) ** 2)


sizes = np.array([200, 800, 3200, 12_800, 51_200])
figure, ax = plt.subplots(layout="constrained")
for d, colour in ((1, "#0072B2"), (4, "#E69F00")):
    errors = [
        np.mean([squared_error(n, d, round(n ** (2 / (d + 2)))) for _ in range(3)]) for n in sizes
    ]
    ax.loglog(sizes, errors, "o", color=colour, label=f"d = {d}, growing k, with the rate")
    ax.loglog(sizes, errors[0] * (sizes / sizes[0]) ** (-2 / (d + 2)), color=colour)
ax.loglog(sizes, [squared_error(n, 1, 3) for n in sizes], "ks:", label="d = 1, k = 3")
ax.set(xlabel="n", ylabel="Mean squared error")
ax.legend()
plt.show()

# %% [markdown]
# ## One neighbour holds half the information
#
# With two classes and a Bayes error p, the error of 1-NN tends to between p and 2p(1 - p) (Cover
# and Hart 1967). Two Gaussian classes, moved ever further apart, trace a curve between the bounds.


# %%
def two_classes(n, gap):
    y = rng.integers(2, size=n)
    return pd.DataFrame({"x": rng.normal(gap * (y - 0.5)), "y": y.astype(bool)})


found = []
for gap in np.linspace(0, 5, 12):
    train, test = two_classes(20_000, gap), two_classes(20_000, gap)
    rules = test["x"] > 0, rl.knn("y ~ x", train, 1).predict(test)
    found.append([np.mean(rule != test["y"]) for rule in rules])

p = np.linspace(0, 0.5)
figure, ax = plt.subplots(layout="constrained")
ax.fill_between(p, p, 2 * p * (1 - p), alpha=0.2, label="between p and 2p(1 - p)")
ax.plot(*np.transpose(found), "ko", label="simulated")
ax.set(xlabel="Bayes error p", ylabel="Error of 1-NN")
ax.legend()
plt.show()

# %% [markdown]
# ## The curse of dimensionality
#
# A cube that holds 1% of uniform data has sides of $0.01^{1/d}$: in ten dimensions, 63% of each
# variable's range. And the nearest of n points in the unit ball has a median distance of
# $(1 - 2^{-1/n})^{1/d}$ from the centre, which is soon over half way to the edge. Nothing is local.


# %%
def ball(n, d):
    directions = rng.normal(size=(n, d))
    radii = rng.uniform(size=(n, 1)) ** (1 / d)
    return radii * directions / np.linalg.norm(directions, axis=1, keepdims=True)


def median_nearest(sample, d):
    return np.median([rl.get_knnx(sample(500, d), np.zeros((1, d)), 1).nn_dist for _ in range(60)])


dimensions = np.array([1, 2, 3, 5, 7, 10, 15, 20])
figure, ax = plt.subplots(layout="constrained")
ax.plot(dimensions, (1 - 2 ** (-1 / 500)) ** (1 / dimensions), label="ball, in theory")
ax.plot(dimensions, [median_nearest(ball, d) for d in dimensions], "ko", label="ball")
in_cube = [median_nearest(lambda n, d: 2 * cube(n, d).to_numpy() - 1, d) for d in dimensions]
ax.plot(dimensions, in_cube, "s--", label="cube from -1 to 1")
ax.set(xlabel="Dimensions", ylabel="Median distance to the nearest of 500", xticks=dimensions)
ax.legend()
plt.show()

# %% [markdown]
# ## Where trees give way
#
# The curse reaches the search too. A k-d tree skips the cells that are too far away, and in many
# dimensions none is. `index="auto"` tries a tree on a few rows to see whether it pays. The times
# are those of the machine that runs this.


# %%
def seconds(train, queries, index):
    rl.knn("y ~ .", train[:5000], 10, index=index).predict(queries[:9])  # loads the compiled code
    start = time.perf_counter()
    (fit := rl.knn("y ~ .", train, 10, index=index)).predict(queries)
    return time.perf_counter() - start, fit.recall


times = {}
for d in (2, 4, 8, 12, 16, 24):
    train, queries = cube(30_000, d).assign(y=0.0), cube(3000, d)
    times[d] = {index: seconds(train, queries, index)[0] for index in ("kdtree", "brute")}
ax = pd.DataFrame(times).T.plot(style=["o-", "s--"], logy=True)
ax.set(xlabel="Dimensions", ylabel="Seconds")
plt.show()

# %% [markdown]
# Real data in many dimensions often lie near a surface of few. Random projections find that
# surface, and give up a stated share of the true neighbours for speed.

# %%
sheet = np.sin(rng.normal(size=(80_000, 6)) @ rng.normal(size=(6, 64)) / 2)
table = pd.DataFrame(sheet).add_prefix("x")
found = {index: seconds(table.assign(y=0.0), table, index) for index in ("brute", "projection")}
pd.DataFrame(found, ["seconds", "recall"]).round(2)

# %% [markdown]
# ## In short
#
# Nearest neighbours assume almost nothing and are right in the end, but the end recedes quickly
# with the dimension. They work on wide data only when the data are less wide than they look.
