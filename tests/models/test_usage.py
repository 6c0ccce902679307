"""One call, as each server and gateway words its usage: no token is missed, and none is counted twice."""

import json

import pytest
from support.models import PRICE

from searchbench.models.streams import summary
from searchbench.models.usage import cost, read_usage
from searchbench.transport.budget.prices import Usage
from searchbench.transport.calls import Reply

# 3,000 fresh tokens and 1,000 from the cache go in; 100 of text and 2,000 of reasoning come out.
USAGE = Usage(input=4000, output=2100, cached=1000)
USD = (3000 * 2 + 1000 * 0.5 + 2100 * 10) / 1e6


def chat(prompt, completion, total=None, **more):
    usage = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": total}
    return {"usage": usage | more}


CACHED = {"prompt_tokens_details": {"cached_tokens": 1000}}
REASONED = {"completion_tokens_details": {"reasoning_tokens": 2000}}
READ = {"cache_read_input_tokens": 1000}
ANTHROPIC = {"input_tokens": 3000, "output_tokens": 2100, **READ}
RESPONSES = {
    "input_tokens": 4000,
    "output_tokens": 2100,
    "input_tokens_details": {"cached_tokens": 1000},
    "output_tokens_details": {"reasoning_tokens": 2000},
}
GEMINI = {
    "promptTokenCount": 4000,
    "cachedContentTokenCount": 1000,
    "candidatesTokenCount": 100,
    "thoughtsTokenCount": 2000,
}
WORDINGS = {
    "both inside": chat(4000, 2100, 6100, **CACHED, **REASONED),
    "both inside, no total": chat(4000, 2100, **CACHED, **REASONED),
    "reasoning beside": chat(4000, 100, 6100, **CACHED, **REASONED),
    "reasoning beside, no total": chat(4000, 100, **CACHED, **REASONED),
    "reasoning only in the total": chat(4000, 100, 6100, **CACHED),
    "reasoning in a field of its own": chat(4000, 100, 4100, **CACHED, reasoning_tokens=2000),
    "cache beside": chat(3000, 2100, 6100, **READ, **REASONED),
    "both beside": chat(3000, 100, 6100, **CACHED, **REASONED),
    "cache inside, under two names": chat(4000, 2100, 6100, **CACHED, **READ),
    "DeepSeek": chat(4000, 2100, 6100, prompt_cache_hit_tokens=1000, prompt_cache_miss_tokens=3000),
    "numbers as strings": chat("4000", "2100", "6100", cached_tokens="1000"),
    "Responses": {"usage": {**RESPONSES, "total_tokens": 6100}},
    "Responses, with Anthropic's name too": {"usage": RESPONSES | READ},
    "Anthropic": {"usage": ANTHROPIC},
    "Anthropic, with a total of all": {"usage": {**ANTHROPIC, "total_tokens": 6100}},
    "Anthropic, with a total of two fields": {"usage": {**ANTHROPIC, "total_tokens": 5100}},
    "Gemini": {"usageMetadata": GEMINI},
    "Gemini, with a tool's prompt": {
        "usageMetadata": {**GEMINI, "promptTokenCount": 3500, "toolUsePromptTokenCount": 500}
    },
}


def reply(document, status=200):
    return Reply(status, {}, json.dumps(document).encode())


