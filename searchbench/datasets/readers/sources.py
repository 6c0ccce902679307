"""Read a file into a table. The format is detected from the content; the suffix only breaks ties."""

import gzip
import io
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from searchbench.datasets import limits
from searchbench.datasets.readers.delimited import read_delimited
from searchbench.datasets.readers.documents import parse_values, read_document, read_json
from searchbench.datasets.readers.parquet import read_parquet
from searchbench.datasets.readers.qrels import Qrels, parse_qrels
from searchbench.datasets.readers.topics import is_pairs, is_topics, read_pairs, read_topics
from searchbench.datasets.readers.workbook import read_workbook
from searchbench.datasets.table import Table
from searchbench.errors import UsageError
from searchbench.files import decode

RELEASE_METADATA = "metadata.json"
RELEASE_CASES = "data/test.jsonl"
_JSON_START = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+[\[{"\]])')
# Text that would otherwise pass for a list of questions: a saved web page, PDF, RTF or Git LFS pointer.
_OTHER_START = re.compile(r"\s*+(?:<[!?]|<html|%PDF|\{\\rtf|version https://git-lfs)", re.IGNORECASE)
_FENCE = re.compile(r"```\w*(?=\n)")
_LIST_SUFFIXES = ("", ".txt", ".text", ".md", ".list")


def read_table(path: Path, source: str, overrides: Mapping[str, str], sheet: str | None) -> Table:
    if folder := release_folder(path):
        return read_document(_release(folder), source)
    if path.is_dir():
        raise UsageError(
            f"{source} is a folder without {RELEASE_METADATA} and {RELEASE_CASES}; name a file in it."
        )
    data = _read(path, source)
    suffix = unzipped_name(path).suffix.lower()
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, source, overrides, sheet)
    if data.startswith(b"PAR1"):
        return read_parquet(data, source)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UsageError(f"{source} is an old or password-protected workbook; save it as plain xlsx or CSV.")
    text = _to_text(data, source)
    if is_topics(text):
        return read_topics(text, source)
    if _OTHER_START.match(text) or suffix in (".yaml", ".yml", ".toml"):
        raise UsageError(f"{source} is not in a form that is read; save it as CSV, xlsx, JSON or Parquet.")
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        return read_json(text, source)
    if is_pairs(text, overrides):
        return read_pairs(text, source)
    return read_delimited(text, source, overrides, may_be_list=suffix in _LIST_SUFFIXES)


def read_qrels(path: Path, source: str) -> Qrels:
    try:
        return parse_qrels(_to_text(_read(path, source), source), source)
    except OSError as error:
        raise UsageError(f"{source} cannot be read ({error.strerror}); give --qrels a file.") from None


def unzipped_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def release_folder(path: Path) -> Path | None:
    """Return the folder of a two-file company release, given that folder or either file."""
    for folder in (path, path.parent, path.absolute().parent.parent):
        files = [(folder / name).absolute() for name in (RELEASE_METADATA, RELEASE_CASES)]
        if (folder == path or path.absolute() in files) and all(file.is_file() for file in files):
            # Other datasets have files of these names too.
            return folder if "company-research-dataset" in _read_text(files[0]) else None
    return None


def _release(folder: Path) -> dict[str, Any]:
    metadata, cases = (
        [value for _, value in parse_values(_read_text(folder / name), str(folder / name))]
        for name in (RELEASE_METADATA, RELEASE_CASES)
    )
    if len(metadata) != 1 or not isinstance(metadata[0], dict):
        raise UsageError(f"{folder / RELEASE_METADATA} is not one JSON object; download it again.")
    return {**metadata[0], "cases": cases}


def _read_text(path: Path) -> str:
    return _to_text(_read(path, str(path)), str(path))


def _to_text(data: bytes, source: str) -> str:
    # Concatenated files have byte-order marks in the middle, and DOS ends a file with Ctrl-Z.
    text = decode(data, source).replace("\ufeff", "").removesuffix("\x1a")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UsageError(f"{source}, line {line} has a NUL byte; save it as UTF-8 text or as xlsx.")
    # Text pasted from a chat or a README may have a code fence. Its line stays, to keep the line numbers.
    fence = _FENCE.match(text)
    return text[fence.end() :].rstrip().removesuffix("```") if fence else text


def _read(path: Path, source: str) -> bytes:
    limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes", source)
    with path.open("rb") as file:
        data = bytearray()
        while chunk := file.read(1 << 20):  # a pipe has no size, so count while reading
            data += chunk
            limits.check(len(data), limits.FILE_BYTES, "bytes", source)
    return _gunzip(bytes(data), source) if data.startswith(b"\x1f\x8b") else bytes(data)


def _gunzip(packed: bytes, source: str) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(packed)).read(limits.UNPACKED_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise UsageError(f"{source} is a damaged or cut-off gzip file; copy it again.") from None
    limits.check(len(data), limits.UNPACKED_BYTES, "bytes when unpacked", source)
    return data
