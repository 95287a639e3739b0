"""Reading the cases that R wrote, and replaying their calls through rlocal."""

import json
import keyword
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl
from rlocal.datasets.loading import read_catalogue, read_data_set
from tests.reference import tally, twins

VALUES = Path(__file__).parent / "values"
TEST_DATA = Path(__file__).parent.parent / "data"
RTOL = 1e-8
POSITIONS = ("index", "store", "ind")  # arguments that R counts from 1


def load(name):
    """A bundled data set, or one that only the tests have."""
    return read_data_set(TEST_DATA, name) if name in read_catalogue(TEST_DATA) else rl.data(name)


def floats(values):
    """R's numbers, with its "NA" and "Inf"."""
    return np.array(
        [np.nan if v == "NA" else float(v) for v in np.atleast_1d(np.array(values, object))]
    )


def _decode(value):
    if isinstance(value, dict) and "columns" in value:
        return pd.DataFrame(
            {
                name: _decode(column if isinstance(column, list | dict) else [column])
                for name, column in value["columns"].items()
            }
        )
    if isinstance(value, dict) and "named" in value:
        return {name: _decode(item) for name, item in value["named"].items()}
    if isinstance(value, dict) and "logicals" in value:
        return pd.array([None if v == "NA" else bool(v) for v in value["logicals"]], "boolean")
    if isinstance(value, dict) and "levels" in value:
        labels = [None if label == "NA" else label for label in value["labels"]]
        return pd.Categorical(labels, value["levels"], ordered=value["ordered"])
    if isinstance(value, dict):
        return pd.array([None if v == "NA" else v for v in value["integers"]], "Int64")
    if not isinstance(value, list) or isinstance(value[0], bool):
        return value
    is_text = all(isinstance(item, str) for item in value) and set(value) != {"NA"}
    return value if is_text else floats(value)


class Case:
    """One call to R: `r_call`, `expected`, and whatever else the script recorded."""

    def __init__(self, record, inputs):
        self.record, self.inputs = record, inputs
        self.r_call, self.expected = record["r_call"], record["expected"]
        self.name = record["call"]["name"]
        self.glm_by_statsmodels = self.name == "cv.glm"
        self.rtol, self.atol = record.get("rtol", RTOL), record.get("atol", 0)
        assert "why" in record or (self.rtol, self.atol) == (RTOL, 0), "a tolerance needs a reason"

    def value(self, argument):
        ((kind, content),) = argument.items()
        if kind == "data":
            return load(content[0])[content[1]] if content[1:] else load(content[0])
        if kind == "result_of":
            return self.evaluate(content)
        if kind == "twin":
            return getattr(twins, content)
        return _decode(self.inputs[content] if kind == "input" else content)

    def arguments(self, call=None):
        call = call or self.record["call"]
        args, kwargs = [], {}
        for name, argument in zip(call["keywords"], call["arguments"], strict=True):
            value = self.value(argument)
            if not name:
                args.append(value)
            else:
                name = name.replace(".", "_") + "_" * keyword.iskeyword(name)
                kwargs[name] = value - 1 if name in POSITIONS else value
        return args, kwargs

    def evaluate(self, call, **changes):
        args, kwargs = self.arguments(call)
        if call["name"] in ("smooth", "predict", "anova"):
            return getattr(args[0], call["name"])(*args[1:], **(kwargs | changes))
        if call["name"] == "glm" and self.glm_by_statsmodels:
            return twins.glm(*args, **kwargs)
        return getattr(rl, call["name"].replace(".", "_"))(*args, **(kwargs | changes))

    def run(self, **changes):
        """Make the same call. It may warn only where R did, and must draw as much as R drew."""
        if "seed" in self.record:
            rl.set_seed(self.record["seed"], self.record["sample_kind"])
        with warnings.catch_warnings():
            if self.record["warnings"]:
                warnings.simplefilter("ignore", UserWarning)
                warnings.simplefilter("error", rl.DiffersFromRWarning)
            result = self.evaluate(self.record["call"], **changes)
        if "seed" in self.record:
            assert rl.runif(1)[0] == self.record["next_uniform"]
        return result

    def check(self, atol=0, **actual):
        """Compare each keyword with R's value of that name."""
        for name, values in actual.items():
            values, expected = np.ravel(values).astype(float), floats(self.expected[name])
            assert values.shape == expected.shape, name
            assert_allclose(values, expected, self.rtol, self.atol or atol, err_msg=name)
            tally.note(self.record, values, expected)

    def check_labels(self, **actual):
        """Compare each keyword with R's labels of that name."""
        for name, labels in actual.items():
            found = ["NA" if pd.isna(label) else str(label) for label in np.ravel(labels)]
            assert found == self.expected[name], name
            tally.note(self.record)

    def check_printed(self, result, unless=()):
        """R's printout, word for word and line for line, but for lines with a word in `unless`."""

        def words(lines):
            kept = (line for line in lines if not any(word in line for word in unless))
            return [line.split() for line in kept if line.strip()]

        if "printed" in self.record:
            assert words(repr(result).splitlines()) == words(self.record["printed"])


def read_cases(script):
    stored = json.loads((VALUES / f"{script}.json").read_text("utf-8"))
    return [Case(record, stored["inputs"]) for record in stored["cases"]]


def r_cases(script, where=lambda case: True):
    """Run a test once for each of a script's cases."""
    cases = [case for case in read_cases(script) if where(case)]
    assert cases, f"no case of {script} was selected"
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.r_call[:110])
