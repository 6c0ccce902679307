"""What a provider returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar


@dataclass(frozen=True, kw_only=True)
class Hit:
    """One search result, or one source of an answer."""

    url: str = ""
    id: str | int | None = None
    """The document's id in the index, by which qrels name it. A hit needs a URL or an id."""
    title: str | None = ""
    snippet: str | None = ""
    """An excerpt of the page. The adapter converts HTML and Markdown to plain text."""
    date: str | None = None
    """When the page was published, as the vendor wrote it."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """Extra data, which is kept in the trial file and never shown to a model."""


@dataclass(frozen=True, kw_only=True)
class HitWithoutId(Hit):
    """A hit with protocol 1's fields, since users' agents have put `asdict(hit)` into recorded prompts."""

    __qualname__ = "Hit"
    id: ClassVar[None] = None  # type: ignore[misc]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and {"id": None} | vars(self) == {"id": None} | vars(other)


@dataclass(frozen=True)
class Results:
    """The reply to one search."""

    hits: Sequence[Hit]
    """The hits, best first."""
    answer: str | None = None
    """The vendor's own short answer, where a search gives one."""


@dataclass(frozen=True, kw_only=True)
class Page:
    """The main text of one page."""

    text: str
    title: str | None = ""
    url: str | None = None
    """Where the page was found after redirects, if known."""


@dataclass(frozen=True, kw_only=True)
class Citation:
    """A span of an answer's text that the vendor tied to a source."""

    url: str
    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class Answer:
    """An answer engine's reply."""

    text: str
    sources: Sequence[Hit] = ()
    """The sources in the vendor's order, with repeats, so that `[2]` in the text is the second."""
    citations: Sequence[Citation] = ()
    searches: int | None = None
    """How many searches the vendor made; None where the reply cannot show it."""
    model: str | None = None
    """The model that the reply names, which may not be the one asked for."""
