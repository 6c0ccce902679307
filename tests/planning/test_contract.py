"""`pytest -m contract`: offline for every row, and live on loopback."""

import pytest
from support.manual import example
from support.server import Send
from support.vendors import ROWS, documented, keep_to_loopback
from support.world import LIVE

CONTRACT = ("-m", "contract")
HIT = {"url": "https://a.example/", "snippet": "A."}


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    yield from keep_to_loopback(monkeypatch)


@pytest.fixture
def world(world):
    """Exa and Tavily reply as they are documented to, and the model's key is not set."""
    world.exa = lambda seen: documented("exa_auto", seen.path != "/search")
    world.tavily = lambda seen: documented("tavily_basic", seen.path != "/search")
    del world.env["OPENAI_API_KEY"]
    return world


def files(suite):
    return {path: path.read_bytes() for path in suite.path.glob("[cr]*/main/**/*") if path.is_file()}


def test_offline_checks_every_row_and_says_that_nothing_was_scored(suite, world):
    suite.settings('[tool.searchbench.rows.exa_auto]\noptions = { category = "news" }')

    result = suite.pytest(*CONTRACT, "-v", env=world.env)

    assert result.ret == 0, result
    assert all(f"test_contract[{key}] PASSED" in result.out for key in ROWS)
    assert f"{len(ROWS)} adapters were checked offline" in result.out
    assert "nothing was scored" in result.out
    assert (world.seen(), list(suite.path.glob("cassettes")), list(suite.path.glob("reports"))) == (
        [],
        [],
        [],
    )


@pytest.mark.parametrize(("flag", "status"), [("--execute", 4), ("--plan", 0)])
def test_live_is_priced_first_and_needs_consent(suite, world, flag, status):
    result = suite.pytest(*CONTRACT, "--vendors=exa_auto", flag, env=world.env)

    assert (result.ret, world.seen()) == (status, [])
    assert "$0.008" in result.out
    assert "--confirm-paid" in result.out


@pytest.mark.parametrize("workers", [(), ("-n", "1")])
def test_live_is_one_search_and_one_fetch_a_row_each_time(suite, world, workers):
    command = (*CONTRACT, "--vendors=exa_auto,tavily_basic", *LIVE)
    suite.pytest(*command, env=world.env)

    result = suite.pytest(*command, *workers, env=world.env)

    assert result.ret == 0, result
    assert [seen.path for seen in world.seen()] == ["/search", "/contents"] * 2 + ["/search", "/extract"] * 2
    assert "2 adapters were checked live; nothing was scored." in result.out


def test_live_takes_only_the_rows_whose_keys_are_set(suite, world):
    del world.env["EXA_API_KEY"]
    world.tavily = lambda seen: (
        documented("tavily_answer") if seen.path == "/search" else documented("tavily_basic", 1)
    )

    result = suite.pytest(*CONTRACT, *LIVE, env=world.env)

    assert "3 adapters were checked live" in result.out, result
    assert world.seen("exa", "model") == []


@pytest.mark.parametrize(("cap", "status"), [("10", 0), ("0.001", 2)])
def test_live_leaves_a_users_run_as_it_was(suite, world, cap, status):
    flags = ("--vendors=exa_auto", "--model=baseline", "--trials=1", "-m", "search_only")
    assert suite.pytest(suite.dataset(), *flags, *LIVE, env=world.env).ret == 0
    before = files(suite)

    result = suite.pytest(*CONTRACT, "--vendors=exa_auto", f"--max-spend={cap}", *LIVE, env=world.env)

    assert result.ret == status, result
    assert files(suite) == before != {}


@pytest.mark.parametrize(
    ("reply", "status", "said"),
    [
        ({"items": []}, 1, "the reply has an unexpected shape"),
        ({"results": []}, 1, "nothing was found"),
        ({"results": [{"url": "https://a.example/"}]}, 1, "no hit has a snippet"),
        (Send({"error": "Invalid key"}, 401), 2, "check EXA_API_KEY"),
    ],
)
def test_a_row_that_does_not_work_fails_and_the_others_are_checked(suite, world, reply, status, said):
    world.exa = lambda seen: reply

    result = suite.pytest(*CONTRACT, "--vendors=exa_auto,tavily_basic", *LIVE, env=world.env)

    assert result.ret == status, result
    assert said in result.out
    assert "1 adapter was checked live" in result.out


def test_a_row_of_ones_own_is_skipped_until_its_live_check_and_then_replays_that(suite, serve):
    server = serve(lambda seen: {"results": [HIT]})
    suite.settings(
        f'[tool.searchbench.rows.ours]\nurl = "{server.url}"\nsample_query = "leave"\nsearch_usd = 0'
    )

    before = suite.pytest(*CONTRACT, "-k", "ours", "-rs")
    live = suite.pytest(*CONTRACT, "-k", "ours", "--execute")
    after = suite.pytest(*CONTRACT, "-k", "ours")

    assert "ours has no recorded contract" in before.out
    assert (live.ret, after.ret) == (0, 0)
    assert "1 passed" in after.out
    assert [seen.json for seen in server.seen] == [{"query": "leave"}]


def test_a_file_that_replaces_a_built_in_is_not_held_to_its_documented_replies(suite):
    suite.write("providers/exa.py", example("own-search.md", "python", "class Acme").replace("acme_", "exa_"))

    result = suite.pytest(*CONTRACT, "-k", "exa_deep", "-rs")

    assert result.ret == 0, result
    assert "exa_deep has no recorded contract" in result.out
