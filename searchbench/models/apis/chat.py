"""Chat Completions, as OpenAI, the gateways and local servers speak it."""

from collections.abc import Mapping, Sequence
from typing import Any

from searchbench.files import dumps, loads
from searchbench.models.apis.base import Api, Completion, Json, Request, ToolCall
from searchbench.models.text import text_of

_THINKING = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks")
"""Each server has its own field for thinking and its signature, and wants that field back."""


class Chat(Api):
    name = "chat"
    title = "Chat Completions"
    reply_fields = ("choices",)

    def path(self, model: str) -> str:
        return "/chat/completions"

    def results(self, calls: Sequence[ToolCall], outputs: Sequence[str]) -> list[Json]:
        return [
            {"role": "tool", "tool_call_id": call.id, "content": output}
            for call, output in zip(calls, outputs, strict=True)
        ]

    def body(self, model: str, request: Request) -> Json:
        system = {"role": "system", "content": request.instructions}
        body: Json = {"model": model, "messages": [system, *request.messages]}
        if schema := request.schema:
            form = {"name": schema.name, "strict": True, "schema": schema.definition}
            body["response_format"] = {"type": "json_schema", "json_schema": form}
        body |= {request.limit_field or "max_tokens": request.max_output_tokens, "stream": False}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.reasoning_effort:
            body["reasoning_effort"] = request.reasoning_effort
        if request.tools and request.may_call_tools:
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
        return body

    def read(self, document: Mapping[str, Any]) -> Completion:
        choice = document["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        text = text_of(message.get("content")) or text_of(message.get("refusal"))
        given = message.get("tool_calls") or []
        calls = [_call(call, number) for number, call in enumerate(given)]
        carried: Json = {"role": "assistant", "content": text}
        carried |= {name: message[name] for name in _THINKING if message.get(name)}
        carried |= {"tool_calls": list(map(_to_send_back, calls, given))} if calls else {}
        return Completion(
            text=text,
            calls=calls,
            messages=[carried] if calls or text.strip() else [],  # some servers refuse an empty message
            cut_off=finish if finish in ("length", "content_filter") else None,
            in_parts=isinstance(message.get("content"), list),
        )


def _call(call: Json, number: int) -> ToolCall:
    """Read a tool call. Some servers give it no id, and some give its arguments as an object."""
    arguments = call["function"].get("arguments")
    text = arguments if isinstance(arguments, str) else dumps(arguments).decode()
    return ToolCall(call.get("id") or f"call_{number}", call["function"]["name"], text)


def _to_send_back(call: ToolCall, given: Json) -> Json:
    try:
        arguments = call.arguments if isinstance(loads(call.arguments), dict) else "{}"
    except ValueError:  # servers parse the calls in a request, and refuse it for one that is cut off
        arguments = "{}"
    signature = {"extra_content": given["extra_content"]} if given.get("extra_content") else {}
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function, **signature}
