"""Print tables of rlocal's times beside its peers'.

Usage: python -m benchmarks RSCRIPT RSCRIPT_FOR_KKNN [WORD ...]
A word picks a whole table (targets, wide, start-up, memory, growth, machine), a file such as
targets_linear, or the rows that contain it.
"""

import sys
import warnings
from importlib import import_module
from pathlib import Path

from benchmarks import growth, machine, memory, neighbours, startup, targets, wide
from benchmarks.timing import R


def main(rscript: str, rscript_for_kknn: str, *words: str) -> None:
    def is_chosen(*names: str) -> bool:
        return not words or any(word in name for word in words for name in names)

    warnings.simplefilter("ignore")
    r = R(rscript, rscript_for_kknn)
    by_file = {"targets": neighbours.WORKLOADS + targets.WORKLOADS}
    for path in sorted(Path(__file__).parent.glob("targets_*.py")):
        by_file[path.stem] = import_module(f"benchmarks.{path.stem}").WORKLOADS
    targets.report([w for file in by_file for w in by_file[file] if is_chosen(file, w.name)], r)
    by_name = {}
    for path in sorted(Path(__file__).parent.glob("features*.py")):
        for each in import_module(f"benchmarks.{path.stem}").FEATURES:
            by_name[each.name] = each, path.stem
    wide.report([each for each, file in by_name.values() if is_chosen("wide", file, each.name)], r)
    tables = {"start-up": startup, "memory": memory, "growth": growth, "machine": machine}
    for name, table in tables.items():
        if is_chosen(name):
            table.report()


main(*sys.argv[1:])
