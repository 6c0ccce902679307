"""The terminal, Markdown and CSV: they fit, and other people's text stays text."""

import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from report.factory import Made, question, took

from searchbench.formatting import dollars, printable
from searchbench.report.render import markdown, spreadsheet, summary, terminal

HOSTILE = "=1+1 </script> [x](javascript:alert(1)) a|b [red] \x1b[2J\x07 \u202e *é* 東京\n# https://x.example"
READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def shown(leaderboard, width=80, *, color=False, encoding="utf-8"):
    return terminal.render(leaderboard, width=width, color=color, encoding=encoding, verbose=True)


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    questions = [question(n, category=HOSTILE) for n in range(2)]
    made = Made(tmp_path_factory.mktemp("run"), questions, slug=HOSTILE, dataset={"notice": HOSTILE})
    found = {"leaks": [{"url": HOSTILE, "kind": "dataset_mirror"}], "not_in_gold": [{"name": HOSTILE}]}
    for key in "ab":
        made.row(key, [1, 0], settings={"label": HOSTILE}, cause=HOSTILE, **found)
    return made.report()


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    root = tmp_path_factory.mktemp("run")
    for mode in ("search_only", "search_and_fetch"):
        made = Made(root, 8, mode=mode, dataset={"notice": "The gold is model-labelled."}).controls()
        for key, f1 in [("a_row_with_a_long_name", 0.433), ("short", 0.2)]:
            scores = {metric.name: f1 for metric in made.mode.metrics}
            made.row(key, [scores] * 8, result=took(49.8, model=0.433, provider=0.433))
    return made.report()


def test_the_terminal_fits_80_columns_and_uses_more(plain):
    narrow, wide = shown(plain), shown(plain, 160)
    assert max(map(len, narrow.splitlines())) <= 80
    assert re.search(r"^1  a_row_with_a_long_name  0\.433 .* 49\.8 s  \$866\.00$", narrow, re.MULTILINE)
    assert "Time per score: a_row_with_a_long_name 115 s, short 249 s" in narrow
    assert "Model cost per score: a_row_with_a_long_name $1.00 model ($2.00 total)," in narrow
    assert ("Cited" in narrow, "Cited" in wide) == (False, True)


def test_a_note_that_boards_share_is_said_once(plain):
    assert shown(plain).count("The gold is model-labelled.") == 1


def test_notices_that_differ_only_in_their_advice_are_joined_and_name_their_datasets(tmp_path):
    for slug, benchmark, advice in [("one", "companies", "use A."), ("two", "lookup", "use B or C.")]:
        notice = {"notice": f"They are too easy; {advice}"}
        made = Made(tmp_path, 1, slug=slug, benchmark=benchmark, dataset=notice).row("a", [1])
    joined = "They are too easy. For companies, use A. For lookup, use B or C.\n"
    assert f"* {joined}" in shown(made.report(), 120)
    output = shown(Made(tmp_path, 1, slug="mine").row("a", [1]).report(), 120)
    assert (f"* one and two: {joined}" in output, output.count("too easy")) == (True, 1)


def test_colour_changes_no_text(plain):
    coloured = shown(plain, color=True)
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == shown(plain) != coloured


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-8"])
def test_text_stays_text_in_the_terminal(hostile, encoding):
    output = shown(hostile, 200, encoding=encoding)
    assert output.encode(encoding).decode(encoding).replace("\n", "").isprintable()
    assert r"a|b [red] \x1b[2J\x07 \u202e" in output
    assert ("東京" in output) == (encoding == "utf-8")


def test_text_stays_text_in_markdown(hostile):
    tokens = READER.parse(markdown.render(hostile))
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert not any(token.type == "html_block" for token in tokens)
    cells = {token.children[0].content for token in tokens if token.children}
    assert {printable(HOSTILE), f"a ({printable(HOSTILE)})"} <= cells


@pytest.mark.parametrize("boards", [1, 2])
def test_text_stays_text_in_the_overview(hostile, boards):
    leaderboard = hostile.model_copy(update={"boards": hostile.boards * boards})
    tokens = READER.parse(summary.render(leaderboard, details=[HOSTILE]))
    assert {child.type for token in tokens for child in token.children or []} <= {"text", "code_inline"}
    assert not any(token.type == "html_block" for token in tokens)
    output = terminal.render(leaderboard, width=80, color=False, encoding="ascii")
    assert (output.isascii(), output.replace("\n", "").isprintable()) == (True, True)


@given(st.text("ab1_*`[]()<>!|\\&#;:/~$ \n"))
def test_escaped_text_reads_back_from_a_cell(words):
    tokens = READER.parse(f"| x |\n|---|\n| {markdown.escape(words)} |")
    cell = [token for token in tokens if token.type == "inline"][-1]
    assert "".join(child.content for child in cell.children) == printable(words)
    assert {child.type for child in cell.children} <= {"text"}


def test_text_stays_text_in_csv_and_unknown_is_empty(hostile):
    first, _ = csv.DictReader(io.StringIO(spreadsheet.render(hostile).decode("utf-8-sig")))
    assert first["label"] == first["dataset"] == f"'{printable(HOSTILE)}"
    assert (first["provider"], first["f1"], first["recall"]) == ("a", "0.5", "")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (None, "-"),
        (0, "$0.00"),
        (0.00004, "<$0.0001"),
        (0.005, "$0.0050"),
        (0.717, "$0.72"),
        (1234.5, "$1,234.50"),
    ],
)
def test_a_cheap_call_never_reads_as_free(value, words):
    assert dollars(value) == words


@pytest.mark.parametrize(("second", "is_printed"), [(0.5, False), (0.1, True)])
def test_equal_rows_get_no_order_of_accuracy(tmp_path, second, is_printed):
    made = Made(tmp_path, 4).row("a", [0.5] * 4).row("b", [second] * 4)

    assert ("Most accurate" in shown(made.report())) == is_printed
