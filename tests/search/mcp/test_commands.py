"""A server that is a command, and all that can go wrong with one."""

import asyncio
import json
import signal
import time

import pytest
from support.mcp_rows import scripted, still_running, stored, table, words_in
from support.world import LIVE
from typer.testing import CliRunner

from searchbench.cli import app
from searchbench.errors import Unfinished

KEY = "made-up-key-for-the-server"
TYPED = "a1b2c3d4e5f60718293a4b5c"


def providers():
    return CliRunner().invoke(app, ["providers"], catch_exceptions=False).stdout


def facts(suite, *questions):
    suite.write("facts.csv", "question,answer\n" + "".join(f"{text},deep\n" for text in questions))
    return "--dataset=facts.csv", "-m", "retrieval", "--no-controls"


@pytest.mark.parametrize(
    ("query", "cause", "error", "attempts"),
    [
        ("die", "transient", "the server exited with status 1: cannot go on with REDACTED", 2),
        ("hang", "transient", "timed out after 0.5 s", 2),
        ("flood", "changed_schema", "the server wrote more than 32 MB of output", 1),
    ],
)
async def test_a_failure_ends_only_its_call_and_leaves_no_process(
    connect, tmp_path, query, cause, error, attempts
):
    settings = table("ours", scripted("${OURS_KEY}"), "timeout = 0.5" if query == "hang" else "")
    async with connect(settings, OURS_KEY=KEY) as adapter:
        failed = await adapter.search(query)
        assert still_running(tmp_path) == []
        assert (await adapter.search("ping")).hits[0].title == "ping"
    assert (failed.cause, failed.error, len(failed.calls[0].exchange.attempts)) == (cause, error, attempts)


async def test_calls_beside_a_crash_are_not_disturbed(connect):
    async with connect(table("ours", scripted())) as adapter:
        await adapter.search("first")
        *others, failed = await asyncio.gather(*map(adapter.search, ["slow 1", "slow 2", "slow 3", "die"]))
    assert [(each.hits[0].title, len(each.calls[0].exchange.attempts)) for each in others] == [
        (f"slow {n}", 1) for n in (1, 2, 3)
    ]
    assert failed.cause == "transient"


async def test_a_server_that_cannot_run_twice_gets_all_the_calls(connect):
    async with connect(table("ours", scripted("--alone"))) as adapter:
        searches = await asyncio.gather(*map(adapter.search, ["first", "slow", *"abcde"]))
    assert [search.error for search in searches] == [None] * 7


async def test_an_error_about_a_notification_answers_no_request(connect):
    async with connect(table("ours", scripted("--strict"))) as adapter:
        assert (await adapter.search("a")).hits


async def test_a_url_of_any_scheme_is_passed_on_and_hidden(connect):
    settings = table("ours", scripted("${DATABASE_URL}"))
    async with connect(settings, DATABASE_URL="postgresql://me:made-up@localhost/pages") as adapter:
        search = await adapter.search("a")
    assert "REDACTED" in search.hits[0].snippet


async def test_starting_is_outside_a_calls_time(connect):
    slow_start = ["sh", "-c", 'sleep 1.2; exec "$@"', "sh", *scripted()]
    async with connect(table("ours", slow_start, "timeout = 1")) as adapter:
        search = await adapter.search("a")
    assert (search.error, len(search.calls[0].exchange.attempts)) == (None, 1)


@pytest.mark.parametrize(
    ("settings", "query", "message"),
    [
        (table("ours", scripted("--broken")), "a", r"could not start its server .*status 1: no index here"),
        (table("ours", ["./pyproject.toml"]), "a", r"could not start ./pyproject.toml \(Permission denied"),
        (
            table("ours", ["sh", "-c", 'echo "No $0 here" >&2', "https://me:pw@a.example/ZqxKwPmVtRbY/mcp"]),
            "a",
            r"status 0: No https://a.example here\)",
        ),
        (table("ours", scripted(), tool="find"), "a", "names the tool find, but its server has search;"),
        (table("ours", scripted(), 'fetch_tool = "read"'), "a", "names the tool read"),
        (
            table("ours", scripted(), "options = { dept = 1 }"),
            "a",
            "option `dept`, but search takes query and depth",
        ),
        (
            table("ours", scripted()),
            "say Invalid_API_key",
            r"refused the key \(the server said: Error: Invalid API",
        ),
        (table("ours", scripted()), "say Insufficient_credits", "is out of credit"),
        (table("ours", scripted()), "say connect_ECONNREFUSED", "cannot be reached"),
    ],
    ids=range(9),
)
async def test_what_the_user_must_fix_is_not_recorded(connect, tmp_path, settings, query, message):
    with pytest.raises(Unfinished, match=f"^ours .*{message}"):
        async with connect(settings) as adapter:
            await adapter.search(query)
    assert b"tools/call" not in b"".join(path.read_bytes() for path in tmp_path.glob("run0/*"))


