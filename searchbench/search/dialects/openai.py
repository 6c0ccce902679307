"""OpenAI's dialect, which gateways speak too. The other dialects override what they do differently."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from searchbench import protocol
from searchbench.models.apis.base import ApiName
from searchbench.search.dialects.completions import after_thinking, read_answer
from searchbench.search.results import Answer
from searchbench.transport.calls import Fault, Reply

MAX_SEARCHES = 8
MAX_OUTPUT_TOKENS = 8_000
TOKENS_PER_SEARCH = 25_000
"""No API bounds what a search adds to the input. The most in any real reply that we have is 19,300."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The most that one request is taken to use."""

    searches: int
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Failure:
    """A failure that a reply shows without an error status or an `error` field."""

    fault: Fault
    message: str


class Dialect:
    responses_path: ClassVar[str] = "/responses"
    versioned_as: ClassVar[ApiName | None] = None
    """The model API whose version path is added to a base URL that has none."""

    def answer(self, reply: Reply) -> Answer:
        """Return the answer in a successful reply, as the run's protocol reads it."""
        answer = self.read(reply)
        return after_thinking(answer) if protocol.is_tolerant() else answer

    def read(self, reply: Reply) -> Answer:
        """Read a successful reply. Another shape raises one of `UNREADABLE`."""
        return read_answer(reply)

    def failure(self, reply: Reply) -> Failure | None:
        reason = self.cut_off(reply)
        if reason and not self.answer(reply).text:
            return Failure(Fault.BAD_REQUEST, f"the reply ended before any text ({reason})")
        return None

    def cut_off(self, reply: Reply) -> str | None:
        """Return why the reply ended early, if it did."""
        if reply.get("status") == "incomplete":
            return str(reply.get("incomplete_details.reason") or "incomplete")
        choices = reply.get("choices") if protocol.is_tolerant() else None
        return "length" if choices and choices[0].get("finish_reason") == "length" else None

    def billed_searches(self, answer: Answer) -> int:
        return answer.searches or 0

    def limits(self, options: Mapping[str, Any]) -> Limits:
        """Return the limits of a request with a row's options."""
        searches = limit(options, "max_tool_calls", MAX_SEARCHES)
        output = max(limit(options, name, MAX_OUTPUT_TOKENS) for name in ("max_output_tokens", "max_tokens"))
        return Limits(searches=searches, input_tokens=searches * TOKENS_PER_SEARCH, output_tokens=output)


def limit(fields: Any, name: str, default: int) -> int:
    """Return the limit that the fields set, or the default where they set none or take it out."""
    value = fields.get(name) if isinstance(fields, Mapping) else None
    return int(value) if isinstance(value, int | float) else default
