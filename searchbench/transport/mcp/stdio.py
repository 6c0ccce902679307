"""A server that is a command.

Each call has a process to itself. So a crash or a hang ends only the call that caused it, and no call's
latency includes the wait behind another at a server that answers one at a time.
"""

import asyncio
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from searchbench.formatting import printable
from searchbench.transport.calls import Fault, describe
from searchbench.transport.mcp.messages import Message, NoSession, Prepare, Unusable, handshake, reply_of
from searchbench.transport.mcp.process import Exited, Process
from searchbench.transport.network.body import BodyTooLarge
from searchbench.transport.network.sender import Network, Sent
from searchbench.transport.network.stopwatch import Stopwatch
from searchbench.transport.policy import RequestPolicy
from searchbench.transport.redaction import scrub

MOST_PROCESSES = 4
STARTUP_SECONDS = 30
"""What a starting process gets beyond the row's timeout, since `npx` may first download it."""

_QUOTED_CHARS = 300
_ADDRESS = re.compile(r"://(?:[^\s/]*@)?([\w.:-]+)[^\s'\"]*")
_INHERITED = re.compile(
    r"HOME|LOGNAME|PATH|SHELL|TERM|USER|LANG|TMPDIR|TZ|VIRTUAL_ENV|PYTHONPATH|\w+_PROXY|SSL_CERT_\w+"
    r"|NODE_EXTRA_CA_CERTS|(LC|XDG|NPM_CONFIG|UV|PIP|DOCKER)_\w+"
    r"|(LOCAL)?APPDATA|COMSPEC|PATHEXT|PROGRAMFILES|SYSTEM(DRIVE|ROOT)|TEMP|USER(NAME|PROFILE)",
    re.IGNORECASE,
)
"""The variables that a launcher needs. Other vendors' keys are none of a server's business."""


def find_program(name: str, folder: Path, env: Mapping[str, str]) -> str | None:
    """Return the program that a command's first word names. A relative path starts at `folder`."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - it leaves an unknown user's `~` alone
    is_path = path.name != name
    return shutil.which(str(folder.absolute() / path) if is_path else name, path=env.get("PATH"))


class StdioServer:
    def __init__(self, command: Sequence[str], env: Mapping[str, str], folder: Path) -> None:
        self._command = command
        self._env = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)} | {
            **env
        }
        self._folder = folder
        self._slots = asyncio.Semaphore(MOST_PROCESSES)
        self._starting = asyncio.Lock()
        self._running: set[Process] = set()
        self._idle: list[Process] = []
        self._unusable: Unusable | None = None

    async def call(self, prepare: Prepare, network: Network, policy: RequestPolicy) -> Sent:
        process, is_reusable = await self._take(network, policy), False
        try:
            sent = await _send(process, network, policy, await prepare(process.tools))
            is_reusable = sent.reply is not None
            return sent
        finally:
            try:
                if is_reusable:
                    self._idle.append(process)
                else:
                    await self._end(process)
            finally:
                self._slots.release()

    async def aclose(self) -> None:
        await asyncio.gather(*map(self._end, list(self._running)))

    async def _take(self, network: Network, policy: RequestPolicy) -> Process:
        """Acquire a slot and return a free process. A slot in which none can start is given up for good."""
        while True:
            await self._slots.acquire()
            try:
                if process := await self._reuse() or await self._start_unless_idle(network, policy):
                    return process
            except BaseException:
                self._slots.release()
                raise

    async def _reuse(self) -> Process | None:
        while self._idle:
            if not (process := self._idle.pop()).failure:
                return process
            await self._end(process)
        return None

    async def _start_unless_idle(self, network: Network, policy: RequestPolicy) -> Process | None:
        """Return None if the server runs already and cannot run twice, as when it locks a file."""
        async with self._starting:
            if self._unusable:
                raise self._unusable
            is_first = not self._running
            try:
                return await self._reuse() or await self._start(network, policy)
            except Unusable as error:
                if is_first:
                    self._unusable = error
                    raise
                return None

    async def _start(self, network: Network, policy: RequestPolicy) -> Process:
        name, *arguments = self._command
        try:
            _, process = await asyncio.get_running_loop().subprocess_exec(
                Process,
                find_program(name, self._folder, self._env) or name,
                *(os.path.expanduser(word) for word in arguments),  # noqa: PTH111
                env=self._env,
                cwd=self._folder,
                start_new_session=True,
            )
        except OSError as error:
            raise Unusable(f"could not start {name} ({error.strerror}); check its `mcp` command") from None
        self._running.add(process)
        try:
            patient = replace(policy, timeout=policy.timeout + STARTUP_SECONDS)
            process.tools = await handshake(partial(_send, process, network, patient))
        except NoSession as failure:
            await self._end(process)
            why = describe(failure.sent.reply) if failure.sent.reply else failure.sent.error
            raise Unusable(f"could not start its server ({why}); check its `mcp` command and `env`") from None
        except BaseException:
            await self._end(process)
            raise
        return process

    async def _end(self, process: Process) -> None:
        await process.aclose()
        self._running.discard(process)


async def _send(process: Process, network: Network, policy: RequestPolicy, message: Message) -> Sent:
    if "id" not in message:
        process.write(message)
        return Sent(latency_ms=0)
    watch = Stopwatch(policy.timeout)
    try:
        async with watch.running():
            response = await process.ask(message)
    except TimeoutError as error:
        return network.failed(error, watch, policy, proxied=False)
    except (Exited, BodyTooLarge) as error:
        fault = Fault.TRANSIENT if isinstance(error, Exited) else Fault.CHANGED_SCHEMA
        return Sent(
            latency_ms=watch.ms, error=f"the server {error}{_last_words(process, network)}", fault=fault
        )
    return Sent(latency_ms=watch.ms, reply=reply_of(response, message, network.secrets))


def _last_words(process: Process, network: Network) -> str:
    text = scrub(process.stderr.decode(errors="replace"), network.secrets)
    # A bridge such as mcp-remote prints its server's address, and any part but the host may be a key.
    lines = _ADDRESS.sub(r"://\1", text).splitlines()
    said = printable(" ".join(line for line in lines if line[:1].strip()))  # a stack's frames are indented
    return f": {said[-_QUOTED_CHARS:]}" if said else ""
