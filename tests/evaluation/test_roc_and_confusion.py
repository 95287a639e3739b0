"""The curve and the table against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn import metrics

from rlocal.evaluation.confusion import Confusion
from rlocal.evaluation.roc_curve import Roc, delong_variance, placements
from rlocal.frames.columns.column import as_factor


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_the_curve_follows_from_all_pairs(decimals):
    rng = np.random.default_rng(decimals)
    is_case = rng.random(80) < 0.3
    scores = (rng.normal(size=80) + is_case).round(decimals)
    psi = (np.sign(scores[is_case, None] - scores[~is_case]) + 1) / 2
    variance = sum(each.var(ddof=1) / each.size for each in (psi.mean(0), psi.mean(1)))
    curve = Roc.of(np.append(is_case, True), np.append(scores, np.nan))
    assert_allclose([curve.auc, curve.se**2], [psi.mean(), variance])
    assert_allclose(delong_variance(is_case, placements(is_case, scores)), variance)
    is_positive = scores > curve.thresholds[:, None]
    assert_allclose(curve.sensitivities, is_positive[:, is_case].mean(1))
    assert_allclose(curve.specificities, 1 - is_positive[:, ~is_case].mean(1))
    assert_allclose(curve.average_precision, metrics.average_precision_score(is_case, scores))


@pytest.mark.parametrize(("auc", "cases"), [(0.5, 15), (0.8, 30), (0.95, 30), (0.97, 12)])
def test_the_interval_covers_the_true_area(auc, cases):
    rng, is_case = np.random.default_rng(1), np.arange(90) < cases
    samples = rng.normal(size=(600, 90)) + is_case * 2**0.5 * norm.ppf(auc)
    lower, upper = np.transpose([Roc.of(is_case, scores).ci() for scores in samples])
    assert 0.94 < np.mean((lower <= auc) & (auc <= upper)) < 0.99  # the wider of two limits


def test_separated_classes_still_have_an_interval_and_one_class_has_no_curve():
    is_case = np.arange(30) >= 20
    assert_allclose(Roc.of(is_case, np.arange(30.0)).ci(), [0.025**0.1, 1])
    with pytest.raises(ValueError, match="0 cases and 20 controls"):
        Roc.of(is_case[:20], np.arange(20.0))


def test_the_rates_of_a_table_are_scikit_learns():
    rng = np.random.default_rng(2)
    truth, predicted = rng.integers(3, size=(2, 60))
    table = Confusion.of(as_factor("y", [*truth, 0]), np.append(predicted, -1))
    assert_allclose(table.table, metrics.confusion_matrix(truth, predicted))
    assert_allclose(table.kappa, metrics.cohen_kappa_score(truth, predicted))
    assert_allclose(table.baseline, 1 - np.bincount(truth).max() / 60)
    assert_allclose(
        table.by_class[["precision", "sensitivity", "f1", "rows"]].T,
        metrics.precision_recall_fscore_support(truth, predicted),
    )
    specificities = [np.mean(predicted[truth != k] != k) for k in range(3)]
    assert_allclose(table.by_class["specificity"], specificities)


def test_a_table_of_many_classes_prints_abridged():
    labels = as_factor("y", np.arange(1000))
    assert len(repr(Confusion.of(labels, labels.codes)).splitlines()) < 120
