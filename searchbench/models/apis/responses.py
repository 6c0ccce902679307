"""OpenAI's Responses API."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from searchbench.models.apis.base import Api, Completion, Json, Request, ToolCall


class Responses(Api):
    name = "responses"
    title = "the Responses API"
    reply_fields = ("output",)

    def path(self, model: str) -> str:
        return "/responses"

    def results(self, calls: Sequence[ToolCall], outputs: Sequence[str]) -> list[Json]:
        return [
            {"type": "function_call_output", "call_id": call.id, "output": output}
            for call, output in zip(calls, outputs, strict=True)
        ]

    def body(self, model: str, request: Request) -> Json:
        body: Json = {"model": model, "instructions": request.instructions}
        if schema := request.schema:
            form = {"type": "json_schema", "name": schema.name, "strict": True, "schema": schema.definition}
            body["text"] = {"format": form}
        body |= {"max_output_tokens": request.max_output_tokens, "stream": False, "store": False}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.reasoning_effort:
            body["reasoning"] = {"effort": request.reasoning_effort}
            body["include"] = ["reasoning.encrypted_content"]
        if request.tools and request.may_call_tools:
            body["tools"] = [{"type": "function", **vars(tool), "strict": True} for tool in request.tools]
            body["parallel_tool_calls"] = True
        return {**body, "input": request.messages}

    def read(self, document: Mapping[str, Any]) -> Completion:
        items = list(_to_send_back(document["output"]))
        messages = [item for item in items if item["type"] == "message"]
        final = [message for message in messages if message.get("phase") != "commentary"] or messages
        cut_off = None
        if document.get("status") in ("failed", "incomplete", "cancelled"):
            cut_off = (document.get("incomplete_details") or {}).get("reason") or document["status"]
        return Completion(
            text=final[-1]["content"] if final else "",
            calls=[
                ToolCall(item["call_id"], item["name"], item["arguments"])
                for item in items
                if item["type"] == "function_call"
            ],
            messages=items,
            cut_off=cut_off,
        )


def _to_send_back(output: Sequence[Json]) -> Iterator[Json]:
    """Yield a reply's items as the next request takes them: without ids, since the server stores nothing."""
    for item in output:
        if item["type"] == "reasoning":
            kept = {name: item[name] for name in ("content", "encrypted_content") if item.get(name)}
            yield {"type": "reasoning", "summary": item.get("summary") or [], **kept}
        elif item["type"] == "function_call":
            yield {name: item[name] for name in ("type", "call_id", "name", "arguments")}
        elif item["type"] == "message":
            text = "".join(part.get("text") or part.get("refusal") or "" for part in item["content"])
            phase = {"phase": item["phase"]} if item.get("phase") else {}
            yield {"type": "message", "role": "assistant", "content": text, **phase}
