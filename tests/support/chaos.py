"""Vendors, a model, a judge and web pages on loopback, and the ways in which they and the network fail.

Each answer depends on its request alone, and carries a stamp that shows whether a cassette kept it.
"""

import itertools
import json
import re
import threading

import zstandard

from support.judge import completion, grades, material, rubric, verdict
from support.server import Send
from support.world import KEYS, companies, message, responses, tool_call

STAMP = re.compile(rb"stamp\d+x")
SERVERS = ("model", "judge", "exa", "tavily", "pages")
TIMEOUT = 4
"""Seconds for a vendor's call."""


def reset(seen):
    raise ConnectionError


def cut_off(seen):
    return Send(iter([b'{"results": [']), headers={"content-length": "999"})


def error(status, **fields):
    return lambda seen: Send({"error": {"message": "Something is wrong.", **fields}}, status)


NETWORK = {"reset": reset, "cut off": cut_off}
ACCOUNT = {"key": error(401), "balance": error(402)}
MODEL = {
    "503": error(503),
    "529": error(529, type="overloaded_error"),
    "404": error(404),
    "429": lambda seen: Send({"error": {"code": "rate_limit_exceeded"}}, 429, {"retry-after": "0"}),
    "429 under 200": lambda seen: Send({"error": {"code": 429}}, 200, {"retry-after": "0"}),
    "failed under 200": lambda seen: {"status": "failed", "output": [], "error": {"code": "server_error"}},
    "no resources under 200": lambda seen: {"choices": [{"finish_reason": "insufficient_system_resource"}]},
    "budget under 400": error(400, message="Budget has been exceeded! Current cost: 10.2, Max budget: 10.0"),
    "a gateway's page": lambda seen: Send("<html>Back soon</html>"),
}


