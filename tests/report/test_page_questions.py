"""Why a question got its score, and the address of each view, in Chromium."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect
from report.factory import Made, question
from report.test_page import COMPANIES, ids
from support.judge import panel
from support.server import Send

from searchbench import Answer, Hit, Score, score_citations
from searchbench.benchmarks.builtin.lookup import score_retrieval
from searchbench.judging.verdicts import Verdict

FACT = "The Brindle mast is 40 metres tall."


def stored(answer):
    return {"text": answer.text, "sources": [vars(hit) for hit in answer.sources]}


def comparison(reader, made):
    return reader.open(made.run.reports, f"#{made.board().id}/q/q0").locator(".compare")


def test_a_judge_s_failure_has_its_cause_its_fix_and_a_filter(reader, tmp_path):
    made = Made(tmp_path, 3, benchmark="answers", mode="answer", judges={"answers": ["j"]})
    good = Score(metrics={"quality": 4}, verdicts=[Verdict(judge="j", subject="answer", value=4)])
    failed = Verdict(judge="j", subject="answer", value=None, reason="the judge failed: HTTP 400", raw="hm")
    lost = Score(metrics={}, ungraded=True, verdicts=[failed], counts={"ungraded_verdicts": 1})
    compare = comparison(reader, made.row("a", [lost, good, good]))
    expect(compare).to_contain_text("the judge failed: HTTP 400")
    expect(compare.locator("code").first).to_contain_text("pytest --run main --retry-errors")
    compare.page.get_by_label("Filter questions").select_option(label="A judge gave no verdict")
    assert ids(compare.page) == ["q0"]


def test_sources_have_one_numbering_and_each_that_was_not_read_is_marked(reader, tmp_path, serve):
    pages = {"/fact": Send(FACT, headers={"content-type": "text/plain"}), "/busy": Send("Oops", 500)}
    site = serve(lambda seen: pages.get(seen.path, Send("Not found", 404)))
    sources = [Hit(url=f"{site.url}/{name}", title=name) for name in ("gone", "busy", "fact")]
    text = f"{FACT} [3] The mast was painted red in 1990. [1] The mast has a lift for six people. [2]"
    answer, asked = Answer(text=text, sources=sources), question(0, text="How tall is the Brindle mast?")

    async def score():
        async with panel(tmp_path, None, ["overlap"]) as judges:
            return await score_citations(answer, asked, judges)

    with ThreadPoolExecutor() as pool:  # Playwright has this thread's event loop
        found = pool.submit(asyncio.run, score()).result()
    made = Made(tmp_path, [asked], benchmark="citations", mode="answer", judges={"citations": ["overlap"]})
    compare = comparison(reader, made.row("a", [found], settings={"kind": "answer"}, answer=stored(answer)))
    expect(compare.locator(".answer")).to_contain_text("tall.[1] The mast was painted red in 1990.[2]")
    expect(compare.locator(".sources li")).to_have_text(
        ["fact", "gone dead link", "busy could not be read, so not checked"]
    )
    expect(compare.locator("li", has_text="source 1")).to_contain_text("/fact")
    expect(compare.locator(".own .tag")).to_have_text(
        ["only dead links, so it scores 0", "its pages could not be read, so not checked"]
    )


@pytest.mark.parametrize(("gold", "written"), [("Lisbon", "LISBON"), ("1,200 metres", "1200 metres")])
def test_a_loss_by_rank_shows_the_useful_hit_with_the_gold_in_view(reader, tmp_path, gold, written):
    asked, filler = question(0, answers=(gold,)), "Nothing to see here. " * 20
    snippets = [filler, filler, f"{filler} It is {written} in all."]
    answer = Answer(
        text="", sources=[Hit(url=f"https://pages.example/{n}", snippet=s) for n, s in enumerate(snippets)]
    )
    made = Made(tmp_path, [asked], benchmark="lookup", mode="retrieval")
    compare = comparison(reader, made.row("a", [score_retrieval(answer, asked)], answer=stored(answer)))
    expect(compare.locator(".graded li:nth-child(3) .useful")).to_be_visible()
    expect(compare.locator(".useful, mark")).to_have_text(["useful", written])


def test_lost_by_is_against_the_leader_or_a_chosen_row(reader, tmp_path):
    made = Made(tmp_path, 4).row("a", [1, 1, 0, 1]).row("b", [0, 1, 0.5, 0.5]).row("c", [0, 0, 1, 0])
    made.report()
    page = reader.open(made.run.reports)
    page.get_by_label("Filter questions").select_option(label="Lost by b")
    assert ids(page) == ["q0", "q3"]
    expect(page.get_by_role("status")).to_contain_text("on which b scored below a")
    page.get_by_label("Compare against").select_option("c")
    assert ids(page) == ["q2"]


def test_the_address_is_the_view_and_back_returns_to_the_place(reader, tmp_path):
    made = Made(tmp_path, 60, trials=2).row("a", [[1, 0.5]] * 60).row("b", [0.75, 0] * 30)
    made.report()
    page = reader.open(made.run.reports, f"{COMPANIES}/q/q0")
    page.locator(".scores").get_by_role("button", name="Row").click()
    page.get_by_label("Filter questions").select_option(label="Lost by b")
    page.get_by_role("searchbox").press_sequentially("quest")
    page.get_by_text("Question 41?").click()
    page.get_by_label("Trial", exact=True).select_option("2")
    page.get_by_role("checkbox", name="b", exact=True).uncheck()

    def check(page):
        expect(page.locator(".question[open] .text")).to_contain_text("Question 41?")
        expect(page.locator(".compare thead th")).to_have_text(["aF1 0.500Trials: 1.000, 0.500"])
        expect(page.locator(".compare")).to_be_in_viewport()
        expect(page.get_by_role("searchbox")).to_have_value("quest")
        expect(page.locator(".scores [aria-sort]")).to_have_text("Row")
        assert len(ids(page)) == 30

    check(reader.open(made.run.reports, page.url[page.url.index("#") :]))
    top = page.evaluate("scrollY")
    page.locator(".sections a").first.dispatch_event("click")
    expect(page.locator(".scores")).to_be_in_viewport()
    page.go_back()
    check(page)
    assert page.evaluate("scrollY") == top
    for _ in range(4):  # the rows, the trial, the question and the search
        page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("")
    expect(page.locator(".question[open]")).to_have_count(0)
    expect(page.get_by_label("Filter questions")).to_have_value("Lost by b")
