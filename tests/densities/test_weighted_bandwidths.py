"""``density(weighted_bw=True)``, against the selectors' definitions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, norm

import rlocal as rl
from rlocal.bandwidths.pair_means import Pairs, SpectralPairs
from rlocal.bandwidths.pairs import CoarsePairs, FinePairs
from rlocal.bandwidths.sample_summary import WeightedSummary

RNG = np.random.default_rng(1)
TABLE = pd.DataFrame(
    {"x": RNG.normal(size=200), "y": RNG.normal(size=200), "w": RNG.lognormal(5, 1, 200)}
).assign(g=[*"abcd"] * 50)


@pytest.mark.parametrize("outlier", [0, 1e5])
def test_pair_sums_are_weighted(outlier):
    x = TABLE["x"].to_numpy() + outlier * (np.arange(200) < 3)
    sample = WeightedSummary(x, TABLE["w"].to_numpy())
    m = sample.masses
    assert sample.size == pytest.approx(TABLE["w"].sum() ** 2 / (TABLE["w"] ** 2).sum())
    expected = np.triu(np.outer(m, m) * np.exp(-((x - x[:, None]) ** 2) / 0.08), 1).sum()
    for pairs in [FinePairs(sample, 0.2), CoarsePairs(sample, 10**4)][: 1 if outlier else 2]:
        assert pairs.at(0.2).total(0.2, (1,)) == pytest.approx(expected, 1e-3)


@pytest.mark.parametrize("kind", [Pairs, SpectralPairs])
def test_pair_means_are_weighted(kind):
    z, V = TABLE[["x", "y"]].to_numpy(), 0.25 * np.eye(2)
    masses = WeightedSummary(z[:, 0], TABLE["w"].to_numpy()).masses
    shares = masses / masses.sum()
    expected = shares @ multivariate_normal(cov=V).pdf(z - z[:, None]) @ shares
    pairs = kind(z, masses=masses)
    assert pairs.table(0.5, 0.5).mean(V)[0] == pytest.approx(expected, 1e-3)
    u = (z - z[:, None]) / 0.5
    second = (u[..., 0] ** 2 - 1) * norm.pdf(u).prod(axis=-1) / 0.5**4
    assert pairs.functionals(2, 0.5)[2, 0] == pytest.approx(shares @ second @ shares, 5e-3)


@pytest.mark.filterwarnings("ignore:The .cv minimum")
@pytest.mark.parametrize("bw", ["nrd0", "nrd", "SJ", "SJ-dpi", "ucv", "bcv", "Hpi", "Hscv", "Hns"])
def test_rows_of_next_to_no_weight_have_no_say(bw):
    formula = "~ x + y" if bw[0] == "H" else "~ x"
    padded = pd.concat([TABLE.assign(w=7.0), TABLE.assign(x=TABLE["y"] / 2 + 0.1, w=1e-9)])
    found = rl.density(formula, padded, bw, weights="w", weighted_bw=True)
    assert_allclose(found.bw, rl.density(formula, TABLE, bw).bw, 0.02)


def test_an_informative_sample_gets_the_populations_bandwidth():
    x = np.random.default_rng(2).normal(0, 3, 20_000)
    w = norm.pdf(x) / norm.pdf(x, 0, 3)
    best = (4 / 3 * (w @ w) / w.sum() ** 2) ** 0.2
    fit = rl.density(x, "SJ", weights=w, weighted_bw=True)
    assert fit.bw == pytest.approx(best, 0.08)
    assert fit.predict([0]).item() == pytest.approx(norm.pdf(0), 0.05)


def test_equal_weights_change_nothing():
    fit = rl.density("~ x", TABLE, "SJ", weights=np.full(200, 3.5), weighted_bw=True)
    assert_allclose(fit.y, rl.density("~ x", TABLE, "SJ").y, 1e-12, 1e-15)


def test_groups_warn_once_and_show_their_weights():
    with pytest.warns(UserWarning, match="weighted_bw=True") as raised:
        fit = rl.density("~ x | g", TABLE, weights="w")
    assert len(raised) == 1
    assert "the bandwidth ignores them" in fit.report().facts["Weights"]
    fit = fit.update(weighted_bw=True)
    assert fit.report().facts["Weights"].startswith("w, unequal, as precise as")
    assert "effective n" in str(fit.summary())
    alone = rl.density("~ x", TABLE[TABLE["g"] == "b"], weights="w", weighted_bw=True)
    assert fit["b"].bw == alone.bw


def test_many_groups_say_each_thing_once():
    table = TABLE.assign(g=np.arange(200) % 20, w=TABLE["w"] * (np.arange(200) >= 20))
    table.loc[100:119, "x"] = 1e5
    with pytest.warns(UserWarning, match="more groups") as raised:
        rl.density("~ x | g", table, "bcv", weights="w", warnWbw=False)
    caution, departures = (str(each.message) for each in raised)
    assert "more groups" in caution
    assert "more groups" in departures
    assert departures.count("weight 0") == 1
