import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import rlocal as rl
from tests.reference.cases import r_cases

START = {"x": [[0], [10]], "cl": ["a", "b"]}


@r_cases("lvq")
def test_codebooks_and_draws_are_those_of_class(case):
    found = case.run()
    if case.name == "lvqtest":
        case.check_labels(labels=found)
    else:
        case.check(x=found.x)
        case.check_labels(labels=found.cl)


def test_classes_are_matched_by_label_where_r_matches_positions():
    x, labels = [[1], [8]], ["a", "b"]
    with pytest.warns(rl.DiffersFromRWarning, match="by position"):
        turned = rl.lvq1(x, pd.Categorical(labels, ["b", "a"]), START, seed=1)
    assert_array_equal(turned.x, rl.lvq1(x, labels, START, seed=1).x)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"codebk": [1]}, "result of lvqinit"),
        ({"codebk": {"x": [[0]], "cl": ["a"]}}, "one vector"),
        ({"cl": ["u", "v"]}, "Label them alike"),
        ({"x": [[1, 2, 3], [4, 5, 6]]}, "3 columns"),
        ({"alpha": 2}, "alpha=2"),
    ],
)
def test_what_cannot_be_trained_is_refused(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rl.lvq3(**{"x": [[1], [8]], "cl": ["a", "b"], "codebk": START} | changes)
