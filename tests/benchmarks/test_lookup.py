from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import sample
from support.datasets import read_dataset
from support.judge import completion, material, panel, verdict

from searchbench import Answer, Hit, Question, ShortAnswer, parse_answer, score_lookup, score_retrieval
from searchbench.benchmarks.builtin.lookup import BENCHMARK
from searchbench.search.plaintext import plain

RETRIEVAL, AGENT = BENCHMARK.mode("retrieval"), BENCHMARK.mode("search_only")


def question(*answers, urls=()):
    return Question(id="q", text="Where is it?", answers=answers, urls=urls)


def hits(*snippets):
    return Answer(
        text="", sources=[Hit(url=f"http://127.0.0.1/{n}", snippet=s) for n, s in enumerate(snippets)]
    )


@pytest.mark.parametrize(
    ("rank", "expected"), [(1, (1, 1, 1, 1)), (5, (0.2, 0, 1, 1)), (10, (0.1, 0, 0, 1)), (11, (0, 0, 0, 0))]
)
def test_the_first_useful_hit_gives_the_scores(rank, expected):
    score = score_retrieval(hits(*["Parisian cafés"] * (rank - 1), "In PARIS.", "Paris"), question("Paris"))
    assert tuple(score.metrics[name] for name in ("mrr", "hit_at_1", "hit_at_5", "hit_at_10")) == expected
    assert score.targets[0].found == (rank <= 10)


@pytest.mark.parametrize(
    "hit",
    [
        Hit(url="https://www.localhost/gold/?utm_source=x#top"),
        Hit(url="http://localhost/other", title="Sao Paulo"),
        Hit(url="http://localhost/other", snippet="known as Sampa,"),
    ],
)
def test_a_hit_is_a_gold_page_or_holds_an_answer(hit):
    asked = question("São Paulo", "Sampa", urls=["http://localhost/gold"])
    assert score_retrieval(Answer(text="", sources=[hit]), asked).metrics["mrr"] == 1


@pytest.mark.parametrize(
    ("gold", "snippet", "found"),
    [
        ("5 million", "some 2.5 million people", False),
        ("1,000", "1,000,000 or 21,000 or 1,000.5", False),
        ("3.14", "on March 3, 14 came", False),
        ("3.14", "about 3,14.", True),
        ("120,000", "120000 euros", True),
        ("1200000", "Rs 12,00,000", True),
        ("1999", "on 5.12.1999", True),
        ("December 5, 1999", "December 5 1999.", True),
        ("1999", "公司于1999年成立", True),
        ("OpenAI", "これはOpenAIが開発", True),
        ("東京タワー", "あの東京タワーは", True),
    ],
)
def test_a_number_is_one_word_and_so_is_a_name_in_a_script_without_spaces(gold, snippet, found):
    assert score_retrieval(hits(snippet), question(gold)).metrics["mrr"] == found


def test_a_short_alias_and_a_vendors_own_answer_find_nothing():
    answer = Answer(text="United States", sources=hits("Tell us more").sources)
    assert score_retrieval(answer, question("United States", "US")).metrics["mrr"] == 0


def test_long_snippets_gain_nothing_at_an_equal_length():
    cut_in_mid_word = "x" * 144 + " Parisian"
    metrics = score_retrieval(
        hits("word " * 99 + "Paris", cut_in_mid_word, "Paris, i"), question("Paris")
    ).metrics
    assert (metrics["mrr"], metrics["mrr_equal_length"]) == (1, 1 / 3)
    assert metrics["snippet_tokens"] == (500 + 153 + 8) / 4


def test_a_failed_search_scores_0_and_has_no_snippet_length():
    metrics = score_retrieval(None, question("Paris")).metrics
    assert (metrics["mrr"], metrics["hit_at_10"], metrics["snippet_tokens"]) == (0, 0, None)


@pytest.mark.parametrize(
    ("asked", "by_words", "by_agent"),
    [
        (question("1999"), True, True),
        (question("one two three four five"), True, True),
        (question("Yes"), False, True),
        (question("one two three four five six"), False, True),
        (question("Yes", urls=["http://localhost/"]), True, True),
        (question(urls=["http://localhost/"]), True, False),
    ],
)
def test_a_question_that_a_mode_cannot_score_is_left_out(asked, by_words, by_agent):
    assert (RETRIEVAL.scorable(asked), AGENT.scorable(asked)) == (by_words, by_agent)


@given(st.text(min_size=4).map(question).filter(RETRIEVAL.scorable))
def test_the_retrieval_controls_score_1_and_0(asked):
    scores = [
        score_retrieval(RETRIEVAL.script(asked, kind), asked).metrics["mrr"] for kind in ("oracle", "null")
    ]
    assert scores == [1, 0]


@pytest.mark.parametrize("gold", ["Paris", "No animal has landed there yet.", '"C++" <b>', "."])
async def test_the_agents_controls_in_an_earlier_run_need_no_judge(tmp_path, gold):
    asked = question(gold)
    async with panel(tmp_path, names=[]) as judges:
        oracle, null = [
            await score_lookup(
                parse_answer(AGENT.in_protocol(2).script(asked, kind).text, ShortAnswer).answer, asked, judges
            )
            for kind in ("oracle", "null")
        ]
    assert oracle.metrics == {"accuracy": 1, "not_attempted": 0}
    assert null.metrics == {"accuracy": 0, "not_attempted": 1}
    assert not oracle.ungraded
    assert not null.ungraded


