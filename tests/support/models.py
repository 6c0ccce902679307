"""A strict model server for each API, and one `Model` wired to a server.

The server is written from the vendors' documents and recorded replies, and uses none of our code. Its model
searches once and answers with the hits' titles, grades all but the null control well, and writes questions.
"""

import contextlib
import json
import re
from dataclasses import dataclass
from urllib.parse import unquote

from searchbench.models.model import Model
from searchbench.models.routes import ModelTable, route, specify
from searchbench.transport.budget.prices import ModelPrice
from support.line import line
from support.server import Send

APIS = ("responses", "chat", "anthropic", "gemini")
KEY = "made-up-model-key-Zr4Tq8Lm2Vx6"
SIGNATURE = "c2lnbmVkIHRob3VnaHQ="
THOUGHT = 'Perhaps {"answer": "a guess"} will do.'
TOKENS = (1000, 100)
"""In and out, for every reply."""
PRICE = ModelPrice(input=2, output=10, cached_input=0.5, cache_write=4)
CALL_USD = 0.003
"""`TOKENS` at `PRICE`."""


class Refused(Exception):
    def __init__(self, message, status=400):
        self.message, self.status = message, status


def require(condition, message, status=400):
    if not condition:
        raise Refused(message, status)


def only(fields, names):
    unknown = set(fields) - set(names.split())
    require(not unknown, f"Extra inputs are not permitted: {sorted(unknown)}")


@dataclass(kw_only=True)
class Asked:
    """A request of any API."""

    model: str
    instructions: str
    said: list
    """The text of each of the user's messages."""
    results: list
    tools: bool
    """Whether a tool may be called."""
    schema: dict | None
    limit: int | None
    thinking: object
    temperature: float | None


class Responses:
    path, key_header, key_form = "/responses", "authorization", "Bearer {}"

    def parse(self, seen):
        body, items = seen.json, seen.json["input"]
        only(
            body,
            "model instructions input text max_output_tokens stream store temperature reasoning include "
            "tools parallel_tool_calls",
        )
        calls = [item["call_id"] for item in items if item.get("type") == "function_call"]
        results = [item for item in items if item.get("type") == "function_call_output"]
        require(calls == [result["call_id"] for result in results], "No tool output found for function call")
        require(not any("id" in item for item in items), "Items are not persisted", 404)
        require(not calls or SIGNATURE in str(items), "A function call came without its preceding item")
        return Asked(
            model=body["model"],
            instructions=body["instructions"],
            said=[item["content"] for item in items if item.get("role") == "user"],
            results=[result["output"] for result in results],
            tools="tools" in body,
            schema=body.get("text", {}).get("format", {}).get("schema"),
            limit=body.get("max_output_tokens"),
            thinking=body.get("reasoning"),
            temperature=body.get("temperature"),
        )

    def reply(self, text="", query=None, *, cut=False):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        if query:
            arguments = json.dumps({"query": query})
            item = {"type": "function_call", "call_id": "c1", "name": "web_search", "arguments": arguments}
        thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}
        return {
            "status": "incomplete" if cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "error": None,
            "output": [thought, {"id": "item_1", **item}],
            "usage": {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100},
        }


class Chat:
    path, key_header, key_form = "/chat/completions", "authorization", "Bearer {}"

    def parse(self, seen):
        body, (system, *messages) = seen.json, seen.json["messages"]
        only(
            body,
            "model messages response_format max_tokens max_completion_tokens stream temperature "
            "reasoning_effort tools",
        )
        own = [message for message in messages if message["role"] == "assistant"]
        calls = [call["id"] for message in own for call in message.get("tool_calls", ())]
        results = [message for message in messages if message["role"] == "tool"]
        require(calls == [result["tool_call_id"] for result in results], "A tool call has no response")
        for message in own:
            require(message["content"] or "tool_calls" in message, "An assistant message is empty")
            require("tool_calls" not in message or SIGNATURE in str(message), "A signature is missing")
        return Asked(
            model=body["model"],
            instructions=system["content"],
            said=[message["content"] for message in messages if message["role"] == "user"],
            results=[result["content"] for result in results],
            tools="tools" in body,
            schema=body.get("response_format", {}).get("json_schema", {}).get("schema"),
            limit=body.get("max_tokens") or body.get("max_completion_tokens"),
            thinking=body.get("reasoning_effort"),
            temperature=body.get("temperature"),
        )

    def reply(self, text="", query=None, *, cut=False):
        details = [{"type": "reasoning.text", "text": THOUGHT, "signature": SIGNATURE}]
        message = {"role": "assistant", "content": text or None, "reasoning_details": details}
        if query:
            function = {"name": "web_search", "arguments": json.dumps({"query": query})}
            message["tool_calls"] = [{"id": "c1", "type": "function", "function": function}]
        finish = "length" if cut else "tool_calls" if query else "stop"
        return {
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
        }


