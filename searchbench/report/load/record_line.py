"""The model of a line of records.jsonl. A field with a default is one that earlier releases did not write."""

from collections.abc import Mapping
from typing import Final, Literal

from pydantic import BaseModel, ConfigDict, Field

FORMAT: Final = "searchbench-record-v1"


class RecordLine(BaseModel):
    """One finished case: a trial of a row on a question. Unknown is null."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)

    format: Literal["searchbench-record-v1"]
    dataset: str
    mode: str
    provider: str
    """The row's key."""
    question: str
    """The question's id."""
    question_text: str | None = None
    """Null for a private dataset, as are `category` and `answer`."""
    category: str | None = None
    answer: str | None = None
    """The answer, cut if it is long; null where the row only searched."""
    trial: int
    case_id: str | None
    error_cause: str | None
    ungraded: bool
    metrics: Mapping[str, float | None]
    seconds: float | None
    turns: int | None
    input_tokens: int | None
    output_tokens: int | None
    model_cost_usd: float | None
    provider_cost_usd: float | None
    cost_usd: float | None
    """The cost of the model and the provider, without the judges."""
    judge_cost_usd: float | None
    cost_is_estimate: bool
    searches: int
    failed_searches: int
    empty_searches: int
    fetches: int
    failed_fetches: int
    misses: Mapping[str, int]
    """Missed gold, by cause."""
    leaks: int
    counts: Mapping[str, int]
    labels: int = Field(default=0, exclude_if=lambda labels: not labels)
    """How many of its verdicts people have labelled."""
    outside_filter: float | None = Field(default=None, exclude_if=lambda share: share is None)
    """The share of its hits that break a domain or date filter, if any could be checked."""
    undated: float | None = Field(default=None, exclude_if=lambda share: share is None)
    """The share of its hits with no date, under a date filter."""
    trial_file: str
    """The path of the case's trial file."""
