"""Turn a page's bytes into characters."""

import codecs
import re
from collections.abc import Iterator

_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_IN_HEADER = re.compile(r"""charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE | re.ASCII)
_IN_MARKUP = re.compile(
    r"""<(?:meta[^<>]*?charset|\?xml[^<>]*?encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE | re.ASCII
)
# Browsers read each of these labels as its superset, and pages count on that.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
}
# Python also has codecs such as `punycode` and `unicode_escape`, which no page may choose.
_CHARSETS = ("utf-8", "utf-16", "iso", "cp", "euc", "gb", "big5", "koi8", "mac", "tis")
_FIRST_NOT_LATIN = "\u0370"


def decode(body: bytes, content_type: str) -> str:
    """By the byte order mark, else the header, else a META tag, else detection.

    Servers often declare a default charset whatever the file holds, while other text is hardly ever valid
    UTF-8 by chance; so valid UTF-8 beats a declaration, and a declaration that fits beats one that does not.
    """
    for mark, charset in _MARKS.items():
        if body.startswith(mark):
            return body.decode(charset, "replace")
    declared = list(_declared(body, content_type))
    for charset in [*declared, "utf-8"] if body.isascii() else ["utf-8", *declared]:
        try:
            return body.decode(charset)
        except UnicodeError:
            continue
    return body.decode(declared[0] if declared else _detected(body), "replace")


def _declared(body: bytes, content_type: str) -> Iterator[str]:
    in_markup = _IN_MARKUP.search(body[:8192].decode("latin-1"))
    for match in filter(None, (_IN_HEADER.search(content_type), in_markup)):
        try:
            name = codecs.lookup(match[1]).name
        except LookupError:
            continue
        name = _SUPERSETS.get(name, name)
        # A tag that could be read as ASCII is not in UTF-16, whatever it says.
        if name.startswith(_CHARSETS) and not (match is in_markup and name.startswith("utf-16")):
            yield name


def _detected(body: bytes) -> str:
    from charset_normalizer import from_bytes

    guesses = from_bytes(body)
    best = guesses.best()
    if best is None:
        return "cp1252"
    # The Latin charsets are hard to tell apart, and on the web the Western one is by far the likeliest.
    is_latin = all(letter < _FIRST_NOT_LATIN for letter in str(best) if letter.isalpha())
    western = [guess for guess in guesses if "cp1252" in guess.could_be_from_charset]
    return "cp1252" if is_latin and western and western[0].coherence >= best.coherence else best.encoding
