"""lookup: short facts, found by one search or by the agent. The judge's prompt is part of the protocol."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from searchbench.agent.answers import ShortAnswer
from searchbench.benchmarks.definition import ROUNDING, Benchmark, CaseView, Metric, Mode
from searchbench.benchmarks.review import BoardCase, BoardReview
from searchbench.benchmarks.score import Score, Target
from searchbench.datasets.model import Question
from searchbench.files import dumps
from searchbench.formatting import count
from searchbench.judging.panel import Judges
from searchbench.judging.rubric import Rubric
from searchbench.judging.verdicts import PanelVerdict
from searchbench.search.adapter import SNIPPET_CHARS
from searchbench.search.plaintext import cut_at_word
from searchbench.search.results import Answer, Hit
from searchbench.text import mentions, normalize
from searchbench.text.addresses import same_page_key

_CUTOFFS = (1, 5, 10)
_FEWEST_CHARS, _MOST_WORDS = 4, 5
"""A shorter answer is in too many pages by chance, and a longer one is never in a page word for word."""
_EQUAL_CHARS = 150
"""About the length of a search engine's own snippet, which is the shortest that vendors return."""
_CHARS_PER_TOKEN = 4
_ANSWER_CHARS = 4_000
_WRONG = "A lighthouse keeper's copper kettle"
_MOST_MISJUDGED = 0.2
"""The share of either control's answers that a judge may get wrong."""
_NOT_STEPS = {"urls_are_steps": ("false", "no", "0"), "num_hops": ("one-hop", "1"), "reasoning_types": ()}
"""The columns that mark steps in a user's file, in FreshQA and in FRAMES, with the values that deny it.

SimpleQA Verified's `multi_step` is not one: its pages hold the answer all the same.
"""

CORRECTNESS = Rubric(
    name="correctness",
    task=(
        "Compare the answer with the gold answers, any one of which is right. Trust the gold over what you "
        "know.\n"
        "correct: it commits to the gold's meaning and contradicts none of it. Wording, spelling of names, "
        "units and what the question already states do not matter; a number must agree to the gold's "
        "precision. If gold_is_set, it gives every item and no other, in any order.\n"
        "incorrect: it gives another answer, even with a hedge, or several that conflict, or only part of a "
        "set.\n"
        "not_attempted: it declines, or is too vague to be right or wrong."
    ),
    fields={"verdict": {"correct": 1.0, "incorrect": 0.0, "not_attempted": 0.0}},
)


def score_retrieval(answer: Answer | None, question: Question) -> Score:
    """Score the rank of the first useful hit. A failed search scores 0."""
    hits = answer.sources[: _CUTOFFS[-1]] if answer else []
    ranked = _ranked(hits, question, SNIPPET_CHARS)
    rank, equal_rank = (
        _first_rank(ranked, question),
        _first_rank(_ranked(hits, question, _EQUAL_CHARS), question),
    )
    chars = sum(len(hit.snippet or "") for hit in hits)
    return Score(
        metrics={
            **_by_rank(rank),
            "mrr_equal_length": 1 / equal_rank if equal_rank else 0.0,
            "snippet_tokens": chars / _CHARS_PER_TOKEN if answer else None,
        },
        targets=_targets(question, found=rank is not None, returned={same_page_key(hit.url) for hit in hits}),
        ranked=ranked,
        details={"first_useful_rank": rank},
    )


def _by_rank(rank: int | None) -> dict[str, float]:
    found = {f"hit_at_{cutoff}": float(rank is not None and rank <= cutoff) for cutoff in _CUTOFFS}
    return {"mrr": 1 / rank if rank else 0.0, **found}


async def score_lookup(answer: ShortAnswer | None, question: Question, judges: Judges) -> Score:
    """Score the agent's answer. An exact match, an empty answer and a failure need no judge."""
    given = answer.answer.strip() if answer else ""
    if not given or (_spelling(given) in map(_spelling, question.answers) and not judges.are_tested):
        return Score(
            metrics={"accuracy": float(bool(given)), "not_attempted": float(not given) if answer else None},
            targets=_targets(question, found=bool(given)),
        )
    gold = {"gold": question.answers, "gold_is_set": question.answer_is_set}
    material = {"question": question.text, **gold, "answer": given[:_ANSWER_CHARS]}
    panel = await judges.grade(CORRECTNESS, material)
    # An ungraded answer is not known to be a miss.
    targets = _targets(question, found=panel.value is None or panel.value > 0.5)
    metrics = {"accuracy": panel.value, "not_attempted": panel.share("not_attempted")}
    return Score.judged(metrics, panel, targets=targets)


