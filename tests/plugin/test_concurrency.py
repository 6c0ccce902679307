"""Many cases in one process. Overlap is shown by a server that answers only once enough calls are waiting."""

import json
import os
import signal
import textwrap
import threading
import xml.etree.ElementTree as ET

import pytest
from support.server import Send
from support.world import LIVE, TAVILY_USD, TURN_USD, companies

PATIENCE = 60
TAVILY = ("--vendors", "tavily_basic", "-m", "search_only", "--trials", "1", "--no-controls")

NOTE = """
import asyncio, logging, os, pathlib, sys, time
import pytest

def note(*words):
    with open("notes", "a") as file:
        print(*words, file=file)
"""

BODY = """
    transcript = await agent.run(question.text, adapter, answer=CompanySet)
    trial.record(transcript, score_companies(transcript.answer, question.gold))
"""


def benchmark(suite, *, fixtures="", before="", after="", top="", modes="", file="test_companies"):
    """Rewrite the companies benchmark, with lines around its usual body."""
    before, after = (textwrap.indent(textwrap.dedent(lines), "    ") for lines in (before, after))
    suite.write(
        f"benchmarks/{file}.py",
        f"{NOTE}\nfrom searchbench import CompanySet, score_companies\n{textwrap.dedent(top)}\n"
        f"@pytest.mark.companies({modes})\n"
        f"async def test_companies(agent, adapter, question, trial, {fixtures}):\n"
        f"{before}\n{BODY}\n{after}\n",
    )


def conftest(suite, source):
    suite.write("conftest.py", (suite.path / "conftest.py").read_text() + NOTE + textwrap.dedent(source))


def notes(suite):
    return (suite.path / "notes").read_text().splitlines()


def live(suite, questions, *flags):
    return (suite.dataset(companies(questions)), *TAVILY, *LIVE, "--max-spend", "1000", *flags)


def number(seen):
    """The number of the question that a call to the model is about."""
    return int(seen.json["input"][0]["content"].split()[-1])


def gather(world, parties):
    """Hold the model's first calls until this many are waiting. Returns an event that is set if they met."""
    model, waiting, met = world.model, [], threading.Event()

    def held(seen):
        waiting.append(seen)
        if len(waiting) >= parties:
            met.set()
        return model(seen) if met.wait(PATIENCE) else Send({"error": {"message": "alone"}}, 400)

    world.model = held
    return met


def most_at_once(lines):
    now = most = 0
    for line in lines:
        now += line.startswith("up") - line.startswith("down")
        most = max(most, now)
    return most


def outcomes(suite):
    cases = ET.parse(suite.path / "junit.xml").iter("testcase")
    return sorted((case.get("name"), [child.tag for child in case]) for case in cases)


COUNTED = """
    @pytest.fixture(autouse=True)
    def counted(request):
        note("up", request.node.name)
        yield
        note("down", request.node.name)
"""


def test_the_limit_is_reached_and_never_passed(suite, world):
    conftest(suite, COUNTED)
    met = gather(world, 4)

    result = suite.pytest(*live(suite, 10, "--concurrency", "4"), env=world.env)

    assert result.ret == 0, result
    assert met.is_set()
    assert most_at_once(notes(suite)) == 4
    assert suite.rows()["tavily_basic"]["cases"] == 10
    assert world.bill == pytest.approx(10 * (2 * TURN_USD + TAVILY_USD))


def test_live_runs_overlap_by_default_and_replays_do_not(suite, world):
    conftest(suite, COUNTED)
    gather(world, 5)
    assert suite.pytest(*live(suite, 5), env=world.env).ret == 0
    trials = suite.trials()
    (suite.path / "notes").unlink()

    assert suite.pytest(*TAVILY, "--concurrency", "5").ret == 0

    assert most_at_once(notes(suite)) == 1
    assert suite.trials() == trials


