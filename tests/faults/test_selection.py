"""`-k`, `-m` and file arguments mean what pytest says, to a live session and to the gates."""

import re
import shutil

import pytest
from support.vendors import documented
from support.world import LIVE

FACTS = "--dataset=facts.csv"
TAVILY = {"tavily_basic-retrieval", "tavily_advanced-retrieval"}
CASE = "tavily_basic-retrieval-d1-q01-t1"


@pytest.fixture
def run(suite, world):
    suite.write("facts.csv", "question,answer\nWho makes widget 1,Beta 1\nWho makes widget 2,Beta 2\n")
    search = world.exa
    world.exa = lambda seen: search(seen) if seen.path == "/search" else documented("exa_auto", 1)

    def run(*flags, ret=0):
        result = suite.pytest(*flags, env=world.env)
        assert result.ret == ret, result
        return result.out

    return run


@pytest.mark.parametrize("workers", [(), ("-n", "1")])
def test_scored_cases_and_the_contract_run_together_and_are_kept_apart(run, suite, world, workers):
    out = run(FACTS, "--vendors=exa_auto", "-m", "retrieval or contract", *LIVE, *workers)

    assert sorted(seen.path for seen in world.seen()) == ["/contents"] + ["/search"] * 3
    assert suite.rows("retrieval")["exa_auto"]["metrics"]["mrr"]["mean"] == 0.5
    assert "1 adapter was checked live." in out
    assert [path.name for path in suite.cassettes("contract/live")] == ["exa_auto.json.zst"]
    assert {path.parts[-3] for path in suite.cassettes()} == {"retrieval"}
    assert not list(suite.path.glob("cassettes/**/*.journal"))


def test_the_consent_and_the_cap_cover_both(run, world):
    both = (FACTS, "--vendors=exa_auto", "-m", "retrieval or contract")

    assert "$0.022" in run(*both, "--execute", ret=4)
    assert world.seen() == []
    run(*both, *LIVE, "--max-spend=0.02", "--concurrency=1", ret=2)  # the two questions alone would fit
    assert [seen.path for seen in world.seen()] == ["/search", "/contents", "/search"]


def test_a_negated_contract_leaves_the_scored_cases(run, suite, world):
    run(FACTS, "--vendors=exa_auto", "-m", "retrieval and not(contract)", *LIVE)

    assert (len(world.seen()), suite.cassettes("contract")) == (2, [])


def test_a_later_session_adds_what_is_named_and_nothing_else(run):
    run(FACTS, "--vendors=exa_auto", "-m", "retrieval", *LIVE)
    expected = {
        ("-m", "not(tavily)"): set(),
        ("-m", "lookup and not ((exa and contract) or search_only or tavily)"): set(),
        ("-m", "not (not lookup)"): set(),
        ("-m", "(tavily and companies) or retrieval"): set(),
        ("-k", "test_"): set(),
        ("benchmarks/test_lookup.py",): set(),
        ("-m", "not (not tavily)"): TAVILY,
        ("-k", "TAVILY and not(ADVANCED)", "-m", "lookup"): {"tavily_basic-retrieval"},
        ("-k", "exa_auto", "-m", "not (not (search_only))"): {"exa_auto-search_only"},
        ("-k", CASE): {"tavily_basic-retrieval"},
        (f"benchmarks/test_lookup.py::test_retrieval[{CASE}]",): {"tavily_basic-retrieval"},
        ("benchmarks/test_contract.py", "benchmarks/test_lookup.py", "-k", "exa_auto"): {"exa_auto"},
    }

    def added(flags):
        out = run(*flags, "--execute", "--collect-only", "-q")
        boards = re.findall(r"^benchmarks/\S+\[(?!control)(\w+(?:-\w+)?)", out, re.MULTILINE)
        return set(boards) - {"exa_auto-retrieval"}

    assert {flags: added(flags) for flags in expected} == expected


@pytest.mark.parametrize("old_trial_files", [True, False])
def test_the_gates_fail_a_selected_row_with_nothing_recorded(run, suite, old_trial_files):
    run(FACTS, "--vendors=exa_auto,tavily_basic", "-m", "retrieval", *LIVE)
    for folder in ("cassettes", "reports"):
        shutil.copytree(suite.path / folder / "main", suite.path / folder / "before")
    index = suite.path / "cassettes/main/cases.jsonl"
    index.write_text("".join(line for line in index.read_text().splitlines(True) if "tavily" not in line))
    shutil.rmtree(suite.path / "cassettes/main/facts/retrieval/tavily_basic")
    if not old_trial_files:
        shutil.rmtree(suite.path / "reports/main")
    gates = ("-m", "lookup", "--min=mrr=0", "--baseline=before")

    out = run(*gates, *(() if old_trial_files else ("-n", "1")), ret=1)

    failed = re.findall(
        r"^(--\w+) \S+ fails on .*: tavily_basic has 0 of 2 cases recorded", out, re.MULTILINE
    )
    assert failed == ["--min", "--baseline"], out
    assert "Every selected row passes" in run(*gates, "-k", "not(tavily)")
    assert "tavily_basic has 0 of 2" in run(*gates, "-k", "q02", ret=1)
