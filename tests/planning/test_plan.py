"""`--plan`: the bill before it is run up."""

import re
import socket

import pytest
from support.world import message, responses, tool_call


@pytest.fixture
def plan(suite):
    def plan(*flags, env=None):
        result = suite.pytest(*flags, "--plan", env=env)
        assert result.ret == 0, result
        return re.sub(" +", " ", result.out)

    return plan


def amounts(out, row):
    """Expected and worst-case dollars."""
    found = re.search(rf"^{row} [\d, ]*\$([\d,.]+) \$([\d,.]+)", out, re.MULTILINE)
    return [float(amount.replace(",", "")) for amount in found.groups()]


def test_a_first_plan_needs_no_key_sends_nothing_and_writes_nothing(live, suite, plan, monkeypatch):
    dialled = []
    for owner, name in [(socket.socket, "connect"), (socket, "getaddrinfo")]:
        monkeypatch.setattr(owner, name, lambda *args, **kwargs: dialled.append(args))

    out = plan(*live.lookup(60, "lookup"), "--execute", "--confirm-paid", "-n", "2")

    assert dialled == []
    assert not any((suite.path / name).exists() for name in ("cassettes", "reports"))
    assert re.search(r"exa_auto 0 180 .* needs EXA_API_KEY", out)
    assert re.search(r"judges .* gpt-5.4-mini, on 480 cases", out)
    parts = [amounts(out, row)[0] for row in ("exa_auto", "tavily_basic", "judges")]
    assert amounts(out, "total")[0] == pytest.approx(sum(parts), abs=0.02)
    assert "facts, retrieval 60 1 $0.90 a gap of 0.19 in Hit@5 *" in out
    assert "OPENAI_API_KEY is needed for gpt-5.6-sol and gpt-5.4-mini" in out
    assert re.search(r"would be refused: give --max-spend \d+, or add --race .* fits with --sample \d+", out)
    assert "replace --plan with --execute --confirm-paid" in out


@pytest.mark.parametrize(
    ("flags", "rate", "expected"),
    [
        ((), 1000, "about 19 s, at worst 56 s"),  # 200 searches of 3 s, 32 at a time
        (("--concurrency", "1"), 1000, "about 10 min, at worst 30 min, with up to 1 case at a time"),
        (("--vendor-concurrency", "2"), 1000, "about 5 min"),
        ((), 0.5, "about 7 min"),
    ],
)
def test_the_time_follows_the_tightest_limit(live, suite, plan, flags, rate, expected):
    suite.settings(f"[tool.searchbench.rows.exa_auto]\nrequests_per_second = {rate}")

    assert expected in plan(*live.lookup(200, rows="exa_auto"), *flags)


def test_once_a_run_has_recordings_the_plan_is_made_from_them(live, world, plan):
    flags = live.companies(12)
    live.run(*flags, "--query-limit", "2")
    before = world.bill

    out = plan(*flags, env=world.env)

    assert re.search(r"exa_auto 2 10 \$0.25 \S+ expected from its recordings", out)
    assert "$0.32 goes to the agent's model, gpt-5.6-sol, and $0.17 to the providers" in out
    assert "cap is $10.00, of which $0.10 is spent" in out
    live.run(*flags)
    assert amounts(out, "total")[0] == pytest.approx(world.bill - before)
    assert "All of it is recorded" in plan(*flags, env=world.env)
    assert "total 0 48 $0.59" in plan(*flags, "--rerecord", env=world.env)


def test_the_worst_case_bounds_an_agent_that_uses_up_every_budget(live, world, plan):
    def greedy(seen):
        items = seen.json["input"]
        turn = sum(item.get("type") == "reasoning" for item in items)
        output = [message({"companies": []})]
        if "tools" in seen.json:
            output = [tool_call("web_search", f"s{turn}{n}", query=f"q {turn} {n}") for n in range(3)]
            output += [tool_call("web_fetch", f"f{turn}{n}", url=url(n)) for n in range(3)]
        tokens = (len(seen.body) // 3 + 6000 * turn, 6000)
        return responses({"type": "reasoning"}, *output, tokens=tokens)

    def url(n):
        return f"https://news.example/{'long-path/' * 12}{n}"

    def wordy(seen):
        if seen.path == "/extract":
            return {"results": [{"url": url(0), "raw_content": "word " * 9000}]}
        return {
            "results": [{"url": url(n), "title": "T" * 120, "content": "word " * 2000} for n in range(20)]
        }

    world.model, world.tavily = greedy, wordy
    dataset, row, *_ = live.companies(1, rows="tavily_basic")
    flags = (dataset, row, "--trials=1", "--max-spend=100")
    _, worst = amounts(plan(*flags), "total")

    live.run(*flags)

    assert len(world.seen("tavily")) == 14 + 14 + 12
    assert 0.9 * worst < live.spent() <= worst


def test_a_row_with_no_price_is_not_passed_off_as_free(live, suite, plan):
    suite.settings('[tool.searchbench.rows.ours]\nurl = "http://127.0.0.1:9/search"')

    assert re.search(r"ours 0 2 .* its own price is unknown", plan(*live.lookup(rows="ours")))
