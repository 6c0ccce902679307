"""Find the name that a ticket needs: in the hits of one search, or with the agent. No code is run."""

import pytest

from searchbench import Code, ask, score_code, score_code_retrieval, with_starter


@pytest.mark.coding("retrieval")
async def test_coding_retrieval(adapter, question, trial):
    transcript = await ask(adapter, question.text)
    trial.record(transcript, score_code_retrieval(question, adapter))
    assert transcript.error is None


@pytest.mark.coding("search_only", "search_and_fetch")
async def test_coding(agent, adapter, question, trial):
    transcript = await agent.run(with_starter(question), adapter, answer=Code)
    trial.record(transcript, score_code(transcript.answer, question, adapter))
    assert transcript.error is None
