"""The codebook of R's class package, and the functions that start one and classify by it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.messages import shown, warn_differs
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.labels import Labels
from rlocal.models import layout
from rlocal.models.case_weights import class_prior
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.neighbors.tuning import checked_k
from rlocal.plots import canvas
from rlocal.plots.abridging import Groups
from rlocal.ports.class_.classifiers import knn1
from rlocal.ports.class_.rules import ClassRules
from rlocal.ports.neighbor_matrices import column_names, rows_and_classes
from rlocal.random.stream import stream_for


@dataclass(frozen=True, eq=False, repr=False)
class Codebook(Result):
    """The result of `lvqinit`, `lvq1`, `olvq1`, `lvq2` and `lvq3`.

    Attributes
    ----------
    x : ndarray
        The vectors, with a row each.
    cl : Labels
        Their classes.
    names : tuple of str
        Those of the columns, if the data had any.
    """

    x: Floats
    classes: Column
    names: tuple[str, ...]

    @classmethod
    def of(cls, given: Any) -> "Codebook":
        """Read ``codebk=``."""
        if isinstance(given, Codebook):
            return given
        if not (isinstance(given, Mapping) and {"x", "cl"} <= given.keys()):
            raise TypeError(
                f"codebk={shown(given)} cannot be used. Give a result of lvqinit(), or a dict with "
                "the vectors as 'x' and their classes as 'cl'."
            )
        x, classes = rows_and_classes("codebk's x", given["x"], "codebk's cl", given["cl"])
        return cls(x.copy(), classes, tuple(column_names(given["x"])))

    @property
    def cl(self) -> Labels:
        """The class of each vector."""
        return Labels.of(self.classes.to_pandas())

    @override
    def tidy(self) -> pd.DataFrame:
        """The vectors, and the class `cl` of each."""
        table = pd.DataFrame(self.x, columns=list(self.names) or None, copy=True)
        table.insert(table.shape[1], "cl", self.classes.to_pandas(), allow_duplicates=True)
        return table

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw the vectors by class, in the first two columns or along the only one."""
        (ax,), codes = canvas.panels(ax, 1), self.classes.codes
        names = self.names or ("Column 0", "Column 1")
        is_plane = self.x.shape[1] > 1
        points = np.column_stack([self.x, codes])[:, :2]
        classes, handles = Groups.of(self.classes.without_unused_levels()), {}
        for j, code in enumerate(np.unique(codes)):
            look = canvas.styled(style, linestyle="none", **classes.points(j))
            (handles[j],) = ax.plot(*points[codes == code].T, **look)
        if not is_plane:
            canvas.level_ticks(ax.yaxis, self.classes.levels)
        canvas.label_axes(ax, names[0], names[1] if is_plane else "Class", "Codebook vectors")
        classes.legend(ax, handles)
        return ax

    @override
    def __repr__(self) -> str:
        n, width = self.x.shape
        rows, names = [f"[{i},]" for i in range(n)], self.names or [f"[,{j}]" for j in range(width)]
        return f"$x\n{layout.matrix(rows, names, map(layout.numbers, self.x.T))}\n\n$cl\n{self.cl}"

    @override
    def report(self) -> Report:
        return Report("LVQ codebook", {"Vectors": len(self.x)}, {"Codebook": self.tidy()})


@public()
def lvqinit(
    x: Any,
    cl: Any,
    size: int | None = None,
    prior: Any = None,
    k: int = 5,
    *,
    seed: int | None = None,
) -> Codebook:
    """Draw a first codebook for learning vector quantization, like R's ``class::lvqinit``.

    It is a sample of the rows that their k nearest other rows classify correctly.

    Parameters
    ----------
    x : DataFrame or array
        Numbers, without missing values. They are not scaled.
    cl : sequence
        The class of each row.
    size : int, optional
        About how many vectors. For g classes and p columns the default is 0.4 g (g - 1 + p / 2).
    prior : sequence or dict, optional
        Each class's proportion of them. The default is its proportion of the rows.
    k : int
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    Codebook
        With fields `x` and `cl`, for `olvq1`, `lvq1`, `lvq2`, `lvq3` and `lvqtest`.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> rl.lvqinit(iris.drop(columns="Species"), iris["Species"], 3, seed=1).cl
    setosa versicolor virginica
    Levels: setosa versicolor virginica
    """
    data, classes = rows_and_classes("x", x, "cl", cl)
    (n, width), codes, n_classes = data.shape, classes.codes, len(classes.levels)
    if size is None:
        size = max(min(round(0.4 * n_classes * (n_classes - 1 + width / 2)), n), 1)
    wanted = np.round(checks.whole("size", size) * class_prior(prior, classes, classes.counts))
    stream = stream_for(seed)
    votes = ClassRules(data, n).vote(None, codes, n_classes, checked_k(k, n, spare=1), stream)
    findings, chosen = votes.findings, []
    for code, count in enumerate(wanted.astype(int).tolist()):
        right = np.flatnonzero((codes == code) & (votes.winners == code))
        if right.size > 1:  # R draws nothing for a single row
            right = right[stream.distinct_indices(right.size, min(count, right.size))]
        chosen.append(right[:count])
    rows = np.concatenate(chosen)
    if not rows.size:
        raise ValueError(
            f"size={size} leaves no vector, or the k={k} nearest rows misclassify every row. Give "
            "a larger size, or another k."
        )
    warn_differs(findings)
    return Codebook(data[rows], classes.take(rows), tuple(column_names(x)), findings=(*findings,))


@public()
def lvqtest(codebk: Any, test: Any, *, seed: int | None = None) -> Labels:
    """Classify by the nearest vector of a codebook, like R's ``class::lvqtest``.

    Ties, `test` and `seed` are as in `knn1`.

    Examples
    --------
    >>> rl.lvqtest({"x": [[0], [10]], "cl": ["low", "high"]}, [[2], [7]])
    low high
    Levels: high low
    """
    book = Codebook.of(codebk)
    vectors = pd.DataFrame(book.x, columns=list(book.names)) if book.names else book.x
    return knn1(vectors, test, book.classes.to_pandas(), seed=seed)
