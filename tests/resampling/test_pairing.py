"""Inside a statistic, rows pair by position as in R, and row labels mean what they seem to."""

import sys
from collections import deque
from itertools import count

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import ExtraTreeRegressor

import rlocal as rl

CARS = rl.data("mtcars")
FIT = smf.ols("mpg ~ wt", CARS.reset_index(drop=True)).fit()
X, Y, G = (CARS[name].to_numpy() for name in ("wt", "mpg", "am"))
F, E = FIT.fittedvalues.to_numpy(), FIT.resid.to_numpy()
PLAIN = pd.DataFrame({"x": X, "y": Y, "g": G, "fit": F, "resid": E})
LABELS = {
    "positions": range(32),
    "names": CARS.index,
    "sorted": np.argsort(X),
    "reversed": range(31, -1, -1),
    "filtered": np.arange(32) * 3,
    "dates": pd.date_range("2020-01-01", periods=32),
    "two levels": pd.MultiIndex.from_product([range(8), list("abcd")]),
}
labelled = pytest.mark.parametrize("data", [PLAIN.set_axis(v) for v in LABELS.values()], ids=LABELS)


def cor(a, b):
    return np.corrcoef(a, b)[0, 1]


def check(data, statistic, on_arrays, **options):
    """The statistic gives what one of plain arrays does, on the data and on each resample."""
    found = rl.boot(data, statistic, 12, seed=1, **options)
    rows = [np.arange(len(data)), *rl.boot_array(found, indices=True)]
    expected = [np.ravel(on_arrays(i)) for i in rows]
    assert_allclose(np.vstack([found.t0, found.t]), expected, 1e-9, 1e-12)
    return found


def assigned(d, i):
    d["z"] = d.y[i]
    return d.x.corr(d.z)


def added_in_place(d, i):
    y = d.fit.copy()
    y += d.resid[i]
    return y.std(ddof=0)


BY_POSITION = {
    "sum": (lambda d, i: (d.fit + d.resid[i]).std(ddof=0), lambda i: (F + E[i]).std()),
    "reversed": (lambda d, i: (d.resid.iloc[i] + d.fit).max(), lambda i: (F + E[i]).max()),
    "method": (lambda d, i: d.fit.add(d.resid.take(i)).max(), lambda i: (F + E[i]).max()),
    "ufunc": (lambda d, i: np.maximum(d.fit, d.y[i]).sum(), lambda i: np.maximum(F, Y[i]).sum()),
    "in place": (added_in_place, lambda i: (F + E[i]).std()),
    "corr": (lambda d, i: d.x.corr(d.y[i]), lambda i: cor(X, Y[i])),
    "compared": (lambda d, i: (d.y.loc[i] > d.fit).sum(), lambda i: (Y[i] > F).sum()),
    "assigned": (assigned, lambda i: cor(X, Y[i])),
    "by a function": (
        lambda d, i: d.assign(z=lambda e: e.y[i]).eval("x * z").sum(),
        lambda i: X @ Y[i],
    ),
    "new table": (
        lambda d, i: pd.DataFrame({"a": d.x, "b": d.y[i]}).corr().iloc[0, 1],
        lambda i: cor(X, Y[i]),
    ),
    "concat": (
        lambda d, i: pd.concat([d.x, d.y[i]], axis=1).prod(axis=1).sum(),
        lambda i: X @ Y[i],
    ),
    "product": (lambda d, i: d[["x", "g"]].T @ d.y[i], lambda i: [X @ Y[i], G @ Y[i]]),
    "groups": (lambda d, i: d.x.groupby(d.g[i]).sum()[1], lambda i: X[G[i] == 1].sum()),
    "mask": (lambda d, i: d.loc[d.g[i] == 1, "x"].sum(), lambda i: X[G[i] == 1].sum()),
    "crosstab": (
        lambda d, i: pd.crosstab(d.g, d.y[i] > 20).iloc[1, 1],
        lambda i: (G * (Y[i] > 20)).sum(),
    ),
    "a fit in a closure": (
        lambda d, i: (FIT.fittedvalues + FIT.resid[i]).max(),
        lambda i: (F + E[i]).max(),
    ),
    "refitted": (
        lambda d, i: smf.ols("y ~ x", d.assign(y=d.fit + d.resid[i])).fit().params["x"],
        lambda i: np.polyfit(X, F + E[i], 1)[0],
    ),
    "with out-of-bag rows": (
        lambda d, i: (d.fit + d.resid[i]).max() + d.y.drop(d.iloc[i].index).sum(),
        lambda i: (F + E[i]).max() + np.delete(Y, i).sum(),
    ),
}


