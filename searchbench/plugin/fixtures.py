"""The fixtures that the plugin gives each case. `agent` and `adapter` are in the suite's conftest.py."""

from collections.abc import AsyncIterator

import pytest
import pytest_asyncio

from searchbench.datasets.model import Question
from searchbench.execution.trial import Trial, WorkerContext
from searchbench.planning.case import Case
from searchbench.search.row import Row

CONTEXT = pytest.StashKey[WorkerContext]()
TRIAL = pytest.StashKey[Trial]()


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def _searchbench_context(pytestconfig: pytest.Config) -> AsyncIterator[WorkerContext]:
    context = pytestconfig.stash[CONTEXT]
    yield context
    context.listener.close()
    await context.fetcher.aclose()


@pytest.fixture
def trial(
    _searchbench_case: Case, _searchbench_context: WorkerContext, request: pytest.FixtureRequest
) -> Trial:
    """This case, which gives the test its model, judges and adapter, and records its score."""
    trial = request.node.stash[TRIAL] = Trial(_searchbench_case, _searchbench_context)
    return trial


@pytest.fixture
def question(trial: Trial) -> Question:
    """This case's question, with its gold."""
    return trial.question


@pytest.fixture
def row(trial: Trial) -> Row:
    """This case's row."""
    return trial.row
