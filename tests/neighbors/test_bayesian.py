import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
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
