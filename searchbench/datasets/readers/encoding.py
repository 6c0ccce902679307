"""The text of a dataset file. Unlike `files.decode` it never mends: one wrong letter is a wrong answer."""

import codecs
import re

from searchbench.errors import UsageError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_FENCE = re.compile(r"```\w*(?=\n)")
# Nearly any bytes decode as Windows-1252, so look for what Western text does not hold: a UTF-8 letter,
# a word of another script, or the accents of Mac and DOS code pages, which land on symbols.
_NOT_WESTERN = re.compile(
    rb"[\xc3-\xc5][\x80-\x90\x98-\x9f\xa1-\xba]|\xe2\x80[\x80-\xbf]"
    rb"|[\x80-\x84\x86-\x90\x98-\x9f\xa1-\xff]{5}|[a-z][\x82-\x84\x86-\x8c\x8e][a-z]"
)


def decode(data: bytes, source: str) -> str:
    """UTF-8, UTF-16 or Windows-1252 as text whose lines all end in a line feed."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _unmarked_utf16(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        text = _western(data, error, source, declared=encoding is not None)
    # Joined files have marks in the middle, and DOS ends a file with Ctrl-Z.
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UsageError(f"{source}, line {line} has a NUL byte, so it is not text; save it as CSV or xlsx.")
    # What was copied from a chat or a README brings its code fence. Its line stays, to keep the numbering.
    fenced = _FENCE.match(text)
    return text[fenced.end() :].rstrip().removesuffix("```") if fenced else text


def _unmarked_utf16(data: bytes) -> str | None:
    even, odd = data[:400:2].count(0), data[1:400:2].count(0)
    if max(even, odd) <= 4 * min(even, odd) + 2:
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _western(data: bytes, error: UnicodeDecodeError, source: str, *, declared: bool) -> str:
    if error.end == len(data) and (declared or not data[: error.start].isascii()):
        raise UsageError(f"{source} is cut off in the middle of a character; copy or export it again.")
    if not declared and not _NOT_WESTERN.search(data):
        try:
            return data.decode("cp1252")
        except UnicodeDecodeError:
            pass
    line = data.count(b"\n", 0, error.start) + 1
    raise UsageError(
        f"{source}, line {line} is not in UTF-8, UTF-16 or Windows-1252, or the file mixes them; "
        "save it as UTF-8."
    )
