"""The cassette file, and what a transport records on it and plays back."""

import contextlib
import gzip
import json
import tracemalloc

import httpx
import pytest
import yaml
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from support.line import line
from support.server import Send
from vcr.serialize import deserialize
from vcr.serializers import jsonserializer

from searchbench.errors import CassetteError
from searchbench.transport import rate_limits
from searchbench.transport.calls import Attempt, Exchange, Reply
from searchbench.transport.cassettes import file_format
from searchbench.transport.network import sender
from searchbench.transport.policy import RequestPolicy

TEXT = st.text(max_size=20)
BODIES = st.binary(max_size=40) | TEXT.map(str.encode)
MS = st.floats(0, 1e6)
EXCHANGES = st.builds(
    Exchange,
    method=st.sampled_from(["GET", "POST"]),
    url=TEXT.map(lambda path: f"https://a.example/{path}/"),
    body=BODIES,
    reply=st.none()
    | st.builds(Reply, st.integers(100, 599), st.dictionaries(st.just("content-type"), TEXT), BODIES),
    attempts=st.lists(
        st.builds(Attempt, latency_ms=MS, waited_ms=MS, error=st.none() | TEXT), min_size=1, max_size=3
    ),
    start_ms=MS,
)
ONE = Exchange(
    method="POST",
    url="https://a.example/search",
    body=b'{"q":"x"}',
    reply=Reply(200, {"content-type": "application/json"}, b'{"hits":[]}'),
    attempts=[Attempt(status=200, latency_ms=5)],
)


def document(*exchanges):
    return json.loads(zstandard.decompress(file_format.encode(exchanges)))


@given(st.lists(EXCHANGES, max_size=4))
def test_what_is_written_is_read_back(exchanges):
    assert file_format.decode(file_format.encode(exchanges), ".json.zst") == exchanges


def test_vcrpy_itself_reads_a_cassette():
    (request,), (response,), *_ = deserialize(json.dumps(document(ONE)), jsonserializer)
    assert (request.uri, request.body, response["body"]["string"]) == (ONE.url, ONE.body, ONE.reply.body)


@pytest.mark.parametrize(("suffix", "write"), [(".json", json.dumps), (".yaml", yaml.safe_dump)])
def test_plain_json_and_yaml_are_read_too(suffix, write):
    assert file_format.decode(write(document(ONE)).encode(), suffix) == [ONE]


def test_a_file_cut_off_or_altered_anywhere_is_never_misread():
    whole = file_format.encode([ONE])
    for at in range(len(whole)):
        with pytest.raises(ValueError, match=r"."):
            file_format.decode(whole[:at], ".json.zst")
        with contextlib.suppress(ValueError):
            assert file_format.decode(
                whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :], ".json.zst"
            ) == [ONE]


JSON = st.recursive(
    st.none() | st.integers() | st.floats() | TEXT, lambda v: st.lists(v) | st.dictionaries(TEXT, v)
)


@given(st.data(), JSON, st.binary(max_size=60))
def test_anything_is_a_cassette_or_a_refusal(data, value, noise):
    mangled = place = document(ONE)
    while True:
        key = data.draw(st.sampled_from(list(place) if isinstance(place, dict) else range(len(place))))
        if not (isinstance(place[key], dict | list) and place[key] and data.draw(st.integers(0, 3))):
            break
        place = place[key]
    place[key] = value
    for content, suffix in [
        (json.dumps(mangled).encode(), ".json"),
        *((noise, s) for s in file_format.SUFFIXES),
    ]:
        with contextlib.suppress(ValueError):
            assert all(exchange.latency_ms >= 0 for exchange in file_format.decode(content, suffix))


@pytest.mark.parametrize(
    "text", ["interactions: !!python/object/apply:os.getpid []", "a: &a [1]\ninteractions: [*a, *a]"]
)
def test_yaml_runs_no_code_and_expands_no_alias(text):
    with pytest.raises(ValueError, match="YAML"):
        file_format.decode(text.encode(), ".yaml")


@pytest.mark.parametrize("says_its_size", [True, False])
def test_a_bomb_is_refused_in_little_memory(says_its_size):
    chunks = file_format.MAX_BYTES // 10**6 + 1
    packer = zstandard.ZstdCompressor(level=1).compressobj(size=chunks * 10**6 if says_its_size else -1)
    bomb = b"".join(packer.compress(b" " * 10**6) for _ in range(chunks)) + packer.flush()
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="unpacks to more than 256 MB"):
            file_format.decode(bomb, ".json.zst")
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


