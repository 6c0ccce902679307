"""`--race`: whom it drops, what it buys, and that nothing but the scores decides."""

import json
import random
import shutil
import signal
import time

import pytest
from support import cranfield
from support.ranked import JUDGE, finds, hit
from support.server import Send
from support.world import LIVE

ROWS = {"best": finds(0.9), "close": finds(0.6), "poor": finds(0.2), "blind": finds(0)}


def race(suite, run="main"):
    return json.loads((suite.path / "cassettes" / run / "manifest.json").read_bytes())["boards"][0]["race"]


def drops(suite, run="main"):
    return {key: (drop["after"], drop["beaten_by"]) for key, drop in race(suite, run)["dropped"].items()}


@pytest.fixture
def flags(ranked):
    ranked.rows(**ROWS)
    return (*ranked.facts(80), "--race", "--no-controls")


def test_a_race_drops_losers_ends_replays_publishes_and_buys_nothing_again(ranked, suite, flags):
    out = ranked.run(*flags[:-1])

    board, dropped = ranked.board("retrieval"), drops(suite)
    assert dropped["blind"][0] <= dropped["poor"][0] < dropped["close"][0] < 80
    assert [len(ranked.asked(key)) for key in ROWS] == [
        dropped["close"][0],
        *(dropped[key][0] for key in [*ROWS][1:]),
    ]
    assert all(set(ranked.asked(key)) <= set(ranked.asked("best")) for key in ROWS)
    assert max(ranked.asked("blind")) > 40
    assert [row["provider"] for row in board["rows"][:2]] == ["best", "close"]
    assert (board["partial"], board["conclusion"]["recommendation"]["buy"]) == (False, "best")
    assert f"close was dropped after {dropped['close'][0]} questions, 0." in out
    assert f"The race needed {len(ranked.engine.seen)} of 320 cases" in out
    assert "- close was dropped after" in (suite.path / "reports/main/summary.md").read_text()

    calls = len(ranked.engine.seen)
    assert "This made no call" in ranked.run(*flags)
    assert suite.pytest(*LIVE).ret == 0
    assert "All of it is recorded" in ranked.run(*flags, live=["--plan"])
    shutil.rmtree(suite.path / "reports")
    assert suite.pytest("--min=hit_at_5=0", "-m", "retrieval").ret == 0
    assert (ranked.board("retrieval"), len(ranked.engine.seen)) == (board, calls)
    assert ranked.command("report", "--strict").ret == 0
    assert ranked.command("publish", "main", "--to", "public").ret == 0


def test_workers_timing_a_cap_and_kills_change_no_decision(ranked, suite, flags, forker):
    ranked.prices = dict.fromkeys(ROWS, 0.01)
    ranked.rows()
    ranked.run(*flags, "--concurrency=1")
    expected, bought = race(suite), sorted((seen.path, seen.body) for seen in ranked.engine.seen)
    answer, flags = ranked.engine.respond, (*flags, f"--vendors={','.join(ROWS)}", *LIVE)
    ranked.engine.respond = lambda seen: Send(answer(seen), delay=random.random() / 20)

    ranked.engine.seen.clear()
    spread = suite.process(*flags, "--run=spread", "-n2", "--concurrency=7")
    assert (spread.ret, race(suite, "spread")) == (0, expected), spread
    assert sorted((seen.path, seen.body) for seen in ranked.engine.seen) == bought

    assert suite.pytest(*flags, "--run=broken", "--max-spend=0.45").ret == 2
    assert suite.board("retrieval", "broken")["conclusion"]["recommendation"]["buy"] is None
    for _ in range(3):
        calls = len(ranked.engine.seen)
        forker.start(*flags, "--run=broken", env={})
        while (ended := forker.wait(0.005)) is None and len(ranked.engine.seen) < calls + 15:
            time.sleep(0)
        if ended is None:
            forker.signal(signal.SIGKILL)
            forker.wait()
    assert (suite.pytest(*flags, "--run=broken").ret, race(suite, "broken")) == (0, expected)
    assert {(seen.path, seen.body) for seen in ranked.engine.seen} == set(bought)


