# %% [markdown]
# # The bootstrap
#
# How much would an estimate change with another sample? We cannot draw again from the population,
# but we can draw from our best picture of it, which is the sample.

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.signal import lfilter

import rlocal as rl

rl.set_seed(1)

# %% [markdown]
# ## The sample as a population
#
# The empirical distribution function puts 1/n on each observation, and approaches the true one. To
# draw from it is to draw observations with replacement.

# %%
x, grid = rl.rexp(101), np.linspace(0, 5, 200)
figure, ax = plt.subplots(layout="constrained")
for _ in range(20):
    ax.ecdf(rl.sample(x, replace=True), color="#56B4E9", alpha=0.3)
ax.ecdf(x, color="#0072B2", linewidth=2, label="the sample, among 20 resamples")
ax.plot(grid, 1 - np.exp(-grid), "k--", label="the population")
ax.set(xlabel="x", ylabel="Share up to x")
ax.legend()
plt.show()

# %% [markdown]
# ## A median
#
# Its standard error depends on the unknown density, but the bootstrap needs no formula. Since we
# know the population here, we can check. The replicates come in steps, as each is one of the
# observations.

# %%
b = rl.boot(x, "median", R=1999)
truth = np.std([np.median(rl.rexp(101)) for _ in range(2000)])
print(f"Standard error: {b.se[0]:.3f} from this one sample, {truth:.3f} from 2,000 new ones")
b.plot()
plt.show()

# %% [markdown]
# ## Intervals
#
# Twelve times between failures of an air conditioner are very skewed, and the five intervals for
# their mean disagree. The studentized and BCa intervals allow for the skew, and [cover
# best](../docs/coverage.md).


# %%
def mean_and_variance(hours, i):
    return {"mean": hours[i].mean(), "variance": hours[i].var(ddof=1) / len(i)}


b = rl.boot(rl.data("aircondit")["hours"].to_numpy(), mean_and_variance, R=4999)
b.ci().plot()
plt.show()

# %% [markdown]
# ## Bands for a curve
#
# Given a model, `boot` refits it to each resample. A pointwise band holds at any one time, and a
# simultaneous band at all of them together. The replicates show variance alone, so their bands are
# for the smoothed curve. The true trough is likely to be deeper, and the default [band for the true
# curve](../docs/uncertainty.md) allows for that.

# %%
fit = rl.npreg("accel ~ times", rl.data("mcycle"), regtype="ll")
b = rl.boot(fit, R=499, newdata={"times": np.linspace(3, 55, 100)})
figure, axes = plt.subplots(2, figsize=(9, 7), sharex=True, sharey=True, layout="constrained")
b.plot(axes[0], target="smoothed")
b.plot(axes[1])
plt.show()

# %% [markdown]
# ## Rows that are not independent
#
# A resample must keep the dependence that the data have. In a series where each value leans on the
# last, single rows give about half the true standard error of the mean, and blocks of rows come
# closer. Rows that come in groups are the subject of [clustered data](clusters.py).

# %%
series = {"y": lfilter([1], [1, -0.6], rl.rnorm(500))}
errors = {
    "rows": rl.boot("y ~ 1", series).se[0],
    "blocks": rl.boot("y ~ 1", series, block="auto").se[0],
    "truth": 1 / (1 - 0.6) / np.sqrt(500),
}
pd.Series(errors, name="standard error").round(3)

# %% [markdown]
# ## A permutation test
#
# If a car's weight had nothing to do with its time over a quarter of a mile, then any pairing of
# the two would be as likely as the one observed. Shuffling one column shows what chance gives.

# %%
test = rl.boot(rl.data("mtcars"), lambda d, i: {"r": d.wt.corr(d.qsec[i])}, 999, "permutation")
test.plot()
plt.show()

# %% [markdown]
# ## Prediction error, and the limits of cross-validation
#
# The labels below are pure noise, so every classifier is wrong half the time. Judging a resample's
# fit on the original rows says otherwise, because most of them are in the resample. `cv` uses only
# rows that a fit has not seen.

# %%
noise = pd.DataFrame(rl.rnorm(60 * 200).reshape(60, 200)).add_prefix("x").assign(y=["a", "b"] * 30)
one = rl.knn("y ~ x0 + x1", noise, k=1)
naive = rl.boot(noise, lambda d, i: np.mean(one.update(data=d.iloc[i]).predict(d) != d["y"]), 40)
errors = {
    "resamples, judged on all rows": naive.t.mean(),
    "10-fold": rl.cv(one).error,
    ".632+": rl.cv(one, method="boot632+", R=50).error,
}
pd.Series(errors, name="error").round(2)

# %% [markdown]
# But it can only protect the steps that it repeats. Pick the five best of the 200 noise columns
# first, and the folds have already been looked at.

# %%
gaps = noise.groupby("y").mean().diff().iloc[1].abs()
picked = rl.naive_bayes("y ~ " + " + ".join(gaps.nlargest(5).index), noise)
print(f"Cross-validated error after picking the columns: {rl.cv(picked).error:.2f}")

# %% [markdown]
# ## Where it fails
#
# No resample can exceed the sample's maximum, and 63% of them contain it. The true sampling
# distribution has no such spike, however large the sample.

# %%
with warnings.catch_warnings(record=True) as caught:
    b = rl.boot(rl.runif(100), lambda u, i: u[i].max(), R=1999)
print(caught[0].message)

figure, ax = plt.subplots(layout="constrained")
ax.ecdf(b.t0 - b.t[:, 0], label="bootstrap")
ax.ecdf([1 - rl.runif(100).max() for _ in range(1999)], linestyle="--", label="new samples")
ax.set(xlabel="Shortfall of the maximum", ylabel="Share up to it", xlim=(-0.002, 0.05))
ax.legend()
plt.show()

# %% [markdown]
# ## In short
#
# The bootstrap works for statistics that change smoothly with the data. Prefer studentized or BCa
# intervals, keep dependent rows together, judge predictions only on unseen rows, and put every step
# that looks at the response inside the resampling.
