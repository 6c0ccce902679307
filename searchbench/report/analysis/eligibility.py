"""Which rows of a board can be ranked together, and on which cases."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from searchbench.formatting import count
from searchbench.report.load.board_data import BoardData, Cell
from searchbench.report.load.obedience import Obedience
from searchbench.report.load.summary import CaseSummary
from searchbench.search.row import Row


@dataclass(frozen=True)
class RowEntry:
    """One row's cases, and whether it can be ranked."""

    row: Row
    records: Sequence[CaseSummary]
    """The cases from which the row's figures are computed."""
    finished: int
    expected: int
    lacks: str | None
    """Why the row cannot be ranked. None if it can, or if it is a control."""
    suspect: bool
    dropped: bool = False


@dataclass(frozen=True, kw_only=True)
class Eligibility:
    entries: Mapping[str, RowEntry]
    trials: Mapping[str, int]
    """For the id of each question on which the rows are ranked, how many of its trials count."""
    partial: bool
    graded: bool

    @property
    def competing(self) -> dict[str, Sequence[CaseSummary]]:
        return {key: e.records for key, e in self.entries.items() if not (e.row.is_control or e.lacks)}


def find_eligible(data: BoardData) -> Eligibility:
    dropped = data.race.dropped if data.race else {}
    rows = [row for row in data.rows.values() if not row.is_control and row.key not in dropped]
    # A row that never started, or whose searches fail, must not shrink the others' board to nothing.
    running = [row for row in rows if data.records[row.key] and not suspicion(data.records[row.key])]
    providers = [row for row in running if row.kind != "no_search"] or running or rows
    partial = bool(rows) and all(len(data.records[row.key]) < len(data.cells(row)) for row in providers)
    shared = _shared_cells(data, running) if partial else set()
    asked = {question.id: data.trials[question.id] for question in data.questions}
    return Eligibility(
        entries={key: _entry(data, row, shared) for key, row in data.rows.items()},
        trials=Counter(question for question, _ in shared) if partial else asked,
        partial=partial,
        graded=not awaits_grades(data.measured_records()),
    )


def suspicion(records: Sequence[CaseSummary]) -> str | None:
    """Return a phrase if most searches failed or were empty, which suggests a broken adapter."""
    made = sum(record.searches.made for record in records)
    failed = sum(record.searches.failed for record in records)
    bad = failed + sum(record.searches.empty for record in records)
    # A narrow filter rightly leaves searches empty, and one with hits shows that the adapter works.
    is_explained = bad < made and any(record.is_filtered for record in records)
    is_suspect = 2 * (failed if is_explained else bad) > made
    return f"had {bad} of {count(made, 'search')} fail or come back empty" if is_suspect else None


def outside_filters(records: Sequence[CaseSummary]) -> str | None:
    """Return a phrase if most hits break the run's filters, so that the row's score is for another task."""
    total = Obedience.total(record.obedience for record in records)
    is_most = 2 * total.outside > total.hits
    return f"had {total.outside:,} of {count(total.hits, 'hit')} outside the filters" if is_most else None


def awaits_grades(records: Sequence[CaseSummary]) -> bool:
    """Return whether only errors and exact answers, which need no judge, have scores. Their mean misleads."""
    return any(r.ungraded for r in records) and not any(r.verdicts and not r.ungraded for r in records)


def missing_grades(records: Sequence[CaseSummary]) -> str | None:
    """Return a phrase if too many grades are missing for the scored cases to represent the row."""
    if unjudged := sum(record.unjudged for record in records):
        return f"has {count(unjudged, 'case')} that no judge has seen"
    # Exact answers are all right and errors all wrong, so neither makes up for a verdict that is missing.
    judged = [record for record in records if record.ungraded or record.verdicts]
    ungraded = sum(record.ungraded for record in judged)
    if 2 * ungraded > len(judged):
        return f"has {ungraded} of {count(len(judged), 'judged case')} ungraded"
    return None


def _shared_cells(data: BoardData, rows: Sequence[Row]) -> set[Cell]:
    """Return the cells of the questions that all these rows finished.

    If that would drop most questions, return each trial that they all finished. That happens when more
    trials are asked of a finished board, and the cap stops the run.
    """
    if not rows:
        return set()
    cells = set.intersection(*({record.cell for record in data.records[row.key]} for row in rows))
    trials = Counter(question for question, _ in cells)
    whole = {question for question in trials if trials[question] == data.trials[question]}
    return cells if 2 * len(whole) < len(trials) else {cell for cell in cells if cell[0] in whole}


def _entry(data: BoardData, row: Row, shared: set[Cell]) -> RowEntry:
    finished, expected = data.records[row.key], len(data.cells(row))
    suspect = None if row.is_control else suspicion(finished)
    if drop := data.race and data.race.dropped.get(row.key):
        after = f"after {count(drop.after, 'question')}"
        behind = f"{drop.difference or 0:.3g} behind {drop.beaten_by}"
        why = f"was dropped {after}, {behind}" if drop.beaten_by else f"was withdrawn {after}"
        return RowEntry(row, finished, len(finished), expected, why, suspect=bool(suspect), dropped=True)
    records = [record for record in finished if record.cell in shared] if shared and not suspect else finished
    unfinished = not finished or (len(finished) < expected and not shared)
    missing = f"has {len(finished)} of {count(expected, 'case')}" if unfinished else missing_grades(records)
    unranked = suspect or data.review.unranked.get(row.key) or missing or outside_filters(records)
    lacks = None if row.is_control else unranked
    return RowEntry(row, records, len(finished), expected, lacks, suspect=bool(suspect))
