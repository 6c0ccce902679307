import asyncio
import json
from dataclasses import replace
from statistics import mean

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.responses import Response
from support import ROOT
from support.datasets import read_dataset
from support.line import line
from support.server import Send

from searchbench import Agent, CompanySet, ShortAnswer, score_companies
from searchbench.agent.settings import AgentSettings
from searchbench.demo import MODELS
from searchbench.demo.model import respond
from searchbench.models.model import Model
from searchbench.search.discovery import discover
from searchbench.transport.budget.prices import FREE

CATALOG = discover([ROOT / "providers"])
URL = "http://baseline.invalid/v1"
QUESTION = "Which companies are in Texas, were founded before 1950 and have more than 1,000 employees?"


async def run(case, question, form, handler=respond, **settings):
    model = Model(
        case.transport, replace(MODELS["baseline"].route, handler=handler), price=FREE, environment=None
    )
    return await Agent(model, AgentSettings(**settings)).run(question, case.adapter, answer=form)


def request(question, form, pages, tools=()):
    """A conversation in which one search has returned `pages`, a text for each title."""
    hits = [{"url": f"https://a.invalid/{n}", "title": t, "snippet": pages[t]} for n, t in enumerate(pages)]
    body = {
        "text": {"format": {"name": form.format_name}},
        "instructions": " ".join(f"You may call {t} 9 times in all, and 2 times in one turn." for t in tools),
        "tools": [{"name": tool} for tool in tools],
        "input": [
            {"role": "user", "content": question},
            {"type": "function_call", "call_id": "1", "name": "web_search", "arguments": '{"query": "q"}'},
            {"type": "function_call_output", "call_id": "1", "output": json.dumps({"results": hits})},
        ],
    }
    return httpx.Request("POST", f"{URL}/responses", json=body)


async def read(question, form, pages):
    reply = Response.model_validate_json((await respond(request(question, form, pages))).content)
    return form.model_validate_json(reply.output_text)


async def test_it_returns_the_companies_that_the_conversation_supports():
    pages = {
        "Acme | About": "Acme is in Austin, Texas. Its website is acme.invalid.",
        "Acme - History": "Acme was founded in 1949. It has 1,001 employees.",
        "Unsized": "It was founded in 1900 in Texas.",
        "Young": "It was founded in 1950 in Texas. It has 5,000 employees.",
        "Small": "It was founded in 1900 in Texas. It has 999 employees.",
        "Vague": "It is in Texas.",
        "Texas Widgets": "Texas Widgets of Ohio was founded in 1900. It has 5,000 employees.",
    }
    acme, unsized = (await read(QUESTION, CompanySet, pages)).companies
    assert (acme.name, acme.domain, unsized.name) == ("Acme", "acme.invalid", "Unsized")
    assert acme.cited_urls == ["https://a.invalid/0", "https://a.invalid/1"]
    assert acme.evidence[1].claim == "Acme was founded in 1949."


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("When was Acme founded?", "1949"),
        ("How many people does Acme employ?", "1,200"),
        ("Who is the president of Acme?", "Jo Q. Doe"),
        ("Where is Acme based?", "St. Louis"),
        ("What revenue did Acme report?", "€2.5 million"),
        ("Which company is led by Jo Q. Doe?", "Acme"),
        ("Who audits Acme?", ""),
        ("When was Initech founded?", ""),
    ],
)
async def test_a_short_answer_is_a_span_of_the_kind_asked_for_or_nothing(question, answer):
    text = (
        "Its revenue in 2020 was €2.5 million. In 2021 it had 1,200 employees. It was founded in 1949. "
        "The president of Acme is Jo Q. Doe. It is based in St. Louis, Missouri."
    )
    found = await read(question, ShortAnswer, {"Acme": text})
    assert (found.answer, bool(found.cited_urls)) == (answer, bool(answer))


