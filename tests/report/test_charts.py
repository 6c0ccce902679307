"""The charts' files. test_page.py checks in a browser that their labels have room."""

import xml.etree.ElementTree as ET

from report.factory import Made, question, took
from report.test_renderers import HOSTILE

from searchbench.report.render.charts.tradeoff import Spot, frontier

SVG = "{http://www.w3.org/2000/svg}"


def drawn(made):
    made.report()
    return {path.stem.rpartition("--")[2]: ET.parse(path) for path in made.run.reports.glob("charts/*.svg")}


def words(chart):
    return " ".join(each.text or "" for each in chart.iter(f"{SVG}text"))


def test_the_frontier_holds_the_rows_that_nothing_beats_on_both_counts():
    spots = [Spot("best", 5, 0.9), Spot("dear", 6, 0.9), Spot("cheap", 1, 0.4), Spot("poor", 1, 0.3)]
    assert [spot.row for spot in frontier([*spots, Spot("twin", 1, 0.4)])] == ["cheap", "twin", "best"]


def test_a_point_is_as_far_between_the_controls_as_its_score(tmp_path):
    made = Made(tmp_path, 4, benchmark="answers", mode="answer").controls().row("a", [1, 3, 2, 2])
    chart = drawn(made)["quality"]
    (point,) = chart.iter(f"{SVG}circle")
    diamonds = [path for path in chart.iter(f"{SVG}path") if path.get("class") == "open"]
    oracle, null = (float(path.get("d")[1:].split()[0]) for path in diamonds)
    assert round((float(point.get("cx")) - null) / (oracle - null), 2) == 0.25


def test_an_unknown_cost_is_named_and_not_drawn_as_free(tmp_path):
    made = Made(tmp_path, 2)
    for key, usd in [("a", 0.1), ("b", 0.2), ("unpriced", None)]:
        made.row(key, [1, 0.5], result=took(provider=usd))
    charts = drawn(made)
    assert len(list(charts["cost"].iter(f"{SVG}circle"))) == 2
    assert "cost is unknown: unpriced" in words(charts["cost"])
    assert "time" not in charts  # all took the same


def test_a_file_carries_its_board_s_caveats_and_text_stays_text(tmp_path):
    questions = [question(0, category=HOSTILE), question(1, category="plain")]
    made = Made(tmp_path, questions, dataset={"notice": HOSTILE}).row("a", [1, 0]).row("control_null", [1, 1])
    charts = drawn(made)
    assert charts.keys() == {"quality", "categories"}
    for chart in charts.values():
        assert "This board is invalid" in words(chart)
        assert r"=1+1 </script> [x](javascript:alert(1)) a|b [red] \x1b[2J" in words(chart)
