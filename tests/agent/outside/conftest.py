"""Outside agents against one loopback server that speaks every model API and keeps its own bill."""

import json
import re
import shlex
import shutil
import sys
import textwrap
import threading

import pytest
from support.server import Send
from support.world import LIVE, message, responses

MODEL_KEYS = {
    "ANTHROPIC_API_KEY": "sk-ant-made-up-Hq3Zt7Lm2Vb9",
    "GEMINI_API_KEY": "AIza-made-up-Rw5Kc8Nd1Ys4",
}
PRICES = {"claude-haiku-4-5": (1, 5), "gpt-5.4-mini": (2, 8), "gemini-3.8-flash": (3, 6)}
PRELUDE = """
import json, os, sys, time, urllib.error, urllib.request

def post(url, /, **body):
    try:
        return json.load(urllib.request.urlopen(url, json.dumps(body).encode()))
    except urllib.error.HTTPError as error:
        return {"status": error.code, **json.load(error)}

def search(query):
    return post(os.environ["SEARCHBENCH_SEARCH_URL"], query=query)

def chat(text, model="gpt-5.4-mini", **more):
    messages = [{"role": "user", "content": text}]
    return post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", model=model, messages=messages, **more)

question = sys.stdin.read().strip()
"""


def sse(*events, named=False):
    lines = (
        (f"event: {e['type']}\n" if named else "") + f"data: {e if e == '[DONE]' else json.dumps(e)}\n\n"
        for e in events
    )
    return Send("".join(lines), headers={"content-type": "text/event-stream"})


class Outside:
    """The model answers with the last `Beta N` that it was shown, in 1,000 tokens in and 100 out."""

    def __init__(self, suite, world, serve):
        self.suite, self.world = suite, world
        self.model_bill = 0.0
        self._lock = threading.Lock()
        self.server = serve(lambda seen: self.respond(seen))
        urls = {f"{name}_BASE_URL": self.server.url for name in ("OPENAI", "ANTHROPIC", "GEMINI")}
        self.env = world.env | MODEL_KEYS | urls
        prices = (f'"{name}" = {{ input = {i}, output = {o} }}' for name, (i, o) in PRICES.items())
        self.prices = "\n".join(["[tool.searchbench.prices]", *prices, ""])
        suite.write("pyproject.toml", self.prices)
        self.questions(2)

    def questions(self, count):
        lines = "".join(f"Who makes widget {n},Beta {n}\n" for n in range(1, count + 1))
        self.suite.write("facts.csv", f"question,answer\n{lines}")

    def script(self, code, name="agent.py", prelude=PRELUDE):
        self.suite.write(name, prelude + textwrap.dedent(code))
        return f"--agent={shlex.quote(sys.executable)} {name}"

    def run(self, *flags, ret=0, mode="search_only", rows="exa_auto", consent=LIVE):
        selection = ("--dataset=facts.csv", f"--vendors={rows}", "-m", mode, "--judge=overlap")
        result = self.suite.pytest(*selection, *flags, *consent, env=self.env)
        assert result.ret == ret, result.out
        return " ".join(result.out.split())

    def replays(self):
        """Return whether a replay without the agent, the keys and the report gives the same trial files."""
        before, calls = self.suite.trials(), len(self.server.seen) + len(self.world.seen())
        shutil.rmtree(self.suite.path / "reports")
        for path in self.suite.path.glob("agent.*"):
            path.unlink()
        result = self.suite.pytest("-m", "not contract")
        assert result.ret == 0, result.out
        return self.suite.trials() == before and len(self.server.seen) + len(self.world.seen()) == calls

    def spent(self):
        return json.loads((self.suite.path / "cassettes/main/spend.jsonl").read_bytes())["spent"]

    def respond(self, seen):
        body, found = seen.json, re.findall(r"Beta \d+", seen.body.decode())
        text, stream = found[-1] if found else "", body.get("stream") or "stream" in seen.path
        name = body.get("model") or re.search(r"models/(.*):", seen.path)[1]
        with self._lock:
            self.model_bill += (1000 * PRICES[name][0] + 100 * PRICES[name][1]) / 1e6
        if seen.path == "/v1/messages":
            return self._anthropic(body, text, stream)
        if seen.path == "/v1/chat/completions":
            return self._chat(body, text, stream)
        if seen.path == "/v1/responses":
            whole = responses(message(text))
            delta = {"type": "response.output_text.delta", "delta": text}
            return (
                sse(delta, {"type": "response.completed", "response": whole}, named=True) if stream else whole
            )
        assert seen.path.startswith(f"/v1beta/models/{name}:"), seen.path
        chunk = {
            "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}]
        }
        usage = {"promptTokenCount": 1000, "candidatesTokenCount": 60, "thoughtsTokenCount": 40}
        return sse(chunk | {"usageMetadata": usage}) if stream else chunk | {"usageMetadata": usage}

    def _anthropic(self, body, text, stream):
        block = {
            "type": "text",
            "text": json.dumps({"answer": text}) if "JSON" in str(body.get("system")) else text,
        }
        if body.get("tools") and not text:
            query = re.search(r"Who makes widget \d+", json.dumps(body))[0]
            block = {"type": "tool_use", "id": "toolu_1", "name": "web_search", "input": {"query": query}}
        stop = "tool_use" if block["type"] == "tool_use" else "end_turn"
        head = {"id": "msg", "type": "message", "role": "assistant", "model": body["model"]}
        if not stream:
            usage = {"input_tokens": 1000, "output_tokens": 100}
            return {**head, "content": [block], "stop_reason": stop, "usage": usage}
        empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block.get("text")}
        if stop == "tool_use":
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        start = {**head, "content": [], "usage": {"input_tokens": 1000, "output_tokens": 1}}
        return sse(
            {"type": "message_start", "message": start},
            {"type": "content_block_start", "index": 0, "content_block": empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 100}},
            {"type": "message_stop"},
            named=True,
        )

    def _chat(self, body, text, stream):
        usage = {"prompt_tokens": 1000, "completion_tokens": 100}
        if not stream:
            return {"choices": [{"message": {"role": "assistant", "content": text}}], "usage": usage}
        last = (
            [{"choices": [], "usage": usage}] if body.get("stream_options", {}).get("include_usage") else []
        )
        return sse({"choices": [{"delta": {"content": text}, "finish_reason": "stop"}]}, *last, "[DONE]")


@pytest.fixture
def outside(suite, world, serve):
    return Outside(suite, world, serve)
