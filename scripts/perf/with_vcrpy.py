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
import openai
import orjson
import pytest
import vcr

from scripts.perf import content
from searchbench import Agent, CompanySet, Hit
from searchbench.agent.settings import AgentSettings
from searchbench.search.steps import Search

QUESTIONS = orjson.loads(Path("questions.json").read_bytes())


class Clients:
    """Stands for both the model and the adapter."""

    can_search, can_fetch = True, False

    def __init__(self, http: httpx.AsyncClient) -> None:
        self._http = http
        self._openai = openai.AsyncOpenAI(http_client=cast(Any, http), max_retries=0)

    async def post(self, path: str, body: Mapping[str, Any], **_: object) -> Any:
        request = orjson.dumps({"model": content.MODEL, **body})
        return orjson.loads(await self._openai.post(path, cast_to=bytes, content=request))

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
            clients: Any = Clients(http)
            transcript = await Agent(clients, AgentSettings()).run(
                QUESTIONS[number], clients, answer=CompanySet
            )
    assert transcript.error is None
