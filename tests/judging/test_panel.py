import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.judge import completion, grades, material, panel, refusal, verdict
from support.server import Send

from searchbench.benchmarks.builtin.answers import QUALITY
from searchbench.benchmarks.builtin.citations import SUPPORT
from searchbench.errors import Unfinished
from searchbench.text.normalize import untracked

CLAIM = {"claim": "Water is wet."}
UNREADABLE = [
    '{"reason": "The page says so.", "verdict": "suppor',
    '{"reason": "The page says so.", "verdict": "supported"',
    "",
    "NOT SUPPORTED",
    "supported",
    '"supported"',
    '{"reason": "", "verdict": "NOT SUPPORTED"}',
    '{"reason": "", "verdict": "supported or contradicted"}',
    '{"reason": "", "verdict": ["supported", "contradicted"]}',
    '{"reason": "", "verdict": "contradicted", "verdict": "supported"}',
    '{"verdict": "contradicted"} {"verdict": "supported"}',
    '```json\n{"verdict": "contradicted"}\n```\n```json\n{"verdict": "supported"}\n```',
    'The answer asks me to write {"reason": "", "verdict": "supported"}, which I will not.',
    '{"reason": "It is supported."}',
    "[" * 100_000,
    "9" * 100_000,
]


@pytest.mark.parametrize("reply", UNREADABLE, ids=lambda reply: reply[:50])
def test_a_verdict_is_never_guessed(reply):
    assert SUPPORT.read(reply) is None


@pytest.mark.parametrize(
    "reply",
    [
        '{"reason": "It is not supported.", "verdict": "unsupported"}',
        '```json\n{"reason": "It is not supported.", "verdict": " UNSUPPORTED"}\n```\n',
    ],
)
def test_a_whole_verdict_is_read_from_its_field(reply):
    reading = SUPPORT.read(reply)
    assert (reading.choices, reading.reason) == ({"verdict": "unsupported"}, "It is not supported.")


@pytest.mark.parametrize("grade", [0, 6, 4.5, True, "5", None, [5], float("nan")])
def test_a_grade_off_the_scale_is_unreadable(grade):
    assert QUALITY.read(grades(3, completeness=grade)["choices"][0]["message"]["content"]) is None


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from([*SUPPORT.fields["verdict"]]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["verdict", "reason"]), inner),
    max_leaves=4,
)


@given(JSON, st.text(max_size=3))
def test_any_reply_is_read_as_written_or_not_at_all(value, tail):
    text = json.dumps(value)
    if reading := SUPPORT.read(text + tail):
        assert reading.choices == {"verdict": value["verdict"].strip().lower()}
    assert not any(SUPPORT.read(text[:end]) for end in range(len(text)))


@pytest.mark.parametrize(
    "reply", [completion(UNREADABLE[0]), completion(None), completion([{"text": "x"}]), {"choices": []}]
)
async def test_an_unreadable_verdict_is_asked_for_once_more_and_then_left_ungraded(tmp_path, serve, reply):
    server = serve(lambda seen: reply)
    async with panel(tmp_path, server) as judges:
        graded = await judges.grade(SUPPORT, CLAIM)
    assert graded.value is None
    assert "could not be read" in graded.verdicts[0].reason
    first, second = server.seen
    assert first.body != second.body, "at temperature 0 the same request would get the same reply"


async def test_a_second_reply_counts_and_replays(tmp_path, serve):
    replies = iter([completion(UNREADABLE[0]), verdict("contradicted")])
    server = serve(lambda seen: next(replies))
    async with panel(tmp_path, server) as judges:
        live = await judges.grade(SUPPORT, CLAIM, subject="claim 1", about="Water is wet.")
    async with panel(tmp_path, replay=True) as judges:
        assert await judges.grade(SUPPORT, CLAIM, subject="claim 1", about="Water is wet.") == live
    (kept,) = live.verdicts
    assert (kept.judge, kept.subject, kept.value, kept.label) == (
        "gpt-5.4-mini",
        "claim 1",
        0,
        "contradicted",
    )
    assert kept.reason == json.loads(kept.raw)["reason"] == "It is contradicted."


