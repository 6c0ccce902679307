"""Only like is ranked with like: which rows of a sheet compete, and on which cases."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from searchbench.formatting import count
from searchbench.report.load.board_data import BoardData, Cell
from searchbench.report.load.summary import CaseSummary
from searchbench.search.row import Row


@dataclass(frozen=True, kw_only=True)
class RowEntry:
    """One row's place in the field."""

    row: Row
    records: Sequence[CaseSummary]
    """The cases behind its figures."""
    finished: int
    expected: int
    lacks: str | None
    """Why it cannot be ranked, unless it is a control."""
    suspect: bool

    @property
    def competes(self) -> bool:
        return not self.row.is_control and self.lacks is None


@dataclass(frozen=True, kw_only=True)
class Eligibility:
    entries: Mapping[str, RowEntry]
    trials: Mapping[str, int]
    """For the id of each question on which the rows are ranked, how many of its trials count."""
    partial: bool
    graded: bool

    @property
    def questions(self) -> list[str]:
        return sorted(self.trials)


def find_eligible(data: BoardData) -> Eligibility:
    rows = [row for row in data.rows.values() if not row.is_control]
    measured = [record for row in rows for record in data.records[row.key]]
    # A row that never started, or whose searches fail, must not shrink the others' board to nothing.
    running = [row for row in rows if data.records[row.key] and not is_suspect(data.records[row.key])]
    providers = [row for row in running if row.kind != "no_search"] or running or rows
    partial = bool(rows) and all(len(data.records[row.key]) < len(data.cells(row)) for row in providers)
    shared = _shared_cells(data, running) if partial else set()
    asked = {question.id: data.trials[question.id] for question in data.questions}
    return Eligibility(
        entries={key: _entry(data, row, shared) for key, row in data.rows.items()},
        trials=Counter(question for question, _ in shared) if partial else asked,
        partial=partial,
        graded=not awaits_grades(measured),
    )


def is_suspect(records: Sequence[CaseSummary]) -> bool:
    """Over half of the searches failed or were empty: more likely a broken adapter than a poor provider."""
    return 2 * _failed_or_empty(records) > sum(record.searches.made for record in records)


def awaits_grades(records: Sequence[CaseSummary]) -> bool:
    """Only the cases that need no judge have scores: errors, or exact answers. Their mean would mislead."""
    return any(r.ungraded for r in records) and not any(r.verdicts and not r.ungraded for r in records)


def missing_grades(records: Sequence[CaseSummary]) -> str | None:
    """Why the cases that have scores cannot stand for the row; None if they can."""
    if unjudged := sum(record.unjudged for record in records):
        return f"has {count(unjudged, 'case')} that no judge has seen"
    # Exact answers are all right and errors all wrong, so neither makes up for a verdict that is missing.
    judged = [record for record in records if record.ungraded or record.verdicts]
    ungraded = sum(record.ungraded for record in judged)
    if 2 * ungraded > len(judged):
        return f"has {ungraded} of {count(len(judged), 'judged case')} ungraded"
    return None


def _failed_or_empty(records: Sequence[CaseSummary]) -> int:
    return sum(record.searches.failed + record.searches.empty for record in records)


def _shared_cells(data: BoardData, rows: Sequence[Row]) -> set[Cell]:
    """The whole questions that all these rows finished, or the single trials if most questions would be lost.

    That happens when more trials are asked of a finished board, and the cap stops the run.
    """
    if not rows:
        return set()
    cells = set.intersection(*({record.cell for record in data.records[row.key]} for row in rows))
    trials = Counter(question for question, _ in cells)
    whole = {question for question in trials if trials[question] == data.trials[question]}
    return cells if 2 * len(whole) < len(trials) else {cell for cell in cells if cell[0] in whole}


def _entry(data: BoardData, row: Row, shared: set[Cell]) -> RowEntry:
    finished, expected = data.records[row.key], len(data.cells(row))
    suspect = not row.is_control and is_suspect(finished)
    records = [record for record in finished if record.cell in shared] if shared and not suspect else finished
    lacks: str | None
    if suspect:
        made = sum(record.searches.made for record in finished)
        lacks = f"had {_failed_or_empty(finished)} of {count(made, 'search')} fail or come back empty"
    elif not finished or (len(finished) < expected and not shared):
        lacks = f"has {len(finished)} of {count(expected, 'case')}"
    else:
        lacks = missing_grades(records)
    return RowEntry(
        row=row,
        records=records,
        finished=len(finished),
        expected=expected,
        lacks=None if row.is_control else lacks,
        suspect=suspect,
    )
