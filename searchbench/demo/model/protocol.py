"""The Responses API, as the demo's model serves it."""

from collections.abc import Mapping
from typing import Any

import httpx

from searchbench.agent.answers import Code, CompanySet
from searchbench.demo.model import coding, companies, lookup
from searchbench.demo.model.conversation import ARGUMENTS, Conversation
from searchbench.files import dumps, loads

_BYTES_A_TOKEN = 4
"""The usual rough figure for English."""


async def respond(request: httpx.Request) -> httpx.Response:
    if not request.url.path.endswith("/responses"):
        return _refusal(404, "The baseline model serves only the Responses API.")
    try:
        body = loads(request.content)
        conversation = Conversation.read(body)
        form = body.get("text", {}).get("format", {}).get("name")
    except (ValueError, LookupError, TypeError, AttributeError):
        return _refusal(400, "The baseline model cannot read this request.")
    output = _output(conversation, form)
    read, written = (len(data) // _BYTES_A_TOKEN for data in (request.content, dumps(output)))
    # No clock and no random ids: the same request gets the same bytes.
    reply = {
        "id": f"resp_{conversation.turns + 1}",
        "object": "response",
        "created_at": 0,
        "model": "baseline",
        "status": "completed",
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": read,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": read + written,
        },
    }
    return _reply(200, reply)


def _output(conversation: Conversation, form: str | None) -> list[dict[str, Any]]:
    reader = {CompanySet.format_name: companies, Code.format_name: coding}.get(form or "", lookup)
    if calls := reader.plan(conversation):
        return [
            {
                "type": "function_call",
                "call_id": f"call_{number}",
                "name": call.tool,
                "arguments": dumps({ARGUMENTS[call.tool]: call.argument}).decode(),
            }
            for number, call in enumerate(calls, len(conversation.calls) + 1)
        ]
    text = dumps(reader.answer(conversation).model_dump()).decode()
    parts = [{"type": "output_text", "text": text, "annotations": []}]
    return [{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": parts}]


def _refusal(status: int, message: str) -> httpx.Response:
    return _reply(status, {"error": {"message": message, "type": "invalid_request_error"}})


def _reply(status: int, body: Mapping[str, Any]) -> httpx.Response:
    return httpx.Response(status, content=dumps(body), headers={"content-type": "application/json"})
