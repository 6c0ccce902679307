import json

import pytest
from support import sample
from support.datasets import read_dataset
from typer.testing import CliRunner

from searchbench.cli.dataset import app
from searchbench.errors import UsageError


@pytest.fixture
def sheet(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("Query;Reply;Owner\nWho?;007;Ada\nWhere?;東京;Eve\n", encoding="utf-8")
    return path


def run(*args, charset="utf-8"):
    result = CliRunner(charset=charset).invoke(app, list(map(str, args)), catch_exceptions=False, color=True)
    assert result.exit_code == 0, result.output
    return [" ".join(line.split()) for line in result.output.split("\n")]


def test_check_shows_what_was_understood(sheet):
    lines = run("check", sheet, "--column", "answer=Reply", "--rows", "1")
    receipt = read_dataset(str(sheet), {"answer": "Reply"}).receipt
    assert lines[2:7] == [
        "benchmark: lookup",
        "questions: 2",
        f"receipt: {receipt}",
        "columns: question=Query; answer=Reply",
        "metadata: Owner",
    ]
    assert lines[-3:] == ["question: Who?", "answer: 007", ""]


def test_text_stays_text_on_any_terminal(tmp_path):
    path = tmp_path / "set.json"
    text = "[red]a[/red] \x1b[2J\x9b\u202e :smile: 東\nreceipt: x"
    path.write_text(json.dumps({"dataset": {"name": text}, "questions": [{"question": text, text: 1}]}))
    lines = run("check", path, charset="cp1252")
    assert r"question: [red]a[/red] \x1b[2J\x9b\u202e :smile: \u6771 receipt: x" in lines
    assert all(line.isascii() and line.isprintable() for line in lines)


def test_check_shows_nothing_of_a_private_set():
    labels = {line.partition(":")[0] for line in run("check", sample("datasets/browsecomp.csv"))}
    assert "private" in labels
    assert not labels & {"question", "answer"}


def test_freeze_writes_and_mends_a_company_file(tmp_path):
    path = tmp_path / "firms.json"
    path.write_text(
        json.dumps({"cases": [{"case_key": "c", "question": "Who?", "gold": [{"name": "Acme"}]}]})
    )
    assert any(line.startswith("not frozen") for line in run("check", path))
    assert f"receipt: {read_dataset(str(path)).receipt}" in run("freeze", path)
    path.write_text(path.read_text().replace("Acme", "Bolt"))
    with pytest.raises(UsageError, match="dataset freeze"):
        run("check", path)
    run("freeze", path)
    assert "gold: Bolt" in run("check", path)


def test_freeze_to_keeps_what_the_flags_said(sheet, tmp_path):
    run("freeze", sheet, "--column", "answer=Reply", "--to", tmp_path / "other.json")
    assert read_dataset(str(tmp_path / "other.json")) == read_dataset(str(sheet), {"answer": "Reply"})


def test_freeze_never_overwrites_a_sheet(sheet):
    before = sheet.read_bytes()
    for flags in ([], ["--to", sheet]):
        with pytest.raises(UsageError, match="--to"):
            run("freeze", f"citations:{sheet}", *flags)
    assert sheet.read_bytes() == before


def test_check_and_freeze_take_qrels(tmp_path):
    queries, qrels, frozen = (tmp_path / name for name in ("queries.tsv", "qrels.txt", "frozen.json"))
    queries.write_text("1\tlift\n2\tdrag\n")
    qrels.write_text("1 0 a 2\n1 0 b 0\n")

    lines = run("check", queries, "--qrels", qrels)
    run("freeze", queries, "--qrels", qrels, "--to", frozen)

    assert "judgments: 2, of which 1 relevant" in lines
    assert any(line.startswith("note:") and "1 line with no judgment" in line for line in lines)
    assert read_dataset(str(frozen)) == read_dataset(str(queries), qrels=str(qrels))
