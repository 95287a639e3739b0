"""Where the packages' own answers are arbitrary or wrong."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl

X, Y = np.array([[0], [0], [0], [0], [5.0]]), [1.0, 2, 3, 6, 10]


def test_a_row_is_never_its_own_neighbour():
    with pytest.warns(rl.DiffersFromRWarning, match="its own neighbour"):
        assert rl.get_knn(X, 2).nn_index.tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1]]
    with pytest.warns(rl.DiffersFromRWarning, match="its own response"):
        assert rl.knn_reg(X, y=Y, k=1).pred.tolist() == [2, 1, 1, 1, 1]
    with pytest.warns(rl.DiffersFromRWarning, match="its own response"):
        fit = rl.train_kknn("y ~ x", {"x": X[:, 0], "y": Y}, 1)
    assert fit.fitted_values["optimal", 1].tolist() == [2, 1, 1, 1, 1]


def test_kknn_does_not_shrink_predictions_when_distances_tie():
    train = {"x": [-1, 1] * 5, "y": 10.0}
    with pytest.warns(rl.DiffersFromRWarning, match="shrinks"):
        found = rl.kknn("y ~ x", train, {"x": [0]}, k=3, kernel="biweight")
    assert found.fitted_values[0] == pytest.approx(10)
    assert found.C.tolist() == [[0, 1, 2]]
    assert rl.knn("y ~ x", train, 3, kernel="triweight").predict({"x": [0]})[0] == pytest.approx(10)


def test_kknn_weights_do_not_depend_on_units(faithful):
    tiny, options = (
        faithful.assign(waiting=np.arange(272) * 1e-9),
        {"kernel": "triangular", "scale": False},
    )
    with pytest.warns(rl.DiffersFromRWarning, match="units"):
        found = rl.kknn("eruptions ~ waiting", tiny, {"waiting": [3.3e-9]}, **options)
    expected = rl.kknn(
        "eruptions ~ waiting", tiny.assign(waiting=range(272)), {"waiting": [3.3]}, **options
    )
    assert_allclose(found.W, expected.W)


def test_kknn_keeps_incomplete_test_rows_and_gives_positions_in_the_users_table(penguins):
    found = rl.kknn("sex ~ body_mass_g + bill_depth_mm", penguins, penguins[2:5], k=1)
    assert found.fitted_values.isna().tolist() == [False, True, False]
    assert found.C.ravel().tolist() == [2, -1, 4]
    assert found.CL.ravel().tolist() == ["female", None, "female"]


def test_a_trained_kknn_stays_unscaled():
    mtcars = rl.data("mtcars").eval("wt = wt + mpg ** 0.5 / 100")  # without ties
    fit = rl.train_kknn("mpg ~ wt + qsec", mtcars, 5, scale=False)
    with pytest.warns(rl.DiffersFromRWarning, match="scale=FALSE"):
        found = fit.predict(mtcars)
    assert_allclose(
        found,
        rl.kknn(
            "mpg ~ wt + qsec", mtcars, mtcars, scale=False, **fit.best_parameters
        ).fitted_values,
    )


def test_too_many_ties_all_vote():
    table = pd.DataFrame({"x": np.zeros(1500), "y": [0] * 600 + [1] * 900})
    with pytest.warns(rl.DiffersFromRWarning, match="too many ties"):
        assert rl.knn3("y ~ x", table, k=3).predict({"x": [0]}).to_numpy().tolist() == [[0.4, 0.6]]
    with pytest.warns(rl.DiffersFromRWarning, match="too many ties"):
        assert rl.knnreg("y ~ x", table, k=3).predict({"x": [0]})[0] == 0.6
    with pytest.warns(rl.DiffersFromRWarning, match="too many ties"):
        assert (rl.knn_cv(table[["x"]], table["y"], 3) == 1).all()


def test_the_traces_follow_the_rows(iris, capsys):
    x, y = iris.drop(columns="Species"), iris["Species"]
    kept = rl.condense(x, y, seed=1)
    assert capsys.readouterr().out.endswith(f"{kept}\n")
    kept = rl.multiedit(x, y, seed=1)
    assert capsys.readouterr().err.endswith(f"size {kept.size}\n")


def test_a_seed_leaves_the_global_stream_alone(iris):
    x, y = iris[["Sepal.Length"]], iris["Species"]
    kept = rl.condense(x, y, trace=False, seed=1)
    rl.reduce_nn(x, kept, y, seed=1), rl.knn1(x, x, y, seed=1), rl.knn_cv(x, y, seed=1)
    rl.multiedit(x, y, trace=False, seed=1), rl.knn3(x, y).predict(x, seed=1), rl.knn3(x, y).plot()
    assert rl.runif(1) == rl.runif(1, seed=0)


def test_knnreg_follows_use_all():
    with pytest.warns(rl.DiffersFromRWarning, match="use.all"):
        fit = rl.knnreg(X, Y, k=1, use_all=False)
    assert fit.predict([[0]])[0] == 1


def test_too_many_levels_for_a_model_matrix_are_refused():
    table = pd.DataFrame({"y": np.arange(60_000.0), "g": pd.Categorical(np.arange(60_000) % 1700)})
    for call in (lambda: rl.kknn("y ~ g", table, table[:1]), lambda: rl.knnreg("y ~ g", table)):
        with pytest.raises(ValueError, match="use knn"):
            call()


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates_stay_dates(zone):
    days = pd.Series(pd.date_range("2020-01-01", periods=9, tz=zone), name="t")
    table = pd.DataFrame({"t": days, "x": np.arange(9.0) ** 2})
    window = rl.knn("x ~ t", table, radius=pd.Timedelta(hours=36), scale=False)
    assert "Radius: 1.5 days" in repr(window)
    assert window.predict()[1] == pytest.approx(5 / 3)
    with pytest.raises(ValueError, match="scale=False"):
        window.update(scale=True)
    assert rl.knnreg("x ~ t", table).tidy()["t"].tolist() == days.tolist()
    assert rl.kknn("t ~ x", table, table[:1], k=2).CL[0].tolist() == days[:2].tolist()
    of_dates = rl.knn_reg(table[["x"]], table[["x"]], days, 1).update(algorithm="brute")
    assert of_dates.tidy()["pred"].tolist() == of_dates.predict().tolist() == days.tolist()
    on_dates = rl.knn_reg(table[["t"]], y=table["x"], k=2).update(algorithm="brute")
    assert on_dates.frame.to_pandas()["t"].tolist() == days.tolist()
