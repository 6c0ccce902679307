"""coding: find the name in a library or an API that a ticket needs. The agent's code is never run."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote, unquote_plus

from searchbench.agent.answers import Code
from searchbench.benchmarks.definition import Benchmark, CaseView, Metric, Mode
from searchbench.benchmarks.review import BoardCase, BoardReview
from searchbench.benchmarks.score import Evidence, Score, Target
from searchbench.datasets.model import Question
from searchbench.datasets.schema import Column
from searchbench.datasets.table import shown
from searchbench.files import dumps
from searchbench.formatting import count, join_names
from searchbench.search.adapter import Adapter
from searchbench.search.results import Answer, Hit
from searchbench.text import identifiers, source_code
from searchbench.text.addresses import same_page_key

_CUTOFFS = (1, 5, 10)
_MOST_REQUIRED = 20
_CHARS_PER_TOKEN = 4
_SEVERAL_NAMES = re.compile(r"\[?[\w./:$@-]+(?:(?: ?[,|] ?| and )[\w./:$@-]+)+\]?")
_MORE_THAN_A_NAME = re.compile(r"^`.*`$|(?:\(\)|,)$|^[-*•] |[“”‘’–—]")
_WORD = re.compile(r"\w+")
_INTRODUCES_A_QUERY = r"\b(?:results?|match(?:es|ing)|search\w*|query|found|about|mean)\W++(?:\w+\W++)?"
_URL = re.compile(r"(?:\w+://[^/?#]*)?(?P<path>[^?#]*)(?P<query>[^#]*)(?P<fragment>.*?)(?::~:.*)?", re.DOTALL)


def with_starter(question: Question) -> str:
    """Return what the agent is asked: the ticket, and the code to change. It is part of the protocol."""
    starter = question.metadata.get("starter")
    return f"{question.text}\n\nThe code as it stands:\n\n{starter}" if starter else question.text


def score_code(answer: Code | None, question: Question, adapter: Adapter) -> Score:
    """Score the agent's code against the required names, and against all that the adapter showed it."""
    code = source_code.unfenced(answer.code) if answer else ""
    targets, names = [], []
    for name in _required(question):
        is_used, evidence = source_code.uses(code, name), _evidence(name, question, adapter)
        targets.append(_target(name, question, evidence, found=is_used and evidence == "shown"))
        use = "code" if is_used else "comment" if identifiers.pattern(name).search(code) else None
        names.append({"name": name, "used_in": use, "shown": evidence == "shown"})
    metrics = {
        "grounded": float(all(target.found for target in targets)),
        "passed": float(all(name["used_in"] == "code" for name in names)),
    }
    return Score(metrics=metrics, targets=targets, details={"required": names})


def score_code_retrieval(question: Question, adapter: Adapter) -> Score:
    """Score the rank by which one search has every required name, or its page. A failed search scores 0."""
    search, required, pages = adapter.searches[-1], _required(question), _pages(question)
    hits, ranked = search.hits[: _CUTOFFS[-1]], []
    for hit in hits:
        page = same_page_key(hit.url) if hit.url else str(hit.id)
        has = [page in pages or _holds(name, _texts_of(hit)) for name in required]
        # One bit for each name, so that the hits of two rows can be merged and scored again.
        ranked.append((page, float(sum(found << bit for bit, found in enumerate(has)))))
    targets = [
        _target(name, question, _evidence(name, question, adapter), found=bool(rank))
        for name, rank in zip(required, _ranks(question, ranked), strict=True)
    ]
    tokens = sum(len(hit.snippet or "") for hit in hits) / _CHARS_PER_TOKEN
    return Score(
        metrics={**_score_ranked(question, ranked), "snippet_tokens": tokens if search.ok else None},
        targets=targets,
        ranked=ranked,
        details={"required": [{"name": t.name, "shown": t.evidence == "shown"} for t in targets]},
    )


def _ranks(question: Question, ranked: Sequence[tuple[str, float]]) -> list[int]:
    """Return the rank of the first hit that has each name, or 0 if none has."""
    return [
        next((rank for rank, (_, bits) in enumerate(ranked, 1) if int(bits) >> bit & 1), 0)
        for bit in range(len(_required(question)))
    ]


def _score_ranked(question: Question, ranked: Sequence[tuple[str, float]]) -> dict[str, float]:
    ranks = _ranks(question, ranked)
    rank = max(ranks) if all(ranks) else 0
    return {"mrr": 1 / rank if rank else 0.0, **{f"hit_at_{n}": float(0 < rank <= n) for n in _CUTOFFS}}


