"""Find a short fact: in the hits of one search, or with the agent."""

import pytest

from searchbench import ShortAnswer, ask, score_lookup, score_retrieval


@pytest.mark.lookup("retrieval")
async def test_retrieval(adapter, question, trial):
    transcript = await ask(adapter, question.text)
    trial.record(transcript, score_retrieval(transcript.answer, question))
    assert transcript.error is None


@pytest.mark.lookup("search_only", "search_and_fetch")
async def test_lookup(agent, adapter, question, trial):
    transcript = await agent.run(question.text, adapter, answer=ShortAnswer)
    trial.record(transcript, await score_lookup(transcript.answer, question, trial.judges))
    assert transcript.error is None
