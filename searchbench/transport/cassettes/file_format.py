"""The cassette file: vcrpy's format, with each call's attempts beside its response.

vcrpy's own serializers cannot hold a binary body in JSON and take a damaged file for an empty one,
so the bytes are made and checked here.
"""

import base64
from collections.abc import Iterable, Mapping
from typing import Any

import orjson
import zstandard
from pydantic import TypeAdapter

from searchbench.files import dumps, loads
from searchbench.transport.calls import Attempt, Exchange, Reply

FORMAT = "searchbench-cassette-v1"
SUFFIXES = (".json.zst", ".json", ".yaml")
"""The suffixes that are read. Only the first is written."""
AGENT_URL = "http://agent.invalid/answer"
"""The address of the entry that holds an outside agent's answer. It is no call, and nothing is sent to it."""
MAX_BYTES = 256_000_000
"""Maximum size of an unpacked cassette. A long case is about 1 MB."""

_ATTEMPTS = TypeAdapter(list[Attempt])


def to_interaction(exchange: Exchange) -> dict[str, Any]:
    reply = exchange.reply or Reply(0, {}, b"")
    body = _pack(exchange.body)
    return {
        "request": {
            "method": exchange.method,
            "uri": exchange.url,
            "body": body if "base64" in body else body["string"] or None,
            "headers": {},
        },
        "response": {
            "status": {"code": reply.status, "message": ""},
            "headers": {name: [value] for name, value in reply.headers.items()},
            "body": _pack(reply.body),
            "searchbench": {
                "attempts": [{k: v for k, v in vars(a).items() if v is not None} for a in exchange.attempts],
                "start_ms": exchange.start_ms,
                "ended_at": exchange.ended_at,
                "sent_to": exchange.sent_to,
            },
        },
    }


def from_interaction(interaction: Mapping[str, Any]) -> Exchange:
    """Parse one of vcrpy's interactions, or raise ValueError."""
    try:
        request, response = interaction["request"], interaction["response"]
        status = int(response["status"]["code"])
        headers = {name.lower(): str(values[0]) for name, values in response["headers"].items()}
        ours = response.get("searchbench", {})
        return Exchange(
            method=request["method"].upper(),
            url=request["uri"].strip(),
            body=_unpack(request["body"]),
            reply=Reply(status, headers, _unpack(response["body"])) if status else None,
            attempts=_ATTEMPTS.validate_python(ours.get("attempts") or [{"status": status, "latency_ms": 0}]),
            start_ms=float(ours.get("start_ms", 0)),
            ended_at=_text_or_none(ours.get("ended_at")),
            sent_to=_text_or_none(ours.get("sent_to")),
        )
    except (LookupError, TypeError, AttributeError, OverflowError, ValueError) as error:
        raise ValueError("a call in it is malformed") from error


def to_line(exchange: Exchange) -> bytes:
    """Return the exchange as a line of a journal."""
    return dumps(to_interaction(exchange))


def encode(exchanges: Iterable[Exchange], lines: Iterable[bytes] = ()) -> bytes:
    """Return a cassette of the exchanges, followed by the lines of a journal."""
    interactions = [orjson.Fragment(line) for line in (*map(to_line, exchanges), *lines)]
    document = {"version": 1, "metadata": {"format": FORMAT}, "interactions": interactions}
    return zstandard.ZstdCompressor(level=3, write_checksum=True).compress(dumps(document))


def decode(data: bytes, suffix: str) -> list[Exchange]:
    """Parse a cassette, or raise ValueError with the reason why it is invalid."""
    try:
        data = _inflate(data) if suffix == ".json.zst" else data
        document = _parse_yaml(data) if suffix == ".yaml" else loads(data)
    except zstandard.ZstdError as error:
        raise ValueError("it is cut off or altered") from error
    except UnicodeError as error:
        raise ValueError("it is not text") from error
    if not isinstance(document, dict) or not isinstance(document.get("interactions"), list):
        raise ValueError("it holds no list of calls")
    metadata = document.get("metadata")
    found = metadata.get("format", FORMAT) if isinstance(metadata, dict) else FORMAT
    if found != FORMAT:
        raise ValueError(f"its format is {str(found)[:40]!r}, which needs a newer searchbench")
    return [from_interaction(interaction) for interaction in document["interactions"]]


def _inflate(data: bytes) -> bytes:
    # The size is counted first, keeping nothing, so that refusing a bomb takes no memory.
    size = zstandard.frame_content_size(data)
    if size < 0:
        size = 0
        for chunk in zstandard.ZstdDecompressor().read_to_iter(data):
            if (size := size + len(chunk)) > MAX_BYTES:
                break
    if size > MAX_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_BYTES // 10**6} MB")
    return zstandard.ZstdDecompressor().decompress(data, max_output_size=size)


def _parse_yaml(data: bytes) -> Any:
    import yaml

    try:
        # An alias can make a small file stand for a huge one, and no recording needs it.
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(data)):
            raise ValueError("it uses YAML aliases")
        return yaml.safe_load(data)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError("it is not plain YAML") from error


def _pack(body: bytes) -> dict[str, str]:
    try:
        return {"string": body.decode()}
    except UnicodeDecodeError:
        return {"string": "", "base64": base64.b64encode(body).decode()}


def _unpack(body: Any) -> bytes:
    if isinstance(body, dict):
        if "json" in body:  # easier to write by hand than JSON inside a string
            return dumps(body["json"])
        body = base64.b64decode(body["base64"]) if "base64" in body else body["string"]
    if body is None:
        return b""
    return body if isinstance(body, bytes) else bytes(body.encode())


def _text_or_none(value: Any) -> str | None:
    return None if value is None else str(value)
