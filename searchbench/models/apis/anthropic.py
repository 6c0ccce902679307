"""Anthropic's Messages API."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from searchbench.files import dumps
from searchbench.models.apis.base import Api, Completion, Json, Request, ToolCall

_TAKES_A_BUDGET = re.compile(r"claude-(3|(haiku|sonnet|opus)-4([-.][015])?(?![-.]\d\b))")
"""Claude up to 4.5 takes a number of thinking tokens. Later models take an effort."""
_BUDGETS = {"minimal": 1_024, "low": 1_024, "medium": 2_048}
_LARGEST_BUDGET, _SMALLEST_BUDGET = 16_384, 1_024
_EARLY_STOPS = ("max_tokens", "refusal", "model_context_window_exceeded", "schema_enforcement_failed")


class Anthropic(Api):
    name = "anthropic"
    title = "Anthropic's Messages API"
    reply_fields = ("content", "stop_reason")

    def path(self, model: str) -> str:
        return "/messages"

    def headers(self, key: str | None) -> dict[str, str]:
        """Anthropic's SDK sends the key as a bearer token. Other clients and some servers use `x-api-key`."""
        own = {"x-api-key": key} if key else {}
        return {"anthropic-version": "2026-10-21", **super().headers(key), **own}

    def results(self, calls: Sequence[ToolCall], outputs: Sequence[str]) -> list[Json]:
        blocks = [
            {"type": "tool_result", "tool_use_id": call.id, "content": output}
            for call, output in zip(calls, outputs, strict=True)
        ]
        return [{"role": "user", "content": blocks}]

    def body(self, model: str, request: Request) -> Json:
        """No temperature is sent: the API no longer has one."""
        body: Json = {
            "model": model,
            "max_tokens": request.max_output_tokens,
            "system": request.instructions,
            "messages": request.messages,
        }
        output: Json = {}
        if request.schema:
            output["format"] = {"type": "json_schema", "schema": request.schema.definition}
        if (effort := request.reasoning_effort) and _TAKES_A_BUDGET.search(model):
            budget = min(_BUDGETS.get(effort, _LARGEST_BUDGET), request.max_output_tokens // 2)
            if budget >= _SMALLEST_BUDGET:
                body["thinking"] = {"type": "enabled", "budget_tokens": budget}
        elif effort:
            body["thinking"], output["effort"] = {"type": "adaptive"}, effort
        if output:
            body["output_config"] = output
        if request.tools:  # a conversation that holds tool calls must still define the tools
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in request.tools
            ]
            if not request.may_call_tools:
                body["tool_choice"] = {"type": "none"}
        return body

    def read(self, document: Mapping[str, Any]) -> Completion:
        blocks, stop = list(_to_send_back(document["content"])), document.get("stop_reason")
        return Completion(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            calls=[
                ToolCall(block["id"], block["name"], dumps(block["input"]).decode())
                for block in blocks
                if block["type"] == "tool_use"
            ],
            messages=[{"role": "assistant", "content": blocks}] if blocks else [],
            cut_off=stop if stop in _EARLY_STOPS else None,
        )


def _to_send_back(content: Sequence[Json]) -> Iterator[Json]:
    """Yield a reply's blocks as the next request takes them. Empty text and unsigned thinking are refused."""
    for block in content:
        if block["type"] == "text" and block["text"].strip():
            yield {"type": "text", "text": block["text"]}
        elif block["type"] == "tool_use":
            yield {name: block[name] for name in ("type", "id", "name", "input")}
        elif block["type"] == "redacted_thinking" or (block["type"] == "thinking" and block.get("signature")):
            yield block
