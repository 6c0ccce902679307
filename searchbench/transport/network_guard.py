"""Block network access that bypasses the transport, such as a provider's own HTTP client."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from searchbench.errors import CassetteError

_LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname"}
_SENDS = {"socket.connect", "socket.sendto"}
_watchers: list[Callable[[CassetteError], None]] = []


@contextlib.contextmanager
def closed_network(on_attempt: Callable[[CassetteError], None]) -> Iterator[None]:
    """Block lookups and connections in all threads. Tell `on_attempt` too, as the error may be caught."""
    _install()
    _watchers.append(on_attempt)
    try:
        yield
    finally:
        _watchers.remove(on_attempt)


@cache
def _install() -> None:
    sys.addaudithook(_audit)  # it cannot be removed, so it does nothing while no one watches


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if _watchers and (event in _LOOKUPS or (event in _SENDS and isinstance(arguments[1], tuple))):
        host = arguments[0] if event in _LOOKUPS else arguments[1][0]
        name = host.decode() if isinstance(host, bytes) else host
        error = CassetteError(
            f"Replay sends nothing, but this case tried to reach {name} with a client of its own; "
            "make its requests with self.get and self.post, so that they are recorded."
        )
        for watcher in _watchers:
            watcher(error)
        raise error
