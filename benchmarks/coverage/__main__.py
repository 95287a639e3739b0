"""Rewrite docs/coverage.md, in which each module of this folder has a section.

Usage: python -m benchmarks.coverage [MODULE ...]
A module's `section()` returns its Markdown, starting with its heading.
"""

import sys
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent
PAGE = HERE.parent.parent / "docs" / "coverage.md"

for name in sys.argv[1:] or [path.stem for path in sorted(HERE.glob("[a-z]*.py"))]:
    heading, text = import_module(f"benchmarks.coverage.{name}").section().split("\n", 1)
    opening, *sections = PAGE.read_text("utf-8").split("\n## ")
    texts = dict(section.split("\n", 1) for section in sections)
    texts[heading.removeprefix("## ")] = text.rstrip() + "\n"
    PAGE.write_text("\n## ".join([opening, *map("\n".join, texts.items())]), "utf-8")
    print(heading, text, sep="\n", flush=True)