def _required(question: Question) -> list[str]:
    return list(dict.fromkeys(question.metadata["required"]))


def _pages(question: Question) -> dict[str, str]:
    """Return an address of each gold page, by the page's key. A home page is none: any search finds it."""
    return {key: url for url in question.urls if re.search("[/?#]", key := same_page_key(url))}


def _target(name: str, question: Question, evidence: Evidence, *, found: bool) -> Target:
    return Target(
        name=name, found=found, phrases=[name], urls=[*_pages(question).values()], evidence=evidence
    )


def _evidence(name: str, question: Question, adapter: Adapter) -> Evidence:
    if _holds(name, _results(name, question, adapter, cut=True)):
        return "shown"
    return "retrieved" if _holds(name, _results(name, question, adapter, cut=False)) else "none"


def _holds(name: str, texts: Iterable[str]) -> bool:
    return any(identifiers.in_prose(name, text) for text in texts)


def _results(name: str, question: Question, adapter: Adapter, *, cut: bool) -> Iterator[str]:
    """Yield the texts of the searches and fetches: as the agent saw them if `cut`, else as retrieved.

    A name that the agent put in a query may come straight back, so whatever may repeat it is left out.
    """
    pages = _pages(question)
    for search in adapter.searches:
        is_asked = identifiers.in_prose(name.lower(), search.query.lower())
        if search.answer and search.turn and not is_asked:
            yield search.answer.text
        for hit in search.hits if cut else search.retrieved:
            if not is_asked or same_page_key(hit.url) in pages:
                yield from _texts_of(hit)
            elif not _searches_for(name, hit.url):
                yield from (_without_query(text, search.query, name) for text in _texts_of(hit))
    for fetch in adapter.fetches:
        page = fetch.page if cut else fetch.retrieved
        if page and (same_page_key(fetch.url) in pages or not _searches_for(name, fetch.url)):
            yield from (page.title or "", page.text)


def _without_query(text: str, query: str, name: str) -> str:
    """Return a text without its quotations of a query. Real pages too hold a query that is one name."""
    query = identifiers.without_markup(query)
    terms = [words for term in query.split() if (words := _WORD.findall(term))]
    # `lock(no_key=True)` is code, and no quotation of `lock no_key`.
    quoted = r"(?![(.]\w)\W++".join(map(r"\W++".join, terms))
    if len(terms) == 1 or _WORD.findall(query.lower()) == _WORD.findall(name.lower()):
        quoted = rf"{_INTRODUCES_A_QUERY}{quoted}|^\W*+{quoted}\W*+$"
    return re.sub(quoted, " ", identifiers.without_markup(text), flags=re.IGNORECASE)


def _texts_of(hit: Hit) -> list[str]:
    """Return what the agent reads of a hit. A reference often has the name in its path or its anchor."""
    return [hit.title or "", hit.snippet or "", *(unquote(_part(hit.url, p)) for p in ("path", "fragment"))]


def _searches_for(name: str, url: str) -> bool:
    """Return whether the address is that of a site's own search for the name."""
    return identifiers.in_prose(name.lower(), unquote_plus(_part(url, "query")).lower())


def _part(url: str, part: str) -> str:
    match = _URL.fullmatch(url)  # urlsplit refuses some of the addresses that vendors return
    return match[part] if match else ""


def _check_required(names: Sequence[str]) -> None:
    if len(names) > _MOST_REQUIRED:
        raise ValueError(f"it lists more than {_MOST_REQUIRED} names")
    for name in names:
        if not re.search(r"\w", identifiers.without_markup(name)):
            raise ValueError(f"{shown(name)} has no letter or digit")
        if _SEVERAL_NAMES.fullmatch(name):
            raise ValueError(f"{shown(name)} looks like several names, which need `;` between them")
        if _MORE_THAN_A_NAME.search(name):
            raise ValueError(f"{shown(name)} would be needed exactly so, and should be the name alone")


def _check_task(question: Question) -> None:
    starter = question.metadata.get("starter", "")
    if not isinstance(starter, str):
        raise ValueError("has a list or an object as its starter; write the code as one text")
    for name in _required(question):
        for part, text in (("ticket", question.text), ("starter", starter)):
            if identifiers.in_prose(name, text) or identifiers.pattern(name).search(text):
                raise ValueError(
                    f"has the required {shown(name)} in its {part}, where the agent could copy it; "
                    f"reword the {part}, or require another name"
                )