@pytest.mark.parametrize(("form", "empty"), [(CompanySet, {"companies": []}), (ShortAnswer, {"answer": ""})])
async def test_without_tools_it_knows_nothing(tmp_path, form, empty):
    async with line(tmp_path, "no_search", {}, catalog=CATALOG) as case:
        assert (await run(case, "When was BlackRock founded?", form)).answer == form(**empty)


@pytest.mark.parametrize(
    ("settings", "searches", "fetches"),
    [
        ({}, 8, 6),
        ({"max_searches": 3, "max_fetches": 1}, 3, 1),
        ({"searches_per_turn": 1, "fetches_per_turn": 1}, 4, 3),
        ({"max_turns": 2}, 2, 0),
    ],
)
async def test_it_keeps_to_the_budgets_and_the_protocol(tmp_path, settings, searches, fetches):
    async def checked(sent):
        reply = await respond(sent)
        assert reply.content == (await respond(sent)).content
        assert Response.model_validate_json(reply.content).usage.input_tokens == len(sent.content) // 4
        assert not any(
            "error" in json.loads(i.get("output", "{}")) for i in json.loads(sent.content)["input"]
        )
        return reply

    async with line(tmp_path, "local_bm25", {}, catalog=CATALOG) as case:
        assert (await run(case, QUESTION, CompanySet, checked, **settings)).error is None
        assert (len(case.adapter.searches), len(case.adapter.fetches)) == (searches, fetches)


@pytest.mark.parametrize("form", [CompanySet, ShortAnswer])
@pytest.mark.parametrize("question", ["what is it?", "¿?", "東京の会社", QUESTION])
@pytest.mark.parametrize("reply", [{"results": []}, Send(status=400)])
async def test_it_searches_any_vendor_for_any_question(tmp_path, serve, form, question, reply):
    vendor = serve(lambda seen: reply)
    env = {"TAVILY_API_KEY": "made-up-key", "TAVILY_BASE_URL": vendor.url}
    async with line(tmp_path, "tavily_basic", env, mode="search_only", catalog=CATALOG) as case:
        transcript = await run(case, question, form)
    assert vendor.seen
    assert transcript.cause == ("no_search_succeeded" if isinstance(reply, Send) else None)


PROSE = st.text() | st.lists(
    st.sampled_from(
        ["Acme", "Texas.", "founded", "in", "before", "1900", "9" * 5_000, "employees", "over", "…", "Who"]
    )
).map(" ".join)


@given(
    PROSE,
    st.sampled_from([CompanySet, ShortAnswer]),
    st.dictionaries(PROSE, PROSE, max_size=4),
    st.booleans(),
)
def test_no_text_upsets_it(question, form, pages, has_tools):
    reply = asyncio.run(respond(request(question, form, pages, ["web_search", "web_fetch"] * has_tools)))
    assert Response.model_validate_json(reply.content).output


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [("chat/completions", b"{}", 404), ("responses", b"[", 400), ("responses", b'{"input": [1]}', 400)],
)
async def test_it_refuses_what_is_not_a_responses_request(path, body, status):
    assert (await respond(httpx.Request("POST", f"{URL}/{path}", content=body))).status_code == status


async def test_the_demo_tells_its_rows_apart_and_rewards_fetching(tmp_path):
    questions = read_dataset(str(ROOT / "benchmarks" / "datasets" / "companies.json")).questions

    async def f1(row, mode, question):
        async with line(
            tmp_path, row, {}, mode=mode, name=f"{row}-{mode}-{question.id}", catalog=CATALOG
        ) as case:
            return score_companies(
                (await run(case, question.text, CompanySet)).answer, question.gold
            ).metrics["f1"]

    only, fetching = [
        [
            mean([await f1(row, mode, q) for q in questions])
            for row in ("local_brief", "local_strict", "local_bm25")
        ]
        for mode in ("search_only", "search_and_fetch")
    ]
    for low, middle, high in (only, fetching):
        assert 0 < low < middle - 0.05 < high - 0.1
        assert high < 1
    assert all(without < with_ for without, with_ in zip(only, fetching, strict=True))
