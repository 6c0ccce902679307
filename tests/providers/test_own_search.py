"""Anthropic's, Gemini's and Perplexity's own ways to report a search."""

import json

import pytest
from support import sample
from support.line import line
from support.server import Send
from support.vendors import CATALOG, KEY, QUESTION, ROWS, changed, documented

from searchbench import Row
from searchbench.errors import Unfinished, UsageError
from searchbench.text.citation_parser import resolve
from searchbench.transport.budget.prices import ModelPrice

A, B, C = (f"https://example.com/{name}" for name in "abc")
CLAUDE, GEMINI, PERPLEXITY = "anthropic_native", "gemini_native", "perplexity_sonar_pro"
CLAUDE_TOKENS_USD = (1000 * 3 + 100 * 15) / 1e6


def real(name):
    (call,) = json.loads(sample(f"models/{name}.json").read_bytes())["calls"]
    return Send(call["response"], call["status"])


def cited(answer):
    return [(span.url, answer.text[span.start : span.end]) for span in answer.citations]


def text(words, *urls):
    notes = [{"type": "web_search_result_location", "url": url, "cited_text": "Quoted."} for url in urls]
    return {"type": "text", "text": words, "citations": notes or None}


def search(*urls, error=None):
    content = {"error_code": error} if error else [{"url": url, "encrypted_content": "x"} for url in urls]
    return [
        {"type": "server_tool_use", "id": "made-up", "name": "web_search", "input": {}},
        {"type": "web_search_tool_result", "content": content},
    ]


def message(*blocks, stop="end_turn", searches=0):
    usage = {"input_tokens": 1000, "output_tokens": 100}
    if searches:
        usage["server_tool_use"] = {"web_search_requests": searches}
    return {"content": blocks, "stop_reason": stop, "usage": usage}


def grounded(parts, *segments):
    reply = changed(documented(GEMINI), "candidates.0.content.parts", parts)
    supports = [{"segment": segment, "groundingChunkIndices": [1, 9]} for segment in segments]
    return changed(reply, "candidates.0.groundingMetadata.groundingSupports", supports)


async def test_claudes_real_reply(vendor):
    found = await vendor.ask(CLAUDE, real("anthropic/web_search"), model="claude-haiku-4-5")
    answer, downloads = found.answer, "https://www.ruby-lang.org/en/downloads/"
    assert (len(answer.sources), answer.searches, answer.model) == (10, 1, "claude-haiku-4-5-20251001")
    assert cited(answer) == [
        (downloads, "The current stable version is Ruby 4.0.6"),
        (answer.sources[1].url, "Ruby 4.0.6 was released on July 14, 2026"),
    ]
    assert (answer.sources[1].date, resolve(answer).sources[0].url) == ("July 14, 2026", downloads)
    assert answer.sources[3].snippet == "The current stable version is 4.0.6."
    assert (found.usd, found.usd_is_estimate) == (pytest.approx((11642 + 141 * 5) / 1e6 + 0.01), True)


async def test_geminis_real_reply(vendor):
    reply = real("gemini/web_search")
    supports = reply.body["candidates"][0]["groundingMetadata"]["groundingSupports"]
    # Without its words, only the offsets can place a segment.
    quoted = [(support["segment"].pop("text"), support["groundingChunkIndices"]) for support in supports]
    found = await vendor.ask(GEMINI, reply, model="gemini-3.5-flash")
    answer = found.answer
    assert (len(answer.sources), answer.searches, answer.model) == (5, 3, "gemini-3.5-flash")
    assert cited(answer) == [(answer.sources[n].url, words) for words, chunks in quoted for n in chunks]
    assert (answer.sources[0].title, resolve(answer).sources[0].title) == ("github.com", "github.com")
    assert found.usd == pytest.approx(((568 - 217) * 1.5 + 217 * 0.15 + (305 + 1027) * 9) / 1e6 + 3 * 0.014)


@pytest.mark.parametrize(("row", "name"), [(CLAUDE, "anthropic"), (GEMINI, "gemini")])
async def test_a_real_refusal_of_the_key_stops_the_row(vendor, row, name):
    with pytest.raises(Unfinished, match=f"refused the key .* check {name.upper()}_API_KEY"):
        await vendor.ask(row, real(f"{name}/error_bad_key"))


async def test_a_real_reply_that_is_cut_off_before_any_text_fails_and_is_billed(vendor):
    found = await vendor.ask(GEMINI, real("gemini/max_tokens_empty"))
    assert (found.cause, found.answer, found.usd > 0) == ("bad_request", None, True)
    assert found.error == "HTTP 200 the reply ended before any text (MAX_TOKENS)"


