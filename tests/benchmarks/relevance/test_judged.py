"""relevance with a judge: its scores, its controls, and paying for each hit once."""

import json
import re
from math import log2

import pytest
from support.judge import completion
from support.ranked import JUDGE, hit, true_grade
from support.server import Send
from support.world import LIVE

IDEAL = sum(3 / log2(rank + 1) for rank in range(1, 11))
GOOD, POOR = "a3 b2 c1 d0", "d0 e0 c1 f2"


def dollars(out, line):
    return float(re.search(rf"{line} \$(\d+\.\d+)", out)[1])


def test_the_board_has_each_measure_and_replays(ranked, suite):
    ranked.rows(good=GOOD, poor=POOR)

    out = ranked.run(ranked.questions(8), JUDGE)

    good, poor, pool = 3 + 2 / log2(3) + 1 / 2, 1 / 2 + 2 / log2(5), 3 + 2 / log2(3) + 2 / 2 + 1 / log2(5)
    expected = {
        "dcg": (good / IDEAL, poor / IDEAL),
        "pooled_ndcg": (good / pool, poor / pool),
        "precision": (0.2, 0.1),
        "overlap": (0.5, 0.5),
        "unique_finds": (2, 1),
    }
    for metric, means in expected.items():
        assert (ranked.means(metric)["good"], ranked.means(metric)["poor"]) == pytest.approx(means), metric
    assert ranked.means("dcg")["control_reversed"] == pytest.approx((1 / log2(3) + 1 + 3 / log2(5)) / IDEAL)
    assert ranked.means("dcg")["control_unrelated"] == 0
    board = ranked.board()
    assert (board["controls"]["status"], board["overlap"]) == (
        "passed",
        {"good": {"poor": 0.5}, "poor": {"good": 0.5}},
    )
    assert "good leads with DCG 0.349" in out
    calls = len(ranked.judge.seen) + len(ranked.engine.seen)
    assert (suite.pytest().ret, ranked.board()) == (0, board)
    ranked.run(ranked.questions(8), JUDGE)
    assert len(ranked.judge.seen) + len(ranked.engine.seen) == calls


def test_the_judge_sees_no_row_rank_or_address_and_one_length_of_text(ranked):
    long = {"results": [hit("a3", 1) | {"snippet": "On topic 1, worth 3. " + "More words. " * 500}]}
    ranked.rows(wordy=long)

    ranked.run(ranked.questions(1), JUDGE)

    (shown,) = ranked.judged()
    assert (list(shown), 590 < len(shown["text"]) <= 600) == (["date", "question", "title", "text"], True)


@pytest.mark.parametrize("workers", [0, 2])
def test_no_hit_is_judged_twice(ranked, suite, workers):
    ranked.rows(good=GOOD, poor=POOR, same=GOOD)
    flags = (ranked.questions(6), JUDGE, "--vendors=good,poor,same", "--trials=2", f"-n{workers}", *LIVE)

    result = (suite.process if workers else suite.pytest)(*flags, env=ranked.env)

    bodies = [seen.body for seen in ranked.judge.seen]
    assert (result.ret, len(ranked.judged()), len(set(bodies))) == (0, 6 * 6, len(bodies)), result


def test_a_later_row_pays_for_new_hits_as_planned_and_changes_no_other_score(ranked, suite):
    ranked.rows(good=GOOD, poor="a3 b2 c1 e0")
    ranked.run(dataset := ranked.questions(30), JUDGE)
    before, calls = ranked.means("dcg"), len(ranked.judge.seen)
    spent = ranked.board()["total_cost"]["judges"]
    ranked.rows(late="g3 a3 b2 c1")

    plan = ranked.run(dataset, live=["--plan"])
    ranked.run(dataset)

    assert {shown["title"] for shown in ranked.judged()[5 * 30 :]} == {"Page g3"}
    assert all(ranked.means("dcg")[key] == before[key] for key in ("good", "poor"))
    paid = ranked.board()["total_cost"]["judges"] - spent
    assert paid == pytest.approx(spent / calls * (len(ranked.judge.seen) - calls))
    assert dollars(plan, "judges") == pytest.approx(paid, rel=0.2)
    assert dollars(plan, "which should save") == pytest.approx(3 * paid, rel=0.2)


