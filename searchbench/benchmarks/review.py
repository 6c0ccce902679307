"""The input and output of `Mode.review`, the step that sees a whole board."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from searchbench.datasets.model import Question
from searchbench.search.row import Row


@dataclass(frozen=True, eq=False)
class BoardCase:
    """One finished case of a board. Its last three fields are those of its `Score`."""

    row: Row
    question: Question
    trial: int
    metrics: Mapping[str, float | None]
    counts: Mapping[str, int]
    details: Mapping[str, Any]


class GoldError(BaseModel):
    """An answer that scored as wrong and may be right. It changes no score."""

    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )

    question: str
    """The question's id."""
    name: str
    domain: str | None
    kind: Literal["near_miss", "several_rows"]
    resembles: str | None = None
    """For a near miss, the name in the gold."""
    rows: list[str]
    """The rows that returned it."""


@dataclass(frozen=True, kw_only=True)
class DamagedCopy:
    """A control that is made by damaging real cases, and so must score less than they do."""

    name: str
    label: str
    metrics: Mapping[BoardCase, Mapping[str, float | None]]
    """What each case scores once it is damaged."""
    problem: str | None = None
    """Why the board is invalid, if the copy scores too well."""


@dataclass(frozen=True, kw_only=True)
class BoardReview:
    """What a benchmark adds to a board after seeing all of its cases."""

    metrics: Mapping[BoardCase, Mapping[str, float | None]] = field(default_factory=dict)
    """Further metrics by case, such as those that depend on what the other rows found."""
    notes: Sequence[str] = ()
    """Sentences to show with the board."""
    gold_errors: Sequence[GoldError] = ()
    controls: Sequence[DamagedCopy] = ()
    unranked: Mapping[str, str] = field(default_factory=dict)
    """Rows whose scores mean nothing, each with a phrase that follows its key: `has no ids`."""
    overlap: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each row and each other row, the share of the first one's hits that the second also has."""
