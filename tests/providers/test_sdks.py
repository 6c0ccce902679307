"""Each vendor's own SDK and our adapter, at one loopback server."""

import asyncio
import functools
import importlib
import inspect
import json
import string
import typing
from datetime import UTC, date, datetime

import httpx
import pytest
from support import missing
from support.server import Send
from support.vendors import CATALOG, KEY, PAGE, QUESTION, ROWS, cassette, documented

from searchbench import Filters

ABSENT = "(absent)"
MESSAGES = [{"role": "user", "content": QUESTION}]


def load(dotted):
    module, _, name = dotted.partition(":")
    try:
        return getattr(importlib.import_module(module), name)
    except ModuleNotFoundError:
        return missing(f"The SDK {module}", "install searchbench[dev]")


# For each provider: its client, the argument that redirects it, and the path that the address must include.
CLIENTS = {
    "anthropic": ("anthropic:Anthropic", "base_url", ""),
    "context": ("context.dev:ContextDev", "base_url", "/v1"),
    "desearch": ("desearch_py:Desearch", "base_url", ""),
    "exa": ("exa_py:Exa", "base_url", ""),
    "firecrawl": ("firecrawl:Firecrawl", "api_url", ""),
    "linkup": ("linkup:LinkupClient", "base_url", "/v1"),
    "nimble": ("nimble_python:Nimble", "base_url", ""),
    "octen": ("octen:Octen", "base_url", ""),
    "openai": ("openai:OpenAI", "base_url", "/v1"),
    "openrouter": ("openai:OpenAI", "base_url", "/api/v1"),
    "parallel": ("parallel:Parallel", "base_url", ""),
    "perplexity": ("perplexity:Perplexity", "base_url", ""),
    "requesty": ("openai:OpenAI", "base_url", "/v1"),
    "tavily": ("tavily:TavilyClient", "api_base_url", ""),
    "tinyfish": ("tinyfish:TinyFish", "base_url", ""),
    "you": ("youdotcom:You", "server_url", ""),
}


class Redirected(httpx.HTTPTransport):
    """Sends every request to one server, for a client whose addresses are fixed."""

    def __init__(self, url):
        super().__init__()
        self.url = httpx.URL(url)

    def handle_request(self, request):
        request.url = self.url.copy_with(raw_path=request.url.raw_path)
        return super().handle_request(request)


def client(provider, url):
    if provider == "ollama":
        return load("ollama:Client")(headers={"authorization": f"Bearer {KEY}"}, transport=Redirected(url))
    if provider == "serpapi":
        sdk = load("serpapi:Client")(api_key=KEY)
        sdk.BASE_DOMAIN = url
        return sdk
    if provider == "gemini":
        return load("google.genai:Client")(api_key=KEY, vertexai=False, http_options={"base_url": url})
    name, argument, path = CLIENTS[provider]
    return load(name)(**{"api_key_auth" if provider == "you" else "api_key": KEY, argument: url + path})


async def desearch(sdk, url, **more):
    async with sdk:
        return (await sdk.ai_search(QUESTION, ["web"], count=10, **more)).text


def requesty(sdk, url):
    chunks = sdk.chat.completions.create(
        model="anthropic/claude-sonnet-4-6",
        messages=MESSAGES,
        max_tokens=8000,
        tools=[{"type": "web_search"}],
        stream=True,
        stream_options={"include_usage": True},
    )
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


def exa(kind):
    return lambda sdk, url, **more: (
        sdk.search(QUESTION, type=kind, num_results=10, contents={"highlights": True}, **more)
        .results[0]
        .highlights[0]
    )


def linkup(depth):
    return lambda sdk, url, **more: (
        sdk.search(QUESTION, depth=depth, output_type="searchResults", max_results=10, **more)
        .results[0]
        .content
    )


def perplexity(**tier):
    return lambda sdk, url, **more: (
        sdk.search.create(query=QUESTION, max_results=10, search_context_size="high", **tier, **more)
        .results[0]
        .snippet
    )


def tavily(depth, **tier):
    return lambda sdk, url, **more: sdk.search(QUESTION, search_depth=depth, max_results=10, **tier, **more)[
        "results"
    ][0]["content"]


