"""Limit the memory that request and response bodies take."""

import zlib
from collections.abc import AsyncGenerator

import httpx

from searchbench.files import dumps

ACCEPT_ENCODING = "gzip"
"""The only encoding to accept, since only zlib can bound its output while inflating."""


class BodyTooLarge(Exception):
    """The body passed its limit after decompression."""


async def read_body(response: httpx.Response, limit: int) -> bytes:
    """Return the decoded body of a streamed response, holding at most about `limit` bytes at a time."""
    return b"".join([chunk async for chunk in read_chunks(response, limit)])


async def read_chunks(response: httpx.Response, limit: int) -> AsyncGenerator[bytes]:
    """Yield the decoded body as it arrives, and raise BodyTooLarge once it passes `limit` bytes."""
    encoding = response.headers.get("content-encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "x-gzip", "deflate"):
        raise httpx.DecodingError(f"the reply is encoded as {encoding!r}, which was not asked for")
    inflater = None if encoding in ("", "identity") else zlib.decompressobj(zlib.MAX_WBITS | 32)
    size = 0
    async for chunk in response.aiter_raw():
        if inflater is not None and inflater.eof:
            break
        try:
            data = inflater.decompress(chunk, limit + 1 - size) if inflater else chunk
        except zlib.error as error:
            raise httpx.DecodingError(f"the reply's {encoding} data is damaged") from error
        if (size := size + len(data)) > limit:
            raise BodyTooLarge(f"the reply is larger than {limit / 1e6:g} MB")
        yield data


def compact_json(value: object) -> bytes:
    """Return JSON to keep in memory. It is a copy, as orjson's own buffer is up to 16 times the size."""
    return bytes(memoryview(dumps(value)))
