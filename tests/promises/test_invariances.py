"""How the data are held, ordered, labelled or measured changes no answer."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import rlocal as rl
from tests.promises.entries import ENTRIES, MODELS, numbers_of, table_of

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]
every_model = pytest.mark.parametrize("name", MODELS)
few = settings(max_examples=4)
seeds = st.integers(0, 10**6)
NUMBERS, DENSITIES = ["x", "z", "y"], ("density", "npudens", "npcdens")
SEARCHED = {"npreg", "npreg, mixed", "npudens"}
# R's bins are counted from zero, and so move with an offset.
BINNED = {"density, by group"}
# These packages break ties by the order of the rows, as they do in R.
ORDER_BREAKS_TIES = {"knn3", "knnreg", "train_kknn", "knn, radius"}


def answers(fit, new):
    """Numbers, or the probability of each class."""
    is_classifier = bool(fit_responses(fit)) and fit_responses(fit)[0].is_factor
    return fit.predict(new, type="prob") if is_classifier else fit.predict(new)


def fit_responses(fit):
    return fit.frame.responses if hasattr(fit, "frame") else ()


def assert_close(name, found, expected, rtol=1e-6):
    if name in SEARCHED:  # a criterion is level at its optimum, which leaves half of the digits
        rtol = max(rtol, 1e-4)
    assert_allclose(found, expected, rtol, rtol * np.nanmax(abs(np.asarray(expected))))


def tables(seed, are_tied=False):
    whole = table_of(seed, 70, 0.25 if are_tied else 2.0**-20)
    return whole[:60], whole[60:]


@every_model
@few
@given(seeds, st.booleans())
def test_the_order_of_rows_columns_and_levels(name, seed, are_tied):
    (train, new), rng = (
        tables(seed, are_tied and name not in ORDER_BREAKS_TIES),
        np.random.default_rng(seed),
    )
    shuffled = train.iloc[rng.permutation(60), rng.permutation(5)]
    for factor in ("f", "g"):
        shuffled[factor] = shuffled[factor].cat.reorder_categories(
            rng.permutation(train[factor].cat.categories)
        )
    fits = MODELS[name](shuffled), MODELS[name](train)
    found, expected = answers(fits[0], new.iloc[:, ::-1]), answers(fits[1], new)
    assert_close(name, found.reindex_like(expected), expected)
    if isinstance(expected, pd.DataFrame) and name != "knn3":  # caret draws lots
        assert fits[0].predict(new).tolist() == fits[1].predict(new).tolist()


@every_model
@few
@given(
    seeds,
    st.lists(
        st.text(min_size=1, max_size=4) | st.integers(), min_size=3, max_size=3, unique_by=str
    ),
)
def test_the_labels(name, seed, labels):
    def renamed(table):
        return table.assign(**{c: table[c].cat.rename_categories(labels) for c in ("f", "g")})

    train, new = tables(seed)
    assert_close(
        name, answers(MODELS[name](renamed(train)), renamed(new)), answers(MODELS[name](train), new)
    )


@every_model
@few
@given(seeds, st.booleans())
def test_the_batch_of_queries(name, seed, are_tied):
    train, new = tables(seed, are_tied)
    fit = MODELS[name](train)
    among_many = answers(fit, pd.concat([new, *[table_of(seed + 1, 300).eval("x = 3 * x")] * 3]))
    assert_close(
        name, among_many[:10], pd.concat([answers(fit, new[j : j + 1]) for j in range(10)]), 1e-9
    )


@every_model
@few
@given(seeds, st.sampled_from([1e-9, 1e9]) | st.floats(-9, 9).map(lambda power: 10**power))
def test_the_units(name, seed, unit):
    def converted(table):
        return table.assign(**{column: table[column] * unit for column in NUMBERS})

    train, new = tables(seed)
    fit = MODELS[name](converted(train))
    found, expected = answers(fit, converted(new)), answers(MODELS[name](train), new)
    power = -1 - name.endswith("joint") if name.startswith(DENSITIES) else found.ndim == 1
    assert_close(name, found / unit**power, expected)


@every_model
@few
@given(seeds, st.sampled_from([1e9, -1e9]), st.booleans())
def test_an_offset(name, seed, offset, are_tied):
    def moved(table):
        return table.assign(**{column: table[column] + offset for column in NUMBERS})

    train, new = tables(seed, are_tied and name not in ORDER_BREAKS_TIES)
    found, expected = (
        answers(MODELS[name](moved(train)), moved(new)),
        answers(MODELS[name](train), new),
    )
    is_response = found.ndim == 1 and not name.startswith(DENSITIES)
    # Beside 1e9, a float has steps of 1e-7.
    assert_close(name, found - offset * is_response, expected, 0.05 if name in BINNED else 1e-5)


HOLDERS = {
    "nullable": lambda d: d.convert_dtypes(),
    "arrow": lambda d: d.astype({"f": str, "g": str}).convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda d: d.astype(object),
    "single precision": lambda d: d.astype(dict.fromkeys(NUMBERS, "float32")),
    "duplicated index": lambda d: d.set_axis([7] * len(d)),
    "reversed index": lambda d: d.set_axis(d.index[::-1]),
    "multiple index": lambda d: d.set_index(
        [d["f"].rename("x"), pd.date_range("2020", periods=len(d))]
    ),
    "missing index": lambda d: d.set_axis([np.nan, "a"] * (len(d) // 2)),
    "polars": lambda d: pl.from_pandas(d),
}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("name", ENTRIES)
def test_the_dtypes_and_the_index(name, holder):
    data = table_of(1, 40, 2.0**-10)
    assert_allclose(
        numbers_of(ENTRIES[name](HOLDERS[holder](data))), numbers_of(ENTRIES[name](data)), 1e-6
    )


@every_model
def test_other_tables(name):
    train, new = tables(2)
    expected = answers(MODELS[name](train), new)
    for hold in (pa.Table.from_pandas, lambda d: d.to_dict("list"), lambda d: d.to_dict("records")):
        assert_array_equal(answers(MODELS[name](hold(train)), hold(new)), expected)


@pytest.mark.parametrize("name", ENTRIES)
def test_the_callers_arrays_are_neither_changed_nor_kept(name):
    arrays = {column: values.array.copy() for column, values in table_of().items()}
    data = pd.DataFrame(arrays, copy=False)
    result = ENTRIES[name](data)
    assert_frame_equal(data, table_of())
    for values in arrays.values():
        values[:] = values[0]
    assert data.nunique().max() == 1
    assert_array_equal(numbers_of(result), numbers_of(ENTRIES[name](table_of())))


@every_model
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_the_number_of_workers(name):
    fit = MODELS[name](table_of())
    assert_array_equal(*(rl.boot(fit, 4, n_jobs=n, seed=1).t for n in (1, 2)))
    assert_array_equal(*(rl.cv(fit, 3, n_jobs=n, seed=1).predictions for n in (1, 2)))


def test_a_pickle_gives_the_same_in_a_fresh_process():
    train, new = tables(3)
    fits = [make(train) for make in MODELS.values()]
    code = (
        "import pickle, sys; fits, new = pickle.load(sys.stdin.buffer); import rlocal as rl; "
        "pickle.dump([(f.predict(new), f.update().predict(new)) for f in fits], sys.stdout.buffer)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps((fits, new)))
    for fit, (kept, refitted) in zip(fits, pickle.loads(printed), strict=True):
        assert kept.equals(fit.predict(new))
        assert refitted.equals(kept)
