"""Errors by meaning, and replies that are not what they seem, across all vendors."""

import pytest
from support.server import Send
from support.vendors import QUESTION, ROWS, changed, documented

from searchbench.errors import Unfinished

ONE_ROW_EACH = list({row.provider: key for key, row in reversed(ROWS.items()) if not row.mcp}.values())


def coded(code, field="code"):
    return {"error": {field: code, "message": "made up"}}


COMMON = {401: "bad_key", 402: "out_of_credit", 429: "rate_limit", 503: "transient", 400: "bad_request"}
ERRORS = [(row, status, {}, meaning) for row in ONE_ROW_EACH for status, meaning in COMMON.items()] + [
    ("anthropic_native", 529, coded("overloaded_error", "type"), "transient"),
    ("anthropic_native", 400, {"error": {"message": "Your credit balance is too low."}}, "out_of_credit"),
    ("brave", 422, coded("SUBSCRIPTION_TOKEN_INVALID"), "bad_key"),
    ("brave_llm_context", 422, coded("SUBSCRIPTION_TOKEN_INVALID"), "bad_key"),
    ("brave", 422, coded("VALIDATION"), "bad_request"),
    ("brave", 429, coded("QUOTA_LIMITED"), "out_of_credit"),
    ("context", 401, {"error_code": "USAGE_EXCEEDED"}, "out_of_credit"),
    ("context", 408, {}, "transient"),
    ("exa_auto", 403, {}, "bad_request"),
    ("firecrawl", 403, {"success": False}, "bad_request"),
    ("firecrawl", 200, {"success": False, "error": "made up"}, "bad_request"),
    ("gemini_native", 429, coded("RESOURCE_EXHAUSTED", "status"), "rate_limit"),
    ("jina", 422, {"code": 422, "status": 42206, "message": "made up"}, "bad_request"),
    ("linkup_fast", 403, coded("IP_NOT_WHITELISTED"), "bad_key"),
    ("linkup_fast", 429, coded("INSUFFICIENT_FUNDS_CREDITS"), "out_of_credit"),
    ("linkup_fast", 429, coded("EXCEED_BUDGET_LIMIT"), "out_of_credit"),
    ("linkup_fast", 429, coded("TOO_MANY_REQUESTS"), "rate_limit"),
    ("octen", 200, {"code": 40001, "msg": "made up", "data": None}, "bad_request"),
    ("ollama", 404, {"error": "made up"}, "bad_request"),
    ("openai_native", 429, coded("insufficient_quota", "type"), "out_of_credit"),
    ("openai_native", 429, coded("project_spend_limit_exceeded"), "out_of_credit"),
    ("openai_native", 200, {"status": "failed", "output": [], **coded("server_error")}, "transient"),
    ("openai_native", 200, {"status": "failed", "output": [], **coded("rate_limit_exceeded")}, "rate_limit"),
    ("openai_native", 200, {"status": "incomplete", "output": []}, "bad_request"),
    ("openrouter_sonar_pro", 403, coded(403), "bad_request"),
    ("openrouter_sonar_pro", 200, coded(403), "bad_request"),
    (
        "openrouter_sonar_pro",
        403,
        {"error": {"message": "Key limit exceeded (total limit)"}},
        "out_of_credit",
    ),
    ("openrouter_sonar_pro", 200, coded(402), "out_of_credit"),
    ("openrouter_sonar_pro", 200, {"choices": [{"message": {"content": "Half"}, **coded(502)}]}, "transient"),
    ("perplexity", 401, coded("insufficient_quota", "type"), "out_of_credit"),
    ("perplexity_sonar_pro", 403, coded("forbidden", "type"), "bad_key"),
    ("perplexity_sonar_pro", 200, {"status": "cancelled", "output": [], **coded("made_up")}, "transient"),
    ("requesty_native_claude", 403, {}, "bad_key"),
    ("requesty_native_claude", 412, {}, "out_of_credit"),
    ("requesty_native_claude", 404, {}, "bad_request"),
    ("requesty_native_claude", 529, {}, "transient"),
    ("requesty_native_claude", 200, 'data: {"error": {"code": 402}}\n\n', "out_of_credit"),
    ("requesty_native_claude", 200, 'data: {"choices": [{"delta": {"content": "Half"}}]}\n\n', "transient"),
    ("searxng", 403, "<h1>Forbidden</h1>", "bad_key"),
    ("searxng", 200, {"results": [], "unresponsive_engines": [["google", "timeout"]]}, "transient"),
    ("serp", 429, {"message": "You have exceeded the MONTHLY quota for Requests"}, "out_of_credit"),
    ("serpapi", 429, {"error": "Your account has run out of searches."}, "out_of_credit"),
    ("serpapi", 200, {"search_metadata": {"status": "Error"}, "error": "made up"}, "transient"),
    ("serper", 400, {"message": "Query pattern not allowed for free accounts."}, "bad_request"),
    ("serper", 403, {}, "bad_key"),
    ("serper", 400, {"message": "Not enough credits", "statusCode": 400}, "out_of_credit"),
    ("tavily_basic", 432, {}, "out_of_credit"),
    ("tavily_basic", 433, {}, "out_of_credit"),
]


