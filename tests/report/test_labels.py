"""People check a judge: the sheet, their labels overruling it, and the corrected verdict."""

import csv
import json
import re
import shutil

import openpyxl
import pytest
from support import ROOT
from support.judge import material, verdict
from support.manual import example
from support.ranked import JUDGE, hit, true_grade
from support.world import LIVE

from searchbench import Rubric, load_run
from searchbench.report.labelling import sheet


def lines_of(path="sheet.csv"):
    with open(path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


def save(lines, path="sheet.csv", encoding="utf-8", **dialect):
    with open(path, "w", encoding=encoding, newline="") as file:  # noqa: PTH123
        writer = csv.DictWriter(file, lines[0], **dialect)
        writer.writeheader()
        writer.writerows(lines)


def label(command, choose, *flags, path="sheet.csv"):
    """Write a sheet, fill in each line with `choose(line)`, and read it back."""
    written = command("labels", *flags, "--write", path)
    assert written.ret == 0, written
    save([line | {"label": choose(line)} for line in lines_of(path)], path)
    read = command("labels", *(flag for flag in flags if flag == "demo"), "--read", path)
    assert read.ret == 0, read
    return " ".join(read.out.split())


@pytest.fixture
def biased(ranked):
    """The judge gives 3 to the worthless hits of `flashy`, and so prefers it."""
    ranked.rows(plain=lambda n: f"a{2 + n % 2} b1", flashy=lambda n: f"x0 y{n % 2}")
    ranked.grade = lambda shown: (
        3 if shown["title"][5] in "xy" and "topic" in shown["question"] else true_grade(shown)
    )
    ranked.run(ranked.questions(60), JUDGE)
    assert ranked.board()["conclusion"]["leader"] == "flashy"
    return ranked


def test_the_sheet_is_a_blind_sample_of_whole_questions(biased):
    biased.command("labels", "--write", "sheet.csv")

    lines = lines_of()
    assert list(lines[0]) == ["item", "label", "choices", "date", "question", "title", "text", "instructions"]
    assert not re.search("plain\\b|flashy|Because|pages.example", json.dumps(lines))
    questions = [line["question"] for line in lines[::4]]
    assert [line["question"] for line in lines] == [question for question in questions for _ in range(4)]
    assert (len(lines), max(int(question[6:]) for question in questions) > 45) == (100, True)
    assert len({line["title"][5] for line in lines[::4]}) == 4


def test_labels_overrule_the_judge_and_correct_its_verdict(biased, suite):
    calls = len(biased.judge.seen)

    out = label(biased.command, true_grade, "--questions=15")

    board = biased.board()
    (corrected,) = board["adjusted"]
    assert (board["conclusion"]["leader"], corrected["leader"], corrected["tied"]) == ("flashy", "plain", [])
    assert "Corrected by people's labels on a random 15 questions, plain leads" in out
    assert "gpt-5.4-mini and people agree exactly on 50% of 60 verdicts on usefulness (kappa 0." in out
    low, high = suite.rows("judged_hits")["flashy"]["metrics"]["dcg_corrected"]["ci95"]
    assert low < 0.0231 < high < 0.3
    assert [row["flags"] for row in board["rows"][:2]] == [["labelled"]] * 2
    labelled = [t for t in load_run() if t.vendor_key == "flashy" and t.verdicts[-1].judge == "people"]
    assert (len(labelled), max(t.metrics["dcg"] for t in labelled) < 0.05) == (15, True)
    assert "people on hit 1: 0" in biased.command("show", labelled[0].case_id).out

    shutil.rmtree(suite.path / "reports")
    assert (suite.pytest().ret, biased.board(), len(biased.judge.seen)) == (0, board, calls)


def test_a_sheet_that_is_begun_counts_as_far_as_it_goes_and_the_next_goes_on(biased):
    given = iter(range(100))

    out = label(biased.command, lambda line: true_grade(line) if next(given) < 42 else "")

    assert ("on a random 11 questions, plain leads" in out, "Left blank: 58 lines" in out) == (True, True)
    biased.command("labels", "--write", "next.csv")
    assert [line["item"] for line in lines_of("next.csv")[:58]] == [line["item"] for line in lines_of()[42:]]


def test_labels_on_chosen_lines_overrule_but_correct_nothing(biased):
    out = label(biased.command, lambda line: 0 if line["title"] == "Page x0" else "")

    assert "cannot correct the verdict yet" in out
    assert "take the place of the judges' grades on 25 items" in out
    assert set(biased.means("dcg_corrected").values()) == {None}


def test_a_board_that_grew_is_corrected_as_far_as_its_sample_is_labelled(biased):
    label(biased.command, true_grade)
    biased.run(biased.questions(200), JUDGE)
    assert biased.board()["adjusted"][0]["leader"] is None

    label(biased.command, true_grade, "--questions=15", path="more.csv")

    assert biased.board()["adjusted"][0]["leader"] == "plain"


def test_a_row_that_joins_after_the_labels_needs_its_own(biased):
    label(biased.command, true_grade)
    biased.rows(late="z3")

    assert "labelled in full for late" in biased.run()
    assert "plain" in label(biased.command, true_grade, "--questions=25", path="late.csv")
    assert {line["title"] for line in lines_of("late.csv")} == {"Page z3"}
    assert biased.board()["adjusted"][0]["leader"]


@pytest.fixture
def small(ranked):
    formula = hit("a3", 1) | {"title": "=1+1", "snippet": "On topic 1, worth 3. Café;@x"}
    ranked.rows(good={"results": [formula, hit("b2", 1)]})
    ranked.run(ranked.questions(1), JUDGE)
    ranked.command("labels", "--write", "sheet.csv")
    return ranked


def stored(suite):
    path = suite.path / "cassettes" / "main" / "labels.json"
    return sorted(json.loads(path.read_bytes())["labels"].values()) if path.exists() else []


@pytest.mark.parametrize(
    ("encoding", "delimiter", "labels"),
    [("cp1252", ";", ("1,0", "0")), ("utf-16", "\t", (" 1.0 ", "0.00")), ("utf-8-sig", ",", ("'1", "0."))],
)
def test_a_sheet_reads_as_spreadsheets_save_it(small, suite, encoding, delimiter, labels):
    lines = [
        {"Label ": given, "Item": line["item"], "my notes": "é"}
        for line, given in zip(lines_of(), labels, strict=True)
    ]
    save(lines[::-1], encoding=encoding, delimiter=delimiter)

    assert (small.command("labels", "--read", "sheet.csv").ret, stored(suite)) == (0, ["0", "1"])


def test_a_workbook_and_a_csv_file_hold_no_formula(small, suite):
    small.command("labels", "--write", "sheet.xlsx")

    book = openpyxl.load_workbook("sheet.xlsx")
    assert {cell.data_type for row in book.active for cell in row if cell.value} == {"s"}
    assert "'=1+1" in [line["title"] for line in lines_of()]
    book.active["B2"], book.active["B3"] = 2, 0
    book.save("sheet.xlsx")
    assert (small.command("labels", "--read", "sheet.xlsx").ret, stored(suite)) == (0, ["0", "2"])

    book.copy_worksheet(book.active)
    book.save("sheet.xlsx")
    assert "could hold the labels; keep one" in small.command("labels", "--read", "sheet.xlsx").out


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a, b: [a, b | {"label": "10"}], "row 3 has the label '10'; write 0, 1, 2 or 3"),
        (lambda a, b: [a, b | {"label": "-1"}], "row 3 has the label '-1'"),
        (lambda a, b: [a, b | {"label": "1.5"}], "row 3 has the label '1.5'"),
        (lambda a, b: [a, b | {"item": "i-0"}], "row 3 labels the item 'i-0'"),
        (lambda a, b: [a | {"item": "i-" + "0" * 16}], "labels no item of the run main"),
        (lambda a, b: [a, a | {"label": "2"}], "another label than a line above"),
        (lambda a, b: [{"item": a["item"], "grade": "1"}], "needs one column `item` and one `label`"),
        (lambda a, b: [{"key": a["item"], "label": "1"}], "needs one column `item` and one `label`"),
        (lambda a, b: [a | {"label": ""}], "has no label yet"),
    ],
)
def test_a_mistake_in_a_sheet_is_named_and_nothing_is_stored(small, suite, change, message):
    save(change(*(line | {"label": "1"} for line in lines_of())))

    result = small.command("labels", "--read", "sheet.csv")

    assert (result.ret, message in result.out, stored(suite)) == (4, True, []), result


