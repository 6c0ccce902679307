"""What is particular to one search vendor."""

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from support.line import line
from support.server import Send
from support.vendors import CATALOG, KEY, PAGE, QUESTION, ROWS, changed, documented
from support.world import LIVE

from searchbench import listed, protocol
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
            {"q": QUESTION, "count": "10", "result_filter": "web", "extra_snippets": "true"},
        ),
        (
            "brave_llm_context",
            "GET",
            "/res/v1/llm/context",
            "x-subscription-token",
            {"q": QUESTION, "count": "10", "maximum_number_of_urls": "10"},
        ),
        ("jina", "GET", "/", "authorization", {"q": QUESTION, "num": "10"}),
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


@pytest.mark.parametrize(
    ("contents", "sent"),
    [
        ({"maxAgeHours": 0}, {"highlights": True, "maxAgeHours": 0}),
        ({"summary": True}, {"summary": True}),
        ({"text": True}, {"text": True}),
    ],
)
async def test_exa_has_snippets_whatever_contents_a_row_asks_for(vendor, contents, sent):
    (kind,) = sent.keys() - {"maxAgeHours"}
    reply = {"results": [{"url": PAGE, kind: ["Made up."] if kind == "highlights" else "Made up."}]}
    search = await vendor.ask("exa_auto", reply, options={"contents": contents})
    assert (vendor.seen[0].json["contents"], search.hits[0].snippet) == (sent, "Made up.")


@pytest.mark.parametrize(
    ("query", "version", "sent"),
    [
        ("site:a.example OR site:b.example", 4, ("a.example b.example", ["a.example", "b.example"])),
        ("site:a.example prices", 4, ("site:a.example prices", None)),
        ("site:a.example", 3, ("site:a.example", None)),
    ],
)
async def test_tavily_is_not_sent_a_query_of_sites_alone(vendor, query, version, sent):
    with protocol.using(version):
        await vendor.ask("tavily_basic", documented("tavily_basic"), query)
    assert (vendor.seen[0].json["query"], vendor.seen[0].json.get("include_domains")) == sent


async def test_braves_context_has_the_iso_spelling_of_each_date(vendor):
    search = await vendor.ask("brave_llm_context", documented("brave_llm_context"))
    assert [hit.date for hit in search.hits] == ["2026-01-02", None]


async def test_jina_reads_pages_only_in_a_fetch_and_is_priced_by_tokens(vendor):
    prices = {"search_usd": 0.001, "fetch_usd": 0.001}
    async with vendor.adapter("jina", documented("jina"), **prices) as adapter:
        search = await adapter.search(QUESTION)
        vendor.reply = documented("jina", 1)
        fetch = await adapter.fetch(PAGE)
    assert [seen.headers.get("x-respond-with") for seen in vendor.seen] == ["no-content", None]
    assert (search.usd, fetch.usd) == (0.001, 0.000002)


async def test_a_failed_page_at_octen_and_a_failed_search_at_serpapi_are_free(vendor, two_attempts):
    failed = changed(documented("octen", 1), "data.results.0.status", "failed")
    fetch = await vendor.fetch("octen", changed(failed, "meta.usage.successful_urls", 0))
    search = await vendor.ask("serpapi", Send({"error": "made up"}, 200, {"Retry-After": "0"}))
    assert (fetch.usd, search.usd) == (0, 0)


async def test_a_local_ollama_is_sent_nothing(serve, tmp_path):
    local, hosted = serve(lambda seen: Send("", 404)), serve(lambda seen: documented("ollama"))
    env = {"OLLAMA_API_KEY": KEY, "OLLAMA_BASE_URL": local.url, "OLLAMA_COM_BASE_URL": hosted.url}

    async with line(tmp_path, ROWS["ollama"], env, catalog=CATALOG) as case:
        search = await case.adapter.search(QUESTION)

    assert (search.ok, local.seen) == (True, [])


def test_serpapis_key_is_in_no_file_and_no_output(suite, serve):
    def respond(seen):
        echo = {"search_metadata": {"json_endpoint": f"/search?api_key={seen.query['api_key']}"}}
        refused = Send({"error": f"Bad request {seen.query}"}, 400)
        return refused if "Beta" in seen.query["q"] else documented("serpapi") | echo

    server = serve(respond)
    suite.write("mine.csv", "question,answer\nWhat is Alpha for?,examples\nWhat is Beta for?,examples\n")
    flags = (
        "-m",
        "retrieval",
        "--log-level=DEBUG",
        "--log-file=log.txt",
        "--junitxml=junit.xml",
        "-rA",
        "-l",
    )
    env = {"SERPAPI_API_KEY": KEY, "SERPAPI_BASE_URL": server.url}

    result = suite.pytest("--dataset=mine.csv", "--vendors=serpapi", *flags, *LIVE, env=env)

    assert [seen.query["api_key"] for seen in server.seen] == [KEY] * 2, result
    files = {path: path.read_bytes() for path in suite.path.rglob("*") if path.is_file()}
    files |= {path: zstandard.open(path).read() for path in suite.cassettes()}
    assert any(b"api_key=" in data for data in files.values())
    assert [path for path, data in files.items() if KEY.encode() in data] == []
    assert KEY not in result.out
    assert suite.pytest(*flags).ret == 0


@given(st.text().filter(lambda name: name not in ("hits", "id")), st.lists(st.integers()), st.booleans())
def test_an_optional_list_under_any_other_name_is_not_taken_for_an_empty_one(name, items, nested):
    with pytest.raises(KeyError):
        listed({"id": 1, name: {"hits": items} if nested else items}, "hits", beside=["id"])
