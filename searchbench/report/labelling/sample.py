"""The items that people are asked to label: all that was judged for a random sample of questions.

Whole questions are drawn, because a verdict compares the rows question by question.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from searchbench.judging.rubric import Rubric
from searchbench.judging.verdicts import JudgedItem
from searchbench.report.load.board_data import BoardData
from searchbench.report.load.summary import CaseSummary
from searchbench.storage.trial_record import TrialRecord

FEWEST_QUESTIONS, FEWEST_LINES = 10, 100
"""What a board's sheet holds by default."""


def rubrics_by_item(loaded: Sequence[BoardData]) -> dict[str, Rubric]:
    """Return the rubric of each item that can be labelled, by the item's key."""
    return {
        item.key: rubric
        for data in loaded
        for rubric in data.mode.rubrics
        for record in data.measured_records()
        for item in record.items
        if item.rubric == rubric.name
    }


def unlabelled(data: BoardData, reports: Path, questions: int | None) -> Iterator[JudgedItem]:
    """Yield the sample's items that have no label, in an order that shows neither row nor rank."""
    cases: dict[str, list[CaseSummary]] = defaultdict(list)
    for record in data.measured_records():
        cases[record.question].append(record)
    drawn = [cases[question.id] for question in data.drawn if question.id in cases]
    begun = max((n for n, records in enumerate(drawn, 1) if any(r.labels for r in records)), default=0)
    lines = 0
    for number, records in enumerate(drawn[:questions]):
        if questions is None and number >= max(begun, FEWEST_QUESTIONS) and lines >= FEWEST_LINES:
            return
        items = {
            item.key: item
            for record in records
            if len(record.labels) < len(record.items)
            for item in TrialRecord.read(reports / record.path).judged
            if item.key not in record.labels
        }
        lines += len(items)
        yield from (items[key] for key in sorted(items))
