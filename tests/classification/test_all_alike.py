"""Priors, costs, weights, summaries and plots, which all the classifiers share."""

import pickle
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl
from rlocal.models import held_out
from rlocal.plots.informative import best_pair
from rlocal.random.stream import stream_for
from rlocal.sklearn import KNNClassifier, NaiveBayesClassifier

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FORMULA = "y ~ a + b"
PRIOR = {"rare": 0.6, "common": 0.4}
COSTS = pd.DataFrame([[8, 0], [0, 1]], ["rare", "common"], ["common", "rare"])
MAKERS = {
    "knn": partial(rl.knn, k=15),
    "bayes_knn": partial(rl.bayes_knn, k_max=20),
    "naive_bayes": rl.naive_bayes,
    "kernel_bayes": partial(rl.naive_bayes, usekernel=True),
    "kda": partial(rl.kda, bw=0.7),
}


def sample(n, seed=0, gap=1.2):
    rng = np.random.default_rng(seed)
    is_rare = rng.random(n) < 0.12
    a, b = rng.normal(size=(2, n))
    return pd.DataFrame({"a": a + gap * is_rare, "b": b, "y": np.where(is_rare, "rare", "common")})


DATA, NEW = sample(160), sample(60, 1)
COUNTS = np.random.default_rng(2).integers(0, 4, len(DATA))
WEIGHTS = np.random.default_rng(3).uniform(0.2, 3, len(DATA))


@pytest.fixture(params=MAKERS)
def make(request):
    return partial(MAKERS[request.param], FORMULA)


def probabilities(fit):
    return fit.predict(NEW, type="prob")[["common", "rare"]]


def figure(fit, label):
    return float(fit.summary().report.facts[label].split()[0])


def test_a_prior_moves_the_probabilities_by_bayes_rule(make):
    odds = probabilities(make(DATA)) * pd.Series(PRIOR) / DATA["y"].value_counts(normalize=True)
    assert_allclose(probabilities(make(DATA, prior=PRIOR)), odds.div(odds.sum(axis=1), axis=0))


def test_costs_give_the_cheapest_class_in_any_order_of_levels(make):
    expected = (probabilities(make(DATA)) @ COSTS).idxmin(axis=1)
    assert (expected != make(DATA).predict(NEW).astype(str)).any()
    for levels in (["rare", "common"], ["common", "unseen", "rare"]):
        data = DATA.assign(y=pd.Categorical(DATA["y"], levels))
        assert make(data, loss=COSTS).predict(NEW).tolist() == expected.tolist()


def test_counts_are_repeated_rows(make):
    counted, repeated = make(DATA, weights=COUNTS), make(DATA.loc[DATA.index.repeat(COUNTS)])
    assert_allclose(probabilities(counted), probabilities(repeated), atol=1e-9)
    assert counted.summary().report.tables["By class"]["rows"].sum() == COUNTS.sum()


@pytest.mark.parametrize("name", ["knn", "naive_bayes", "kernel_bayes", "kda"])
def test_sampling_weights_have_no_scale_and_by_class_are_a_prior(name):
    make = partial(MAKERS[name], FORMULA, DATA)
    weighted = make(weights=WEIGHTS)
    assert_allclose(probabilities(weighted), probabilities(make(weights=WEIGHTS / 70)), atol=1e-9)
    by_class = DATA["y"].map(pd.Series(PRIOR) / DATA["y"].value_counts())
    assert_allclose(
        probabilities(make(weights=by_class)), probabilities(make(prior=PRIOR)), atol=1e-9
    )
    result = rl.cv(weighted, 3, seed=1)
    assert_allclose(result.error, np.average(result.predictions != DATA["y"], weights=WEIGHTS))
    assert np.isfinite(figure(weighted, "Misclassification rate"))


