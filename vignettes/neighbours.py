# %% [markdown]
# # Nearest neighbours on a Gaussian mixture
#
# With simulated data the best possible classifier is known, so every other can be measured against
# it. Each of two classes here is a mixture of ten Gaussians, after Hastie, Tibshirani and Friedman
# (2009, chapter 2).

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import rlocal as rl

rng = np.random.default_rng(3)
centres = rng.normal(size=(2, 10, 2)) + np.array([[[1, 0]], [[0, 1]]])
spread = 0.7


def draw(n):
    label = np.arange(n) % 2
    points = centres[label, rng.integers(10, size=n)] + rng.normal(0, spread, (n, 2))
    return pd.DataFrame(points, columns=["a", "b"]).assign(y=np.where(label, "orange", "blue"))


def chance_of_orange(rows):
    gaps = rows[["a", "b"]].to_numpy()[:, None, None] - centres
    heights = np.exp(-0.5 * (gaps**2).sum(axis=-1) / spread**2).sum(axis=-1)
    return heights[:, 1] / heights.sum(axis=1)


train, test = draw(200), draw(20_000)
is_orange = test["y"] == "orange"


def error(fit):
    return np.mean(fit.predict(test) != test["y"])


# %% [markdown]
# ## Four boundaries
#
# The Bayes rule picks the likelier class. A linear rule is too stiff to follow it, and one
# neighbour follows every stray point. Fifteen neighbours come in between.

# %%
line = smf.ols("orange ~ a + b", train.assign(orange=1.0 * (train["y"] == "orange"))).fit()
one, fifteen = (rl.knn("y ~ a + b", train, k) for k in (1, 15))

figure, axes = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
a, b = np.meshgrid(*(np.linspace(train[c].min(), train[c].max(), 150) for c in "ab"))
grid = pd.DataFrame({"a": a.ravel(), "b": b.ravel()})
for ax, fit in zip(axes, (one, fifteen), strict=True):
    fit.plot(ax)
    for rule, dashes in ((chance_of_orange, "solid"), (line.predict, "dashed")):
        ax.contour(a, b, np.reshape(rule(grid), a.shape), [0.5], colors="k", linestyles=dashes)
figure.suptitle("Shaded: nearest neighbours. Solid: the Bayes boundary. Dashed: the linear one.")
plt.show()

# %%
bayes_error = np.mean((chance_of_orange(test) > 0.5) != is_orange)
linear_error = np.mean((line.predict(test) > 0.5) != is_orange)
errors = {"Bayes": bayes_error, "linear": linear_error, "1-NN": error(one), "15-NN": error(fifteen)}
pd.Series(errors, name="test error").round(3)

# %% [markdown]
# ## Choosing k
#
# The training error is no guide: with k = 1 each point is its own neighbour. Leave-one-out is, and
# a single search gives its whole curve. It is noisy, so any k within its band will do.

# %%
ks = range(1, 60, 2)
chosen = rl.knn("y ~ a + b", train, k=ks)
ax = chosen.plot(kind="cv", label="leave-one-out")
ax.plot(ks, [error(chosen.update(k=k)) for k in ks], "s-", color="#E69F00", ms=3, label="test")
ax.axhline(bayes_error, color="black", linestyle=":", label="Bayes")
ax.legend()
plt.show()

# %% [markdown]
# The lowest point of that curve tends to flatter the model, as k was picked for being lucky on
# these rows. `error` predicts each row with a k that was chosen without it. With 200 rows, either
# is rough, as the interval from `cv` shows.

# %%
lower, upper = rl.cv(chosen, seed=1).ci()
print(f"Least leave-one-out error: {chosen.cv['error'].min():.3f}")
print(f"Allowing for the choice:   {chosen.error:.3f}")
print(f"95% interval:              {lower:.3f} to {upper:.3f}")
print(f"Test error:                {error(chosen):.3f}")

# %% [markdown]
# ## Cells, editing and condensing
#
# One neighbour gives each point the cell of the plane that is nearest to it. Only cells on the
# boundary matter, and *condensing* drops the others. It keeps every noisy point, though, since each
# makes a boundary of its own. *Editing* first removes the points that their neighbours outvote.

# %%
condensed, cleaned = one.condense(), fifteen.edit().condense()
figure, axes = plt.subplots(1, 3, figsize=(15, 4), layout="constrained")
one.plot(axes[0], kind="voronoi")
condensed.plot(axes[1])
cleaned.plot(axes[2])
plt.show()

fits = {"all rows": one, "condensed": condensed, "edited and condensed": cleaned}
pd.DataFrame([(f.rows.size, error(f)) for f in fits.values()], list(fits), ["rows", "test error"])

# %% [markdown]
# ## Not choosing k
#
# Bayesian k-NN averages over k, and over how much a vote should be trusted. Its probabilities are
# smooth, where those of a single k come in steps of 1/k.

# %%
averaged = rl.bayes_knn("y ~ a + b", train)
figure, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
averaged.plot(axes[0])
averaged.plot(axes[1], kind="fit")
plt.show()
print(f"Test error: {error(averaged):.3f}")

# %% [markdown]
# Without test data, `compare` judges the models on the same folds. The Brier score, which is the
# squared error of the probabilities, tells them apart better than the error rate does.

# %%
rivals = {"1-NN": one, "chosen k": chosen, "Bayesian": averaged}
comparison = rl.compare(rivals, loss="brier", seed=1)
figure, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
comparison.plot(axes[0])
comparison.validations["Bayesian"].plot(axes[1], kind="calibration")
plt.show()
comparison

# %% [markdown]
# ## In short
#
# k trades a ragged boundary for a stiff one, and leave-one-out finds a good value without test
# data. After editing, a small share of the rows classifies about as well as all of them.
