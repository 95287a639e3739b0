"""``npconmode``, and what np's results share: scale factors and bandwidths in time."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl
from rlocal._support.messages import UnsupportedError
from tests.promises.entries import table_of
from tests.reference.cases import r_cases


@r_cases("npmodes", lambda case: case.name == "npconmode")
def test_modes(case):
    fit = case.run()
    counts = fit.confusion_matrix.to_numpy().T  # np drops the levels that are never predicted
    case.check(
        conmode=fit.conmode.cat.codes + 1,
        condens=fit.condens,
        **{"confusion.matrix": counts[counts.any(axis=1)].ravel()},
        **{"CCR.overall": fit.CCR_overall, "CCR.byoutcome": fit.CCR_byoutcome},
        **{"fit.mcfadden": fit.fit_mcfadden},
    )
    case.check_printed(fit)


def test_a_mode_needs_a_factor_but_its_new_rows_do_not():
    d = table_of()
    fit = rl.npconmode("g ~ x", d, [0.1, 0.3], exdat={"x": [0.5, np.nan]})
    assert fit.conmode.isna().tolist() == [False, True]
    with pytest.raises(ValueError, match="no column 'g'"):
        fit.confusion_matrix  # noqa: B018
    with pytest.raises(ValueError, match="one factor"):
        rl.npconmode("y ~ x", d, [0.1, 0.3])


def test_rows_go_by_position_if_the_fit_had_no_names():
    d = table_of()
    fit = rl.npcdens(bws=[0.1, 0.3, 0.4], txdat=d[["x", "z"]].to_numpy(), tydat=d["g"])
    assert_allclose(rl.npcdens(fit.bws, exdat=d[["x", "z"]], eydat=d["g"]).condens, fit.condens)


@r_cases("npmodes", lambda case: case.name != "npconmode")
def test_scale_factors(case):
    bws = case.run()
    case.check(bw=bws.bw, bandwidth=bws.bandwidth)
    case.check_printed(bws)


def test_a_fit_from_scale_factors_uses_the_bandwidths_that_they_stand_for():
    d = table_of()
    with pytest.warns(rl.DiffersFromRWarning, match="bwscaling"):
        fit = rl.npreg("y ~ x + f", d, [1.06, 1], bwscaling=True).update(gradients=True)
    assert_allclose(fit.mean, rl.npreg("y ~ x + f", d, fit.bws.bandwidth).mean)
    with pytest.raises(UnsupportedError, match="only for fixed bws"):
        rl.npregbw("y ~ x", d, bwscaling=True)


def test_a_bandwidth_in_time_shows_its_unit():
    d = table_of().assign(t=pd.date_range("2020-01-01", periods=60, freq="h"))
    for fit in (rl.npreg("y ~ t", d, 0.125), rl.npcdens("y ~ t", d, [1, 0.125])):
        assert all("3 hours" in str(each) for each in (fit, fit.bws, fit.summary()))
