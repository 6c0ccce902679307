"""Loading the boards of a run. Only trial files that match its manifest and its cassettes are used."""

from collections.abc import Iterable, Iterator, Mapping

from searchbench.errors import SearchbenchError, UsageError
from searchbench.files import inside
from searchbench.formatting import count, join_names
from searchbench.judging.cross_encoder import is_local
from searchbench.report.load.board_data import BoardData, FileProblem, RowSet
from searchbench.report.load.cache import SummaryCache
from searchbench.report.load.labelled import RescoreError
from searchbench.report.load.summary import CaseSummary
from searchbench.stats.looks import Looks
from searchbench.storage.case_key import CaseKey
from searchbench.storage.index import Index
from searchbench.storage.labels import read_labels
from searchbench.storage.manifest import BoardSpec, Manifest
from searchbench.storage.run import Run
from searchbench.storage.stops import read_stops
from searchbench.storage.trial_record import TrialRecord
from searchbench.transport.cassettes.store import Store

_NOTES: dict[FileProblem, str] = {
    "damaged": "Skipped because they are damaged: {files} ({paths}); {replay}.",
    "stale": "Skipped because the gold, judges or prices have changed: {files}; {replay}.",
    "replaced": "Skipped because they no longer match the cassettes: {files}; {replay}.",
    "no_cassettes": "Included, although their cassettes are missing and so they cannot be checked: {files}.",
}


def load_boards(
    run: Run,
    manifest: Manifest,
    only: RowSet | None = None,
    *,
    rank_by: str | None = None,
    cache: SummaryCache | None = None,
) -> list[BoardData]:
    """Return the run's boards, or `only` those rows, in an order that does not depend on recording."""
    index, labels, loaded = run.index(), read_labels(run.labels_file), []
    for board in manifest.boards:
        data = _empty_board(manifest, board, labels, rank_by)
        data.stops = read_stops(run.stops_file)
        wanted = [key for key in data.rows if only is None or (board.dataset, board.mode, key) in only]
        if not wanted:
            continue
        for key in data.rows if data.mode.review else wanted:  # a review must always see the same cases
            _read_row(run, index, data, key, manifest.fingerprint(board.dataset, board.mode, key), cache)
        data.complete()
        data.rows = {key: data.rows[key] for key in wanted}
        data.records = {key: data.records[key] for key in wanted}
        loaded.append(data)
    return sorted(loaded, key=lambda data: data.order)


def unread_notes(loaded: list[BoardData], run: str) -> Iterator[str]:
    """Yield a sentence for each reason why recorded cases are not in the report."""
    yield from problem_notes(loaded, run, _NOTES)
    if (unreplayed := sum(data.unreplayed for data in loaded)) > 0:
        cases = count(unreplayed, "case")
        yield f"Recorded, but not yet in this report: {cases}; `pytest --run {run}` adds them."


def problem_notes(loaded: list[BoardData], run: str, problems: Iterable[FileProblem]) -> Iterator[str]:
    for problem in problems:
        if paths := [path for data in loaded for path in data.problems[problem]]:
            files, replay = count(len(paths), "trial file"), f"`pytest --run {run}` makes them again"
            yield _NOTES[problem].format(files=files, paths=join_names(paths, 3), replay=replay)


def no_trial_files(run: str) -> UsageError:
    return UsageError(f"The run {run} has no up-to-date trial file; replay it with `pytest --run {run}`.")


def _empty_board(
    manifest: Manifest, board: BoardSpec, labels: Mapping[str, str], rank_by: str | None
) -> BoardData:
    dataset, mode = manifest.dataset(board.dataset), manifest.mode(board.dataset, board.mode)
    assert dataset is not None
    race, has_twin = board.race, sum(other.mode == board.mode for other in manifest.boards) > 1
    return BoardData(
        dataset=dataset,
        mode=mode,
        rows={key: manifest.rows[key] for key in sorted(board.rows)},
        trials=board.trials,
        agent=manifest.agent_in_force.stable_dump() if mode.uses_agent else None,
        filters=manifest.filters,
        filters_not_taken=manifest.filters_not_taken,
        judges=manifest.judges.get(dataset.benchmark, []) if mode.judged else [],
        weights=manifest.weights,
        labels=labels,
        rank_by=rank_by if rank_by in mode.rankable else race.metric if race else None,
        selector=f"-m {mode.name}" + (f" -k d{manifest.datasets.index(dataset) + 1}-" if has_twin else ""),
        looks=Looks(tuple(board.looks)),
        race=race,
        race_is_stale=bool(
            race and race.looked and race.inputs != manifest.race_inputs(board, race.questions[: race.looked])
        ),
        local_judges=[name for name, spec in manifest.models.items() if is_local(spec)],
    )


def _read_row(
    run: Run, index: Index, data: BoardData, row: str, fingerprint: str, cache: SummaryCache | None
) -> None:
    """Read the trial files that the manifest asks for, ignoring any that an older dataset left."""
    records = data.records[row] = []
    store, place = Store(run.cassettes), (data.dataset.slug, data.mode.name, row)
    for question, number in data.cells(data.rows[row]):
        case = CaseKey(dataset=place[0], mode=place[1], row=row, question=question, trial=number)
        entry = index.cases.get(case.name)
        data.recorded[row] += entry is not None
        context = f"{fingerprint} {entry and entry.rubrics}"
        if cache and (known := cache.get(case.trial_file, context)):
            records.append(known)
            continue
        problem: FileProblem | None = "stale"
        try:
            trial = TrialRecord.read(inside(run.reports, case.trial_file))
            other_rubrics = trial.verdicts and entry and not entry.has_rubrics(data.mode.rubrics_digest)
            if trial.fingerprint == fingerprint and not other_rubrics:
                labels = {} if data.rows[row].is_control else data.labels  # a control checks the judge
                record = CaseSummary.of(trial, data.mode, case.trial_file, labels)
                if (record.dataset, record.mode, record.row, *record.cell) != (*place, question, number):
                    raise ValueError("it is another case's file")
                problem = _cassette_problem(trial, case.name, index, store)
                if cache and entry and trial.cassettes is not None and not problem:
                    cache.put(record, trial.cassettes, context)
        except FileNotFoundError:
            continue
        except RescoreError:
            raise
        except (OSError, ValueError, SearchbenchError):
            problem = "damaged"
        if problem:
            data.problems[problem].append(case.trial_file)
        if problem in (None, "no_cassettes"):
            records.append(record)


def _cassette_problem(trial: TrialRecord, case: str, index: Index, store: Store) -> FileProblem | None:
    """Return whether the cassettes from which a trial file was made have been replaced, or are gone."""
    entry = index.cases.get(case)
    if entry is None and index.cases:
        return "replaced"
    if trial.cassettes is not None:
        pairs = [(then, store.digest(name)) for name, then in trial.cassettes.items()]
        if any(now not in (then, None) for then, now in pairs):
            return "replaced"
        return "no_cassettes" if any(then and not now for then, now in pairs) else None
    if entry is None:
        return None
    # The first release's files name no cassette, but no two recordings take the same time.
    seconds = round((trial.result.latency_ms or 0) / 1000, 3)
    if (entry.seconds, entry.failed) != (seconds, trial.result.failed):
        return "replaced"
    return "no_cassettes" if entry.seconds and not store.has_cassette(case) else None
