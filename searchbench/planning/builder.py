"""From the flags, the suite and the stored run to the job of one session. Nothing here writes or spends."""

from collections.abc import Sequence
from dataclasses import replace

from searchbench.agent.outside.command import without_keys
from searchbench.config.options import RunOptions
from searchbench.config.suite import DEFAULT_RUN, Suite
from searchbench.datasets.model import Dataset
from searchbench.errors import UsageError
from searchbench.files import dumps
from searchbench.planning import contract, merge, merge_models
from searchbench.planning.case import Case
from searchbench.planning.repairs import Repairs
from searchbench.planning.selection import Selection, is_offered
from searchbench.planning.spec import SessionSpec
from searchbench.search.discovery import unknown_row
from searchbench.search.row import Row
from searchbench.storage.manifest import BoardSpec, Manifest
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
        self.only_checks = options.live and self.checks.alone
        """Whether the session has nothing to do with the run."""
        self.store = self.checks.store if self.only_checks else Store(run.cassettes)
        self.stored = run.read_manifest() if run.exists and not self.only_checks else Manifest()
        self.index = run.index()
        self.repairs = Repairs(self.store, self.index)
        self.datasets: list[Dataset] = []
        """The run's datasets that this session uses."""
        self.lacking: dict[str, list[str]] = {}
        """Rows that cannot run live, and the variables that each lacks."""
        self.blocked: dict[str, int] = {}
        """The cases that the run owes and that lack a key, counted by reason."""
        self.spec = SessionSpec(
            run=run.name,
            manifest=self.stored.model_copy(deep=True),
            live=options.execute,
            outage_wait=options.outage_wait,
            confirm_paid=options.confirm_paid,
            agent_command=options.agent_command,
            agent_timeout=options.agent_timeout,
            allow_hosts=list(options.allow_hosts),
        )
        known = {*suite.catalog.rows, *self.stored.rows}
        if unknown := [key for key in options.vendors if key not in known]:
            raise unknown_row(unknown[0], known)
        # Looking the keys up also marks them secret, in replay too.
        for row in suite.catalog.rows.values():
            if missing := suite.catalog.missing_keys(row, suite.environment):
                self.lacking[row.key] = missing
        if not self.only_checks:
            self._add_cases()
        self._priced_for_run = set(self.spec.manifest.prices)
        checks = self.spec.checks = self.checks.cases(self._may_run)
        if options.live or not self.checks.alone:
            self._require_named(
                {case.row for case in (*self.spec.cases, *(checks if self.checks.named else ()))}
            )
        if self.checks.live:
            models = filter(None, (check.configuration.model for check in checks))
            merge_models.merge_prices(self.spec.manifest, models, suite, options)
            self.store = contract.SessionStore(self.store, self.checks.store, {check.row for check in checks})

    def settle(self, selected: Sequence[Case]) -> Manifest:
        """The manifest to keep for this selection: rows and judges left out stay as they were."""
        scored = [case for case in selected if case.scored]
        merged = self.spec.manifest
        rows = dict.fromkeys(case.row for case in scored)
        replaced = {case.name for case in scored if case.recording and self.options.rerecord}
        for key in rows:
            self._refuse_changed(key, replaced)
        judged = {case.benchmark for case in scored if case.judges}
        manifest = merged.model_copy(
            update={
                "rows": self.stored.rows | {key: merged.rows[key] for key in rows},
                "judges": self.stored.judges | {name: merged.judges[name] for name in sorted(judged)},
                "prices": {
                    name: price for name, price in merged.prices.items() if name in self._priced_for_run
                },
                "boards": [board_spec.model_copy(deep=True) for board_spec in merged.boards],
            }
        )
        for case in scored if self.options.live else ():
            if (board_spec := manifest.board_spec(case.dataset, case.mode)) is None:
                manifest.boards.append(board_spec := BoardSpec(dataset=case.dataset, mode=case.mode))
            if case.row not in board_spec.rows:
                board_spec.rows.append(case.row)
            board_spec.trials[case.question] = max(case.trial, board_spec.trials.get(case.question, 0))
        return manifest

    def _add_cases(self) -> None:
        suite, options, manifest = self.suite, self.options, self.spec.manifest
        if self.index.lost and not (options.live or self.checks.alone):
            raise UsageError(
                f"{self.run.cassettes / 'cases.jsonl'} is missing; restore it, "
                "or --execute lists the cassettes again without repeating their calls."
            )
        self.datasets = merge.merge_datasets(manifest, self.index, suite, options, self.run.name)
        merge_models.merge_agent(manifest, self.index, suite, options, self.run)
        merge_models.merge_judges(manifest, self.datasets, self.index, suite, options)
        merge_models.merge_specs(manifest, self.index, suite, options, self.run.name)
        if (
            not self.run.exists
            or manifest.agent.model != self.stored.agent.model
            or manifest.models != self.stored.models
        ):
            merge_models.choose_prompts(manifest, self.index, suite, options)
        self.spec.agent_has_answered = merge_models.has_answered(manifest, self.index)
        merge.merge_weights(manifest, suite)
        for key, row in manifest.rows.items():
            manifest.rows[key] = suite.settings.adjust(row, suite.catalog.rows.get(key, row))
        offered = [row for row in suite.catalog.rows.values() if options.live and self._may_run(row)]
        runnable = [self._as_recorded(row) for row in offered]
        # A live row is always the suite's own, so a stranger's manifest cannot send a key elsewhere.
        manifest.rows |= {row.key: row.public() for row in runnable}
        judges = [judge for names in manifest.judges.values() for judge in names]
        models = [manifest.agent.model, *judges, *(row.model for row in manifest.rows.values() if row.model)]
        merge_models.merge_prices(manifest, models, suite, options)
        rows = sorted(
            manifest.rows.values(), key=lambda row: (row.is_control, row.kind == "no_search", row.key)
        )
        selection = Selection(
            manifest, self.index, self.store, self.repairs, options, rows, {row.key for row in runnable}
        )
        self.spec.cases = selection.cases(self.datasets)
        self.spec.unrecorded = {case.id: case for case in selection.unrecorded}
        self.blocked = {
            self._needs(key): cases
            for key, cases in selection.blocked.items()
            if key in self.lacking
            and (not options.selectors.terms or options.selectors.names_row(manifest.rows[key]))
        }
        # The judges that a session did not use must not make its trial files look stale.
        for name in set(manifest.judges) - set(self.stored.judges):
            if not any(case.judges for case in self.spec.cases if case.benchmark == name):
                del manifest.judges[name]

    def _may_run(self, row: Row) -> bool:
        options, catalog = self.options, self.suite.catalog
        if not is_offered(row, catalog.provider(row), self.spec.manifest, options):
            return False
        if row.key not in self.lacking:
            return True
        # A plan prices rows before their keys are bought: those asked for, or all if there is no key yet.
        no_key_yet = not any(other.paid and key not in self.lacking for key, other in catalog.rows.items())
        goes_on = row.key in self.stored.rows and not options.datasets
        return options.plan and (
            row.key in options.vendors or options.selectors.mentions(row) or goes_on or no_key_yet
        )

    def _as_recorded(self, row: Row) -> Row:
        """The row as an earlier release defined it, if the run has recordings of that and keeps them."""
        recorded, declared = self.stored.rows.get(row.key), self.suite.declared.rows.get(row.key)
        if (
            recorded is None
            or declared is None
            or (self.options.rerecord and row.key in self.options.vendors)
        ):
            return row
        if not (self.index.lost or any(c.row == row.key and not c.failed for c in self.index.cases.values())):
            return row
        for former in self.suite.catalog.provider(row).former_rows.get(row.key, ()):
            if (candidate := self.suite.settings.former(declared, former)).identity() == recorded.identity():
                return candidate
        return row

    def _needs(self, key: str) -> str:
        return f"{key} needs {' and '.join(self.lacking[key])}; set it in the environment or in .env"

    def _require_named(self, present: set[str]) -> None:
        """A row named in --vendors must take part, and in a live session take part in full."""
        for key in self.options.vendors:
            if self.options.execute and key in self.lacking and not self._is_complete(key):
                raise UsageError(f"{self._needs(key)}.")
            if key not in present and self.options.live and self.stored.boards and not self.options.datasets:
                raise UsageError(
                    f"{key} fits no board of the run {self.run.name}; name another benchmark or mode with -m."
                )
            if key not in present and self.options.live:
                raise UsageError(
                    f"{key} cannot take these questions; `searchbench providers` shows what each row does."
                )
            if key not in present:
                raise UsageError(
                    f"The run {self.run.name} has no recording of {key}; record it with --execute."
                )

    def _is_complete(self, key: str) -> bool:
        """Whether the row has only judging left, which needs no key of its own."""
        cases = [case for case in self.spec.cases if case.row == key]
        return not self.options.rerecord and any(case.judging for case in cases)

    def _refuse_changed(self, key: str, replaced: set[str]) -> None:
        recorded, current = self.stored.rows.get(key), self.suite.catalog.rows.get(key)
        if recorded is None or current is None:
            return
        current = self._as_recorded(current)
        # Replay follows the manifest, so that new defaults spoil no run; but not against the settings.
        in_force = (self.options.live and key not in self.lacking) or key in self.suite.settings.rows
        kept = (case for case in self.index.cases.values() if case.row == key and case.name not in replaced)
        answered = any(not case.failed for case in kept)
        if not (in_force and (answered or self.index.lost)):
            return
        for path, *values in differences(recorded.identity(), current.identity()):
            was, now = ("unset" if value is ... else dumps(value).decode() for value in values)
            raise UsageError(
                f"The run {self.run.name} recorded {key} with {path.removeprefix('.endpoint')[1:]} {was}, "
                f"not {now}; undo that, give the row a new key, or replace all its recordings with "
                f"--vendors {key} --execute --rerecord."
            )
