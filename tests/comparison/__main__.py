"""Compare rlocal with live R on seeded random problems, and count the outcomes.

Usage: python -m tests.comparison RSCRIPT RSCRIPT_FOR_KKNN [options] [FUNCTION ...]
"""

import argparse
import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pandas as pd

from tests.comparison.running import DOCS, FAULT, HERE, as_markdown, solved_by_r, write_section
from tests.comparison.verdicts import VERDICTS, verdict


def judged(options, family):
    counts = Counter()
    rscript = options.rscript_for_kknn if family.stem == "kknn" else options.rscript
    problems = solved_by_r(rscript, family, options.first, options.count, options.functions)
    for name, number, case in problems:
        try:
            counts[name, verdict(name, case)] += 1
        except Exception:
            counts[name, FAULT] += 1
            again = f"--first {number} --count 1 {name}"
            print(f"{again}\n{case.r_call}\n{traceback.format_exc(-2)}", file=sys.stderr)
    return counts


def tabulated(counts):
    table = (
        pd.Series(counts).unstack(fill_value=0).reindex(columns=[*VERDICTS, FAULT], fill_value=0)
    )
    table = table.sort_index(key=lambda names: names.str.lower()).rename(index="`{}`".format)
    table.loc[f"All {table.sum(axis=None).sum():,}"] = table.sum()
    return table.map("{:,}".format)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rscript")
    parser.add_argument("rscript_for_kknn")
    parser.add_argument("functions", nargs="*", help="the default is all")
    parser.add_argument("--first", type=int, default=1, help="the number of the first problem")
    parser.add_argument("--count", type=int, default=10, help="problems for each function")
    parser.add_argument("--write", action="store_true", help="put the counts in comparison.md")
    options = parser.parse_intermixed_args()
    families = sorted(set(HERE.glob("*.R")) - {HERE / "harness.R", HERE / "real_data.R"})
    with ProcessPoolExecutor() as pool:
        counts = sum(pool.map(partial(judged, options), families), Counter())
    print(table := as_markdown(tabulated(counts)))
    if options.write:
        write_section(DOCS / "comparison.md", "## Counts", table)
    return any(outcome == FAULT for _, outcome in counts)


if __name__ == "__main__":
    sys.exit(main())