# Each makes the SDK's call, and returns the first snippet, the answer or the page as the SDK reads it.
ASKS = {
    "anthropic_native": lambda sdk, url, **more: (
        sdk.messages.create(
            model="claude-sonnet-4-6",
            messages=MESSAGES,
            max_tokens=8000,
            tools=[{"type": "web_search_20250305", "name": "web_search", "max_uses": 5, **more}],
        )
        .content[-1]
        .text
    ),
    "context": lambda sdk, url, **more: (
        sdk.web.search(
            query=QUESTION,
            num_results=10,
            highlights_options={"enabled": True, "max_characters": 4000},
            **more,
        )
        .results[0]
        .highlights.highlights[0]
    ),
    "desearch": desearch,
    **{f"exa_{kind.replace('-', '_')}": exa(kind) for kind in ("lite", "fast", "deep-lite", "deep")},
    "exa_answer": lambda sdk, url, **more: sdk.answer(QUESTION, model="exa", **more).answer,
    "firecrawl": lambda sdk, url, **more: sdk.search(QUESTION, limit=10, **more).web[0].description,
    "gemini_native": lambda sdk, url, **more: (
        sdk.models.generate_content(
            model="gemini-3.8-flash",
            contents=QUESTION,
            config={"tools": [{"google_search": more}], "max_output_tokens": 8000},
        ).text
    ),
    **{f"linkup_{depth}": linkup(depth) for depth in ("flash", "fast", "deep")},
    "linkup_answer": lambda sdk, url, **more: (
        sdk.search(
            QUESTION, depth="standard", output_type="sourcedAnswer", include_inline_citations=True, **more
        ).answer
    ),
    "nimble_standard": lambda sdk, url, **more: (
        sdk.search(
            query=QUESTION,
            search_depth="standard",
            full_content=False,
            focus="general",
            max_results=10,
            **more,
        )
        .results[0]
        .content
    ),
    "octen": lambda sdk, url, **more: sdk.search.search(
        QUESTION, count=10, highlight={"enable": True}, **more
    ).results[0]["highlight"],
    "ollama": lambda sdk, url: sdk.web_search(QUESTION, max_results=10).results[0].content,
    "openai_native": lambda sdk, url, **more: (
        sdk.responses.create(
            model="gpt-5.5",
            input=QUESTION,
            tools=[{"type": "web_search", **more}],
            max_tool_calls=8,
            max_output_tokens=8000,
            store=False,
        ).output_text
    ),
    "openrouter_sonar_pro": lambda sdk, url: (
        sdk.chat.completions.create(model="perplexity/sonar-pro", messages=MESSAGES, max_tokens=8000)
        .choices[0]
        .message.content
    ),
    "parallel_turbo": lambda sdk, url, **more: (
        sdk.search(
            objective=QUESTION,
            search_queries=[QUESTION],
            mode="turbo",
            advanced_settings={"max_results": 10, **more},
        )
        .results[0]
        .excerpts[0]
    ),
    "perplexity": perplexity(),
    "perplexity_fast": perplexity(search_type="fast"),
    "perplexity_sonar_pro": lambda sdk, url, **more: sdk.responses.create(
        effort="low", input=QUESTION, max_output_tokens=8000, store=False, **more
    ).output_text.replace("[web:1]", "[1]"),
    "requesty_native_claude": requesty,
    "serpapi": lambda sdk, url, q=QUESTION, **more: sdk.search(engine="google", q=q, no_cache="true", **more)[
        "organic_results"
    ][0]["snippet"],
    "tavily_advanced": tavily("advanced", chunks_per_source=3),
    "tavily_fast": tavily("fast"),
    "tavily_ultra_fast": tavily("ultra-fast"),
    "tavily_answer": lambda sdk, url, **more: sdk.search(
        QUESTION, search_depth="advanced", include_answer=True, max_results=10, **more
    )["answer"],
    "tinyfish": lambda sdk, url, **more: sdk.search.query(QUESTION, **more).results[0].snippet,
    # You's client ignores its own address for search and contents, so each call names it again.
    "you_highlights": lambda sdk, url, **more: (
        sdk.search(
            query=QUESTION,
            count=10,
            extraction={"extraction_mode": "highlights"},
            knowledge=None,
            server_url=url,
            **more,
        )
        .results.web[0]
        .contents.highlights[0]
    ),
    "you_highlights_core": lambda sdk, url: (
        sdk.search(query=QUESTION, count=10, extraction={"extraction_mode": "highlights"}, server_url=url)
        .results.web[0]
        .contents.highlights[0]
    ),
}
FETCHES = {
    "context": lambda sdk, url: (
        sdk.web.scrape(
            url=PAGE, formats={"markdown": True}, shared_params={"main_content_only": True}
        ).markdown.data
    ),
    "exa_deep": lambda sdk, url: (
        sdk.get_contents([PAGE], text={"max_characters": 12000, "include_html_tags": False}).results[0].text
    ),
    "firecrawl": lambda sdk, url: sdk.scrape(PAGE, formats=["markdown"], only_main_content=True).markdown,
    "linkup_fast": lambda sdk, url: sdk.fetch(PAGE, mode="standard", render_js=False).markdown,
    "nimble_standard": lambda sdk, url: sdk.extract.run(url=PAGE, formats=["markdown"]).data.markdown,
    "octen": lambda sdk, url: sdk.extract.extract([PAGE]).items[0].full_content,
    "ollama": lambda sdk, url: sdk.web_fetch(PAGE).content,
    "parallel_turbo": lambda sdk, url: (
        sdk.extract(urls=[PAGE], advanced_settings={"full_content": True}).results[0].full_content
    ),
    "tavily_advanced": lambda sdk, url: sdk.extract([PAGE], extract_depth="advanced")["results"][0][
        "raw_content"
    ],
    "tinyfish": lambda sdk, url: sdk.fetch.get_contents([PAGE], format="markdown").results[0].text,
    "you_highlights": lambda sdk, url: (
        sdk.contents(urls=[PAGE], formats=["markdown"], server_url=url)[0].markdown
    ),
}