def test_weighted_densities_are_as_written():
    rare = (DATA["y"] == "rare").to_numpy()
    means = rl.naive_bayes(FORMULA, DATA, weights=WEIGHTS).tables["a"].loc["mean"]
    assert_allclose(means["rare"], np.average(DATA["a"][rare], weights=WEIGHTS[rare]))
    kernels = np.exp(-0.5 * ((NEW[["a"]].to_numpy() - DATA["a"].to_numpy()) / 0.7) ** 2) * WEIGHTS
    fit = rl.kda("y ~ a", DATA, 0.7, weights=WEIGHTS)
    assert_allclose(probabilities(fit)["rare"], kernels @ rare / kernels.sum(axis=1))


def test_k_is_chosen_by_the_weighted_leave_one_out_error_with_ties():
    data = DATA.round(0)
    weights = np.where(COUNTS > 1, 0.5, np.sqrt(2))
    fit = rl.knn(FORMULA, data, [3, 9, 40], scale=False, prior=PRIOR, weights=weights)
    x, rare = data[["a", "b"]].to_numpy(), (data["y"] == "rare").to_numpy()
    w = weights * np.where(rare, 0.6 / weights[rare].sum(), 0.4 / weights[~rare].sum())
    distances = np.linalg.norm(x[:, None] - x, axis=2) + np.diag(np.full(len(x), np.inf))
    errors = []
    for k in (3, 9, 40):
        votes = (distances <= np.sort(distances)[:, [k - 1]]) * w
        errors.append(w @ ((votes @ rare > votes @ ~rare) != rare))
    assert_allclose(fit.cv["error"], errors)
    assert fit.k == [3, 9, 40][np.argmin(errors)]


def test_they_survive_cv_boot_update_and_pickling(make):
    fit = make(DATA, prior=PRIOR, loss=COSTS)
    result = rl.cv(fit, 3, seed=1)
    costs = pd.Series([COSTS.loc[pair] for pair in zip(DATA["y"], result.predictions, strict=True)])
    assert_allclose(result.error, costs.groupby(DATA["y"]).mean() @ pd.Series(PRIOR))
    assert result.predictions.tolist() == (result.probabilities @ COSTS).idxmin(axis=1).tolist()
    assert_allclose(rl.boot(fit, 3, NEW, seed=1).t0.sum(), len(NEW))
    for again in (
        fit.update(),
        pickle.loads(pickle.dumps(fit)),
        fit.tuned_specification.fit(fit.frame),
    ):
        assert again.predict(NEW).equals(fit.predict(NEW))


def test_tune_and_compare_judge_all_under_one_prior():
    fit = rl.knn(FORMULA, DATA, 15, prior="equal")
    assert_allclose(rl.tune(fit, k=[15], seed=1).results["error"], rl.cv(fit, seed=1).error)
    reversed_levels = DATA.assign(y=pd.Categorical(DATA["y"], ["rare", "common"]))
    both = rl.compare(rl.knn(FORMULA, reversed_levels, 100), fit, seed=1)
    assert_allclose(both.results["error"], [0.5, rl.cv(fit, seed=1).error])
    assert "Classes weighted as" not in str(rl.compare(fit, fit.update(prior=PRIOR), K=3, seed=1))


@pytest.mark.parametrize("response", ["y", "case"])
def test_a_logistic_regression_is_judged_at_the_cheaper_class(response):
    data = DATA.assign(case=1 * (DATA["y"] == "rare"))
    costs = COSTS if response == "y" else pd.DataFrame([[0, 1], [8, 0]])
    result = rl.cv(rl.glm(f"{response} ~ a", "binomial", data), 3, loss=costs, seed=1)
    is_called = result.probabilities.iloc[:, 1] > 1 / 9
    assert_allclose(result.error, np.where(data["case"], 8 * ~is_called, is_called).mean())


def test_the_interval_under_a_prior_holds_the_error_on_new_rows():
    new, holds = sample(4000, 99), []
    for seed in range(30):
        fit = rl.knn(FORMULA, sample(200, seed), 15, prior="equal")
        truth = (fit.predict(new) != new["y"]).groupby(new["y"]).mean().mean()
        lower, upper = map(float, fit.summary().report.facts["95% interval"].split(" to "))
        holds.append(lower < truth < upper)
    assert np.mean(holds) >= 0.9


