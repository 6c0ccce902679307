"""A session does only the work that its changes need, and ends with the report that all of it would give."""

import shutil

import pytest
import zstandard
from support.ranked import JUDGE, finds
from support.server import Send
from support.world import LIVE

from searchbench.storage.trial_record import TrialRecord

COUNTED = """
@pytest.fixture(autouse=True)
def counted():
    with open("ran", "a") as file:
        file.write("x")
"""


@pytest.fixture
def flags(ranked, suite):
    suite.write("conftest.py", (suite.path / "conftest.py").read_text() + COUNTED)
    ranked.rows(one=finds(0.7), two=finds(0.4))
    ranked.run(*(flags := (*ranked.facts(6), "--no-controls")))
    assert ran(suite) == 12
    return flags


@pytest.fixture
def read(monkeypatch):
    """The trial files that this process has read."""
    paths, original = set(), TrialRecord.read
    monkeypatch.setattr(TrialRecord, "read", lambda path: paths.add(path) or original(path))
    return paths


def ran(suite):
    """How many tests have run since this was last asked."""
    path = suite.path / "ran"
    count = len(path.read_text()) if path.exists() else 0
    path.unlink(missing_ok=True)
    return count


def report(suite):
    folder = suite.path / "reports" / "main"
    paths = (path for path in folder.rglob("*") if path.is_file() and "/." not in path.as_posix())
    return {path: path.read_bytes() for path in paths}


def test_a_finished_execute_replays_nothing_and_plain_pytest_everything(ranked, suite, flags):
    out = ranked.run(*flags, "--min=mrr=0")

    assert (ran(suite), "12 passed" in out, "Every selected row passes" in out) == (0, True, True)
    assert (suite.pytest("-m", "retrieval").ret, ran(suite)) == (0, 12)


@pytest.mark.parametrize("workers", [0, 2])
def test_only_new_cases_run_beside_the_unchanged_ones(ranked, suite, flags, workers):
    ranked.facts(7)
    suite.pytest(flags[0], "-m", "retrieval")  # the dataset's receipt is in every trial file
    ran(suite)

    result = suite.process(*flags, "--vendors=one,two", f"-n{workers}", *LIVE)

    assert (result.ret, "14 passed" in result.out, ran(suite)) == (0, True, 2), result


@pytest.mark.parametrize(
    ("change", "cases"),
    [
        (lambda suite: suite.write("conftest.py", (suite.path / "conftest.py").read_text() + "\n"), 12),
        (
            lambda suite: suite.write(
                "facts.csv", (suite.path / "facts.csv").read_text().replace("h 3", "h 0")
            ),
            12,
        ),
        (lambda suite: next(suite.path.glob("reports/main/trials/*/*/one/*/*")).unlink(), 1),
        (lambda suite: suite.cassettes()[0].touch(), 1),
        (lambda suite: suite.write("reports/main/.cache/passed.json", "[1"), 12),
    ],
    ids=["the code", "the gold", "a trial file", "a cassette", "the cache"],
)
def test_a_change_is_replayed(ranked, suite, flags, change, cases):
    change(suite)

    ranked.run(*flags)

    assert ran(suite) == cases


def test_an_edited_cassette_that_is_not_packed_is_noticed(ranked, suite, flags):
    packed = suite.cassettes()[0]
    with zstandard.open(packed) as file:
        (plain := packed.with_suffix("")).write_bytes(text := file.read())
    packed.unlink()
    ranked.run(*flags)
    ran(suite)
    plain.write_bytes(text + b"\n")

    ranked.run(*flags)

    assert ran(suite) == 1


def test_a_shared_verdict_that_was_overwritten_is_noticed(ranked, suite):
    ranked.rows(one="a3 b2", two="b2 c0")
    ranked.run(*(flags := (ranked.questions(6), JUDGE)))
    next(suite.path.glob("cassettes/main/_verdicts/*/*")).write_text("damaged")

    assert "passed before" not in ranked.run(*flags, ret=1)


def test_a_case_that_failed_its_own_assertion_fails_again(ranked, suite, flags):
    test = (suite.path / "benchmarks" / "test_lookup.py").read_text()
    suite.write(
        "benchmarks/test_lookup.py",
        test.replace("error is None", 'error is None and "3" not in question.text'),
    )

    assert ["2 failed, 10 passed" in ranked.run(*flags, ret=1) for _ in range(2)] == [True, True]


def test_a_case_in_error_is_still_named(ranked, flags):
    ranked.rows(two=lambda n: Send(status=404) if n == 7 else "a3")
    ranked.run(*ranked.facts(7), "--no-controls", ret=1)

    assert "1 case ended in error" in ranked.run(*flags)


def test_one_replayed_case_leaves_the_report_alone_unless_a_file_or_an_option_changed(suite, flags, read):
    before, one = report(suite), ("-k", "one-retrieval-d1-q03-t1")

    assert (suite.pytest(*one).ret, ran(suite), read, report(suite)) == (0, 1, set(), before)
    (suite.path / "reports" / "main" / "index.html").unlink()
    assert (suite.pytest(*one).ret, report(suite)) == (0, before)
    assert (suite.pytest(*one, "--volume=9").ret, suite.board("retrieval")["volume"]) == (0, 9)
    suite.cassettes()[-1].unlink()
    assert "their cassettes are missing" in " ".join(suite.pytest(*one).out.split())


def test_one_changed_case_rewrites_one_question_and_gives_the_whole_report(ranked, suite, read):
    ranked.rows(one="a3 b2", two="b2 c0")
    ranked.run(ranked.questions(6), JUDGE)
    ranked.lists["two"] = "d3"
    read.clear()
    written = {path: path.stat().st_mtime_ns for path in suite.path.glob("reports/main/questions/*.*.js")}

    ranked.run("-k", "two-judged_hits-d1-q03", "--rerecord")

    assert (len(read), sum(path.stat().st_mtime_ns != then for path, then in written.items())) == (1, 1)
    updated = report(suite)
    shutil.rmtree(suite.path / "reports" / "main" / ".cache")
    assert (ranked.command("report").ret, report(suite)) == (0, updated)
