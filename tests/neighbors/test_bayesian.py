import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logsumexp, roots_legendre, softmax

import rlocal as rl
from tests.neighbors import definitions as slow
from tests.reference.cases import load


def shares(distances, labels, k):
    inside = slow.weights(distances, k)
    return np.bincount(labels, inside, labels.max() + 1) / inside.sum()


def slow_posterior(distances, labels, beta_max):
    """The joint posterior on every k and a fine grid of beta."""
    nodes, widths = roots_legendre(400)
    beta, n, logs = (nodes + 1) * beta_max / 2, labels.size, []
    for k in range(1, n):
        s = np.array(
            [shares(np.delete(d, i), np.delete(labels, i), k) for i, d in enumerate(distances)]
        )
        logs.append(
            beta * s[np.arange(n), labels].sum()
            - logsumexp(s[..., None] * beta, axis=1).sum(axis=0)
        )
    return beta, softmax(np.array(logs) + np.log(widths))


@pytest.mark.parametrize(
    ("classes", "beta_max", "noise"),
    [(2, 50, 0.3), (3, 50, 0.3), (8, 300, 0.1), (2, 50, 0), (3, 5, 9)],
)
def test_the_posterior_and_the_predictive_follow_the_definition(classes, beta_max, noise, rng):
    table = slow.tied_table(rng, 45)
    signal = table["a"] * 2 + noise * rng.normal(size=45)
    labels = pd.qcut(
        signal.rank(method="first" if noise else "dense"), classes, labels=False
    ).to_numpy()
    distances = slow.scaled_distances(table)
    beta, joint = slow_posterior(distances, labels, beta_max)
    fit = rl.bayes_knn("y ~ a + b", table.assign(y=labels), beta_max=beta_max)
    assert_allclose(fit.posterior_k, joint.sum(axis=1), rtol=1e-7, atol=1e-300)
    assert fit.beta_mean == pytest.approx(joint.sum(axis=0) @ beta, rel=1e-8)
    assert fit.posterior_beta @ fit.posterior_beta.index == pytest.approx(fit.beta_mean, rel=1e-3)
    expected = [
        sum(
            softmax(shares(row, labels, k + 1)[:, None] * beta, axis=0) @ w
            for k, w in enumerate(joint)
        )
        for row in distances[:5]
    ]
    assert_allclose(fit.predict(table[:5], type="prob"), expected, atol=1e-9)


def test_ripleys_synthetic_data():
    fit, test = rl.bayes_knn("yc ~ xs + ys", load("synth.tr"), scale=False), load("synth.te")
    assert (fit.k, round(fit.k_mean, 1), round(fit.beta_mean, 2)) == (66, 53.9, 5.00)
    assert (fit.predict(test) != test["yc"]).mean() == 0.084
    assert "bound" not in repr(fit)


def test_separable_classes_are_classified_and_the_bound_is_reported(iris):
    fit = rl.bayes_knn("Species ~ .", iris[:100])
    assert fit.predict().tolist() == iris["Species"][:100].tolist()
    assert (fit.predict(type="prob")["virginica"] == 0).all()
    assert "bound on beta matters" in repr(fit)
    assert "bound on beta matters" in fit.summary().as_text()


@pytest.mark.slow
def test_on_large_data_the_sum_stops_where_the_posterior_has_died_out(rng):
    table = pd.DataFrame(rng.uniform(size=(20_000, 2)), columns=list("ab"))
    table["y"] = rng.logistic(size=20_000) < 3 * np.sin(40 * table["a"]) * np.sin(40 * table["b"])
    fit = rl.bayes_knn("y ~ .", table)
    wider = fit.update(k_max=2 * len(fit.posterior_k))
    assert len(fit.posterior_k) < 2000
    assert_allclose(fit.posterior_k, wider.posterior_k[: len(fit.posterior_k)], atol=1e-12)
    assert_allclose(fit.predict(table[:20], type="prob"), wider.predict(table[:20], type="prob"))


def test_a_cap_that_matters_is_reported(monkeypatch, rng):
    table = pd.DataFrame({"x": rng.normal(size=1200), "y": rng.integers(2, size=1200)})
    assert len(rl.bayes_knn("y ~ x", table).posterior_k) == 1199
    assert "not died out by its cap, 20" in repr(rl.bayes_knn("y ~ x", table, k_max=20))
    monkeypatch.setattr("rlocal.neighbors.posterior._MOST_NEIGHBOURS", 1200 * 300)
    with pytest.warns(UserWarning, match="not died out by its cap, 300"):
        rl.bayes_knn("y ~ x", table)


def slow_log_likelihood(distances, labels, groups, beta):
    """By k and beta, with each row predicted from the other groups."""
    logs = []
    for k in range(1, labels.size):
        s = np.array([
            shares(d[groups != g], labels[groups != g], min(k, sum(groups != g)))
            for d, g in zip(distances, groups, strict=True)
        ])  # fmt: skip
        own = s[np.arange(labels.size), labels].sum()
        logs.append(beta * own - logsumexp(s[..., None] * beta, axis=1).sum(axis=0))
    return np.array(logs)


