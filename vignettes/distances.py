# %% [markdown]
# # Distances
#
# A nearest-neighbour model knows nothing of the data but which rows are near each other. The choice
# of distance is therefore the whole model.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.datasets import load_digits

import rlocal as rl

penguins = rl.data("penguins")

# %% [markdown]
# ## Units
#
# A penguin's mass varies by hundreds of grams and its bill by a few millimetres, so unscaled
# distance sees only the mass. `knn` divides each predictor by its standard deviation unless told
# not to.

# %%
formula = "species ~ bill_length_mm + body_mass_g"
figure, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
for ax, scale in zip(axes, (False, True), strict=True):
    fit = rl.knn(formula, penguins, 7, scale=scale)
    fit.plot(ax).set_title(f"scale={scale}: leave-one-out error {fit.cv['error'].item():.0%}")
plt.show()

# %% [markdown]
# ## The shape of a neighbourhood
#
# These are the points at equal distances from a typical penguin. Mahalanobis distance follows the
# data's own correlation: a step across the cloud counts for more than a step along it.

# %%
figure, axes = plt.subplots(2, 2, figsize=(11, 7.5), layout="constrained")
for ax, metric in zip(
    axes.flat, ("euclidean", "manhattan", "chebyshev", "mahalanobis"), strict=True
):
    fit = rl.knn("species ~ flipper_length_mm + body_mass_g", penguins, 7, metric=metric)
    fit.plot(ax, kind="metric").set_title(metric)
plt.show()

# %% [markdown]
# ## Factors and missing values
#
# Gower's distance averages over the columns: a mismatch counts 1, and a difference counts as its
# share of the range. A missing value just leaves its column out, so a half-measured bird still gets
# a class.

# %%
mixed = rl.knn("species ~ island + sex + bill_length_mm + bill_depth_mm", penguins, metric="gower")
bird = {"island": ["Dream"], "sex": [None], "bill_length_mm": [47.0], "bill_depth_mm": [None]}
mixed.predict(bird, type="prob")

# %% [markdown]
# ## Places
#
# Longitudes 179° and -179° are neighbours, and near a pole all longitudes are. Haversine distance
# is measured along the globe. Here it predicts a smooth field from simulated Arctic stations.

# %%
rng = np.random.default_rng(1)
lat, lon = rng.uniform(70, 90, 300), rng.uniform(-180, 180, 300)
field = (90 - lat) * np.sin(np.radians(lon)) + rng.normal(0, 0.3, 300)
stations = pd.DataFrame({"lat": lat, "lon": lon, "field": field})
fit = rl.knn("field ~ lat + lon", stations, 3, scale=False)
rl.tune(fit, metric=["euclidean", "haversine"], seed=1).results

# %% [markdown]
# ## Images
#
# Shift a digit by one pixel and, pixel for pixel, it is another image. Tangent distance compares
# two images after the best small shift, rotation and stretch of each. The digits are Alpaydin and
# Kaynak's, which come with scikit-learn.

# %%
digits = load_digits()
train = pd.DataFrame(digits.data[:1000]).add_prefix("p").assign(digit=digits.target[:1000])
moved = np.array([ndimage.shift(x, rng.uniform(-1, 1, 2), order=1) for x in digits.images[1000:]])
test = pd.DataFrame(moved.reshape(-1, 64)).add_prefix("p")

figure, axes = plt.subplots(2, 10, figsize=(10, 2.3), layout="constrained")
for ax, image in zip(axes.flat, [*digits.images[1000:1010], *moved[:10]], strict=True):
    ax.imshow(image, cmap="Greys")
    ax.set_axis_off()
figure.suptitle("Ten digits, and the same after a shift of up to a pixel")
plt.show()

for name, metric in (("Euclidean", "euclidean"), ("Tangent", rl.tangent((8, 8)))):
    fit = rl.knn("factor(digit) ~ .", train, 1, metric=metric, scale=False)
    print(f"{name}: {np.mean(fit.predict(test) != digits.target[1000:]):.1%} wrong")

# %% [markdown]
# ## In short
#
# Scale predictors that have different units. Beyond that, choose the distance that ignores what
# should not matter: a gap in the record, the date line, a shift of the pen. `tune` compares the
# candidates.
