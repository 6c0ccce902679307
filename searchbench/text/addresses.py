"""Telling whether two URLs are addresses of the same page. No request depends on the result.

courlan is not used: it drops parameters that often pick the page, such as `uid`, `cid` and `keyword`.
"""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

_TRACKER = re.compile(
    r"(?:utm|mtm|itm|pk|hsa|vero|oly|gad)_\w*|(?:g|d|fb|tw|tt|y|ys)clid|[gw]braid|msclkid|msockid|srsltid"
    r"|gclsrc|igsh(?:id)?|mibextid|mc_[ce]id|mkt_tok|_ga|_gl|_hsenc|_hsmi|__hs(?:tc|sc|fp)|ref_src|ref_url"
    r"|li_fat_id|trk|s_kwcid|cmpid|ocid|ncid|smid|xtor|wprov|guccounter|guce_referrer\w*|phpsessid|jsessionid"
    r"|amp|amp_js_v|amp_gsa|usqp"
)
_MARKDOWN_ESCAPE = re.compile(r"\\(?=[\W_])")
_SCHEME = re.compile(r"[a-zA-Z]+://|//")
_AMP_CACHE = re.compile(r"[^/]*//(?:(?:www\.)?google\.com/amp|[\w-]+\.cdn\.ampproject\.org/[cv])/(?:s/)?")
_EDITION = re.compile(r"www[0-9]?|m|mobile|amp")
_DEFAULT_PORTS = {"http": (80,), "https": (443,), "": (80, 443)}
_INDEX = re.compile(r"(?:index|default)\.(?:s?html?|php|aspx?|jsp)", re.IGNORECASE)
_AMP_SUFFIX = re.compile(r"\.amp(?=(?:\.html)?$)")
_SLUG = re.compile("[-0-9]")
_ESCAPES = str.maketrans({"%": "%25", "/": "%2F", "?": "%3F", "#": "%23"})


@lru_cache(maxsize=4096)
def same_page_key(url: str) -> str:
    """Return a key that is equal for addresses of the same page. It is not an address to fetch."""
    address = _MARKDOWN_ESCAPE.sub("", url.strip().replace("&amp;", "&"))
    if cache := _AMP_CACHE.match(address):
        address = address[cache.end() :]
    try:
        parts = urlsplit(address if _SCHEME.match(address) else f"//{address}")
        port = "" if parts.port in (None, *_DEFAULT_PORTS.get(parts.scheme, ())) else f":{parts.port}"
    except ValueError:
        return url
    host, path = _host(parts.hostname or ""), _path(parts.path)
    pairs = [
        (name, value)
        for name, value in parse_qsl(parts.query, keep_blank_values=True, errors="backslashreplace")
        if not _TRACKER.fullmatch(name.lower()) and (name.lower(), value) != ("outputtype", "amp")
    ]
    if host.endswith(".wikipedia.org"):
        path = path.replace(" ", "_")
    elif host == "youtu.be" and path:
        host, path, pairs = "youtube.com", "/watch", [("v", path[1:])]
    elif (host, path) == ("youtube.com", "/watch"):
        pairs = [pair for pair in pairs if pair[0] == "v"]
    query = urlencode(sorted(pairs, key=lambda pair: pair[0]), errors="backslashreplace")
    # In an application of one page, a fragment such as `#/pricing` picks what is shown.
    route = parts.fragment.strip("!/") if parts.fragment.startswith(("/", "!")) else ""
    return f"{host}{port}{path}{query and '?'}{query}{route and '#'}{route}"


def _host(host: str) -> str:
    if "xn--" in host:
        with suppress(UnicodeError):
            host = host.encode().decode("idna")
    labels = host.rstrip(".").removeprefix("www.").split(".")
    # In `mobile.de` and `amp.com.au` the word is the site's own name.
    own = 3 if len(labels) > 2 and labels[-2] in ("co", "com", "org") else 2
    return ".".join([label for label in labels[:-own] if not _EDITION.fullmatch(label)] + labels[-own:])


def _path(path: str) -> str:
    segments: list[str] = []
    for segment in path.partition(";jsessionid=")[0].split("/"):
        if segment == "..":
            del segments[-1:]
        elif segment not in ("", "."):
            segments.append(unquote(segment, errors="backslashreplace").translate(_ESCAPES))
    if segments and _INDEX.fullmatch(segments[-1]):
        segments.pop()
    # Beside an article's slug or number, `amp` is its AMP copy. In `/products/amp` it is the page.
    if any(_SLUG.search(segment) for segment in [s for s in segments[-2:] if s != "amp"][-1:]):
        segments = [segment for segment in segments if segment != "amp"]
    return unicodedata.normalize("NFC", _AMP_SUFFIX.sub("", "".join(f"/{segment}" for segment in segments)))
