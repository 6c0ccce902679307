"""Replay is closed: it finds every recording, sends nothing, and says what differs."""

import json
import shutil

import pytest
from support.server import Send
from support.world import LIVE, companies

from searchbench.agent.answers import CompanySet

EXA = ("--vendors", "exa_auto", "-m", "search_only")
ONCE = (*EXA, "--trials", "1")


@pytest.fixture
def recorded(suite, world):
    result = suite.pytest(suite.dataset(), *ONCE, *LIVE, env=world.env)
    assert result.ret == 0, result
    return suite


def snapshot(suite):
    return {path: path.read_bytes() for path in (suite.path / "cassettes").rglob("*") if path.is_file()}


def test_a_changed_word_of_the_prompt_is_a_miss_that_names_the_field_and_the_command(recorded, monkeypatch):
    monkeypatch.setattr(CompanySet, "task", CompanySet.task.replace("every", "each"))

    result = recorded.pytest()

    assert result.ret == 1
    assert 'body.instructions was recorded as "Find every company' in result.out
    assert (
        "`pytest --run main -k exa_auto-search_only-d1-q01-t1 --execute --rerecord --confirm-paid`"
        in result.out
    )
    assert "Traceback" not in result.out


def test_the_command_that_a_miss_names_records_that_case_again(recorded, world):
    recorded.cassettes()[0].unlink()
    failed = recorded.pytest()
    assert (failed.ret, "is missing" in failed.out) == (1, True), failed
    calls = len(world.seen())

    result = recorded.pytest(*failed.out.split("`")[1].split()[1:], env=world.env)

    assert result.ret == 0, result
    assert len(world.seen()) == calls + 3
    assert recorded.pytest().ret == 0


def test_a_changed_word_of_a_question_with_an_id_is_a_miss(recorded):
    document = companies()
    document["cases"][0]["question"] = "Which firms sell widget 1"

    result = recorded.pytest(recorded.dataset(document))

    assert result.ret == 1
    assert "body.input[0].content was recorded as 'Which firms make widget 1'" in result.out
    assert "1 failed" in result.out


def test_three_trials_are_three_recordings(suite, world):
    answer = world.exa
    world.exa = lambda seen: {"results": answer(seen)["results"][: len(world.seen("exa")) - 1]}
    assert (
        suite.pytest(suite.dataset(companies(1)), *EXA, *LIVE, "--concurrency", "1", env=world.env).ret == 0
    )

    assert suite.pytest().ret == 0

    assert [trial["metrics"]["recall"] for trial in suite.trials("exa_auto")] == [0, 0.5, 1]
    assert suite.rows()["exa_auto"]["metrics"]["recall"]["sd"] == 0.5


def test_renamed_tests_and_reordered_questions_find_their_recordings(recorded):
    before = recorded.rows()
    old = recorded.path / "benchmarks" / "test_companies.py"
    recorded.write("benchmarks/test_firms.py", old.read_text().replace("test_companies", "test_firms"))
    old.unlink()
    document = companies()
    document["cases"].reverse()

    result = recorded.pytest(recorded.dataset(document))

    assert result.ret == 0, result
    assert recorded.rows() == before


def test_corrected_gold_is_scored_again_for_nothing(recorded, world):
    document, calls = companies(), len(world.seen())
    del document["cases"][0]["gold"][1]

    assert recorded.pytest(recorded.dataset(document)).ret == 0
    assert recorded.rows()["exa_auto"]["metrics"]["precision"]["mean"] == 0.75
    assert recorded.pytest().ret == 0
    assert recorded.rows()["exa_auto"]["metrics"]["precision"]["mean"] == 0.75
    assert len(world.seen()) == calls


def test_a_new_question_is_paid_for_and_the_old_ones_are_not(recorded, world):
    result = recorded.pytest(recorded.dataset(companies(3)), *EXA, *LIVE, env=world.env)

    assert result.ret == 0, result
    assert len(world.seen("exa")) == recorded.rows()["exa_auto"]["cases"] == 3


