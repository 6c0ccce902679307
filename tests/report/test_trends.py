import json
import shutil

from report.factory import Made


def week(root, name, score, *, judge="j", **options):
    made = Made(
        root, 2, name=name, benchmark="answers", mode="answer", judges={"answers": [judge]}, **options
    )
    return made.row("a", [score] * 2).board()


def test_a_trend_holds_the_dated_runs_with_the_same_judges(tmp_path):
    assert week(tmp_path, "2026-11-08", 3, slug="week-2", dataset={"receipt": "sha256:2"}).trend == []
    week(tmp_path, "2026-11-01", 2)
    week(tmp_path, "2026-11-09", 5, judge="other")
    week(tmp_path, "undated", 5)
    week(tmp_path, "2026-11-10", 5)
    (tmp_path / "reports" / "2026-11-10" / "leaderboard.json").write_text("{")
    trend = week(tmp_path, "weekly-2026-11-15", 4).trend
    assert [(point.date, point.same_questions, point.rows["a"].mean) for point in trend] == [
        ("2026-11-01", True, 2),
        ("2026-11-08", False, 3),
        ("2026-11-15", True, 4),
    ]
    assert (
        "| 2026-11-08 | other | 3.00 |" in (tmp_path / "reports/weekly-2026-11-15/leaderboard.md").read_text()
    )


def test_a_run_on_a_slice_of_the_dataset_is_on_other_questions(tmp_path):
    week(tmp_path, "2026-11-01", 3)
    made = Made(tmp_path, 2, name="2026-11-08", benchmark="answers", mode="answer", trials=[1])
    made.manifest.judges = {"answers": ["j"]}
    assert [point.same_questions for point in made.row("a", [5]).board().trend] == [False, True]


def test_one_dataset_s_history_is_not_lent_to_another(tmp_path):
    week(tmp_path, "2026-11-01", 2, slug="old")
    week(tmp_path, "2026-11-08", 3, slug="old")
    assert week(tmp_path, "2026-11-08", 5, slug="new").trend == []


def sample(root, name, *asked):
    """A run on these of one dataset's four questions."""
    made = Made(root, 4, name=name, benchmark="lookup", mode="retrieval")
    made.board_spec.trials = {f"q{number}": 1 for number in asked}
    return made.row("a", [[1] if number in asked else [] for number in range(4)]).board()


def test_two_samples_of_one_size_are_other_questions(tmp_path):
    first, second = sample(tmp_path, "2026-11-01", 0, 1), sample(tmp_path, "2026-11-08", 2, 3)
    third = sample(tmp_path, "2026-11-15", 0, 1)
    assert first.question_set == third.question_set != second.question_set
    assert [point.same_questions for point in third.trend] == [True, False, True]
    assert "runs on other questions" in (tmp_path / "reports/2026-11-15/index.html").read_text()

    for path in tmp_path.glob("reports/2026-11-0*/leaderboard.json"):  # as an older release wrote them
        document = json.loads(path.read_bytes())
        del document["boards"][0]["question_set"]
        path.write_text(json.dumps(document))
    assert [p.same_questions for p in sample(tmp_path, "2026-11-22", 0, 1).trend] == [True, False, True, True]
    shutil.rmtree(tmp_path / "cassettes/2026-11-01")
    assert not sample(tmp_path, "2026-11-29", 0, 1).trend[0].same_questions
