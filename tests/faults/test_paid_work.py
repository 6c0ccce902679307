"""Paid work is never given up for less, the cap counts all that it can see, and the summary is true."""

import shutil

import pytest
from support.chaos import MODEL, error
from support.judge import completion
from support.server import Send
from support.world import LIVE, message, responses

OWN_CLIENT = """
import httpx
from searchbench import parse_answer

class Mine:
    async def run(self, question, adapter, *, answer):
        await adapter.search(question)
        async with httpx.AsyncClient() as client:
            await client.get("{url}")
        return parse_answer('{{"companies": []}}', answer)

@pytest.fixture
def agent():
    return Mine()
"""


def files(suite, folder="cassettes"):
    paths = (suite.path / folder / "main").rglob("*.json.zst" if folder == "cassettes" else "trial-*.json")
    return {path: path.read_bytes() for path in paths if "control" not in str(path)}


@pytest.mark.parametrize(
    ("who", "fault", "status"),
    [
        ("exa", error(503), 1),
        ("exa", lambda seen: error(503)(seen) if b'"b ' in seen.body else None, 1),
        ("model", MODEL["503"], 2),
        ("model", lambda seen: responses(message("?")), 1),
        ("judge", MODEL["503"], 2),
        ("judge", lambda seen: completion("?"), 1),
    ],
    ids=["the vendor", "one search", "the model", "an unusable answer", "the judge", "an unusable verdict"],
)
def test_rerecord_replaces_a_good_recording_only_by_a_good_one(runs, web, who, fault, status):
    flags = ("lookup", "-m", "search_only", "--no-controls")
    runs.live(*flags, rows="exa_auto")
    before = files(runs.suite), files(runs.suite, "reports")
    web.faults[who] = fault

    out = runs.live(*flags, "--rerecord", "--outage-wait=0", rows="exa_auto", ret=status)

    assert (files(runs.suite), files(runs.suite, "reports")) == before
    kept = (
        "Kept the earlier recording of 2 cases, as the new one had an error: exa_auto-search_only-d1-q01-t1"
    )
    assert (kept in out) == (status == 1)
    runs.replay()
    assert runs.means() == {"exa_auto": 1}
    web.faults.clear()
    runs.live(*flags, "--rerecord", rows="exa_auto")
    assert not set(files(runs.suite).values()) & set(before[0].values())


def test_a_retry_that_ends_worse_keeps_the_recording(runs, web):
    web.faults["exa"] = lambda seen: error(400)(seen) if b'"b ' in seen.body else None
    runs.live("companies", rows="exa_auto")
    before = files(runs.suite)
    web.faults = {"model": lambda seen: responses(message("?"))}

    assert "Kept the earlier recording of 2 cases" in runs.live(
        "companies", "--retry-errors", rows="exa_auto", ret=1
    )
    assert files(runs.suite) == before


def test_a_failed_replay_deletes_nothing_and_says_so(runs, web):
    conftest = runs.suite.path / "conftest.py"
    conftest.write_text(conftest.read_text() + OWN_CLIENT.format(url=web.servers["pages"].url))
    assert "its cost is unknown and the cap did not count it" in runs.live("companies")
    before = files(runs.suite, "reports")

    out = runs.replay(ret=1)

    assert "4 cases failed before there was a result. Nothing was deleted" in out
    assert (len(before), files(runs.suite, "reports")) == (4, before)


@pytest.mark.parametrize(
    ("usage", "usd"),
    [
        ({"cost": 0, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.16}}, 0.16),
        ({"input_tokens": 1000, "output_tokens": 100, "total_tokens": 6100}, 0.158),
        ({"input_tokens": 1000, "output_tokens": 100, "cache_creation_input_tokens": 30_000}, 0.158),
        (
            {
                "input_tokens": 1000,
                "output_tokens": 100,
                "iterations": [{"type": "compaction", "input_tokens": 24_000, "output_tokens": 1000}],
            },
            0.158,
        ),
    ],
    ids=["own key", "reasoning in the total", "cache beside the input", "compaction"],
)
def test_the_cap_counts_usage_as_gateways_word_it(runs, web, usage, usd):
    web.faults["model"] = lambda seen: responses(message({"companies": []})) | {"usage": usage}
    runs.datasets = web.prepare(runs.suite, questions=8)

    out = runs.live("companies", "--max-spend=0.6", rows="no_search", ret=2)

    assert len(web.servers["model"].seen) == 3
    assert f"has spent ${3 * usd:.2f} of its $0.60 cap" in out


