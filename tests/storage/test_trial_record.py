import json
import shutil

import pytest
from report.factory import Made, search
from support import ROOT

from searchbench import TrialRecord, load_run
from searchbench.errors import UsageError

STORED = ROOT / "tests" / "formats"


def test_every_stored_trial_file_is_written_as_it_was_read():
    paths = list(STORED.rglob("trial-*.json"))
    assert len(paths) > 50
    for path in paths:
        assert json.loads(TrialRecord.read(path).to_json()) == json.loads(path.read_bytes()), path


def test_a_notebook_loads_a_run_and_is_told_what_is_missing(tmp_path):
    shutil.copytree(STORED / "v1", tmp_path, dirs_exist_ok=True)

    trials = load_run("whole", tmp_path)

    assert len(trials) == 22
    (trial,) = [t for t in trials if (t.vendor_key, t.research_mode) == ("local_bm25", "retrieval")]
    assert (trial.metrics["mrr"], trial.details, trial.question.id) == (
        1,
        {"first_useful_rank": 1},
        "lookup-01",
    )
    assert trial.result.searches[0].call.hits[0].url.startswith("https://demo.invalid/")

    shutil.rmtree(tmp_path / "reports" / "whole" / "trials" / "answers")
    with pytest.warns(UserWarning, match="not yet in this report: 4 cases"):
        assert len(load_run("whole", tmp_path)) == 18
    shutil.rmtree(tmp_path / "reports")
    with pytest.raises(UsageError, match="replay it with `pytest --run whole`"):
        load_run("whole", tmp_path)


def test_half_a_character_in_a_hit_is_replaced(tmp_path):
    path = Made(tmp_path, 1).row("a").case("a", 0, 1, searches=[search("cut \ud83d")])

    assert TrialRecord.read(path).result.searches[0].call.hits[0].snippet == "cut \ufffd"
