"""Let xdist's workers use the controller's coordinator, over the connection that xdist already has to each.

So workers share one cap and one pace, and need no folder in common: every recording is read and written by
the controller, a call at a time.
"""

import asyncio
import contextlib
import inspect
import itertools
import threading
from collections.abc import Callable, Coroutine
from typing import Any

from searchbench import errors
from searchbench.transport.coordinator import Coordinator

_COROUTINES = inspect.getmembers(Coordinator, inspect.iscoroutinefunction)
_METHODS = {name for name, _ in _COROUTINES if not name.startswith("_")}
_CLOSED = "closed"
_GONE = (errors.Unfinished.__name__, "the controller has gone; run again to go on")


class Host:
    """The controller's end. xdist keeps its main thread, so the coordinator gets a thread of its own."""

    def __init__(self, coordinator: Coordinator) -> None:
        self._coordinator = coordinator
        self._channels: list[Any] = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="searchbench", daemon=True)
        self._thread.start()

    def serve(self, channel: Any) -> None:
        tasks: set[asyncio.Task[None]] = set()

        def receive(message: Any) -> None:
            if message == _CLOSED:  # the worker is gone, and must not be given what it was waiting for
                for task in tasks:
                    task.cancel()
            else:
                tasks.add(task := self._loop.create_task(self._answer(channel, *message)))
                task.add_done_callback(tasks.discard)

        self._channels.append(channel)
        channel.setcallback(lambda message: self.call(lambda: receive(message)), endmarker=_CLOSED)

    def call(self, function: Callable[[], object]) -> None:
        """Run a function on the coordinator's thread."""
        with contextlib.suppress(RuntimeError):  # the loop has been closed
            self._loop.call_soon_threadsafe(function)

    def close(self) -> None:
        async def cancel_all() -> None:
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._loop.shutdown_default_executor()

        for channel in self._channels:  # after Ctrl-C, this tells the workers to stop
            with contextlib.suppress(OSError):
                channel.close()
        asyncio.run_coroutine_threadsafe(cancel_all(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _answer(self, channel: Any, number: int, method: str, arguments: tuple[Any, ...]) -> None:
        reply: tuple[int, str | None, object]
        try:
            assert method in _METHODS
            reply = (number, None, await getattr(self._coordinator, method)(*arguments))
        except Exception as error:
            reply = (number, type(error).__name__, str(error))
        with contextlib.suppress(OSError):  # the worker is gone
            channel.send(reply)


class Proxy:
    """A worker's end: it has the coordinator's async methods."""

    def __init__(self, channel: Any, on_close: Callable[[], None] | None = None) -> None:
        self._channel = channel
        self._on_close = on_close
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[tuple[str | None, Any]]] = {}
        channel.setcallback(self._receive, endmarker=_CLOSED)

    def __getattr__(self, method: str) -> Callable[..., Coroutine[Any, Any, Any]]:
        if method not in _METHODS:
            raise AttributeError(method)
        return lambda *arguments: self._call(method, arguments)

    async def _call(self, method: str, arguments: tuple[Any, ...]) -> Any:
        number = next(self._numbers)
        future = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            self._channel.send((number, method, arguments))
            error, value = await future
        except OSError:
            error, value = _GONE
        finally:
            del self._waiting[number]
        if error:
            raise getattr(errors, error, RuntimeError)(value)
        return value

    def _receive(self, message: Any) -> None:
        """Handle a reply, or the end of the channel. This runs on execnet's thread."""
        if message != _CLOSED:
            self._deliver(message[0], message[1:])
            return
        if self._on_close:
            self._on_close()
        for number in list(self._waiting):
            self._deliver(number, _GONE)

    def _deliver(self, number: int, reply: object) -> None:
        if future := self._waiting.get(number):
            with contextlib.suppress(RuntimeError):  # the loop has been closed
                future.get_loop().call_soon_threadsafe(_resolve, future, reply)


def _resolve(future: asyncio.Future[Any], reply: object) -> None:
    if not future.done():
        future.set_result(reply)
