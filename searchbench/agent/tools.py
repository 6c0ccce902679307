"""The agent's two tools and their budgets. All the text that the model sees here is part of the protocol."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Sequence
from typing import Any

from searchbench.agent.settings import AgentSettings
from searchbench.files import dumps, loads
from searchbench.models.apis.base import Tool, ToolCall, strict_object
from searchbench.search.adapter import Adapter

_TOOLS = {
    "web_search": (
        "query",
        "Search the web. Returns the URL, title and a snippet of each of the best pages.",
    ),
    "web_fetch": ("url", "Read the text of a page. The URL must be one that an earlier search returned."),
}


class _Refused(Exception):
    """The call is not made, and the model is told why."""


class Toolbox:
    """The tools of one case. No result names the vendor, or quotes its errors."""

    def __init__(self, adapter: Adapter, settings: AgentSettings) -> None:
        self._adapter = adapter
        self._max_hits = settings.max_hits
        self._budgets: dict[str, tuple[int, int]] = {}
        """For each available tool, the maximum calls in total and in one turn."""
        if adapter.can_search:
            self._budgets["web_search"] = (settings.max_searches, settings.searches_per_turn)
        if adapter.can_fetch and settings.max_fetches:
            self._budgets["web_fetch"] = (settings.max_fetches, settings.fetches_per_turn)
        self._used: Counter[str] = Counter()
        self._returned: set[str] = set()
        self.searched = False
        """Whether any search has succeeded."""

    @property
    def definitions(self) -> list[Tool]:
        return [
            Tool(name, description, strict_object(**{argument: {"type": "string"}}))
            for name, (argument, description) in _TOOLS.items()
            if name in self._budgets
        ]

    @property
    def rules(self) -> str:
        return " ".join(
            f"You may call {name} {in_all} times in all, and {per_turn} times in one turn."
            for name, (in_all, per_turn) in self._budgets.items()
        )

    @property
    def outside_rules(self) -> str:
        return " ".join(f"You may call {name} {in_all} times." for name, (in_all, _) in self._budgets.items())

    async def run(self, calls: Sequence[ToolCall], turn: int) -> list[str]:
        """Make the calls of one turn together, and return their results in order."""
        this_turn: Counter[str] = Counter()
        results = await asyncio.gather(
            *[self._start(call, turn, this_turn) for call in calls], return_exceptions=True
        )
        # Raising only now lets the other calls, which are paid for, reach the cassette.
        for result in results:
            if isinstance(result, BaseException):
                raise result
        return [dumps(result).decode() for result in results]

    async def call(self, call: ToolCall, turn: int) -> dict[str, Any]:
        """Make one call for an outside agent, to which only the total budgets apply."""
        return await self._start(call, turn, Counter())

    def _start(self, call: ToolCall, turn: int, this_turn: Counter[str]) -> Awaitable[dict[str, Any]]:
        name = str(call.name)
        try:
            argument = self._check(name, call.arguments, this_turn[name])
        except _Refused as refusal:
            return asyncio.sleep(0, {"error": str(refusal)})
        this_turn[name] += 1
        self._used[name] += 1
        return self._search(argument, turn) if name == "web_search" else self._fetch(argument, turn)

    def _check(self, name: str, arguments: Any, used_this_turn: int) -> str:
        if name not in self._budgets:
            raise _Refused("There is no such tool.")
        wanted, _ = _TOOLS[name]
        try:
            argument = loads(arguments)[wanted]
        except (ValueError, TypeError, LookupError):
            argument = None
        if not isinstance(argument, str) or not (argument := argument.strip()):
            raise _Refused(f'The arguments must be a JSON object with a non-empty string "{wanted}".')
        in_all, per_turn = self._budgets[name]
        if self._used[name] >= in_all:
            raise _Refused(f"You have used all {in_all} calls of {name}.")
        if used_this_turn >= per_turn:
            raise _Refused(f"Only {per_turn} calls of {name} are allowed in one turn.")
        if name == "web_fetch" and _without_fragment(argument) not in self._returned:
            raise _Refused("That URL was not returned by an earlier search.")
        return argument

    async def _search(self, query: str, turn: int) -> dict[str, Any]:
        search = await self._adapter.search(query, self._max_hits, turn=turn)
        for call in search.calls:
            if call.exchange.reply:
                call.exchange.reply.drop_cached_json()
        if not search.ok:
            return {"error": "The search failed."}
        self.searched = True
        self._returned.update(_without_fragment(hit.url) for hit in search.hits)
        hits = [{"url": hit.url, "title": hit.title, "snippet": hit.snippet} for hit in search.hits]
        return {"results": hits, "summary": search.answer.text} if search.answer else {"results": hits}

    async def _fetch(self, url: str, turn: int) -> dict[str, Any]:
        page = (await self._adapter.fetch(url, turn=turn)).page
        if page is None:
            return {"error": "The page could not be read."}
        return {"url": url, "title": page.title, "text": page.text}


def _without_fragment(url: str) -> str:
    return url.partition("#")[0]
