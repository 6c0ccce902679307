"""Find every company that meets several conditions."""

import pytest

from searchbench import CompanySet, score_companies


@pytest.mark.companies
async def test_companies(agent, adapter, question, trial):
    transcript = await agent.run(question.text, adapter, answer=CompanySet)
    trial.record(transcript, score_companies(transcript.answer, question.gold))
    assert transcript.error is None
