"""What users stored with an earlier release opens whole.

Each folder here was written by the release that brought its format version, and is never written again.
`whole` is a finished run of all four benchmarks on the demo's data, so it also pins every prompt. `capped`
stopped in mid-case, and `redoing` half-way through `--rerecord`.
`made_up` is a JSON endpoint that always gives the same useless hit.
"""

import json
import shutil
from functools import partial
from pathlib import Path

import pytest
from support.datasets import read_dataset
from support.world import LIVE

from searchbench.report.model import Leaderboard

VERSIONS = sorted(Path(__file__).parent.glob("v*"))


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def stored(request, suite):
    shutil.copytree(request.param, suite.path, dirs_exist_ok=True)
    return request.param


def figures(leaderboard):
    return {
        (board["dataset"], board["mode"], row["provider"]): (
            row["metrics"][board["primary_metric"]]["mean"],
            *(row[name] for name in ("rank", "cases", "median_seconds", "median_cost_usd")),
        )
        for board in leaderboard["boards"]
        for row in board["rows"]
    }


def test_the_cassettes_replay_to_the_same_figures(suite, stored):
    before = figures(suite.leaderboard("whole"))
    shutil.rmtree(suite.path / "reports")

    result = suite.pytest("--run", "whole", "-m", "not contract")

    assert (result.ret, "22 passed" in result.out) == (0, True), result
    assert figures(suite.leaderboard("whole")) == before


def test_the_trial_files_and_the_leaderboard_are_read(suite, stored):
    before = suite.leaderboard("whole")
    (suite.path / "reports" / "whole" / "leaderboard.json").unlink()

    result = suite.process("report", "whole", "--strict", module="searchbench")

    assert result.ret == 0, result
    assert figures(suite.leaderboard("whole")) == figures(before)
    assert len(Leaderboard.model_validate(before).boards) == 7


def test_the_leaderboard_alone_gives_each_board_a_trend(suite, stored):
    (earlier := suite.path / "reports" / "2020-01-06").mkdir()  # as the weekly workflow's cache keeps it
    shutil.copy(stored / "reports" / "whole" / "leaderboard.json", earlier)

    result = suite.pytest("--run", "whole", "-m", "not contract")

    trends = [[point["run"] for point in board["trend"]] for board in suite.leaderboard("whole")["boards"]]
    assert trends == [["2020-01-06", "whole"]] * 7, result


def test_a_run_that_was_published_is_published_again_with_no_flag(suite, stored):
    (site := suite.path / "site" / "scoreboards").mkdir(parents=True)
    board = suite.leaderboard("whole")
    suite.write(site / f"{board['date']}.json", board)
    publish = partial(suite.process, "publish", "whole", "--to", "site", module="searchbench")

    assert (result := publish()).ret == 0, result

    board["boards"][0]["rows"][0]["median_seconds"] += 1
    suite.write(site / f"{board['date']}.json", board)
    assert "has other results" in publish().out


def test_the_datasets_keep_their_receipts(stored):
    manifest = json.loads((stored / "cassettes" / "whole" / "manifest.json").read_bytes())
    receipts = {each["slug"]: each["receipt"] for each in manifest["datasets"]}

    assert {
        path.stem: read_dataset(str(path)).receipt for path in (stored / "datasets").iterdir()
    } == receipts


def test_an_unfinished_case_resumes_with_its_calls_and_its_bill(suite, stored, serve):
    server = serve(lambda seen: {"results": []})
    suite.settings((stored / "settings.toml").read_text())

    result = suite.pytest("--run", "capped", "--no-controls", *LIVE, env={"MADE_UP_BASE_URL": server.url})

    assert result.ret == 0, result
    searches = suite.trials(run="capped")[0]["result"]["searches"]
    assert [len(search["call"]["hits"]) for search in searches] == [1] + [0] * len(server.seen)
    assert f"has spent ${0.001 * len(searches):.3f}" in result.out


def test_an_unfinished_rerecording_resumes(suite, stored, serve):
    server = serve(lambda seen: {"results": []})
    suite.settings((stored / "settings.toml").read_text())

    result = suite.pytest("--run", "redoing", "--rerecord", *LIVE, env={"MADE_UP_BASE_URL": server.url})

    assert (result.ret, len(server.seen)) == (0, 1), result


@pytest.mark.parametrize("file", ["manifest.json", "cases.jsonl", "spend.jsonl"])
def test_a_newer_version_is_refused_and_left_as_it_is(suite, stored, file):
    path = suite.path / "cassettes" / "whole" / file
    path.write_bytes(newer := path.read_bytes().replace(f'-{stored.name}"'.encode(), b'-v999"'))

    result = suite.pytest("--run", "whole", "--rerecord", *LIVE)

    assert (result.ret, "newer searchbench" in result.out) == (4, True), result
    assert path.read_bytes() == newer