@pytest.mark.parametrize("flags", [("--concurrency", "1"), ("--setup-show",), ("--pdb",)])
def test_one_at_a_time_is_pytests_own_protocol(suite, world, flags):
    benchmark(
        suite,
        top="import traceback",
        after="assert 'in runtestprotocol' in ''.join(traceback.format_stack())",
    )
    conftest(suite, COUNTED)

    assert suite.pytest(*live(suite, 2, *flags), env=world.env).ret == 0

    assert most_at_once(notes(suite)) == 1


def test_a_slow_case_holds_up_one_place_and_no_more(suite, world):
    model, last = world.model, threading.Event()

    def slow_first(seen):
        if number(seen) == 6:
            last.set()
        return model(seen) if number(seen) > 1 or last.wait(PATIENCE) else Send("", 400)

    world.model = slow_first

    result = suite.pytest(*live(suite, 6, "--concurrency", "2", "-v"), env=world.env)

    assert result.ret == 0, result
    assert result.out.index("q05-t1] PASSED") < result.out.index("q01-t1] PASSED")


def test_cases_start_question_by_question_across_rows(suite, world):
    benchmark(suite, before="note(question.id, trial.row.key)")
    flags = (*live(suite, 3, "--vendors", "exa_auto"), "--concurrency", "3")

    assert suite.pytest(*flags, env=world.env).ret == 0

    assert notes(suite) == [f"q{n} {row}" for n in (1, 2, 3) for row in ("exa_auto", "tavily_basic")]


def test_each_case_has_its_own_fixtures_until_it_ends(suite, world):
    conftest(
        suite,
        """
        import contextvars
        WHO = contextvars.ContextVar("who")

        @pytest.fixture
        def plain(question):
            yield [question.id]
            note(question.id, "plain")

        @pytest.fixture
        async def awaited(plain, question):
            await asyncio.sleep(0)
            WHO.set(question.id)
            yield WHO, asyncio.get_running_loop()
            await asyncio.sleep(0)
            note(question.id, "awaited")

        @pytest.fixture(scope="class")
        def classless():
            return []

        @pytest.fixture
        def factory(request, question):
            return lambda: request.addfinalizer(lambda: note(question.id, "made"))
        """,
    )
    benchmark(
        suite,
        top="""
        @pytest.fixture
        def plain(plain):
            return [*plain, "overridden"]

        @pytest.fixture
        async def agent(agent, question):
            agent.owner = question.id
            return agent
        """,
        fixtures="plain, awaited, factory, classless, tmp_path",
        before="classless.append(question.id); (tmp_path / question.id).touch()",
        after="""
        factory()
        assert plain == [question.id, "overridden"]
        assert agent.owner == awaited[0].get() == question.id
        assert awaited[1] is asyncio.get_running_loop()
        assert classless == os.listdir(tmp_path) == [question.id]
        note(question.id, "body")
        """,
    )
    gather(world, 3)

    result = suite.pytest(*live(suite, 5, "--concurrency", "3"), env=world.env)

    assert result.ret == 0, result
    for n in range(1, 6):
        own = [line.split()[1] for line in notes(suite) if line.startswith(f"q{n}")]
        assert own == ["body", "made", "awaited", "plain"]


def test_every_kind_of_outcome_is_reported_as_plain_pytest_reports_it(suite, world):
    benchmark(
        suite,
        top="""
        @pytest.fixture
        def fragile(question):
            if question.id == "q1":
                raise OSError("no setup")
            if question.id == "q2":
                pytest.skip("not today")
            yield
            assert question.id != "q3", "no teardown"
        """,
        fixtures="fragile",
        after="""
        if question.id == "q4":
            assert [1, 2] == [1, 3]
        if question.id == "q5":
            pytest.xfail("known")
        if question.id == "q6":
            sys.exit(3)
        """,
    )
    seen = {}
    for limit in ("1", "4"):
        flags = live(suite, 7, "--concurrency", limit, "--run", f"at{limit}", "--junitxml=junit.xml")
        result = suite.pytest(*flags, env=world.env)
        seen[limit] = (result.ret, outcomes(suite))

    assert seen["4"] == seen["1"]
    assert "2 failed, 2 passed, 1 skipped" in result.out
    assert "At index 1 diff: 2 != 3" in result.out
    assert "overlap.py" not in result.out


