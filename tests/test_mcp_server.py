"""The protocol's edges, which the official client does not reach."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchbench.mcp_server import Server, Tool

VERSION = "io.modelcontextprotocol/protocolVersion"


async def echo(name, arguments):
    await asyncio.sleep(0)
    return arguments


def server():
    return Server(tools=[Tool("echo", "Echo.", {"type": "object"})], call=echo, instructions="")


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def notification(method, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params}


def send(message):
    data = message if isinstance(message, bytes) else json.dumps(message).encode()
    body, status = asyncio.run(server().reply(data))
    assert b"\n" not in body
    return status, json.loads(body) if body else None


@pytest.mark.parametrize(("asked", "agreed"), [("2024-11-05", "2024-11-05"), ("2099-01-01", "2025-11-25")])
def test_the_handshake_agrees_on_the_clients_version_or_offers_the_newest(asked, agreed):
    assert send(request("initialize", protocolVersion=asked))[1]["result"]["protocolVersion"] == agreed


@pytest.mark.parametrize(
    ("message", "status", "code"),
    [
        (b"\xff{", 400, -32700),
        ([], 400, -32600),
        (request("ping", id=[1]), 400, -32600),
        (request("resources/list"), 200, -32601),
        (request("resources/list", _meta={VERSION: "2026-07-28"}), 404, -32601),
        (request("tools/call", name="echo", arguments="text"), 200, -32602),
        (request("server/discover", _meta={VERSION: "2099-01-01"}), 400, -32022),
    ],
)
def test_a_bad_message_gets_the_protocols_error(message, status, code):
    found, reply = send(message)
    assert (found, reply["error"]["code"]) == (status, code)


def test_only_requests_are_answered_alone_or_in_a_batch():
    ready = notification("notifications/initialized")
    assert send(ready) == send([ready]) == (202, None)
    _, replies = send([request("ping", id=0), ready, request("ping", id="b")])
    assert [(reply["id"], reply["result"]) for reply in replies] == [(0, {}), ("b", {})]


async def test_a_cancellation_reaches_only_the_running_request_with_its_id():
    shared, cancelled = server(), []

    def reply(message, name=None):
        return shared.reply(json.dumps(message).encode(), lambda: cancelled.append(name))

    calls = [reply(request("tools/call", id=id, name="echo"), id) for id in (1, 2)]
    await asyncio.gather(*calls, reply(notification("notifications/cancelled", requestId=2)))
    await reply(request("tools/call", id=2, name="echo"), "later")
    assert cancelled == [2]


KEYS = st.sampled_from(["name", "arguments", "_meta", VERSION, "protocolVersion", "requestId"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)
METHODS = st.sampled_from(["initialize", "server/discover", "tools/list", "tools/call"])


@settings(derandomize=True, deadline=None, max_examples=50)
@given(METHODS | VALUES, VALUES)
def test_any_request_gets_a_result_or_an_error(method, params):
    _, reply = send({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    assert (reply["id"], len(reply.keys() & {"result", "error"})) == (1, 1)
