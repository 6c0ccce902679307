import io
import json

import pytest
from support.datasets import read_dataset, read_whole

from searchbench.errors import UsageError


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or a JSON value as a file, and give its path."""

    def save(content, name="set.csv"):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return save


@pytest.fixture
def read(write):
    return lambda content, name="set.csv", prefix="", **flags: read_dataset(
        prefix + write(content, name), **flags
    )


@pytest.fixture
def notes(write, tmp_path):
    """A file's notes as one text, without the file's folder."""

    def text(content, name="set.csv", prefix="", **flags):
        return " ".join(read_whole(prefix + write(content, name), **flags).notes).replace(f"{tmp_path}/", "")

    return text


@pytest.fixture
def refusal(read):
    """The message that a file is refused with, which must be one line that names the file."""

    def message(content, name="set.csv", **flags):
        with pytest.raises(UsageError) as caught:
            read(content, name, **flags)
        assert name in str(caught.value)
        assert str(caught.value).isprintable()
        return str(caught.value)

    return message


@pytest.fixture(scope="session")
def xlsx():
    """A workbook's bytes from rows by sheet. A cell is a value, or a value and its number format."""
    import openpyxl

    def build(hidden=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title in hidden else "visible"
            for number, row in enumerate(rows, 1):
                for column, value in enumerate(row, 1):
                    cell = sheet.cell(number, column, value[0] if isinstance(value, tuple) else value)
                    if isinstance(value, tuple):
                        cell.number_format = value[1]
        book.save(buffer := io.BytesIO())
        return buffer.getvalue()

    return build


@pytest.fixture(scope="session")
def parquet():
    import pyarrow.parquet

    def build(columns):
        pyarrow.parquet.write_table(pyarrow.table(columns), buffer := io.BytesIO())
        return buffer.getvalue()

    return build
