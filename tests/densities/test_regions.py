"""Highest-density regions hold their probability, by integration, simulation and closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rlocal as rl

FAITHFUL = rl.data("faithful")
IRIS = rl.data("iris")
BOTH = "~ eruptions + waiting"
H = np.array([[0.06, 0.6], [0.6, 11.0]])
PROBS = [0.05, 0.5, 0.95, 0.99]
WEIGHTS = np.random.default_rng(1).dirichlet(np.full(272, 0.3))


def shares(heights, levels):
    """By the midpoint rule, on an even grid that covers all the mass."""
    heights = np.ravel(heights)
    return [heights[heights >= level].sum() / heights.sum() for level in levels]


def midpoints(low, high, size):
    return low + (high - low) * (np.arange(size) + 0.5) / size


def test_one_kernel_has_the_normal_interval():
    table = rl.density([3.0], bw=2).hdr_intervals(PROBS)
    z = stats.norm.isf((1 - np.array(PROBS)) / 2)
    np.testing.assert_allclose(table[["lower", "upper"]].T, [3 - 2 * z, 3 + 2 * z], atol=1e-5)
    np.testing.assert_allclose(table["height"], stats.norm.pdf(z) / 2, rtol=1e-6)


@pytest.mark.parametrize("d", [2, 3, 5])
def test_one_kernel_has_the_normal_ellipsoid(d):
    matrix = 0.6 + 0.4 * np.eye(d)
    fit = rl.density(pd.DataFrame(np.zeros((1, d))).add_prefix("x"), bw=matrix)
    peak = stats.multivariate_normal(cov=matrix).pdf(np.zeros(d))
    held = stats.chi2.cdf(-2 * np.log(fit.hdr(PROBS) / peak), d)
    np.testing.assert_allclose(held, PROBS, atol=0.002)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": WEIGHTS},
        {"weights": WEIGHTS / 2, "subdensity": True},
        {"bounds": (1.6, 5.1)},
        {"kernel": "epanechnikov", "bounds": (1.6, None), "weights": WEIGHTS},
    ],
)
def test_intervals_hold_their_probability(options):
    fit = rl.density("~ eruptions", FAITHFUL, bw=0.15, **options)
    x = midpoints(0, 7, 70_000)
    heights = fit.predict(x).to_numpy()
    np.testing.assert_allclose(shares(heights, fit.hdr(PROBS)), PROBS, atol=2e-4)
    table = fit.hdr_intervals(0.9)
    is_inside = (
        (table.lower.to_numpy() <= x[:, None]) & (x[:, None] <= table.upper.to_numpy())
    ).any(axis=1)
    np.testing.assert_array_equal(is_inside, heights >= fit.hdr(0.9))


def test_a_plateau_is_taken_whole():
    fit = rl.density([0.0, 1.0], bw=3**-0.5, kernel="rectangular")
    table = fit.hdr_intervals([0.3, 0.6])
    np.testing.assert_allclose(table, [[0.3, 0.5, 0, 1], [0.6, 0.25, -1, 2]], atol=1e-6)


def test_a_far_value_gets_its_own_interval():
    table = rl.density([0.0, 1e6], bw=1, n=2, from_=0, to=1).hdr_intervals(0.95)
    np.testing.assert_allclose(table.upper, [1.959964, 1e6 + 1.959964], atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bw": [0.3, 4], "kernel": "biweight", "weights": WEIGHTS},
        {"bw": H, "weights": WEIGHTS},
        {"bw": H, "bounds": [(1.6, 5.1), (43, None)]},
        {"bounds": [(1.6, 5.1), (43, None)]},
    ],
)
def test_regions_in_the_plane_hold_their_probability(options):
    fit = rl.density(BOTH, FAITHFUL, **options)
    axes = midpoints(-0.4, 7.1, 225), midpoints(18, 118, 200)
    grid = pd.MultiIndex.from_product(axes, names=fit.names).to_frame()
    heights = fit.predict(grid)
    assert heights.sum() / 60 == pytest.approx(1, abs=1e-3)
    np.testing.assert_allclose(shares(heights, fit.hdr(PROBS)), PROBS, atol=0.004)
    draws = fit.predict(fit.sample(10_000, seed=1))
    assert (draws >= fit.hdr(0.5)).mean() == pytest.approx(0.5, abs=0.015)


@pytest.mark.parametrize("bwtype", ["fixed", "adaptive_nn"])
def test_regions_of_a_number_and_factors(bwtype):
    data = IRIS.assign(size=pd.cut(IRIS["Sepal.Width"], 4, labels=list("abcd")))[50:]
    bws = [0.2, 0.25 if bwtype == "fixed" else 8, 0.4]
    fit = rl.npudens("~ Species + Petal.Length + size", data, bws=bws, bwtype=bwtype)
    axes = [data.Species.cat.categories, midpoints(-3, 14, 3000), data["size"].cat.categories]
    grid = pd.MultiIndex.from_product(axes, names=["Species", "Petal.Length", "size"]).to_frame()
    np.testing.assert_allclose(shares(fit.predict(grid), fit.hdr(PROBS)), PROBS, atol=0.003)


@pytest.mark.parametrize(
    "options", [{"bws": 0.3, "ckertype": "epanechnikov"}, {"bws": 20, "bwtype": "adaptive_nn"}]
)
def test_npudens_has_intervals(options):
    fit = rl.npudens("~ eruptions", FAITHFUL, **options)
    heights = fit.predict(pd.DataFrame({"eruptions": midpoints(-2, 9, 20_000)}))
    np.testing.assert_allclose(shares(heights, fit.hdr(PROBS)), PROBS, atol=0.002)
    assert len(fit.hdr_intervals(0.8)) == 2


def test_every_form_agrees():
    x, y = FAITHFUL.eruptions, FAITHFUL.waiting
    assert rl.bkde(x, bandwidth=0.2).hdr(0.8) == pytest.approx(rl.density(x, 0.2).hdr(0.8))
    height = rl.density(BOTH, FAITHFUL, [0.2, 3]).hdr(0.8)
    assert rl.kde2d(x, y, [0.8, 12]).hdr(0.8) == pytest.approx(height)
    assert rl.npudens(BOTH, FAITHFUL, bws=[0.2, 3]).hdr(0.8) == pytest.approx(height)


def test_groups_and_dates():
    fit = rl.density("~ Petal.Length | Species", IRIS)
    assert (
        fit.hdr(0.5)["setosa"] == fit.hdr([0.5, 0.9]).loc[0.5, "setosa"] == fit["setosa"].hdr(0.5)
    )
    assert list(fit.hdr_intervals(0.5).Species.unique()) == list(fit)
    days = rl.density(pd.Series(pd.to_datetime(["2020-01-10"] * 2)), bw=1).hdr_intervals(0.96)
    assert days.lower.dt.day.tolist() == [7]


def test_r_s_stream_is_left_alone():
    rl.set_seed(1)
    rl.density(BOTH, FAITHFUL).hdr()
    assert rl.runif(1) == rl.runif(1, seed=1)


@pytest.mark.parametrize("prob", [0, 1, 95, [0.5, np.nan], []])
def test_a_bad_probability_is_refused(prob):
    with pytest.raises(ValueError, match="between 0 and 1"):
        rl.density(FAITHFUL.eruptions).hdr(prob)


def test_what_has_no_regions_says_so():
    with pytest.raises(TypeError, match="one numeric variable"):
        rl.density(BOTH, FAITHFUL).hdr_intervals()
    with pytest.raises(ValueError, match="infinite area"):
        rl.npudens("~ eruptions", FAITHFUL, bws=20, bwtype="generalized_nn").hdr()


def contours(ax):
    return [each for each in ax.collections if each.get_gid() == "contours"]


def test_contours_are_at_the_heights_that_their_labels_name():
    fit = rl.density(BOTH, FAITHFUL, H)
    ax = fit.plot(prob=[0.5, 0.95])
    (drawn,) = contours(ax)
    for path, prob in zip(drawn.get_paths(), (0.95, 0.5), strict=True):
        heights = fit.predict(pd.DataFrame(path.vertices, columns=fit.names))
        np.testing.assert_allclose(heights, fit.hdr(prob), rtol=0.02)
    for text in ax.texts:
        height = fit.predict(pd.DataFrame([text.get_position()], columns=fit.names)).item()
        assert height == pytest.approx(fit.hdr(float(text.get_text()[:-1]) / 100), rel=0.02)
    assert {text.get_text() for text in ax.texts} == {"50%", "95%"}


def test_a_wild_point_does_not_shrink_the_contours():
    data = pd.concat([FAITHFUL, pd.DataFrame({"eruptions": [1e4], "waiting": [70]})])
    ax = rl.density(BOTH, data).plot()
    assert ax.get_xlim()[1] < 8
    assert "not shown" in ax.get_title("right")
    assert {text.get_text() for text in ax.texts} == {"25%", "50%", "75%", "95%"}


def test_a_curve_is_shaded_over_its_intervals():
    fit = rl.density(FAITHFUL.eruptions)
    (shade,) = (each for each in fit.plot(prob=0.8).collections if each.get_gid() == "region")
    ends = [(path.vertices[:, 0].min(), path.vertices[:, 0].max()) for path in shade.get_paths()]
    np.testing.assert_allclose(ends, fit.hdr_intervals(0.8)[["lower", "upper"]])


def test_each_group_has_its_contours():
    fit = rl.density("~ Petal.Length + Sepal.Width | Species", IRIS)
    drawn = [each.levels for each in contours(fit.plot())]
    np.testing.assert_allclose(drawn, fit.hdr([0.95, 0.5]).T)


def test_the_labels_of_overlapping_groups_are_apart():
    ax = rl.density("~ FL + RW | sex", rl.data("crabs", "MASS"), bw="Hpi").plot()
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 4
