"""Build a session's spec from the options, the suite and the stored run. Nothing here writes or spends."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from searchbench.agent.outside.command import without_keys
from searchbench.config.options import RunOptions
from searchbench.config.suite import DEFAULT_RUN, Suite
from searchbench.datasets.model import Dataset
from searchbench.errors import UsageError
from searchbench.files import dumps
from searchbench.planning import contract, races, sampling
from searchbench.planning.case import Case
from searchbench.planning.datasets import DatasetMerger
from searchbench.planning.merge import ManifestMerger, has_answered
from searchbench.planning.repairs import Repairs
from searchbench.planning.selection import Selection, is_offered
from searchbench.planning.spec import SessionSpec
from searchbench.search.discovery import unknown_row
from searchbench.search.filters import DEFAULT_HITS, applies_to, flag
from searchbench.search.row import Row
from searchbench.storage.manifest import Manifest
from searchbench.storage.run import Run
from searchbench.transport.cassettes.matching import differences
from searchbench.transport.cassettes.store import Store


def choose_run(suite: Suite, options: RunOptions) -> Run:
    if options.live or options.datasets:
        return suite.run(options.run or DEFAULT_RUN)
    run = suite.run_to_read(options.run)
    if options.run:
        run.read_manifest()  # a mistyped name must not pass for an empty run
    return run


class SessionBuilder:
    def __init__(self, suite: Suite, run: Run, options: RunOptions) -> None:
        if options.agent_command is not None:
            recorded = without_keys(options.agent_command, suite.environment.secrets)
            options = replace(options, agent={**options.agent, "command": recorded})
        self.suite = suite
        self.run = run
        self.options = options
        self.checks = contract.Checks(suite, options)
        self.store = self.checks.store if self.checks.without_run else Store(run.cassettes)
        self.stored = run.read_manifest() if run.exists and not self.checks.without_run else Manifest()
        self.index = run.index()
        self.repairs = Repairs(self.store, self.index)
        self.datasets: list[Dataset] = []
        """The run's datasets that this session uses."""
        self.notes: list[str] = []
        """What was merged, dropped or not read in the datasets' files."""
        self.blocked: dict[str, int] = {}
        """The number of due cases that lack an API key, by reason."""
        self.spec = SessionSpec(run=run.name, manifest=self.stored.model_copy(deep=True))
        self._merger = ManifestMerger(self.spec.manifest, self.index, suite, options, run)
        known = {*suite.catalog.rows, *self.stored.rows}
        if unknown := [key for key in options.vendors if key not in known]:
            raise unknown_row(unknown[0], known)
        self.lacking = suite.catalog.lacking(suite.environment)
        """Rows that cannot run live, and the variables that each lacks."""
        if not self.checks.without_run:
            self._merge_settings()
            self._add_cases(self._merge_rows())
        self._add_checks()

    def take_in_sample_order(self) -> None:
        """Order the cases so that whatever the cap leaves is a fair sample. A race keeps its own order."""
        places = races.places_in_races(self.spec.manifest)
        slugs = [dataset.slug for dataset in self.datasets]
        self.spec.cases.sort(
            key=lambda case: (
                slugs.index(case.dataset),
                places.get(case.board, {}).get(case.question, math.inf),
                sampling.place(case.question),
            )
        )

    def settle(self, selected: Sequence[Case]) -> Manifest:
        """Return the manifest to store for this selection. Deselected rows and judges stay as they were."""
        scored = [case for case in selected if case.scored]
        merged = self.spec.manifest
        rows = {case.row: merged.rows[case.row] for case in scored}
        replaced = {case.name for case in scored if case.recording and self.options.rerecord}
        for key in rows:
            self._refuse_changed(key, replaced)
            self._refuse_other_filters(key, replaced)
        judged = sorted({case.benchmark for case in scored if case.judges})
        manifest = merged.model_copy()
        manifest.rows = self.stored.rows | rows
        kept = self.stored.filters_not_taken if self.stored.filters == merged.filters else {}
        not_taken = kept | {key: merged.filters_not_taken.get(key, {}) for key in rows}
        manifest.filters_not_taken = {key: names for key, names in not_taken.items() if names}
        manifest.judges = self.stored.judges | {name: merged.judges[name] for name in judged}
        manifest.prices = {name: price for name, price in merged.prices.items() if name in self._run_models}
        manifest.boards = [board.model_copy(deep=True) for board in merged.boards]
        if self.options.live:
            self._extend_boards(manifest, scored)
        return manifest

    def _extend_boards(self, manifest: Manifest, scored: Sequence[Case]) -> None:
        boards: dict[tuple[str, str], list[Case]] = defaultdict(list)
        for case in scored:
            boards[case.board].append(case)
        for place, cases in boards.items():
            if (old := manifest.board_spec(*place)) and any(
                case.question not in old.trials for case in cases
            ):
                races.note_look(manifest, old, self.index, partial=False)
            for case in cases:
                manifest.add_case(case)
            board = manifest.board_spec(*place)
            assert board is not None
            replaced = [case for case in cases if case.live and case.name in self.index.cases]
            races.update_race(manifest, board, self.options, replaced)

    def _merge_settings(self) -> None:
        merger, manifest, old = self._merger, self.spec.manifest, self.stored
        if self.index.lost and not (self.options.live or self.checks.alone):
            raise UsageError(
                f"{self.run.cassettes / 'cases.jsonl'} is missing; restore it, "
                "or --execute lists the cassettes again without repeating their calls."
            )
        files = DatasetMerger(manifest, self.index, self.suite, self.options, self.run)
        self.datasets, self.notes = files.merge(), files.notes
        merger.merge_agent()
        merger.merge_filters()
        merger.merge_judges(self.datasets)
        if self.options.live:
            merger.merge_model_specs()
        if not self.run.exists or manifest.agent.model != old.agent.model or manifest.models != old.models:
            merger.choose_prompts()
        self.spec.agent_has_answered = has_answered(manifest, self.index)
        merger.merge_weights()

    def _merge_rows(self) -> set[str]:
        """Merge the suite's rows and their prices into the manifest. Return the keys that may run live."""
        manifest, rows = self.spec.manifest, self.suite.catalog.rows
        for key, row in manifest.rows.items():
            manifest.rows[key] = self.suite.settings.adjust(row, rows.get(key, row))
        live = [self._as_recorded(row) for row in rows.values() if self.options.live and self._may_run(row)]
        # A live row is always the suite's own, so a stranger's manifest cannot send a key elsewhere.
        manifest.rows |= {row.key: row.public() for row in live}
        for row in live if manifest.filters.given else ():
            if applies_to(row) and (self._is_replacing(row) or not self._has_results(row.key)):
                manifest.filters_not_taken[row.key] = self._cannot_take(row)
        self._merger.merge_prices([*manifest.model_names, *(row.model for row in manifest.rows.values())])
        return {row.key for row in live}

    def _cannot_take(self, row: Row) -> dict[str, str]:
        filters = self.spec.manifest.filters
        reasons = self.suite.catalog.provider(row).cannot_take(row, filters)
        is_cut = row.kind == "search" and (filters.top_k or 0) <= DEFAULT_HITS  # by the adapter
        return {n: reasons[n] for n in filters.given if n in reasons and not (n == "top_k" and is_cut)}

    def _add_cases(self, runnable: set[str]) -> None:
        manifest, selectors = self.spec.manifest, self.options.selectors
        selection = Selection(manifest, self.index, self.store, self.repairs, self.options, runnable)
        self.spec.cases = selection.cases(self.datasets)
        if self.options.live and (self.options.race or any(board.race for board in manifest.boards)):
            self.take_in_sample_order()
        self.spec.unrecorded = {case.id: case for case in selection.unrecorded}
        for key, cases in selection.blocked.items():
            if key in self.lacking and (not selectors.terms or selectors.names_row(manifest.rows[key])):
                self.blocked[self._needs(key)] = cases
        # The judges that a session did not use must not make its trial files look stale.
        used = {case.benchmark for case in self.spec.cases if case.judges}
        for name in set(manifest.judges) - set(self.stored.judges) - used:
            del manifest.judges[name]

    def _add_checks(self) -> None:
        self._run_models = set(self.spec.manifest.prices)  # the checks' own prices are not stored
        checks = self.spec.checks = self.checks.cases(self._may_run)
        rows = {check.row for check in checks} if self.checks.named else set()
        if self.options.live or not self.checks.alone:
            self._require_vendors(rows | {case.row for case in self.spec.cases})
        if self.checks.live:
            self._merger.merge_prices(check.configuration.model for check in checks)
            self.store = contract.SessionStore(self.store, self.checks.store, rows)

    def _may_run(self, row: Row) -> bool:
        options, catalog = self.options, self.suite.catalog
        if not is_offered(row, catalog, self.spec.manifest, options):
            return False
        if row.key not in self.lacking:
            return True
        # A plan prices rows before their keys are bought: those asked for, or all if there is no key yet.
        no_key_yet = not any(other.paid and key not in self.lacking for key, other in catalog.rows.items())
        continues = row.key in self.stored.rows and not options.datasets
        return options.plan and (
            row.key in options.vendors or options.selectors.mentions(row) or continues or no_key_yet
        )

    def _as_recorded(self, row: Row) -> Row:
        """Return the row as an earlier release defined it, if the run keeps recordings of that version."""
        recorded, declared = self.stored.rows.get(row.key), self.suite.declared.rows.get(row.key)
        if recorded is None or declared is None or self._is_replacing(row) or not self._has_results(row.key):
            return row
        for former in self.suite.catalog.provider(row).former_rows.get(row.key, ()):
            if (candidate := self.suite.settings.former(declared, former)).identity() == recorded.identity():
                return candidate
        return row

    def _is_replacing(self, row: Row) -> bool:
        return self.options.rerecord and row.key in self.options.vendors

    def _has_results(self, key: str, ignoring: Collection[str] = ()) -> bool:
        """Return whether the row has a recording without an error. If the index is lost, assume it has."""
        entries = (entry for entry in self.index.cases.values() if entry.row == key)
        return self.index.lost or any(not entry.failed and entry.name not in ignoring for entry in entries)

    def _needs(self, key: str) -> str:
        return f"{key} needs {' and '.join(self.lacking[key])}; set it in the environment or in .env"

    def _require_vendors(self, present: set[str]) -> None:
        """Raise UsageError unless each row in `--vendors` has cases, and has its keys if it is to record."""
        options, run = self.options, self.run.name
        for key in options.vendors:
            if options.execute and key in self.lacking and not self._only_needs_judging(key):
                raise UsageError(f"{self._needs(key)}.")
            if (
                options.live
                and key not in self.suite.catalog.rows
                and (options.rerecord or key not in present)
            ):
                raise UsageError(
                    f"{key} is in the run {run} but not in this suite; add its table or its file."
                )
            if key in present:
                continue
            if not options.live:
                raise UsageError(f"The run {run} has no recording of {key}; record it with --execute.")
            if self.stored.boards and not options.datasets:
                raise UsageError(
                    f"{key} fits no board of the run {run}; name another benchmark or mode with -m."
                )
            raise UsageError(
                f"{key} cannot take these questions; `searchbench providers` shows what each row does."
            )

    def _only_needs_judging(self, key: str) -> bool:
        return not self.options.rerecord and any(case.judging for case in self.spec.cases if case.row == key)

    def _refuse_other_filters(self, key: str, replaced: set[str]) -> None:
        """Raise UsageError if the row would take other filters than in the recordings that the run keeps."""
        was, now = (set(each.filters_not_taken.get(key, ())) for each in (self.stored, self.spec.manifest))
        if was != now and self._has_results(key, ignoring=replaced):
            name = min(was ^ now)
            how = "without" if name in was else "with"
            raise UsageError(
                f"The run {self.run.name} recorded {key} {how} {flag(name)}, and its provider has changed "
                "since; replace all its recordings, or choose another --run."
            )

    def _recorded_as_now(self, key: str) -> set[str]:
        """Return the cases that have the row's new settings already, as after undoing a failed change."""
        manifest, row = self.spec.manifest, self.spec.manifest.rows[key]
        if row.identity() == self.stored.rows[key].identity():  # the row only replays
            return set()
        inputs = {manifest.inputs(manifest.mode(b.dataset, b.mode), row) for b in manifest.boards}
        return {entry.name for entry in self.index.cases.values() if entry.inputs in inputs}

    def _refuse_changed(self, key: str, replaced: set[str]) -> None:
        """Raise UsageError if the row's settings differ from those of the recordings that the run keeps."""
        recorded, current = self.stored.rows.get(key), self.suite.catalog.rows.get(key)
        if recorded is None or current is None:
            return
        changes = list(differences(recorded.identity(), self._as_recorded(current).identity()))
        # Replay follows the manifest, so that new defaults break no run, unless the settings set the row.
        in_force = (self.options.live and key not in self.lacking) or bool(self.suite.settings.table_of(key))
        if changes and in_force and self._has_results(key, ignoring=replaced | self._recorded_as_now(key)):
            path, *values = changes[0]
            was, now = ("unset" if value is ... else dumps(value).decode() for value in values)
            raise UsageError(
                f"The run {self.run.name} recorded {key} with {path.removeprefix('.endpoint')[1:]} {was}, "
                f"not {now}; undo that, give the row a new key, or replace all its recordings with "
                f"--vendors {key} --execute --rerecord."
            )
