"""The charts' files. test_page.py checks in a browser that their labels have room."""

import math
import random
import re
import xml.etree.ElementTree as ET

from report.factory import Made, question, took
from report.test_renderers import HOSTILE

from searchbench.report.model import Bill, Cost, Estimate
from searchbench.report.render.charts import NARROW, WIDE
from searchbench.report.render.charts.svg import measure
from searchbench.report.render.charts.tradeoff import Spot, cost, frontier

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


LIST_PRICES = [1, 1, 1, 2.5, 3, 4, *[5] * 8, 7, 7, 8, 12, 16]
"""Dollars for 1,000 searches, as vendors charge them."""


def crowded(board, seed):
    """The board with new scores at list prices. On every other board, many scores are equal."""
    luck, rows = random.Random(seed), []
    for row, usd in zip(board.rows, luck.sample(LIST_PRICES, 19), strict=True):
        mean = round(min(max(luck.gauss(0.5, 0.12), 0.1), 0.9) * (size := 20 if seed % 2 else 1000)) / size
        metrics = row.metrics | {"f1": Estimate(mean=mean, ci95=(mean - 0.08, mean + 0.08))}
        rows.append(row.model_copy(update={"metrics": metrics, "bill": Bill(per_1000=Cost(total=usd))}))
    return board.model_copy(update={"rows": rows})


def nineteen(root):
    made = Made(root, 2)
    for number in range(19):
        made.row(f"row_{number}" + ("", "_deep", "_search_advanced")[number % 3], [1, 0.5])
    return made.board()


def outline(group):
    """Points along a row's label and pointer."""
    text = group.find(f"{SVG}text")
    styles, width = (
        text.get("class").split(),
        measure(text.text) * (0.875 if "small" in text.get("class") else 1),
    )
    left = float(text.get("x")) - width * (1 if "end" in styles else 0.5 if "middle" in styles else 0)
    top = float(text.get("y")) - 10
    points = [(left + width * n / 30, top + down) for n in range(31) for down in (0, 6, 12)]
    for path in group.iter(f"{SVG}path"):
        x1, y1, x2, y2 = map(float, re.split("[L ]", path.get("d")[1:]))
        points += [(x1 + (x2 - x1) * n / 30, y1 + (y2 - y1) * n / 30) for n in range(31)]
    return points


def test_no_label_or_pointer_touches_another_row_s_point_on_100_boards(tmp_path):
    board, named = nineteen(tmp_path), 0
    for seed in range(100):
        for width in (WIDE, NARROW):
            svg = cost(crowded(board, seed)).inline(width).replace("<svg", f'<svg xmlns="{SVG[1:-1]}"')
            groups = list(ET.fromstring(svg).iter(f"{SVG}g"))
            marks = [
                [float(group.find(f"{SVG}circle").get(n)) for n in ("cx", "cy", "r")] for group in groups
            ]
            assert len(groups) == 19
            named += "halo" in svg
            assert "halo" in svg or svg.count(">$5.00<") >= 8  # a key gives the price of a moved point
            for group, own in zip(groups, marks, strict=True):
                points = outline(group)
                for *centre, radius in (mark for mark in marks if mark is not own):
                    assert math.dist(own[:2], centre) > 2 * radius, (seed, width)
                    assert min(math.dist(point, centre) for point in points) > radius + 1, (seed, width)
    assert 0 < named < 200


def test_a_filled_point_may_be_the_best_in_every_chart(tmp_path):
    made = Made(tmp_path, 12).row("good", [0.9, 0.8] * 6, result=took(provider=0.01))
    charts = drawn(made.row("cheap", [0.1, 0.2] * 6, result=took(provider=0.001)))
    for name in ("quality", "cost"):
        assert sorted(each.get("class") for each in charts[name].iter(f"{SVG}circle")) == ["lead", "open"]


def test_the_categories_leave_out_a_row_that_lacks_their_questions(tmp_path):
    made = Made(tmp_path, [question(n, category="xy"[n % 2]) for n in range(12)])
    made.row("whole", [1, 0] * 6).row("short", [1, 1])
    chart = drawn(made)["categories"]
    assert {"whole", "short"} & {each.text for each in chart.iter(f"{SVG}text")} == {"whole"}
