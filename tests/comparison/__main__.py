"""Compare rlocal with live R on seeded random problems, and count the outcomes.

Usage: python -m tests.comparison RSCRIPT RSCRIPT_FOR_KKNN [options] [FUNCTION ...]
"""

import argparse
import json
import os
import subprocess
import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd

from tests.comparison.verdicts import VERDICTS, verdict
from tests.reference.cases import Case

HERE = Path(__file__).parent
PAGE = HERE.parent.parent / "docs" / "comparison.md"
FAULT = "Faults"


def solved_by_r(options, family):
    """Each problem of a family, as its function's name, its number and its case."""
    rscript = options.rscript_for_kknn if family.stem == "kknn" else options.rscript
    numbers = str(options.first), str(options.count)
    command = [rscript, "--vanilla", HERE / "harness.R", family, *numbers, *options.functions]
    printed = subprocess.check_output(command, env=os.environ | {"LC_ALL": "C.UTF-8"})
    for line in map(json.loads, printed.splitlines()):
        yield line["name"], line["number"], Case(line["case"], line["inputs"] or {})


def judged(options, family):
    counts = Counter()
    for name, number, case in solved_by_r(options, family):
        try:
            counts[name, verdict(name, case)] += 1
        except Exception:
            counts[name, FAULT] += 1
            again = f"--first {number} --count 1 {name}"
            print(f"{again}\n{case.r_call}\n{traceback.format_exc(-2)}", file=sys.stderr)
    return counts


def as_markdown(counts):
    table = (
        pd.Series(counts).unstack(fill_value=0).reindex(columns=[*VERDICTS, FAULT], fill_value=0)
    )
    table = table.sort_index(key=lambda names: names.str.lower()).rename(index="`{}`".format)
    table.loc[f"All {table.sum(axis=None).sum():,}"] = table.sum()
    rows = [["Function", *table], ["---"] * (table.shape[1] + 1)]
    rows += [[name, *(f"{count:,}" for count in row)] for name, row in table.iterrows()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rscript")
    parser.add_argument("rscript_for_kknn")
    parser.add_argument("functions", nargs="*", help="the default is all")
    parser.add_argument("--first", type=int, default=1, help="the number of the first problem")
    parser.add_argument("--count", type=int, default=10, help="problems for each function")
    parser.add_argument("--write", action="store_true", help=f"put the counts in {PAGE.name}")
    options = parser.parse_intermixed_args()
    families = sorted(set(HERE.glob("*.R")) - {HERE / "harness.R"})
    with ProcessPoolExecutor() as pool:
        counts = sum(pool.map(partial(judged, options), families), Counter())
    print(table := as_markdown(counts))
    if options.write:
        text, heading, _ = PAGE.read_text("utf-8").partition("## Counts\n")
        PAGE.write_text(f"{text}{heading}\n{table}", "utf-8")
    return any(outcome == FAULT for _, outcome in counts)


if __name__ == "__main__":
    sys.exit(main())
