"""A run's manifest: all that replay needs besides the cassettes."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any

from pydantic import BaseModel, Field, PositiveInt

from searchbench import protocol as protocols
from searchbench.agent.settings import AgentSettings
from searchbench.benchmarks.definition import Mode
from searchbench.benchmarks.registry import benchmarks
from searchbench.datasets.model import Dataset
from searchbench.files import digest, dumps
from searchbench.models.routes import ModelSpec
from searchbench.search.filters import Filters, applies_to
from searchbench.search.row import Row
from searchbench.storage.case_key import CaseKey
from searchbench.storage.race import Race
from searchbench.transport.budget.prices import ModelPrice

FORMAT = "searchbench-manifest-v1"


class BoardSpec(BaseModel):
    """The rows and trials that live sessions have selected for a board. A complete row has every trial."""

    dataset: str
    mode: str
    rows: list[str] = []
    trials: dict[str, PositiveInt] = {}
    """For each question's id, the number of trials."""
    looks: list[tuple[PositiveInt, float]] = Field(default=[], exclude_if=lambda looks: not looks)
    """Each earlier size at which the board had a verdict, with the error rate that was used by then."""
    race: Race | None = Field(default=None, exclude_if=lambda race: race is None)

    def add_trial(self, case: CaseKey) -> None:
        self.trials[case.question] = max(case.trial, self.trials.get(case.question, 0))


class Manifest(BaseModel):
    """A run's settings. The file may be someone else's, so its commands and addresses are never used."""

    schema_version: str = FORMAT
    created_at: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    protocol: PositiveInt = protocols.LATEST
    """The version with which the run began. A file that names none is of version 1."""
    agent: AgentSettings = AgentSettings()
    agent_fixtures: list[str] = []
    """The user's classes that the `agent` fixture returned while cases were recorded."""
    models: dict[str, ModelSpec] = {}
    """What the names of the agent's model and the judges stood for. A name that is not here is plain."""
    judges: dict[str, list[str]] = {}
    """The judges of each benchmark."""
    weights: dict[str, float] = {}
    """The weights of a composite metric's parts, if the settings override the defaults."""
    prices: dict[str, ModelPrice] = {}
    filters: Filters = Field(default=Filters(), exclude_if=lambda filters: not filters.given)
    filters_not_taken: dict[str, dict[str, str]] = Field(default={}, exclude_if=lambda rows: not rows)
    """By row, the filters that it runs without and why. It replays so even if its provider learns one."""
    rows: dict[str, Row] = {}
    boards: list[BoardSpec] = []
    datasets: list[Dataset] = []

    @property
    def model_names(self) -> list[str]:
        """The agent's model and every judge."""
        return [self.agent.model, *(judge for judges in self.judges.values() for judge in judges)]

    @property
    def began(self) -> date:
        return date.fromisoformat(self.created_at[:10])

    @property
    def agent_in_force(self) -> AgentSettings:
        """The agent's settings, with `--top-k` as its number of hits."""
        return self.agent.model_copy(update={"max_hits": self.filters.top_k or self.agent.max_hits})

    def filters_of(self, row: Row) -> Filters:
        """Return the filters of a row's searches. `top_k` stays, as the adapter can cut any row's hits."""
        if not applies_to(row):
            return Filters()
        return self.filters.without(self.filters_not_taken.get(row.key, {}).keys() - {"top_k"})

    def dataset(self, slug: str) -> Dataset | None:
        return next((dataset for dataset in self.datasets if dataset.slug == slug), None)

    def boards_of(self, slug: str) -> list[BoardSpec]:
        return [board for board in self.boards if board.dataset == slug]

    def board_spec(self, slug: str, mode: str) -> BoardSpec | None:
        return next((board for board in self.boards_of(slug) if board.mode == mode), None)

    def add_case(self, case: CaseKey) -> None:
        """Extend the case's board with its row and trial, and create the board if it is new."""
        if (board := self.board_spec(*case.board)) is None:
            self.boards.append(board := BoardSpec(dataset=case.dataset, mode=case.mode))
        if case.row not in board.rows:
            board.rows.append(case.row)
        board.add_trial(case)

    def mode(self, slug: str, name: str) -> Mode:
        dataset = self.dataset(slug)
        assert dataset is not None
        return benchmarks()[dataset.benchmark].mode(name).in_protocol(self.protocol)

    def uses_agent(self, mode: Mode, row: Row) -> bool:
        return mode.uses_agent and not row.is_control

    def is_free(self, model: str) -> bool:
        return model in self.prices and self.prices[model].free

    def inputs(self, mode: Mode, row: Row) -> str:
        """Return a digest of the settings that decide a row's requests."""
        agent = self.uses_agent(mode, row) and self.agent.stable_dump()
        spec = self.models.get(self.agent.model) if agent else None
        model = [spec.api, spec.model, spec.prefix] if spec else []
        return _digest(row.identity(), agent, *model, *_if_given(self.filters_of(row)))

    def race_inputs(self, board: BoardSpec, ids: Sequence[str]) -> str:
        """Return a digest of what decides the scores on these questions, apart from the recordings."""
        dataset = self.dataset(board.dataset)
        assert dataset is not None
        scored_part, wanted = benchmarks()[dataset.benchmark].scored_part, set(ids)
        gold = {
            q.id: (scored_part(q).gold_digest(), board.trials.get(q.id))
            for q in dataset.questions
            if q.id in wanted
        }
        judged = self.mode(board.dataset, board.mode).judged
        return _digest(gold, self.judges.get(dataset.benchmark, []) if judged else [])

    def fingerprint(self, slug: str, mode_name: str, row_key: str) -> str:
        """Return a digest of all that a row's trial files depend on. A file with another one is stale."""
        dataset, mode, row = self.dataset(slug), self.mode(slug, mode_name), self.rows[row_key]
        assert dataset is not None
        judges = self.judges.get(dataset.benchmark, []) if mode.judged else []
        models = [row.model, self.uses_agent(mode, row) and self.agent.model, *judges]
        prices = [self.prices[name].stable_dump() for name in models if name in self.prices]
        costs = [row.search_usd, row.fetch_usd, prices]
        inputs = self.inputs(mode, row)
        return _digest(self.created_at, dataset.receipt, inputs, judges, costs, *_if_given(self.filters))


def _if_given(filters: Filters) -> list[dict[str, Any]]:
    """Return the filters as parts of a digest: none for a run without any, which keeps its digests."""
    return [filters.model_dump(mode="json", exclude_defaults=True)] if filters.given else []


def _digest(*parts: Any) -> str:
    return digest(dumps(_sorted(parts)).decode(), 16)


def _sorted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _sorted(item) for key, item in sorted(value.items())}
    return [_sorted(item) for item in value] if isinstance(value, list | tuple) else value
