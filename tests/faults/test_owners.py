"""Each failure is put down to the user, the model or the vendor, and only the vendor's counts against it."""

import json
import signal
import threading
import time

import pytest
from support.chaos import MODEL, NETWORK, TIMEOUT, error, reset
from support.server import Send
from support.world import LIVE, message, responses

RIGHT = {"exa_auto": 1, "tavily_basic": 0.5}


def when(text, fault):
    return lambda seen: fault(seen) if text.encode() in seen.body else None


def for_a_while(fault, times):
    left = iter(range(times))
    return lambda seen: None if next(left, None) is None else fault(seen)


def test_a_run_waits_while_all_connections_are_refused(runs, web):
    back = threading.Event()

    def outage():
        with web.servers["exa"].refusing(), web.servers["tavily"].refusing():
            back.wait(60)
            time.sleep(1.5)

    web.faults["model"] = lambda seen: back.set()
    (thread := threading.Thread(target=outage)).start()

    runs.live("companies", "--outage-wait=60")

    thread.join()
    assert runs.means() == RIGHT
    for search in runs.suite.trials("exa_auto")[0]["result"]["searches"]:
        assert search["call"]["latency_ms"] == search["call"]["attempts"][-1]["latency_ms"]
    assert "ConnectError" in json.dumps(runs.suite.trials("exa_auto"))


@pytest.mark.parametrize("way", NETWORK)
def test_one_search_without_a_reply_leaves_its_case_unfinished_though_the_other_worked(runs, web, way):
    web.faults["exa"] = when("b Which firms make widget 2", NETWORK[way])

    out = runs.live("companies", ret=2)

    assert "Unfinished, 1 case: exa_auto cannot be reached" in out
    assert (len(runs.suite.trials("exa_auto")), runs.suite.rows()["exa_auto"]["rank"]) == (1, None)
    web.faults.clear()
    runs.live("companies")
    assert (runs.means(), web.count("exa"), web.unkept(runs.suite)) == (RIGHT, 4, [])


def test_a_call_with_no_reply_in_three_runs_becomes_the_vendors_error(runs, web):
    web.faults["exa"] = when("b Which firms make widget 2", reset)
    assert "after 3 such runs it counts as an error" in runs.live("companies", ret=2)
    runs.live("companies", ret=2)

    out = runs.live("companies")

    assert "Searches that failed count against their row: 1 of 4 for exa_auto" in out
    assert (runs.means()["exa_auto"], runs.suite.rows()["exa_auto"]["misses"]) == (
        pytest.approx(5 / 6),
        {"error": 1},
    )
    runs.replay()
    web.faults.clear()
    runs.live("companies", "--retry-errors")
    assert (runs.means(), web.count("exa")) == (RIGHT, 4)


def test_a_proxys_refusal_is_named_and_never_becomes_the_vendors(runs, web):
    web.faults["exa"] = lambda seen: Send("Log in first", 407)

    for _ in range(3):
        out = runs.live("lookup", "--outage-wait=0", ret=2)

    assert "exa_auto cannot be reached (ProxyError: HTTP 407); check the proxy" in out
    assert runs.suite.trials("exa_auto") == []


def test_retries_that_may_be_billed_take_turns_in_an_outage(runs, web):
    runs.datasets = web.prepare(runs.suite, questions=30)
    web.faults["exa"] = reset

    runs.live("lookup", rows="exa_auto", ret=2)

    assert len(web.servers["exa"].seen) <= 30 + 20, "unspaced, each case would try about 20 times"


@pytest.mark.parametrize("who", ["model", "judge"])
@pytest.mark.parametrize("way", MODEL)
def test_a_models_outage_names_it_and_scores_no_row(runs, web, who, way):
    web.faults[who] = MODEL[way]
    flags = ("lookup", "-m", "search_only", "--outage-wait=0.2", "--query-limit=1", "--no-controls")

    out = runs.live(*flags, rows="exa_auto", ret=2)

    name = {"model": "gpt-5.6-sol", "judge": "a/judge"}[who]
    address = f"localhost:{web.servers[who].server_port}/v1"
    assert (
        "is out of credit" in out
        if "budget" in way
        else name in out.partition("Unfinished")[2] and address in out
    )
    assert (runs.suite.trials("exa_auto"), "was stopped after" in out) == ([], False)
    web.faults.clear()
    runs.live(*flags, rows="exa_auto")
    assert (runs.means(), web.unkept(runs.suite)) == ({"exa_auto": 1}, [])


