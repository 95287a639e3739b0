"""What every plot promises: it is legible, it abridges itself, and it shows time as time."""

from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb

import rlocal as rl
from rlocal.plots import canvas

RNG = np.random.default_rng(0)
LONG = "Gross domestic product per head, at purchasing power parity (2005 US$, PPP $)"


def drawn(axes):
    axes = np.ravel(axes)
    axes[0].figure.canvas.draw()
    return axes


def ticks(axis):
    low, high = sorted(axis.get_view_interval())
    places = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True)
    return [label for place, label in places if low <= place <= high]


def entries(axes):
    (legend,) = (ax.get_legend() for ax in np.ravel(axes) if ax.get_legend())
    return legend, [text.get_text() for text in legend.get_texts()]


def words(text):
    return " ".join(text.replace(r"\$", "$").split())


def assert_within_figure(ax, *artists):
    frame = ax.figure.bbox.padded(1)
    for box in (artist.get_window_extent() for artist in artists):
        assert frame.contains(*box.p0)
        assert frame.contains(*box.p1)


@pytest.fixture(scope="module")
def many():
    """1,000 levels, of which the last is the largest."""
    levels = [f"${j:03}$" for j in range(1000)] * 3 + ["$999$"] * 20
    return pd.DataFrame(RNG.normal(size=(len(levels), 2)), columns=["x", "z"]).assign(g=levels)


@pytest.fixture(scope="module")
def wide():
    return pd.DataFrame(RNG.normal(size=(30, 5001))).add_prefix("x")


@pytest.fixture(scope="module")
def times():
    start = pd.Timestamp("2020-03-15 06:00", tz="Asia/Tokyo")
    x = np.linspace(0, 1, 80)
    return pd.DataFrame(
        {
            "x": x,
            "when": start + pd.to_timedelta(10 * x + RNG.uniform(0, 2, 80), "h"),
            "wait": pd.to_timedelta(20 + 30 * x + RNG.uniform(0, 9, 80), "min"),
        }
    )


def test_the_colours_differ_and_show_on_white():
    colours = np.array([to_rgb(canvas.colour(j)) for j in range(canvas.MOST_COLOURS)])
    assert len(np.unique(colours, axis=0)) == 12
    assert (colours @ [0.2126, 0.7152, 0.0722]).max() < 0.7


OF_GROUPS = {
    "regions": lambda d: rl.knn("g ~ x + z", d, 3).plot(),
    "probabilities": lambda d: rl.knn("g ~ x + z", d, 3).plot(kind="probabilities"),
    "marginals": lambda d: rl.naive_bayes("g ~ x + z", d).plot(),
    "along one": lambda d: rl.naive_bayes("g ~ x", d).plot(kind="fit"),
    "densities": lambda d: rl.density("~ x | g", d, 0.5).plot(),
    "contours": lambda d: rl.density("~ x + z | g", d, [0.5, 0.5]).plot(),
    "compared": lambda d: rl.sm_density_compare(d.x, d.g, 0.5).plot(),
    "roc": lambda d: rl.cv(rl.knn("g ~ x + z", d, 3), 2, seed=1).plot(kind="roc"),
}


@pytest.mark.parametrize("name", OF_GROUPS)
@pytest.mark.slow
def test_the_largest_of_many_groups_are_named_and_the_rest_counted(name, many):
    axes = drawn(OF_GROUPS[name](many))
    legend, texts = entries(axes)
    said = words(" ".join([*texts, legend.get_title().get_text(), axes[0].get_title()]))
    assert len(texts) <= 13
    assert "$999$" in said
    assert "988 others" in said or "12 largest of 1,000" in said
    assert len({to_rgb(each.get_color()) for each in legend.legend_handles}) == len(texts)
    assert len(axes[0].lines) < 200
    assert_within_figure(axes[0], legend)


def test_the_named_classes_points_are_their_own(many):
    ax = rl.knn("g ~ x + z", many, 3).plot()
    np.testing.assert_array_equal(ax.lines[11].get_xdata(), many.x[many.g == "$999$"])
    assert sum(len(line.get_xdata()) for line in ax.lines) == len(many)


def test_a_large_grids_best_curve_is_named(iris):
    fit = rl.knn("Sepal.Width ~ Sepal.Length + Petal.Width", iris, 5)
    metrics = [rl.minkowski(p) for p in (1, 1.5, 2, 3, 4, 5, 6)]
    tuning = rl.tune(fit, 2, k=range(1, 9), metric=metrics, scale=[True, False], seed=1)
    ax = tuning.plot()
    assert entries(ax)[1][12:] == ["2 others"]
    assert min(min(line.get_ydata()) for line in ax.lines[:12]) == tuning.results["error"].min()


