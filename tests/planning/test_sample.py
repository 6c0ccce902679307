"""`--sample`, the order of a capped run, and what looking again does to a verdict."""

import json

from support.ranked import finds
from support.server import Send


def looks(suite):
    return json.loads((suite.path / "cassettes" / "main" / "manifest.json").read_bytes())["boards"][0].get(
        "looks"
    )


def test_a_sample_spans_the_file_and_grows_without_changing(ranked):
    ranked.rows(one=finds(1))
    flags = ranked.facts(400)

    ranked.run(*flags, "--sample=40", "--no-controls")
    first = sorted(ranked.asked("one"))
    ranked.run("--sample=100", "--no-controls")
    ranked.run(*flags, "--sample=40", "--no-controls", "--run=again")

    assert (len(first), 4 <= sum(number <= 100 for number in first) <= 16) == (40, True)
    assert (len(set(ranked.asked("one")[:100])), sorted(ranked.asked("one")[100:])) == (100, first)


def test_a_capped_run_holds_the_start_of_the_sample_and_query_limit_the_start_of_the_file(ranked, suite):
    ranked.prices = {"one": 0.1}
    ranked.rows(one=finds(1))
    flags = (*ranked.facts(50), "--no-controls")

    ranked.run(*flags, "--max-spend=1.05", ret=2)
    ranked.run(*flags, "--sample=10", "--run=sampled")
    ranked.run(*flags, "--query-limit=3", "--run=first")

    asked = ranked.asked("one")
    assert (sorted(asked[:10]), sorted(asked[20:])) == (sorted(asked[10:20]), [1, 2, 3])


def test_more_questions_and_a_higher_cap_are_looks_and_make_the_verdict_stricter(ranked, suite):
    ranked.prices = {"one": 0.01, "two": 0.01}
    ranked.rows(one=finds(0.6), two=finds(0.5, seed=1))
    flags = (*ranked.facts(100), "--no-controls")
    ranked.run(*flags, "--run=once")

    ranked.run(*flags, "--sample=3")
    ranked.run(*flags, "--sample=25")
    ranked.run(*flags, "--max-spend=1.205", ret=2)
    out = ranked.run(*flags)

    assert [size for size, _ in looks(suite)] == [25, 60]
    assert (
        0 < suite.board("retrieval")["threshold"] < suite.board("retrieval", "once")["threshold"] / 2 < 0.021
    )
    assert "had a verdict at 25 and 60 questions" in out
    ranked.run(*flags)
    assert len(looks(suite)) == 2


def test_an_outage_is_no_look(ranked, suite):
    ranked.rows(one=finds(0.6), two=lambda n: Send(status=401) if n > 20 else "a3")
    flags = (*ranked.facts(30), "--concurrency=1")
    ranked.run(*flags, ret=2)
    ranked.rows(two="a3")

    ranked.run(*flags)

    assert looks(suite) is None
