"""Record on loopback servers, then replay with nothing but the run's folder."""

import shutil
import xml.etree.ElementTree as ET

import pytest
from support.world import EXA_USD, LIVE, TAVILY_USD, TURN_USD

BOTH = ("--vendors", "exa_auto,tavily_basic,no_search", "-m", "search_only")


def test_scores_and_dollars_are_those_worked_out_by_hand(suite, world):
    result = suite.pytest(suite.dataset(), *BOTH, *LIVE, env=world.env)

    assert result.ret == 0, result
    rows = suite.rows()
    f1 = {key: row["metrics"]["f1"]["mean"] for key, row in rows.items()}
    assert f1 == {"exa_auto": 1, "tavily_basic": 0.5, "no_search": 0, "control_oracle": 1, "control_null": 0}
    assert [rows[key]["rank"] for key in f1 if key.startswith("control")] == [None, None]
    assert (rows["exa_auto"]["rank"], rows["exa_auto"]["cases"]) == (1, 6)
    assert rows["exa_auto"]["median_cost_usd"] == pytest.approx(2 * TURN_USD + EXA_USD)
    assert rows["tavily_basic"]["median_cost_usd"] == pytest.approx(2 * TURN_USD + TAVILY_USD)
    assert world.bill == pytest.approx(6 * (5 * TURN_USD + EXA_USD + TAVILY_USD))
    assert f"has spent ${world.bill:.2f} of its $10.00 cap" in result.out


@pytest.mark.parametrize("workers", [(), ("-n", "2")])
def test_replay_needs_no_server_key_dataset_or_flag(suite, world, workers):
    world.delay = 0.01
    assert suite.pytest(suite.dataset(), *BOTH, *LIVE, env=world.env).ret == 0
    live, trials, calls = suite.leaderboard(), suite.trials(), len(world.seen())
    (suite.path / "mine.json").unlink()
    shutil.rmtree(suite.path / "reports")

    result = suite.process(*workers, "--junitxml=junit.xml")

    assert result.ret == 0, result
    assert suite.leaderboard() == live
    assert suite.trials() == trials
    assert suite.rows()["exa_auto"]["median_seconds"] >= 0.03
    assert len(world.seen()) == calls
    names = [case.get("name") for case in ET.parse(suite.path / "junit.xml").iter("testcase")]
    assert "test_companies[exa_auto-search_only-d1-q02-t3]" in names
