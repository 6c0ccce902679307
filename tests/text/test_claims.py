import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import sample

from searchbench import Answer, Citation, Hit
from searchbench.text.citation_parser import BLANK, resolve
from searchbench.text.claims import claims
from searchbench.text.passages import Passages

A, B, C = URLS = [f"http://127.0.0.1/{name}" for name in "abc"]


def answer(text, urls=URLS, spans=()):
    citations = [Citation(url=url, start=start, end=end) for url, start, end in spans]
    return resolve(Answer(text=text, sources=[Hit(url=url) for url in urls], citations=citations))


def split(*args, **kwargs):
    return [(claim.text, *claim.urls) for claim in claims(answer(*args, **kwargs), 12)]


@pytest.mark.parametrize(
    "text",
    [
        "Oak floats [2]. Iron sinks [1][3].",
        "Oak floats.[2] Iron sinks.[1, 3]",
        "Oak floats. [^2] Iron sinks. [1] [3]",
        "Oak floats.【2†source】Iron sinks.[1-1; 3]",
        "Oak floats.\n[2]\n\nIron sinks ([1], [3]).",
        f"Oak floats. Source: [2].\nIron sinks.\n**Sources:** [a]({A}), [c]({C})",
        "- **Oak** floats.[2]\n2. Iron sinks.[1][3]",
        f"Oak floats. ([b]({B}?utm_source=openai)) Iron sinks. ([a]({A}), [c]({C}#part))",
        f"Oak floats [[1]]({B}). Iron sinks. [a]({A}) [c]({C})",
        f'[Oak]({B} "Wood") floats. [Iron]({A}) sinks (source: {C}).',
    ],
)
def test_every_style_of_citation_resolves_to_its_source(text):
    assert split(text) == [("Oak floats.", B), ("Iron sinks.", A, C)]


def test_an_annotation_cites_each_sentence_that_it_spans():
    spans = [(B, 0, 23), (A, 22, 33), (C, 0, 0), (C, 90, 99)]
    found = split("Oak floats. Ash floats. Tin sinks. So it goes.", spans=spans)
    assert found == [("Oak floats.", B), ("Ash floats.", B), ("Tin sinks.", A), ("So it goes.",)]


def test_markers_count_the_vendors_repeats():
    assert split("Oak floats [3].", urls=[A, f"{A}#more", B]) == [("Oak floats.", B)]


def test_sources_are_numbered_as_a_reader_meets_them():
    invented = "http://127.0.0.1/new_(page)"
    cited = answer(f"Oak floats.[3] [Tin]({invented}) sinks.[3][1]")
    assert [hit.url for hit in cited.sources] == [C, invented, A, B]
    assert cited.numbered() == "Oak floats.[1] Tin[2] sinks.[1][3]"


@pytest.mark.parametrize(
    "text",
    [
        "The U.S. Senate met on Dec. 5 at 9 a.m. in St. Louis.",
        "Dr. J. K. Smith of Acme Inc. paid $3.50, i.e. No. 1 in Roe v. Wade.",
        "Yahoo! bought example.com for approx. $2 million.",
        "Use `rows[1]` to get status [404] from http://127.0.0.1:9/api.",
        "Paris",
    ],
)
def test_a_claim_survives_what_only_looks_like_an_end_or_a_citation(text):
    assert split(text) == [(text,)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "It is in the U.S. It opened in Dec. Sales grew.",
            ["It is in the U.S.", "It opened in Dec.", "Sales grew."],
        ),
        ("It is in the U.S.[1] Sales grew.", ["It is in the U.S.", "Sales grew."]),
        ("It rose in 2020. 300 left. eBay stayed.", ["It rose in 2020.", "300 left.", "eBay stayed."]),
        ("橡木会浮。[1]铁会沉。", ["橡木会浮。", "铁会沉。"]),
        ("**Paris**", ["Paris"]),
        ("## Woods\nOak floats. Oak floats. Want more? Let me know.", ["Oak floats."]),
        ("I couldn't find its age. I found that oak floats.", ["I found that oak floats."]),
        (
            "Run it.\n```\nx = 1. Y\n```\nOak floats.\n\n**Sources:**\n[1] All about oak",
            ["Run it.", "Oak floats."],
        ),
    ],
)
def test_what_counts_as_a_claim(text, expected):
    assert [found[0] for found in split(text)] == expected


