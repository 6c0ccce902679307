"""The judged benchmarks through real pytest runs."""

import pytest
from support import program
from support.judge import completion, grades, material, rubric, verdict
from support.server import Send
from support.world import LIVE, message, responses, tool_call

from searchbench.benchmarks.builtin.answers import IRRELEVANT

ANSWERS = "query,reference\nWho makes widget 1,Alpha 1\nWho makes widget 2,Alpha 2\n"
LOOKUP = "question,answer\nWho makes widget 1,Beta 1\nWho makes widget 2,Alpha 2\n"
ROWS = ("--vendors", "exa_auto,tavily_basic")


def fair(seen):
    shown = material(seen)
    if shown["answer"] == IRRELEVANT.text:
        return grades(1)
    return grades(3 if "Gamma" in str(shown["sources"]) else 5)


def means(suite, mode, metric):
    return {key: row["metrics"][metric]["mean"] for key, row in suite.rows(mode).items()}


@pytest.fixture
def answers(suite):
    return f"--dataset={suite.write('mine.csv', ANSWERS)}", *ROWS


def test_a_judge_that_gives_everything_5_makes_the_board_invalid_and_the_run_fail(suite, world, answers):
    world.model = lambda seen: grades(5)
    for flags, env in [((*answers, *LIVE), world.env), ((), None)]:
        result = suite.pytest(*flags, env=env)
        assert result.ret == 1, result
        assert "control_null scored 5.00 and must score at most 1.5" in " ".join(result.out.split())


def test_no_judge_records_now_and_a_judge_grades_later_with_no_provider_call(suite, world, answers):
    world.model = fair
    result = suite.pytest(*answers, "--no-judge", *LIVE, env=world.env)
    assert (len(world.seen("exa", "tavily")), world.seen("model")) == (4, []), result
    assert all(trial["ungraded"] for trial in suite.trials())

    result = suite.pytest(*ROWS, "--judge", "gpt-5.5", *LIVE, env=world.env)

    assert result.ret == 0, result
    assert (len(world.seen("exa", "tavily")), len(world.seen("model"))) == (4, 8)
    expected = {"exa_auto": 5, "tavily_basic": 3, "control_oracle": 5, "control_null": 1}
    assert means(suite, "answer", "quality") == expected
    for tell_tale in (b"exa_", b"tavily", b"control", b"oracle"):
        assert not any(tell_tale in seen.body.lower() for seen in world.seen("model"))
    graded = suite.leaderboard()
    assert suite.pytest().ret == 0
    assert (suite.leaderboard(), len(world.seen())) == (graded, 12)


def test_half_a_verdict_is_counted_and_the_paid_answer_is_kept(suite, world, answers):
    def judge(seen):
        is_cut = "Gamma 1" in str(material(seen)["sources"])
        return completion('{"reason": "Fine.", "relevance": 5, "overall": 5') if is_cut else fair(seen)

    world.model = judge
    result = suite.pytest(*answers, *LIVE, env=world.env)
    row = suite.rows("answer")["tavily_basic"]
    assert (row["ungraded"], row["errors"], row["metrics"]["quality"]["mean"]) == (1, 0, 3), result

    world.model = fair
    result = suite.pytest(*ROWS, "--retry-errors", *LIVE, env=world.env)

    assert suite.rows("answer")["tavily_basic"]["ungraded"] == 0, result
    assert len(world.seen("tavily")) == 2


def test_runs_with_different_judges_are_not_compared(suite, world, answers):
    world.model = fair
    assert suite.pytest(*answers, "--run", "old", "--judge", "overlap", *LIVE, env=world.env).ret == 0
    calls = len(world.seen())

    result = suite.pytest(*answers, "--baseline", "old", *LIVE, env=world.env)

    assert (result.ret, len(world.seen())) == (4, calls), result
    assert "--run old --judge gpt-5.5" in result.out