def test_equivalent_rows_end_the_race_and_the_cheaper_is_recommended(ranked, suite):
    ranked.prices = {"dear": 0.002, "cheap": 0.001}
    ranked.rows(dear=finds(0.5), cheap=finds(0.5))

    out = ranked.run(*ranked.facts(150), "--race", "--margin=0.1", "--no-controls")

    assert (race(suite)["settled"], drops(suite), len(ranked.asked("dear")) < 100) == (True, {}, True)
    assert "Buy cheap: it is as good as the best, within 0.1" in out


def test_an_undecided_race_goes_on_with_a_larger_sample_and_keeps_its_drops(ranked, suite, flags):
    out = ranked.run(*flags, "--sample=13")
    first, calls = drops(suite), len(ranked.asked("blind"))
    assert ("blind" in first, "close" in first, "--sample" in out) == (True, False, True)

    assert suite.pytest("--sample=80", "--no-controls", *LIVE).ret == 0

    assert first.items() <= drops(suite).items()
    assert (race(suite)["horizons"], len(ranked.asked("blind"))) == ([13, 80], calls)
    assert len(ranked.asked("best")) == len(set(ranked.asked("best"))) > 13


def test_a_row_that_joins_restarts_the_race_on_what_is_recorded(ranked, suite, flags):
    ranked.run(*flags)
    ranked.rows(perfect=finds(1))

    ranked.run(*flags)

    assert ranked.board("retrieval")["conclusion"]["leader"] == "perfect"
    assert all(len(ranked.asked(key)) == len(set(ranked.asked(key))) for key in ROWS)


def test_no_race_fills_in_the_grid(ranked, flags):
    ranked.run(*flags, "--sample=40")

    ranked.run("--no-race")

    assert ({len(ranked.asked(key)) for key in ROWS}, ranked.board("retrieval")["race"]) == ({40}, None)


def test_a_row_dropped_for_its_errors_is_said_to_be_and_a_retry_brings_it_back(ranked, suite):
    ranked.rows(steady=finds(0.9), down=Send(status=404))
    flags = (*ranked.facts(30), "--race")

    out = ranked.run(*flags, ret=1)

    assert "Errors decided this: they make most of the gap by which down lost" in out
    assert ranked.board("retrieval")["conclusion"]["recommendation"]["buy"] is None
    ranked.rows(down=finds(0.9))
    ranked.run("--retry-errors")
    assert (drops(suite), len(ranked.asked("steady"))) == ({}, 30)


def test_a_row_that_cannot_go_on_holds_the_race_until_it_is_left_out(ranked, suite, flags):
    ranked.rows(close=Send({"error": "no key"}, 401))

    out = ranked.run(*flags, ret=2)

    assert (
        "the race waits for the unfinished or ungraded cases of close" in out,
        len(ranked.asked("best")),
    ) == (True, 10)
    result = suite.pytest(*flags, "--vendors=best,poor,blind", *LIVE)
    assert (result.ret, "close was withdrawn after 0 questions" in result.out) == (0, True), result
    assert (suite.pytest(*LIVE).ret, race(suite)["settled"]) == (0, True)


def test_corrected_gold_is_flagged_and_the_race_decided_again(ranked, suite, flags):
    ranked.rows(blind=lambda n: "z7")
    ranked.run(*flags)
    suite.write("facts.csv", (suite.path / "facts.csv").read_text().replace("worth 3", "worth 7"))

    assert "have changed since the race's decisions" in ranked.run(flags[0], live=[])
    assert not (ranked.board("retrieval")["conclusion"]["recommendation"] or {}).get("buy")
    assert ranked.command("publish", "main", "--to", "public").ret == 1

    ranked.run(*flags)
    assert ranked.board("retrieval")["conclusion"]["recommendation"]["buy"] == "blind"


