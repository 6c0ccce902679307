"""Why a case missed its targets, and whether a hit leaked the answer."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from searchbench.benchmarks.score import Target
from searchbench.search.steps import Fetch, Search
from searchbench.text import mentions, normalize
from searchbench.text.addresses import same_page_key

MissCause = Literal["never_retrieved", "cut_off", "not_returned", "error"]

_DATASET_HOST = re.compile(r"huggingface\.co/datasets/|(hf-mirror|kaggle|github|githubusercontent)\.com/")
_PUBLIC_SET = re.compile(
    "simpleqa|browsecomp|sealqa|freshqa|deepsearchqa|framesbenchmark|ob(?:company|code)websearch"
)
_SHORTEST_SLUG = 8
"""A shorter slug is in too many unrelated URLs, and so is a single word, such as `questions`."""


@dataclass(frozen=True)
class Miss:
    name: str
    cause: MissCause


@dataclass(frozen=True)
class Leak:
    url: str
    kind: Literal["question_with_answer", "dataset_mirror"]


@dataclass(frozen=True)
class Diagnosis:
    misses: Sequence[Miss]
    evidence_recall: float | None
    """The share of the targets that the searches and fetches showed to the agent."""
    leaks: Sequence[Leak]


@dataclass(frozen=True)
class _Document:
    url: str
    title: str
    text: str

    @cached_property
    def content(self) -> mentions.Text:
        return mentions.Text(f"{self.title} | {self.text}")

    def is_on(self, domain: str) -> bool:
        return domain in self.url.lower() and f".{normalize.domain(self.url)}".endswith(f".{domain}")


def diagnose(
    targets: Sequence[Target],
    searches: Sequence[Search],
    fetches: Sequence[Fetch],
    *,
    question: str,
    dataset: str,
    failed: bool,
) -> Diagnosis:
    shown = _documents(searches, fetches, cut=True)
    cut_off = [document for document in _documents(searches, fetches, cut=False) if document not in shown]
    seen = [(target, _was_seen(shown, target)) for target in targets]
    unread = [_Document(fetch.url, "", "") for fetch in fetches if not fetch.ok]

    def cause(target: Target, was_seen: bool) -> MissCause:
        if failed:
            return "error"
        if was_seen:
            return "not_returned"
        # A failed search might have found it, and a failed fetch of its own page would have shown it.
        if not all(search.ok for search in searches) or _lists(unread, target):
            return "error"
        was_cut = target.evidence == "retrieved" if target.evidence else _shows(cut_off, target)
        return "cut_off" if was_cut or _lists([*shown, *cut_off], target) else "never_retrieved"

    misses = [Miss(t.name, cause(t, was_seen)) for t, was_seen in seen if not t.found]
    # A target that no words or URL can show says nothing about the search.
    findable = [was_seen for t, was_seen in seen if t.phrases or t.domain or t.urls or t.evidence]
    recall = sum(findable) / len(findable) if findable else None
    return Diagnosis(misses, recall, _leaks(shown, targets, question, dataset))


def _documents(searches: Sequence[Search], fetches: Sequence[Fetch], *, cut: bool) -> dict[_Document, None]:
    """Return the distinct documents in order: as the agent saw them if `cut`, else as they were retrieved."""
    hits = [hit for search in searches for hit in (search.hits if cut else search.retrieved)]
    pages = [(fetch.url, fetch.page if cut else fetch.retrieved) for fetch in fetches]
    return dict.fromkeys(
        [_Document(hit.url, hit.title or "", hit.snippet or "") for hit in hits]
        + [_Document("", "", search.answer.text) for search in searches if search.answer and search.turn]
        + [_Document(url, page.title or "", page.text) for url, page in pages if page]
    )


def _was_seen(shown: Iterable[_Document], target: Target) -> bool:
    if target.evidence:
        return target.evidence == "shown"
    # A gold page whose snippet lacks the answer was retrieved, but did not show it.
    return _shows(shown, target) or ((target.found or not target.phrases) and _lists(shown, target))


def _shows(documents: Iterable[_Document], target: Target) -> bool:
    return any(
        (target.domain and document.is_on(target.domain)) or any(map(document.content.holds, target.phrases))
        for document in documents
    )


def _lists(documents: Iterable[_Document], target: Target) -> bool:
    pages = set(map(same_page_key, target.urls))
    return bool(pages) and any(same_page_key(document.url) in pages for document in documents)


def _leaks(shown: Iterable[_Document], targets: Sequence[Target], question: str, dataset: str) -> list[Leak]:
    asked, words = mentions.words(question), normalize.words(dataset).split()
    slug = "".join(words)
    is_distinct = len(words) > 1 and len(slug) >= _SHORTEST_SLUG
    leaks = {}
    for document in shown:
        hosted = normalize.words(document.url).replace(" ", "") if _DATASET_HOST.search(document.url) else ""
        if _PUBLIC_SET.search(hosted) or (is_distinct and slug in hosted):
            leaks[document.url] = Leak(document.url, "dataset_mirror")
        elif targets and document.content.holds_words(asked):
            # The question's own words may hold the answer, as in "Is it A or B?".
            rest = mentions.Text(document.content.raw, without=question)
            if any(rest.holds(phrase) for target in targets for phrase in target.phrases):
                leaks[document.url] = Leak(document.url, "question_with_answer")
    return list(leaks.values())
