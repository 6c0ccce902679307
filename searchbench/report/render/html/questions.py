"""questions/: a list of each board's questions, and a file for each question with every row's cases.

They are scripts, as a page that was opened from disk may not fetch JSON. Trial files are read one at a time,
and only what the page shows is kept of each.
"""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from searchbench.datasets.model import Question
from searchbench.files import digest, dumps
from searchbench.formatting import seconds
from searchbench.report import wording
from searchbench.report.analysis import scores
from searchbench.report.analysis.eligibility import awaits_grades
from searchbench.report.load.board_data import BoardData
from searchbench.report.load.labelled import with_labels
from searchbench.report.load.summary import CaseSummary
from searchbench.report.load.upstream import MALFORMED, read_any_trial
from searchbench.report.model import Board
from searchbench.report.render.html.case import describe

SIGNATURE = "searchbenchLoaded("
"""The start of each of these files: a call to a function in elements.js."""


class Deferred(NamedTuple):
    """A file that is costly to make, as it needs trial files."""

    inputs: str
    """A digest of all that it is made from, or nothing if that is not known."""
    make: Callable[[], bytes]


def files(board: Board, data: BoardData, source: Path) -> Iterator[tuple[str, bytes | Deferred]]:
    """Yield the path and content of each of a board's files. The cases' paths are relative to `source`."""
    cases: dict[str, list[CaseSummary]] = defaultdict(list)
    for record in data.all_records():
        cases[record.question].append(record)

    def make(question: Question) -> bytes:
        shown = [_case(record, board, data, source) for record in cases[question.id]]
        return _script({"expected": wording.expected(question, data.benchmark), "cases": shown})

    begun = [question for question in data.questions if question.id in cases]
    for question in begun:
        records = [(record.stamp, dict(record.metrics)) for record in cases[question.id]]
        inputs = dumps([board.primary_metric, question.model_dump(), records]).decode()
        known = digest(inputs, 16) if all(stamp for stamp, _ in records) else ""
        yield f"questions/{board.id}.{digest(question.id)}.js", Deferred(known, partial(make, question))
    yield f"questions/{board.id}.js", _script(_listing(board, data, begun))


def _script(content: object) -> bytes:
    return SIGNATURE.encode() + dumps(content) + b");\n"


def _listing(board: Board, data: BoardData, questions: Sequence[Question]) -> dict[str, Any]:
    rows, ids = [row.provider for row in board.measured], [question.id for question in questions]
    graded = {key: [] if awaits_grades(data.records[key]) else data.records[key] for key in rows}
    means = [scores.each(scores.scores(graded[key], board.primary, ids)) for key in rows]
    marked = {
        "error": {record.question for record in data.all_records() if record.had_error},
        "verdict": {
            r.question for r in data.all_records() if r.ungraded or r.counts.get("ungraded_verdicts")
        },
        "leak": {leak.question for leak in board.leaks},
        "gold": {error.question for error in board.gold_errors},
        "label": {record.question for record in data.all_records() if record.labels},
    }
    return {
        "metric": board.primary.label,
        "scale": data.scale,
        "rows": rows,
        "leader": board.conclusion.leader,
        "controls": [row.provider for row in board.rows if row.cases and "control" in row.flags],
        "questions": [
            {
                "id": question.id,
                "file": digest(question.id),
                "text": question.text,
                "category": question.category,
                "scores": [None if (mean := row[number]) is None else round(mean, 4) for row in means],
                "marks": [mark for mark, where in marked.items() if question.id in where],
            }
            for number, question in enumerate(questions)
        ],
    }


def _case(record: CaseSummary, board: Board, data: BoardData, source: Path) -> dict[str, Any]:
    primary, *others = board.metrics
    known = [(m, value) for m in others if (value := record.metrics.get(m.name)) is not None]
    summary = {
        "row": record.row,
        "trial": record.trial,
        "id": record.case_id or record.path,
        "score": "ungraded" if record.ungraded else wording.score(record.metrics.get(primary.name), primary),
        "metrics": [(metric.label, wording.score(value, metric)) for metric, value in known],
        "took": f"{seconds(record.seconds)}, {wording.cost(record.usd, record.cost_is_estimate)}",
    }
    with contextlib.suppress(OSError, *MALFORMED):
        if trial := read_any_trial(source / record.path):
            return summary | describe(with_labels(trial, data.mode, record.labels))
    return summary | {"error": f"The rest of {record.path} cannot be read."}
