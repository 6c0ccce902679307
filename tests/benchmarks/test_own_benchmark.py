"""A user's benchmark, starting from the one in the manual."""

import json
import shlex
import shutil

import pytest
from support.judge import completion, material, verdict
from support.manual import example
from support.world import LIVE, message, responses, tool_call

from searchbench import TrialRecord, load_run

SOURCE = example("own-benchmark.md", "python", "AUDIENCE")
READERS = example("own-benchmark.md", "csv", "reader")
ROWS = ("--dataset=readers.csv", "--vendors=exa_auto,tavily_basic")
FILE = "benchmarks/test_audience.py"


def changed(*pairs, source=SOURCE):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


SHARED = changed("grade(SUITS, material)", "grade(SUITS, material, shared=True)")
REVIEWED = changed(
    "import pytest\n",
    "from collections import Counter\nimport pytest\nfrom searchbench import BoardReview\n",
    "AUDIENCE = ",
    f"{example('own-benchmark.md', 'python', 'def review')}\nAUDIENCE = ",
    '"Suitability")],',
    '"Suitability"), Metric("unique", "Unique")], review=review,',
    '{"titles": [hit.title]}',
    '{"titles": [hit.title], "url": hit.snippet}',
)


def vendor(text):
    hit = {"url": "https://pages.example/", "title": f"<b>{text}</b> & co", "content": text}
    return lambda seen: {"results": [hit | {"highlights": [text]}]}


@pytest.fixture
def web(suite, world):
    """The judge finds Exa's hit suitable, Tavily's partly so, and the null's not."""
    suite.write(FILE, SOURCE)
    suite.write("readers.csv", READERS)
    labels = {"plain": "yes", "dense": "partly"}
    world.exa, world.tavily = vendor("plain"), vendor("dense")
    world.model = lambda seen: verdict(labels.get(material(seen)["result"], "no"))
    return world


def live(suite, web, *flags, ret=0):
    result = suite.pytest(*ROWS, *flags, *LIVE, env=web.env)
    assert result.ret == ret, result
    return result.out


def means(suite, metric="suitability"):
    return {key: row["metrics"][metric]["mean"] for key, row in suite.rows("first_hit").items()}


def test_the_manuals_commands_plan_record_replay_rank_and_show_it(suite, web):
    assert len(SOURCE.splitlines()) < 60
    outputs = []
    for line in example("own-benchmark.md", "sh", "readers.csv").splitlines():
        program, *args = shlex.split(line)
        calls = len(web.seen())
        result = suite.process(*args, module=program, env=web.env if "--execute" in args else None)
        assert result.ret == 0, result
        assert (len(web.seen()) > calls) == ("--execute" in args)
        outputs.append(result.out)

    check, plan, _, replay = outputs
    assert ["benchmark:", "audience"] in map(str.split, check.splitlines())
    assert "gpt-5.4-mini, on 6 cases" in plan
    assert "exa_auto leads with Suitability 1.000" in " ".join(replay.split())
    assert means(suite) == {"exa_auto": 1, "tavily_basic": 0.5, "control_null": 0}
    assert suite.board("first_hit")["controls"]["status"] == "passed"
    assert {material(seen)["reader"] for seen in web.seen("model")} == {"a child of eight", "an immunologist"}
    shown = suite.process("show", "exa_auto-first_hit-d1-q01-t1", module="searchbench").out
    assert "reader:    a child of eight" in shown
    assert "First hit\n  - plain & co" in shown


def test_the_cap_stops_it_and_workers_finish_it(suite, web):
    assert "reached its cap" in live(suite, web, "--max-spend=0.03", ret=2)
    assert web.bill <= 0.03 + 0.008 * len(web.seen("model"))

    result = suite.process(*ROWS, *LIVE, "-n2", env=web.env)

    assert result.ret == 0, result
    assert [len(web.seen(name)) for name in ("exa", "tavily", "model")] == [2, 2, 6]


@pytest.mark.parametrize(
    ("file", "content", "verdicts"),
    [
        (FILE, changed("can follow", "can enjoy"), 6),
        ("readers.csv", READERS.replace("eight", "nine"), 3),
        ("readers.csv", READERS.replace("reader\n", "reader,owner\n").replace("eight", "eight,Ann"), 0),
    ],
    ids=["rubric", "own column", "other column"],
)
def test_a_change_buys_only_the_verdicts_that_it_affects(suite, web, file, content, verdicts):
    live(suite, web)
    suite.write(file, content)

    replay = suite.pytest("--dataset=readers.csv")
    ungraded = sum(row["ungraded"] for row in suite.rows("first_hit").values())
    live(suite, web)

    assert (replay.ret, ungraded) == (0, verdicts), replay
    assert [len(web.seen(name)) for name in ("exa", "tavily", "model")] == [2, 2, 6 + verdicts]
    assert means(suite)["exa_auto"] == 1


