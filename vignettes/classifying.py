# %% [markdown]
# # Choosing a classifier
#
# A bank has the records of 4,454 loans, of which 28% went bad. Some applicants did not state their
# income, assets or debts. Which of k-NN, naive Bayes, kernel discriminant analysis and logistic
# regression should judge the next application?

# %%
import matplotlib.pyplot as plt
import pandas as pd

import rlocal as rl

loans = rl.data("credit_data", "modeldata")
loans["Status"] = pd.Categorical(loans["Status"], ["good", "bad"])
lacks_income = loans["Income"].isna().rename("lacks income")
pd.crosstab(lacks_income, loans["Status"], normalize="index").round(2)

# %% [markdown]
# ## Missing values
#
# Most loans without a stated income went bad. Dropping those rows, as `knn`, `kda` and `glm` do by
# default, would drop the riskiest applicants and leave no rule for the next one. So we record
# the gap as a predictor, and fill it with a constant, which learns nothing from held-out rows.
# A quarter of the loans are set aside until the end.

# %%
loans["Undeclared"] = loans[["Income", "Assets"]].isna().any(axis=1)
loans = loans.fillna({"Income": 100, "Assets": 0})
loans["Financed"] = loans["Amount"] / loans["Price"]

rows = rl.createDataPartition(loans["Status"], p=0.75, list=False, seed=1)
training, test = loans.iloc[rows], loans.drop(loans.index[rows])
formula = (
    "Status ~ Seniority + log(Income) + log1p(Assets) + Amount + Financed"
    " + Records + Job + Undeclared"
)

# %% [markdown]
# ## An error rate can flatter
#
# The summary sets the held-out error beside that of calling every loan good, and says how many of
# the bad ones are found.

# %%
neighbours = rl.knn(formula, training)
print(neighbours.summary())

# %% [markdown]
# ## Four models on the same folds
#
# `compare` refits each model in every fold, with its own choice of k or bandwidths, and judges all
# on the same rows. The Brier score judges probabilities, so it does not depend on where the bank
# will draw its line. One loan lacks a job: naive Bayes could skip that value, but `compare` keeps
# to the rows that all the models have.

# %%
fits = {
    "k-NN": neighbours,
    "naive Bayes": rl.naive_bayes(formula, training),
    "kda": rl.kda(formula, training),
    "glm": rl.glm(formula, "binomial", training),
}
comparison = rl.compare(fits, K=5, loss="brier", strata="Status", seed=1)
print(comparison)

# %%
figure, axes = plt.subplots(1, 3, figsize=(15, 4.2), layout="constrained")
for ax, kind in zip(axes, ("difference", "roc", "calibration"), strict=True):
    comparison.plot(ax, kind=kind)
plt.show()

# %% [markdown]
# The four rank the applicants much alike, so their ROC curves are close. Their probabilities
# differ more. Naive Bayes counts related predictors as independent evidence, and is too sure of
# itself. Logistic regression has the least Brier score and is well calibrated.
#
# ## Errors have prices
#
# Say that a bad loan costs five times what a good one earns. With those costs as `loss=`, a
# classifier refuses a loan once its risk is over 1 in 6, and `knn` chooses k for the least cost.
# `compare` draws the same line through the probabilities of `glm`.

# %%
classes = ["good", "bad"]
costs = pd.DataFrame([[0, 1], [5, 0]], index=classes, columns=classes)  # true down, chosen across
careful = neighbours.update(loss=costs)
rivals = {"k-NN": neighbours, "k-NN with costs": careful, "glm": fits["glm"]}
print(rl.compare(rivals, K=5, loss=costs, strata="Status", seed=1))

# %%
figure, axes = plt.subplots(1, 2, figsize=(12, 4.2), layout="constrained")
for ax, fit, title in zip(
    axes, (neighbours, careful), ("Fewest errors", "Least cost"), strict=True
):
    fit.plot(ax).set_title(title)
plt.show()

# %% [markdown]
# Each plot is over the pair of predictors that best tells the classes apart. If bad loans will be
# rarer or commoner than in these records, say so with `prior=`, as in
# `neighbours.update(prior={"good": 0.9, "bad": 0.1})`.
#
# ## The loans that were set aside
#
# Logistic regression is as good as any here, and the simplest to explain. The test rows, which
# took no part in that choice, show what to expect of it.

# %%
risk = fits["glm"].predict(test, type="response")
refused = (risk > 1 / 6).rename("refused")
pd.crosstab(test["Status"], refused, normalize="index").round(2)

# %% [markdown]
# ## When a local method wins
#
# Risk rises steadily with each of those predictors, which suits a linear model. Below, the classes
# differ only in how two predictors vary together. Naive Bayes and a linear boundary can then only
# guess, and the same comparison says so.

# %%
rl.set_seed(1)
a, sign = rl.rnorm(400), 2 * rl.rbinom(400, 1, 0.5) - 1
cross = pd.DataFrame({"a": a, "b": sign * a + rl.rnorm(400, sd=0.4), "rising": sign > 0})
fits = {
    model.__name__: model("rising ~ a + b", cross) for model in (rl.knn, rl.kda, rl.naive_bayes)
}
fits["glm"] = rl.glm("rising ~ a + b", "binomial", cross)
figure, axes = plt.subplots(1, 2, figsize=(12, 4), layout="constrained")
fits["kda"].plot(axes[0])
rl.compare(fits, K=5, seed=1).plot(axes[1])
plt.show()