@labelled
@pytest.mark.parametrize("name", BY_POSITION)
@pytest.mark.slow
def test_resampled_values_meet_the_others_by_position(name, data):
    found = check(data, *BY_POSITION[name])
    assert "by position" in " ".join(found.summary().as_text().split())


@pytest.mark.parametrize("name", ["sum", "corr", "product", "a fit in a closure"])
@pytest.mark.parametrize("options", [{"sim": "permutation"}, {"n_jobs": 2}, {"strata": "g"}])
def test_under_other_schemes_and_on_workers(name, options):
    check(PLAIN, *BY_POSITION[name], **options)


TWO_MEANINGS = {
    "groupby": (lambda d, i: d.x[i].groupby(d.g).mean()[1], lambda i: X[i][G == 1].mean()),
    "mask": (lambda d, i: d.x.iloc[i][d.g == 1].mean(), lambda i: X[i][G == 1].mean()),
    "assign": (lambda d, i: d.iloc[i].assign(g=d.g).eval("x * g").sum(), lambda i: X[i] @ G),
}


@pytest.mark.parametrize("name", TWO_MEANINGS)
def test_a_lookup_for_each_resampled_row_is_refused_unless_it_has_one_meaning(name):
    with pytest.raises(ValueError, match=r"d\.g\.to_numpy\(\).*d\.g\[i\]"):
        rl.boot(PLAIN, TWO_MEANINGS[name][0], 12, seed=1)
    check(PLAIN, *TWO_MEANINGS[name], sim="permutation")
    check(PLAIN, *TWO_MEANINGS[name], strata="g")


@pytest.mark.parametrize("sim", ["ordinary", "permutation"])
def test_parts_of_a_resample_that_hold_other_rows_are_refused(sim):
    with pytest.raises(ValueError, match="hold different rows"):
        rl.boot(PLAIN, lambda d, i: (d.x[i[:16]] - d.x[i[16:]]).sum(), 12, sim, seed=1)


def test_a_statistic_cannot_swallow_the_refusal():
    def guarded(d, i):
        try:
            return d.x[i].groupby(d.g).mean()[1]
        except ValueError:
            return np.nan

    with pytest.raises(ValueError, match="by position"):
        rl.boot(PLAIN, guarded, 12)


def test_paired_rows_have_no_jackknife():
    b = rl.boot(PLAIN, BY_POSITION["corr"][0], 20, seed=1)
    with pytest.raises(ValueError, match="R above 32"):
        rl.empinf(b)


def unseen(i):
    return np.delete(Y, i).sum()


UNCHANGED = {
    "both resampled": (lambda d, i: d.x[i].corr(d.y[i]), lambda i: cor(X[i], Y[i])),
    "own groups": (lambda d, i: d.x[i].groupby(d.g[i]).sum()[1], lambda i: X[i] @ G[i]),
    "drop": (lambda d, i: d.drop(d.iloc[i].index).y.sum(), unseen),
    "drop by i": (lambda d, i: d.drop(index=i).y.sum(), unseen),
    "isin": (lambda d, i: d.y[~d.index.isin(d.iloc[i].index)].sum(), unseen),
    "isin i": (lambda d, i: Y[~d.index.isin(i)].sum(), unseen),
    "difference": (lambda d, i: d.y.loc[d.index.difference(i)].sum(), unseen),
    "sets": (lambda d, i: Y[list(set(range(32)) - set(d.iloc[i].index))].sum(), unseen),
    "idxmax": (lambda d, i: d.y[d.x[i].idxmax()], lambda i: Y[i][X[i].argmax()]),
    "loop": (lambda d, i: sum(d.x[j] * Y[j] for j in i), lambda i: X[i] @ Y[i]),
    "stacked": (lambda d, i: pd.concat([d, d.iloc[i]]).x.sum(), lambda i: X.sum() + X[i].sum()),
    "joined": (lambda d, i: d[["x"]].iloc[i].join(d.y).prod(axis=1).sum(), lambda i: X[i] @ Y[i]),
    "reversed and put back": (
        lambda d, i: d.assign(r=d.x[::-1].cumsum()).r[i].sum(),
        lambda i: X[::-1].cumsum()[::-1][i].sum(),
    ),
    "sorted and put back": (
        lambda d, i: d.assign(r=d.x.sort_values().rank()).r[i].sum(),
        lambda i: pd.Series(X).rank().to_numpy()[i].sum(),
    ),
}


