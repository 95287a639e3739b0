"""How many of R's cases each function has matched in this run, and how closely."""

from collections import defaultdict

import numpy as np

_WORST = defaultdict(dict)
_INTRODUCTION = """# Parity with R

Each case is a call that R made, [replayed through rlocal](contributing.md#tests-against-r). The
error is the largest difference from R's values, as a share of the largest of them. Labels and draws
must be identical. An error above 1e-8 has its reason in the case: mostly a
[search that stops early in R](differences.md#kernel-regression), or a
[tail of a density](differences.md#naive-bayes). `python3 run.py parity` writes this page from a run
of the tests.

| Function | Cases | Worst error |
|---|---|---|
"""


def note(record, actual=(), expected=()):
    call = record["call"]
    name = (call["arguments"][0]["result_of"] if call["name"] == "predict" else call)["name"]
    name = name.replace("columns", "formula terms").replace("own_resamples", "train")
    actual, expected = np.array(actual), np.array(expected)
    finite = np.isfinite(expected)
    gap = abs(actual[finite] - expected[finite]).max(initial=0)
    largest = abs(expected[finite]).max(initial=0)
    error = gap / largest if largest > record.get("atol", 0) else gap  # R's values may all be 0
    _WORST[name][id(record)] = max(error, _WORST[name].get(id(record), 0))


def write_page(path):
    rows = (
        f"| `{name.replace('.', '_')}` | {len(errors)} | {max(errors.values()):.0e} |\n"
        for name, errors in sorted(_WORST.items(), key=lambda item: item[0].lower())
    )
    path.write_text(_INTRODUCTION + "".join(rows).replace("0e+00", "0"), "utf-8")