def test_the_summary_shows_a_missed_class_and_a_prior_finds_it(make):
    data = sample(400, gap=0.7)
    report = make(data).summary().report
    assert_allclose(
        figure(make(data), "Always the commonest class"), np.mean(data["y"] == "rare"), 1e-3
    )
    assert report.tables["By class"].loc["rare", "sensitivity"] < 0.15
    assert "not clearly better" in report.notes[0]
    assert "prior='equal'" in report.notes[1]
    mended = make(data, prior="equal").summary().report
    assert mended.tables["By class"].loc["rare", "sensitivity"] > 0.4


@pytest.mark.parametrize(
    "make", [partial(rl.knn3, k=2), partial(rl.train_kknn, kmax=3), rl.naiveBayes, rl.kda]
)
def test_a_summary_is_held_out_and_leaves_the_stream_alone(make):
    fit = make(FORMULA, sample(120, gap=0).assign(y=["u", "v"] * 60))
    rl.set_seed(1)
    before = stream_for(None).state.copy()
    repr(fit)
    assert "held_out" not in vars(fit)
    assert figure(fit, "Misclassification rate") > 0.38
    assert np.array_equal(stream_for(None).state, before)


def test_a_sample_of_large_data_stands_for_its_classes(monkeypatch):
    monkeypatch.setattr(held_out, "MOST_ROWS_IN_FOLDS", 1000)
    monkeypatch.setattr(held_out, "_MOST_SAMPLED", 400)
    data = sample(20_000)
    fit = rl.naive_bayes(FORMULA, data)
    assert fit.summary().report.tables["By class"]["rows"].tolist() == [200, 200]
    assert_allclose(figure(fit, "Always the commonest class"), np.mean(data["y"] == "rare"), 1e-3)
    assert abs(figure(fit, "Misclassification rate") - np.mean(fit.predict() != data["y"])) < 0.03


def test_huge_counts_are_summarised_without_listing_the_cases():
    fit = rl.naive_bayes(FORMULA, DATA, weights=COUNTS * 10**8)
    error = np.average(fit.predict() != DATA["y"], weights=COUNTS)
    assert abs(figure(fit, "Misclassification rate") - error) < 0.01


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.bayes_knn(FORMULA, DATA, weights=WEIGHTS), "takes no sampling weights"),
        (lambda: rl.knn("a ~ b", DATA, weights=WEIGHTS), "takes no sampling weights"),
        (lambda: rl.knn("a ~ b", DATA, prior="equal"), "prior is for classes"),
        (lambda: rl.knn(FORMULA, DATA, prior="flat"), "Give 'equal'"),
        (lambda: rl.knn(FORMULA, DATA, prior={"rare": 1}), "Name each of the classes"),
        (lambda: rl.knn(FORMULA, DATA, weights=COUNTS * 10**8), "divide them by their mean"),
        (lambda: rl.knn(FORMULA, DATA, prior="equal").bands(), "prior=None"),
        (lambda: rl.naive_bayes(FORMULA, DATA, loss=COSTS[["rare"]]), "column labels"),
    ],
)
def test_what_cannot_be_used_is_refused(call, message):
    with pytest.raises((ValueError, NotImplementedError), match=message):
        call()


@pytest.mark.parametrize(
    ("estimator", "name"),
    [(partial(KNNClassifier, 15), "knn"), (NaiveBayesClassifier, "naive_bayes")],
)
def test_scikit_learn_takes_the_same(estimator, name):
    fitted = estimator(prior=PRIOR, loss=COSTS).fit(DATA[["a", "b"]], DATA["y"], WEIGHTS)
    own = MAKERS[name](FORMULA, DATA, prior=PRIOR, loss=COSTS, weights=WEIGHTS)
    assert fitted.predict(NEW[["a", "b"]]).tolist() == own.predict(NEW).tolist()


