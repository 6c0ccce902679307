"""Read a table of the settings as users type it, and word its mistakes."""

import difflib
from collections.abc import Collection, Iterable
from typing import Any

from pydantic import ValidationError

from searchbench.errors import UsageError

TABLE = "tool.searchbench"


def normalized(table: Any, where: str, known: Collection[str] | None = None) -> dict[str, Any]:
    """Return the table with normalized names (`Search-USD` is `search_usd`), refusing any not `known`."""
    if not isinstance(table, dict):
        raise setting_error(where, f"must be a table; start it with [{where}]")
    spelled: dict[str, Any] = {}
    for name, value in table.items():
        ours = name.lower() if known is None else name.lower().replace("-", "_")
        if ours in spelled:
            raise UsageError(f"{where}.{ours} is in pyproject.toml twice; keep one.")
        if known is not None and ours not in known:
            fix = suggest(ours, known) or f"use one of {', '.join(known)}"
            raise setting_error(f"{where}.{name}", f"is not a setting; {fix}")
        if known is not None and isinstance(value, bool):  # pydantic would take `true` for one dollar
            raise setting_error(f"{where}.{name}", "is not a switch; give it a value")
        spelled[ours] = value
    return spelled


def suggest(name: str, known: Iterable[str]) -> str | None:
    names = list(known)
    close = [other for other in names if other.startswith(f"{name}_") or name.startswith(f"{other}_")]
    close = close or difflib.get_close_matches(name, names, n=1, cutoff=0.65)
    return f"did you mean {' or '.join(close)}?" if close else None


def setting_error(where: str, problem: str) -> UsageError:
    return UsageError(f"{where} in pyproject.toml {problem}{'' if problem.endswith('?') else '.'}")


def invalid(table: str, error: ValidationError) -> UsageError:
    first = error.errors()[0]
    name = ".".join([table, *map(str, first["loc"])])
    if first["type"] == "missing":
        return UsageError(f"{name} is missing from pyproject.toml; add it.")
    return setting_error(name, f"is wrong; {first['msg'].replace('Input', 'it', 1)}")
