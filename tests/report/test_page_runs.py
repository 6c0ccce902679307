"""The pages of real sessions. Chromium starts after the session, as both need the event loop."""

from playwright.sync_api import expect
from report.test_labels import label
from support.ranked import JUDGE


def test_graded_hits_stand_side_by_side_with_reasons_labels_and_repeats(request, ranked, suite):
    ranked.rows(one="a3 a3 b1", two="c2")
    ranked.run(ranked.questions(2), JUDGE)
    label(ranked.command, lambda line: 0 if line["title"] == "Page c2" else "")
    page = request.getfixturevalue("reader").open(suite.path / "reports" / "main")
    page.get_by_text("topic 1").click()
    one, two = (page.locator(".graded").nth(n) for n in range(2))
    expect(one.locator(".grade")).to_have_text(["3", "0", "1"])
    expect(one.locator("li").first).to_contain_text("gpt-5.4-mini: 3. Because.")
    expect(one.locator("li").nth(1)).to_contain_text("a repeat")
    expect(two.locator(".grade")).to_have_text(["0"])
    expect(two).to_contain_text("people: 0. This overrules the judge.")
    assert one.bounding_box()["y"] == two.bounding_box()["y"]
