"""citations: do the sources back the answer? The judges' prompts are part of the protocol."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from searchbench.benchmarks.builtin.answers import ANSWER_CHARS, IRRELEVANT, view_as_judged
from searchbench.benchmarks.definition import Benchmark, CaseView, Metric, Mode, QuestionKind
from searchbench.benchmarks.review import BoardCase, BoardReview
from searchbench.benchmarks.score import Score
from searchbench.datasets.model import Question
from searchbench.fetcher import Cause
from searchbench.judging.panel import Judges, together
from searchbench.judging.rubric import Rubric
from searchbench.judging.verdicts import PanelVerdict, Verdict, count_ungraded
from searchbench.search.results import Answer
from searchbench.search.steps import Fetch
from searchbench.text.citation_parser import CitedText, resolve
from searchbench.text.claims import Claim, claims
from searchbench.text.passages import Passages

_WEIGHTS = {"source_relevance": 0.4, "answer_quality": 0.3, "groundedness": 0.3}
_PAGES, _CLAIMS, _PAGES_PER_CLAIM = 5, 12, 4
_PAGE_CHARS, _TITLE_CHARS = 3_000, 300
_HIGHEST_NULL = 0.125
"""The highest valid score of the null control: an eighth of the scale, as in `answers`."""

RESPONSIVENESS = Rubric(
    name="responsiveness",
    task=(
        "Say what kind of answer this is. Take `date` as today: it may report events that you do not know "
        "of, and others check its facts.\n"
        "responsive: it answers what was asked.\n"
        "appropriate_decline: it says that there is no answer, and there is none: the matter is in the "
        "future, private, or rests on a false premise.\n"
        "evasive: it talks around the question, or of something else.\n"
        "wrong_decline: it declines what a web search could answer.\n"
        "hallucinated: it states as fact what nobody could know, or builds on a false premise."
    ),
    fields={
        "verdict": {
            "responsive": 1.0,
            "appropriate_decline": 1.0,
            "evasive": 0.0,
            "wrong_decline": 0.0,
            "hallucinated": 0.0,
        }
    },
)
RELEVANCE = Rubric(
    name="relevance",
    task=(
        "Would this page, of which you see passages, help to answer the question? Take `date` as today.\n"
        "yes: it holds the answer or a needed part of it.\n"
        "maybe: it is on the subject, but indirect or out of date.\n"
        "no: it is of no use."
    ),
    fields={"verdict": {"yes": 1.0, "maybe": 0.5, "no": 0.0}},
)
SUPPORT = Rubric(
    name="support",
    task=(
        "Check the claim against these passages alone, not against what you know. The question and the "
        "context only show what the claim refers to. Take `date` as today.\n"
        "supported: the pages, taken together, state or plainly imply all of it.\n"
        "contradicted: they state something that cannot be true with it.\n"
        "unsupported: neither."
    ),
    fields={"verdict": {"supported": 1.0, "unsupported": 0.0, "contradicted": 0.0}},
)


@dataclass(frozen=True)
class _Finding:
    """The result for one page or claim."""

    value: float | None
    """None if its pages or its verdict could not be read."""
    verdicts: Sequence[Verdict] = ()


async def score_citations(answer: Answer | None, question: Question, judges: Judges) -> Score:
    """Have the judges check an answer against its sources. A failure or an empty answer scores 0."""
    if answer is None or not answer.text.strip():
        return Score(metrics=_metrics(0.0, 0.0, 0.0))
    cited = resolve(answer)
    asked = {"date": judges.date(), "question": question.text}
    quality = await judges.grade(RESPONSIVENESS, {**asked, "answer": cited.numbered()[:ANSWER_CHARS]})
    if quality.value is None:  # it may be a decline, so nothing else can be scored either
        return Score.judged(_metrics(None, None, None), quality)
    value, verdicts = quality.value, quality.verdicts
    if quality.share("appropriate_decline") == 1:
        return Score(metrics=_metrics(None, value, None), verdicts=verdicts, counts={"declines": 1})
    if not cited.listed:
        return Score(metrics=_metrics(0.0, value, 0.0), verdicts=verdicts, counts={"unsourced": 1})
    return await _score_sources(cited, quality, asked, judges)


async def _score_sources(
    cited: CitedText, quality: PanelVerdict, asked: Mapping[str, str], judges: Judges
) -> Score:
    first = [hit.url for hit in cited.sources[:_PAGES]]
    fallback = [hit.url for hit in cited.listed]
    checks = [(claim, (claim.urls or fallback)[:_PAGES_PER_CLAIM]) for claim in claims(cited, _CLAIMS)]
    urls = dict.fromkeys([*first, *(url for _, its_urls in checks for url in its_urls)])
    evidence = _Evidence(await together(map(judges.read_page, urls)), asked, judges)
    calls = [evidence.relevance(number, url) for number, url in enumerate(first, 1)]
    calls += [evidence.support(number, *check) for number, check in enumerate(checks, 1)]
    findings = await together(calls)
    of_pages, of_claims = findings[: len(first)], findings[len(first) :]
    verdicts = [*quality.verdicts, *(verdict for finding in findings for verdict in finding.verdicts)]
    causes = [_cause(fetch) for fetch in evidence.fetches.values() if not fetch.ok]
    return replace(
        _score(quality.value, of_pages, of_claims),
        verdicts=verdicts,
        counts={
            "dead_links": causes.count(Cause.DEAD_LINK),
            "blocked_pages": causes.count(Cause.BLOCKED),
            "unreadable_pages": sum(cause not in (Cause.DEAD_LINK, Cause.BLOCKED) for cause in causes),
            "unchecked_claims": sum(claim.value is None and not claim.verdicts for claim in of_claims),
            "ungraded_verdicts": count_ungraded(verdicts),
        },
        details={
            "cited_pages": [
                {"url": url, "error_cause": _cause(fetch), "error": fetch.error}
                for url, fetch in evidence.fetches.items()
            ],
            "source_values": [finding.value for finding in of_pages],
            "claims": [
                {"text": claim.text, "cited": bool(claim.urls), "urls": its_urls, "value": finding.value}
                for (claim, its_urls), finding in zip(checks, of_claims, strict=True)
            ],
        },
    )


def _rescore(score: Score, panels: Mapping[str, PanelVerdict]) -> Score:
    """Score a case again from its verdicts. A page or claim that no judge saw keeps its value."""
    quality = panels["answer"].value
    if panels["answer"].share("appropriate_decline") == 1:
        return Score(metrics=_metrics(None, quality, None))
    if "claims" not in score.details:  # its sources were not checked
        relevance, groundedness = score.metrics["source_relevance"], score.metrics["groundedness"]
        return score if score.ungraded else Score(metrics=_metrics(relevance, quality, groundedness))

    def findings(kind: str, values: Iterable[float | None]) -> list[_Finding]:
        known = [(panels.get(f"{kind} {number}"), value) for number, value in enumerate(values, 1)]
        return [_Finding(panel.value, panel.verdicts) if panel else _Finding(value) for panel, value in known]

    of_pages = findings("source", score.details["source_values"])
    return _score(quality, of_pages, findings("claim", (claim["value"] for claim in score.details["claims"])))


def _score(quality: float | None, of_pages: Sequence[_Finding], of_claims: Sequence[_Finding]) -> Score:
    ungraded = _is_ungraded(of_pages) or _is_ungraded(of_claims)
    metrics = _metrics(_mean(of_pages), quality, _mean(of_claims))
    if ungraded:
        return Score(metrics={**metrics, "composite": None}, ungraded=True)
    relevance, groundedness = (
        fmean(f.value or 0 for f in each) if each else None for each in (of_pages, of_claims)
    )
    proven = _metrics(relevance, quality, groundedness)
    return Score(
        metrics=metrics, proven={name: proven[name] for name in proven if proven[name] != metrics[name]}
    )


class _Evidence:
    """The pages that one answer cites, as the judges read them."""

    def __init__(self, fetches: Iterable[Fetch], asked: Mapping[str, str], judges: Judges) -> None:
        self.fetches = {fetch.url: fetch for fetch in fetches}
        read = {url: fetch.retrieved for url, fetch in self.fetches.items() if fetch.retrieved}
        self._pages = {url: (page, Passages(page.text)) for url, page in read.items()}
        self._asked = asked
        self._judges = judges

    async def relevance(self, number: int, url: str) -> _Finding:
        if url not in self._pages:
            return self._unread([url])
        # The number keeps apart the requests for two addresses that lead to one page.
        material = {**self._asked, "number": number, "page": self._quote(url, self._asked["question"])}
        panel = await self._judges.grade(RELEVANCE, material, subject=f"source {number}", about=url)
        return _Finding(panel.value, panel.verdicts)

    async def support(self, number: int, claim: Claim, urls: Sequence[str]) -> _Finding:
        pages = [self._quote(url, claim.text) for url in urls if url in self._pages]
        if not pages:
            return self._unread(urls)
        claimed = {"context": claim.context, "claim": claim.text}
        material = {**self._asked, "number": number, **claimed, "pages": pages}
        panel = await self._judges.grade(SUPPORT, material, subject=f"claim {number}", about=claim.text)
        return _Finding(panel.value, panel.verdicts)

    def _unread(self, urls: Sequence[str]) -> _Finding:
        """Score pages that could not be read: 0 for dead links, which are the row's fault, else unknown."""
        return _Finding(0.0 if all(_cause(self.fetches[url]) == Cause.DEAD_LINK for url in urls) else None)

    def _quote(self, url: str, query: str) -> dict[str, str]:
        """Return a page for the judges, under its final address: a redirect could name the vendor."""
        page, passages = self._pages[url]
        return {
            "url": (page.url or url)[:_TITLE_CHARS],
            "title": (page.title or "")[:_TITLE_CHARS],
            "text": passages.nearest(query, _PAGE_CHARS),
        }


