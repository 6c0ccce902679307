"""Rows that are models with their own search."""

import json

import pytest
from support.line import line
from support.vendors import CATALOG, KEY, QUESTION, ROWS, changed, documented

from searchbench import Row, protocol
from searchbench.errors import Unfinished, UsageError
from searchbench.transport.budget.prices import ModelPrice

A, B, C = (f"https://example.com/{name}" for name in "abc")
TOKENS = {"prompt_tokens": 1000, "completion_tokens": 100}


def chat(usage=None, message=None, **fields):
    return {"choices": [{"message": {"content": "Made up.", **(message or {})}}], "usage": usage, **fields}


def note(url, start=0, end=0):
    return {"type": "url_citation", "url": url, "start_index": start, "end_index": end}


def fresh(provider, **settings):
    return Row(key="mine", provider=provider, kind="answer", **settings)


async def test_sources_keep_the_order_that_markers_count_along(vendor):
    results = [{"url": C, "title": "C"}, {"url": A, "title": "A", "snippet": "Of A."}]
    search = await vendor.ask("openrouter_sonar_pro", chat(citations=[B, A, B], search_results=results))
    sources = [(hit.url, hit.title, hit.snippet) for hit in search.answer.sources]
    assert sources == [(B, "", ""), (A, "A", "Of A."), (B, "", ""), (C, "C", "")]


async def test_spans_point_into_the_whole_answer(vendor):
    def message(text, *notes, **fields):
        return {
            "type": "message",
            "content": [{"type": "output_text", "text": text, "annotations": notes}],
            **fields,
        }

    output = [
        message("I will look.", phase="commentary"),
        {"type": "web_search_call", "status": "failed", "action": {"type": "search"}},
        message("One fact.", note(A, 0, 3)),
        message("Two facts.", note(B, 4, 9)),
    ]
    answer = (await vendor.ask("openai_native", {"output": output})).answer
    assert (answer.text, answer.searches) == ("One fact.\n\nTwo facts.", 0)
    assert [(span.url, answer.text[span.start : span.end]) for span in answer.citations] == [
        (A, "One"),
        (B, "facts"),
    ]


async def test_a_stream_is_split_only_at_its_own_line_ends(vendor):
    deltas = [{"content": "One\u2028"}, {"content": "data: two", "annotations": [note(A, 0, 3)]}]
    chunks = [json.dumps({"choices": [{"delta": delta}]}, ensure_ascii=False) for delta in deltas]
    stream = ": waiting\r\n\r\n" + "".join(f"data: {chunk}\r\n\r\n" for chunk in [*chunks, "[DONE]"])
    answer = (await vendor.ask("requesty_native_claude", stream)).answer
    assert (answer.text, [span.url for span in answer.citations]) == ("One\u2028data: two", [A])


THINKING = "<think>Perhaps {this}.</think>\n"
SPANS = [note(B, 7, 14), note(A, len(THINKING), len(THINKING) + 4)]
PARTS = [
    {"type": "thinking", "thinking": "Hm."},
    {"type": "text", "text": THINKING + "Made"},
    {"type": "text", "text": " up."},
]


def streamed(*contents):
    deltas = [*({"content": content} for content in contents), {"annotations": SPANS}]
    chunks = [json.dumps({"choices": [{"delta": delta}]}) for delta in deltas]
    return "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])


def response(*parts):
    return {"output": [{"type": "message", "content": parts}]}


SPOKEN = {"type": "output_text", "text": THINKING + "Made up.", "annotations": SPANS}


@pytest.mark.parametrize(
    ("reply", "under_protocol_1"),
    [
        (chat(message={"content": THINKING + "Made up.", "annotations": SPANS}), THINKING + "Made up."),
        (streamed(THINKING[:3], THINKING[3:], "Made up."), THINKING + "Made up."),
        (response(SPOKEN), THINKING + "Made up."),
        (response({"type": "reasoning_text", "text": "Hm."}, SPOKEN), f"Hm.\n\n{THINKING}Made up."),
        (chat(message={"content": PARTS, "annotations": SPANS}), "changed_schema"),
        (streamed(PARTS[:2], PARTS[2:]), "changed_schema"),
    ],
)
async def test_thinking_and_parts_are_read_through_from_protocol_2(vendor, reply, under_protocol_1):
    answer = (await vendor.ask("requesty_native_gpt", reply)).answer
    assert answer.text == "Made up."
    assert [(span.url, answer.text[span.start : span.end]) for span in answer.citations] == [(A, "Made")]
    with protocol.using(1):
        search = await vendor.ask("requesty_native_gpt", reply)
    assert (search.cause or search.answer.text) == under_protocol_1


async def test_thinking_that_uses_up_the_output_is_a_failure_from_protocol_2(vendor):
    reply = {"choices": [{"message": {"content": "<think>Perhaps"}, "finish_reason": "length"}]}
    search = await vendor.ask("openrouter_sonar_pro", reply)
    assert (search.cause, search.error) == (
        "bad_request",
        "HTTP 200 the reply ended before any text (length)",
    )
    with protocol.using(1):
        assert (await vendor.ask("openrouter_sonar_pro", reply)).answer.text == "<think>Perhaps"