def only_theirs(**fields):
    return {name: (value, ABSENT) for name, value in fields.items()}


# Every intended difference, as {field: (the SDK's, ours)}. There is no other.
DIFFERENCES = {
    # We keep to the earlier versions of these two APIs, as our agent and judges do.
    ("anthropic_native", "ask"): {
        "header anthropic-version": ("2026-10-21", "2023-06-01"),
        "header authorization": (f"Bearer {KEY}", ABSENT),
        "header x-api-key": (ABSENT, KEY),
    },
    ("gemini_native", "ask"): {
        "path": tuple(f"/{version}/models/gemini-3.8-flash:generateContent" for version in ("v1", "v1beta"))
    },
    # The mode is from Desearch's own benchmark. The SDK's default would search only the last day.
    ("desearch", "ask"): {
        "mode": (ABSENT, "fast"),
        "date_filter": ("PAST_24_HOURS", ABSENT),
    },
    # Given an address, the SDK adds paths that the real hosts do not have.
    ("tinyfish", "ask"): {"path": ("/v1/search", "/")},
    ("tinyfish", "fetch"): {"path": ("/v1/fetch", "/")},
    # The rest are the SDK's own name and defaults. We leave each default to the server.
    ("exa_answer", "ask"): only_theirs(stream=False),
    ("firecrawl", "ask"): only_theirs(origin="python-sdk@4.55.0"),
    ("firecrawl", "fetch"): only_theirs(
        origin="python-sdk@4.55.0",
        blockAds=True,
        fastMode=False,
        maxAge=14_400_000,
        mobile=False,
        removeBase64Images=True,
        storeInCache=True,
    ),
    ("tavily_advanced", "fetch"): only_theirs(timeout=30),
    ("you_highlights", "ask"): only_theirs(language="EN"),
    ("you_highlights", "fetch"): only_theirs(crawl_timeout=10, max_age=None),
    ("you_highlights_core", "ask"): only_theirs(language="EN"),
}


def parts(seen):
    headers = {f"header {name}": value for name, value in seen.headers.items() if KEY in value}
    assert headers or seen.query["api_key"] == KEY
    headers["header anthropic-version"] = seen.headers.get("anthropic-version")
    return {
        "method": seen.method,
        "path": seen.path,
        **headers,
        **seen.query,
        **json.loads(seen.body or "{}"),
    }


@pytest.mark.parametrize(
    ("key", "call"), [*((key, "ask") for key in ASKS), *((key, "fetch") for key in FETCHES)]
)
async def test_we_send_and_read_what_the_sdk_does(vendor, key, call):
    assert await differences(vendor, key, call) == DIFFERENCES.get((key, call), {})


async def differences(vendor, key, call, filters=None, arguments=None):
    """Call with both clients, check that they read the same, and return how their requests differ."""
    row, url = ROWS[key], vendor.server.url
    reply = documented(key, int(call == "fetch"))
    if isinstance(reply, str):
        reply = Send(reply, headers={"Content-Type": "text/event-stream"})
    step = await getattr(vendor, call)(key, reply, filters=filters)
    use, sdk = (FETCHES if call == "fetch" else ASKS)[key], client(row.provider, url)
    use = functools.partial(use, sdk, url, **arguments or {})
    read = await (use() if inspect.iscoroutinefunction(use) else asyncio.to_thread(use))
    if call == "fetch":
        assert read == step.page.text
    else:
        assert read == (step.answer.text if row.kind == "answer" else step.hits[0].snippet)
    ours, theirs = map(parts, vendor.seen)
    pairs = {name: (theirs.get(name, ABSENT), ours.get(name, ABSENT)) for name in ours | theirs}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


