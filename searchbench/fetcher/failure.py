"""Why a page could not be read."""

from enum import StrEnum


class Cause(StrEnum):
    """Why a fetch failed. A dead link counts against the answer that cites it; a blocked page does not."""

    DEAD_LINK = "dead_link"
    """404, 410, or no such host."""
    BLOCKED = "blocked"
    """The site refuses us, in Chromium too."""
    FORBIDDEN_ADDRESS = "forbidden_address"
    TOO_MANY_REDIRECTS = "too_many_redirects"
    TOO_LARGE = "too_large"
    TIMEOUT = "timeout"
    UNREACHABLE = "unreachable"
    """The network, TLS or the server failed; the page may well exist."""
    UNSUPPORTED = "unsupported"
    """Not an http(s) URL, or not a format that has text to read."""
    EMPTY = "empty"


class FetchFailed(Exception):
    """One page could not be read. The message is fit to show to a model."""

    def __init__(self, cause: Cause, message: str, *, no_reply: bool = False) -> None:
        """`no_reply` says that no HTTP reply came, or it was cut off, so the fault may be this machine's."""
        super().__init__(message)
        self.no_reply = no_reply
        self.cause = cause


class NotConnected(FetchFailed):
    """No connection was made, so the site cannot have told us from any other visitor."""

    def __init__(self, message: str) -> None:
        super().__init__(Cause.UNREACHABLE, message, no_reply=True)


def too_large(limit: int) -> FetchFailed:
    return FetchFailed(Cause.TOO_LARGE, f"the page is larger than {limit / 1e6:g} MB")
