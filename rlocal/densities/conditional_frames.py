"""A density is evaluated at a response too, so its frame holds the responses as predictors."""

from collections.abc import Mapping
from dataclasses import replace

from rlocal.frames.columns.column import Column
from rlocal.frames.formula.blueprint import Blueprint
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.formula.syntax import Term
from rlocal.frames.formula.variables import Variable
from rlocal.frames.frame import ModelFrame


def joined(frame: ModelFrame) -> ModelFrame:
    """The frame with any responses as its first predictors."""
    if not (responses := frame.responses):
        return frame
    frame = replace(frame, predictors=(*responses, *frame.predictors), responses=())
    if not isinstance(frame, FormulaFrame):
        return frame
    old = frame.blueprint
    variables = old.parsed.responses
    if len(variables) != len(responses):
        raise ValueError(f"A response of {frame.formula!r} has several columns. Name each one.")
    trained = {variable: [column] for variable, column in zip(variables, responses, strict=True)}
    terms = (*((variable,) for variable in variables), *old.terms)
    return _with_terms(frame, terms, {**trained, **old.trained})


def separated(frame: ModelFrame, n_responses: int) -> ModelFrame:
    """The inverse of `joined`."""
    if frame.responses:
        return frame
    columns = frame.predictors
    frame = replace(frame, predictors=columns[n_responses:], responses=columns[:n_responses])
    if not isinstance(frame, FormulaFrame):
        return frame
    old = frame.blueprint
    trained = {v: columns for v, columns in old.trained.items() if v not in old.parsed.responses}
    return _with_terms(frame, old.terms[n_responses:], trained)


def _with_terms(
    frame: FormulaFrame, terms: tuple[Term, ...], trained: Mapping[Variable, list[Column]]
) -> FormulaFrame:
    old = frame.blueprint
    blueprint = Blueprint.of(terms, old.evaluators, trained, list(frame.data.positions), old.parsed)
    return replace(frame, blueprint=blueprint)
