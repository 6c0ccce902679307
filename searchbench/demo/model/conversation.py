"""A request as the demo's model sees it: the question, the tool results and the remaining budget."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from searchbench.files import loads

SEARCH, FETCH = "web_search", "web_fetch"
ARGUMENTS = {SEARCH: "query", FETCH: "url"}
_BUDGET = re.compile(r"call (\w+) (\d+) times in all, and (\d+) times in one turn")
_TITLE_BREAK = re.compile(r": | [-|–—] ")


@dataclass(frozen=True)
class Call:
    tool: str
    argument: str


@dataclass(frozen=True)
class Passage:
    """A hit's snippet or a fetched page."""

    url: str
    title: str
    text: str

    @property
    def subject(self) -> str:
        """The start of the title, which usually names what the page is about."""
        return _TITLE_BREAK.split(self.title)[0].strip()


@dataclass
class Conversation:
    question: str = ""
    passages: list[Passage] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    turns: int = 0
    """How many turns have had calls."""
    allowed: dict[str, int] = field(default_factory=dict)
    """How many calls of each tool this turn may make."""

    @classmethod
    def read(cls, request: Mapping[str, Any]) -> Self:
        self = cls()
        items = request["input"]
        previous = None
        for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
            kind = item.get("type")
            if kind == "function_call":
                self.turns += previous != kind
                argument = _object(item["arguments"]).get(ARGUMENTS.get(item["name"], ""))
                self.calls.append(Call(item["name"], str(argument)))
            elif kind == "function_call_output":
                self.passages += _passages(_object(item["output"]))
            elif item.get("role") == "user" and not self.question:
                content = item["content"]
                self.question = content if isinstance(content, str) else " ".join(p["text"] for p in content)
            previous = kind
        stated = {tool: limits for tool, *limits in _BUDGET.findall(request.get("instructions") or "")}
        for tool in (tool.get("name") for tool in request.get("tools") or []):
            in_all, per_turn = map(int, stated.get(tool, (1, 1)))
            self.allowed[tool] = min(per_turn, in_all - sum(call.tool == tool for call in self.calls))
        return self

    def new_calls(self, tool: str, arguments: Iterable[str]) -> list[Call]:
        """Return calls for the first arguments that are new and within the budget."""
        calls = dict.fromkeys(Call(tool, argument) for argument in arguments if argument.strip())
        return [call for call in calls if call not in self.calls][: max(self.allowed.get(tool, 0), 0)]


def _object(text: Any) -> dict[str, Any]:
    try:
        value = loads(text)
    except (ValueError, TypeError):
        return {}
    return value if isinstance(value, dict) else {}


def _passages(result: Mapping[str, Any]) -> Iterator[Passage]:
    for entry in result.get("results") or [result]:
        if entry.get("url"):
            text = entry.get("snippet") or entry.get("text") or ""
            yield Passage(str(entry["url"]), str(entry.get("title") or ""), str(text))
