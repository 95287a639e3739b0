"""Records that cannot change, down to their arrays."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rlocal._support.arrays import read_only


@dataclass(frozen=True, eq=False, repr=False)
class Frozen:
    """A frozen dataclass whose arrays are read-only, after pickling and copying too."""

    def __post_init__(self) -> None:
        fields = vars(self)
        for name, value in fields.items():
            if isinstance(value, np.ndarray):
                fields[name] = read_only(value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Frozen.__post_init__(self)


class Portable(dict[str, Any]):
    """Named values that pickle even when they are lambdas or a notebook's functions."""

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        return _unpack, (cloudpickle.dumps(dict(self)),)


class PortablePartial(partial[Any]):
    """A partial call whose arguments pickle in the same way."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _partial_of, (Portable(function=self.func, args=self.args, keywords=self.keywords),)


def _partial_of(parts: Portable) -> PortablePartial:
    return PortablePartial(parts["function"], *parts["args"], **parts["keywords"])


def _unpack(packed: bytes) -> Portable:
    import cloudpickle

    return Portable(cloudpickle.loads(packed))