@pytest.mark.parametrize(
    ("reply", "accuracy", "not_attempted", "is_miss"),
    [
        (verdict("correct"), 1, 0, False),
        (verdict("incorrect"), 0, 0, True),
        (verdict("not_attempted"), 0, 1, True),
        (completion("INCORRECT"), None, None, False),
    ],
)
async def test_the_judge_decides_the_rest(tmp_path, serve, reply, accuracy, not_attempted, is_miss):
    server = serve(lambda seen: reply)
    async with panel(tmp_path, server) as judges:
        score = await score_lookup(ShortAnswer(answer="1500"), question("-1500", "minus 1500"), judges)
    assert score.metrics == {"accuracy": accuracy, "not_attempted": not_attempted}
    assert score.ungraded == score.counts["ungraded_verdicts"] == (accuracy is None)
    assert score.targets[0].found != is_miss
    assert material(server.seen[0])["gold"] == ["-1500", "minus 1500"]


async def test_a_failure_is_wrong_and_an_answer_without_a_judge_is_ungraded(tmp_path):
    async with panel(tmp_path, names=[]) as judges:
        failed = await score_lookup(None, question("Paris"), judges)
        waiting = await score_lookup(ShortAnswer(answer="In Paris"), question("Paris"), judges)
    assert (failed.metrics["accuracy"], failed.ungraded) == (0, False)
    assert (waiting.metrics["accuracy"], waiting.ungraded) == (None, True)


async def test_a_miss_that_no_hit_could_show_is_given_no_cause(tmp_path):
    async with panel(tmp_path, names=[]) as judges:
        assert (await score_lookup(ShortAnswer(answer=""), question("Yes"), judges)).targets == []


WIKI = [f"https://wiki.example/{name}" for name in ("Named", "Bridge", "Last")]
SOURCES = [WIKI[0], "https://news.example/story"]


def pages(*urls):
    return Answer(text="", sources=[Hit(url=url, snippet="Nothing here") for url in urls])


@pytest.mark.parametrize(
    ("answers", "urls", "metadata", "mrr"),
    [
        (["Jane Ballou"], WIKI, {}, 0),
        (["Jane Ballou"], SOURCES, {"urls_are_steps": "True"}, 0),
        (["Jane Ballou"], SOURCES, {"num_hops": "multi-hop"}, 0),
        (["87"], WIKI, {"reasoning_types": "Numerical"}, 0),
        (["Jane Ballou"], WIKI, {"urls_are_steps": False}, 1),
        (["Jane Ballou"], SOURCES, {}, 1),
        (["Jane Ballou"], WIKI[:1], {"urls_are_steps": "True"}, 1),
        (["Jane Ballou"], [WIKI[0], f"{WIKI[0]}#Life"], {}, 1),
        (["Yes"], WIKI, {}, 1),
        ([], WIKI, {}, 1),
    ],
)
def test_a_gold_page_without_the_answer_scores_unless_it_is_a_step(answers, urls, metadata, mrr):
    asked = Question(id="q", text="Who?", answers=answers, urls=urls, metadata=metadata)
    assert score_retrieval(pages(f"{WIKI[0]}?srsltid=Af"), asked).metrics["mrr"] == mrr


def test_steps_are_found_by_the_answer_or_else_by_all_their_pages():
    assert (
        score_retrieval(hits("No", "Jane Ballou"), question("Jane Ballou", urls=WIKI)).metrics["mrr"] == 0.5
    )
    asked = Question(id="q", text="How many?", answers=["87"], urls=WIKI, metadata={"urls_are_steps": "yes"})
    assert score_retrieval(pages(WIKI[2], SOURCES[1], *WIKI[:2]), asked).metrics["mrr"] == 0.5
    assert [target.found for target in score_retrieval(pages(WIKI[1]), asked).targets] == [False, True, False]


def test_the_board_counts_the_questions_scored_by_url_alone():
    asked = [
        question("Paris"),
        question("87", urls=SOURCES),
        question(urls=WIKI),
        question("Ballou", urls=WIKI),
    ]
    cases = [SimpleNamespace(question=q.model_copy(update={"id": str(n)})) for n, q in enumerate(asked)] * 2
    assert RETRIEVAL.review(cases).notes == [
        "2 of 4 questions were scored by URL alone, for lack of an answer that words can find.",
        "1 of 4 questions was scored as several steps, so that one step's page is no find.",
    ]
    assert RETRIEVAL.review(cases[:1]).notes == []


def oracle_mrr(asked):
    sources = RETRIEVAL.script(asked, "oracle").sources
    read = [Hit(url=hit.url, title=plain(hit.title), snippet=plain(hit.snippet)) for hit in sources]
    return score_retrieval(Answer(text="", sources=read), asked).metrics["mrr"]


PIECES = [
    *"-−$€%.,/\\ *<年",
    " ",
    "0",
    "00",
    "5",
    "12",
    "1999",
    "M",
    "th",
    "May ",
    "about ",
    "one ",
    "&lt;",
    " million",
]


@settings(max_examples=500, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), st.integers(0, 12), st.booleans())
def test_the_oracle_scores_1_on_any_figures_and_steps(gold, count, has_steps):
    urls = [f"https://wiki.example/{n}" for n in range(count)]
    asked = Question(id="q", text="What?", answers=[gold], urls=urls, metadata={"urls_are_steps": has_steps})
    assert not RETRIEVAL.scorable(asked) or oracle_mrr(asked) == 1


@pytest.mark.parametrize("name", ["frames", "simpleqa", "simpleqa_verified", "freshqa", "sealqa_seal0"])
def test_on_public_sets_the_oracle_scores_1_and_a_page_of_frames_0(name):
    for asked in filter(RETRIEVAL.scorable, read_dataset(str(sample(f"datasets/{name}.csv"))).questions):
        assert oracle_mrr(asked) == 1
        if name in ("frames", "simpleqa", "simpleqa_verified"):
            assert score_retrieval(pages(asked.urls[0]), asked).metrics["mrr"] == (name != "frames")
