"""What every result promises."""

import copy
import dataclasses
import pickle
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.axes import Axes
from pandas.testing import assert_frame_equal
from statsmodels.iolib.summary import Summary

import rlocal as rl

X, GROUP, LEVEL = "<b>$x_^{$", "_g & 100%", "_<i>$a_$"


def named_mean(d, i):
    return {X: d[i].mean()}


@pytest.fixture(scope="module")
def awkward():
    iris = rl.data("iris")
    groups = iris["Species"].cat.rename_categories({"setosa": LEVEL})
    return pd.DataFrame({X: iris["Sepal.Length"], "z": iris["Sepal.Width"], GROUP: groups})


MAKERS = {
    "knn regions": lambda d: rl.knn(f"`{GROUP}` ~ .", d),
    "knn shares": lambda d: rl.knn(f"`{GROUP}` ~ `{X}`", d, 9),
    "knn over a factor": lambda d: rl.knn("I(z > 3) ~ .", d, 9),
    "knn numbers": lambda d: rl.knn("z ~ .", d),
    "knn in a radius": lambda d: rl.knn("z ~ .", d, radius=0.1, loss=lambda y, z: abs(y - z)),
    "knn condensed": lambda d: (
        rl.knn(f"`{GROUP}` ~ .", d, metric=rl.minkowski(3)).edit().condense()
    ),
    "bayes_knn": lambda d: rl.bayes_knn(f"`{GROUP}` ~ .", d),
    "knn3": lambda d: rl.knn3(f"`{GROUP}` ~ .", d),
    "knn_reg": lambda d: rl.knn_reg(d[[X]], d[[X]], d["z"], algorithm="brute"),
    "kknn": lambda d: rl.kknn(f"`{GROUP}` ~ .", d, d[:9]),
    "train_kknn": lambda d: rl.train_kknn(
        f"`{GROUP}` ~ .", d.assign(z=d["z"] + np.sin(d.index) / 100)
    ),
    "get_knnx": lambda d: rl.get_knnx(d[[X]], d[[X]], 3),
    "density": lambda d: rl.density(d[X]),
    "density by formula": lambda d: rl.density(f"~ log(`{X}`)", d),
    "density by group": lambda d: rl.density(f"~ `{X}` | `{GROUP}`", d),
    "joint density": lambda d: rl.density(d[[X, "z"]], bounds={"z": (0, None)}),
    "joint density by group": lambda d: rl.density(f"~ . | `{GROUP}`", d),
    "bkde": lambda d: rl.bkde(d[X]),
    "kde2d": lambda d: rl.kde2d(d[X], d["z"]),
    "npudensbw": lambda d: rl.npudensbw(d),
    "npudens": lambda d: rl.npudens("~ .", d),
    "kde": lambda d: rl.kde(d[[X, "z"]], H=rl.Hns(d[[X, "z"]])),
    "npcdensbw": lambda d: rl.npcdensbw("z ~ .", d, bwmethod="normal-reference"),
    "npcdens": lambda d: rl.npcdens("z ~ .", d, [0.2, 0.3, 0.1]),
    "npcdist": lambda d: rl.npcdist("z ~ .", d, [0.2, 0.3, 0.1]),
    "npqreg": lambda d: rl.npqreg(rl.npcdistbw("z ~ .", d, bwmethod="normal-reference")),
    "npudist": lambda d: rl.npudist(f"~ `{X}`", d, [0.3]),
    "kda": lambda d: rl.kda(f"`{GROUP}` ~ .", d),
    "ksmooth": lambda d: rl.ksmooth(d[X], d["z"]),
    "locpoly": lambda d: rl.locpoly(d["z"], d[X], 1, bandwidth=0.6),
    "lowess": lambda d: rl.lowess(d[[X, "z"]]),
    "smooth_spline": lambda d: rl.smooth_spline(d[X], d["z"]),
    "supsmu": lambda d: rl.supsmu(d[X], d["z"], span=0.3),
    "loess": lambda d: rl.loess(f"z ~ `{X}`", d),
    "npreg with gradients": lambda d: rl.npreg("z ~ .", d, [9, 0.1], True, bwtype="adaptive_nn"),
    "npregbw": lambda d: rl.npregbw("z ~ .", d),
    "npreg": lambda d: rl.npreg("z ~ .", d),
    "npreg at new rows": lambda d: rl.npreg(f"z ~ scale(`{X}`)", d, exdat=d[:5]),
    "naive_bayes": lambda d: rl.naive_bayes(f"`{GROUP}` ~ `{X}` + I(z > 3)", d),
    "kernel naive_bayes": lambda d: rl.naive_bayes(d[[X, "z"]], d[GROUP], kernel=True),
    "boot": lambda d: rl.boot(d[X], lambda x, i: {X: x[i].mean()}, 300, seed=1),
    "boot_ci": lambda d: rl.boot(d[X], named_mean, 300).ci([0.8, 0.9]),
    "boot of a formula": lambda d: rl.boot("z ~ .", d, 99, seed=1),
    "boot of a curve": lambda d: rl.boot(rl.npreg(f"z ~ `{X}`", d), 49, seed=1),
    "boot of classes": lambda d: rl.boot(rl.kda(f"`{GROUP}` ~ .", d), 49, d[::30], seed=1),
    "tsboot": lambda d: rl.tsboot(d[X], lambda x: {X: x.mean()}, 99, 5, "geom", seed=1),
    "envelope": lambda d: rl.envelope(rl.boot(d[[X, "z"]], "mean", 999, seed=1)),
    "cv": lambda d: rl.cv(rl.naive_bayes(f"`{GROUP}` ~ .", d), seed=1),
    "tune": lambda d: rl.tune(rl.knn("z ~ .", d), 3, formula=["z ~ .", f"z ~ `{X}`"], k=9),
    "cv_glm": lambda d: rl.cv_glm(d, smf.ols(f"z ~ Q({X!r})", d).fit(), K=5),
    "lm": lambda d: rl.lm("z ~ .", d),
    "glm": lambda d: rl.glm("I(z > 3) ~ .", "binomial", d),
    "Boot": lambda d: rl.Boot(rl.lm("z ~ .", d), R=199, seed=1),
    "permutations": lambda d: rl.boot(
        d, lambda d, i: {X: d[X].corr(d.z[i])}, 19, "permutation", seed=1
    ),
    "boot_test": lambda d: rl.boot_test(rl.lm(f"z ~ `{X}`", d), X, R=199, seed=1),
    "npsigtest": lambda d: rl.npsigtest(
        rl.npreg("z ~ .", d, [0.5, 0.1]), boot_num=19, boot_method="wild"
    ),
    "npcmstest": lambda d: rl.npcmstest("z ~ .", d, model=rl.lm("z ~ .", d), bws=[0.5, 0.1]),
    "npksum": lambda d: rl.npksum("z ~ .", d, bws=[0.5, 0.1]),
    "densities compared": lambda d: rl.density(f"~ `{X}` | `{GROUP}`", d).compare(seed=1),
    "jack_after_boot": lambda d: rl.jack_after_boot(rl.boot(d[[X]], "mean", 99, seed=1)),
    "compare": lambda d: rl.compare(rl.lm("z ~ .", d), rl.knn(f"z ~ `{X}`", d, 9), seed=1),
    "confusion": lambda d: rl.cv(rl.naive_bayes(f"`{GROUP}` ~ .", d), seed=1).confusion(),
    "confusionMatrix": lambda d: rl.confusionMatrix(d[GROUP][::-1].array, d[GROUP].array),
    "roc": lambda d: rl.roc(d[GROUP][:100].cat.remove_unused_categories(), d[X][:100]),
    "train": lambda d: rl.train(f"`{GROUP}` ~ .", d, method="knn", seed=1),
    "naiveBayes": lambda d: rl.naiveBayes(f"`{GROUP}` ~ .", d),
}