def test_junit_has_each_cases_own_duration(suite, world):
    benchmark(suite, before="began = time.time()", after="note(question.id, time.time() - began)")
    world.delay = 0.1

    assert suite.pytest(*live(suite, 3, "--junitxml=junit.xml"), env=world.env).ret == 0

    took = dict(line.split() for line in notes(suite))
    for case in ET.parse(suite.path / "junit.xml").iter("testcase"):
        own = float(took[f"q{case.get('name')[-5]}"])
        assert float(case.get("time")) >= own - 0.001 > 0.29


def test_output_and_logs_stay_with_their_case(suite, world):
    benchmark(
        suite,
        top="""
        @pytest.fixture(autouse=True)
        async def lets_others_run(question):
            await asyncio.sleep(0.02)
            print("said setup", question.id)
            yield
            await asyncio.sleep(0.02)
        """,
        before="print('said first', question.id)",
        after="""
        await asyncio.to_thread(print, "said error", question.id, file=sys.stderr)
        logging.getLogger("mine").info("said log %s", question.id)
        os.write(1, b"from below Python")
        """,
    )
    gather(world, 4)
    flags = ("--junitxml=junit.xml", "-o", "junit_logging=all", "--log-level=INFO")

    result = suite.pytest(*live(suite, 4, *flags), env=world.env)

    assert result.ret == 0, result
    assert "said" not in result.out
    assert "from below" not in result.out
    for case in ET.parse(suite.path / "junit.xml").iter("testcase"):
        said = [line.split("said ")[1] for line in "".join(case.itertext()).splitlines() if "said " in line]
        own = f"q{case.get('name')[-5]}"
        assert sorted(said) == [f"{what} {own}" for what in ("error", "first", "log", "setup")]


@pytest.mark.parametrize(("flag", "started"), [("-x", 3), ("--maxfail=2", 4)])
def test_after_too_many_failures_no_case_starts_and_those_in_flight_finish(suite, world, flag, started):
    """The first and fourth fail. The second and third go on only once the session has been told to stop."""
    conftest(suite, COUNTED)
    benchmark(
        suite,
        top="@pytest.fixture\ndef session(request):\n    return request.session",
        fixtures="session",
        after="""
        assert question.id not in ("q1", "q4")
        while not session.shouldfail:
            await asyncio.sleep(0.01)
        """,
    )
    gather(world, 3)

    result = suite.pytest(*live(suite, 9, "--concurrency", "3", flag), env=world.env)

    assert result.ret == 1, result
    assert f"{started - 2} failed, 2 passed" in result.out
    assert len(notes(suite)) == 2 * started
    assert world.bill == pytest.approx(started * (2 * TURN_USD + TAVILY_USD))


def test_k_and_last_failed_select_as_usual(suite, world):
    benchmark(suite, before="note(question.id)", after="assert question.id not in os.environ['BAD']")
    flags = live(suite, 5, "-k", "not q01")
    assert suite.pytest(*flags, env=world.env | {"BAD": "q2 q4"}).ret == 1

    result = suite.pytest(*flags, "--lf", env=world.env | {"BAD": ""})

    assert result.ret == 0, result
    assert notes(suite) == ["q2", "q3", "q4", "q5", "q2", "q4"]


def two_modules(suite, top=("", ""), fixtures=""):
    """One benchmark in two files: Tavily's search in the first, and its fetch as well in the second."""
    for file, mode, own in zip(("test_companies", "test_more"), ("search_only", "search_and_fetch"), top):  # noqa: B905
        benchmark(suite, file=file, modes=repr(mode), top=own, fixtures=fixtures, after="note('body')")
    return live(suite, 2, "-m", "companies")


