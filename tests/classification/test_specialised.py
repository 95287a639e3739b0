"""naivebayes' classifiers for a matrix, times as predictors, and survey weights."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB

import rlocal as rl
from tests.reference.cases import r_cases

WORDS = np.random.default_rng(1).poisson(0.4, (60, 8))
TOPICS = np.tile(["a", "b", "c"], 20)


@r_cases("specialised_bayes")
def test_rs_estimates_and_posterior(case):
    fit, x = case.run(), case.arguments()[0][0]
    floor = {"eps": 0.05, "threshold": 0.01} if "floored" in case.record else {}
    coefficients = getattr(fit, "coefficients", 0)
    prob = fit.predict(x[:12], "prob", **floor)
    case.check(coef=np.ravel(coefficients, "F"), prob=np.ravel(prob, "F"))
    assert fit.cond_dist.tolist() == case.expected["families"]


def test_sparse_counts_give_scikit_learns_posterior_and_can_be_judged():
    fit = rl.multinomial_naive_bayes(sparse.csr_matrix(WORDS), TOPICS)
    expected = MultinomialNB(alpha=0.5).fit(WORDS, TOPICS).predict_proba(WORDS)
    assert_allclose(fit.predict(sparse.csr_matrix(WORDS), "prob"), expected)
    assert rl.tune(fit, 3, laplace=[0.5, 50], seed=1).results["error"].nunique() == 2
    assert len(fit.plot().patches) == 24


def test_an_unseen_word_rules_a_class_out_only_where_it_occurs():
    with pytest.warns(rl.DiffersFromRWarning, match="NaN in R"):
        fit = rl.multinomial_naive_bayes([[0, 2], [1, 1]], ["u", "v"], laplace=0)
    assert_allclose(fit.predict([[1, 0], [0, 1]], "prob")["u"], [0, 2 / 3])


@pytest.mark.parametrize(
    ("function", "x", "message"),
    [
        (rl.bernoulli_naive_bayes, WORDS, "Give only 0 and 1"),
        (rl.multinomial_naive_bayes, -WORDS, "Give counts"),
        (rl.poisson_naive_bayes, WORDS / 3, "modelled as counts"),
        (rl.gaussian_naive_bayes, {"topic": TOPICS}, "not numeric"),
    ],
)
def test_other_values_are_refused(function, x, message):
    with pytest.raises((ValueError, TypeError), match=message):
        function(x, TOPICS)


def test_a_threshold_of_zero_replaces_nothing():
    fit = rl.naive_bayes({"g": list("pqqq")}, list("uuvv"))
    assert fit.predict({"g": ["p"]}, "prob", threshold=0).to_numpy().tolist() == [[1, 0]]


@pytest.mark.parametrize("function", [rl.naive_bayes, rl.naiveBayes])
def test_the_mean_of_dates_is_a_date_and_their_sd_a_duration(function):
    t = pd.date_range("2024-03-01", periods=6, freq="h", tz="Asia/Tokyo")
    fit = function("y ~ t + wait", pd.DataFrame({"y": list("aaabbb"), "t": t, "wait": t - t[0]}))
    hour = pd.Timedelta(hours=1)
    assert fit.tidy()["estimate"].tolist()[:6] == [t[1], hour, t[4], hour, hour, hour]
    for text in (repr(fit), str(fit.summary())):
        assert "2024-03-01 04:00" in text
        assert "4 hours" in text


@pytest.mark.parametrize("function", [rl.naive_bayes, rl.kda, rl.knn])
def test_whole_survey_weights_are_pointed_out_once(function):
    d = rl.data("iris").assign(w=np.tile([10, 11, 14], 50))
    with pytest.warns(UserWarning, match="150 rows count as 1,750") as raised:
        rl.cv(function("Species ~ Sepal.Width", d, weights="w"), 2, seed=1)
    assert len(raised) == 1
    fit = function("Species ~ Sepal.Width", d, weights=d["w"] / d["w"].mean())
    assert "worth 147 equal rows" in fit.summary().report.facts["Weights"]