@labelled
@pytest.mark.parametrize("name", UNCHANGED)
@pytest.mark.filterwarnings("ignore:The estimate of")
def test_code_that_relies_on_labels_is_left_alone(name, data):
    found = check(data, *UNCHANGED[name])
    assert not found.statistic._pairing.is_needed


def test_only_the_first_calls_are_watched_and_a_debugger_gets_its_hook_back():
    hooks, before = [], sys.gettrace()
    rl.boot(PLAIN, lambda d, i: hooks.append(sys.gettrace()) or d.x[i].mean(), 9)
    assert hooks[2:] == [before] * 8
    assert sys.gettrace() is before


@labelled
@pytest.mark.parametrize("form", ["closure", "argument"])
def test_a_series_with_the_datas_labels(data, form):
    for pair in (
        lambda d, i, w: d.x[i].corr(w[i]),
        lambda d, i, w: d.x.iloc[i].corr(w.iloc[i]),
        lambda d, i, w: cor(d.x[i], w.loc[i]),
        lambda d, i, w: cor(d.x[i], w.loc[d.index[i]]),
        lambda d, i, w: cor(*d.assign(w=w).iloc[i][["x", "w"]].to_numpy().T),
    ):
        w = data["y"]
        if form == "closure":
            check(data, lambda d, i: pair(d, i, w), lambda i: cor(X[i], Y[i]))  # noqa: B023
        else:
            check(data, pair, lambda i: cor(X[i], Y[i]), w=w)


def test_an_array_beside_a_sorted_series():
    w, sorted_ = pd.Series(Y, LABELS["filtered"]), pd.Series(Y).sort_values()
    check(X, lambda d, i: cor(d[i], w[i]), lambda i: cor(X[i], Y[i]))
    check(X, lambda d, i: cor(d[i], sorted_.loc[i]), lambda i: cor(X[i], Y[i]))
    check(np.arange(32), lambda d, i: sorted_[i].mean(), lambda i: Y[i].mean())
    with pytest.raises(ValueError, match=r"w\.iloc\[i\].*w\.loc\[i\]"):
        rl.boot(X, lambda d, i: cor(d[i], sorted_[i]), 9)


@pytest.mark.parametrize("data", [PLAIN.sort_values("x"), PLAIN[PLAIN.g == 1]])
def test_a_series_with_those_labels_in_another_order_is_refused(data):
    w = PLAIN["y"]
    with pytest.raises(ValueError, match="unclear how their rows pair up"):
        rl.boot(data, lambda d, i: d.x.iloc[i].corr(w[d.index[i]]), 9)


def test_numbers_that_could_be_labels_or_positions_are_refused():
    data = PLAIN.sort_values("x")
    w = data["y"]
    with pytest.raises(ValueError, match="labels or positions"):
        rl.boot(data, lambda d, i: sum(d.x[j] * w[j] for j in i), 9)


@pytest.mark.parametrize("start", [1960, 0])
def test_labels_that_are_data_reach_the_statistic(start):
    years = np.arange(32) * 5 + start
    series = pd.Series(years + E, years)
    y, late = series.to_numpy(), years > years[15]
    for statistic, on_arrays in (
        (lambda d, i: np.polyfit(d.index[i], d[i], 1), lambda i: np.polyfit(years[i], y[i], 1)),
        (lambda d, i: d.iloc[i].idxmax(), lambda i: years[i].max()),
        (lambda d, i: np.ptp(d.index) * d[i].mean(), lambda i: 155 * y[i].mean()),
        (lambda d, i: d[i] @ (d.index[i] > years[15]), lambda i: y[i] @ late[i]),
    ):
        found = check(series, statistic, on_arrays)
        assert_array_equal(found.update(R=3).t0, found.t0)


def test_so_they_do_with_weights_blocks_and_simulations():
    years = np.arange(32) * 5 + 1960
    series = pd.Series(years + E, years)
    b = rl.boot(series, lambda d, w: np.polyfit(d.index, d, 1, w=w**0.5)[0], 9, stype="w")
    assert_allclose(b.t, 1, atol=0.1)
    assert_allclose(
        rl.empinf(data=series, statistic=lambda d, w: np.dot(w, d.index)), years - 2037.5, 1e-5
    )

    def trend(s):
        return np.polyfit(s.index, s, 1)[0]

    blocks = rl.tsboot(series, trend, 9, 4, "fixed", seed=1)
    expected = [np.polyfit(years, series.to_numpy()[i], 1)[0] for i in rl.boot_array(blocks)]
    assert_allclose([*blocks.t0, *blocks.t[:, 0]], [trend(series), *expected])
    with pytest.raises(ValueError, match="32 row labels"):
        rl.tsboot(series, trend, 9, 4, "fixed", n_sim=20)
    simulated = rl.boot(
        series, np.mean, 9, "parametric", ran_gen=lambda d, _: d.index + rl.rnorm(32)
    )
    assert_allclose(simulated.t, years.mean(), atol=1)


