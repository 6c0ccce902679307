"""The `ranked` fixture: search rows that return set lists of hits, and a judge that reads their grades.

A hit named `a3` is worth 3 to the question that it was returned for, and 0 to any other.
"""

import json
import random
import re

import pytest

from support.command import searchbench
from support.judge import completion, judge_variables, material
from support.world import LIVE

JUDGE = "--judge=gpt-5.4-mini"
_ROW = """
[tool.searchbench.rows.{0}]
url = "{1}/{0}"
search_usd = {2}
"""


class Ranked:
    def __init__(self, suite, serve, command):
        self.suite, self.command = suite, command
        self.lists = {}
        """For each row, the names of its hits, or a function from the question's number to them."""
        self.prices = {}
        self.grade = true_grade
        self.engine, self.judge = serve(self._search), serve(self._judge)
        self.env = judge_variables(self.judge)

    def rows(self, settings="", **lists):
        self.lists |= lists
        self.suite.settings(
            "".join(
                _ROW.format(key, self.engine.url, self.prices.get(key, 0)) + settings for key in self.lists
            )
        )

    def facts(self, count, name="facts.csv", categories=1):
        """Write questions for `lookup`, whose answer is in each hit that is worth 3."""
        lines = "".join(f"topic {n},worth 3,kind {n % categories}\n" for n in range(1, count + 1))
        self.suite.write(name, f"question,answer,category\n{lines}")
        return f"--dataset={name}", "-m", "retrieval"

    def asked(self, row):
        """The numbers of the questions that a row was sent, in order."""
        return [int(seen.json["query"].split()[-1]) for seen in self.engine.seen if seen.path == f"/{row}"]

    def questions(self, count, name="log.txt"):
        self.suite.write(name, "".join(f"topic {n}\n" for n in range(1, count + 1)))
        return f"--dataset=relevance:{name}"

    def run(self, *flags, ret=0, live=LIVE):
        result = self.suite.pytest(f"--vendors={','.join(self.lists)}", *flags, *live, env=self.env)
        assert result.ret == ret, result.out
        return " ".join(result.out.split())

    def board(self, mode="judged_hits"):
        return self.suite.board(mode)

    def means(self, metric, mode="judged_hits"):
        return {key: row["metrics"][metric]["mean"] for key, row in self.suite.rows(mode).items()}

    def judged(self):
        """What the judge was sent, without the controls."""
        return [
            shown for seen in self.judge.seen if (shown := material(seen))["question"].startswith("topic")
        ]

    def _search(self, seen):
        number, names = int(seen.json["query"].split()[-1]), self.lists[seen.path[1:]]
        names = names(number) if callable(names) else names
        return {"results": [hit(name, number) for name in names.split()]} if isinstance(names, str) else names

    def _judge(self, seen):
        grade = self.grade(material(seen))
        return (
            completion(json.dumps({"reason": "Because.", "grade": grade}))
            if isinstance(grade, int)
            else grade
        )


def finds(share, seed=0):
    """Return a row that has the answer first on about this share of the questions."""
    return lambda number: "a3 b0 c0" if random.Random(f"{seed} {number}").random() < share else "d0 b0 c0"


def hit(name, number):
    url = f"https://pages.example/{number}/{name}"
    return {
        "id": name,
        "url": url,
        "title": f"Page {name}",
        "snippet": f"On topic {number}, worth {name[-1]}.",
    }


def true_grade(shown):
    topic, worth = re.search(r"(topic \d+), worth (\d)", shown["text"]).groups()
    return int(worth) if topic == shown["question"].lower() else 0


@pytest.fixture
def ranked(suite, serve, monkeypatch, capsys):
    def command(*arguments):
        capsys.readouterr()
        return searchbench(monkeypatch, capsys, *arguments)

    return Ranked(suite, serve, command)
