"""What the tests share: loopback servers, and the outside things that some tests need."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = Path(os.environ.get("SEARCHBENCH_SAMPLES") or ROOT.parent / "shared" / "samples")


def missing(what, fix):
    """Skip the test and say what to install; under `.ci/run`, fail it."""
    message = f"{what} is missing: {fix}"
    if os.environ.get("SEARCHBENCH_REQUIRE_ALL"):
        pytest.fail(message, pytrace=False)
    pytest.skip(message)


def sample(relative):
    """A file of real data that other people published, read in place and never committed."""
    path = SAMPLES / relative
    if not path.exists():
        missing(f"The sample {relative}", "set SEARCHBENCH_SAMPLES to the folder of samples")
    return path


def program(name, fix):
    """The path of a program on PATH."""
    return shutil.which(name) or missing(name, fix)


def need_local_judge():
    if not importlib.util.find_spec("transformers"):
        missing("The local judge", 'run `pip install -e ".[local]"`')