def test_grades_by_another_rubric_are_no_baseline(suite, web):
    live(suite, web, "--run=before")
    suite.write(FILE, changed("can follow", "can enjoy"))

    assert "before has no up-to-date report" in live(suite, web, "--baseline=before", ret=1)


@pytest.mark.parametrize("workers", [(), ("-n2",)], ids=["alone", "xdist"])
def test_a_shared_verdict_is_paid_for_once_and_its_cost_divided(suite, web, workers):
    suite.write(FILE, SHARED)
    web.tavily = vendor("plain")

    result = suite.process(*ROWS, *LIVE, "--trials=2", *workers, env=web.env)

    assert result.ret == 0, result
    assert len(web.seen("model")) == 4, "one for each question's hit, and one for the null's"
    board = suite.board("first_hit")
    one = next(iter(suite.trials("exa_auto")[0]["shared_verdicts"].values()))
    assert one > 0
    assert board["total_cost"]["judges"] == pytest.approx(4 * one)
    assert suite.rows("first_hit")["exa_auto"]["total_cost"]["judges"] == pytest.approx(one)

    shutil.rmtree(suite.path / "reports")
    assert suite.pytest("-m", "audience").ret == 0
    assert suite.board("first_hit") == board


def test_an_unreadable_shared_verdict_is_retried_once_for_all(suite, web):
    suite.write(FILE, SHARED)
    web.tavily, judge = vendor("plain"), web.model
    web.model = lambda seen: (
        completion("Hm.") if b"eight" in seen.body and b"plain" in seen.body else judge(seen)
    )
    live(suite, web)
    assert [row["ungraded"] for row in suite.rows("first_hit").values()] == [1, 1, 0]
    web.model, calls = judge, len(web.seen())

    live(suite, web, "--retry-errors")

    assert len(web.seen()) == calls + 1
    shutil.rmtree(suite.path / "reports")
    assert suite.pytest("-m", "audience").ret == 0
    assert [row["ungraded"] for row in suite.rows("first_hit").values()] == [0, 0, 0]


def test_a_review_adds_metrics_that_gates_and_notebooks_see(suite, web):
    suite.write(FILE, REVIEWED)
    web.tavily = lambda seen: vendor("plain" if b"sky" in seen.body else "dense")(seen)
    live(suite, web)

    assert means(suite, "unique") == {"exa_auto": 0.5, "tavily_basic": 0.5, "control_null": 1}
    assert "exa_auto has 0.5" in suite.pytest("-k", "exa_auto", "-m", "audience", "--min=unique=0.6").out
    trials = [trial for trial in load_run(suite=suite.path) if trial.vendor_key == "exa_auto"]
    assert [(trial.question.metadata["reader"], trial.metrics["unique"]) for trial in trials] == [
        ("a child of eight", 0),
        ("an immunologist", 1),
    ]


def test_a_failing_review_or_view_loses_nothing(suite, web):
    suite.write(FILE, changed('"url": hit.snippet', '"link": 1', source=REVIEWED))
    assert "failed (KeyError: 'url'); correct it" in live(suite, web, ret=1)
    calls = len(web.seen())
    suite.write(FILE, changed('details["titles"]', 'details["names"]', source=REVIEWED))

    live(suite, web)

    assert len(web.seen()) == calls
    scripts = (suite.path / "reports" / "main" / "questions").iterdir()
    assert any("KeyError: 'names'" in path.read_text() for path in scripts)


AGENT = """
import pytest
from searchbench import Benchmark, Metric, Mode, Score, ShortAnswer

BENCHMARK = Benchmark(
    name="brevity",
    summary="answer briefly",
    gold="short_answers",
    modes=[
        Mode(name="reading", metrics=[Metric("right", "Right")], uses_agent=True, tools=["search", "fetch"])
    ],
)

@pytest.mark.brevity
async def test_brevity(agent, adapter, question, trial):
    transcript = await agent.run(question.text, adapter, answer=ShortAnswer)
    trial.record(transcript, Score(metrics={"right": transcript.answer.answer in question.answers}))
"""


