"""The overview in the terminal and in summary.md, and the text in records.jsonl."""

import json

from report.factory import Made, question, search, took

from searchbench.report.render import summary, terminal

GOOD, BAD = [0.9, 0.8] * 6, [0.1, 0.3] * 6


def overview(leaderboard):
    text = terminal.render(leaderboard, width=80, color=False, encoding="utf-8")
    assert max(map(len, text.splitlines())) <= 80
    return " ".join(text.split())


def records(made):
    made.report()
    return [json.loads(line) for line in (made.run.reports / "records.jsonl").read_bytes().splitlines()]


def test_the_overview_has_each_verdict_and_keeps_the_warnings(tmp_path):
    def board(slug):
        return Made(tmp_path, 12, slug=slug).controls()

    board("clear").row("a", GOOD, result=took(provider=0.005)).row("b", BAD)
    board("invalid").row("a", GOOD).row("control_null", [1])
    board("partial").row("a", GOOD[:6]).row("b", BAD[:6])
    board("short").row("a", GOOD).row("b", BAD[:2])
    board("flaky").row("a", GOOD, searches=[search("x"), search("x"), search(cause="http_500")]).row("b", BAD)
    board("memory").row("a", GOOD).row("b", GOOD).row("no_search", [1] * 12)
    made = Made(tmp_path, 12, slug="unchecked").row("a", GOOD)
    made.case("a", 0, 1).write_text("[]")
    leaderboard = made.report()
    terminal_text, markdown_text = overview(leaderboard), (made.run.reports / "summary.md").read_text()

    assert "buy a: the best (F1 0.850, $5.00 per 1,000 questions)" in terminal_text
    assert (
        "| companies / clear / search_only | 12 | buy a: the best | a | F1 0.850 | \\$5.00 |" in markdown_text
    )
    advice = leaderboard.board("memory", "search_only").conclusion.recommendation.sentences[0]
    for words in [
        "INVALID",
        leaderboard.board("invalid", "search_only").controls.problem,
        "partial",
        "Not ranked: b (has 2 of 12 cases).",
        "Searches failed: 12 of 36 for a.",
        advice,
        "the board is unchecked",
        "damaged: 1 trial file",
    ]:
        assert words in terminal_text
        assert words in markdown_text


def test_summary_md_stays_short(tmp_path):
    made = Made(tmp_path, 2)
    for number in range(19):
        made.row(f"row_{number}", [1, 0])
    one = made.report()
    many = one.model_copy(update={"boards": one.boards * 40})
    details = [f"--min f1=0.9 fails for row_{number}." for number in range(200)]
    for leaderboard, rest in [(one, "9 more rows"), (many, "30 more boards")]:
        text = summary.render(leaderboard, status="Failed.", details=details)
        assert (len(text) < 4000, rest in text, "And 192 more." in text) == (True, True, True)


def test_a_record_has_the_question_its_category_and_a_short_answer(tmp_path):
    made = Made(tmp_path, [question(n, category="places") for n in range(3)], benchmark="lookup").row("a")
    made.case("a", 0, 1, answer={"answer": "Lisbon"}, result={"final_response": '{"answer": "Lisbon"}'})
    made.case("a", 1, 0, result={"final_response": "long " * 1000})
    made.case("a", 2, 0, cause="timeout")
    first, long, failed = records(made)
    expected = {"question": "q0", "question_text": "Question 0?", "category": "places", "answer": "Lisbon"}
    assert first.items() >= expected.items()
    assert (len(long["answer"]), long["answer"][-1], failed["answer"]) == (500, "…", None)


def test_a_record_of_companies_names_them_without_the_evidence(tmp_path):
    found = [{"name": "Acme", "domain": "acme.example", "evidence": ["a snippet"]}, {"name": "Bolt"}]
    (record,) = records(Made(tmp_path, 1).row("a", [1], parsed_companies=found))
    assert record["answer"] == "Acme (acme.example); Bolt"


def test_a_private_dataset_s_record_has_no_text(tmp_path):
    made = Made(tmp_path, [question(0, category="places")], dataset={"private": True})
    (record,) = records(made.row("a", [1]))
    assert [record[name] for name in ("question_text", "category", "answer")] == [None] * 3


def test_a_row_to_buy_is_called_the_best_only_if_it_is(tmp_path):
    made = Made(tmp_path, 400).row("dear", [0.92, 0.9] * 200, result=took(provider=0.01))
    board = made.row("cheap", [0.89, 0.88] * 200, result=took(provider=0.001)).board()

    assert (board.conclusion.leader, board.conclusion.tied) == ("dear", [])
    assert "buy cheap: within 0.05 of the best." in (made.run.reports / "summary.md").read_text()
