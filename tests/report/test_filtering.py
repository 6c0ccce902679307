"""What a report makes of a run's filters."""

import csv

import pytest
from report.factory import Made, said

from searchbench.benchmarks.score import Score
from searchbench.publish.release import prepare
from searchbench.report import filtering
from searchbench.report.analysis import race
from searchbench.report.analysis.verdict import overview
from searchbench.report.building import read_folder
from searchbench.report.load.run import load_boards
from searchbench.report.render import spreadsheet, terminal
from searchbench.search.filters import Filters
from searchbench.search.results import Hit
from searchbench.search.steps import Search
from searchbench.storage.race import Race

SITES = Filters(
    include_domains=["example.com", "gov", "xn--bcher-kva.de"], exclude_domains=["ads.example.com"]
)
MARCH = Filters(after="2025-03-01", before="2025-03-31")


def found(*hits):
    return [Search(query="a query", hits=list(hits), retrieved=list(hits))]


def test_a_domain_covers_its_subdomains_and_no_look_alike(tmp_path):
    inside = [
        *("https://example.com", "HTTP://News.EXAMPLE.com.:8443/a", "https://evil.org@example.com/"),
        *("https://nasa.gov/", "https://www.Bücher.de/", "example.com/a?to=https://evil.org"),
        *("https://bads.example.com/", "https://ex%61mple.com/"),
    ]
    outside = [
        *("https://notexample.com/", "https://example.com.evil.org/", "https://example.com@evil.org/"),
        *("https://evil.org\\@example.com/", "https://evil.org/example.com", "https://evil.org#.example.com"),
        *("https://x.ads.example.com/", "https://gov.uk/", "http://[::1]/"),
    ]
    unknown = ["", "/docs/1", "https://[", "https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"]
    urls = {**dict.fromkeys(inside, 0), **dict.fromkeys(outside, 1), **dict.fromkeys(unknown)}
    made = Made(tmp_path, 1, filters=SITES)
    for number, url in enumerate(urls):
        made.row(f"r{number}", [1], searches=found(Hit(url=url, id="1")))

    board = made.board()

    assert {url: board.row(f"r{number}").outside_filter for number, url in enumerate(urls)} == urls
    assert {row.undated for row in board.rows} == {None}


def test_dates_are_inside_outside_or_undated(tmp_path):
    def dated(*dates):
        return found(*(Hit(url="https://a.org/", date=date) for date in dates))

    made = Made(tmp_path, 1, filters=MARCH, created_at="2025-04-10T12:00:00+00:00")
    made.row("inside", [1], searches=dated("2025-03-01", "Mar 31, 2025", "2025", "3 weeks ago", "03/07/2025"))
    made.row("outside", [1], searches=dated("2025-02-28", "2025-04-01", "2024", "3 hours ago", "2 years ago"))
    made.row("mixed", [1], searches=dated("2025-03-05", "2020-01-01", None, "soon"))
    made.row("blind", [1], searches=dated(None))

    board = made.board()

    assert {row.provider: (row.outside_filter, row.undated) for row in board.rows} == {
        "inside": (0, 0),
        "outside": (1, 0),
        "mixed": (0.25, 0.5),
        "blind": (None, 1),
    }
    assert "Warning: no hit of blind has a date to check the filter by." in board.notes


def test_a_rare_hit_does_not_round_away():
    assert [filtering.share(s) for s in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]


def test_every_report_shows_the_filters_and_qualifies_its_advice(tmp_path):
    filters = Filters(include_domains=["a.org"], after="2025-01-01", country="DE")
    good, bad = Hit(url="https://a.org/", date="2025-06-01"), Hit(url="https://b.org/")
    made = Made(tmp_path, 30, filters=filters, filters_not_taken={"loose": {"country": "only in the US"}})
    made.row("loose", [1] * 30, searches=found(good, bad)).row("strict", [0.1] * 30, searches=found(good))
    made.row("control_oracle", [1] * 30, searches=found(bad)).row("control_null", [0] * 30)

    report = made.report()

    (board,) = report.boards
    caveat = "ran without `--country`, and had 50% of its hits outside the filters"
    assert (
        board.conclusion.recommendation.sentences[0] == f"Buy loose, which is the best; but loose {caveat}."
    )
    assert overview.line(board).verdict == f"buy loose: the best, but it {caveat}"
    assert board.row("control_oracle").outside_filter is None
    screen = " ".join(terminal.render(report, width=60, color=False, encoding="utf-8").split())
    files = {name: (made.run.reports / name).read_text() for name in ("leaderboard.md", "index.html")}
    for text in (screen, *files.values(), (made.run.reports / "summary.md").read_text()):
        assert "2025-01-01" in text
        assert "loose ran without --country (only in the US)" in text
        assert "50% of loose" in text
    for text in (screen, *files.values()):
        assert "no readable date" in text
    assert '<td class="figure fault" data-value="0.5">50%</td>' in files["index.html"]
    line = next(csv.DictReader(spreadsheet.render(report).decode("utf-8-sig").splitlines()))
    assert (line["outside_filter"], line["undated"], line["filters_not_taken"]) == ("0.5", "0.5", "country")
    assert '"outside_filter":0.5,"undated":0.5' in (made.run.reports / "records.jsonl").read_text()
    published = prepare(made.run, answers=False, secrets=()).files["results/2026-12-01.jsonl"].decode()
    assert '"filters":"--include-domain a.org --after 2025-01-01","outside_filter":0.5' in published
    (copied,) = read_folder(made.run.reports / "trials").leaderboard.boards
    assert (copied.filters, copied.notes) == (filters, board.notes)


