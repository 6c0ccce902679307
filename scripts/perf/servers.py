"""The model and the search API, on loopback in a process of their own.

They speak just enough HTTP, straight on asyncio, so as to take far less CPU than any client that they serve.
"""

import asyncio
import contextlib
import gc
import multiprocessing
import time
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, cast

import orjson

from scripts.perf import content

HELD = "held_ms"
"""In each reply: the server's own time, from the request's last byte until it sends the reply."""

_KEY = "made-up-key-Qm7Zx2Lp9Vd4Rt8K"
_HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"


@dataclass
class Tally:
    """What the servers saw, by which a client is known to have done the whole of the work."""

    turns: int = 0
    searches: int = 0
    sent_to_model: int = 0
    """Bytes."""
    in_flight: int = 0
    """Cases between their first request and their last reply."""
    most_in_flight: int = 0


class Servers:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        model, search = (f"http://127.0.0.1:{port}" for port in pipe.recv())
        self.env = {
            "OPENAI_BASE_URL": f"{model}/v1",
            "OPENAI_API_KEY": f"sk-{_KEY}",
            "ACME_BASE_URL": search,
            "ACME_API_KEY": f"acme-{_KEY}",
        }

    def tally(self) -> Tally:
        """Since the last time that it was asked for."""
        self._pipe.send(None)
        return cast(Tally, self._pipe.recv())


@contextlib.contextmanager
def running(*, slow: bool = False) -> Iterator[Servers]:
    """Slow servers take 1 to 3 s over each call; the others answer at once."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_main, args=(theirs, slow), daemon=True)
    process.start()
    theirs.close()
    try:
        yield Servers(ours)
    finally:
        process.terminate()
        process.join()


def _main(pipe: Connection, slow: bool) -> None:
    content.question(0)  # makes the corpus
    gc.freeze()
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        asyncio.run(_serve(pipe, slow))


async def _serve(pipe: Connection, slow: bool) -> None:
    tally = Tally()
    loop = asyncio.get_running_loop()

    async def listen() -> int:
        server = await loop.create_server(lambda: _Connection(tally, slow), "127.0.0.1", 0, backlog=2048)
        return int(server.sockets[0].getsockname()[1])

    pipe.send((await listen(), await listen()))
    while True:
        await asyncio.to_thread(pipe.recv)
        pipe.send(tally)
        tally = Tally()


class _Connection(asyncio.Protocol):
    _transport: asyncio.Transport

    def __init__(self, tally: Tally, slow: bool) -> None:
        self._tally = tally
        self._slow = slow
        self._received = bytearray()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._received += data
        if (end := self._received.find(b"\r\n\r\n")) < 0:
            return
        head = self._received[:end].lower()
        if len(self._received) - end - 4 >= int(head.partition(b"content-length:")[2].split()[0]):
            body = bytes(self._received[end + 4 :])
            self._received.clear()
            self._answer(head.split()[1].decode(), body)

    def _answer(self, path: str, body: bytes) -> None:
        arrived, tally, request = time.monotonic(), self._tally, orjson.loads(body)
        if path == "/search":
            tally.searches += 1
            turn, call = 0, request["query"]
            reply = content.search_reply(call, request["index"])
        else:
            tally.turns += 1
            tally.sent_to_model += len(body)
            number, turn = _place(request["input"])
            reply, call = content.model_reply(number, turn, body), f"{number} {turn}"
        tally.in_flight += turn == 1
        tally.most_in_flight = max(tally.most_in_flight, tally.in_flight)

        def send() -> None:
            tally.in_flight -= turn == content.TURNS
            data = orjson.dumps(reply | {HELD: round(1000 * (time.monotonic() - arrived), 3)})
            self._transport.write(_HEAD % len(data) + data)

        asyncio.get_running_loop().call_at(arrived + (content.wait(call) if self._slow else 0), send)


def _place(items: list[dict[str, Any]]) -> tuple[int, int]:
    """The number of a conversation's question, and the turn that it has come to."""
    asked = next(item["content"] for item in items if item.get("role") == "user")
    results = sum(item.get("type") == "function_call_output" for item in items)
    number = content.number_in(asked if isinstance(asked, str) else asked[0]["text"])
    return number, results // content.SEARCHES_A_TURN + 1
