"""The protocol version, which decides what models are sent and how their replies are read.

A cassette matches on the bytes of each request, and the reading of one reply decides the next request. So a
change to either is a new version, and a run keeps the version with which it began.

1. A reply must be bare JSON, and a refused request is a failure.
2. A reply is read through thinking, code fences and content parts, and a request is sent again without an
   option that the server refuses. The agent's prompts changed too; see `agent/prompts.py`.
3. The controls of `lookup` go through the judge, and its retrieval ranks by `hit_at_5`; see `Mode.former`.
4. Exa's hits keep a snippet under a row's own `contents`, and Tavily is not sent a query of `site:` alone.
"""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

LATEST = 4

_version = ContextVar("protocol", default=LATEST)


@contextlib.contextmanager
def using(version: int) -> Iterator[None]:
    """Apply a run's version inside the block.

    It is not an argument because `parse_answer` is public, and users' agents call it without one.
    """
    token = _version.set(version)
    try:
        yield
    finally:
        _version.reset(token)


def is_tolerant() -> bool:
    """Return whether the current case reads replies as version 2 does."""
    return current() >= 2


def current() -> int:
    """Return the version of the run to which the current case belongs."""
    return _version.get()
