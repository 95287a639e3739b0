# %% [markdown]
# # Classifying with densities
#
# Bayes' rule turns a density for each class into a classifier: the probability of a class is in
# proportion to its prior times its density at the point.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import rlocal as rl

penguins = rl.data("penguins")
rng = np.random.default_rng(1)

# %% [markdown]
# ## One predictor
#
# Each species gets its own curve. The classifier switches where the curves, weighted by the
# species' shares, cross.

# %%
figure, axes = plt.subplots(1, 2, figsize=(12, 3.8), layout="constrained")
rl.density("~ bill_length_mm | species", penguins).plot(axes[0])
rl.kda("species ~ bill_length_mm", penguins).plot(axes[1])
plt.show()

# %% [markdown]
# ## Jointly, or one at a time
#
# With several predictors, `kda` estimates their joint density. Naive Bayes multiplies a density for
# each, as if they were independent within a class. On the penguins that costs a little.

# %%
formula = "species ~ bill_length_mm + bill_depth_mm"
fits = {"kda": rl.kda(formula, penguins), "naive Bayes": rl.naive_bayes(formula, penguins)}
figure, axes = plt.subplots(1, 2, figsize=(12, 4), layout="constrained")
for ax, (name, fit) in zip(axes, fits.items(), strict=True):
    fit.plot(ax, kind="fit").set_title(f"{name}: {rl.cv(fit, seed=1).error:.1%} held-out error")
plt.show()

# %% [markdown]
# It matters when classes differ only in how the predictors vary together. In the cross below, each
# predictor alone has the same distribution in both classes, so naive Bayes can only guess.


# %%
def cross(n):
    a, sign = rng.normal(size=n), rng.choice([-1, 1], n)
    b = sign * a + rng.normal(0, 0.4, n)
    return pd.DataFrame({"a": a, "b": b, "y": np.where(sign > 0, "rising", "falling")})


train = cross(400)
figure, axes = plt.subplots(1, 2, figsize=(12, 4), layout="constrained")
for ax, model in zip(axes, (rl.kda, rl.naive_bayes), strict=True):
    fit = model("y ~ .", train)
    error = rl.cv(fit, seed=1).error
    fit.plot(ax, kind="fit").set_title(f"{model.__name__}: {error:.0%} held-out error")
plt.show()

# %% [markdown]
# ## The price of a joint density
#
# Its data thin out with every predictor. Here two Gaussian classes differ in one variable, and the
# others are noise. Naive Bayes, whose assumption now holds, barely notices them.


# %%
def shifted(n, d):
    y = rng.integers(2, size=n)
    table = pd.DataFrame(rng.normal(size=(n, d))).add_prefix("x")
    return table.assign(x0=table["x0"] + 2.5 * y, y=y.astype(bool))


errors = {}
for d in (1, 2, 5, 10, 20, 40):
    train, test = shifted(300, d), shifted(3000, d)
    models = rl.kda, rl.naive_bayes
    errors[d] = {m.__name__: np.mean(m("y ~ .", train).predict(test) != test["y"]) for m in models}
ax = pd.DataFrame(errors).T.plot(style=["o-", "s--"])
ax.set(xlabel="Predictors", ylabel="Test error")
plt.show()

# %% [markdown]
# ## Priors, factors and gaps
#
# Naive Bayes takes factors as they are, and skips a missing value. Where the classes will not occur
# in the shares of the training data, give their priors.

# %%
fit = rl.naive_bayes("species ~ bill_length_mm + island + sex", penguins, laplace=1)
bird = {"bill_length_mm": [43.5], "island": ["Dream"], "sex": [None]}
colony = fit.update(prior={"Adelie": 0.1, "Chinstrap": 0.8, "Gentoo": 0.1})
found = {"as sampled": fit, "in a Chinstrap colony": colony}
pd.DataFrame({name: f.predict(bird, type="prob").iloc[0] for name, f in found.items()}).round(3)

# %% [markdown]
# ## In short
#
# Use `kda` for a few predictors that act together, and naive Bayes for many that do not. `cv` will
# tell you which you have.
