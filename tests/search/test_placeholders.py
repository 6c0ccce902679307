"""Filters in the settings of a JSON endpoint, and the number of hits."""

import tomllib

import pytest
from support.line import line
from support.manual import example

from searchbench.config.suite import Suite
from searchbench.search import placeholders
from searchbench.search.filters import Filters

EVERY = Filters(
    include_domains=["a.org", "b.org"],
    exclude_domains=["x.a.org", "y.a.org"],
    after="2025-01-01",
    before="2025-02-01",
    country="DE",
    language="de",
    top_k=3,
)
MANUAL = example("filters.md", "toml", "rows.ours")


@pytest.fixture
def search(tmp_path, serve):
    async def search(settings, filters, query="a", limit=10):
        hits = [{"url": f"https://a.org/{n}", "snippet": "text"} for n in range(30)]
        server = serve(lambda seen: {"results": hits})
        (tmp_path / "pyproject.toml").write_text(settings.replace("http://127.0.0.1:8080", server.url))
        async with line(tmp_path, "ours", {}, catalog=Suite(tmp_path).catalog, filters=filters) as live:
            step = await live.adapter.search(query, limit)
        return step, server.seen[0]

    return search


async def test_the_manuals_endpoint_sends_every_filter(search):
    step, seen = await search(MANUAL, EVERY, query="{after} {country}", limit=7)

    assert seen.query == {"lang": "de"}
    assert seen.json == {
        "q": "{after} {country} -site:x.a.org -site:y.a.org",
        "size": 3,
        "sites": ["a.org", "b.org"],
        "published": {"from": "2025-01-01T00:00:00Z", "to": "2025-02-01T23:59:59Z"},
        "where": [{"field": "country", "equals": "DE"}],
    }
    assert (len(step.hits), len(step.retrieved)) == (3, 3)
    row = tomllib.loads(MANUAL)["tool"]["searchbench"]["rows"]["ours"]
    assert placeholders.not_sent(row["url"], row["request"], EVERY) == {}


async def test_unset_filters_are_left_out(search):
    step, seen = await search(MANUAL, Filters())

    assert (seen.query, seen.json) == ({}, {"q": "a", "size": 10})
    assert (len(step.hits), len(step.retrieved)) == (10, 30)


@pytest.mark.parametrize(("top_k", "hits"), [(3, 3), (20, 10)])
async def test_a_row_with_no_limit_is_cut_to_fewer_hits_but_gets_no_more(search, top_k, hits):
    settings = '[tool.searchbench.rows.ours]\nurl = "http://127.0.0.1:8080/"'

    step, _ = await search(settings, Filters(top_k=top_k))

    assert len(step.hits) == hits


def test_a_url():
    url = "http://h/s?q={query}+site:{include_domains}&not={exclude_domains}&in={after}to{before}&raw"

    assert placeholders.fill_url(url, EVERY) == (
        "http://h/s?q={query}+site:a.org+OR+site:b.org&not=x.a.org,y.a.org&in=2025-01-01to2025-02-01&raw"
    )
    assert placeholders.fill_url(url, Filters(after="2025-01-01")) == "http://h/s?q={query}&raw"
    assert placeholders.not_sent(url, {}, EVERY.without(["before", "language"])) == {
        "after": "only with --before",
        "country": "no {country} in its request",
        "top_k": "no {limit} in its request",
    }


@pytest.mark.parametrize("filters", [Filters(), EVERY.without(["top_k"])])
def test_settings_without_a_filter_send_what_they_did(filters):
    request = {
        "graphql": '{search(q: "{query}") {url address{country} meta {language} }}',
        "key": "${country}",
        "empty": [{}, [], "", {"deep": True}],
        "match": [{"text": "{query}  {other}"}],
    }

    assert placeholders.fill_request(request, filters) == request
    assert list(placeholders.not_sent("http://h/", request, filters)) == filters.given


def test_a_table_keeps_what_does_not_need_the_filter():
    request = {"options": {"deep": True, "gl": "{country}"}, "all": [{"q": "{query}", "gl": "{country}"}]}

    assert placeholders.fill_request(request, Filters()) == {
        "options": {"deep": True},
        "all": [{"q": "{query}"}],
    }
