"""File helpers that every stored format shares: JSON, portable names, atomic writes and logs."""

import contextlib
import hashlib
import json
import math
import os
import re
import uuid
from pathlib import Path
from typing import Any

import charset_normalizer
import orjson

from searchbench.errors import UsageError

_MOST_CHAOS = 0.5
"""Text that looks messier than this in Windows-1252 is most likely in another code page."""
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
    """Return a short file name that is unique to the text, even on a case-insensitive file system."""
    if _PORTABLE.fullmatch(text) and not _WINDOWS_DEVICE.fullmatch(text):
        return text
    readable = re.sub(r"[^a-z0-9]+", "-", text.lower())[:24].strip("-") or "x"
    # A portable name has no `+`, so a hashed name cannot collide with one.
    return f"{readable}+{digest(text)}"


def inside(root: Path, relative: str) -> Path:
    """Return the path under `root`. A run may be untrusted, so refuse a `..` or link that leaves `root`."""
    path = root / relative
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)):
        raise UsageError(f"{path} leads outside {root}; remove that link.")
    return path


def write_whole(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Replace the file atomically. With `durable`, the write also survives a power cut."""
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


def write_changed(path: Path, data: bytes) -> None:
    """Replace the file atomically, unless it holds these bytes already."""
    with contextlib.suppress(OSError):
        if path.stat().st_size == len(data) and path.read_bytes() == data:
            return
    write_whole(path, data)


def append_line(path: Path, line: bytes) -> None:
    """Append a line to a log. The line break comes first, so a partial write cannot corrupt the next."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(b"\n" + line)


def parse_lines(data: bytes) -> list[Any]:
    """Return the JSON objects of a log, skipping any line that a crash or a full disk cut short."""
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
    """Return the entries of a log, if it exists. An entry's `format` must equal `version`."""
    entries = parse_lines(path.read_bytes()) if path.is_file() else []
    if any(entry.get("format", version) != version for entry in entries):
        raise UsageError(f"{path} was written by a newer searchbench; upgrade to read it.")
    return entries


def decode(data: bytes, source: Path | str | None = None) -> str:
    """Decode UTF-8, UTF-16 with a byte-order mark, or Windows-1252.

    Other bytes raise a UsageError that names `source`. Without a source, as for a file name, they
    become U+FFFD.
    """
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf, preemptive_behaviour=False
    )
    # Unicode wins wherever it fits: by its letters alone, a short UTF-8 sheet with `€5` looks like cp1252.
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if source and (match is None or (match.encoding == "cp1252" and match.chaos > _MOST_CHAOS)):
        raise UsageError(f"{source} is not in UTF-8, UTF-16 or Windows-1252; save it as UTF-8.")
    return data.decode(errors="replace") if match is None else str(match)


def read_text(path: Path) -> str:
    """Return the text of an optional settings file, with line feeds as its line ends."""
    try:
        return re.sub(r"\r\n?", "\n", decode(path.read_bytes(), path)) if path.is_file() else ""
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}); fix its permissions.") from None
