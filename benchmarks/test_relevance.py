"""Return relevant hits: graded by a judge, or by people's judgments."""

import pytest

from searchbench import ask, score_qrels, score_relevance


@pytest.mark.relevance("judged_hits")
async def test_judged_hits(adapter, question, trial):
    transcript = await ask(adapter, question.text)
    trial.record(transcript, await score_relevance(adapter.searches[-1], question, trial.judges))
    assert transcript.error is None


@pytest.mark.relevance("qrels")
async def test_qrels(adapter, question, trial):
    transcript = await ask(adapter, question.text)
    trial.record(transcript, score_qrels(adapter.searches[-1], question))
    assert transcript.error is None
