"""The two fixtures of every case. Replace either with your own; docs/reference.md says what it must do."""

import pytest

from searchbench import Adapter, Agent, Trial


@pytest.fixture
def agent(trial: Trial) -> Agent:
    return Agent(trial.model, trial.settings)


@pytest.fixture
def adapter(trial: Trial) -> Adapter:
    return trial.connect()
