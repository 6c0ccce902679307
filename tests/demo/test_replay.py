"""The keyless demo, in a suite made as a user makes one."""

import json

import pytest
from support import ROOT
from support.world import LIVE

SLICE = ("--query-limit", "2", "-m", "not contract", "-q")


@pytest.fixture
def demo(suite):
    """In a folder whose name has spaces and accents."""
    assert suite.process("init", "données de l'été", module="searchbench").ret == 0
    suite.path /= "données de l'été"
    return suite


def scores(suite):
    records = (suite.path / "reports" / "demo" / "records.jsonl").read_bytes().splitlines()
    return [(record["provider"], record["metrics"]) for record in map(json.loads, records)]


def test_the_committed_recordings_are_small_and_are_what_the_demo_records_for_free(demo):
    assert (
        sum(path.stat().st_size for path in (ROOT / "cassettes" / "demo").rglob("*") if path.is_file()) < 3e6
    )
    replay = demo.process(*SLICE)
    committed, before = scores(demo), [path.read_bytes() for path in demo.cassettes("demo")]

    result = demo.process("--run", "demo", "--execute", "--rerecord", *SLICE)

    assert (replay.ret, result.ret) == (0, 0), result
    assert "has spent $0.00" in result.out
    assert [path.read_bytes() for path in demo.cassettes("demo")] != before
    assert scores(demo) == committed


def test_a_run_works_piped_in_a_locale_that_is_not_utf8(demo, world):
    demo.write("réponses 東京.csv", "question,answer\nQui fabrique à 東京 le widget 1,Beta 1\n")
    flags = ("--dataset=réponses 東京.csv", "--vendors", "exa_auto,tavily_basic", "-m", "retrieval")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    results = [
        demo.process(*flags, "--plan", env=locale),
        demo.process(*flags, *LIVE, env=world.env | locale),
        demo.process("-m", "lookup", env=locale),
        demo.process("dataset", "check", "réponses 東京.csv", env=locale, module="searchbench"),
        demo.process("report", "main", env=locale, module="searchbench"),
        demo.process("show", "exa_auto-retrieval-d1-q01-t1", env=locale, module="searchbench"),
    ]

    assert [result.ret for result in results] == [0] * 6, [str(r) for r in results if r.ret]
    assert world.seen("exa")[0].json["query"] == "Qui fabrique à 東京 le widget 1"
    assert demo.rows("retrieval")["exa_auto"]["metrics"]["mrr"]["mean"] == 0.5
    assert demo.board("retrieval")["dataset"].endswith("東京")
