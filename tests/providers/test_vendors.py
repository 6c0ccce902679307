"""What is particular to one search vendor."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.server import Send
from support.vendors import CATALOG, KEY, QUESTION, ROWS, changed, documented

from searchbench import listed
from searchbench.environment import Environment


@pytest.mark.parametrize(
    ("query", "text", "sites"),
    [
        ("seed round site:example.com", "seed round", ["example.com"]),
        ('SITE:"https://www.Example.com/" a site:example.com', "a", ["example.com"]),
        ("a (site:a.example OR site:b.example) b", "a b", ["a.example", "b.example"]),
        ("a OR b site:a.example OR site:b.example", "a OR b", ["a.example", "b.example"]),
        ("(a site:example.com)", "(a )", ["example.com"]),
        ("site:example.com/Blog/?page=2 a", "a", ["example.com/Blog"]),
        ("site:example.com:8080/a/* b", "b", ["example.com/a"]),
        ("a site:gov site:*.example.com, b", "a b", [".gov", "example.com"]),
        ("site:example.com", "example.com", ["example.com"]),
        ("website:example.com a", "website:example.com a", None),
        ("a -site:example.com", "a -site:example.com", None),
        ("the site: a history", "the site: a history", None),
    ],
)
async def test_parallel_moves_site_to_its_source_policy(vendor, query, text, sites):
    await vendor.ask("parallel_fast", documented("parallel_fast"), query)
    body = vendor.seen[0].json
    assert (body["objective"], body["search_queries"]) == (text, [text])
    assert body["advanced_settings"].get("source_policy") == (sites and {"include_domains": sites})


async def test_parallel_keeps_a_long_query_whole_as_its_objective(vendor):
    query = " ".join(["word"] * 100)
    options = {"mode": "fast", "advanced_settings": {"location": "de"}}
    await vendor.ask("parallel_fast", documented("parallel_fast"), query, options=options)
    body = vendor.seen[0].json
    assert (body["objective"], body["search_queries"]) == (query, [" ".join(["word"] * 40)])
    assert body["advanced_settings"] == {"max_results": 10, "location": "de"}


async def test_a_long_query_is_cut_at_a_word(vendor):
    await vendor.ask("tavily_basic", documented("tavily_basic"), "word " * 100)
    await vendor.ask("brave", documented("brave"), "word " * 100)
    assert vendor.seen[0].json["query"].split() == ["word"] * 80
    assert vendor.seen[1].query["q"].split() == ["word"] * 50


@pytest.mark.parametrize(
    ("mode", "options", "size"),
    [("search_only", {}, "low"), ("search_and_fetch", {}, "high"), ("search_only", {"max_tokens": 9}, None)],
)
async def test_perplexitys_context_follows_the_mode(vendor, mode, options, size):
    await vendor.ask("perplexity", documented("perplexity"), mode=mode, options=options)
    assert vendor.seen[0].json.get("search_context_size") == size


@pytest.mark.parametrize(
    ("row", "method", "path", "header", "fields"),
    [
        (
            "brave",
            "GET",
            "/res/v1/web/search",
            "x-subscription-token",
            {"q": QUESTION, "count": "10", "result_filter": "web"},
        ),
        (
            "keenable_pro",
            "POST",
            "/v1/search",
            "x-api-key",
            {"query": QUESTION, "max_results": 10, "mode": "pro", "snippet_max_length": 4000},
        ),
        ("searxng", "GET", "/search", None, {"q": QUESTION, "format": "json"}),
        (
            "seltz_companies",
            "POST",
            "/v1/search",
            "x-api-key",
            {"query": QUESTION, "max_results": 10, "scope": "companies"},
        ),
        ("serp", "GET", "/", "x-rapidapi-key", {"query": QUESTION, "limit": "10"}),
        ("serper", "POST", "/search", "x-api-key", {"q": QUESTION, "num": 10}),
    ],
)
async def test_the_request_of_a_vendor_with_no_sdk_to_compare(vendor, row, method, path, header, fields):
    await vendor.ask(row, documented(row))
    (seen,) = vendor.seen
    assert (seen.method, seen.path, seen.query or seen.json) == (method, path, fields)
    assert [name for name, value in seen.headers.items() if KEY in value] == ([header] if header else [])


def test_searxng_needs_an_address():
    row = ROWS["searxng"]
    assert CATALOG.missing_keys(row, Environment({})) == ["SEARXNG_BASE_URL"]
    assert not CATALOG.missing_keys(row.model_copy(update={"base_url": "http://127.0.0.1"}), Environment({}))


async def test_tavily_charges_for_a_page_of_zero_credits_and_not_for_a_failure(vendor):
    read = await vendor.fetch("tavily_basic", documented("tavily_basic", 1) | {"usage": {"credits": 0}})
    failed = await vendor.fetch("tavily_basic", {"results": [], "failed_results": [{"error": "made up"}]})
    assert (read.usd, failed.usd) == (0.0016, 0)


async def test_credits_are_priced_at_the_users_own_plan(vendor):
    search = await vendor.ask("firecrawl", documented("firecrawl") | {"creditsUsed": 4}, search_usd=0.002)
    assert (search.usd, search.usd_is_estimate) == (0.004, True)


async def test_context_charges_for_a_page_that_is_not_there(vendor):
    fetch = await vendor.fetch("context", Send({}, 404, {"X-Credits-Used": "1"}))
    assert (fetch.cause, fetch.usd) == ("page_failed", 0.003)


@pytest.mark.parametrize(("headers", "usd"), [({"X-Desearch-Cost-Usd": "0.007"}, 0.007), ({}, None)])
async def test_desearchs_cost_is_in_a_header_or_unknown(vendor, headers, usd):
    search = await vendor.ask("desearch", Send({"completion": "Made up."}, 200, headers))
    assert (search.answer.text, search.answer.searches, search.usd) == ("Made up.", None, usd)


async def test_yous_news_follows_the_web_and_its_knowledge_is_the_answer(vendor):
    news = [{"url": "https://example.com/news", "description": "Made-up news."}]
    search = await vendor.ask(
        "you_highlights_core", changed(documented("you_highlights_core"), "results.news", news)
    )
    assert [hit.snippet for hit in search.hits][2:] == ["Made-up news."]
    assert search.answer.text == "Made-up fact: It is reserved for examples."


async def test_linkups_images_are_not_hits(vendor):
    image = {"type": "image", "name": "Made up", "url": "https://example.com/a.png"}
    search = await vendor.ask("linkup_fast", changed(documented("linkup_fast"), "results.0", image))
    assert [hit.url for hit in search.hits] == ["https://example.com/two"]


async def test_firecrawls_title_can_be_a_list(vendor):
    fetch = await vendor.fetch(
        "firecrawl", changed(documented("firecrawl", 1), "data.metadata.title", ["A", "B"])
    )
    assert fetch.page.title == "A"


@given(st.text().filter(lambda name: name not in ("hits", "id")), st.lists(st.integers()), st.booleans())
def test_an_optional_list_under_any_other_name_is_not_taken_for_an_empty_one(name, items, nested):
    with pytest.raises(KeyError):
        listed({"id": 1, name: {"hits": items} if nested else items}, "hits", beside=["id"])