@pytest.mark.parametrize(("row", "status", "body", "meaning"), ERRORS)
async def test_an_error_is_read_by_its_meaning(vendor, two_attempts, row, status, body, meaning):
    stops = {"bad_key": "refused (the key|access)", "out_of_credit": "is out of credit"}
    reply = Send(body, status, {"Retry-After": "0"})
    if meaning in stops:
        with pytest.raises(Unfinished, match=f"{row} {stops[meaning]}"):
            await vendor.ask(row, reply)
    else:
        search = await vendor.ask(row, reply)
        assert (search.cause, search.hits, search.answer) == (meaning, [], None)
        assert status == 200 or search.usd == 0
    assert len(vendor.seen) == (2 if meaning in ("rate_limit", "transient") else 1)


# Where each row's list is, if not at `results`.
LISTS = {
    "brave": "web.results",
    "brave_llm_context": "grounding.generic",
    "desearch": "search",
    "exa_answer": "citations",
    "firecrawl": "data.web",
    "jina": "data",
    "linkup_answer": "sources",
    "octen": "data.results",
    "seltz_companies": "documents",
    "serpapi": "organic_results",
    "serper": "organic",
    "you_highlights": "results.web",
    "you_highlights_core": "results.web",
}
LISTING_ROWS = {key: LISTS.get(key, "results") for key, row in ROWS.items() if not (row.model or row.mcp)}
NESTED = [
    ("brave", "web"),
    ("brave_llm_context", "grounding"),
    ("firecrawl", "data"),
    ("you_highlights", "results"),
]
MODELS = [
    ("openai_native", "output"),
    ("openrouter_sonar_pro", "choices"),
    ("perplexity_sonar_pro", "output"),
    ("anthropic_native", "content"),
    ("gemini_native", "candidates"),
]


@pytest.mark.parametrize(("row", "path"), [*LISTING_ROWS.items(), *NESTED])
async def test_a_null_list_is_no_hits(vendor, row, path):
    search = await vendor.ask(row, changed(documented(row), path, None))
    assert (search.cause, search.hits) == (None, [])


@pytest.mark.parametrize(("row", "path"), [*LISTING_ROWS.items(), *NESTED, *MODELS])
async def test_a_renamed_list_is_a_changed_schema(vendor, row, path):
    search = await vendor.ask(row, changed(documented(row), path, rename="items"))
    assert (search.cause, search.hits, len(vendor.seen)) == ("changed_schema", [], 1)


@pytest.mark.parametrize("body", [{"surprise": 1}, "<html>Please sign in</html>", [1]], ids=str)
@pytest.mark.parametrize("row", ONE_ROW_EACH)
async def test_a_reply_of_another_kind_is_a_changed_schema(vendor, row, body):
    assert (await vendor.ask(row, body)).cause == "changed_schema"


