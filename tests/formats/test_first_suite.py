"""A suite that the first release's `searchbench init` made works unchanged.

`first_suite` is such a suite without the demo, with a provider and an `agent` fixture of its own, both as
that release's manual gave them. That release also recorded its run `main`.
"""

import json
import re
import shutil
from pathlib import Path

import pytest
from support import ROOT
from support.judge import material, verdict
from support.world import LIVE, message, responses

RECORD = ("--dataset=mine.csv", "--vendors=acme_fast,acme_deep", "-m", "lookup", *LIVE)


def acme(seen):
    """The deep row finds both makers, and the fast one only the first."""
    number = seen.json["q"].split()[-1]
    maker = "Beta" if seen.json["depth"] == "deep" and number == "2" else "Alpha"
    return {"results": [{"link": "https://makers.example/", "title": "Makers", "text": f"{maker} {number}"}]}


def model(seen):
    if "messages" in seen.json:
        return verdict("correct" if material(seen)["answer"] in material(seen)["gold"] else "incorrect")
    return responses(message({"answer": re.findall(r"\w+ \d$", seen.json["input"])[0]}))


@pytest.fixture
def first(suite):
    shutil.rmtree(suite.path / "benchmarks")
    shutil.copytree(Path(__file__).with_name("first_suite"), suite.path, dirs_exist_ok=True)
    return suite


@pytest.fixture
def servers(serve):
    return serve(acme), serve(model)


def variables(servers):
    keys = {"ACME_API_KEY": "made-up-Vq3Lm8Zt5Rk2", "OPENAI_API_KEY": "made-up-Hd6Nw1Xc9Bp4"}
    return keys | {"ACME_BASE_URL": servers[0].url, "OPENAI_BASE_URL": f"{servers[1].url}/v1"}


def scores(suite, run="main"):
    return {
        (board["mode"], row["provider"]): (row["metrics"][board["primary_metric"]]["mean"], row["total_cost"])
        for board in suite.leaderboard(run)["boards"]
        for row in board["rows"]
    }


def test_its_run_replays_to_the_same_trial_files(first):
    before, trials = scores(first), first.trials()
    shutil.rmtree(first.path / "reports" / "main")

    result = first.pytest("-m", "lookup")

    assert result.ret == 0, result
    assert scores(first) == before
    assert before["search_only", "acme_fast"][0] == 0.5
    added = ("cassettes", "own_agent", "judged", "ranked")
    assert [{k: v for k, v in trial.items() if k not in added} for trial in first.trials()] == [
        json.loads(json.dumps(trial).replace('"fault": ', '"owner": null, "fault": ')) for trial in trials
    ]


def test_its_command_buys_nothing_again_and_its_run_is_a_baseline(first, servers):
    again = first.pytest(*RECORD, env=variables(servers))

    assert (again.ret, servers[0].seen, servers[1].seen) == (0, [], []), again

    new = first.pytest(*RECORD, "--run=new", "--baseline=main", env=variables(servers))

    assert new.ret == 0, new
    old, now = scores(first), scores(first, "new")
    assert {key: now[key] for key in old if "acme" in key[1]} == {
        key: old[key] for key in old if "acme" in key[1]
    }


def test_its_run_still_guards_the_metric_that_ranked_it(first, serve, servers):
    """The answer falls from the first hit to the fourth, which `hit_at_5` cannot see."""
    first.write("many.csv", "question,answer\n" + "".join(f"Who makes {n},Alpha {n}\n" for n in range(20)))
    flags = ("--dataset=many.csv", "--vendors=acme_fast", "-m", "retrieval", *LIVE)
    assert first.pytest(*flags, env=variables(servers)).ret == 0
    others = [{"link": f"https://other.example/{n}", "title": "Other", "text": "None"} for n in range(3)]
    worse = variables([serve(lambda seen: {"results": others + acme(seen)["results"]}), servers[1]])

    result = first.pytest(*flags, "--run=new", "--baseline=main", env=worse)

    assert (result.ret, "acme_fast is worse than in main" in result.out) == (1, True), result
    assert first.pytest(*flags, "--run=new", "--baseline=main", "--rank-by=hit_at_5", env=worse).ret == 0


def test_scores_of_two_releases_are_not_compared_without_a_warning(first, servers):
    warning = "was scored by an earlier release"

    gated = first.pytest(*RECORD, "--run=new", "--baseline=main", env=variables(servers))
    against = first.process("report", "new", "--against=main", module="searchbench")

    assert f"the run main {warning}" in gated.out, gated
    assert f"the run main {warning}" in against.out, against
    assert warning not in first.process("report", "-v", module="searchbench").out

    first.pytest("-m", "search_only", "--vendors=acme_fast")

    notes = {board["mode"]: " ".join(board["notes"]) for board in first.leaderboard()["boards"]}
    assert [mode for mode in notes if f"part of this board {warning}" in notes[mode]] == ["search_only"]

    assert warning not in first.pytest("-m", "lookup", "-v").out
    assert warning not in first.pytest("-m", "lookup", "--run=new", "--baseline=main").out


def test_its_agent_is_not_taken_for_two_when_some_rows_are_replayed(first):
    result = first.pytest("-m", "search_only", "--vendors=acme_fast")

    notes = " ".join(first.board()["notes"])
    assert ("different agents" in notes, "your own: `OneSearch`" in notes) == (False, True), result


def test_what_its_test_sets_on_the_agent_reaches_the_agent(first):
    conftest, test = first.path / "conftest.py", first.path / "benchmarks" / "test_lookup.py"
    conftest.write_text(conftest.read_text().replace("answer.task", "self.task"))
    call = "transcript = await agent.run"
    test.write_text(test.read_text().replace(call, f"agent.task = ShortAnswer.task; {call}"))

    result = first.pytest("-m", "search_only")

    assert result.ret == 0, result