def stream(*events):
    lines = (f"event: x\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events)
    return Reply(200, {}, f": keep-alive\n\n{''.join(lines)}data: [DONE]\n\n".encode())


def anthropic_stream(**last):
    start = {"type": "message_start", "message": {"content": [], "usage": {**ANTHROPIC, "output_tokens": 1}}}
    delta = {"type": "message_delta", "delta": {}, "usage": {"output_tokens": 2100, **last}}
    return stream(start, {"type": "ping"}, delta, {"type": "message_stop"})


GEMINI_CHUNKS = [{"usageMetadata": {**GEMINI, "candidatesTokenCount": count}} for count in (30, 100)]
STREAMS = {
    "chat": stream({"choices": [{}], "usage": None}, {"choices": [], **WORDINGS["both inside"]}),
    "chat, with running counts": stream(chat(4000, 5, 4005), WORDINGS["both inside"], {"usage": None}),
    "responses": stream(
        {"type": "response.created", "response": {"usage": None}},
        {"type": "response.output_text.delta", "delta": "a"},
        {"type": "response.completed", "response": WORDINGS["Responses"]},
    ),
    "anthropic": anthropic_stream(),
    "anthropic, with the input again": anthropic_stream(input_tokens=3000, **READ),
    "anthropic, with a null input": anthropic_stream(input_tokens=None),
    "anthropic, with a zero input": anthropic_stream(input_tokens=0, cache_read_input_tokens=0),
    "gemini": stream(*GEMINI_CHUNKS),
    "gemini, as an array": reply(GEMINI_CHUNKS),
}
REPLIES = {name: reply(document) for name, document in WORDINGS.items()}
REPLIES |= {f"stream of {name}": each for name, each in STREAMS.items()}


@pytest.mark.parametrize("name", REPLIES)
def test_every_wording_comes_to_the_same_tokens_and_dollars(name):
    assert read_usage(summary(REPLIES[name])) == USAGE
    assert cost(PRICE, REPLIES[name]) == pytest.approx(USD)


WRITTEN = {"input_tokens": 10, "output_tokens": 0, "cache_creation_input_tokens": 2000}


@pytest.mark.parametrize(
    ("document", "millionths"),
    [
        ({"usage": {**WRITTEN, "cache_read_input_tokens": 50_000}}, 20 + 8000 + 25_000),
        (chat(2010, 0, 2010, prompt_tokens_details={"cache_write_tokens": 2000}), 20 + 8000),
        (chat(2010, 0, 2010, cache_creation_input_tokens=2000), 20 + 8000),
        (chat(10, 0, 10, cache_creation_input_tokens=2000), 20 + 8000),
    ],
)
def test_cache_writes_have_their_own_price(document, millionths):
    assert cost(PRICE, reply(document)) == pytest.approx(millionths / 1e6)


def test_a_write_for_an_hour_costs_twice_the_input_price():
    document = {"usage": {**WRITTEN, "cache_creation": {"ephemeral_1h_input_tokens": 500}}}
    price = PRICE.model_copy(update={"cache_write": 2.5})
    assert cost(price, reply(document)) == pytest.approx((20 + 1500 * 2.5 + 500 * 4) / 1e6)


@pytest.mark.parametrize(
    ("more", "usd"),
    [
        ({"cost": 0.5, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.5}}, 0.5),
        ({"cost": 0.025, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.5}}, 0.525),
        ({"cost": 0, "is_byok": True, "cost_details": {"upstream_inference_cost": None}}, 0.003),
        ({"cost": {"total_cost": 0.5}}, 0.5),
        ({"cost": -1}, 0.003),
    ],
)
def test_a_stated_cost_is_used_if_it_is_the_whole_cost(more, usd):
    assert cost(PRICE, reply(chat(1000, 100, **more))) == pytest.approx(usd)


@pytest.mark.parametrize(
    ("answered", "usd"),
    [
        (reply({"choices": []}), None),
        (reply({"usage": {"prompt_tokens": 5}}), None),
        (stream({"choices": [{}]}), None),
        (reply(chat(0, 0, 0)), None),
        (reply({"error": {"message": "No."}, **chat(0, 0, 0)}), 0),
        (reply({"choices": None, "base_resp": {"status_code": 1002}}), 0),
        (reply({"error": {"message": "No."}}, 400), 0),
        (reply({"error": {"message": "No."}}), 0),
        (reply({"error": {"message": "No."}, **chat(1000, 100)}), 0.003),
    ],
)
def test_without_counts_a_reply_s_cost_is_unknown_and_a_refusal_is_free(answered, usd):
    assert cost(PRICE, answered) == usd