class Web:
    """Set `faults[name]` to a function of the request, and that server gives its reply and no answer."""

    def __init__(self, serve):
        self.faults = {}
        self.answered = []
        """The server's name and the stamp of each answer."""
        self.open = threading.Event()
        """While it is clear, requests wait, and are then dropped."""
        self.open.set()
        self._numbers, self._lock = itertools.count(), threading.Lock()
        self.servers = {name: serve(self._responder(name)) for name in SERVERS}
        url = {name: server.url.replace("127.0.0.1", "localhost") for name, server in self.servers.items()}
        self._pages = url["pages"]
        self.env = KEYS | {f"{name.upper()}_BASE_URL": url[name] for name in ("exa", "tavily")}
        self.env |= {"OPENAI_BASE_URL": f"{url['model']}/v1", "REQUESTY_BASE_URL": f"{url['judge']}/v1"}
        self.env["REQUESTY_API_KEY"] = "made-up-Jd7Hs2Kq9Wx4Lm6Pz"

    def prepare(self, suite, questions=2):
        """Write a dataset for each benchmark, and return the flags that select each, by benchmark."""
        numbers = range(1, questions + 1)
        sheets = {
            "lookup": ["question,answer", *(f"Who makes widget {n},Beta {n}" for n in numbers)],
            "answers": ["question,reference", *(f"Who sells widget {n},Beta {n} does." for n in numbers)],
            "citations": ["question", *(f"Who ships widget {n}" for n in numbers)],
        }
        for name, lines in sheets.items():
            suite.write(f"{name}.csv", "\n".join(lines))
        rows = (
            f"[tool.searchbench.rows.{row}]\nrequests_per_second = 1000\ntimeout = {TIMEOUT}\n"
            for row in ("exa_auto", "exa_answer", "tavily_basic", "tavily_answer")
        )
        suite.settings("".join(rows) + '[tool.searchbench.prices."a/judge"]\ninput = 1\noutput = 1\n')
        self.flags = ("--judge=a/judge", "--trials=1", "--allow-host=localhost", "--max-spend=1000")
        datasets = {name: f"--dataset={name}:{name}.csv" for name in sheets}
        return {"companies": suite.dataset(companies(questions)), **datasets}

    def count(self, *names):
        return sum(name in (names or SERVERS) for name, _ in self.answered)

    def unkept(self, suite, run="main"):
        """Return the answers that are in no cassette and no journal."""
        blobs = []
        for pattern in ("*.journal", "*.json.zst"):  # in the order in which a call moves
            for path in (suite.path / "cassettes" / run).rglob(pattern):
                try:
                    data = path.read_bytes()
                except FileNotFoundError:
                    continue
                whole_lines = (line for line in data.split(b"\n") if line.endswith(b"}}}"))
                blobs += whole_lines if pattern == "*.journal" else [zstandard.decompress(data)]
        kept = {stamp.decode() for blob in blobs for stamp in STAMP.findall(blob)}
        return [(name, stamp) for name, stamp in self.answered if stamp not in kept]

    def _responder(self, name):
        def respond(seen):
            if (fault := self.faults.get(name)) and (reply := fault(seen)) is not None:
                return reply
            with self._lock:
                if is_open := self.open.is_set():
                    stamp = f"stamp{next(self._numbers)}x"
                    self.answered.append((name, stamp))
            if not is_open:
                self.open.wait(300)
                raise ConnectionError
            if name == "pages":
                return Send(
                    f"{seen.path} {'It makes widgets. ' * 20}{stamp}", headers={"content-type": "text/plain"}
                )
            return Send(getattr(self, f"_{name}")(seen), headers={"x-request-id": stamp})

        return respond

    def _model(self, seen):
        body = seen.json
        question, tools = body["input"][0]["content"], [tool["name"] for tool in body.get("tools", [])]
        outputs = [json.loads(item["output"]) for item in body["input"] if "output" in item]
        if not outputs:
            return responses(
                *(tool_call("web_search", word, query=f"{word} {question}") for word in ("a", "b"))
            )
        hits = [hit for output in outputs for hit in output.get("results", [])]
        if "web_fetch" in tools and len(outputs) == 2 and hits:
            return responses(tool_call("web_fetch", "c", url=hits[0]["url"]))
        titles = [hit["title"] for hit in hits]
        if body["text"]["format"]["name"] == "short_answer":
            return responses(message({"answer": f"One of {titles}"}))
        return responses(message({"companies": [{"name": title} for title in titles]}))

    def _judge(self, seen):
        shown, name = material(seen), rubric(seen)
        is_good = "Beta" in json.dumps(
            {key: shown.get(key) for key in ("answer", "sources", "page", "pages")}
        )
        if name == "quality":
            return grades(5 if is_good else 1 if "lighthouse" in shown["answer"] else 2)
        labels = {"correctness": ("incorrect", "correct"), "relevance": ("no", "yes")}
        labels |= {"responsiveness": ("evasive", "responsive"), "support": ("unsupported", "supported")}
        return verdict(labels[name][is_good]) if name in labels else completion("")

    def _exa(self, seen):
        return self._vendor(seen, "Beta")

    def _tavily(self, seen):
        return self._vendor(seen, "Gamma")

    def _vendor(self, seen, second):
        """The agent's first search finds Alpha and its second the other, so it needs both."""
        if (query := seen.json.get("query")) is None:
            return {
                "results": [{"url": "https://page.example/", "text": "A page.", "raw_content": "A page."}]
            }
        n, names = query.split()[-1], {"a": ["Alpha"], "b": [second]}.get(query[0], ["Alpha", second])
        text = "It makes widgets."
        hits = [
            {
                "url": f"{self._pages}/{name}/{n}",
                "title": f"{name} {n}",
                "content": text,
                "highlights": [text],
            }
            for name in names
        ]
        if seen.path == "/answer" or seen.json.get("include_answer"):
            return {
                "answer": f"Alpha {n} ships it [1]. {second} {n} does too [2].",
                "results": hits,
                "citations": hits,
            }
        return {"results": hits}


def results(suite, run="main"):
    """Return every score and verdict of a run."""
    figures = ("metrics", "rank", "cases", "errors", "misses", "counts", "flags", "total_cost", "win_rate")
    return {
        board["id"]: (
            {row["provider"]: [row[name] for name in figures] for row in board["rows"]},
            [(pair["a"], pair["b"], pair["verdict"], pair["p"]) for pair in board["comparisons"]],
            (board["conclusion"]["leader"], board["conclusion"]["tied"], board["controls"]),
        )
        for board in suite.leaderboard(run)["boards"]
    }
