# %% [markdown]
# # Kernel regression
#
# The data are the acceleration of a dummy's head in a simulated motorcycle crash. No line or
# polynomial suggests itself, so we average the responses near each time.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import rlocal as rl

crash = rl.data("mcycle")

# %% [markdown]
# ## Three local fits
#
# A plain average over a window jumps whenever a point enters or leaves it. Weights that fade with
# distance give the smooth Nadaraya-Watson estimate. A local line then fits a slope as well as a
# level.

# %%
fits = {
    "Box average": rl.npreg("accel ~ times", crash, [3], ckertype="uniform"),
    "Nadaraya-Watson": rl.npreg("accel ~ times", crash, [1.7]),
    "Local linear": rl.npreg("accel ~ times", crash, [1.7], regtype="ll"),
}
figure, axes = plt.subplots(1, 3, figsize=(13, 3.8), layout="constrained", sharey=True)
for ax, (name, fit) in zip(axes, fits.items(), strict=True):
    fit.plot(ax, bands=False).set_title(name)
plt.show()

# %% [markdown]
# ## Bias at the boundary
#
# At an end of the data all the neighbours are on one side, so an average is pulled towards the
# middle. The same happens wherever the points are denser on one side. A local line has neither
# fault: with no noise, it returns a straight line exactly.

# %%
line = pd.DataFrame({"x": np.linspace(0, 1, 60) ** 2}).eval("y = 2 * x")
figure, ax = plt.subplots(layout="constrained")
ax.plot(line["x"], line["y"], ".", color="grey", label="data")
for regtype, dashes in (("lc", "--"), ("ll", "-")):
    fit = rl.npreg("y ~ x", line, [0.15], regtype=regtype)
    ax.plot(line["x"], fit.fitted(), dashes, label=f'regtype="{regtype}"')
ax.set(xlabel="x", ylabel="y")
ax.legend()
plt.show()

# %% [markdown]
# ## The bandwidth
#
# Without one, `npreg` predicts each point from the others and takes the bandwidth with the least
# squared error. A local line also gives the slope, which here is the jerk.

# %%
fit = rl.npreg("accel ~ times", crash, regtype="ll")
figure, axes = plt.subplots(1, 3, figsize=(13, 3.8), layout="constrained")
for ax, kind in zip(axes, ("bandwidth", "fit", "gradients"), strict=True):
    fit.plot(ax, kind=kind)
plt.show()

# %% [markdown]
# ## How sure is the curve?
#
# The shaded bands are for the true curve. Smoothing flattens a peak, so they surround a
# bias-corrected curve, the dashed one, and not the fit. The darker band holds the truth at any one
# time, and the lighter at all times at once. Compare the band at the trough with the fit's own
# standard error, which knows nothing of bias.

# %%
trough = {"times": [21]}
fit.bands(trough).join(fit.predict(trough, se=True)["se_fit"]).round(1)

# %% [markdown]
# The truth does not depend on the smoother, so neither do the bands, and they can judge any fit.
# Crosses mark where `loess` at its default span is too smooth to be right.

# %%
figure, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained", sharey=True)
for ax, span in zip(axes, (0.75, 0.3), strict=True):
    rl.loess("accel ~ times", crash, span=span).plot(ax).set_title(f"span = {span}")
plt.show()

# %% [markdown]
# ## Numbers and factors together
#
# A factor has a bandwidth too: 0 fits each level apart, and its largest value pools them. We add a
# column of noise to the penguins, to see what cross-validation makes of it.

# %%
penguins = rl.data("penguins").assign(noise=rl.runif(344, seed=1))
mass = rl.npreg("body_mass_g ~ flipper_length_mm + sex + species + noise", penguins)
mass.summary()

# %%
mass.plot()
plt.show()

# %% [markdown]
# Each sex has its own curve, and those for the noise are nearly flat. Each panel holds the other
# regressors at typical values, so a band is wide where no such bird exists, as for a Gentoo with
# short flippers. `effects` averages each slope over the birds that do exist, as a linear model's
# coefficients would.

# %%
mass.update(". ~ flipper_length_mm + sex + noise").effects().round(3)

# %% [markdown]
# The fit's R² is measured on the rows that it has seen; `cv` repeats the whole procedure, search
# included, on rows that it has not.

# %%
print(f"Training error: {mass.MSE**0.5:.0f} g")
print(f"Held-out error: {rl.cv(mass, K=5, seed=1).error ** 0.5:.0f} g")

# %% [markdown]
# ## In short
#
# Prefer `regtype="ll"` where the ends or the slopes matter. Let cross-validation set the
# bandwidths, and read them: a very large one says that its regressor does not help. Report
# `bands` and `effects`, which allow for smoothing bias, where `merr` does not.