@pytest.mark.parametrize(
    ("row", "reply", "reason"),
    [
        (CLAUDE, message(text("I will look."), *search(A), stop="max_tokens"), "max_tokens"),
        (CLAUDE, message(stop="refusal"), "refusal"),
        (GEMINI, {"promptFeedback": {"blockReason": "SAFETY"}}, "SAFETY"),
        (PERPLEXITY, {"status": "incomplete", "output": []}, "incomplete"),
    ],
)
async def test_a_reply_that_ends_before_any_text_says_why(vendor, row, reply, reason):
    found = await vendor.ask(row, reply)
    assert (found.cause, reason in found.error, len(vendor.seen)) == ("bad_request", True, 1)


@pytest.mark.parametrize(
    ("row", "reply"),
    [
        (CLAUDE, message(text("Made up."), stop="max_tokens")),
        (CLAUDE, message(*search(error="query_too_long"), text("Made up."))),
        (GEMINI, changed(grounded([{"text": "Made up."}]), "candidates.0.groundingMetadata", None)),
    ],
)
async def test_an_answer_without_a_search_has_none_and_no_fee(vendor, row, reply):
    found = await vendor.ask(row, reply)
    assert (found.answer.text, found.answer.searches, found.answer.sources) == ("Made up.", 0, [])
    assert 0 < found.usd < 0.01


async def test_claudes_announcements_and_thinking_are_not_its_answer(vendor):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "x"}
    blocks = [thinking, text("I will look."), *search(A, B), text("One.", B, B), *search(B, C)]
    answer = (await vendor.ask(CLAUDE, message(*blocks, text("Two, "), text("three.", C)))).answer
    assert (answer.text, answer.searches) == ("One.\n\nTwo, three.", 2)
    assert cited(answer) == [(B, "One."), (C, "three.")]
    assert [(hit.url, hit.snippet) for hit in answer.sources] == [(A, ""), (B, "Quoted."), (C, "Quoted.")]


@pytest.mark.parametrize(
    ("code", "cause"), [("too_many_requests", "rate_limit"), ("unavailable", "transient")]
)
async def test_when_every_search_fails_the_question_is_asked_again(vendor, two_attempts, code, cause):
    reply = Send(message(*search(error=code), text("I cannot search.")), headers={"Retry-After": "0"})
    found = await vendor.ask(CLAUDE, reply)
    assert (found.cause, found.error, len(vendor.seen)) == (
        cause,
        f"HTTP 200 every search failed ({code})",
        2,
    )
    assert found.usd == pytest.approx(CLAUDE_TOKENS_USD)


async def test_one_failed_search_beside_a_good_one_is_no_failure(vendor):
    reply = message(*search(error="unavailable"), *search(A), text("Made up.", A), searches=1)
    assert (await vendor.ask(CLAUDE, reply)).answer.searches == 1


async def test_a_paused_turn_goes_on_with_the_searches_that_are_left_and_replays(serve, tmp_path):
    paused = message(*search(A), *search(B), stop="pause_turn", searches=2)
    last = message(*search(C), text("Made up.", A), searches=1)
    server = serve(lambda seen: last if len(seen.json["messages"]) > 1 else paused)
    for env in ({"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": server.url}, None):
        async with line(tmp_path, CLAUDE, env, catalog=CATALOG) as case:
            found = await case.adapter.ask(QUESTION)
        assert ([hit.url for hit in found.hits], found.answer.searches) == ([A, B, C], 3)
        assert cited(found.answer) == [(A, "Made up.")]
        assert found.usd == pytest.approx(2 * CLAUDE_TOKENS_USD + 0.03)
    assert [seen.json["tools"][0]["max_uses"] for seen in server.seen] == [5, 3]
    assert server.seen[1].json["messages"][1] == {"role": "assistant", "content": [*paused["content"]]}


async def test_a_turn_that_stays_paused_fails_and_is_billed(vendor):
    found = await vendor.ask(CLAUDE, message(*search(A), stop="pause_turn", searches=3))
    assert (found.cause, "still paused" in found.error) == ("bad_request", True)
    assert [seen.json["tools"][0]["max_uses"] for seen in vendor.seen] == [5, 2, 1, 1]
    assert found.usd == pytest.approx(4 * (CLAUDE_TOKENS_USD + 0.03))


async def test_claudes_row_refuses_to_stream_before_any_call(vendor):
    with pytest.raises(UsageError, match="remove `stream`"):
        await vendor.ask(CLAUDE, {}, options={"stream": True})
    assert vendor.seen == []


async def test_geminis_offsets_count_bytes_within_a_part(vendor):
    parts = [{"text": "Hm.", "thought": True}, {"text": "Zürich: 5°C. "}, {"text": "東京: 9°C."}]
    segments = [
        {"partIndex": 1, "endIndex": 14},
        {"partIndex": 2, "startIndex": 8, "endIndex": 12},
        {"endIndex": 6, "text": "東京"},
        {"partIndex": 7, "endIndex": 3},
    ]
    answer = (await vendor.ask(GEMINI, grounded(parts, *segments))).answer
    assert answer.text == "Zürich: 5°C. 東京: 9°C."
    assert cited(answer) == [(answer.sources[1].url, words) for words in ("Zürich: 5°C.", "9°C", "東京")]


