"""Normalizing names, domains and URLs for exact comparison. No match here is fuzzy."""

import re
import unicodedata
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

_LAST_PARENTHESIS = re.compile(r"\([^()]*\)\s*$")
_ASCII_GAP = str.maketrans({code: " " for code in range(128) if not chr(code).isalnum()})
# Accented letters that Unicode does not decompose.
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
_TRACKING = re.compile(r"([?&])(?:utm_\w+=[\w%+-]*(?:\.[\w%+-]+)*&?)+")
_ACCENT = re.compile("[\u0300-\u036f]")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")  # `+` would be searched for three times as slowly
_OTHER_SIGN = re.compile(r"[^\w\x00-\x7f]")
UNSPACED_SCRIPTS = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Character ranges of the scripts that put no space between words."""
_UNSPACED = re.compile(f"[{UNSPACED_SCRIPTS}]")


def words(text: str) -> str:
    """Fold case and accents, and replace punctuation with single spaces. Other scripts are kept."""
    return " ".join(folded(text).translate(_ASCII_GAP).split())


def folded(text: str) -> str:
    """Fold case and accents. Each of the text's `words` is a part of the result."""
    return (text if text.isascii() else _BEYOND_ASCII.sub(lambda run: _fold(run[0]), text)).lower()


@lru_cache(maxsize=512)
def _fold(text: str) -> str:
    # Signs go first, or `™` would decompose into letters. Marks stay: they are the vowels of many scripts.
    text = _OTHER_SIGN.sub(lambda sign: sign[0] if unicodedata.category(sign[0])[0] == "M" else " ", text)
    text = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_UNDECOMPOSED)
    return unicodedata.normalize("NFC", text)


def holds(text_words: str, phrase_words: str) -> bool:
    """Return whether the text contains the phrase as whole words. Both must come from `words`."""
    if not phrase_words or phrase_words not in text_words:
        return False
    return bool(_UNSPACED.search(phrase_words)) or f" {phrase_words} " in f" {text_words} "


def company_name(name: str) -> str:
    return words(_LAST_PARENTHESIS.sub("", name)) or words(name)


def domain(text: str | None) -> str:
    """Return the host name without `www.` or a last dot, or an empty string for text such as `N/A`."""
    text = (text or "").strip()
    try:
        host = urlsplit(text if "://" in text else f"//{text.lstrip('/')}").hostname or ""
    except ValueError:
        return ""
    host = host.rstrip(".").removeprefix("www.")
    return host if "." in host and host != "n.a" else ""


def page(url: str) -> str:
    """Return a URL without its scheme, `www.`, fragment, last slash and `utm_` parameters."""
    try:
        parts = urlsplit(url.strip() if "://" in url else f"//{url.strip()}")
    except ValueError:
        return url
    pairs = parse_qsl(parts.query, keep_blank_values=True)
    query = urlencode([(name, value) for name, value in pairs if not name.startswith("utm_")])
    address = parts.netloc.lower().removeprefix("www.") + unquote(parts.path).rstrip("/")
    return f"{address}?{query}" if query else address


def untracked(text: str) -> str:
    """Remove tracking parameters, such as `utm_source=openai`, which reveal who made a link."""
    return _TRACKING.sub(lambda found: found[1] if found[0].endswith("&") else "", text)
