import pandas as pd

import rlocal as rl
from tests.reference.cases import load, r_cases


@r_cases("knn", lambda case: case.name == "knn")
def test_labels_and_draws_are_those_of_class_knn(case):
    if "after_k" in case.record:
        rl.set_seed(1)
        case.run(k=case.record["after_k"])
    found = case.run()
    assert ["NA" if pd.isna(label) else label for label in found] == case.expected["labels"]
    if case.expected["prob"] is not None:
        case.check(prob=found.prob)
    if "table" in case.expected:
        case.check(table=rl.table(found, load("Smarket").query("Year == 2005")["Direction"]))


@r_cases("knn", lambda case: case.name == "get.knnx")
def test_neighbours_are_those_of_fnn(case):
    found = case.run()
    case.check(nn_index=found.nn_index, nn_dist=found.nn_dist)
