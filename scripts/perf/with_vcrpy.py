"""The same cases as pytest tests under stock `vcr.use_cassette`, with YAML and body matching.

The agent is ours, so the requests are the same bytes, and as cheap to make. Nothing is scored or reported.
"""

import os
import ssl
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, cast

import httpx
import orjson
import pytest
import vcr

from scripts.perf import content
from searchbench import Agent, CompanySet, Hit
from searchbench.agent.settings import AgentSettings
from searchbench.models.model import Model
from searchbench.models.routes import route
from searchbench.search.steps import Search
from searchbench.transport.calls import Call, Exchange, Reply

QUESTIONS = orjson.loads(Path("questions.json").read_bytes())


class PlainModel(Model):
    """A model that sends its requests through an ordinary httpx client."""

    def __init__(self, http: httpx.AsyncClient) -> None:
        where = route(content.MODEL, None, None, for_agent=True)
        super().__init__(cast(Any, None), where, price=None, environment=None)
        self._http = http

    async def send(self, path: str, content: bytes, headers: Mapping[str, str] = {}, **policy: Any) -> Call:
        url = os.environ["OPENAI_BASE_URL"] + path
        response = await self._http.post(url, content=content, headers=self._headers)
        reply = Reply(response.status_code, {}, response.content)
        exchange = Exchange(method="POST", url=url, body=content, reply=reply, attempts=())
        return Call(role="model", exchange=exchange, fault=None, usd=None)


class PlainAdapter:
    """An adapter that searches through an ordinary httpx client."""

    can_search, can_fetch = True, False

    def __init__(self, http: httpx.AsyncClient) -> None:
        self._http = http

    async def search(self, query: str, limit: int, *, turn: int) -> Search:
        url = os.environ["ACME_BASE_URL"] + "/search"
        reply = await self._http.post(url, json={"query": query, "limit": limit, "index": 0})
        hits = [Hit(**hit | {"snippet": " ".join(hit["snippet"].split())}) for hit in reply.json()["results"]]
        return Search(query=query, turn=turn, hits=hits)


@cache
def _ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


@pytest.mark.asyncio(loop_scope="session")
@pytest.mark.parametrize("number", range(len(QUESTIONS)))
async def test_case(number: int) -> None:
    mode, match_on = os.environ["RECORD_MODE"], ["method", "uri", "body"]
    with vcr.use_cassette(f"cassettes/{number}.yaml", record_mode=mode, match_on=match_on):
        async with httpx.AsyncClient(verify=_ssl_context()) as http:
            agent, adapter = Agent(PlainModel(http), AgentSettings()), cast(Any, PlainAdapter(http))
            transcript = await agent.run(QUESTIONS[number], adapter, answer=CompanySet)
    assert transcript.error is None
