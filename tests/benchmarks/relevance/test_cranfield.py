"""Real searches of the Cranfield abstracts, scored by people's judgments and by the real local judge.

The last test takes some minutes, and runs with `make cranfield`.
"""

import json
from itertools import combinations

import pytest
from support import cranfield, need_local_judge
from support.trec import MEASURES, evaluate, evaluate_files, ir_measures

VENDORS = ",".join(cranfield.CONFIGURATIONS)


@pytest.fixture
def engine(serve, suite):
    engine = cranfield.Engine(serve)
    suite.settings(engine.settings)
    return engine


@pytest.fixture
def local_judge():
    need_local_judge()
    return "--judge=local"


def means(suite, mode, metric, run="main"):
    return {key: row["metrics"][metric]["mean"] for key, row in suite.rows(mode, run).items() if row["rank"]}


def test_each_metric_is_trec_evals_from_the_hits_and_from_the_exported_files(suite, engine, ranked):
    rows = ("stemmed", "titles", "second_page")

    result = suite.pytest(
        cranfield.queries(), f"--qrels={cranfield.qrels()}", f"--vendors={','.join(rows)}", "--execute"
    )
    exported = ranked.command("report", "--trec", "trec")

    assert (result.ret, exported.ret) == (0, 0), result
    qrels = [*ir_measures.read_trec_qrels(str(cranfield.qrels()))]
    queries = {trial["case"]["case_key"]: trial["case"]["question"] for trial in suite.trials("stemmed")}
    assert len(queries) == 113
    for row in rows:
        ours = {name: means(suite, "qrels", name)[row] for name in MEASURES}
        run = {q: {hit["id"]: -n for n, hit in enumerate(engine.search(row, queries[q]))} for q in queries}
        assert ours == pytest.approx(evaluate(qrels, run), abs=1e-9)
        for judgments in (cranfield.qrels(), suite.path / "trec" / "cranfield_queries.qrels"):
            theirs = evaluate_files(judgments, suite.path / "trec" / f"cranfield_queries.{row}.run")
            assert ours == pytest.approx(theirs, abs=1e-9)


def test_the_local_judge_tells_a_good_search_from_a_poor_one_and_replays_without_its_model(
    suite, engine, local_judge
):
    flags = (
        cranfield.queries(),
        "--vendors=stemmed,second_page",
        "--query-limit=10",
        local_judge,
        "--execute",
    )

    result = suite.process(*flags)

    board = suite.board("judged_hits")
    assert (result.ret, board["controls"]["status"], board["total_cost"]["judges"]) == (0, "passed", 0), (
        result
    )
    assert (board["conclusion"]["leader"], board["conclusion"]["tied"]) == ("stemmed", [])
    suite.write("transformers.py", "raise ImportError")
    assert (suite.process().ret, suite.board("judged_hits")) == (0, board)
    refused = suite.process(*flags, "--run=other")
    assert (refused.ret, 'pip install ".[local]"' in refused.out, len(engine.server.seen)) == (4, True, 20), (
        refused
    )


@pytest.mark.opt_in
def test_the_local_judge_ranks_seven_searches_as_people_do(suite, engine, local_judge, tmp_path, capsys):
    with cranfield.meilisearch(tmp_path) as (settings, env):
        suite.settings(engine.settings + settings)
        flags = (cranfield.queries(), f"--vendors={VENDORS},meili", "--execute")
        for run, flag in (("people", f"--qrels={cranfield.qrels()}"), ("main", local_judge)):
            with suite.start(*flags, flag, f"--run={run}", env=env) as process:
                out, _ = process.communicate()
            assert process.returncode == 0, out

    people, judge = means(suite, "qrels", "ndcg_at_10", "people"), means(suite, "judged_hits", "dcg")
    agree = [(people[a] > people[b]) == (judge[a] > judge[b]) for a, b in combinations(people, 2)]
    tau = 2 * sum(agree) / len(agree) - 1
    items = [item["key"] for trial in suite.trials() for item in trial.get("judged", ())]
    calls = len([*(suite.path / "cassettes" / "main" / "_verdicts").rglob("*.json.zst")])
    with capsys.disabled():
        print(json.dumps({key: [round(people[key], 3), round(judge[key], 3)] for key in people}))
        print(f"tau {tau:.2f}; {len(items)} hits, {len(set(items))} distinct, {calls} verdicts in all")
    assert (len(people), tau >= 0.8) == (7, True)
