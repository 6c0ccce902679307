import pytest
from support.judge import panel

from searchbench import Answer, Hit, Question, ShortAnswer, score_answer, score_citations, score_lookup
from searchbench.benchmarks.builtin import answers, citations
from searchbench.judging.rubric import Rubric

QUESTION = Question(
    id="q",
    text="Who is the chief executive of Acme?",
    answers=("Ada Byrne",),
    reference="Ada Byrne leads it.",
)


@pytest.fixture
async def judges(tmp_path):
    async with panel(tmp_path, names=["overlap"]) as made:
        yield made


@pytest.mark.parametrize(
    ("answer", "label"),
    [("It is ada byrne", "correct"), ("Ada Byrnes", "incorrect"), ("I couldn't find out", "not_attempted")],
)
async def test_lookup(judges, answer, label):
    assert (await score_lookup(ShortAnswer(answer=answer), QUESTION, judges)).verdicts[0].label == label


async def test_the_controls_hold(judges):
    script = answers.BENCHMARK.mode("answer").script
    scores = [await score_answer(script(QUESTION, kind), QUESTION, judges) for kind in ("oracle", "null")]
    assert [score.metrics["quality"] for score in scores] == [5, 1]
    null = citations.BENCHMARK.mode("answer").script(QUESTION, "null")
    assert (await score_citations(null, QUESTION, judges)).metrics["composite"] == 0


async def test_an_earlier_hit_is_worth_more(judges):
    async def quality(*snippets):
        hits = [Hit(url=f"doc-{number}", snippet=snippet) for number, snippet in enumerate(snippets)]
        return (await score_answer(Answer(text="", sources=hits), QUESTION, judges)).metrics["quality"]

    right = "Ada Byrne leads Acme."
    assert await quality(right, "Plums.") > await quality("Plums.", right) > await quality("Plums.")


async def test_a_rubric_that_it_does_not_know_is_left_ungraded(judges):
    panel = await judges.grade(Rubric(name="tone", task="", fields={"verdict": {"warm": 1}}), {})
    assert panel.value is None
    assert "does not know this rubric" in panel.verdicts[0].reason
