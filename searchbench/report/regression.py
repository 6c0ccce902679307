"""A run against an earlier one: each row paired with itself, question by question."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from searchbench.benchmarks.registry import benchmarks
from searchbench.datasets.model import Dataset
from searchbench.errors import UsageError
from searchbench.formatting import join_names, number, p_value, printable
from searchbench.report import wording
from searchbench.report.analysis import scores
from searchbench.report.analysis.board import build_board
from searchbench.report.analysis.conclusions import grading_command
from searchbench.report.analysis.eligibility import is_suspect, missing_grades
from searchbench.report.load.board_data import BoardData
from searchbench.report.load.run import load_boards
from searchbench.report.model import MetricInfo
from searchbench.report.render.screen import BOLD, RED, Column, Screen
from searchbench.stats import Comparison, Pair, compare_pairs
from searchbench.storage.index import Index
from searchbench.storage.manifest import Manifest
from searchbench.storage.run import Run


@dataclass(frozen=True, kw_only=True)
class Changes:
    """What became of the rows of one board that the baseline also has. Controls are left out."""

    title: str
    metric: MetricInfo
    compared: Sequence[Comparison]
    """`a` is the row now, and `b` the same row in the baseline."""
    uncompared: Sequence[str]
    """A sentence for each row that both runs list but that cannot be compared."""


def check_comparable(baseline: Run, manifest: Manifest) -> None:
    """Raises UsageError unless the baseline has a report, and the judges, agent and gold of `manifest`."""
    if not baseline.exists:
        raise UsageError(f"There is no run called {baseline.name} to compare with; see cassettes/ for names.")
    theirs, name = baseline.read_manifest(), baseline.name
    for board_spec in theirs.boards:
        ours, old = manifest.dataset(board_spec.dataset), theirs.dataset(board_spec.dataset)
        if ours is None or old is None or manifest.board_spec(board_spec.dataset, board_spec.mode) is None:
            continue
        mode = theirs.mode(board_spec.dataset, board_spec.mode)
        _refuse_other_gold(name, old, ours)
        if mode.uses_agent:
            _refuse_other_agent(name, theirs, manifest)
        if mode.judged:
            _refuse_other_judges(name, *(each.judges.get(old.benchmark, []) for each in (theirs, manifest)))
    if not (baseline.reports / "leaderboard.json").is_file():
        raise _not_built(baseline)


def compare(loaded: Iterable[BoardData], baseline: Run, *, margin: float | None) -> list[Changes]:
    """For each of the sheets that the baseline has. `check_comparable` must have passed."""
    ours = {(data.dataset.slug, data.mode.name): data for data in loaded}
    manifest, index = baseline.read_manifest(), baseline.index()
    wanted = {(*board, key) for board in ours for key in manifest.rows}
    found = []
    for old in load_boards(baseline, manifest, wanted):
        if old.stale or old.replaced or old.damaged or _is_unreplayed(old, index):
            raise _not_built(baseline)
        found.append(_changes(ours[old.dataset.slug, old.mode.name], old, baseline.name, margin))
    return [changes for changes in found if changes.compared or changes.uncompared]


def render(boards: Sequence[Changes], baseline: str, screen: Screen) -> str:
    return "\n\n".join("\n".join(_lines(changes, baseline, screen)) for changes in boards)


def _changes(new: BoardData, old: BoardData, name: str, margin: float | None) -> Changes:
    invalid = build_board(old, run=name, margin=None).invalid
    questions, metric = sorted(question.id for question in new.questions), new.primary
    pairs, reasons = [], {}
    for key in (key for key, row in new.rows.items() if key in old.rows and not row.is_control):
        now, then = new.records[key], old.records[key]
        if invalid:
            reasons[key] = f"that board is invalid in {name}"
        elif is_suspect(then):
            reasons[key] = f"most of its searches in {name} failed or were empty"
        elif missing_grades(now) or missing_grades(then):
            reasons[key] = "its answers are not graded in both runs"
        else:
            # Both composites take this run's weights.
            pairs.append(Pair(key, key, *(scores.scores(each, metric, questions) for each in (now, then))))
    compared = compare_pairs(pairs, new.scale, margin=new.margin_share(margin))
    reasons |= {c.a: "the runs share under two scored questions" for c in compared if c.difference is None}
    return Changes(
        title=new.title,
        metric=metric,
        compared=[comparison for comparison in compared if comparison.difference is not None],
        uncompared=[
            f"{key} cannot be compared with {name} on {new.title}: {why}." for key, why in reasons.items()
        ],
    )


def _lines(changes: Changes, baseline: str, screen: Screen) -> Iterator[str]:
    metric, pairs = changes.metric, changes.compared
    yield from screen.say(f"{changes.title}: {metric.label} against the run {baseline}", style=BOLD)
    columns = [
        Column("Row", [pair.a for pair in pairs], left=True),
        Column("Verdict", [pair.verdict for pair in pairs], left=True),
        Column("Change", [wording.score(pair.difference, metric, sign=True) for pair in pairs]),
        Column("95% CI", [wording.span(pair.ci95, metric, sign=True) for pair in pairs], 1),
        Column("Adj. p", [p_value(pair.p_adjusted) for pair in pairs], 3),
        Column("Questions", [number(pair.questions) for pair in pairs], 2),
    ]
    if pairs:
        yield from screen.table(columns, [RED if pair.verdict == "worse" else "" for pair in pairs])
    for sentence in changes.uncompared:
        yield from screen.say(sentence, lead="* ")


def _is_unreplayed(data: BoardData, index: Index) -> bool:
    """Whether a recorded case has no trial file, as after a replay with `-k`."""
    have = {(record.row, record.cell) for record in data.all_records()}
    missing = {(key, cell) for key, row in data.rows.items() for cell in data.cells(row)} - have
    return any(
        (case.dataset, case.mode) == (data.dataset.slug, data.mode.name)
        and (case.row, (case.question, case.trial)) in missing
        for case in index.cases.values()
    )


def _not_built(baseline: Run) -> UsageError:
    name = baseline.name
    return UsageError(f"The run {name} has no up-to-date report; replay it first with `pytest --run {name}`.")


def _refuse_other_gold(name: str, old: Dataset, ours: Dataset) -> None:
    """Questions that only one run has are no obstacle: they are left out of the pairs."""
    scored_part = benchmarks()[ours.benchmark].scored_part
    theirs = {question.id: scored_part(question) for question in old.questions}
    differing = [q.id for q in map(scored_part, ours.questions) if theirs.get(q.id, q) != q]
    if old.benchmark != ours.benchmark:
        raise UsageError(
            f"{old.slug} feeds {old.benchmark} in the run {name} and {ours.benchmark} here, "
            "so they cannot be compared; choose another run."
        )
    if differing:
        raise UsageError(
            f"The run {name} has other gold or wording for {printable(differing[0])} of {old.slug}, "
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
        fix = (
            f"re-grade it with `{grading_command(name, ours)}`" if ours else f"grade this one with `{judges}`"
        )
        raise UsageError(
            f"The run {name} was graded by {join_names(theirs) or 'no judge'} and this one by "
            f"{join_names(ours) or 'no judge'}, so they cannot be compared; {fix}."
        )