def _oracle(question: Question) -> Answer:
    # The adapter would read a name such as `<time>` as markup.
    snippet = html.escape(f"Use {' and '.join(_required(question))}", quote=False)
    hit = Hit(url="https://oracle.invalid/", title="Reference", snippet=snippet)
    return Answer(text=dumps({"code": "\n".join(_required(question))}).decode(), sources=[hit])


def _null(question: Question) -> Answer:
    """Return the starter as it is, and the home page of the documentation."""
    host = same_page_key(question.urls[0]).partition("/")[0] if question.urls else "null.invalid"
    code = dumps({"code": question.metadata.get("starter", "")}).decode()
    return Answer(text=code, sources=[Hit(url=f"https://{re.split('[?#]', host)[0]}/")])


def _review(cases: Sequence[BoardCase]) -> BoardReview:
    """Name the tasks that can be guessed. The board's own check sees only `grounded`, which they are not."""
    alone = [case for case in cases if case.row.kind == "no_search"]
    if not (guessed := sorted({case.question.id for case in alone if case.metrics["passed"]})):
        return BoardReview()
    share = f"{len(guessed):,} of {count(len({case.question.id for case in alone}), 'task')}"
    return BoardReview(notes=[f"With no search, the model passed {share}: {join_names(guessed)}."])


def _view_code(answer: Mapping[str, Any], details: Mapping[str, Any]) -> CaseView:
    names = details["required"]
    return CaseView(
        answer=source_code.unfenced(answer["code"]) if answer else None,
        is_code=True,
        lists={"Required": [(name["name"], _OUTCOMES[name["used_in"], name["shown"]]) for name in names]},
        identifiers=[name["name"] for name in names],
    )


def _view_hits(answer: Mapping[str, Any], details: Mapping[str, Any]) -> CaseView:
    return CaseView(answer="", is_code=True, identifiers=[name["name"] for name in details["required"]])


_OUTCOMES = {
    ("code", True): "",
    ("code", False): "in the code, but never shown",
    ("comment", True): "only in a comment",
    ("comment", False): "only in a comment",
    (None, True): "not in the code",
    (None, False): "not in the code",
}
_EVIDENCE_RECALL = Metric(
    "evidence_recall", "Evidence recall", meaning="the share of the required names that search showed"
)
_HIT_AT_1, _HIT_AT_5, _HIT_AT_10 = (
    Metric(
        f"hit_at_{n}",
        f"Hit@{n}",
        meaning="the share of tasks with every required name, or its page, "
        f"in the first {count(n, 'hit').removeprefix('1 ')}",
    )
    for n in _CUTOFFS
)
_RETRIEVAL = Mode(
    name="retrieval",
    metrics=[
        _HIT_AT_5,
        Metric("mrr", "MRR", meaning="1 if the first hit has all that is needed, 1/2 if two do, and so on"),
        _HIT_AT_1,
        _HIT_AT_10,
        Metric(
            "snippet_tokens",
            "Snippet tokens",
            high=None,
            meaning="how much text one search gives a model to read",
        ),
        _EVIDENCE_RECALL,
    ],
    score_ranked=_score_ranked,
    oracle=_oracle,
    null=_null,
    view=_view_hits,
)


def _agent_mode(name: str, *, tokens: tuple[int, int], fetches: int) -> Mode:
    return Mode(
        name=name,
        metrics=[
            Metric(
                "grounded",
                "Grounded",
                meaning="the share of tasks whose code has every required name, each of which search showed",
            ),
            Metric(
                "passed",
                "Passed",
                meaning="the share of tasks whose code has every required name, even from memory",
            ),
            _EVIDENCE_RECALL,
        ],
        rows=["search", "no_search"],
        uses_agent=True,
        tools=["search", "fetch"] if fetches else ["search"],
        oracle=_oracle,
        null=_null,
        view=_view_code,
        review=_review,
        searches=3,
        fetches=fetches,
        agent_tokens=tokens,
    )


BENCHMARK = Benchmark(
    name="coding",
    summary="find the name in a library or an API that a ticket needs",
    modes=[
        _RETRIEVAL,
        _agent_mode("search_only", tokens=(18_000, 1_500), fetches=0),
        _agent_mode("search_and_fetch", tokens=(30_000, 1_800), fetches=2),
    ],
    gold="pages",
    columns=[Column("required", validate=_check_required, is_list=True), Column("starter", required=False)],
    validate=_check_task,
    only_when_named=True,
)
