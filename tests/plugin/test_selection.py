"""pytest's own ways to select, and ours."""

import re

import pytest
from support.server import Send
from support.world import LIVE, companies

ONCE = ("--trials", "1", "-m", "search_only")


@pytest.fixture
def collect(suite, world):
    """The ids of the cases that a live run would have."""
    document = companies(["texas", "q2", "q3"])
    document["cases"][0]["question"] = "Which firms in texas make widget 1"
    flag = suite.dataset(document)

    def collect(*flags):
        result = suite.pytest(flag, *flags, "--execute", "--collect-only", "-q", env=world.env)
        assert world.seen() == []
        assert not (suite.path / "cassettes").exists()
        return re.findall(r"^benchmarks/\S+\[(\S+)\]$", result.out, re.MULTILINE)

    return collect


def part(ids, index):
    return list(dict.fromkeys(id_.split("-")[index] for id_ in ids))


CONTROLS = ["control_null", "control_oracle"]
EXA = ["exa_auto", "exa_deep", "exa_instant"]
TAVILY = ["tavily_advanced", "tavily_basic"]


@pytest.mark.parametrize(
    ("flags", "rows"),
    [
        ((), [*EXA, *TAVILY, "no_search", *CONTROLS]),
        (("-k", "provider"), [*EXA, *TAVILY, "no_search", *CONTROLS]),
        (("-k", "exa"), EXA + CONTROLS),
        (("-k", "exa", "--no-controls"), EXA),
        (("-k", "tavily and not advanced"), ["tavily_basic", *CONTROLS]),
        (("-m", "tavily and companies"), TAVILY + CONTROLS),
        (("-m", "control"), CONTROLS),
        (("-m", "not paid"), CONTROLS),
        (("--vendors", "exa_deep, TAVILY_BASIC"), ["exa_deep", "tavily_basic", *CONTROLS]),
        (("-k", "texas"), []),
    ],
)
def test_rows(collect, flags, rows):
    assert part(collect(*flags), 0) == rows


@pytest.mark.parametrize(
    ("flags", "questions"),
    [
        (("--question", "q3", "--question", "texas"), ["q01", "q03"]),
        (("--query-offset", "1", "--query-limit", "1"), ["q02"]),
        (("-k", "q02"), ["q02"]),
    ],
)
def test_questions(collect, flags, questions):
    assert part(collect(*flags), 3) == questions


def test_cases_go_question_by_question_across_the_rows(collect):
    ids = collect("--vendors", "exa_deep,tavily_basic", "--no-controls")

    assert len(ids) == 2 * 2 * 3 * 3
    assert ids[:3] == [
        "exa_deep-search_only-d1-q01-t1",
        "tavily_basic-search_only-d1-q01-t1",
        "exa_deep-search_and_fetch-d1-q01-t1",
    ]
    assert [id_.split("-", 3)[3] for id_ in ids] == sorted(id_.split("-", 3)[3] for id_ in ids)


def test_one_row_today_and_another_tomorrow_make_one_board(suite, world):
    assert suite.pytest(suite.dataset(), "-k", "exa_auto", *ONCE, *LIVE, env=world.env).ret == 0

    result = suite.pytest("-k", "tavily_basic", "-m", "search_only", *LIVE, env=world.env)

    assert result.ret == 0, result
    ranks = {key: row["rank"] for key, row in suite.rows().items()}
    assert ranks == {"exa_auto": 1, "tavily_basic": 2, "control_oracle": None, "control_null": None}
    assert (len(world.seen("exa")), len(world.seen("tavily"))) == (2, 2)


def test_rows_without_a_recording_or_a_key_take_one_line_and_no_skips(suite, world):
    live = suite.pytest(suite.dataset(companies(1)), "--trials", "1", *LIVE, env=world.env)
    replay = suite.pytest()

    assert live.out.count("Rows with a missing API key") == replay.out.count("Not recorded in this run") == 1
    assert "skipped" not in live.out + replay.out


def test_nothing_selected_is_status_5_and_says_how_to_record_the_row(suite, world):
    suite.pytest(suite.dataset(), "-k", "exa_auto", *ONCE, *LIVE, env=world.env)

    result = suite.pytest("-k", "tavily", "-m", "companies")

    assert result.ret == 5
    assert "Not recorded in this run: tavily_" in result.out


def test_last_failed_with_retry_errors_pays_for_the_failed_case_alone(suite, world):
    answer = world.exa
    world.exa = lambda seen: Send({"error": "no"}, 400) if seen.json["query"].endswith("1") else answer(seen)
    assert suite.pytest(suite.dataset(), "-k", "exa_auto", *ONCE, *LIVE, env=world.env).ret == 1
    world.exa = answer

    result = suite.pytest("--lf", "--retry-errors", *LIVE, env=world.env)

    assert result.ret == 0, result
    assert len(world.seen("exa")) == 3
    assert suite.rows()["exa_auto"]["metrics"]["f1"]["mean"] == 1


def test_without_the_controls_the_board_is_unchecked(suite, world):
    result = suite.pytest(suite.dataset(), "-k", "exa_auto", "--no-controls", *ONCE, *LIVE, env=world.env)

    assert (result.ret, list(suite.rows())) == (0, ["exa_auto"])
    assert "unchecked" in result.out.lower()


def test_the_check_and_the_plan_say_which_questions_a_mode_leaves_out(suite):
    suite.write("mine.csv", "question,answer\nWho wrote it?,Ada Lovelace\nHow many?,42\n")
    said = "retrieval leaves out 1 of 2 questions: it needs a url, or an answer of at least 4 characters"

    check = suite.process("dataset", "check", "mine.csv", module="searchbench")

    assert (said in check.out, "The first is: How many?" in check.out) == (True, True)
    assert said in suite.pytest("--dataset=mine.csv", "-k", "exa_auto", "--plan").out