def test_a_sheet_that_was_out_while_the_run_was_recorded_again_keeps_what_still_applies(small, suite):
    save([line | {"label": true_grade(line)} for line in lines_of()])
    small.rows(good="c1 b2")
    small.run("--rerecord")

    result = small.command("labels", "--read", "sheet.csv")

    assert (result.ret, stored(suite)) == (0, ["2"]), result
    assert "Left out, as the run lacks the item: 1 label (row " in result.out


def test_choices_that_differ_by_a_sign_are_told_apart(tmp_path):
    rubric = Rubric(name="marks", task="Mark it.", fields={"mark": {"a": 1, "a-": 0.8, "b": 0}})
    save([{"item": "i-x", "label": "A"}, {"item": "i-y", "label": "a-"}], tmp_path / "sheet.csv")

    assert sheet.read(tmp_path / "sheet.csv", dict.fromkeys("xy", rubric))[0] == {"x": "a", "y": "a-"}


def test_a_sheet_is_never_written_over(small):
    assert "may hold people's work" in small.command("labels", "--write", "sheet.csv").out


def test_every_built_in_benchmark_takes_labels(suite, ranked):
    shutil.copytree(ROOT / "cassettes" / "demo", suite.path / "cassettes" / "demo")
    assert suite.pytest("--run=demo", "-m", "not contract").ret == 0
    before = {board["id"]: board for board in suite.leaderboard("demo")["boards"]}
    trials = (trial for trial in suite.trials(run="demo") if "judged" in trial)
    said = {
        f"i-{item['key']}": next(
            v["label"] or f"{v['value']:g}" for v in trial["verdicts"] if v["subject"] == item["subject"]
        )
        for trial in trials
        for item in trial["judged"]
    }

    def means(board):
        return [row["metrics"][board["primary_metric"]]["mean"] for row in board["rows"]]

    label(ranked.command, lambda line: said[line["item"]].upper().replace("_", " "), "demo", "--questions=99")
    agreeing = [board for board in suite.leaderboard("demo")["boards"] if board["adjusted"]]
    assert {board["benchmark"] for board in agreeing} == {"lookup", "answers", "citations"}
    for board in agreeing:
        assert means(board) == pytest.approx(means(before[board["id"]]))
        assert {pair["exact"] for pair in board["agreement"]} == {1}

    worst = {"responsive": "evasive", "correct": "correct", "yes": "no", "supported": "unsupported", "1": "1"}
    save([line | {"label": worst[line["choices"].split()[0]]} for line in lines_of()])
    ranked.command("labels", "demo", "--read", "sheet.csv")
    after = {board["benchmark"]: board for board in suite.leaderboard("demo")["boards"] if board["adjusted"]}
    assert [means(after[name])[0] for name in ("answers", "citations")] == [1, 0]
    assert sum(means(after["lookup"])) > sum(means(before[after["lookup"]["id"]]))
    assert {board["controls"]["status"] for board in after.values()} == {"passed"}