def test_tokens_of_a_failed_reply_are_counted(runs, web):
    failed = iter([responses() | {"status": "failed", "error": {"code": "server_error"}}])
    web.faults["model"] = lambda seen: next(failed, None) or responses(message({"companies": []}))

    assert "has spent $0.024 " in runs.live("companies", "--outage-wait=60", rows="no_search")


def test_the_summary_says_what_the_cap_did_not_count(runs, web):
    runs.suite.settings(
        f'[tool.searchbench.rows.mine]\nurl = "{web.servers["exa"].url}"\nfields.snippet = "content"'
    )
    flags = ("lookup", "--max-spend=0.01")

    assert "The cap did not count 1 call of mine" in runs.live(*flags, "--query-limit=1", rows="mine")
    assert "The cap did not count 2 calls of mine" in runs.live(*flags, rows="mine")


def test_dearer_replies_pass_the_cap_by_no_more_than_the_calls_in_flight(runs, web):
    runs.datasets = web.prepare(runs.suite, questions=30)
    prices = iter([0.007])
    web.faults["exa"] = lambda seen: Send(
        {"results": [], "costDollars": {"total": next(prices, 0.2)}}, delay=0.3
    )

    out = runs.live("lookup", "--max-spend=0.5", "--concurrency=8", "--no-controls", rows="exa_auto", ret=2)

    assert 3 < len(web.servers["exa"].seen) <= 1 + 8
    assert "That is over the cap" in out


def report(suite, *flags):
    result = suite.process("report", *flags, module="searchbench")
    return result.ret, " ".join(result.out.split())


def test_trial_files_from_other_cassettes_are_not_reported_as_current(runs, web, tmp_path):
    runs.live("lookup")
    shutil.copytree(reports := runs.suite.path / "reports", tmp_path / "mine")
    web.faults["exa"] = lambda seen: {"results": []}
    runs.live("lookup", "--rerecord", rows="exa_auto")
    shutil.copytree(tmp_path / "mine", reports, dirs_exist_ok=True)

    strict, plain = report(runs.suite, "--strict"), report(runs.suite)

    said = "they no longer match the cassettes: 2 trial files"
    assert (strict[0], said in strict[1], said in plain[1]) == (1, True, True)
    assert runs.means("retrieval")["exa_auto"] is None


def test_a_deleted_cassette_is_never_called_recorded(runs):
    runs.live("lookup")
    min(files(runs.suite)).unlink()

    out = runs.live("lookup", ret=1)

    assert ("is missing" in out, "This made no call" in out) == (True, False)
    assert "cassettes are missing and so they cannot be checked: 1 trial file" in out
    assert report(runs.suite, "--strict")[0] == 1


def test_calls_that_went_round_the_transport_are_not_called_none(runs):
    provider = (
        "from searchbench import *\nclass P(Provider):\n  async def search(self, q, n): return Results([])"
    )
    runs.suite.write("providers/mine.py", provider)

    assert "This made no call" not in runs.live("lookup", rows="mine")


def test_a_replay_of_a_run_with_only_its_controls_recorded_fails(runs, web):
    web.faults = dict.fromkeys(("exa", "tavily"), error(401))
    runs.live("lookup", ret=2)

    assert "only the controls are recorded" in runs.replay(ret=1)


def test_replaying_part_of_a_finished_run_does_not_call_it_unfinished(runs, web):
    runs.live("lookup")
    shutil.rmtree(runs.suite.path / "reports")

    out = runs.replay("-k", "exa")

    assert ("--execute goes on" in out, "Recorded, but not yet in this report: 2 cases" in out) == (
        False,
        True,
    )
    web.faults["exa"] = error(401)
    runs.suite.pytest("--trials=2", *LIVE, env=web.env)
    assert "The run is not finished" in runs.replay()


def test_recordings_that_a_rerecord_kept_serve_again_once_the_change_is_undone(ranked, suite):
    ranked.rows(ours="a3")
    ranked.run(*ranked.facts(2))
    ranked.rows("options = { depth = 2 }\n", ours=Send(status=400))
    assert "Kept the earlier recording of 2 cases" in ranked.run("--rerecord", ret=1)
    ranked.rows(ours="a3")

    ranked.run()

    assert (len(ranked.engine.seen), suite.pytest().ret) == (4, 0)
