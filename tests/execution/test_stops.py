"""A key, a balance or a broken row stops that row, and is never scored as a poor answer."""

import socket

import pytest
from support.server import Send

VENDORS = {
    "serper": ("SERPER_API_KEY", 400, {"message": "Not enough credits"}, "is out of credit (HTTP 400"),
    "brave": (
        "BRAVE_SEARCH_API_KEY",
        429,
        {"error": {"code": "QUOTA_LIMITED"}},
        "is out of credit (HTTP 429",
    ),
    "perplexity": (
        "PERPLEXITY_API_KEY",
        401,
        {"error": {"type": "insufficient_quota"}},
        "is out of credit (HTTP 401",
    ),
    "firecrawl": (
        "FIRECRAWL_API_KEY",
        401,
        {"error": "no"},
        "refused the key (HTTP 401 no); check FIRECRAWL_",
    ),
}


def test_a_bad_key_or_no_credit_stops_that_row_at_its_first_call_and_the_others_go_on(live, suite, serve):
    servers, env = {}, {}
    for row, (variable, status, body, _) in VENDORS.items():
        servers[row] = serve(lambda seen, reply=Send(body, status, delay=0.2): reply)  # noqa: B008
        env |= {variable: f"made-up-{row}-key-123", f"{row.upper()}_BASE_URL": servers[row].url}

    out = live.run(*live.lookup(5, rows=f"exa_auto,{','.join(VENDORS)}"), env=env, ret=2)

    for row, (*_, reason) in VENDORS.items():
        assert f"Unfinished, 5 cases: {row} {reason}" in out
        assert (len(servers[row].seen), suite.trials(row)) == (1, [])
        assert suite.rows("retrieval")[row]["rank"] is None
    assert live.scores("mrr", "retrieval")["exa_auto"] == (0.5, 5, 0)
    assert live.spent() == pytest.approx(5 * 0.009)


@pytest.mark.parametrize(
    ("status", "error", "reason"),
    [
        (429, {"code": "insufficient_quota"}, "is out of credit"),
        (400, {"code": "billing_hard_limit_reached"}, "is out of credit"),
        (400, {"message": "Your credit balance is too low to access the API."}, "is out of credit"),
        (401, {"code": "invalid_api_key"}, "refused the key"),
    ],
)
def test_the_models_key_or_balance_stops_only_the_cases_that_need_it(
    live, suite, world, status, error, reason
):
    world.model = lambda seen: Send({"error": error}, status)

    out = live.run(*live.lookup(2, "search_only or retrieval"), "--concurrency", "1", ret=2)

    assert f"Unfinished, 8 cases: OpenAI {reason}" in out
    assert len(world.seen("model")) == 1
    assert [trial["research_mode"] for trial in suite.trials("exa_auto")] == ["retrieval"] * 2


def test_after_a_top_up_the_models_turns_that_were_paid_for_are_not_repeated(live, world):
    working, world.tavily = world.tavily, lambda seen: Send({}, 432)
    flags = live.companies(3)
    live.run(*flags, ret=2)
    world.tavily = working

    live.run(*flags)

    assert live.scores()["tavily_basic"] == (0.5, 3, 0)
    assert live.sealed() == live.served


def test_being_offline_is_not_the_vendors_failure(live, suite, world, monkeypatch, no_backoff):
    def no_names(*args, **kwargs):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    monkeypatch.setattr(socket, "getaddrinfo", no_names)
    by_name = {"TAVILY_BASE_URL": world.env["TAVILY_BASE_URL"].replace("127.0.0.1", "localhost")}

    out = live.run(*live.lookup(3, rows="tavily_basic"), env=by_name, ret=2)

    assert "Unfinished, 3 cases: tavily_basic cannot be reached" in out
    assert (suite.trials("tavily_basic"), live.spent()) == ([], 0)


def test_three_failed_cases_stop_a_row_and_retry_errors_keeps_their_count(live, suite, world):
    working, world.tavily = world.tavily, lambda seen: Send({"error": "no"}, 400)
    flags = (*live.companies(5), "--concurrency", "1", "--max-spend=1000")

    out = live.run(*flags, ret=1)

    assert "Unfinished, 2 cases: tavily_basic was stopped after 3 failed cases in a row" in out
    assert (len(world.seen("tavily")), live.scores()["exa_auto"]) == (3, (1, 5, 0))
    live.run(*flags, "--retry-errors", "--query-limit", "1", ret=1)
    world.tavily, turns = working, len(world.seen("model"))

    live.run(*flags, "--retry-errors")

    assert live.scores()["tavily_basic"] == (0.5, 5, 0)
    assert [trial["failures"] for trial in suite.trials("tavily_basic")] == [2, 1, 1, 0, 0]
    # The first turns of the failed cases were good, and were kept.
    assert (len(world.seen("model")) - turns, len(world.seen("exa"))) == (3 + 2 * 2, 5)
    assert live.journals() == []
