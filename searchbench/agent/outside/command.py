"""An agent that is a command: the question on standard input, and the answer on standard output."""

import asyncio
import contextlib
import os
import re
import shlex
import shutil
import signal
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass

from searchbench.agent.outside.gateway import MCP_URL, Gateway
from searchbench.agent.transcript import Form, Transcript, read_answer
from searchbench.environment import PLACEHOLDER
from searchbench.errors import Unfinished, UsageError
from searchbench.models.text import json_in, without_thinking
from searchbench.search.adapter import Adapter
from searchbench.transport.recording import RecordingTransport
from searchbench.transport.redaction import scrub

DEFAULT_TIMEOUT = 600.0
MAX_OUTPUT_BYTES = 1_000_000

_KEY_NAME = "(?:key|token|secret|password)"
_TYPED_KEYS = (
    re.compile(rf"(\s-[\w-]*{_KEY_NAME} +|{_KEY_NAME}=)(\S+)", re.IGNORECASE),
    # A header or JSON. The length tells a key from a word in a prompt.
    re.compile(rf"({_KEY_NAME}\W{{0,2}}:\W{{0,3}}|\b(?:Bearer|Basic) )([\w.~+/=-]{{16,}})", re.IGNORECASE),
    re.compile(r"(://[^\s:/@]*:)([^\s/]+)(?=@)"),
)
"""Each matches what stands before a key in a command, and the key."""
_MCP_URL_IN_COMMAND = re.compile(rf"\$(?:{MCP_URL}\b|\{{{MCP_URL}\}})")
_POLL_SECONDS = 0.02
_STDERR_BYTES, _QUOTED_CHARS = 8_000, 300


def split(command: str) -> list[str]:
    """Return the command's words, or raise UsageError if it could not be started. No shell is involved."""
    try:
        words = shlex.split(command, posix=os.name != "nt")
    except ValueError as error:
        raise UsageError(f"--agent cannot be split into words ({error}); check its quotes.") from None
    if not words or not shutil.which(words[0]):
        raise UsageError(
            f"--agent starts with {words[0] if words else 'nothing'}, which is not a program; "
            'give a command such as --agent "python my_agent.py".'
        )
    if operator := next((word for word in words if word in ("|", "||", "&&", ";", "<", ">", "2>")), None):
        raise UsageError(f"--agent runs no shell, so it cannot use `{operator}`; write sh -c '...' for that.")
    return words


def without_keys(command: str, secrets: Collection[str]) -> str:
    """Return the command as a run records it."""
    for pattern in _TYPED_KEYS:
        command = pattern.sub(rf"\1{PLACEHOLDER}", command.strip())
    return scrub(command, secrets)


@dataclass(frozen=True, kw_only=True)
class CommandAgent:
    command: str
    timeout: float
    admit: Callable[[], Awaitable[None]]
    """Raises Unfinished if the agent or its row has been stopped."""
    gateway: Gateway
    transport: RecordingTransport
    secrets: Collection[str]

    async def run(self, question: str, adapter: Adapter, *, answer: type[Form]) -> Transcript[Form]:
        await self.admit()
        loop, env = asyncio.get_running_loop(), self.gateway.environment()
        words = [_MCP_URL_IN_COMMAND.sub(env[MCP_URL], word) for word in split(self.command)]
        try:
            process, output = await loop.subprocess_exec(_Output, *words, env=env, start_new_session=True)
        except OSError as error:
            raise Unfinished(f"the agent could not be started ({error.strerror}); check --agent") from None
        try:
            stdin = process.get_pipe_transport(0)
            assert isinstance(stdin, asyncio.WriteTransport)
            stdin.write(question.encode(errors="replace") + b"\n")
            stdin.close()
            failure = await self._wait(process, output)
        finally:
            _kill(process)
            await asyncio.wait([output.ended], timeout=1)  # for the last of its output
            process.close()
        text = scrub(output.stdout.decode("utf-8-sig", errors="replace"), self.secrets).strip()
        if output.too_long:
            failure = "agent_output_too_long", f"wrote more than {MAX_OUTPUT_BYTES // 10**6} MB of output"
        if failure:
            # A program that fails often prints its arguments.
            typed = {key.strip("\"'") for pattern in _TYPED_KEYS for _, key in pattern.findall(self.command)}
            text = scrub(text[:_STDERR_BYTES], typed)
            lines = scrub(output.stderr.decode(errors="replace"), {*self.secrets, *typed}).splitlines()
            said = " ".join(line for line in lines if line[:1].strip())  # a stack's frames are indented
            quoted = f": {said[-_QUOTED_CHARS:]}" if said else ""
            return Transcript.failed(failure[0], f"the agent {failure[1]}{quoted}", text)
        await self.gateway.close()
        if adapter.searches and not any(search.ok for search in adapter.searches):
            error_text = f"no search succeeded: {adapter.searches[0].error}"
            return Transcript.failed("no_search_succeeded", error_text, text)
        return _read(text, answer)

    async def _wait(self, process: asyncio.SubprocessTransport, output: "_Output") -> tuple[str, str] | None:
        """Wait for the process to end, and return the cause and the words of its failure, if it failed.

        The timeout counts the agent's own time and its calls, but no wait for the cap or a rate limit.
        """
        loop, own_seconds = asyncio.get_running_loop(), 0.0
        while (status := process.get_returncode()) is None and not output.too_long:
            self.transport.check()
            if own_seconds + self.transport.elapsed_ms / 1000 > self.timeout:
                return "agent_timed_out", f"gave no answer within --agent-timeout, {self.timeout:g} s"
            before = loop.time()
            await asyncio.sleep(_POLL_SECONDS)
            if not self.gateway.busy:
                own_seconds += min(loop.time() - before, 1)  # a longer gap is a pause of this process
        if status and status < 0:
            return "agent_crashed", f"was ended by the signal {signal.strsignal(-status)}"
        return ("agent_crashed", f"exited with status {status}") if status else None


class _Output(asyncio.SubprocessProtocol):
    """Keeps the start of standard output and the end of standard error."""

    def __init__(self) -> None:
        self.stdout = self.stderr = b""
        self.too_long = False
        self.ended = asyncio.get_running_loop().create_future()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 2:
            self.stderr = (self.stderr + data)[-_STDERR_BYTES:]
        elif not self.too_long:
            self.stdout += data
            self.too_long = len(self.stdout) > MAX_OUTPUT_BYTES

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended.set_result(None)


def _kill(process: asyncio.SubprocessTransport) -> None:
    """End the process, and any that it started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.get_pid(), signal.SIGKILL)
        else:
            process.kill()


def _read(text: str, form: type[Form]) -> Transcript[Form]:
    """Read the answer's JSON, or else plain text. Broken JSON is an error, and not an odd answer."""
    if (found := json_in(text)).lstrip().startswith("{") and form.is_meant_by(found):
        return read_answer(found, form, text=text)
    return Transcript(answer=form.from_text(without_thinking(text)), text=text)