def test_a_new_module_does_not_drain_the_cases_in_flight(suite, world):
    met = gather(world, 4)

    result = suite.pytest(*two_modules(suite), env=world.env)

    assert result.ret == 0, result
    assert met.is_set()


def test_a_modules_fixture_outlives_its_cases_and_no_others(suite, world):
    fixture = """
        @pytest.fixture(scope="module", autouse=True)
        async def shared():
            note("open")
            yield
            note("close")
            assert "more" in __name__, "the first module's teardown"
    """
    gather(world, 2)

    result = suite.pytest(*two_modules(suite, (fixture, fixture)), env=world.env)

    assert notes(suite) == ["open", "body", "body", "close"] * 2
    assert "4 passed" in result.out
    assert "ERROR benchmarks/test_companies.py::test_companies[" in result.out


def test_cases_land_before_a_wider_fixtures_parameter_changes(suite, world):
    conftest(
        suite,
        """
        @pytest.fixture(scope="session")
        def region(request):
            note("open", request.param)
            yield
            note("close", request.param)
        """,
    )
    marks = [f"pytestmark = pytest.mark.parametrize('region', ['{name}'], indirect=True)" for name in "ab"]
    gather(world, 2)

    result = suite.pytest(*two_modules(suite, marks, "region"), env=world.env)

    assert result.ret == 0, result
    assert notes(suite) == ["open a", "body", "body", "close a", "open b", "body", "body", "close b"]
    assert len(suite.trials()) == 4


def test_other_tests_run_alone_between_the_cases(suite, world):
    conftest(suite, COUNTED)
    suite.write(
        "benchmarks/test_mine.py",
        "def test_sync(capsys):\n    print('x')\n    assert capsys.readouterr().out == 'x\\n'\n"
        "async def test_async():\n    pass\n",
    )
    gather(world, 2)

    result = suite.pytest(*two_modules(suite), "-m", "not contract", env=world.env)

    assert result.ret == 0, result
    order = [line.split("[")[0] for line in notes(suite) if line != "body"]
    cases = ["up test_companies"] * 2 + ["down test_companies"] * 2
    assert order == [*cases, "up test_sync", "down test_sync", "up test_async", "down test_async", *cases]


@pytest.mark.parametrize("fixture", ["monkeypatch", "request"])
def test_a_fixture_that_serves_one_test_at_a_time_gets_that_with_a_warning(suite, world, fixture):
    conftest(suite, COUNTED)
    benchmark(suite, fixtures=fixture)

    result = suite.pytest(*live(suite, 2, "-W", "error:searchbench"), env=world.env)

    assert result.ret == 0, result
    assert most_at_once(notes(suite)) == 1
    assert f"one at a time, because test_companies uses the fixture {fixture}" in result.out


def test_a_pytest_with_other_insides_falls_back_with_a_warning(suite, world, monkeypatch):
    from _pytest.runner import call_and_report

    monkeypatch.setattr(
        "_pytest.runner.call_and_report", lambda node, *args, **more: call_and_report(node, *args, **more)
    )
    conftest(suite, COUNTED)

    result = suite.pytest(*live(suite, 2), env=world.env)

    assert result.ret == 0, result
    assert most_at_once(notes(suite)) == 1
    assert result.out.count("because it cannot overlap them on pytest") == 1


@pytest.mark.parametrize("is_compatible", [True, False])
def test_xdist_is_patched_only_if_its_private_api_is_as_expected(suite, world, is_compatible, monkeypatch):
    if not is_compatible:
        monkeypatch.delattr("xdist.dsession.DSession.handle_crashitem")
    conftest(
        suite,
        """
        def pytest_terminal_summary(config):
            if scheduler := getattr(config.pluginmanager.get_plugin("dsession"), "sched", None):
                note("remove_node" in vars(scheduler))
        """,
    )

    result = suite.pytest(*live(suite, 2, "-n", "1"), env=world.env)

    assert result.ret == 0, result
    assert notes(suite) == [str(is_compatible)]