def test_a_sweep_is_planned_checked_recorded_in_parts_and_replayed_without_its_keys(suite):
    more = 'env = { A_KEY = "${OURS_KEY}" }\nsweep = { depth = ["deep", "shallow"] }'
    suite.settings(table("ours", scripted(TYPED, "--token=${OURS_TOKEN}"), more))
    env = {"OURS_KEY": KEY, "OURS_TOKEN": "made-up/token", "OTHER_KEY": "another-vendors-key"}
    flags = (*facts(suite, "one", "two", "three", "say no_good"), "-m", "retrieval and ours")

    assert "OURS_TOKEN is not set, OURS_KEY is not set" in providers()
    plan = suite.pytest(*flags, "--plan")
    assert (plan.ret, "ours_shallow" in plan.out, (suite.path / "pids").exists()) == (0, True, False), plan
    checked = suite.pytest("-m", "contract and ours", "--execute", env=env)
    assert "2 adapters were checked live" in checked.out
    part = suite.pytest(*flags, "-k", "q02", "--execute", env=env)
    rest = suite.pytest(*flags, "--execute", "-n2", env=env)

    assert (part.ret, rest.ret) == (0, 1), rest
    assert "the server said: Error: no good!" in rest.out
    assert still_running(suite.path) == []
    assert words_in(suite.path / "calls").count("two") == 2
    assert "deep REDACTED --token=REDACTED A_KEY=REDACTED" in (files := stored(suite))
    for secret in (*env.values(), TYPED, "OTHER_KEY", "scripted.py"):
        assert secret not in files + checked.out + part.out + rest.out

    started, board = words_in(suite.path / "pids"), suite.leaderboard()
    assert suite.pytest().ret == 0
    assert "2 adapters were checked offline" in suite.pytest("-m", "contract and ours").out
    assert (words_in(suite.path / "pids"), suite.leaderboard()) == (started, board)

    suite.settings(table("ours", scripted(), more))
    assert "recorded ours_deep with mcp.server" in suite.pytest(*flags, "--execute", env=env).out


def test_a_command_in_a_manifest_is_never_started(suite):
    suite.settings(table("ours", scripted()))
    flags = (*facts(suite, "one"), "--vendors=ours")
    assert suite.pytest(*flags, *LIVE).ret == 0
    manifest = json.loads((path := suite.path / "cassettes" / "main" / "manifest.json").read_bytes())
    manifest["rows"]["ours"]["mcp"]["command"] = ["touch", "started"]
    path.write_text(json.dumps(manifest))

    assert suite.pytest(*flags, *LIVE, "--rerecord").ret == 0
    path.write_text(json.dumps(manifest))
    suite.settings("")
    suite.pytest(*flags, *LIVE, "--rerecord")

    assert (words_in(suite.path / "calls"), (suite.path / "started").exists()) == (["one"] * 2, False)


def test_a_program_that_is_not_installed_is_found_before_anything_is_spent(suite, world):
    suite.settings(table("ours", ["no-such-program", "serve"]))

    result = suite.pytest(*facts(suite, "one"), "--vendors=ours,exa_auto", *LIVE, env=world.env)

    assert (result.ret, world.seen(), suite.cassettes()) == (4, [], [])
    assert "ours runs no-such-program, which is not installed" in result.out
    assert "no-such-program is not installed" in providers()


@pytest.mark.parametrize(("number", "flags"), [(signal.SIGINT, ()), (signal.SIGTERM, ("--concurrency=1",))])
def test_an_interrupted_run_leaves_no_process(suite, forker, number, flags):
    suite.settings(table("ours", scripted()))
    forker.start(*facts(suite, "hang 1", "hang 2"), "--vendors=ours", *LIVE, *flags, env={})
    while not words_in(suite.path / "calls"):
        assert forker.wait(0) is None, forker.output
        time.sleep(0.05)

    forker.signal(number)

    assert forker.wait() == 2, forker.output
    assert (still_running(suite.path), suite.cassettes()) == ([], [])
    assert "Traceback" not in forker.output
