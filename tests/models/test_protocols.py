"""Every model is what its specification makes of its frame, and answers through the protocols."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rlocal as rl
from tests.promises.entries import ENTRIES, MODELS, table_of

DATA = table_of(n=60)
CURVES = ("lowess", "ksmooth", "locpoly", "bkde", "kde2d", "kknn", "knn_reg", "density, values")
PROTOCOLS = {
    rl.PredictsMeans: "predict_mean",
    rl.PredictsProbabilities: "predict_probabilities",
    rl.PredictsLogDensities: "log_density",
}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(params=[*MODELS, *CURVES])
def fit(request):
    return ENTRIES[request.param](DATA)


def predictions(model, rows):
    methods = [name for protocol, name in PROTOCOLS.items() if isinstance(model, protocol)]
    return getattr(model, "predict_probabilities" if model.classifies else methods[0])(rows)


def test_both_specifications_are_frozen_and_give_the_fit_again(fit):
    frame = fit.training_frame
    for specification in (fit.specification, fit.tuned_specification):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(specification, dataclasses.fields(specification)[0].name, None)
        again = specification.fit(frame.take(np.arange(len(frame))))
        assert_allclose(predictions(again, frame), predictions(fit, frame), 1e-9)


def test_it_can_be_bootstrapped_and_cross_validated(fit):
    b = rl.boot(fit, 5, seed=1)
    assert np.nanmax(b.se) > 0
    assert all(ax.lines for ax in np.ravel(b.plot()))
    assert not np.isnan(rl.cv(fit, 3, seed=1).error)


@pytest.mark.parametrize(
    "name", ["knn, weighted", "npreg", "npreg, mixed", "ksmooth", "locpoly", "knn_reg"]
)
def test_a_linear_smoothers_weights_give_its_fit(name):
    fit = ENTRIES[name](DATA)
    assert isinstance(fit, rl.LinearSmoother)
    weights = fit.smoother_weights(fit.frame)
    assert_allclose(weights @ fit.frame.response.values, fit.predict_mean(fit.frame), 1e-7)
    assert_allclose(weights.sum(axis=1), 1)


def test_a_bootstrap_gives_the_warning_that_its_rows_would(iris):
    fit, far = (
        rl.naive_bayes("Species ~ .", iris, usekernel=True),
        iris[:1].assign(**{"Petal.Width": 9.0}),
    )
    with pytest.warns(rl.DiffersFromRWarning, match="far from a class's data"):
        rl.boot(fit, 2, far, seed=1)


def test_a_model_that_breaks_ties_at_random_gets_rs_resamples(iris):
    fit = rl.knn3("Species ~ Sepal.Width", iris, k=4)
    rl.set_seed(3)
    seeded = rl.boot(fit, 4, seed=3)
    assert_allclose(rl.boot(fit, 4).t, seeded.t)
    assert_allclose(
        rl.boot_array(seeded), rl.boot_array(rl.boot(np.arange(150), "mean", 4, seed=3))
    )


@pytest.mark.parametrize("model", [rl.knn, rl.bayes_knn, rl.naive_bayes])
def test_a_model_that_skips_missing_predictors_does_so_in_a_bootstrap(model, penguins):
    fit = model("sex ~ bill_depth_mm + species", penguins)
    new = penguins[3:4]
    assert new["bill_depth_mm"].isna().all()
    assert_allclose(rl.boot(fit, 2, new, seed=1).t0, fit.predict(new, type="prob").iloc[0])
    assert fit.predict(new).notna().all()


def test_predictions_of_test_rows_have_no_residuals():
    with pytest.raises(TypeError, match="for its test rows"):
        ENTRIES["kknn"](DATA).residuals()


def test_one_row_of_a_table_is_new_data_for_a_fit_to_vectors():
    fit = ENTRIES["kde2d"](DATA)
    assert_allclose(fit.predict(DATA.iloc[0]), fit.predict(DATA[:1]))