def test_a_row_that_obeys_a_narrow_filter_is_ranked_and_one_that_ignores_it_is_not(tmp_path):
    good, bad = found(Hit(url="https://example.com/")), found(Hit(url="https://b.org/"))
    not_taken = {"unfiltered": {"include_domains": "", "exclude_domains": ""}}
    made = Made(tmp_path, 30, filters=SITES, filters_not_taken=not_taken)
    made.row("strict", [0.3] * 30, searches=good + found() * 2).row("dead", [0] * 30, searches=found())
    made.row("unfiltered", [0.3] * 30, searches=good + found() * 2)
    made.row("loose", [1] * 30, searches=good + bad * 2)

    board = made.board()

    assert {row.provider: (row.rank, "suspect" in row.flags) for row in board.rows} == {
        "strict": (1, False),
        "loose": (None, False),
        "dead": (None, True),
        "unfiltered": (None, True),
    }
    assert "loose is not ranked (it had 60 of 90 hits outside the filters)" in said(board)


def test_a_race_is_decided_without_a_row_that_ignores_the_filter(tmp_path):
    good, bad = found(Hit(url="https://example.com/")), found(Hit(url="https://b.org/"))
    made = Made(tmp_path, 30, filters=SITES).row("loose", [1] * 30, searches=bad)
    made.row("strict", [0.9] * 30, searches=good).row("poor", [0.1] * 30, searches=good)
    (data,) = load_boards(made.run, made.manifest)
    ids = [question.id for question in made.questions]
    start = Race(rows=list(data.rows), questions=ids, horizons=[30], metric="f1", margin=0.05, alpha=0.05)

    decided = race.look(data, start, 30)

    assert {key: drop.beaten_by for key, drop in decided.dropped.items()} == {"poor": "strict"}
    assert decided.settled


def test_a_race_of_rows_that_all_ignore_the_filter_drops_none(tmp_path):
    bad = found(Hit(url="https://b.org/"))
    made = Made(tmp_path, 30, filters=SITES).row("a", [1] * 30, searches=bad).row("b", [0] * 30, searches=bad)
    (data,) = load_boards(made.run, made.manifest)
    ids = [question.id for question in made.questions]
    start = Race(rows=list(data.rows), questions=ids, horizons=[30], metric="f1", margin=0.05, alpha=0.05)

    assert race.look(data, start, 30).dropped == {}


def test_runs_with_other_filters_are_kept_apart(tmp_path):
    for name, filters in [("2025-01-01", MARCH), ("2025-01-08", Filters()), ("2025-01-15", MARCH)]:
        made = Made(tmp_path, 2, name=name, filters=filters).row("a", [1, 0]).controls()
        board = made.board()

    assert [point.run for point in board.trend] == ["2025-01-01", "2025-01-15"]
    assert "The trend leaves out 2025-01-08, whose filters differ." in board.notes
    assert b"2025-01-08" not in b"".join(prepare(made.run, answers=False, secrets=()).files.values())
    assert [each.filters for each in read_folder(tmp_path / "reports").leaderboard.boards] == [MARCH, None]


@pytest.mark.parametrize(("top_k", "merged", "words"), [(1, 0.5, "at most 1 hit"), (20, 1, "the first 10")])
def test_a_merge_has_no_more_hits_than_a_row(tmp_path, top_k, merged, words):
    made = Made(tmp_path, 40, benchmark="lookup", mode="retrieval", filters=Filters(top_k=top_k))
    for parity, key in enumerate("ab"):
        gains = [float(number % 2 == parity) for number in range(40)]
        made.row(key, [Score(metrics={"hit_at_5": gain}, ranked=[(key, gain)]) for gain in gains])

    board = made.board()

    assert board.combinations[0].score.mean == pytest.approx(merged, abs=0.2)
    assert any(words in note for note in board.notes)