@pytest.fixture
def call(tmp_path):
    """Post each body on a fresh transport, live or in replay, and return the calls."""

    async def call(url, *bodies, live, timeout=30):
        async with line(tmp_path, "no_search", {} if live else None) as case:
            with case.transport.calling(RequestPolicy(role="search", account="a", timeout=timeout)) as calls:
                for body in bodies or [b"{}"]:
                    with contextlib.suppress(httpx.TransportError):
                        await case.transport.client.post(url, content=body)
            return calls

    return call


@pytest.mark.parametrize(
    ("sent", "body"),
    [
        (Send(gzip.compress(b"packed"), headers={"content-encoding": "gzip"}), b"packed"),
        (Send(b""), b""),
        (Send("café".encode("latin-1"), headers={"content-type": "text/plain; charset=latin-1"}), b"caf\xe9"),
        (Send(bytes(range(256))), bytes(range(256))),
        (Send(rb'{"title": "\ud83d cut"}'), rb'{"title": "\ud83d cut"}'),
    ],
    ids=["gzip", "empty", "latin-1", "binary", "lone surrogate"],
)
async def test_any_body_records_and_replays(serve, call, sent, body):
    server = serve(lambda seen: sent)

    live = await call(server.url, b"\xff\x00", live=True)

    assert live[0].exchange.reply.body == body
    assert "content-encoding" not in live[0].exchange.reply.headers
    assert await call(server.url, b"\xff\x00", live=False) == live
    assert len(server.seen) == 1


def test_text_and_json_survive_other_encodings_and_lone_surrogates():
    assert Reply(200, {"content-type": "text/plain; charset=latin-1"}, b"caf\xe9").text == "café"
    assert Reply(200, {}, rb'{"title": "\ud83d cut"}').json == {"title": "\ufffd cut"}


async def test_latency_failure_and_attempts_replay_with_no_sleeping(serve, call, monkeypatch):
    monkeypatch.setattr(rate_limits, "backoff", lambda attempt: 0)
    limited = iter([Send(status=429, headers={"retry-after": "0"})])
    replies = {
        b"slow": lambda: Send(delay=0.3),
        b"busy": lambda: next(limited, Send()),
        b"dead": lambda: Send(delay=5),
    }
    server = serve(lambda seen: replies[seen.body]())
    live = await call(server.url, b"slow", b"busy", live=True)
    slow, busy, dead = await call(server.url, b"slow", b"busy", b"dead", live=True, timeout=0.05)
    assert [slow, busy] == live
    assert slow.exchange.latency_ms >= 300
    assert [attempt.status for attempt in busy.exchange.attempts] == [429, 200]
    assert (dead.fault, dead.problem) == ("transient", "timed out after 0.05 s")
    sleeps = []

    async def sleep(seconds):
        sleeps.append(seconds)

    monkeypatch.setattr("asyncio.sleep", sleep)

    assert await call(server.url, b"slow", b"busy", b"dead", live=False) == [slow, busy, dead]
    assert not any(sleeps)


async def test_the_same_request_twice_gets_its_two_replies_in_order(serve, call):
    server = serve(lambda seen: str(len(server.seen)))
    await call(server.url, b"a", b"b", b"a", live=True)

    replayed = await call(server.url, b"b", b"a", b"a", live=False)

    assert [each.exchange.reply.body for each in replayed] == [b"2", b"1", b"3"]


async def test_the_order_of_keys_is_no_miss_but_a_word_is(serve, call):
    server = serve(lambda seen: "reply")
    await call(server.url, b'{"n": 1, "input": [{"q": "red widgets"}]}', live=True)

    assert await call(server.url, b'{"input":[{"q":"red widgets"}],"n":1}', live=False)
    said = r"body.input\[0\].q was recorded as 'red widgets' and is now 'blue widgets'"
    with pytest.raises(CassetteError, match=said):
        await call(server.url, b'{"n": 1, "input": [{"q": "blue widgets"}]}', live=False)


async def test_a_recorded_call_that_is_not_asked_for_is_a_miss(serve, call):
    server = serve(lambda seen: "reply")
    await call(server.url, b"a", b"b", live=True)
    with pytest.raises(CassetteError, match="holds a call that was not asked for"):
        await call(server.url, b"a", live=False)


async def test_a_reply_that_unpacks_past_the_limit_is_a_failed_call(serve, call):
    bomb = gzip.compress(b" " * (sender.MAX_REPLY_BYTES + 1), 1)
    server = serve(lambda seen: Send(bomb, headers={"content-encoding": "gzip"}))

    (only,) = await call(server.url, live=True)

    assert (only.problem, len(server.seen)) == ("the reply is larger than 32 MB", 1)
