"""The ten places of a ranked list, as a score's details keep them and as a case is shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from searchbench.benchmarks.builtin.relevance.measures import DEPTH
from searchbench.benchmarks.definition import CaseView, GradedHit
from searchbench.search.results import Hit
from searchbench.search.steps import Search
from searchbench.text.addresses import same_page_key

_DETAIL = "graded_hits"


@dataclass(kw_only=True)
class Place:
    document: str
    """The name that the qrels give the hit, else its id, else its URL."""
    url: str
    id: str | None
    is_repeat: bool
    """Whether a higher place has the same document. A repeat keeps its place, and gains nothing."""
    grade: float | None = None

    @property
    def gain(self) -> float:
        return 0.0 if self.is_repeat else self.grade or 0.0


def top_hits(search: Search) -> list[Hit]:
    return [hit for hit in search.retrieved if hit.url or hit.id][:DEPTH] if search.ok else []


def places_of(hits: Sequence[Hit], name: Callable[[Hit], str | None] = lambda hit: None) -> list[Place]:
    """Return the hits' places, without grades. `name` gives what the qrels call a hit."""
    places, seen = [], set[str]()
    for hit in hits:
        id_ = str(hit.id) if hit.id else None
        document = name(hit) or id_ or hit.url
        # Qrels may judge several passages of one page.
        same = {document} if name(hit) or not hit.url else {document, same_page_key(hit.url)}
        places.append(Place(document=document, url=hit.url, id=id_, is_repeat=bool(same & seen)))
        seen |= same
    return places


def subject(rank: int) -> str:
    return f"hit {rank}"


def to_details(places: Sequence[Place]) -> dict[str, Any]:
    return {_DETAIL: list(map(asdict, places))}


def from_details(details: Mapping[str, Any]) -> list[Place]:
    return [Place(**fields) for fields in details[_DETAIL]]


def view(answer: Mapping[str, Any], details: Mapping[str, Any]) -> CaseView:
    sources = {(hit["url"], hit.get("id")): hit for hit in answer.get("sources", ())}
    hits = []
    for rank, place in enumerate(from_details(details), 1):
        source = sources.get((place.url, place.id), {})
        hits.append(
            GradedHit(
                document=f"{place.document}#repeat-{rank}" if place.is_repeat else place.document,
                grade=0 if place.is_repeat else place.grade,
                url=place.url,
                title=source.get("title") or place.id or "",
                text=source.get("snippet") or "",
                remark="a repeat" if place.is_repeat else "not judged" if place.grade is None else "",
                subject=subject(rank),
            )
        )
    return CaseView(answer="", hits=hits)
