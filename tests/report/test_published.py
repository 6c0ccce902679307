"""Our aggregation on other people's published scores."""

import json
from itertools import combinations

import pytest
from report.factory import Made
from scipy import stats
from support import sample

from searchbench.benchmarks.score import Score
from searchbench.judging.verdicts import Verdict

LEFT_OUT = Score(metrics={}, ungraded=True, verdicts=[Verdict(judge="j", subject="answer", value=None)])


def graded(value):
    return Score(metrics={"f1": value}, verdicts=[Verdict(judge="j", subject="answer", value=value)])


def test_desearch_s_composites_follow_from_its_means(tmp_path):
    published = json.loads(sample("datasets/scoreboard_desearch_2026-07-16.json").read_bytes())
    made = Made(tmp_path, 1, benchmark="citations", mode="answer")
    for row in published["rows"]:
        made.row(row["provider"], [{part: row[part] for part in published["weights"]}])
    ours = [(row.provider, row.metrics["composite"].mean) for row in made.board().rows]
    assert ours == [(row["provider"], pytest.approx(row["composite"])) for row in published["rows"]]


@pytest.fixture(scope="module")
def lookalikes(tmp_path_factory):
    """The file, each vendor's score on each seed, and our board of them. A failed cell is left out."""
    published = json.loads(sample("datasets/scores_openbenchmarks_lookalikes.json").read_bytes())
    cells = {}
    for cell in sorted(published["seed_vendors"], key=lambda cell: cell["seed_slug"]):
        cells.setdefault(cell["provider_slug"], []).append(cell["precision_at_10"])
    made = Made(tmp_path_factory.mktemp("run"), 48)
    for vendor, values in cells.items():
        made.row(vendor, [LEFT_OUT if value is None else graded(value / 100) for value in values])
    return published, cells, made.board()


def test_openbenchmarks_means_follow_from_its_cells(lookalikes):
    published, _, board = lookalikes
    ours = {r.provider: (round(100 * r.metrics["f1"].mean, 2), r.metrics["f1"].questions) for r in board.rows}
    theirs = {
        r["provider_slug"]: (r["avg_precision_at_10"], r["seeds_judged"]) for r in published["leaderboard"]
    }
    assert ours == theirs


def test_the_board_s_verdicts_on_those_cells_match_scipy_and_holm(lookalikes):
    _, cells, board = lookalikes
    tests = {}
    for a, b in combinations(board.rankings.accurate, 2):
        both = [pair for pair in zip(cells[a], cells[b], strict=True) if None not in pair]
        tests[a, b] = stats.ttest_rel(*zip(*both, strict=True)).pvalue
    better = set()
    for step, pair in enumerate(sorted(tests, key=tests.get)):
        if tests[pair] * (len(tests) - step) > 0.05:
            break
        better.add(pair)
    assert {(pair.a, pair.b): pair.p for pair in board.comparisons} == pytest.approx(tests)
    assert {(pair.a, pair.b) for pair in board.comparisons if pair.verdict == "better"} == better