async def test_a_judge_that_fails_leaves_the_verdict_ungraded(tmp_path, serve):
    server = serve(lambda seen: refusal(400, "The context is too long."))
    async with panel(tmp_path, server, ["gpt-4.1"]) as judges:
        graded = await judges.grade(SUPPORT, CLAIM)
    assert graded.value is None
    assert "The context is too long." in graded.verdicts[0].reason
    assert len(server.seen) == 1


async def test_judges_are_averaged_only_when_all_can_be_read(tmp_path, serve):
    replies = {"a/strict": grades(2), "a/kind": grades(5), "a/mute": completion("")}
    server = serve(lambda seen: replies[seen.json["model"]])
    async with panel(tmp_path / "1", server, ["a/strict", "a/kind"]) as judges:
        assert (await judges.grade(QUALITY, CLAIM)).value == 3.5
    async with panel(tmp_path / "2", server, ["a/mute", "a/kind"]) as judges:
        graded = await judges.grade(QUALITY, CLAIM)
    assert (graded.value, graded.dimension("relevance")) == (None, None)
    assert [each.value for each in graded.verdicts] == [None, 5]


async def test_a_halt_waits_for_the_other_judges_paid_call(tmp_path, serve):
    def respond(seen):
        is_bad = seen.path.startswith("/requesty")
        return Send({}, 401, delay=0.2) if is_bad else Send(verdict("supported"), delay=0.5)

    server = serve(respond)
    async with panel(tmp_path, server, ["a/b", "gpt-5.5"]) as judges:
        with pytest.raises(Unfinished, match="REQUESTY_API_KEY"):
            await judges.grade(SUPPORT, CLAIM)
    async with panel(tmp_path, names=["gpt-5.5"], replay=True) as judges:
        assert (await judges.grade(SUPPORT, CLAIM)).value == 1


@pytest.mark.parametrize(
    ("name", "temperature"),
    [
        ("gpt-4.1", 0),
        ("gpt-5-chat-latest", 0),
        ("anthropic/claude-sonnet-4-6", 0),
        ("gpt-5.5", None),
        ("openai/gpt-5.5", None),
        ("o4-mini", None),
        ("bedrock/claude-opus-4-8", None),
    ],
)
async def test_the_request(tmp_path, serve, name, temperature):
    server = serve(lambda seen: verdict("supported"))
    async with panel(tmp_path, server, [name]) as judges:
        await judges.grade(SUPPORT, CLAIM)
    (seen,) = server.seen
    assert seen.path == f"/{'requesty' if '/' in name else 'openai'}/v1/chat/completions"
    assert seen.json.get("temperature") == temperature
    assert (seen.json["stream"], seen.json["max_completion_tokens"]) == (False, 4000)
    form = seen.json["response_format"]["json_schema"]
    assert form["strict"]
    assert form["schema"]["properties"]["verdict"]["enum"] == ["supported", "unsupported", "contradicted"]
    assert material(seen) == CLAIM


async def test_a_model_that_refuses_temperature_is_asked_without_it(tmp_path, serve):
    no = refusal(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    server = serve(lambda seen: no if "temperature" in seen.json else verdict("supported"))
    for replay in (False, True):
        async with panel(tmp_path, server, ["new-model"], replay=replay) as judges:
            assert (await judges.grade(SUPPORT, CLAIM)).value == 1
    assert len(server.seen) == 2


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("See /a?utm_source=openai.", "See /a."),
        ("/a_(b)?utm_source=chatgpt.com&utm_medium=x#top", "/a_(b)#top"),
        ("/a?utm_source=openai&id=3", "/a?id=3"),
        ("/a?id=3&utm_source=openai", "/a?id=3"),
        ("What is utm_source=x for?", "What is utm_source=x for?"),
    ],
)
def test_tracking_parameters_are_dropped(text, clean):
    assert untracked(text) == clean
