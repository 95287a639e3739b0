# %% [markdown]
# # Density estimation
#
# From the histogram to the kernel estimate, and then to the one choice that matters: its bandwidth.

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import rlocal as rl

eruptions = rl.data("faithful")["eruptions"]
rng = np.random.default_rng(1)

# %% [markdown]
# ## From bins to kernels
#
# A histogram depends on where its bins start. Centring a bin on every point removes that choice,
# and is the estimate with a rectangular kernel. A smooth kernel removes the steps too.

# %%
figure, axes = plt.subplots(1, 3, figsize=(13, 3.6), layout="constrained", sharey=True)
for start, dashes in ((1.0, "-"), (1.3, "--")):
    axes[0].hist(eruptions, np.arange(start, 6.2, 0.6), density=True, histtype="step", ls=dashes)
axes[0].set(xlabel="eruptions", ylabel="Density", title="Two origins for the bins")
for ax, kernel in zip(axes[1:], ("rectangular", "gaussian"), strict=True):
    rl.density(eruptions, bw=0.6 / 12**0.5, kernel=kernel).plot(ax).set_title(kernel)
plt.show()

# %% [markdown]
# ## Bias and variance
#
# Here are twenty samples from a known density with two humps. A narrow kernel is right on average
# but differs from sample to sample. A wide one is steady, and steadily wrong.

# %%
x, n = np.linspace(-4, 4, 401), 200
truth = (stats.norm.pdf(x, -1.2, 0.6) + stats.norm.pdf(x, 1.2, 0.6)) / 2
samples = rng.normal(rng.choice([-1.2, 1.2], (100, n)), 0.6)


def curves(h):
    return np.array([rl.density(sample, h).predict(x) for sample in samples])


figure, axes = plt.subplots(1, 3, figsize=(13, 3.6), layout="constrained", sharey=True)
for ax, h in zip(axes, (0.07, 0.25, 0.8), strict=True):
    ax.plot(x, curves(h)[:20].T, color="#0072B2", alpha=0.25, linewidth=1)
    ax.plot(x, truth, "k--")
    ax.set(xlabel="x", ylabel="Density", title=f"h = {h}")
plt.show()

# %% [markdown]
# The mean integrated squared error (MISE) adds the two. For large n it is close to
# $\frac{1}{2\sqrt{\pi} n h} + \frac{h^4}{4} \int f''^2$, the AMISE. That overstates the bias of a
# wide kernel, but has its minimum in about the right place.

# %%
hs, step = np.geomspace(0.06, 0.8, 12), x[1] - x[0]
estimates = np.array([curves(h) for h in hs])
bias2 = ((estimates.mean(axis=1) - truth) ** 2).sum(axis=1) * step
variance = estimates.var(axis=1).sum(axis=1) * step
roughness = np.sum((np.diff(truth, 2) / step**2) ** 2) * step

figure, ax = plt.subplots(layout="constrained")
ax.loglog(hs, bias2, ":", label="squared bias")
ax.loglog(hs, variance, "-.", label="variance")
ax.loglog(hs, bias2 + variance, "ko-", label="MISE")
ax.loglog(hs, 1 / (2 * np.pi**0.5 * n * hs) + hs**4 * roughness / 4, "k--", label="AMISE")
ax.set(xlabel="Bandwidth", ylabel="Integrated error", ylim=(5e-4, 0.1))
ax.set_xticks([0.1, 0.2, 0.4, 0.8], ["0.1", "0.2", "0.4", "0.8"])
ax.set_xticks([], minor=True)
ax.legend()
plt.show()

# %% [markdown]
# ## Selectors
#
# The AMISE needs the unknown $\int f''^2$. The default rule, `nrd0`, takes it from a normal
# density, and so smooths two humps too much. Sheather and Jones estimate it. Cross-validation
# estimates the error itself, with little bias but much noise. The dashed line is the best bandwidth
# from above.

# %%
selectors = {"nrd0": rl.bw_nrd0, "SJ": rl.bw_SJ, "ucv": rl.bw_ucv}
with warnings.catch_warnings(action="ignore"):  # ucv at times ends at the edge of its range
    chosen = [[select(sample) for sample in samples] for select in selectors.values()]
figure, ax = plt.subplots(layout="constrained")
ax.boxplot(chosen, tick_labels=list(selectors))
ax.axhline(hs[np.argmin(bias2 + variance)], color="grey", linestyle="--")
ax.set(xlabel="Selector", ylabel="Bandwidth in 100 samples")
plt.show()

# %%
rl.density(eruptions, bw="SJ").summary()

# %% [markdown]
# ## Where R's bins fail
#
# R sorts the data into equal bins before it smooths them. One mistyped value stretches the bins
# until all the others share one. rlocal notices, works without the bins, and says so.