def test_a_mode_chooses_the_agents_tools_whatever_its_name(suite, world):
    suite.write("benchmarks/test_brevity.py", AGENT)
    suite.write("facts.csv", "question,answer\nWho makes widget 1,Beta 1\n")
    search, answer = responses(tool_call("web_search", query="1")), responses(message({"answer": "Beta 1"}))
    world.model = lambda seen: answer if b"function_call_output" in seen.body else search
    flags = ("--dataset=brevity:facts.csv", "--vendors=exa_auto", *LIVE)

    result = suite.pytest(*flags, env=world.env)

    assert result.ret == 0, result
    assert [tool["name"] for tool in world.seen("model")[0].json["tools"]] == ["web_search", "web_fetch"]
    assert suite.rows("reading")["exa_auto"]["metrics"]["right"]["mean"] == 1

    suite.write("benchmarks/test_brevity.py", changed("uses_agent=True, ", "", source=AGENT))
    assert "give its mode `uses_agent=True`" in suite.pytest(*flags, "--run=other", env=world.env).out


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        (FILE, changed('name="audience"', 'name="lookup"'), "uses the name lookup, which is taken"),
        (FILE, changed('name="first_hit"', 'name="paid"'), "uses the name paid, which is taken"),
        (FILE, changed('name="first_hit"', 'name="exa"'), "has the name of the marker `exa`"),
        (FILE, changed('name="first_hit"', 'name="First hit"'), "line 17, could not be loaded"),
        (FILE, changed('"yes": 1.0', '"Yes": 1.0'), "a mapping from lower-case words"),
        (FILE, changed("rubrics=[SUITS]", 'rows="search"'), "`rows` is 'search'"),
        (FILE, changed('Column("reader")', 'Column("reader", validate=int)'), "row 2 has a bad 'reader'"),
        (
            "readers.csv",
            READERS.replace("an immunologist", ""),
            "row 3 has no 'reader', which audience needs",
        ),
    ],
)
def test_a_mistake_is_refused_before_anything_is_spent(suite, web, file, content, words):
    suite.write(file, content)

    out = live(suite, web, ret=4)

    assert (words in out, "Traceback" in out, web.seen()) == (True, False, []), out


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        (("rubrics=[SUITS],", ""), "lists no `rubrics`"),
        (("panel.value}", "None}"), "'suitability' is None, which needs ungraded=True"),
        (("[hit.title]}", "{hit.title}}"), "details are not JSON"),
        (('{"titles": [hit.title]}', '{"answer": hit.title}'), "rename that key of its details"),
    ],
)
def test_a_mistake_in_the_score_is_named_and_repeats_no_call(suite, web, pairs, words):
    suite.write(FILE, changed(*pairs))
    assert words in live(suite, web, ret=1)
    suite.write(FILE, SOURCE)

    live(suite, web)

    assert [len(web.seen(name)) for name in ("exa", "tavily", "model")] == [2, 2, 6]


def test_a_run_names_the_benchmark_that_its_suite_lacks(suite, web):
    live(suite, web)
    (suite.path / FILE).unlink()

    result = suite.pytest()

    assert (result.ret, "needs the benchmark `audience first_hit`" in result.out) == (4, True), result
    path = next((suite.path / "reports").rglob("trial-1.json"))
    assert json.loads(TrialRecord.read(path).to_json()) == json.loads(path.read_bytes())


def test_its_column_may_have_another_header_and_survives_freezing(suite, web):
    suite.write("people.csv", READERS.replace("reader", "Persona"))

    def dataset(*args):
        result = suite.process("dataset", *args, module="searchbench")
        assert result.ret == 0, result
        return next(line for line in result.out.splitlines() if line.startswith("receipt"))

    frozen = dataset("freeze", "people.csv", "--column=reader=Persona", "--to=people.json")
    assert frozen == dataset("check", "people.json") == dataset("check", "readers.csv")


def test_the_hits_of_its_view_make_trec_files(suite, web, ranked):
    hits = 'hits=[GradedHit(document=hit["url"], grade=1) for hit in answer["sources"]]'
    view = 'lists={"First hit": details["titles"]}'
    suite.write(FILE, changed(view, hits, "CaseView, Column,", "CaseView, Column, GradedHit,"))
    live(suite, web)

    assert ranked.command("report", "--trec", "trec").ret == 0

    assert (suite.path / "trec" / "readers.exa_auto.run").read_text().count("https://pages.example/ 1") == 2


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        (
            ("}, panel,", '}, panel, await trial.judges.grade(SUITS, {"result": hit.title}),'),
            "give each `grade` its own `subject`",
        ),
        (
            ("grade(SUITS,", 'grade(Rubric(name="fits", task="Does it fit?", fields=SUITS.fields),'),
            "the rubric fits; add that to its `rubrics`",
        ),
    ],
)
def test_verdicts_that_cannot_be_labelled_are_explained(suite, web, ranked, pairs, words):
    suite.write(FILE, changed(*pairs))
    live(suite, web)

    result = ranked.command("labels", "--write", "sheet.csv")

    assert (result.ret, words in result.out) == (4, True), result
