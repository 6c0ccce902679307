"""What the adapter keeps of each search and fetch."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from searchbench.search.results import Answer, Hit, Page
from searchbench.transport.calls import Call


@dataclass(kw_only=True)
class Step:
    turn: int = 0
    """The agent's turn, from 1; 0 where no agent is involved."""
    cause: str | None = None
    """Why it failed, as a word that names no vendor; None if it worked."""
    error: str | None = None
    """The failure in the vendor's words. Never show it to a model."""
    calls: Sequence[Call] = ()
    usd: float | None = 0.0
    usd_is_estimate: bool = False

    @property
    def ok(self) -> bool:
        return self.cause is None

    @property
    def latency_ms(self) -> float:
        return round(sum(call.exchange.latency_ms for call in self.calls), 3)


@dataclass(kw_only=True)
class Search(Step):
    """One search, or one question to an answer engine."""

    query: str
    limit: int = 10
    hits: list[Hit] = field(default_factory=list)
    """The hits that the agent may see: plain text, without repeated URLs, limited in number and length."""
    retrieved: list[Hit] = field(default_factory=list)
    """All that the vendor returned, as plain text, uncut."""
    answer: Answer | None = None


@dataclass(kw_only=True)
class Fetch(Step):
    url: str
    page: Page | None = None
    """The page that the agent may see, limited in length."""
    retrieved: Page | None = None
