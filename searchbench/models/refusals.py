"""Take out of a request the option that a server has refused."""

import re
from dataclasses import replace

from searchbench.models.apis.base import Request
from searchbench.transport.calls import Reply, describe

DEFAULT_EFFORT = "medium"

_LINK = re.compile(r'https?:[^\s"]+')
_REASONING = re.compile(r"reasoning|think|effort|encrypted")
_SCHEMA = re.compile(r"response_?format|schema|text\.format|output_config|structured output|json mode|mime")


def without_refused(request: Request, reply: Reply, *, tolerant: bool) -> Request | None:
    """Return the request to try next, or None if the reply names nothing that it can do without."""
    # Links are removed, since a URL that mentions an option does not refuse it.
    message = (_LINK.sub("", reply.text) if tolerant else describe(reply)).lower()
    if reply.status not in ((400, 422) if tolerant else (400,)):
        return None
    if request.temperature is not None and "temperature" in message:
        return replace(request, temperature=None)
    if not tolerant:
        return None
    if request.limit_field != "max_completion_tokens" and "max_completion_tokens" in message:
        return replace(request, limit_field="max_completion_tokens")
    # An effort that the user chose is not dropped: it may be mistyped.
    if request.reasoning_effort == DEFAULT_EFFORT and _REASONING.search(message):
        return replace(request, reasoning_effort=None)
    if request.schema and not request.schema.essential and _SCHEMA.search(message):
        return replace(request, schema=None)
    return None