async def test_gemini_2_bills_one_fee_for_all_its_queries(vendor):
    reply = changed(documented(GEMINI), "candidates.0.groundingMetadata.webSearchQueries", ["a", "b"])
    found = await vendor.ask(GEMINI, reply | {"modelVersion": "gemini-2.5-flash"}, model="gemini-2.5-flash")
    assert (found.answer.searches, found.usd) == (2, pytest.approx(0.0003 + 0.00025 + 0.035))


async def test_geminis_options_keep_the_limit_on_output(vendor):
    await vendor.ask(GEMINI, documented(GEMINI), options={"generationConfig": {"temperature": 0}})
    assert vendor.seen[0].json["generationConfig"] == {"maxOutputTokens": 8000, "temperature": 0}


@pytest.mark.parametrize(
    ("provider", "options", "searches", "tokens_in", "tokens_out"),
    [
        ("anthropic", {}, 5, 375_000, 8000),
        ("anthropic", {"tools": [{"type": "web_search_x", "max_uses": 2}], "max_tokens": 9}, 2, 75_000, 9),
        ("gemini", {}, 8, 200_000, 8000),
        ("gemini", {"generationConfig": {"maxOutputTokens": 20_000}}, 8, 200_000, 20_000),
    ],
)
def test_the_worst_case_follows_the_request(provider, options, searches, tokens_in, tokens_out):
    row, price = Row(provider=provider, options=options), ModelPrice(input=1, output=10, search_usd=0.01)
    worst = CATALOG.provider(row).worst_usd(row, price)
    assert worst == pytest.approx((tokens_in + 10 * tokens_out) / 1e6 + 0.01 * searches)


@pytest.mark.parametrize("in_the_row", [False, True])
@pytest.mark.parametrize(("prefix", "tail"), [("", ""), ("", "{}"), ("/proxy", "/"), ("/proxy", "{}/")])
@pytest.mark.parametrize(
    ("key", "version", "path"),
    [(CLAUDE, "/v1", "/messages"), (GEMINI, "/v1beta", "/models/gemini-3.8-flash:generateContent")],
)
async def test_a_base_url_may_have_the_version_or_not(
    serve, tmp_path, key, version, path, prefix, tail, in_the_row
):
    server, row = serve(lambda seen: documented(key)), ROWS[key]
    address = f"{server.url}{prefix}{tail.format(version)}?team=a"
    env = {f"{row.provider}_API_KEY": KEY, f"{row.provider}_BASE_URL": server.url if in_the_row else address}
    row = row.model_copy(update={"base_url": address if in_the_row else None})
    async with line(tmp_path, row, env, catalog=CATALOG) as case:
        assert (await case.adapter.ask(QUESTION)).ok
    assert (server.seen[0].path, server.seen[0].query) == (prefix + version + path, {"team": "a"})


def agent_reply(words, *items, notes=(), **usage):
    part = {"type": "output_text", "text": words, "annotations": notes}
    return {"output": [*items, {"type": "message", "content": [part]}], "usage": usage}


def results(**urls):
    return {"type": "search_results", "results": [{"id": int(n[1:]), "url": url} for n, url in urls.items()]}


async def test_perplexitys_markers_name_ids_and_become_positions(vendor):
    words = "One.[web:7] Two.[web:1, web:7][page:2] Three.[7] Four [404]."
    note = {"type": "url_citation", "url": A, "start_index": words.index("Four"), "end_index": len(words)}
    pages = {"type": "fetch_url_results", "contents": [{"url": C, "snippet": "Of C."}]}
    reply = agent_reply(words, results(n1=A), results(n7=B), pages, notes=[note])
    answer = (await vendor.ask(PERPLEXITY, reply)).answer
    assert answer.text == "One.[2] Two.[1][2] Three.[2] Four [404]."
    assert ([hit.url for hit in answer.sources], answer.searches) == ([A, B, C], 2)
    assert cited(answer) == [(A, "Four [404].")]


@pytest.mark.parametrize(("tool", "searches"), [("search_web", 3), ("fetch_url", 0)])
async def test_perplexity_counts_its_searches_and_its_dollars(vendor, tool, searches):
    reply = agent_reply("Made up.", tool_calls_details={tool: {"invocation": 3}}, cost={"total_cost": 0.007})
    found = await vendor.ask(PERPLEXITY, reply)
    assert (found.answer.searches, found.usd, found.usd_is_estimate) == (searches, 0.007, False)


async def test_a_model_on_perplexitys_agent_api_is_given_the_search_tool(vendor):
    await vendor.ask(PERPLEXITY, documented(PERPLEXITY), model="agent:perplexity/sonar")
    assert vendor.seen[0].json == {
        "model": "perplexity/sonar",
        "input": QUESTION,
        "max_output_tokens": 8000,
        "tools": [{"type": "web_search"}],
        "store": False,
    }
