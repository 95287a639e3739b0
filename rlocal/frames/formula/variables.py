"""From R's spelling of a variable, such as ``log(Sepal.Length)``, to Python code."""

import builtins
import keyword
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, reduce
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.caller import user_frame, user_variables
from rlocal._support.frozen import Portable
from rlocal._support.messages import did_you_mean
from rlocal._support.user_functions import pinned
from rlocal.frames.columns.tables import NamedColumns, unknown_column
from rlocal.frames.formula.terms import library_names
from rlocal.frames.formula.tokens import Token, malformed
from rlocal.frames.formula.vocabulary import CONSTANTS, FUNCTIONS

# Python's "and", "or" and "not" bind as loosely as R's operators do. Its & and | do not.
_OPERATORS = {
    "^": "**",
    "%%": "%",
    "%/%": "//",
    "%in%": "@",  # of the same precedence as %, and rewritten later
    "&": "and",
    "&&": "and",
    "|": "or",
    "||": "or",
    "!": "not",
}


@dataclass(frozen=True)
class Variable:
    """A column, or an expression in columns.

    In `code`, ``_c0`` stands for ``columns[0]`` and ``_n0`` for ``names[0]``, so a column's name
    is never run as code. `label` is the user's own spelling.
    """

    code: str
    columns: tuple[str, ...]
    names: tuple[str, ...] = ()
    label: str = field(default="", compare=False)

    @classmethod
    def of_column(cls, name: str) -> "Variable":
        """A column as it is."""
        return cls("_c0", (name,), label=name)

    @property
    def is_column(self) -> bool:
        """Whether there is nothing to compute."""
        return self.code == "_c0"

    @property
    def is_offset(self) -> bool:
        """Whether it is a call of ``offset``."""
        return self.names[:1] == ("offset",) and self.code.startswith("_n0 (")


class Translator:
    """Looks names up in the data, then in the formula vocabulary and the caller's variables.

    Attributes
    ----------
    captured : mapping
        The caller's functions and constants that were used.
    vectors : mapping
        The caller's vectors that were used as columns.
    """

    def __init__(
        self,
        data: NamedColumns,
        n_rows: int | None,
        captured: Mapping[str, Any],
        earlier_vectors: Mapping[str, Any],
        sees_caller: bool = True,
    ) -> None:
        self._sees_caller = sees_caller
        self.columns, self._data_name = data.positions, data.name
        self.n_rows, self._earlier_vectors = n_rows, earlier_vectors
        self.captured = Portable(captured)
        self.vectors: dict[str, Any] = {}

    @cached_property
    def _visible(self) -> Mapping[str, Any]:
        return {**(user_variables() if self._sees_caller else {}), **self._earlier_vectors}

    def variable(self, formula: str, tokens: list[Token]) -> Variable:
        """Translate the words of one variable."""
        columns: dict[str, str] = {}
        names: dict[str, str] = {}
        words = []
        for position, token in enumerate(tokens):
            before, after = tokens[position - 1], tokens[min(position + 1, len(tokens) - 1)]
            attached = position > 0 and before.end == token.start and token.text.startswith(".")
            is_attribute = attached and (before.kind == "column" or before.is_operator(")", "]"))
            if token.kind == "operator":
                words.append(_OPERATORS.get(token.text, token.text))
            elif token.kind == "range":
                words.append(f"_sequence({token.text.replace(':', ',')})")
            elif after.is_operator("=") and not token.depth:
                raise malformed(formula, "a comparison is written ==, not =")
            elif token.kind in ("string", "number") or is_attribute:
                words.append(token.text)
            elif after.is_operator("=") and token.kind == "name":
                words.append(token.text.replace(".", "_"))
            elif column := self._column(token, is_called=after.is_operator("(")):
                name, attributes = column
                words.append(columns.setdefault(name, f"_c{len(columns)}") + attributes)
            elif keyword.iskeyword(token.text) and len(tokens) > 1:
                words.append(token.text)
            else:
                if len(tokens) == 1:
                    raise self._unknown(token.text)
                self._capture(token.text, is_called=after.is_operator("("))
                words.append(names.setdefault(token.text, f"_n{len(names)}"))
        spelling = " ".join(formula[tokens[0].start : tokens[-1].end].split())
        if not columns:
            raise ValueError(f"{spelling!r} uses no column of the data. Leave it out.")
        label = next(iter(columns)) if words == ["_c0"] else spelling
        return Variable(" ".join(words), tuple(columns), tuple(names), label)

    def _column(self, token: Token, is_called: bool) -> tuple[str, str] | None:
        """The column that a word starts with, and the pandas attributes that follow it."""
        name = token.text
        if name in self.columns and not is_called:
            return name, ""
        if token.kind == "column":
            raise unknown_column(self._data_name, name, list(self.columns))
        parts = name.split(".")
        for count in range(len(parts) - 1, 0, -1):
            start = ".".join(parts[:count])
            if start in self.columns and hasattr(pd.Series, parts[count]):
                return start, name[len(start) :]
        if not is_called and self._vector_length(name) and name not in self.captured:
            self.n_rows = self.n_rows or self._vector_length(name)
            if self._vector_length(name) == self.n_rows:
                self.vectors[name] = self._visible[name]
                return name, ""
        return None

    def _vector_length(self, name: str) -> int:
        value = self._visible.get(name)
        if isinstance(value, list | pd.Series | pd.Categorical):
            return len(value)
        return len(value) if isinstance(value, np.ndarray) and value.ndim else 0

    def _unknown(self, name: str) -> ValueError:
        error, length = (
            unknown_column(self._data_name, name, list(self.columns)),
            self._vector_length(name),
        )
        unfit = f" The variable {name} has {length} values, and {self.n_rows} are needed."
        return ValueError(f"{error}{unfit}") if length else error

    def _capture(self, name: str, is_called: bool) -> None:
        """Keep the caller's object called `name`, unless the vocabulary supplies it."""
        known = {**vars(builtins), **CONSTANTS, **self._visible}
        functions = {**FUNCTIONS, **library_names()}
        if is_called:
            is_supplied = name in functions and not is_users_own(known.get(name))
        else:  # uncalled, patsy's Treatment is a contrast, but log is a column that is missing
            is_supplied = name in functions and name[0].isupper() and name not in known
        if is_supplied or name in self.captured:
            return
        root, *attributes = name.split(".")
        try:
            value = reduce(getattr, attributes, known[root])
        except (KeyError, AttributeError):
            if not is_called:
                raise self._unknown(name) from None
            raise ValueError(
                f"The formula calls {name}(), which is not defined."
                f"{did_you_mean(name, functions)} Define or import it."
            ) from None
        shared = callable(value) or isinstance(value, ModuleType)
        self.captured[name] = pinned(value) if shared else deepcopy(value)


def is_users_own(function: Any) -> bool:
    """A function that the caller wrote outranks the vocabulary; an import of math.log does not."""
    return getattr(function, "__globals__", None) is user_frame()[0].f_globals
