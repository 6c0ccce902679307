"""Finding the JSON in what a model wrote."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchbench import ShortAnswer, parse_answer, protocol
from searchbench.models.text import json_in

PIECES = ["{", "}", "[", "\n", " ", '"', "a", "```", "```json", "<think>", "</think>"]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
WRAPPINGS = [
    "JSON",
    " \r\nJSON\r\n",
    "```json\nJSON\n```",
    "```JSON```",
    "```\r\nJSON\r\n```\r\n",
    "Here it is:\n\n```json\nJSON\n```\nI hope that helps.",
    "Here it is:\nJSON\nI hope that helps.",
    '<think>Is {"answer": "no"} right? {</think>JSON',
    "<THINKING>\n{}\n</THINKING>\n```json\nJSON\n```",
    "[THINK]{[/THINK]JSON",
    'The template opened this, so {"answer": "no"}\n</think>\n\nJSON',
    '{"answer": "no"} is my first guess.\n</think>\n\nJSON',
]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@given(answer=texts, indent=st.sampled_from([None, 2]))
def test_an_answer_is_read_through_its_wrapping_whatever_it_holds(wrapping, answer, indent):
    text = wrapping.replace("JSON", json.dumps({"answer": answer}, indent=indent))

    transcript = parse_answer(text, ShortAnswer)

    assert (transcript.answer, transcript.text) == (ShortAnswer(answer=answer), text)


@pytest.mark.parametrize(
    "text",
    [
        '<think>So far {"answer": "a"}',
        '<think>\n{"answer": "a"}\n</think>',
        '{"answer": "a"}\nor\n{"answer": "b"}',
        '```json\n{"answer": "a"}\n```\n```json\n{"answer": "b"}\n```',
        'The page says {"answer": "a"}, which is wrong.',
        '[\n{"answer": "a"}\n]',
        '```json\n{"answer": "a", "cited_urls": [',
    ],
)
def test_a_draft_a_quotation_or_one_of_several_is_no_answer(text):
    assert parse_answer(text, ShortAnswer).cause == "unparseable"


def test_protocol_1_reads_only_bare_json():
    with protocol.using(1):
        assert parse_answer('```json\n{"answer": "a"}\n```', ShortAnswer).cause == "unparseable"


@given(thinking=texts.filter(lambda text: "</think>" not in text), reply=texts)
def test_nothing_is_taken_from_the_thinking(thinking, reply):
    assert json_in(f"<think>{thinking}</think>{reply}") in reply


@pytest.mark.parametrize("unit", [*PIECES, "\n ", "}\n", "} ", "{}\n", "\n{", "}```", "``` ", "</thin"])
def test_repetitive_text_takes_linear_time(unit):
    run = unit * (50_000 // len(unit))
    started = time.process_time()
    for text in (f"a{run}a", f"a\n{{{run}{{", f"{run}{{}}{run}{{", f"{{}}{run}a{{", f"```{run}"):
        json_in(text)
    assert time.process_time() - started < 1  # quadratic time would be 10^9 steps