@pytest.fixture(params=MAKERS, scope="module")
def result(request, awkward):
    return MAKERS[request.param](awkward)


def test_its_class_is_importable_from_the_package(result):
    assert getattr(rl, type(result).__name__) is type(result)


def test_it_prints_summarises_and_tidies(result):
    summary = result.summary()
    assert isinstance(summary, Summary)
    assert str(summary) == repr(summary) == summary.as_text()
    assert len(repr(result).splitlines()) > 3
    assert not result.tidy().empty


def test_the_users_text_stays_text(result):
    summary = result.summary()
    for html in (result._repr_html_(), summary.as_html(), summary._repr_html_()):
        assert "<table" in html
        assert not any(markup in html for markup in ("<b>", "<i>", "$"))
    for latex in (summary.as_latex(), summary._repr_latex_()):
        plain = latex.replace(r"\$", "").replace(r"\_", "").replace(r"\%", "")
        assert r"\begin{tabular}" in latex
        assert not set(plain) & set("$_%^<")


@pytest.mark.slow
def test_it_plots_without_touching_global_settings(result):
    settings = dict(plt.rcParams)
    axes = np.ravel(result.plot())
    assert all(isinstance(ax, Axes) and ax.get_xlabel() and ax.get_ylabel() for ax in axes)
    axes[0].figure.canvas.draw()  # a label that is read as maths fails here
    assert dict(plt.rcParams) == settings

    _, given = plt.subplots(1, axes.size)
    assert list(np.ravel(result.plot(given, color="red", lw=3))) == list(np.ravel(given))
    assert len(plt.get_fignums()) == 2