IN, OUT = ["a.example", "b.example"], ["c.example"]
AFTER, BEFORE = date(2026, 1, 2), date(2026, 3, 4)
DAYS, TIMES = ("2026-01-02", "2026-03-04"), ("2026-01-02T00:00:00Z", "2026-03-04T23:59:59Z")
EVERY = Filters(
    include_domains=IN, exclude_domains=OUT, after=AFTER, before=BEFORE, country="DE", language="de", top_k=10
)
EXCLUDING = Filters(exclude_domains=OUT)
BOTH = {"include_domains": IN, "exclude_domains": OUT}
TBS = "cdr:1,cd_min:1/2/2026,cd_max:3/4/2026"
LOCATION = {"user_location": {"type": "approximate", "country": "DE"}}
EXA = {**BOTH, "start_published_date": TIMES[0], "end_published_date": TIMES[1], "user_location": "DE"}
LINKUP = {**BOTH, "from_date": AFTER, "to_date": BEFORE}
PERPLEXITY = {
    "search_domain_filter": IN,
    "search_after_date_filter": "01/02/2026",
    "search_before_date_filter": "03/04/2026",
}
TAVILY = {**BOTH, "start_date": DAYS[0], "end_date": DAYS[1], "language": "de", "filter_by_language": True}
TAVILY |= {
    "include_published_date": True,
    "filter_by_published_date": True,
}  # the SDK passes these on unnamed

# A row, the run's filters, and the same wish in the arguments of its SDK.
FILTERED = [
    ("anthropic_native", EVERY, {"allowed_domains": IN, **LOCATION}),
    ("anthropic_native", EXCLUDING, {"blocked_domains": OUT}),
    ("context", EVERY, {**BOTH, "country": "de", "languages": ["de"]}),
    ("desearch", EVERY, {"start_date": TIMES[0], "end_date": TIMES[1]}),
    ("exa_answer", EVERY, {"user_location": "DE"}),
    ("exa_deep", EVERY, EXA),
    ("exa_lite", EVERY, EXA),
    ("firecrawl", EVERY, {"include_domains": IN, "tbs": TBS, "country": "DE"}),
    ("firecrawl", EXCLUDING, {"exclude_domains": OUT}),
    (
        "gemini_native",
        EVERY,
        {
            "time_range_filter": {
                "start_time": datetime(2026, 1, 2, tzinfo=UTC),
                "end_time": datetime(2026, 3, 5, tzinfo=UTC),
            }
        },
    ),
    ("linkup_answer", EVERY, LINKUP),
    ("linkup_fast", EVERY, LINKUP),
    (
        "nimble_standard",
        EVERY,
        {**BOTH, "start_date": DAYS[0], "end_date": DAYS[1], "country": "DE", "locale": "de"},
    ),
    (
        "octen",
        EVERY,
        {**BOTH, "start_time": TIMES[0], "end_time": TIMES[1], "time_basis": "published", "language": ["de"]},
    ),
    ("ollama", EVERY, {}),
    ("openai_native", EVERY, {"filters": {"allowed_domains": IN}, **LOCATION}),
    (
        "parallel_turbo",
        EVERY,
        {"source_policy": {"include_domains": IN, "after_date": AFTER}, "location": "de"},
    ),
    ("parallel_turbo", EXCLUDING, {"source_policy": {"exclude_domains": OUT}}),
    ("perplexity", EVERY, {**PERPLEXITY, "country": "DE", "search_language_filter": ["de"]}),
    ("perplexity_fast", EXCLUDING, {"search_domain_filter": ["-c.example"]}),
    (
        "perplexity_sonar_pro",
        EVERY,
        {"tools": [{"type": "web_search", "filters": PERPLEXITY, "user_location": {"country": "DE"}}]},
    ),
    (
        "serpapi",
        EVERY,
        {
            "q": f"(site:a.example OR site:b.example) -site:c.example {QUESTION}",
            "tbs": TBS,
            "gl": "de",
            "hl": "de",
            "lr": "lang_de",
        },
    ),
    ("tavily_advanced", EVERY, {**TAVILY, "country": "germany"}),
    ("tavily_answer", EVERY, {**TAVILY, "country": "germany"}),
    ("tavily_fast", EVERY, TAVILY),
    (
        "tinyfish",
        EVERY,
        {
            "include_domains": "a.example,b.example",
            "exclude_domains": "c.example",
            "after_date": DAYS[0],
            "before_date": DAYS[1],
            "location": "DE",
            "language": "de",
        },
    ),
    (
        "you_highlights",
        EVERY,
        {"include_domains": IN, "freshness": "2026-01-02to2026-03-04", "country": "DE", "language": "DE"},
    ),
    ("you_highlights", EXCLUDING, {"exclude_domains": OUT}),
]


