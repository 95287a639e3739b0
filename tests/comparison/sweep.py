"""Run real data sets through the main functions beside live R, and count the departures.

Usage: python -m tests.comparison.sweep RSCRIPT RSCRIPT_FOR_KKNN [options] [FUNCTION ...]
"""

import argparse
import os
import sys
import tempfile
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

import rlocal as rl
from tests.comparison import real_data
from tests.comparison.running import DOCS, FAULT, HERE, as_markdown, solved_by_r, write_section
from tests.comparison.verdicts import AGREES, BOTH_REFUSE, LAST_BIT, verdict
from tests.reference.cases import floats

SAME, R_FAILS, FAR, NEAR, UNSAID, REFUSED = OUTCOMES = (
    "R's answer",
    "R fails",
    "R is off by over 2%",
    "R is off by less",
    "Another optimum, no warning",
    "Refused",
)
MATERIAL = 0.02


def distance_from_r(case):
    """Of R's first answer from rlocal's, relative to a curve's range or a number's size."""
    rl.set_seed(case.record["seed"], case.record["sample_kind"])
    with warnings.catch_warnings(action="ignore"):
        result = case.evaluate(case.record["call"])
    if "x" in case.expected:
        at, theirs = floats(case.expected["x"]), floats(case.expected["y"])
        ours = np.interp(at, result.x, result.y)
    else:
        field, values = next(iter(case.expected.items()))
        ours = np.ravel(result if field == "value" else getattr(result, field.replace(".", "_")))
        if isinstance(values, dict):
            return np.mean(ours.astype(str) != values["labels"])
        theirs = floats(values)
    if ours.size != theirs.size:  # R's grid was too coarse
        return np.inf
    ours, theirs = ours[np.isfinite(ours)], theirs[np.isfinite(ours)]
    if ours.size <= 4:
        return np.max(abs(theirs / ours - 1))
    return np.max(abs(theirs - ours)) / max(np.ptp(ours), 1e-6 * abs(ours).max())  # it can be flat


def outcome(case, table):
    try:
        found = verdict(case.record["judged_as"], case)
    except ValueError as error:
        if "below the rounding error" in str(error) and real_data.has_no_curve(table):
            return REFUSED
        raise
    if found in (AGREES, LAST_BIT):
        is_searched = case.record["judged_as"] in ("npreg with its search", "npudensbw")
        return UNSAID if is_searched and distance_from_r(case) > MATERIAL else SAME
    if found == BOTH_REFUSE:
        return REFUSED
    distance = distance_from_r(case) if case.expected else np.nan
    if not np.isfinite(distance):
        return R_FAILS if np.isnan(distance) else FAR
    return FAR if distance > MATERIAL else NEAR


def judged(functions, sets, job):
    rows, names = [], list(sets)
    for label, number, case in solved_by_r(job[0], HERE / "real_data.R", *job[1:], functions):
        again = f"--first {number} --count 1 '{label}' ({names[number - 1]})"
        try:
            rows.append((label, found := outcome(case, sets[names[number - 1]])))
            if found in (NEAR, UNSAID, REFUSED):
                print(f"{found}: {again}", file=sys.stderr)
        except Exception:
            rows.append((label, FAULT))
            print(f"Fault: {again}\n{traceback.format_exc(-2)}", file=sys.stderr)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rscript")
    parser.add_argument("rscript_for_kknn")
    parser.add_argument("functions", nargs="*", help="rows of the table; the default is all")
    parser.add_argument("--first", type=int, default=1, help="the number of the first data set")
    parser.add_argument("--count", type=int, default=200, help="of data sets")
    parser.add_argument("--write", action="store_true", help="put the table in real_data.md")
    options = parser.parse_intermixed_args()
    sets = real_data.data_sets(last := options.first + options.count - 1)
    jobs = [(options.rscript_for_kknn, options.first, options.count)]
    for first in range(options.first, last + 1, 25):
        jobs.append((options.rscript, first, min(25, last + 1 - first)))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SWEEP_FOLDER"] = folder
        for number, table in enumerate(sets.values(), 1):
            table.to_csv(f"{folder}/{number}.csv", index=False)
        with ProcessPoolExecutor() as pool:
            rows = list(chain(*pool.map(partial(judged, options.functions, sets), jobs)))
    labels, outcomes = zip(*rows, strict=True)
    table = pd.crosstab(list(labels), list(outcomes), colnames=["outcome"])
    table = table.reindex(columns=[*OUTCOMES, FAULT], fill_value=0)
    shares = table[[R_FAILS, FAR, NEAR, UNSAID]].sum(axis=1) / options.count
    table.insert(0, "Departs", shares.map("{:.1%}".format))
    print(text := as_markdown(table.sort_index(key=lambda names: names.str.lower())))
    if options.write:
        write_section(DOCS / "real_data.md", "## Counts", text)
    return FAULT in outcomes


if __name__ == "__main__":
    sys.exit(main())
