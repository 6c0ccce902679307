"""The `live` fixture: live runs in which a call that was paid for twice shows."""

import itertools
import re

import pytest
import zstandard

from searchbench.transport import rate_limits
from searchbench.transport.budget.spend_log import SpendLog
from support.judge import lenient
from support.world import LIVE, companies, message, responses

STAMP = re.compile(rb"stamp\d+x")
UNPACED = "".join(
    f"[tool.searchbench.rows.{row}]\nrequests_per_second = 1000\n" for row in ("exa_auto", "tavily_basic")
)


class Live:
    """Live runs against a world whose every reply is unique, as a real model's is.

    So a call that was paid for twice shows: the first reply's stamp is on no cassette.
    """

    def __init__(self, suite, world):
        self.suite, self.world = suite, world
        self.folder = suite.path / "cassettes" / "main"
        self.served = set()
        self._numbers = itertools.count()
        suite.settings(UNPACED)
        for name in ("model", "exa", "tavily"):
            setattr(world, name, self._stamping(getattr(world, name)))

    def companies(self, questions=2, trials=1, rows="exa_auto,tavily_basic"):
        dataset = self.suite.dataset(companies(questions))
        return dataset, f"--vendors={rows}", "-m", "search_only", f"--trials={trials}"

    def lookup(self, questions=2, mode="retrieval", rows="exa_auto,tavily_basic"):
        lines = "".join(f"Who makes widget {n},Beta {n}\n" for n in range(1, questions + 1))
        self.suite.write("facts.csv", f"question,answer\n{lines}")
        return "--dataset=facts.csv", f"--vendors={rows}", "-m", mode

    def run(self, *flags, ret=0, env=None):
        result = self.suite.pytest(*flags, *LIVE, env=self.world.env | (env or {}))
        assert result.ret == ret, result.out
        return result.out

    def start(self, *flags):
        return self.suite.start(*flags, *LIVE, env=self.world.env)

    def sealed(self):
        files = self.suite.cassettes()
        return stamps(zstandard.decompress(path.read_bytes()) for path in files)

    def kept(self):
        """The replies that are on disk in whole."""
        lines = [line for path in self.journals() for line in path.read_bytes().split(b"\n")]
        return self.sealed() | stamps(line for line in lines if line.endswith(b"}}}"))

    def used(self):
        """The replies that a later request quoted."""
        return stamps(seen.body for seen in self.world.seen())

    def journals(self):
        return list(self.folder.rglob("*.journal"))

    def spent(self):
        return SpendLog(self.folder / "spend.jsonl").spent

    def scores(self, metric="f1", mode="search_only"):
        rows = self.suite.rows(mode).items()
        return {key: (row["metrics"][metric]["mean"], row["cases"], row["errors"]) for key, row in rows}

    def _stamping(self, respond):
        def stamped(seen):
            stamp = f"stamp{next(self._numbers)}x"
            reply = lenient(seen) if seen.path.endswith("/completions") else respond(seen)
            for item in reply.get("output", ()):
                item["call_id"] = stamp
                if item["type"] == "message" and "every company" not in seen.json["instructions"]:
                    reply = responses(message({"answer": f"It is {stamp}"}), tokens=self.world.tokens)
            for hit in reply.get("results", ()):
                hit["content"] += f" {stamp}"
                hit["highlights"] = [hit["content"]]
            self.served.add(stamp)
            return reply | {"id": stamp}

        return stamped


def stamps(blobs):
    return {stamp.decode() for blob in blobs for stamp in STAMP.findall(blob)}


@pytest.fixture
def live(suite, world):
    return Live(suite, world)


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr(rate_limits, "backoff", lambda attempt: 0)