@pytest.mark.parametrize("way", [way for way in MODEL if way not in ("404", "budget under 400")])
def test_a_models_passing_failure_is_retried(runs, web, way):
    web.faults = {who: for_a_while(MODEL[way], 2) for who in ("model", "judge")}

    runs.live("lookup", "-m", "search_only", "--outage-wait=60", "--query-limit=1", rows="exa_auto")

    assert runs.means() == {"exa_auto": 1}


def test_a_model_that_is_down_is_stopped_and_the_rest_goes_on(runs, web):
    runs.datasets = web.prepare(runs.suite, questions=6)
    web.faults["model"] = MODEL["503"]

    runs.live("lookup", "-m", "retrieval or search_only", "--outage-wait=0", "--concurrency=1", ret=2)

    assert (len(web.servers["model"].seen), runs.means("retrieval")) == (
        3,
        {"exa_auto": 1, "tavily_basic": 0},
    )


def test_an_unusable_reply_scores_as_empty_and_stops_the_model_by_name(runs, web):
    runs.datasets = web.prepare(runs.suite, questions=3)
    web.faults["model"] = when("function_call_output", lambda seen: responses(message("No idea.")))

    out = runs.live("companies", "--concurrency=1", ret=1)

    assert "the model gpt-5.6-sol failed: the answer cannot be read" in out
    assert "the model gpt-5.6-sol was stopped after 3 failed cases in a row" in out
    assert runs.means() == {"exa_auto": 0, "tavily_basic": 0}
    web.faults.clear()
    runs.live("companies", "--retry-errors")
    assert (runs.means(), web.count("exa", "tavily")) == (RIGHT, 12)


@pytest.mark.parametrize(
    "fault",
    [error(500), lambda seen: {"renamed": []}, lambda seen: Send({}, delay=1)],
    ids=["an error", "another shape", "a timeout"],
)
def test_a_vendors_own_failure_counts_shows_and_is_repaired_by_retry_errors(runs, web, fault):
    settings = runs.suite.path / "pyproject.toml"
    usual = settings.read_text()
    if isinstance(slow := fault(None), Send) and slow.delay:
        settings.write_text(usual.replace(f"timeout = {TIMEOUT}", "timeout = 0.7", 1))
    web.faults["exa"] = when("b Which firms make widget 2", fault)

    out = runs.live("companies")

    assert "A search, fetch or page failed in 1 case" in out
    assert runs.suite.rows()["exa_auto"]["misses"] == {"error": 1}
    web.faults.clear()
    settings.write_text(usual)
    before = web.count()
    runs.live("companies", "--retry-errors")
    assert (runs.means(), web.count() - before) == (RIGHT, 2), "one search, and the turn that reads it"
    assert "This made no call" in runs.live("companies", "--retry-errors")


def as_the_last_release_wrote_it(suite):
    index = suite.path / "cassettes/main/cases.jsonl"
    later = ("failed_calls", "vendor_errors")
    lines = [
        {k: v for k, v in json.loads(line).items() if k not in later}
        for line in index.read_text().splitlines()
    ]
    index.write_text("\n".join(map(json.dumps, lines)))


def test_retry_errors_repairs_a_failed_fetch_in_a_run_of_the_last_release(runs, web):
    web.faults["exa"] = lambda seen: error(500)(seen) if seen.path == "/contents" else None
    flags = ("companies", "-m", "search_and_fetch")
    runs.live(*flags)
    as_the_last_release_wrote_it(runs.suite)
    web.faults.clear()
    before = web.count("exa", "tavily")

    runs.live(*flags, "--retry-errors")

    assert (
        web.count("exa", "tavily") - before,
        runs.suite.rows("search_and_fetch")["exa_auto"]["fetches"]["failed"],
    ) == (2, 0)


def test_a_pause_of_the_process_is_no_timeout_and_no_latency(runs, web, forker):
    asked, pause = threading.Event(), TIMEOUT + 1
    web.faults["exa"] = lambda seen: (asked.set(), time.sleep(0.5))[0]
    forker.start(runs.datasets["lookup"], "--vendors=exa_auto", "-m", "retrieval", *LIVE, env=web.env)
    assert asked.wait(120)
    forker.signal(signal.SIGSTOP)
    time.sleep(pause)
    forker.signal(signal.SIGCONT)
    assert forker.wait() == 0, forker.output

    assert len(web.servers["exa"].seen) == 2
    assert runs.suite.rows("retrieval")["exa_auto"]["seconds"]["max"] < pause


