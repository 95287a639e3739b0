import ast
import inspect
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import rlocal as rl

PACKAGE = Path(rl.__file__).parent
MODULES = sorted(path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py")
# A part imports only from the lines above its own.
LAYERS = [
    ["_support"],
    ["_engine"],
    ["frames"],
    ["random", "datasets", "losses", "distances", "plots"],
    ["models"],
    ["bandwidths"],
    ["densities", "regression"],
    ["neighbors"],
    ["classification"],
    ["resampling"],
    ["evaluation"],
    ["ports"],
    ["sklearn"],
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}

# NamedTuple's methods, and what Python and statsmodels offer under no other name.
OF_LIBRARIES = {
    *("_asdict", "_fields", "_replace", "_make", "_getframe"),
    *("_get_init_kwds", "_transform_predict_exog"),
}


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


each_module = pytest.mark.parametrize("path", MODULES, ids=lambda p: str(p.relative_to(PACKAGE)))


@each_module
def test_imports_run_one_way(path):
    # The package itself is imported for its version.
    parts = {name[1] for name in imports(path) if name[0] == "rlocal" and name[1:]}
    assert not {part for part in parts - {part_of(path)} if HEIGHT[part] >= HEIGHT[part_of(path)]}


@each_module
def test_no_module_reads_anothers_private_attributes(path):
    defined, read = set(), set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.FunctionDef):
            defined.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            defined.add(node.id)
        elif isinstance(node, ast.Attribute):
            (defined if isinstance(node.ctx, ast.Store) else read).add(node.attr)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("rlocal"):
            read.update(alias.name for alias in node.names)
    assert not {name for name in read - defined - OF_LIBRARIES if re.match("_[^_]", name)}


@each_module
def test_only_the_ports_word_departures_from_r(path):
    if part_of(path) not in ("ports", "_support") and path != PACKAGE / "models" / "result.py":
        assert not re.findall(r"(?i)departure|warn_differs", path.read_text("utf-8"))


def test_numba_and_patsy_each_have_one_home():
    def importers(library):
        return [path for path in MODULES if any(name[0] == library for name in imports(path))]

    assert {path.parent for path in importers("numba")} == {PACKAGE / "_engine" / "loops"}
    assert importers("patsy") == [PACKAGE / "frames" / "formula" / "terms.py"]


def test_no_module_is_named_like_an_exported_function():
    assert not {*HEIGHT, *(path.stem for path in MODULES)} & set(rl.__all__)


def test_slow_libraries_load_on_first_use():
    code = "import sys; from rlocal import *; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "matplotlib", "statsmodels", "scipy", "patsy"} & set(loaded)


@pytest.mark.parametrize("name", [name for name in rl.__all__ if name[0].islower()])
def test_a_public_function_shows_its_arguments_its_r_equivalent_and_an_example(name):
    function = getattr(rl, name)
    assert "args" not in inspect.signature(function).parameters
    assert "R's" in function.__doc__
    assert f"rl.{name}(" in function.__doc__.partition("Examples")[2]


def test_a_finding_is_worded_before_its_port_is_used():
    code = "from rlocal.regression.kernel_cv import IsolatedRows; print(IsolatedRows(3))"
    assert "3 rows" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_no_modules_import_each_other_as_they_load():
    """Any public name can be the first that is used, so no order may be relied on."""
    needs = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): {
            name
            for node in ast.parse(path.read_text("utf-8")).body
            if isinstance(node, ast.ImportFrom)
            for name in (node.module, *(f"{node.module}.{each.name}" for each in node.names))
        }
        for path in MODULES
    }
    assert set(TopologicalSorter(needs).static_order()) >= needs.keys()
