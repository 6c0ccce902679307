"""Each vendor's own SDK and our adapter, at one loopback server."""

import asyncio
import importlib
import inspect
import json

import pytest
from support import missing
from support.server import Send
from support.vendors import KEY, PAGE, QUESTION, ROWS, cassette, documented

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
    "openai": ("openai:OpenAI", "base_url", "/v1"),
    "openrouter": ("openai:OpenAI", "base_url", "/api/v1"),
    "parallel": ("parallel:Parallel", "base_url", ""),
    "perplexity": ("perplexity:Perplexity", "base_url", ""),
    "requesty": ("openai:OpenAI", "base_url", "/v1"),
    "tavily": ("tavily:TavilyClient", "api_base_url", ""),
    "tinyfish": ("tinyfish:TinyFish", "base_url", ""),
    "you": ("youdotcom:You", "server_url", ""),
}


def client(provider, url):
    if provider == "gemini":
        return load("google.genai:Client")(api_key=KEY, vertexai=False, http_options={"base_url": url})
    name, argument, path = CLIENTS[provider]
    return load(name)(**{"api_key_auth" if provider == "you" else "api_key": KEY, argument: url + path})


async def desearch(sdk, url):
    async with sdk:
        return (await sdk.ai_search(QUESTION, ["web"], count=10)).text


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


# Each makes the SDK's call, and returns the first snippet, the answer or the page as the SDK reads it.
ASKS = {
    "anthropic_native": lambda sdk, url: (
        sdk.messages.create(
            model="claude-sonnet-4-6",
            messages=MESSAGES,
            max_tokens=8000,
            tools=[{"type": "web_search_20250305", "name": "web_search", "max_uses": 5}],
        )
        .content[-1]
        .text
    ),
    "context": lambda sdk, url: (
        sdk.web.search(
            query=QUESTION, num_results=10, highlights_options={"enabled": True, "max_characters": 4000}
        )
        .results[0]
        .highlights.highlights[0]
    ),
    "desearch": desearch,
    "exa_deep": lambda sdk, url: (
        sdk.search(QUESTION, type="deep", num_results=10, contents={"highlights": True})
        .results[0]
        .highlights[0]
    ),
    "exa_answer": lambda sdk, url: sdk.answer(QUESTION, model="exa").answer,
    "firecrawl": lambda sdk, url: sdk.search(QUESTION, limit=10).web[0].description,
    "gemini_native": lambda sdk, url: (
        sdk.models.generate_content(
            model="gemini-3.8-flash",
            contents=QUESTION,
            config={"tools": [{"google_search": {}}], "max_output_tokens": 8000},
        ).text
    ),
    "linkup_fast": lambda sdk, url: (
        sdk.search(QUESTION, depth="fast", output_type="searchResults", max_results=10).results[0].content
    ),
    "linkup_answer": lambda sdk, url: (
        sdk.search(
            QUESTION, depth="standard", output_type="sourcedAnswer", include_inline_citations=True
        ).answer
    ),
    "nimble_standard": lambda sdk, url: (
        sdk.search(
            query=QUESTION, search_depth="standard", full_content=False, focus="general", max_results=10
        )
        .results[0]
        .content
    ),
    "openai_native": lambda sdk, url: (
        sdk.responses.create(
            model="gpt-5.5",
            input=QUESTION,
            tools=[{"type": "web_search"}],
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
    "parallel_turbo": lambda sdk, url: (
        sdk.search(
            objective=QUESTION, search_queries=[QUESTION], mode="turbo", advanced_settings={"max_results": 10}
        )
        .results[0]
        .excerpts[0]
    ),
    "perplexity": lambda sdk, url: (
        sdk.search.create(query=QUESTION, max_results=10, search_context_size="high").results[0].snippet
    ),
    "perplexity_sonar_pro": lambda sdk, url: sdk.responses.create(
        effort="low", input=QUESTION, max_output_tokens=8000, store=False
    ).output_text.replace("[web:1]", "[1]"),
    "requesty_native_claude": requesty,
    "tavily_advanced": lambda sdk, url: sdk.search(
        QUESTION, search_depth="advanced", chunks_per_source=3, max_results=10
    )["results"][0]["content"],
    "tavily_answer": lambda sdk, url: sdk.search(
        QUESTION, search_depth="advanced", include_answer=True, max_results=10
    )["answer"],
    "tinyfish": lambda sdk, url: sdk.search.query(QUESTION).results[0].snippet,
    # You's client ignores its own address for search and contents, so each call names it again.
    "you_highlights": lambda sdk, url: (
        sdk.search(
            query=QUESTION,
            count=10,
            extraction={"extraction_mode": "highlights"},
            knowledge=None,
            server_url=url,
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
    # We ask as Desearch's own benchmark does. The SDK's default would search only the last day.
    ("desearch", "ask"): {
        "tools": (["web"], ["Web Search"]),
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
    assert headers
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
    row, url = ROWS[key], vendor.server.url
    reply = documented(key, int(call == "fetch"))
    if isinstance(reply, str):
        reply = Send(reply, headers={"Content-Type": "text/event-stream"})
    step = await getattr(vendor, call)(key, reply)
    use, sdk = (FETCHES if call == "fetch" else ASKS)[key], client(row.provider, url)
    read = await (use(sdk, url) if inspect.iscoroutinefunction(use) else asyncio.to_thread(use, sdk, url))

    ours, theirs = map(parts, vendor.seen)
    pairs = {name: (theirs.get(name, ABSENT), ours.get(name, ABSENT)) for name in ours | theirs}
    assert {name: pair for name, pair in pairs.items() if pair[0] != pair[1]} == DIFFERENCES.get(
        (key, call), {}
    )
    if call == "fetch":
        assert read == step.page.text
    else:
        assert read == (step.answer.text if row.kind == "answer" else step.hits[0].snippet)


# These clients build their replies unchecked. Linkup's, TinyFish's and Firecrawl's check them in the test
# above; Exa's, Tavily's, You's and Desearch's types check nothing.
TYPES = {
    "anthropic": ["anthropic.types:Message"],
    "context": ["context.dev.types:WebSearchResponse", "context.dev.types:WebScrapeResponse"],
    "nimble": ["nimble_python.types:SearchResponse", "nimble_python.types:ExtractRunResponse"],
    "openai": ["openai.types.responses:Response"],
    "openrouter": ["openai.types.chat:ChatCompletion"],
    "parallel": ["parallel.types:SearchResult", "parallel.types:ExtractResponse"],
}
TYPED = {key: TYPES[row.provider] for key, row in ROWS.items() if row.provider in TYPES} | {
    "perplexity": ["perplexity.types:SearchCreateResponse"],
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


def test_seltzs_request_and_reply_are_of_its_protobuf_types():
    parse, messages = load("google.protobuf.json_format:ParseDict"), "seltz_public_api.proto.v1.seltz_pb2"
    request = cassette("seltz_companies")["interactions"][0]["request"]["body"]["json"]
    assert parse(request, load(f"{messages}:SearchRequest")()).scope == "companies"
    assert parse(documented("seltz_companies"), load(f"{messages}:SearchResponse")()).documents[0].url == PAGE
