"""Reading the arguments that the functions of R's boot share."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from inspect import Parameter, signature
from typing import Any

from rlocal._support import checks
from rlocal._support.interface import check_keywords
from rlocal._support.messages import did_you_mean, listed, shown, warn
from rlocal.resampling.bootstrap import Replicates
from rlocal.resampling.running import number_of_jobs

_BY_NAME = Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY
FOR_BLOCKS = (
    "block= is for a formula or a fit. For a statistic of a series, use "
    "tsboot(series, function, R, l='auto', sim='fixed')."
)

_signature_of_caller = cache(signature)


def bound_statistic(
    statistic: Any, extra: Mapping[str, Any], n_given: int, caller: Any, given: Mapping[str, Any]
) -> Callable[..., Any]:
    """The statistic with its `extra` arguments, as a function of the `n_given` that it is given.

    As in R, they are matched by name first, and then by position.
    `given` are those of the function `caller`'s arguments that may have been meant for it.
    """
    example = "np.mean" if n_given == 1 else "lambda d, i: np.mean(d[i])"
    if not callable(statistic):
        raise TypeError(f"statistic={shown(statistic)} is not a function such as {example}.")
    if isinstance(statistic, partial) and not statistic.args:
        statistic, extra = statistic.func, statistic.keywords | dict(extra)
    try:
        slots = list(signature(statistic).parameters.values())
    except ValueError:  # a built-in function, with no signature to check
        return partial(statistic, **extra)
    kinds = {slot.kind for slot in slots}
    free = [s for s in slots if s.kind <= Parameter.POSITIONAL_OR_KEYWORD and s.name not in extra]
    filled = [slot.name for slot in free[:n_given]]
    lacks_indices = len(filled) < 2 and Parameter.VAR_POSITIONAL not in kinds
    if n_given > 1 and (lacks_indices or filled[1:2] == ["axis"]):
        raise TypeError(
            "statistic does not take indices as its second argument. Give a function of the "
            f"data and the indices, such as {example}."
        )
    # A third argument that is named m is more likely the statistic's own than further positions.
    others = [s for s in slots if s.kind in _BY_NAME and s.name not in filled[:2]]
    own = _signature_of_caller(caller).parameters
    if Parameter.VAR_KEYWORD not in kinds:
        names = [slot.name for slot in (*own.values(), *others) if slot.kind in _BY_NAME]
        if "block" in extra and "block" not in names:
            raise TypeError(FOR_BLOCKS)
        check_keywords(caller.__name__, extra, names)
    for slot in others:
        value = given.get(slot.name)
        if value is None or value is slot.default or slot.name in extra:
            continue
        default = own[slot.name].default
        if type(value) is not type(default) or value != default:
            raise TypeError(
                f"{slot.name}= is an argument of both {caller.__name__}() and the statistic, so "
                f"it is unclear which is meant. Rename the statistic's, or set it with "
                f"functools.partial(statistic, {slot.name}=...)."
            )
    if filled == [slot.name for slot in slots[: len(filled)]]:
        return partial(statistic, **extra) if extra else statistic
    return partial(_by_name, filled, partial(statistic, **extra))


def _by_name(names: list[str], function: Callable[..., Any], *arguments: Any) -> Any:
    return function(**dict(zip(names, arguments, strict=True)))


def workers(n_jobs: Any, parallel: Any, ncpus: Any) -> int:
    """Read ``n_jobs=``, or R's two arguments for it."""
    count = number_of_jobs(n_jobs)
    ncpus = checks.whole("ncpus", ncpus)
    is_parallel = checks.option("parallel", parallel, ("no", "multicore", "snow")) != "no"
    return ncpus if is_parallel and count == 1 else count


def checked_bootstrap(boot_out: Any) -> Replicates:
    """Reject what is not a result of `boot`."""
    if isinstance(boot_out, Replicates):
        return boot_out
    raise TypeError(f"boot_out={shown(boot_out)} is not a bootstrap. Give the result of boot().")


def check_has_intervals(boot_out: Replicates) -> None:
    """Refuse a permutation test."""
    if boot_out.scheme.is_permutation:
        raise ValueError(
            "After sim='permutation' the replicates show the null hypothesis, and not the "
            "estimate's error, so they give no interval. Use p_value(), or run boot() with "
            "sim='ordinary'."
        )


def component_position(index: Any, names: Sequence[str]) -> int:
    """Read ``index=``: one of a statistic's components, by name or by position."""
    if not isinstance(index, str):
        if (position := checks.whole("index", index, minimum=0)) >= len(names):
            raise ValueError(
                f"index={index}, but positions count from 0, so the last is {len(names) - 1}. "
                "Subtract 1 from R's index."
            )
        return position
    if index not in names:
        raise ValueError(
            f"index={index!r} names no statistic.{did_you_mean(index, names)} "
            f"Choose from {listed(names)}, or give a position from 0."
        )
    return names.index(index)


def warn_too_few(count: int, wanted: str) -> None:
    """Say that `count` replicates cannot give the level that is `wanted`."""
    warn(
        f"Some limits are the most extreme replicates, as {count} are too few for {wanted}. "
        "Run boot() with a larger R."
    )
