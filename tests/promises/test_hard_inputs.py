"""The inputs that R or a Python peer gets wrong, each in every function that it can reach."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import trapezoid

import rlocal as rl
from rlocal.sklearn import KernelDensity, KNNClassifier
from tests.promises.entries import ENTRIES, numbers_of, table_of
from tests.reference.twins import inverse_mean, median_of

pytestmark = pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")
differs = partial(pytest.warns, rl.DiffersFromRWarning)


def each(**calls):
    return pytest.mark.parametrize("call", calls.values(), ids=calls)


def normals(n=400):
    return rl.rnorm(n, seed=1)


def with_stray():
    return np.append(normals(), 9999)


def beside_another_class(x):
    return {"x": np.append(x, [0, 1, 2, 4]), "g": ["a"] * x.size + ["b"] * 4}


# Coarse bins

BANDWIDTHS = each(
    selector=lambda x, name: getattr(rl, f"bw_{name}")(x),
    density=lambda x, name: rl.density(x, name).bw,
    groups=lambda x, name: rl.density("~ x | g", beside_another_class(x), name).bw["a"],
    joint=lambda x, name: rl.density({"x": x, "z": x}, name).bw[0] * x.size ** (1 / 6 - 1 / 5),
    naive_bayes=lambda x, name: (
        rl.naive_bayes("g ~ x", beside_another_class(x), kernel=True, bw=name).tables["x"]["a"].bw
    ),
    kda=lambda x, name: rl.kda("g ~ x", beside_another_class(x), name).bw.loc["a", "x"],
)


@BANDWIDTHS
@pytest.mark.parametrize(
    ("make", "name", "right"),
    [
        (with_stray, "SJ", 0.277),
        (with_stray, "ucv", 0.25),
        (partial(normals, 100_000), "ucv", 0.11),
    ],
)
@pytest.mark.filterwarnings("ignore:The ucv minimum")
def test_coarse_bins_do_not_set_a_bandwidth(call, make, name, right):
    with differs():
        assert call(make(), name) == pytest.approx(right, rel=0.07)


@each(
    density=rl.density,
    groups=lambda x: rl.density("~ x | g", beside_another_class(x))["a"],
    naive_bayes=lambda x: rl.naive_bayes("g ~ x", beside_another_class(x), kernel=True).tables["x"][
        "a"
    ],
    bkde=lambda x: rl.bkde(x, bandwidth=rl.bw_nrd0(x)),
    locpoly=lambda x: rl.locpoly(x, bandwidth=rl.bw_nrd0(x), degree=0),
)
def test_coarse_bins_do_not_distort_a_curve(call):
    with differs():
        curve = call(with_stray())
    assert trapezoid(curve.y, curve.x) == pytest.approx(1, abs=0.01)
    assert curve.y.max() == pytest.approx(0.426, abs=0.003)


def test_coarse_bins_do_not_set_a_plug_in_bandwidth():
    with differs():
        assert rl.dpik(with_stray()) == pytest.approx(rl.dpik(normals()), rel=0.02)


@each(
    locpoly=lambda x, y: rl.locpoly(x, y, bandwidth=0.05),
    ksmooth=lambda x, y: rl.ksmooth(x, y, "normal", 0.135, x_points=x),
    lowess=lambda x, y: rl.lowess(x, y, 0.1, delta=0),
)
def test_a_far_point_leaves_a_curve_finite_wherever_there_are_data(call):
    x = np.append(rl.runif(100, seed=1), 20)
    curve = call(x, 3 + np.minimum(x, 1))
    assert_allclose(np.interp(x, curve.x, curve.y), 3 + np.minimum(x, 1), atol=0.1)


# Underflow

BY_DENSITIES = {
    "gaussian": partial(rl.naive_bayes, "g ~ ."),
    "kernel": partial(rl.naive_bayes, "g ~ .", kernel=True),
    "kda": partial(rl.kda, "g ~ ."),
}


def two_classes(mean, sd):
    z = normals(200)
    return pd.DataFrame({"x": np.append(z, mean + sd * z), "g": np.repeat(["a", "b"], 200)})


@each(**BY_DENSITIES)
def test_underflow_reverses_no_prediction(call):
    assert {*call(two_classes(10, 1)).predict({"x": [39, 60]})} == {"b"}
    assert {*call(two_classes(3, 1)).predict({"x": [7, 10, 13]})} == {"b"}
    wide = two_classes(3000, 1000)
    assert (call(wide).predict() == wide["g"]).all()


@each(**BY_DENSITIES)
@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1, 1e9), (1e9, 0)])
def test_a_constant_class_is_found_in_any_units(call, unit, offset):
    data = two_classes(5, 0).eval(f"x = x * {unit} + {offset}")
    is_right = call(data).predict() == data["g"]
    assert is_right[200:].all()
    assert is_right[:200].mean() > 0.95


@pytest.mark.parametrize("regtype", ["lc", "ll"])
@pytest.mark.parametrize("ckertype", ["gaussian", "epanechnikov", "uniform"])
def test_far_from_the_data_a_regression_is_the_nearest_responses(regtype, ckertype):
    x = rl.runif(100, seed=1)
    fit = rl.npreg("y ~ x", {"x": x, "y": 10 + x / 10}, 0.05, regtype=regtype, ckertype=ckertype)
    with differs():
        assert fit.predict({"x": [3]})[0] == pytest.approx(10.1, abs=0.002)


@each(npregbw=rl.npregbw, npreg=rl.npreg, aic=partial(rl.npregbw, bwmethod="cv.aic"))
def test_an_isolated_row_does_not_tie_a_bandwidth_to_the_offset(call):
    x = np.append(rl.runif(100, seed=1), 5)
    y = 10 + np.sin(6 * x) + normals(101) / 10
    assert_allclose(*(call("y ~ x", {"x": x, "y": each}).bw for each in (y, y - 10)), 1e-5)


@each(
    density=lambda d: rl.cv(rl.density("~ x", d)).error,
    groups=lambda d: rl.cv(rl.density("~ x | f", d)).error,
    joint=lambda d: rl.cv(rl.density("~ x + z", d)).error,
    npudens=lambda d: rl.cv(rl.npudens("~ x", d, 0.3)).error,
    likelihood=lambda d: -rl.npudens("~ x", d[1:], 0.3, d).log_likelihood,
    sklearn=lambda d: -KernelDensity().fit(d[["x"]][1:]).score(d[["x"]]),
)
def test_a_log_density_does_not_underflow(call):
    assert 1e4 < call(table_of().assign(x=lambda d: [9999, *d["x"][1:]])) < np.inf


@each(
    kknn=lambda d: rl.kknn("y ~ x", d, d, k=3, kernel="biweight"),
    train_kknn=lambda d: rl.train_kknn("y ~ x", d, ks=3, kernel="biweight"),
    knn=lambda d: rl.knn("y ~ x", d, 3, kernel="biweight"),
)
def test_tied_distances_do_not_shrink_a_weighted_mean(call):
    fit = call(pd.DataFrame({"x": [0] * 8 + [1], "y": 10.0}))
    assert_allclose(fit.fitted(), 10)


# Local optima


@each(npregbw=rl.npregbw, npreg=lambda *given: rl.npreg(*given).bws)
def test_a_poor_local_optimum_is_left(call):
    rl.set_seed(4)
    x = rl.runif(100)
    with differs():
        found = call("y ~ x", {"x": x, "y": np.sin(80 * x) + 2 * x + rl.rnorm(100, sd=0.5)})
    assert (found.bw[0], found.fval) == pytest.approx((0.0089, 0.441), rel=0.01)


@each(
    npudensbw=lambda d: rl.npudensbw("~ waiting", d, "cv.ls").bw,
    npudens=lambda d: rl.npudens("~ waiting", d, bwmethod="cv.ls").bw,
    joint=lambda d: rl.npudensbw("~ waiting + eruptions", d, "cv.ls").bw,
    kda=lambda d: rl.kda("I(eruptions > 3) ~ waiting", d, "cv.ls").bw.min(),
    ucv=lambda d: [rl.bw_ucv(d["waiting"])],
)
def test_no_bandwidth_is_finer_than_the_rounding(call, faithful):
    assert next(iter(call(faithful))) >= 1


# Ties

SHARES = each(
    knn=lambda d, k: rl.knn("g ~ x", d, k).predict(d[:1], "prob")["b"],
    weighted=lambda d, k: rl.knn("g ~ x", d, k, kernel="optimal").predict(d[:1], "prob")["b"],
    matrices=lambda d, k: rl.knn(d[["x"]], d[["x"]][:1], d["g"], k, prob=True).prob,
    knn_cv=lambda d, k: rl.knn_cv(d[["x"]], d["g"], k, prob=True).prob,
    knn3=lambda d, k: rl.knn3("g ~ x", d, k=k).predict(d[:1])["b"],
    knnreg=lambda d, k: rl.knnreg("I(g == 'b') ~ x", d, k=k).predict(d[:1]),
    sklearn=lambda d, k: KNNClassifier(k).fit(d[["x"]], d["g"]).predict_proba(d[["x"]][:1])[:, 1],
)


@SHARES
def test_1500_identical_rows_all_vote(call):
    assert_allclose(
        call(pd.DataFrame({"x": 1.0, "g": ["a"] * 600 + ["b"] * 900}), 3), 0.6, atol=1e-3
    )


@SHARES
def test_k_of_500_works(call):
    data = pd.DataFrame({"x": np.arange(1500) ** 1.5, "g": list("bbbaa") * 300})
    assert next(iter(call(data, 500))) == pytest.approx(0.6, abs=0.01)


@each(
    knn_reg=lambda d: rl.knn_reg(d[["x"]], d[["x"]], d["y"]), kknn=lambda d: rl.kknn("y ~ x", d, d)
)
def test_a_choice_among_tied_rows_is_pointed_out_where_exactly_k_count(call):
    with differs(match="equidistant rows"):
        call(pd.DataFrame({"x": [1.0] * 1499 + [2], "y": [0.0] * 600 + [1] * 900}))


@each(
    knn=partial(rl.knn, k=5),
    weighted=partial(rl.knn, k=5, kernel="rank"),
    bayes_knn=rl.bayes_knn,
    kda=rl.kda,
    naive_bayes=rl.naive_bayes,
)
def test_shuffling_tied_rows_changes_no_label(call, iris):
    fits = (
        call("Species ~ Sepal.Length + Sepal.Width", d)
        for d in (iris, iris.sample(frac=1, random_state=0))
    )
    assert_array_equal(*(fit.predict(iris) for fit in fits))


@each(
    get_knn=lambda d: d["y"].to_numpy()[rl.get_knn(d[["x"]], 1).nn_index[:, 0]],
    knn_reg=lambda d: rl.knn_reg(d[["x"]], y=d["y"], k=1).pred,
    knn_cv=lambda d: rl.knn_cv(d[["x"]], d["y"]),
    train_kknn=lambda d: rl.train_kknn("y ~ x", d, 1).fitted_values.iloc[:, 0],
    cv=lambda d: rl.cv(rl.knn("y ~ x", d, 1), method="loo").predictions,
)
def test_a_row_is_never_its_own_neighbour(call):
    data = pd.DataFrame({"x": [0, 0, 0, 0, 5], "y": [1, 10, 100, 1000, 10_000]})
    assert not np.isclose(np.array(call(data), float), data["y"]).any()


# Units. The models' own are among the invariances.


@pytest.mark.parametrize(
    "name",
    [
        "knn, matrices",
        "knn1",
        "knn_cv",
        "condense",
        "reduce_nn",
        "multiedit",
        "get_knn",
        "get_knnx",
        "knn_reg",
        "kknn",
        "daisy",
        "bw_nrd0",
        "dpik",
        "dpill",
        "scale",
    ],
)
@pytest.mark.filterwarnings("ignore:Only .* rows are left")
def test_1e9_added_to_every_coordinate_changes_nothing(name):
    data = table_of(n=700)
    moved = data.assign(x=data["x"] + 1e9, z=data["z"] + 1e9)
    assert_allclose(*(numbers_of(ENTRIES[name](d)) for d in (moved, data)), 1e-3, 1e-4)


@each(
    gaussian=BY_DENSITIES["gaussian"],
    kernel=BY_DENSITIES["kernel"],
    kda=BY_DENSITIES["kda"],
    knn=partial(rl.knn, "g ~ ."),
)
def test_a_noise_column_in_large_units_leaves_the_others_alone(call):
    data = two_classes(10, 1).assign(noise=rl.rnorm(400, sd=1e6))
    assert (call(data).predict() == data["g"]).all()


@each(
    merr=lambda d: rl.npreg("y ~ x", d, 0.3).merr,
    gerr=lambda d: rl.npreg("y ~ x", d, 0.3, regtype="ll").gerr,
    loess=lambda d: rl.loess("y ~ x", d).predict(se=True)["se_fit"],
    knn=lambda d: rl.knn("y ~ x", d).cv["se"],
    mean=lambda d: rl.boot(d["y"], "mean", 50, seed=1).se,
    sd=lambda d: rl.boot(d["y"], "sd", 50, seed=1).se,
    formula=lambda d: rl.boot("y ~ x", d, 50, seed=1).se,
)
def test_1e9_added_to_the_response_changes_no_error(call):
    assert_allclose(call(table_of().eval("y = y + 1e9")), call(table_of()), 1e-4)


# Levels, fit state and formulas. Each call takes the right of a formula.


class Kknn:
    def __init__(self, formula, train):
        self.predict = lambda new: rl.kknn(formula, train, new).fitted_values
        self.predict(train)


def with_response(name, function, **options):
    return lambda right, d: function(
        f"{name} ~ {right}", d.drop(columns=[*{"y", "g"} - {name}]), **options
    )


OF_ANY_COLUMNS = {
    "knn": with_response("y", rl.knn),
    "bayes_knn": with_response("g", rl.bayes_knn),
    "knn3": with_response("g", rl.knn3),
    "knnreg": with_response("y", rl.knnreg),
    "kknn": with_response("y", Kknn),
    "train_kknn": with_response("y", rl.train_kknn),
    "naive_bayes": with_response("g", rl.naive_bayes),
    "kda": with_response("g", rl.kda),
    "npreg": with_response("y", rl.npreg, nmulti=1),
    "npudens": with_response("", rl.npudens, bwmethod="normal-reference"),
}
OF_NUMBERS = OF_ANY_COLUMNS | {
    "loess": with_response("y", rl.loess),
    "density": with_response("", rl.density),
}
ALL_FORMULAS = OF_NUMBERS | {"boot": with_response("y", rl.boot, R=9, seed=1)}


@each(**OF_ANY_COLUMNS)
def test_new_levels_are_matched_by_label(call):
    data = table_of()
    fit, new = call("x + f", data), data[data["f"] != "u"]
    assert fit.predict(new.assign(f=pd.Categorical(list(new["f"]), ["w", "v"]))).equals(
        fit.predict(new)
    )
    with pytest.raises(ValueError, match="'f' has the level 't'"):
        fit.predict(new.assign(f="t"))


@each(**OF_NUMBERS)
def test_new_columns_are_matched_by_name_and_never_by_a_variable(call):
    data = table_of()
    fit = call("x + z", data)
    assert fit.predict(data.iloc[:, ::-1]).equals(fit.predict(data))
    z = data.pop("z")  # noqa: F841
    with pytest.raises(ValueError, match="no column 'z'"):
        fit.predict(data)


@each(**BY_DENSITIES)
def test_a_prior_is_taken_by_name(call):
    assert call(two_classes(1, 1), prior={"b": 0.9, "a": 0.1}).prior.tolist() == [0.1, 0.9]


@each(
    npreg=lambda d: rl.npreg("y ~ f", d, 0.5),
    npudens=lambda d: rl.npudens("~ f", d, 0.5),
    kda=partial(rl.kda, "g ~ f"),
)
def test_close_ordered_levels_are_ranked(call):
    def labelled(*labels):
        return call(
            table_of().assign(f=lambda d: d["f"].cat.rename_categories(labels).cat.as_ordered())
        )

    assert_allclose(numbers_of(labelled(0.1, 0.2, 0.5)), numbers_of(labelled(1, 2, 3)))


def test_two_levels_as_a_response_give_the_probability_of_the_second():
    data = two_classes(1, 1)
    expected = rl.npreg("I(g == 'b') ~ x", data).mean
    for fit in (rl.npreg("g ~ x", data), rl.npreg(rl.npregbw(data["x"], data["g"]))):
        assert_allclose(fit.mean, expected)
    for function in (rl.loess, rl.knnreg, rl.boot):
        with pytest.raises(TypeError, match="'g' holds labels"):
            function("g ~ x", data)


@each(**ALL_FORMULAS)
def test_numbers_as_text_and_identifiers_are_named(call):
    data = table_of()
    with pytest.raises(ValueError, match="'x' looks like numbers"):
        call("x", data.assign(x=["n/a", *(f"{v:.1f}".replace(".", ",") for v in data["x"][1:])]))
    with pytest.raises(ValueError, match="'who' has a different label"):
        call(".", data.assign(who=[f"p{row}" for row in data.index]))


@each(**OF_NUMBERS)
def test_a_new_row_with_a_missing_value_stays(call):
    data = table_of()
    fit = call("x", data)
    found = fit.predict(data.assign(x=data["x"].mask(data.index == 1)))
    assert found.index.equals(data.index)
    assert found.drop(1).equals(fit.predict(data).drop(1))


@each(knn=rl.knn, bayes_knn=rl.bayes_knn)
def test_gower_ranges_come_from_training(call):
    fit, new = call("g ~ x + z + f", table_of()), table_of(1)
    joined = pd.concat([new, new[:1].assign(x=1e6)])
    assert_allclose(fit.predict(joined, "prob")[:-1], fit.predict(new, "prob"))


def said_by(fit, data):
    return fit.t if hasattr(fit, "t") else numbers_of(fit.predict(data))


@each(**ALL_FORMULAS)
def test_a_power_of_integers_is_no_xor(call):
    data = table_of().assign(x=np.arange(60), square=np.arange(60.0) ** 2)
    assert_allclose(*(said_by(call(right, data), data) for right in ("I(x^2)", "square")))


@each(**ALL_FORMULAS)
def test_scale_with_a_missing_value_drops_that_row_alone(call):
    data = table_of().assign(x=lambda d: d["x"].mask(d.index == 1))
    by_hand = data.assign(x=(data["x"] - data["x"].mean()) / data["x"].std())
    found = said_by(call("scale(x)", data), data.dropna())
    assert_allclose(found, said_by(call("x", by_hand), by_hand.dropna()), 1e-5)


@each(**OF_ANY_COLUMNS, boot=ALL_FORMULAS["boot"])
@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_pandas_missing_value_in_integers_truths_and_text(call, backend):
    data = table_of().assign(x=lambda d: (d["x"] * 999).round(), z=lambda d: d["z"] > 0)
    data = data.astype({"f": object, "z": object})
    data.loc[0, "x"] = data.loc[1, "z"] = data.loc[2, "f"] = np.nan
    held = data.convert_dtypes(dtype_backend=backend)
    assert_allclose(*(said_by(call("x + z + f", d), d[3:]) for d in (held, data)))


@each(
    **{name: call for name, call in ALL_FORMULAS.items() if name not in ("npreg", "loess", "boot")}
)
def test_a_thousand_columns(call, rng):
    data = (
        pd.DataFrame(rng.normal(size=(20, 1000))).add_prefix("c").join(table_of(n=20)[["y", "g"]])
    )
    assert np.isfinite(said_by(call(".", data), data)).all()


# Degenerate data


@BANDWIDTHS
def test_sj_without_an_iqr_suggests_nrd0(call):
    with pytest.raises(ValueError, match=r"\(IQR\) is 0.*nrd0"):
        call(np.append(np.zeros(80), np.arange(1, 21)), "SJ")


@each(
    **BY_DENSITIES,
    **{
        name: partial(getattr(rl, name), "g ~ x")
        for name in ("knn", "bayes_knn", "knn3", "train_kknn")
    },
)
def test_an_empty_class_has_probability_zero(call):
    data = two_classes(1, 1).assign(g=lambda d: pd.Categorical(d["g"], ["a", "empty", "b"]))
    shares = call(data).predict(data, type="prob")
    assert not shares["empty"].any()
    assert_allclose(shares.sum(axis=1), 1)


@each(gaussian=BY_DENSITIES["gaussian"], kernel=BY_DENSITIES["kernel"])
def test_a_class_of_one_row_is_named(call):
    with pytest.raises(ValueError, match="class 'b' has 1 row"):
        call(two_classes(1, 1)[:201])


@each(
    ignores_indices=lambda: rl.boot(normals(), lambda x, i: x.mean(), 99),
    built_in=lambda: rl.boot([2.0] * 9, "median", 99),
    tsboot=lambda: rl.tsboot([2.0] * 9, np.mean, 99, 2, "fixed"),
    parametric=lambda: rl.boot(normals(), np.mean, 99, "parametric", ran_gen=lambda x, _: x),
)
def test_equal_replicates_give_a_point_and_the_likely_cause(call):
    b = call()
    with differs(match="constant, or the statistic ignores"):
        assert b.ci(type="perc").percent == (b.t0[0], b.t0[0])


# Replicates

TWO_ONES = np.append([1.0, 1], np.zeros(18))
OF_A_VECTOR = each(
    boot=lambda f: rl.boot(TWO_ONES, lambda x, i: f(x[i]), 999, seed=1),
    balanced=lambda f: rl.boot(TWO_ONES, lambda x, i: f(x[i]), 999, "balanced", seed=1),
    tsboot=lambda f: rl.tsboot(TWO_ONES, f, 999, 1, "fixed", seed=1),
)


@OF_A_VECTOR
def test_infinite_replicates_are_kept(call):
    b = call(lambda x: inverse_mean(x, slice(None)))
    with differs(match="infinite"):
        assert b.ci(type="perc").percent == (4, np.inf)
    assert b.bands().iloc[0].tolist() == [10, 4, np.inf]
    assert b.se[0] == np.inf


@OF_A_VECTOR
def test_missing_replicates_are_dropped_counted_and_warned_of(call):
    with differs(match="of the 999 replicates have a missing value"):
        b = call(lambda x: x.mean() if x.sum() % 2 == 0 else np.nan)
    with differs(match=f"{np.isnan(b.t).sum()} of the 999 replicates are missing"):
        assert np.isfinite(b.t).sum() == b.ci(type="perc").R


@pytest.mark.parametrize("statistic", [median_of, "median"])
def test_bca_contains_a_heavily_tied_median(statistic):
    b = rl.boot(np.repeat([1.0, 2, 3, 4, 5], [3, 6, 9, 8, 4]), statistic, 9999, seed=1)
    with differs():
        lower, upper = b.ci(type="bca").bca
    assert lower <= 3 <= upper


@pytest.mark.parametrize("sim", ["ordinary", "balanced", "permutation"])
@pytest.mark.filterwarnings("ignore:The estimate of")
def test_weights_sum_to_one_in_unequal_strata(sim):
    strata = np.array([1, 0, 1, 1, 0, 1, 1])
    assert_allclose(rl.boot(strata, lambda s, w: np.bincount(s, w), 20, sim, "w", strata).t, 1)


@each(
    function=lambda x: rl.boot(x, lambda x, i: x[i].mean(), 999, simple=True),
    built_in=lambda x: rl.boot(x, "mean", 999, simple=True),
)
def test_influence_after_simple_is_right(call):
    x = rl.rexp(30)
    b = call(x)
    assert_allclose(rl.empinf(b), x - x.mean())
    assert_allclose(b.ci(type="bca").bca, b.ci(type="bca", L=x - x.mean()).bca)


def test_an_empty_fold_leaves_a_number():
    data = table_of(n=9)
    fit = smf.ols("y ~ x", data).fit()
    found = [rl.cv_glm(data, fit, K=4, seed=seed) for seed in range(100)]
    assert any(each.departures for each in found)
    assert np.isfinite([each.delta for each in found]).all()
