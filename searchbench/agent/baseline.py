"""The demo's rule-based model."""

import httpx


async def respond(request: httpx.Request) -> httpx.Response:
    raise NotImplementedError
