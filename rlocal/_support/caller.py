"""The user's own code, as seen from inside a call to rlocal."""

import sys
from collections import ChainMap
from collections.abc import Mapping
from types import FrameType
from typing import Any

# functools stands between two rlocal frames whenever a cached property is computed.
_INTERNAL = ("rlocal.", "functools")


def user_frame() -> tuple[FrameType, int]:
    """The innermost frame outside rlocal, and its `stacklevel` from this function's caller."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_code.co_name != "<module>" and _is_internal(frame):
        frame, level = frame.f_back, level + 1
    return frame, level


def _is_internal(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(_INTERNAL)


def user_variables() -> Mapping[str, Any]:
    """The variables that the calling code can see."""
    frame, _ = user_frame()
    return ChainMap(dict(frame.f_locals), frame.f_globals)


def user_name_for(value: object) -> str | None:
    """The name under which the calling code holds `value`, for printed calls."""
    frame, _ = user_frame()
    for variables in (frame.f_locals, frame.f_globals):
        if id(value) not in map(id, list(variables.values())):  # quicker than the loop below
            continue
        for name, held in list(variables.items()):
            if held is value and not name.startswith("_"):
                return name
    return None
