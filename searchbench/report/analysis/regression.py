"""Comparing a run with a baseline run: each row is paired with itself, question by question."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from searchbench.benchmarks.registry import benchmarks
from searchbench.datasets.model import Dataset, Question
from searchbench.datasets.queries import query_key
from searchbench.errors import UsageError
from searchbench.formatting import join_names, printable
from searchbench.report.analysis import scores
from searchbench.report.analysis.board import ReportOptions, build_board
from searchbench.report.analysis.eligibility import missing_grades, suspicion
from searchbench.report.analysis.verdict.conclusions import grading_command
from searchbench.report.analysis.verdict.notes import rescoring_warning
from searchbench.report.load.board_data import BoardData
from searchbench.report.load.run import load_boards
from searchbench.report.model import MetricInfo
from searchbench.stats import Comparison, Pair, compare_pairs
from searchbench.storage.manifest import Manifest
from searchbench.storage.run import Run


@dataclass(frozen=True)
class Changes:
    """How the rows of one board have changed since the baseline. Controls are left out."""

    title: str
    metric: MetricInfo
    questions: int
    compared: Sequence[Comparison]
    """`a` is the row now, and `b` the same row in the baseline."""
    uncompared: Sequence[str]
    """A sentence for each row that both runs list but that cannot be compared."""
    warnings: Sequence[str]
    """Why a change may not be the row's own."""


def check_comparable(baseline: Run, manifest: Manifest) -> None:
    """Raise UsageError unless the baseline has a report, and the judges, agent and gold of `manifest`."""
    if not baseline.exists:
        raise UsageError(f"There is no run called {baseline.name} to compare with; see cassettes/ for names.")
    theirs, name = baseline.read_manifest(), baseline.name
    if theirs.filters != manifest.filters:
        was, now = theirs.filters.difference(manifest.filters)
        raise UsageError(
            f"The run {name} was recorded {was} and this one {now}, so they cannot be compared; "
            "give a new run the same filters, or choose another baseline."
        )
    for board in theirs.boards:
        ours, old = manifest.dataset(board.dataset), theirs.dataset(board.dataset)
        if ours is None or old is None or manifest.board_spec(board.dataset, board.mode) is None:
            continue
        mode = theirs.mode(board.dataset, board.mode)
        _refuse_other_gold(name, old, ours)
        if mode.uses_agent:
            _refuse_other_agent(name, theirs, manifest)
        if mode.judged:
            _refuse_other_judges(name, *(each.judges.get(old.benchmark, []) for each in (theirs, manifest)))
    if not (baseline.reports / "leaderboard.json").is_file():
        raise _not_built(baseline)


def compare(loaded: Iterable[BoardData], baseline: Run, *, margin: float | None) -> list[Changes]:
    """Return the changes of each board that the baseline has too. `check_comparable` must have passed."""
    ours = {(data.dataset.slug, data.mode.name): data for data in loaded}
    manifest = baseline.read_manifest()
    wanted = {(*board, key) for board in ours for key in manifest.rows}
    boards = []
    for old in load_boards(baseline, manifest, wanted):
        if old.skipped or old.unreplayed > 0:
            raise _not_built(baseline)
        new = ours[old.dataset.slug, old.mode.name]
        if new.rank_by is None:  # a baseline of an earlier protocol keeps guarding the metric that ranked it
            new = replace(new, rank_by=old.mode.primary.name)
        boards.append((new, old, *_pairs(new, old, baseline.name, margin)))
    # One correction over all the boards, or a run of many would raise a false alarm every few weeks.
    compared = iter(compare_pairs([pair for *_, pairs, _ in boards for pair in pairs]))
    found = [
        _changes(new, old, [next(compared) for _ in pairs], why, baseline.name)
        for new, old, pairs, why in boards
    ]
    return [changes for changes in found if changes.compared or changes.uncompared]


