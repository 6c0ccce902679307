"""Whether two requests are the same, and where they differ. Only a real miss pays for the second."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, Protocol
from urllib.parse import parse_qsl, urlsplit

from searchbench.files import loads
from searchbench.transport.redaction import same_but_for_stand_ins


class Request(Protocol):
    @property
    def method(self) -> str: ...
    @property
    def url(self) -> str: ...
    @property
    def body(self) -> bytes: ...


def same_bytes(a: Request, b: Request) -> bool:
    return a.body == b.body and a.url == b.url and a.method == b.method


def same_meaning(a: Request, b: Request) -> bool:
    """Equal but for white space and the order of keys or parameters, or for a stand-in for a key."""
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
    path, recorded, now = nearest[0]
    return (
        f"{path.lstrip('.')} was recorded as {_excerpt(recorded, now)} and is now {_excerpt(now, recorded)}"
    )


def _fields(request: Request) -> dict[str, Any]:
    try:
        body = loads(request.body)
    except ValueError:
        body = request.body
    address, _, _ = request.url.partition("?")
    query: dict[str, list[str]] = {}
    for name, value in parse_qsl(urlsplit("?" + request.url.partition("?")[2]).query, keep_blank_values=True):
        query.setdefault(name, []).append(value)
    return {"url": address, "method": request.method, "query": query, "body": body}


def differences(old: Any, new: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The path and both values of each leaf that differs, with `...` for an absent one."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key, ...), new.get(key, ...), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        for index in range(max(len(old), len(new))):
            pair = [items[index] if index < len(items) else ... for items in (old, new)]
            yield from differences(pair[0], pair[1], f"{path}[{index}]")
    else:
        yield path, old, new


def _excerpt(value: Any, other: Any) -> str:
    if value is ...:
        return "absent"
    if not (isinstance(value, str) and isinstance(other, str)):
        return repr(value)[:80]
    start = max(0, len(os.path.commonprefix([value, other])) - 25)  # noqa: RUF071
    return repr("..." * (start > 0) + value[start : start + 70] + "..." * (len(value) > start + 70))
