"""Which form of one of np's functions a call asks for."""

from collections.abc import Callable, Collection, Sequence
from inspect import signature
from typing import Any

from rlocal._support.interface import call_form, has_formula
from rlocal._support.messages import shown
from rlocal.ports.np.arguments import holds_rows
from rlocal.ports.np.bandwidths import Bandwidths

Form = Callable[..., Any]

# np's arguments that steer its own random search, or that rlocal has no counterpart for.
_REFUSED = {
    *("remin", "itmax", "small", "dfc_dir", "initc_dir", "initd_dir"),
    *(f"{name}_{use}" for name in ("lbc", "cfac", "lbd", "hbd", "dfac") for use in ("dir", "init")),
    *("hbc_init", "scale_init_categorical_sample", "transform_bounds", "invalid_penalty"),
    *("penalty_multiplier", "eydat", "y_eval"),
}
# Those of a fit that leave its bandwidths as they are.
_OF_THE_FIT = {
    *("bws", "data", "errors", "gradients", "residuals", "tau"),
    *("exdat", "eydat", "edat", "newdata"),
}


def show_defaults(fit: Any, chooser: Form) -> None:
    """Let the signature of a `fit` show the defaults of the options that it passes on."""
    slots = dict(signature(fit).parameters)
    for name, slot in signature(chooser).parameters.items():
        if name in slots and name != "bandwidth_compute" and slots[name].default is None:
            slots[name] = slot
    fit.__signature__ = signature(fit).replace(parameters=list(slots.values()))


def call_formula_or_arrays(
    name: str,
    forms: Sequence[Form],
    arrays: Sequence[str],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    accepts: Collection[str] = (),
) -> Any:
    """Run the first form for a formula, and otherwise the last, for the data named `arrays`.

    It `accepts` some of the arguments that the other functions refuse.
    """
    refused = _REFUSED.difference(accepts)
    if has_formula(args, kwargs):
        if given := [array for array in arrays if array in kwargs]:
            raise TypeError(f"{name}() takes either a formula or {given[0]}=. Give only one.")
        return call_form(name, forms[0], args, kwargs, refused)
    by_position = dict(zip(arrays, args, strict=False))
    if len(args) + len(kwargs.keys() & arrays) != len(arrays):
        example = "y ~ x" if len(arrays) == 2 else "~ x + y"
        needed = f"both {arrays[0]}= and {arrays[1]}=" if len(arrays) == 2 else f"{arrays[0]}="
        raise TypeError(
            f"Give a formula and data, such as ({example!r}, df), or {needed}, with any other "
            f"arguments by name. The first argument was {shown(args[0] if args else None)}."
        )
    return call_form(name, forms[-1], (), by_position | kwargs, refused)


def call_fit(
    name: str,
    forms: Sequence[Form],
    arrays: Sequence[str],
    result: type[Bandwidths],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    accepts: Collection[str] = (),
) -> Any:
    """The same for a fit, whose middle form takes a `result` of the bandwidth function."""
    # np's first argument is bws, even where it is a formula. Its third is newdata.
    if args and not isinstance(args[0], str):
        args, kwargs = args[1:], {"bws": args[0], **kwargs}
    if isinstance(kwargs.get("bws"), str):
        kwargs["formula"] = kwargs.pop("bws")
    if len(args) == 3 and "newdata" not in kwargs and holds_rows(args[-1]):
        args, kwargs = args[:2], {"newdata": args[-1], **kwargs}

    is_formula = has_formula(args, kwargs)
    bws = args[2] if len(args) > 2 else kwargs.get("bws")
    if isinstance(bws, result) and not (is_formula or arrays[0] in kwargs or len(args) > 1):
        if kwargs.keys() <= _OF_THE_FIT:
            args = (kwargs.pop("bws"), *args)
            return call_form(name, forms[1], args, kwargs, _REFUSED.difference(accepts))
        args = (bws.frame.arguments["formula"], *args)
    if isinstance(bws, Bandwidths):
        args, kwargs = _with_defaults_from(bws, args, kwargs)
    return call_formula_or_arrays(name, forms, arrays, args, kwargs, accepts)


def _with_defaults_from(
    bws: Bandwidths, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Earlier bandwidths bring their settings and weights, and their data if a formula has none."""
    outdated = bws.outdated_by(kwargs)
    kwargs = {name: v for name, v in bws.settings.items() if name not in outdated} | kwargs
    data = args[1] if len(args) > 1 else kwargs.get("data")
    has_same_data = data is None and has_formula(args, kwargs)
    keywords = getattr(bws.recipe, "keywords", {})
    earlier = keywords if "weights" in keywords else bws.frame.arguments
    if "weights" in earlier and "weights" not in kwargs:
        kwargs["weights"] = earlier["weights"]
        if not (has_same_data or isinstance(earlier["weights"], str)):
            raise ValueError(
                "bws were chosen with a weight for each of their own rows. Give weights= for "
                "these data, or weights=None."
            )
    if has_same_data:
        kwargs.setdefault("subset", earlier["subset"])
        if len(args) > 1:
            args = (args[0], earlier["data"], *args[2:])
        else:
            kwargs["data"] = earlier["data"]
    return args, kwargs
