import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import rlocal as rl

pytestmark = pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")
CRASH, IRIS = rl.data("mcycle"), rl.data("iris")
FITS = {
    "npreg": lambda d: rl.npreg("accel ~ times", d, regtype="ll"),
    "loess": lambda d: rl.loess("accel ~ times", d),
    "lowess": lambda d: rl.lowess(d["times"], d["accel"]),
    "ksmooth": lambda d: rl.ksmooth(d["times"], d["accel"], "normal", 4),
    "locpoly": lambda d: rl.locpoly(d["times"], d["accel"], bandwidth=2),
    "kknn": lambda d: rl.kknn("accel ~ times", d, d[::9]),
    "knn_reg": lambda d: rl.knn_reg(d[["times"]], y=d["accel"], k=9),
}
NEW = pd.DataFrame({"times": [10.0, 20, 30]}, list("abc"))


def legend_text(axes):
    legends = [ax.get_legend() for ax in np.ravel(axes) if ax.get_legend()]
    texts = [text.get_text() for each in legends for text in (each.get_title(), *each.get_texts())]
    return " ".join(" ".join(texts).split())


def drawn(ax, gid):
    return [artist for artist in (*ax.collections, *ax.lines) if artist.get_gid() == gid]


@pytest.mark.parametrize("name", FITS)
def test_every_smoother_has_the_one_band_and_draws_it(name):
    fit, reference = FITS[name](CRASH), FITS["npreg"](CRASH)
    band = fit.bands(NEW)
    assert_allclose(band["estimate"], fit.predict(NEW))
    assert_frame_equal(band.iloc[:, 1:], reference.bands(NEW).iloc[:, 1:])
    assert "Average partial effects" in str(fit.summary())
    assert "Average partial effects" not in fit._repr_html_() + repr(fit)

    ax = fit.plot()
    assert f"95% bands for the true {'mean' if name == 'lowess' else 'curve'}" in legend_text(ax)
    x, heights = drawn(ax, "pointwise")[0].get_paths()[0].vertices[1:40].T
    assert_allclose(heights, fit.bands({"times": x})["lower"], rtol=1e-6)
    assert not drawn(fit.plot(bands=False), "pointwise")
    assert "80% bands" in legend_text(fit.plot(bands={"level": 0.8}))


def test_the_plot_says_where_the_fit_leaves_the_band():
    stiff, close = FITS["loess"](CRASH).plot(), FITS["npreg"](CRASH).plot()
    assert "leaves" in legend_text(stiff)
    assert abs(drawn(stiff, "outside")[0].get_xdata() - 21).min() < 1
    assert "leaves" not in legend_text(close)


def test_a_second_curve_adds_no_second_band():
    ax = FITS["lowess"](CRASH).plot()
    assert len(drawn(FITS["ksmooth"](CRASH).plot(ax), "pointwise")) == 1


def test_each_group_has_a_band_over_its_own_range():
    fit = rl.npreg("Sepal.Length ~ Petal.Length + Species", IRIS, [0.5, 0.1])
    ax = fit.plot(which="Petal.Length")
    ranges = IRIS.groupby("Species", observed=True)["Petal.Length"].agg(["min", "max"])
    assert_allclose([line.get_xdata()[[0, -1]] for line in ax.lines[:3]], ranges)
    assert len(drawn(ax, "pointwise")) == 3
    assert len(drawn(fit.plot(which="Petal.Length", by=False), "pointwise")) == 1
    with pytest.raises(ValueError, match=r"by='Petal\.Length'"):
        fit.plot(by="Petal.Length")


def test_three_classes_bands_do_not_overlap():
    ax = rl.kknn("Species ~ Petal.Length", IRIS, IRIS[:2]).plot()
    spans = [band.get_transform().transform([(0, 0), (0, 1)]) for band in drawn(ax, "pointwise")]
    assert len(spans) == 3
    assert (np.diff(np.concatenate(spans[::-1])[:, 1]) > 0).all()
    assert "true probability" in legend_text(ax)


def test_a_default_plot_goes_without_a_band_that_cannot_be_had(rng):
    few = rl.npreg("accel ~ times", CRASH[::20], 5)
    assert "No band" in legend_text(few.plot())
    with pytest.raises(ValueError, match="at least 10"):
        few.plot(bands=True)
    wide = rl.knn_reg(rng.normal(size=(6000, 30)), rng.normal(size=(2, 30)), rng.normal(size=6000))
    assert "slow" in legend_text(wide.plot(plt.subplots()[1]))


def test_a_first_derivative_has_the_gradients_band():
    slope = rl.locpoly(CRASH["times"], CRASH["accel"], drv=1, bandwidth=2)
    expected = FITS["npreg"](CRASH).bands(NEW, gradient="times")
    assert_frame_equal(slope.bands(NEW), expected.assign(estimate=slope.predict(NEW)))
    assert "true gradient" in legend_text(slope.plot())
    curvature = rl.boot(slope.update(drv=2), 99, NEW, seed=1)
    with pytest.warns(UserWarning, match="band of the replicates"):
        assert_frame_equal(curvature.bands(), curvature.bands(target="smoothed"))
    with pytest.raises(ValueError, match="only a regression's first"):
        curvature.bands(target="true")


@pytest.mark.parametrize("make", [FITS["npreg"], lambda d: rl.npudens("~ times", d)])
@pytest.mark.parametrize("new", [None, NEW])
@pytest.mark.parametrize("options", [{}, {"cluster": "run"}, {"block": 5}], ids=str)
def test_a_bootstraps_band_is_the_models_own(make, new, options):
    d = CRASH.assign(run=np.arange(133) % 19, times=CRASH["times"].mask(CRASH.index == 7))
    b = rl.boot(fit := make(d), 3, new, **options)
    expected = fit.bands(new, 0.9, "simultaneous", **options)
    assert_frame_equal(b.bands(0.9, "simultaneous"), expected)
    assert "bands for the true" in legend_text(b.plot())


def test_replicates_are_drawn_against_the_predictors():
    b = rl.boot(rl.npreg("Sepal.Length ~ Petal.Length + Sepal.Width", IRIS, [1, 1]), 49, seed=1)
    axes = b.plot(target="smoothed")
    assert [ax.get_xlabel() for ax in axes] == ["Petal.Length", "Sepal.Width"]
    assert "smoothed curve" in legend_text(axes)
    with pytest.raises(ValueError, match="target='true' is for"):
        rl.boot(IRIS["Sepal.Width"], "mean", 49).bands(target="true")
