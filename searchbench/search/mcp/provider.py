"""The provider behind every row that is an MCP server.

A cassette holds tool calls alone, each as the settings describe it. It has no handshake, id or schema, so it
does not depend on which case happened to open the server.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import httpx

from searchbench.files import dumps
from searchbench.search import placeholders
from searchbench.search.filters import Filters
from searchbench.search.mcp import faults, results
from searchbench.search.mcp.arguments import ToolCall
from searchbench.search.provider import Provider
from searchbench.search.results import Page, Results
from searchbench.search.row import McpServer, Row
from searchbench.transport.calls import Fault, Reply, Role, describe
from searchbench.transport.mcp.http import HttpServer
from searchbench.transport.mcp.messages import Message, Tools
from searchbench.transport.mcp.servers import Server
from searchbench.transport.mcp.stdio import StdioServer
from searchbench.transport.network.sender import CHANNEL, NETWORK, Network, Sent, redirect
from searchbench.transport.policy import RequestPolicy


class McpProvider(Provider):
    """A provider that is configured by its row's `mcp`."""

    is_free_tier = False
    """Whether a rate limit is that of a free allowance, and so no failure of the search."""

    @classmethod
    def needs(cls, row: Row) -> list[str]:
        named = placeholders.VARIABLE.findall(row.model_dump_json(include={"mcp"}))
        return list(dict.fromkeys(named + super().needs(row)))

    @classmethod
    def cannot_take(cls, row: Row, filters: Filters) -> dict[str, str]:
        assert row.mcp is not None
        # Without a template, the limit goes wherever the tool's schema has a place for it.
        template = {"": "{limit}"} if row.mcp.request is None else row.mcp.request
        return placeholders.not_sent("", template | row.options, filters)

    @property
    def mcp(self) -> McpServer:
        assert self.row.mcp is not None
        return self.row.mcp

    def headers(self) -> Mapping[str, str]:
        given = {name.title(): value for name, value in self.mcp.headers.items()}
        return {**super().headers(), **placeholders.fill(given, {}, self.secret)}

    def fault(self, reply: Reply) -> Fault | None:
        return faults.fault(reply, self.mcp)

    async def search(self, query: str, limit: int) -> Results:
        call = self._tool_call(self.mcp.tool, self.mcp.request, self.options, query=query, limit=limit)
        return Results(results.read_hits(await self._result(call), self.mcp))

    async def fetch(self, url: str) -> Page:
        return results.read_page(await self._result(self._fetch_call(url)))

    def _fetch_call(self, url: str) -> ToolCall:
        assert self.mcp.fetch_tool is not None
        return self._tool_call(self.mcp.fetch_tool, self.mcp.fetch_request, {}, url=url)

    def _tool_call(self, tool: str, template: Message | None, options: Message, **values: Any) -> ToolCall:
        request = placeholders.fill_request((template or {}) | options, self.filters)
        given = placeholders.fill(request, values, self.secret)
        return ToolCall(tool, given, values if template is None else {}, options)

    async def _result(self, call: ToolCall) -> Message:
        reply = await self._request(
            "POST",
            httpx.URL(self.mcp.server.partition("#")[0] + "/tools/call"),
            content=dumps({"name": call.tool, "arguments": call.given, **call.to_place}),
            extensions={CHANNEL: partial(self._attempt, call)},
        )
        if not isinstance(result := reply.get("result"), dict):
            raise ValueError("the reply is not the result of a tool")
        return result

    async def _attempt(self, call: ToolCall, network: Network, policy: RequestPolicy) -> Sent:
        def params(tools: Tools) -> Message:
            if self.can_fetch and self.mcp.fetch_tool:  # its mistakes are found before a search is paid for
                self._fetch_call("").params(tools)
            return call.params(tools)

        key = (self.row.provider, self.mcp.server, self.row.key_env, policy.send_to)
        open_server = partial(self._open_server, policy.send_to)
        sent = await self._connection.mcp_servers.call(key, open_server, params, network, policy)
        if not (reply := sent.reply):
            return sent
        fault = policy.fault(reply)
        if fault is Fault.RATE_LIMIT and (seconds := faults.retry_after(reply)):
            return replace(sent, reply=replace(reply, headers={"retry-after": seconds, **reply.headers}))
        # A command searches from this machine, so its lack of a reply is judged as our own would be.
        if fault is Fault.TRANSIENT and self.mcp.command and faults.is_unreachable(reply):
            return replace(
                sent, reply=None, error=describe(reply), fault=fault, may_be_billed=False, no_reply=NETWORK
            )
        return sent

    def _open_server(self, send_to: str | None) -> Server:
        mcp = self.mcp
        if mcp.url is None:
            command, env = placeholders.fill([list(mcp.command), mcp.env], {}, self.secret)
            return StdioServer(command, env, self._connection.mcp_servers.folder)
        url = httpx.URL(placeholders.fill(mcp.url, {}, self.secret, in_url=True))
        return HttpServer(
            redirect(url, str(url.copy_with(query=None)), send_to) if send_to else url, self.headers()
        )

    def _request_policy(self, role: Role) -> RequestPolicy:
        policy, environment = super()._request_policy(role), self._connection.environment
        own = self.row.base_url or (environment.url(f"{self.row.key}_BASE_URL") if environment else None)
        return replace(
            policy,
            rate_group=self.mcp.server + ("/fetch" if policy.rate_group.endswith("/fetch") else ""),
            send_to=own or policy.send_to,
            is_free_tier=self.is_free_tier,
        )
