"""Cited pages are on loopback, and the real fetcher reads them."""

import pytest
from support import program
from support.judge import DATE, completion, material, panel, rubric, verdict
from support.server import Send

from searchbench import Answer, Hit, Question, score_citations
from searchbench.benchmarks.builtin.citations import BENCHMARK
from searchbench.benchmarks.registry import benchmarks
from searchbench.judging.verdicts import PEOPLE, PanelVerdict, Verdict

QUESTION = Question(id="q", text="How tall is the Brindle mast?")
FACT = "The Brindle mast is 40 metres tall."
PARTS = ("source_relevance", "answer_quality", "groundedness")
FILLER = "".join(
    f"<p>On day {n} the ferry left the harbour late, and gulls followed it out.</p>" for n in range(400)
)
PAGES = {
    "/fact": FACT,
    "/near": "The Brindle lighthouse stands by a mast.",
    "/other": "Plums ripen in August.",
    "/deep": Send(f"<article>{FILLER}<p>{FACT}</p></article>", headers={"content-type": "text/html"}),
    "/moved": Send(status=302, headers={"location": "/fact"}),
    "/wall": Send("Forbidden", 403, {"content-type": "text/html"}),
    "/broken": Send("Oops", 500),
}


@pytest.fixture
def site(serve):
    def respond(seen):
        page = PAGES.get(seen.path, Send("Not found", 404))
        return page if isinstance(page, Send) else Send(page, headers={"content-type": "text/plain"})

    return serve(respond)


@pytest.fixture
def score(tmp_path, site):
    """With the lexical judge, unless a server is given to stand for one."""

    async def run(text, *paths, judge=None, names=None):
        sources = [Hit(url=site.url + path if path.startswith("/") else path) for path in paths]
        names = ["gpt-5.4-mini" if judge else "overlap"] if names is None else names
        async with panel(tmp_path, judge, names) as judges:
            return await score_citations(Answer(text=text, sources=sources), QUESTION, judges)

    return run


def parts(score):
    return tuple(score.metrics[name] for name in PARTS)


def says(**labels):
    """A judge that likes everything, but for the rubrics named."""
    labels = {"responsiveness": "responsive", "relevance": "yes", "support": "supported", **labels}
    return lambda seen: verdict(labels[rubric(seen)])


async def test_a_supported_claim(score):
    found = await score(f"{FACT} [1]", "/fact")
    assert (parts(found), found.metrics["composite"]) == ((1, 1, 1), 1)
    assert [(each.subject, each.label) for each in found.verdicts] == [
        ("answer", "responsive"),
        ("source 1", "yes"),
        ("claim 1", "supported"),
    ]


async def test_a_contradicted_claim(score):
    found = await score("The Brindle mast is 90 metres tall. [1]", "/fact")
    assert (parts(found), found.verdicts[-1].label) == ((1, 1, 0), "contradicted")
    assert found.metrics["composite"] == pytest.approx(0.7)


async def test_relevance_is_the_mean_of_yes_maybe_and_no(score):
    assert parts(await score(f"{FACT} [1]", "/fact", "/near", "/other", "/fact#again")) == (0.5, 1, 1)


async def test_a_claim_is_checked_only_against_what_it_cites(score):
    assert (await score(f"{FACT} [2]", "/fact", "/other")).metrics["groundedness"] == 0


async def test_an_invented_link_scores_0(score, site):
    found = await score(f"{FACT} ([report]({site.url}/invented))")
    assert (parts(found), found.counts["dead_links"]) == ((0, 1, 0), 1)


async def test_a_source_that_is_no_address_scores_0(score):
    assert parts(await score(f"{FACT} [1]", "N/A")) == (0, 1, 0)


async def test_a_page_that_blocks_us_is_left_out_and_counted(score):
    program("chromium", "install your system's chromium package")
    found = await score(f"{FACT} [1] It is red. [2] It is old. [2][3]", "/fact", "/wall", "/gone")
    assert parts(found) == (0.5, 1, 1)
    assert (found.counts["blocked_pages"], found.counts["unchecked_claims"], found.ungraded) == (1, 2, False)


async def test_a_server_that_fails_is_not_the_rows_fault(score):
    found = await score(f"{FACT} [1]", "/broken")
    assert (parts(found), found.counts["unreadable_pages"], found.ungraded) == ((None, 1, None), 1, False)


async def test_a_fact_deep_in_a_long_page_is_found(score):
    assert parts(await score(f"{FACT} [1]", "/deep")) == (1, 1, 1)


