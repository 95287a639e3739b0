"""Learning vector quantization, and caret's votes from matrices."""

import rlocal as rl


def _rows(d):
    return d[["x", "z"]], d["g"]


def _start(d):
    return {"x": d[["x", "z"]][:6], "cl": d["g"][:6]}


MODELS = {}
OTHERS = {
    "knn3Train": lambda d: rl.knn3Train(d[["x", "z"]], *_rows(d), 3, seed=1),
    "lvqinit": lambda d: rl.lvqinit(*_rows(d), 6, seed=1),
    "lvqtest": lambda d: rl.lvqtest(_start(d), d[["x", "z"]], seed=1),
    **{
        name: lambda d, name=name: getattr(rl, name)(*_rows(d), _start(d), seed=1)
        for name in ("lvq1", "olvq1", "lvq2", "lvq3")
    },
}