def test_a_row_added_on_another_day_shares_the_verdicts(ranked, monkeypatch):
    ranked.rows(good=GOOD)
    ranked.run(dataset := ranked.questions(2), JUDGE)
    monkeypatch.setattr("searchbench.execution.trial.recorded_at", lambda *_: "2031-01-01T00:00:00")
    ranked.rows(same=GOOD)

    ranked.run(dataset)

    assert len(ranked.judged()) == 8


def test_repeats_hits_without_text_and_failed_searches_score_0(ranked):
    first, second = hit("a3", 1), hit("b3", 1)
    again = first | {"id": "other", "url": first["url"] + "/?utm_source=x", "title": "Another title"}
    bare = hit("c3", 1) | {"title": "", "snippet": ""}
    ranked.rows(padded={"results": [first, first, again, bare, second]}, broken=Send(status=404))

    out = ranked.run(ranked.questions(1), JUDGE, ret=1)

    assert ranked.means("dcg") == pytest.approx({"padded": (3 + 3 / log2(6)) / IDEAL, "broken": 0})
    assert len(ranked.judged()) == 2
    assert "Hits with no title and no text score 0, and padded returned some" in out


@pytest.mark.parametrize(
    "grade",
    [
        lambda shown: 3,
        lambda shown: 0,
        lambda shown: int(shown["text"][-2]),
        lambda shown: len(str(shown)) % 4,
    ],
    ids=["generous", "harsh", "ignores the question", "arbitrary"],
)
def test_a_judge_that_cannot_tell_relevance_makes_the_board_invalid(ranked, grade):
    ranked.rows(good=GOOD, poor=POOR)
    ranked.grade = grade

    out = ranked.run(ranked.questions(12), JUDGE, ret=1)

    assert "This board is invalid: the judge gave" in out
    assert ranked.board()["conclusion"]["leader"] is None


def test_a_lost_verdict_ungrades_the_case_until_it_is_asked_again(ranked):
    ranked.rows(good=GOOD, poor=POOR)
    lost = ("topic 2", "Page a3")
    ranked.grade = lambda s: completion("?") if (s["question"], s["title"]) == lost else true_grade(s)
    ranked.run(ranked.questions(4), JUDGE)
    assert [row["ungraded"] for row in ranked.board()["rows"][:2]] == [1, 0]
    ranked.grade, calls = true_grade, len(ranked.judge.seen)

    ranked.run("--retry-errors")

    assert (ranked.board()["rows"][0]["ungraded"], len(ranked.judge.seen) - calls) == (0, 1)


def test_hits_can_be_recorded_first_and_judged_later(ranked):
    ranked.rows(good=GOOD)
    assert "No answer is graded" in ranked.run(ranked.questions(2), "--no-judge")

    ranked.run(JUDGE)

    assert (len(ranked.engine.seen), ranked.means("precision")["good"]) == (2, 0.2)


def test_a_log_is_merged_and_the_verdict_weighed_by_frequency(ranked, suite):
    ranked.rows(head=lambda n: "a3 b3" if n == 1 else "c1", tail=lambda n: "d0" if n == 1 else "e2")
    suite.write(
        "log.csv", "query\n" + "topic 1\nTopic 1 \n" * 20 + "".join(f"topic {n}\n" for n in range(2, 22))
    )

    out = ranked.run("--dataset=log.csv", JUDGE)

    assert len(ranked.engine.seen) == 2 * 21
    weighted = ranked.means("dcg_by_frequency")
    assert weighted["head"] == pytest.approx((40 * (3 + 3 / log2(3)) + 20) / 60 / IDEAL)
    assert weighted["tail"] == pytest.approx(20 * 2 / 60 / IDEAL)
    assert ranked.board()["conclusion"]["leader"] == "tail"
    assert "the questions tell as much as 2 equal ones: head leads" in out
    assert "is not significantly different from tail" in out