KS = np.arange(1, 30)


@pytest.mark.parametrize(
    ("prior_k", "weights", "prior_beta", "density", "support"),
    [
        (lambda k: 1 / k, 1 / KS, lambda b: np.exp(-b), stats.expon().pdf, (0, 50)),
        (
            stats.poisson(4),
            stats.poisson(4).pmf(KS),
            stats.gamma(0.5),
            stats.gamma(0.5).pdf,
            (0, 50),
        ),
        (
            [0, 2, 0, 1],
            2 * (KS == 2) + (KS == 4),
            lambda b: 1 if 1 < b < 2.3 else 0,
            np.sign,
            (1, 2.3),
        ),
        (
            {20: 1, 99: 5},
            KS == 20,
            stats.norm(30, 1e-4),
            stats.norm(30, 1e-4).pdf,
            (29.999, 30.001),
        ),
        (pd.Series([1, 3], [9, 5]), 3 * (KS == 5) + (KS == 9), None, np.sign, (0, 50)),
    ],
)
def test_priors_multiply_the_likelihood(prior_k, weights, prior_beta, density, support, rng):
    table = slow.tied_table(rng, 30)
    labels = (table["a"] + rng.normal(0, 0.15, 30) > 0.25).to_numpy(int)
    distances = slow.scaled_distances(table)
    nodes, widths = roots_legendre(300)
    t = (nodes + 1) / 2  # its square takes out a pole at the lower end
    beta = support[0] + np.ptp(support) * t**2
    logs = slow_log_likelihood(distances, labels, np.arange(30), beta)
    joint = np.exp(logs - logs.max()) * weights[:, None] * density(beta) * widths * t
    joint /= joint.sum()
    fit = rl.bayes_knn("y ~ a + b", table.assign(y=labels), prior_k=prior_k, prior_beta=prior_beta)
    fit = pickle.loads(pickle.dumps(fit)).update(scale=True)
    assert_allclose(fit.posterior_k.reindex(KS, fill_value=0), joint.sum(axis=1), rtol=1e-7)
    assert fit.beta_mean == pytest.approx(joint.sum(axis=0) @ beta, rel=1e-8)
    assert fit.posterior_beta @ fit.posterior_beta.index == pytest.approx(fit.beta_mean, rel=2e-3)
    expected = sum(
        softmax(shares(distances[0], labels, k + 1)[:, None] * beta, axis=0) @ w
        for k, w in enumerate(joint)
    )
    assert_allclose(fit.predict(table[:1], type="prob").iloc[0], expected, atol=1e-8)


def test_the_cap_on_k_reaches_a_prior_that_is_far_out(rng):
    table = pd.DataFrame({"x": rng.uniform(size=1000)})
    table["y"] = rng.logistic(size=1000) < 4 * table["x"] - 2
    fit = rl.bayes_knn("y ~ x", table, prior_k={1: 1, 400: 1})
    assert fit.k == 400
    assert "died out" not in repr(fit)


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"prior_k": [1, -1]}, "prior_k contains -1"),
        ({"prior_k": {0: 1}}, "prior_k's k=0"),
        ({"prior_k": {150: 1}}, "no weight to any k from 1 to 149"),
        ({"prior_k": 5}, "prior_k=5 cannot be used"),
        ({"prior_beta": stats.gamma}, "with its parameters"),
        ({"prior_beta": stats.gamma(-1)}, "Check its parameters"),
        ({"prior_beta": stats.poisson(1)}, "is discrete"),
        ({"prior_beta": stats.uniform(60, 1)}, "raise beta_max"),
        ({"prior_beta": np.log}, "prior_beta=log gave -"),
    ],
)
def test_a_prior_that_cannot_be_used_is_refused(priors, message, iris):
    with pytest.raises((ValueError, TypeError), match=message):
        rl.bayes_knn("Species ~ .", iris, **priors)


def test_with_groups_each_row_is_predicted_from_the_other_groups(rng):
    groups = np.repeat(np.arange(5), 6)
    table = pd.DataFrame(rng.normal(size=(5, 2))[groups] + rng.normal(0, 0.1, (30, 2)))
    table = table.set_axis(["a", "b"], axis=1).assign(y=groups % 2)
    nodes, widths = roots_legendre(400)
    logs = slow_log_likelihood(slow.scaled_distances(table), groups % 2, groups, 25 * (nodes + 1))
    fit = rl.cv(rl.bayes_knn("y ~ a + b", table), 5, groups=groups, seed=1).fit
    assert_allclose(fit.posterior_k, softmax(logs + np.log(widths)).sum(axis=1), rtol=1e-7)
    assert "whole groups" in repr(fit)
