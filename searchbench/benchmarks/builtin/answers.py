"""answers: search APIs against a model's own search. The judges' prompt is part of the protocol."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import TypeAdapter

from searchbench.benchmarks.definition import ROUNDING, Benchmark, CaseView, Metric, Mode, QuestionKind
from searchbench.benchmarks.score import Score
from searchbench.datasets.model import Question
from searchbench.environment import Environment
from searchbench.judging.panel import Judges
from searchbench.judging.rubric import Rubric
from searchbench.models.defaults import available
from searchbench.search.results import Answer, Hit
from searchbench.text import normalize
from searchbench.text.citation_parser import resolve
from searchbench.text.passages import Passages

IRRELEVANT = Answer(
    text="The lighthouse keeper repainted his rowing boat while the kettle cooled.", searches=0
)
"""The null control's answer to every question."""
ANSWER_CHARS = 20_000

_DIMENSIONS = {
    "relevance": "how well the answer addresses the question",
    "correctness": "how well it agrees with the reference, or else with its sources",
    "completeness": "how much of the question it covers",
    "groundedness": "how well its sources back it",
}
_WORST, _BEST = 1, 5
_HIGHEST_NULL, _SMALLEST_GAP = 1.5, 3
_SOURCES, _EXCERPT_CHARS, _LABEL_CHARS = 10, 1_500, 300
_REDIRECTOR = "vertexaisearch.cloud.google.com"
"""Gemini cites through this host, and gives the site's domain as the title."""
_STORED_ANSWER = TypeAdapter(Answer)

QUALITY = Rubric(
    name="quality",
    task=(
        "Grade what a search tool returned for the question: an answer, a list of sources, or both. Where "
        "there is no answer, grade what a reader would learn from the sources, the first counting most. [n] "
        "cites the nth source. Take `date` as today. Length, style and form earn nothing. Give 1 (useless) "
        "to 5 (flawless).\n"
        "relevance: it addresses the question.\n"
        "correctness: it agrees with the reference; if that is null, with the sources and what you know.\n"
        "completeness: it covers all that was asked.\n"
        "groundedness: its sources back what it says. Some tools give no excerpts; then go by the titles and "
        "URLs.\n"
        "overall: how well it serves the person who asked. Anything off the subject is 1."
    ),
    fields={name: {n: float(n) for n in range(_WORST, _BEST + 1)} for name in (*_DIMENSIONS, "overall")},
)


async def score_answer(answer: Answer | None, question: Question, judges: Judges) -> Score:
    """Have the judges grade an answer. A failure or an empty reply scores worst without them."""
    searched = None if answer is None or answer.searches is None else float(answer.searches > 0)
    unproven = {"no_sign_of_search": 1} if answer and searched is None else {}
    if answer is None or not (answer.text.strip() or answer.sources):
        worst = dict.fromkeys(("quality", *_DIMENSIONS), float(_WORST))
        return Score(metrics={**worst, "searched_rate": searched}, counts=unproven)
    cited = resolve(answer)
    material = {
        "date": judges.date(),
        "question": question.text,
        "reference": question.reference,
        "answer": cited.numbered()[:ANSWER_CHARS],
        "sources": [_quote(hit, question) for hit in cited.sources[:_SOURCES]],
    }
    panel = await judges.grade(QUALITY, material)
    dimensions = {name: panel.dimension(name) for name in _DIMENSIONS}
    metrics = {"quality": panel.value, **dimensions, "searched_rate": searched}
    return Score.judged(metrics, panel, counts=unproven)


def _quote(hit: Hit, question: Question) -> dict[str, str]:
    return {
        "url": "" if normalize.domain(hit.url) == _REDIRECTOR else hit.url[:_LABEL_CHARS],
        "title": (hit.title or "")[:_LABEL_CHARS],
        "excerpt": Passages(hit.snippet or "").nearest(question.text, _EXCERPT_CHARS),
    }


def view_as_judged(answer: Mapping[str, Any], details: Mapping[str, Any]) -> CaseView:
    """Show the answer and its sources with the judges' numbers, which need not be the vendor's."""
    if not answer:
        return CaseView()
    cited = resolve(_STORED_ANSWER.validate_python({"text": "", **answer}))
    return CaseView(answer=cited.numbered(), lists={"Sources": [hit.url for hit in cited.sources]})


def _oracle(question: Question) -> Answer | None:
    """Return the reference with a source, without which a good judge would mark it as ungrounded."""
    if not question.reference:
        return None
    source = Hit(url="https://example.org/notes", title="Notes", snippet=question.reference)
    return Answer(text=question.reference, sources=[source], searches=0)


def _check_controls(oracle: float | None, null: float | None) -> str | None:
    if null is not None and null > _HIGHEST_NULL:
        return f"control_null scored {null:.2f} and must score at most {_HIGHEST_NULL}"
    needed = (_WORST if null is None else null) + _SMALLEST_GAP
    if oracle is not None and oracle < needed - ROUNDING:
        return f"control_oracle scored {oracle:.2f} and must score {_SMALLEST_GAP} more than control_null"
    return None


def _default_judges(environment: Environment) -> Sequence[str]:
    if not environment.get("REQUESTY_API_KEY") and (vendor := available(environment)):
        return [vendor.large_judge]
    return ["bedrock/claude-opus-4-8", "openai/gpt-5.5"]


BENCHMARK = Benchmark(
    name="answers",
    summary="answer a question in one call, graded by judges",
    modes=[
        Mode(
            name="answer",
            metrics=[
                Metric(
                    "quality",
                    "Quality",
                    _WORST,
                    _BEST,
                    meaning="the judges' grade for how well the answer serves the asker",
                ),
                *(
                    Metric(name, name.capitalize(), _WORST, _BEST, meaning=meaning)
                    for name, meaning in _DIMENSIONS.items()
                ),
                # Some replies can prove a search but not its absence, so the known cases would average 100%.
                Metric(
                    "searched_rate",
                    "Searched",
                    can_rank=False,
                    needs_every_case=True,
                    meaning="the share of questions on which it really searched",
                ),
            ],
            rows=["search", "answer"],
            rubrics=[QUALITY],
            oracle=_oracle,
            null=lambda question: IRRELEVANT,
            check_controls=_check_controls,
            view=view_as_judged,
            judge_tokens=(2_500, 400),
            judge_max_input_tokens=14_000,
        )
    ],
    gold="references",
    default_for=["references", "categories"],
    default_judges=_default_judges,
    question_kinds=[
        # What a model remembers as the latest is stale, and as a reference would mark a right answer wrong.
        QuestionKind("category", "recency", "about the latest event, release or holder of a post.", False),
        QuestionKind("category", "factual", "a single settled fact."),
        QuestionKind("category", "multi-hop", "one fact must be found before a second can be looked up."),
        QuestionKind("category", "niche", "a detail of a specialist field that few pages cover."),
        QuestionKind("category", "comparison", "how two or three named things differ in a stated respect."),
        QuestionKind("category", "howto", "how to do one concrete task, with steps that can be checked."),
        QuestionKind("category", "numeric", "the answer is a figure, with its unit."),
        QuestionKind(
            "category", "entity", "who or what a named organisation, place, product or public figure is."
        ),
    ],
)