# %%
typo = np.append(rl.rnorm(400, seed=1), 9999)
with warnings.catch_warnings(record=True) as caught:
    right = rl.density(typo, bw="SJ")
print(caught[0].message)

ax = rl.density(typo, bw=rl.bw_SJ(typo, nb=1000), from_=-4, to=4, n=4096).plot(
    color="#E69F00", linewidth=0.7, rug=False, label="with R's bandwidth"
)
right.plot(ax, color="black", label="rlocal").set(xlim=(-4, 4), title="400 normals and a 9999")
ax.legend()
plt.show()

# %% [markdown]
# Any kernel estimate also fails at an edge, where half of each kernel falls outside. `bounds=`
# reflects it back.

# %%
waits = rl.rexp(2000, seed=1)
ax = rl.density(waits).plot(rug=False, linestyle="--", label="no bounds")
rl.density(waits, bounds=(0, None)).plot(ax, rug=False, label="bounds=(0, None)")
ax.plot(x[x >= 0], np.exp(-x[x >= 0]), "k:", label="truth")
ax.set(xlim=(-0.6, 4), ylim=(0, 1.05), xlabel="Wait", title="An exponential sample")
ax.legend()
plt.show()

# %% [markdown]
# ## How sure is the curve?
#
# Resampling shows how the estimate varies, but not how smoothing has biased it. `bands()` is for
# the true density: it is centred on a bias-corrected estimate, whatever the bandwidth. The default
# curve leaves the band at the first peak, which it has flattened. Sheather and Jones's is closer.

# %%
figure, axes = plt.subplots(1, 2, figsize=(13, 4.2), layout="constrained", sharey=True)
for ax, bw in zip(axes, ("nrd0", "SJ"), strict=True):
    rl.density(eruptions, bw).plot(ax, bands=True).set(title=bw, xlim=(0.5, 7.5))
plt.show()

# %% [markdown]
# The simultaneous band holds at every point at once, so it can settle a question of shape. Here the
# upper limit at 3 minutes is below the lower limits on both sides, so there are two modes.

# %%
band = rl.density(eruptions).bands(kind="simultaneous")
band.iloc[band.index.searchsorted([2, 3, 4.4])].round(2)

# %% [markdown]
# ## Where do the earthquakes strike?
#
# Here are 1,000 earthquakes near Fiji. A height of a density on a map means little, so each contour
# is labelled by the probability inside it: the 50% region is the smallest area that holds half of
# the estimate. The default rule takes each bandwidth from the spread of one variable. `bw="Hpi"`
# chooses a full bandwidth matrix from the shape of the data, and here shows a little more detail.

# %%
quakes = rl.data("quakes", "datasets")
figure, axes = plt.subplots(1, 2, figsize=(11, 6), layout="constrained", sharex=True, sharey=True)
for ax, bw in zip(axes, ("nrd0", "Hpi"), strict=True):
    rl.density("~ long + lat", quakes, bw).plot(ax, prob=[0.5, 0.95])
    ax.set(title=bw, xlabel="Longitude", ylabel="Latitude", aspect=1.07)
plt.show()

# %% [markdown]
# Each group gets its own matrix, so its kernel can lie along its own trench. The deep earthquakes
# are to the west of the shallow ones off Tonga.

# %%
quakes["focus"] = np.where(quakes["depth"] > 300, "deep", "shallow")
by_depth = rl.density("~ long + lat | focus", quakes, "Hpi")
by_depth.plot().set(xlabel="Longitude", ylabel="Latitude", aspect=1.07)
plt.show()

# %% [markdown]
# `hdr` gives the height of a contour, so it tells which places are inside. Do the regions from half
# of the earthquakes hold their share of the other half?

# %%
first, second = quakes[::2], quakes[1::2]
fit = rl.density("~ long + lat", first, "Hpi")
{prob: float((fit.predict(second) >= fit.hdr(prob)).mean()) for prob in (0.5, 0.95)}

# %% [markdown]
# They hold more, as smoothing spreads the estimate wider than these narrow trenches.
#
# In one variable a region is a set of intervals. Here it finds a shallow layer and a deep one.

# %%
depth = rl.density("~ depth", quakes, "SJ")
depth.plot(prob=[0.5, 0.95]).set(xlabel="Depth, km")
plt.show()
depth.hdr_intervals(0.5).round({"lower": 0, "upper": 0})

# %% [markdown]
# ## In short
#
# The kernel hardly matters and the bandwidth does. Use `bw="SJ"`, give `bounds=` where the variable
# has them, and look at the simultaneous band before you believe a bump. In two variables, use
# `bw="Hpi"` and read the contours as probabilities.
