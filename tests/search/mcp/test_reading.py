"""Arguments from a schema, and hits, pages and faults from a result. All content is made up."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.mcp_rows import text

from searchbench import PageError, Reply
from searchbench.search.mcp import faults
from searchbench.search.mcp.arguments import ToolCall
from searchbench.search.mcp.results import read_hits, read_page
from searchbench.search.provider import UNREADABLE
from searchbench.search.row import McpServer
from searchbench.transport.mcp.messages import Unusable

SERVER = McpServer(tool="search", fetch_tool="read")
DAY = "2026-01-02"
TEXT, LIST = {"type": "string"}, {"type": "array"}


def as_json(*documents):
    return {"content": [{"type": "text", "text": json.dumps(document)} for document in documents]}


def listing(hits, name):
    return [{"url": url, "title": title, name: snippet} for url, title, snippet in hits]


def lines(hits, layout, between="\n\n", before=""):
    each = (layout.format(n=n, u=u, t=t, s=s) for n, (u, t, s) in enumerate(hits, start=1))
    return text(before + between.join(each))


def perplexity(hits):
    result = lines(
        hits, "{n}. **{t}**\n   URL: {u}\n   {s}\n   Date: " + DAY, before="Found 2 search results:\n\n"
    )
    return result | {"structuredContent": {"results": result["content"][0]["text"]}}


LAYOUTS = {
    "exa": lambda hits: lines(
        hits, f"Title: {{t}}\nURL: {{u}}\nPublished: {DAY}\nAuthor: N/A\nHighlights:\n{{s}}", "\n\n---\n\n"
    ),
    "tavily": lambda hits: lines(
        hits,
        "Title: {t}\nID: 7\nURL: {u}\nContent: {s}\nRaw Content: all",
        before="Answer: A\nDetailed Results:\n\n",
    ),
    "perplexity": perplexity,
    "duckduckgo": lambda hits: lines(hits, "{n}. {t}\n   URL: {u}\n   Summary: {s}"),
    "brave": lambda hits: {
        "content": text("Summarizer key: {")["content"] + as_json(*listing(hits, "description"))["content"]
    },
    "brave_context": lambda hits: {
        "structuredContent": {"grounding": {"map": [], "generic": listing(hits, "snippets")}}
    },
    "firecrawl": lambda hits: as_json(
        {"data": {"images": [{"url": "x"}], "web": listing(hits, "description")}}
    ),
    "linkup": lambda hits: as_json([{"name": t, "url": u, "content": s} for u, t, s in hits]),
    "wrapped": lambda hits: as_json(listing(hits, "body")) | {"structuredContent": {"result": "[]"}},
}
PIECES = [
    "Words.",
    "",
    "---",
    "URL: https://b.example/",
    "Title: a book",
    "rate limit",
    "No results found",
    "7. Item",
]
SNIPPETS = st.lists(st.sampled_from(PIECES), max_size=5).map(
    lambda lines: "\n".join(["First", *lines, "last"])
)


def reply(result, tool="search", **arguments):
    body = {"jsonrpc": "2.0", "result": result, "params": {"name": tool, "arguments": arguments}}
    return Reply(200, {}, json.dumps(body).encode())


@pytest.mark.parametrize("layout", LAYOUTS)
@given(st.lists(SNIPPETS.filter(lambda snippet: "book\nURL" not in snippet), min_size=1, max_size=3))
def test_each_layout_gives_its_hits_whatever_the_snippets_hold(layout, snippets):
    hits = [(f"https://a.example/{n}", f"Page {n}", snippet) for n, snippet in enumerate(snippets)]
    result = LAYOUTS[layout](hits)
    read = read_hits(result, SERVER)
    assert [(hit.url, hit.title.strip("*"), hit.snippet) for hit in read] == hits
    assert {hit.date for hit in read} == {DAY if layout in ("exa", "perplexity") else None}
    assert faults.fault(reply(result), SERVER) is None


@pytest.mark.parametrize("layout", ["exa", "tavily", "duckduckgo"])
def test_a_title_and_url_inside_a_snippet_are_no_hit(layout):
    hits = [(f"https://a.example/{n}", "Page", "See\nTitle: a book\nURL: https://b.example/") for n in (1, 2)]
    assert [(hit.url, hit.title, hit.snippet) for hit in read_hits(LAYOUTS[layout](hits), SERVER)] == hits


@pytest.mark.parametrize(
    "layout",
    [
        lambda hits: lines(hits, "Title: {t}\nDescription: {s}\nAuthor: A\nURL: {u}"),
        lambda hits: as_json({"title": "Found", "url": "https://s.example/", "pages": listing(hits, "text")}),
        lambda hits: as_json({"items": [{"url": "https://ad.example/"}], "results": listing(hits, "text")}),
    ],
)
def test_no_hit_is_lost_to_what_stands_beside_it(layout):
    hits = [(f"https://a.example/{n}", "Page", s) for n, s in enumerate(["One", "Two\n\n1. Lines", "Three"])]
    assert [(hit.url, hit.title, hit.snippet) for hit in read_hits(layout(hits), SERVER)] == hits


def test_a_title_on_two_lines_loses_no_hit():
    hits = [(f"https://a.example/{n}", title, "Words.") for n, title in enumerate(["A", "B\nof a PDF", "C"])]
    assert [hit.title for hit in read_hits(perplexity(hits), SERVER)] == ["**A**", "**B of a PDF**", "**C**"]


def test_hits_and_fields_read_another_shape():
    server = McpServer(tool="search", hits="found.docs", fields={"id": "doc.key", "snippet": "doc.passages"})
    result = as_json({"found": {"docs": [{"doc": {"key": 7, "passages": ["a", "b"]}}]}})
    assert [(hit.id, hit.snippet) for hit in read_hits(result, server)] == [(7, "a b")]


@pytest.mark.parametrize(
    "result",
    [
        {},
        text(""),
        text("- Unauthorized biography, error 429: https://a.example/"),
        text("URL: https://a.example/\nTitle: A\nURL: https://b.example/\nTitle: B"),
        as_json({"surprise": []}),
        as_json({"results": [{"address": "https://a.example/"}], "items": []}),
        as_json({"results": [{"url": "https://a.example/", "blurb": "A"}] * 2}),
        as_json(["https://a.example/"]),
        {"content": "text"},
    ],
)
def test_anything_else_is_a_changed_schema_and_never_no_hits(result):
    assert faults.fault(reply(result), SERVER) is None
    with pytest.raises(UNREADABLE):
        read_hits(result, SERVER)


@pytest.mark.parametrize(
    "result",
    [
        as_json([]),
        as_json({"results": None}),
        as_json({"query": "a", "matches": []}),
        {"structuredContent": {"result": []}},
        {"content": []},
        {"content": [], "structuredContent": {"result": None}},
    ],
)
def test_an_empty_list_is_no_hits(result):
    assert (read_hits(result, SERVER), faults.fault(reply(result), SERVER)) == ([], None)


@pytest.mark.parametrize(
    ("words", "is_error", "fault"),
    [
        ("No web results found", True, "no_results"),
        ("No search results found. Please try again with a different query.", False, "no_results"),
        (
            "No results were found for your search query. This could be due to bot detection.",
            False,
            "no_results",
        ),
        ("Detailed Results:", False, "no_results"),
        ("Nothing found.", False, "no_results"),
        ("No relevant documents found.", False, "no_results"),
        ("No results: the engine timed out", True, "transient"),
        ("You have used this hour's searches.\nRetry after: 30s", False, "rate_limit"),
        ("Search error (429): slow down", True, "rate_limit"),
        ("Rate limit exceeded; get an API key", True, "rate_limit"),
        ("Tavily API error: Invalid API key", True, "bad_key"),
        ("Error: BRAVE_API_KEY environment variable is required", False, "bad_key"),
        ("Request failed with status code 401", True, "bad_key"),
        ("422 Unprocessable Entity\nSUBSCRIPTION_TOKEN_INVALID", True, "bad_key"),
        ("This request exceeds your plan's set usage limit.", True, "out_of_credit"),
        ("You do not have enough credits", True, "out_of_credit"),
        (
            "429 Too Many Requests\nRequest quota limit exceeded for plan\nQUOTA_LIMITED",
            True,
            "out_of_credit",
        ),
        ("429 Too Many Requests\nRequest rate limit exceeded\nquota_limit: 2000", True, "rate_limit"),
        ("Too many requests: INSUFFICIENT_FUNDS_CREDITS", True, "out_of_credit"),
        ("Error 429: Your account has run out of searches.", True, "out_of_credit"),
        ('{"status": "error", "message": "Invalid API key", "results": []}', False, "bad_key"),
        ('{"ok": false, "results": []}', False, "bad_request"),
        ("Request failed with status code 502", True, "transient"),
        ('{"results": [], "error": "upstream timeout"}', False, "transient"),
        ("Could not search for 'unauthorized rate limit'", True, "bad_request"),
        ("max_tokens is invalid", True, "bad_request"),
        ("Parse error: invalid token at position 3", True, "bad_request"),
    ],
)
def test_a_fault_is_told_from_its_words(words, is_error, fault):
    assert faults.fault(reply(text(words, isError=is_error), q="unauthorized rate limit"), SERVER) == fault


@pytest.mark.parametrize(
    ("words", "is_error", "fault"),
    [
        ("Website Error (403): Access blocked", True, "page_failed"),
        ("Website Error (429): Rate limit exceeded", True, "page_failed"),
        ("Request failed with status code 401", True, "page_failed"),
        ("Error: Could not access the webpage", False, "page_failed"),
        ("Invalid API key", True, "bad_key"),
        ("You've hit the free MCP rate limit.", False, "rate_limit"),
        ('{"error": "Invalid API key"}', False, "page_failed"),
        ("Rate limits\n\nAn invalid API key gives a 401.", False, None),
        ("# Error: invalid API key\nURL: https://a.example/\n\nHow to fix it", False, None),
    ],
)
def test_a_pages_words_do_not_stop_the_row(words, is_error, fault):
    assert faults.fault(reply(text(words, isError=is_error), "read"), SERVER) == fault


@pytest.mark.parametrize(
    ("result", "page"),
    [
        (text("Detailed Results:\n\nTitle: A\nURL: https://a.example\nContent: no\nRaw Content: All"), "All"),
        (text('{"name": "a page of JSON"}'), '{"name": "a page of JSON"}'),
        (text("All") | {"structuredContent": {"result": "All"}}, "All"),
        (as_json({"results": [], "errors": [{"error_type": "gone"}]}), None),
        (text("Detailed Results:"), None),
    ],
)
def test_a_page_is_read(result, page):
    if page is None:
        with pytest.raises(PageError):
            read_page(result)
    else:
        assert read_page(result).text == page


@pytest.mark.parametrize(
    ("properties", "required", "arguments"),
    [
        ({"query": TEXT, "keywords": TEXT, "numResults": {}}, [], {"query": "a", "numResults": 3}),
        ({"q": TEXT, "max_results": {"anyOf": [{"minimum": 5}]}}, ["q"], {"q": "a", "max_results": 5}),
        ({"objective": TEXT, "search_queries": LIST}, None, {"objective": "a", "search_queries": ["a"]}),
        ({"topic": TEXT, "mode": {"enum": ["x"], "default": "x"}}, None, {"topic": "a", "mode": "x"}),
        (
            {"query": TEXT, "depth": {"enum": ["x", "y"]}},
            None,
            r"lacks the argument `depth` .* x and y.*`options`",
        ),
        ({"one": TEXT, "two": TEXT}, None, "cannot tell which argument"),
    ],
)
def test_arguments_come_from_the_schema(properties, required, arguments):
    tools = {
        "search": {"properties": properties, "required": list(properties) if required is None else required}
    }
    call = ToolCall("search", {}, {"query": "a", "limit": 3})
    if isinstance(arguments, str):
        with pytest.raises(Unusable, match=arguments):
            call.params(tools)
    else:
        assert call.params(tools) == {"name": "search", "arguments": arguments}


def test_a_fetch_asks_for_as_much_as_an_agent_may_see():
    tools = {"read": {"properties": {"urls": LIST, "maxCharacters": {}, "full_content": {}}}}
    arguments = ToolCall("read", {}, {"url": "u"}).params(tools)["arguments"]
    assert arguments == {"urls": ["u"], "maxCharacters": 12_000, "full_content": True}