def test_dates_as_labels_and_labels_that_repeat():
    data = PLAIN.set_axis(LABELS["dates"])
    check(
        data,
        lambda d, i: np.dot(d.x[i], d.index[i].month),
        lambda i: np.dot(X[i], data.index.month[i]),
    )
    panel = PLAIN.set_axis(np.repeat(list("abcd"), [2, 6, 10, 14]))
    with pytest.raises(ValueError, match="labels, which repeat"):
        rl.boot(panel, lambda d, i: d.x.iloc[i].groupby(level=0).mean().mean(), 9)


def test_trying_other_labels_leaves_no_trace():
    def run(data):
        calls, own = [], np.random.default_rng(1)
        b = rl.boot(data, lambda d, i: calls.append(1) or own.normal() + rl.rnorm(1)[0], 9, seed=1)
        return [*b.t[:, 0], len(calls)]

    assert run(CARS) == run(PLAIN)


@pytest.mark.parametrize(
    "draw",
    [
        lambda e: rl.sample(e),
        lambda e: e.iloc[rl.sample(32)],
        lambda e: e.sample(frac=1, random_state=1),
        lambda e: e[np.random.default_rng(1).integers(0, 32, 32)],
    ],
)
def test_a_generators_own_resample_is_paired_by_position_too(draw):
    def run(take):
        def generate(d, *_):
            return d.fit + take(draw(d.resid))

        def largest(d):
            return np.max(d) if d.ndim == 1 else 0

        simulated = rl.boot(PLAIN, largest, 5, "parametric", ran_gen=generate, seed=1)
        return simulated.t, rl.tsboot(PLAIN, largest, 5, ran_gen=generate, seed=1).t

    assert_array_equal(run(lambda e: e), run(np.asarray))


def in_folds(d, i):
    """Computed in a shuffled order, and put back."""
    e = d.iloc[i].reset_index(drop=True)
    shuffled = e.sample(frac=1, random_state=1)
    return e.assign(rank=shuffled.x.rank()).eval("rank * y").sum()


def test_what_is_computed_from_shuffled_rows_goes_back_to_them():
    check(PLAIN, in_folds, lambda i: pd.Series(X[i]).rank() @ Y[i])


def test_a_shuffled_column_stays_shuffled():
    order = PLAIN.sample(frac=1, random_state=1).index
    check(
        PLAIN,
        lambda d, i: d.x[i].corr(d.y[i].sample(frac=1, random_state=1)),
        lambda i: cor(X[i], Y[i][order]),
    )
    with pytest.raises(ValueError, match="undo the shuffle"):
        rl.boot(PLAIN, lambda d, i: d.x.corr(d.sample(frac=1).y), 9)


@pytest.mark.parametrize(
    "statistic",
    [
        lambda d, i: d.x.corr(d.y[i].where(lambda y: y < 33).dropna()),
        lambda d, i: d.x.sort_values().corr(d.y[i]),
        lambda d, i: d[["x"]].join(d.y[i]).corr().iloc[0, 1],
    ],
)
def test_a_permutation_that_pandas_undoes_is_refused(statistic):
    with pytest.raises(ValueError, match="undo the shuffle"):
        rl.boot(PLAIN, statistic, 19, "permutation", seed=1)


def test_so_is_a_generators():
    rng = np.random.default_rng(1)

    def generate(d, *_):
        return d.assign(y=d.fit + d.resid[rng.permutation(32)] + rng.normal(size=32))

    with pytest.raises(ValueError, match="undo the shuffle"):
        rl.boot(PLAIN, lambda d: d.y.std(), 9, "parametric", ran_gen=generate)
    with pytest.raises(ValueError, match="undo the shuffle"):
        rl.tsboot(PLAIN, lambda d: d.y.std(), 9, ran_gen=generate)

    def by_sorting(d, _):
        return d.assign(y=d.x.iloc[np.argsort(X)].rank() + rl.rnorm(1)[0])

    b = rl.boot(
        PLAIN, lambda d: [d.y.corr(d.x.rank()), d.y[0]], 9, "parametric", ran_gen=by_sorting
    )
    assert_allclose(b.t[:, 0], 1)