class Anthropic:
    path, key_header, key_form = "/messages", "x-api-key", "{}"

    def parse(self, seen):
        body, messages = seen.json, seen.json["messages"]
        require("anthropic-version" in seen.headers, "anthropic-version: header is required")
        only(body, "model max_tokens system messages thinking output_config tools tool_choice")
        require(all(message["content"] for message in messages), "All messages must have non-empty content")
        blocks = [block for message in messages for block in message["content"] if isinstance(block, dict)]
        calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        results = [block for block in blocks if block["type"] == "tool_result"]
        require(calls == [result["tool_use_id"] for result in results], "A `tool_use` has no `tool_result`")
        require(not calls or "tools" in body, "Requests which include `tool_use` must define `tools`")
        require(not calls or SIGNATURE in str(blocks), "The turn must start with its signed block")
        require(all(block.get("text") != "" for block in blocks), "Text content blocks must be non-empty")
        budget = body.get("thinking", {}).get("budget_tokens")
        require(budget is None or 1024 <= budget < body["max_tokens"], "`budget_tokens` is out of range")
        return Asked(
            model=body["model"],
            instructions=body["system"],
            said=[message["content"] for message in messages if isinstance(message["content"], str)],
            results=[result["content"] for result in results],
            tools="tools" in body and body.get("tool_choice") != {"type": "none"},
            schema=body.get("output_config", {}).get("format", {}).get("schema"),
            limit=body["max_tokens"],
            thinking=body.get("thinking"),
            temperature=None,
        )

    def reply(self, text="", query=None, *, cut=False):
        content = [{"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}]
        content.append({"type": "text", "text": text})
        if query:
            content.append({"type": "tool_use", "id": "c1", "name": "web_search", "input": {"query": query}})
        stop = "max_tokens" if cut else "tool_use" if query else "end_turn"
        usage = {"input_tokens": 1000, "output_tokens": 100}
        return {
            "type": "message",
            "role": "assistant",
            "content": content,
            "stop_reason": stop,
            "usage": usage,
        }


class Gemini:
    path, key_header, key_form = r"/models/([^/]+):generateContent", "x-goog-api-key", "{}"

    def parse(self, seen):
        body, config = seen.json, seen.json["generationConfig"]
        only(body, "systemInstruction contents generationConfig tools")
        only(config, "maxOutputTokens temperature responseMimeType responseJsonSchema thinkingConfig")
        require(all(each["parts"] for each in body["contents"]), "contents.parts must not be empty")
        own, users = (
            [part for each in body["contents"] if each["role"] == role for part in each["parts"]]
            for role in ("model", "user")
        )
        calls = [part for part in own if "functionCall" in part]
        results = [part["functionResponse"] for part in users if "functionResponse" in part]
        require(len(calls) == len(results), "Each function call needs a function response")
        require(all(call.get("thoughtSignature") == SIGNATURE for call in calls), "A signature is missing")
        return Asked(
            model=unquote(re.search(self.path, seen.path)[1]),
            instructions=body["systemInstruction"]["parts"][0]["text"],
            said=[part["text"] for part in users if "text" in part],
            results=[result["response"]["output"] for result in results],
            tools="tools" in body,
            schema=config.get("responseJsonSchema"),
            limit=config.get("maxOutputTokens"),
            thinking=config.get("thinkingConfig"),
            temperature=config.get("temperature"),
        )

    def reply(self, text="", query=None, *, cut=False):
        part = {"functionCall": {"name": "web_search", "args": {"query": query}}} if query else {"text": text}
        parts = [{"text": THOUGHT, "thought": True}, {**part, "thoughtSignature": SIGNATURE}]
        finish = "MAX_TOKENS" if cut else "STOP"
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
            "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 40, "thoughtsTokenCount": 60},
        }


DIALECTS = dict(zip(APIS, (Responses(), Chat(), Anthropic(), Gemini()), strict=True))


class ModelServer:
    """Replace `check`, `write` or `model` to make it refuse more, word its JSON otherwise, or misbehave."""

    def __init__(self, serve, api, *, key=KEY, base=None):
        self.api, self.key, self.dialect = api, key, DIALECTS[api]
        self.base = base or ("/v1beta" if api == "gemini" else "/v1")
        self.asked = []
        """The requests that it could parse."""
        self.refused = []
        """The message of each refusal."""
        self._server = serve(self._respond)
        self.seen, self.host = self._server.seen, self._server.url
        self.url = self.host + self.base

    def table(self, name="mine", *, query="", **fields):
        """Return the TOML that names this server and prices its model at `PRICE`."""
        key_env = "MINE_KEY" if self.key else None
        fields = {"api": self.api, "base_url": self.url + query, "model": "m-1", "key_env": key_env} | fields
        lines = "".join(f'{field} = "{value}"\n' for field, value in fields.items() if value)
        price = f'[tool.searchbench.prices."{name}"]\ninput = 2\noutput = 10\n'
        return f'[tool.searchbench.models."{name}"]\n{lines}{price}'

    def check(self, asked, seen):
        """Raise `Refused` for what this server does not take."""

    def write(self, text):
        return text

    def model(self, asked):
        # As on vLLM and Ollama, a schema keeps the model from calling a tool.
        if asked.tools and not asked.schema and not asked.results:
            return self.dialect.reply(query=asked.said[0])
        return self.dialect.reply(self.write(answer(asked)))

    def _respond(self, seen):
        try:
            require(re.fullmatch(self.base + self.dialect.path, seen.path), "Not Found", 404)
            self._check_key(seen)
            self.asked.append(asked := self.dialect.parse(seen))
            self.check(asked, seen)
            return self.model(asked)
        except Refused as refusal:
            self.refused.append(refusal.message)
            return Send({"error": {"message": refusal.message}}, refusal.status)

    def _check_key(self, seen):
        if self.key and seen.headers.get(self.dialect.key_header) != self.dialect.key_form.format(self.key):
            raise Refused("API key not valid.", 400 if self.api == "gemini" else 401)


def answer(asked):
    """Return the model's JSON. As llama.cpp may, it ignores the schema: only the prompt can name a field."""
    hits = [hit for result in asked.results for hit in json.loads(result).get("results", [])]
    if fields := re.findall(r"(\w+) \((\w+(?:\|\w+)+)\)", asked.instructions):
        is_good = "lighthouse" not in asked.said[0]
        verdict = {name: _choose(choices.split("|"), is_good) for name, choices in fields}
        return json.dumps({"reason": "Because.", **verdict})
    if '"questions"' in asked.instructions:
        about = json.loads(asked.said[0])
        texts = [f"What is {about['category']} thing {about['batch']} {n}?" for n in range(10)]
        return json.dumps({"questions": [{"question": text, "reference": "That."} for text in texts]})
    if '"companies"' in asked.instructions:
        return json.dumps({"companies": [{"name": hit["title"]} for hit in hits]})
    if '"answer"' in asked.instructions:  # not the gold itself, so that it takes a judge
        return json.dumps({"answer": f"It is {hits[0]['title']}" if hits else "", "cited_urls": []})
    return "Here is what I found."


def _choose(choices, is_good):
    if choices[0].isdigit():
        return int(choices[-1 if is_good else 0])
    return choices[0 if is_good else -1]


@contextlib.asynccontextmanager
async def connected(folder, api, url, *, model="m-1", price=PRICE):
    """Yield a `Model` at this base URL with the key `KEY`, and the case that it runs in."""
    table = ModelTable(api=api, base_url=url, model=model, key_env="MINE_KEY")
    found = route("mine", specify("mine", {"mine": table}), table, for_agent=True)
    async with line(folder, "local_bm25", {"MINE_KEY": KEY}, mode="search_only") as case:
        yield Model(case.transport, found, price=price, environment=case.environment), case
