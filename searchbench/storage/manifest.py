"""A run's manifest: all that replay needs besides the cassettes."""

from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, Field, PositiveInt

from searchbench import protocol as protocols
from searchbench.agent.settings import AgentSettings
from searchbench.benchmarks.definition import Mode
from searchbench.benchmarks.registry import benchmarks
from searchbench.datasets.model import Dataset
from searchbench.files import digest, dumps
from searchbench.models.routes import ModelSpec
from searchbench.search.row import Row
from searchbench.transport.budget.prices import ModelPrice

FORMAT = "searchbench-manifest-v1"


class BoardSpec(BaseModel):
    """What live sessions have asked of one board. A row is complete when it has all of it."""

    dataset: str
    mode: str
    rows: list[str] = []
    trials: dict[str, PositiveInt] = {}
    """For each question's id, the number of trials."""


class Manifest(BaseModel):
    """It may be someone else's, so nothing in it is ever run or sent to: live rows are the suite's own."""

    schema_version: str = FORMAT
    created_at: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    protocol: PositiveInt = protocols.LATEST
    """The version with which the run began. A file that names none is of version 1."""
    agent: AgentSettings = AgentSettings()
    agent_fixtures: list[str] = []
    """The classes of the user's own that the `agent` fixture gave while cases were recorded."""
    models: dict[str, ModelSpec] = {}
    """What the names of the agent's model and the judges stood for. A name that is not here is plain."""
    judges: dict[str, list[str]] = {}
    """By benchmark."""
    weights: dict[str, float] = {}
    """For the parts of a composite metric, where the settings replace the defaults."""
    prices: dict[str, ModelPrice] = {}
    rows: dict[str, Row] = {}
    boards: list[BoardSpec] = []
    datasets: list[Dataset] = []

    def dataset(self, slug: str) -> Dataset | None:
        return next((dataset for dataset in self.datasets if dataset.slug == slug), None)

    def board_spec(self, slug: str, mode: str) -> BoardSpec | None:
        return next(
            (
                board_spec
                for board_spec in self.boards
                if (board_spec.dataset, board_spec.mode) == (slug, mode)
            ),
            None,
        )

    def mode(self, slug: str, name: str) -> Mode:
        dataset = self.dataset(slug)
        assert dataset is not None
        return benchmarks()[dataset.benchmark].mode(name)

    def uses_agent(self, mode: Mode, row: Row) -> bool:
        return mode.uses_agent and not row.is_control

    def is_free(self, model: str) -> bool:
        return model in self.prices and self.prices[model].free

    def inputs(self, mode: Mode, row: Row) -> str:
        """A digest of the settings that decide a row's requests."""
        agent = self.uses_agent(mode, row) and self.agent.stable_dump()
        spec = self.models.get(self.agent.model) if agent else None
        return _digest(row.identity(), agent, *([spec.api, spec.model, spec.prefix] if spec else []))

    def fingerprint(self, slug: str, mode_name: str, row_key: str) -> str:
        """A digest of all that a row's trial files rest on. A file with another one is stale."""
        dataset, mode, row = self.dataset(slug), self.mode(slug, mode_name), self.rows[row_key]
        assert dataset is not None
        judges = self.judges.get(dataset.benchmark, []) if mode.judged else []
        models = [row.model, self.uses_agent(mode, row) and self.agent.model, *judges]
        prices = [self.prices[name].stable_dump() for name in models if name in self.prices]
        costs = [row.search_usd, row.fetch_usd, prices]
        return _digest(self.created_at, dataset.receipt, self.inputs(mode, row), judges, costs)


def _digest(*parts: Any) -> str:
    return digest(dumps(_sorted(parts)).decode(), 16)


def _sorted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _sorted(item) for key, item in sorted(value.items())}
    return [_sorted(item) for item in value] if isinstance(value, list | tuple) else value
