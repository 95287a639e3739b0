"""Reading a formula: its response, and the terms on its right."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

from rlocal._support.limits import check_size
from rlocal._support.messages import UnsupportedError
from rlocal.frames.formula.stored_data import StoredData
from rlocal.frames.formula.terms import expand
from rlocal.frames.formula.tokens import Token, malformed, split, tokenize
from rlocal.frames.formula.variables import Translator, Variable

Term: TypeAlias = tuple[Variable, ...]  # several variables are an interaction

_MOST_TERMS = 20_000
_ALGEBRA = ("+", "-", "*", "/", ":", "**", "^", "(", ")")


class Formula(str):
    """A formula's text, with the caller's functions, constants and vectors that it uses."""

    captured: Mapping[str, Any]
    source: StoredData  # holds the vectors
    reserved: Collection[str]  # columns that a dot leaves out

    def updated(self, change: str) -> "Formula":
        """As in R's ``update``, a dot stands for what that side of the formula was."""
        *old_left, old_right = _sides(self)
        *left, right = _sides(change)
        response = old_left[0] if old_left else ""
        if left and left[0]:
            response = _without_dots(left[0], response)
        # Brackets matter except where terms are only added or removed afterwards.
        terms = old_right if re.fullmatch(r"\.\s*([-+].*)?", right) else f"({old_right})"
        updated = Formula(f"{response} ~ {_without_dots(right, terms)}".strip())
        vars(updated).update(vars(self))
        return updated


class SelfContained(str):
    """The text of a formula that uses none of the caller's variables, whoever reads it later."""


def _sides(formula: str) -> list[str]:
    sides = (tokens for _, tokens in split(tokenize(formula), 0, "~"))
    return [formula[tokens[0].start : tokens[-1].end] if tokens else "" for tokens in sides]


def _without_dots(text: str, meaning: str) -> str:
    for token in reversed(tokenize(text)):
        if (token.kind, token.text) == ("name", "."):
            text = text[: token.start] + meaning + text[token.end :]
    return text


@dataclass(frozen=True)
class ParsedFormula:
    """A formula's parts. `named` are the variables that it spells out, as opposed to ".".

    `groups` are the variables after a bar. They are also the last of the `terms`. `offsets`
    are no terms.
    """

    responses: tuple[Variable, ...]
    terms: tuple[Term, ...]
    named: frozenset[Variable]
    has_intercept: bool = True
    groups: tuple[Variable, ...] = ()
    offsets: tuple[Variable, ...] = ()


def parse(
    formula: str, translator: Translator, has_groups: bool = False, reserved: Collection[str] = ()
) -> ParsedFormula:
    """Read a formula. Without a tilde it is all right-hand side, or a bare column name.

    A dot leaves out the `reserved` columns.
    """
    if formula in translator.columns:
        variable = Variable.of_column(formula)
        return ParsedFormula((), ((variable,),), frozenset([variable]))
    *left, (_, right) = split(tokenize(formula), 0, "~")
    if len(left) > 1:
        raise malformed(formula, "it has more than one ~")
    responses = _responses(formula, left[0][1], translator) if left and left[0][1] else ()
    groups: tuple[Variable, ...] = ()
    if has_groups and len(parts := split(right, 0, "|")) == 2:
        (_, right), (_, after) = parts
        by = _RightSide(formula, translator, []).terms(after)
        groups = tuple(dict.fromkeys(variable for term in by for variable in term))
    taken = {column for variable in (*responses, *groups) for column in variable.columns}
    taken.update(reserved)
    side = _RightSide(formula, translator, [c for c in translator.columns if c not in taken])
    terms = side.terms(right)
    for response in (*responses, *groups):
        if any(response in term for term in terms):
            raise ValueError(
                f"{response.label!r} is on both sides of {str(formula)!r}. Remove it on the right."
            )
    terms += tuple((group,) for group in groups if terms)
    offsets = tuple(variable for variable in side.named if variable.is_offset)
    if any(len(term) > 1 and {*term} & {*offsets} for term in terms):
        raise malformed(formula, "offset() cannot be part of an interaction")
    offsets = tuple(term[0] for term in terms if term[0] in offsets)
    terms = tuple(term for term in terms if term[0] not in offsets)
    named = frozenset([*side.named, *groups])
    return ParsedFormula(responses, terms, named, side.has_intercept, groups, offsets)


def parse_condition(condition: str, translator: Translator) -> Variable:
    """Read an expression such as ``Year < 2005``."""
    tokens = tokenize(condition)
    if not tokens:
        raise malformed(condition, "it is empty")
    return translator.variable(condition, tokens)


def _responses(formula: str, tokens: list[Token], translator: Translator) -> tuple[Variable, ...]:
    summands = [piece for _, piece in split(tokens, 0, "+")]
    if len(summands) > 1 and all(summands):
        parts = [formula[piece[0].start : piece[-1].end] for piece in summands]
        raise ValueError(
            f"The left of {str(formula)!r} is a sum in R and several responses in patsy. "
            f"Write I({' + '.join(parts)}) for the sum, or cbind({', '.join(parts)}) for several."
        )
    pieces = [tokens]
    if tokens[0].text == "cbind" and len(tokens) > 2 and all(t.depth for t in tokens[2:-1]):
        pieces = [piece for _, piece in split(tokens[2:-1], 1, ",")]
    if not all(pieces):
        raise malformed(formula, "cbind() lacks a column")
    return tuple(translator.variable(formula, piece) for piece in pieces)