def test_cases_out_of_order_do_not_hang(ranked, suite, flags, monkeypatch):
    monkeypatch.setattr("searchbench.plugin.live.referee.STALL_SECONDS", 0.2)
    reverse = "\ndef pytest_collection_finish(session):\n    session.items.reverse()\n"
    suite.write("conftest.py", (suite.path / "conftest.py").read_text() + reverse)

    assert "began out of order" in ranked.run(*flags, "--sample=30", "--concurrency=2", ret=2)


def test_a_judged_board_races_by_the_metric_that_is_chosen(ranked, suite):
    ranked.rows(top="a3 b0 c0", many=lambda n: "b0 d2 e2" + " f2" * (n % 2))

    ranked.run(ranked.questions(40), JUDGE, "--race", "--rank-by=precision")

    assert (suite.pytest().ret, ranked.board()["primary_metric"], [*drops(suite)]) == (
        0,
        "precision",
        ["top"],
    )


@pytest.mark.parametrize(
    ("flag", "message"), [("--vendors=top", "needs two providers"), ("--no-judge", "drop --no-judge")]
)
def test_a_race_that_cannot_be_decided_is_refused(ranked, suite, flag, message):
    ranked.rows(top={"results": [hit("a3", 1)]}, many="b0")
    rows = () if "vendors" in flag else ("--vendors=top,many",)

    result = suite.pytest(ranked.questions(4), "--race", flag, *rows, "--plan")

    assert (result.ret, message in result.out) == (4, True), result


def test_the_plan_offers_a_race_that_the_default_cap_then_allows(ranked, flags):
    ranked.prices = dict.fromkeys(ROWS, 0.04)
    ranked.rows()

    assert "add --race to stop paying" in ranked.run(*flags[:-2], live=["--plan"])
    assert "The race needed" in ranked.run(*flags)


def test_on_cranfield_the_grids_leader_survives(suite, serve, capsys):
    suite.settings((engine := cranfield.Engine(serve)).settings)
    flags = (
        cranfield.queries(),
        f"--qrels={cranfield.qrels()}",
        f"--vendors={','.join(cranfield.CONFIGURATIONS)}",
    )

    assert suite.pytest(*flags, "--race", "--execute").ret == 0
    calls, left = len(engine.server.seen), suite.board("qrels")["rankings"]["accurate"]
    assert suite.pytest(*flags, "--no-race", "--execute").ret == 0

    print(f"{calls} of {len(engine.server.seen)} searches, leaving {left}")
    assert (suite.board("qrels")["conclusion"]["leader"] in left, calls < 0.7 * 6 * 113) == (True, True)


def test_withdrawing_the_winner_voids_its_drops(ranked, suite, flags):
    ranked.run(*flags)

    result = suite.pytest(*flags, "--vendors=close,blind", *LIVE)

    assert (result.ret, drops(suite)["blind"][1]) == (0, "close"), result
    assert ranked.board("retrieval")["conclusion"]["leader"] == "close"


def test_a_race_vouches_for_no_other_metric_or_narrower_margin(ranked):
    ranked.prices = {"third": 0.002, "twin": 0.001}
    ranked.rows(first=finds(0.5), third="b0 c0 a3", twin="d0 c0 a3")
    assert "Buy twin" in ranked.run(*ranked.facts(60), "--race", "--margin=0.3", "--no-controls")

    by_mrr, narrow = (
        " ".join(ranked.command("report", flag).out.split()) for flag in ("--rank-by=mrr", "--margin=0.01")
    )

    assert ("Buy nothing by MRR" in by_mrr, "ruled out" in by_mrr, "Buy twin" in narrow) == (
        True,
        False,
        False,
    )


def test_a_stray_error_does_not_void_a_clear_drop(ranked):
    ranked.rows(
        good=finds(1), poor=lambda n: Send(status=404) if n == ranked.asked("poor")[0] else finds(0.3)(n)
    )

    assert "Buy good" in ranked.run(*ranked.facts(17), "--race", "--no-controls", ret=1)


def test_a_row_that_the_board_would_not_rank_drops_no_other(ranked, suite):
    ranked.rows(sparse=lambda n: "" if n % 5 < 3 else "a3", poor="b0")

    ranked.run(*ranked.facts(40), "--race", "--no-controls")

    assert "poor" not in drops(suite)


