"""Having R solve a family's problems, and writing the counts."""

import json
import os
import subprocess
from pathlib import Path

from tests.reference.cases import Case

HERE = Path(__file__).parent
DOCS = HERE.parent.parent / "docs"
FAULT = "Faults"


def solved_by_r(rscript, family, first, count, functions):
    """Each problem of a family, as its function's name, its number and its case."""
    command = [rscript, "--vanilla", HERE / "harness.R", family, str(first), str(count), *functions]
    printed = subprocess.check_output(command, env=os.environ | {"LC_ALL": "C.UTF-8"})
    for line in map(json.loads, printed.splitlines()):
        yield line["name"], line["number"], Case(line["case"], line["inputs"] or {})


def as_markdown(table):
    rows = [["Function", *table], ["---"] * (table.shape[1] + 1)]
    rows += [[name, *map(str, row)] for name, row in table.iterrows()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def write_section(page, heading, text):
    """Replace all that follows a heading."""
    before = page.read_text("utf-8").partition(f"{heading}\n")[0]
    page.write_text(f"{before}{heading}\n\n{text}", "utf-8")
