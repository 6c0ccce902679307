"""What a failure means at OpenAI and the gateways that copy it."""

from searchbench.wire.calls import Fault, Reply, fault_by_status

_NO_CREDIT = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "_spend_limit_exceeded",
    "_usage_limit_exceeded",
    "billing_hard_limit_reached",
    "billing_not_active",
)


def gateway_fault(reply: Reply) -> Fault | None:
    if not reply.ok:
        codes = (str(reply.get("error.type")), str(reply.get("error.code")))
        # Anthropic's models say it under 400, with no code of its own.
        in_words = "credit balance is too low" in str(reply.get("error.message"))
        if reply.status == 412 or in_words or any(code.endswith(_NO_CREDIT) for code in codes):
            return Fault.OUT_OF_CREDIT
    return fault_by_status(reply)
