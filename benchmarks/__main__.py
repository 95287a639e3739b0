"""Print tables of rlocal's times beside its peers'.

Usage: python -m benchmarks RSCRIPT RSCRIPT_FOR_KKNN [WORD ...]
A word picks a whole table (targets, wide, start-up, memory, growth, machine), a file such as
targets_linear, or the rows that contain it. Without words, all is run, and its tables replace those
of docs/performance.md.
"""

import io
import re
import sys
import warnings
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

from benchmarks import growth, machine, memory, neighbours, startup, targets, wide
from benchmarks.timing import R

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"


class Transcript(io.StringIO):
    """Keeps what is printed, and shows it at once."""

    def write(self, text: str) -> int:
        print(text, end="", file=sys.__stdout__, flush=True)
        return super().write(text)


def run(r: R, words: tuple[str, ...]) -> None:
    def is_chosen(*names: str) -> bool:
        return not words or any(word in name for word in words for name in names)

    by_file = {"targets": neighbours.WORKLOADS + targets.WORKLOADS}
    for path in sorted(HERE.glob("targets_*.py")):
        by_file[path.stem] = import_module(f"benchmarks.{path.stem}").WORKLOADS
    targets.report([w for file in by_file for w in by_file[file] if is_chosen(file, w.name)], r)
    features = []
    for path in sorted(HERE.glob("features*.py")):
        rows = import_module(f"benchmarks.{path.stem}").FEATURES
        features += [each for each in rows if is_chosen("wide", path.stem, each.name)]
    wide.report(features, r)
    tables = {"start-up": startup, "memory": memory, "growth": growth, "machine": machine}
    for name, table in tables.items():
        if is_chosen(name):
            table.report()


def write_tables(printed: str) -> None:
    """Put each table in place of the one with the same header."""
    table = re.compile(r"^(\|.*\n)(?:\|.*\n)+", re.MULTILINE)
    by_header = {found[1]: found[0] for found in table.finditer(printed)}
    page = table.sub(lambda old: by_header.get(old[1], old[0]), PAGE.read_text("utf-8"))
    PAGE.write_text(page, "utf-8")


def main(rscript: str, rscript_for_kknn: str, *words: str) -> bool:
    warnings.simplefilter("ignore")
    with redirect_stdout(Transcript()) as transcript:
        run(R(rscript, rscript_for_kknn), words)
    if not words:
        write_tables(transcript.getvalue())
    return "**failed**" in transcript.getvalue()


sys.exit(main(*sys.argv[1:]))