def test_a_claim_keeps_what_it_refers_to():
    table = "| Metal | Density |\n|---|---|\n| Tin | 7.3 [2] |"
    text = f"These float:\n- Oak [1]\n\n{table}\n\n# Ash\nAsh is pale. It burns."
    assert [(claim.context, claim.text) for claim in claims(answer(text), 12)] == [
        ("These float:", "Oak"),
        ("Metal | Density", "Tin | 7.3"),
        ("Ash", "Ash is pale."),
        ("Ash Ash is pale.", "It burns."),
    ]


def test_a_real_answer_with_markers():
    reply = json.loads(sample("replies/perplexity/chat_sonar.json").read_bytes())["response"]
    urls = reply["citations"]
    found = split(reply["choices"][0]["message"]["content"], urls)
    assert [[urls.index(url) + 1 for url in cited] for _, *cited in found] == [
        [1, 3, 4],
        [1, 3],
        [1],
        [2, 3],
        [4, 3],
    ]


def test_a_real_answer_with_links_and_annotations():
    reply = json.loads(sample("replies/openai/web_search_many_calls.json").read_bytes())["response"]
    part = reply["output"][-1]["content"][0]
    spans = [(note["url"], note["start_index"], note["end_index"]) for note in part["annotations"]]
    found = split(part["text"], [url for url, *_ in spans], spans)
    assert [cited for _, *cited in found] == [[url.partition("?")[0]] for url, *_ in spans]
    assert not any("http" in text or ".com" in text for text, *_ in found)


PIECES = [
    "[1]",
    "[9]",
    "[3-1]",
    "[",
    "](",
    "(",
    ")",
    A,
    "http://[",
    ". ",
    " ",
    ", ",
    "\n",
    "**",
    "```",
    "|",
    "!",
    BLANK,
]
TEXTS = st.lists(st.sampled_from([*PIECES, f"[a]({B})", "Oak"]) | st.text(max_size=3), max_size=25).map(
    "".join
)


@given(
    TEXTS, st.lists(st.tuples(st.sampled_from([*URLS, "", "#"]), st.integers(-5, 99), st.integers(-5, 99)))
)
def test_any_answer_can_be_read(text, spans):
    cited = answer(text, spans=spans)
    assert len(cited.text) == len(text)
    assert BLANK not in cited.numbered()
    for claim in claims(cited, 12):
        assert claim.text
        assert set(claim.urls) <= {hit.url for hit in cited.sources}


@pytest.mark.parametrize(
    "piece", [*PIECES, "[a](http://a(", "A. ", "a.", "Oak floats.[1] ", "`", "1,", "?utm_a"]
)
def test_a_long_answer_does_not_hang(piece):
    """Quadratic work on any of these would take minutes."""
    text = "Oak floats.\n**" + piece * (60_000 // len(piece))
    cited = answer(text)
    assert claims(cited, 12)[0].text == "Oak floats."
    assert cited.numbered().startswith("Oak floats.")


@pytest.mark.parametrize(
    ("filler", "fact", "query"),
    [
        (
            "The harbour is busy and the ferry is late. ",
            "The mast was raised in 1907.",
            "When was the harbour mast raised?",
        ),
        ("港口今天很忙渡轮也晚点了。", "桅杆建于一九零七年。", "桅杆建于哪一年"),
        ("word ", "the mast was raised in 1907", "mast raised"),
    ],
)
@pytest.mark.parametrize("before", [0, 997, 1000, 2000])
def test_the_nearest_passages_hold_a_fact_wherever_it_lies(filler, fact, query, before):
    passages = Passages(f"Opening. {filler * before}{fact} {filler * (2000 - before)}").nearest(query, 1000)
    assert fact in passages
    assert passages.startswith("Opening.")
    assert len(passages) <= 1000
