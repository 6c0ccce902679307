"""The starter tasks against the real documentation of their libraries. `-rP` prints the manual's figures."""

from support import ROOT, documentation
from support.datasets import read_dataset

from searchbench.text import identifiers

STARTER = ROOT / "benchmarks" / "datasets" / "coding" / "starter.json"


def test_each_name_is_on_its_page_and_the_board_tells_a_good_search_from_poor_ones(suite, serve, capsys):
    pages, dataset = documentation.pages(), read_dataset(str(STARTER))
    wanted = [(name, task.urls[0]) for task in dataset.questions for name in task.metadata["required"]]
    assert [(name, url) for name, url in wanted if not identifiers.in_prose(name, pages[url][1])] == []
    assert len(dataset.questions) >= 30
    assert "model-labelled" in dataset.notice
    assert all(task.metadata["starter"] and task.metadata["checked_against"] for task in dataset.questions)
    suite.settings(documentation.Engine(serve, pages).settings)

    vendors = ",".join(documentation.CONFIGURATIONS)
    result = suite.pytest("-m", "coding and retrieval", f"--vendors={vendors}", "--execute")

    board = suite.board("retrieval")
    assert (result.ret, board["controls"]["status"]) == (0, "passed"), result
    assert (board["conclusion"]["leader"], board["conclusion"]["tied"]) == ("passages", []), result
    assert all(row["errors"] == 0 for row in board["rows"])
    capsys.readouterr()
    print(f"{len(pages):,} pages", result)
