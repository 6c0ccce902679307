"""Importing a file of the user's suite: a provider or a benchmark."""

import importlib.machinery
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType

from pydantic import ValidationError

from searchbench.errors import UsageError
from searchbench.files import digest


def import_file(name: str, path: Path) -> ModuleType:
    """Import the file as a module of this name, or raise UsageError with the line that failed."""
    # In a private package, so that providers/openai.py shadows nothing and `from ._helper import x` works.
    package = importlib.machinery.ModuleSpec(f"_searchbench_suite_{digest(str(path.parent))}", None)
    package.submodule_search_locations = [str(path.parent)]
    sys.modules.setdefault(package.name, importlib.util.module_from_spec(package))
    spec = importlib.util.spec_from_file_location(f"{package.name}.{name}", path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        where = f"{path}, line {lines[-1]}," if lines else str(path)
        if isinstance(error, ModuleNotFoundError) and (error.name or "").startswith(f"{package.name}."):
            helper = str(error.name).rpartition(".")[2]
            raise UsageError(f"{where} imports {helper}.py, which is not in its folder; add it.") from None
        raise UsageError(f"{where} could not be loaded ({describe_error(error)}); fix that file.") from None
    return module


def describe_error(error: BaseException) -> str:
    """Return an exception from the user's code as one short line."""
    if isinstance(error, ValidationError):  # its own text quotes the value, which may be a key
        first = error.errors()[0]
        return f"{'.'.join([error.title, *map(str, first['loc'])])}: {first['msg']}"
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
