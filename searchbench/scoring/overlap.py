"""The demo's lexical judge."""

import httpx


async def respond(request: httpx.Request) -> httpx.Response:
    raise NotImplementedError
