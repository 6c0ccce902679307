"""A loopback model, Exa and Tavily with their own bill, and a suite that runs real pytest against them.

The model searches for the question, and answers with the title of every hit. Exa finds both gold companies
and Tavily one of them and a stranger, so F1 is 1 for Exa and 0.5 for Tavily.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass

from searchbench.datasets.receipts import freeze_document
from support import ROOT
from support.server import Send

KEYS = {
    "OPENAI_API_KEY": "sk-made-up-Qm7Zx2Lp9Vd4Rt8Kw1Hn",
    "EXA_API_KEY": "exa-made-up-Bc5Yt3Nf6Js0Gq2Ue7",
    "TAVILY_API_KEY": "tvly-made-up-Xa8Md1Wk4Po6Zr9Ci3",
}
LIVE = ("--execute", "--confirm-paid")
_IMPORTED = ("-W", "ignore::pytest.PytestAssertRewriteWarning")
"""A run in this process finds the plugin's modules already imported."""

# 1,000 tokens in and 100 out at gpt-5.6-sol's $5 and $30 a million; `Suite` pins that price.
TURN_USD = 0.008
EXA_USD = 0.009
"""In the reply, and above the list price."""
TAVILY_USD = 0.008


def company(name):
    return {
        "entity_key": f"name:{name}",
        "name": name,
        "domain": f"{name.lower().replace(' ', '')}.example",
        "aliases": [],
    }


def companies(ids=("q1", "q2"), slug="mine"):
    """A company dataset. `ids` may be a number of questions."""
    ids = [f"q{n}" for n in range(1, ids + 1)] if isinstance(ids, int) else ids
    cases = [
        {
            "case_key": id_,
            "question": f"Which firms make widget {n}",
            "constraints": [f"widget {n}"],
            "gold": [company(f"Alpha {n}"), company(f"Beta {n}")],
        }
        for n, id_ in enumerate(ids, start=1)
    ]
    return {
        "schema_version": "company-research-dataset-v1",
        "dataset": {"slug": slug, "name": slug},
        "cases": cases,
    }


def responses(*output, tokens=(1000, 100)):
    usage = {
        "input_tokens": tokens[0],
        "output_tokens": tokens[1],
        "input_tokens_details": {"cached_tokens": 0},
    }
    return {"id": "resp", "object": "response", "status": "completed", "output": list(output), "usage": usage}


def message(text):
    text = text if isinstance(text, str) else json.dumps(text)
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


def tool_call(name, call_id="call", **arguments):
    return {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(arguments)}


class World:
    """Replace `model`, `exa` or `tavily` with a function of the request to change how one behaves."""

    def __init__(self, serve):
        self.searches = 1
        """How many turns the model spends searching."""
        self.tokens = (1000, 100)
        self.delay = 0
        self.bill = 0.0
        self._lock = threading.Lock()
        self.servers = {name: serve(self._billed(name)) for name in ("model", "exa", "tavily")}
        self.env = KEYS | {
            "OPENAI_BASE_URL": f"{self.servers['model'].url}/v1",
            "EXA_BASE_URL": self.servers["exa"].url,
            "TAVILY_BASE_URL": self.servers["tavily"].url,
        }

    def seen(self, *names):
        return [seen for name in names or self.servers for seen in self.servers[name].seen]

    def model(self, seen):
        items = seen.json["input"]
        outputs = [json.loads(item["output"]) for item in items if item.get("type") == "function_call_output"]
        if "tools" in seen.json and len(outputs) < self.searches:
            query = f"turn {len(outputs) + 1} {items[0]['content']}"
            return responses(tool_call("web_search", f"call{len(outputs)}", query=query), tokens=self.tokens)
        hits = [hit for output in outputs for hit in output.get("results", [])]
        found = [
            {"name": hit["title"], "domain": None, "cited_urls": [hit["url"]], "evidence": []} for hit in hits
        ]
        return responses(message({"companies": found}), tokens=self.tokens)

    def exa(self, seen):
        hits = [{**hit, "highlights": [hit["content"]]} for hit in self.hits(seen, "Alpha", "Beta")]
        return {"results": hits, "costDollars": {"total": EXA_USD}}

    def tavily(self, seen):
        return {"results": self.hits(seen, "Alpha", "Gamma")}

    def hits(self, seen, *names):
        n = seen.json["query"].split()[-1]
        return [
            {
                "url": f"https://news.example/{name}/{n}",
                "title": f"{name} {n}",
                "content": f"{name} {n} makes widgets.",
            }
            for name in names
        ]

    def _billed(self, name):
        def respond(seen):
            reply = getattr(self, name)(seen)
            reply = reply if isinstance(reply, Send) else Send(reply, delay=self.delay)
            if reply.status == 200:
                model_usd = (5 * self.tokens[0] + 30 * self.tokens[1]) / 1e6
                with self._lock:
                    self.bill += {"model": model_usd, "exa": EXA_USD, "tavily": TAVILY_USD}[name]
            return reply

        return respond


