# %% [markdown]
# # Getting started
#
# The five main functions, each on a small data set that comes with the package. Run this file as
# a script, or open it as a notebook. It saves its plots in the folder `tour-plots`.

# %%
"""A tour of knn, density, npreg, naive_bayes and boot."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import rlocal as rl

plots = Path("tour-plots")
plots.mkdir(exist_ok=True)

# %% [markdown]
# ## Nearest neighbours
#
# Hold out a third of the irises. The seed and `sample` pick the same rows as they would in R,
# counted from 0. With no `k`, leave-one-out chooses it.

# %%
iris = rl.data("iris")
rl.set_seed(1)
train = rl.sample(len(iris), 100)
test = iris.drop(index=train)

neighbours = rl.knn("Species ~ .", iris, subset=train)
print(neighbours.summary(), end="\n\n")
print(rl.table(predicted=neighbours.predict(test), truth=test["Species"]), end="\n\n")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
neighbours.plot(left, kind="cv")
neighbours.plot(right, which=["Petal.Length", "Petal.Width"])
figure.savefig(plots / "knn.png")

# %% [markdown]
# ## Density estimation
#
# Old Faithful's eruptions are either short or long. The default rule of thumb assumes a single
# hump and smooths too much; Sheather and Jones's bandwidth does not.

# %%
faithful = rl.data("faithful")
eruptions = rl.density("~ eruptions", faithful, method="SJ")
print(eruptions, end="\n\n")
print(eruptions.summary(), end="\n\n")

ax = eruptions.plot(label="SJ")
eruptions.update(bw="nrd0").plot(ax, rug=False, linestyle="--", label="nrd0")
ax.legend(frameon=False)
plt.savefig(plots / "density.png")

# %% [markdown]
# ## Kernel regression
#
# A penguin's weight, from a number and a factor. Cross-validation gives each its own bandwidth,
# and the two penguins that were not measured are left out and counted. The summary has each
# regressor's average effect, and the plot has bands for each species' true curve.

# %%
penguins = rl.data("penguins")
mass = rl.npreg("body_mass_g ~ flipper_length_mm + species", penguins, regtype="ll")
print(mass.summary(), end="\n\n")
print(mass.predict({"flipper_length_mm": [190, 220], "species": ["Adelie", "Gentoo"]}), end="\n\n")

mass.plot()
plt.savefig(plots / "npreg.png")

# %% [markdown]
# ## Naive Bayes
#
# Each measurement gets a kernel density within each species. A missing value is skipped, so the
# fourth penguin, of which only the island is known, is classified by that alone.

# %%
species = rl.naive_bayes("species ~ bill_length_mm + bill_depth_mm + island", penguins, kernel=True)
print(species.summary(), end="\n\n")
print(species.predict(penguins.iloc[[0, 1, 2, 3]], type="prob").round(3), end="\n\n")

species.plot()
plt.savefig(plots / "naive_bayes.png")

# %% [markdown]
# ## The bootstrap
#
# The mean time between failures of an air conditioner, from twelve skewed observations. The
# statistic also returns its variance, which allows a studentized interval. These are the very
# replicates that R's `boot` gives after `set.seed(1)`.


# %%
def mean_and_variance(hours: np.ndarray, i: np.ndarray) -> dict[str, float]:
    """The mean of a resample, and the variance of that mean."""
    return {"mean": np.mean(hours[i]), "variance": np.var(hours[i], ddof=1) / len(i)}


rl.set_seed(1)
replicates = rl.boot(rl.data("aircondit")["hours"].to_numpy(), mean_and_variance, R=1999)
intervals = rl.boot_ci(replicates)
print(replicates.summary(), end="\n\n")
print(intervals, end="\n\n")

figure, axes = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
replicates.plot(axes[:2])
intervals.plot(axes[2])
figure.savefig(plots / "boot.png")

# %% [markdown]
# The skew shows: the studentized and BCa intervals reach much further up than the normal one.
#
# ## In short
#
# Every function takes a formula or arrays, as its R namesake does, and every result has
# `summary()`, `plot()` and `tidy()`. The other vignettes take each method further.

# %%
print(f"The plots are in {plots.resolve()}")
