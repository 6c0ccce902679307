"""Gemini's `generateContent` API."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from searchbench.files import dumps
from searchbench.models.apis.base import Api, Completion, Json, Request, ToolCall

_BUDGETS = {"minimal": 512, "low": 1_024, "medium": 2_048}
"""Gemini 2 takes a number of thinking tokens. Later models take a level."""
_LARGEST_BUDGET, _SMALLEST_BUDGET = 16_384, 512


class Gemini(Api):
    name = "gemini"
    title = "the Gemini API"
    version = "/v1beta"
    """Google's SDK defaults to `/v1`, which lacks some of the models."""
    openai_path = "/openai"
    reply_fields = ("candidates", "promptFeedback", "usageMetadata")

    def path(self, model: str) -> str:
        return f"/models/{quote(model.removeprefix('models/'), safe='')}:generateContent"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"x-goog-api-key": key} if key else {}

    def user(self, text: str) -> Json:
        return {"role": "user", "parts": [{"text": text}]}

    def results(self, calls: Sequence[ToolCall], outputs: Sequence[str]) -> list[Json]:
        responses = [
            {**({"id": call.id} if call.id else {}), "name": call.name, "response": {"output": output}}
            for call, output in zip(calls, outputs, strict=True)
        ]
        return [{"role": "user", "parts": [{"functionResponse": response} for response in responses]}]

    def body(self, model: str, request: Request) -> Json:
        config: Json = {"maxOutputTokens": request.max_output_tokens}
        if request.temperature is not None:
            config["temperature"] = request.temperature
        if request.schema:
            config["responseMimeType"] = "application/json"
            config["responseJsonSchema"] = request.schema.definition
        if (effort := request.reasoning_effort) and "gemini-2" in model:
            budget = min(_BUDGETS.get(effort, _LARGEST_BUDGET), request.max_output_tokens // 2)
            config["thinkingConfig"] = {"thinkingBudget": max(budget, _SMALLEST_BUDGET)}
        elif effort:
            config["thinkingConfig"] = {"thinkingLevel": effort.upper()}
        body = {
            "systemInstruction": self.user(request.instructions),
            "contents": request.messages,
            "generationConfig": config,
        }
        if request.tools and request.may_call_tools:
            declarations = [
                {"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters}
                for tool in request.tools
            ]
            body["tools"] = [{"functionDeclarations": declarations}]
        return body

    def read(self, document: Mapping[str, Any]) -> Completion:
        if not document.get("candidates"):
            return Completion(cut_off=document["promptFeedback"]["blockReason"])
        candidate = document["candidates"][0]
        parts = (candidate.get("content") or {}).get("parts") or []
        finish = candidate.get("finishReason", "STOP")
        return Completion(
            text="".join(part.get("text", "") for part in parts if not part.get("thought")),
            calls=[
                ToolCall(call.get("id"), call["name"], dumps(call.get("args", {})).decode())
                for part in parts
                if (call := part.get("functionCall"))
            ],
            # Each signature must go back on the part that it came with.
            messages=[{"role": "model", "parts": parts}] if parts else [],
            cut_off=None if finish == "STOP" else finish,
            malformed_call=finish == "MALFORMED_FUNCTION_CALL",
        )
