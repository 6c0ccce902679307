"""Which cases a session holds before pytest's own selection, and which of them may go live."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from searchbench import demo
from searchbench.benchmarks.definition import Mode
from searchbench.benchmarks.registry import benchmarks
from searchbench.config.options import RunOptions
from searchbench.datasets.model import Dataset, Question
from searchbench.errors import UsageError
from searchbench.files import digest
from searchbench.planning.case import Case
from searchbench.planning.repairs import Repairs
from searchbench.search.provider import Provider
from searchbench.search.row import Row
from searchbench.storage.case_key import CaseKey
from searchbench.storage.index import Index, IndexEntry
from searchbench.storage.manifest import BoardSpec, Manifest
from searchbench.transport.cassettes.store import Store


@dataclass
class Selection:
    manifest: Manifest
    index: Index
    store: Store
    repairs: Repairs
    options: RunOptions
    rows: Sequence[Row]
    runnable: set[str]
    """The rows that may be called live. The others can only replay, and be judged."""
    blocked: Counter[str] = field(default_factory=Counter)
    """By row, the cases that the run owes and this session cannot record. Filled by `cases`."""
    unrecorded: list[Case] = field(default_factory=list)
    """For the gates, the cases that a board lacks and this session does not record. Filled by `cases`."""

    def cases(self, datasets: Sequence[Dataset]) -> list[Case]:
        known = {question.id for dataset in datasets for question in dataset.questions}
        if unknown := [id_ for id_ in self.options.questions if id_ not in known]:
            raise UsageError(
                f"No question has the id {unknown[0]!r}; `searchbench dataset check FILE` shows ids."
            )
        return [case for dataset in datasets for case in self._cases_of(dataset)]

    def _cases_of(self, dataset: Dataset) -> Iterator[Case]:
        ordinal = self.manifest.datasets.index(dataset) + 1
        width = max(2, len(str(len(dataset.questions))))
        boards = [(mode, self._rows_of(dataset, mode)) for mode in benchmarks()[dataset.benchmark].modes]
        inputs = {
            (mode.name, row.key): self.manifest.inputs(mode, row) for mode, rows in boards for row in rows
        }
        asked = {mode.name: self._asked(dataset, mode) for mode, _ in boards}
        usual = {
            name: min(trials.values(), default=benchmarks()[dataset.benchmark].trials)
            for name, trials in asked.items()
        }
        keeps_to_asked = self._bounded and not self.options.picks_questions
        for position, question in self._questions_of(dataset):
            text, gold = (
                digest(question.text),
                benchmarks()[dataset.benchmark].scored_part(question).gold_digest(),
            )
            trials = {
                name: self.options.trials or known.get(question.id, usual[name])
                for name, known in asked.items()
                if question.id in known or not (known and keeps_to_asked)
            }
            playing = [
                (mode, row)
                for mode, rows in boards
                if mode.name in trials and mode.scorable(question)
                for row in rows
                if not (row.is_control and mode.script(question, row.kind) is None)
            ]
            for trial in range(1, max(trials.values(), default=0) + 1):
                for mode, row in (pair for pair in playing if trial <= trials[pair[0].name]):
                    key = CaseKey(
                        dataset=dataset.slug, mode=mode.name, row=row.key, question=question.id, trial=trial
                    )
                    id_ = f"{row.key}-{mode.name}-d{ordinal}-q{position:0{width}}-t{trial}"
                    old = self.index.cases.get(key.name)
                    unchanged = old is not None and (old.text, old.inputs) == (
                        text,
                        inputs[mode.name, row.key],
                    )
                    owed = self.options.live and (not unchanged or self._again(key, old))
                    recording = owed and row.key in self.runnable
                    if owed and not recording and self._bounded:
                        self.blocked[row.key] += 1
                    if old or recording:
                        same = old and old.gold == gold and old.has_rubrics(mode.rubrics_digest)
                        graded = old.judges if old and same and not recording else ()
                        yield self._case(
                            key, id_, dataset, mode, row, old, recording=recording, graded=graded
                        )
                    elif self.options.gated and not row.is_control and self._is_on_board(key):
                        self.unrecorded.append(
                            self._case(key, id_, dataset, mode, row, None, recording=False, graded=())
                        )

    def _is_on_board(self, key: CaseKey) -> bool:
        board_spec = self.manifest.board_spec(key.dataset, key.mode)
        return (
            board_spec is not None
            and key.row in board_spec.rows
            and key.trial <= board_spec.trials.get(key.question, 0)
        )

    def _case(
        self,
        key: CaseKey,
        id_: str,
        dataset: Dataset,
        mode: Mode,
        row: Row,
        old: IndexEntry | None,
        *,
        recording: bool,
        graded: Sequence[str],
    ) -> Case:
        options, manifest = self.options, self.manifest
        judges = tuple(manifest.judges.get(dataset.benchmark, ())) if mode.judged else ()
        missing = not set(judges) <= set(graded)
        has_failed_pages = bool(
            old and self._repairing and mode.reads_pages and self.repairs.has_failed_pages(old)
        )
        retries = has_failed_pages or bool(options.retry_errors and old and old.ungraded)
        judging = bool(judges and options.live and not options.no_judge) and (
            missing or retries or any(self.store.in_progress(key.judge_cassette(judge)) for judge in judges)
        )
        # A judged case keeps the shared cassettes that it saw. One that is judged now gets the newest.
        newest = self.repairs.page_rereads + (retries or options.rerecord)
        models = [*judges, *[manifest.agent.model] * manifest.uses_agent(mode, row)]
        return Case(
            dataset=key.dataset,
            mode=key.mode,
            row=key.row,
            question=key.question,
            trial=key.trial,
            benchmark=dataset.benchmark,
            id=id_,
            recording=recording,
            judges=() if missing and not judging else judges,
            judging=judging,
            paid=row.paid or not all(map(manifest.is_free, models)),
            failures=old.failures if old else 0,
            old_severity=self.repairs.severity(old) if old and (recording or judging) else None,
            shared_retries=newest if judging else old.page_rereads if old else 0,
        )

    def _again(self, key: CaseKey, old: IndexEntry | None) -> bool:
        retry = self.options.retry_errors and old is not None and self.repairs.has_failed_calls(old)
        return self.options.rerecord or retry or self.store.in_progress(key.name)

    def _rows_of(self, dataset: Dataset, mode: Mode) -> list[Row]:
        options, board_spec = self.options, self.manifest.board_spec(dataset.slug, mode.name)
        if self._bounded and not (board_spec or self._opens(dataset, mode)):
            return []
        rows = [row for row in self.rows if row.kind in mode.kinds]
        if options.vendors:
            rows = [row for row in rows if row.key in options.vendors or row.is_control]
        elif self._bounded:
            board_specs = [board_spec] if board_spec else self._board_specs(dataset) or self.manifest.boards
            own = {key for board_spec in board_specs for key in board_spec.rows}
            board = (dataset.benchmark, mode.name)
            rows = [
                row
                for row in rows
                if row.key in own
                or row.is_control
                or (options.selectors.names_row(row, board) and not self._repairing)
            ]
        if not any(not row.is_control or row.key in options.vendors for row in rows):
            return []
        return [row for row in rows if not (row.is_control and options.no_controls)]

    def _opens(self, dataset: Dataset, mode: Mode) -> bool:
        """Whether the session names a board that the run does not have yet."""
        options, board = self.options, (dataset.benchmark, mode.name)
        if self._repairing and not options.vendors:
            return False
        whole = bool(options.datasets) or options.selectors.names_board(dataset.benchmark, board)
        return options.selectors.names_board(mode.name, board) or (whole and not self._board_specs(dataset))

    def _questions_of(self, dataset: Dataset) -> list[tuple[int, Question]]:
        """Each chosen question with its position."""
        options = self.options
        chosen = [
            (position, question)
            for position, question in enumerate(dataset.questions, start=1)
            if not options.questions or question.id in options.questions
        ]
        return chosen[options.query_offset :][: options.query_limit]

    def _asked(self, dataset: Dataset, mode: Mode) -> dict[str, int]:
        """The trials of each question on the board; for a new board, on the dataset's others."""
        own = self.manifest.board_spec(dataset.slug, mode.name)
        asked: dict[str, int] = {}
        for board_spec in [own] if own else self._board_specs(dataset):
            asked |= {id_: max(trials, asked.get(id_, 0)) for id_, trials in board_spec.trials.items()}
        return asked

    def _board_specs(self, dataset: Dataset) -> list[BoardSpec]:
        return [board_spec for board_spec in self.manifest.boards if board_spec.dataset == dataset.slug]

    @cached_property
    def _bounded(self) -> bool:
        """A session that mends the run, or names no dataset, adds to the run only what it names."""
        return self._repairing or (bool(self.manifest.boards) and not self.options.datasets)

    @cached_property
    def _repairing(self) -> bool:
        return bool(self.manifest.boards) and (self.options.rerecord or self.options.retry_errors)


def is_offered(row: Row, provider: type[Provider], manifest: Manifest, options: RunOptions) -> bool:
    """Whether a row may join a live session. Some join only when named."""
    if row.key in options.vendors or row.key in manifest.rows or options.selectors.mentions(row):
        return True
    # Rows that search only the demo's pages would waste a paid model's tokens on other questions.
    fits_the_model = not provider.demo_host or manifest.agent.model in demo.MODELS
    return fits_the_model and provider.since_protocol <= manifest.protocol
