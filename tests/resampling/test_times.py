"""Dates stay dates, and blocks need them in order."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf

import rlocal as rl

RNG = np.random.default_rng(5)
DAYS = np.sort(RNG.choice(900, 60, replace=False)).astype(float)
D = pd.DataFrame({"day": pd.Timestamp("2020-01-01") + pd.to_timedelta(DAYS, "D")})
D["y"] = np.sin(DAYS / 200) + RNG.normal(size=60)
SHUFFLED = D.sample(frac=1, random_state=1)
DAY = pd.Timedelta(days=1)
COLUMNS = {
    "naive": (D.day, pd.Timestamp("2020-01-01")),
    "zoned": (D.day.dt.tz_localize("Asia/Tokyo"), pd.Timestamp("2020-01-01", tz="Asia/Tokyo")),
    "date": (D.day.dt.date, pd.Timestamp("2020-01-01")),
    "duration": (D.day - pd.Timestamp("2020-01-01"), pd.Timedelta(0)),
}


@pytest.mark.parametrize("statistic", ["mean", "median"])
@pytest.mark.parametrize("kind", COLUMNS)
def test_tables_hold_times(kind, statistic):
    column, origin = COLUMNS[kind]
    b, in_days = (rl.boot(x, statistic, 99, seed=1) for x in (column, DAYS))
    table, expected = b.tidy(conf_int=True), in_days.tidy(conf_int=True)
    for name in table.columns[1:]:
        length = table[name] if name in ("bias", "std_error") else table[name] - origin
        np.testing.assert_allclose(length / DAY, expected[name], atol=1e-6)
    intervals = b.ci(type="perc")
    assert intervals.percent.lower == intervals.tidy()["lower"][0] == table["lower"][0]
    for text in map(str, (b, b.summary(), intervals, intervals.summary())):
        assert ("days" if kind == "duration" else "2021-0") in text
    assert b.p_value(null=origin + 400 * DAY).item() == in_days.p_value(null=400).item()


def test_each_component_keeps_its_own_kind():
    own = rl.boot(D, lambda d, i: {"day": d.day[i].mean(), "y": d.y[i].mean()}, 50, seed=1)
    for b in (own, rl.boot(D, "mean", 50, seed=1)):
        day, y = b.tidy()["statistic"]
        assert abs(day - D.day.mean()) < pd.Timedelta("1ms")
        assert y == pytest.approx(D.y.mean())
    assert rl.boot(D.day, "sd", 50).tidy()["statistic"][0] / DAY == pytest.approx(DAYS.std(ddof=1))


def test_axes_show_dates():
    b = rl.boot(D.day, "mean", 99, seed=1)
    for ax in (b.plot()[0], b.ci(type="perc").plot()):
        assert "Date" in type(ax.xaxis.get_major_formatter()).__name__


def test_predictions_come_with_their_dates():
    b = rl.boot(rl.npreg("y ~ day", D, bws=50), 20, D[:3], seed=1)
    assert b.tidy()["day"].tolist() == D.day[:3].tolist()
    assert f"{D.day[2]:%Y-%m-%d}" in str(b)


@pytest.mark.parametrize(
    "run",
    [
        lambda d: rl.boot("y ~ day", d, 5, block=4),
        lambda d: rl.boot("y ~ 1", d.set_index("day"), 5, block="auto", sim="wild"),
        lambda d: rl.boot(rl.npreg("y ~ day", d, bws=50), 5, block=4),
        lambda d: rl.boot(rl.density(d.set_index("day").y), 5, block=4),
        lambda d: rl.boot(smf.ols("y ~ 1", d.set_index("day")).fit(), 5, block=4),
        lambda d: rl.tsboot(d.set_index("day").y.to_period("D"), np.mean, 5, 4, "fixed"),
    ],
)
def test_blocks_need_time_order(run):
    assert run(D).R == run(D[::-1]).R == 5
    with pytest.raises(ValueError, match=r"in time order, but in .*, 202.* follows 202"):
        run(SHUFFLED)


@pytest.mark.parametrize(
    "run",
    [
        lambda d: rl.npreg("y ~ day", d, bws=50).bands(block=4),
        lambda d: rl.loess("y ~ day", d).effects(block=4),
        lambda d: rl.lowess(d.day, d.y).bands(block="auto"),
        lambda d: rl.density(d.set_index("day").y).bands(block=4),
    ],
)
def test_a_band_by_blocks_needs_time_order(run):
    assert len(run(D)) == len(run(D[::-1]))
    with pytest.raises(ValueError, match="in time order"):
        run(SHUFFLED)


@pytest.mark.parametrize(
    "run",
    [
        lambda d: rl.boot("y ~ 1", d, 5, block=4),
        lambda d: rl.boot("y ~ 1", pl.DataFrame(d[["y", "day"]].to_dict("list")), 5, block=4),
        lambda d: rl.boot(rl.lm("y ~ 1", d), 5, block=4),
        lambda d: rl.boot(rl.density("~ y", d), 5, block=4),
        lambda d: rl.boot(smf.ols("y ~ 1", d).fit(), 5, block=4),
        lambda d: rl.tsboot(d, lambda d: d.y.mean(), 5, 4, "fixed"),
    ],
)
def test_unordered_dates_elsewhere_in_the_table_warn(run):
    assert run(D).R == run(D.assign(born=SHUFFLED.day.array)).R == 5
    with pytest.warns(UserWarning, match=r"in time order, but in 'day', 202.* follows 202"):
        assert run(SHUFFLED).R == 5


def test_brief_durations_keep_their_nanoseconds():
    b = rl.boot(pd.to_timedelta(np.arange(100, 900, 20), unit="ns"), "mean", 99, seed=1)
    assert b.tidy()["statistic"].item() == pd.Timedelta(490, "ns")
    assert b.tidy()["std_error"].item().value == round(b.se[0] * 86400e9)


def test_what_is_made_from_replicate_dates_says_that_they_are_dates():
    b = rl.boot(D.day, "quantile", 999, probs=[0.3, 0.5, 0.7], seed=1)
    assert rl.envelope(b, index=[0, 2]).tidy()["lower"].between(D.day.min(), D.day.max()).all()
    assert rl.jack_after_boot(b, index=1).term == "50% (days)"
    with pytest.raises(TypeError, match=r"null='2020-03-01' cannot be used\. Give a pd\.Timestamp"):
        b.p_value(null="2020-03-01")


def test_a_band_by_blocks_warns_of_unordered_dates_elsewhere():
    with pytest.warns(UserWarning, match="in time order, but in 'day'"):
        rl.density("~ y", SHUFFLED).bands(block=4)


def test_dates_before_1677_stay_dates():
    days = np.arange("1590-01-01", "1590-02-01", dtype="datetime64[D]").astype("datetime64[s]")
    d = pd.DataFrame({"day": days, "y": np.arange(31.0)})
    assert rl.boot(d.day, "mean", 9).tidy()["statistic"][0] == pd.Timestamp("1590-01-16")
    assert rl.knn("day ~ y", d, 3).predict({"y": [15]})[0] == pd.Timestamp("1590-01-16")
    assert rl.density(d.day).tidy().iloc[256, 0].year == 1590