@pytest.mark.parametrize(
    "draw",
    [
        lambda d: rl.knn("x ~ z + g", d, 3).plot(),
        lambda d: rl.npudens("~ x + g", d, [0.3, 0.5]).plot(prob=0.5),
        lambda d: rl.npcdens("x ~ z + g", d, [0.3, 0.3, 0.5]).plot(kind="fan"),
    ],
)
def test_an_axis_names_every_level_that_it_shows(draw, many):
    ax = drawn(draw(many))[-1]
    assert words(ax.get_xlabel()) == "g (30 commonest of 1,000)"
    assert words(ticks(ax.xaxis)[-1].get_text()) == "$999$"
    assert ax.lines[0].get_xdata().tolist() == list(range(30))


def test_a_level_keeps_its_estimate_when_others_are_left_out(many):
    fit = rl.npreg("x ~ g", many, [0.01])
    ax = fit.plot(bands=False)
    assert ax.lines[0].get_ydata()[-1] == pytest.approx(fit.predict({"g": ["$999$"]}).iloc[0])


def test_a_large_confusion_table_shows_its_largest_classes(many):
    ax = rl.confusionMatrix(many.g, many.g).plot()
    np.testing.assert_array_equal(ax.images[0].get_array(), np.eye(50))
    assert "50 largest of 1,000" in ax.get_title()


@pytest.mark.parametrize(
    ("draw", "total"),
    [
        (lambda d: rl.knn("x0 ~ .", d, 3).plot(), "5,000"),
        (lambda d: rl.naive_bayes("I(x0 > 0) ~ .", d).plot(), "5,000"),
        (lambda d: rl.lm("x0 ~ .", d.iloc[:, :26]).plot(kind="fit"), "25"),
        (lambda d: rl.npksum(d.iloc[:, :26], bws=[1.0] * 26).plot(), "26"),
        (lambda d: rl.npudens("~ .", d.iloc[:, :26], [1.0] * 26).plot(), "26"),
    ],
)
@pytest.mark.slow
def test_a_few_of_many_predictors_get_panels(draw, total, wide):
    axes = draw(wide)
    assert axes.size == 12
    assert axes[0].figure.get_suptitle() == f"12 of {total} shown"


@pytest.mark.parametrize("kind", ["surface", "voronoi", "metric"])
@pytest.mark.slow
def test_the_plane_of_many_predictors_has_a_coarse_grid(kind, wide, monkeypatch):
    fit, sizes, varying = rl.knn("x0 ~ .", wide, 3), [], rl.Rows.varying

    def counted(self, grids):
        sizes.extend(map(len, grids.values()))
        assert max(sizes, default=0) <= 2500
        return varying(self, grids)

    monkeypatch.setattr(rl.Rows, "varying", counted)
    fit.plot(kind=kind)
    assert 2500 in sizes


def test_long_names_are_wrapped_whole_and_long_numbers_do_not_touch():
    data = pd.DataFrame(RNG.uniform(1e5, 9e5, (60, 3)), columns=[LONG, "z", f"log {LONG}"])
    axes = drawn(rl.npreg(f"`log {LONG}` ~ .", data, [1e5, 1e5]).plot())
    assert words(axes[0].get_xlabel()) == LONG
    assert words(axes[0].get_ylabel()) == f"log {LONG}"
    for ax in axes:
        assert_within_figure(ax, ax.xaxis.label, ax.yaxis.label)
        boxes = [label.get_window_extent() for label in ticks(ax.xaxis)]
        assert len(boxes) >= 3
        assert min(right.x0 - left.x1 for left, right in pairwise(boxes)) > 8


def test_labels_that_differ_only_in_the_middle_stay_distinct():
    labels = [f"{'Patients who were given the':<28}{dose} dose for twelve weeks" for dose in "AB"]
    data = pd.DataFrame({"x": RNG.normal(size=40), "g": labels * 20})
    assert len(set(entries(rl.density("~ x | g", data).plot())[1])) == 2


def test_a_text_is_cut_only_beyond_its_lines():
    text = canvas.literal("word " * 99 + "(kg)", 30, 3)
    assert text.count("\n") == 2
    assert "…" in text
    assert text.endswith("(kg)")


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_a_legend_is_not_cut_off_in_the_users_figure(layout, penguins):
    _, axes = plt.subplots(1, 2, layout=layout)
    for ax in axes:
        rl.density("~ body_mass_g | species", penguins.dropna()).plot(ax)
    left, right = drawn(axes)
    assert_within_figure(right, right.get_legend())
    assert not left.get_legend().get_window_extent().overlaps(right.bbox)


