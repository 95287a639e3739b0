import numpy as np
import pandas as pd
from pandas.testing import assert_frame_equal

import rlocal as rl


def test_scale_keeps_the_shape_and_labels(iris):
    x = iris.iloc[:, :4]
    assert rl.scale(x["Petal.Width"]).name == "Petal.Width"
    assert rl.scale(x.to_numpy()).shape == (150, 4)
    assert rl.scale([1, 2, 3]).tolist() == [-1, 0, 1]


def test_the_training_centre_and_scale_are_matched_by_name(iris):
    scaled = rl.scale(iris.iloc[:, :4])
    again = rl.scale(
        iris.iloc[:5, 3::-1], scaled.attrs["scaled:center"], scaled.attrs["scaled:scale"]
    )
    assert_frame_equal(again, scaled.iloc[:5, ::-1])


def test_table_pairs_by_position():
    counts = rl.table(pd.Series(["a", "b"], [5, 6]), pd.Series(["u", "v"], [6, 5]))
    assert counts.to_numpy().tolist() == np.eye(2).tolist()


def test_table_of_a_frame_counts_all_its_columns(penguins):
    columns = ["species", "island", "sex"]
    counts = rl.table(penguins[columns])
    assert counts.to_dict() == penguins.groupby(columns, observed=False).size().to_dict()


def test_deparse_level_0_keeps_only_the_names_that_were_given(iris):
    counts = rl.table(iris["Species"], long=iris["Sepal.Length"] > 6, deparse_level=0)
    assert (counts.index.name, counts.columns.name) == (None, "long")
    assert rl.table(iris[["Species"]], deparse_level=0).index.name == "Species"
