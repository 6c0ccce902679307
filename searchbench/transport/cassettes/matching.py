"""Compare requests whose bytes differ, and explain a cassette miss."""

import os
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any
from urllib.parse import parse_qs

from searchbench.files import loads
from searchbench.transport.calls import Request
from searchbench.transport.redaction import same_but_for_stand_ins


def same_meaning(a: Request, b: Request) -> bool:
    """Return whether requests differ only in white space, the order of fields, or a dummy API key."""
    parts = ((a.url.encode(), b.url.encode()), (a.body, b.body))
    if a.method == b.method and all(same_but_for_stand_ins(*pair) for pair in parts):
        return True
    return a.url.partition("?")[0] == b.url.partition("?")[0] and _fields(a) == _fields(b)


def explain(request: Request, unplayed: Sequence[Request]) -> str:
    """Name the first field in which the request differs from the nearest recorded one."""
    if not unplayed:
        return f"it has no more calls, and {request.method} {request.url} was asked for"
    asked = _fields(request)
    same_path = [other for other in unplayed if _fields(other)["url"] == asked["url"]]
    nearest = min((list(differences(_fields(other), asked)) for other in same_path or unplayed[:1]), key=len)
    path, old, new = nearest[0]
    return f"{path.lstrip('.')} was recorded as {_excerpt(old, new)} and is now {_excerpt(new, old)}"


def _fields(request: Request) -> dict[str, Any]:
    try:
        body = loads(request.body)
    except ValueError:
        body = request.body
    address, _, query = request.url.partition("?")
    parameters = parse_qs(query.partition("#")[0], keep_blank_values=True)
    return {"url": address, "method": request.method, "query": parameters, "body": body}


def differences(old: Any, new: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Yield the path and both values of each leaf that differs, with `...` for an absent one."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key, ...), new.get(key, ...), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        for index, (before, after) in enumerate(zip_longest(old, new, fillvalue=...)):
            yield from differences(before, after, f"{path}[{index}]")
    else:
        yield path, old, new


def _excerpt(value: Any, other: Any) -> str:
    if value is ...:
        return "absent"
    if not (isinstance(value, str) and isinstance(other, str)):
        return repr(value)[:80]
    start = max(0, len(os.path.commonprefix([value, other])) - 25)  # noqa: RUF071
    before, after = "..." if start else "", "..." if len(value) > start + 70 else ""
    return repr(before + value[start : start + 70] + after)
