"""Which filters each row takes, and their spelling where there is no SDK to compare with."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT
from support.server import Send
from support.vendors import CATALOG, QUESTION, ROWS, changed, documented

from searchbench import Filters
from searchbench.errors import Unfinished
from searchbench.search.provider import Connection

VALUES = {
    "include_domains": ["a.example"],
    "exclude_domains": ["c.example"],
    "after": date(2026, 1, 2),
    "before": date(2026, 3, 4),
    "country": "DE",
    "language": "de",
    "top_k": 7,
}
EVERY = Filters(**VALUES | {"include_domains": ["a.example", "b.example"]})
SITES = f"(site:a.example OR site:b.example) -site:c.example {QUESTION}"
BRAVE = {"q": SITES, "freshness": "2026-01-02to2026-03-04", "country": "DE", "search_lang": "de"}


def domains(count, name="site"):
    return [f"{name}{number}.example" for number in range(count)]


def refused(key, options=None, **filters):
    row = ROWS[key].model_copy(update={"options": ROWS[key].options | (options or {})})
    return CATALOG.provider(row).cannot_take(row, Filters(**filters))


async def sent(vendor, key, filters, question=QUESTION, **settings):
    await vendor.ask(key, documented(key), question, filters=filters, **settings)
    return vendor.seen[-1].query or vendor.seen[-1].json


@pytest.mark.parametrize("key", [key for key, row in ROWS.items() if not row.mcp])
async def test_a_filter_changes_the_request_unless_the_row_says_that_it_cannot_take_it(vendor, key):
    plain = await sent(vendor, key, None)
    for name in VALUES.keys() - {"top_k"}:
        given = {name: VALUES[name]}
        assert (await sent(vendor, key, Filters(**given)) == plain) == bool(refused(key, **given)), name
    if ROWS[key].kind == "search":
        async with vendor.adapter(key, documented(key)) as adapter:
            await adapter.search(QUESTION, 7)
        is_ignored = (vendor.seen[-1].query or vendor.seen[-1].json) == plain
        assert is_ignored == bool(refused(key, top_k=7))


@pytest.mark.parametrize(
    ("key", "fields"),
    [
        ("brave", BRAVE),
        ("brave_llm_context", BRAVE),
        ("jina", {"q": QUESTION, "site": "b.example", "gl": "de", "hl": "de"}),
        ("searxng", {"q": SITES, "language": "de"}),
        ("serp", {"query": SITES}),
        ("serper", {"q": SITES, "tbs": "cdr:1,cd_min:1/2/2026,cd_max:3/4/2026", "gl": "de", "hl": "de"}),
    ],
)
async def test_the_spelling_of_a_vendor_with_no_sdk(vendor, key, fields):
    assert (await sent(vendor, key, EVERY)).items() >= fields.items()


async def test_a_domain_that_is_only_an_ending(vendor):
    gov = Filters(include_domains=["a.example", "gov"])
    parallel = (await sent(vendor, "parallel_fast", gov))["advanced_settings"]["source_policy"]
    assert parallel["include_domains"] == ["a.example", ".gov"]
    assert (await sent(vendor, "tavily_basic", gov))["include_domains"] == ["a.example", "*.gov"]
    assert (await sent(vendor, "serper", gov))["q"].startswith("(site:a.example OR site:gov) ")
    assert refused("exa_auto", include_domains=["gov"]) == {"include_domains": "not an ending such as .gov"}


async def test_sonar_takes_filters_as_perplexitys_search_does(vendor):
    reply = documented("openrouter_sonar_pro")
    await vendor.ask("perplexity_sonar_pro", reply, filters=EVERY, model="sonar-pro")
    sonar, search = vendor.seen[0].json, await sent(vendor, "perplexity", EVERY)
    names = ["country", *(name for name in search if name.endswith("_filter"))]
    assert (len(names), [sonar[name] for name in names]) == (5, [search[name] for name in names])


@pytest.mark.parametrize(
    ("key", "options", "filters", "name", "reason"),
    [
        ("you_highlights", {}, VALUES, "exclude_domains", "not together with included domains"),
        (
            "you_highlights",
            {"exclude_domains": ["x.example"]},
            {"include_domains": ["a.example"]},
            "include_domains",
            "its options set exclude_domains",
        ),
        (
            "perplexity",
            {},
            {"include_domains": domains(21), "exclude_domains": ["c.example"]},
            "include_domains",
            "at most 20",
        ),
        ("parallel_fast", {}, {"after": VALUES["after"], "before": VALUES["before"]}, "before", ""),
        (
            "parallel_fast",
            {"advanced_settings": {"location": "fr"}},
            {"country": "DE", "top_k": 5},
            "country",
            "its options set advanced_settings.location",
        ),
        ("brave", {}, {"country": "GR"}, "country", "not GR"),
        ("brave", {}, {"top_k": 21}, "top_k", "at most 20"),
        ("brave_llm_context", {}, {"country": "GR", "top_k": 51}, "top_k", "at most 50"),
        (
            "brave",
            {},
            {"include_domains": domains(12)},
            "include_domains",
            "too many site: terms for one query",
        ),
        (
            "serper",
            {},
            {"include_domains": domains(8), "exclude_domains": domains(2)},
            "exclude_domains",
            "too many site: terms for one query",
        ),
        (
            "serpapi",
            {"engine": "google_light"},
            {"after": VALUES["after"]},
            "after",
            "only with the engine google",
        ),
        ("tavily_basic", {}, {"country": "HK"}, "country", "not HK"),
        ("tavily_basic", {"topic": "news"}, {"country": "DE"}, "country", "only with the topic general"),
        ("tavily_fast", {}, VALUES, "country", "not at the fast depths"),
        (
            "tavily_basic",
            {"time_range": "week"},
            {"after": VALUES["after"]},
            "after",
            "its options set time_range",
        ),
        ("tavily_answer", {}, VALUES, "top_k", ""),
        (
            "exa_auto",
            {"category": "company"},
            {"before": VALUES["before"]},
            "before",
            "not in the category company",
        ),
        ("exa_auto", {"numResults": 5}, {"top_k": 7}, "top_k", "its options set numResults"),
        (
            "octen",
            {},
            {"include_domains": ["a" * 60 + ".example"]},
            "include_domains",
            "at most 60 characters a domain",
        ),
        ("ollama", {}, {"top_k": 11}, "top_k", "at most 10"),
        (
            "openai_native",
            {"tools": [{"type": "web_search"}]},
            {"country": "DE"},
            "country",
            "its options set tools",
        ),
    ],
)
def test_a_row_says_why_it_cannot_take_a_filter(key, options, filters, name, reason):
    assert refused(key, options, **filters) == {name: reason}


def provider(key, filters, run_date=date(2026, 6, 7)):
    row = ROWS[key]
    given = {"transport": None, "environment": None, "mode": "search_only", "run_date": run_date}
    return CATALOG.provider(row)(Connection(row=row, filters=filters, **given))


@pytest.mark.parametrize(
    ("filters", "period"),
    [
        (Filters(after=date(2026, 1, 2)), "2026-01-02to2026-06-07"),
        (Filters(after=date(2027, 1, 2)), "2027-01-02to2027-01-02"),
        (Filters(before=date(2026, 3, 4)), "1970-01-01to2026-03-04"),
    ],
)
def test_an_open_period_ends_on_the_runs_first_day(filters, period):
    assert provider("brave", filters).filter_fields == {"freshness": period}


@pytest.mark.parametrize(
    ("language", "country", "braves", "yours"),
    [
        ("ja", None, "jp", "JA"),
        ("no", None, "nb", "NB"),
        ("pt", None, "pt-br", "PT-BR"),
        ("pt", "PT", "pt-pt", "PT-PT"),
        ("zh", "TW", "zh-hant", "ZH-HANT"),
    ],
)
def test_a_language_without_a_plain_code(language, country, braves, yours):
    filters = Filters(language=language, country=country)
    assert provider("brave", filters).filter_fields["search_lang"] == braves
    assert provider("you_highlights", filters).filter_fields["language"] == yours


@given(
    st.integers(0, 14), st.integers(0, 14), st.lists(st.text("ab語", min_size=1, max_size=300), min_size=1)
)
def test_braves_site_terms_are_whole_and_leave_room_for_the_query(included, excluded, words):
    brave = provider(
        "brave", Filters(include_domains=domains(included), exclude_domains=domains(excluded, "x"))
    )
    query = " ".join(words[:50])[:400].strip()
    text = brave.with_sites(query)
    assert len(text) <= 400
    assert len(text.split()) <= 50
    assert all(f"site:{domain}" in text for domain in brave.filters.include_domains)
    assert all(f"-site:{domain} " in text for domain in brave.filters.exclude_domains)
    assert query.startswith(text.rpartition(".example")[2].lstrip(") ") or "nothing")


@pytest.mark.parametrize(
    ("filters", "site", "policy"),
    [
        ({"include_domains": ["a.example"]}, "docs.a.example/3", {"include_domains": ["docs.a.example/3"]}),
        ({"include_domains": ["a.example"]}, "nota.example", {"include_domains": ["a.example"]}),
        ({"exclude_domains": ["c.example"]}, "blog.c.example", {"exclude_domains": ["c.example"]}),
        ({"exclude_domains": ["blog.c.example"]}, "c.example", {"exclude_domains": ["blog.c.example"]}),
    ],
)
async def test_a_site_in_the_query_only_narrows_parallels_filter(vendor, filters, site, policy):
    body = await sent(vendor, "parallel_fast", Filters(**filters), f"prices site:{site}")
    assert body["advanced_settings"]["source_policy"] == policy


async def test_gemini_takes_the_last_possible_day(vendor):
    assert "9999-12-31" in str(await sent(vendor, "gemini_native", Filters(before=date.max)))


@pytest.mark.parametrize(
    "many",
    [{"filters": Filters(top_k=14)}, {"options": {"num": 14, "advanced_settings": {"max_results": 14}}}],
    ids=["by the run", "by the row"],
)
async def test_more_than_ten_hits_cost_more(vendor, many):
    reply = documented("parallel_basic")
    parallel = await vendor.ask("parallel_basic", changed(reply, "results", reply["results"] * 7), **many)
    serper = await vendor.ask("serper", documented("serper") | {"credits": 2}, **many)
    assert (parallel.usd, parallel.usd_is_estimate, serper.usd) == (pytest.approx(0.009), True, 0.002)


@pytest.mark.parametrize(
    ("key", "hits", "usd"),
    [("exa_auto", 25, 0.022), ("exa_auto", 3, 0.007), ("firecrawl", 21, 0.0228), ("brave", 20, 0.005)],
)
def test_the_list_price_follows_the_number_of_hits(key, hits, usd):
    assert CATALOG.provider(ROWS[key]).list_usd(ROWS[key], hits) == pytest.approx(usd)


async def test_a_free_serper_account_stops_the_row_and_is_not_scored(vendor):
    reply = Send({"message": "Query pattern not allowed for free accounts."}, 400)
    with pytest.raises(Unfinished, match="serper takes no domain filter"):
        await vendor.ask("serper", reply, filters=EVERY)


def test_the_manual_lists_the_filters_of_each_provider():
    manual = (ROOT / "docs" / "providers.md").read_text(encoding="utf-8").partition("## Filters")[2]
    table = [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in manual.partition("\n## ")[0].splitlines()
    ]
    listed = {key: cells for first, *cells in filter(None, table) for key in first.split("`")[1::2]}
    assert {ROWS[key].provider for key in listed} == {row.provider for row in ROWS.values()}
    for key, cells in listed.items():
        assert [cell == "-" for cell in cells] == [bool(refused(key, **{n: v})) for n, v in VALUES.items()], (
            key
        )
