"""An array of class labels."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal.frames.columns.levels import label_text


class Labels(np.ndarray[Any, Any]):
    """Predicted classes: an array that knows its levels, as an R factor does.

    It compares by position with any Series or array, whatever their index or categories.

    Attributes
    ----------
    levels : tuple
        All the training classes.
    prob : ndarray or None
        The winning class's proportion of the votes, if it was asked for.
    """

    levels: tuple[Any, ...] = ()
    prob: Floats | None = None

    @classmethod
    def of(cls, classes: pd.Categorical, prob: Floats | None = None) -> "Labels":
        """The labels of a pandas Categorical."""
        # Text is converted once a level, not once a row.
        levels, codes = np.asarray(classes.categories), classes.codes
        labels = (levels[codes] if codes.min(initial=0) >= 0 else np.array(classes)).view(cls)
        labels.levels, labels.prob = tuple(classes.categories), prob
        return labels

    def __array_finalize__(self, source: Any) -> None:
        self.levels = getattr(source, "levels", ())

    def __array_wrap__(self, result: Any, *details: Any) -> Any:
        return np.asarray(result)[()]  # a comparison or a sum is no longer made of labels

    def __reduce__(self) -> tuple[Any, ...]:
        return Labels.of, (pd.Categorical(np.asarray(self), self.levels), self.prob)

    def __deepcopy__(self, memo: Any) -> "Labels":
        rebuild, parts = self.__reduce__()
        return rebuild(*parts)

    def __repr__(self) -> str:
        words = ["<NA>" if pd.isna(label) else label_text(label) for label in self.ravel()[:200]]
        text = " ".join(words) + (f" ... ({self.size:,} in all)" if self.size > 200 else "")
        return f"{textwrap.fill(text, 80)}\nLevels: {' '.join(map(label_text, self.levels))}"

    __str__ = __repr__
