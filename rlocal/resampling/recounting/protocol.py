"""What a model offers so that `boot` need not refit it."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from rlocal._support.arrays import Bools, Floats
from rlocal.frames.rows import Rows

MOST_TERMS = 2**23  # of the kernel weights or distances that are held

# It takes a row of counts for each resample, with a column for each training row. It returns a row
# of predictions for each, and which resamples it cannot answer for, so that they must be refitted.
Recount = Callable[[Floats], tuple[Floats, Bools]]


@runtime_checkable
class Recountable(Protocol):
    """A model whose refits, with the tuning held, follow from how often each row is drawn."""

    def recounted(self, rows: Rows) -> Recount | None:
        """For some complete rows, or None if refits would be quicker."""
