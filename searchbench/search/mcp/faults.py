"""Tell what went wrong from a server's words, since a tool's error has no status."""

import contextlib
import re

from searchbench.search.mcp import results
from searchbench.search.placeholders import texts_in
from searchbench.search.provider import UNREADABLE
from searchbench.search.row import McpServer
from searchbench.transport.calls import Fault, Reply, fault_by_status

_LONGEST_NOTICE = 1_500
_ERROR = re.compile(r"\W*(?:[\w-]+ ){0,3}(?:error|failed)\b(?: \w+){0,3}?(?: \(\d+\))?:", re.IGNORECASE)
_NO_RESULTS = re.compile(
    r"\bno (?:\w+ ){0,2}(?:results?|matches|hits|(?:documents|pages)(?: were)? found)\b"
    r"|\bnothing(?: was)? found\b|\bfound 0 (?:\w+ )?results|^Detailed Results:\Z",
    re.IGNORECASE,
)
_RETRY_AFTER = re.compile(r"retry[ -]after:? (\d+(?:\.\d+)?) ?(?:s\b|sec|$)", re.IGNORECASE | re.MULTILINE)
_SPENT = re.compile(
    r"(?:insufficient|not (?:have )?enough|out of|no more)[ _](?:\w+ )?(?:credit|fund|balance|quota|searches)"
    r"|quota_limited",
    re.IGNORECASE,
)
"""Words that mean an empty balance even under 429, which is how Brave, Linkup and SerpApi report one."""
_OUT_OF_CREDIT = re.compile(
    r"payment required|(?:credits?|quota|usage|monthly|plan)[\w ]{0,20}(?:exceeded|exhausted|reached)"
    r"|exceed\w*[\w' ]{0,30}(?:credit|quota|usage limit)",
    re.IGNORECASE,
)
_RATE_LIMIT = re.compile(
    r"rate[ _-]?limit|too many requests|(?:keyless|hourly|daily|free|request)\b[\w -]{0,20}\b(?:limit|cap)\b",
    re.I,
)
_BAD_KEY = re.compile(
    r"(?:invalid|missing|incorrect|expired|wrong|bad|no)[ _](?:\w+[ _])?"
    r"(?:api[ _-]?key|token(?! at )|credential)"
    r"|(?:api[ _-]?key|token)\b[\w ]{0,30}(?:invalid|missing|required|expired|revoked|not set|not valid)"
    r"|_KEY\b[\w ]{0,30}(?:missing|required|not set)|token_invalid",
    re.IGNORECASE,
)
_REFUSED = re.compile(r"unauthori[sz]ed|unauthenticated|authentication|forbidden", re.IGNORECASE)
_STATUS = re.compile(r"(?:^|status|code|http|error|failed)\W{0,3}([45]\d\d)\b", re.IGNORECASE)
_TRANSIENT = re.compile(
    r"timed? ?out|temporar|unavailable|overloaded|internal (?:server )?error|bad gateway"
    r"|try again|ECONNRESET",
    re.I,
)
_UNREACHABLE = re.compile(
    r"ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|fetch failed|connection (?:error|refused)"
    r"|cannot resolve host|all connection attempts failed|name or service not known|name resolution",
    re.IGNORECASE,
)
_OF_THE_SITE = re.compile(r"\b(?:web)?(?:site|page)\b", re.IGNORECASE)
_OF_THE_SERVER = re.compile(r"\bMCP\b|[Kk]eyless|^Retry after: \d+s$", re.MULTILINE)


def fault(reply: Reply, mcp: McpServer) -> Fault | None:
    """Classify a reply. What is neither a result nor a known notice fails later, as a changed schema."""
    if not reply.ok:
        words = reply.text[:_LONGEST_NOTICE]
        is_vague = reply.status == 400 or (reply.status == 429 and _SPENT.search(words))
        return (_of_account(words) if is_vague else None) or fault_by_status(reply)
    is_fetch = mcp.fetch_tool is not None and reply.get("params.name") == mcp.fetch_tool
    with contextlib.suppress(*UNREADABLE):
        return _of_fetch(reply) if is_fetch else _of_search(reply, mcp)
    return None


