"""The built-in vendors' rows, their documented replies, and a guard against reaching a real one."""

import copy
import json
import os
import socket

import pytest

from searchbench.search.discovery import discover
from support import ROOT

KEY = "made-up-key-0123456789"
QUESTION = "What is the domain example.com reserved for?"
PAGE = "https://example.com/"
DOCUMENTED = ROOT / "cassettes" / "contract" / "documented"

CATALOG = discover([ROOT / "providers"])
ROWS = {key: row for key, row in CATALOG.rows.items() if row.provider not in ("controls", "local")}


def cassette(key):
    return json.loads((DOCUMENTED / f"{key}.json").read_text(encoding="utf-8"))


def documented(key, call=0):
    """A row's documented reply: 0 to its search or question, 1 to its fetch."""
    body = cassette(key)["interactions"][call]["response"]["body"]
    return body.get("json", body.get("string"))


def changed(reply, path, value=None, *, rename=None):
    """A copy with the field at a dotted path given another value, or another name."""
    reply = holder = copy.deepcopy(reply)
    *parents, last = [int(name) if name.isdigit() else name for name in path.split(".")]
    for name in parents:
        holder = holder[name]
    if rename:
        holder[rename] = holder.pop(last)
    else:
        holder[last] = value
    return reply


def keep_to_loopback(monkeypatch):
    """For a fixture: refuse any other host, and fail the test even if a library swallows the refusal."""
    refused = []

    def guard(owner, name, host_of):
        real = getattr(owner, name)

        def guarded(*args, **kwargs):
            if (host := host_of(*args, **kwargs)) not in ("127.0.0.1", b"127.0.0.1"):
                refused.append(host)
                raise OSError(f"a test may not reach {host!r}")
            return real(*args, **kwargs)

        monkeypatch.setattr(owner, name, guarded)

    guard(socket, "getaddrinfo", lambda host, *args, **kwargs: host)
    guard(socket.socket, "connect", lambda self, address: address[0])
    guard(socket.socket, "connect_ex", lambda self, address: address[0])
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)  # a proxy on loopback would pass the guard
    monkeypatch.setenv("no_proxy", "*")
    yield
    if refused:
        pytest.fail(f"the test tried to reach {refused}")