def test_calls_go_on_while_later_cases_are_still_being_set_up(suite, world):
    """The limit is never reached, so the first case can end early only on turns given between setups."""
    benchmark(
        suite,
        top="""
        ended = []

        @pytest.fixture(autouse=True)
        def slow(question):
            note("up")
            if question.id != "q1":
                time.sleep(0 if ended else 0.2)
                pytest.skip()
        """,
        after="ended.append(note('body'))",
    )

    suite.pytest(*live(suite, 100, "--concurrency", "200"), env=world.env)

    assert notes(suite).index("body") < 100


def test_cases_that_wait_for_the_cap_do_not_hold_up_those_that_it_waits_for(suite, world, monkeypatch):
    monkeypatch.setattr("searchbench.transport.budget.cap._STALL_SECONDS", 3600)  # disable the cap's timer
    world.tokens = (1000, 1000)

    result = suite.pytest(*live(suite, 20, "--max-spend", "1", "--concurrency", "8"), env=world.env)

    assert result.ret == 2, result
    assert 0.5 < world.bill <= 1


@pytest.mark.parametrize("place", ["fixture", "body"])
def test_pytest_exit_tears_every_case_down(suite, world, place):
    conftest(suite, COUNTED)
    leave = "if question.id == 'q3':\n    pytest.exit('enough')"
    fixture = f"@pytest.fixture\ndef leaving(question):\n{textwrap.indent(leave, '    ')}"
    benchmark(
        suite,
        top=fixture,
        fixtures="leaving" if place == "fixture" else "",
        before=f"{leave}\nawait asyncio.Event().wait()",
    )

    result = suite.pytest(*live(suite, 3), env=world.env)

    assert result.ret == 2, result
    assert "Exit: enough" in result.out
    assert [line.split()[0] for line in notes(suite)] == ["up"] * 3 + ["down"] * 3
    assert len(set(notes(suite))) == 6


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGINT to send")
@pytest.mark.parametrize("workers", [(), ("-n", "1")], ids=["alone", "xdist"])
def test_ctrl_c_cancels_the_cases_in_flight_and_keeps_all_that_finished(suite, world, workers):
    conftest(
        suite,
        COUNTED
        + """
    def pytest_configure(config):
        global plugins
        plugins = config.pluginmanager

    def pytest_runtest_logfinish(nodeid):
        if "PYTEST_XDIST_WORKER" in os.environ:
            return
        note("reported")
        if xdist := plugins.get_plugin("dsession"):  # Ctrl-C finds the second result arrived but unread
            while not any(event == "logfinish" for event, _ in list(xdist.queue.queue)):
                time.sleep(0.01)
            note("reported")
            time.sleep(60)
    """,
    )
    model, stuck, over = world.model, threading.Semaphore(0), threading.Event()

    def last_turn_hangs(seen):
        if number(seen) > 2 and len(seen.json["input"]) > 1:
            stuck.release()
            over.wait(PATIENCE)
        return model(seen)

    world.model = last_turn_hangs
    gather(world, 6)
    flags = live(suite, 6)
    with suite.start(*flags, *workers, env=world.env) as process:
        try:
            assert all(stuck.acquire(timeout=PATIENCE) for _ in range(4))
            while notes(suite).count("reported") < 2:
                assert process.poll() is None
                over.wait(0.02)
            process.send_signal(signal.SIGINT)
            out, _ = process.communicate(timeout=PATIENCE)
        finally:
            over.set()
            process.kill()

    assert process.returncode == 2, out
    assert "2 passed" in out
    for noise in ("Traceback", "CancelledError", "never retrieved", "was destroyed", "Warning", "failed"):
        assert noise not in out
    assert sum(line.startswith("down") for line in notes(suite)) == 6
    assert suite.board()["partial"]
    assert len(suite.trials()) == 2

    world.model, calls = model, len(world.seen())
    assert suite.pytest(*flags, env=world.env).ret == 0
    assert len(world.seen()) == calls + 4


