"""The results of ``lm`` and ``glm``."""

from dataclasses import dataclass

from rlocal.regression.linear import LinearFit


@dataclass(frozen=True, eq=False, repr=False)
class LmFit(LinearFit):
    """The result of `lm`."""


@dataclass(frozen=True, eq=False, repr=False)
class GlmFit(LinearFit):
    """The result of `glm`."""

    trials: object = None
    cautions = ()
