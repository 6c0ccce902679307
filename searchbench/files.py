"""JSON, portable names and whole-or-absent writes: what every stored format shares."""

import hashlib
import json
import os
import re
import uuid
from pathlib import Path
from typing import Any

import orjson

from searchbench.errors import UsageError

_PORTABLE = re.compile(r"[a-z0-9](?:[a-z0-9_-]{0,38}[a-z0-9])?")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")
_SURROGATE = re.compile("[\ud800-\udfff]")


def loads(data: bytes | str) -> Any:
    """Parse JSON, raising only ValueError. A lone surrogate, which vendors do send, becomes U+FFFD."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        try:
            return orjson.loads(_replace_surrogates(json.loads(data, parse_constant=lambda _: None)))
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None


def dumps(value: Any, *, pretty: bool = False) -> bytes:
    """Write UTF-8 JSON, keeping the order of keys."""
    option = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE if pretty else None
    try:
        return orjson.dumps(value, option=option)
    except orjson.JSONEncodeError:
        return _replace_surrogates(value, indent=2 if pretty else None).encode()


def _replace_surrogates(value: Any, indent: int | None = None) -> str:
    return _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False, indent=indent))


def digest(text: str, length: int = 12) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:length]


def safe_name(text: str) -> str:
    """A short file name for any text: distinct for distinct texts, even where case is ignored."""
    if _PORTABLE.fullmatch(text) and not _WINDOWS_DEVICE.fullmatch(text):
        return text
    readable = re.sub(r"[^a-z0-9]+", "-", text.lower())[:24].strip("-") or "x"
    # No portable text has a `+`, so a hashed name cannot meet a plain one.
    return f"{readable}+{digest(text)}"


def inside(root: Path, relative: str) -> Path:
    """The path under `root`, refused if `..` or a link leads elsewhere: a run may be someone else's."""
    path = root / relative
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)):
        raise UsageError(f"{path} leads outside {root}; remove that link.")
    return path


def write_whole(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Replace the file in one step, so that no reader sees half of it. `durable` survives a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex[:12]}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def append_line(path: Path, line: bytes) -> None:
    """Add a line to a log. It starts with its line break, so a torn line never spoils the next."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(b"\n" + line)


def parse_lines(data: bytes) -> list[Any]:
    """The whole JSON objects of a log; a line torn by a crash or a full disk is left out."""
    entries = []
    for line in data.split(b"\n"):
        try:
            entry = orjson.loads(line)
        except orjson.JSONDecodeError:
            continue
        if isinstance(entry, dict):
            entries.append(entry)
    return entries


def read_log(path: Path, version: str) -> list[Any]:
    """The entries of a log, which may not exist yet. An entry with a `format` names the log's version."""
    entries = parse_lines(path.read_bytes()) if path.is_file() else []
    if any(entry.get("format", version) != version for entry in entries):
        raise UsageError(f"{path} was written by a newer searchbench; upgrade to read it.")
    return entries


def decode(data: bytes) -> str:
    """The text of a file that a person saved: UTF-8 with or without a mark, UTF-16, or Windows-1252."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")
