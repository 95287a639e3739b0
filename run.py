"""The project's commands. Each sets up what it needs under .envs/, using only the standard library.

Usage: python run.py COMMAND [ARGUMENTS]
"""

import configparser
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVS = ROOT / ".envs"
PYTEST = "-m", "pytest", "-q", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"


def _run(*command: str | Path, cwd: Path = ROOT) -> None:
    status = subprocess.run([str(word) for word in command], cwd=cwd, check=False).returncode
    if status:
        sys.exit(status)


def _python(folder: Path, *requirements: str) -> Path:
    """The Python of a virtual environment, brought up to date with `requirements`."""
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    stamp = folder / f"installed-{''.join(filter(str.isalpha, requirements[-1]))[-40:]}"
    wanted = (ROOT / "setup.cfg").read_text() + str((ROOT, requirements))
    if not (stamp.exists() and stamp.read_text() == wanted):
        print(f"Installing into {folder} ...", flush=True)
        venv.create(folder, with_pip=True)
        _run(python, "-m", "pip", "install", "--quiet", *requirements)
        stamp.write_text(wanted)
    return python


def _development(extras: str = "") -> Path:
    return _python(ENVS / "python", "--editable", f".[{extras}]" if extras else ".")


def _rscript(variant: str = "") -> Path:
    """R with the packages that the reference values come from. kknn needs an older R."""
    packages = ROOT / "tests" / "reference" / f"r-packages{variant}.txt"
    folder = ENVS / f"r{variant}"
    stamp = folder / packages.name
    if not (stamp.exists() and stamp.read_text() == packages.read_text()):
        if not shutil.which("micromamba"):
            sys.exit("R is installed with micromamba. Put micromamba on the PATH, and run again.")
        _run("micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", "-f", packages)
        shutil.copy(packages, stamp)
    return folder / "bin" / "Rscript"


def tour() -> None:
    """Run the five functions on bundled data, printing summaries and saving plots."""
    _run(_development(), "vignettes/tour.py")


def test(*arguments: str) -> None:
    """Run all but the slow tests. None needs R. Arguments go to pytest."""
    _run(_development("test"), *PYTEST, "-m", "not slow", *arguments)


def slow(*arguments: str) -> None:
    """Run the simulations, the sweeps over every function, and the tests on large data."""
    test("-m", "slow", *arguments)


def lint() -> None:
    """Run ruff on all code, and mypy on the package."""
    python = _development("lint")
    _run(python, "-m", "ruff", "check")
    _run(python, "-m", "ruff", "format", "--check")
    _run(python, "-m", "mypy", "rlocal")


def reference(*arguments: str) -> None:
    """Regenerate the reference values with R. With --check, fail if they have drifted."""
    _run(sys.executable, "tests/reference/regenerate.py", _rscript(), _rscript("-kknn"), *arguments)


def compare(*arguments: str) -> None:
    """Compare with live R on random problems. Pass --help for the options."""
    _run(_development("test"), "-m", "tests.comparison", _rscript(), _rscript("-kknn"), *arguments)


def sweep(*arguments: str) -> None:
    """Compare with live R on 200 real data sets. Pass --help for the options."""
    python = _development("test")
    _run(python, "-m", "tests.comparison.sweep", _rscript(), _rscript("-kknn"), *arguments)


def site() -> None:
    """Run the vignettes, and build them with the docs and the reference into build/site."""
    options = "--quiet", "--fail-on-warning", "--conf-dir", "docs", "--builder", "html"
    _run(_development("docs"), "-m", "sphinx", *options, ".", "build/site")


def parity() -> None:
    """Rewrite docs/parity.md from a run of the tests."""
    test("--write-parity", "--numprocesses=0", "--dist=no", "tests")


def benchmark(*arguments: str) -> None:
    """Time rlocal beside its peers, into docs/performance.md. Arguments print only some rows."""
    _run(_development("benchmark"), "-m", "benchmarks", _rscript(), _rscript("-kknn"), *arguments)


def coverage(*arguments: str) -> None:
    """Simulate how often intervals and bands hold, into docs/coverage.md. Arguments pick parts."""
    _run(_development("benchmark"), "-m", "benchmarks.coverage", *arguments)


def oldest(*arguments: str) -> None:
    """Run the tests on the lower bounds of the dependencies. This needs Python 3.11 or 3.12."""
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg")
    bounds = config["options"]["install_requires"].replace(">=", "==").split()
    bounds.append("pyarrow==16.1.0")  # the tests use it, and later ones refuse NumPy 1
    python = _python(ENVS / "oldest", *bounds, "--editable", ".[test]")
    _run(python, *PYTEST, *arguments)


def wheel() -> None:
    """Install the wheel, the sdist and a git URL outside the checkout, and run the tour."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _run(_development("test"), "-m", "build", "--outdir", folder)
        tour = shutil.copy(ROOT / "vignettes" / "tour.py", folder)
        # A repository of the files as they are now, committed or not.
        git = ("git", f"--git-dir={folder / 'repository'}", f"--work-tree={ROOT}")
        author = "-c", "user.name=rlocal", "-c", "user.email=", "-c", "commit.gpgsign=false"
        _run("git", "init", "--quiet", "--bare", folder / "repository")
        _run(*git, "add", "--all")
        _run(*git, *author, "commit", "--quiet", "--message", "Install")
        for source in (*folder.glob("rlocal-*"), f"git+{(folder / 'repository').as_uri()}"):
            python = _python(folder / "env", str(source))
            _run(python, tour, cwd=folder)
            _run(python, "-m", "pip", "uninstall", "--quiet", "--yes", "rlocal")


if __name__ == "__main__":
    checks = (test, slow, lint, reference, compare, sweep, oldest, wheel)
    commands = {f.__name__: f for f in (tour, *checks, site, parity, benchmark, coverage)}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__ + "".join(f"\n  {name:10} {f.__doc__}" for name, f in commands.items()))
    commands[sys.argv[1]](*sys.argv[2:])
