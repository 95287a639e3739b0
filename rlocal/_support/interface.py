"""What all public functions share: checked keywords, a recorded call, and two forms."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache, wraps
from inspect import Parameter, Signature
from operator import attrgetter
from typing import Any, TypeVar, Unpack, cast, get_args, get_origin, get_overloads

import numpy as np

from rlocal._support.caller import user_name_for
from rlocal._support.messages import UnsupportedError, did_you_mean, is_quiet, listed, shown
from rlocal._support.progress import Waiting

Function = TypeVar("Function", bound=Callable[..., Any])

FOR_COUNTS = (
    " If the rows have counts, repeat them: data.iloc[np.repeat(range(len(data)), counts)]."
)

_signature = cache(inspect.signature)


@dataclass(frozen=True, eq=False, repr=False)
class Recorded:
    """Something that prints the call that made it, as R's results do."""

    call: str = field(default="", kw_only=True)


def public(*, refuses: Collection[str] = ()) -> Callable[[Function], Function]:
    """Mark a function that users call. `refuses` are R's arguments that it does not support."""

    def decorate(function: Function) -> Function:
        @wraps(function)
        def entry(*args: Any, **kwargs: Any) -> Any:
            return call_form(function.__name__, function, args, kwargs, refuses)

        return cast(Function, entry)

    return decorate


def call_form(
    name: str,
    form: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: Mapping[str, Any],
    refuses: Collection[str] = (),
) -> Any:
    """Run one form of the public function `name`, and record the call in its result."""
    signature = _signature(form)
    for keyword in kwargs:
        if keyword in refuses:
            raise UnsupportedError(f"{keyword}= is not supported by {name}(). Leave it out.")
    if (keywords := _keywords(form)) is not None:
        check_keywords(name, kwargs, keywords)
    try:
        with Waiting(name):
            result = form(*args, **kwargs)
    except TypeError:
        _check_binding(name, signature, args, kwargs)  # so that the error has the public name
        raise
    if isinstance(result, Recorded) and not is_quiet():
        # Set in place, as a copy would lose what the new result has already cached.
        vars(result)["call"] = f"{name}({_argument_text(signature, args, kwargs)})"
    return result


@cache
def _keywords(form: Callable[..., Any]) -> tuple[str, ...] | None:
    """A function's, with the keys of any ``**options: Unpack[...]``. None if it takes all."""
    *slots, last = _signature(form).parameters.values()
    names = tuple(slot.name for slot in slots)
    if last.kind is not Parameter.VAR_KEYWORD:
        return (*names, last.name)
    if get_origin(last.annotation) is Unpack:
        return (*names, *get_args(last.annotation)[0].__annotations__)
    return None


def _check_binding(
    name: str, signature: Signature, args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> None:
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise TypeError(f"{name}({', '.join(signature.parameters)}): {error}.") from None


def check_keywords(name: str, given: Collection[str], known: Collection[str]) -> None:
    """Reject a keyword that the function `name` does not have."""
    for keyword in given:
        if keyword not in known:
            advice = FOR_COUNTS if keyword == "weights" else did_you_mean(keyword, known)
            raise TypeError(
                f"{name}() has no argument {keyword!r}.{advice} "
                f"Its arguments are {listed(known, most=30)}."
            )


def has_formula(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> bool:
    """Whether a call asks for a function's formula form."""
    return isinstance(args[0], str) if args else "formula" in kwargs


def with_forms(function: Function) -> Function:
    """Mark a public function whose overloads are its forms, each with its own signature and body.

    The forms take different arguments by position, so at run time it shows only their keywords.
    """
    slots = {"positional": Parameter("positional", Parameter.VAR_POSITIONAL)}
    for form in get_overloads(function):
        for slot in _signature(form).parameters.values():
            if slot.kind is not Parameter.VAR_KEYWORD:
                default = None if slot.default is Parameter.empty else slot.default
                slots.setdefault(slot.name, slot.replace(kind=slot.KEYWORD_ONLY, default=default))
    for keywords in map(_keywords, get_overloads(function)):
        if keywords is None:
            slots["**"] = Parameter("extra", Parameter.VAR_KEYWORD)
        for name in keywords or ():
            slots.setdefault(name, Parameter(name, Parameter.KEYWORD_ONLY, default=None))
    cast(Any, function).__signature__ = Signature(sorted(slots.values(), key=attrgetter("kind")))
    return function


def describe(value: Any, otherwise: str = "...") -> str:
    """How an argument appears in a printed call: its value if short, else its name."""
    if value is None or np.isscalar(value):
        return shown(value) if not isinstance(value, str) else repr(str(value))
    if isinstance(value, list | tuple | range | dict) and len(value) <= 6:
        return shown(value)
    # Asking the class keeps a DataFrame's column called "name" out of this.
    if hasattr(type(value), "name") and isinstance(value.name, str) and value.name:
        return value.name
    return user_name_for(value) or getattr(value, "__name__", otherwise)


def _argument_text(signature: Signature, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> str:
    """The arguments that are not at their defaults, in the signature's order."""
    slots = signature.parameters
    given = dict(zip(slots, args, strict=False)) | dict(kwargs)
    texts = []
    for name in (
        *filter(given.__contains__, slots),
        *(name for name in kwargs if name not in slots),
    ):
        value, default = given[name], slots[name].default if name in slots else Parameter.empty
        if not (type(value) is type(default) and value == default):
            texts.append(f"{name}={describe(value)}")
    return ", ".join(texts)
