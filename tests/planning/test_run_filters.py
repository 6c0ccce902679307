"""A run's filters, from the flags to the requests, the manifest and the board."""

import json
import re
import shutil

import pytest
from support.server import Send
from support.vendors import KEY, changed, documented
from support.world import LIVE

PROVIDER = """
from searchbench import Hit, Provider, Results, Row

class Acme(Provider):
    base_url = "{url}"
    takes_filters = {takes}
    rows = {{"acme": Row(search_usd=0)}}

    async def search(self, query, limit):
        sent = self.filters.model_dump(mode="json", exclude_defaults=True, exclude={{"top_k"}})
        reply = await self.post("/", {{"query": query, "limit": limit, "on": str(self.run_date), **sent}})
        return Results([Hit(**hit) for hit in reply["results"]])
"""
HITS = [
    {"url": "https://a.org/1", "title": "Alpha 1", "snippet": "Alpha 1", "date": "3 hours ago"},
    {"url": "https://nota.org/2", "title": "Beta 1", "snippet": "Beta 1"},
    {"url": "https://a.org/3", "title": "Beta 2", "snippet": "Beta 2", "date": "Jan 5, 2001"},
]
FILTERS = ("--include-domain", "https://www.A.org/", "--after=2025-01-01", "--country=de", "--top-k=2")
LOOKUP = ("--dataset=facts.csv", "--vendors=acme", "-m", "retrieval")


@pytest.fixture
def acme(suite, serve):
    def takes(*names):
        suite.write("providers/acme.py", PROVIDER.format(url=server.url, takes=names))

    server = serve(lambda seen: Send({}, 400) if seen.json.get("country") == "AQ" else {"results": HITS})
    server.takes = takes
    takes("include_domains", "after")
    suite.write("facts.csv", "question,answer\nWho makes widget 1,Beta 1\nWho makes widget 2,Beta 2\n")
    return server


def manifest(suite, run="main"):
    return json.loads((suite.path / "cassettes" / run / "manifest.json").read_bytes())


def test_filters_are_planned_sent_frozen_and_replayed(suite, acme):
    plan = suite.pytest(*LOOKUP, *FILTERS, "--plan")
    live = suite.pytest(*LOOKUP, *FILTERS, "--query-limit=1", *LIVE)
    acme.takes("include_domains", "after", "country")
    later = suite.pytest(*LOOKUP, "--country=DE", *LIVE)

    assert (plan.ret, live.ret, later.ret) == (0, 0, 0), (plan, live, later)
    for result in (plan, live, later):
        assert "acme cannot take --country (not supported)." in result.out
        assert "--include-domain a.org --after 2025-01-01 --country DE --top-k 2" in result.out
    sent = {"limit": 2, "on": manifest(suite)["created_at"][:10], "include_domains": ["a.org"]}
    assert [seen.json for seen in acme.seen] == [
        {"query": f"Who makes widget {n}", **sent, "after": "2025-01-01"} for n in (1, 2)
    ]
    board, rows = suite.board("retrieval"), suite.rows("retrieval")
    assert (rows["acme"]["outside_filter"], rows["acme"]["undated"]) == (0.5, 0.5)
    assert rows["acme"]["metrics"]["hit_at_5"]["mean"] == 0.5, (
        "the hit outside counts, and the third does not"
    )
    assert board["controls"]["status"] == "passed"

    shutil.rmtree(suite.path / "reports")
    assert suite.pytest("-m", "lookup").ret == 0
    assert suite.board("retrieval") == board

    for flags, refusal in [
        (["--country=FR"], "was recorded with --country DE, not with --country FR; drop the flag"),
        (["--language=de", *LIVE], "was recorded without --language, not with --language de"),
        ([*LOOKUP, "--query-limit=1", "--rerecord", *LIVE], "recorded acme without --country"),
        ([*LOOKUP, "--run=new", "--baseline=main", *LIVE], "a.org and this one without --include-domain"),
        ([*LOOKUP, "--run=new", "--after=2999-01-01", *LIVE], "is later than the run's first day"),
    ]:
        result = suite.pytest(*flags)
        assert (result.ret, refusal in result.out, len(acme.seen)) == (4, True, 2), result

    other = suite.pytest(*LOOKUP, *FILTERS, "--run=new", "--baseline=main", *LIVE)
    again = suite.pytest(*LOOKUP, "--rerecord", *LIVE)

    assert "did not take the same filters in both runs" in other.out
    assert (again.ret, [seen.json["country"] for seen in acme.seen[4:]]) == (0, ["DE", "DE"]), again
    assert "filters_not_taken" not in manifest(suite)


def test_filters_can_be_corrected_until_a_search_has_worked(suite, acme):
    acme.takes("country")

    refused = suite.pytest(*LOOKUP, "--country=AQ", "--language=de", *LIVE)
    corrected = suite.pytest(*LOOKUP, "--country=DE", *LIVE)

    assert (refused.ret, corrected.ret) == (1, 0), (refused, corrected)
    row = suite.rows("retrieval")["acme"]
    assert (row["cases"], row["errors"], row["filters_not_taken"]) == (2, 0, {})


def test_the_agent_is_filtered_and_the_contract_is_not(suite, acme, world):
    flags = (suite.dataset(), "--vendors=acme", "--trials=1", "-m", "search_only or contract")

    result = suite.pytest(*flags, *FILTERS, *LIVE, env=world.env)

    assert result.ret == 0, result
    sent = {("widget" in s.json["query"], s.json["limit"], "after" in s.json) for s in acme.seen}
    assert sent == {(True, 2, True), (False, 10, False)}
    assert (suite.board()["agent"]["max_hits"], suite.rows()["acme"]["outside_filter"]) == (2, 0.5)


def test_a_run_without_filters_stores_none(suite, acme):
    assert suite.pytest(*LOOKUP, *LIVE).ret == 0

    stored = json.dumps([manifest(suite), suite.trials()])
    assert [word for word in ('"filters', '"search_filters', '"ended_at') if word in stored] == []


def test_the_plan_and_the_cap_count_the_hits_after_the_tenth(suite, serve):
    reply = documented("parallel_turbo")
    server = serve(lambda seen: changed(reply, "results", reply["results"] * 10))
    suite.write("facts.csv", "question,answer\n" + "".join(f"Widget {n},Beta {n}\n" for n in range(8)))
    flags = ("--dataset=facts.csv", "--vendors=parallel_turbo", "-m", "retrieval", "--top-k=20")
    env = {"PARALLEL_API_KEY": KEY, "PARALLEL_BASE_URL": server.url}

    result = suite.pytest(*flags, "--max-spend=0.01", *LIVE, env=env)

    assert re.search(r"parallel_turbo +0 +8 +\$0.088 +\$0.088", result.out), result
    assert (result.ret, len(server.seen)) == (2, 0)
