"""One case's gateway: the search, the fetch and the models, as an outside agent reaches them."""

import asyncio
import contextvars
import os
import re
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from searchbench import mcp_server
from searchbench.agent.answers import AnswerForm
from searchbench.agent.outside import model_proxy
from searchbench.agent.outside.listener import HttpRequest, HttpResponse, Listener, refusal
from searchbench.agent.settings import AgentSettings
from searchbench.agent.tools import Toolbox
from searchbench.errors import Halt, Unfinished
from searchbench.files import dumps
from searchbench.models.apis.base import Json, ToolCall
from searchbench.search.adapter import Adapter
from searchbench.transport.recording import RecordingTransport
from searchbench.transport.redaction import redact

MCP_URL = "SEARCHBENCH_MCP_URL"

_TOOLS = {"/search": "web_search", "/fetch": "web_fetch"}
_BASE_URLS = {
    "/openai/v1": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "/anthropic": ("ANTHROPIC_BASE_URL",),
    "/gemini": ("GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL"),
}
_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY")
_SECRET_NAMES = ("_KEY", "_TOKEN", "_SECRET", "_HEADERS")
_LOCAL_ORIGIN = re.compile(r"https?://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_BLOCKED = (
    "the agent fixture blocks the event loop while it waits for the gateway; "
    "use an async client or subprocess, or call it through asyncio.to_thread"
)
_NOTICEABLE_WAIT = 0.5
_GAVE_UP = (
    "the agent gave up on a call while that waited for the network, a rate limit or the cap, which is no "
    "fault of the row's; take the timeout off the agent's calls, and run again"
)