@pytest.mark.parametrize("halved", [False, True])
def test_a_users_benchmark_takes_labels_or_is_told_what_it_lacks(suite, world, ranked, halved):
    code = example("own-benchmark.md", "python", "AUDIENCE")
    suite.write(
        "benchmarks/test_audience.py", code.replace("panel.value}", "panel.value / 2}") if halved else code
    )
    suite.write("readers.csv", "question,reader\n" + "".join(f"Why {n},a child\n" for n in range(8)))
    world.model = lambda seen: verdict("no" if "Buy" in material(seen)["result"] else "yes")
    assert suite.pytest("--dataset=readers.csv", "--vendors=exa_auto", *LIVE, env=world.env).ret == 0

    out = label(ranked.command, lambda line: "no")

    assert "agree exactly on 0% of 8 verdicts" in out
    assert suite.rows("first_hit")["exa_auto"]["metrics"]["suitability"]["mean"] == (0.5 if halved else 0)
    assert ("needs a `rescore`" in out) == halved


def test_a_label_is_no_score_if_the_rubric_has_another_scale(suite, world, ranked):
    code = example("own-benchmark.md", "python", "AUDIENCE").replace("panel.value}", "panel.value / 3}")
    suite.write("benchmarks/test_audience.py", re.sub(r'"yes": 1(\.0)?', '"yes": 3', code))
    suite.write("readers.csv", "question,reader\n" + "".join(f"Why {n},a child\n" for n in range(8)))
    world.model = lambda seen: verdict("yes" if "Why 0" in str(material(seen)) else "no")
    suite.pytest("--dataset=readers.csv", "--vendors=exa_auto", "--no-controls", *LIVE, env=world.env)

    assert "needs a `rescore`" in label(ranked.command, lambda line: "yes")
    assert suite.rows("first_hit")["exa_auto"]["metrics"]["suitability"]["mean"] == 1 / 8
