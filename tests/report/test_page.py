"""index.html, in real Chromium."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect
from report.factory import ACME, Made, question, search, took, upstream_file
from report.synthetic import synthetic
from report.test_renderers import HOSTILE

from searchbench.agent.answers import CompanySet
from searchbench.benchmarks.builtin.companies import score_companies
from searchbench.benchmarks.score import Score
from searchbench.judging.verdicts import Verdict
from searchbench.report.building import read_folder, write
from searchbench.search.results import Hit
from searchbench.search.steps import Search

PHONE = {"width": 360, "height": 740}
COMPANIES, ANSWERS = "#mine--search_only", "#judged--answer"


def returned(*names):
    return score_companies(CompanySet(companies=[{"name": n, "domain": None} for n in names]), [ACME])


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    root = tmp_path_factory.mktemp("run")
    questions = [
        question(0, text="Who makes robots?"),
        question(1, category="hard"),
        question(2),
        question(3),
    ]
    made = Made(root, questions, trials=2).controls()
    right, wrong = returned("Acme Robotics"), returned("Stranger")
    made.row("a", [[right, wrong], 0, 1, 1], result=took(9, provider=0.5), searches=[search("Acme Robotics")])
    made.row("b", [wrong, 0, 1, 0.5], result=took(0.8, provider=None))
    made.row("c", [0, 0, 1, 0], result=took(100, provider=0.02))
    made = Made(root, 60, slug="judged", benchmark="answers", mode="answer", judges={"answers": ["j"]})
    verdicts = [Verdict(judge="j", subject="answer", value=4, reason="Close enough.")]
    sources = {"sources": [{"url": "https://pages.example/source", "title": "A source"}]}
    made.row("a", [Score(metrics={"quality": 4}, verdicts=verdicts)] * 60, answer=sources).report()
    return made.run.reports


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    made = synthetic(tmp_path_factory.mktemp("run"), modes=("search_only", "search_and_fetch"), searches=1)
    assert sum(row.cases for board in made.report().boards for row in board.rows) == 5130
    return made.run.reports


def board(page):
    return page.locator(".board:visible")


def ids(page):
    return [about.split()[0] for about in board(page).locator(".question .about").all_inner_texts()]


def test_it_opens_with_a_line_for_each_board_and_shows_one_at_a_time(reader, small):
    page = reader.open(small)
    expect(page.locator(".boards b")).to_have_text(["not settled between a, b and c", "only a was run"])
    expect(page.locator(".overview")).to_contain_text("F1 a balance of how many")
    expect(board(page)).to_have_count(0)
    page.locator(".boards").get_by_role("link", name="Companies").click()
    expect(board(page).locator(".verdict")).to_contain_text("a leads with F1 0.625")
    expect(board(page).locator(".verdict")).to_be_in_viewport()
    page.get_by_role("link", name="Answers judged").click()
    expect(board(page).locator(".verdict")).to_contain_text(
        "a is the only provider ranked, with Quality 4.00"
    )
    page.go_back()
    expect(board(page).locator(".verdict")).to_contain_text("a leads")


def test_the_boards_read_without_a_script(reader, small):
    page = reader.open(small, java_script_enabled=False)
    assert (board(page).count(), page.locator(".scores:visible").count()) == (2, 2)


def test_a_column_sorts_by_value_with_unknowns_and_controls_last(reader, small):
    table = board(reader.open(small, COMPANIES)).locator(".scores")

    def sort(name):
        table.get_by_role("button", name=name, exact=True).click()
        return table.locator("tbody th").all_inner_texts()

    assert sort("Time") == ["b", "a", "c", "control_oracle", "control_null"]  # 800 ms, 9.0 s, 100 s
    assert [sort("Per 1,000")[:3], sort("Per 1,000")[:3]] == [["c", "a", "b"], ["a", "c", "b"]]
    expect(table.locator("[aria-sort=descending]")).to_have_text("Per 1,000")
    assert sort("F1")[:3] == ["a", "b", "c"]


def test_questions_are_searched_filtered_and_ordered(reader, small):
    page = reader.open(small, COMPANIES)
    page.get_by_role("searchbox").fill("ROBOTS who")
    assert ids(page) == ["q0"]
    page.get_by_role("searchbox").fill("")
    filters = {
        "Rows disagree": ["q0", "q3"],
        "No row scored": ["q1"],
        "Category: hard": ["q1"],
        "The gold may be wrong": ["q0"],
        "Lost by b": ["q0", "q3"],
        "All questions": ["q0", "q1", "q2", "q3"],
    }
    for name, expected in filters.items():
        page.get_by_label("Filter questions").select_option(label=name)
        assert ids(page) == expected, name
    page.get_by_label("Order questions").select_option(label="Widest gap first")
    assert ids(page) == ["q3", "q0", "q1", "q2"]


def test_a_question_opens_to_the_rows_side_by_side_and_is_loaded_only_then(reader, small):
    page = reader.open(small, COMPANIES)
    expect(page.get_by_text("Who makes robots?")).to_be_visible()
    assert len(reader.requests) == 2  # the page, and the first board's list
    page.get_by_text("Who makes robots?").click()
    compare = page.locator(".compare")
    expect(compare.locator("thead b")).to_have_text(["a", "b", "c"])
    expect(compare.locator(".own")).to_have_text(["Acme Robotics", "Stranger not in the gold"])
    compare.get_by_text("a query").first.click()
    expect(compare.get_by_role("link", name="https://pages.example/0")).to_be_visible()
    page.get_by_label("Trial", exact=True).select_option("2")
    expect(compare.locator("td", has_text="Missed").first).to_contain_text(
        "Acme Robotics shown, not returned"
    )
    page.get_by_role("checkbox", name="b", exact=True).uncheck()
    expect(compare.locator("thead b")).to_have_text(["a", "c"])


def test_a_link_leads_to_a_question_of_any_board_even_past_the_first_fifty(reader, small):
    page = reader.open(small, f"{ANSWERS}/q/q57")
    opened = page.locator(".question[open]")
    expect(opened.get_by_text("Close enough.")).to_be_in_viewport()
    expect(opened.get_by_role("link", name="A source")).to_have_attribute("rel", "noopener noreferrer")
    page.keyboard.press("Escape")
    page.get_by_role("searchbox").fill("question")
    assert len(ids(page)) == 50
    page.get_by_role("button", name="Show more").click()
    assert len(ids(page)) == 60


def test_a_possible_error_in_the_gold_links_to_its_question_past_any_filter(reader, small):
    page = reader.open(small, COMPANIES)
    page.get_by_role("searchbox").fill("nothing has this")
    page.get_by_text("Possible errors in the gold (1)").click()
    page.get_by_role("link", name="q0", exact=True).click()
    expect(page.locator(".question[open]").get_by_text("Stranger")).to_be_in_viewport()


def test_a_link_to_what_is_gone_says_so(reader, small):
    expect(reader.open(small, f"{COMPANIES}/q/gone%").get_by_role("status")).to_contain_text(
        "no question gone%"
    )


def test_the_keyboard_is_enough(reader, small):
    page = reader.open(small)
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(board(page).get_by_role("searchbox")).to_be_visible()
    expect(board(page).locator("h2")).to_contain_text("Answers")
    page.keyboard.type("/q42")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".question[open]")).to_contain_text("Close enough.")
    page.keyboard.press("Tab")
    page.keyboard.press("Escape")
    expect(board(page).locator(".question:not([open]) > summary")).to_be_focused()
    board(page).locator(".scores").get_by_role("button", name="Time").press("Space")
    expect(board(page).locator(".scores [aria-sort]")).to_have_text("Time")


def test_it_works_from_a_folder_of_a_static_host(reader, small):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=small.parent)
    ) as host:
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        try:
            page = reader.open(f"http://127.0.0.1:{host.server_port}/main", f"{COMPANIES}/q/q0")
            expect(page.locator(".compare")).to_contain_text("Stranger")
        finally:
            host.shutdown()
    links = page.locator("a:not([href^='#'], [target])").evaluate_all(
        "all => all.map(a => a.getAttribute('href'))"
    )
    assert len(links) > 4
    assert all((small / link).is_file() for link in links)


def test_a_page_without_its_questions_says_what_is_missing(reader, small, tmp_path):
    shutil.copy(small / "index.html", tmp_path)
    expect(reader.open(tmp_path, COMPANIES).get_by_role("alert")).to_contain_text(
        "keep the questions folder beside"
    )
    assert "ERR_FILE_NOT_FOUND" in reader.problems.pop()


def test_upstream_s_files_open_too(reader, tmp_path):
    upstream_file(tmp_path / "theirs", "a", 0, ["Acme"])
    write(read_folder(tmp_path / "theirs"), tmp_path / "out")
    compare = reader.open(tmp_path / "out", "#theirs--search_only/q/c0").locator(".compare")
    expect(compare).to_contain_text("Bolt shown, not returned")
    expect(compare).to_contain_text("who raised 1 hit")


def test_other_people_s_text_stays_text(reader, tmp_path):
    hostile = f'"><img src=x> <!-- `<b>` {HOSTILE}'
    asked = [question(n, id=f"{hostile}/%{n}", text=hostile, category=f"{hostile}{n}") for n in range(2)]
    made = Made(tmp_path, asked, slug=hostile, dataset={"notice": hostile})
    hits = [Hit(url="javascript:alert(1)", title=hostile, snippet=hostile)]
    verdicts = [Verdict(judge=hostile, subject=hostile, value=1, reason=hostile, about=hostile)]
    found = {"leaks": [{"url": hostile, "kind": "dataset_mirror"}], "not_in_gold": [{"name": hostile}]}
    for key in "ab":
        made.row(key, settings={"label": hostile})
        for number in range(2):
            score, searches = Score(metrics={"f1": 1}, verdicts=verdicts), [Search(query=hostile, hits=hits)]
            made.case(key, number, score, searches=searches, result={"final_response": hostile}, **found)
    made.report()

    page = reader.open(made.run.reports)
    page.get_by_text("Leaks (2)").click()
    page.locator(".folded[open] a").last.click()
    shown = r"</script> [x](javascript:alert(1)) a|b [red] \x1b[2J\x07 \u202e"
    for part in (".board .notes", ".question[open] .answer >> nth=0", ".question[open] .step ol >> nth=0"):
        expect(page.locator(part)).to_contain_text(shown)
    assert page.locator("img, code b, a[href^=javascript]").count() == 0
    assert page.locator("script").count() == 1
    assert not {"\x1b", "\u202e"} & set(page.locator("main").text_content())


def test_a_run_of_5130_cases_loads_under_2_mb_before_a_question_is_opened(reader, large):
    page = reader.open(large)
    for link in page.locator("header nav a").all()[1:]:
        link.click()
        expect(page.locator(f"{link.get_attribute('href')} .question")).to_have_count(45)
    paths = [Path(url2pathname(url.removeprefix("file:"))) for url in reader.requests]
    loaded = sum(path.stat().st_size for path in paths)
    print(f"{loaded:,} bytes")
    assert (len(paths), loaded <= 2_000_000) == (3, True)


CROWDED = """charts => charts.flatMap(chart => {
  const frame = chart.getBoundingClientRect();
  const labels = [...chart.querySelectorAll("text")].map(t => [t.textContent, t.getBoundingClientRect()]);
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
  const outside = box => box.left < frame.left - 1 || box.right > frame.right + 1;
  return labels
    .filter(([, box], n) => outside(box) || labels.slice(0, n).some(([, other]) => meet(box, other)))
    .map(([words]) => `${chart.ariaLabel}: ${words}`);
})"""


@pytest.mark.parametrize(
    ("viewport", "scheme", "paper"),
    [(PHONE, "dark", "rgb(20, 24, 30)"), ({"width": 1280, "height": 800}, "light", "rgb(255, 255, 255)")],
)
def test_nineteen_rows_fit_the_screen_and_no_label_covers_another(reader, large, viewport, scheme, paper):
    page = reader.open(large, f"{COMPANIES}/q/q3", viewport=viewport, color_scheme=scheme)
    expect(page.locator(".compare thead th")).to_have_count(19)
    expect(page.locator("body")).to_have_css("background-color", paper)
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
    charts = board(page).locator("svg:visible")
    assert (charts.count(), charts.evaluate_all(CROWDED)) == (5, [])


def test_the_matrix_reads_from_the_row_on_the_left(reader, large):
    lines = board(reader.open(large, COMPANIES)).locator(".matrix tbody tr")
    expect(lines.first.locator("td").last).to_have_attribute("aria-label", "better")
    expect(lines.last.locator("td").first).to_have_attribute("aria-label", "worse")


@pytest.mark.parametrize("viewport", [PHONE, {"width": 1000, "height": 500}])
def test_the_names_of_rows_and_columns_stay_while_a_table_scrolls(reader, large, viewport):
    page = reader.open(large, COMPANIES, viewport=viewport)
    board(page).get_by_text("Time and tokens").click()
    for name in ("Scores", "Each row against each other", "The bill", "Time and tokens"):
        frame = board(page).get_by_role("region", name=name, exact=True)
        frame.evaluate("frame => { frame.scrollIntoView(); frame.scrollTo(9999, 9999); }")
        expect(frame.locator("thead th").last).to_be_in_viewport(ratio=0.9)
        expect(frame.locator("tbody th").last).to_be_in_viewport(ratio=0.9)
    board(page).locator(".question").nth(30).scroll_into_view_if_needed()
    expect(board(page).locator(".head .strip")).to_be_in_viewport(ratio=0.9)