@pytest.mark.parametrize(
    ("row", "reply"),
    [
        ("brave", {"type": "search", "query": {}, "videos": {"results": [{}]}}),
        ("firecrawl", {"success": True, "data": {}}),
        ("jina", Send({"status": 42206, "message": "No search results available for query a"}, 422)),
        ("linkup_fast", Send(coded("SEARCH_QUERY_NO_RESULT"), 400)),
        ("searxng", {"results": [], "unresponsive_engines": []}),
        ("seltz_companies", {"request_id": "made-up"}),
        ("serpapi", {"search_metadata": {}, "error": "Google hasn't returned any results for this query."}),
        ("serper", {"searchParameters": {}, "relatedSearches": [{}], "credits": 1}),
        ("you_highlights", {"results": {}, "metadata": {}}),
    ],
)
async def test_a_vendors_own_way_to_say_no_results(vendor, row, reply):
    search = await vendor.ask(row, reply)
    assert (search.cause, search.hits, len(vendor.seen)) == (None, [], 1)


async def test_nothing_to_answer_from_is_an_empty_answer_and_free(vendor):
    search = await vendor.ask("linkup_answer", Send(coded("SEARCH_QUERY_NO_RESULT"), 400))
    assert (search.cause, search.answer.text, search.usd) == (None, "", 0)


async def test_searxng_keeps_its_hits_when_only_some_engines_fail(vendor):
    reply = documented("searxng") | {"unresponsive_engines": [["google", "timeout"]]}
    assert len((await vendor.ask("searxng", reply, QUESTION)).hits) == 2


def page(row, path, value):
    return changed(documented(row, 1), path, value)


FAILED_PAGES = [
    ("context", page("context", "markdown", {"success": False, "data": "Blocked", "message": "blocked"})),
    ("context", Send({"error_code": "WEBSITE_ACCESS_ERROR"}, 400)),
    ("context", Send({"error_code": "WEBSITE_BLOCKED"}, 403)),
    ("exa_auto", page("exa_auto", "statuses.0", {"status": "error", "error": {"tag": "CRAWL_NOT_FOUND"}})),
    ("exa_auto", {"results": []}),
    ("exa_auto", Send({}, 403)),
    ("exa_auto", Send({}, 422)),
    ("firecrawl", page("firecrawl", "data.metadata.statusCode", 404)),
    ("firecrawl", {"success": False, "code": "SCRAPE_DNS_RESOLUTION_ERROR"}),
    ("firecrawl", Send({"success": False, "code": "SCRAPE_SSL_ERROR"}, 500)),
    ("firecrawl", Send({"success": False}, 403)),
    ("jina", page("jina", "data.httpStatus", 404)),
    ("jina", Send({"message": "made up"}, 422)),
    ("jina", Send({"message": "made up"}, 451)),
    ("linkup_fast", page("linkup_fast", "markdown", " ")),
    ("linkup_fast", Send(coded("FETCH_TARGET_NOT_FOUND"), 400)),
    ("nimble_lite", page("nimble_lite", "status", "blocked")),
    ("nimble_lite", page("nimble_lite", "status_code", 404)),
    ("nimble_lite", page("nimble_lite", "data", {})),
    ("octen", page("octen", "data.results.0.status", "failed")),
    ("ollama", page("ollama", "content", None)),
    ("ollama", Send({"error": "not found"}, 404)),
    ("parallel_fast", {"results": [], "errors": [{"error_type": "fetch_error", "content": "Not found"}]}),
    ("perplexity", page("perplexity", "results.0.status.type", "error")),
    ("tavily_basic", {"results": [], "failed_results": [{"error": "made up"}]}),
    ("tinyfish", {"results": [], "errors": [{"error": "made up"}]}),
    ("you_highlights", page("you_highlights", "0.markdown", None)),
    ("you_highlights", []),
]


@pytest.mark.parametrize(("row", "reply"), FAILED_PAGES)
async def test_a_failed_page_is_not_text_nor_a_bad_key_nor_retried(vendor, row, reply):
    fetch = await vendor.fetch(row, reply)
    assert (fetch.cause, fetch.page, len(vendor.seen)) == ("page_failed", None, 1)


def test_every_native_fetch_has_a_failure_under_200_above():
    tested = {ROWS[row].provider for row, reply in FAILED_PAGES if not isinstance(reply, Send)}
    assert tested == {row.provider for row in ROWS.values() if row.native_fetch and not row.mcp}
