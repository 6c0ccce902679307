"""Loading the boards of a run. Only trial files that match its manifest and its cassettes are used."""

from collections.abc import Iterator
from typing import Literal

from searchbench.errors import SearchbenchError
from searchbench.files import inside
from searchbench.formatting import count, join_names
from searchbench.report.load.board_data import BoardData, RowSet
from searchbench.report.load.summary import CaseSummary
from searchbench.storage.case_key import CaseKey
from searchbench.storage.index import Index
from searchbench.storage.manifest import BoardSpec, Manifest
from searchbench.storage.run import Run
from searchbench.storage.trial_record import TrialRecord
from searchbench.transport.cassettes.store import Store


def load_boards(run: Run, manifest: Manifest, only: RowSet | None = None) -> list[BoardData]:
    """Return the run's boards, or `only` those rows, in an order that the recording's does not affect."""
    index, loaded = run.index(), []
    for board in manifest.boards:
        data = _empty_board(manifest, board)
        wanted = [key for key in data.rows if only is None or (board.dataset, board.mode, key) in only]
        if not wanted:
            continue
        for key in data.rows if data.mode.review else wanted:  # a review must always see the same cases
            _read_row(run, index, data, key, manifest.fingerprint(board.dataset, board.mode, key))
        data.complete()
        data.rows = {key: data.rows[key] for key in wanted}
        data.records = {key: data.records[key] for key in wanted}
        loaded.append(data)
    return sorted(loaded, key=lambda data: data.order)


def unread_notes(loaded: list[BoardData], run: str) -> Iterator[str]:
    """Yield a sentence for each reason why recorded cases are not in the report."""
    replay = f"`pytest --run {run}` makes them again"
    if damaged := [path for data in loaded for path in data.damaged]:
        files = count(len(damaged), "trial file")
        yield f"Not read, being damaged: {files} ({join_names(damaged, 3)}); {replay}."
    if stale := sum(data.stale for data in loaded):
        yield f"Not read, being from other gold, judges or prices: {count(stale, 'trial file')}; {replay}."
    yield from mismatch_notes(loaded, run)
    have = sum(len(data.all_records()) + data.stale + data.replaced + len(data.damaged) for data in loaded)
    if (unreplayed := sum(data.recorded.total() for data in loaded) - have) > 0:
        cases = count(unreplayed, "case")
        yield f"Recorded, but not yet in this report: {cases}; `pytest --run {run}` adds them."


def mismatch_notes(loaded: list[BoardData], run: str) -> Iterator[str]:
    if replaced := sum(data.replaced for data in loaded):
        files = count(replaced, "trial file")
        yield f"Not read, as they no longer match the cassettes: {files}; `pytest --run {run}` remakes them."
    if orphans := sum(data.without_cassettes for data in loaded):
        files = count(orphans, "trial file")
        yield f"Read, although their cassettes are missing and so they cannot be checked: {files}."


def _empty_board(manifest: Manifest, board: BoardSpec) -> BoardData:
    dataset, mode = manifest.dataset(board.dataset), manifest.mode(board.dataset, board.mode)
    assert dataset is not None
    return BoardData(
        dataset=dataset,
        mode=mode,
        rows={key: manifest.rows[key] for key in sorted(board.rows)},
        trials=board.trials,
        agent=manifest.agent.stable_dump() if mode.uses_agent else None,
        judges=manifest.judges.get(dataset.benchmark, []) if mode.judged else [],
        weights=manifest.weights,
    )


def _read_row(run: Run, index: Index, data: BoardData, row: str, fingerprint: str) -> None:
    """Read the trial files that the manifest asks for, and so none that is left from an older dataset."""
    records = data.records[row] = []
    store, place = Store(run.cassettes), (data.dataset.slug, data.mode.name, row)
    for question, number in data.cells(data.rows[row]):
        case = CaseKey(dataset=place[0], mode=place[1], row=row, question=question, trial=number)
        entry = index.cases.get(case.name)
        data.recorded[row] += entry is not None
        try:
            trial = TrialRecord.read(inside(run.reports, case.trial_file))
            other_rubrics = trial.verdicts and entry and not entry.has_rubrics(data.mode.rubrics_digest)
            if trial.fingerprint != fingerprint or other_rubrics:
                data.stale += 1
                continue
            record = CaseSummary.of(trial, data.mode, case.trial_file)
            if (record.dataset, record.mode, record.row, *record.cell) != (*place, question, number):
                raise ValueError("it is another case's file")
            state = _cassettes_state(trial, case.name, index, store)
        except FileNotFoundError:
            continue
        except (OSError, ValueError, SearchbenchError):
            data.damaged.append(case.trial_file)
        else:
            data.replaced += state == "replaced"
            data.without_cassettes += state == "missing"
            if state != "replaced":
                records.append(record)


def _cassettes_state(
    trial: TrialRecord, case: str, index: Index, store: Store
) -> Literal["current", "replaced", "missing"]:
    """Return whether the cassettes of a trial file are the run's, have been replaced, or are gone."""
    entry = index.cases.get(case)
    if entry is None and index.cases:
        return "replaced"
    if trial.cassettes is not None:
        pairs = [(then, store.digest(name)) for name, then in trial.cassettes.items()]
        if any(now not in (then, None) for then, now in pairs):
            return "replaced"
        return "missing" if any(then and not now for then, now in pairs) else "current"
    if entry is None:
        return "current"
    # The first release's files name no cassette, but no two recordings take the same time.
    if (entry.seconds, entry.failed) != (
        round((trial.result.latency_ms or 0) / 1000, 3),
        trial.result.failed,
    ):
        return "replaced"
    return "missing" if entry.seconds and not store.has_cassette(case) else "current"
