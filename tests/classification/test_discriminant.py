import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.special import logsumexp, softmax
from scipy.stats import norm

import rlocal as rl


def slow_posterior(x, y, new, bw, prior):
    logs = [
        logsumexp(norm.logpdf(new[:, None], x[y == label], bw.loc[label]).sum(axis=2), axis=1)
        + np.log(share / (y == label).sum())
        for label, share in prior.items()
    ]
    return softmax(logs, axis=0).T


@pytest.mark.parametrize(
    "bw", ["nrd0", "SJ", 0.3, [0.2, 0.4], {"Sepal.Width": 0.4, "Sepal.Length": 0.2}]
)
def test_probabilities_follow_the_definition_however_far_out(bw, iris):
    prior, names = (
        {"setosa": 0.2, "versicolor": 0.5, "virginica": 0.3},
        ["Sepal.Length", "Sepal.Width"],
    )
    fit = rl.kda("Species ~ Sepal.Length + Sepal.Width", iris, bw, dict(reversed(prior.items())))
    new = pd.concat([iris[names][::9], iris[names][::50] * 300])
    expected = slow_posterior(
        iris[names].to_numpy(), iris["Species"], new.to_numpy(), fit.bw, prior
    )
    assert_allclose(fit.predict(new, type="prob"), expected, atol=1e-12)
    assert_frame_equal(fit.update(bw=fit.bw).predict(new, "prob"), fit.predict(new, "prob"))


def test_it_sees_what_naive_bayes_cannot(rng):
    table = pd.DataFrame(rng.normal(size=(1200, 2)), columns=list("ab"))
    table["y"] = table["a"] * table["b"] > 0
    train, test = table[:600], table[600:]
    assert (rl.kda("y ~ .", train).predict(test) == test["y"]).mean() > 0.93
    assert (rl.naive_bayes("y ~ .", train).predict(test) == test["y"]).mean() < 0.7


def test_a_factor_gets_its_shares_with_one_added_to_each_count(penguins):
    found = rl.kda("species ~ island", penguins).predict(penguins, "prob")
    assert_frame_equal(
        found, rl.naive_bayes("species ~ island", penguins, laplace=1).predict(penguins, "prob")
    )


def test_cross_validation_is_that_of_each_class_alone(penguins):
    fit = rl.kda("sex ~ bill_length_mm + species", penguins, "cv.ml")
    alone = rl.npudensbw("~ bill_length_mm + species", penguins, subset="sex == 'male'")
    assert_allclose(fit.bw.loc["male"], alone.bw)


def test_empty_classes_single_rows_and_constant_columns(iris):
    table = iris[49:].assign(same=1.0, flat=lambda d: np.where(d.index < 100, 0, d["Sepal.Width"]))
    fit = rl.kda("Species ~ .", table)
    assert (fit.predict(table.assign(same=1e9)) == table["Species"]).all()
    assert (rl.kda("Species ~ .", iris[50:]).predict(type="prob")["setosa"] == 0).all()


def test_the_summary_leaves_each_row_out(iris):
    table = iris[::3]
    fit = rl.kda("Species ~ Sepal.Width + Sepal.Length", table, 0.2)
    wrong = [
        fit.update(data=table.drop(i), prior=fit.prior).predict(table.loc[[i]])[i]
        != table["Species"][i]
        for i in table.index
    ]
    assert f"{np.mean(wrong):.4g} (leave-one-out" in fit.summary().as_text()