@pytest.mark.parametrize(
    "lagged",
    [
        lambda s: (s[1:] * s[:-1]).mean(),
        lambda s: (s.iloc[1:] - s.mean()).corr(s.iloc[:-1]),
        lambda s: (s.tail(16) - s.head(16)).sum(),
    ],
)
def test_lagged_slices_are_refused(lagged):
    with pytest.raises(ValueError, match=r"x\[1:\] \* x\[:-1\]"):
        rl.tsboot(PLAIN.y, lagged, 9, 4, "fixed")


def test_shifts_and_summaries_still_pair_by_label():
    b = rl.tsboot(
        PLAIN.y, lambda s: (s.shift().dropna() * s.shift(-1).dropna()).sum(), 9, 4, "fixed"
    )
    assert_allclose(b.t0, Y[:-2] @ Y[2:])

    def largest(d, i):
        e = d.iloc[i].reset_index(drop=True)
        return e.x.nlargest(9).add(e.y.nlargest(9), fill_value=0).sum()

    check(PLAIN, largest, lambda i: np.sort(X[i])[-9:].sum() + np.sort(Y[i])[-9:].sum())


@labelled
def test_a_jackknife_beside_a_series_with_the_datas_labels(data):
    w = data["y"]
    found = rl.boot(data, lambda d, i: d.x[i].corr(w[i]), 20, seed=1)
    expected = rl.boot(X, lambda d, i: cor(d[i], Y[i]), 20, seed=1)
    for kind in ("jack", "pos"):
        assert_allclose(rl.empinf(found, type=kind), rl.empinf(expected, type=kind), atol=1e-10)


@labelled
def test_out_of_bag_rows_of_a_table_in_a_closure(data):
    for statistic in (
        lambda d, i: data.drop(d.iloc[i].index).y.sum(),
        lambda d, i: data.y[~data.index.isin(d.iloc[i].index)].sum(),
        lambda d, i: data.y.iloc[np.flatnonzero(~d.index.isin(i))].sum(),
    ):
        check(data, statistic, unseen)
    w = data["y"]
    check(data, lambda d, i: w.reindex(d.iloc[i].index).to_numpy() @ X[i], lambda i: Y[i] @ X[i])


def test_or_of_one_that_has_them_in_another_order():
    with pytest.raises(ValueError, match="unclear how their rows pair up"):
        rl.boot(PLAIN.sort_values("x"), lambda d, i: PLAIN.drop(d.iloc[i].index).y.sum(), 9)


def test_positions_and_names_in_one_statistic():
    check(
        CARS,
        lambda d, i: d.mpg[~d.index.isin(i)].sum() / d.mpg["Valiant"],
        lambda i: unseen(i) / Y[5],
    )


@pytest.mark.parametrize("chosen", [lambda age: age < 30, lambda age: (age > 25) & (age <= 40)])
def test_a_threshold_on_labels_that_could_be_positions(chosen):
    ages = np.arange(32) + 20
    check(
        pd.Series(Y, ages),
        lambda d, i: d.iloc[i] @ chosen(d.index[i]),
        lambda i: Y[i] @ chosen(ages[i]),
    )


def test_labels_in_a_statistic_that_never_repeats_itself():
    def noise():
        return np.random.default_rng().normal(0, 1e-3)

    series = pd.Series(Y, np.arange(32) * 5 + 1960)
    assert_allclose(rl.boot(series, lambda d, i: d[i].mean() + noise(), 9).t0, Y.mean(), 0.01)
    with pytest.raises(ValueError, match="reads the row labels"):
        rl.boot(series, lambda d, i: np.polyfit(d.index[i], d[i], 1)[0] + noise(), 9)


class Noisy:
    def __init__(self):
        self.rng, self.calls = np.random.default_rng(1), 0

    def __call__(self, d, i):
        self.calls += 1
        return self.rng.normal() + self.calls


def with_state():
    counter, lazy, tally = count(), (j for j in range(10)), np.zeros(1)
    tree = ExtraTreeRegressor(max_depth=2, random_state=np.random.RandomState(0))
    logs, queue = {"values": []}, deque()
    noisy, draw = Noisy(), np.random.default_rng(1).normal
    return [
        Noisy(),
        lambda d, i: tree.fit(X[i, None], Y[i]).score(X[:, None], Y),
        lambda d, i: (
            logs["values"].append(0) or queue.append(0) or len(logs["values"]) * len(queue)
        ),
        Noisy().__call__,
        lambda d, i: noisy(d, i),
        lambda d, i: draw(),
        lambda d, i: next(counter),
        lambda d, i: next(lazy),
        lambda d, i: np.add(tally, 1, out=tally)[0],
    ]


