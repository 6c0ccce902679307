"""Answer a question in one call: search APIs against a model's own search."""

import pytest

from searchbench import ask, score_answer


@pytest.mark.answers
async def test_answers(adapter, question, trial):
    transcript = await ask(adapter, question.text)
    trial.record(transcript, await score_answer(transcript.answer, question, trial.judges))
    assert transcript.error is None
