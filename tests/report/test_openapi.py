"""openapi.json promises only the files that are beside it, and they meet its schemas."""

import json

import pytest
from jsonschema import ValidationError
from report.factory import Made
from support.command import searchbench
from support.openapi import described

from searchbench.report.analysis.board import ReportOptions
from searchbench.report.building import read_run, write
from searchbench.report.updating import update_report

BOARDS = {"/leaderboard.json", "/leaderboard.schema.json", "/leaderboard.md", "/summary.md", "/llms.txt"}
COPIED = {*BOARDS, "/index.html", "/charts/{chart}.svg", "/records.jsonl"}
TRIALS = "/trials/{dataset}/{mode}/{row}/{question}/trial-{trial}.json"
THEIRS = '{"openapi": "3.0.0", "info": {"title": "Our shop"}}'


def test_a_report_is_described_and_an_update_restores_the_description(tmp_path):
    made = Made(tmp_path, 3, slug="My Set").controls().row("a", [1, 0, 1]).row("b", [0, 0])
    made.case("b", 2, 0, cause="transient")
    update_report(made.run, ReportOptions())
    (made.run.reports / "openapi.json").write_text("{")

    update_report(made.run, ReportOptions())

    assert described(made.run.reports) == {*COPIED, TRIALS}
    records = made.run.reports / "records.jsonl"
    records.write_bytes(records.read_bytes().replace(b'"trial":1', b'"trial":"1"'))
    with pytest.raises(ValidationError):
        described(made.run.reports)


def test_a_copy_promises_no_trial_file_and_keeps_the_users_own_description(tmp_path):
    made, out = Made(tmp_path, 2).row("a"), tmp_path / "out"
    write(read_run(made.run), out)
    assert "/charts/{chart}.svg" not in json.loads((out / "openapi.json").read_bytes())["paths"]

    write(read_run(made.row("a", [1, 0]).run), out)
    assert described(out) == COPIED

    (out / "openapi.json").write_text(THEIRS)
    write(read_run(made.run), out)
    assert (out / "openapi.json").read_text() == THEIRS


def test_a_published_dataset_describes_its_own_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Made(tmp_path, 2, name="2026-01-01", dataset={"private": True}).row("a", [1, 0])
    for slug in ("one", "two"):
        Made(tmp_path, 2, name="2026-01-08", slug=slug).row("a", [1, 0])
    file = tmp_path / "site" / "openapi.json"

    def publish(run):
        assert searchbench(monkeypatch, capsys, "publish", run, "--to", "site").ret == 0

    publish("2026-01-01")
    scores = {"/latest.json", "/scoreboards/{date}.json", "/results/{date}.jsonl"}
    assert json.loads(file.read_bytes())["paths"].keys() == scores
    publish("2026-01-08")
    assert described(file.parent) == {*scores, "/questions/{date}.jsonl", "/questions/{date}/{dataset}.jsonl"}
    file.write_text(THEIRS)
    publish("2026-01-08")
    assert file.read_text() == THEIRS
