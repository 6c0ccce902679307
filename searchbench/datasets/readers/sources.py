"""From a path to a table. The content says what form a file has; its name only breaks ties."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from searchbench.datasets import limits
from searchbench.datasets.readers.delimited import read_delimited
from searchbench.datasets.readers.documents import parse_values, read_document, read_json
from searchbench.datasets.readers.encoding import decode
from searchbench.datasets.readers.parquet import read_parquet
from searchbench.datasets.readers.workbook import read_workbook
from searchbench.datasets.table import Table
from searchbench.errors import UsageError

RELEASE_METADATA = "metadata.json"
RELEASE_CASES = "data/test.jsonl"
_JSON_START = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+[\[{"\]])')
# Text that would otherwise pass for a list of questions: a saved web page, PDF, RTF or Git LFS pointer.
_OTHER_START = re.compile(r"\s*+(?:<[!?]|<html|%PDF|\{\\rtf|version https://git-lfs)", re.IGNORECASE)


def read_table(path: Path, source: str, overrides: Mapping[str, str], sheet: str | None) -> Table:
    if folder := release_folder(path):
        return read_document(_release(folder), source)
    if path.is_dir():
        raise UsageError(
            f"{source} is a folder without {RELEASE_METADATA} and {RELEASE_CASES}; name a file in it."
        )
    data = _read(path, source)
    suffix = path.suffix.lower()
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, source, overrides, sheet)
    if data.startswith(b"PAR1"):
        return read_parquet(data, source)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UsageError(f"{source} is an old or password-protected workbook; save it as plain xlsx or CSV.")
    text = decode(data, source)
    if _OTHER_START.match(text) or suffix in (".yaml", ".yml", ".toml"):
        raise UsageError(f"{source} is not in a form that is read; save it as CSV, xlsx, JSON or Parquet.")
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        return read_json(text, source)
    return read_delimited(
        text, source, overrides, may_be_list=suffix in ("", ".txt", ".text", ".md", ".list")
    )


def release_folder(path: Path) -> Path | None:
    """The folder of a two-file company release, given that folder or either file."""
    for folder in (path, path.parent, path.absolute().parent.parent):
        files = [(folder / name).absolute() for name in (RELEASE_METADATA, RELEASE_CASES)]
        if (folder == path or path.absolute() in files) and all(file.is_file() for file in files):
            # Other datasets have files of these names too.
            return folder if "company-research-dataset" in _text(files[0]) else None
    return None


def _release(folder: Path) -> dict[str, Any]:
    metadata, cases = (
        [value for _, value in parse_values(_text(folder / name), str(folder / name))]
        for name in (RELEASE_METADATA, RELEASE_CASES)
    )
    if len(metadata) != 1 or not isinstance(metadata[0], dict):
        raise UsageError(f"{folder / RELEASE_METADATA} is not one JSON object; download it again.")
    return {**metadata[0], "cases": cases}


def _text(path: Path) -> str:
    return decode(_read(path, str(path)), str(path))


def _read(path: Path, source: str) -> bytes:
    limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes", source)
    with path.open("rb") as file:
        data = bytearray()
        while chunk := file.read(1 << 20):  # a pipe has no size, so count as it comes
            data += chunk
            limits.check(len(data), limits.FILE_BYTES, "bytes", source)
    return bytes(data)
