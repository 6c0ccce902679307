"""The two fixtures of every case. Replace either with your own; docs/reference.md says what it must do."""

import pytest

from searchbench import Adapter, Trial, parse_answer


class OneSearch:
    def __init__(self, model):
        self.model = model

    async def run(self, question, adapter, *, answer):
        search = await adapter.search(question)
        reply = await self.model.client.responses.create(
            model=self.model.name,
            instructions=answer.task,
            input="\n".join([question, *(f"{hit.url} {hit.snippet}" for hit in search.hits)]),
            text={"format": {"type": "json_schema", "name": "answer", "schema": answer.json_schema}},
            max_output_tokens=2000,
        )
        return parse_answer(reply.output_text, answer)


@pytest.fixture
def agent(trial):
    return OneSearch(trial.model)


@pytest.fixture
def adapter(trial: Trial) -> Adapter:
    return trial.connect()