def _pairs(
    new: BoardData, old: BoardData, name: str, margin: float | None
) -> tuple[list[Pair], dict[str, str]]:
    """Return each row paired with itself, and for the other rows why they cannot be."""
    invalid = build_board(old, run=name, options=ReportOptions()).invalid
    questions, pairs, reasons = sorted(question.id for question in new.questions), [], {}
    for key in (key for key, row in new.rows.items() if key in old.rows and not row.is_control):
        # Labels are of one run's hits and answers, and people may be stricter than the judge.
        now, then = scores.by_judges(new.records[key]), scores.by_judges(old.records[key])
        if invalid:
            reasons[key] = f"that board is invalid in {name}"
        elif set(new.filters_not_taken.get(key, ())) != set(old.filters_not_taken.get(key, ())):
            reasons[key] = "it did not take the same filters in both runs"
        elif suspicion(then):
            reasons[key] = f"most of its searches in {name} failed or were empty"
        elif missing_grades(now) or missing_grades(then):
            reasons[key] = "its answers are not graded in both runs"
        else:
            # Both take this run's metric, and a composite its weights.
            ours, theirs = (
                scores.scores(scores.completed(each), new.primary, questions) for each in (now, then)
            )
            pairs.append(Pair(key, key, ours, theirs, new.scale, new.margin_share(margin)))
    return pairs, reasons


def _changes(
    new: BoardData, old: BoardData, compared: Sequence[Comparison], reasons: dict[str, str], name: str
) -> Changes:
    too_few = [pair.a for pair in compared if pair.difference is None]
    reasons |= dict.fromkeys(too_few, "the runs share fewer than two scored questions")
    notes = [f"{key} cannot be compared with {name} on {new.title}: {why}." for key, why in reasons.items()]
    now, then = ({record.is_first_release for record in data.measured_records()} for data in (new, old))
    is_scored_otherwise = True in then and False in now
    return Changes(
        new.title,
        new.primary,
        len(new.trials),
        [pair for pair in compared if pair.a not in too_few],
        notes,
        [rescoring_warning(f"the run {name}", name)] if is_scored_otherwise else [],
    )


def _not_built(baseline: Run) -> UsageError:
    name = baseline.name
    return UsageError(f"The run {name} has no up-to-date report; replay it first with `pytest --run {name}`.")


def _refuse_other_gold(name: str, old: Dataset, ours: Dataset) -> None:
    """Raise UsageError if a shared question differs. Those that only one run has are ignored."""

    def scored_part(question: Question) -> Question:
        part = benchmarks()[ours.benchmark].scored_part(question)
        return part.model_copy(update={"text": query_key(part.text)})  # a log may spell it otherwise

    theirs = {question.id: scored_part(question) for question in old.questions}
    differing = [q.id for q in map(scored_part, ours.questions) if theirs.get(q.id, q) != q]
    if old.benchmark != ours.benchmark:
        raise UsageError(
            f"{old.slug} feeds {old.benchmark} in the run {name} and {ours.benchmark} here, "
            "so they cannot be compared; choose another run."
        )
    if differing:
        raise UsageError(
            f"The run {name} has different gold or wording for {printable(differing[0])} of {old.slug}, "
            f"so they cannot be compared; re-score it on the same file: `pytest --run {name} --dataset=FILE`."
        )


def _refuse_other_agent(name: str, theirs: Manifest, ours: Manifest) -> None:
    old, new = theirs.agent.model_dump(), ours.agent.model_dump()
    # The prompts follow from the model, so they are the last thing to name.
    for setting in sorted(old, key=lambda name: name == "protocol"):
        if old[setting] != new[setting]:
            same = f"--protocol {old[setting]}" if setting == "protocol" else "the same"
            raise UsageError(
                f"The agent's {setting} was {old[setting]} in the run {name} and is {new[setting]} here, "
                f"so they cannot be compared; give this run {same}, or record a new baseline with "
                "`pytest --run NEW --execute --confirm-paid` and this run's flags."
            )


def _refuse_other_judges(name: str, theirs: Sequence[str], ours: Sequence[str]) -> None:
    if set(theirs) != set(ours):
        judges = " ".join(f"--judge {judge}" for judge in theirs)
        regrade = grading_command(name, ours)
        fix = f"re-grade it with `{regrade}`" if ours else f"grade this one with `{judges}`"
        raise UsageError(
            f"The run {name} was graded by {join_names(theirs) or 'no judge'} and this one by "
            f"{join_names(ours) or 'no judge'}, so they cannot be compared; {fix}."
        )
