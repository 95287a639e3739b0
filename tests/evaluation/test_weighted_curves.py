"""A held-out ROC curve and calibration table under sampling weights and priors."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import average_precision_score, roc_auc_score

import rlocal as rl
from rlocal.evaluation.calibration import calibration_table


def survey(n=600):
    rng = np.random.default_rng(1)
    y = rng.random(n) < 0.2
    x = (rng.normal(size=n) + y).round(1)
    return pd.DataFrame({"y": y, "x": x, "w": np.where(x > 0.5, 0.3, 2.1) * (rng.random(n) > 0.05)})


@pytest.mark.parametrize("prior", [None, "equal"])
def test_the_curve_is_weighted_as_the_error_is(prior):
    d = survey()
    fit = rl.naive_bayes("y ~ x", d, prior, weights="w")
    held_out = rl.cv(fit, seed=1)
    weights = d["w"] / d.groupby("y")["w"].transform("sum") if prior else d["w"]
    scores, curve = held_out.probabilities[True], held_out.roc()
    assert curve.auc == pytest.approx(roc_auc_score(d["y"], scores, sample_weight=weights))
    precision = average_precision_score(d["y"], scores, sample_weight=weights)
    assert curve.average_precision == pytest.approx(precision)
    assert curve.n_cases == (d["y"] & (d["w"] > 0)).sum()

    once = rl.cv(fit, method="holdout", loss="auc", seed=1)
    assert once.error == pytest.approx(1 - once.roc().auc)
    assert once.se == pytest.approx(once.roc().se, rel=0.03)


def test_probabilities_under_a_prior_are_calibrated_under_it():
    held_out = rl.cv(rl.naive_bayes("y ~ x", survey(6000), "equal"), 3, loss="auc", seed=1)
    table = held_out.calibration()
    assert (table["predicted"] - table["observed"]).abs().max() < 0.06
    assert table["rows"].sum() == 6000


def test_intervals_cover_where_the_sample_favours_high_scores():
    rng, covered = np.random.default_rng(2), []
    for _ in range(300):
        is_case = rng.random(1200) < 0.3
        x = rng.normal(size=1200) + is_case
        chance = np.where(x > 0.5, 0.5, 0.15) * np.where(is_case, 1, 0.5)
        kept = rng.random(1200) < chance
        lower, upper = rl.Roc.of(is_case[kept], x[kept], weights=1 / chance[kept]).ci()
        (row,) = calibration_table(is_case[kept], 0 * x[kept], 1 / chance[kept]).itertuples()
        covered.append([lower < norm.cdf(0.5**0.5) < upper, row.lower < 0.3 < row.upper])
    assert np.mean(covered, axis=0) == pytest.approx(0.955, abs=0.03)
