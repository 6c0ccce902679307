"""What the page tells a buyer first, in Chromium."""

import pytest
from playwright.sync_api import expect
from report.factory import Made, search, took
from report.test_charts import crowded, nineteen
from report.test_page import CROWDED

from searchbench.benchmarks.registry import built_in
from searchbench.report.model import Leaderboard
from searchbench.report.render import html

BROKEN = search(cause="transient")


def opened(reader, made, **options):
    made.report(**options)
    return reader.open(made.run.reports)


def part(page, heading):
    return page.locator(f".verdict dt:text-is('{heading}') + dd")


def first(page):
    return page.locator(".verdict p").first


def test_the_decision_needs_no_manual(reader, tmp_path):
    made = Made(tmp_path, 30).controls().row("b", [0.1, 0.2] * 15)
    page = opened(reader, made.row("a", [0.9, 0.8] * 15, result=took(2, model=0.071, provider=0.029)))
    expect(first(page)).to_have_text("Buy a, which is the best.")
    for heading, words in {
        "How sure": "is better than b",
        "The score": "F1 is a balance of how many of the right companies were found",
        "The cost": "$100.00 per 1,000 questions, and typically takes 2.0 s. The model is 71% of that price",
        "Not measured": "Questions unlike these",
    }.items():
        expect(part(page, heading)).to_contain_text(words)
        expect(part(page, heading)).to_be_in_viewport()
    terms = ", ".join(page.locator(".terms dt:visible").all_inner_texts()).lower().split(", ")
    assert {"f1", "row", "case", "trial", "gold", "control", "p95", "95% interval"} <= set(terms)


def test_every_built_in_metric_says_what_it_means():
    modes = [mode for benchmark in built_in().values() for mode in benchmark.modes]
    assert [metric.name for mode in modes for metric in mode.metrics if not metric.meaning] == []


def test_a_tie_says_what_to_do(reader, tmp_path):
    made = Made(tmp_path, 12).row("a", [1, 0, 1] * 4, result=took(provider=0.01))
    page = opened(reader, made.row("b", [0, 1, 0.5] * 4, result=took(provider=0.002)))
    expect(first(page)).to_contain_text("not settled whether b, which costs less, is as good as a")
    expect(part(page, "Next")).to_contain_text("settle it")
    expect(part(page, "The cost")).to_contain_text("$2.00 for b")


def test_a_row_that_is_cheap_because_its_searches_failed_has_a_warning(reader, tmp_path):
    made = Made(tmp_path, 12).row("a", [1, 0] * 6, result=took(provider=0.01))
    made.row("b", [0, 1] * 6, result=took(provider=0.005), searches=[search("a hit"), BROKEN])
    expect(opened(reader, made).locator(".state")).to_contain_text("Warning: 50% of b's searches failed")


def test_the_overview_keeps_a_board_s_warnings(reader, tmp_path):
    Made(tmp_path, 12, slug="sound").row("a", [1, 0] * 6)
    made = Made(tmp_path, 12).row("a", [0.9, 0.8] * 6, searches=[search("x"), search("x"), BROKEN])
    line = opened(reader, made.row("b", [0.1, 0.2] * 6)).locator(".boards li", has_text="buy a")
    expect(line).to_contain_text("Searches failed: 12 of 36 for a.")


def test_a_loss_through_errors_says_so_first_and_in_words(reader, tmp_path):
    made = Made(tmp_path, 40).row("a", [0.9, 0.8] * 20).row("b", [0.8, 0.9] * 20)
    for number in range(13):
        made.case(
            "b", number, 0, cause="no_search_succeeded", searches=[BROKEN], counts={"ungraded_verdicts": 1}
        )
    page = opened(reader, made)
    expect(first(page)).to_contain_text("Errors decided this: without the 13 cases of b")
    expect(page.locator(".headline")).to_contain_text("Buy nothing on these figures")
    page.get_by_text("Question 0?").click()
    expect(page.locator(".compare")).to_contain_text("failed: a server error or a timeout")
    words = page.locator("main").text_content()
    assert "no search succeeded (13)" in words
    assert [code for code in ("no_search_succeeded", "ungraded_verdicts") if code in words] == []


def test_cheapest_and_fastest_have_one_meaning_each(reader, tmp_path):
    made = Made(tmp_path, 30).row("dear", [1, 0] * 15, result=took(9, model=0.01, provider=0.5))
    made.row("cheap", [0, 1] * 15, result=took(1, model=0.03, provider=0.01))
    page = opened(reader, made.row("other", [0.5] * 30, result=took(5, model=0.02, provider=0.1)))
    expect(part(page, "How sure")).to_contain_text(
        "cheap is cheapest ($40.00 per 1,000 questions) and fastest"
    )
    words = page.locator("main").text_content().lower()
    assert (words.count("cheapest"), words.count("fastest"), "by model cost / score" in words) == (1, 1, True)


@pytest.mark.parametrize(
    ("a", "b", "state"),
    [
        ([1, 0.5, None], [0, 0, None], "the board is partial, ranked on the 2 of 3 questions"),
        ([1, 0.5, 1], [], "b is not ranked (it has 0 of 3 cases)"),
        ([0] * 3, [0] * 3, "Every ranked provider has the lowest possible F1, 0, so none leads"),
    ],
)
def test_the_state_comes_first(reader, tmp_path, a, b, state):
    page = opened(reader, Made(tmp_path, 3).controls().row("a", a).row("b", b))
    expect(first(page)).to_contain_text(state)
    expect(page.locator(".verdict")).not_to_contain_text("shares the lead")


def test_a_broken_vendor_comes_first_with_its_error(reader, tmp_path):
    made = Made(tmp_path, 3).row("a", [1] * 3).row("b", [0] * 3, cause="changed_schema", searches=[BROKEN])
    expect(opened(reader, made).locator(".state")).to_contain_text("error of b: a reply in an unknown format")


TOUCHED = """charts => charts.flatMap(chart => [...chart.querySelectorAll("g")].flatMap((own, _, all) => {
  const box = own.querySelector("text").getBBox();
  const touches = ({ cx, cy, r }) => {
    const [x, y, radius] = [cx, cy, r].map(each => each.baseVal.value);
    const gap = (at, from, size) => Math.max(from - at, 0, at - from - size);
    return Math.hypot(gap(x, box.x, box.width), gap(y, box.y, box.height)) <= radius;
  };
  return all.filter(other => other !== own && touches(other.querySelector("circle"))).map(g => g.textContent);
}))"""


def test_labels_keep_off_other_points_with_eight_rows_at_one_price(reader, tmp_path):
    board = nineteen(tmp_path)
    boards = [crowded(board, seed).model_copy(update={"id": f"b{seed}"}) for seed in range(4)]
    (tmp_path / "index.html").write_text(
        html.render(Leaderboard(run="main", boards=boards)), encoding="utf-8"
    )
    charts = reader.open(tmp_path, java_script_enabled=False).locator(
        "svg[aria-label$='against cost']:visible"
    )
    assert (charts.count(), charts.evaluate_all(TOUCHED), charts.evaluate_all(CROWDED)) == (4, [], [])