@pytest.mark.filterwarnings("ignore:The estimate of")
def test_trials_use_up_nothing_that_the_statistic_holds():
    for first, second in zip(with_state(), with_state(), strict=True):
        assert_array_equal(rl.boot(CARS, first, 9, seed=1).t, rl.boot(PLAIN, second, 9, seed=1).t)


def out_of_fold(d):
    halves = d.iloc[:16], d.iloc[16:]
    return pd.concat([smf.ols("y ~ x", a).fit().predict(b) for a, b in (halves[::-1], halves)])


ARMS = np.repeat([0, 1], 16)


def with_arms(d, i):
    shuffled = d.take(i)
    shuffled["arm"] = 0
    shuffled.iloc[16:, -1] = 1
    return shuffled.arm


IN_SHUFFLED_ORDER = {
    "folds": lambda d, i: out_of_fold(d.iloc[i]),
    "blocks": lambda d, i: d.iloc[i].groupby("g").cumcount() % 2,
    "a new column": lambda d, i: d.iloc[i].assign(arm=ARMS).arm,
    "a running total": lambda d, i: d.iloc[i].x.cumsum(),
    "a column set in place": with_arms,
    "arms": lambda d, i: pd.Series(ARMS, d.index[i]),
    "arms by position": lambda d, i: pd.Series(ARMS, i),
}


@pytest.mark.parametrize("name", IN_SHUFFLED_ORDER)
@pytest.mark.filterwarnings("ignore:The estimate of")
def test_values_computed_in_a_permuted_order_belong_to_their_own_rows(name):
    def gap(d, i, put_back=lambda values: values):
        return (d.assign(z=put_back(IN_SHUFFLED_ORDER[name](d, i))).eval("y - z") ** 2).mean()

    def runs(**options):
        def generate(d, _):
            return gap(d, rl.sample(32), **options)

        return [
            rl.boot(PLAIN, gap, 9, "permutation", seed=1, **options).t,
            rl.boot(PLAIN, lambda d, i: generate(d.iloc[i].reset_index(drop=True), 0), 9, seed=1).t,
            rl.boot(
                PLAIN, lambda d: np.mean(np.asarray(d)), 9, "parametric", ran_gen=generate, seed=1
            ).t,
        ]

    assert_allclose(runs(), runs(put_back=lambda values: values.sort_index().to_numpy()))


def test_a_permuted_column_beside_such_values_is_still_paired_by_position():
    check(
        PLAIN,
        lambda d, i: d.x.corr(d.y[i]) + 0 * d.y[i].cumsum().max(),
        lambda i: cor(X, Y[i]),
        sim="permutation",
    )


def test_the_repeated_labels_of_stacked_tables_mean_nothing_unless_they_are_grouped_by():
    stacked = PLAIN.set_axis(np.tile(range(16), 2))
    check(stacked, *UNCHANGED["idxmax"])

    def lagged(d):
        return d.y.diff().dropna().corr(d.x.shift())

    assert_array_equal(*(rl.tsboot(d, lagged, 9, 4, "fixed", seed=1).t for d in (stacked, PLAIN)))
    for statistic in (
        lambda d, i: d.y.iloc[i].groupby(level=0).mean().std(),
        lambda d, i: cor(d.index[i], d.y.iloc[i]),
    ):
        with pytest.raises(ValueError, match="labels, which repeat"):
            rl.boot(stacked, statistic, 9)


def test_equally_long_masks_of_a_sorted_table_pair_by_label():
    def statistic(d, i):
        s = d.iloc[i].reset_index(drop=True).sort_values("y")
        return s.x[s.index != 0].corr(s.y[s.index != 1])

    check(PLAIN, statistic, lambda i: cor(X[i][2:], Y[i][2:]))


@pytest.mark.parametrize("seed", range(4))
def test_ids_from_one_are_looked_up_as_labels(seed):
    clusters = pd.DataFrame({"id": range(1, 11)}, range(1, 11))
    means = pd.Series(Y[:10], clusters.index)
    b = rl.boot(clusters, lambda d, i: means.loc[d.id.to_numpy()[i]].mean(), 9, seed=seed)
    assert_allclose(b.t[:, 0], Y[rl.boot_array(b, indices=True)].mean(axis=1))


