"""A later session pays for what it names or the run still owes, and for nothing else."""

import shutil

import pytest

UNPRICED = """
[tool.searchbench.rows.mine]
provider = "tavily"
"""


def boards(suite):
    """The cases of each row but the controls."""
    return {
        (board["mode"], row["provider"]): row["cases"]
        for board in suite.leaderboard()["boards"]
        for row in board["rows"]
        if "control" not in row["flags"]
    }


@pytest.mark.parametrize(
    "flags",
    [
        ("-m", "lookup"),
        ("-m", "not (contract or control)"),
        ("-k", "q01"),
        ("benchmarks",),
        ("--vendors", "exa_auto"),
        ("--vendors", "exa_auto", "--retry-errors", "--dataset=facts.csv"),
    ],
)
def test_narrowing_a_finished_run_adds_no_row_and_no_mode(live, world, flags):
    live.run(*live.lookup(1, rows="exa_auto"))

    out = live.run(*flags)

    assert (len(world.seen()), "This made no call" in out) == (1, True)


@pytest.mark.parametrize(
    ("flags", "added"),
    [
        (("-k", "tavily_basic"), [("retrieval", "tavily_basic")]),
        (("-m", "tavily"), [("retrieval", "tavily_basic"), ("retrieval", "tavily_advanced")]),
        (("-m", "search_only"), [("search_only", "exa_auto")]),
    ],
)
def test_a_row_or_a_mode_that_is_named_is_added(live, suite, flags, added):
    live.run(*live.lookup(1, rows="exa_auto"))

    live.run(*flags)

    assert set(boards(suite)) == {("retrieval", "exa_auto"), *added}


def test_a_dear_mode_tried_on_one_question_does_not_grow_to_the_size_of_a_cheap_one(live, world):
    live.run(*live.lookup(3, rows="exa_auto"), "--trials=2")
    live.run(*live.lookup(3, "search_only", rows="exa_auto"), "--query-limit=1", "--trials=1")
    calls = len(world.seen())

    live.run("--retry-errors")
    live.run()

    assert len(world.seen()) == calls


def test_more_trials_of_one_question_are_not_given_to_new_ones(live, world):
    live.run(*live.lookup(2, rows="exa_auto"))
    live.run("--query-limit=1", "--trials=3")

    live.run(*live.lookup(3, rows="exa_auto"))

    assert len(world.seen()) == 3 + 1 + 1


def test_a_renamed_sheet_is_not_paid_for_again(live, suite, world):
    _, *flags = live.lookup(rows="exa_auto")
    live.run("--dataset=facts.csv", *flags)
    suite.write("final.csv", (suite.path / "facts.csv").read_text() + "\nWho makes widget 9,Beta 9")

    out = live.run("--dataset=final.csv", *flags, ret=4)

    assert ("repeats most questions of facts" in out, len(world.seen())) == (True, 2)


def test_a_question_that_is_taken_out_and_put_back_returns_to_the_run(live, suite):
    live.run(*live.lookup(2, rows="exa_auto"))
    for questions in (1, 2):
        assert suite.pytest(*live.lookup(questions, rows="exa_auto")).ret == 0
    shutil.rmtree(suite.path / "reports")

    assert suite.pytest("-m", "lookup").ret == 0
    assert boards(suite) == {("retrieval", "exa_auto"): 2}


def test_a_run_that_owes_cases_of_a_row_whose_key_is_gone_is_unfinished(live):
    live.run(*live.lookup(2), "--max-spend=0.03", "--concurrency=1", ret=2)
    no_key = {"TAVILY_API_KEY": ""}

    assert "tavily_basic needs TAVILY_API_KEY" in live.run(env=no_key, ret=2)
    live.run("-k", "not tavily", env=no_key)
    live.run()
    live.run(env=no_key)
    live.run("--rerecord", env=no_key, ret=2)


def test_without_its_list_of_cases_a_run_neither_passes_nor_thaws(live, suite, world):
    live.run(*live.companies(1, rows="exa_auto"))
    (live.folder / "cases.jsonl").unlink()
    recorded = live.sealed()

    replay = suite.pytest()
    assert (replay.ret, "cases.jsonl is missing" in replay.out) == (4, True), replay
    live.run("--max-turns=3", ret=4)
    suite.settings("[tool.searchbench.rows.exa_auto]\noptions = {type = 'fast'}")
    live.run(ret=4)
    suite.settings("")
    live.run()

    assert (live.sealed(), len(world.seen())) == (recorded, 3)
    assert suite.pytest("-m", "companies").ret == 0


def test_last_failed_rerecords_the_failures_or_nothing(live, suite, world):
    live.run(*live.lookup(2, rows="exa_auto"))
    assert "--lf knows of no failure" in live.run("--lf", "--rerecord", ret=4)
    suite.cassettes()[-1].unlink()
    assert suite.pytest("-m", "lookup").ret == 1

    live.run("--lf", "--rerecord")

    assert len(world.seen()) == 2 + 1


def test_going_on_after_a_collection_error_still_needs_consent(live, suite, world):
    suite.settings(UNPRICED)
    suite.write("benchmarks/test_broken.py", "import absent")
    flags = (*live.lookup(1, rows="mine"), "--continue-on-collection-errors")

    result = suite.pytest(*flags, "--execute", env=world.env)

    assert (result.ret, world.seen()) == (4, []), result


def test_workers_that_only_set_up_begin_no_rerecording(live, suite):
    live.run(*live.lookup(1, rows="exa_auto"))

    live.run("--rerecord", "--setup-only", "-n1")

    assert live.journals() == []


def test_giving_every_worker_every_case_is_refused(live, world):
    out = live.run(*live.lookup(1, rows="exa_auto"), "-n1", "--dist=each", ret=4)

    assert ("--dist each" in out, world.seen()) == (True, [])
