"""An argument that is given by position means what it means in R, or is refused."""

import keyword
from functools import partial
from inspect import Signature, isfunction, signature
from typing import Any, get_overloads

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl
from tests.reference.cases import r_cases

CARS, NEW = rl.data("mtcars"), pd.DataFrame({"wt": [3.0]})
BY_FORMULA_OR_MATRIX = {rl.knn3: "matrix", rl.knnreg: "matrix", rl.naive_bayes: "default"}


def form_with(function, argument):
    return next(each for each in get_overloads(function) if argument in signature(each).parameters)


FORMS = {
    "boot": lambda: form_with(rl.boot, "statistic"),
    "contourLevels.kde": lambda: rl.contourLevels,
    "vcovBS.lm": lambda: rl.vcovBS,
    "density.default": lambda: form_with(rl.density, "x"),
    "knn": lambda: form_with(rl.knn, "train"),
    **{f"{f.__name__}.formula": partial(form_with, f, "formula") for f in BY_FORMULA_OR_MATRIX},
    **{
        f"{f.__name__}.{method}": partial(form_with, f, "x")
        for f, method in BY_FORMULA_OR_MATRIX.items()
    },
    "predict.knn3": lambda: rl.knn3("factor(am) ~ wt", CARS).predict,
    "predict.knnreg": lambda: rl.knnreg("mpg ~ wt", CARS).predict,
    "predict.naive_bayes": lambda: rl.naive_bayes("factor(am) ~ wt", CARS).predict,
    "predict.loess": lambda: rl.loess("mpg ~ wt", CARS).predict,
}


def method_of(case):
    return case.arguments()[0][0]


@r_cases("signatures", lambda case: not method_of(case).startswith("np"))
def test_arguments_are_in_rs_order(case):
    name = method_of(case)
    plain = name.removesuffix(".formula").removesuffix(".default").replace(".", "_")
    slots = signature(FORMS[name]() if name in FORMS else getattr(rl, plain)).parameters
    ours = [slot.name for slot in slots.values() if slot.kind == slot.POSITIONAL_OR_KEYWORD]
    theirs = [
        each.replace(".", "_") + "_" * keyword.iskeyword(each) for each in case.expected["value"]
    ]
    assert ours
    assert ours == theirs[name.startswith("predict.") :][: len(ours)]


@r_cases("signatures", lambda case: method_of(case) in ("npreg.formula", "npudens.formula"))
@pytest.mark.parametrize("new", [NEW, {"wt": [3.0]}])
def test_the_third_argument_of_a_kernel_fit_is_its_new_data(case, new):
    assert case.expected["value"][2] == "newdata"
    is_density = method_of(case) == "npudens.formula"
    function, formula = (rl.npudens, "~ wt") if is_density else (rl.npreg, "mpg ~ wt")
    fit, plain = function(formula, CARS, new), function(formula, CARS)
    assert_allclose(fit.bw, plain.bw)
    assert_allclose(fit.dens if is_density else fit.mean, plain.predict(NEW))
    assert function(formula, CARS, {"wt": 3.0}).bw == 3
    with pytest.raises(TypeError, match=r"is a table.*newdata="):
        function(formula, CARS, bws=new)


@r_cases("signatures", lambda case: method_of(case).endswith("bw.formula"))
@pytest.mark.parametrize("subset", ["wt > 3", CARS["wt"] > 3, [0, 1, 2, 3, 4]])
def test_a_subset_in_rs_place_is_not_taken_for_an_option(case, subset):
    assert case.expected["value"][2] == "subset"
    is_density = method_of(case) == "npudensbw.formula"
    with pytest.raises(ValueError, match="is not an option"):
        rl.npudensbw("~ wt", CARS, subset) if is_density else rl.npregbw("mpg ~ wt", CARS, subset)


@pytest.mark.parametrize(
    "function",
    [f for f in map(partial(getattr, rl), rl.__all__) if isfunction(f) and get_overloads(f)],
)
def test_the_signature_of_a_function_with_several_forms_accepts_each(function):
    for form in get_overloads(function):
        slots = signature(form).parameters.values()
        by_position = [slot.name for slot in slots if slot.kind == slot.POSITIONAL_OR_KEYWORD]
        by_name = [slot.name for slot in slots if slot.kind != slot.VAR_KEYWORD]
        assert signature(function).bind(*by_position)
        assert signature(function).bind(**dict.fromkeys(by_name))
        assert signature(form).return_annotation not in (Any, Signature.empty)