def test_replay_changes_no_recording(recorded, world):
    before = snapshot(recorded)
    assert recorded.pytest(env=world.env).ret == 0
    assert snapshot(recorded) == before


@pytest.mark.parametrize("client", ["httpx.post(URL)", "await httpx.AsyncClient().post(URL)"])
def test_an_adapter_with_its_own_client_fails_loudly_and_sends_nothing(suite, world, serve, client):
    server = serve(lambda seen: {})
    suite.write(
        "providers/rogue.py",
        f"""
import contextlib, httpx
from searchbench import Hit, Provider, Results, Row
URL = {server.url!r}
class Rogue(Provider):
    rows = {{"rogue": Row(search_usd=0)}}
    async def search(self, query, limit):
        with contextlib.suppress(Exception):
            {client}
        return Results([Hit(url="https://a.example/", title="Alpha 1")])
""",
    )
    flags = (suite.dataset(companies(1)), "--vendors", "rogue", "-m", "search_only", "--trials", "1")
    suite.pytest(*flags, *LIVE, env=world.env)
    sent = len(server.seen)

    result = suite.pytest()

    assert result.ret == 1
    assert "tried to reach 127.0.0.1 with a client of its own" in result.out
    assert len(server.seen) == sent


def test_any_id_has_a_short_distinct_portable_path_inside_the_run(suite, world):
    ids = ["a/b", "a_b", "A_B", "..", "CON", "x" * 400, "x" * 401, "../../out", "né\u0301", "a\\b"]
    flag = suite.dataset(companies(ids, slug="../My Set"))

    assert suite.pytest(flag, *ONCE, *LIVE, env=world.env).ret == 0

    assert sorted(trial["case"]["case_key"] for trial in suite.trials("exa_auto")) == sorted(ids)
    paths = [path.relative_to(suite.path / "cassettes" / "main") for path in suite.cassettes()]
    assert len({str(path).lower() for path in paths}) == len(ids)
    for path in paths:
        assert (len(path.parts), len(str(path)) < 120, str(path).isascii()) == (4, True, True)
        assert path.name.split(".")[0].upper() != "CON"
    assert suite.pytest().ret == 0


def test_an_error_fails_live_and_is_expected_in_replay(suite, world):
    answer = world.exa
    world.exa = lambda seen: Send({"error": "no"}, 400) if seen.json["query"].endswith("1") else answer(seen)

    live = suite.pytest(suite.dataset(), *ONCE, *LIVE, env=world.env)
    replay = suite.pytest("-rx", "-m", "companies")

    assert (live.ret, replay.ret) == (1, 0)
    assert "no search succeeded: HTTP 400 no" in live.out
    assert "1 xfailed" in replay.out
    row = suite.rows()["exa_auto"]
    assert (row["errors"], row["cases"], row["metrics"]["f1"]["mean"]) == (1, 2, 0.5)


def test_a_replay_of_nothing_but_errors_fails(suite, world):
    world.exa = lambda seen: Send({"error": "no"}, 400)
    suite.pytest(suite.dataset(), *ONCE, *LIVE, env=world.env)

    result = suite.pytest()

    assert (result.ret, "Nothing was measured" in result.out) == (1, True)


def test_the_oracle_catches_a_bug_that_makes_every_score_0(recorded, monkeypatch):
    monkeypatch.setattr("searchbench.benchmarks.builtin.companies._match", lambda *_: None)

    result = recorded.pytest()

    assert result.ret == 1
    assert "control_oracle scored 0.000 and must score 1" in " ".join(result.out.split())


