"""Dates stay dates, and a bandwidth in time has its unit."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import DateLocator

import rlocal as rl

RNG = np.random.default_rng(1)
OFFSETS = pd.Series(pd.to_timedelta(RNG.normal(size=60), "D"))
TIMES = (pd.Timestamp("2020-03-15", tz="Asia/Tokyo") + OFFSETS).rename("t")
Y = pd.Series(RNG.normal(size=60), name="y")
H = pd.Timedelta(hours=9)
FITS = {
    "density": lambda: rl.density(TIMES, H),
    "groups": lambda: rl.density("~ t | y", pd.concat([TIMES, Y > 0], axis=1), H.to_timedelta64()),
    "joint": lambda: rl.density(pd.concat([TIMES, Y], axis=1), [H, 1]),
    "bkde": lambda: rl.bkde(TIMES, bandwidth=H),
    "kde2d": lambda: rl.kde2d(TIMES, Y, [H, 1], lims=[TIMES.min(), TIMES.max(), -1, 1]),
    "kde": lambda: rl.kde(pd.concat([TIMES, Y], axis=1), np.eye(2), xmin=[TIMES.min() - H, -4]),
    "sm": lambda: rl.sm_density_compare(TIMES, Y > 0, H),
}


@pytest.mark.parametrize("name", FITS)
def test_results_show_dates_and_units(name):
    fit = FITS[name]()
    (dates,) = fit.tidy().select_dtypes("datetimetz").to_dict("series").values()
    assert abs(dates - TIMES.mean()).max() < pd.Timedelta(days=10)
    text = f"{fit}\n{fit.summary()}"
    assert ("in days" if name == "kde" else "9 hours") in text
    assert "1833" not in text.replace(".1833", "")  # the days since 1970


@pytest.mark.parametrize("selector", [rl.bw_nrd0, rl.bw_SJ, rl.dpik, rl.hpi, rl.hns])
def test_selectors_give_days(selector):
    in_days = selector(OFFSETS / pd.Timedelta(days=1))
    assert repr(selector(OFFSETS)) == f"{in_days!r} days"
    assert type(2 * selector(TIMES)) is type(in_days) is float


def test_a_durations_own_points_can_be_given_back():
    fit = rl.density(OFFSETS)
    assert fit.cdf(fit.quantile(0.3)) == pytest.approx(0.3)
    assert len(fit.bands()) == fit.x.size
    assert fit.plot().get_xlabel().endswith("(days)")


def test_a_table_of_np_bandwidths_has_the_unit():
    d = pd.concat([TIMES, Y], axis=1)
    for bandwidths in (rl.npudensbw("~ t + y", d), rl.npcdensbw("y ~ t", d)):
        assert bandwidths.tidy().set_index("term")["unit"].dropna().to_dict() == {"t": "days"}


def test_a_repeated_lm_of_zoned_dates_is_quiet():
    d = pd.concat([TIMES, Y], axis=1)
    first, *later = (rl.lm("y ~ t", d).coefficients.tolist() for _ in range(4))
    assert later == [first] * 3


def test_npplot_gives_a_date_response_a_date_axis():
    ax = rl.npplot(rl.npregbw("t ~ y", pd.concat([TIMES, Y], axis=1)))
    assert isinstance(ax.yaxis.get_major_locator(), DateLocator)