def _rescore(score: Score, panels: Mapping[str, PanelVerdict]) -> Score:
    panel = panels["answer"]
    return Score(metrics={"accuracy": panel.value, "not_attempted": panel.share("not_attempted")})


def _spelling(text: str) -> str:
    """Normalize only case and spacing. To `normalize.words`, -5 would be 5 and C++ would be C#."""
    return " ".join(text.casefold().split()).removesuffix(".")


def _phrases(question: Question) -> list[str]:
    """Return the answers that can be looked for in a text."""
    return [
        answer
        for answer in question.answers
        if len(words := normalize.words(answer)) >= _FEWEST_CHARS and len(words.split()) <= _MOST_WORDS
    ]


def _findable(question: Question) -> bool:
    return bool(question.urls or _phrases(question))


def _pages(question: Question) -> dict[str, str]:
    """Return an address of each gold page, by the page's key."""
    return {same_page_key(url): url for url in question.urls}


def _has_steps(question: Question) -> bool:
    """Return whether the gold pages are steps toward the answer, rather than each a source of it."""
    pages = _pages(question)
    if len(pages) < 2 or not question.answers:
        return False
    for column, denials in _NOT_STEPS.items():
        if value := str(question.metadata.get(column, "")).strip().lower():
            return value not in denials
    # Sources that confirm one fact are on different sites.
    return bool(_phrases(question)) and len({page.partition("/")[0] for page in pages}) == 1


def _targets(question: Question, *, found: bool, returned: Collection[str] = ()) -> list[Target]:
    """Return the answer as a target, unless no hit could show it and so every miss would blame search."""
    if not _findable(question):
        return []
    phrases, has_steps = _phrases(question), _has_steps(question)
    if has_steps and not phrases:
        pages = _pages(question).items()
        return [Target(name=url, found=found or key in returned, urls=[url]) for key, url in pages]
    name = (*question.answers, *question.urls)[0]
    return [Target(name=name, found=found, phrases=phrases, urls=() if has_steps else question.urls)]


def _ranked(hits: Sequence[Hit], question: Question, chars: int) -> list[tuple[str, float]]:
    """Return each hit's page, and whether that hit alone is useful."""
    phrases, pages = _phrases(question), {} if _has_steps(question) else _pages(question)
    ranked = []
    for hit in hits:
        page = same_page_key(hit.url) if hit.url else str(hit.id)
        texts = (mentions.Text(cut_at_word(text or "", chars)) for text in (hit.title, hit.snippet))
        ranked.append((page, float(page in pages or any(t.holds(p) for t in texts for p in phrases))))
    return ranked


def _first_rank(ranked: Sequence[tuple[str, float]], question: Question) -> int | None:
    if _has_steps(question) and not _phrases(question):
        return _rank_of_steps([page for page, _ in ranked], _pages(question))
    return next((rank for rank, (_, is_useful) in enumerate(ranked, 1) if is_useful), None)


def _rank_of_steps(returned: Sequence[str], pages: Collection[str]) -> int | None:
    """Return the rank at which every step's page is there, with those pages taken as one hit."""
    needed, seen = min(len(pages), _CUTOFFS[-1]), set()
    for rank, page in enumerate(returned, 1):
        if page in pages:
            seen.add(page)
        if len(seen) == needed:
            return rank - needed + 1
    return None


def _oracle_hits(question: Question) -> Answer:
    # The adapter would read an answer such as `&lt;br&gt;` as markup.
    phrase = mentions.without_markup(next(iter(_phrases(question)), ""))
    urls = list(_pages(question).values()) or ["https://oracle.invalid/"]
    if phrase or not _has_steps(question):
        del urls[1:]
    hits = [Hit(url=url, title=mentions.words(phrase), snippet=phrase) for url in urls]
    return Answer(text="", sources=hits)


def _review(cases: Sequence[BoardCase]) -> BoardReview:
    """Count the questions on which a hit's words, or its being a gold page, could not score."""
    questions = {case.question.id: case.question for case in cases}.values()
    by_url, stepped = sum(not _phrases(q) for q in questions), sum(map(_has_steps, questions))
    counts = {
        "scored by URL alone, for lack of an answer that words can find": by_url,
        "scored as several steps, so that one step's page is no find": stepped,
    }
    return BoardReview(
        notes=[
            f"{some:,} of {len(questions):,} questions {'was' if some == 1 else 'were'} {how}."
            for how, some in counts.items()
            if some
        ]
    )