def test_a_log_that_has_grown_is_weighed_again_for_free_and_still_compares(ranked, suite):
    ranked.rows(good=lambda n: "a3" if n == 1 else "b0")
    suite.write("log.txt", "topic 1\ntopic 2\ntopic 2\ntopic 2\n")
    ranked.run("--dataset=relevance:log.txt", JUDGE, "--run=old")
    ranked.run("--dataset=relevance:log.txt", JUDGE)
    suite.write("log.txt", "topic 1\ntopic 1\ntopic 1\ntopic 2\n")

    ranked.run("--dataset=relevance:log.txt", "--baseline=old", live=[])

    assert ranked.means("dcg_by_frequency")["good"] == pytest.approx(0.75 * 3 / IDEAL)


def test_show_lists_the_graded_hits(ranked):
    ranked.rows(good=GOOD)
    ranked.run(ranked.questions(1), JUDGE)

    assert "2. b2: grade 2" in ranked.command("show", "good").out


def test_a_large_log_is_planned_from_some_of_its_cases_as_from_all(ranked):
    ranked.rows(good=GOOD, poor=POOR)
    flags = ranked.questions(900), JUDGE, "--max-spend=9"

    short, whole = (ranked.run(*flags, *k, live=["--plan"]) for k in ([], ["-k", "not q999"]))

    note = " To be quick, pytest collected only some of these cases, which stand for the rest."
    assert ("collected 1002 items" in short, "collected 1800 items" in whole) == (True, True)
    table = [json.dumps(re.search(r"row recorded.*Nothing was sent", out)[0]) for out in (short, whole)]
    assert table[0].replace(note, "") == table[1]
    assert re.search(r"--sample [1-8]\d\d\b", short)


def test_a_later_export_of_a_log_buys_only_its_new_queries_and_compares_on_the_rest(ranked, suite):
    ranked.rows(good=GOOD)
    suite.write("log.csv", "id,query\n1,topic 1\n2,topic 2\n3,topic 3\n")
    ranked.run("--dataset=log.csv", JUDGE)
    suite.write("log.csv", "id,query\n1,Topic 3\n2,topic 4\n3,TOPIC 2\n4,topic 3\n")

    ranked.run("--dataset=log.csv", JUDGE)
    assert sorted(ranked.asked("good")) == [1, 2, 3, 4]

    ranked.run("--dataset=log.csv", JUDGE, "--run=old")
    suite.write("log.csv", "id,query\n1,topic 2\n2,topic 3\n3,topic 2\n4,topic 9\n")
    assert "compared good on only 2 of the 3 questions" in ranked.run(
        "--dataset=log.csv", JUDGE, "--run=new", "--baseline=old"
    )


def test_a_row_without_urls_leaves_the_others_overlap_alone(ranked):
    both = hit("a3", 1)
    ranked.rows(both={"results": [both]}, by_url={"results": [both | {"id": None}]})
    ranked.lists["by_id"] = {"results": [both | {"url": None}]}
    ranked.rows()
    settings = (ranked.suite.path / "pyproject.toml").read_text()
    ranked.suite.write("pyproject.toml", settings.replace('/by_id"', '/by_id"\nfields = { id = "id" }'))

    ranked.run(ranked.questions(1), JUDGE)

    assert set(ranked.means("overlap").values()) == set(ranked.means("pooled_ndcg").values()) == {1}


@pytest.mark.parametrize("second_loses_it", [False, True])
def test_a_lost_verdict_can_be_asked_again_after_another_judge_was_tried(ranked, second_loses_it):
    def losing(shown):
        return completion("?") if shown["question"] == "topic 2" else true_grade(shown)

    ranked.rows(good="a3")
    ranked.grade = losing
    ranked.run(ranked.questions(2), JUDGE)
    ranked.grade = losing if second_loses_it else true_grade
    ranked.run("--judge=gpt-5.5")
    ranked.grade = true_grade
    ranked.run("--retry-errors")
    calls = len(ranked.judge.seen)

    ranked.run(JUDGE)
    ranked.run("--retry-errors")

    assert (ranked.board()["rows"][0]["ungraded"], len(ranked.judge.seen) - calls) == (0, 1)


def test_the_plan_expects_fewer_verdicts_for_fewer_hits(ranked):
    ranked.rows(ours="a3")
    flags = (ranked.questions(100), JUDGE, "--no-controls")

    ten, two = (dollars(ranked.run(*flags, *top, live=["--plan"]), "judges") for top in ([], ["--top-k=2"]))

    assert two == pytest.approx(ten / 5, rel=0.1)
