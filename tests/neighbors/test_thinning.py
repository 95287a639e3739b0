import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import rlocal as rl
from rlocal.neighbors import thinning
from tests.neighbors import definitions as slow
from tests.reference.cases import load

METRICS = ["euclidean", "chebyshev", "mahalanobis", "gower", lambda u, v: abs(u - v).sum()]


@pytest.mark.parametrize("metric", METRICS)
def test_a_condensed_model_classifies_every_training_row(metric):
    table = load("synth.tr")[::2].astype({"yc": "category"})
    small = rl.knn("yc ~ .", table, 5, metric=metric).condense()
    assert small.k == 1
    assert small.rows.size < 0.5 * len(table)
    assert (small.predict(table) == table["yc"]).all()
    assert small.predict().index.equals(table.index[small.rows])


@pytest.mark.parametrize("formula", ["label ~ a + b", "label ~ a + b + f", "label ~ f"])
def test_identical_rows_with_different_labels_keep_their_winner(formula, rng):
    table = slow.tied_table(rng, 300)
    fit = rl.knn(formula, table, 1)
    assert_array_equal(fit.condense().predict(table), fit.predict(table))


def test_editing_removes_the_rows_that_the_others_misclassify(rng):
    table = slow.tied_table(rng)
    y, fit = table["label"].to_numpy(), rl.knn("label ~ a + b", table, 3)
    for k, edited in ((3, fit.edit()), (8, fit.edit(8))):
        held_out = slow.predictions(slow.scaled_distances(table), y, slow.best_label, True, k=k)
        assert_array_equal(edited.rows, np.flatnonzero(held_out == y))
        assert edited.k == 3


def test_the_rows_kept_depend_on_neither_row_nor_level_order(penguins):
    shuffled = penguins.sample(frac=1, random_state=1)
    for name in ("island", "sex"):
        shuffled[name] = shuffled[name].cat.reorder_categories(penguins[name].cat.categories[::-1])
    kept = [
        table.index[
            rl.knn("sex ~ bill_depth_mm + bill_length_mm + island", table, 5).edit().condense().rows
        ]
        for table in (penguins, shuffled)
    ]
    assert set(kept[0]) == set(kept[1])


def test_scaling_stays_that_of_all_the_rows(iris):
    fit = rl.knn("Species ~ .", iris, 150)
    small, everything = fit.condense().neighbors(iris[:1]), fit.neighbors(iris[:1])
    assert len(pd.merge(small, everything)) == len(small)


def test_an_update_thins_again(iris):
    small = rl.knn("Species ~ .", iris, 5).edit().condense()
    assert_array_equal(
        small.update(data=iris[::2]).rows,
        rl.knn("Species ~ .", iris[::2], 5).edit().condense().rows,
    )
    three = small.update(k=3).update()
    assert (three.k, three.rows.tolist()) == (3, small.rows.tolist())
    assert "after edit()" in three.summary().as_text()


def test_removed_rows_are_drawn_hollow(iris):
    small = rl.knn("Species ~ Petal.Length + Sepal.Width", iris, 5).condense()
    solid = [line for line in small.plot().lines if line.get_markerfacecolor() != "none"]
    assert sum(line.get_xdata().size for line in solid) == small.rows.size


def test_runs_of_classes_along_a_line_need_few_rounds(monkeypatch, rng):
    rounds, build = [], thinning.build_index
    monkeypatch.setattr(thinning, "build_index", lambda *a, **k: rounds.append(1) or build(*a, **k))
    table = pd.DataFrame(
        {"t": range(10_000), "y": np.cumsum(rng.uniform(size=10_000) < 0.05) % 2 == 1}
    )
    assert (rl.knn("y ~ t", table, 1).condense().predict(table) == table["y"]).all()
    assert len(rounds) < 100


def test_a_thinned_model_has_no_leave_one_out_error(iris):
    small = rl.knn("Species ~ .", iris, 5).condense()
    assert small.cv["error"].isna().all()
    with pytest.raises(ValueError, match="cannot choose k"):
        small.update(k=None)


def test_each_fold_tunes_again_before_it_edits_and_condenses(rng):
    table = pd.DataFrame(rng.normal(size=(60, 2)), columns=["a", "b"])
    table["y"] = rng.choice(["u", "v"], 60)
    folds = np.arange(60) % 4

    def procedure(rows):
        fit = rl.knn("y ~ a + b", table[rows], 1)
        return rl.tune(fit, k=[1, 3, 5, 9, 15], folds=folds[rows]).fit.edit().condense()

    found = rl.cv(procedure(folds >= 0), folds=folds).predictions
    for fold in range(4):
        assert found[folds == fold].equals(procedure(folds != fold).predict(table[folds == fold]))
