"""Why a row is unfinished. Chromium starts after the sessions, as both need the event loop."""

import shutil

from playwright.sync_api import expect
from support.server import Send


def test_a_refused_key_comes_first_even_after_a_replay_and_goes_when_the_row_runs(request, ranked, suite):
    ranked.rows(open="a3", locked=Send("invalid key", 401))
    ranked.run(*ranked.facts(3), ret=2)
    suite.pytest()
    shutil.copytree(suite.path / "reports" / "main", suite.path / "refused")
    ranked.rows(locked="a3")
    ranked.run()
    assert (suite.board("retrieval")["conclusion"]["state"], list(suite.path.rglob("main/stops.json"))) == (
        [],
        [],
    )
    page = request.getfixturevalue("reader").open(suite.path / "refused")
    expect(page.locator(".verdict > :first-child")).to_contain_text("locked refused the key (HTTP 401")