@dataclass(eq=False, repr=False)
class Gateway:
    listener: Listener
    transport: RecordingTransport
    settings: AgentSettings
    _: KW_ONLY
    find_model: model_proxy.FindModel
    model: str
    secrets: Collection[str]

    _loop_timeout = 15
    """Seconds that a request waits for the event loop. The first timeout shortens it for all gateways."""

    def __post_init__(self) -> None:
        self._connect: Callable[[], Adapter] | None = None
        self._form: type[AnswerForm] | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._context = contextvars.copy_context()
        self._requests: set[asyncio.Task[object]] = set()
        self._closed = False

    @property
    def used(self) -> bool:
        """Whether the gateway's address has been given to an agent."""
        return "_address" in vars(self)

    @property
    def busy(self) -> bool:
        """Whether a request is being handled."""
        return bool(self._requests)

    def start(self, connect: Callable[[], Adapter]) -> None:
        """Serve requests on the running event loop, as part of the current case."""
        self._connect = connect
        self._loop, self._context = asyncio.get_running_loop(), contextvars.copy_context()

    def serve(self, adapter: Adapter, form: type[AnswerForm]) -> None:
        """Use this adapter for an agent that is to answer in this form."""
        self._connect = lambda: adapter
        self._form = form if issubclass(form, AnswerForm) else None

    def environment(self) -> dict[str, str]:
        """Return this process's variables without any key, and with those that lead to the gateway."""
        token, url = self._address
        variables = {
            name: value
            for name, value in os.environ.items()
            if not name.upper().endswith(_SECRET_NAMES)
            and not (name.upper().endswith("_BASE_URL") and set(value) & set("@?"))
            and redact(os.fsencode(value), self.secrets) == os.fsencode(value)
        }
        # A proxy's password is a secret too, but the agent has no way out without it.
        variables |= {name: value for name, value in os.environ.items() if name.upper().endswith("_PROXY")}
        variables |= {name: url + path for path, names in _BASE_URLS.items() for name in names}
        variables |= dict.fromkeys(_KEYS, token)
        direct = filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"])
        variables |= dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(direct))
        variables |= {
            "SEARCHBENCH_SEARCH_URL": f"{url}/search",
            "SEARCHBENCH_FETCH_URL": f"{url}/fetch",
            MCP_URL: f"{url}/mcp",
            "SEARCHBENCH_MODEL": self.model,
            "PYTHON_DOTENV_DISABLED": "1",  # the suite's .env holds the real keys
        }
        if self._form:
            variables["SEARCHBENCH_TASK"] = self._form.task
            variables["SEARCHBENCH_ANSWER_SCHEMA"] = dumps(self._form.json_schema).decode()
        return variables

    async def close(self) -> None:
        """Take no more requests, and wait until those in flight, which are paid for, are recorded."""
        self._closed = True
        if self.used:
            self.listener.revoke(self._address[0])
        if self._requests:
            await asyncio.wait(self._requests)
        self._connect = None  # it refers to the trial, which would keep every reply alive
        vars(self).pop("_mcp", None)  # it refers to this gateway, and a cycle would do the same

    def cancel(self) -> None:
        for task in self._requests:
            task.cancel()

    @cached_property
    def _address(self) -> tuple[str, str]:
        return self.listener.open(self._respond)

    @cached_property
    def _tools(self) -> Toolbox:
        assert self._connect is not None
        return Toolbox(self._connect(), self.settings)

    @cached_property
    def _mcp(self) -> mcp_server.Server:
        return mcp_server.Server(
            tools=[mcp_server.Tool(t.name, t.description, t.parameters) for t in self._tools.definitions],
            call=lambda name, arguments: self._call(name, dumps(arguments)),
            instructions=self._tools.outside_rules,
        )

    def _respond(self, request: HttpRequest) -> HttpResponse:
        """Hand a request from the listener's thread to the event loop, and wait for the response."""
        if self._loop is None:
            return refusal(400, "the case has not begun; make calls in the agent's `run`")
        started = threading.Event()
        handling = self._handle(request, started)
        response = self._context.copy().run(asyncio.run_coroutine_threadsafe, handling, self._loop)
        # A second at a time, so that a suspended process is not taken for a blocked one.
        if not any(started.wait(1) for _ in range(Gateway._loop_timeout)):
            Gateway._loop_timeout = 2
            self.transport.end(Unfinished(_BLOCKED))
            return refusal(400, _BLOCKED)
        return response.result()

    async def _handle(self, request: HttpRequest, started: threading.Event) -> HttpResponse:
        started.set()
        if self._closed:
            return refusal(401, "this case has ended")
        task = asyncio.current_task()
        assert task is not None
        self._requests.add(task)
        try:
            self.transport.check()
            began, cancelled = time.perf_counter(), asyncio.Event()
            with self.transport.listing() as calls:
                response = await self._route(request, cancelled.set)
            waited = time.perf_counter() - began - sum(call.exchange.latency_ms for call in calls) / 1000
            # An MCP client that times out may say so in another request, and leave this one open.
            if waited > _NOTICEABLE_WAIT and (cancelled.is_set() or request.is_abandoned()):
                raise Unfinished(_GAVE_UP)
            return response
        except Exception as error:  # a provider's bug must end the case, as it does under the fixed agent
            halt = error if isinstance(error, Halt) else Halt(f"{type(error).__name__}: {error}")
            self.transport.end(halt)
            return refusal(402, "this case has been stopped")
        except asyncio.CancelledError:
            return refusal(402, "the run has been interrupted")
        finally:
            self._requests.discard(task)

    async def _route(self, request: HttpRequest, on_cancel: Callable[[], None]) -> HttpResponse:
        if request.method != "POST":
            return refusal(405, "send a POST with a JSON body")
        if (path := request.path.rstrip("/")) == "/mcp":
            # The protocol requires this, so that a web page in the user's browser cannot call the tools.
            if "origin" in request.headers and not _LOCAL_ORIGIN.fullmatch(request.headers["origin"]):
                return refusal(403, "a request from a web page is refused; send no Origin header")
            reply = await self._mcp.reply(request.body, on_cancel)
            return HttpResponse(reply.status, reply.body)
        if path in _TOOLS:
            return HttpResponse(200, dumps(await self._call(_TOOLS[path], request.body)))
        return await model_proxy.forward(request, self.find_model, self.settings.max_output_tokens)

    async def _call(self, tool: str, arguments: bytes) -> Json:
        turn = max(sum(call.role == "model" for call in self.transport.calls), 1)
        result = await self._tools.call(ToolCall(None, tool, arguments), turn)
        # A failed or refused call is an ordinary reply, so that the agent goes on as the fixed one does.
        empty = {"hits": result.pop("results", [])} if tool == "web_search" else {"title": "", "text": ""}
        return {**empty, **result}
