"""The package as a user installs it, away from the checkout.

Nothing is downloaded: the build is not isolated, and each new environment borrows this one's dependencies.
"""

import math
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
from support import ROOT, program

OFFLINE = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")
SOURCES = ("searchbench", "benchmarks", "providers", "cassettes/demo", "cassettes/contract/documented")
FILES = ("pyproject.toml", "README.md", "LICENSE", "conftest.py", "pytest.ini", ".env.example", ".gitignore")
LITTER = (
    ".env",
    "cassettes/main/manifest.json",
    "cassettes/contract/live/exa_auto.json.zst",
    "cassettes/demo/.lock",
    "cassettes/demo/case.journal",
    "providers/__pycache__/exa.cpython-311.pyc",
    "reports/main/index.html",
)


def run(*command, cwd, status=0):
    ours = ("PYTHONPATH", "PYTEST_", "GIT_", "COLUMNS")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8", timeout=600)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def install(folder, requirement):
    """A new environment's folder of programs."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    # A folder that a .pth file names has its own .pth files ignored, and those are what lead to the checkout.
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = Path(paths["scripts"], "python")
    run(
        python,
        "-m",
        "pip",
        "install",
        *OFFLINE,
        "--no-compile",
        "--ignore-installed",
        requirement,
        cwd=folder,
    )
    imported = run(python, "-c", "import searchbench; print(searchbench.__file__)", cwd=folder)
    assert Path(imported.strip()).is_relative_to(folder)
    return python.parent


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A checkout that has been used."""
    folder = tmp_path_factory.mktemp("source")
    for name in SOURCES:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in FILES:
        shutil.copy(ROOT / name, folder)
    for name in LITTER:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=source)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def programs(wheel, tmp_path_factory):
    return install(tmp_path_factory.mktemp("venv"), wheel)


@pytest.fixture(scope="module")
def made(programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    run(programs / "searchbench", "init", "x", cwd=folder)
    return folder / "x"


def test_the_wheel_has_one_package_and_nothing_of_the_builders(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()

    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"searchbench"}
    assert "searchbench/_suite/cassettes/contract/documented/brave.json" in names
    assert [name for name in names if name.endswith(LITTER)] == []


def test_from_a_wheel_init_and_pytest_print_the_demos_boards(programs, made):
    output = run(programs / "python", "-m", "pytest", cwd=made)

    assert "replaying the run demo" in output
    for board in ("companies / demo-companies / search_only", "search_and_fetch", "lookup /", "answers /"):
        assert board in output
    assert output.count("is not a language model") == 2
    ending = output[output.index("searchbench: demo") :].splitlines()
    assert sum(math.ceil(len(line) / 80) or 1 for line in ending) <= 24, "it must fit one screen"
    assert "warning" not in output
    assert (made / "reports/demo/index.html").is_file()


def test_from_a_git_url_too_and_the_suite_pins_that_commit(source, tmp_path):
    git = (program("git", "install git"), "-c", "user.name=A", "-c", "user.email=a@example.invalid")
    for command in (("init",), ("add", "."), ("commit", "--message", "All")):
        run(*git, *command, cwd=source)
    programs = install(tmp_path / "venv", f"git+{source.as_uri()}")

    run(programs / "searchbench", "init", "x", cwd=tmp_path)
    output = run(
        programs / "python", "-m", "pytest", "-m", "companies", "--query-limit=2", cwd=tmp_path / "x"
    )

    assert "companies / demo-companies / search_only" in output
    (needed,) = tomllib.loads((tmp_path / "x/pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    assert needed.endswith(f"{source.name}@{run(*git, 'rev-parse', 'HEAD', cwd=source).strip()}")
    again = ("install", "--dry-run", "--ignore-installed", *OFFLINE, needed)
    run(programs / "python", "-m", "pip", *again, cwd=tmp_path)


def test_another_projects_pytest_run_is_unchanged(programs, tmp_path):
    (tmp_path / "conftest.py").write_text(
        "def pytest_addoption(parser):\n    parser.addoption('--dataset')\n    parser.addoption('--run')\n"
    )
    (tmp_path / "test_theirs.py").write_text(
        "import sys\n"
        "def test_it(request):\n"
        "    print(request.fixturenames, request.config.getini('markers'), request.config.option.run)\n"
        "    print(sorted(name for name in sys.modules if name.startswith(('httpx', 'pydantic'))))\n"
    )
    command = (programs / "python", "-m", "pytest", "-s", "--dataset", "conftest.py", "--run", "1")

    installed, blocked = (run(*command, *more, cwd=tmp_path) for more in ((), ("-p", "no:searchbench-stray")))

    assert "1 passed" in installed
    assert installed.rpartition("1 passed")[0].rstrip("= ") == blocked.rpartition("1 passed")[0].rstrip("= ")


@pytest.mark.parametrize("beside", ["nothing", "another suite"])
def test_a_dataset_outside_the_suite_is_answered_with_the_form_that_works(programs, made, tmp_path, beside):
    (outside := tmp_path / "x.csv").write_text("question,answer\nWho runs 3i?,Simon Borrows\n")
    if beside == "another suite":
        shutil.copy(made / "pytest.ini", tmp_path)

    output = run(programs / "python", "-m", "pytest", "--dataset", outside, "--plan", cwd=made, status=4)

    assert output.strip().endswith(f"; write --dataset={outside}")


def test_that_form_works_and_a_dataset_inside_the_suite_needs_none(programs, made, tmp_path):
    for path in (tmp_path / "far.csv", made / "near.csv"):
        path.write_text("question,answer\nWho runs 3i?,Simon Borrows\n")
    flags = (f"--dataset={tmp_path / 'far.csv'}", "--dataset", "near.csv", "--plan")

    output = run(programs / "python", "-m", "pytest", *flags, cwd=made)

    assert "d1: far" in output
    assert "d2: near" in output