@pytest.mark.parametrize("paths", [(), ("/other",)])
async def test_an_honest_decline_has_no_relevance_or_groundedness(score, serve, site, paths):
    judge = serve(says(responsiveness="appropriate_decline"))
    found = await score("Nobody has measured it.", *paths, judge=judge)
    assert (parts(found), found.metrics["composite"], found.ungraded) == ((None, 1, None), 1, False)
    assert not site.seen


@pytest.mark.parametrize(
    ("label", "quality"), [("responsive", 1), ("evasive", 0), ("wrong_decline", 0), ("hallucinated", 0)]
)
async def test_any_other_answer_without_sources_scores_0_on_both(score, serve, label, quality):
    assert parts(await score(FACT, judge=serve(says(responsiveness=label)))) == (0, quality, 0)


async def test_a_decline_is_excused_only_if_every_judge_agrees(score, serve):
    judge = serve(lambda seen: verdict(seen.json["model"]))
    found = await score("No idea.", judge=judge, names=["appropriate_decline", "wrong_decline"])
    assert parts(found) == (0, 0.5, 0)


@pytest.mark.parametrize(("others", "groundedness"), [(3, 1), (4, 0)])
async def test_an_uncited_claim_is_checked_against_the_first_4_sources(score, others, groundedness):
    found = await score(FACT, *(f"/other?{n}" for n in range(others)), "/fact")
    assert found.metrics["groundedness"] == groundedness


async def test_the_limits_on_pages_and_claims(score, serve, site):
    judge = serve(says())
    text = " ".join(f"It was painted in {1900 + n}. [3-9]" for n in range(20))
    await score(text, *(f"/fact?n={n}" for n in range(1, 10)), judge=judge)
    assert sorted(seen.query["n"] for seen in site.seen) == ["3", "4", "5", "6", "7"]
    checked = [material(seen)["pages"] for seen in judge.seen if rubric(seen) == "support"]
    assert [len(pages) for pages in checked] == [4] * 12
    assert len(judge.seen) == BENCHMARK.mode("answer").judge_calls[1]


async def test_the_judge_is_told_the_date_and_no_tell_tale(score, serve):
    judge = serve(says())
    await score(f"{FACT} [1][2]", "/moved", "/fact?utm_source=openai", judge=judge)
    assert {material(seen)["date"] for seen in judge.seen} == {DATE}
    assert not any(b"openai" in seen.body or b"moved" in seen.body for seen in judge.seen)
    assert len({seen.body for seen in judge.seen}) == len(judge.seen) == 4


async def test_an_unreadable_verdict_is_left_out_of_its_mean(score, serve):
    judge = serve(
        lambda seen: completion("{") if material(seen).get("claim") == "It is red." else says()(seen)
    )
    found = await score(f"{FACT} [1] It is red. [1]", "/fact", judge=judge)
    assert (parts(found), found.counts["ungraded_verdicts"], found.ungraded) == ((1, 1, 1), 1, False)


async def test_dead_links_alone_do_not_make_a_score_when_the_judge_is_unreadable(score, serve):
    judge = serve(says(support="NOT SUPPORTED"))
    found = await score(f"{FACT} [1] It is red. [2]", "/fact", "/gone", judge=judge)
    assert (parts(found), found.metrics["composite"], found.ungraded) == ((0.5, 1, None), None, True)


async def test_without_a_judge_no_page_is_read(score, site):
    found = await score(f"{FACT} [1]", "/fact", names=[])
    assert (set(found.metrics.values()), found.ungraded, site.seen) == ({None}, True, [])


async def test_a_failure_scores_0_without_a_judge(tmp_path):
    async with panel(tmp_path, names=[]) as judges:
        found = await score_citations(None, QUESTION, judges)
    assert (set(found.metrics.values()), found.ungraded) == ({0}, False)


def test_a_judge_that_likes_the_null_control_voids_the_board():
    check = BENCHMARK.mode("answer").check_controls
    assert check(None, 0) is None
    assert "control_null" in check(None, 0.3)


async def test_a_decline_scores_the_same_from_people_as_from_a_judge(score, serve):
    found = await score("Nobody has measured it.", judge=serve(says(responsiveness="wrong_decline")))
    people = Verdict(judge=PEOPLE, subject="answer", value=1, label="appropriate_decline", reason="")

    again = benchmarks()["citations"].modes[0].rescore(found, {"answer": PanelVerdict([people])})

    assert (found.metrics["composite"], again.metrics["composite"]) == (0, 1)