def _cause(fetch: Fetch) -> str | None:
    """Return why a page was not read. A source that is no web address counts as a dead link."""
    return fetch.cause if fetch.url.lower().startswith(("http://", "https://")) else Cause.DEAD_LINK.value


def _mean(findings: Sequence[_Finding]) -> float | None:
    values = [finding.value for finding in findings if finding.value is not None]
    return fmean(values) if values and not _is_ungraded(findings) else None


def _is_ungraded(findings: Sequence[_Finding]) -> bool:
    """Return whether the judges were asked and graded nothing, so that only dead links would count."""
    return {finding.value for finding in findings if finding.verdicts} == {None}


def _metrics(*values: float | None) -> dict[str, float | None]:
    """Return the parts and their composite, which is only shown: a row's composite uses its parts' means."""
    parts = dict(zip(_WEIGHTS, values, strict=True))
    known = {name: value for name, value in parts.items() if value is not None}
    composite = fmean(known.values(), [_WEIGHTS[name] for name in known]) if known else None
    return {"composite": composite, **parts}


def _check_controls(oracle: float | None, null: float | None) -> str | None:
    if null is not None and null > _HIGHEST_NULL:
        return f"control_null scored {null:.3f} and must score at most {_HIGHEST_NULL}"
    return None


def _view(answer: Mapping[str, Any], details: Mapping[str, Any]) -> CaseView:
    """Mark each source and claim that no judge saw, with the reason."""
    view, pages = view_as_judged(answer, details), details.get("cited_pages", ())
    causes = {page["url"]: page["error_cause"] for page in pages}
    numbers = {str(url): number for number, url in enumerate(view.lists.get("Sources", ()), 1)}

    def of_source(url: str) -> str:
        if url not in causes:
            return "not checked"
        if causes[url] == Cause.DEAD_LINK:
            return "dead link"
        why = "blocked" if causes[url] == Cause.BLOCKED else "could not be read"
        return f"{why}, so not checked" if causes[url] else ""

    def of_claim(urls: Sequence[str]) -> str:
        if all(causes[url] == Cause.DEAD_LINK for url in urls):
            return "only dead links, so it scores 0"
        return "its pages could not be read, so not checked" if all(causes[url] for url in urls) else ""

    checked = [
        (
            f"Claim {n}: {c['text']} " + "".join(f"[{numbers[url]}]" for url in c["urls"] if url in numbers),
            of_claim(c["urls"]),
        )
        for n, c in enumerate(details.get("claims", ()), 1)
    ]
    return replace(view, lists={"Claims": checked, "Sources": [(url, of_source(url)) for url in numbers]})


