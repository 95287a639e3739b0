# %% [markdown]
# # Porting from R
#
# Two labs, a step at a time. Each step is done in Python, and then `in_r` shows the R code with
# what R printed, and checks that the numbers are the same. R's side was recorded by
# `porting_labs.R`, so you do not need R to run this.

# %%
import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import rlocal as rl

steps = json.loads(Path("porting_labs.json").read_text())


def in_r(name, numbers):
    step = steps[name]
    np.testing.assert_allclose(np.ravel(numbers), step["numbers"], rtol=1e-8)
    print("\nIn R:", *(f"> {line}" for line in step["code"]), *step["printed"], sep="\n")


# %% [markdown]
# ## A classification lab
#
# The same seed picks the same training rows. Python counts from 0, so each position is R's less one
# and goes straight into `iloc`.

# %%
iris = rl.data("iris")
rl.set_seed(1)
train = rl.sample(150, 100)
test = np.delete(np.arange(150), train)  # R: -train
print(train[:6])
in_r("split", train[:6])

# %% [markdown]
# With an even k and rounded measurements, some votes are tied. R breaks those at random, and rlocal
# makes the same draws.

# %%
x, species = rl.scale(iris.iloc[:, :2]), iris["Species"]
predicted = rl.knn(x.iloc[train], x.iloc[test], species.iloc[train], k=4)
confusion = rl.table(predicted=predicted, truth=species.iloc[test])
print(confusion)
in_r("knn", confusion)

# %% [markdown]
# A formula is a string, and `predict` is a method. It finds its columns by name and keeps the rows'
# labels.

# %%
nb = rl.naive_bayes("Species ~ Sepal.Length + Sepal.Width", iris.iloc[train])
posterior = nb.predict(iris.iloc[[50, 100]], type="prob").round(4)
print(posterior)
in_r("naive_bayes", posterior)

# %%
nb.plot(kind="fit")
plt.show()

# %% [markdown]
# ## A bootstrap lab
#
# By how much did ten cities grow between two censuses? The statistic takes the data and the
# positions of a resample, as in R.


# %%
def ratio(d, i):
    return d["x"][i].sum() / d["u"][i].sum()


rl.set_seed(2)
b = rl.boot(rl.data("city"), ratio, R=1999)
print(b)
in_r("boot", b.t[:20])

# %%
intervals = rl.boot_ci(b, type=["perc", "bca"])
print(intervals)
in_r("boot.ci", [intervals.percent, intervals.bca])

# %%
b.plot()
plt.show()

# %% [markdown]
# A regression's coefficients need no function. The short form draws the same resamples.

# %%
cars = rl.data("mtcars")
rl.set_seed(3)
coefficients = rl.boot("mpg ~ wt", cars, R=999)
print(coefficients)
in_r("coefficients", coefficients.se)

# %% [markdown]
# `lm` and `glm` take R's formulas, and print R's summaries.

# %%
quadratic = rl.lm("mpg ~ wt + I(wt^2)", cars)
print(quadratic.summary())
in_r("lm", quadratic.coefficient_table)

# %%
logistic = rl.glm("am ~ wt", "binomial", cars)
print(logistic.confint())
in_r("glm", logistic.confint())

# %% [markdown]
# So a statistic that fits a model ports word for word.


# %%
def r_squared(d, i):
    return rl.lm("mpg ~ wt + I(wt^2)", d, subset=i).r_squared


rl.set_seed(5)
explained = rl.boot(cars, r_squared, R=999)
print(explained)
in_r("r.squared", explained.se)

# %% [markdown]
# `cv_glm` deals R's folds.

# %%
rl.set_seed(4)
delta = rl.cv_glm(cars, rl.glm("mpg ~ wt", data=cars), K=8).delta
print(delta)
in_r("cv.glm", delta)

# %% [markdown]
# ## In short
#
# Dots became underscores, formulas gained quotes, generics became methods, and positions lost one.
# Nothing else changed, and that includes the random numbers. The [porting
# guide](../docs/porting.md) lists the idioms.
