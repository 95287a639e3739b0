import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import rlocal as rl
from rlocal import sklearn as wrapped

pytestmark = pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")


@parametrize_with_checks([getattr(wrapped, name)() for name in wrapped.__all__])
@pytest.mark.slow
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline(iris):
    x, y, folds = iris.iloc[:, :4], iris["Species"], KFold(3, shuffle=True, random_state=1)
    pipeline = make_pipeline(StandardScaler(), wrapped.KNNClassifier(scale=False))
    search = GridSearchCV(pipeline, {"knnclassifier__k": [1, 7]}, cv=folds).fit(x, y)
    expected = [
        np.mean(rl.knn("Species ~ .", iris, 7, subset=train).predict(x.iloc[test]) == y.iloc[test])
        for train, test in folds.split(x)
    ]
    assert search.cv_results_["mean_test_score"][1] == pytest.approx(np.mean(expected))


@pytest.mark.parametrize("convert", [lambda table: table, pl.from_pandas])
def test_factors_stay_factors(penguins, convert):
    table = penguins.dropna()[["bill_length_mm", "species", "body_mass_g"]]
    x = convert(table.iloc[:, :2])
    found = wrapped.KernelRegressor().fit(x, table["body_mass_g"]).predict(x)
    assert_allclose(found, rl.npreg("body_mass_g ~ .", table).predict(), rtol=1e-6)
