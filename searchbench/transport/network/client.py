"""A case's httpx client, without the work and the memory that a recorded reply does not need."""

from typing import Any

import httpx


def make_client(transport: httpx.AsyncBaseTransport) -> httpx.AsyncClient:
    return _Client(
        transport=transport,
        trust_env=False,
        timeout=None,
        headers={"user-agent": "searchbench"},
        event_hooks={"response": [_unbind]},
    )


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        """A reply that has been through the transport has none, and looking for them is slow."""


class _Client(httpx.AsyncClient):
    cookies: Any = _NoCookies()


async def _unbind(response: httpx.Response) -> None:
    """httpx ties a response and its stream in a cycle, which keeps the request until a full collection."""
    response.stream = httpx.ByteStream(response.content)
