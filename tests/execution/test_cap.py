"""Nothing is paid for without consent, and the servers' own bill never passes the cap."""

import re

import pytest
from support.server import Send
from support.world import LIVE

from searchbench.errors import UsageError
from searchbench.fetcher import Fetcher


def test_the_cap_buys_a_fair_partial_board_across_workers_and_a_higher_cap_finishes_it(live, suite, world):
    world.tokens, world.searches, world.delay = (1000, 1000), 2, 0.05
    flags = (*live.companies(12, trials=3), "-n", "2", "--concurrency", "32", "--max-spend", "5")

    result = suite.process(*flags, *LIVE, env=world.env)

    assert result.ret == 2, result
    assert 4 < world.bill <= 5
    assert live.spent() == pytest.approx(world.bill)
    assert "has reached its cap of $5.00" in result.out
    board, scores = suite.board(), live.scores()
    print(f"bill ${world.bill:.3f}, {board['questions']} whole questions")
    assert board["partial"]
    assert board["questions"] >= 5  # $5 would buy 6 and three quarters
    cases = 3 * board["questions"]
    assert (scores["exa_auto"], scores["tavily_basic"]) == ((1, cases, 0), (0.5, cases, 0))

    live.run("--max-spend", "20")  # the run knows what it was asked

    assert not suite.board()["partial"]
    assert live.scores()["tavily_basic"] == (0.5, 36, 0)
    assert len(world.seen()) == len(live.sealed()) == 72 * 5
    assert live.spent() == pytest.approx(world.bill)


def test_the_cap_covers_all_of_a_runs_sessions(live, world):
    flags = (*live.lookup(10), "--max-spend", "0.055")
    live.run(*flags, ret=2)
    assert 0.046 < world.bill <= 0.055
    calls = len(world.seen())

    assert f"spent ${world.bill:.3f} of" in live.run(*flags, ret=2)
    assert len(world.seen()) == calls


def test_a_cap_too_small_for_one_call_says_what_the_call_may_cost(live, world):
    out = live.run(*live.companies(), "--max-spend", "0.1", ret=2)

    assert "no room for a call that may cost $0.19" in out
    assert world.seen() == []


def test_judges_count_in_the_cap_and_have_a_line_of_their_own(live, suite, world):
    suite.settings("[tool.searchbench.prices.dear]\ninput = 0\noutput = 1000")  # $0.02, and $4 at worst
    flags = (*live.lookup(4, "search_only", "exa_auto"), "--judge", "dear", "--no-controls")

    out = live.run(*flags, "--max-spend", "1", ret=2)

    assert re.search(r"judges +\$0.80 +\$32.00 +dear, on 4 cases", out)
    assert not any(seen.path.endswith("/completions") for seen in world.seen())
    live.run(*flags, "--max-spend", "5")
    assert live.spent() == pytest.approx(4 * (0.025 + 0.02))
    assert live.sealed() == live.served


def test_the_cap_trips_on_a_model_that_was_priced_as_free_but_sends_a_bill(live, suite, world):
    suite.settings("[tool.searchbench.prices.gratis]\ninput = 0\noutput = 0")
    working = world.model
    world.model = lambda seen: working(seen) | {"usage": {"cost": 0.3}}

    live.run(*live.companies(5), "--model", "gratis", "--max-spend", "1", "--concurrency", "1", ret=2)

    assert len(world.seen("model")) == 3


def test_a_call_that_timed_out_counts_at_its_worst_case(live, suite, world, no_backoff):
    suite.settings("[tool.searchbench.rows.tavily_basic]\ntimeout = 0.3")
    world.tavily = lambda seen: Send({}, delay=30)

    out = live.run(*live.lookup(1, rows="tavily_basic"), ret=1)

    assert live.spent() == pytest.approx(4 * 0.008)
    assert "$0.032 is the worst case of calls that were cut off" in out


@pytest.mark.parametrize("flag", ["--model", "--judge"])
def test_a_model_with_no_price_is_refused_until_it_has_one(live, suite, world, flag):
    flags = (*live.lookup(1, "search_only", "exa_auto"), flag, "home-made")

    assert "home-made has no known price" in live.run(*flags, "--max-spend", "5", ret=4)
    assert (world.seen(), live.folder.exists()) == ([], False)

    suite.settings('[tool.searchbench.prices]\n"home-made" = { input = 1.0, output = 4.0 }')
    live.run(*flags)


def test_paid_calls_need_confirm_paid(live, suite, world):
    result = suite.pytest(*live.lookup(), "--execute", "--max-spend", "5", env=world.env)

    assert result.ret == 4
    assert "expected to cost $0.030; add --confirm-paid" in result.out
    assert (world.seen(), live.folder.exists()) == ([], False)


def test_the_default_cap_refuses_a_larger_run_and_what_it_names_does_fit(live, suite, world):
    suite.settings("[tool.searchbench.rows.tavily_basic]\nsearch_usd = 1.5")
    flags = live.lookup(10, rows="tavily_basic")
    live.run(*flags, "--query-limit", "2")

    out = live.run(*flags, ret=4)

    assert (
        "expected to cost $12.00 on top of the $3.00 that the run has spent, over the default cap of $10.00; "
        "give --max-spend 19, or run what fits with --sample "
    ) in out
    assert len(world.seen()) == 2
    live.run(*flags, "--sample", re.search(r"--sample (\d+)", out)[1])
    assert live.spent() == 9


def test_execute_on_a_finished_run_says_that_it_made_no_call(live, suite, world):
    live.run(*live.lookup())

    result = suite.pytest("--execute", env=world.env)

    assert (result.ret, len(world.seen())) == (0, 4), result
    assert re.search(r"This made no call: .* --rerecord .* --run \d{4}-\d\d-\d\d", result.out)


def test_a_run_that_needs_chromium_starts_it_before_paying(live, suite, world, monkeypatch):
    async def missing(self):
        raise UsageError("Chromium did not start.")

    monkeypatch.setattr(Fetcher, "start_browser", missing)
    url = world.servers["tavily"].url
    suite.settings(f'[tool.searchbench.rows.ours]\nurl = "{url}"\nfields = {{ snippet = "content" }}')
    flags = live.lookup(1, "search_and_fetch", "ours")

    assert "Chromium did not start" in live.run(*flags, ret=4)
    assert world.seen() == []
    live.run(*flags, "--max-fetches", "0")