def test_a_generator_can_give_shuffled_rows_their_arms():
    def run(put_back):
        rng = np.random.default_rng(1)

        def generate(d, _):
            shuffled = d.sample(frac=1, random_state=rng)
            shuffled["g"] = ARMS
            return d.assign(g=put_back(shuffled.g))

        return rl.boot(PLAIN, lambda d: d.y @ d.g, 9, "parametric", ran_gen=generate).t

    assert_array_equal(run(lambda g: g), run(lambda g: g.sort_index().to_numpy()))


def test_a_running_summary_of_permuted_values_is_refused():
    with pytest.raises(ValueError, match="undo the shuffle"):
        rl.boot(PLAIN, lambda d, i: d.y[i].rolling(3).mean().corr(d.x), 9, "permutation")


def test_shifted_series_can_be_trimmed():
    def lagged(d):
        return d.y.diff().iloc[1:].corr(d.x.shift(-1).iloc[:-1])

    assert_allclose(rl.tsboot(PLAIN, lagged, 9, 4, "fixed").t0, cor(np.diff(Y)[:-1], X[2:]))


def test_ids_that_are_the_row_numbers_in_another_order_are_refused_if_they_are_read():
    rows = pd.DataFrame({"id": np.arange(32) % 8, "x": X, "y": Y})
    means = rows.groupby("id").y.mean().sort_values()

    def ratio(d, i):
        return d.iloc[i].mean() / pd.concat([rows[rows.id == c] for c in d.index[i]]).x.mean()

    with pytest.raises(ValueError, match="row numbers in another order"):
        rl.boot(means, ratio, 9)
    check(means, lambda d, i: d[i].mean(), lambda i: means.to_numpy()[i].mean())


BY_AGE = pd.Series(np.arange(40.0) ** 2, np.arange(40) + 20)
ONE_LABEL = {
    "loc": lambda d: d.loc[30],
    "beyond the positions": lambda d: d[50],
    "at": lambda d: d.at[30],
    "list": lambda d: d.loc[[30, 31]].sum(),
    "slice": lambda d: d.loc[30:35].sum(),
    "mask": lambda d: d[d.index == 30].sum(),
    "isin": lambda d: d[d.index.isin([30, 31])].sum(),
    "drop": lambda d: d.drop(30).sum(),
    "get_loc": lambda d: d.iloc[d.index.get_loc(30)],
    "table": lambda d: d.to_frame("x").loc[30, "x"],
}


@pytest.mark.parametrize("pick", ONE_LABEL.values(), ids=ONE_LABEL)
def test_a_fixed_label_is_the_callers_though_it_is_also_a_position(pick):
    values = BY_AGE.to_numpy()
    check(BY_AGE, lambda d, i: d[i].mean() - pick(d), lambda i: values[i].mean() - pick(BY_AGE))
    assert rl.tsboot(BY_AGE, pick, 5, 4, "fixed", seed=1).t0 == pick(BY_AGE)


@pytest.mark.parametrize(
    ("data", "pick"),
    [
        (BY_AGE, lambda d: d[30]),
        (PLAIN.sort_values("x").y, lambda d: d.loc[30]),
        (PLAIN.y.set_axis(np.r_[:10, 12:34]), lambda d: d.loc[30]),
        (PLAIN.y.set_axis(range(1, 33)), lambda d: d[30]),
        (PLAIN.sort_values("x").y, lambda d: d[d.index != 30].sum()),
    ],
)
def test_a_number_that_could_be_a_label_or_a_position_is_refused(data, pick):
    with pytest.raises(ValueError, match="row 30, which is one row's label and another's position"):
        rl.boot(data, lambda d, i: d.iloc[i].mean() - pick(d), 5, seed=1)


@labelled
def test_loops_over_the_rows_still_count_positions(data):
    check(data, lambda d, i: sum(d.loc[j, "x"] for j in i.tolist()), lambda i: X[i].sum())
    check(data, lambda d, i: sum(j * d.x[j] for j in range(32)), lambda i: np.arange(32) @ X)


@pytest.mark.parametrize("labels", ["sorted", "reversed", "filtered", "names"])
def test_the_first_element_is_that_of_the_first_row(labels):
    data = PLAIN.set_axis(LABELS[labels])
    check(data, lambda d, i: d.x[i].mean() - d.x[0], lambda i: X[i].mean() - X[0])