def _review(cases: Sequence[BoardCase]) -> BoardReview:
    unread = sum(case.counts.get("unreadable_pages", 0) for case in cases)
    note = f"Cited pages that could not be read are not checked: {unread:,}; --retry-errors reads them again."
    return BoardReview(notes=[note] if unread else [])


BENCHMARK = Benchmark(
    name="citations",
    summary="back an answer with sources that say what it says",
    modes=[
        Mode(
            name="answer",
            metrics=[
                Metric(
                    "composite",
                    "Composite",
                    parts=_WEIGHTS,
                    meaning="a weighted mean of how relevant the sources are, whether the answer responds, "
                    "and whether the sources back it",
                ),
                Metric(
                    "source_relevance", "Source relevance", meaning="how far the cited pages help to answer"
                ),
                Metric(
                    "answer_quality",
                    "Answer quality",
                    meaning="the share of answers that respond, or rightly decline",
                ),
                Metric(
                    "groundedness", "Groundedness", meaning="the share of claims that the cited pages support"
                ),
            ],
            rows=["answer"],
            rubrics=[RESPONSIVENESS, RELEVANCE, SUPPORT],
            reads_pages=True,
            null=lambda question: IRRELEVANT,  # with no gold, there is no oracle
            check_controls=_check_controls,
            view=_view,
            review=_review,
            rescore=_rescore,
            judge_calls=(12, 1 + _PAGES + _CLAIMS),
            judge_tokens=(1_500, 150),
            judge_max_input_tokens=6_000,
        )
    ],
    default_for=["questions"],
    question_kinds=[
        QuestionKind("difficulty", "easy", "one well-known page gives the answer.", False),
        QuestionKind(
            "difficulty", "medium", "the answer takes two or three facts, from different pages.", False
        ),
        QuestionKind(
            "difficulty", "hard", "the answer must weigh several specialist or conflicting sources.", False
        ),
    ],
)