@pytest.mark.parametrize(
    ("draw", "side"),
    [
        (lambda d: rl.density(d.when).plot(), "x"),
        (lambda d: rl.npreg("x ~ when", d, [0.05]).plot(), "x"),
        (lambda d: rl.lm("when ~ wait", d).plot(kind="fit"), "y"),
        (lambda d: rl.lm("when ~ x", d).plot(), "x"),
        (lambda d: rl.loess("when ~ x", d).plot(kind="residuals"), "x"),
        (lambda d: rl.knn("when ~ x + wait", d, 5).plot(kind="surface").figure.axes[1], "y"),
    ],
)
def test_dates_are_shown_in_their_time_zone(draw, side, times):
    axis = getattr(drawn(draw(times))[0], f"{side}axis")
    assert "12:00" in [label.get_text() for label in ticks(axis)]  # in UTC they end at 09:00


@pytest.mark.parametrize(
    ("draw", "side"),
    [
        (lambda d: rl.density(d.wait).plot(), "x"),
        (lambda d: rl.npplot(rl.npregbw("x ~ wait", d)), "x"),
        (lambda d: rl.npksum(d.wait, bws=0.01).plot(), "x"),
        (lambda d: rl.npreg("wait ~ x", d, [0.1]).plot(), "y"),
        (lambda d: rl.lm("x ~ wait", d).plot(kind="fit"), "x"),
        (lambda d: rl.knn("when ~ x + wait", d, 5).plot(kind="surface"), "y"),
        (lambda d: rl.npcdens("wait ~ x", d, [0.002, 0.1]).plot(kind="fan"), "y"),
        (lambda d: rl.cv(rl.knn("wait ~ x", d, 5), seed=1).plot(), "x"),
        (lambda d: rl.boot(d.wait, "mean", 99, seed=1).plot(), "x"),
    ],
)
def test_durations_are_shown_in_a_unit_that_suits_them(draw, side, times):
    axis = getattr(drawn(draw(times))[0], f"{side}axis")
    assert axis.get_label_text().endswith("(minutes)")
    places = dict(zip(axis.get_majorticklabels(), axis.get_majorticklocs(), strict=True))
    assert len(ticks(axis)) >= 3
    for label in ticks(axis):
        assert float(label.get_text()) == pytest.approx(1440 * places[label])


def test_a_given_k_is_shown_among_others(iris):
    given = rl.knn("Species ~ .", iris, 7).plot(kind="cv").lines[0]
    tuned = rl.knn("Species ~ .", iris, range(1, 31))
    np.testing.assert_allclose(given.get_ydata(), tuned.cv["error"])


def test_the_error_curve_of_few_rows_stops_in_time():
    fit = rl.knn("y ~ x", {"x": [1, 2, 4, 8.0], "y": [1, 3, 2, 5.0]}, 2)
    assert fit.plot(kind="cv").lines[0].get_xdata().tolist() == [1, 2]


def test_the_outermost_of_many_residuals_are_drawn():
    fit = rl.lm("y ~ x", pd.DataFrame(RNG.normal(size=(50_000, 2)), columns=["x", "y"]))
    shown = fit.plot()[0].lines[0].get_ydata()
    assert shown.size < 5200
    np.testing.assert_allclose(np.sort(shown)[-20:], np.sort(fit.residuals())[-20:])


def test_a_few_working_residuals_do_not_flatten_a_glm():
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(500, 3)), columns=["x", "z", "e"])
    data["y"] = (data.x + data.e / 2 > 0) | (data.x == data.x.min())
    axes = rl.glm("y ~ x + z", "binomial", data).plot(kind="fit")
    assert np.ptp(axes[0].get_ylim()) < 4 * np.ptp(axes[0].lines[0].get_ydata())
    assert "Distant points" in entries(axes)[0].get_title().get_text()


@pytest.mark.parametrize("ends", [(0.7, 1.3), (3, 40), (60, 9000)])
def test_a_logarithmic_axis_has_a_few_ticks(ends):
    ax = canvas.panels(None, 3)[0]
    ax.plot(ends, ends)
    canvas.plain_log_scale(ax)
    drawn(ax)
    assert 3 <= len(ticks(ax.xaxis)) <= 7
