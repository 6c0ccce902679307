import io
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from support.datasets import read_dataset
from support.world import LIVE

from searchbench.datasets import limits
from searchbench.datasets.readers import workbook
from searchbench.errors import UsageError


def peak_of_refusal(path, says):
    tracemalloc.start()
    try:
        with pytest.raises(UsageError, match=says):
            read_dataset(path)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_huge_file_is_refused_unread(write):
    path = write("question\n")
    with Path(path).open("r+b") as file:
        file.truncate(limits.FILE_BYTES + 1)
    assert peak_of_refusal(path, "100,000,000 bytes") < 1_000_000


def test_a_small_file_takes_little_memory(write):
    assert peak_of_refusal(write("question\n"), "no questions") < 5_000_000


def test_a_workbook_bomb_is_refused_packed(write, xlsx):
    buffer = io.BytesIO(xlsx(Sheet=[["question"], ["Who?"]]))
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr("xl/more.xml", "")
        archive.getinfo("xl/more.xml").file_size = limits.UNPACKED_BYTES
    assert peak_of_refusal(write(buffer.getvalue(), "set.xlsx"), "when unpacked") < 5_000_000


def with_rows(book, sheet, row, count):
    """The workbook with `count` copies of a row's XML added to one sheet."""
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            added = row * count if name.endswith(f"sheet{sheet}.xml") else b""
            xml = old.read(name).replace(b"</sheetData>", added + b"</sheetData>")
            new.writestr(name, xml, zipfile.ZIP_DEFLATED, 1)
    return buffer.getvalue()


FILLED = b'<row><c t="inlineStr"><is><t>Who else?</t></is></c><c><v>1</v></c></row>'


@pytest.mark.parametrize(
    ("sheets", "where"), [({}, "long.xlsx"), ({"Notes": [["Read me"]]}, "long.xlsx, sheet 'Asked'")]
)
def test_a_long_workbook_is_refused_like_a_csv_with_its_rows_unread(suite, xlsx, monkeypatch, sheets, where):
    book = xlsx(Asked=[["question", "answer"], ["Who?", "Ada"]], **sheets)
    (suite.path / "long.xlsx").write_bytes(with_rows(book, 1, FILLED, 600_000))
    cells = []
    monkeypatch.setattr(workbook, "displayed", lambda value, form: cells.append(value) or str(value))

    result = suite.pytest("--dataset=long.xlsx", *LIVE)

    assert result.ret == 4, result
    assert f"{where} is past the limit of 500,000 rows; split it" in result.out
    assert len(cells) < 1000


@pytest.mark.parametrize(
    ("sheet", "row"),
    [(2, FILLED), (1, b'<row><c s="0"/><c t="str"><f>""</f><v></v></c><c><v /></c></row>')],
    ids=["on another sheet", "blank"],
)
def test_rows_that_hold_no_questions_do_not_count(read, xlsx, monkeypatch, sheet, row):
    monkeypatch.setattr(limits, "ROWS", 10)
    book = xlsx(Asked=[["question", "answer"], ["Who?", "Ada"]], Log=[["day", "visits"]])
    assert len(read(with_rows(book, sheet, row, 200), "set.xlsx").questions) == 1


def test_a_parquet_file_that_repeats_one_value(refusal, parquet, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000_000)
    assert "when unpacked" in refusal(parquet({"question": ["x" * 10_000] * 200}))


def test_a_far_cell_does_not_make_a_huge_grid(read, xlsx):
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(xlsx(Sheet=[["question"], ["Who?"]])))
    book.active["XFD50000"].number_format = "0.00"
    book.save(buffer := io.BytesIO())
    assert len(read(buffer.getvalue(), "set.xlsx").questions) == 1


@pytest.mark.parametrize("form", ["question\n{}\n", '{{"question": "{}"}}'])
def test_the_size_of_a_cell(read, refusal, form):
    assert len(read(form.format("x" * limits.CELL_CHARACTERS)).questions[0].text) == limits.CELL_CHARACTERS
    assert "1,000,000 characters" in refusal(form.format("x" * (limits.CELL_CHARACTERS + 1)))


def test_nesting(read, refusal):
    def nested(depth):
        return '{"question": "Who?", "extra": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    assert read(nested(limits.NESTING)).questions
    assert "levels of nesting" in refusal(nested(limits.NESTING + 1))
    assert "levels of nesting" in refusal(nested(100_000))


@pytest.mark.parametrize(
    ("limit", "what"),
    [("QUESTIONS", "questions"), ("ROWS", "rows"), ("COLUMNS", "columns"), ("CELLS", "cells")],
)
def test_counts_in_every_form(refusal, xlsx, parquet, monkeypatch, limit, what):
    for name in (limit, "RECORDS") if limit == "ROWS" else (limit,):
        monkeypatch.setattr(limits, name, 2)
    rows = [["question", "gold", "note"], *([f"Who {n}?", "A|a.com", "x"] for n in range(3))]
    for content in (
        "\n".join(map(",".join, rows)),
        [dict(zip(rows[0], row, strict=True)) for row in rows[1:]],
        xlsx(Sheet=rows),
        parquet({header: list(cells) for header, *cells in zip(*rows, strict=True)}),
    ):
        assert f"limit of 2 {what}" in refusal(content)