def test_a_row_dropped_for_its_errors_comes_back_once_its_settings_are_corrected(ranked, suite):
    ranked.rows(steady=finds(0.5), mistyped=Send(status=400))
    flags = (*ranked.facts(40), "--race", "--no-controls")
    ranked.run(*flags, ret=1)
    ranked.lists["mistyped"] = finds(1)
    settings = (suite.path / "pyproject.toml").read_text()
    suite.write("pyproject.toml", settings.replace('/mistyped"', '/mistyped?v=2"'))

    ranked.run(*flags)

    assert ([*drops(suite)], ranked.board("retrieval")["conclusion"]["leader"]) == (["steady"], "mistyped")


def test_a_retry_that_another_command_finishes_decides_the_race_again(ranked, suite):
    ranked.rows(steady=finds(0.5), down=Send(status=404))
    flags = (*ranked.facts(40), "--race", "--no-controls")
    ranked.run(*flags, ret=1)
    ranked.rows(down=Send({"error": "no key"}, 401))
    ranked.run("--retry-errors", "--no-controls", ret=2)
    ranked.rows(down=finds(1))

    ranked.run(*flags)

    assert [*drops(suite)] == ["steady"]


def test_a_rerecord_ends_with_its_race_and_no_recording_from_before_it_is_used(ranked, suite):
    ranked.rows(best=finds(1), ours=finds(0.6))
    flags = (*ranked.facts(40), "--race", "--no-controls")
    ranked.run(*flags)
    ranked.rows(ours=finds(0))

    for _ in range(2):
        ranked.engine.seen.clear()
        out = ranked.run(*flags, "--rerecord")
        assert (len(ranked.engine.seen), "was interrupted" in out) == (20, False)

    ranked.run("--no-race", "--no-controls")
    assert ranked.means("hit_at_5", "retrieval")["ours"] == 0


def test_recordings_of_other_settings_that_a_race_left_behind_are_not_replayed(ranked, suite):
    ranked.rows(best=finds(1), ours=finds(0.6))
    flags = (*ranked.facts(40), "--race", "--no-controls")
    ranked.run(*flags)
    ranked.rows("options = { depth = 2 }\n", ours=finds(0))

    ranked.run(*flags, "--rerecord")

    assert (result := suite.pytest("-m", "retrieval")).ret == 0, result


def test_each_race_on_a_dataset_keeps_its_own_order(ranked, suite, monkeypatch):
    monkeypatch.setattr("searchbench.plugin.live.referee.STALL_SECONDS", 0.2)
    ranked.rows(best=finds(1), blind=finds(0))
    ranked.run(*ranked.facts(20), "--race", "--no-controls")
    dataset, *_ = ranked.facts(40)
    ranked.run(dataset, "-m", "retrieval", "--no-controls")

    agent = ("--model=baseline", "--judge=overlap", "--concurrency=4")
    ranked.run(dataset, "-m", "search_only", "--race", "--no-controls", *agent)

    assert ranked.board("search_only")["race"]["ended"]


def test_a_race_that_needs_unselected_cases_says_so_and_its_advice_finishes_it(ranked, suite):
    ranked.rows(best=finds(1), close=finds(0.6))
    flags = (*ranked.facts(40), "--race", "--no-controls")
    ranked.run(*flags, "--query-limit=12")
    ranked.rows(late=finds(0))

    out = ranked.run(*flags, "--sample=15", ret=2)

    assert "the race first needs cases of late that this command does not select" in out
    assert (suite.pytest("--no-controls", *LIVE).ret, "late" in drops(suite)) == (0, True)


@pytest.mark.parametrize("questions", [1, 2, 3, 5])
def test_a_race_on_too_few_questions_ends_undecided(ranked, questions):
    ranked.rows(best=finds(1), blind=finds(0))

    ranked.run(*ranked.facts(questions), "--race")

    assert (ranked.board("retrieval")["conclusion"]["tied"], ranked.command("report").ret) == (["blind"], 0)