MANAGED = """class OneSearch:
    __call__ = lambda self: "called"

    async def __aenter__(self):
        return self

    async def __aexit__(self, *raised):
        self.is_closed = True

"""
USE = """async with agent as entered:
        assert (entered is agent, agent(), agent.__class__.__name__) == (True, "called", "OneSearch")
    assert agent.is_closed
    transcript = await agent.run"""


def test_its_test_may_use_the_agent_as_the_object_that_it_is(first):
    conftest, test = first.path / "conftest.py", first.path / "benchmarks" / "test_lookup.py"
    conftest.write_text(conftest.read_text().replace("class OneSearch:\n", MANAGED))
    test.write_text(test.read_text().replace("transcript = await agent.run", USE))

    assert (result := first.pytest("-m", "search_only", "--no-controls")).ret == 0, result


AS_RECORDED = """
        hit, fields = search.hits[0], ["url", "title", "snippet", "date", "metadata"]
        assert list(__import__("dataclasses").asdict(hit)) == list(vars(hit)) == fields
        assert repr(hit).startswith("Hit(url='https://makers.example/', title=")
        assert search.hits == search.retrieved
        reply = await"""


def test_its_agent_sees_hits_with_the_fields_that_its_prompts_may_hold(first):
    conftest = first.path / "conftest.py"
    conftest.write_text(conftest.read_text().replace("\n        reply = await", AS_RECORDED))

    assert (result := first.pytest("-m", "search_only")).ret == 0, result


def test_its_provider_may_have_attributes_of_common_names(first):
    provider, names = first.path / "providers" / "acme.py", "    filters = _url = _address = _policy = []\n"
    provider.write_text(provider.read_text().replace("    rows = {", f"{names}    rows = {{"))

    assert (result := first.pytest("-m", "retrieval")).ret == 0, result


@pytest.mark.parametrize("unknown", ["metrics={'mrr': None}", "metrics={}", "metrics={}, ungraded=True"])
def test_a_score_of_its_own_may_leave_a_case_out(first, unknown):
    test = first.path / "benchmarks" / "test_lookup.py"
    ours = "score_retrieval(transcript.answer, question)"
    own = f"Score({unknown}) if question.text.endswith('1') else {ours}"
    test.write_text(test.read_text().replace(ours, own).replace("import Short", "import Score, Short"))

    result = first.pytest("-m", "retrieval")

    means = {key: mean for (mode, key), (mean, _) in scores(first).items() if mode == "retrieval"}
    assert (result.ret, "[not graded]" in result.out) == (0, "ungraded" in unknown), result
    assert "ungraded" in unknown or (means["acme_fast"], means["acme_deep"]) == (0, 1)


OWN_FLAGS = """
def pytest_addoption(parser):
    parser.addoption("--agent", default="one_search")
    parser.addoption("--sample", action="store_true")
    parser.addoption("--hits", dest="top_k", type=int, default=3)

def pytest_report_header(config):
    return f"mine: {config.getoption('--agent')} {config.option.sample} {config.option.top_k}"
"""


def test_its_own_flags_keep_the_names_that_ours_took_later(first, servers):
    first.write("conftest.py", (first.path / "conftest.py").read_text() + OWN_FLAGS)

    result = first.pytest(*RECORD, "--agent", "two_searches", "--sample", env=variables(servers))

    assert (result.ret, servers[0].seen, "mine: two_searches True 3" in result.out) == (0, [], True), result
    assert "4 passed" in first.pytest("-m", "retrieval", "--searchbench-sample", "1").out


@pytest.mark.parametrize("name", ["coding", "relevance", "qrels"])
def test_its_provider_keeps_the_name_of_a_later_marker(first, servers, name):
    (first.path / "providers" / "acme.py").rename(first.path / "providers" / f"{name}.py")
    env = variables(servers) | {f"{name.upper()}_BASE_URL": servers[0].url}
    flags = ("--run=new", "-m", f"{name} and retrieval", *LIVE)

    for datasets in (["--dataset=mine.csv"], []):
        result = first.pytest(*datasets, *flags, env=env)
        assert (result.ret, len(servers[0].seen)) == (0, 4), result

    assert first.pytest("--run=new", "-m", name, *LIVE, env=env).ret == 0
    assert len(json.loads((first.path / "cassettes/new/manifest.json").read_bytes())["datasets"]) == 1

    shutil.copytree(ROOT / "benchmarks", first.path / "benchmarks", dirs_exist_ok=True)

    assert f"has the name of the marker `{name}`" in first.pytest().out


def test_its_own_marker_does_not_hide_its_test_behind_a_later_benchmark(first):
    test = first.path / "benchmarks" / "test_lookup.py"
    test.write_text(test.read_text().replace("async def", "@pytest.mark.coding\nasync def"))

    result = first.pytest("-m", "coding and retrieval")

    assert "8 passed" in result.out, result


def test_a_file_of_other_tests_is_left_to_pytest(first):
    first.write("benchmarks/test_other.py", "import pytest\npytest.importorskip('absent')\nTestBenchmark()\n")

    assert "1 skipped" in first.pytest("-m", "retrieval").out


def test_it_replays_the_demo_and_checks_the_adapters(first):
    for folder in ("cassettes/demo", "benchmarks/datasets"):  # as the first release shipped them
        shutil.copytree(ROOT / folder, first.path / folder)
    first.write("conftest.py", (ROOT / "conftest.py").read_text())

    result = first.pytest("--run=demo", "--query-limit=1")

    assert result.ret == 0, result
