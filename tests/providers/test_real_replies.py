"""Replies that other projects recorded from the vendors, each against its published reading."""

import json
import re

import pytest
from support import sample
from support.server import Send
from support.vendors import ROWS

from searchbench.errors import Unfinished

SONAR = ROWS["perplexity_sonar_pro"].model_copy(update={"model": "sonar-pro"})

# Each file, and the row that reads it.
SEARCHES = {
    "brave/search_minimal": "brave",
    "brave/search_python": "brave",
    "exa/search_company": "exa_auto",
    "exa/search_empty": "exa_auto",
    "exa/search_highlights": "exa_auto",
    "exa/search_no_contents": "exa_auto",
    "exa/search_text": "exa_auto",
    "firecrawl/search_v2": "firecrawl",
    "linkup/search_fast": "linkup_fast",
    "parallel/search_v1_basic": "parallel_basic",
    "searxng/search_python": "searxng",
    "serper/search_answer_box": "serper",
    "tavily/search_advanced_older": "tavily_advanced",
    "tavily/search_basic": "tavily_basic",
    "tavily/search_bound_params": "tavily_basic",
}


def real(name):
    recorded = json.loads(sample(f"replies/{name}.json").read_text(encoding="utf-8"))
    return Send(recorded["response"], recorded["status"], {"Retry-After": "0"})


def reading(name, pattern):
    """Part of the reading that the samples' README gives for a reply; None if it has no such part."""
    lines = sample("README.md").read_text(encoding="utf-8").splitlines()
    (cells,) = [line.split(" | ") for line in lines if line.startswith(f"| `replies/{name}.json`")]
    found = re.search(pattern, cells[-1])
    return found and found[1]


def check_first_url_and_cost(name, search):
    assert search.error is None
    assert next((hit.url for hit in search.retrieved), None) == reading(name, r"first ([^\s;]+)")
    if usd := reading(name, r"cost \$([\d.]+)"):
        assert (search.usd, search.usd_is_estimate) == (float(usd), False)


@pytest.mark.parametrize(("name", "row"), SEARCHES.items())
async def test_a_search(vendor, name, row):
    search = await vendor.ask(row, real(name))
    check_first_url_and_cost(name, search)
    assert len(search.retrieved) == int(reading(name, r"(\d+) hit"))
    assert len(search.hits) == min(10, len({hit.url for hit in search.retrieved}))
    assert not any(re.search(r"</?strong>|&#x27;|&quot;", hit.snippet) for hit in search.hits)
    has_text = name not in ("exa/search_empty", "exa/search_no_contents")
    assert any(hit.snippet for hit in search.hits) == has_text


async def test_serpers_answer_box_is_its_answer(vendor):
    search = await vendor.ask("serper", real("serper/search_answer_box"))
    assert search.answer.text == "Argentina national football team"


async def test_exas_page(vendor):
    fetch = await vendor.fetch("exa_auto", real("exa/contents"))
    assert (fetch.page.url, fetch.usd) == ("https://arxiv.org/abs/2307.06435", 0.001)
    assert fetch.page.title in fetch.page.text


async def test_firecrawls_page_and_credits(vendor):
    fetch = await vendor.fetch("firecrawl", real("firecrawl/scrape_v2"))
    assert (len(fetch.retrieved.text), len(fetch.page.text)) == (21465, 12000)
    assert fetch.page.url == "https://www.firecrawl.dev/"  # where https://firecrawl.dev led
    assert fetch.usd == 0.0038
    assert (await vendor.ask("firecrawl", real("firecrawl/search_v2"))).usd == 2 * 0.0038


@pytest.mark.parametrize(
    ("name", "row", "sources", "spans", "searches"),
    [
        ("exa/answer", "exa_answer", 8, 0, 1),
        ("openai/web_search_citations", "openai_native", 1, 1, 1),
        ("openai/web_search_many_calls", "openai_native", 3, 3, 6),
        ("openai/web_search_no_citations", "openai_native", 0, 0, 1),
        ("openai/web_search_open_page", "openai_native", 2, 4, 0),  # it only opened pages
        ("openrouter/chat_perplexity_sonar", "openrouter_sonar_pro", 10, 0, 1),
        ("openrouter/chat_web_search", "openrouter_sonar_pro", 1, 1, 3),
        ("perplexity/chat_citations_only", SONAR, 7, 0, 1),
        ("perplexity/chat_sonar", SONAR, 6, 0, 1),
    ],
)
async def test_an_answer(vendor, name, row, sources, spans, searches):
    reply = real(name)
    search = await vendor.ask(row, reply)
    check_first_url_and_cost(name, search)
    answer = search.answer
    assert answer.text
    assert (len(answer.sources), len(answer.citations), answer.searches) == (sources, spans, searches)
    assert answer.model == reply.body.get("model")
    for citation in answer.citations:
        assert citation.url in answer.text[citation.start : citation.end]


@pytest.mark.parametrize(
    ("name", "fresh", "cached", "output", "searches"),
    [
        ("web_search_citations", 8614, 0, 95, 1),
        ("web_search_many_calls", 115886 - 92160, 92160, 1720, 6),
        ("web_search_no_citations", 9299 - 8448, 8448, 577, 1),
        ("web_search_open_page", 9204, 0, 336, 0),
    ],
)
async def test_openai_is_priced_from_tokens_and_searches(vendor, name, fresh, cached, output, searches):
    search = await vendor.ask("openai_native", real(f"openai/{name}"))
    assert search.usd == pytest.approx((fresh * 5 + cached * 0.5 + output * 30) / 1e6 + searches * 0.01)
    assert search.usd_is_estimate


async def test_a_sonar_reply_without_a_cost_has_an_unknown_one(vendor):
    assert (await vendor.ask(SONAR, real("perplexity/chat_citations_only"))).usd is None


@pytest.mark.parametrize(
    ("name", "row", "words"),
    [
        ("brave/error_422_bad_key", "brave", "refused the key"),
        ("exa/error_402_credits", "exa_instant", "out of credit"),
        ("linkup/error_429_no_funds", "linkup_fast", "out of credit"),
        ("openai/error_401", "openai_native", "refused the key"),
        ("openai/error_429_quota", "openai_native", "out of credit"),
        ("perplexity/error_401_bad_key", "perplexity_sonar_pro", "refused the key"),
        ("tavily/error_432_plan_limit", "tavily_basic", "out of credit"),
    ],
)
async def test_an_account_error_stops_the_row(vendor, name, row, words):
    with pytest.raises(Unfinished, match=rf"{words} \({reading(name, r'(HTTP [0-9]+)')} "):
        await vendor.ask(row, real(name))
    assert len(vendor.seen) == 1


async def test_openrouters_rate_limit_is_retried(vendor, two_attempts):
    search = await vendor.ask("openrouter_sonar_pro", real("openrouter/error_429"))
    assert (search.cause, search.hits, search.usd, len(vendor.seen)) == ("rate_limit", [], 0, 2)
