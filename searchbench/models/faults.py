"""What a failure means at a model's server, in whatever status or body it arrives."""

import re
from typing import Any

from searchbench.files import dumps
from searchbench.models.streams import summary
from searchbench.transport.calls import Fault, Reply, fault_by_status, value_at

_NO_CREDIT_CODES = (
    *("insufficient_quota", "credit_balance_exhausted", "_spend_limit_exceeded", "_usage_limit_exceeded"),
    *("billing_hard_limit_reached", "billing_not_active", "billing_error", "budget_exceeded"),
)
_NO_CREDIT_WORDS = re.compile(
    r"credit balance is too low|reached your specified (?:\w+ )?api usage limits|"
    r"(?:insufficient|not enough|out of|no more|no remaining) (?:\w+ )?(?:credits?|funds|balance)|"
    r"(?<!thinking )(?<!token )\b(?:budget|balance|credits?|spend(?:ing)? (?:limit|cap))\b(?:[^.]|\.\d){0,40}"
    r"\b(?:exceeded|exhausted|depleted|reached|spent|used up|too low|run out)|"
    r"payment required|key limit exceeded|(?:monthly|daily) (?:\w+ )?(?:quota|limit)|"
    r"exceeded (?:\w+ ){0,3}(?:(?<!thinking )(?<!token )budget\b|spend(?:ing)? (?:limit|cap))",
    re.IGNORECASE,
)
_BAD_KEY_WORDS = re.compile(r"api key (?:not valid|expired)|(?:invalid|incorrect) api[- ]key", re.IGNORECASE)
_ABOUT_THE_TEXT = re.compile(
    r"content.?(?:filter|polic|management|risk|exists)|usage polic|safety|moderat|flagged|sensitive|"
    r"inappropriate|guardrail|invalid.prompt|tool_use_failed|too long|context|maximum number of tokens",
    re.IGNORECASE,
)
_END_OF_STREAM = re.compile(
    rb'\[DONE\]|message_stop|response\.(?:completed|incomplete)|finish_?[rR]eason": ?"\w'
)
_MODERATED = re.compile(r"moderation|flagged", re.IGNORECASE)
_OVERLOADED = re.compile(r"overloaded|rate.?limit|too many requests", re.IGNORECASE)
_FAILED_FINISHES = ("error", "insufficient_system_resource")
_STATUS_OF_CODE = {
    **dict.fromkeys(("rate_limit_exceeded", "rate_limit_error", "too_many_requests"), 429),
    **dict.fromkeys(("resource_exhausted", "rate_limited"), 429),
    **dict.fromkeys(("authentication_error", "invalid_api_key"), 401),
    **dict.fromkeys(("server_error", "overloaded_error"), 500),
    **dict.fromkeys(("invalid_prompt", "invalid_request_error", "context_length_exceeded"), 400),
    **dict.fromkeys(("content_filter", "content_policy_violation", "tool_use_failed"), 400),
}


def model_fault(reply: Reply) -> Fault | None:
    if (failure := as_failure(reply)) is None:
        # A gateway's own page, half a reply, or half a stream.
        is_garbled = reply.json is None and not _END_OF_STREAM.search(reply.body)
        return Fault.TRANSIENT if is_garbled else None
    message = str(failure.get("error.message"))
    if failure.status == 412 or any(code.endswith(_NO_CREDIT_CODES) for code in _codes(failure.get("error"))):
        return Fault.OUT_OF_CREDIT
    if _NO_CREDIT_WORDS.search(message) and "rate limit" not in message.lower():
        return Fault.OUT_OF_CREDIT
    if failure.status == 400 and _BAD_KEY_WORDS.search(message):  # Gemini's way to refuse a key
        return Fault.BAD_KEY
    if failure.status == 403 and _MODERATED.search(message):  # one question is refused, and the key is good
        return Fault.BAD_REQUEST
    if failure.status == 400 and _OVERLOADED.search(message):
        return Fault.RATE_LIMIT if "overloaded" not in message.lower() else Fault.TRANSIENT
    return fault_by_status(failure)


def is_about_the_text(refusal: Reply) -> bool:
    """Return whether a server refused a request for its length or its content."""
    return refusal.status == 413 or bool(_ABOUT_THE_TEXT.search(refusal.text))


def as_failure(reply: Reply) -> Reply | None:
    """Return a failed reply with the status that it means and its `error` object, or None for a good one.

    A failure after the headers have left comes under HTTP 200, and some gateways put all theirs under 400.
    """
    document = summary(reply)
    error = error_in(document)
    if reply.ok and error is None:
        return None
    if not isinstance(error, dict):
        error = {"message": error or reply.text[:500]}
    status = reply.status
    if status in (400, 413) or reply.ok:  # Groq sends its limit on tokens a minute as 413
        stated = (int(c) if re.fullmatch(r"[45]\d\d", c) else _STATUS_OF_CODE.get(c) for c in _codes(error))
        status = next(filter(None, stated), 500 if reply.ok else status)
    return Reply(status, {}, dumps({"error": error}))


def error_in(document: dict[str, Any]) -> Any:
    """Return the error that a reply's body reports, or None."""
    if error := document.get("error") or value_at(document, "choices.0.error"):
        return error
    if value_at(document, "base_resp.status_code"):  # MiniMax, whose codes are its own
        message = str(value_at(document, "base_resp.status_msg"))
        return {"message": message, "code": 400 if _ABOUT_THE_TEXT.search(message) else 500}
    finish = value_at(document, "choices.0.finish_reason")
    failed = document.get("status") == "failed" or finish in _FAILED_FINISHES
    return {"message": "the reply is marked as failed"} if failed else None


def _codes(error: dict[str, Any]) -> list[str]:
    return [str(error.get(name)).lower() for name in ("code", "type", "status")]