def test_workers_overlap_too_and_report_each_case_once(suite, world):
    met = gather(world, 6)

    result = suite.pytest(
        *live(suite, 12, "-n", "2", "--concurrency", "3", "--junitxml=junit.xml"), env=world.env
    )

    assert result.ret == 0, result
    assert met.is_set()
    assert outcomes(suite) == [
        (f"test_companies[tavily_basic-search_only-d1-q{n:02}-t1]", []) for n in range(1, 13)
    ]
    assert world.bill == pytest.approx(12 * (2 * TURN_USD + TAVILY_USD))


def test_a_workers_cases_go_on_while_it_waits_for_its_next_item(suite, world):
    conftest(
        suite,
        f"""
        from xdist.scheduler import LoadScheduling

        class Late(LoadScheduling):
            def check_schedule(self, node, duration=0):
                deadline = time.monotonic() + {PATIENCE}
                while not os.path.exists("notes"):
                    assert time.monotonic() < deadline
                    time.sleep(0.01)
                super().check_schedule(node, duration)

        def pytest_xdist_make_scheduler(config, log):
            return Late(config, log)

        def pytest_runtest_logfinish():
            note("reported")
        """,
    )

    result = suite.pytest(*live(suite, 4, "-n", "1"), env=world.env)

    assert result.ret == 0, result
    assert "4 passed" in result.out


def test_a_crashed_worker_fails_what_it_had_in_flight_and_nothing_else(suite, world):
    """The last case ends first. Then the worker dies."""
    conftest(
        suite,
        """
        def pytest_runtest_logfinish(nodeid):
            if "q04" in nodeid and "PYTEST_XDIST_WORKER" in os.environ:
                os._exit(1)
        """,
    )
    model, over = world.model, threading.Event()

    def only_the_last(seen):
        if number(seen) < 4:
            over.wait(PATIENCE)
        return model(seen)

    world.model = only_the_last
    gather(world, 4)
    try:
        result = suite.pytest(
            *live(suite, 4, "-n", "1", "--max-worker-restart=0", "--junitxml=junit.xml"), env=world.env
        )
    finally:
        over.set()

    assert result.ret == 1, result
    assert [bool(children) for _, children in outcomes(suite)] == [True, True, True, False]
    assert "3 failed, 1 passed" in result.out
    assert len(suite.trials()) == 1


def test_a_crashed_workers_reservations_are_released(suite, world):
    """It dies in a call to a vendor that takes one at a time, which the next worker then needs."""
    conftest(
        suite,
        """
        @pytest.fixture(autouse=True, scope="session")
        async def doomed(worker_id):
            async def watch():
                while not (worker_id == "gw0" and os.path.exists("die")):
                    await asyncio.sleep(0.01)
                os._exit(1)

            task = asyncio.create_task(watch())
            yield
            task.cancel()
        """,
    )
    tavily, over = world.tavily, threading.Event()

    def fatal_once(seen):
        if not (suite.path / "die").exists():
            (suite.path / "die").touch()
            over.wait(PATIENCE)
        return tavily(seen)

    world.tavily = fatal_once
    try:
        flags = live(suite, 4, "-n", "1", "--concurrency", "2", "--vendor-concurrency", "1")
        result = suite.pytest(*flags, env=world.env)
    finally:
        over.set()

    assert "2 failed, 2 passed" in result.out
    assert (
        json.loads(next(suite.path.glob("cassettes/main/spend*")).read_bytes())["unconfirmed"] >= TAVILY_USD
    )