def test_it_is_immutable_and_survives_copying(result):
    for twin in (result, copy.deepcopy(result), pickle.loads(pickle.dumps(result))):
        assert repr(twin) == repr(result)
        assert_frame_equal(twin.tidy(), result.tidy())
        with pytest.raises(dataclasses.FrozenInstanceError):
            twin.call = ""
        arrays = [value for value in vars(twin).values() if isinstance(value, np.ndarray)]
        assert not any(array.flags.writeable for array in arrays)


def test_an_update_without_changes_gives_the_same(result):
    if hasattr(result, "update"):
        assert_frame_equal(pickle.loads(pickle.dumps(result)).update().tidy(), result.tidy())
    else:
        assert not hasattr(result, "frame")  # only what is no model lacks it


def test_a_model_with_a_local_function_opens_in_a_fresh_process(iris, tmp_path):
    def halved(x):
        return x / 2

    fit = rl.knn("Sepal.Width ~ halved(Sepal.Length) + poly(Petal.Length, 2)", iris, 3)
    path = tmp_path / "fit.pickle"
    path.write_bytes(pickle.dumps((fit, iris[:5])))
    code = "import pickle, sys; f, d = pickle.load(sys.stdin.buffer); print(f.predict(d).tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code], input=path.read_bytes())
    assert printed.decode().strip() == str(fit.predict(iris[:5]).tolist())


def test_the_error_curve_and_named_predictors_can_be_drawn(iris):
    fit = rl.knn("Species ~ .", iris)
    assert fit.plot(kind="cv").lines[0].get_ydata().tolist() == fit.cv["error"].tolist()
    assert fit.plot(which=["Petal.Width", "Sepal.Width"]).get_xlabel() == "Petal.Width"


@pytest.mark.parametrize("kind", ["voronoi", "metric", "surface"])
def test_the_plane_of_two_predictors_can_be_drawn(kind, awkward):
    ax = rl.knn(f"z ~ `{X}` + I(z^2) + `{GROUP}`", awkward, 3).plot(kind=kind)
    ax.figure.canvas.draw()
    assert ax.collections
    assert ax.get_ylabel() == "I(z^2)"


def test_voronoi_walls_lie_midway_between_two_rows():
    fit = rl.knn("y ~ .", {"a": [0, 4], "b": [0, 2], "y": ["u", "v"]}, 1, scale=False)
    ends = np.concatenate(fit.plot(kind="voronoi").collections[-1].get_segments())
    assert abs(ends @ [2, 1] - 5).max() < 0.02


def test_level_sets_are_at_their_distance(iris):
    pair = iris[["Petal.Length", "Petal.Width"]]
    fit = rl.knn("Species ~ Petal.Length + Petal.Width", iris, 5, metric="manhattan")
    contours = fit.plot(kind="metric").collections[0]
    path = contours.get_paths()[2]
    gaps = (
        path.vertices[path.codes != path.CLOSEPOLY] - pair.median().to_numpy()
    ) / pair.std().to_numpy()
    np.testing.assert_allclose(abs(gaps).sum(axis=1), contours.levels[2], rtol=0.02)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("density", "bandwidth"),
        ("naive_bayes", "fit"),
        ("kda", "marginals"),
        ("npudens", "surface"),
        ("npreg", "gradients"),
        ("npreg", "residuals"),
        ("npreg", "bandwidth"),
        ("loess", "residuals"),
        ("bayes_knn", "beta"),
        ("bayes_knn", "fit"),
    ],
)
def test_the_other_kinds_of_plot_are_drawn_and_labelled(name, kind, awkward):
    axes = np.ravel(MAKERS[name](awkward).plot(kind=kind))
    axes[0].figure.canvas.draw()
    assert all(ax.get_xlabel() and ax.get_ylabel() and (ax.lines or ax.collections) for ax in axes)
