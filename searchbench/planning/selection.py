"""Choose the cases that a session offers to pytest's own selection, and which of them may run live."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from searchbench import demo
from searchbench.benchmarks.definition import Mode
from searchbench.benchmarks.registry import benchmarks
from searchbench.config.options import RunOptions
from searchbench.datasets.model import Dataset, Question
from searchbench.errors import UsageError
from searchbench.files import digest
from searchbench.planning import sampling
from searchbench.planning.case import Case
from searchbench.planning.races import out_of_race
from searchbench.planning.repairs import Repairs
from searchbench.search.discovery import Catalog
from searchbench.search.row import Row
from searchbench.storage.index import Index, IndexEntry
from searchbench.storage.manifest import Manifest
from searchbench.transport.cassettes.store import Store

_LISTED_IN_A_PLAN = 500


@dataclass
class Selection:
    manifest: Manifest
    index: Index
    store: Store
    repairs: Repairs
    options: RunOptions
    runnable: set[str]
    """The rows that may be called live. The others can only replay, and be judged."""
    blocked: Counter[str] = field(default_factory=Counter)
    """By row, the number of cases that are due but cannot be recorded now. Filled by `cases`."""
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
        """Yield the dataset's cases by question, then trial, then mode, then row."""
        benchmark = benchmarks()[dataset.benchmark]
        ordinal = self.manifest.datasets.index(dataset) + 1
        width = max(2, len(str(len(dataset.questions))))
        pairs = [(mode, row) for mode in benchmark.modes for row in self._rows_of(dataset, mode)]
        inputs = {(mode.name, row.key): self.manifest.inputs(mode, row) for mode, row in pairs}
        trials = {mode.name: self._trials_of(dataset, mode) for mode in benchmark.modes}

        def trials_of(question: Question) -> tuple[int, ...]:
            return tuple(
                trials[mode.name].get(question.id, 0) if _can_take(row, mode, question) else 0
                for mode, row in pairs
            )

        # pytest still makes the selection, but collecting the other questions' cases would take seconds.
        prefix = self.options.selectors.question_prefix
        if not any(f"q{n:0{width}}".startswith(prefix) for n in range(1, len(dataset.questions) + 1)):
            prefix = ""
        for position, question, stands_for in self._listed(dataset, trials_of):
            if not f"q{position:0{width}}".startswith(prefix):
                continue
            text, gold = digest(question.text), benchmark.scored_part(question).gold_digest()
            attempts = [
                (trial, mode, row)
                for (mode, row), most in zip(pairs, trials_of(question), strict=True)
                for trial in range(1, most + 1)
            ]
            for trial, mode, row in sorted(attempts, key=lambda attempt: attempt[0]):
                case = Case(
                    dataset=dataset.slug,
                    mode=mode.name,
                    row=row.key,
                    question=question.id,
                    trial=trial,
                    benchmark=benchmark.name,
                    id=f"{row.key}-{mode.name}-d{ordinal}-q{position:0{width}}-t{trial}",
                    stands_for=stands_for,
                )
                old = self.index.cases.get(case.name)
                is_stale = old is not None and (old.text, old.inputs) != (text, inputs[mode.name, row.key])
                due = self.options.live and (old is None or is_stale or self._is_due_again(old))
                recording = due and row.key in self.runnable
                if due and not recording and self._bounded and not self._out_of_race(case):
                    self.blocked[row.key] += stands_for
                if recording or (old and not (is_stale and self._out_of_race(case))):
                    yield self._plan(case, mode, old, gold, recording=recording)
                elif self.options.gated and not row.is_control and self._is_on_board(case):
                    case = replace(case, skip_reason=f"{row.key} has cases that are not recorded")
                    self.unrecorded.append(self._plan(case, mode, None, gold, recording=False))

    def _listed(
        self, dataset: Dataset, trials_of: Callable[[Question], tuple[int, ...]]
    ) -> Iterator[tuple[int, Question, int]]:
        """Yield each question that gets cases, with its position and the number that it stands for.

        pytest takes minutes to collect a large log. So in a plan, past the first few hundred questions, one
        unrecorded question stands for all that have the same cases.
        """
        chosen = self._questions_of(dataset)
        shortens = self.options.plan and not self.options.selectors.may_name_questions
        recorded = {entry.question for entry in self.index.cases.values() if entry.dataset == dataset.slug}
        alike = defaultdict(list)
        for number, (position, question) in enumerate(chosen):
            if shortens and number >= _LISTED_IN_A_PLAN and question.id not in recorded:
                alike[trials_of(question)].append((position, question))
            else:
                yield position, question, 1
        yield from ((*group[0], len(group)) for group in alike.values())

    def _is_due_again(self, old: IndexEntry) -> bool:
        """Return whether a recording of today's question and settings is to be replaced."""
        if self.options.rerecord:
            return True
        retry = self.options.retry_errors and self.repairs.has_failed_calls(old)
        return retry or self.store.in_progress(old.name)

    def _is_on_board(self, case: Case) -> bool:
        board = self.manifest.board_spec(*case.board)
        is_asked = board and case.row in board.rows and case.trial <= board.trials.get(case.question, 0)
        return bool(is_asked) and not self._out_of_race(case)

    @cached_property
    def _out_of_race(self) -> Callable[[Case], bool]:
        return out_of_race(self.manifest)

    def _plan(self, case: Case, mode: Mode, old: IndexEntry | None, gold: str, *, recording: bool) -> Case:
        """Return the case with what this session may record and judge."""
        options, manifest, row = self.options, self.manifest, self.manifest.rows[case.row]
        judges = tuple(manifest.judges.get(case.benchmark, ())) if mode.judged else ()
        is_current = old and not recording and old.gold == gold and old.has_rubrics(mode.rubrics_digest)
        missing = not set(judges) <= set(old.judges if old and is_current else ())
        retry = old is not None and self._retries_judging(old, mode)
        judging = bool(judges and options.live and not options.no_judge) and (
            missing or retry or any(self.store.in_progress(case.judge_cassette(judge)) for judge in judges)
        )
        # A judged case keeps the shared cassettes that it saw. One that is judged now gets the newest.
        newest = self.repairs.page_rereads + (retry or options.rerecord or options.retry_errors)
        models = [*judges, manifest.agent.model] if manifest.uses_agent(mode, row) else judges
        return replace(
            case,
            recording=recording,
            judges=() if missing and not judging else judges,
            judging=judging,
            paid=row.paid or not all(map(manifest.is_free, models)),
            failures=old.failures if old else 0,
            old_severity=self.repairs.severity(old) if old and (recording or judging) else None,
            shared_retries=newest if judging else old.page_rereads if old else 0,
        )

    def _retries_judging(self, old: IndexEntry, mode: Mode) -> bool:
        failed_pages = self._repairing and mode.reads_pages and self.repairs.has_failed_pages(old)
        return failed_pages or (self.options.retry_errors and old.ungraded)

    def _rows_of(self, dataset: Dataset, mode: Mode) -> list[Row]:
        options, own = self.options, self.manifest.board_spec(dataset.slug, mode.name)
        if self._bounded and not (own or self._names_new_board(dataset, mode)):
            return []
        rows = [row for row in self.manifest.rows.values() if row.kind in mode.kinds]
        rows.sort(key=lambda row: (row.is_control, row.kind == "no_search", row.key))
        if options.vendors:
            rows = [row for row in rows if row.key in options.vendors or row.is_control]
        elif self._bounded:
            boards = [own] if own else self.manifest.boards_of(dataset.slug) or self.manifest.boards
            keys = {key for board in boards for key in board.rows}
            if not self._repairing:
                markers = (dataset.benchmark, mode.name)
                keys |= {row.key for row in rows if options.selectors.names_row(row, markers)}
            rows = [row for row in rows if row.key in keys or row.is_control]
        if all(row.is_control and row.key not in options.vendors for row in rows):
            return []
        return [row for row in rows if not (row.is_control and options.no_controls)]

    def _names_new_board(self, dataset: Dataset, mode: Mode) -> bool:
        options, markers = self.options, (dataset.benchmark, mode.name)
        if self._repairing and not options.vendors:
            return False
        whole = bool(options.datasets) or options.selectors.names_board(dataset.benchmark, markers)
        is_new = not self.manifest.boards_of(dataset.slug)
        return options.selectors.names_board(mode.name, markers) or (whole and is_new)

    def _questions_of(self, dataset: Dataset) -> list[tuple[int, Question]]:
        """Return each selected question with its position in the dataset."""
        ids = self.options.questions
        chosen = [(n, each) for n, each in enumerate(dataset.questions, start=1) if not ids or each.id in ids]
        chosen = chosen[self.options.query_offset :][: self.options.query_limit]
        is_shortened = self.options.plan and len(chosen) > _LISTED_IN_A_PLAN
        if not (self.options.sample or is_shortened):
            return chosen
        return sorted(chosen, key=lambda pair: sampling.place(pair[1].id))[: self.options.sample]

    def _trials_of(self, dataset: Dataset, mode: Mode) -> dict[str, int]:
        """Return the number of trials by question id. A new board follows the dataset's other boards."""
        options, own = self.options, self.manifest.board_spec(dataset.slug, mode.name)
        known: dict[str, int] = {}
        for board in [own] if own else self.manifest.boards_of(dataset.slug):
            known |= {id_: max(trials, known.get(id_, 0)) for id_, trials in board.trials.items()}
        usual = min(known.values(), default=benchmarks()[dataset.benchmark].trials)
        picks_questions = options.questions or options.query_offset or options.query_limit or options.sample
        only_known = known and self._bounded and not picks_questions
        ids = list(known) if only_known else [question.id for question in dataset.questions]
        return {id_: options.trials or known.get(id_, usual) for id_ in ids}

    @cached_property
    def _bounded(self) -> bool:
        """Whether the session adds only what it names, because it repairs the run or names no dataset."""
        return self._repairing or (bool(self.manifest.boards) and not self.options.datasets)

    @cached_property
    def _repairing(self) -> bool:
        return bool(self.manifest.boards) and (self.options.rerecord or self.options.retry_errors)


