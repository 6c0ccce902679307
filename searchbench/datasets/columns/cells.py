"""Parsing one cell as text, a list, URLs or companies."""

import ast
import datetime
import json
import re
import unicodedata
import warnings
from typing import Any

from searchbench.datasets import limits
from searchbench.datasets.model import Company
from searchbench.datasets.table import header_key, shown
from searchbench.files import digest

_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
_LIST = re.compile(rf"\[\s*+(?:{_QUOTED}\s*+,?\s*+)*+\]")
_HOST = r"(?:[\w-]++\.)+[^\W\d_][\w-]++\.?(?::\d+)?"
_ADDRESS = re.compile(rf"(?:https?://)?{_HOST}(?:[/?#]\S*)?", re.IGNORECASE)
_SCHEME = re.compile(r"https?://", re.IGNORECASE)
# A URL may hold commas, and even another URL, so split only where a separator comes before a scheme.
_BETWEEN_URLS = re.compile(r"\s+|[,;|](?=https?://)", re.IGNORECASE)
_LEGAL_FORM = re.compile(
    r", ?(?:inc|llc|l\.?l?\.?p|ltd|limited|corp|co|plc|pbc|s\.?a|n\.?[av]|gmbh|ag)\b", re.IGNORECASE
)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|ERROR)!)")

_COUNT = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<mark>[,. '’\u202f])(?:\d{2,3}(?P=mark)){0,4}\d{3}|\d{1,15})(?:[.,]0+)?"
)


class BadCell(ValueError):
    """A cell is invalid. The message gives the problem and the fix; the caller adds the location."""


def text(value: Any) -> str:
    """Return a value as text, normalized so that every file format gives the same result."""
    if value is None:
        return ""
    if isinstance(value, dict | list | bytes):
        raise BadCell("holds a list, an object or bytes where text belongs; choose another with --column")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    written = str(value)
    if len(written) > limits.CELL_CHARACTERS:
        raise BadCell(f"is past the limit of {limits.CELL_CHARACTERS:,} characters in a cell; shorten it")
    if not written.isascii():
        written = re.sub("[\ud800-\udfff]", "\ufffd", written).replace("\xa0", " ")
        written = unicodedata.normalize("NFC", re.sub("[\u200b\ufeff]", "", written))
    written = written.replace("\r\n", "\n").replace("\r", "\n").strip()
    if _SPREADSHEET_ERROR.fullmatch(written):
        raise BadCell(f"holds the spreadsheet error {written}; type the value in")
    return written


def items(value: Any, separators: str = "") -> list[str]:
    """Return the items of a list, of a list printed by JSON, Python or NumPy, or of separated text."""
    if not isinstance(value, list):
        whole = text(value)
        if _LIST.fullmatch(whole):
            value = [_unquote(quoted) for quoted in re.findall(_QUOTED, whole)]
        else:
            value = re.split(f"[{separators}]", whole) if separators else [whole]
    return [item for item in map(text, value) if item]


def count(value: Any) -> int:
    """Return a whole number, with any country's thousands separators. `2.000` could be 2, so is refused."""
    written = text(value)
    match = _COUNT.fullmatch(written)
    if not match or re.fullmatch(r"\d{1,3}\.000", written):
        raise BadCell(
            f"has {shown(written)} where a count belongs; write it in digits alone, "
            "or add `--column frequency=` to ignore the counts"
        )
    return int(re.sub(r"\D", "", match["whole"]))


def _unquote(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    try:
        return str(json.loads(quoted))
    except ValueError:
        return str(literal(quoted) or quoted[1:-1])


def literal(written: str) -> Any:
    """Parse a JSON or Python literal. Return None if the text is neither."""
    with warnings.catch_warnings(action="ignore"):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(written)
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return None


def urls(value: Any) -> list[str]:
    """Return the URLs in a cell, without the words around them."""
    found = []
    for item in items(value):
        words = [_trim(word) for word in _BETWEEN_URLS.split(item) if word]
        bare = all(_ADDRESS.fullmatch(word) for word in words)
        for word in words:
            if scheme := _SCHEME.search(word):
                found.append(_trim(word[scheme.start() :]))
            elif bare:
                found.append(f"https://{word}")
    return found


def _trim(url: str) -> str:
    """Drop the punctuation of the sentence around a URL, but not the bracket of `/wiki/Mercury_(planet)`."""
    unopened = url.count(")") - url.count("(")
    end = len(url)
    while end and (url[end - 1] in ',;|>"' or (url[end - 1] == ")" and unopened > 0)):
        unopened -= url[end - 1] == ")"
        end -= 1
    return url[:end]


def company_key(name: str) -> str:
    """Return a company's `entity_key`. For an ASCII name it matches the key in OpenBenchmarks' files."""
    folded = name.casefold().strip()
    words = re.sub(r"[^\w\u0300-\u0dff]+|_", " ", re.sub(r"\([^()]*\)$", "", folded)).split()
    return "name:" + digest(" ".join(words) or folded, 24)


def company(name: Any, domain: Any = None, aliases: Any = None, key: Any = None) -> Company:
    name, domain = text(name), text(domain)
    if not name:
        raise BadCell("has a company with no name; name it")
    if domain and not _ADDRESS.fullmatch(domain):
        raise BadCell(f"gives {shown(domain)} as a domain; write it as acme.com, with `;` between companies")
    return Company(
        entity_key=text(key) or company_key(name),
        name=name,
        domain=domain or None,
        aliases=tuple(items(aliases, ";|\n")),
    )


def companies(value: Any) -> list[Company]:
    """Parse a gold set: `Name|domain|alias; Name|domain`, or a list of such entries or of objects."""
    if isinstance(value, str) and re.match(r"\[\s*\{", value):
        value = literal(text(value))
        if not isinstance(value, list):
            raise BadCell("is not a whole list of companies; fix it")
    if isinstance(value, list):
        return [_from_object(item) if isinstance(item, dict) else _from_entry(text(item)) for item in value]
    entries = items(value, ";\n")
    if len(entries) == 1 and "|" not in entries[0] and "," in _LEGAL_FORM.sub("", entries[0]):
        raise BadCell(
            f"has {shown(entries[0])}, one company or several; put `;` between companies, or `|` after one"
        )
    return [_from_entry(entry) for entry in entries]


def _from_object(entry: dict[Any, Any]) -> Company:
    fields = {header_key(str(key)): value for key, value in entry.items()}
    return company(
        fields.get("name") or fields.get("company"),
        fields.get("domain") or fields.get("website"),
        fields.get("aliases"),
        fields.get("entitykey"),
    )


def _from_entry(entry: str) -> Company:
    name, bar, rest = entry.partition("|")
    if bar:
        domain, *aliases = rest.split("|")
        return company(name, domain, aliases)
    name, _, bracketed = entry.removesuffix(")").rpartition("(")
    return company(name, bracketed) if name and _ADDRESS.fullmatch(bracketed) else company(entry)