def test_the_model_is_never_shown_gold_or_the_vendor(suite, world):
    world.exa = world.tavily = lambda seen: {"results": []}
    suite.pytest(suite.dataset(), "--vendors", "exa_auto,tavily_basic", "--trials", "1", *LIVE, env=world.env)

    sent = b"".join(seen.body for seen in world.seen("model")).lower()
    assert b"widget" in sent
    assert not any(word in sent for word in (b"alpha", b"beta", b"exa_", b'"exa', b"tavily", b"oracle"))


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("live", [(), LIVE])
def test_a_damaged_cassette_is_named_and_is_never_paid_for_unasked(recorded, world, live):
    halve(recorded.cassettes()[0])
    before, calls = snapshot(recorded), len(world.seen())

    result = recorded.pytest(*live, env=world.env)

    assert result.ret == 1
    assert (
        "The cassette cassettes/main/mine/search_only/exa_auto/q1-t1 is damaged: it is cut off" in result.out
    )
    assert (snapshot(recorded), len(world.seen())) == (before, calls)
    assert recorded.rows()["exa_auto"]["rank"] is None or recorded.board()["partial"]


def wrong_hash(suite):
    document = json.loads((suite.path / "mine.json").read_text())
    document["cases"][0]["gold"].pop()
    suite.write("mine.json", document)


@pytest.mark.parametrize(
    ("spoil", "flags", "said"),
    [
        (wrong_hash, ("--dataset=mine.json", *LIVE), ["mine.json", "searchbench dataset freeze"]),
        (None, ("--vendors", "exa_atuo", *LIVE), ["exa_atuo", "exa_auto"]),
        (None, ("--vendors", "brave", *LIVE), ["brave needs BRAVE", ".env"]),
        (None, ("--vendors", "tavily_basic"), ["no recording of tavily_basic", "--execute"]),
        (None, ("--model", "gpt-5.5"), ["--model gpt-5.6-sol, not gpt-5.5"]),
        (None, ("--max-turns", "3", *LIVE), ["--max-turns 8, not 3", "another --run"]),
        (None, ("--question", "q9"), ["'q9'"]),
        (None, ("--run", "mian"), ["no run called mian"]),
        (None, ("--run", "../x"), ["cannot name a run"]),
        (None, ("--rerecord",), ["add --execute"]),
        (None, ("--dataset=absent.csv", *LIVE), ["absent.csv"]),
        (
            lambda suite: halve(suite.path / "cassettes/main/manifest.json"),
            LIVE,
            ["manifest.json is damaged"],
        ),
        (
            lambda suite: suite.settings("[tool.searchbench.rows.exa_auto]\noptions = {type = 'fast'}"),
            LIVE,
            ['recorded exa_auto with options.type "auto", not "fast"', "--rerecord"],
        ),
    ],
)
def test_a_mistake_gets_one_sentence_and_nothing_is_lost_or_spent(recorded, world, spoil, flags, said):
    if spoil:
        spoil(recorded)
    before, calls = snapshot(recorded), len(world.seen())

    result = recorded.pytest(*flags, "-q", env=world.env)

    assert result.ret == 4, result
    lines = [line for line in result.out.splitlines() if line.strip() and "no tests ran" not in line]
    assert len(lines) == 1, result
    assert all(part in lines[0] for part in said), result
    assert (snapshot(recorded), len(world.seen())) == (before, calls)


def test_a_changed_row_may_be_recorded_again_whole_but_not_in_part(recorded, world):
    recorded.settings("[tool.searchbench.rows.exa_auto]\noptions = {type = 'fast'}")
    flags = ("--vendors", "exa_auto", "--rerecord", *LIVE)

    assert recorded.pytest(*flags, "--question", "q1", env=world.env).ret == 4
    assert recorded.pytest(*flags, env=world.env).ret == 0

    assert [seen.json["type"] for seen in world.seen("exa")] == ["auto", "auto", "fast", "fast"]
    assert recorded.pytest().ret == 0


def test_a_run_replays_in_another_suite(recorded):
    before = recorded.rows()
    (recorded.path / "cassettes" / "main").rename(recorded.path / "cassettes" / "theirs")
    shutil.rmtree(recorded.path / "reports")
    (recorded.path / "pyproject.toml").unlink()

    assert recorded.pytest("--run", "theirs").ret == 0
    assert recorded.rows(run="theirs") == before
