"""Random formulas give the right frame, or a clear error."""

import keyword
from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rlocal.frames.formula.frame import model_frame
from tests.promises.test_degenerate import is_deliberate

pytestmark = pytest.mark.slow
ODD_NAMES = [
    *(
        "a b",
        "a.b",
        ".a",
        "é",
        "e\u0301",
        "温度",
        "it's",
        'say "x"',
        "a\\b",
        "a\nb",
        " ",
        "",
        7,
        -1,
    ),
    *(
        "lambda",
        "in",
        "TRUE",
        "pi",
        "log",
        "np",
        "I",
        "Q",
        "c",
        "_c1",
        "_n0",
        "a:b",
        "a + b",
        "~",
        ".",
    ),
    *("1", "0", "x.mean", "{}", "%s", "__import__('sys').exit()", "exit()"),
]
names = st.lists(
    st.sampled_from(ODD_NAMES) | st.text(max_size=3), min_size=3, max_size=3, unique_by=str
)
VALUES = np.array([[0.5, 2, 3, 5], [7, 1, 2, 2], [1.5, 4, 9, 1]])
many = settings(max_examples=300)


def table_with(columns):
    return pd.DataFrame({"response": [1.0, 2, 3, 4], **dict(zip(columns, VALUES, strict=True))})


def spellings(name):
    text = str(name)
    is_plain = text.replace(".", "_").isidentifier() and text != "." and not keyword.iskeyword(text)
    return [
        f"Q({name!r})",
        *[f"`{name}`"] * ("`" not in text),
        *[text] * (is_plain and text.isascii()),
    ]


def columns_of(data, columns):
    """Each column in any of its spellings, with its position."""
    return [(data.draw(st.sampled_from(spellings(name))), j) for j, name in enumerate(columns)]


UNARY = {
    "(-{})": np.negative,
    "abs({})": abs,
    "sqrt(abs({}))": lambda a: abs(a) ** 0.5,
    "np.tanh({})": np.tanh,
    "({}^2)": np.square,
    "({0} - mean({0}))": lambda a: a - a.mean(),
}
BINARY = {
    "({} + {})": np.add,
    "({}*{})": np.multiply,
    "({} - 2 * {}^2)": lambda a, b: a - 2 * b**2,
    "pmax({}, {})": np.maximum,
    "({} > {} + 0.123) * 1.5": lambda a, b: 1.5 * (a > b + 0.123),
    "ifelse(!{0} < 1.23 & {1} < 4.56, {0}, {1})": lambda a, b: np.where(
        (a >= 1.23) & (b < 4.56), a, b
    ),
}


def applied(rule, *parts):
    pattern, function = rule
    texts, values = zip(*parts, strict=True)
    return f"({pattern.format(*texts)})", function(*values)


def nested(leaves, unary, binary):
    def grown(parts):
        one, two = (st.sampled_from(list(rules.items())) for rules in (unary, binary))
        return st.builds(applied, one, parts) | st.builds(applied, two, parts, parts)

    return st.recursive(st.sampled_from(leaves), grown, max_leaves=5)


@many
@given(names, st.data())
def test_nested_arithmetic_on_odd_names(columns, data):
    leaves = [(text, VALUES[j]) for text, j in columns_of(data, columns)]
    text, expected = data.draw(nested(leaves, UNARY, BINARY))
    frame = model_frame(f"response ~ I({text})", table := table_with(columns))
    assert_allclose(frame.matrix()[:, 0], expected, 1e-9, 1e-9)
    assert_allclose(frame.blueprint.apply(table[1:2]).matrix()[0], expected[1], 1e-9, 1e-9)


def crossed(left, right):
    return {a | b for a, b in product(left, right)}


POWERS = {"{}^2": lambda terms: {a | b for a, b in combinations_with_replacement(terms, 2)}}
ALGEBRA = {
    "{} + {}": set.union,
    "{}:{}": crossed,
    "{} * {}": lambda a, b: a | b | crossed(a, b),
    "{} / {}": lambda a, b: a | crossed([frozenset().union(*a)], b),
    "{0} + {1} - {1} + {0}": lambda a, b: a,
}


@many
@given(names, st.data())
def test_nested_terms_on_odd_names(columns, data):
    leaves = [(text, {frozenset([j])}) for text, j in columns_of(data, columns)]
    leaves.append((".", {frozenset([j]) for j in range(3)}))
    text, terms = data.draw(nested(leaves, POWERS, ALGEBRA))
    found = model_frame(f"response ~ {text}", table_with(columns)).matrix().T
    assert sorted(found.tolist()) == sorted(
        VALUES[list(term)].prod(axis=0).tolist() for term in terms
    )


WORDS = [
    *"yxg~+-*/:^().,|`'\"10 []{}=<!&%$@#\\;\n",
    "%in%",
    "1:2",
    "1e",
    "in",
    "not",
    "lambda",
    "NA",
    "c(",
]
WORDS += [
    "log(",
    "I(",
    "poly(",
    "scale(",
    "Q(",
    "bs(",
    "factor(",
    "cbind(",
    "x.",
    "np.",
    "x)",
    "g)",
]


@settings(max_examples=1500)
@given(
    st.sampled_from(["", "y ~ ", "y ~ I(", "y ~ x"]), st.lists(st.sampled_from(WORDS), max_size=7)
)
@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
def test_any_text_gives_a_frame_or_a_clear_error(start, words):
    text, data = start + "".join(words), {"y": [1.0, 2, 4], "x": [1, 2, 3], "g": list("aab")}
    try:
        frame = model_frame(text + ")" * max(text.count("(") - text.count(")"), 0), data)
    except (ValueError, TypeError) as error:
        if not is_deliberate(error):
            raise
    else:
        assert np.isfinite(frame.matrix()).all()


@pytest.mark.parametrize("opening", ["(", "log(", "x * (", "I(-"])
def test_any_depth_gives_a_frame_or_a_clear_error(opening):
    data = {"y": [1.0, 2], "x": [99.0, 98]}
    assert len(model_frame("y ~ " + opening * 3 + "x" + ")" * 3, data)) == 2
    with pytest.raises(ValueError, match="brackets"):
        model_frame("y ~ " + opening * 2000 + "x" + ")" * 2000, data)


@pytest.mark.parametrize("length", [20, 150, 3000])
@pytest.mark.parametrize(
    ("start", "link"), [("I(", "x + "), ("I(", "-"), ("(", "x:"), ("I(", "x^")]
)
def test_any_length_gives_a_frame_or_a_clear_error(start, link, length):
    try:
        assert len(model_frame(f"y ~ {start}{link * length}x)", {"y": [1, 2], "x": [1, 0.5]})) == 2
    except ValueError as error:
        if length == 20 or not is_deliberate(error):
            raise