def _as_reply(answer: str) -> Answer:
    return Answer(text=dumps({"answer": answer}).decode())


def _view(answer: Mapping[str, Any], details: Mapping[str, Any]) -> CaseView:
    return CaseView(answer=answer.get("answer") or None, cited_urls=answer.get("cited_urls") or ())


def _check_controls(oracle: float | None, null: float | None) -> str | None:
    if oracle is not None and oracle < 1 - _MOST_MISJUDGED - ROUNDING:
        return f"control_oracle scored {oracle:.3f} and must score at least {1 - _MOST_MISJUDGED:g}"
    if null is not None and null > _MOST_MISJUDGED + ROUNDING:
        return f"control_null scored {null:.3f} with wrong answers, and must score at most {_MOST_MISJUDGED}"
    return None


_UNJUDGED_CONTROLS = {
    "null": lambda question: _as_reply(""),
    "check_controls": None,
    "judges_controls": False,
}
_EVIDENCE_RECALL = Metric(
    "evidence_recall", "Evidence recall", meaning="how often search turned up the answer"
)
_MRR = Metric(
    "mrr",
    "MRR",
    meaning="the mean reciprocal rank: 1 if the first hit has the answer, 1/2 if the second, and so on",
)
_HIT_AT_1, _HIT_AT_5, _HIT_AT_10 = (
    Metric(
        f"hit_at_{n}",
        f"Hit@{n}",
        meaning=f"the share of questions with the answer in the first {count(n, 'hit').removeprefix('1 ')}",
    )
    for n in _CUTOFFS
)
_OF_SNIPPETS = [
    Metric(
        "mrr_equal_length", f"MRR at {_EQUAL_CHARS} chars", meaning="MRR with all snippets cut to one length"
    ),
    Metric(
        "snippet_tokens",
        "Snippet tokens",
        high=None,
        meaning="how much text one search gives a model to read",
    ),
    _EVIDENCE_RECALL,
]


def _agent_mode(name: str, *, tokens: tuple[int, int], fetches: int) -> Mode:
    return Mode(
        name=name,
        metrics=[
            Metric(
                "accuracy", "Accuracy", meaning="the share of questions that the agent answered correctly"
            ),
            _EVIDENCE_RECALL,
            Metric(
                "not_attempted",
                "Not attempted",
                can_rank=False,
                meaning="the share of questions that it declined",
            ),
        ],
        rows=["search", "no_search"],
        uses_agent=True,
        tools=["search", "fetch"] if fetches else ["search"],
        rubrics=[CORRECTNESS],
        scorable=lambda question: bool(question.answers),
        scorable_if="an answer",
        oracle=lambda question: _as_reply(question.answers[0]),
        null=lambda question: _as_reply(_WRONG),
        check_controls=_check_controls,
        former={2: _UNJUDGED_CONTROLS},
        rescore=_rescore,
        view=_view,
        searches=3,
        fetches=fetches,
        agent_tokens=tokens,
        judge_tokens=(400, 200),
        judge_max_input_tokens=3_000,
    )


BENCHMARK = Benchmark(
    name="lookup",
    summary="find a short fact",
    modes=[
        Mode(
            name="retrieval",
            metrics=[_HIT_AT_5, _MRR, _HIT_AT_1, _HIT_AT_10, *_OF_SNIPPETS],
            former={2: {"metrics": [_MRR, _HIT_AT_1, _HIT_AT_5, _HIT_AT_10, *_OF_SNIPPETS]}},
            score_ranked=lambda question, ranked: _by_rank(_first_rank(ranked, question)),
            oracle=_oracle_hits,
            null=lambda question: Answer(text=""),
            review=_review,
            scorable=_findable,
            scorable_if=f"a url, or an answer of at least {_FEWEST_CHARS} characters "
            f"and at most {_MOST_WORDS} words",
        ),
        _agent_mode("search_only", tokens=(15_000, 800), fetches=0),
        _agent_mode("search_and_fetch", tokens=(22_000, 1_000), fetches=1),
    ],
    gold="short_answers",
    default_for=["short_answers"],
    hints=list(_NOT_STEPS),
)
