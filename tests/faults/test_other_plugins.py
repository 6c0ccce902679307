"""pytest-timeout and pytest-rerunfailures in a live session."""

import re
import threading

import pytest
from support.server import Send
from support.world import LIVE

FLAGS = ("--dataset=facts.csv", "--vendors=exa_auto", "-m", "retrieval", "--no-controls", "-rf", *LIVE)
TEST = """
import time
import pytest
from searchbench import ask, score_retrieval

@pytest.mark.timeout(1, func_only=True)
@pytest.mark.lookup("retrieval")
async def test_retrieval(adapter, question, trial):
    transcript = await ask(adapter, question.text)
    if question.text.endswith("2"):
        time.sleep(60)
    trial.record(transcript, score_retrieval(transcript.answer, question))
"""


@pytest.fixture(autouse=True)
def facts(suite):
    suite.write("facts.csv", "question,answer\n" + "".join(f"Who makes widget {n},Beta {n}\n" for n in "123"))


def failed(result):
    return re.findall(r"^FAILED \S+-(q\d+)-", result.out, re.MULTILINE)


@pytest.mark.parametrize("flag", ["--timeout-method=signal", "--timeout-method=thread", "--concurrency=1"])
def test_a_timeout_fails_the_slow_case_and_not_those_that_wait_behind_it(suite, world, flag):
    answer, over = world.exa, threading.Event()

    def first_hangs(seen):
        if seen.json["query"].endswith("1"):
            over.wait(60)
        return answer(seen)

    world.exa = first_hangs
    try:
        result = suite.pytest(*FLAGS, "--timeout=1", flag, env=world.env)
    finally:
        over.set()

    assert (result.ret, failed(result)) == (1, ["q01"]), result
    assert "took more than pytest-timeout's 1 s" in result.out
    assert suite.pytest(*FLAGS, env=world.env).ret == 0
    assert (suite.rows("retrieval")["exa_auto"]["cases"], len(world.seen())) == (3, 4)


def test_the_marker_stops_a_case_that_blocks_all_the_others(suite, world):
    suite.write("benchmarks/test_lookup.py", TEST)

    result = suite.pytest(*FLAGS, env=world.env)

    assert (result.ret, failed(result)) == (1, ["q02"]), result
    assert suite.rows("retrieval")["exa_auto"]["cases"] == 2


@pytest.mark.parametrize("concurrency", [(), ("--concurrency=1",)])
def test_reruns_neither_hide_a_live_error_nor_pay_again(suite, world, concurrency):
    answer = world.exa
    world.exa = lambda seen: Send({"error": "no"}, 400) if seen.json["query"].endswith("2") else answer(seen)

    result = suite.pytest(*FLAGS, "--reruns=2", *concurrency, env=world.env)

    assert (result.ret, failed(result), len(world.seen())) == (1, ["q02"], 3), result
    assert "--reruns leaves cases alone" in result.out
