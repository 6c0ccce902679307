"""A server's response and the limits on it, which apply to httpx and Chromium alike."""

from dataclasses import dataclass

import httpx

from searchbench.fetcher.failure import Cause, FetchFailed

MAX_REDIRECTS = 5
MAX_PAGE_BYTES = 1_500_000
MAX_PDF_BYTES = 10_000_000

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_MEDIA = ("image/", "audio/", "video/", "font/")
_REFUSALS = {401, 402, 403, 406, 407, 429, 451, 999}  # 999 is LinkedIn's
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action")


@dataclass(frozen=True)
class Head:
    """The status and headers of a response."""

    url: str
    status: int
    headers: httpx.Headers

    @property
    def media_type(self) -> str:
        return str(self.headers.get("content-type", "")).partition(";")[0].strip().lower()

    @property
    def is_html(self) -> bool:
        return self.media_type in _HTML_TYPES

    @property
    def size_limit(self) -> int:
        """Maximum bytes of the body. PDFs are served under many types, so any non-text may be one."""
        is_text = self.is_html or self.media_type.startswith("text/") or self.media_type.endswith("json")
        return MAX_PAGE_BYTES if is_text else MAX_PDF_BYTES

    @property
    def is_refusal(self) -> bool:
        return self.status in _REFUSALS or any(name in self.headers for name in _CHALLENGE_HEADERS)

    def check(self) -> None:
        """Raise FetchFailed unless the body is worth reading. A 503's is, since it may be a challenge."""
        if self.status in (404, 410):
            raise self.failure(Cause.DEAD_LINK)
        if self.is_refusal:
            raise FetchFailed(Cause.BLOCKED, f"the site refused the request (HTTP {self.status})")
        if not 200 <= self.status < 300 and not (self.status == 503 and self.is_html):
            raise self.failure(Cause.UNREACHABLE)
        if self.status in (204, 205):
            raise self.failure(Cause.EMPTY)
        if self.media_type.startswith(_MEDIA):
            raise FetchFailed(Cause.UNSUPPORTED, "the URL is an image, a recording or a font, not text")

    def failure(self, cause: Cause) -> FetchFailed:
        return FetchFailed(cause, f"the server answered HTTP {self.status}")


@dataclass(frozen=True)
class Document:
    head: Head
    body: bytes | str
    """The decompressed bytes, or the HTML of a rendered page."""


def too_many_redirects() -> FetchFailed:
    return FetchFailed(Cause.TOO_MANY_REDIRECTS, f"the page redirects more than {MAX_REDIRECTS} times")
