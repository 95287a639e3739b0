import numpy as np
import pytest

import rlocal as rl
from tests.reference.cases import floats, r_cases

CALL_LINES = ("naive_bayes", "data =")


def as_in_r(labels):
    return [str(label).upper() if isinstance(label, bool) else label for label in labels]


@r_cases("naive_bayes", lambda case: "extrapolates" not in case.record)
def test_posterior(case):
    fit, test = case.run(), case.value(case.expected["test"])
    case.check(prior=fit.prior, prob=fit.predict(test, type="prob")[::3])
    assert as_in_r(fit.predict(test)) == case.expected["labels"]
    case.check_printed(fit, unless=CALL_LINES)


@r_cases("naive_bayes", lambda case: "extrapolates" in case.record)
def test_pima_moves_only_extrapolated_rows_and_keeps_rs_error_count(case):
    fit, test = case.run(), case.value(case.expected["test"])
    with pytest.warns(rl.DiffersFromRWarning, match="At 5 rows"):
        classes, prob = fit.predict(test), fit.predict(test, type="prob")
    assert (classes != test["type"]).sum() == (test["type"] != case.expected["labels"]).sum()
    gaps = np.abs(prob[::3].to_numpy() - floats(case.expected["prob"]).reshape(-1, 2))[:, 0]
    assert np.count_nonzero(gaps > 1e-4) <= 5
    assert np.median(gaps) < 1e-12
