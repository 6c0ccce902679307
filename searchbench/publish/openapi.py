"""openapi.json for a published dataset, whose files are not a report's."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict

from searchbench.publish import lines
from searchbench.report.model import Leaderboard
from searchbench.report.render.openapi import File, Json, Model, render

_TYPES = {"string": "string", "date32": "string", "int64": "integer", "float64": "number", "bool": "boolean"}


class Latest(BaseModel):
    """The newest date, and the paths of its files."""

    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)

    date: str
    scoreboard: str
    results: str | None
    questions: str | None
    dates: list[str]
    """Every date, oldest first."""


def describe(paths: Sequence[str]) -> bytes:
    result, question = (_schema(lines.columns()[config]) for config in ("results", "questions"))
    boards = Model(Leaderboard, "validation")  # an earlier release's scoreboard lacks the newer fields
    files = [
        File(
            "latest.json", "getLatest", "The newest date, and the list of dates", Model(Latest, "validation")
        ),
        File("scoreboards/{date}.json", "getScoreboard", "A date's boards, with their verdicts", boards),
        File(
            "results/{date}.jsonl", "getResults", "A line for each row, question and trial", result, "cases"
        ),
        File("questions/{date}.jsonl", "getQuestions", "The questions, with their gold", question, "cases"),
        File("questions/{date}/{dataset}.jsonl", "getDataset", "One dataset's questions", question, "cases"),
    ]
    return render("searchbench: published runs", files, paths)


def _schema(column: Any) -> Json:
    """Return the JSON Schema of a type in `lines.columns`. Any value but an object may be null."""
    if isinstance(column, dict):
        return {"type": "object", "properties": {name: _schema(each) for name, each in column.items()}}
    if isinstance(column, list):
        return {"type": ["array", "null"], "items": _schema(column[0])}
    return {"type": [_TYPES[column], "null"]}