OLD_ROW_NUMBERS = pytest.mark.parametrize(
    "data", [PLAIN.set_axis(each) for each in (np.argsort(X), np.r_[0, 2:33], range(1, 33))]
)
COMPUTED_NUMBERS = {
    "last": (lambda d, i: d.x[i].mean() - d.x[len(d) - 1], lambda i: X[i].mean() - X[-1]),
    "drawn": (lambda d, i: d.loc[int(i[5]), "x"], lambda i: X[i[5]]),
    "some drawn": (
        lambda d, i: d.loc[[j for j in i.tolist() if j % 3 == 1], "x"].sum(),
        lambda i: X[i[i % 3 == 1]].sum(),
    ),
    "loop over half": (
        lambda d, i: sum(d.loc[j, "x"] for j in i.tolist()[16:]),
        lambda i: X[i[16:]].sum(),
    ),
    "loop over the first": (
        lambda d, i: sum(d.loc[i[j], "x"] * d.loc[j, "y"] for j in range(9)),
        lambda i: X[i[:9]] @ Y[:9],
    ),
    "found": (
        lambda d, i: d.x[i].mean() - d.loc[int(np.argmax(d.y)), "x"],
        lambda i: X[i].mean() - X[Y.argmax()],
    ),
}


@OLD_ROW_NUMBERS
@pytest.mark.parametrize("pair", COMPUTED_NUMBERS.values(), ids=COMPUTED_NUMBERS)
def test_numbers_that_the_statistic_works_out_are_positions(data, pair):
    check(data, *pair)


@OLD_ROW_NUMBERS
def test_the_last_position_is_never_taken_for_a_label(data):
    with pytest.raises(ValueError, match="row 31, which is one row's label"):
        rl.boot(data, lambda d, i: d.x[i].mean() - d.loc[len(d) - 1, "x"], 5)


def test_labels_from_one_are_read_as_in_r():
    data = PLAIN.set_axis(range(1, 33))
    check(data, lambda d, i: d.x[i].mean() - d.loc[1, "x"], lambda i: X[i].mean() - X[0])


def test_filtered_rows_find_their_values_in_an_array_of_all_the_rows():
    heavy = PLAIN[PLAIN.x > 3]
    check(heavy, lambda d, i: Y[d.index[i]].mean(), lambda i: Y[X > 3][i].mean())


def in_a_column(d, i):
    shuffled = d.iloc[i].copy()
    shuffled["p"] = 37 - 5 * shuffled.x.to_numpy()
    return d.y.corr(shuffled.p + rl.rnorm(32))


@labelled
@pytest.mark.parametrize(
    "statistic",
    [
        lambda d, i: d.y.corr(FIT.predict(d.iloc[i].rename(columns={"x": "wt"})) + rl.rnorm(32)),
        in_a_column,
    ],
)
def test_predictions_for_shuffled_rows_are_not_put_back_even_if_noise_hides_it(data, statistic):
    with pytest.raises(ValueError, match="undo the shuffle"):
        rl.boot(data, statistic, 3, sim="permutation", seed=1)


@pytest.mark.parametrize(
    "out_of_bag",
    [
        lambda t, i: t.drop(t.iloc[i].index),
        lambda t, i: t[~t.index.isin(t.index[i])],
        lambda t, i: t.loc[t.index.difference(t.index[i])],
        lambda t, i: t.loc[t.index[i]],
    ],
)
def test_rows_are_not_found_by_labels_that_repeat_in_another_table(out_of_bag):
    stacked = PLAIN.set_axis(np.arange(32) % 16)
    with pytest.raises(ValueError, match="whose labels repeat"):
        rl.boot(np.arange(32), lambda _, i: out_of_bag(stacked, i).y.sum(), 5, seed=1)


@labelled
@pytest.mark.parametrize(
    "of_resample",
    [
        lambda d: d.x[d.x > 2].corr(d.y),
        lambda d: (d.x.where(d.x > 2).dropna() * d.y).mean(),
        lambda d: d.x.sort_values().cov(d.y),
        lambda d: d[["x"]].join(d[["y"]]).y.mean(),
        lambda d: pd.merge(d.x, d.y, left_index=True, right_index=True).y.mean(),
    ],
)
def test_copies_of_a_row_are_not_paired_with_each_other(data, of_resample):
    with pytest.raises(ValueError, match="each copy of a row with all its copies"):
        rl.boot(data, lambda d, i: of_resample(d.iloc[i]), 5, seed=1)
    check(
        data,
        lambda d, i: of_resample(d.iloc[i].reset_index(drop=True)),
        lambda i: of_resample(PLAIN.iloc[i].reset_index(drop=True)),
    )


@labelled
def test_resampled_columns_can_be_cross_tabulated(data):
    check(
        data,
        lambda d, i: pd.crosstab(d.g[i], d.x[i] > 3).iloc[0, 1],
        lambda i: np.sum((G[i] == 0) & (X[i] > 3)),
    )