class _RightSide:
    """Expands the right of a formula one summand at a time: patsy overflows at 500 terms."""

    def __init__(self, formula: str, translator: Translator, others: list[str]) -> None:
        self.formula, self.translator = formula, translator
        self.dot = [Variable.of_column(column) for column in others]
        self.named: set[Variable] = set()
        self.places: dict[Variable, int] = {}  # the order in which they first appear
        self.has_intercept = True

    def terms(self, tokens: list[Token]) -> tuple[Term, ...]:
        """All terms, with main effects before interactions as in R."""
        terms: dict[frozenset[Variable], Term] = {}
        summands = split(tokens, 0, "+", "-")
        for position, (sign, summand) in enumerate(summands):
            if not summand and position == len(summands) - 1:
                raise malformed(self.formula, "a term is missing at its end")
            if not summand and sign == "-":
                raise malformed(self.formula, "a term is missing after its minus sign")
            if [token.text for token in summand] in (["0"], ["1"]):
                self.has_intercept = (summand[0].text == "1") != (sign == "-")
            for term in self._expand(summand) if summand else ():
                if sign == "-":
                    terms.pop(frozenset(term), None)
                else:
                    terms.setdefault(frozenset(term), term)
        ordered = (tuple(sorted(term, key=self.places.__getitem__)) for term in terms.values())
        return tuple(sorted(ordered, key=len))

    def _expand(self, tokens: list[Token]) -> list[Term]:
        parts = self._parts(tokens)
        for variable in (v for part in parts if isinstance(part, list) for v in part):
            self.places.setdefault(variable, len(self.places))
        if len(parts) == 1 and isinstance(parts[0], list):
            return [(variable,) for variable in parts[0]]
        stand_ins: dict[Variable, str] = {}
        words = []
        for part in parts:
            if isinstance(part, list):
                part = _sum([stand_ins.setdefault(v, f"v{len(stand_ins)}") for v in part])
            words.append(part)
        variables = {stand_in: variable for variable, stand_in in stand_ins.items()}
        _check_expansion(self.formula, parts)
        expanded = expand(self.formula, " ".join(words))
        if any(word not in variables for term in expanded for word in term):
            raise malformed(self.formula, "an operator is missing between two terms")
        return [tuple(variables[word] for word in term) for term in expanded]

    def _parts(self, tokens: list[Token]) -> list[str | list[Variable]]:
        """The operators and numbers as text, and the variables between them."""
        parts: list[str | list[Variable]] = []
        start = 0
        while start < len(tokens):
            token, stop = tokens[start], start + 1
            if token.kind == "name" and token.text == ".":
                parts.append(self.dot)
            elif token.kind in ("name", "column"):
                stop = _end_of_variable(tokens, start)
                variable = self.translator.variable(self.formula, tokens[start:stop])
                self.named.add(variable)
                parts.append([variable])
            elif token.is_operator(")"):
                _close_bracket(parts)
            elif token.kind == "number" or token.is_operator(*_ALGEBRA):
                parts.append(token.text.replace("^", "**"))
            elif token.is_operator("|"):
                raise UnsupportedError(
                    f"Groups, as in {str(self.formula)!r}, are not supported here. "
                    "Fit each group with subset=."
                )
            else:
                raise malformed(self.formula, f"{token.text} belongs inside a call such as I()")
            start = stop
        return parts


def _check_expansion(formula: str, parts: list[str | list[Variable]]) -> None:
    """Refuse products and powers that could make too many terms, before they are multiplied out."""
    sums = [part for part in parts if isinstance(part, list)]
    powers = [power for sign, power in pairwise(parts) if sign == "**" and str(power).isdigit()]
    order = (1 + sum(part in ("*", ":", "/") for part in parts)) * math.prod(map(int, powers))  # type: ignore[arg-type]
    count = len({variable for part in sums for variable in part})
    bound = sum(math.comb(count, size) for size in range(1, min(order, count, 20) + 1))
    if not powers:
        bound = min(bound, math.prod(len(part) + ("*" in parts) for part in sums) + count)
    subject = f"{str(formula)!r} multiplies out to {{}} terms or so"
    check_size(max(bound, order), subject, "Ask for fewer interactions", _MOST_TERMS)


def _close_bracket(parts: list[str | list[Variable]]) -> None:
    """Turn a bracketed sum of variables, however long, into one list."""
    opening = max((i for i, part in enumerate(parts) if part == "("), default=-1)
    inside = parts[opening + 1 :]
    summands = [part for part in inside[::2] if isinstance(part, list)]
    if opening >= 0 and len(inside) == 2 * len(summands) - 1 == 2 * inside.count("+") + 1:
        parts[opening:] = [[variable for summand in summands for variable in summand]]
    else:
        parts.append(")")


def _end_of_variable(tokens: list[Token], start: int) -> int:
    """Where the calls, subscripts and attributes that follow a name stop."""
    for position in range(start + 1, len(tokens)):
        token, depth = tokens[position], tokens[start].depth
        is_attribute = token.text.startswith(".") and token.start == tokens[position - 1].end
        continues = token.is_operator("(", ")", "[", "]") or is_attribute
        if token.depth < depth or (token.depth == depth and not continues):
            return position
    return len(tokens)


def _sum(words: Sequence[str]) -> str:
    """A sum bracketed in halves, so that patsy recurses only as deep as its logarithm."""
    if len(words) <= 1:
        return words[0] if words else "0"
    half = len(words) // 2
    return f"({_sum(words[:half])} + {_sum(words[half:])})"