def _can_take(row: Row, mode: Mode, question: Question) -> bool:
    return mode.scorable(question) and not (row.is_control and mode.script(question, row.kind) is None)


def is_offered(row: Row, catalog: Catalog, manifest: Manifest, options: RunOptions) -> bool:
    """Return whether a row may join a live session. Some join only when named."""
    selectors, provider = options.selectors, catalog.provider(row)

    def is_named(word: str) -> bool:
        """A word of `-k` that matches an older row, such as the user's `my_serpapi`, means that row."""
        others = {*manifest.rows, *catalog.rows} - {row.key}
        is_older = any(word in key and not catalog.gives_way(key) for key in others)
        return selectors.has_marker(word) or (selectors.has_word(word) and not is_older)

    if row.key in options.vendors or row.key in manifest.rows or is_named(row.key):
        return True
    # A part of a name will not do for these: `-k exa` or `-k serp` would pay for more after an upgrade.
    if row.only_when_named:
        has_no_other = all(other.only_when_named for other in provider.rows.values())
        return has_no_other and is_named(row.provider)
    if provider.since_protocol > manifest.protocol:
        return is_named(row.provider)
    # Rows that search only the demo's pages would waste a paid model's tokens on other questions.
    return not provider.demo_host or manifest.agent.model in demo.MODELS or selectors.mentions(row)