ANSWER_ROWS = {"rows": "exa_answer,tavily_answer"}
CITED = {"exa_answer": pytest.approx(0.65), "tavily_answer": 0}


def test_cited_pages_that_give_no_reply_leave_their_cases_unfinished(runs, web):
    web.faults["pages"] = reset

    out = runs.live("citations", **ANSWER_ROWS, ret=2)

    assert "Unfinished, 4 cases: a page cannot be reached (the request to localhost failed" in out
    web.faults.clear()
    runs.live("citations", **ANSWER_ROWS)
    assert (runs.means("answer"), web.count("exa", "tavily"), web.count("pages")) == (CITED, 4, 6)


def test_a_page_that_never_replies_is_unreadable_after_three_runs(runs, web):
    web.faults["pages"] = lambda seen: reset(seen) if "Alpha" in seen.path else None

    for status in (2, 2, 0):
        out = runs.live("citations", **ANSWER_ROWS, ret=status)

    assert "Cited pages that could not be read are not checked: 4" in out
    runs.replay()


@pytest.mark.parametrize(("flag", "answers"), [("--retry-errors", 4), ("--rerecord", 8)])
def test_pages_that_failed_are_read_again_and_other_rows_still_replay(runs, web, flag, answers):
    web.faults["pages"] = error(500)
    assert "--retry-errors" in runs.live("citations", **ANSWER_ROWS)
    web.faults.clear()

    runs.live("citations", flag, rows="exa_answer")
    runs.replay()
    runs.live("citations", flag, rows="tavily_answer")
    runs.replay()

    assert (runs.means("answer"), web.count("exa", "tavily"), web.count("pages")) == (CITED, answers, 6)


def test_a_proxy_that_refuses_is_named(runs, web, serve):
    proxy = serve(reset)
    env = {"EXA_BASE_URL": "https://exa.invalid", "HTTPS_PROXY": proxy.url, "https_proxy": proxy.url}

    with proxy.refusing():
        out = runs.live(
            "lookup", "--outage-wait=0", rows="exa_auto", env=env | {"NO_PROXY": "", "no_proxy": ""}, ret=2
        )

    assert "exa_auto cannot be reached (ConnectError" in out
    assert "check the proxy in HTTPS_PROXY" in out


@pytest.mark.parametrize("words", ["Your budget of $10.00 has been exceeded", "Top up at the front desk"])
def test_a_budget_that_runs_out_in_mid_conversation_scores_nothing(runs, web, words):
    web.faults["model"] = when("function_call_output", error(400, message=words))

    assert words in runs.live("companies", ret=2)

    assert runs.suite.trials("exa_auto") == []
    web.faults.clear()
    runs.live("companies")
    assert (runs.means(), web.unkept(runs.suite)) == (RIGHT, [])


def test_a_refusal_of_one_question_holds_up_no_other_and_stands_after_three_runs(runs, web):
    web.faults["model"] = when("widget 1", error(400, code="output_parse_failed"))

    for status in (2, 2, 1):
        runs.live("companies", "--concurrency=1", ret=status)
        assert runs.suite.trials("exa_auto")[-1]["metrics"]["f1"] == 1

    assert runs.suite.rows()["exa_auto"]["errors_by_cause"] == {"model_failed": 1}


def test_a_model_that_refuses_everything_never_scores_a_row(runs, web):
    web.faults["model"] = error(400)

    for _ in range(3):
        assert "the model gpt-5.6-sol at http://localhost" in runs.live("companies", ret=2)

    assert runs.suite.trials("exa_auto") == []


def test_a_retry_that_repairs_part_of_a_case_of_the_last_release_is_kept(runs, web):
    web.faults["exa"] = lambda seen: error(500)(seen) if b'"a ' not in seen.body else None
    flags = ("companies", "-m", "search_and_fetch", "--query-limit=1")
    runs.live(*flags)
    as_the_last_release_wrote_it(runs.suite)
    web.faults["exa"] = when('"b ', error(500))

    assert "Kept the earlier" not in runs.live(*flags, "--retry-errors")
    assert runs.suite.rows("search_and_fetch")["exa_auto"]["fetches"]["failed"] == 0