def retry_after(reply: Reply) -> str | None:
    """Return the seconds for which a notice asks us to wait."""
    asked = _RETRY_AFTER.search(_words(reply))
    return asked[1] if asked else None


def is_unreachable(reply: Reply) -> bool:
    """Return whether a failed search says that the server got no reply from the service behind it."""
    return bool(_UNREACHABLE.search(_words(reply)))


def _of_search(reply: Reply, mcp: McpServer) -> Fault | None:
    is_error = _is_error(reply)
    with contextlib.suppress(*UNREADABLE):
        if not is_error and (results.read_hits(reply.get("result"), mcp) or not _error_in_json(reply)):
            return None
    words = _words(reply)
    if not (is_error or _error_in_json(reply) or _ERROR.match(words)):
        if _NO_RESULTS.match(re.sub(r"^\W+", "", words.rpartition("\n\n")[2])):
            return Fault.NO_RESULTS
        return _of_notice(words)
    if found := _of_account(words):
        return found
    if status := _STATUS.search(words):
        return fault_by_status(Reply(int(status[1]), {}, b""))
    if _REFUSED.search(words):
        return Fault.BAD_KEY
    if _TRANSIENT.search(words.partition(". ")[0]) or _UNREACHABLE.search(words):
        return Fault.TRANSIENT
    if _NO_RESULTS.search(words):
        return Fault.NO_RESULTS
    return Fault.TRANSIENT if _TRANSIENT.search(words) else Fault.BAD_REQUEST


def _of_fetch(reply: Reply) -> Fault | None:
    """A page can say anything, and a status may be the site's, so few words are taken as the vendor's."""
    words = _words(reply)
    if _is_error(reply):
        return (None if _OF_THE_SITE.search(words) else _of_account(words)) or Fault.PAGE_FAILED
    if len(words) > _LONGEST_NOTICE or words.startswith("#"):
        return None
    if _OF_THE_SERVER.search(words) and _of_notice(words) is Fault.RATE_LIMIT:
        return Fault.RATE_LIMIT
    has_failed = _ERROR.match(words) or words.startswith("No content found") or _error_in_json(reply)
    return Fault.PAGE_FAILED if has_failed else None


def _of_notice(words: str) -> Fault | None:
    """Classify text that came as a success. It may be hits in an unknown layout, so only its start counts."""
    if len(words) > _LONGEST_NOTICE or words.startswith(("{", "[")):
        return None
    return Fault.RATE_LIMIT if _RETRY_AFTER.search(words) else _of_account(words.partition("\n")[0])


def _of_account(words: str) -> Fault | None:
    if _SPENT.search(words) and not _RETRY_AFTER.search(words):
        return Fault.OUT_OF_CREDIT
    # In this order, because a notice of a limit often goes on to offer a key or a larger plan.
    if _RETRY_AFTER.search(words) or _RATE_LIMIT.search(words):
        return Fault.RATE_LIMIT
    if _OUT_OF_CREDIT.search(words):
        return Fault.OUT_OF_CREDIT
    return Fault.BAD_KEY if _BAD_KEY.search(words) else None


def _is_error(reply: Reply) -> bool:
    return reply.get("result.isError") is True or bool(reply.get("jsonrpc") and reply.get("error"))


def _error_in_json(reply: Reply) -> str:
    """Return the error of a tool that passes on its API's JSON as a success."""
    for document in (each for group in results.documents(reply.get("result") or {}) for each in group):
        if isinstance(document, dict) and (document.get("error") or _is_marked_failed(document)):
            return str(document.get("error") or document.get("message") or "failed")
    return ""


def _is_marked_failed(document: dict[str, object]) -> bool:
    return (
        document.get("success") is False or document.get("ok") is False or document.get("status") == "error"
    )


def _words(reply: Reply) -> str:
    """Return what the server said, less any echo of the query, which could itself be about rate limits."""
    words = ""
    with contextlib.suppress(*UNREADABLE):
        words = str(
            reply.get("error.message") or _error_in_json(reply) or results.text_of(reply.get("result"))
        )
    for _, text in texts_in(reply.get("params.arguments")):
        words = re.sub(rf"(?<!\w){re.escape(text.strip())}(?!\w)", "", words)
    return words.strip()
