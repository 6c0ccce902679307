"""Do an answer's sources say what it says?"""

import pytest

from searchbench import ask, score_citations


@pytest.mark.citations
async def test_citations(adapter, question, trial):
    transcript = await ask(adapter, question.text)
    trial.record(transcript, await score_citations(transcript.answer, question, trial.judges))
    assert transcript.error is None