def test_retrieval_needs_no_model(suite, world):
    dataset = suite.write("mine.csv", f"{LOOKUP}Is there a widget 3,Yes\n")
    env = {name: value for name, value in world.env.items() if name != "OPENAI_API_KEY"}

    result = suite.pytest(f"--dataset={dataset}", *ROWS, "-m", "retrieval", *LIVE, env=env)

    assert result.ret == 0, result
    expected = {"exa_auto": 0.75, "tavily_basic": 0.5, "control_oracle": 1, "control_null": 0}
    assert means(suite, "retrieval", "mrr") == expected
    assert (len(world.seen("exa", "tavily")), world.seen("model")) == (4, [])
    misses = [miss for trial in suite.trials("tavily_basic") for miss in trial["misses"]]
    assert misses == [{"name": "Beta 1", "cause": "never_retrieved"}]


def test_lookup_with_the_agent(suite, world):
    def model(seen):
        if seen.path.endswith("/chat/completions"):
            return verdict(
                "correct" if material(seen)["gold"][0] in material(seen)["answer"] else "incorrect"
            )
        question, *rest = seen.json["input"]
        if not rest:
            return responses(tool_call("web_search", query=question["content"]))
        return responses(message({"answer": f"It is Alpha {question['content'][-1]}.", "cited_urls": []}))

    world.model = model
    dataset = suite.write("mine.csv", LOOKUP)

    result = suite.pytest(f"--dataset={dataset}", *ROWS, "-m", "search_only", *LIVE, env=world.env)

    assert result.ret == 0, result
    expected = {"exa_auto": 0.5, "tavily_basic": 0.5, "control_oracle": 1, "control_null": 0}
    assert means(suite, "search_only", "accuracy") == expected
    causes = [miss["cause"] for row in expected for trial in suite.trials(row) for miss in trial["misses"]]
    assert causes[:2] == ["not_returned", "never_retrieved"]


def test_a_cited_page_is_fetched_once_in_a_run_and_anew_in_the_next(suite, world, serve):
    program("chromium", "install your system's chromium package")
    site = serve(lambda seen: Send("Alpha makes widgets.", headers={"content-type": "text/plain"}))
    world.exa = lambda seen: {"answer": "Alpha does. [1]", "citations": [{"url": f"{site.url}/alpha#top"}]}
    world.tavily = lambda seen: {
        "answer": "Beta does.",
        "results": [{"url": f"{site.url}/alpha?utm_source=t", "title": "Alpha", "content": "Widgets"}],
    }

    def judge(seen):
        shown = material(seen)
        labels = {
            "responsiveness": "evasive" if shown.get("answer") == IRRELEVANT.text else "responsive",
            "relevance": "maybe",
            "support": "supported" if shown.get("claim") == "Alpha does." else "contradicted",
        }
        return verdict(labels[rubric(seen)])

    world.model = judge
    dataset = suite.write("mine.csv", "question\nWho makes widget 1\nWho makes widget 2\n")
    flags = (
        f"--dataset={dataset}",
        "--vendors",
        "exa_answer,tavily_answer",
        "--allow-host",
        "127.0.0.1",
        *LIVE,
    )

    result = suite.pytest(*flags, env=world.env)

    assert result.ret == 0, result
    expected = {"exa_answer": 0.8, "tavily_answer": 0.5, "control_null": 0}
    assert means(suite, "answer", "composite") == pytest.approx(expected)
    assert suite.pytest().ret == 0
    assert len(site.seen) == 1
    assert suite.pytest(*flags, "--run", "next", env=world.env).ret == 0
    assert len(site.seen) == 2


def test_a_judge_that_fails_is_named_fails_the_run_and_is_soon_stopped(suite, world, answers):
    suite.write("mine.csv", ANSWERS + "Who makes widget 3,Alpha 3\n")
    world.model = lambda seen: Send({"error": {"message": "the context is too long"}}, 400)

    result = suite.pytest(*answers, "--concurrency", "1", *LIVE, env=world.env)

    assert (result.ret, len(world.seen("model")), len(world.seen("exa", "tavily"))) == (1, 3, 6), result
    assert "The judge gpt-5.5 failed (HTTP 400 the context is too long) on 3 cases" in result.out
    world.model = fair

    result = suite.pytest("--retry-errors", *LIVE, env=world.env)

    assert (result.ret, len(world.seen("exa", "tavily"))) == (0, 6), result
    assert means(suite, "answer", "quality")["tavily_basic"] == 3