@pytest.mark.parametrize(("key", "filters", "arguments"), FILTERED)
async def test_we_spell_filters_as_the_sdk_does(vendor, key, filters, arguments):
    # An argument takes the place of the SDK's default.
    usual = {name: pair for name, pair in DIFFERENCES.get((key, "ask"), {}).items() if name not in arguments}
    assert await differences(vendor, key, "ask", filters, arguments) == usual


def test_every_provider_with_an_sdk_and_a_filter_is_compared():
    with_sdk = {ROWS[key].provider for key in ASKS}
    filtering = {name for name in with_sdk if CATALOG.providers[name].takes_filters}
    assert filtering <= {ROWS[key].provider for key, *_ in FILTERED}


def taken(key, name, codes):
    row = ROWS[key]
    return {code for code in codes if not CATALOG.provider(row).cannot_take(row, Filters(**{name: code}))}


def test_the_codes_that_we_send_are_those_of_the_sdks():
    countries = set(load("pytz:country_names"))
    languages = {a + b for a in string.ascii_lowercase for b in string.ascii_lowercase}
    context = typing.get_type_hints(load("context.dev.types:WebSearchParams"))
    listed = typing.get_args(typing.get_args(typing.get_args(context["languages"])[1])[0])
    assert taken("context", "language", languages) == set(listed) & languages
    assert (
        taken("context", "country", countries)
        == {*map(str.upper, typing.get_args(context["country"]))} & countries
    )
    assert taken("you_highlights", "country", countries) == {
        each.value for each in load("youdotcom.models:Country")
    }
    yours = {each.value[:2].lower() for each in load("youdotcom.models:Language")}
    assert taken("you_highlights", "language", languages) == yours | {"no"}


# These clients build their replies unchecked. Linkup's, TinyFish's and Firecrawl's check them in the test
# above; Exa's, Tavily's, You's and Desearch's types check nothing.
TYPES = {
    "anthropic": ["anthropic.types:Message"],
    "context": ["context.dev.types:WebSearchResponse", "context.dev.types:WebScrapeResponse"],
    "nimble": ["nimble_python.types:SearchResponse", "nimble_python.types:ExtractRunResponse"],
    "octen": ["octen.models:SearchResponse", "octen.models:ExtractResponse"],
    "openai": ["openai.types.responses:Response"],
    "openrouter": ["openai.types.chat:ChatCompletion"],
    "parallel": ["parallel.types:SearchResult", "parallel.types:ExtractResponse"],
}
TYPED = {key: TYPES[row.provider] for key, row in ROWS.items() if row.provider in TYPES} | {
    "perplexity": ["perplexity.types:SearchCreateResponse"],
    "perplexity_fast": ["perplexity.types:SearchCreateResponse"],
    "perplexity_sonar_pro": ["perplexity.types:ResponseCreateResponse"],
}


@pytest.mark.parametrize(("key", "types"), TYPED.items())
def test_a_contract_reply_is_of_the_sdks_type(key, types):
    for call, name in enumerate(types):
        load(name).model_validate(documented(key, call))
        with pytest.raises(ValueError, match="required"):
            load(name).model_validate({})


def test_geminis_contract_reply_has_only_fields_that_the_sdk_knows():
    reply_type = load("google.genai.types:GenerateContentResponse")
    reply_type.model_validate(documented("gemini_native"))
    with pytest.raises(ValueError, match="Extra inputs"):
        reply_type.model_validate({"surprise": 1})


async def test_seltzs_request_and_reply_are_of_its_protobuf_types(vendor):
    parse, messages = load("google.protobuf.json_format:ParseDict"), "seltz_public_api.proto.v1.seltz_pb2"
    request = cassette("seltz_companies")["interactions"][0]["request"]["body"]["json"]
    assert parse(request, load(f"{messages}:SearchRequest")()).scope == "companies"
    assert parse(documented("seltz_companies"), load(f"{messages}:SearchResponse")()).documents[0].url == PAGE

    await vendor.ask("seltz_companies", documented("seltz_companies"), filters=EVERY)
    message = load(f"{messages}:SearchRequest")
    assert parse(vendor.seen[0].json, message()) == message(
        query=QUESTION, max_results=10, scope="companies", **BOTH, from_date=DAYS[0], to_date=DAYS[1]
    )