@dataclass
class Result:
    ret: int
    out: str

    def __str__(self):
        return self.out


class Suite:
    """A user's suite in a folder of its own, without the demo."""

    def __init__(self, pytester, monkeypatch):
        self.pytester = pytester
        self.path = pytester.path
        self._monkeypatch = monkeypatch
        shutil.copytree(
            ROOT / "benchmarks", self.path / "benchmarks", ignore=shutil.ignore_patterns("datasets", "__py*")
        )
        for name in ("conftest.py", "pytest.ini"):
            shutil.copy(ROOT / name, self.path)
        self.settings("")

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return path

    def settings(self, toml):
        self.write(
            "pyproject.toml", f'{toml}\n[tool.searchbench.prices."gpt-5.6-sol"]\ninput = 5\noutput = 30\n'
        )

    def dataset(self, document=None, name="mine.json"):
        """Write a frozen company dataset, and return its flag."""
        self.write(name, freeze_document(document or companies()))
        return f"--dataset={name}"

    def pytest(self, *args, env=None):
        """Run pytest in this process, which is quick. Without `env`, no key or base URL is set."""
        with self._monkeypatch.context() as patch:
            for name, value in (env or {}).items():
                patch.setenv(name, value)
            result = self.pytester.runpytest_inprocess("-p", "no:hypothesispytest", *_IMPORTED, *args)
        return Result(int(result.ret), result.stdout.str() + "\n" + result.stderr.str())

    def start(self, *args, env=None, module="pytest"):
        """Start pytest, or with `module="searchbench"` the command, as a process of its own."""
        command = [sys.executable, "-m", module, *args]
        environ = {**os.environ, "PYTHONUTF8": "1", **(env or {})}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(
            command, cwd=self.path, env=environ, encoding="utf-8", errors="replace", **pipes
        )

    def process(self, *args, env=None, module="pytest"):
        """Like `start`, and wait for it."""
        with self.start(*args, env=env, module=module) as process:
            try:
                out, _ = process.communicate(timeout=300)
            finally:
                process.kill()
        return Result(process.returncode, out)

    def leaderboard(self, run="main"):
        return json.loads((self.path / "reports" / run / "leaderboard.json").read_bytes())

    def board(self, mode="search_only", run="main"):
        return next(board for board in self.leaderboard(run)["boards"] if board["mode"] == mode)

    def rows(self, mode="search_only", run="main"):
        return {row["provider"]: row for row in self.board(mode, run)["rows"]}

    def trials(self, row="*", run="main"):
        paths = sorted((self.path / "reports" / run / "trials").glob(f"*/*/{row}/*/trial-*.json"))
        return [json.loads(path.read_bytes()) for path in paths]

    def cassettes(self, run="main"):
        return sorted((self.path / "cassettes" / run).rglob("*.json.zst"))
