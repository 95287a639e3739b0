"""Run the R scripts. Either rewrite the reference files, or check that they have not drifted.

Usage: python regenerate.py RSCRIPT RSCRIPT_FOR_KKNN [--check]
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
FILES = ("tests/reference/values/*", "tests/data/*", "rlocal/datasets/files/*", "vignettes/*.json")
# The last digits of R's linear algebra depend on the processor. Anything more is drift.
ROUNDING = 1e-11


def generate(rscripts, root):
    commands = [[HERE / "export_data.R", HERE]]
    commands += [[HERE / "harness.R", script] for script in sorted(HERE.glob("scripts/*.R"))]
    commands += [[ROOT / "vignettes" / "porting_labs.R"]]
    environment = os.environ | {"LC_ALL": "C.UTF-8"}

    def run(command):
        rscript = rscripts[command[-1].stem == "kknn"]
        subprocess.run([rscript, "--vanilla", *command, root], check=True, env=environment)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(run, commands))


def differences(old, new, where):
    """Where two JSON values differ."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            yield from differences(old[key], new[key], f"{where}/{old.get('r_call', '')}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            yield from differences(*pair, where)
    elif isinstance(old, float) and isinstance(new, float):
        if not math.isclose(old, new, rel_tol=ROUNDING):
            yield f"{where}: {old!r} became {new!r}"
    elif old != new:
        yield f"{where}: {str(old)[:60]} became {str(new)[:60]}"


def contents(root):
    files = (path for pattern in FILES for path in root.glob(pattern))
    texts = {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in files}
    return {
        name: json.loads(text) if name.endswith(".json") else text for name, text in texts.items()
    }


def main(*arguments):
    rscripts, options = arguments[:2], arguments[2:]
    if "--check" not in options:
        return generate(rscripts, ROOT)
    with tempfile.TemporaryDirectory() as folder:
        generate(rscripts, Path(folder))
        committed, fresh = contents(ROOT), contents(Path(folder))
    drift = [
        line
        for name in sorted(committed | fresh)
        for line in differences(committed.get(name), fresh.get(name), name)
    ]
    print(*drift[:50], f"{len(fresh)} files regenerated with R, {len(drift)} differences", sep="\n")
    return 1 if drift else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
