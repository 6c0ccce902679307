"""The trial record: all that one case did and scored. Every report is made from these.

It is a superset of another harness's trial file, whose field names it keeps. Fields that the file lacks have
their defaults, and fields that this model lacks are kept, so that a record is written as it was read.
"""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt, PositiveInt

from searchbench.benchmarks.diagnosis import Leak, Miss
from searchbench.datasets.model import Question
from searchbench.files import dumps, loads
from searchbench.judging.verdicts import JudgedItem, Verdict
from searchbench.search.filters import Filters

FORMAT = "searchbench-trial-v1"


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow", allow_inf_nan=False, defer_build=True)


class HitRecord(_Part):
    url: str | None = None
    id: Any = None
    title: str | None = None
    snippet: str | None = None


class PageRecord(_Part):
    text: str | None = None
    title: str | None = None


class CallRecord(_Part):
    """One search or fetch. Its `request`, `response` and `attempts` are kept as JSON."""

    status: str
    error: str | None = None
    error_cause: str | None = None
    hits: list[HitRecord] | None = None
    page: PageRecord | None = None
    cost_usd: float | None = None
    latency_ms: NonNegativeFloat | None = None


class StepRecord(_Part):
    """A search, which has a `query`, or a fetch, which has a `url`."""

    query: str | None = None
    url: str | None = None
    turn_index: int | None = None
    ended_at: str | None = None
    """When a search was recorded, in a run with a date filter: a hit's `2 days ago` counts from then."""
    call: CallRecord


class ResultRecord(_Part):
    """The case's status, time, cost and calls. None means unknown, not 0."""

    status: str
    error: str | None = None
    error_cause: str | None = None
    final_response: str | None = None
    latency_ms: NonNegativeFloat | None = None
    model_turn_count: NonNegativeInt | None = None
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    model_cost_usd: NonNegativeFloat | None = None
    provider_cost_usd: NonNegativeFloat | None = None
    cost_usd: NonNegativeFloat | None = None
    cost_is_estimate: bool = False
    judge_cost_usd: NonNegativeFloat | None = None
    """The cost of the case's verdicts, without those in `TrialRecord.shared_verdicts`."""
    raw_model_response: Any = None
    searches: list[StepRecord] = []
    fetches: list[StepRecord] = []

    @property
    def failed(self) -> bool:
        return self.status != "ok"

    @property
    def steps(self) -> list[StepRecord]:
        """The searches and fetches, in the order of the agent's turns."""
        return sorted([*self.searches, *self.fetches], key=lambda step: step.turn_index or 0)


class DatasetRecord(_Part):
    slug: str
    name: str | None = None
    content_sha256: str | None = None


class QuestionRecord(_Part):
    """A question's id and text, beside its other fields."""

    case_key: str
    question: str


class OwnAgentRecord(_Part):
    name: str
    """The command or the class that answered in place of the fixed agent."""
    models: list[str]


class TrialRecord(_Part):
    """The result of one trial of one row on one question in one mode."""

    schema_version: str
    format: str | None = None
    """None in another harness's file."""
    fingerprint: str | None = None
    """A digest of the gold, settings, judges and prices under which the case was scored."""
    protocol: PositiveInt = 1
    """The run's protocol version, which files from before version 3 lack."""
    benchmark: str
    dataset: DatasetRecord
    research_mode: str
    vendor_key: str
    vendor: dict[str, Any] | None = None
    case: QuestionRecord
    case_id: str | None = None
    trial_index: PositiveInt
    agent_config: dict[str, Any] | None = None
    search_filters: Filters = Filters()
    """The run's filters."""
    filters_not_taken: dict[str, str] = {}
    """Those that the row ran without, each with any reason."""
    own_agent: OwnAgentRecord | None = None
    judges: list[str] = []
    completed_at: str | None = None
    failures: NonNegativeInt = 0
    """How many recordings of the case ended in error, this one included."""
    metrics: dict[str, float | None]
    proven: dict[str, float | None] = {}
    ranked: list[tuple[str, float]] | None = None
    ungraded: bool = False
    counts: dict[str, int] = {}
    misses: list[Miss] = []
    leaks: list[Leak] = []
    verdicts: list[Verdict] = []
    shared_verdicts: dict[str, NonNegativeFloat | None] = {}
    """The cost of each verdict that other cases may use too, by the name of its cassette."""
    judged: list[JudgedItem] = []
    """What the judges were shown for each subject of the verdicts."""
    answer: dict[str, Any] | None = None
    parse_error: str | None = None
    result: ResultRecord
    cassettes: dict[str, str | None] | None = None
    """The digest of each cassette that the case used. None in a file of the first release."""

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """Read a trial file. Raises ValueError if it is damaged, or was written by a newer searchbench."""
        record = cls.model_validate(loads(Path(path).read_bytes()))
        if record.format != FORMAT:
            raise ValueError(f"{path} is not in the format {FORMAT}")
        return record

    def to_json(self) -> bytes:
        return dumps(self.model_dump(exclude_unset=True))

    @property
    def details(self) -> dict[str, Any]:
        """The fields that the benchmark's score added."""
        return self.model_extra or {}

    @property
    def question(self) -> Question:
        fields = self.case.model_extra or {}
        gold = [{"entity_key": "", **c, "aliases": c.get("aliases") or ()} for c in fields.get("gold") or []]
        own = {"id": self.case.case_key, "text": self.case.question, "gold": gold}
        return Question.model_validate((fields if self.format else {}) | own)