@pytest.mark.parametrize(
    ("version", "path", "query"), [(2, "/openai/responses", "1"), (1, "/openai/", "1/responses")]
)
async def test_a_query_in_a_rows_address_is_kept(vendor, version, path, query):
    address = f"{vendor.server.url}/openai/?api-version=1"
    with protocol.using(version):
        await vendor.ask("openai_native", documented("openai_native"), base_url=address)
    assert (vendor.seen[0].path, vendor.seen[0].query) == (path, {"api-version": query})


SEARCHED = {"annotations": [note(A)]}


@pytest.mark.parametrize(
    ("row", "reply", "usd", "is_estimate", "searches"),
    [
        ("requesty_native_claude", chat({"cost": 0.02, **TOKENS}), 0.02, False, None),
        ("requesty_native_claude", chat({"cost": 0.02, **TOKENS}, SEARCHED), 0.03, True, 1),
        ("requesty_native_claude", chat(TOKENS, SEARCHED), 0.003 + 0.0015 + 0.01, True, 1),
        ("requesty_native_claude", chat(None, SEARCHED), None, False, 1),
        (fresh("requesty", model="unpriced"), chat({"cost": 0.02}, SEARCHED), 0.02, True, 1),
        (fresh("requesty", model="unpriced"), chat(TOKENS), None, False, None),
        ("openrouter_sonar_pro", chat({"cost": 0.02}, SEARCHED), 0.02, False, 1),
        ("openrouter_sonar_pro", chat(TOKENS, SEARCHED), None, False, 1),
        ("openai_native", changed(documented("openai_native"), "usage", None), None, False, 1),
    ],
)
async def test_what_an_answer_cost(vendor, row, reply, usd, is_estimate, searches):
    search = await vendor.ask(row, reply)
    assert search.usd == pytest.approx(usd)
    assert (search.usd_is_estimate, search.answer.searches) == (is_estimate, searches)


@pytest.mark.parametrize(
    ("provider", "path", "tool"),
    [
        ("openai", "responses", "web_search"),
        ("requesty", "chat/completions", "web_search"),
        ("openrouter", "chat/completions", "openrouter:web_search"),
    ],
)
async def test_any_gateway_is_a_row_and_gets_only_its_own_key(serve, tmp_path, provider, path, tool):
    gateway, usual = serve(lambda seen: chat({"cost": 0.02})), serve(lambda seen: {})
    row = fresh(provider, model="mine", base_url=f"{gateway.url}/llm/v1", key_env="MINE_KEY")
    env = {"MINE_KEY": KEY, f"{provider}_API_KEY": "another-made-up-key", f"{provider}_BASE_URL": usual.url}
    async with line(tmp_path, row, env, catalog=CATALOG) as case:
        assert (await case.adapter.ask(QUESTION)).answer.text == "Made up."
    (seen,) = gateway.seen
    assert (seen.path, seen.headers["authorization"]) == (f"/llm/v1/{path}", f"Bearer {KEY}")
    assert (seen.json["model"], seen.json["tools"], usual.seen) == ("mine", [{"type": tool}], [])


@pytest.mark.parametrize(("prefix", "path"), [("", "/v1"), ("/v1", "/v1"), ("/proxy/v1/", "/proxy/v1")])
async def test_openai_base_url_may_hold_a_path(serve, tmp_path, prefix, path):
    server = serve(lambda seen: documented("openai_native"))
    env = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": server.url + prefix}
    async with line(tmp_path, "openai_native", env, catalog=CATALOG) as case:
        await case.adapter.ask(QUESTION)
    assert server.seen[0].path == f"{path}/responses"


async def test_options_change_the_request_and_an_empty_one_takes_a_field_out(vendor):
    await vendor.ask("requesty_native_gpt", chat(), options={"max_tokens": 9, "tools": []})
    assert vendor.seen[0].json["max_tokens"] == 9
    assert "tools" not in vendor.seen[0].json


def test_the_worst_case_follows_the_price_and_the_limits():
    worst_usd = CATALOG.provider(ROWS["openai_native"]).worst_usd
    price = ModelPrice(input=1, output=10, search_usd=0.01)
    assert worst_usd(fresh("openai"), price) == pytest.approx(0.2 + 0.08 + 0.08)
    assert worst_usd(fresh("openai", options={"max_tool_calls": 1}), price) == pytest.approx(
        0.025 + 0.08 + 0.01
    )
    assert worst_usd(fresh("openai"), None) is None


async def test_the_cap_holds_for_a_row_that_declares_no_worst_case(serve, tmp_path):
    server = serve(lambda seen: documented("openai_native"))
    env = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": server.url}
    with pytest.raises(Unfinished, match="cap"):
        async with line(tmp_path, fresh("openai", model="gpt-5.5"), env, catalog=CATALOG, cap=0.5) as case:
            await case.adapter.ask(QUESTION)
    assert server.seen == []


async def test_a_row_without_a_model_is_refused_before_any_call(vendor):
    with pytest.raises(UsageError, match="mine names no model"):
        await vendor.ask(fresh("openai"), {})
    assert vendor.seen == []
