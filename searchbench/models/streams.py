"""Read the status, usage and cost of a streamed reply as those of an unstreamed one."""

from typing import Any

from searchbench.files import loads
from searchbench.transport.calls import Reply

_MERGED = ("usage", "usageMetadata")


def events(body: bytes) -> list[dict[str, Any]]:
    """Return the JSON objects of a stream of server-sent events."""
    found = []
    for line in body.splitlines():
        if line.startswith(b"data:"):
            try:
                found.append(loads(line[5:]))
            except ValueError:  # `[DONE]`, or a line that was cut off
                continue
    return [event for event in found if isinstance(event, dict)]


def summary(reply: Reply) -> dict[str, Any]:
    """Return the reply's JSON object, or for a stream the last value that each of its fields had."""
    if isinstance(reply.json, dict):
        return reply.json
    # Without `alt=sse`, Gemini streams one JSON array.
    chunks = reply.json if isinstance(reply.json, list) else events(reply.body)
    whole: dict[str, Any] = {}
    for chunk in (chunk for chunk in chunks if isinstance(chunk, dict)):
        inner = chunk.get("response") or chunk.get("message")
        if chunk.get("type") == "error" and "error" not in chunk:
            inner = {"error": chunk}
        for name, value in (inner if isinstance(inner, dict) else chunk).items():
            if name in _MERGED and isinstance(value, dict):  # Anthropic gives the input and output apart
                counts = whole[name] if isinstance(whole.get(name), dict) else {}
                # A later event may have null or 0 for a count that it does not repeat.
                whole[name] = counts | {k: v for k, v in value.items() if v or counts.get(k) is None}
            elif value is not None:
                whole[name] = value
    return whole