def wide(n=600):
    rng = np.random.default_rng(5)
    noise = pd.DataFrame(rng.normal(size=(n, 13))).add_prefix("z")
    data = noise.assign(many=rng.choice(list("abcdefghijklmnopqrstuvwxy"), n)).join(
        sample(n, gap=2)
    )
    return data.assign(b=data["b"] + 1.5 * (data["y"] == "rare"))


@pytest.mark.parametrize("name", ["knn", "bayes_knn", "kda"])
def test_regions_are_over_the_informative_pair_with_the_rare_class_in_front(name):
    ax = MAKERS[name]("y ~ z0 + z1 + many + a + b", wide(200)).plot()
    assert (ax.get_xlabel().split("\n")[0], ax.get_ylabel()) == ("a", "b")
    common, rare = ax.lines
    assert rare.get_zorder() > common.get_zorder()


def test_panels_start_with_the_informative_predictors():
    axes = rl.naive_bayes("y ~ .", wide()).plot()
    assert [ax.get_xlabel() for ax in np.ravel(axes)[:2]] == ["a", "b"]


def test_a_pair_can_matter_only_together():
    data = wide()
    data["y"] = data["z4"] * data["z9"] > 0
    assert best_pair(rl.model_frame("y ~ . - a - b", data)) == ["z4", "z9"]


def test_counted_models_with_different_missing_values_are_compared_on_shared_cases():
    data = DATA.assign(b=DATA["b"].mask(DATA.index < 20))
    fits = rl.knn(FORMULA, data, 9, weights=COUNTS), rl.naive_bayes("y ~ a", data, weights=COUNTS)
    assert f"Rows: {COUNTS[20:].sum()} " in str(rl.compare(*fits, K=3, seed=1))


def test_regions_of_poisson_counts_are_drawn():
    fit = rl.naive_bayes("y ~ .", DATA.assign(b=COUNTS, c=COUNTS[::-1]), usepoisson=True)
    assert fit.plot(kind="fit").collections


def test_kdas_default_bandwidths_follow_the_prior():
    data = sample(300).assign(b=lambda d: d["b"] * np.where(d["y"] == "rare", 0.2, 1))
    fits = [rl.kda(FORMULA, data, prior=prior) for prior in (None, {"rare": 0.99, "common": 0.01})]
    assert not np.allclose(fits[0].bw, fits[1].bw)


def test_the_baseline_under_a_prior_is_not_called_the_commonest_class():
    facts = rl.naive_bayes(FORMULA, DATA, prior=PRIOR).summary().report.facts
    assert facts["Always one class"] == "0.4 (rare)"


def test_kknn_shows_the_informative_predictor():
    data = DATA[["b", "a", "y"]]
    ax = rl.kknn("y ~ .", data, data).plot(plt.subplots()[1], bands=False)
    assert ax.get_xlabel() == "a"


def test_jittered_points_stay_in_view():
    data = DATA.assign(a=1 * (DATA.a > 0), b=DATA.b.clip(-1, 1).round())
    ax = rl.knn(FORMULA, data, k=15).plot()
    points = np.vstack([line.get_xydata() for line in ax.lines])
    assert len(points) == len(data)
    assert all(ax.viewLim.contains(*point) for point in points)
    assert ax.get_xticks().tolist() == [0, 1]


def test_a_class_that_hardly_varies_does_not_flatten_the_others():
    data = DATA.assign(a=DATA.a.where(DATA.y == "common", DATA.a / 1000))
    spiked, plain = rl.naive_bayes(FORMULA, data).plot()
    assert 0.4 < spiked.get_ylim()[1] < 1
    assert spiked.get_title("right").startswith("Cut off")
    assert not plain.get_title("right")


def test_many_classes_get_taller_panels():
    data = DATA.assign(y=pd.qcut(DATA.a + DATA.b, 6, labels=list("uvwxyz")).astype(str))
    axes = rl.knn(FORMULA, data, k=15).plot(kind="probabilities")
    assert axes[0].figure.get_figheight() > 0.8 * 6
